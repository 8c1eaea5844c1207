"""Save what a project found, in a directory of its own."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Protocol

import pandas as pd

from rf_teach.data.files.write import build_workbook
from rf_teach.filesystem import write_directory
from rf_teach.language import tr
from rf_teach.project.joining import SOURCE_LEVEL, get_test_table_mask
from rf_teach.project.wording import in_words


class Picture(Protocol):
    """A plot or a diagram."""

    def png(self) -> bytes: ...


def save_results(
    table: pd.DataFrame,
    predictions: pd.DataFrame,
    report: Iterable[object],
    pictures: Mapping[str, Picture],
) -> Path:
    """Write a new directory `results_N`, completely or not at all.

    Parameters
    ----------
    table : DataFrame
        The study's table.
    predictions : DataFrame
        From `Study.predictions`, so indexed by position in `table`. `predictions.xlsx` gets each
        of these rows with all its columns. Those of a test table also get a sheet of their own.
    report : iterable
        The texts and tables of `report.txt`.
    pictures : mapping of str to plot or diagram
        Each is saved as a PNG file of its name.

    Returns
    -------
    Path
        The directory.
    """
    text = "\n\n".join(filter(None, map(_format_part, report))) + "\n"
    files = {
        "predictions.xlsx": build_workbook(_build_sheets(table, predictions)),
        "report.txt": text.encode(),
    }
    files |= {f"{name}.png": picture.png() for name, picture in pictures.items()}
    numbers = count(1)
    while True:
        directory = Path(f"results_{next(numbers)}")
        if not directory.exists(follow_symlinks=False):
            with suppress(FileExistsError):  # Another notebook has just taken this name.
                write_directory(directory, files)
                return directory


def _build_sheets(table: pd.DataFrame, predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    sheets = {"Sheet1": _join_predictions(table, predictions)}
    is_from_test_table = get_test_table_mask(table)
    if is_from_test_table.any():
        test_table = table[is_from_test_table].droplevel(SOURCE_LEVEL)
        test_table = test_table.dropna(axis="columns", how="all")  # The training table's own.
        # The positions in `table` become positions in `test_table`.
        positions = pd.Series(is_from_test_table.cumsum() - 1)[is_from_test_table]
        own = predictions[predictions.index.isin(positions.index)].sort_index().rename(positions)
        sheets[tr("test table")] = _join_predictions(test_table, own)
    return sheets


def _join_predictions(table: pd.DataFrame, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the predicted rows of `table`, each with its index label and its predictions."""
    has_row_labels = table.index.names != [None] or not table.index.equals(
        pd.RangeIndex(len(table))
    )
    if has_row_labels:
        names = [name or "index" for name in table.index.names]
        table = table.reset_index(allow_duplicates=True, names=names)
    rows = table.iloc[predictions.index].reset_index(drop=True)
    # A table of earlier predictions can be studied again, so its columns get other names.
    rows = rows.rename(columns={name: f"{name} (earlier)" for name in predictions})
    return pd.concat([rows, predictions.reset_index(drop=True)], axis=1)


def _format_part(part: object) -> str:
    """Return a table in full, and nothing for an empty one."""
    if not isinstance(part, pd.DataFrame):
        return str(part)
    if part.empty:
        return ""
    if list(part.columns) == ["column", "finding", "detail"]:  # Sentences do not suit a grid.
        lines = [
            tr("{column} ({finding}): {detail}", column=column, finding=finding, detail=detail)
            for column, finding, detail in in_words(part).itertuples(index=False)
        ]
        return "\n".join(line.strip() for line in lines)
    table = in_words(part)
    numbers = table.select_dtypes("float")
    # pandas would print these in scientific notation.
    formatters = dict.fromkeys(numbers.columns[numbers.abs().max() >= 1e6], "{:,.0f}".format)
    with pd.option_context("display.unicode.east_asian_width", True):  # 汉字 are twice as wide.
        return table.to_string(formatters=formatters, na_rep=tr("not measurable"))
