"""Generated questions, and the rejection sampling that keeps their mistakes distinguishable."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rf_teach.classroom.document import Block, Section
from rf_teach.exercises.classifier import STEP_TOLERANCE, KnownMistake, NumberClassifier

DECIMALS = 3  # Every worksheet and homework asks for this many.
MAX_ATTEMPTS = 100_000


class SampleRejected(Exception):
    """The sampled numbers would make a poor question, such as one with a tie."""


@dataclass(frozen=True)
class AnswerField:
    """One answer to type in.

    Parameters
    ----------
    label : str
        What is asked for.
    answer : float or str
        The exact number, or a key of `choices`.
    mistakes : mapping of str to float or str
        The diagnosis of each known mistake, with the answer that the mistake gives.
    choices : mapping of str to str
        Each possible answer, with the word that the student sees. Empty for a number.
    tolerance : float
        The absolute error that rounding every step to three decimals may cause.
    """

    label: str
    answer: float | str
    mistakes: Mapping[str, float | str] = field(default_factory=dict)
    choices: Mapping[str, str] = field(default_factory=dict)
    tolerance: float = STEP_TOLERANCE

    def build_classifier(self) -> NumberClassifier:
        """Return the classifier of a numeric field."""
        return NumberClassifier(
            expected=float(self.answer),
            decimals=DECIMALS,
            tolerance=self.tolerance,
            mistakes=[KnownMistake(float(value), text) for text, value in self.mistakes.items()],
        )

    def is_unambiguous(self) -> bool:
        """Return whether each mistake is distinguishable from the answer and from the others."""
        if self.choices:
            return len({self.answer, *self.mistakes.values()}) == 1 + len(self.mistakes)
        return self.build_classifier().is_unambiguous()


@dataclass(frozen=True)
class Question:
    """A question, with its worked solution and its homework fields.

    Parameters
    ----------
    title : str
        The heading.
    prompt : sequence of Block
        What is given and asked.
    steps : sequence of Block
        The worked solution.
    answer : dict
        The unrounded results.
    fields : sequence of AnswerField
        The answers that homework asks for.

    Raises
    ------
    SampleRejected
        If a known mistake is not distinguishable from its field's answer or other mistakes.
    """

    title: str
    prompt: Sequence[Block]
    steps: Sequence[Block]
    answer: Mapping[str, object]
    fields: Sequence[AnswerField]

    def __post_init__(self) -> None:
        reject_unless(all(answer_field.is_unambiguous() for answer_field in self.fields))


@dataclass(frozen=True, eq=False)
class QuestionSet:
    """A question on each of `topics`, and their `table`. `preamble` shows it if one uses it."""

    topics: list[str]
    questions: list[Question]
    table: pd.DataFrame
    preamble: list[Section]

    def build_prompt_sections(self) -> list[Section]:
        """Return each question's prompt under its number and title."""
        return [
            Section(f"{number}. {question.title}", question.prompt, is_expandable=True)
            for number, question in enumerate(self.questions, start=1)
        ]


def reject_unless(is_valid: bool | np.bool_) -> None:
    """Raise `SampleRejected` unless `is_valid`."""
    if not is_valid:
        raise SampleRejected


def sample_until_valid[T](sample: Callable[[], T], max_attempts: int = MAX_ATTEMPTS) -> T:
    """Call `sample` until it does not raise `SampleRejected`, at most `max_attempts` times."""
    for _ in range(max_attempts):
        with suppress(SampleRejected):
            return sample()
    raise SampleRejected(f"No valid sample in max_attempts={max_attempts}.")
