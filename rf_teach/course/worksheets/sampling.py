"""The inputs from which a question is sampled, and the condition that excludes near ties."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from rf_teach.classroom.question import reject_unless
from rf_teach.course.worksheets.table import SampledTable

MIN_MARGIN = 0.02  # The winner's lead, so that rounding on a calculator cannot change the answer.


class QuestionContext(NamedTuple):
    """The student's table, and the generator from which a question samples its own numbers."""

    table: SampledTable
    rng: np.random.Generator


def select_clear_winner[T](
    scores: Mapping[T, float], select: Callable[..., T], min_margin: float = MIN_MARGIN
) -> T:
    """Return the key that `select`, `min` or `max`, chooses. Reject a lead below `min_margin`."""
    best = select(scores, key=scores.get)
    leads = [abs(scores[best] - score) for key, score in scores.items() if key != best]
    reject_unless(all(lead >= min_margin for lead in leads))
    return best


def sample_integers(rng: np.random.Generator, low: int, high: int, size: int) -> list[int]:
    """Return `size` integers from `low` to `high`, both included."""
    return rng.integers(low, high + 1, size).tolist()


def sample_integer(rng: np.random.Generator, low: int, high: int) -> int:
    """Return one integer from `low` to `high`, both included."""
    return sample_integers(rng, low, high, 1)[0]
