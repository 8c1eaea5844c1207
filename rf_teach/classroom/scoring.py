"""Grade one student's typed answers against their part of the key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from rf_teach.classroom.answers import format_variable_name
from rf_teach.classroom.key import StudentAssignment
from rf_teach.classroom.question import AnswerField
from rf_teach.exercises.classifier import Verdict
from rf_teach.exercises.parsing import parse_choice, parse_number
from rf_teach.language import tr

SCORE_DECIMALS = 3
MAX_QUOTED_LENGTH = 100
_EPSILON = 1e-9


class Grade(NamedTuple):
    """The verdict on one field. An "unclear" answer scores 0, and is reported to the teacher."""

    variable_name: str
    typed_text: str
    status: Literal["right", "wrong", "unanswered", "unclear"]
    feedback: str


@dataclass(frozen=True)
class GradingResults:
    """The grades of the file at `path`: a list for each question."""

    path: str
    grades_by_question: list[list[Grade]]

    @property
    def grades(self) -> list[Grade]:
        """The grade of every field, in order."""
        return [grade for grades in self.grades_by_question for grade in grades]

    @property
    def question_scores(self) -> list[float]:
        """For each question, the fraction of its fields that are right."""
        return [
            round(fmean(grade.status == "right" for grade in grades), SCORE_DECIMALS)
            for grades in self.grades_by_question
        ]

    @property
    def score(self) -> float:
        """The sum of `question_scores`."""
        return round(sum(self.question_scores), SCORE_DECIMALS)


def grade_submission(
    path: str, assignment: StudentAssignment, answers: Mapping[str, Sequence[str]]
) -> GradingResults:
    """Grade `answers`, the texts typed for each variable in the file at `path`."""
    grades_by_question = []
    for question_index, question in enumerate(assignment.questions):
        grades = []
        for field_index, field in enumerate(question.fields):
            name = format_variable_name(question_index, field_index)
            grades.append(_grade_field(name, field, answers.get(name)))
        grades_by_question.append(grades)
    return GradingResults(path, grades_by_question)


def _grade_field(name: str, field: AnswerField, texts: Sequence[str] | None) -> Grade:
    if texts is None:
        return Grade(name, "", "unclear", tr("Its line is missing from the notebook."))
    if not texts:
        return Grade(name, "", "unanswered", tr("Not answered."))
    quoted = " | ".join(texts)[:MAX_QUOTED_LENGTH]
    # Unparsed texts are skipped: a student may compute in one cell and type the result in another.
    if field.choices:
        choices = {parse_choice(text, field.choices) for text in texts}
        verdicts = [_classify_choice(choice, field) for choice in choices if choice is not None]
        if not verdicts:
            return Grade(name, quoted, "unclear", tr("That is not one of the words offered."))
        is_consistent = len(verdicts) == 1
    else:
        numbers = [number for number in map(parse_number, texts) if number is not None]
        if not numbers:
            feedback = tr("That is not a number, and code is never run.")
            return Grade(name, quoted, "unclear", feedback)
        verdicts = [_classify_number(number, field) for number in numbers]
        statuses = {verdict.status for verdict in verdicts}
        is_one_value = max(numbers) - min(numbers) <= field.tolerance + _EPSILON
        is_consistent = statuses == {"right"} or (statuses == {"wrong"} and is_one_value)
    if not is_consistent:
        return Grade(name, quoted, "unclear", tr("The notebook gives different answers to this."))
    if verdicts[0].status == "right":
        return Grade(name, quoted, "right", verdicts[0].text or tr("Correct."))
    undiagnosed = tr("That is not right. Compare your working with the worked answer.")
    return Grade(name, quoted, "wrong", verdicts[0].text or undiagnosed)


def _classify_choice(choice: str, field: AnswerField) -> Verdict:
    if choice == field.answer:
        return Verdict("right", "")
    diagnoses = [text for text, value in field.mistakes.items() if value == choice]
    return Verdict("wrong", diagnoses[0] if len(diagnoses) == 1 else "")


def _classify_number(number: float, field: AnswerField) -> Verdict:
    classifier = field.build_classifier()
    verdict = classifier.classify(number)
    # In a key from version 0.3.0 or earlier, a mistake may lie within the answer's tolerance.
    error = abs(number - classifier.expected)
    is_nearer_mistake = any(
        abs(number - mistake.value) < error - _EPSILON for mistake in classifier.mistakes
    )
    is_rounded_answer = number == round(classifier.expected, classifier.decimals)
    if verdict.status == "right" and is_nearer_mistake and not is_rounded_answer:
        text = tr("Accepted, though a usual mistake gives almost the same number.")
        return Verdict("right", text)
    return verdict
