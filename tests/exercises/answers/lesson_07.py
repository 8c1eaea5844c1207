"""Alternative right answers and wrong answers to the exercises of lesson 7."""

import numpy as np

RIGHT = {
    "recall": [
        lambda y_pred, y_true: y_pred[y_true].mean(),
        lambda y_pred, y_true: (
            sum(map(min, y_pred, y_true, strict=True)) / list(y_true).count(True)
        ),
    ],
    "helpful_column": [
        lambda photos: photos.width - 2 * photos.height,
        lambda photos: list(photos.height / photos.width),
        lambda photos: np.arctan2(photos.height, photos.width),
        lambda photos: photos.width > 2 * photos.height,
    ],
}
WRONG = {
    "helpful_column": [
        (lambda photos: photos.width >= 2 * photos.height, None),
        (lambda photos: photos.width - 2.1 * photos.height, None),
        (lambda photos: photos.width, None),
    ],
}
EQUIVALENT = {
    "helpful_column": {
        "return photos['height'] / photos['width']": "One threshold separates this too.",
    },
}
