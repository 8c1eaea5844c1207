"""Comparing and formatting the values that an answer returns."""

import math

import numpy as np
import pandas as pd
import pytest

from rf_teach.exercises.compare import are_equal
from rf_teach.exercises.formatting import format_value


def generate_value(rng, max_depth):
    """Return a random scalar, or a nested container of them."""
    scalars = [int(rng.integers(9)), rng.normal(), np.float32(rng.random()), "it's", True, None]
    if max_depth == 0:
        return scalars[rng.integers(len(scalars))]
    items = [generate_value(rng, rng.integers(max_depth)) for _ in range(rng.integers(4))]
    numbers = rng.normal(size=len(items))
    containers = [
        items,
        tuple(items),
        dict(enumerate(items)),
        numbers,
        pd.Series(numbers, rng.permutation(len(items)), name="x"),
        pd.DataFrame({"x": numbers}),
    ]
    return containers[rng.integers(len(containers))]


@pytest.mark.parametrize(
    ("actual", "expected", "is_equal"),
    [
        (np.array([1.0, 2.0]), (1, 2), True),
        ([1], [1, 2], False),
        ("ab", ["a", "b"], False),
        (pd.Series({"b": 2, "a": 1}), {"a": 1, "b": 2}, True),
        ({"a": {"x": "yes"}}, {"a": {"x": "no"}}, False),
        (np.array(["yes", "yes"]), "yes", False),
        (pd.NA, "yes", False),
        (np.True_, True, True),
        (np.float32("nan"), math.nan, True),
        (0.0, math.nan, False),
        (pd.DataFrame({"a": [0.1 + 0.2]}), pd.DataFrame({"a": [0.3]}), True),
    ],
)
def test_are_equal_compares_contents(actual, expected, is_equal):
    assert are_equal(actual, expected) is is_equal


def test_format_value_omits_numpy_types_and_truncates():
    assert format_value({"a": (np.float64(0.5), np.str_("b"))}) == "{'a': (0.5, 'b')}"
    assert format_value(np.arange(1000)).endswith("5, and 994 more])")
    assert format_value(pd.Series([1.0], index=[7])) == "pd.Series([1.0], index=[7])"
    assert format_value((-0.0,)) == "(0.0,)"


def test_format_value_evaluates_to_equal_value():
    rng = np.random.default_rng(0)
    for _ in range(200):
        value = generate_value(rng, max_depth=3)
        assert are_equal(eval(format_value(value), {"np": np, "pd": pd}), value)
