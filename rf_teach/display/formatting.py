"""Names and numbers as text, formatted the same way in every view."""

from math import floor, log10

import numpy as np
from numpy.typing import ArrayLike

TOLERANCE = 1e-9  # A weight or a probability below this is rounding error.


def format_name(name: object) -> str:
    """Return a feature name, category or class label as text, quoted if it is only whitespace."""
    text = str(name)
    return text if text.strip() else f'"{text}"'


def remove_line_breaks(text: str) -> str:
    """Replace each line break with a space, so that a name cannot start a new line of a listing."""
    return " ".join(text.splitlines())


def format_count(weight: float) -> str:
    """Format a sample count, which is fractional in C4.5. A small positive count is never "0"."""
    if TOLERANCE < weight < 0.005:
        return f"{weight:.1g}"
    return _strip_trailing_zeros(f"{abs(weight):.2f}")


def format_number(number: float, significant_digits: int = 4) -> str:
    """Format `number` to `significant_digits`, but keep every integer digit below 1e15."""
    if 10**significant_digits <= abs(number) < 1e15:
        return f"{number:.0f}"
    return f"{number:.{significant_digits}g}"


def format_percent(fraction: float) -> str:
    """Format `fraction` as a percentage that is never rounded to 0% or 100%."""
    decimals = select_probability_decimals(fraction) - 2
    return _strip_trailing_zeros(f"{100 * fraction:z.{decimals}f}") + "%"


def select_significant_digits(values: np.ndarray) -> int:
    """Return 4, or more if that cannot distinguish `values`, as with 1000.1 and 1000.4."""
    spread = np.ptp(values)
    relative_magnitude = np.abs(values).max() / spread if spread else 1
    return int(np.clip(np.log10(relative_magnitude) + 3, 4, 16))


def select_probability_decimals(probabilities: ArrayLike) -> int:
    """Return 3, or enough for two significant digits of a probability within 0.001 of 0 or 1."""
    margins = [min(probability, 1 - probability) for probability in np.ravel(probabilities)]
    min_margin = min((margin for margin in margins if margin > TOLERANCE), default=1)
    if min_margin >= 0.001:
        return 3
    return 1 - floor(log10(min_margin) + 1e-6)


def _strip_trailing_zeros(decimal: str) -> str:
    return decimal.rstrip("0").rstrip(".")
