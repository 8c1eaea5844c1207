"""The predictions of a tree or a forest on a grid over two numeric features.

Each leaf covers a rectangle. Summing rectangles is much faster than routing every grid point.
"""

from typing import NamedTuple

import numpy as np

from rf_teach.forests.voting import compute_node_votes
from rf_teach.trees.fitted_model import FittedModel

CORNER_SIGNS = [1, -1, -1, 1]  # bottom left, bottom right, top left, top right


class LeafBoxes(NamedTuple):
    """One row per leaf, in tree order. A leaf contains the samples with low < value <= high."""

    low: np.ndarray  # one column per feature
    high: np.ndarray
    votes: np.ndarray  # class probabilities, or one column with the predicted value
    tree_index: np.ndarray


def compute_leaf_boxes(model: FittedModel) -> LeafBoxes:
    """Return the bounds of every leaf of `model`, by descending all trees one level at a time."""
    trees = model.trees
    nodes = np.concatenate([tree.nodes for tree in trees])
    rules = np.concatenate([tree.rules for tree in trees])
    node_counts = [len(tree.nodes) for tree in trees]
    node_offsets = np.cumsum([0, *node_counts[:-1]])
    rule_offsets = np.cumsum([0, *(len(tree.rules) for tree in trees[:-1])])
    tree_index = np.repeat(np.arange(len(trees)), node_counts)
    is_leaf = nodes["n_children"] == 0

    low = np.full((len(nodes), 2), -np.inf)
    high = np.full((len(nodes), 2), np.inf)
    parents = node_offsets[~is_leaf[node_offsets]]
    while len(parents):
        splits = rules[rule_offsets[tree_index[parents]] + nodes["first_rule"][parents]]
        first_child = node_offsets[tree_index[parents]] + nodes["first_child"][parents]
        lower_child = first_child + splits["flipped"]
        upper_child = first_child + 1 - splits["flipped"]
        low[lower_child] = low[upper_child] = low[parents]
        high[lower_child] = high[upper_child] = high[parents]
        feature = splits["feature"]
        threshold = np.clip(splits["threshold"], low[parents, feature], high[parents, feature])
        high[lower_child, feature] = low[upper_child, feature] = threshold
        children = np.concatenate([lower_child, upper_child])
        parents = children[~is_leaf[children]]

    votes = np.concatenate([compute_node_votes(model, tree) for tree in trees])
    return LeafBoxes(low[is_leaf], high[is_leaf], votes[is_leaf], tree_index[is_leaf])


class VoteGrid:
    """The leaves' votes at each point of the grid whose increasing coordinates are `xs`, `ys`."""

    def __init__(self, boxes: LeafBoxes, xs: np.ndarray, ys: np.ndarray) -> None:
        self.boxes = boxes
        self.shape = (len(ys) + 1, len(xs) + 1)  # a box can end after the last coordinate
        left, right = np.searchsorted(xs, [boxes.low[:, 0], boxes.high[:, 0]], side="right")
        bottom, top = np.searchsorted(ys, [boxes.low[:, 1], boxes.high[:, 1]], side="right")
        rows = [bottom, bottom, top, top]
        columns = [left, right, left, right]
        self.corners = np.ravel_multi_index((rows, columns), self.shape).T.copy()

    def compute_votes(self, n_trees: int | None = None) -> np.ndarray:
        """Return the mean vote of the first `n_trees` trees, indexed by class, then y, then x."""
        n_trees = n_trees or self.boxes.tree_index[-1] + 1
        n_leaves = np.searchsorted(self.boxes.tree_index, n_trees)
        corners = self.corners[:n_leaves].ravel()
        n_points = self.shape[0] * self.shape[1]
        # A difference array: add each vote, signed, at the corners of its box. Cumulative sums
        # along both axes then fill the box with the vote.
        differences = [
            np.bincount(corners, np.outer(class_votes / n_trees, CORNER_SIGNS).ravel(), n_points)
            for class_votes in self.boxes.votes[:n_leaves].T
        ]
        votes = np.reshape(differences, (-1, *self.shape)).cumsum(axis=1).cumsum(axis=2)
        return votes[:, :-1, :-1]
