"""The playground's initial data sets: points of two classes in a square."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons

from rf_teach.language import translatable

SIDE_LENGTH = 10
CLASSES = ["A", "B"]

type Samples = tuple[np.ndarray, np.ndarray]  # The coordinates, and each point's index in CLASSES.


class Point(NamedTuple):
    """One sample."""

    x: float
    y: float
    label: str


class Shape(NamedTuple):
    """An entry of the playground's menu."""

    label: str
    generate: Callable[[], Samples]


def _generate_groups() -> Samples:
    """Both features separate these about equally well, so one more point can change the root."""
    return make_blobs(30, centers=[(3.5, 3.5), (6.5, 6.5)], cluster_std=1.3, random_state=2)


def _generate_xor() -> Samples:
    centers = [(2.5, 2.5), (2.5, 7.5), (7.5, 2.5), (7.5, 7.5)]
    X, center_indices = make_blobs(60, centers=centers, cluster_std=0.9, random_state=0)
    return X, np.isin(center_indices, [1, 2])


def _generate_band() -> Samples:
    X = np.random.default_rng(0).uniform(0.3, SIDE_LENGTH - 0.3, (120, 2)).round(1)
    return X, abs(X[:, 0] - X[:, 1]) < 2.05


def _generate_moons() -> Samples:
    X, y = make_moons(80, noise=0.15, random_state=0)
    return (X - [0.5, 0.25]) * [2.6, 4] + SIDE_LENGTH / 2, y


def _generate_ring() -> Samples:
    X, y = make_circles(80, noise=0.1, factor=0.4, random_state=0)
    return 3.8 * X + SIDE_LENGTH / 2, y


SHAPES = {
    "groups": Shape(translatable("two groups"), _generate_groups),
    "xor": Shape(translatable("XOR"), _generate_xor),
    "band": Shape(translatable("a diagonal band"), _generate_band),
    "moons": Shape(translatable("two moons"), _generate_moons),
    "ring": Shape(translatable("a ring"), _generate_ring),
    "empty": Shape(translatable("no points"), lambda: (np.empty((0, 2)), np.empty(0))),
}


def generate_points(shape: str) -> tuple[Point, ...]:
    """Return the points of `shape`, clipped to the square and rounded to one decimal."""
    X, class_indices = SHAPES[shape].generate()
    coordinates = X.clip(0.2, SIDE_LENGTH - 0.2).round(1).tolist()
    labels = [CLASSES[int(index)] for index in class_indices]
    return tuple(Point(x, y, label) for (x, y), label in zip(coordinates, labels, strict=True))
