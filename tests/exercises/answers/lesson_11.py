"""Alternative right answers and wrong answers to the exercises of lesson 11."""

from collections import defaultdict

import pandas as pd


def compute_credits_with_groupby(nodes):
    weighted_impurity = nodes.weight * nodes.impurity
    decreases = weighted_impurity - weighted_impurity.groupby(nodes.parent).sum()
    return decreases.groupby(nodes.feature).sum()


def compute_credits_with_loop(nodes):
    credits = defaultdict(float)
    for node in nodes.itertuples():
        if not node.leaf:
            credits[node.feature] += node.weight * node.impurity
        if pd.notna(node.parent):
            credits[nodes.feature[node.parent]] -= node.weight * node.impurity
    return credits


def make_importance_function(shuffle, transform=float):
    def compute_importance(model, X, y, column, rng):
        shuffled = X.assign(**{column: shuffle(X[column], rng)})
        permuted_score = (model.predict(shuffled) == y).mean()
        return transform(model.score(X, y) - permuted_score)

    return compute_importance


def shuffle_with_sample(values, rng):
    return values.sample(frac=1, random_state=rng).to_numpy()


def compute_importance_in_place(model, X, y, column, rng):
    baseline_score = model.score(X, y)
    original_values = X[column].copy()
    X[column] = original_values.to_numpy()[rng.permutation(len(X))]
    permuted_score = model.score(X, y)
    X[column] = original_values
    return baseline_score - permuted_score


RIGHT = {
    "column_credits": [compute_credits_with_groupby, compute_credits_with_loop],
    "shuffle_importance": [
        make_importance_function(shuffle_with_sample),
        compute_importance_in_place,
    ],
}
WRONG = {
    "shuffle_importance": [
        (make_importance_function(lambda values, rng: rng.choice(values, len(values))), None),
        (make_importance_function(shuffle_with_sample, abs), None),
        (make_importance_function(lambda values, rng: values.to_numpy()[::-1]), "ignores_rng"),
    ],
}
