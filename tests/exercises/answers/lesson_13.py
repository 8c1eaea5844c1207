"""Alternative right answers and wrong answers to the exercises of lesson 13."""

import numpy as np
from sklearn.metrics import confusion_matrix, roc_auc_score


def select_threshold_with_confusion_matrix(forest, X, is_poor, thresholds):
    votes = forest.oob_decision_function_[:, -1]
    costs = [
        (confusion_matrix(is_poor, votes >= threshold) * [[0, 1], [9, 0]]).sum()
        for threshold in thresholds
    ]
    return thresholds[np.argmin(costs)]


def select_threshold_in_reverse(forest, X, is_poor, thresholds):
    votes = forest.oob_decision_function_[:, 1]
    costs = {
        threshold: sum(votes[~is_poor] >= threshold) + 9 * sum(votes[is_poor] < threshold)
        for threshold in thresholds[::-1]
    }
    return min(costs, key=costs.get)


def select_threshold_by_accuracy(forest, X, is_poor, thresholds):
    votes = forest.oob_decision_function_[:, 1]
    return max(thresholds, key=lambda threshold: np.mean((votes >= threshold) == is_poor))


def compute_auc_from_signs(is_poor, votes):
    return (np.sign(votes[is_poor][:, None] - votes[~is_poor]).mean() + 1) / 2


def compute_auc_ignoring_ties(is_poor, votes):
    return np.mean([poor > good for poor in votes[is_poor] for good in votes[~is_poor]])


RIGHT = {
    "choose_threshold": [select_threshold_with_confusion_matrix, select_threshold_in_reverse],
    "auc": [compute_auc_from_signs, lambda is_poor, votes: roc_auc_score(is_poor, votes)],
}
WRONG = {
    "choose_threshold": [(select_threshold_by_accuracy, None)],
    "auc": [(compute_auc_ignoring_ties, "ties_lose")],
}
