"""In every generated question, each known mistake loses the grade and gets its own diagnosis."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import worksheet_solutions

import rf_teach as rf
from rf_teach.classroom.key import QuestionSolution, StudentAssignment, read_key
from rf_teach.classroom.question import (
    MAX_ATTEMPTS,
    AnswerField,
    Question,
    SampleRejected,
    sample_until_valid,
)
from rf_teach.classroom.scoring import grade_submission
from rf_teach.course.worksheets.sampling import QuestionContext
from rf_teach.course.worksheets.table import SCENARIOS, sample_table
from rf_teach.course.worksheets.topics import TABLE_TOPICS, TOPICS, generate_questions

SAMPLES = Path(__file__).parent / "samples"
ROW_COUNTS = range(12, 19)
for_each_topic = pytest.mark.parametrize("topic", TOPICS)


def grade_texts(field, *texts):
    assignment = StudentAssignment(
        "student", "code", [QuestionSolution("topic", "title", [field], [])]
    )
    (grade,) = grade_submission("file", assignment, {"answer_1a": texts}).grades
    return grade


def format_answer(value):
    return value if isinstance(value, str) else f"{value:.3f}"


def generate_question_set(topics, seed):
    scenario = SCENARIOS[seed % len(SCENARIOS)]
    n_rows = ROW_COUNTS[seed % len(ROW_COUNTS)]
    return generate_questions(topics, scenario, n_rows, np.random.default_rng(seed))


@pytest.fixture(scope="module")
def samples():
    """For each topic, tables and questions: with all the topics together, and alone."""
    by_topic = {topic: [] for topic in TOPICS}
    for seed in range(28):
        for topics in [list(TOPICS), *([topic] for topic in TOPICS)]:
            question_set = generate_question_set(topics, seed)
            for topic, question in zip(topics, question_set.questions, strict=True):
                by_topic[topic].append((question_set.table, question))
    return by_topic


def iter_solved_fields(samples, topic, round_step=float):
    solve = getattr(worksheet_solutions, f"solve_{topic}")
    for table, question in samples[topic]:
        solutions = solve(table, question.prompt, round_step)
        for field, (answer, mistakes) in zip(question.fields, solutions, strict=True):
            yield field, answer, mistakes


@for_each_topic
def test_each_mistake_loses_grade_and_gets_own_diagnosis(samples, topic):
    for field, _, mistakes in iter_solved_fields(samples, topic):
        diagnoses = set()
        for phrase, value in mistakes.items():
            grade = grade_texts(field, format_answer(value))
            assert grade.status == "wrong"
            assert phrase in grade.feedback
            assert grade_texts(field, str(value)).feedback == grade.feedback
            diagnoses.add(grade.feedback)
        assert diagnoses == set(field.mistakes)


@for_each_topic
def test_rounded_intermediate_values_do_not_change_grade(samples, topic):
    rng = random.Random(0)

    def round_always(value):
        return round(value, 3)

    def round_sometimes(value):
        return round(value, 3) if rng.random() < 0.5 else value

    for round_step in float, round_always, round_sometimes:
        for field, answer, mistakes in iter_solved_fields(samples, topic, round_step):
            assert grade_texts(field, format_answer(answer))[2:] == ("right", "Correct.")
            assert grade_texts(field, str(answer)).status == "right"
            for value in mistakes.values():
                assert grade_texts(field, format_answer(value)).status == "wrong"


@for_each_topic
def test_rounded_is_said_only_of_rounding_of_answer(samples, topic):
    for field, answer, _ in iter_solved_fields(samples, topic):
        if field.choices:
            continue
        for offset in range(-7, 8):
            typed = round(answer + offset / 1000, 3)
            if "rounded" in grade_texts(field, str(typed)).feedback:
                assert typed == round(typed, 2)
                assert abs(typed - answer) < 0.00501 or typed == round(typed, 1)


def test_answer_with_two_decimals_is_called_rounded():
    field = AnswerField("gain", 0.2467, {"Unweighted.": 0.293})
    assert "rounded too far. Give 3 decimal places" in grade_texts(field, "0.25").feedback
    assert "rounded" not in grade_texts(field, "0.251").feedback


@pytest.mark.parametrize(
    "field",
    [
        AnswerField("near the answer", 0.4689, {"a": 0.4671}),
        AnswerField("near the rounded answer", 0.4652, {"a": 0.4710}),
        AnswerField("near each other", 0.9, {"a": 0.301, "b": 0.303}),
        AnswerField("the same choice", "yes", {"a": "yes"}, {"yes": "yes", "no": "no"}),
    ],
    ids=lambda field: field.label,
)
def test_question_rejects_indistinguishable_mistake(field):
    with pytest.raises(SampleRejected):
        Question("title", [], [], {}, [field])


def test_sample_until_valid_stops_at_max_attempts():
    def reject_sample():
        raise SampleRejected

    with pytest.raises(SampleRejected, match="max_attempts=5"):
        sample_until_valid(reject_sample, max_attempts=5)


@pytest.mark.parametrize("n_rows", ROW_COUNTS)
def test_table_acceptance_rate_is_far_above_attempt_limit(n_rows):
    """At five tables in a tenth of the limit, the chance of exhausting it is about exp(-50)."""
    rng = np.random.default_rng(n_rows)
    n_attempts = 0

    def sample_questions():
        nonlocal n_attempts
        n_attempts += 1
        context = QuestionContext(sample_table(SCENARIOS[0], n_rows, rng), rng)
        return [TOPICS[name].build_question(context) for name in TABLE_TOPICS]

    for _ in range(5):
        sample_until_valid(sample_questions)
    assert n_attempts < MAX_ATTEMPTS / 10


def test_different_answers_to_one_field_are_unclear():
    number = AnswerField("number", 0.5, {"Mistake.": 0.3})
    assert grade_texts(number, "0.5", "1/2", "f(x)").status == "right"
    assert grade_texts(number, "0.3", "3/10").feedback == "Mistake."
    assert grade_texts(number, "0.502", "0.503").status == "unclear"
    assert grade_texts(number, "0.3", "0.4").status == "unclear"
    choice = AnswerField("choice", "yes", choices={"yes": "是", "no": "否"})
    assert grade_texts(choice, "ｙｅｓ", "是").status == "right"
    assert grade_texts(choice, "yes", "否").status == "unclear"


def iter_stored_fields():
    for name in "key_v1.json", "key_v1_ambiguous.json":
        for assignment in read_key(SAMPLES / name).assignments:
            for question in assignment.questions:
                yield from question.fields


def test_stored_key_accepts_every_answer():
    for field in iter_stored_fields():
        for text in format_answer(field.answer), str(field.answer):
            assert grade_texts(field, text)[2:] == ("right", "Correct.")


def test_stored_key_gives_no_false_feedback_on_ambiguous_mistakes():
    outcomes = set()
    for field in iter_stored_fields():
        for diagnosis, value in field.mistakes.items():
            for text in format_answer(value), str(value):
                grade = grade_texts(field, text)
                if grade.status == "right":
                    outcomes.add("accepted")
                    assert value == field.answer or (
                        abs(float(text) - field.answer) <= field.tolerance + 1e-7
                    )
                elif grade.feedback == diagnosis:
                    outcomes.add("diagnosed")
                else:
                    outcomes.add("undiagnosed")
                    assert grade.feedback.startswith("That is not right.")
    assert outcomes == {"accepted", "diagnosed", "undiagnosed"}


def test_stored_mistake_within_tolerance_needs_extra_digits_to_lose_grade():
    field = AnswerField("weighted Gini", 0.46889, {"Unweighted.": 0.46714})
    assert grade_texts(field, "0.469")[2:] == ("right", "Correct.")
    assert grade_texts(field, "0.467").status == "right"
    assert grade_texts(field, "0.467").feedback.startswith("Accepted, though")
    assert grade_texts(field, "0.4671")[2:] == ("wrong", "Unweighted.")


def test_key_is_written_in_stored_format():
    path = SAMPLES / "key_v1_ambiguous.json"
    assert json.loads(read_key(path).to_bytes()) == json.loads(path.read_bytes())


def test_unweighted_mean_earns_nothing_in_graded_class(tmp_path):
    key = tmp_path / "key.json"
    files = rf.homework(range(60), tmp_path / "sent", key=key, topics=["gini"], seed=1)
    for assignment, name in zip(read_key(key).assignments, files["file"], strict=True):
        mistakes = assignment.questions[0].fields[1].mistakes
        (value,) = (value for text, value in mistakes.items() if "equally" in text)
        path = tmp_path / "sent" / name
        text = path.read_text(encoding="utf-8").replace("1b = ...", f"1b = {value:.3f}")
        path.write_text(text, encoding="utf-8")
    grades = rf.grade(tmp_path / "sent", key=key)
    assert list(grades["score"]) == [0] * 60
    assert grades["feedback"].str.contains("answer_1b: You averaged the children equally").all()
