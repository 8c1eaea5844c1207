"""Compare cross-validated scores on real datasets with scikit-learn's, on the same folds."""

from pathlib import Path

import pandas as pd
from shapes import encode_ordinal
from sklearn import ensemble
from sklearn.model_selection import KFold, cross_val_score
from timing import print_header, print_row

import rf_teach as rf

BUNDLED_DATASETS = [
    "penguins",
    "votes",
    "cars",
    "titanic",
    "breast_cancer",
    "wine",
    "digits",
    "diabetes",
]
MAX_ROWS = 5_000


def compare_scores(table: pd.DataFrame) -> list[object]:
    """Return the result cells for `table`, whose last column is the target."""
    table = table.dropna(subset=[table.columns[-1]])
    table = table.sample(frac=1, random_state=0).head(MAX_ROWS)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    is_regression = y.dtype.kind in "fi" and y.nunique() > 10
    class_name = "RandomForestRegressor" if is_regression else "RandomForestClassifier"

    forest = getattr(rf, class_name)(random_state=0, n_jobs=-1)
    sklearn_forest = getattr(ensemble, class_name)(random_state=0, n_jobs=-1)
    scores = cross_val_score(forest, X, y, cv=KFold(10))
    sklearn_scores = cross_val_score(sklearn_forest, encode_ordinal(X), y, cv=KFold(10))
    differences = pd.Series(scores - sklearn_scores)

    text_features = X.select_dtypes(exclude=["number", "datetime", "datetimetz"])
    missing_fraction = X.isna().mean(axis=None)
    return [
        f"{len(X):,}",
        text_features.shape[1],
        f"{missing_fraction:.0%}",
        "R²" if is_regression else "accuracy",
        f"{scores.mean():.3f}",
        f"{sklearn_scores.mean():.3f}",
        f"{differences.mean():+.3f} ± {differences.sem():.3f}",
    ]


def benchmark_accuracy(paths: list[Path]) -> None:
    """Print the scores on the bundled datasets and on the files at `paths`."""
    tables = {name: getattr(rf.datasets, name)() for name in BUNDLED_DATASETS}
    tables["titanic, no leaks"] = tables["titanic"].drop(columns=["boat", "body"])
    tables |= {path.stem: rf.read_table(path) for path in paths}
    names = "Rows", "Text columns", "Blank cells", "Score", "rf_teach", "scikit-learn", "Difference"
    print_header("Accuracy", "Table", *names)
    for name, table in tables.items():
        print_row([name, *compare_scores(table)])
