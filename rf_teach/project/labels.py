"""Words in a target column that may be classes, or may mark the rows to predict."""

import pandas as pd

from rf_teach.data.files.cells import MISSING_MARKERS, parse_number
from rf_teach.data.schema import format_names, infer_kind
from rf_teach.language import tr


class AmbiguousLabelsError(ValueError):
    """The target can be read in two ways. `text` is the message without the Python remedy."""

    def __init__(self, text: str, remedy: str = "") -> None:
        super().__init__(f"{text} {remedy}")
        self.text = text


def find_ambiguous_labels(y: pd.Series) -> list[str]:
    """Return the words among a target's numbers, or the missing-value markers among its classes.

    A pandas categorical has declared its classes, so none of them is ambiguous.
    """
    if isinstance(y.dtype, pd.CategoricalDtype) or infer_kind(y) != "category":
        return []
    counts = y.value_counts(sort=False)
    texts = [label for label in counts.index if isinstance(label, str) and label.strip()]
    non_numbers = [text for text in texts if _to_number(text) is None]
    has_digit = any(character.isdigit() for text in non_numbers for character in text)
    numbers = [label for label in counts.index if _to_number(label) is not None]
    if len(numbers) > len(non_numbers) and not has_digit:
        labels = non_numbers
    else:
        labels = [text for text in texts if is_missing_marker(text)]
    # Without two other values, as with the classes "+" and "-", nothing would be left to learn.
    return labels if len(counts) - len(labels) >= 2 else []


def is_missing_marker(value: object) -> bool:
    """Return whether `value` is text such as "NA" or "?". "None" is an ordinary category."""
    if not isinstance(value, str):
        return False
    return value.strip() in MISSING_MARKERS and value.strip().lower() != "none"


def check_labels(y: pd.Series) -> None:
    """Raise AmbiguousLabelsError if the target has ambiguous labels."""
    if not (labels := find_ambiguous_labels(y)):
        return
    is_ambiguous = y.isin(labels).to_numpy()
    text = tr(
        "The target {target!r} has {labels} in {n:,} of {rows:,} rows, first in data row {row:,}. "
        "That may be a class, or may mark a row to predict.",
        target=y.name,
        labels=format_names(labels),
        n=is_ambiguous.sum(),
        rows=len(y),
        row=is_ambiguous.argmax() + 1,
    )
    column = f"table[{y.name!r}]"
    masked = f"{column}.mask({column}.isin({labels!r}))"
    if infer_kind(resolve_labels(y, as_missing=True)) == "number":
        masked = f"pd.to_numeric({masked})"
    remedy = tr(
        "For rows to predict, run {as_missing}. For a class, run {as_class}.",
        as_missing=f"{column} = {masked}",
        as_class=f'{column} = {column}.astype("category")',
    )
    raise AmbiguousLabelsError(text, remedy)


def resolve_labels(y: pd.Series, as_missing: bool) -> pd.Series:
    """Return the target with its ambiguous labels made missing, or declared to be classes."""
    if not as_missing:
        return y.astype("category")
    y = y.mask(y.isin(find_ambiguous_labels(y)))
    numbers = y.map(_to_number, na_action="ignore")
    return numbers.astype(float) if numbers.count() == y.count() else y


def _to_number(label: object) -> float | None:
    return parse_number(str(label).strip(), ".")
