"""Exercises whose answer is a number or a choice."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import cast

from rf_teach.exercises.classifier import KnownMistake, NumberClassifier, Verdict
from rf_teach.exercises.compare import is_nan, to_python_scalar
from rf_teach.exercises.exercise import Exercise
from rf_teach.exercises.formatting import format_value
from rf_teach.exercises.message import Feedback, Verbatim
from rf_teach.exercises.parsing import parse_choice
from rf_teach.language import format_list, tr


@dataclass(frozen=True, kw_only=True)
class Number(Exercise):
    """An exercise whose answer is a number, worked out by hand.

    Parameters
    ----------
    name : str
        The first argument of `rf.check`, `rf.hint` and `rf.solution`.
    number : str, optional
        The number that the lesson prints, such as "5.2". Progress reports show it.
    section : str, optional
        The heading of the section that teaches this. Progress reports show it.
    mistakes : sequence of Mistake, optional
        The known wrong answers.
    hints : sequence of str
        The hints, from the least revealing to the most.
    reasoning : str
        The explanation shown with a right answer and with the solution.
    answer : float or callable
        The exact answer. To defer a slow computation, here or in a mistake's `example`, pass a
        function with no parameters.
    places : int, default=3
        The number of decimals that the question asks for. The answer rounded to that many
        decimals, or to more, is right.
    tolerance : float, default=0.0005
        The absolute error that is also accepted, to allow for rounded intermediate values.
    """

    answer: float | Callable[[], float]
    places: int = 3
    tolerance: float = 0.0005

    @cached_property
    def value(self) -> float:
        """The exact answer."""
        return _resolve_number(self.answer)

    @cached_property
    def _mistake_values(self) -> list[float]:
        return [_resolve_number(mistake.example) for mistake in self.mistakes]

    def build_classifier(self) -> NumberClassifier:
        """Return this exercise's classifier, with its sentences in the current language."""
        mistakes = [
            KnownMistake(value, tr(mistake.says), mistake.name)
            for mistake, value in zip(self.mistakes, self._mistake_values, strict=True)
        ]
        return NumberClassifier(
            expected=self.value,
            decimals=self.places,
            tolerance=self.tolerance,
            mistakes=mistakes,
            right_text=tr(self.reasoning),
            wrong_text=tr("That is not it. Check your working a step at a time."),
        )

    def check(self, answer: object) -> Feedback:
        """Classify an answer as right, a known mistake or another wrong answer.

        Parameters
        ----------
        answer : float
            The learner's number. Any other type is wrong.

        Returns
        -------
        Feedback
            The verdict, which is true if `answer` is right.
        """
        if answer is ...:
            message = tr("Replace `...` with your number and run the cell again.")
            return self._build_feedback("unattempted", message)
        number = to_python_scalar(answer)
        if isinstance(number, Decimal) and not number.is_nan():
            number = float(number)
        if isinstance(number, bool) or not isinstance(number, Real) or is_nan(number):
            status, text, mistake = build_not_a_number_verdict()
            actual = Verbatim(format_value(number))
            return self._build_feedback(status, text, tr("You gave:"), actual, mistake=mistake)
        verdict = self.build_classifier().classify(cast(float, number))
        return self._build_feedback(verdict.status, verdict.text, mistake=verdict.mistake)


@dataclass(frozen=True, kw_only=True)
class Choice(Exercise):
    """A concept question or a prediction.

    Parameters
    ----------
    name : str
        The first argument of `rf.check`, `rf.hint` and `rf.solution`.
    number : str, optional
        The number that the lesson prints, such as "5.2". Progress reports show it.
    section : str, optional
        The heading of the section that teaches this. Progress reports show it.
    mistakes : sequence of Mistake, optional
        The known wrong answers.
    hints : sequence of str
        The hints, from the least revealing to the most.
    reasoning : str
        The explanation shown with a right answer and with the solution.
    answer : str
        The right choice. Each other choice is the `example` of a mistake. A choice that has a
        translation, such as a class's name, is also accepted in the current language.
    """

    answer: str

    def build_verdicts(self) -> dict[str, Verdict]:
        """Return the verdict on each choice, in alphabetical order."""
        verdicts = {
            str(mistake.example): Verdict("wrong", tr(mistake.says), mistake.name)
            for mistake in self.mistakes
        }
        verdicts[str(self.answer)] = Verdict("right", tr(self.reasoning))
        return dict(sorted(verdicts.items()))

    def check(self, answer: object) -> Feedback:
        """Match an answer to one of the choices.

        Parameters
        ----------
        answer : str
            The learner's choice. Case, character width and surrounding punctuation are ignored.

        Returns
        -------
        Feedback
            The verdict, which is true if `answer` is right.
        """
        verdicts = self.build_verdicts()
        options = format_list(f'`"{choice}"`' for choice in verdicts)
        if answer is ...:
            message = tr(
                "Replace `...` with one of {listed} and run the cell again.", listed=options
            )
            return self._build_feedback("unattempted", message)
        answer = to_python_scalar(answer)
        choice: str | None = str(answer)
        # The brackets of a list are not punctuation around a choice.
        if isinstance(answer, str) or not isinstance(answer, Collection):
            choice = parse_choice(str(answer), {option: tr(option) for option in verdicts})
        if choice in verdicts:
            verdict = verdicts[choice]
            return self._build_feedback(verdict.status, verdict.text, mistake=verdict.mistake)
        message = tr("Answer with one of {listed}. You gave:", listed=options)
        actual = Verbatim(format_value(answer))
        return self._build_feedback("wrong", message, actual, mistake="not_a_choice")


def build_not_a_number_verdict() -> Verdict:
    """Return the verdict on an answer to a `Number` that is not a number."""
    text = tr(
        "The answer is one number, written like `3` or `0.25`: no quotes, and a point for "
        "the decimals."
    )
    return Verdict("wrong", text, "not_a_number")


def _resolve_number(number: float | Callable[[], float]) -> float:
    return float(number() if callable(number) else number)
