"""Alternative right answers and wrong answers to the exercises of lesson 6."""

import pandas as pd


def select_subtree_with_pandas(subtrees, alpha):
    losses = pd.Series(subtrees).sort_index()
    return (losses + alpha * losses.index).idxmin()


def select_first_within_limit(table):
    limit = table.cv_error.min() + table.cv_std[table.cv_error.argmin()]
    return next(row.cp for row in table.itertuples() if row.cv_error <= limit)


def select_fewest_splits(table):
    best = table.sort_values("cv_error").iloc[0]
    candidates = table[table.cv_error - best.cv_std <= best.cv_error]
    return candidates.nsmallest(1, "n_splits").cp.item()


RIGHT = {
    "cheapest": [
        lambda subtrees, alpha: min((loss + alpha * n, n) for n, loss in subtrees.items())[1],
        select_subtree_with_pandas,
    ],
    "one_standard_error": [select_first_within_limit, select_fewest_splits],
}
WRONG = {
    "cheapest": [
        (lambda subtrees, alpha: min(subtrees, key=lambda n: subtrees[n] + alpha * n), "tie")
    ],
    "one_standard_error": [(lambda t: t.cp[t.cv_error - t.cv_std <= t.cv_error.min()].max(), None)],
}
EQUIVALENT = {
    "one_standard_error": {
        "best = table.iloc[table['cv_error'].idxmin()]": "A cp table numbers its rows from 0.",
    },
}
