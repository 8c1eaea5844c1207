"""A test table is matched by name, never trained on, and saved on a sheet of its own."""

import io

import numpy as np
import pandas as pd
import pytest

import rf_teach as rf

pytestmark = pytest.mark.filterwarnings("error")


def make_table(seed, row_count=120):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": 9_000_000_000 + np.arange(row_count),
            "x": rng.normal(size=row_count).round(2),
            "code": rng.choice(["007", "12", "A1", "B2", "C3", "D4"], row_count),
            "paid": rng.random(row_count) < 0.5,
            "day": pd.Timestamp("2024") + pd.to_timedelta(rng.integers(0, 99, row_count), "D"),
            "y": rng.choice(["a", "b"], row_count),
        }
    )


def round_trip(table):
    return rf.read_table(io.BytesIO(table.to_csv(index=False).encode()))


@pytest.mark.parametrize("seed", range(8))
def test_two_files_join_to_the_table_that_they_were_cut_from(seed):
    rng = np.random.default_rng(seed)
    table = make_table(seed)
    table.loc[100:, "code"] = "12"  # Alone, the test file's column reads as numbers.
    empty_name = rng.choice(["x", "paid", "day"])
    table[empty_name] = table[empty_name].mask(table.index >= 100)
    test = table.tail(20)[rng.permutation(table.columns)]
    joined = rf.project.join_tables(round_trip(table.head(100)), round_trip(test))
    assert rf.describe_columns(joined).equals(rf.describe_columns(table))
    assert joined.to_csv(index=False) == table.to_csv(index=False)


def test_join_tables_keeps_declared_categories_and_their_order():
    grades = pd.CategoricalDtype(["low", "mid", "high"], ordered=True)
    train = pd.DataFrame({"grade": pd.Series(["low", "high"], dtype=grades)})
    joined = rf.project.join_tables(train, pd.DataFrame({"grade": ["mid", "High "]}))
    assert joined["grade"].dtype == grades
    assert joined["grade"].tolist() == ["low", "high", "mid", "high"]


def test_join_tables_names_the_cause_of_a_mismatch():
    with pytest.raises(ValueError, match="no column name in common"):
        rf.project.join_tables(make_table(0), pd.DataFrame({"ID": [1]}))
    with pytest.raises(ValueError, match="'x'.*unknown"):
        rf.project.join_tables(make_table(0), pd.DataFrame({"x": ["1.5", "unknown"]}))


@pytest.mark.parametrize("has_labels", [True, False])
def test_test_table_rows_are_predicted_in_order_and_never_scored_on_after_training(
    has_labels, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    table = make_table(0).set_index("id")
    table.iloc[0, -1] = None
    test = table.tail(30) if has_labels else table.tail(30).drop(columns="y")
    joined = rf.project.join_tables(table.head(90), test).query("x > -1.5")
    study = rf.project.Study(joined, "y")
    from_test = np.flatnonzero(joined.index.get_level_values(0) == "test").tolist()
    assert set(study.train.index).isdisjoint(from_test)
    assert (study.test.index.tolist() == from_test) == has_labels

    tree = study.Tree().fit(study.train[["x", "code"]], study.train["y"])
    predictions = pd.concat(
        [study.predictions(tree, study.test), study.predictions(tree, study.new)]
    )
    directory = rf.project.save_results(joined, predictions, [], {})
    sheet = pd.read_excel(directory / "predictions.xlsx", "test table", engine="openpyxl")
    expected = test.query("x > -1.5")
    assert sheet["id"].tolist() == expected.index.tolist()
    assert sheet["predicted y"].tolist() == tree.predict(expected).tolist()
    assert ("y" in sheet) == has_labels
