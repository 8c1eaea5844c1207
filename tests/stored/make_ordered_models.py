"""Write the sample of a pickle format for models with an ordered categorical feature.

python3 run.py tests/stored/make_ordered_models.py tests/stored/ordered_models_N.pickle.gz
"""

import gzip
import pickle
import sys

import pandas as pd

import rf_teach as rf

GRADES = list("ABCDEFG")


def make_grades(values):
    return pd.DataFrame({"grade": pd.Categorical(list(values), GRADES, ordered=True)})


X = make_grades("ABCDEG" * 20)
Y = ["fail" if grade in "EG" else "pass" for grade in X["grade"]]

if __name__ == "__main__":
    models = [rf.CARTClassifier(), rf.RandomForestClassifier(3, oob_score=True, random_state=0)]
    sample = []
    for model in models:
        expected = model.fit(X, Y).predict(make_grades(GRADES)).tolist()
        sample.append((pickle.dumps(model), expected))
    with gzip.open(sys.argv[1], "xb") as file:
        pickle.dump(sample, file)
