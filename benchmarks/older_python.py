# /// script
# requires-python = "==3.14.*"
# dependencies = ["pandas>=3.1.2", "scikit-learn-intelex>=2026.2", "ydf>=0.17"]
# ///
"""Time intelex or YDF for peers.py. Neither has a build for Python 3.15, so uv supplies 3.14."""

import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from timing import measure_min_time


class IntelexForest:
    def __init__(self, job: SimpleNamespace) -> None:
        from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

        forest_class = RandomForestClassifier if job.n_classes else RandomForestRegressor
        self.job = job
        parameters = {"max_features": job.max_features, "n_jobs": job.n_threads, "random_state": 0}
        self.model = forest_class(job.n_trees, **parameters)

    def fit(self) -> None:
        self.model.fit(self.job.X, self.job.y)

    def predict(self) -> np.ndarray:
        self.model.n_jobs = 1
        return self.model.predict(self.job.X_test)

    predict_targets = predict


class YDFForest:
    def __init__(self, job: SimpleNamespace) -> None:
        import ydf

        self.job = job
        self.table = job.X.assign(y=job.y)
        self.learner = ydf.RandomForestLearner(
            label="y",
            task=ydf.Task.CLASSIFICATION if job.n_classes else ydf.Task.REGRESSION,
            num_trees=job.n_trees,
            num_candidate_attributes=job.max_features,
            max_depth=-1,
            min_examples=1,
            compute_oob_performances=False,
            num_threads=job.n_threads,
        )

    def fit(self) -> None:
        self.model = self.learner.train(self.table, verbose=0)

    def predict(self) -> np.ndarray:
        return self.model.predict(self.job.X_test, num_threads=1)

    def predict_targets(self) -> np.ndarray:
        return self.model.predict_class(self.job.X_test) if self.job.n_classes else self.predict()


if __name__ == "__main__":
    job_path = Path(sys.argv[1])
    job = pickle.loads(job_path.read_bytes())
    peer = IntelexForest(job) if job.peer == "intelex" else YDFForest(job)
    if job.method == "predict":
        peer.fit()
    seconds = measure_min_time(getattr(peer, job.method))
    y_pred = peer.predict_targets().astype(float).tolist()
    job_path.write_bytes(pickle.dumps((seconds, y_pred)))
