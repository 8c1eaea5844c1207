"""The answer classifier, and its verdicts on every numeric and choice exercise."""

import json
import math
import random
import re
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rf_teach as rf
from rf_teach.exercises import Choice, Mistake, Number
from rf_teach.exercises.classifier import KnownMistake, NumberClassifier
from rf_teach.exercises.registry import find_exercise

NOTEBOOK_DIRECTORY = Path(__file__).parents[2] / "notebooks"
NUMBER_WORDS = {"one": 1, "two": 2, "three": 3}
CONSTANTS = [0, 1, -1, 0.5, 2, 10, 100, 1e-9, 10**400, math.inf, -math.inf]
NON_SCALARS = [None, True, False, math.nan, Decimal("NaN"), pd.NA, 1j, len, [], {}, object()]


def build_classifier(expected, *mistake_values, decimals=3, tolerance=0.002):
    mistakes = [KnownMistake(value, f"{i}", f"m{i}") for i, value in enumerate(mistake_values)]
    return NumberClassifier(
        expected=expected, decimals=decimals, tolerance=tolerance, mistakes=mistakes
    )


def get_question_text(exercise):
    (path,) = NOTEBOOK_DIRECTORY.glob(f"{exercise.lesson:02}_*.ipynb")
    cells = json.loads(path.read_bytes())["cells"]
    text = "\n".join("".join(cell["source"]) for cell in cells)
    start = text.index(f"# Exercise {exercise.number}:")
    return text[start : text.index(f'rf.check("{exercise.name}"', start)]


def get_mistake_values(exercise):
    return {
        mistake.name: mistake.example() if callable(mistake.example) else mistake.example
        for mistake in exercise.mistakes
    }


def is_rounding(value, exact):
    return any(
        value == round(value, n) and abs(value - exact) <= 0.5000001 * 10**-n for n in range(9)
    )


def test_places_equals_decimals_asked_in_notebook(number):
    decimal_words = re.findall(r"(\w+) decimal place", get_question_text(number))
    if decimal_words:
        assert [NUMBER_WORDS[word] for word in decimal_words] == [number.places]
    else:
        # The answer is exact, so the question needs no rounding instruction.
        assert number.value == pytest.approx(round(number.value, 2))
        assert number.places == Number.places


def test_exercise_mistakes_are_distinguishable(number):
    assert number.build_classifier().is_unambiguous()
    for name, value in get_mistake_values(number).items():
        for decimals in range(number.places, 8):
            assert number.check(round(value, decimals)).record["mistake"] == name


def test_exercise_diagnosis_is_true_of_value(number):
    rng = random.Random(number.name)
    mistakes = get_mistake_values(number)
    centers = [number.value, *mistakes.values()]
    values = [
        round(center + rng.gauss(0, 10 ** rng.uniform(-4, 0)), rng.randint(0, 4))
        for center in centers * 100
    ]
    classifier = number.build_classifier()
    for value in [*values, *CONSTANTS[:8]]:
        verdict = classifier.classify(value)
        if verdict.status == "right":
            max_error = max(number.tolerance, 0.5 * 10**-number.places)
            assert abs(value - number.value) <= 1.1 * max_error
        elif verdict.mistake == "percentage":
            assert number.check(value / 100)
        elif verdict.mistake in mistakes:
            exact = mistakes[verdict.mistake]
            is_near = abs(value - exact) <= 1.1 * number.tolerance
            assert is_near or (is_rounding(value, exact) and abs(value - exact) <= 0.0501)
        elif verdict.mistake == "rounded":
            assert is_rounding(value, number.value)
        if verdict.status == "wrong" and verdict.mistake not in ("rounded", *mistakes):
            assert "round" not in verdict.text.lower()


def test_number_rejects_constants(number):
    for constant in CONSTANTS:
        assert bool(number.check(constant)) == (constant == round(number.value, 9))


def test_number_rejects_wrong_types(number):
    value = number.value
    containers = [str(value), [value], (value,), {value}, np.array([value]), pd.Series([value])]
    for answer in [*NON_SCALARS, *containers]:
        assert number.check(answer).record["mistake"] == "not_a_number"


def test_choice_rejects_constants_and_wrong_types(choice):
    right = choice.answer
    containers = [[right], (right,), {right}, np.array([right]), pd.Series([right]), right.encode()]
    for answer in [*CONSTANTS, *NON_SCALARS, *containers, "", "()", "node", f"{right} or b"]:
        assert choice.check(answer).record["mistake"] == "not_a_choice"


def test_choice_accepts_case_width_and_punctuation(choice):
    for option, verdict in choice.build_verdicts().items():
        full_width = "".join(chr(ord(character) + 0xFEE0) for character in option)
        for text in option.upper(), f" ({option}). ", full_width, f"（{full_width}）。":
            assert choice.check(text).parts[0] == verdict.text
        assert choice.check(np.str_(option)).parts[0] == verdict.text


@pytest.mark.parametrize(
    ("name", "answer", "status", "mistake"),
    [
        ("first_penguin", "帽带企鹅", "right", None),
        ("first_penguin", "帽带", "right", None),
        ("first_penguin", "Chinstrap", "right", None),
        ("first_penguin", "阿德利企鹅", "wrong", "wrong_length_branch"),
        ("first_penguin", "巴布亚企鹅", "wrong", "wrong_depth_branch"),
        ("first_penguin", "企鹅", "wrong", "not_a_choice"),
        ("out_of_bag_verdict", "否", "right", None),
        ("out_of_bag_verdict", "是", "wrong", "all_trees"),
        ("out_of_bag_verdict", "平票", "wrong", "miscounted"),
    ],
)
def test_choice_accepts_chinese_class_name(chinese, name, answer, status, mistake):
    record = rf.check(name, answer).record
    assert (record["status"], record["mistake"]) == (status, mistake)


@pytest.mark.parametrize(
    ("right", "wrong"), [("node", "leaf node"), ("[0, 1)", "(0, 1]"), ("N", "n"), (True, False)]
)
def test_choice_distinguishes_teachers_similar_options(right, wrong):
    mistakes = [Mistake("other", wrong, "No.")]
    choice = Choice(name="own", answer=right, mistakes=mistakes, hints=[], reasoning="")
    assert choice.check(right)
    assert choice.check(wrong).record["mistake"] == "other"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("sunny_entropy", 0.97),
        ("sunny_entropy", 0.529 + 0.442),
        ("sunny_entropy", 0.4 * 0.398 / 0.301 + 0.6 * 0.222 / 0.301),  # From base-10 logarithms.
        ("outlook_gain", 0.940 - 0.347 - 0.347),
        ("outlook_gain", 0.940 - 2 * 0.357 * 0.970),
        ("sunny_temperature_gain", 0.970 - 0.4),
        ("id_gain", 0.997),
        ("texture_gain_ratio", 0.381 / (0.529 * 0.919 + 0.294 * 1.766 + 0.176 * 2.506)),
        ("fractional_democrats", 14 + 8 * 0.417),
        ("fractional_democrats", 14 + 8 * 0.42),
        ("four_clean_rows", 4 * (1 - 0.707)),
        ("four_clean_rows", 4 * (1 - 0.71)),
        ("ages_baseline", 1 - 0.396),
        ("left_out_chance", 0.410 * 0.8),
        ("left_out_chance", 0.409 * 0.8),
        ("bill_credit", 89.2 - 9.7 - 9.3),
    ],
)
def test_number_accepts_rounded_intermediate_values(name, value):
    exercise = find_exercise(name)
    assert exercise.check(value)
    assert exercise.check(round(value, exercise.places))


@pytest.mark.parametrize(
    ("name", "value", "mistake"),
    [
        ("sunny_threshold", 77.5, "midpoint"),
        ("sunny_threshold", 77, None),
        ("sunny_threshold", 78, None),
        ("soft_vote", 0.33, "hard_vote"),
        ("bill_credit", 0.4, None),
        ("threshold_penalty", 0, None),
        ("left_out_chance", 0.33, "rounded"),
        ("left_out_chance", 0.32, "close"),
        ("root_link", 57.7, "rounded"),
        ("screening_precision", 0.26, "false_alarms_among_all"),
    ],
)
def test_number_names_only_matching_mistake(name, value, mistake):
    record = rf.check(name, value).record
    assert (record["status"], record["mistake"]) == ("wrong", mistake)


def test_rounded_verdict_states_decimals_asked():
    assert "3 decimal places" in rf.check("left_out_chance", 0.33).parts[0]
    assert "1 decimal place." in rf.check("squared_error_saved", 203).parts[0]


def test_is_unambiguous_implies_each_mistake_is_diagnosed():
    rng = random.Random(0)
    outcomes = set()
    for _ in range(500):
        values = [0.4 + rng.uniform(0, 0.05) for _ in range(4)]
        classifier = build_classifier(*values)
        outcomes.add(classifier.is_unambiguous())
        if classifier.is_unambiguous():
            for value, expected in zip(values, [None, "m0", "m1", "m2"], strict=True):
                typed = round(value + rng.uniform(-0.0015, 0.0015), 3)
                assert classifier.classify(typed).mistake == expected
            assert classifier.classify(round(values[0], 2)).mistake in (None, "rounded", "close")
    assert outcomes == {True, False}


def test_classify_names_neither_of_two_overlapping_mistakes():
    classifier = build_classifier(0.9, 0.301, 0.304)
    assert [classifier.classify(x).mistake for x in (0.3, 0.302, 0.305)] == ["m0", None, "m1"]


@pytest.mark.parametrize(
    ("expected", "mistake", "typed", "status"),
    [
        (0.46889, 0.46714, 0.467, "right"),  # Rounded intermediate values could give this too.
        (0.46889, 0.46714, 0.4671, "wrong"),
        (0.46889, 0.46714, 0.4672, "right"),
        (0.46889, 0.46861, 0.4686, "right"),
        (0.46889, 0.46861, 0.46861, "wrong"),
        (0.4989, 0.5, 0.5, "right"),
        (1 / 3, 1 / 3, 1 / 3, "right"),
    ],
)
def test_classify_rejects_mistake_within_tolerance_only_on_extra_digits(
    expected, mistake, typed, status
):
    assert build_classifier(expected, mistake).classify(typed).status == status
