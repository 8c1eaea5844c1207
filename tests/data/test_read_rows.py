"""read_table drops a row only for its arithmetic or its position, reports it, and can keep it."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rf_teach.data.files.messages import FileNote, FileRefusal
from rf_teach.data.files.read import read_table

pytestmark = pytest.mark.filterwarnings("error")

SALES = "shop,units,price\nShell,412,3.25\nTotal,97,4.1\nEsso,238,2.85\nSum,150,3.6\n"


def read_text(text, **options):
    return read_table(io.BytesIO(text.encode()), **options)


def read_without_warnings(text, **options):
    with warnings.catch_warnings(action="ignore", category=FileNote):
        return read_text(text, **options)


def generate_samples(seed, row_count=30):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "label": random.choice(["Total", "Subtotal", "Wedge", "合计", "Average"], row_count),
            "count": random.integers(0, 100, row_count),
            "weight": random.normal(70, 12, row_count).round(1),
            "change": random.normal(0, 5, row_count).round(2),
        }
    )


def format_summary(samples, label, statistic, decimals=2):
    values = samples.select_dtypes("number").agg(statistic)
    return ",".join([label, *(f"{value:.{decimals}f}" for value in values)]) + "\n"


@pytest.mark.parametrize("seed", range(40))
def test_no_row_is_dropped_for_its_label(seed):
    samples = generate_samples(seed, row_count=5 + 7 * seed)
    assert_frame_equal(read_text(samples.to_csv(index=False)), samples)


def test_single_rows_named_total_and_sum_are_kept():
    assert read_text(SALES).shop.tolist() == ["Shell", "Total", "Esso", "Sum"]


@pytest.mark.parametrize("label", ["All", "平均", "Total sales", "", "Wedge"])
@pytest.mark.parametrize("statistics", [["sum"], ["mean"], ["sum", "mean"], ["mean", "sum"]])
@pytest.mark.parametrize("seed, row_count", [(0, 6), (1, 30), (2, 500)])
def test_trailing_summary_rows_are_reported_and_can_be_kept(label, statistics, seed, row_count):
    samples = generate_samples(seed, row_count)
    summaries = [format_summary(samples, label, statistic) for statistic in statistics]
    text = samples.to_csv(index=False) + "".join(summaries)
    with pytest.warns(FileNote, match=f"sums or means.*left out: {row_count + 2}") as notes:
        assert_frame_equal(read_text(text), samples)
    [suggestion] = notes[0].message.suggestions
    assert len(read_text(text, **suggestion)) == row_count + len(statistics)


@pytest.mark.parametrize("decimals", [1, 2, 12])
@pytest.mark.parametrize("seed", range(5))
def test_rounded_mean_is_dropped(seed, decimals):
    samples = generate_samples(seed)
    text = samples.to_csv(index=False) + format_summary(samples, "Class", "mean", decimals)
    assert_frame_equal(read_without_warnings(text), samples)


def test_total_of_values_that_were_rounded_for_display_is_dropped():
    values = pd.DataFrame(np.random.default_rng(0).uniform(0, 90, (40, 2)), columns=["a", "b"])
    values.loc[40] = values.sum()
    assert len(read_without_warnings(values.to_csv(index=False, float_format="%.1f"))) == 40


@pytest.mark.parametrize("total", ["Total,{0},,", "Total,{0}", ",{0},{1:.1f},{2:.2f}"])
@pytest.mark.parametrize("position", [1, 12, 31])
def test_total_is_found_in_any_position(total, position):
    samples = generate_samples(0)
    lines = samples.to_csv(index=False).splitlines()
    lines.insert(position, total.format(*samples.sum(numeric_only=True)))
    assert_frame_equal(read_without_warnings("\n".join(lines)), samples)


def test_label_of_a_total_does_not_make_the_id_column_text():
    text = "id,units\n1,412\n2,97\n3,238\n4,150\n5,77\nTotal,974\n"
    assert read_without_warnings(text).id.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("is_above", [False, True])
@pytest.mark.parametrize("statistic", ["sum", "mean"])
@pytest.mark.parametrize("seed", range(5))
def test_subtotals_and_their_grand_total_are_dropped(seed, statistic, is_above):
    samples = generate_samples(seed)
    lines = []
    for start, stop in [(0, 4), (4, 5), (5, 24), (24, 30)]:
        group = samples[start:stop]
        block = [group.to_csv(index=False, header=False), format_summary(group, "x", statistic)]
        lines += block[::-1] if is_above else block
    lines.insert(0 if is_above else len(lines), format_summary(samples, "y", "sum"))
    text = ",".join(samples) + "\n" + "".join(lines)
    assert_frame_equal(read_without_warnings(text), samples)


@pytest.mark.parametrize(
    "rows",
    [
        ["1,1", "2,2", "3,3"],
        ["1,10", "2,20", "3,30", "4,40", "5,50"],
        ["0,0"] * 30,
        ["5,2.5"] * 30,
        ["1,0", "3,0", "2,0"],
        [f"{2**power},{2**power}" for power in range(20)],
        ["-1,-1", "1,-1", "-1,1", "1,1", "0,0"],
        ["3,7", "3,7", "8,1", "8,1", "6,2", "6,2"],
    ],
)
def test_coincidences_are_kept(rows):
    assert len(read_text("\n".join(["a,b", *rows]))) == len(rows)


def test_respondent_who_always_gives_the_mean_answer_is_not_dropped():
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (80, 25))).add_prefix("q")
    answers.loc[80] = 3
    try:
        table = read_text(answers.to_csv(index=False))
    except FileRefusal as question:
        table = read_text(answers.to_csv(index=False), **question.suggestions[-1])
    assert_frame_equal(table, answers)


@pytest.mark.parametrize(
    "text, row_count",
    [
        ("name,score\na,10\nb,20\nc,30\nd,60\n", 3),
        ("shop,units,sales,ratio\na,412,1339,3.2\nb,97,398,4.1\nc,238,678,2.8\nd,747,2415,9\n", 3),
        (SALES + "All,897,13.8\nMax,412,4.1\n", 4),
    ],
)
def test_uncertain_summary_row_is_a_question(text, row_count):
    with pytest.raises(FileRefusal, match="could be data, or summaries") as caught:
        read_text(text)
    counts = [len(read_without_warnings(text, **answer)) for answer in caught.value.suggestions]
    assert counts == [row_count, row_count + 1]


def test_last_rows_with_only_a_name_are_kept():
    with pytest.warns(FileNote, match="only their first cell, and are kept: 6, 7"):
        assert read_text(SALES + "Ann,,\nBo,,\n").shop.tolist()[-2:] == ["Ann", "Bo"]


@pytest.mark.parametrize(
    "text",
    [
        SALES + "\nSource: our books\n",
        SALES + ",,\nSource: our books,,\n",
        SALES + "All,897,13.8\nSource: our books\n",
        "id,x\n1,a\n5,b\n7,c\n8,d\nSource: our books,\n",
    ],
)
def test_footer_is_reported_and_can_be_kept(text):
    with pytest.warns(FileNote) as notes:
        assert len(read_text(text)) == 4
    assert "below the table" in notes[-1].message.text
    first_name = text.split(",")[0]
    kept = read_without_warnings(text, text_columns=first_name, **notes[-1].message.suggestions[0])
    assert kept[first_name].iloc[-1] == "Source: our books"


@pytest.mark.parametrize(
    "header, skipped",
    [
        ("id,q1,q2\n,Response,Response\n", [2]),
        ("id,q1,\n,Response,Other (please specify)\n", [2]),
        ("id,q1,q2\nID,Do you agree?,Why?\n" + ",".join(['"{""ImportId"":""a""}"'] * 3), [2, 3]),
        ("id,q1,q2\nnumber,,\n", [2]),
    ],
)
@pytest.mark.parametrize("row_count", [3, 40])
def test_second_header_row_is_a_question(header, skipped, row_count):
    rows = [f"{101 + 3 * i},{'yes' if i % 2 else 'no'},{'abc'[i % 3]}" for i in range(row_count)]
    text = "\n".join([header.strip(), *rows])
    with pytest.raises(FileRefusal, match="Row 2, which has .* part of the header") as caught:
        read_text(text)
    assert caught.value.suggestions[0] == {"skip_rows": skipped}
    table = read_text(text, skip_rows=skipped)
    assert len(table) == row_count and table.id.dtype == "int64"
