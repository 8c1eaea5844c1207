"""Formatted numbers stay accurate, and are never rounded to a misleading 0 or 100%."""

import numpy as np
import pytest

from rf_teach.display.formatting import format_count, format_number, format_percent

SMALL_FRACTIONS = 10 ** np.random.default_rng(0).uniform(-8, -0.3, 200)


def test_format_percent_never_rounds_to_0_or_100():
    for fraction in np.concatenate([SMALL_FRACTIONS, 1 - SMALL_FRACTIONS]):
        percent = float(format_percent(fraction).removesuffix("%"))
        assert 0 < percent < 100
        assert percent == pytest.approx(100 * fraction, abs=0.05)
    assert format_percent(0) == "0%"
    assert format_percent(1) == "100%"


def test_format_count_never_rounds_positive_weight_to_zero():
    assert all(float(format_count(weight)) > 0 for weight in SMALL_FRACTIONS)


@pytest.mark.parametrize(("weight", "expected"), [(100, "100"), (2.5, "2.5"), (-1e-16, "0")])
def test_format_count_strips_trailing_decimal_zeros(weight, expected):
    assert format_count(weight) == expected


@pytest.mark.parametrize(
    ("number", "expected"), [(2 / 3, "0.6667"), (123456.7, "123457"), (1.23456e20, "1.235e+20")]
)
def test_format_number_keeps_integer_digits_below_1e15(number, expected):
    assert format_number(number) == expected
