"""Rounding for captions, so that the displayed terms of a sum add up to its displayed total."""

from collections.abc import Sequence

MAX_EXTRA_DECIMALS = 5


def select_term_decimals(
    terms: Sequence[float], total_decimals: int, weights: Sequence[float] = ()
) -> int:
    """Return the fewest decimals for `terms` at which their sum rounds as the exact sum does.

    Each term is multiplied by its entry in `weights`, which is displayed exactly.
    """
    pairs = list(zip(weights or [1] * len(terms), terms, strict=True))
    total = round(sum(weight * term for weight, term in pairs), total_decimals)
    tolerance = 0.4999 * 10**-total_decimals  # Exactly half a unit could be rounded either way.
    for decimals in range(total_decimals, total_decimals + MAX_EXTRA_DECIMALS + 1):
        displayed_sum = sum(weight * round(term, decimals) for weight, term in pairs)
        if abs(displayed_sum - total) < tolerance:
            return decimals
    return total_decimals + 1  # The exact sum ends in a 5, so display that digit.


def format_weighted_mean(counts: Sequence[int], terms: Sequence[float], total_decimals: int) -> str:
    """Return a weighted mean as an equation, such as "9/14 × 0.637 + 5/14 × 1.485 = 0.940"."""
    n_samples = sum(counts)
    weights = [count / n_samples for count in counts]
    decimals = select_term_decimals(terms, total_decimals, weights)
    total = sum(weight * term for weight, term in zip(weights, terms, strict=True))
    products = [
        f"{count}/{n_samples} × {term:.{decimals}f}"
        for count, term in zip(counts, terms, strict=True)
    ]
    return f"{' + '.join(products)} = {total:.{total_decimals}f}"
