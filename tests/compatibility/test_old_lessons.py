"""Learners' copies of the lessons still run: 00 to 11 from version 0.1, and all from 0.2 and 0.3.

Each sample beside this file holds their code cells: {"version": 1, "lessons": {name: [source]}}.
"""

import ast
import gzip
import inspect
import json
from pathlib import Path

import book
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import rf_teach as rf
from rf_teach.exercises.registry import iter_exercises
from rf_teach.migrations import SOURCE_NAMES

# The changelog's one upgrade step: the import to change in a copy of lesson 4 from version 0.1.
UPGRADED_LESSON = "lessons_0.1/04_c45_missing_and_pruning"
OLD_IMPORT = "from rf_teach.trees.c45_pruning import pessimistic_errors"
NEW_IMPORT = "from rf_teach.trees.c45.pruning import pessimistic_errors"


def load_lessons():
    """Return each stored lesson's code cells by sample and name, after the upgrade step."""
    lessons = {}
    for path in sorted(Path(__file__).parent.glob("lessons_*.json.gz")):
        sample = json.loads(gzip.decompress(path.read_bytes()))
        for name, cells in sample["lessons"].items():
            lessons[f"{path.name.removesuffix('.json.gz')}/{name}"] = cells
    cells = lessons[UPGRADED_LESSON]
    assert "".join(cells).count(OLD_IMPORT) == 1
    lessons[UPGRADED_LESSON] = [cell.replace(OLD_IMPORT, NEW_IMPORT) for cell in cells]
    return lessons


LESSONS = load_lessons()


def get_root_name(node):
    """Return the name that a chain of attributes starts from: rf, for rf.plot.surface."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", None)


@pytest.mark.parametrize("lesson", LESSONS)
def test_stored_lesson_uses_only_existing_names(lesson):
    nodes = list(ast.walk(ast.parse("\n".join(LESSONS[lesson]))))
    namespace = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom) and "rf_teach" in ast.unparse(node):
            exec(ast.unparse(node), {}, namespace)
    assert "rf" in namespace
    exercise_names = {exercise.name for exercise in iter_exercises()}

    for node in nodes:
        if isinstance(node, ast.Attribute) and get_root_name(node) in namespace:
            eval(ast.unparse(node), {}, namespace)
        elif isinstance(node, ast.Call) and get_root_name(node.func) in namespace:
            function = eval(ast.unparse(node.func), {}, namespace)
            keywords = {keyword.arg: None for keyword in node.keywords if keyword.arg}
            inspect.signature(function).bind_partial(*node.args, **keywords)
            if function is rf.source:
                assert set(map(ast.literal_eval, node.args)) <= SOURCE_NAMES.keys()
            elif function in (rf.check, rf.hint, rf.solution):
                assert ast.literal_eval(node.args[0]) in exercise_names


@pytest.mark.slow
@pytest.mark.parametrize("lesson", LESSONS)
def test_stored_lesson_runs_without_error_or_warning(lesson, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "1")  # The kernel is this Python.
    book.warm_up_caches()
    notebook = new_notebook(cells=[new_code_cell(source) for source in LESSONS[lesson]])
    NotebookClient(notebook, kernel_name="python3", timeout=600).execute(cwd=tmp_path)
    book.check_outputs(notebook)
