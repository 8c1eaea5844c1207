"""Alternative right answers and wrong answers to the exercises of lesson 14."""

from collections import defaultdict

import numpy as np


def compute_contributions_with_defaultdict(means, asked):
    totals = defaultdict(float)
    for column, before, after in zip(asked, means, means[1:], strict=False):
        totals[column] += after - before
    return totals


def compute_contributions_with_masks(means, asked):
    return {column: np.diff(means)[np.array(asked) == column].sum() for column in sorted(asked)}


def compute_last_contributions(means, asked):
    return {column: means[index + 1] - means[index] for index, column in enumerate(asked)}


def compute_dependence_on_copy(model, X, column, values):
    rows = X.copy()
    means = []
    for value in values:
        rows[column] = value
        means.append(np.mean(model.predict(rows)))
    return means


def compute_mean_ice_curve(model, X, column, values):
    return np.mean([model.predict(X.assign(**{column: value})) for value in values], axis=1)


def compute_median_ice_curve(model, X, column, values):
    return np.median([model.predict(X.assign(**{column: value})) for value in values], axis=1)


RIGHT = {
    "path_contributions": [
        compute_contributions_with_defaultdict,
        compute_contributions_with_masks,
    ],
    "dependence": [compute_dependence_on_copy, compute_mean_ice_curve],
}
WRONG = {
    "path_contributions": [(compute_last_contributions, "last_move_only")],
    "dependence": [(compute_median_ice_curve, None)],
}
