"""Split a CSV, TSV or space-separated file into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes

from rf_teach.data.files.cells import MISSING_MARKERS, parse_number
from rf_teach.data.files.header import (
    HEAD_ROW_COUNT,
    Header,
    find_header,
    get_column_name,
    is_quantity,
    sample_columns,
    scan_rows,
)
from rf_teach.data.files.messages import FileNote, FileRefusal
from rf_teach.data.files.options import ReadOptions
from rf_teach.data.files.raw_table import RawTable, check_table_size
from rf_teach.language import tr

# Among all encodings, a short French or Spanish table is often detected as Central European.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]
SEPARATOR_DECLARATION = re.compile(r"sep=([\t;,|])(?=[\r\n])")  # Excel's first line
FRACTION = re.compile(r"(?m)^-?(?:0|\d+(?!.\d{3}$))([.,])\d+$")  # not 1.234, which is ambiguous
TO_SPACES = str.maketrans("\t\u3000", "  ")


def decode_text(data: bytes, encoding: str | None, notes: list[FileNote]) -> str:
    """Decode `data` with `encoding`, or else with the one that charset-normalizer detects."""
    try:
        text = data.decode(encoding) if encoding else _detect_and_decode(data, notes)
    except ValueError, LookupError:
        message = tr('The text is in another encoding. Save it as "CSV UTF-8".')
        raise FileRefusal(message, "encoding") from None
    return text.removeprefix("\ufeff").replace("\0", "")


def _detect_and_decode(data: bytes, notes: list[FileNote]) -> str:
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=1)
    # Its ranking can put "€4" in UTF-8 below the same bytes decoded as Chinese.
    match = min(matches, key=lambda match: match.encoding != "utf_8")
    if not match.encoding.startswith(("utf", "ascii")):
        text = tr('The encoding {name} is a guess. If letters look wrong, save as "CSV UTF-8".')
        encodings = [other.encoding for other in matches if not other.encoding.startswith("utf")]
        notes.append(FileNote(text.format(name=match.encoding), "encoding", *encodings))
    return str(match)


def read_delimited(text: str, options: ReadOptions, notes: list[FileNote]) -> RawTable:
    """Return the cells of a delimited text file."""
    try:
        text, separator = _find_separator(text, options.separator)
        # Between commas a long row may be due to $33,756, so only R's quotes indicate row names.
        may_have_row_names = separator != "," or bool(re.match('".*\n"', text))
        file = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
        # pandas pads short rows, so the csv module measures them first.
        head, widths = scan_rows(_split_rows(file, separator), options)
        check_table_size(len(widths), widths.max())
        header = find_header(head, options, notes, may_have_row_names)
        return _read_cells(file, separator, header, widths, options)
    except csv.Error, pd.errors.ParserError:
        message = tr('A quotation mark (") opens a cell that never ends, or a cell is too long.')
        raise FileRefusal(message) from None


def _split_rows(lines: io.TextIOWrapper | list[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _read_cells(
    file: io.TextIOWrapper, separator: str, header: Header, widths: np.ndarray, options: ReadOptions
) -> RawTable:
    row_numbers = header.select_data_rows(widths, options)
    column_count = max(widths[row_numbers[0] :].max(), len(header.names))
    decimal_mark, float_columns = _find_float_columns(header, separator, options)
    file.seek(0)
    list(islice(_split_rows(file, separator), row_numbers[0] - 1))  # pandas continues from here
    excluded = np.setdiff1d(np.arange(row_numbers[0], row_numbers[-1]), row_numbers, True)
    table = pd.read_csv(
        file,
        delimiter=separator,
        skipinitialspace=True,
        names=range(column_count),
        skiprows=set(excluded - row_numbers[0]),
        nrows=len(row_numbers),
        dtype={index: object for index in range(column_count) if index not in float_columns},
        keep_default_na=False,
        na_values=dict.fromkeys(float_columns, MISSING_MARKERS),
        decimal=decimal_mark or ".",
        skip_blank_lines=False,
        low_memory=False,
    )
    columns = [column.to_numpy() for _, column in table.items()]
    return RawTable(header, columns, row_numbers, widths[row_numbers], separator, decimal_mark)


def _find_float_columns(
    header: Header, separator: str, options: ReadOptions
) -> tuple[str | None, set[int]]:
    """Return a decimal mark and the columns of plain fractions, which pandas parses faster."""
    columns_by_mark: dict[str, set[int]] = {".": set(), ",": set()}
    for index, cells in enumerate(sample_columns(header.get_rows_below().values())):
        fraction = FRACTION.search("\n".join(cells))
        is_text = get_column_name(header.names, index) in options.text_column_set
        if fraction and not is_text and all(map(is_quantity, cells)):
            columns_by_mark[fraction[1]].add(index)
    if columns_by_mark["."]:
        return ".", columns_by_mark["."]
    if columns_by_mark[","] and separator != "," and options.decimal != ".":
        return ",", columns_by_mark[","]
    return None, set()


def _find_separator(text: str, separator: str | None) -> tuple[str, str]:
    """Return `text`, with one kind of comma or space if that separates it, and the separator."""
    if declaration := SEPARATOR_DECLARATION.match(text):
        return text[declaration.end() :], separator or declaration[1]
    if separator:
        return (text.translate(TO_SPACES) if separator == " " else text), separator

    lines = text[:2_000_000].splitlines()[:HEAD_ROW_COUNT]
    lines = [line.strip(" ") for line in lines if line.strip()]
    _check_single_column(lines)
    # On a tie, the commas are inside cells.
    separator = max("\t;,|", key=lambda candidate: _count_consistent_rows(lines, candidate))
    is_aligned = separator == "\t" and all(re.search(r"\d  +\d", line) for line in lines)
    row_count = 0 if is_aligned else _count_consistent_rows(lines, separator)
    if _count_consistent_rows([line.replace("，", ",") for line in lines], ",") > row_count:
        return text.replace("，", ","), ","
    if row_count <= len(lines) / 2 and _is_space_separated(lines):
        return text.translate(TO_SPACES), " "
    return text, separator


def _check_single_column(lines: list[str]) -> None:
    """Raise FileRefusal for one name above numbers whose commas could be decimal marks."""
    if not lines or "," in lines[0] or is_quantity(lines[0]):
        return
    cells = [line for line in lines[1:] if line not in MISSING_MARKERS]
    with_commas = [cell for cell in cells if "," in cell]
    if with_commas and all(parse_number(cell, ",") is not None for cell in cells):
        text = tr("The line {line!r} could be one number or two cells.", line=with_commas[0])
        raise FileRefusal(text, "separator", ";", ",")


def _count_consistent_rows(lines: list[str], separator: str) -> int:
    """Return how many rows `separator` splits into the same number of cells."""
    widths = Counter(len(row) for row in _split_rows(lines, separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _is_space_separated(lines: list[str]) -> bool:
    """Return whether spaces separate columns, and not the words of one column of names."""
    lines = [line.translate(TO_SPACES) for line in lines]
    if _count_consistent_rows(lines, " ") <= len(lines) / 2:
        return False
    rows = list(_split_rows(lines, " "))
    if len(rows[0]) == 1 and len(rows[1]) == 2:
        return False
    cells = [cell for row in rows for cell in row]
    is_rectangular = len(set(map(len, rows))) == 1
    return any(map(is_quantity, cells)) or (
        is_rectangular and len(set(cells)) <= len(cells) * 2 / 3
    )
