"""Time `rf.contributions` on 1,000 rows against `predict` and shap, on one thread.

shap receives the same trees, so the last column also checks our values against its values.
Its `approximate=True` is the algorithm that rf_teach uses; exact Shapley values are much slower.
"""

import numpy as np
import shap
from sklearn.datasets import make_classification, make_regression
from timing import format_ms, measure_min_time, print_header, print_row

import rf_teach as rf
from rf_teach.trees.tree import Tree

# (n_rows, n_features, n_classes), where n_classes is 0 for regression.
SHAPES = [(1_000, 20, 2), (10_000, 20, 2), (10_000, 20, 10), (5_000, 10, 0)]
N_TEST_ROWS = 1_000


def convert_tree_for_shap(tree: Tree, n_trees: int) -> dict[str, np.ndarray]:
    """Return `tree` in shap's library-independent format."""
    is_internal = ~tree.is_leaf
    children_left = np.where(is_internal, tree.nodes["first_child"], -1)
    features = np.full(len(children_left), -2)
    features[is_internal] = tree.split_rules["feature"]
    thresholds = np.zeros(len(children_left))
    thresholds[is_internal] = tree.split_rules["threshold"]
    return {
        "children_left": children_left,
        "children_right": np.where(is_internal, children_left + 1, -1),
        "children_default": children_left,
        "features": features,
        "thresholds": thresholds,
        "values": tree.value[:, -1:] / n_trees,  # Only the last class is explained.
        "node_sample_weight": tree.weighted_n_node_samples.astype(float),
    }


def benchmark_contributions(n_rows: int, n_features: int, n_classes: int) -> None:
    """Print the result row for one dataset shape."""
    n_samples = n_rows + N_TEST_ROWS
    if n_classes:
        X, y = make_classification(
            n_samples,
            n_features,
            n_informative=n_features // 2,
            n_classes=n_classes,
            random_state=0,
        )
    else:
        X, y = make_regression(n_samples, n_features, noise=10, random_state=0)
    forest_class = rf.RandomForestClassifier if n_classes else rf.RandomForestRegressor
    forest = forest_class(n_jobs=1, random_state=0).fit(X[N_TEST_ROWS:], y[N_TEST_ROWS:])
    X_test = X[:N_TEST_ROWS]
    label = n_classes - 1 if n_classes else None
    trees = [convert_tree_for_shap(tree, len(forest.trees_)) for tree in forest.trees_]
    explainer = shap.TreeExplainer({"trees": trees, "input_dtype": np.float64})

    functions = [
        lambda: forest.predict(X_test),
        lambda: rf.contributions(forest, X_test, label),
        lambda: rf.contributions(forest, X_test),
        lambda: explainer.shap_values(X_test, approximate=True, check_additivity=False),
    ]
    _, contributions, _, shap_values = [function() for function in functions]  # Also a warm-up.
    predict_time, *contribution_times, shap_time = map(measure_min_time, functions)
    max_difference = np.abs(np.asarray(contributions)[:, 1:] - shap_values).max()

    task = f"{n_classes} classes" if n_classes else "numbers"
    cells = [f"{n_rows:,} × {n_features}, {task}", format_ms(predict_time)]
    for seconds in contribution_times:
        cells.append(f"{format_ms(seconds)} ({seconds / predict_time:.1f}×)")
    print_row([*cells, format_ms(shap_time), f"{max_difference:.0e}"])


if __name__ == "__main__":
    names = "Training table", "predict", "contributions", "with no label", "shap", "Largest gap"
    print_header("Explaining 1,000 rows with 100 trees (ms)", *names)
    for shape in SHAPES:
        benchmark_contributions(*shape)
