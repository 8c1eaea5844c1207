"""A homework's key: a JSON file with everything that grading needs, and no seed."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rf_teach.classroom.document import TextBlock
from rf_teach.classroom.question import AnswerField
from rf_teach.language import tr
from rf_teach.migrations import migrate_homework_key

KEY_FORMAT = "rf-teach homework key"
KEY_VERSION = 1


@dataclass(frozen=True)
class QuestionSolution:
    """One student's question: its answer fields, and its worked solution as text."""

    topic: str
    title: str
    fields: Sequence[AnswerField]
    steps: list[TextBlock]


@dataclass(frozen=True)
class StudentAssignment:
    """One student's homework. Their notebook contains `code`, which reveals no answer."""

    student: str
    code: str
    questions: list[QuestionSolution]


@dataclass(frozen=True)
class HomeworkKey:
    """Every student's solutions. `language` is that of the notebooks, or None if not stored."""

    title: str
    assignments: list[StudentAssignment]
    language: str | None

    def to_bytes(self) -> bytes:
        """Return the content of the key's file."""
        stored = {
            "format": KEY_FORMAT,
            "version": KEY_VERSION,
            "title": self.title,
            "copies": [_serialize_assignment(assignment) for assignment in self.assignments],
            "language": self.language,
        }
        return json.dumps(stored, ensure_ascii=False, default=float).encode()


def read_key(path: str | os.PathLike) -> HomeworkKey:
    """Read a key that `rf.homework` wrote. Raise ValueError if it is damaged or too new."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(tr("There is no key at {path}.", path=path.absolute()))
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] == KEY_FORMAT and stored["version"] <= KEY_VERSION:
            stored = migrate_homework_key(stored)
            assignments = [_parse_assignment(assignment) for assignment in stored["copies"]]
            return HomeworkKey(stored["title"], assignments, stored["language"])
    except ValueError, KeyError, TypeError:
        message = tr("{path} is damaged, or is not a key from rf.homework.", path=path)
        raise ValueError(message) from None
    message = tr("{path} is not a key that this rf-teach can read. Try upgrading it.", path=path)
    raise ValueError(message)


def _serialize_assignment(assignment: StudentAssignment) -> dict[str, object]:
    questions = [
        {
            "topic": question.topic,
            "title": question.title,
            "blanks": [_serialize_field(field) for field in question.fields],
            "steps": question.steps,
        }
        for question in assignment.questions
    ]
    return {"student": assignment.student, "code": assignment.code, "questions": questions}


def _serialize_field(field: AnswerField) -> dict[str, object]:
    return {
        "label": field.label,
        "answer": field.answer,
        "mistakes": field.mistakes,
        "choices": field.choices,
        "tolerance": field.tolerance,
    }


def _parse_assignment(stored: dict[str, Any]) -> StudentAssignment:
    questions = [
        QuestionSolution(
            topic=question["topic"],
            title=question["title"],
            fields=[_parse_field(field) for field in question["blanks"]],
            steps=question["steps"],
        )
        for question in stored["questions"]
    ]
    return StudentAssignment(stored["student"], stored["code"], questions)


def _parse_field(stored: dict[str, Any]) -> AnswerField:
    return AnswerField(
        label=stored["label"],
        answer=stored["answer"],
        mistakes=stored["mistakes"],
        choices=stored["choices"],
        tolerance=stored["tolerance"],
    )
