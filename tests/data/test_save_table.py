"""A saved table holds what the learner's table held."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import rf_teach as rf
from rf_teach.data.files import write


def test_save_table_keeps_text_and_replaces_no_file(tmp_path):
    texts = ["=1+1", "{=1}", "+86 10", "@a", "#N/A", "007", "1-2", " 朝南 ", "a\nb", "_x0041_"]
    rf.save_table(pd.DataFrame({"=A1": texts}), file := tmp_path / "a.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(file).active["A"]} == {"s"}
    with pytest.raises(FileExistsError):
        rf.save_table(pd.DataFrame({"other": [1]}), file)
    assert [cell.value for cell in openpyxl.load_workbook(file).active["A"]] == ["=A1", *texts]


def test_save_table_keeps_types_that_a_spreadsheet_has(tmp_path, monkeypatch):
    monkeypatch.setattr(write, "MAX_ROWS", 1)
    day = pd.Timestamp("2024-01-31")
    kept = [-1.5, 3, True, day]
    as_text = [10**17 + 1, np.inf, day.tz_localize("UTC"), pd.Timestamp("1850-03-01 12:00")]
    table = pd.DataFrame([[*kept, *as_text, pd.NA, pd.NaT, "end"]] * 2).convert_dtypes()
    rf.save_table(table, file := tmp_path / "a.xlsx")
    expected = (*kept, *map(str, as_text), None, None, "end")
    assert [list(sheet.values)[1:] for sheet in openpyxl.load_workbook(file)] == [[expected]] * 2


def test_save_table_formats_dates_and_sizes_columns(tmp_path):
    heading = "probability that the loan is repaid in full"
    table = pd.DataFrame(
        {
            "born": [date(1850, 3, 1), date(1955, 1, 31)],
            "seen": pd.to_datetime(["2024-01-31 17:05", "2024-02-01 00:00"]),
            heading: [0.25, 123456789012.5],
            "长" * 20: [timedelta(days=400, hours=1), [1, 2]],
        },
        index=["Ada", "Bo"],
    )
    rf.save_table(table, file := tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(file).active
    assert list(sheet.values) == [
        ("index", *table.columns),
        ("Ada", "1850-03-01", datetime(2024, 1, 31, 17, 5), 0.25, "400 days, 1:00:00"),
        ("Bo", datetime(1955, 1, 31), datetime(2024, 2, 1), 123456789012.5, "[1, 2]"),
    ]
    assert [sheet[cell].number_format for cell in ("B3", "C2")] == [
        "yyyy-mm-dd",
        "yyyy-mm-dd hh:mm:ss",
    ]
    widths = {i: c.width for c in sheet.column_dimensions.values() for i in range(c.min, c.max + 1)}
    assert all(
        widths[i] > min_width for i, min_width in enumerate([5, 10, 19, len(heading), 40], 1)
    )


def read_rows(table):
    """Return the first sheet's rows, from a reader that decodes xlsx's _xHHHH_ escapes."""
    content = write.build_workbook({"table": table})
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    return workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([20240007, 20240001]),
        pd.RangeIndex(20240001, 20240003),
        pd.RangeIndex(1, 3),
        pd.Index([1, 0]),
        pd.Index([False, True]),
        pd.RangeIndex(2, name="id"),
    ],
    ids=repr,
)
def test_build_workbook_saves_non_default_index(index):
    rows = read_rows(pd.DataFrame({"x": ["a", "b"]}, index=index))
    assert rows == [[index.name or "index", "x"], [index[0], "a"], [index[1], "b"]]


@pytest.mark.parametrize("index", [pd.RangeIndex(2), pd.Index([0, 1])], ids=repr)
def test_build_workbook_omits_default_index(index):
    assert read_rows(pd.DataFrame({"x": ["a", "b"]}, index=index)) == [["x"], ["a"], ["b"]]


def test_build_workbook_saves_each_level_of_multi_index():
    table = pd.DataFrame({"id": [7], "group": ["a"], "x": [1]}).set_index(["id", "group"])
    assert read_rows(table) == [["id", "group", "x"], [7, "a", 1]]


@pytest.mark.parametrize(
    ("text", "part_count"),
    [
        ("a" * 32_767, 1),
        ("a" * 32_768, 2),
        ("😀" * 16_384, 2),
        ("once upon a 时间 😀 " * 5000, 3),
        (list(range(10_000)), 2),
    ],
    ids=["at limit", "over limit", "emoji", "mixed", "list"],
)
def test_build_workbook_continues_long_text_in_adjacent_columns(text, part_count):
    header, long_row, short_row = read_rows(pd.DataFrame({"essay": [text, "short"], "y": [1, 2]}))
    assert header == ["essay", "essay (part 2)", "essay (part 3)"][:part_count] + ["y"]
    assert ("".join(long_row[:-1]), long_row[-1]) == (str(text), 1)
    assert short_row == ["short", *[""] * (part_count - 1), 2]


def test_build_workbook_continues_long_header():
    name = "question " * 5000
    header, row = read_rows(pd.DataFrame({name: [1]}))
    assert ("".join(header), row) == (name, [1, ""])


def test_build_workbook_round_trips_generated_text():
    tokens = ["_x0041", "_", "_x005F", "\x01", "\r", "\n", " ", "<r>", "</r>", "&", "=", "😀", "a"]
    generator = random.Random(0)
    texts = ["".join(generator.choices(tokens, k=generator.randint(1, 6))) for _ in range(2000)]
    rows = read_rows(pd.DataFrame({"text": texts}))
    assert ["".join(row) for row in rows[1:]] == texts


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Decimal("12345678901234567890.12"), "12345678901234567890.12"),
        (Decimal("1.10"), 1.1),
        (Decimal("1e-400"), "1E-400"),
        (1.7976931348623157e308, "1.7976931348623157e+308"),
        (5e-324, "5e-324"),
        (np.timedelta64(3, "D"), "3 days"),
        (pd.Timestamp("2024-01-31 12:00:00.000001"), "2024-01-31 12:00:00.000001"),
        (pd.Timestamp("2024-01-31 12:00:00.250"), datetime(2024, 1, 31, 12, 0, 0, 250_000)),
        ("a\ud800", "a\\ud800"),
    ],
    ids=ascii,
)
def test_build_workbook_stores_value_as_text_if_spreadsheet_would_change_it(value, expected):
    assert read_rows(pd.Series([value], dtype=object).to_frame("x")) == [["x"], [expected]]


def test_build_workbook_keeps_unusual_headers():
    table = pd.DataFrame([[1, 2, 3, 4]], columns=pd.Index([2024, 10**17 + 1, np.nan, None], object))
    assert read_rows(table)[0] == [2024, str(10**17 + 1), "nan", "None"]


def test_build_workbook_names_sheets_and_wraps_columns(monkeypatch):
    monkeypatch.setattr(write, "MAX_ROWS", 1)
    table = pd.DataFrame({"student": ["Ada", "Bo"], "problem": ["long " * 50, "none"]})
    content = write.build_workbook({"grades": table, "empty": table[:0]}, wrap=["problem"])
    workbook = openpyxl.load_workbook(BytesIO(content))
    assert workbook.sheetnames == ["grades", "grades (2)", "empty"]
    assert [bool(cell.alignment.wrap_text) for cell in workbook["grades"][2]] == [False, True]


def test_build_workbook_fills_last_column():
    assert read_rows(pd.DataFrame([range(16_384)]))[1] == list(range(16_384))


@pytest.mark.parametrize(
    ("table", "name", "error", "message"),
    [
        (pd.DataFrame([range(16_390)]), "a.xlsx", ValueError, "needs 16,390 columns"),
        (pd.DataFrame([range(16_384)], index=["Ada"]), "a.xlsx", ValueError, "needs 16,385"),
        (pd.DataFrame([[1]]), "a.csv", ValueError, "must end in .xlsx"),
        (pd.Series([1]), "a.xlsx", TypeError, "Got Series"),
        (pd.DataFrame([[1]]), "absent/a.xlsx", FileNotFoundError, "absent.*a.xlsx"),
    ],
)
def test_save_table_rejects_invalid_arguments(table, name, error, message, tmp_path):
    with pytest.raises(error, match=message):
        rf.save_table(table, tmp_path / name)
    assert not list(tmp_path.iterdir())
