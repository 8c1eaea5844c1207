"""`rf.node_table` and `rf.split_table`."""

import pandas as pd
import pytest

import rf_teach as rf


def test_node_table_counts_are_additive_and_match_apply():
    X = rf.datasets.penguins()
    y = X.pop("species").replace("Adelie", "depth")  # A class named like a column of the table.
    model = rf.CARTClassifier(max_depth=3).fit(X, y)
    table = rf.node_table(model)
    assert table.groupby("parent").weight.sum().tolist() == table.weight[~table.leaf].tolist()
    assert table.filter(regex="^n_").sum(axis=1).tolist() == table.weight.tolist()
    assert table.n_depth[0] == 152
    assert table.depth[0] == 0
    assert table.feature.isna().tolist() == table.leaf.tolist()
    assert table.prediction[model.apply(X)].tolist() == model.predict(X).tolist()
    assert "bill_depth_mm >" in table.surrogates[0]


def test_split_table_matches_textbook_gains():
    X = rf.datasets.weather()
    y = X.pop("play")
    model = rf.ID3Classifier().fit(X, y)
    table = rf.split_table(model, X, y)
    assert table.gain.round(4).tolist() == [0.2467, 0.0292, 0.1518, 0.0481]
    assert table.split["outlook"] == "overcast | rainy | sunny"
    assert not table.tied.any()
    for node, feature in rf.node_table(model).feature.dropna().items():
        assert rf.split_table(model, X, y, node).query("chosen").index.tolist() == [feature]


@pytest.mark.parametrize("model", [rf.ID3Classifier(), rf.C45Classifier(), rf.CARTRegressor()])
def test_split_table_marks_tied_features(model):
    X = pd.DataFrame({"a": list("xxyy"), "b": list("xxyy"), "c": list("xyxy")})
    y = [0, 0, 1, 1]
    table = rf.split_table(model.fit(X, y), X, y)
    assert table.tied.tolist() == [True, True, False]
    assert table.chosen.sum() == 1
