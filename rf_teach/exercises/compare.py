"""Compare results by content, ignoring floating-point error and the type of container."""

import math
from collections.abc import Iterable, Mapping
from itertools import count
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

SEQUENCE_TYPES = (list, tuple, range, np.ndarray, pd.Series, pd.Index, ExtensionArray)
DEFAULT_TOLERANCE = 1e-6


class Difference(NamedTuple):
    """Two unequal values, and the keys or indices that lead to them in nested containers."""

    keys: tuple[object, ...]
    actual: object
    expected: object


def to_python_scalar(value: object) -> object:
    """Convert a NumPy scalar or 0-d array to a Python value. Return anything else unchanged."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        return value.item()
    return value


def is_nan(value: object) -> bool:
    """Return whether `value` is a scalar NaN."""
    return isinstance(value, float | np.floating) and math.isnan(value)


def count_scalars(value: object) -> int:
    """Return the number of scalars in `value`, which may be a nested container."""
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
        return value.size
    if isinstance(value, Mapping):
        return sum(map(count_scalars, value.values()))
    if isinstance(value, list | tuple | range):
        return sum(map(count_scalars, value))
    return 1


def are_equal(actual: object, expected: object, tolerance: float = DEFAULT_TOLERANCE) -> bool:
    """Return whether the contents are equal within `tolerance`. A list may equal an array."""
    return find_first_difference(actual, expected, tolerance) is None


def find_first_difference(actual: object, expected: object, tolerance: float) -> Difference | None:
    """Return the first difference in depth-first order, or None if there is none."""
    actual = to_python_scalar(actual)
    expected = to_python_scalar(expected)
    item_pairs = _zip_containers(actual, expected)
    if item_pairs is None:
        if _are_equal_scalars(actual, expected, tolerance):
            return None
        return Difference((), actual, expected)
    for key, actual_item, expected_item in item_pairs:
        if difference := find_first_difference(actual_item, expected_item, tolerance):
            return difference._replace(keys=(key, *difference.keys))
    return None


def _zip_containers(
    actual: object, expected: object
) -> Iterable[tuple[object, object, object]] | None:
    """Return `(key, actual item, expected item)` triples, or None if the keys or lengths differ."""
    if isinstance(expected, pd.DataFrame) and isinstance(actual, pd.DataFrame):
        return _zip_containers(actual.to_dict("list"), expected.to_dict("list"))
    if isinstance(expected, Mapping) and isinstance(actual, Mapping | pd.Series):
        if len(actual) == len(expected) and set(actual.keys()) == set(expected):
            return ((key, actual[key], expected[key]) for key in expected)
    elif isinstance(expected, SEQUENCE_TYPES) and isinstance(actual, SEQUENCE_TYPES):
        return zip(count(), actual, expected) if len(actual) == len(expected) else None
    return None


def _are_equal_scalars(actual: object, expected: object, tolerance: float) -> bool:
    if isinstance(expected, Exception):
        return type(actual) is type(expected)
    if is_nan(expected):
        return is_nan(actual)
    if isinstance(expected, Real):
        return isinstance(actual, Real) and math.isclose(actual, expected, abs_tol=tolerance)
    if any(isinstance(value, (*SEQUENCE_TYPES, pd.DataFrame)) for value in (actual, expected)):
        return False
    return to_python_scalar(actual == expected) is True
