"""The numbers in a caption equal those that a reader would calculate."""

import re
from decimal import ROUND_HALF_UP, Decimal
from itertools import product

import numpy as np
import pytest
from sklearn.model_selection import train_test_split

import rf_teach as rf
from rf_teach.course.explorers.rounding import format_weighted_mean, select_term_decimals


def assert_rounds_to(value, displayed):
    assert value.quantize(Decimal(displayed), ROUND_HALF_UP) == Decimal(displayed)


def assert_weighted_sum_adds_up(text):
    terms = re.findall(r"(\d+)/(\d+) × ([\d.]+)", text)
    total = sum(Decimal(count) * Decimal(term) / Decimal(size) for count, size, term in terms)
    assert_rounds_to(total, re.search(r"\d = (\d+\.\d+)", text)[1])


def test_rounded_terms_add_up_to_rounded_total():
    assert select_term_decimals([0.316, 0.308], 2) == 3
    assert select_term_decimals([0.321, 0.302], 2) == 2
    rng = np.random.default_rng(0)
    for term_count in rng.integers(1, 5, 2000):
        counts = rng.integers(1, 20, term_count).tolist()
        terms = (3 * rng.random(term_count)).tolist()
        assert_weighted_sum_adds_up(format_weighted_mean(counts, terms, 3))


def test_split_by_hand_caption_adds_up_for_every_split():
    explorer = rf.explore.split_by_hand()
    # Swapping the two groups gives the same sums, so half of the combinations cover them all.
    for column, yes, no in [*product([None], range(5), range(6)), ("outlook", 0, 0)]:
        with explorer.paused():
            explorer.controls["column"].value = column
            explorer.controls["yes"].value = yes
            explorer.controls["no"].value = no
        caption = explorer.redraw().caption
        before, after, gain = re.findall(r"([\d.]+) bits", caption)
        assert_weighted_sum_adds_up(caption)
        assert_rounds_to(Decimal(before) - Decimal(after), gain)


def test_bias_variance_caption_adds_up():
    explorer = rf.explore.bias_variance()
    control = explorer.controls["max_features"]
    for max_features in control.values:
        control.value = max_features
        bias, variance, total = re.findall(r"\d\.\d+", explorer.shown.caption)[:3]
        assert_rounds_to(Decimal(bias) + Decimal(variance), total)


def test_cost_complexity_cp_gives_same_tree_as_estimator():
    train, _ = train_test_split(rf.datasets.titanic(), test_size=0.3, random_state=0)
    excluded = ["name", "ticket", "cabin", "boat", "body", "home_destination", "survived"]
    X = train.drop(columns=excluded)
    y = train["survived"]
    explorer = rf.explore.cost_complexity()
    control = explorer.controls["n_leaves"]
    assert len(control.labels) >= 20
    with explorer.paused():
        for text in [*control.labels, "0.015", "0.0197", "0.00001", "0.3", "1"]:
            control.submit_text(text)
            assert control.value == rf.CARTClassifier(cp=float(text)).fit(X, y).get_n_leaves()


@pytest.mark.parametrize("missile", [None, "no"])
def test_blanks_diagram_includes_leaf_behind_probability(missile):
    explorer = rf.explore.blanks()
    for control, vote in zip(explorer.controls.values(), ["yes", "yes", missile], strict=True):
        control.value = vote
    assert "3.32 + 19.29" in explorer.shown.diagram
    has_leaf_probability = f"democrat {3.32 / (3.32 + 19.29):.3f}" in explorer.shown.caption
    assert has_leaf_probability == (missile == "no")


def test_ballot_caption_distinguishes_penguins_with_equal_votes():
    explorer = rf.explore.ballot()
    initial_frame = explorer.shown
    explorer.controls["penguin"].value += 1
    assert explorer.shown.figure == initial_frame.figure
    assert explorer.shown.caption.startswith("Penguin 3, with a bill of ")
