"""Predict new rows that lack features which the labeled rows have.

A model treats a missing value as it learned to in training. That is wrong for a new row whose
value is missing for another reason, such as not being known yet. Such rows get a model that was
fitted without those values, and their score comes from test rows that also lack them.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from rf_teach.data.arguments import is_integer
from rf_teach.data.matching import match_categories
from rf_teach.data.schema import infer_kind
from rf_teach.project.labels import is_missing_marker
from rf_teach.project.measures import STANDARD_ERRORS

MAX_GROUPS = 6  # Each group costs two more fits. The rarest patterns share the last group.


@dataclass(frozen=True, eq=False)
class MissingGroup:
    """New rows that share a model. `patterns` has their index, and True for each lacking value."""

    patterns: pd.DataFrame

    @property
    def features(self) -> list[Hashable]:
        """The features that any row of the group lacks."""
        return self.patterns.columns[self.patterns.any()].tolist()

    @property
    def has_one_pattern(self) -> bool:
        """Whether every row of the group lacks the same features."""
        return bool(self.patterns[self.features].all(axis=None))

    def hide_values(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return `X` with each row lacking what a randomly chosen row of the group lacks."""
        mask = self.patterns.sample(len(X), replace=True, random_state=0).set_axis(X.index)
        return self._apply_mask(X, mask)

    def hide_own_values(self, new: pd.DataFrame) -> pd.DataFrame:
        """Return the group's rows of `new`, with NaN for each value that they lack."""
        return self._apply_mask(new.loc[self.patterns.index], self.patterns)

    def fit_clone(self, model: BaseEstimator, X: pd.DataFrame, y: pd.Series) -> BaseEstimator:
        """Fit a clone of `model` on what the group's rows have of the features `X`."""
        X = self.hide_values(X)
        if X.notna().any(axis=None):  # Otherwise the model has one leaf, like the baseline.
            X = X.dropna(axis="columns", how="all")
        model = clone(model)
        if is_integer(model.get_params().get("max_features")):  # It was tuned for other features.
            model.set_params(max_features=type(model)().max_features)
        return model.fit(X, y)

    def _apply_mask(self, X: pd.DataFrame, mask: pd.DataFrame) -> pd.DataFrame:
        X = X.copy()
        for name in self.features:
            X[name] = X[name].mask(mask[name])
        return X


def find_lacking_values(labeled: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return True for each unusable value of `new`, in the features that the new rows lack.

    They do not lack a feature if the labeled rows have as large a proportion of unusable values,
    within two standard errors. They always lack one that is unusable in all of them.
    """
    masks = {}
    for name, values in labeled.items():
        labeled_mask, new_mask = _find_unusable_values(values, new[name])
        if not new_mask.any():
            continue
        labeled_rate, new_rate = labeled_mask.mean(), new_mask.mean()
        variance = labeled_rate * (1 - labeled_rate) * (1 / len(labeled) + 1 / len(new))
        is_more_frequent = new_rate - labeled_rate > STANDARD_ERRORS * np.sqrt(variance)
        if is_more_frequent or labeled_rate < new_rate == 1:
            masks[name] = new_mask
    return pd.DataFrame(masks, new.index, dtype=bool)


def _find_unusable_values(labeled: pd.Series, new: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return masks of the missing values, markers such as "NA", and unseen categories.

    A labeled row's category counts as unseen if no other labeled row has it.
    """
    if infer_kind(labeled) != "category":
        return labeled.isna(), new.isna()
    counts = labeled.value_counts()
    counts = counts[[count > 0 and not is_missing_marker(value) for value, count in counts.items()]]
    new_values = new.dropna().unique().tolist()
    is_seen = match_categories(counts.index.tolist(), new_values) >= 0
    return ~labeled.isin(counts.index[counts > 1]), ~new.isin(list(compress(new_values, is_seen)))


def group_new_rows(labeled: pd.DataFrame, new: pd.DataFrame) -> list[MissingGroup]:
    """Group the new rows that lack features by which ones they lack, the largest group first."""
    patterns = find_lacking_values(labeled, new)
    patterns = patterns[patterns.any(axis=1)]
    if patterns.empty:
        return []
    _, pattern_indices, sizes = np.unique(patterns, axis=0, return_inverse=True, return_counts=True)
    size_ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    group_indices = np.minimum(size_ranks[pattern_indices], MAX_GROUPS - 1)
    return [MissingGroup(rows) for _, rows in patterns.groupby(group_indices)]
