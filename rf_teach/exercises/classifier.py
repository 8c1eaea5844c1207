"""The one rule that judges a numeric answer, in exercises, in homework and in the book.

The rule compiles to an ordered list of intervals, so that the book needs only a look-up.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

from rf_teach.exercises.message import Status
from rf_teach.language import tr, tr_plural

STEP_TOLERANCE = 0.002  # The error from rounding every intermediate value to three decimals.
CLOSE_FRACTION = 0.03  # The relative error up to which a wrong answer is called close.
MAX_DECIMALS = 12


class Verdict(NamedTuple):
    """The status of an answer, the sentence shown for it, and the name of its mistake."""

    status: Status
    text: str
    mistake: str | None = None


class Interval(NamedTuple):
    """A closed interval of numbers."""

    low: float
    high: float


class KnownMistake(NamedTuple):
    """The value that a known mistake produces, with its diagnosis and its name."""

    value: float
    text: str
    name: str | None = None

    @property
    def verdict(self) -> Verdict:
        """The verdict on an answer that is this mistake."""
        return Verdict("wrong", self.text, self.name)


type Rule = tuple[Interval, Verdict]


@dataclass(frozen=True, kw_only=True)
class NumberClassifier:
    """Classify a number as the expected value, a known mistake, or another wrong answer.

    A number matches a value if it is that value rounded to `decimals` decimals or more, or is
    within `tolerance` of it. Only the number counts, so 0.97 and 0.970 get the same verdict.

    Parameters
    ----------
    expected : float
        The exact answer.
    decimals : int
        The number of decimals that the question asks for.
    tolerance : float
        The absolute error that rounded intermediate values may cause.
    mistakes : sequence of KnownMistake
        The known wrong answers. A number that matches two of them is diagnosed as neither.
    right_text : str
        The sentence for a right answer.
    wrong_text : str
        The sentence for a wrong answer that has no diagnosis.
    """

    expected: float
    decimals: int
    tolerance: float
    mistakes: Sequence[KnownMistake] = ()
    right_text: str = ""
    wrong_text: str = ""

    def classify(self, value: float) -> Verdict:
        """Return the verdict of the first rule whose interval contains `value`."""
        for interval, verdict in self.rules:
            if interval.low <= value <= interval.high:
                return verdict
        return self.default_verdict

    def is_unambiguous(self) -> bool:
        """Return whether each mistake is distinguishable from the answer and from the others.

        That holds if no number matches two of these values, and if no mistake matches the answer
        rounded to too few decimals.
        """
        groups = [self._get_matches(self.expected) + self._get_short_roundings(self.expected)]
        groups += [self._get_matches(mistake.value) for mistake in self.mistakes]
        return not any(
            _intersect_intervals(first, second) for first, second in combinations(groups, 2)
        )

    @property
    def default_verdict(self) -> Verdict:
        """The verdict on a number that is in no rule's interval."""
        return Verdict("wrong", self.wrong_text)

    @cached_property
    def rules(self) -> list[Rule]:
        """The intervals with their verdicts, in order of precedence."""
        right = Verdict("right", self.right_text)
        return [
            *self._iter_exact_mistake_rules(),
            *((interval, right) for interval in self._get_matches(self.expected)),
            *self._iter_diagnosis_rules(),
            *self._iter_percentage_rules(),
            *self._iter_close_rules(),
        ]

    def _iter_exact_mistake_rules(self) -> Iterator[Rule]:
        """Yield the numbers within the answer's tolerance whose digits still identify a mistake.

        Such a number has more decimals than were asked for, all of them the mistake's, and is at
        least ten units of its last decimal away from the answer.
        """
        candidates = []
        for mistake in self.mistakes:
            intervals = []
            for decimals in range(self.decimals + 1, MAX_DECIMALS + 1):
                rounded = round(mistake.value, decimals)
                has_last_digit = rounded != round(rounded, decimals - 1)
                distance = abs(rounded - self.expected)
                min_distance = max(10 ** (1 - decimals), 10 * _get_epsilon(rounded))
                if has_last_digit and min_distance <= distance <= self.tolerance:
                    intervals.append(_build_interval(rounded))
            candidates.append((intervals, mistake.verdict))
        return self._iter_exclusive_rules(candidates)

    def _iter_diagnosis_rules(self) -> Iterator[Rule]:
        """Yield the known mistakes, and the answer and the mistakes with too few decimals."""
        text = tr_plural(
            "That is the answer rounded too far. Give {n} decimal place.",
            "That is the answer rounded too far. Give {n} decimal places.",
            self.decimals,
        )
        rounded = (self._get_short_roundings(self.expected), Verdict("wrong", text, "rounded"))
        matches = [rounded]
        short_roundings = []
        for mistake in self.mistakes:
            # A tolerance that suits an answer of 70 is too wide for a mistake of 0.3.
            max_tolerance = max(STEP_TOLERANCE, CLOSE_FRACTION * abs(mistake.value))
            intervals = self._get_matches(mistake.value, min(self.tolerance, max_tolerance))
            matches.append((intervals, mistake.verdict))
            # With no decimal left, 78 is no evidence of 77.5.
            intervals = self._get_short_roundings(mistake.value, min_decimals=1)
            short_roundings.append((intervals, mistake.verdict))
        yield from self._iter_exclusive_rules(matches)
        yield from self._iter_exclusive_rules(short_roundings)

    def _iter_percentage_rules(self) -> Iterator[Rule]:
        if self.decimals > 0 and 0 < self.expected < 1:
            text = tr("That is 100 times too large. Give the number itself, not a percentage.")
            for low, high in self._get_matches(self.expected):
                yield Interval(100 * low, 100 * high), Verdict("wrong", text, "percentage")

    def _iter_close_rules(self) -> Iterator[Rule]:
        is_integer = abs(self.expected - round(self.expected)) <= _get_epsilon(self.expected)
        if self.decimals > 0 and not is_integer:
            text = tr("That is close, but not close enough. Check each step of your working.")
            interval = _build_interval(self.expected, CLOSE_FRACTION * abs(self.expected))
            yield interval, Verdict("wrong", text, "close")

    def _iter_exclusive_rules(
        self, candidates: Sequence[tuple[list[Interval], Verdict]]
    ) -> Iterator[Rule]:
        """Yield each candidate's rules, after undiagnosed ones for where two candidates overlap."""
        for (first, first_verdict), (second, second_verdict) in combinations(candidates, 2):
            if first_verdict != second_verdict:
                for interval in _intersect_intervals(first, second):
                    yield interval, self.default_verdict
        for intervals, verdict in candidates:
            for interval in intervals:
                yield interval, verdict

    def _get_matches(self, value: float, tolerance: float | None = None) -> list[Interval]:
        """Return the numbers near `value`, and its roundings to `decimals` decimals or more."""
        if tolerance is None:
            tolerance = self.tolerance
        intervals = [_build_interval(value, tolerance)]
        for decimals in range(self.decimals, MAX_DECIMALS + 1):
            if 10**-decimals / 2 < tolerance:
                break
            for rounded in _round_both_ways(value, decimals):
                if abs(rounded - value) > tolerance:
                    intervals.append(_build_interval(rounded))
        return intervals

    def _get_short_roundings(self, value: float, min_decimals: int = 0) -> list[Interval]:
        """Return the roundings of `value` to fewer than `decimals` decimals.

        One significant digit, as in 0, 0.5 or 1, is as likely a guess, and does not count.
        """
        intervals = []
        for decimals in range(min_decimals, self.decimals):
            for rounded in _round_both_ways(value, decimals):
                if rounded != float(f"{rounded:.1g}"):
                    intervals.append(_build_interval(rounded))
        return intervals


def _get_epsilon(value: float) -> float:
    """Return the representation error allowed in `value`, enough for a float32."""
    return 1e-7 * abs(value) + 1e-12


def _build_interval(center: float, radius: float = 0.0) -> Interval:
    radius += _get_epsilon(center)
    return Interval(center - radius, center + radius)


def _round_both_ways(value: float, decimals: int) -> list[float]:
    """Return `value` rounded, and both neighbors for a tie such as 0.125 to two decimals."""
    return sorted({round(bound, decimals) for bound in _build_interval(value)})


def _intersect_intervals(first: Iterable[Interval], second: Iterable[Interval]) -> list[Interval]:
    overlaps = (Interval(max(a.low, b.low), min(a.high, b.high)) for a, b in product(first, second))
    return [overlap for overlap in overlaps if overlap.low <= overlap.high]
