"""Format values as source code, identically under every version of NumPy and pandas."""

import re
from collections.abc import Collection, Mapping
from itertools import islice
from numbers import Real

import numpy as np
import pandas as pd

from rf_teach.exercises.compare import SEQUENCE_TYPES, to_python_scalar
from rf_teach.language import tr

MAX_CHARACTERS = 900
MAX_ITEMS = 24
TRUNCATED_ITEM_COUNT = 6  # The items shown of a sequence that is longer than `MAX_ITEMS`.


def format_value(value: object) -> str:
    """Return `value` as an expression that a learner can paste, truncated if it is long."""
    return truncate_text(_format_expression(value))


def truncate_text(text: str) -> str:
    """Return the first `MAX_CHARACTERS` of `text`, with an ellipsis if there are more."""
    return text if len(text) <= MAX_CHARACTERS else text[:MAX_CHARACTERS] + " ..."


def format_type_mismatch(actual: object, expected: object) -> str | None:
    """Return a failure message if the type of `actual` is incompatible with that of `expected`."""
    kind = type(actual).__name__
    if isinstance(expected, bool) and not isinstance(actual, bool):
        return tr("The result should be `True` or `False`, but its type is `{kind}`.", kind=kind)
    if isinstance(expected, Real) and not isinstance(actual, Real):
        return tr("The result should be one number, but its type is `{kind}`.", kind=kind)
    if isinstance(expected, str) and not isinstance(actual, str):
        return tr("The result should be one string, but its type is `{kind}`.", kind=kind)
    if isinstance(expected, Mapping) and not isinstance(actual, Mapping | pd.Series):
        return tr("The result should be a dict, but its type is `{kind}`.", kind=kind)
    if isinstance(expected, SEQUENCE_TYPES) and not isinstance(actual, SEQUENCE_TYPES):
        return tr(
            "The result should be a sequence of length {n}, but its type is `{kind}`.",
            n=len(expected),
            kind=kind,
        )
    return None


def _format_expression(value: object) -> str:
    value = to_python_scalar(value)
    if isinstance(value, float):
        text = f"{value:z.7g}"
        return f"{text}.0" if text.lstrip("-").isdecimal() else text
    if isinstance(value, pd.DataFrame):
        columns = _format_expression(value.to_dict("list"))
        return f"pd.DataFrame({columns}{_format_index_argument(value.index)})"
    if isinstance(value, pd.Series):
        name = "" if value.name is None else f", name={_format_expression(value.name)}"
        return f"pd.Series([{_format_items(value)}]{_format_index_argument(value.index)}{name})"
    if isinstance(value, np.ndarray):
        return f"np.array([{_format_items(value.tolist())}])"
    if isinstance(value, np.random.Generator):
        return "np.random.default_rng()"
    if isinstance(value, Mapping):
        items = (": ".join(map(_format_expression, item)) for item in value.items())
        return "{" + ", ".join(items) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_format_expression, value))) + "}"
    if isinstance(value, tuple):
        trailing_comma = "," if len(value) == 1 else ""
        return f"({_format_items(value)}{trailing_comma})"
    if isinstance(value, SEQUENCE_TYPES) and not isinstance(value, range):
        return f"[{_format_items(value)}]"
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _format_items(values: Collection[object]) -> str:
    if len(values) <= MAX_ITEMS:
        return ", ".join(map(_format_expression, values))
    first_items = _format_items(list(islice(values, TRUNCATED_ITEM_COUNT)))
    return first_items + ", " + tr("and {n} more", n=len(values) - TRUNCATED_ITEM_COUNT)


def _format_index_argument(index: pd.Index) -> str:
    """Return the `index=` argument of a pandas constructor, or "" for the default index."""
    is_default = index.tolist() == list(range(len(index)))
    return "" if is_default else f", index=[{_format_items(index)}]"
