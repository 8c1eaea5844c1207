"""The functions that lessons display can be called as they are shown."""

import numpy as np
import pytest
from pytest import approx

from rf_teach.forests.bootstrap import generate_sample_counts
from rf_teach.forests.voting import HARD, SOFT, add_votes
from rf_teach.trees.cart.criterion import (
    Criterion,
    compute_class_term,
    compute_node_statistics,
    compute_proxy_purity,
)
from rf_teach.trees.cart.splitter import sample_next_feature
from rf_teach.trees.cart.thresholds import (
    find_best_classification_threshold,
    find_best_regression_threshold,
)
from rf_teach.trees.cart.types import ENTRY, SAMPLE, Node
from rf_teach.trees.impurity import entropy_of, gain_of, gini_of


def test_impurity_functions_accept_lists():
    assert entropy_of([9, 5]) == approx(0.9403, abs=5e-5)
    assert gini_of((1, 1, 0)) == 0.5
    assert gain_of([5, 9], [[4, 3], [1, 6]]) == approx(0.1518, abs=5e-5)


def test_generate_sample_counts_accepts_list():
    counts = [0] * 10
    generate_sample_counts(counts, seed=1)
    assert sum(counts) == 10
    assert 0 in counts


def test_add_votes_accepts_lists():
    total = [0, 0]
    add_votes(total, [1, 3], SOFT)
    add_votes(total, [1, 3], HARD)
    assert total == [0.25, 1.75]


def test_compute_proxy_purity_is_sum_of_squares_over_size_for_gini():
    criterion = Criterion.allocate("gini", np.zeros(3), n_classes=2)
    term_sum = compute_class_term(2, criterion) + compute_class_term(1, criterion)
    assert compute_proxy_purity(term_sum, 3, criterion) == approx(5 / 3)


def scan_targets(name, y, weights, ranks):
    """Run the interpreted scan for the criterion `name` on samples that are in rank order."""
    n_classes = 0 if name == "variance" else 3
    # The table of logarithms has one item for each sample, so `y` is padded to the total weight.
    criterion = Criterion.allocate(name, np.resize(y, weights.sum()), n_classes)
    samples = np.rec.fromarrays([np.arange(len(y)), weights, y], dtype=SAMPLE)
    statistics = compute_node_statistics(Node(0, 0, 0, samples, np.empty(3)), criterion)
    entries = np.rec.fromarrays([ranks, weights, samples.y], dtype=ENTRY)
    scan = find_best_classification_threshold if n_classes else find_best_regression_threshold
    return scan(entries, statistics, 0.0, criterion)


def test_find_best_classification_threshold_runs_as_plain_python():
    y = np.array([0.0, 0, 1, 1, 2])
    improvement, index = scan_targets("gini", y, np.ones(5, int), np.arange(5))
    assert improvement == approx(3.2 - 4 / 3)
    assert index == 1


def compute_weighted_impurity(name, y, weights):
    y = np.repeat(y, weights)
    if name == "variance":
        return len(y) * y.var()
    impurity_of = gini_of if name == "gini" else entropy_of
    return len(y) * impurity_of(np.bincount(y.astype(int)))


@pytest.mark.parametrize("name", ["gini", "entropy", "variance"])
@pytest.mark.parametrize("seed", range(5))
def test_threshold_scans_match_the_definition_of_improvement(name, seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 4, 20)
    y = rng.integers(0, 3, 20).astype(float)
    ranks = np.sort(rng.integers(0, 8, len(y)))

    node_impurity = compute_weighted_impurity(name, y, weights)
    expected = {}
    for index in np.flatnonzero(np.diff(ranks)):
        left_impurity = compute_weighted_impurity(name, y[: index + 1], weights[: index + 1])
        right_impurity = compute_weighted_impurity(name, y[index + 1 :], weights[index + 1 :])
        expected[index] = node_impurity - left_impurity - right_impurity

    improvement, index = scan_targets(name, y, weights, ranks)
    assert improvement == approx(max(expected.values()))
    assert improvement == approx(expected[index])


def test_sample_next_feature_selects_each_untried_feature_and_no_other(monkeypatch):
    selected = []
    for random_value in 0.0, 0.4, 0.999:
        monkeypatch.setattr(np.random, "random", lambda value=random_value: value)
        features = [4, 0, 1, 2, 3]
        sample_next_feature(features, n_tried=2)
        assert features[:2] == [4, 0]
        assert sorted(features) == [0, 1, 2, 3, 4]
        selected.append(features[2])
    assert selected == [1, 2, 3]
