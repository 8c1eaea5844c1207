"""Fit equivalent forests in each library: unpruned trees, bootstrap, equal `max_features`."""

import json
import os
import pickle
import platform
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from shapes import Shape, Split, encode_ordinal
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, r2_score
from timing import measure_min_time

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")

# The duration in seconds and the test score, or None if the library does not support the dataset.
type Result = tuple[float, float] | None


def compute_score(shape: Shape, y_true: np.ndarray, y_pred: np.ndarray) -> float:
    metric = accuracy_score if shape.n_classes else r2_score
    return float(metric(y_true, y_pred))


def create_forest(module_name: str, shape: Shape, n_threads: int) -> BaseEstimator:
    """Return an unfitted forest from `module_name`, which must implement scikit-learn's API."""
    parameters = {"max_features": shape.max_features, "n_jobs": n_threads, "random_state": 0}
    library = import_module(module_name)
    if shape.n_classes:
        return library.RandomForestClassifier(
            shape.n_trees, criterion=shape.criterion, **parameters
        )
    return library.RandomForestRegressor(shape.n_trees, **parameters)


def measure_sklearn_api(module_name: str, shape: Shape, n_threads: int) -> Result:
    X, y, X_test, y_test = shape.create_split()
    if module_name != "rf_teach":  # Only rf_teach's time includes the encoding.
        X, X_test = encode_ordinal(X), encode_ordinal(X_test)
    model = create_forest(module_name, shape, n_threads)
    seconds = measure_min_time(partial(model.fit, X, y))
    return seconds, compute_score(shape, y_test, model.predict(X_test))


def measure_in_older_python(
    peer: str, shape: Shape, n_threads: int, method: str = "fit", split: Split | None = None
) -> Result:
    """Time `method` ("fit" or "predict") of `peer` ("intelex" or "YDF") in a subprocess."""
    X, y, X_test, y_test = split or shape.create_split()
    if peer == "intelex":
        if shape.criterion != "gini" or shape.variant == "missing":
            return None  # intelex would fall back to scikit-learn.
        X, X_test = encode_ordinal(X), encode_ordinal(X_test)
    job = SimpleNamespace(
        peer=peer,
        method=method,
        n_threads=n_threads,
        n_trees=shape.n_trees,
        n_classes=shape.n_classes,
        max_features=shape.max_features,
        X=X,
        y=y,
        X_test=X_test,
    )
    script_path = Path(__file__).with_name("older_python.py")
    uv = os.environ.get("UV", "uv")
    with tempfile.TemporaryDirectory() as directory:
        job_path = Path(directory, "job.pickle")
        job_path.write_bytes(pickle.dumps(job))
        subprocess.run([uv, "run", "--quiet", "--script", script_path, job_path], check=True)
        seconds, y_pred = pickle.loads(job_path.read_bytes())  # The script overwrites the job.
    return seconds, compute_score(shape, y_test, np.array(y_pred))


def measure_ranger(shape: Shape, n_threads: int) -> Result:
    if shape.criterion != "gini" or shape.variant == "missing":
        return None  # ranger 0.14 supports neither entropy nor missing values.
    X, y, X_test, y_test = shape.create_split()
    with tempfile.TemporaryDirectory() as directory:
        feature_names = range(X.shape[1])
        train = X.set_axis(feature_names, axis=1).assign(y=y)
        train.to_csv(f"{directory}/train.csv", index=False)
        test = X_test.set_axis(feature_names, axis=1)
        test.to_csv(f"{directory}/test.csv", index=False)
        parameters = map(str, [shape.n_trees, shape.max_features, shape.n_classes, n_threads])
        command = ["Rscript", str(Path(__file__).with_name("ranger.R")), directory, *parameters]
        seconds, *y_pred = json.loads(subprocess.check_output(command))
    return seconds, compute_score(shape, y_test, np.array(y_pred))


def measure_weka(X: pd.DataFrame, y: np.ndarray) -> tuple[float, int]:
    """Return J48's fit time in seconds, and its leaf count."""
    train = X.assign(y=[f"class {label}" for label in y])
    source_path = Path(__file__).with_name("Weka.java")
    with tempfile.TemporaryDirectory() as directory:
        train_path = Path(directory, "train.csv")
        train.to_csv(train_path, index=False)
        output = subprocess.check_output(
            ["java", "-cp", WEKA_JAR, source_path, train_path], stderr=subprocess.DEVNULL
        )
    seconds, leaf_count = output.split()[-2:]
    return float(seconds), int(float(leaf_count))


def find_installed_libraries() -> dict[str, Callable[[Shape, int], Result]]:
    """Map the name of each available library to the function that times its fit."""
    libraries: dict[str, Callable[[Shape, int], Result]] = {
        "rf_teach": partial(measure_sklearn_api, "rf_teach"),
        "scikit-learn": partial(measure_sklearn_api, "sklearn.ensemble"),
    }
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        libraries |= {peer: partial(measure_in_older_python, peer) for peer in ("intelex", "YDF")}
    probe = ["Rscript", "-e", "library(ranger)"]
    if shutil.which("Rscript") and subprocess.run(probe, capture_output=True).returncode == 0:
        libraries["ranger"] = measure_ranger
    return libraries
