"""Alternative right answers and wrong answers to the exercises of lesson 3."""

import numpy as np
import pandas as pd

import rf_teach as rf


def compute_gain_ratio(column, labels):
    if column.nunique() == 1:
        return 0
    probabilities = column.value_counts(normalize=True)
    return rf.information_gain(column, labels) / -(probabilities * np.log2(probabilities)).sum()


def make_feature_selector(order=list, cutoff=np.mean):
    def select_feature(X, y):
        gains = {name: rf.information_gain(X[name], y) for name in X}
        qualified = [name for name in X if gains[name] >= cutoff(list(gains.values()))]
        return max(order(qualified), key=lambda name: rf.gain_ratio(X[name], y))

    return select_feature


def make_threshold_finder(
    score=rf.information_gain, candidate_slice=slice(None), get_distinct=np.unique
):
    def find_threshold(column, labels):
        values = get_distinct(column)
        midpoints = (values[:-1] + np.diff(values) / 2).tolist()
        return max(midpoints[candidate_slice] or midpoints, key=lambda t: score(column > t, labels))

    return find_threshold


def compute_gini_score(left, labels):
    return -sum(side.sum() * rf.gini(labels[side]) for side in (left, ~left))


RIGHT = {
    "gain_ratio": [compute_gain_ratio, rf.gain_ratio],
    "c45_column": [make_feature_selector(), make_feature_selector(order=reversed)],
    "best_threshold": [
        make_threshold_finder(),
        make_threshold_finder(candidate_slice=slice(None, None, -1)),
    ],
}
WRONG = {
    "c45_column": [
        (lambda X, y: "texture", "constant"),
        (make_feature_selector(cutoff=min), None),
        (make_feature_selector(cutoff=np.median), None),
    ],
    "best_threshold": [
        (make_threshold_finder(rf.gain_ratio), None),
        (make_threshold_finder(compute_gini_score), None),
        (make_threshold_finder(get_distinct=pd.unique), "unsorted"),
        (make_threshold_finder(candidate_slice=slice(-1)), None),
        (make_threshold_finder(candidate_slice=slice(1, None)), None),
    ],
}
EQUIVALENT = {
    "best_threshold": {
        "gains = pd.Series({t: information_gain(column < t, labels) for t in midpoints})": (
            "The same groups."
        ),
        "gains = pd.Series({t: information_gain(column >= t, labels) for t in midpoints})": (
            "The same groups."
        ),
    },
}
