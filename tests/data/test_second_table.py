"""A target or test table that differs from training gives the right result, or a message."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import rf_teach as rf

pytestmark = pytest.mark.filterwarnings("error")

FOREST = rf.RandomForestClassifier(5, random_state=0)
CLASSIFIERS = [rf.ID3Classifier(), rf.C45Classifier(), rf.CARTClassifier(), FOREST]
each_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda m: type(m).__name__)
Y = [0, 1] * 10


def make_feature(values):
    return pd.DataFrame({"x": list(values) * 10})


@each_classifier
def test_ordered_target_scores_like_text_labels(model):
    X = make_feature([10, 90])
    y = pd.cut(X["x"], [-1, 50, 200], labels=["Low", "High"])
    assert clone(model).fit(X, y).classes_.tolist() == ["High", "Low"]
    assert cross_val_score(model, X, y, cv=2, scoring="roc_auc").tolist() == [1, 1]
    assert cross_val_score(model, X, y, cv=2, scoring="neg_log_loss") == pytest.approx(0)
    for target in (y, pd.cut(X["x"], 2), pd.cut(X["x"], 2, labels=[2.5, 1.5])):
        assert clone(model).fit(X, target).score(X, target) == 1


def test_older_model_with_unsorted_classes_predicts_and_scores():
    model = rf.CARTClassifier().fit(make_feature("ab"), Y)
    model.classes_ = np.array(["Low", "High"], dtype=object)
    assert model.predict(make_feature("ab")).tolist() == ["Low", "High"] * 10
    assert model.score(make_feature("ab"), ["Low", "High"] * 10) == 1


@pytest.mark.parametrize("model", [FOREST, rf.CARTRegressor()])
def test_fit_and_score_raise_on_reordered_index(model):
    X = make_feature("ab")
    y = pd.Series(Y)
    model = clone(model).fit(X, y)
    reversed_data = y[::-1]
    for method in (model.fit, model.score):
        with pytest.raises(ValueError, match=r"y\.loc\[X\.index\].*y\.to_numpy\(\)"):
            method(X, reversed_data)
    assert model.score(X, reversed_data.loc[X.index]) == 1
    assert model.score(X, reversed_data.to_numpy()) <= 0
    assert model.score(X, y.set_axis(range(5, 25))) == 1  # other labels: paired by position


@pytest.mark.parametrize(
    "training_values, test_values",
    [
        (["no", "yes"], ["NO", " Yes "]),
        ([False, True], ["false", "TRUE"]),
        (["FALSE", "TRUE"], [False, True]),
        ([False, True], [0, 1]),
        (["0", "1"], [0, 1.0]),
        (["007", "012"], [7, "12.0"]),
        (["a b", "Ａ"], ["A\xa0 B", "a"]),
        (["01", "1"], ["01", 1]),
    ],
)
def test_other_spelling_matches_category_and_class(training_values, test_values):
    model = clone(FOREST).fit(make_feature(training_values), training_values * 10)
    assert model.predict(make_feature(test_values)).tolist() == training_values * 10
    assert model.score(make_feature(test_values), test_values * 10) == 1
    assert model.staged_error(make_feature(test_values), test_values * 10)[-1] == 0


def test_ambiguous_spelling_matches_no_category():
    model = rf.CARTClassifier().fit(make_feature(["us", "US"]), Y)
    np.testing.assert_array_equal(model.encode([["us"], ["US"], ["Us"]]).ravel(), [1, 0, np.nan])


@each_classifier
def test_warning_names_feature_with_no_matching_category(model):
    model = clone(model).fit(make_feature(["no", "yes"]), Y)
    with pytest.warns(UserWarning, match="'x' contains 'n', 'y'.*contained 'no', 'yes'"):
        model.predict(make_feature("ny"))
    assert len(model.predict(make_feature(["maybe", "yes"]))) == 20  # one new category is ordinary


@each_classifier
@pytest.mark.parametrize("n_categories", [2, 10, 12, 100])
def test_unmatched_feature_warns_for_any_number_of_categories(model, n_categories):
    codes = np.arange(5 * n_categories) % n_categories
    model = clone(model).fit(pd.DataFrame({"x": [f"old {code}" for code in codes]}), codes % 2)
    with pytest.warns(UserWarning, match="'x' contains 'new 0'.*No category matches"):
        model.predict(pd.DataFrame({"x": [f"new {code}" for code in codes]}))


@pytest.mark.filterwarnings("error")
def test_unmatched_feature_is_expected_if_training_values_rarely_recur():
    names = [f"name {index}" for index in range(600)]
    model = rf.CARTClassifier().fit(pd.DataFrame({"x": ["name 0", *names[:499]]}), [0, 1] * 250)
    assert len(model.predict(pd.DataFrame({"x": names[500:]}))) == 100


def test_score_raises_or_warns_on_unmatched_labels():
    X = make_feature("ab")
    model = clone(FOREST).fit(X, ["<=50K", ">50K"] * 10)
    for method in (model.score, model.staged_error):
        with pytest.raises(ValueError, match=r"'>50K\.' match none.*'>50K'"):
            method(X, ["<=50K.", ">50K."] * 10)
        with pytest.warns(UserWarning, match=r"'>50K\.' match none"):
            method(X, ["<=50K", ">50K."] * 10)
    y_with_rare_class = ["<=50K", ">50K"] * 9 + ["<=50K", "unpaid"]
    assert model.score(X, y_with_rare_class) == 0.95
    assert model.score(X, y_with_rare_class, sample_weight=[1] * 19 + [0]) == 1


@pytest.mark.parametrize(
    "library, constructor_name",
    [("polars", "DataFrame"), ("pyarrow", "table"), ("pyarrow", "record_batch")],
)
def test_polars_and_arrow_features_keep_their_names(library, constructor_name):
    make_frame = getattr(pytest.importorskip(library), constructor_name)
    days = pd.date_range("2024-01-01", periods=4, tz="Asia/Shanghai").to_pydatetime().tolist()
    columns = {"n": [1, None, 3, 4], "s": ["a", "b", None, "a"], "b": [True, None, False, True]}
    columns |= {"day": days, "f": [0.5, 1.5, 2.5, 3.5]}
    table = pd.DataFrame(columns)
    y = make_frame({"y": list("pqpq")})["y"]
    expected = rf.CARTClassifier().fit(table, list("pqpq")).encode(table)
    model = rf.CARTClassifier().fit(make_frame(columns), y)
    reversed_data = make_frame(dict(reversed(columns.items())))
    assert model.feature_names_in_.tolist() == list(columns)
    np.testing.assert_array_equal(model.encode(reversed_data), expected)
    assert model.score(reversed_data, y) == 1


@each_classifier
def test_classifier_raises_on_thousands_of_numeric_classes(model):
    prices = np.arange(5000) * 7
    with pytest.raises(ValueError, match="5,000 different.*200.*use (CART|RandomForest)Regressor"):
        clone(model).fit(prices[:, None] % 3, prices)


def test_fit_accepts_class_counts_up_to_the_limits():
    def fit_stump(y):
        return rf.CARTClassifier(max_depth=1).fit(np.zeros((len(y), 1)), y)

    assert len(fit_stump(np.arange(200)).classes_) == 200
    assert len(fit_stump(np.arange(1000).astype(str)).classes_) == 1000
    for y in (np.arange(201.0), np.arange(1001).astype(str)):
        with pytest.raises(ValueError, match="different values"):
            fit_stump(y)
