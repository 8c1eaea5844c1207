"""The validated options of one call to `read_table`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from rf_teach.data.arguments import check_choice, check_integer, check_parameter, is_integer
from rf_teach.data.files.cells import SPREADSHEET_ERRORS, normalize_cell
from rf_teach.data.files.messages import Suggestion
from rf_teach.language import tr

SEPARATORS = ("\t", ";", ",", "|", " ")


@dataclass(frozen=True)
class ReadOptions:
    """The keyword arguments of `read_table`, which documents them."""

    header_row: int | None
    skip_rows: list[int]
    keep_rows: list[int]
    missing: list[str | float]
    text_columns: list[str]
    separator: str | None
    decimal: str | None
    day_first: bool | None
    year_first: bool | None
    latest_year: int | None
    encoding: str | None

    def __post_init__(self) -> None:
        for name, rows in [("skip_rows", self.skip_rows), ("keep_rows", self.keep_rows)]:
            check_parameter(
                name, rows, all(map(is_integer, rows)), tr("row numbers, such as [4, 20]")
            )
        for name, flag in [("day_first", self.day_first), ("year_first", self.year_first)]:
            check_parameter(name, flag, flag in (None, True, False), tr("True or False"))
        is_disjoint = set(self.keep_rows).isdisjoint(self.skip_rows)
        check_parameter(
            "keep_rows", self.keep_rows, is_disjoint, tr("rows that are not in skip_rows")
        )
        are_names = all(isinstance(name, str) for name in self.text_columns)
        check_parameter("text_columns", self.text_columns, are_names, tr("column names"))
        if self.separator is not None:
            check_choice("separator", self.separator, *SEPARATORS)
        if self.decimal is not None:
            check_choice("decimal", self.decimal, ".", ",")
        check_integer("header_row", self.header_row, 0, or_none=True)
        check_integer("latest_year", self.latest_year, 1100, 9999, or_none=True)

    @cached_property
    def missing_cells(self) -> set[str]:
        """The normalized cells that are missing values in a column of any type."""
        return {"", *SPREADSHEET_ERRORS, *map(normalize_cell, self.missing)}

    @cached_property
    def text_column_set(self) -> set[str]:
        """`text_columns`, for constant-time lookup."""
        return set(self.text_columns)

    def suggest_adding(self, option: str, items: Iterable[object]) -> Suggestion:
        """Return the suggestion that extends the list `option` with `items`."""
        return {option: list(dict.fromkeys([*getattr(self, option), *items]))}
