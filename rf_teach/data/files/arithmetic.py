"""Measure whether a row holds the sums or means of other rows, and whether that may be chance."""

from dataclasses import dataclass
from math import comb, exp, log

import numpy as np

MAX_DECIMALS = 9  # finer differences are floating-point error


@dataclass(frozen=True)
class Match:
    """How well a row agrees with the sums or means of a group of rows.

    Attributes
    ----------
    chance : float
        The estimated probability that a sample would agree as well.
    is_complete : bool
        Whether every number in the row agrees.
    has_new_value : bool
        Whether an agreeing number occurs nowhere in its column of the group.
    """

    chance: float = 1.0
    is_complete: bool = False
    has_new_value: bool = False


def get_resolution(values: np.ndarray) -> np.ndarray:
    """Return the unit of each value's last decimal: 0.01 for 3.47, and 1 for 20 or NaN."""
    resolution = np.full(values.shape, 10.0**-MAX_DECIMALS)
    for decimals in reversed(range(MAX_DECIMALS)):
        is_rounded = ~(abs(values.round(decimals) - values) > 1e-13 * abs(values))
        resolution[is_rounded] = 10.0**-decimals
    return resolution


def compute_errors(
    row: np.ndarray, sums: np.ndarray, counts: np.ndarray, resolution: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances of `row` from the sums and the means, or inf beyond rounding error.

    `resolution` is that of the summed values. Integers add up exactly, whereas the rounding
    errors of `counts` fractions grow as its square root.
    """
    term_error = np.where(resolution < 1, resolution * np.sqrt(counts), 0)
    row_resolution = get_resolution(row)
    float_error = 1e-12 * abs(row)
    sum_error = abs(sums - row)
    sum_tolerance = term_error + np.where(row_resolution > resolution, row_resolution / 2, 0)
    is_sum = (sum_error <= sum_tolerance + float_error) & (counts > 0)
    divisors = np.maximum(counts, 1)
    mean_error = abs(sums / divisors - row)
    mean_tolerance = term_error / divisors + row_resolution / 2
    is_mean = (mean_error <= mean_tolerance + float_error) & (counts > 1)
    return np.where(is_sum, sum_error, np.inf), np.where(is_mean, mean_error, np.inf)


def match_row(row: np.ndarray, group: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> Match:
    """Compare `row` with a group's `sums` and `counts`. `group` may be a sample of its rows."""
    resolution = get_resolution(group).min(axis=0)
    errors = np.minimum(*compute_errors(row, sums, counts, resolution))
    filled_count = int((~np.isnan(row)).sum())
    columns = np.flatnonzero(np.isfinite(errors))
    if len(columns) == 0 or len(columns) < filled_count / 2:
        return Match()
    chances = _estimate_chances(row[columns], group[:, columns], errors[columns])
    # Proportional columns have equal chances, and are not independent evidence.
    log_chance = np.log(np.unique(chances.astype(np.float32))).sum()
    log_chance += log(comb(filled_count, len(columns)))  # any columns could have been the ones
    has_new_value = (group[:, columns] != row[columns]).all(axis=0).any()
    return Match(exp(min(log_chance, 0)), len(columns) == filled_count, bool(has_new_value))


def _estimate_chances(row: np.ndarray, group: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Estimate for each column the probability that a sample is within `errors` of a given value.

    It is the larger of two fractions: of the values that the column's range has room for, and of
    the group's values that are that close.
    """
    values = np.vstack([group, row])
    values = np.where(np.isnan(values), row, values)
    resolution = get_resolution(values).min(axis=0)
    integers = np.clip(values / resolution, -(2**62), 2**62).round().astype(np.int64)
    step = np.maximum(np.gcd.reduce(integers, axis=0), 1) * resolution  # 10 for 10, 20, 30
    uniform_chance = (2 * errors + step) / (np.ptp(values, axis=0) + step)
    counts = np.maximum((~np.isnan(group)).sum(axis=0), 1)
    frequency = (abs(group - row) <= 2 * errors).sum(axis=0) / counts
    return np.clip(np.maximum(uniform_chance, frequency), 1e-30, 1)
