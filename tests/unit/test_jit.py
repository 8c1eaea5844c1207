"""When functions are compiled, and that their cache is never stale and need not be writable."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rf_teach
from rf_teach.trees import jit

# A function that compiles quickly. It is outside the package, so no test edits its file.
PROBE_MODULE = """
from rf_teach.trees.jit import jit

@jit
def get_min_samples_leaf(parameters):
    return parameters.min_samples_leaf
"""
PROBE_PROGRAM = """
from probe import get_min_samples_leaf
from rf_teach.trees.cart.types import TreeParameters
print(get_min_samples_leaf(TreeParameters(1, min_samples_split=20, min_samples_leaf=7)))
print("hit" if get_min_samples_leaf.stats.cache_hits else "miss")
"""
requires_jit = pytest.mark.skipif(not jit.IS_ENABLED, reason="NUMBA_DISABLE_JIT is set.")


@pytest.fixture
def project(tmp_path):
    """A directory with a copy of the package and the probe module."""
    ignore = shutil.ignore_patterns("__pycache__", "*.otf", "*.ttf")
    shutil.copytree(Path(rf_teach.__file__).parent, tmp_path / "rf_teach", ignore=ignore)
    (tmp_path / "probe.py").write_text(PROBE_MODULE)
    return tmp_path


def run_program(project, program=PROBE_PROGRAM, cache_directory="cache"):
    """Run `program` in a new process, and return the words of its output."""
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(project / cache_directory),
        "NUMBA_DISABLE_JIT": "0",
        "PYTHONPATH": "",
    }
    command = [sys.executable, "-B", "-c", program]
    return subprocess.check_output(command, cwd=project, env=environment, text=True).split()


def test_cache_is_reused_until_a_tuple_layout_changes_in_another_file(project):
    assert run_program(project) == ["7", "miss"]
    assert run_program(project) == ["7", "hit"]

    path = project / "rf_teach/trees/cart/types.py"
    source = path.read_text(encoding="utf-8")
    split_field = "    min_samples_split: int = 2\n"
    leaf_field = "    min_samples_leaf: int = 1\n"
    assert split_field + leaf_field in source
    swapped_source = source.replace(split_field + leaf_field, leaf_field + split_field)
    path.write_text(swapped_source, encoding="utf-8")
    assert run_program(project) == ["7", "miss"]  # Stale code would read 20.


def test_compute_cache_key_depends_on_every_core_file_and_no_other(project, monkeypatch):
    package = project / "rf_teach"
    monkeypatch.setattr(jit, "__file__", str(package / "trees/jit.py"))
    key = jit.compute_cache_key()
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).parts
        is_core = parts[0] in ("data", "trees", "forests") and parts[:2] != ("data", "files")
        path.write_bytes(path.read_bytes() + b"# edited\n")
        previous_key = key
        key = jit.compute_cache_key()
        assert (key != previous_key) == is_core, path


def test_jit_recompiles_when_cache_is_damaged(project):
    run_program(project)
    for path in (project / "cache").glob("*/*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert run_program(project) == ["7", "miss"]
    assert run_program(project) == ["7", "hit"]


def test_jit_writes_nothing_when_cache_directory_is_unwritable(project):
    (project / "file").touch()  # Even root cannot create a directory inside a file.
    expected_paths = set(project.rglob("*"))
    assert run_program(project, cache_directory="file/cache") == ["7", "miss"]
    assert set(project.rglob("*")) == expected_paths


def test_small_trees_are_interpreted_with_the_same_results(project, capsys):
    program = """
import rf_teach as rf
table = rf.datasets.penguins()
X, y = table.iloc[:, :-1], table.iloc[:, -1]
for model in rf.CARTClassifier(max_depth=2).fit(X, y), rf.C45Classifier().fit(X, y):
    print(rf.export_text(model), model.score(X, y), model.feature_importances_.round(9))
"""
    exec(program)
    assert run_program(project, program) == capsys.readouterr().out.split()
    assert not (project / "cache").exists()


@pytest.fixture
def define_deferred(tmp_path, monkeypatch):
    """Return a factory of deferred functions that share an empty cache and a full budget."""
    monkeypatch.setattr(jit, "CACHE_DIRECTORY", tmp_path)
    monkeypatch.setattr(jit, "interpreter_budget_seconds", 60.0)

    def add_one(arrays):
        return arrays[0][0] + 1

    return lambda: jit.jit_deferred(add_one)


def is_compiled_call(function, size):
    """Compiled code returns a Python float, and interpreted code a NumPy scalar."""
    result = function((np.zeros(size),))
    assert result == 1
    return type(result) is float


@requires_jit
def test_jit_deferred_compiles_from_the_first_large_argument(define_deferred):
    function = define_deferred()
    assert not is_compiled_call(function, jit.MAX_INTERPRETED_SIZE)
    assert is_compiled_call(function, jit.MAX_INTERPRETED_SIZE + 1)
    assert is_compiled_call(function, 1)


@requires_jit
def test_jit_deferred_compiles_when_budget_is_spent(define_deferred, monkeypatch):
    clock = iter([0.0, 40.0, 40.0, 80.0])
    monkeypatch.setattr(jit.time, "thread_time", lambda: next(clock))
    function = define_deferred()
    assert [is_compiled_call(function, 1) for _ in range(3)] == [False, False, True]


@requires_jit
def test_jit_deferred_loads_cached_code_for_small_arguments(define_deferred, monkeypatch):
    jit.require_compilation()
    assert is_compiled_call(define_deferred(), 1)
    monkeypatch.setattr(jit, "interpreter_budget_seconds", 60.0)
    assert is_compiled_call(define_deferred(), 1)
