"""`rf.explore.ages`."""

import numpy as np

import rf_teach as rf


def test_ages_starts_with_rpart_tree_and_diff_needs_three_leaves():
    explorer = rf.explore.ages()
    assert explorer.shown.caption.startswith("18 leaves")
    assert "135 of the 144 pairs" in explorer.shown.caption
    explorer.controls["columns"].label = "diff"
    assert explorer.shown.caption.startswith("3 leaves")
    assert "144 of the 144 pairs" in explorer.shown.caption


def test_ages_fills_decision_regions_with_color():
    pixels = np.asarray(rf.explore.ages().pixels.convert("RGB"), int)
    left_half = pixels[:, : pixels.shape[1] // 2]
    is_colored = np.ptp(left_half, axis=2) > 15  # The background and the text are nearly gray.
    assert is_colored.mean() > 0.3
