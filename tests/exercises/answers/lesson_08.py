"""Alternative right answers and wrong answers to the exercises of lesson 8."""

import statistics
from collections import Counter

import numpy as np
import pandas as pd

RIGHT = {
    "bootstrap": [
        lambda n, rng: rng.choice(range(n), n),
        lambda n, rng: [int(rng.random() * n) for _ in range(n)],
        lambda n, rng: np.repeat(np.arange(n), rng.multinomial(n, np.ones(n) / n)),
    ],
    "majority_vote": [
        statistics.mode,
        lambda votes: pd.Series(votes).mode().iloc[-1],
        lambda votes: max(set(votes), key=list(votes).count),
    ],
}
WRONG = {
    "bootstrap": [
        (lambda n, rng: sorted(rng.choice(n, n, replace=False)), "without_replacement"),
        (lambda n, rng: [0] * n, None),
        (lambda n, rng: np.round(rng.random(n) * (n - 1)).astype(int), None),
        (lambda n, rng: np.random.default_rng(0).integers(n, size=n), "ignores_rng"),
        (lambda n, rng: np.random.default_rng().integers(n, size=n), "ignores_rng"),
    ],
    "majority_vote": [
        (lambda votes: max(set(votes), key=votes.count), "lists_only"),
        (lambda votes: Counter(votes).most_common(1), "still_wrapped"),
        (lambda votes: Counter(votes).most_common(1)[0], "still_wrapped"),
        (lambda votes: sorted(votes)[len(votes) // 2], None),
    ],
}
EQUIVALENT = {
    "majority_vote": {
        "label, _ = Counter(votes).most_common(2)[0]": "The same first item.",
        "label, _ = Counter(votes).most_common(1)[-1]": "The only item.",
    },
}
