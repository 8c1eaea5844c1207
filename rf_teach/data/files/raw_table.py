"""A file's cells before their types are inferred."""

from dataclasses import dataclass

import numpy as np

from rf_teach.data.files.header import Header
from rf_teach.data.files.messages import FileRefusal
from rf_teach.language import tr

MAX_COLUMNS = 50_000
MAX_CELLS = 100_000_000


@dataclass
class RawTable:
    """The rows of a file that may be samples, stored by column.

    Attributes
    ----------
    header : Header
    columns : list of ndarray
        Each column's cells: float64 if already parsed, otherwise objects. Short rows are padded.
    row_numbers : ndarray
        Each row's number in the file, from 1.
    row_widths : ndarray
        Each row's cell count before padding.
    separator : str
        A workbook has ",": like a comma-separated file, it does not imply decimal commas.
    decimal_mark : str or None
        The mark with which the float64 columns were parsed from text, if there are any.
    """

    header: Header
    columns: list[np.ndarray]
    row_numbers: np.ndarray
    row_widths: np.ndarray
    separator: str = ","
    decimal_mark: str | None = None

    def drop_rows(self, row_numbers: list[int]) -> None:
        """Remove the rows that have these numbers."""
        is_kept = ~np.isin(self.row_numbers, row_numbers)
        if is_kept.all():
            return
        self.columns = [column[is_kept] for column in self.columns]
        self.row_numbers = self.row_numbers[is_kept]
        self.row_widths = self.row_widths[is_kept]


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise FileRefusal if a table exceeds MAX_COLUMNS or MAX_CELLS."""
    if column_count > MAX_COLUMNS or row_count * column_count > MAX_CELLS:
        text = tr("The limits are {columns:,} columns and {cells:,} cells. Save a smaller part.")
        raise FileRefusal(text.format(columns=MAX_COLUMNS, cells=MAX_CELLS))
