"""From votes to classes, with a threshold that gives a rare class its chance."""

import numpy as np
import pandas as pd

from rf_teach.data.arguments import check_parameter, is_number
from rf_teach.language import tr
from rf_teach.project.measures import STANDARD_ERRORS, compute_balanced_mean

DEFAULT_THRESHOLD = 0.5  # At this threshold the most probable class wins.
IMBALANCE_RATIO = (
    3  # Classes are imbalanced if the largest has this many times the smallest's rows.
)


def predict_classes(votes: pd.DataFrame, counts: pd.Series, threshold: float) -> pd.Series:
    """Return each row's class. `counts` holds the number of training rows in each class.

    The rarest class beats the commonest once it has more than `threshold` of their two votes.
    That is the same as multiplying its vote by (1 - threshold) / threshold. The vote of a class
    of intermediate size is multiplied by a smaller power of that factor.
    """
    is_valid = is_number(threshold) and 0 < threshold < 1
    check_parameter("threshold", threshold, is_valid, tr("between 0 and 1"))
    rarity = np.log(counts.max() / counts)
    exponents = rarity / rarity.max() if rarity.any() else counts.index == counts.idxmin()
    weights = pd.Series(((1 - threshold) / threshold) ** exponents, counts.index)
    return (votes * weights.reindex(votes.columns, fill_value=1)).idxmax(axis=1).infer_objects()


def compute_recalls(y_pred: pd.Series, y_true: pd.Series) -> pd.Series:
    """Return the recall of each class that occurs in `y_true`."""
    return (y_pred == y_true).groupby(y_true).mean()


def list_thresholds(counts: pd.Series) -> list[float]:
    """Return thresholds from 0.5 down to the one at which all classes count equally."""
    lowest = counts.min() / (counts.min() + counts.max())
    rounded = {float(f"{value:.2g}") for value in np.geomspace(lowest, DEFAULT_THRESHOLD, 9)}
    return sorted(rounded, reverse=True)


def compare_thresholds(votes: pd.DataFrame, y_true: pd.Series, counts: pd.Series) -> pd.DataFrame:
    """Score each threshold. `gain` is its balanced accuracy minus that of 0.5."""
    is_correct_by_default = predict_classes(votes, counts, DEFAULT_THRESHOLD) == y_true
    rows = {}
    for threshold in list_thresholds(counts):
        y_pred = predict_classes(votes, counts, threshold)
        is_correct = y_pred == y_true
        recalls = compute_recalls(y_pred, y_true)
        gain, error = compute_balanced_mean(is_correct.astype(int) - is_correct_by_default, y_true)
        rows[threshold] = is_correct.mean(), recalls.min(), recalls.mean(), gain, error
    headings = ["accuracy", "lowest recall", "balanced accuracy", "gain", "±"]
    return pd.DataFrame(list(rows.values()), list(rows), headings).rename_axis("threshold")


def select_threshold(comparison: pd.DataFrame, counts: pd.Series) -> float:
    """Return 0.5, unless a class is rare, a recall is below 0.5 and a lower threshold helps.

    A lower threshold costs accuracy, so the result is the highest one whose gain is within a
    standard error of the best gain.
    """
    is_imbalanced = counts.max() >= IMBALANCE_RATIO * counts.min()
    has_low_recall = comparison["lowest recall"][DEFAULT_THRESHOLD] < 0.5
    helpful = comparison[comparison["gain"] > STANDARD_ERRORS * comparison["±"]]
    if not (is_imbalanced and has_low_recall and len(helpful)):
        return DEFAULT_THRESHOLD
    best = helpful.loc[helpful["gain"].idxmax()]
    return float(helpful.index[helpful["gain"] >= best["gain"] - best["±"]].max())
