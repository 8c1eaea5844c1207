"""Parsing the answers that a student types in a homework notebook."""

import random

import pytest

from rf_teach.classroom.answers import extract_answers
from rf_teach.exercises.parsing import parse_choice, parse_number

# Each of these is 3/8.
NUMBER_FORMATS = [
    *("0.375", ".375", "3/8", "3 / 8", "03/08", "0,375", "0, 375", "37.5%", "37,5 %", "3.75e-1"),
    *('"0.375"', "'3/8'", "0.375 bits", "0.375;", "0.375.", "...0.375", "0.375...", "+0.375"),
    *("０．３７５", "０，３７５", "0。375", "３／８", "３７．５％"),
    *("“0.375”", "0.375 比特", "0.375。"),
    *("1 − 5/8", "3 × 0.5³", "1.5 * 0.5²", "6 * (1/2)**4", "（1－0.25）÷2", "3 * 2^-3"),
    *("3/8 = 0.375", "log2(1.297) ≈ 0.375", "≈ 0.375", "~0.375", "hours <= 0.375", "0 3/8"),
    *("3、8", "3＊（1、2）……3", "约0.375", "小时数 ≤ 0.375", "0.375 笔", "0又3/8"),
]
NON_NUMBERS = [
    *("x", "rf.entropy(y)", "1/0", "9**9**9", "1e999", "nan", "(-1)**0.5", "0.3 or 0.4", "0.3 0.4"),
    *("1,2,3", "1½", "f(y, base=2)", "3 million", "True", "()", "e", "3//8"),
    "(" * 99 + "1",
    "-" * 5000 + "1",
]
COMPARISONS = [
    "answer_1a == my_working",
    "answer_1a==0.5",
    "answer_1a ＝＝ 0.5",
    "answer_1a != 0.5",
    "answer_1a <= 1",
    "print(answer_1a == 0.5)",
]


def extract_answer(text):
    (answer,) = extract_answers([f"answer_1a = {text}  # a label"])["answer_1a"]
    return answer


@pytest.mark.parametrize("text", NUMBER_FORMATS)
def test_parse_number_accepts_format(text):
    assert parse_number(extract_answer(text)) == pytest.approx(0.375)


@pytest.mark.parametrize("text", NON_NUMBERS, ids=lambda text: text[:20])
def test_parse_number_rejects_non_number(text):
    assert parse_number(extract_answer(text)) is None


def test_parse_number_rejects_range():
    assert parse_number("0.3~0.375") is None


def test_parse_number_accepts_mixed_number():
    assert parse_number("22 2/8") == 22.25


def test_parse_number_never_raises_on_random_text():
    rng = random.Random(0)
    result_types = set()
    for _ in range(9000):
        text = "".join(rng.choices("0123456789.,+-*/()e^% ", k=rng.randint(1, 9)))
        result_types.add(type(parse_number(text)))
    assert result_types == {float, type(None)}


@pytest.mark.parametrize("text", ["yes", '"Yes"', "'YES '", "ｙｅｓ", "是", "“是”", "「是」。"])
def test_parse_choice_accepts_either_language(text):
    assert parse_choice(extract_answer(text), {"no": "否", "yes": "是"}) == "yes"


@pytest.mark.parametrize("text", ["Node B", "(b)", "结点B", "B 节点", "【B】"])
def test_parse_choice_finds_node_letter(text):
    assert parse_choice(extract_answer(text), {letter: letter for letter in "ABDE"}) == "B"


@pytest.mark.parametrize("line", COMPARISONS)
def test_extract_answers_ignores_comparison(line):
    assert extract_answers([f"answer_1a = 0.375\n{line}", line]) == {"answer_1a": ["0.375"]}
