"""The reader's invariants, on generated files."""

import csv
import io
import json
import random
import warnings
from datetime import datetime, timedelta

import openpyxl
import pytest

from rf_teach.data.files.messages import FileNote, FileRefusal
from rf_teach.data.files.read import read_table

DATE_FORMATS = {
    None: ["%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"],
    "dmy": ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y %H:%M", "%d/%m/%y", "%d.%m.%y"],
    "mdy": ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%Y", "%m/%d/%Y %I:%M %p"],
    "ymd": ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d"],
}
NUMBER_FORMATS = ["{:.3f}", "{:,.3f}", "{:.6e}", "{:,.3f} €", "{:.3f} kg"]
LABELS = ["Total", "Sum", "None", "NA", "red; dark", 'a "b"', "好瓜", "x, y"]
# What may surround or corrupt a table. Each takes the rows, header first, and returns new ones.
DEFECTS = {
    "title": lambda rows: [["Report"], [], *rows],
    "subtitle": lambda rows: [[f"group {i}" for i in range(len(rows[0]))], *rows],
    "units": lambda rows: [rows[0], ["cm"] * len(rows[0]), *rows[1:]],
    "no header": lambda rows: rows[1:],
    "years as names": lambda rows: [[str(2000 + i) for i in range(len(rows[0]))], *rows[1:]],
    "duplicate name": lambda rows: [[rows[0][-1], *rows[0][1:]], *rows[1:]],
    "repeated header": lambda rows: [*rows[:3], rows[0], *rows[3:]],
    "short row": lambda rows: [*rows[:2], rows[2][:-1], *rows[3:]],
    "long row": lambda rows: [*rows[:2], [*rows[2], "7"], *rows[3:]],
    "word": lambda rows: [*rows[:-1], ["refused"] * len(rows[-1])],
    "typo": lambda rows: [*rows[:-1], [cell + "..1" for cell in rows[-1]]],
    "footer": lambda rows: [*rows, [], ["Source: us"]],
    "name only": lambda rows: [*rows, ["Ann"] + [""] * (len(rows[-1]) - 1)],
}


def generate_table(generator):
    """Return the true values by column, and the rows of cells that spell them."""
    row_count = generator.choice([3, 4, 8, 30])
    decimal_mark = generator.choice(".,")
    date_order = generator.choice(list(DATE_FORMATS))
    kinds = ["integer", "fraction", "amount", "date", "label", "code", "flag"]
    values = {}
    cells = {}
    for kind in generator.sample(kinds, generator.randint(2, 5)):
        if kind == "date":
            start = datetime(generator.choice([1950, 1999, 2012, 2024, 2040]), 1, 1)
            span = generator.choice([11, 400])
            values[kind] = [start + timedelta(generator.randint(0, span)) for _ in range(row_count)]
            date_format = generator.choice(DATE_FORMATS[date_order])
            cells[kind] = [value.strftime(date_format) for value in values[kind]]
        elif kind in ("fraction", "amount"):
            scale = generator.choice([9, 9000])
            values[kind] = [generator.randint(1000, 1000 * scale) / 1000 for _ in range(row_count)]
            marks = str.maketrans(".,", ",." if decimal_mark == "," else ".,")
            number_format = generator.choice(NUMBER_FORMATS)
            cells[kind] = [number_format.format(value).translate(marks) for value in values[kind]]
        else:
            choices = {
                "integer": range(-50, 900),
                "label": LABELS,
                "code": ["007", "012", "0130"],
                "flag": [True, False],
            }[kind]
            values[kind] = generator.choices(choices, k=row_count)
            cells[kind] = list(map(str, values[kind]))
    return values, [list(cells), *map(list, zip(*cells.values(), strict=True))]


def write_file(rows, generator):
    separator = generator.choice([",", ";", "\t", "|", "xlsx"])
    if separator == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(file := io.BytesIO())
        return file
    text = io.StringIO()
    quoting = generator.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    return io.BytesIO(text.getvalue().encode(generator.choice(["utf-8", "utf-8-sig", "utf-16"])))


def read_with_messages(file, options):
    """Return the table and its notes, or None and the refusal."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("error")
        warnings.simplefilter("always", FileNote)
        try:
            return read_table(file, **options), [warning.message for warning in caught]
        except FileRefusal as refusal:
            return None, [refusal]


def iter_answered_tables(file, options, depth=0):
    """Yield the table that each sequence of answers to the reader's questions leads to."""
    assert depth < 10, f"The questions do not end: {options}"
    table, messages = read_with_messages(file, options)
    if table is not None:
        yield table
        return
    for suggestion in messages[0].suggestions:
        yield from iter_answered_tables(file, options | suggestion, depth + 1)


@pytest.mark.parametrize("seed", range(150))
def test_table_round_trips_or_an_answer_recovers_it(seed):
    generator = random.Random(seed)
    expected, rows = generate_table(generator)
    file = write_file(rows, generator)
    table, messages = read_with_messages(file, {})
    if table is not None:
        assert table.to_dict("list") == expected
        return
    assert any(repr(cell) in messages[0].text for row in rows[1:] for cell in row)
    assert any(table.to_dict("list") == expected for table in iter_answered_tables(file, {}))


@pytest.mark.parametrize("seed", range(80))
def test_every_suggestion_settles_its_problem(seed):
    generator = random.Random(seed)
    _, rows = generate_table(generator)
    for defect in generator.sample(list(DEFECTS), generator.randint(1, 2)):
        rows = DEFECTS[defect](rows) if len(rows) > 2 else rows
    file = write_file(rows, generator)
    options = {}
    for _ in range(12):
        table, messages = read_with_messages(file, options)
        for message in messages:
            for value in message.values:
                assert {message.option: value} in message.suggestions
            for suggestion in json.loads(json.dumps(message.suggestions)):
                _, remaining = read_with_messages(file, options | suggestion)
                assert message.text not in [each.text for each in remaining], suggestion
        if table is not None:
            return
        assert messages[0].suggestions, f"No answer to: {messages[0].text} after {options}"
        options |= generator.choice(messages[0].suggestions)
    pytest.fail(f"The questions do not end: {options}")
