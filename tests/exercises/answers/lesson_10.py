"""Alternative right answers and wrong answers to the exercises of lesson 10."""

import numpy as np


def decompose_with_numpy(predictions, true_values):
    y_pred = predictions.to_numpy()
    return [
        np.mean((y_pred.mean(axis=0) - np.asarray(true_values)) ** 2),
        y_pred.var(axis=0).mean(),
    ]


def decompose_by_subtraction(predictions, true_values):
    variance = predictions.var(ddof=0).mean()
    return (predictions - true_values).pow(2).to_numpy().mean() - variance, variance


RIGHT = {
    "bias_and_variance": [decompose_with_numpy, decompose_by_subtraction],
    "tree_correlation": [
        lambda first, second: first.corrwith(second).mean(),
        lambda first, second: np.mean(
            [np.corrcoef(first[column], second[column])[0, 1] for column in first]
        ),
    ],
}
WRONG = {
    "bias_and_variance": [
        (lambda y_pred, y_true: decompose_with_numpy(y_pred, y_true)[::-1], None),
        (
            lambda y_pred, y_true: [
                ((y_pred - y_true) ** 2).stack().mean(),
                decompose_with_numpy(y_pred, y_true)[1],
            ],
            "averaged_too_late",
        ),
    ],
    "tree_correlation": [(lambda first, second: first.corrwith(second).median(), None)],
}
EQUIVALENT = {
    "bias_and_variance": {
        "bias = true_values - average": "It is squared.",
        "variance = ((average - predictions) ** 2).mean()": "It is squared.",
    },
    "tree_correlation": {
        "correlations = [first[column].corr(second[column]) for column in second.columns]": (
            "The same columns."
        ),
    },
}
