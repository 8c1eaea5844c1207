"""Errors and warnings from the calls that lessons make are in the edition's language."""

import ast
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import rf_teach as rf

PACKAGE_DIRECTORY = Path(rf.__file__).parent
SOURCE_GLOBS = ["data/*.py", "trees/**/*.py", "forests/*.py", "diagrams/*.py", "plots/*.py"]
SOURCE_GLOBS += ["display/*.py", "widgets/*.py", "course/explorers/*.py"]
SOURCE_PATHS = sorted(path for pattern in SOURCE_GLOBS for path in PACKAGE_DIRECTORY.glob(pattern))
TRANSLATING_FUNCTIONS = {"tr", "tr_in", "tr_plural", "translatable"}
# By function, the index of the argument that is shown to the user.
MESSAGE_ARGUMENTS = {"warnings.warn": 0, "check_parameter": 3, "self._validate_parameter": 2}
CHINESE_PATTERN = re.compile("[\u4e00-\u9fff]")
ENGLISH_PATTERN = re.compile(r"\b(must|Got|should|is|are|the|not|or)\b")


def iter_untranslated_strings(expression, assignments):
    """Yield the string literals with words that `expression` uses without translating them."""
    match expression:
        case ast.Call(func=ast.Name(id=name), keywords=keywords) if name in TRANSLATING_FUNCTIONS:
            for keyword in keywords:
                texts = iter_untranslated_strings(keyword.value, assignments)
                yield from (text for text in texts if " " in text.strip())
        case ast.Constant(value=str(text)):
            is_identifier = text.isidentifier() and "_" in text
            if re.search("[A-Za-z]{2}", text) and not is_identifier:
                yield text
        case ast.Name(id=name):
            others = {key: values for key, values in assignments.items() if key != name}
            for value in assignments.get(name, []):
                yield from iter_untranslated_strings(value, others)
        case _:
            for child in ast.iter_child_nodes(expression):
                yield from iter_untranslated_strings(child, assignments)


def find_untranslated_messages(source):
    messages = []
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef):
            continue
        assignments = {}
        expressions = []
        for node in ast.walk(function):
            match node:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    assignments.setdefault(name, []).append(value)
                case ast.Raise(exc=exception) if exception:
                    expressions.append(exception)
                case ast.Call(func=callee, args=args) if ast.unparse(callee) in MESSAGE_ARGUMENTS:
                    expressions.append(args[MESSAGE_ARGUMENTS[ast.unparse(callee)]])
        for expression in expressions:
            messages += iter_untranslated_strings(expression, assignments)
    return messages


@pytest.mark.parametrize(
    "path", SOURCE_PATHS, ids=lambda path: path.relative_to(PACKAGE_DIRECTORY).as_posix()
)
def test_messages_go_through_tr(path):
    assert find_untranslated_messages(path.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize("name", MESSAGE_ARGUMENTS)
def test_message_arguments_name_functions_in_use(name):
    """A renamed function would otherwise go unchecked."""
    assert any(f"{name}(" in path.read_text(encoding="utf-8") for path in SOURCE_PATHS)


@pytest.mark.parametrize(
    "statement",
    [
        "raise ValueError('bad value')",
        "raise ValueError(f'bad {x}')",
        "message = 'bad value'; warnings.warn(message)",
        "allowed = f'at most {n}'; check_parameter('x', x, False, allowed)",
        "raise ValueError(tr('Got {x}.', x='a bad value'))",
    ],
)
def test_find_untranslated_messages_detects(statement):
    assert len(find_untranslated_messages(f"def function(): {statement}")) == 1


@pytest.fixture(scope="module")
def namespace():
    penguins = rf.datasets.penguins().dropna()
    X = penguins.drop(columns="species")
    y = penguins["species"]
    tree = rf.CARTClassifier(max_depth=2).fit(X, y)
    forest = rf.RandomForestClassifier(3, random_state=0).fit(X, y)
    names = {"rf": rf, "np": np, "DecisionTreeClassifier": DecisionTreeClassifier}
    return names | {"X": X, "y": y, "tree": tree, "forest": forest, "mass": X["body_mass_g"]}


def assert_fails_in_chinese(call):
    rf.set_language("zh")
    try:
        expected = ValueError, TypeError, AttributeError, UserWarning
        with warnings.catch_warnings(action="error"), pytest.raises(expected) as caught:
            call()
    finally:
        rf.set_language("en")
    message = str(caught.value)
    assert CHINESE_PATTERN.search(message), message
    assert not ENGLISH_PATTERN.search(message), message


@pytest.mark.parametrize("value", [-3, "wrong", [1]], ids=str)
@pytest.mark.parametrize(
    "name",
    [name for name in rf.__all__ if name.endswith(("Classifier", "Regressor"))],
)
def test_invalid_parameter_fails_in_chinese(namespace, name, value):
    X = namespace["X"][["island"]]
    y = namespace["y" if name.endswith("Classifier") else "mass"]
    for parameter in getattr(rf, name)().get_params():
        if (parameter, value) != ("n_jobs", -3):  # valid: all cores but two
            model = getattr(rf, name)(**{parameter: value})
            assert_fails_in_chinese(lambda model=model: model.fit(X, y))


CHANGED_CELLS = """
rf.RandomForestClassifier(max_features=100).fit(X, y)
rf.RandomForestClassifier(class_weight={"Emperor": 2}).fit(X, y)
rf.RandomForestClassifier(bootstrap=False, oob_score=True).fit(X, y)
rf.CARTClassifier().predict(X)
rf.CARTClassifier().fit(X, "species")
rf.CARTClassifier().fit(X, X)
rf.CARTClassifier().fit(X, y[:10])
rf.CARTClassifier().fit(X, y.sort_values(ascending=False))
rf.CARTClassifier().fit(X, y.mask(y == "Adelie"))
rf.CARTClassifier().fit(X, X["bill_length_mm"])
rf.CARTClassifier().fit(X["island"], y)
rf.CARTClassifier().fit(X[:0], y[:0])
rf.CARTClassifier().fit(X[["sex", "sex"]], y)
rf.CARTRegressor().fit(X, y)
rf.ID3Classifier().fit(X, y)
rf.ID3Classifier().fit(X[["sex"]].mask(X == "male"), y)
tree.predict(X.drop(columns="island"))
tree.predict([1, 2])
tree.predict([[1, 2]])
tree.predict([])
tree.predict(X.assign(bill_length_mm="long"))
tree.predict(X.assign(bill_length_mm=np.inf))
tree.predict(X.assign(island="Atlantis"))
tree.score(X, y + "s")
forest.head(100)
forest.oob_score_
forest.staged_error(X[:9], y[:9], oob=True)
rf.entropy(X)
rf.entropy(0.5)
rf.gini([1, None])
rf.information_gain(X["island"][:5], y)
rf.cp_table(forest, X, y)
rf.cp_table(tree, X, y, cv=1)
rf.cp_table(tree, X, y, cv=2.5)
rf.cp_table(tree, X, y, cv="ten")
rf.cp_table(tree, X, y, random_state=-1)
rf.bias_variance(tree, np.sin)
rf.bias_variance(rf.CARTRegressor(), np.sin)
rf.bias_variance(rf.CARTRegressor(), np.sin, noise=-1)
rf.bias_variance(rf.CARTRegressor(), np.sin, seed=-1)
rf.draw_tree(forest)
rf.draw_tree(rf.CARTClassifier)
rf.draw_tree(DecisionTreeClassifier())
rf.draw_tree(tree, node=99)
rf.draw_tree(tree, splits=[99])
rf.draw_tree(tree, direction="up")
rf.draw_tree(tree).save("tree.gif")
rf.split_table(tree, X[:9], y[:9])
rf.explain(tree, X)
rf.explain(forest, X.iloc[0], "Emperor")
rf.source("trees.nothing")
rf.plot.contributions(forest, X.iloc[0], most=0)
rf.plot.points(X, y)
rf.plot.surface(tree, X, y)
rf.plot.steps(tree, X["island"], mass)
rf.plot.age_plane(tree)
rf.plot.age_plane(rf.CARTClassifier())
rf.plot.bars({})
rf.plot.bars(y)
rf.plot.curves(y)
rf.plot.histogram(y)
rf.datasets.watermelon("fr")
rf.datasets.ages(n=10)
rf.datasets.ages(0, low=30, high=20)
rf.explore.forest(X)
rf.explore.forest(X, y, tree)
rf.explore.playground("square")
"""


@pytest.mark.parametrize("cell", CHANGED_CELLS.strip().splitlines())
def test_changed_cell_fails_in_chinese(namespace, cell):
    assert_fails_in_chinese(lambda: eval(cell, namespace))
