"""`rf.source` shows the same function for each string in a released lesson or manual."""

import inspect

import pytest

import rf_teach as rf
from rf_teach.forests.bias_variance import decompose_error
from rf_teach.forests.bootstrap import generate_sample_counts, generate_weighted_sample_counts
from rf_teach.forests.contributions import accumulate_path_contributions
from rf_teach.forests.voting import add_votes
from rf_teach.migrations import SOURCE_NAMES
from rf_teach.trees.c45.builder import partition_cases, select_split
from rf_teach.trees.c45.pruning import pessimistic_errors, prune_tree
from rf_teach.trees.c45.splitter import find_threshold_split
from rf_teach.trees.cart.builder import build_tree
from rf_teach.trees.cart.criterion import compute_class_term, compute_proxy_purity
from rf_teach.trees.cart.pruning import compute_pruning_path
from rf_teach.trees.cart.splitter import find_best_split
from rf_teach.trees.cart.thresholds import (
    find_best_classification_threshold,
    find_best_regression_threshold,
)
from rf_teach.trees.id3 import build_id3_tree
from rf_teach.trees.importance import compute_feature_importances
from rf_teach.trees.impurity import entropy_of, gain_of, gini_of

RELEASED_NAMES = {
    decompose_error: ["forests.bias_variance.decompose"],
    generate_weighted_sample_counts: ["forests.bootstrap.draw_by_chances"],
    generate_sample_counts: ["forests.bootstrap.draw_with_replacement"],
    accumulate_path_contributions: ["forests.contributions.climb"],
    add_votes: ["forests.voting.add_votes"],
    select_split: ["trees.c45.choose", "trees.c45.growing.choose"],
    partition_cases: ["trees.c45.divide", "trees.c45.growing.divide"],
    find_threshold_split: ["trees.c45.growing.threshold_split", "trees.c45.threshold_split"],
    pessimistic_errors: [
        "trees.c45.pruning.pessimistic_errors",
        "trees.c45_pruning.pessimistic_errors",
    ],
    prune_tree: ["trees.c45.pruning.prune", "trees.c45_pruning.prune"],
    compute_proxy_purity: ["trees.cart.criterion.purity", "trees.cuts.purity"],
    compute_class_term: ["trees.cart.criterion.term", "trees.cuts.term"],
    find_best_classification_threshold: [
        "trees.cart.cuts.best_class_cut",
        "trees.cuts.best_class_cut",
    ],
    find_best_regression_threshold: [
        "trees.cart.cuts.best_number_cut",
        "trees.cuts.best_number_cut",
    ],
    build_tree: ["trees.cart.growing.grow"],
    compute_pruning_path: ["trees.cart.pruning.weakest_links", "trees.pruning.weakest_links"],
    find_best_split: ["trees.cart.splits.best_split", "trees.splits.best_split"],
    build_id3_tree: ["trees.id3.id3"],
    compute_feature_importances: ["trees.importance.impurity_importance"],
    entropy_of: ["trees.impurity.entropy_of"],
    gain_of: ["trees.impurity.gain_of"],
    gini_of: ["trees.impurity.gini_of"],
}
EXPECTED_FUNCTIONS = {
    name: function for function, names in RELEASED_NAMES.items() for name in names
}


def test_source_names_has_exactly_the_released_names():
    assert SOURCE_NAMES.keys() == EXPECTED_FUNCTIONS.keys()


@pytest.mark.parametrize("name", EXPECTED_FUNCTIONS)
@pytest.mark.parametrize("prefix", ["", "rf_teach."])
def test_source_shows_expected_function_for_released_name(name, prefix):
    expected = inspect.getsource(inspect.unwrap(EXPECTED_FUNCTIONS[name])).rstrip()
    assert str(rf.source(prefix + name)).split("\n", 1)[1] == expected
