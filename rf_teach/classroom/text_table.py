"""A DataFrame whose sentences a notebook shows in full. pandas cuts each at 50 characters."""

from contextlib import AbstractContextManager

import pandas as pd

from rf_teach.display.html import render_table

_CELL_STYLE = "text-align:left;vertical-align:top"


def _disable_truncation() -> AbstractContextManager[None]:
    options = ("display.max_colwidth", "display.max_rows", "display.max_columns")
    return pd.option_context(dict.fromkeys(options))


class TextColumn(pd.Series):
    """A column of a `TextTable`, displayed without truncation."""

    @property
    def _constructor(self) -> type[TextColumn]:
        return TextColumn

    @property
    def _constructor_expanddim(self) -> type[TextTable]:
        return TextTable

    def __repr__(self) -> str:
        with _disable_truncation():
            return super().__repr__()


class TextTable(pd.DataFrame):
    """A DataFrame that is displayed without truncation, as is any selection from it."""

    @property
    def _constructor(self) -> type[TextTable]:
        return TextTable

    @property
    def _constructor_sliced(self) -> type[TextColumn]:
        return TextColumn

    def __repr__(self) -> str:
        with _disable_truncation():
            return super().__repr__()

    def _repr_html_(self) -> str:
        header = [self.index.name or "", *self.columns]
        rows = [map(_format_cell, row) for row in self.itertuples(name=None)]
        return render_table([header, *rows], style=_CELL_STYLE)


def _format_cell(value: object) -> object:
    if pd.isna(value) is True:
        return ""
    return round(value, 6) if isinstance(value, float) else value
