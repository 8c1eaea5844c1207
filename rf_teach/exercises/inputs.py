"""Random inputs for a `Function`'s `generate`, of the types that the lessons pass."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

type ValueSets = Sequence[Sequence[Hashable]]

# Alternative sets of class labels and of a feature's categories, of several types and sizes.
LABELS: ValueSets = (
    ["no", "yes"],
    ["cat", "dog", "fish", "owl"],
    [2, 0, 7],
    ["yes", "no", "maybe"],
)
ANSWERS: ValueSets = (["dry", "wet"], ["hot", "mild", "cool"], [False, True], [3, 1, 4, 2])
FEATURE_NAMES = ["sky", "air", "wind", "soil", "sea"]


def one_of[T](rng: np.random.Generator, options: Sequence[T]) -> T:
    """Sample one option. Unlike `rng.choice`, this does not convert it to a NumPy type.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    options : sequence
        The values to sample from, with equal probability.

    Returns
    -------
    object
        An item of `options`.
    """
    return options[int(rng.integers(len(options)))]


def draw(rng: np.random.Generator, n: int, kinds: ValueSets = LABELS) -> list[Hashable]:
    """Select a set of values at random, and sample from it with replacement.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    n : int
        The number of values.
    kinds : sequence of sequences, default=LABELS
        The alternative sets of values.

    Returns
    -------
    list
        `n` values, all from one item of `kinds`.
    """
    values = one_of(rng, kinds)
    return [values[index] for index in rng.integers(len(values), size=n)]


def row_labels(rng: np.random.Generator, n: int) -> pd.Index:
    """Generate the index of a table that has been filtered and shuffled.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    n : int
        The number of rows.

    Returns
    -------
    Index
        `n` distinct integers from 0 to `2 * n`, in random order.
    """
    return pd.Index(rng.permutation(2 * n + 1)[:n])


def labels(rng: np.random.Generator, n: int) -> pd.Series:
    """Generate class labels.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    n : int
        The number of rows.

    Returns
    -------
    Series
        Strings or integers, named "label", with an index from `row_labels`.
    """
    return pd.Series(draw(rng, n), index=row_labels(rng, n), name="label")


def categories(rng: np.random.Generator, n: int, n_columns: int) -> tuple[pd.DataFrame, pd.Series]:
    """Generate categorical features and class labels.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    n : int
        The number of rows.
    n_columns : int
        The number of features. At most five are generated.

    Returns
    -------
    X : DataFrame
        Features of strings, booleans or integers.
    y : Series
        The labels, with the index of `X`.
    """
    y = labels(rng, n)
    feature_names = rng.permutation(FEATURE_NAMES)[:n_columns].tolist()
    features = {name: draw(rng, n, ANSWERS) for name in feature_names}
    return pd.DataFrame(features, index=y.index), y


def numbers(rng: np.random.Generator, n: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Generate numeric features and class labels, as arrays.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    n : int
        The number of rows.
    n_columns : int
        The number of features.

    Returns
    -------
    X : ndarray of shape (n, n_columns)
        Floats, which may repeat and may be negative.
    y : ndarray of shape (n,)
        Strings or integers.
    """
    n_values = one_of(rng, [3, n + 1, 4 * n])
    integers = rng.integers(n_values, size=(n, n_columns)) - n_values // 3
    X = integers / one_of(rng, [1, 4, 1000])
    y = draw(rng, n)
    # `Series.to_numpy()` gives strings the dtype object, and `to_numpy(str)` a Unicode dtype.
    dtype = one_of(rng, [object, str]) if isinstance(y[0], str) else int
    return X, np.array(y, dtype)
