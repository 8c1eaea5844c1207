"""Assign rows to four quarters, so that a model can be scored on rows that it has not seen."""

import numpy as np
import pandas as pd

from rf_teach.data.schema import Schema

type Folds = list[tuple[np.ndarray, np.ndarray]]  # Training indices, and validation indices.
QUARTER_COUNT = 4


def assign_at_random(strata: pd.Series) -> np.ndarray:
    """Spread each stratum evenly. One of up to three rows never reaches the last quarter."""
    shuffled = strata.reset_index(drop=True).sample(frac=1, random_state=0)
    return shuffled.groupby(shuffled).cumcount().sort_index().to_numpy() % QUARTER_COUNT


def assign_by_group(groups: pd.Series) -> np.ndarray:
    """Assign whole groups. A row whose group is missing is a group of its own."""
    codes, _ = pd.factorize(groups)
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return np.random.default_rng(0).permutation(codes.max() + 1)[codes] % QUARTER_COUNT


def assign_by_time(times: pd.Series) -> np.ndarray:
    """Assign rows in order of time. Equal times stay together, and missing times go first."""
    codes = pd.Series(Schema.infer(times.to_frame()).encode(times.to_frame())[:, 0])
    ranks = codes.rank(method="max", na_option="top").to_numpy(int) - 1
    return ranks * QUARTER_COUNT // len(ranks)


def build_folds(quarters: np.ndarray, in_order: bool = False) -> Folds:
    """Validate on each quarter after training on the others or, `in_order`, on the earlier ones."""
    folds = []
    for quarter in range(QUARTER_COUNT):
        is_training = quarters < quarter if in_order else quarters != quarter
        is_validation = quarters == quarter
        if is_training.any() and is_validation.any():
            folds.append((np.flatnonzero(is_training), np.flatnonzero(is_validation)))
    return folds


def get_strata(y: pd.Series, task: str) -> pd.Series:
    """Return each row's stratum: its class or, for regression, one stratum for all."""
    return y if task == "classes" else pd.Series(0, y.index)
