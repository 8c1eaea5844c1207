"""Which nodes of a tree a diagram shows, and how many it hides."""

from collections.abc import Container, Iterable
from heapq import heappop, heappush

import numpy as np

from rf_teach.data.arguments import check_integer
from rf_teach.diagrams.tree_view import TreeView

MAX_COMPLETE_TREE_NODES = 49  # By default, a tree of at most this many nodes is drawn in full,
MAX_TRUNCATED_TREE_NODES = 31  # and a larger one is truncated to this many.


def get_split_mask(view: TreeView, splits: int | Iterable[int] | None) -> np.ndarray:
    """Return whether each node is drawn as a split, given the `splits` of `draw_tree`."""
    is_split = ~view.is_leaf
    if splits is None:
        return is_split
    if isinstance(splits, Iterable):
        nodes = [view.get_node(number, f"splits[{index}]") for index, number in enumerate(splits)]
    else:
        check_integer("splits", splits, 0)
        nodes = [node for node in view.preorder if is_split[node]][:splits]
    return is_split & np.isin(np.arange(len(is_split)), nodes)


def select_visible_nodes(
    view: TreeView,
    root: int,
    is_split: np.ndarray,
    path: Container[int],
    max_depth: int | None,
    max_nodes: int | None,
) -> list[int]:
    """Return, in preorder, the nodes from `root` down that fit `max_depth` and `max_nodes`.

    Nodes on `path` are expanded first, then shallower nodes, then those with more samples.
    """
    check_integer("max_depth", max_depth, 0, or_none=True)
    if max_nodes is None:
        is_truncated = max_depth is None and len(view.preorder) > MAX_COMPLETE_TREE_NODES
        max_nodes = MAX_TRUNCATED_TREE_NODES if is_truncated else MAX_COMPLETE_TREE_NODES
    check_integer("max_nodes", max_nodes, 1)

    def get_priority(node: int) -> tuple[bool, int, float, int]:
        return node not in path, view.visits[node].depth, -view.weights[node], node

    depth_limit = np.inf if max_depth is None else view.visits[root].depth + max_depth
    visible_nodes = [root]
    queue = [get_priority(root)]
    while queue:
        _, depth, _, node = heappop(queue)
        if not is_split[node] or depth >= depth_limit:
            continue
        capacity = max_nodes - len(visible_nodes)
        children = sorted(view.tree.get_children(node), key=get_priority)
        if len(children) > capacity:  # A multiway split that does not fit shows a few branches.
            children = children[: min(capacity, max_nodes // 4)] if capacity > 1 else []
        visible_nodes += children
        for child in children:
            heappush(queue, get_priority(child))
    return sorted(visible_nodes, key=view.node_numbers.__getitem__)


def count_hidden_nodes(
    view: TreeView, is_split: np.ndarray, visible_nodes: list[int]
) -> dict[int, int]:
    """Return the total size of the hidden children's subtrees, for each node that has any."""
    subtree_sizes = [1] * len(is_split)
    for node in reversed(view.preorder):
        if is_split[node]:
            subtree_sizes[node] += sum(
                subtree_sizes[child] for child in view.tree.get_children(node)
            )
    visible_set = set(visible_nodes)
    hidden_counts = {}
    for node in visible_nodes:
        hidden_children = set(view.tree.get_children(node)) - visible_set
        if is_split[node] and hidden_children:
            hidden_counts[node] = sum(subtree_sizes[child] for child in hidden_children)
    return hidden_counts
