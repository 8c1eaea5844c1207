"""Impurity importance: how much each feature's splits decrease a tree's impurity."""

import numpy as np

from rf_teach.trees.tree import Tree


def compute_impurity_decrease(tree: Tree) -> np.ndarray:
    """Return each node's weighted impurity minus that of its children; 0 for a leaf."""
    weighted_impurity = tree.weighted_n_node_samples * tree.impurity
    decrease = weighted_impurity - tree.sum_over_children(weighted_impurity)
    is_rounding_error = decrease < 1e-12 * weighted_impurity
    decrease[tree.is_leaf | is_rounding_error] = 0
    return decrease


def compute_feature_importances(tree: Tree, n_features: int) -> np.ndarray:
    """Return each feature's fraction of the tree's total decrease in impurity."""
    is_split = ~tree.is_leaf
    impurity_decrease = compute_impurity_decrease(tree)[is_split]
    features = tree.split_rules["feature"]  # the feature that each split tests
    totals = np.bincount(features, weights=impurity_decrease, minlength=n_features)
    return normalize_to_fractions(totals)


def normalize_to_fractions(amounts: np.ndarray) -> np.ndarray:
    """Scale `amounts` to sum to 1, unless they are all zero."""
    return amounts / (amounts.sum() or 1.0)
