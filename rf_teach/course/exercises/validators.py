"""Checks that several lessons' judges and audits share.

A `validate_` function returns a failure message, or None if the result is right.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from rf_teach.course.exercises.scores import TIE_TOLERANCE, get_best_keys
from rf_teach.exercises.compare import are_equal
from rf_teach.exercises.formatting import format_value
from rf_teach.language import tr

MAX_Z_SCORE = 5  # A normal variable exceeds this about once in a million samples.

type NodePath = tuple[str, ...]  # The conditions that lead from the root to a node.


def is_one_of(actual: object, options: Iterable[object]) -> bool:
    """Return whether `actual` equals one of `options`, within `TIE_TOLERANCE`."""
    return any(are_equal(actual, option, TIE_TOLERANCE) for option in options)


def validate_one_of(actual: object, options: Sequence[object]) -> str | None:
    """Accept any of several equally good `options`."""
    if is_one_of(actual, options):
        return None
    if len(options) == 1:
        return tr("Here the result should be `{best}`.", best=format_value(options[0]))
    return tr("Here the result should be any one of `{best}`.", best=format_value(options))


def is_outlier(actual: float, mean: float, variance: float) -> bool:
    """Return whether `actual` is more than `MAX_Z_SCORE` standard deviations from `mean`."""
    return abs(actual - mean) > MAX_Z_SCORE * variance**0.5 + TIE_TOLERANCE


def is_binomial_outlier(count: int, n_samples: int, probability: float) -> bool:
    """Return whether `count` is an outlier for a binomial distribution with these parameters."""
    mean = n_samples * probability
    return is_outlier(count, mean, mean * (1 - probability))


def validate_majority_label(actual: object, labels: list[Hashable]) -> str | None:
    """Accept any of the most frequent `labels`."""
    majority_labels = get_best_keys(Counter(labels))
    if is_one_of(actual, majority_labels):
        return None
    return tr(
        "The labels there are `{labels}`. The most common is `{best}`, and you have `{label}`.",
        labels=format_value(labels),
        best=format_value(majority_labels[0]),
        label=format_value(actual),
    )


def format_node_failure(path: NodePath, failure_message: str) -> str:
    """Prefix `failure_message` with the location of the node."""
    if path:
        conditions = " and ".join(path)
        location = tr("The tree goes wrong at the node reached by `{path}`.", path=conditions)
    else:
        location = tr("The tree goes wrong at its root.")
    return f"{location}\n\n{failure_message}"


def has_list_for_tuple(tree: object, split_types: tuple[type, ...]) -> bool:
    """Return whether `tree` contains a list whose items have the types of a split's."""
    return any(
        isinstance(value, list)
        and len(value) == len(split_types)
        and all(map(isinstance, value, split_types, strict=True))
        for value in _iter_nested_values(tree)
    )


def _iter_nested_values(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, tuple | list | dict):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _iter_nested_values(item)
