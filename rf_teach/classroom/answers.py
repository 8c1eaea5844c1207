"""Extract the text that a student typed for each answer. Code is never run."""

import re
from collections.abc import Iterable
from string import ascii_lowercase

from rf_teach.exercises.parsing import normalize_text

# An assignment, in code or in Markdown. It does not match a comparison such as `answer_1a == x`.
_ASSIGNMENT = re.compile(r"^[ \t>*`-]*(answer_\d+[a-z])[ *`]*(?!==)[=:≈]+([^#\n]*)", re.M | re.I)
_PLACEHOLDER = re.compile(r"^\.{3}|\.{3}$")


def format_variable_name(question_index: int, field_index: int) -> str:
    """Return an answer field's variable name. The indexes 0 and 0 give "answer_1a"."""
    return f"answer_{question_index + 1}{ascii_lowercase[field_index]}"


def extract_answers(cell_sources: Iterable[str]) -> dict[str, list[str]]:
    """Return the distinct texts assigned to each variable. A bare placeholder gives no text."""
    answers: dict[str, list[str]] = {}
    for source in cell_sources:
        matches = _ASSIGNMENT.findall(normalize_text(source))
        last_assignments = {name.lower(): text for name, text in matches}
        for name, text in last_assignments.items():
            texts = answers.setdefault(name, [])
            text = text.replace("。", ".").strip()
            text = _PLACEHOLDER.sub("", text).strip()
            if text and text not in texts:
                texts.append(text)
    return answers
