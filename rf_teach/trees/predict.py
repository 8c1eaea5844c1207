"""Route many samples through a tree at once.

The results are those of `routing.select_branch`. They come faster because all the samples at a
node are partitioned together, in loops that have no unpredictable conditional jump.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rf_teach.trees.jit import jit_deferred, jit_inline
from rf_teach.trees.routing import evaluate_rule, select_branch
from rf_teach.trees.tree import UNDEFINED, Tree

type TreeArrays = tuple[np.ndarray, np.ndarray, np.ndarray]  # nodes, rules and routes
type Bounds = tuple[np.int64, np.int64]  # the first and the last free index of a partition

MIN_BATCH_SIZE = 3  # fewer samples than this are routed one at a time

# The arrays in the `buffer` of `apply_batch`, after arrays 0 and 1, which hold sample indices.
END_NODES, STACK_NODES, STACK_STOPS, STACK_SOURCES, BRANCH_TABLE = range(2, 7)


class PathSegment(NamedTuple):
    """Fractions of some samples, routed from `root` as far as the rules can take them."""

    root: int
    rows: np.ndarray
    end_nodes: np.ndarray  # for each of `rows`
    fractions: np.ndarray  # indexed by sample; the next segment overwrites it


class BatchRouter:
    """Encoded samples, prepared for routing through any number of trees."""

    def __init__(self, X: np.ndarray) -> None:
        self.columns = np.require(X.T, float, ["C", "W"])
        self.has_missing = bool(np.isnan(self.columns.min(initial=0)))

    def apply(self, tree: Tree, rows: np.ndarray, root: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return `rows` in a new order, and the node where each ends, starting from `root`."""
        n_rows = len(rows)
        buffer = np.empty((BRANCH_TABLE + 1, max(n_rows, len(tree.nodes))), np.uint32)
        buffer[0, :n_rows] = rows
        arrays = (tree.nodes, tree.rules, tree.routes)
        apply_batch(*arrays, self.columns, self.has_missing, int(root), n_rows, buffer)
        return buffer[0, :n_rows], buffer[END_NODES, :n_rows]

    def iter_segments(self, tree: Tree) -> Iterator[PathSegment]:
        """Yield the segments of every sample's path: only one, unless C4.5 divides a sample."""
        n_samples = self.columns.shape[1]
        fractions = np.ones(n_samples)
        if not tree.uses_fractional_samples:
            yield PathSegment(0, *self.apply(tree, np.arange(n_samples)), fractions)
            return
        weights = tree.weighted_n_node_samples
        stack = [(0, np.arange(n_samples), np.ones(n_samples))]
        while stack:
            root, rows, row_fractions = stack.pop()
            fractions[rows] = row_fractions
            rows, end_nodes = self.apply(tree, rows, root)
            yield PathSegment(root, rows, end_nodes, fractions)
            is_divided = tree.nodes["n_children"][end_nodes] > 0
            for node in np.unique(end_nodes[is_divided]):
                divided_rows = rows[end_nodes == node]
                scale = fractions[divided_rows] / weights[node]
                for child in tree.get_children(node):
                    if weights[child] > 0:
                        stack.append((child, divided_rows, scale * weights[child]))


def apply(tree: Tree, X: np.ndarray) -> np.ndarray:
    """Return the node where each sample ends: a leaf, or a split whose rules assign no branch."""
    rows, end_nodes = BatchRouter(X).apply(tree, np.arange(len(X)))
    nodes = np.empty(len(X), np.uint32)
    nodes[rows] = end_nodes
    return nodes


def predict(tree: Tree, X: np.ndarray) -> np.ndarray:
    """Return each sample's class probabilities, or one column of predicted values."""
    value = tree.value
    if not tree.uses_fractional_samples:
        return value[apply(tree, X)]
    is_leaf = tree.is_leaf
    probabilities = np.zeros((len(X), value.shape[1]))
    for _, rows, end_nodes, fractions in BatchRouter(X).iter_segments(tree):
        leaf_fractions = fractions[rows] * is_leaf[end_nodes]
        probabilities[rows] += leaf_fractions[:, None] * value[end_nodes]
    return probabilities


@jit_deferred
def apply_batch(
    nodes: np.ndarray,
    rules: np.ndarray,
    routes: np.ndarray,
    columns: np.ndarray,
    has_missing: bool,
    root: int,
    n_rows: int,
    buffer: np.ndarray,
) -> None:
    """Route the samples in `buffer[0, :n_rows]` from `root`, and fill `buffer[END_NODES]`.

    A split moves its samples from one of `buffer[0]` and `buffer[1]` to the other, so that none is
    copied back. They all end in `buffer[0]`, reordered. A stack entry holds a node, the index at
    which its samples stop, and the array that they are in.
    """
    tree = (nodes, rules, routes)
    end_nodes = buffer[END_NODES]
    stack_nodes = buffer[STACK_NODES]
    stack_stops = buffer[STACK_STOPS]
    stack_sources = buffer[STACK_SOURCES]
    stack_nodes[0] = root
    stack_stops[0] = n_rows
    stack_sources[0] = 0
    stack_size = 1
    start = 0
    while stack_size:
        top = stack_size - 1
        node_id = stack_nodes[top]
        stop = int(stack_stops[top])
        source = stack_sources[top]
        node = nodes[node_id]
        rows = buffer[source, start:stop]

        # Only the binary splits of CART have a default branch.
        if node.default_branch == UNDEFINED or len(rows) < MIN_BATCH_SIZE:
            for i in range(len(rows)):
                index = np.uint32(start + i)  # unsigned, so Numba omits the negative-index check
                row = rows[i]
                buffer[0, index] = row
                end_nodes[index] = (
                    apply_sample(tree, columns, node_id, row) if node.n_children else node_id
                )
            start = stop
            stack_size -= 1
            continue

        output = buffer[1 - source, start:stop]
        branch_table = buffer[BRANCH_TABLE]
        n_left = partition_rows(node, tree, columns, has_missing, rows, output, branch_table)
        stack_nodes[top] = node.first_child + 1  # the right child replaces its parent
        stack_sources[top] = 1 - source
        stack_nodes[top + 1] = node.first_child
        stack_sources[top + 1] = 1 - source
        stack_stops[top + 1] = start + n_left
        stack_size += 1


@jit_inline
def apply_sample(tree: TreeArrays, columns: np.ndarray, node_id: int, row: int) -> int:
    """Return the node where sample `row` ends, starting from `node_id`."""
    nodes, rules, routes = tree
    while True:
        branch, _ = select_branch(nodes[node_id], rules, routes, columns, row)
        if branch == UNDEFINED:
            return node_id
        node_id = nodes[node_id].first_child + branch


@jit_inline
def partition_rows(
    node: np.record,
    tree: TreeArrays,
    columns: np.ndarray,
    has_missing: bool,
    rows: np.ndarray,
    output: np.ndarray,
    branch_table: np.ndarray,
) -> int:
    """Write branch 0's `rows` to the front of `output` and branch 1's to the back.

    Return the size of branch 0. Each case has its own loop, because a loop that contains
    `select_branch` is much slower, even if it never calls it.
    """
    _, rules, routes = tree
    split = rules[node.first_rule]
    values = columns[split.feature]
    threshold = split.threshold
    bounds = (np.int64(0), np.int64(len(rows) - 1))
    missing_branch = evaluate_rule(split, routes, np.nan) if has_missing else 0
    if missing_branch == UNDEFINED and node.n_rules == 1:
        missing_branch = node.default_branch
    n_categories = routes[split.stop - 1].category + 1 if split.start < split.stop else 0

    if n_categories == 0 and missing_branch == 0:
        for row in rows:
            bounds = write_to_partition(row, values[row] > threshold, output, bounds)
    elif n_categories == 0 and missing_branch == 1:
        for row in rows:  # NaN fails the comparison, and so takes branch 1
            bounds = write_to_partition(row, not values[row] <= threshold, output, bounds)
    elif 0 < n_categories < min(16 * len(rows), len(branch_table) - 1):
        fill_branch_table(branch_table, node, tree, n_categories, missing_branch)
        if node.n_rules == 1:
            for row in rows:
                branch = look_up_branch(values[row], branch_table, n_categories)
                bounds = write_to_partition(row, branch, output, bounds)
        else:
            for row in rows:
                branch = look_up_branch(values[row], branch_table, n_categories)
                if branch == UNDEFINED:
                    branch, _ = select_branch(node, rules, routes, columns, row)
                bounds = write_to_partition(row, branch, output, bounds)
    else:
        for row in rows:
            branch, _ = select_branch(node, rules, routes, columns, row)
            bounds = write_to_partition(row, branch, output, bounds)
    return int(bounds[0])


@jit_inline
def write_to_partition(row: int, branch: int, output: np.ndarray, bounds: Bounds) -> Bounds:
    """Branchless partition: write `row` at both `bounds`, and move only the bound of `branch`."""
    front, back = bounds
    output[np.uint64(front)] = row
    output[np.uint64(back)] = row
    return front + 1 - np.int64(branch), back - np.int64(branch)


@jit_inline
def fill_branch_table(
    table: np.ndarray, node: np.record, tree: TreeArrays, n_categories: int, missing_branch: int
) -> None:
    """Write the branch of each category, then of any higher category, then of a missing value.

    `table` is unsigned, so it holds each branch plus 1, and UNDEFINED becomes 0.
    """
    _, rules, routes = tree
    split = rules[node.first_rule]
    unseen_branch = split.unseen_branch
    if unseen_branch == UNDEFINED and node.n_rules == 1:
        unseen_branch = node.default_branch
    for category in range(n_categories + 1):
        table[category] = unseen_branch + 1
    for route in routes[split.start : split.stop]:
        table[np.uint32(route.category)] = route.branch + 1
    table[n_categories + 1] = missing_branch + 1


@jit_inline
def look_up_branch(value: float, table: np.ndarray, n_categories: int) -> int:
    """Return the branch for `value` from a table that `fill_branch_table` wrote."""
    limit = float(n_categories)
    index = np.int64(value if value < limit else limit) + np.isnan(value)
    return int(np.int64(table[np.uint64(index)]) - 1)
