"""A control's index, label and value always belong to the same option."""

import numpy as np
import pytest

from rf_teach.widgets import Dropdown, SelectionSlider, slider

COUNTS = [1, 8, 21, 64]
DEPTHS = {"1": 1, "4": 4, "none": None}
FRACTIONS = {"none": 0.0, "10%": 0.1, "20%": 0.2}


@pytest.mark.parametrize(
    ("options", "text", "expected_value", "is_exact"),
    [
        (COUNTS, "21", 21, True),
        (COUNTS, " 21.0 ", 21, True),
        (COUNTS, "２１", 21, True),
        (COUNTS, "16", 21, False),
        (COUNTS, "1e300", 64, False),
        (COUNTS, "-5", 1, False),
        ([5, 100, 1000], "1,000", 1000, True),
        (DEPTHS, "None", None, True),
        (DEPTHS, "3", 4, False),
        (FRACTIONS, "20", 0.2, True),
        (FRACTIONS, "0", 0.0, True),
        (FRACTIONS, "17%", 0.2, False),
    ],
)
def test_submit_text_selects_nearest_option(options, text, expected_value, is_exact):
    control = SelectionSlider("n", options)
    control.index = 1
    note = control.submit_text(text)
    assert control.value == expected_value
    if is_exact:
        assert note == ""
    else:
        assert note.endswith(f"so this is {control.label}.")


@pytest.mark.parametrize("text", ["", "many", "nan", "inf", "0,5"])
def test_submit_text_keeps_value_for_non_number(text):
    control = SelectionSlider("n", COUNTS, 8)
    assert control.submit_text(text) == "Type a value from 1 to 64."
    assert control.value == 8


def test_slider_rounds_and_clips_integer_values():
    control = slider("n", 1, 101, 25, step=2)
    control.submit_text("24.2")
    assert control.value == 25
    control.value = 1000
    assert control.value == 101


def test_slider_rounds_fractional_values():
    control = slider("p", 0.3, 0.9, step=0.05)
    control.submit_text("0.62")
    assert (control.value, control.label, control.max) == (0.6, "0.60", 0.9)
    control.value = 0.71
    assert control.value == 0.7


def test_setting_options_selects_first_option():
    control = Dropdown("n", COUNTS, 64)
    control.options = {"two": 2, "three": 3}
    assert (control.index, control.label, control.value) == (0, "two", 2)
    control.index = 3  # From a browser that still shows the earlier options.
    assert control.value == 3
    with pytest.raises(ValueError, match=r"one of \[2, 3\]\. Got 64"):
        control.value = 64


def test_dropdown_rejects_initial_value_outside_options():
    with pytest.raises(ValueError, match=r"one of \[1, 8, 21, 64\]\. Got 2"):
        Dropdown("n", COUNTS, 2)


def test_index_label_and_value_agree_after_random_assignments():
    rng = np.random.default_rng(0)
    control = Dropdown("n", [("none", None), *COUNTS])
    for _ in range(200):
        index = int(rng.integers(len(control.options)))
        label, value = control.options[index]
        expected = {"index": index, "label": label, "value": value}
        attribute = str(rng.choice(list(expected)))
        setattr(control, attribute, expected[attribute])
        assert {name: getattr(control, name) for name in expected} == expected
