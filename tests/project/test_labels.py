"""A target's word that may mark a missing value is a question, and each answer works."""

import re

import pandas as pd
import pytest

import rf_teach as rf

AMBIGUOUS = [
    (["yes", "no", "NA"], "classes"),
    (["yes", "no", "?"], "classes"),
    (["1.5", "2.5", "3.5", "TBD"], "numbers"),
    ([1.5, 2.5, 3.5, "TBD"], "numbers"),
    (["0", "1", "n/a"], "classes"),
]


def make_table(labels):
    return pd.DataFrame({"x": range(20 * len(labels)), "y": labels * 20})


@pytest.mark.parametrize(("labels", "task"), AMBIGUOUS)
def test_each_suggested_statement_settles_an_ambiguous_label(labels, task):
    for build in rf.check_table, rf.project.Study:
        with pytest.raises(ValueError, match=f"in 20 of .* data row {len(labels)}") as error:
            build(make_table(labels), "y")
    assert repr(labels[-1]) in str(error.value)
    as_missing, as_class = re.findall(r"run (.*?\))\.(?: For|$)", str(error.value))

    table = make_table(labels)
    exec(as_missing, {"table": table, "pd": pd})
    study = rf.project.Study(table, "y")
    assert (len(study.new), study.task) == (20, task)

    table = make_table(labels)
    exec(as_class, {"table": table})
    study = rf.project.Study(table, "y")
    assert study.new.empty and study.known["y"].nunique() == len(labels)


@pytest.mark.parametrize(
    "labels", [["hard", "soft", "none"], ["+", "-"], ["0", "1", "2", "3+"], ["EU", "NA"]]
)
def test_labels_with_one_reading_are_classes(labels):
    assert set(rf.project.Study(make_table(labels), "y").known["y"]) == set(labels)


@pytest.mark.parametrize("task", ["classes", "numbers"])
@pytest.mark.parametrize("labels", [list(range(1, 11)), list(range(1, 12)), [0.5, 1.0, 1.5]])
def test_a_rating_takes_either_task(labels, task):
    study = rf.project.Study(make_table(labels), "y", task)
    tree = study.Tree().fit(study.train[["x"]], study.train["y"])
    assert study.measure in study.scores({"tree": tree})
    assert study.task == task and study.known["y"].nunique() == len(labels)
