"""The manual agrees with the package: its examples, names, signatures, paths and links."""

import ast
import inspect
import re
from functools import reduce
from pathlib import Path

import pytest

import rf_teach as rf

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("README*.md")])
REFERENCE = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)


def read_page(path):
    return path.read_text(encoding="utf-8")


def run_examples(text):
    variables = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), variables)
    return variables


def get_section(heading):
    return REFERENCE.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def list_anchors(path):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", read_page(path)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_reference_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(REFERENCE)
    expected = {"tree.svg", "surface.png", "penguins.xlsx"}
    assert {path.name for path in tmp_path.iterdir()} == expected


def test_project_examples_run():
    variables = run_examples(read_page(ROOT / "docs/projects.md"))
    assert len(variables["study"].new) == len(variables["test"])


def test_reference_names_everything_in_rf():
    models = re.findall(r"^\| `(\w+)\(", get_section("Models"), re.MULTILINE)
    documented = {*re.findall(r"\brf\.(\w+)", REFERENCE), *models}
    assert set(rf.__all__) - documented <= {"trees", "forests"}


def test_reference_lists_exactly_the_explorers():
    rows = re.findall(r"^\| \d.*", get_section("Explorers"), re.MULTILINE)
    documented = set(re.findall(r"(?:\||[,;]) `(\w+)`", "\n".join(rows)))
    assert documented == set(rf.explore.__all__)


@pytest.mark.parametrize(
    "signature", re.findall(r"^\| `((?:rf\.\w+|[A-Z]\w+)\(.*?\))`", REFERENCE, re.MULTILINE)
)
def test_reference_table_gives_the_real_defaults(signature):
    call = ast.parse(signature.replace(", ...)", ")")).body[0].value
    name = ast.unparse(call.func).removeprefix("rf.")
    parameters = inspect.signature(getattr(rf, name)).parameters
    for keyword in call.keywords:
        default = parameters[keyword.arg].default
        if default is not inspect.Parameter.empty:
            assert ast.literal_eval(keyword.value) == default


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_page_names_only_what_exists(path):
    text = read_page(path)
    for name in re.findall(r"\brf((?:\.\w+)+)", text):
        reduce(getattr, name.split(".")[1:], rf)  # Raises AttributeError for a stale name.
    files = {f"/{file.as_posix()}" for file in ROOT.glob("[!.]*/**/*.py")} | {"/run.py"}
    for name in re.findall(r"(?<![\w./*-])((?:\w+/)*\w+\.py)\b", text):
        is_example = "NN" in name or name.startswith(("my_", "opt/", "srv/"))
        assert is_example or any(file.endswith(f"/{name}") for file in files), name


@pytest.mark.parametrize("path", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_page_links_resolve(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_page(path)):
        destination = path.parent / target if target else path
        assert destination.exists()
        assert not anchor or anchor in list_anchors(destination)


@pytest.mark.parametrize("namespace", [rf, rf.explore, rf.classroom])
def test_misspelled_public_name_gets_a_suggestion(namespace):
    name = namespace.__all__[0]
    with pytest.raises(AttributeError, match=f"Did you mean '{name}'"):
        getattr(namespace, name[:-1])
