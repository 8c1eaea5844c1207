"""A handout: a lesson without its outputs, in which the cells tagged as answers are folded.

The web book hides answers by the same cell tags. docs/contributing.md lists them.
"""

import json
from collections.abc import Iterable

from rf_teach.language import tr, translatable

# The tags of the cells whose source gives an answer away, and the label that each is folded under.
SPOILER_LABELS = {
    "answer": translatable("Read on (this may give the answer away)"),
    "notice": translatable("Show what to notice"),
    "summary": translatable("Show the summary"),
}
# Release 0.3's handouts have this too, and no original lesson does.
FOLD_START = '<details style="margin-bottom:1em">'


def get_spoiler_tag(tags: Iterable[str]) -> str | None:
    """Return the first of a cell's `tags` that is a key of `SPOILER_LABELS`, if any."""
    return next((tag for tag in tags if tag in SPOILER_LABELS), None)


def build_handout(content: bytes) -> bytes:
    """Return the handout for the notebook `content`, with labels in the current language."""
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        is_code = cell["cell_type"] == "code"
        if is_code:
            cell.update(outputs=[], execution_count=None)
        tag = get_spoiler_tag(cell["metadata"].get("tags", []))
        if tag is None:
            continue
        label = tr(SPOILER_LABELS[tag])
        source = "".join(cell["source"])
        if is_code:  # A collapsed cell still runs, and shows only its first line.
            cell["source"] = f"# {label}\n{source}"
            cell["metadata"]["jupyter"] = {"source_hidden": True}
        else:
            summary = f"<summary><b>{label}</b></summary>"
            cell["source"] = f"{FOLD_START}{summary}\n\n{source}\n\n</details>"
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"
