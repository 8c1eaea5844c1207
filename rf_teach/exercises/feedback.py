"""The functions that a learner calls: `check`, `hint` and `solution`."""

from collections import Counter

from rf_teach.exercises.message import Feedback, Verbatim
from rf_teach.exercises.registry import find_exercise
from rf_teach.exercises.solution_source import get_solution_source
from rf_teach.language import tr

_hint_request_counts: Counter[str] = Counter()


def check(name: str, answer: object) -> Feedback:
    """Check an answer to an exercise, and display the verdict.

    Parameters
    ----------
    name : str
        The exercise's name, such as "entropy".
    answer : float, str or callable
        A number, a choice, or a function itself, without calling it.

    Returns
    -------
    Feedback
        The verdict, which is true if `answer` is right. Its `record` is the dict that the
        notebook saves.
    """
    return find_exercise(name).check(answer).display_once()


def hint(name: str) -> Feedback:
    """Display the hints for an exercise: one more at each call.

    Parameters
    ----------
    name : str
        The exercise's name, such as "entropy".

    Returns
    -------
    Feedback
        The hints so far.
    """
    hints = find_exercise(name).hints
    _hint_request_counts[name] += 1
    visible_hints = hints[: _hint_request_counts[name]]
    paragraphs = [f"{number}. {tr(text)}" for number, text in enumerate(visible_hints, start=1)]
    if len(visible_hints) < len(hints):
        footer = tr("Run this again for the next hint.")
    else:
        footer = tr(
            'That is the last hint. `rf.solution("{name}")` shows a worked answer.', name=name
        )
    title = tr("Hint {shown} of {n}", shown=len(visible_hints), n=len(hints))
    return Feedback("hint", title, *paragraphs, footer).display_once()


def solution(name: str) -> Feedback:
    """Display the worked solution of an exercise, with its reasoning.

    Parameters
    ----------
    name : str
        The exercise's name, such as "entropy".

    Returns
    -------
    Feedback
        The solution. Its code includes its imports, so it runs when pasted into the lesson.
    """
    exercise = find_exercise(name)
    source = Verbatim(get_solution_source(exercise))
    feedback = Feedback("solution", tr("Worked solution"), source, tr(exercise.reasoning))
    return feedback.display_once()
