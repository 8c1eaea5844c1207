"""Export an exercise as the data in which static/exercise.js looks up its verdicts."""

from typing import Any

from rf_teach.exercises import registry
from rf_teach.exercises.export import serialize_exercise
from rf_teach.exercises.message import render_part
from rf_teach.exercises.parsing import MAX_EXPRESSION_LENGTH, NUMBER_SUBSTITUTIONS


def export_exercise(name: str) -> dict[str, Any]:
    """Return the hints, solution and verdicts of the exercise `name`, with their text as HTML."""
    data = serialize_exercise(registry.find_exercise(name))
    verdicts = [*data.get("intervals", []), *data.get("choices", {}).values()]
    verdicts += [data[key] for key in ("otherwise", "unreadable") if key in data]
    for verdict in verdicts:
        verdict["html"] = render_part(verdict["text"])
    data["hints"] = [render_part(hint) for hint in data["hints"]]
    data["reasoning"] = render_part(data["reasoning"])
    if data["kind"] == "number":
        data["syntax"] = _export_number_syntax()
    return data


def _export_number_syntax() -> dict[str, Any]:
    """Return the tables of `parse_number`, with group references in JavaScript's form, `$1`."""
    substitutions = [
        (pattern, replacement.replace("\\", "$")) for pattern, replacement in NUMBER_SUBSTITUTIONS
    ]
    return {"substitutions": substitutions, "maxLength": MAX_EXPRESSION_LENGTH}
