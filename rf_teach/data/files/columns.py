"""Choose one reading of each column, or raise FileRefusal if several fit."""

import re
from collections.abc import Mapping
from datetime import datetime
from math import nan, sqrt

import numpy as np
import pandas as pd

from rf_teach.data.files import cells
from rf_teach.data.files.dates import POSIX_LATEST_YEAR, parse_date
from rf_teach.data.files.messages import MAX_LISTED, FileNote, FileRefusal, Suggestion
from rf_teach.data.files.options import ReadOptions
from rf_teach.data.files.raw_column import RawColumn, Reading
from rf_teach.data.files.raw_table import RawTable
from rf_teach.data.matching import normalize_category
from rf_teach.language import format_list, tr

CURRENT_YEAR = datetime.now().year
MAX_CATEGORIES = 50  # a column with more is free text, whose spellings are not compared
CODE_LIST = re.compile(r"\d+(,\d+)*")  # a multiple-choice answer, such as 2,4
DTYPES = {
    "boolean": "boolean",
    "number": "float64",
    "hours": "float64",
    "date": "datetime64[us]",
    "text": "str",
}
CONVENTION_OPTIONS: dict[str, Suggestion] = {
    ".": {"decimal": "."},
    ",": {"decimal": ","},
    "dmy": {"day_first": True},
    "mdy": {"day_first": False},
    "ymd": {"year_first": True},
}


class ColumnConverter:
    """Convert raw columns by the conventions that the options, or else the other columns, set."""

    def __init__(
        self, raw: RawTable, columns: list[RawColumn], options: ReadOptions, notes: list[FileNote]
    ) -> None:
        self.raw = raw
        self.columns = columns
        self.options = options
        self.notes = notes
        self.file_conventions = {raw.decimal_mark} if raw.decimal_mark else set()
        for column in columns:
            is_unambiguous = column.kind != "text" and len(column.readings) == 1
            if is_unambiguous and not column.unparsed and not _may_be_code_lists(column):
                self.file_conventions.update(column.readings)

    def build_table(self) -> pd.DataFrame:
        """Return the typed table."""
        # Decimal commas count as the file's convention once they are known not to be code lists.
        for column in filter(_may_be_code_lists, self.columns):
            if self._is_decimal_comma(column):
                self.file_conventions.add(",")
            else:
                column.kind = "text"
        arrays = {column.name: self._convert_column(column) for column in self.columns}
        return build_frame(arrays, self.options)

    def _convert_column(self, column: RawColumn) -> pd.api.extensions.ExtensionArray | np.ndarray:
        if column.floats is not None:
            return column.floats
        kind = column.kind if self._check_kind(column) else "text"
        reading: Mapping[str, object]
        if kind == "text":
            self._report_spellings(column)
            reading = {label: label for label in column.labels}
        elif kind == "date":
            reading = self._select_century(column, self._select_convention(column))
        else:
            reading = column.readings[self._select_convention(column)]
        values = [reading.get(cell, nan) for cell in column.cells]
        return pd.Series(values, dtype=DTYPES[kind]).array.take(column.codes)

    def _check_kind(self, column: RawColumn) -> bool:
        """Return whether every cell is of `column.kind`, and report what conversion discards."""
        if column.kind == "text" or (column.kind == "boolean" and column.unparsed):
            return False
        units = _find_units(column) if column.kind == "number" else {}
        if len(units) > 1:
            if not column.unparsed:
                text = tr(
                    "Column {name!r} is read as text, because its units differ, as in {cells}."
                )
                self._add_note(column, text.format(name=column.name, cells=[*units.values()][:2]))
            return False
        if column.unparsed:
            self._report_unparsed(column)
            return False
        if (unit := next(iter(units), "")) not in "%％":
            text = tr("Column {name!r} is read as numbers, without {unit!r}.")
            self._add_note(column, text.format(name=column.name, unit=unit))
        if column.kind == "hours":
            text = tr("Column {name!r} holds times, which are read as hours: 17:30 is 17.5.")
            self._add_note(column, text.format(name=column.name))
        return True

    def _report_unparsed(self, column: RawColumn) -> None:
        """Ask about words, which may mark missing values. Only warn of cells such as "3+"."""
        row_numbers = self.raw.row_numbers[column.match_rows(column.unparsed)].tolist()
        as_missing = self.options.suggest_adding("missing", column.unparsed)
        if any(re.search(r"\d", cell) for cell in column.unparsed):
            # With many different ones, they are the column's normal form, as in ticket codes.
            if len(column.unparsed) <= sqrt(len(column.present)):
                text = tr(
                    "Column {name!r} is read as text, as {cell!r} in row {n} is unlike the rest."
                )
                text = text.format(name=column.name, cell=column.unparsed[0], n=row_numbers[0])
                self._add_note(column, text, as_missing)
            return
        text = tr(
            "Column {name!r} has {words} among its numbers or dates, first in row {n}. "
            "These could be missing values, or the column could be text."
        )
        words = format_list(map(repr, column.unparsed), MAX_LISTED)
        # One answer covers every column that has the same words.
        word_set = set(column.unparsed)
        names = [c.name for c in self.columns if c.unparsed and word_set.issuperset(c.unparsed)]
        suggestions = [as_missing, self.options.suggest_adding("text_columns", names)]
        if len(row_numbers) == 1 and row_numbers[0] not in self.options.keep_rows:
            suggestions.append(self.options.suggest_adding("skip_rows", row_numbers))
        text = text.format(name=column.name, words=words, n=row_numbers[0])
        raise FileRefusal(text, alternatives=suggestions)

    def _is_decimal_comma(self, column: RawColumn) -> bool:
        """Return whether cells such as 2,4 are fractions, and not lists of codes."""
        if self.options.decimal == "." or any(map(CODE_LIST.fullmatch, column.unparsed)):
            return False
        if self.options.decimal == "," or "," in self.file_conventions:
            return True
        has_points = "." in self.file_conventions
        if not has_points and self.raw.separator != ",":
            return True
        cell = next(cell for cell in column.readings[","] if "," in cell)
        if has_points and self.raw.separator != ";":
            return False
        text = tr("In column {name!r}, {cell!r} could be the number {number} or a list of codes.")
        text = text.format(name=column.name, cell=cell, number=column.readings[","][cell])
        raise FileRefusal(text, "decimal", ",", alternatives=[self._suggest_text(column)])

    def _select_convention(self, column: RawColumn) -> str:
        """Return the key of `column.readings` that applies."""
        readings = column.readings
        if column.kind == "date" and self.options.year_first is False and len(readings) > 1:
            readings = {order: readings[order] for order in readings if order != "ymd"}
        first, *others = readings.values()
        if all(reading == first for reading in others):
            return next(iter(readings))
        for convention in reversed(readings):  # year_first takes precedence over day_first
            selection = CONVENTION_OPTIONS[convention].items()
            if all(getattr(self.options, option) == value for option, value in selection):
                return convention
        if len(conventions := self.file_conventions & readings.keys()) == 1:
            return conventions.pop()

        ambiguous = [cell for cell in first if any(first[cell] != r.get(cell) for r in others)]
        # Between commas 1.234 is a fraction, and $1,234 is always in the thousands.
        pattern = "-?[$£¥].*,.*" + ("|[^,]*" if self.raw.separator == "," else "")
        if column.kind == "number" and all(re.fullmatch(pattern, cell) for cell in ambiguous):
            return "."
        cell = max(ambiguous, key=lambda cell: len({r.get(cell) for r in readings.values()}))
        suggestions = [CONVENTION_OPTIONS[convention] for convention in readings]
        raise self._build_question(column, cell, list(readings.values()), suggestions)

    def _select_century(self, column: RawColumn, order: str) -> Reading:
        """Return the dates, unless "none is in the future" and the POSIX rule disagree."""
        posix_reading = column.readings[order]
        latest_year = self.options.latest_year or CURRENT_YEAR
        reading = dict(posix_reading)
        for cell, value in posix_reading.items():
            if isinstance(value, datetime) and not latest_year - 100 < value.year <= latest_year:
                reading[cell] = parse_date(cell, order, latest_year)
        if self.options.latest_year or reading == posix_reading:
            return reading
        cell = next(cell for cell in reading if reading[cell] != posix_reading[cell])
        suggestions: list[Suggestion] = [{"latest_year": CURRENT_YEAR}]
        suggestions.append({"latest_year": POSIX_LATEST_YEAR})
        raise self._build_question(column, cell, [reading, posix_reading], suggestions)

    def _build_question(
        self, column: RawColumn, cell: str, readings: list[Reading], suggestions: list[Suggestion]
    ) -> FileRefusal:
        values = [cells.normalize_cell(r[cell]).removesuffix(" 00:00:00") for r in readings]
        text = tr("In column {name!r}, {cell!r} could mean {one} or {other}.")
        text = text.format(
            name=column.name, cell=cell, one=format_list(values[:-1]), other=values[-1]
        )
        return FileRefusal(text, alternatives=[*suggestions, self._suggest_text(column)])

    def _report_spellings(self, column: RawColumn) -> None:
        if len(column.labels) > MAX_CATEGORIES:
            return
        first_labels: dict[str, str] = {}
        for label in column.labels:
            first_label = first_labels.setdefault(normalize_category(label).rstrip("."), label)
            if first_label != label:
                text = tr("Column {name!r} has both {one!r} and {other!r}, as two categories.")
                text = text.format(name=column.name, one=first_label, other=label)
                self.notes.append(FileNote(text))
                return

    def _add_note(self, column: RawColumn, text: str, *suggestions: Suggestion) -> None:
        self.notes.append(FileNote(text, alternatives=[*suggestions, self._suggest_text(column)]))

    def _suggest_text(self, column: RawColumn) -> Suggestion:
        return self.options.suggest_adding("text_columns", [column.name])


def build_frame(
    arrays: Mapping[str, pd.api.extensions.ExtensionArray | np.ndarray], options: ReadOptions
) -> pd.DataFrame:
    """Return a DataFrame with the numbers in `options.missing` masked, in the simplest dtypes."""
    if unknown_names := [name for name in options.text_columns if name not in arrays]:
        text = tr("There is no column {name!r}.", name=unknown_names[0])
        raise FileRefusal(text, "text_columns", [n for n in options.text_columns if n in arrays])
    parsed = (cells.parse_number(cells.normalize_cell(cell), ".") for cell in options.missing)
    missing_numbers = [number for number in parsed if number is not None]
    columns = {}
    for name, array in arrays.items():
        if str(array.dtype) == "float64":
            array = np.asarray(array)
            if missing_numbers:
                array = np.where(np.isin(array, missing_numbers), nan, array)
            if (abs(array) < 2**53).all() and (array == array.round()).all():
                array = array.astype("int64")
        elif str(array.dtype) == "boolean" and not pd.isna(array).any():
            array = array.astype(bool)
        columns[name] = array
    return pd.DataFrame(columns)


def _may_be_code_lists(column: RawColumn) -> bool:
    """Return whether only a decimal comma makes numbers of cells that could list codes."""
    if column.kind != "number" or list(column.readings) != [","]:
        return False
    return all(map(CODE_LIST.fullmatch, column.readings[","]))


def _find_units(column: RawColumn) -> dict[str, str]:
    """Return a cell for each unit ("" for none), or for each currency if there are several."""
    parsed = next(iter(column.readings.values()))
    units = {}
    currencies = {}
    for cell in parsed:
        is_plain = cell.isdecimal() or cell in column.stored
        unit = None if is_plain else cells.UNIT.search(cell)
        units[unit[1] if unit else ""] = cell
        if not is_plain and (currency := cells.CURRENCY.search(cell)):
            currencies[currency[1]] = cell
    return currencies if len(currencies) > 1 else units
