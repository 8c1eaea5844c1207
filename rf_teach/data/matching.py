"""Match categories and class labels that a second table spells differently."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

INTEGER_PATTERN = re.compile(r"(?P<sign>-?)0*(?P<digits>\d+)(\.0*)?")


def match_categories(known: Sequence[object], values: Sequence[object]) -> np.ndarray:
    """Return each value's index in `known`, or -1.

    Equal values match first, then equal `format_category` texts, then equal `normalize_category`
    texts. A text that several known categories have in common matches none of them.
    """
    index_by_category = {category: index for index, category in enumerate(known)}
    indices = np.array([index_by_category.get(value, -1) for value in values], dtype=np.intp)
    for to_text in (format_category, normalize_category):
        unmatched = np.flatnonzero(indices < 0).tolist()
        if not unmatched:
            break
        index_by_text: dict[str, int] = {}
        for index, text in enumerate(map(to_text, known)):
            index_by_text[text] = -1 if text in index_by_text else index
        indices[unmatched] = [index_by_text.get(to_text(values[i]), -1) for i in unmatched]
    return indices


def format_category(value: object) -> str:
    """Return `value` as text, the same for 2, 2.0 and "2"."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def normalize_category(value: object) -> str:
    """Return `value` as text, the same for True and "TRUE", "yes" and "Yes ", or 7 and "007"."""
    text = unicodedata.normalize("NFKC", format_category(value)).casefold()
    text = " ".join(text.split())
    integer = INTEGER_PATTERN.fullmatch(text)
    return integer["sign"] + integer["digits"] if integer else text
