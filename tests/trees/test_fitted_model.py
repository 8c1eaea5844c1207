"""`get_fitted_model` describes each supported estimator, and every view accepts its result."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rf_teach as rf
from rf_teach.trees.fitted_model import get_fitted_model

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.integers(0, 4, (60, 3)), columns=list("abc"))
Y = RNG.integers(5, 8, 60)


@pytest.mark.parametrize(
    ("estimator", "aggregation", "n_trees"),
    [
        (rf.ID3Classifier(), "single_tree", 1),
        (rf.C45Classifier(), "single_tree", 1),
        (rf.CARTRegressor(), "single_tree", 1),
        (DecisionTreeClassifier(random_state=0), "single_tree", 1),
        (DecisionTreeRegressor(random_state=0), "single_tree", 1),
        (rf.RandomForestRegressor(1, random_state=0), "mean", 1),
        (rf.RandomForestClassifier(3, random_state=0), "mean", 3),
        (rf.RandomForestClassifier(3, voting="hard", random_state=0), "hard_voting", 3),
    ],
    ids=str,
)
def test_get_fitted_model_matches_estimator(estimator, aggregation, n_trees):
    model = get_fitted_model(estimator.fit(X, Y))
    assert model.aggregation == aggregation
    assert len(model.trees) == n_trees
    assert model.schema.names == ["a", "b", "c"]
    assert model.is_sklearn == type(estimator).__module__.startswith("sklearn.")
    assert model.is_classifier == is_classifier(estimator)
    assert model.classes.tolist() == ([5, 6, 7] if model.is_classifier else [])
    expected = estimator.predict_proba(X) if model.is_classifier else estimator.predict(X)[:, None]
    np.testing.assert_allclose(model.predict_encoded(model.encode(X)), expected, atol=1e-8)


def test_get_fitted_model_reads_voting_set_after_fit():
    forest = rf.RandomForestClassifier(2).fit(X, Y)
    assert get_fitted_model(forest.set_params(voting="hard")).aggregation == "hard_voting"
    with pytest.raises(ValueError, match="voting"):
        get_fitted_model(forest.set_params(voting="loud"))


@pytest.mark.parametrize(
    "view",
    [
        lambda model: rf.draw_tree(model, row=X.iloc[0]).dot,
        rf.export_text,
        rf.export_rules,
        lambda model: rf.node_table(model).to_csv(),
        lambda model: rf.split_table(model, X, Y).to_csv(),
        lambda model: rf.explain(model, X.iloc[0]),
        lambda model: rf.contributions(model, X).to_csv(),
    ],
)
def test_view_of_fitted_model_equals_view_of_estimator(view):
    estimator = rf.CARTClassifier(max_depth=2).fit(X, Y)
    assert view(get_fitted_model(estimator)) == view(estimator)
