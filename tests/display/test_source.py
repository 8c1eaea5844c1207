"""`rf.source` lists exactly the requested definition.

Expected listings are parsed from the files, so they do not depend on `inspect` as `rf.source` does.
"""

import ast
import inspect
import re
from pathlib import Path
from textwrap import dedent
from xml.etree import ElementTree

import pytest

import rf_teach as rf
from rf_teach.launch.copies import LESSONS, list_originals, read_sources
from rf_teach.migrations import SOURCE_NAMES
from rf_teach.trees import id3, routing
from rf_teach.trees.tree import Tree

PACKAGE_DIRECTORY = Path(rf.__file__).parent


def read_definition(module_name, qualified_name):
    """Return the source of a definition, with its decorators, from the module's file."""
    path = PACKAGE_DIRECTORY / f"{module_name.replace('.', '/')}.py"
    text = path.read_text(encoding="utf-8")
    node = ast.parse(text)
    for name in qualified_name.split("."):
        (node,) = [child for child in node.body if getattr(child, "name", None) == name]
    first_line = min(part.lineno for part in [node, *node.decorator_list])
    return dedent("\n".join(text.splitlines()[first_line - 1 : node.end_lineno]))


def read_listing(module_name, *qualified_names):
    definitions = [read_definition(module_name, name) for name in qualified_names]
    return f"# rf_teach/{module_name.replace('.', '/')}.py\n" + "\n\n\n".join(definitions)


@pytest.mark.parametrize(
    ("argument", "module_name", "qualified_name"),
    [
        ("trees.id3.build_id3_tree", "trees.id3", "build_id3_tree"),
        ("rf_teach.trees.id3.build_id3_tree", "trees.id3", "build_id3_tree"),
        (id3.build_id3_tree, "trees.id3", "build_id3_tree"),
        ("trees.routing.evaluate_rule", "trees.routing", "evaluate_rule"),  # Compiled.
        (routing.evaluate_rule, "trees.routing", "evaluate_rule"),
        ("trees.tree.Tree", "trees.tree", "Tree"),
        ("trees.tree.Tree.risk", "trees.tree", "Tree.risk"),  # A property.
        (Tree.risk, "trees.tree", "Tree.risk"),
        ("entropy", "trees.impurity", "entropy"),  # Re-exported by the package.
    ],
)
def test_source_lists_exactly_the_definition(argument, module_name, qualified_name):
    assert str(rf.source(argument)) == read_listing(module_name, qualified_name)


def test_source_lists_whole_module():
    text = Path(id3.__file__).read_text(encoding="utf-8")
    assert str(rf.source("trees.id3")) == f"# rf_teach/trees/id3.py\n{text.rstrip()}"


def test_source_groups_definitions_by_file_in_argument_order():
    listing = rf.source(routing.select_branch, routing.evaluate_rule, id3.build_id3_tree)
    first_file = read_listing("trees.routing", "select_branch", "evaluate_rule")
    second_file = read_listing("trees.id3", "build_id3_tree")
    assert str(listing) == f"{first_file}\n\n\n{second_file}"


@pytest.mark.parametrize("prefix", ["", "trees.", "trees.absent.", "trees.routing."])
@pytest.mark.parametrize(
    ("module_name", "function_name"),
    [("trees.id3", "build_id3_tree"), ("course.exercises.lesson_05", "best_split")],
)
def test_source_raises_for_function_defined_in_another_module(prefix, module_name, function_name):
    assert f"def {function_name}(" in read_definition(module_name, function_name)
    with pytest.raises(ValueError, match=f"nothing named '{prefix}{function_name}'"):
        rf.source(prefix + function_name)


@pytest.mark.parametrize("name", ["trees.id4", "trees.id3.", "not a name", ""])
def test_source_raises_for_unknown_name(name):
    with pytest.raises(ValueError, match=f"nothing named {name!r}"):
        rf.source(name)


@pytest.mark.parametrize("arguments", [[len], [3], [dedent], ["trees.id3.np"], []])
def test_source_raises_for_object_not_defined_in_package(arguments):
    with pytest.raises(TypeError, match="rf.source"):
        rf.source(*arguments)


def test_lessons_pass_current_names_to_source():
    paths = [LESSONS / name for name in list_originals("en") if name.endswith(".ipynb")]
    code = "\n".join(source for path in paths for source in read_sources(path))
    arguments = " ".join(re.findall(r"rf\.source\(([^)]*)\)", code))
    names = re.findall(r"""["']([\w.]+)["']""", arguments)
    assert len(names) > 10
    for name in names:
        assert SOURCE_NAMES.get(name, name) == name
        assert str(rf.source(name)) == read_listing(*name.rsplit(".", 1))


def test_source_html_is_highlighted_and_has_exact_text():
    bundle = rf.source(routing.evaluate_rule, routing.select_branch)._repr_mimebundle_()
    heading, code = ElementTree.fromstring(bundle["text/html"])
    text = f"# {heading.text}\n{''.join(code.itertext())}"
    assert "<" in text  # Otherwise escaping is not tested.
    assert text == read_listing("trees.routing", "evaluate_rule", "select_branch")
    assert len({span.get("style") for span in code}) >= 4


def test_source_fingerprint_changes_only_with_source(monkeypatch):
    def get_plain_text():
        return rf.source(id3.build_id3_tree)._repr_mimebundle_()["text/plain"]

    original_text = get_plain_text()
    assert get_plain_text() == original_text
    edited_source = inspect.getsource(id3.build_id3_tree).replace("return", "raise ", 1)
    monkeypatch.setattr(inspect, "getsource", lambda definition: edited_source)
    assert get_plain_text() != original_text
