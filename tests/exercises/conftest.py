"""The arguments `exercise`, `number`, `choice` and `function` parametrize a test by that type."""

import runpy
from functools import cache
from pathlib import Path

import pytest

import rf_teach as rf
from rf_teach.exercises import Choice, Function, Number
from rf_teach.exercises.registry import iter_exercises

TYPES_BY_ARGUMENT = {"exercise": object, "number": Number, "choice": Choice, "function": Function}


def format_test_id(exercise):
    return f"lesson_{exercise.lesson:02}-{exercise.name}"


def pytest_generate_tests(metafunc):
    for argument in TYPES_BY_ARGUMENT.keys() & metafunc.fixturenames:
        exercise_type = TYPES_BY_ARGUMENT[argument]
        exercises = [item for item in iter_exercises() if isinstance(item, exercise_type)]
        metafunc.parametrize(argument, exercises, ids=format_test_id)


@cache
def load_answer_tables(lesson):
    path = Path(__file__).parent / "answers" / f"lesson_{lesson:02}.py"
    return runpy.run_path(str(path)) if path.exists() else {}


@pytest.fixture
def get_answers():
    """Return a function that looks an exercise up in RIGHT, WRONG or EQUIVALENT of `answers/`."""

    def get_table_entry(table_name, exercise):
        table = load_answer_tables(exercise.lesson).get(table_name, {})
        return table.get(exercise.name, ())

    return get_table_entry


@pytest.fixture
def chinese():
    rf.set_language("zh")
    yield
    rf.set_language("en")
