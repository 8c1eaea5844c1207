"""Translating the strings and comments of a code cell."""

import ast

import nbformat
import pytest
from translating import lessons
from translating.code import is_string, translate_code
from translating.messages import LITERAL

LESSON_PATHS = [path for path in lessons.get_source_paths().values() if path.suffix == ".ipynb"]


def add_special_characters(message):
    """A translation that needs escaping wherever the checks allow that."""
    prefix = "译" if message.context == LITERAL else '"译\\'
    return prefix + message.english


def dump_without_strings(source):
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, ast.JoinedStr):
            node.values = [part for part in node.values if not is_string(part)]
        elif is_string(node):
            node.value = ""
            node.kind = None
    return ast.dump(module)


def test_translate_code_keeps_literals_equal_and_reorders_fields():
    chinese = {"best cut": "最佳", "{0} of {1}": '{1} 的"{0}"', "one\ntwo": "一二", "why": "为何"}
    source = """# one\n# two\nx = {"≤": 1, "best cut": 0.5}  # why\n"""
    source += """y = f"{x['best cut']:.0%} of {9}" """
    translated = translate_code(source, lambda message: chinese[message.english])
    namespace = {}
    exec(translated, namespace)
    assert namespace["y"] == '9 的"50%"'
    assert translated.startswith('# 一二\nx = {"≤": 1, "最佳": 0.5}  # 为何\n')


def test_translate_code_keeps_backslash_in_docstring():
    translated = translate_code('"""Some words."""', lambda message: "甲\\n乙\n丙")
    assert ast.literal_eval(translated) == "甲\\n乙\n丙"


@pytest.mark.parametrize("path", LESSON_PATHS, ids=lambda path: path.stem)
def test_translate_code_changes_only_strings_of_lesson(path):
    for cell in nbformat.read(path, as_version=4).cells:
        if cell.cell_type == "code":
            assert translate_code(cell.source, lambda message: message.english) == cell.source
            translated = translate_code(cell.source, add_special_characters)
            assert dump_without_strings(translated) == dump_without_strings(cell.source)
