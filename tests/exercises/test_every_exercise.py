"""Invariants of every exercise in the course."""

import json
import re
from collections import Counter

import numpy as np

import rf_teach as rf
from rf_teach.exercises import Function, Number, worked
from rf_teach.exercises.export import iter_static_strings, serialize_exercise
from rf_teach.exercises.registry import iter_exercises


def export_through_json(exercise):
    return json.loads(json.dumps(serialize_exercise(exercise), allow_nan=False))


def test_iter_exercises_yields_unique_names_and_numbers():
    counts = Counter()
    for exercise in iter_exercises():
        counts.update([exercise.name, exercise.number])
    assert [key for key, count in counts.items() if count > 1] == []


def test_solution_passes_check_in_empty_namespace(exercise):
    source, reasoning = rf.solution(exercise.name).parts
    namespace = {}
    exec(source, namespace)
    answer_name = exercise.name if isinstance(exercise, Function) else "answer"
    feedback = rf.check(exercise.name, namespace[answer_name])
    assert feedback, feedback
    assert len(reasoning.split()) >= 8


def test_exercise_has_several_distinct_hints(exercise):
    assert not isinstance(exercise.hints, str)
    assert len(set(exercise.hints)) == len(exercise.hints) >= 2


def test_mistakes_have_distinct_names_and_diagnoses(exercise):
    names = {mistake.name for mistake in exercise.mistakes}
    diagnoses = {mistake.says for mistake in exercise.mistakes}
    assert len(names) == len(diagnoses) == len(exercise.mistakes) > 0
    assert all(re.fullmatch(r"[a-z][a-z0-9_]*", name) for name in names)


def test_check_diagnoses_example_of_each_mistake(exercise):
    for mistake in exercise.mistakes:
        is_lazy = isinstance(exercise, Number) and callable(mistake.example)
        feedback = exercise.check(mistake.example() if is_lazy else mistake.example)
        assert (feedback.kind, feedback.record["mistake"]) == ("wrong", mistake.name), feedback
        assert feedback.parts[0] == mistake.says


def test_function_has_generator_and_is_exported_by_worked(function):
    assert function.generate
    assert function.solution.__name__ == function.name
    assert getattr(worked, function.name) is function.solution


def test_check_accepts_alternative_right_answers(function, get_answers):
    answers = get_answers("RIGHT", function)
    assert len(answers) >= 2, "List two or more in tests/exercises/answers."
    for answer in answers:
        feedback = function.check(answer)
        assert feedback, feedback


def test_check_rejects_wrong_answers_with_expected_mistake(function, get_answers):
    for answer, mistake in get_answers("WRONG", function):
        feedback = function.check(answer)
        assert (feedback.kind, feedback.record["mistake"]) == ("wrong", mistake), feedback


def test_export_intervals_match_check(number):
    data = export_through_json(number)
    bounds = [interval[key] for interval in data["intervals"] for key in ("low", "high")]
    for answer in [*bounds[:6], *np.nextafter(bounds[-6:], np.inf), -1e9]:
        matches = (row for row in data["intervals"] if row["low"] <= answer <= row["high"])
        verdict = next(matches, data["otherwise"])
        feedback = number.check(answer)
        assert verdict["status"] == feedback.kind
        assert verdict["mistake"] == feedback.record["mistake"]
        assert verdict["title"] == feedback.title
        assert verdict["text"] == feedback.parts[0]


def test_check_accepts_rounding_but_rejects_error_in_last_decimal(number):
    for decimals in range(number.places, 8):
        assert number.check(round(number.value, decimals))
    unit = 10**-number.places
    assert not number.check(number.value + 2 * unit + number.tolerance)


def test_export_choices_match_check(choice):
    verdicts = export_through_json(choice)["choices"]
    assert [verdict["status"] for verdict in verdicts.values()].count("right") == 1
    for answer, verdict in verdicts.items():
        feedback = choice.check(answer)
        assert (verdict["status"], verdict["text"]) == (feedback.kind, feedback.parts[0])


def test_export_and_check_translate_every_static_string(monkeypatch):
    static_strings = {text for _, text in iter_static_strings()}
    monkeypatch.setattr(
        "rf_teach.language._catalogue.gettext",
        lambda text: "译" if text in static_strings else text,
    )
    generic_mistakes = (None, "close", "percentage", "rounded")
    for exercise in iter_exercises():
        data = serialize_exercise(exercise)
        verdicts = [*data.get("choices", {}).values(), *data.get("intervals", [])]
        diagnoses = [row["text"] for row in verdicts if row["mistake"] not in generic_mistakes]
        assert {*data["hints"], data["reasoning"], *diagnoses} == {"译"}
        assert (data["kind"] == "function") == isinstance(exercise, Function)
    assert rf.check("entropy", lambda labels: -worked.entropy(labels)).parts[0] == "译"
