"""The course's datasets. Each loader returns a new DataFrame whose last column is the target.

Sources and licences are in docs/data.md.
"""

from pathlib import Path

import numpy as np
import pandas as pd
lazy from sklearn import datasets  # slow to import, and most loaders do not need it

from rf_teach.data.arguments import check_choice, check_integer, check_parameter, is_integer
from rf_teach.language import tr


def weather(numeric: bool = False) -> pd.DataFrame:
    """Load Quinlan's 14 days of weather. The target is `play`.

    Parameters
    ----------
    numeric : bool, default=False
        Give `temperature` and `humidity` as numbers instead of categories.
    """
    return _read_bundled_csv("weather_numeric" if numeric else "weather")


def watermelon(language: str = "en") -> pd.DataFrame:
    """Load Zhou's 17 watermelons. The target is `ripe` (好瓜).

    Parameters
    ----------
    language : {"en", "zh"}, default="en"
        The language of the column names and categories: English or Chinese.
    """
    check_choice("language", language, "en", "zh")
    return _read_bundled_csv(f"watermelon_{language}")


def ages(seed: int | None = None, n: int = 1000, low: int = 18, high: int = 29) -> pd.DataFrame:
    """Sample pairs of ages, `age1` and `age2`. The target `label` is 0 <= `diff` <= 5.

    Parameters
    ----------
    seed : int, optional
        The random seed. By default, load the fixed sample that R generates with seed 1; the other
        parameters must then keep their defaults.
    n : int, default=1000
        The number of pairs.
    low : int, default=18
        The minimum age.
    high : int, default=29
        The maximum age, inclusive.
    """
    if seed is None:
        if (n, low, high) != (1000, 18, 29):
            raise ValueError(
                tr(
                    "seed must be given to change n, low or high: without it, ages() is one fixed "
                    "table. Got seed=None. Use ages(seed=0, n={n}, low={low}, high={high}).",
                    n=n,
                    low=low,
                    high=high,
                )
            )
        return _read_bundled_csv("ages")
    check_integer("seed", seed, 0)
    check_integer("n", n, 1)
    generator = np.random.default_rng(seed)
    age1, age2 = generator.choice(_make_age_range(low, high), size=(2, n))
    return _label_ages(age1, age2)


def age_pairs(low: int = 18, high: int = 29) -> pd.DataFrame:
    """Return every pair of ages once, with the columns of `ages`.

    Parameters
    ----------
    low : int, default=18
        The minimum age.
    high : int, default=29
        The maximum age, inclusive.
    """
    years = _make_age_range(low, high)
    return _label_ages(np.repeat(years, len(years)), np.tile(years, len(years)))


def penguins() -> pd.DataFrame:
    """Load 344 Antarctic penguins, with missing values. The target `species` has three classes."""
    return _read_bundled_csv("penguins")


def votes() -> pd.DataFrame:
    """Load 16 votes (yes, no or missing) of 435 US representatives in 1984. Target: `party`."""
    return _read_bundled_csv("votes")


def cars() -> pd.DataFrame:
    """Load 398 cars of 1970 to 1982, with missing values. The target `mpg` is miles per gallon."""
    return _read_bundled_csv("cars")


def titanic() -> pd.DataFrame:
    """Load the Titanic's 1,309 passengers. `boat` and `body` leak the target, `survived`."""
    return _read_bundled_csv("titanic")


def vinho_verde() -> pd.DataFrame:
    """Load laboratory tests of 5,318 Portuguese wines. The target `verdict` is good or poor."""
    return _read_bundled_csv("vinho_verde")


def iris() -> pd.DataFrame:
    """Load four lengths, in centimetres, of 150 irises. The target `species` has three classes."""
    table = _load_sklearn_dataset("iris", "species")
    return table.rename(columns=lambda name: name.removesuffix("_(cm)"))


def wine() -> pd.DataFrame:
    """Load 13 chemical measurements of 178 Italian wines. The target `cultivar` is A, B or C."""
    table = _load_sklearn_dataset("wine", "cultivar", labels=["A", "B", "C"])
    return table.rename(columns={"od280/od315_of_diluted_wines": "od280_od315"})


def breast_cancer() -> pd.DataFrame:
    """Load 30 measurements of 569 tumours. The target `diagnosis` is benign or malignant."""
    return _load_sklearn_dataset("breast_cancer", "diagnosis")


def digits() -> pd.DataFrame:
    """Load 1,797 handwritten digits: 8 by 8 pixels from 0 to 16. The target `digit` is text."""
    return _load_sklearn_dataset("digits", "digit")


def diabetes() -> pd.DataFrame:
    """Load ten unscaled measurements of 442 patients. The target is a year's `progression`."""
    table = _load_sklearn_dataset("diabetes", "progression", scaled=False)
    blood = ["total_cholesterol", "ldl", "hdl", "cholesterol_ratio", "log_triglycerides", "glucose"]
    return table.set_axis(["age", "sex", "bmi", "blood_pressure", *blood, "progression"], axis=1)


def _read_bundled_csv(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("tables") / f"{name}.csv")


def _load_sklearn_dataset(
    name: str, target: str, labels: list[str] | None = None, **options: bool
) -> pd.DataFrame:
    """Load one of scikit-learn's bundled datasets, with class names instead of class indices."""
    bunch = getattr(datasets, f"load_{name}")(**options)
    columns = [feature.replace(" ", "_") for feature in bunch.feature_names]
    table = pd.DataFrame(bunch.data, columns=columns)
    classes = labels or bunch.get("target_names")
    table[target] = bunch.target if classes is None else np.array(classes, str)[bunch.target]
    return table


def _make_age_range(low: int, high: int) -> np.ndarray:
    check_parameter("low", low, is_integer(low), tr("an int"))
    check_integer("high", high, low)
    return np.arange(low, high + 1)


def _label_ages(age1: np.ndarray, age2: np.ndarray) -> pd.DataFrame:
    diff = age1 - age2
    label = (diff >= 0) & (diff <= 5)
    return pd.DataFrame({"age1": age1, "age2": age2, "diff": diff, "label": label})
