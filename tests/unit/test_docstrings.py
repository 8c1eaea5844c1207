"""Every public function, class and method has a numpydoc docstring with all its parameters."""

import inspect
import re

import pytest

import rf_teach as rf
import rf_teach.exercises

NAMESPACES = {
    "rf": rf,
    "rf.datasets": rf.datasets,
    "rf.plot": rf.plot,
    "rf.explore": rf.explore,
    "rf.project": rf.project,
    "rf.classroom": rf.classroom,
    "rf_teach.exercises": rf_teach.exercises,
}
PARAMETERS_SECTION = re.compile(r"^Parameters\n-{10}\n(.*?)(?=^\w[\w ]*\n-{3,}|\Z)", re.M | re.S)


def is_ours(value):
    return callable(value) and getattr(value, "__module__", "").startswith("rf_teach.")


def list_public_names(namespace):
    """Return `__all__` or, for a module without it, the public functions that it defines."""
    if hasattr(namespace, "__all__"):
        return namespace.__all__
    return [
        name
        for name, value in inspect.getmembers(namespace, inspect.isfunction)
        if value.__module__ == namespace.__name__ and not name.startswith("_")
    ]


def iter_public_objects():
    for prefix, namespace in NAMESPACES.items():
        for name in list_public_names(namespace):
            if not is_ours(value := getattr(namespace, name)):
                continue
            yield pytest.param(value, id=f"{prefix}.{name}")
            if inspect.isclass(value) and namespace is not rf_teach.exercises:
                for method_name, method in inspect.getmembers(value, inspect.isfunction):
                    if is_ours(method) and not method_name.startswith("_"):
                        yield pytest.param(method, id=f"{prefix}.{name}.{method_name}")


def list_documented_parameters(docstring):
    section = PARAMETERS_SECTION.search(docstring)
    headings = re.findall(r"^(\S[^:\n]*)", section[1], re.M) if section else []
    return [name.strip(" *") for heading in headings for name in heading.split(",")]


@pytest.mark.parametrize("value", list(iter_public_objects()))
def test_docstring_lists_exactly_the_parameters(value):
    docstring = inspect.getdoc(value)
    assert docstring
    expected = set(inspect.signature(value).parameters) - {"self"}
    assert set(list_documented_parameters(docstring)) == expected


def test_list_documented_parameters_reads_only_the_parameters_section():
    docstring = (
        "Fit a model.\n\nParameters\n----------\nX, y : array\n    Uses z : a word.\n"
        "**options\n    More.\n\nReturns\n-------\nmodel : object\n"
    )
    assert list_documented_parameters(docstring) == ["X", "y", "options"]
