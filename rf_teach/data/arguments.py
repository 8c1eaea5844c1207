"""Parameter validation, with one message format: the name, what is allowed, and the value."""

from numbers import Integral, Real
from typing import TypeGuard

import numpy as np

from rf_teach.language import format_list, tr


def is_integer(value: object) -> TypeGuard[int]:
    """Return whether `value` is an integer other than a bool."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: object) -> TypeGuard[float]:
    """Return whether `value` is a real number other than a bool."""
    return isinstance(value, Real) and not isinstance(value, bool)


def check_parameter(
    name: str, value: object, is_valid: bool, allowed: str, *, owner: str = ""
) -> None:
    """Raise ValueError unless `is_valid`.

    `allowed` is a translated phrase that completes "must be". `owner` names the estimator that
    has the parameter, if there is one.
    """
    if is_valid:
        return
    fields = {"name": name, "allowed": allowed, "value": value, "owner": owner}
    if owner:
        raise ValueError(
            tr("The {name!r} parameter of {owner} must be {allowed}. Got {value!r}.", **fields)
        )
    raise ValueError(tr("{name} must be {allowed}. Got {value!r}.", **fields))


def check_integer(
    name: str,
    value: object,
    minimum: int,
    maximum: int | None = None,
    or_none: bool = False,
    *,
    owner: str = "",
) -> None:
    """Raise ValueError unless `value` is an int from `minimum` to `maximum`, or an allowed None."""
    if or_none and value is None:
        return
    if is_integer(value) and value >= minimum and (maximum is None or value <= maximum):
        return
    if maximum is None:
        allowed = tr("an int >= {minimum}", minimum=minimum)
    else:
        allowed = tr("an int from {minimum} to {maximum}", minimum=minimum, maximum=maximum)
    if or_none:
        allowed = tr("{allowed} or None", allowed=allowed)
    check_parameter(name, value, False, allowed, owner=owner)


def check_choice(name: str, value: object, *choices: str | bool, owner: str = "") -> None:
    """Raise ValueError unless `value` is one of `choices`."""
    if isinstance(value, str | bool | np.bool_) and value in choices:
        return
    *others, last = map(repr, choices)
    allowed = tr("{others} or {last}", others=format_list(others), last=last) if others else last
    check_parameter(name, value, False, allowed, owner=owner)


def check_random_seed(value: object, *, owner: str = "") -> None:
    """Raise ValueError unless scikit-learn accepts `value` as a `random_state`."""
    is_seed = is_integer(value) and 0 <= value < 2**32
    is_valid = is_seed or isinstance(value, np.random.RandomState | None)
    allowed = tr("an int from 0 to 2**32 - 1, a RandomState or None")
    check_parameter("random_state", value, is_valid, allowed, owner=owner)


def get_type_name(value: object) -> str:
    """Return the name of `value`'s type for an error message, or say that `value` is a class."""
    if isinstance(value, type):
        return tr("the class {name}, not an instance", name=value.__name__)
    return type(value).__name__
