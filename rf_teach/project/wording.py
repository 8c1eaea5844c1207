"""Code relies on a table's English names. A reader gets a copy in their own language."""

import pandas as pd

from rf_teach.language import tr, tr_in


def in_words(table: pd.DataFrame) -> pd.DataFrame:
    """Translate the findings and headings of a table, for reading.

    Parameters
    ----------
    table : DataFrame
        A result of `check_table`, `Study.thresholds` or `Study.importance`.

    Returns
    -------
    DataFrame
        A copy in the current language.
    """
    findings = {
        "ID-like": tr("ID-like"),
        "constant": tr("constant"),
        "missing in new rows": tr("missing in new rows"),
        "out of range": tr("out of range"),
        "possible code": tr("possible code"),
        "possible leak": tr("possible leak"),
        "many categories": tr("many categories"),
        "no target": tr("no target"),
        "imbalance": tr("imbalance"),
        "rare classes": tr("rare classes"),
        "duplicate rows": tr("duplicate rows"),
    }
    headings = {
        "column": tr_in("heading", "column"),
        "finding": tr("finding"),
        "detail": tr("detail"),
        "threshold": tr_in("heading", "threshold"),
        "accuracy": tr("accuracy"),
        "lowest recall": tr("lowest recall"),
        "balanced accuracy": tr("balanced accuracy"),
        "gain": tr_in("in balanced accuracy", "gain"),
        "fall": tr_in("of a score", "fall"),
        "spread": tr_in("over the folds", "spread"),
    }
    table = table.replace({"finding": findings}).rename(columns=headings)
    return table.rename_axis([headings.get(name, name) for name in table.index.names])
