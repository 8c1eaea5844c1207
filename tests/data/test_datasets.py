"""The bundled datasets have the published shapes, labels and missing values."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from rf_teach.data import datasets

# loader: shape, target, size of the largest class (None for regression), missing values
DATASETS = {
    "weather": ((14, 5), "play", 9, 0),
    "watermelon": ((17, 10), "ripe", 9, 0),
    "penguins": ((344, 8), "species", 152, 19),
    "votes": ((435, 17), "party", 267, 392),
    "cars": ((398, 9), "mpg", None, 6),
    "titanic": ((1309, 14), "survived", 809, 3855),
    "vinho_verde": ((5318, 13), "verdict", 5082, 0),
    "iris": ((150, 5), "species", 50, 0),
    "wine": ((178, 14), "cultivar", 71, 0),
    "breast_cancer": ((569, 31), "diagnosis", 357, 0),
    "digits": ((1797, 65), "digit", 183, 0),
    "diabetes": ((442, 11), "progression", None, 0),
}


@pytest.mark.parametrize("name", DATASETS)
def test_loader_returns_published_shape_target_and_missing_count(name):
    shape, target, largest_class_size, n_missing = DATASETS[name]
    table = getattr(datasets, name)()
    assert (table.shape, table.columns[-1], table.isna().sum().sum()) == (shape, target, n_missing)
    assert all(column.isidentifier() for column in table)
    assert table[target].notna().all()
    if largest_class_size is None:
        assert table[target].dtype == float
    else:
        assert {type(label) for label in table[target]} == {str}
        assert table[target].value_counts().max() == largest_class_size


@pytest.mark.parametrize("name", ["weather", "ages", "iris"])
def test_loader_returns_independent_copy(name):
    table = getattr(datasets, name)()
    original = table.copy()
    table.iloc[0] = table.iloc[-1]
    assert_frame_equal(getattr(datasets, name)(), original)


def test_weather_variants_agree_on_common_columns():
    categorical = datasets.weather()
    numeric = datasets.weather(numeric=True)
    assert categorical.windy.dtype == bool
    assert numeric.temperature.head(3).tolist() == [85, 80, 83]
    assert_frame_equal(
        categorical[["outlook", "windy", "play"]], numeric[["outlook", "windy", "play"]]
    )


def test_watermelon_languages_have_same_structure():
    english = datasets.watermelon()
    chinese = datasets.watermelon("zh")
    assert chinese.columns[-1] == "好瓜"
    for en, zh in zip(english, chinese, strict=True):
        assert pd.factorize(english[en])[0].tolist() == pd.factorize(chinese[zh])[0].tolist()


@pytest.mark.parametrize(
    "table, n_rows, low, high",
    [
        (datasets.ages(), 1000, 18, 29),
        (datasets.ages(3, n=2000, low=20, high=79), 2000, 20, 79),
        (datasets.age_pairs(), 144, 18, 29),
    ],
)
def test_ages_label_follows_difference(table, n_rows, low, high):
    assert (list(table), len(table)) == (["age1", "age2", "diff", "label"], n_rows)
    assert set(table.age1) == set(table.age2) == set(range(low, high + 1))
    assert table["diff"].equals(table.age1 - table.age2)
    assert table.label.equals(table["diff"].between(0, 5))


def test_ages_are_reproducible_and_age_pairs_are_unique():
    assert datasets.ages().iloc[0].tolist() == [21, 24, -3, False]
    assert datasets.ages(0).equals(datasets.ages(0))
    assert not datasets.ages(0).equals(datasets.ages(1))
    assert not datasets.age_pairs().duplicated().any()


def test_cars_have_every_model_year_and_diabetes_is_unscaled():
    assert set(datasets.cars().year) == set(range(1970, 1983))
    assert datasets.diabetes().age[0] == 59


def test_titanic_boat_leaks_target():
    table = datasets.titanic()
    assert (table.boat.notna() == (table.survived == "yes")).mean() > 0.97


def test_vinho_verde_has_no_duplicates():
    assert not datasets.vinho_verde().drop(columns=["colour", "verdict"]).duplicated().any()


@pytest.mark.parametrize(
    "name, options, message",
    [
        ("ages", {"high": 79}, "seed must be given"),
        ("ages", {"seed": 0, "n": 0}, "n must be an int >= 1"),
        ("age_pairs", {"low": 30}, "high must be an int >= 30"),
        ("watermelon", {"language": "fr"}, "'en' or 'zh'"),
    ],
)
def test_loader_error_names_invalid_parameter(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(datasets, name)(**options)
