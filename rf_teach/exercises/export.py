"""Exercises as plain data, for the book's pages and for the catalogue of translations."""

from collections.abc import Iterator
from typing import Any

from rf_teach.exercises import Choice, Number
from rf_teach.exercises.classifier import Verdict
from rf_teach.exercises.exercise import Exercise
from rf_teach.exercises.message import get_title
from rf_teach.exercises.questions import build_not_a_number_verdict
from rf_teach.exercises.registry import iter_exercises
from rf_teach.exercises.solution_source import get_solution_source
from rf_teach.language import tr


def serialize_exercise(exercise: Exercise) -> dict[str, Any]:
    """Return `exercise` in the current language, with the verdicts that `rf.check` gives."""
    data: dict[str, Any] = {
        "name": exercise.name,
        "number": exercise.number,
        "kind": "function",
        "hints": [tr(hint) for hint in exercise.hints],
        "solution": get_solution_source(exercise),
        "reasoning": tr(exercise.reasoning),
    }
    if isinstance(exercise, Number):
        data |= _export_number(exercise)
    elif isinstance(exercise, Choice):
        data |= _export_choice(exercise)
    return data


def iter_static_strings() -> Iterator[tuple[Exercise, str]]:
    """Yield each course exercise with each of its texts that is translated only when shown."""
    for exercise in iter_exercises():
        diagnoses = [mistake.says for mistake in exercise.mistakes]
        for text in exercise.section, *exercise.hints, *diagnoses, exercise.reasoning:
            yield exercise, text


def _export_number(exercise: Number) -> dict[str, object]:
    """Return the rules: the first of `intervals` that contains a number, or else `otherwise`."""
    classifier = exercise.build_classifier()
    intervals = [
        {"low": interval.low, "high": interval.high, **_export_verdict(verdict)}
        for interval, verdict in classifier.rules
    ]
    return {
        "kind": "number",
        "intervals": intervals,
        "otherwise": _export_verdict(classifier.default_verdict),
        "unreadable": _export_verdict(build_not_a_number_verdict()),
    }


def _export_choice(exercise: Choice) -> dict[str, object]:
    choices = {}
    for choice, verdict in exercise.build_verdicts().items():
        label = choice if tr(choice) == choice else f"{choice} {tr(choice)}"
        choices[choice] = {"label": label, **_export_verdict(verdict)}
    return {"kind": "choice", "choices": choices}


def _export_verdict(verdict: Verdict) -> dict[str, str | None]:
    return {
        "status": verdict.status,
        "mistake": verdict.mistake,
        "title": get_title(verdict.status),
        "text": verdict.text,
    }
