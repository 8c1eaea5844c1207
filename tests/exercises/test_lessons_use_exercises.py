"""Each lesson notebook is consistent with its module of exercises."""

import ast
import linecache
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest

from rf_teach.exercises import Function
from rf_teach.exercises.registry import iter_exercises

NOTEBOOK_DIRECTORY = Path(__file__).parents[2] / "notebooks"
NOTEBOOK_PATHS = {
    int(path.name[:2]): path for path in sorted(NOTEBOOK_DIRECTORY.glob("[0-9][0-9]_*.ipynb"))
}


class ExerciseCell(NamedTuple):
    """A cell that calls `rf.check`, with the number in the nearest exercise heading above it."""

    number: str | None
    source: str


@cache
def read_cells(lesson):
    return nbformat.read(NOTEBOOK_PATHS[lesson], as_version=4).cells


def get_cell_sources(lesson, cell_type):
    return [cell.source for cell in read_cells(lesson) if cell.cell_type == cell_type]


def find_exercise_cells(lesson):
    """Map the name of each exercise that the notebook checks to its `ExerciseCell`."""
    exercise_cells = {}
    number = None
    for cell in read_cells(lesson):
        if cell.cell_type != "markdown":
            for name in re.findall(r'rf\.check\(\s*"(\w+)"', cell.source):
                exercise_cells[name] = ExerciseCell(number, cell.source)
        elif numbers := re.findall(r"^#+ Exercise (\d+\.\d+)", cell.source, re.MULTILINE):
            number = numbers[-1]
    return exercise_cells


def get_exercise_numbers(lesson):
    exercises = (exercise for exercise in iter_exercises() if exercise.lesson == lesson)
    return {exercise.name: exercise.number for exercise in exercises}


def define_functions(source, filename):
    """Execute only the function definitions in `source`, and return their namespace."""
    definitions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    namespace = {}
    exec(compile(ast.Module(definitions, []), filename, "exec"), namespace)
    return namespace


@pytest.mark.parametrize("lesson", NOTEBOOK_PATHS, ids="lesson_{:02}".format)
def test_notebook_checks_exactly_its_registered_exercises(lesson):
    expected = get_exercise_numbers(lesson)
    actual = {name: cell.number for name, cell in find_exercise_cells(lesson).items()}
    assert actual == expected
    assert lesson == 0 or len(expected) >= 4


def test_section_is_heading_in_notebook(exercise):
    markdown = "\n".join(get_cell_sources(exercise.lesson, "markdown"))
    assert exercise.section in re.findall(r"^#{2,} (.+)$", markdown, re.MULTILINE)


def test_check_reports_unedited_cell_as_unattempted(exercise):
    source = find_exercise_cells(exercise.lesson)[exercise.name].source
    if isinstance(exercise, Function):
        namespace = define_functions(source, f"<{exercise.name}>")
        feedback = exercise.check(namespace[exercise.name])
        assert feedback.kind == "unattempted", "`bug` must equal the body in the notebook."
    else:
        assert "..." in source
        assert exercise.check(...).kind == "unattempted"


def test_notebook_uses_learners_function_only_in_check(function):
    """Only `rf.check` stops an infinite loop, so Run All must not call the answer elsewhere."""
    sources = get_cell_sources(function.lesson, "code")
    exercise_source = find_exercise_cells(function.lesson)[function.name].source
    exercise_names = get_exercise_numbers(function.lesson).keys()
    for source in sources[sources.index(exercise_source) :]:
        for statement in ast.parse(source).body:
            is_answer = isinstance(statement, ast.FunctionDef) and statement.name in exercise_names
            if not is_answer and not ast.unparse(statement).startswith("rf.check("):
                names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
                assert function.name not in names, source
