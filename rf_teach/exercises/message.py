"""The notebook output of a verdict, a hint or a solution: text, HTML and a stored record."""

import re
from typing import Literal, TypedDict

from IPython import get_ipython
from IPython.display import display
from markupsafe import Markup

from rf_teach.display.html import render_html
from rf_teach.language import tr

type Status = Literal["right", "wrong", "unattempted"]
type FeedbackKind = Status | Literal["hint", "solution"]

# The MIME type of a verdict's record. Jupyter saves an unknown type and does not render it.
RECORD_TYPE = "application/vnd.rf-teach.verdict+json"
RECORD_VERSION = 1

# Only the border and a translucent background are colored, to suit light and dark themes.
RGB_COLORS: dict[FeedbackKind, str] = {
    "right": "0,158,115",
    "wrong": "230,159,0",
    "unattempted": "140,140,140",
    "hint": "86,180,233",
    "solution": "204,121,167",
}
FEEDBACK_TEMPLATE = (
    '<div style="border-left:4px solid rgb({{ color }});background-color:rgba({{ color }},0.1);'
    'padding:8px 14px;max-width:860px"><strong>{{ title }}</strong>{{ body }}</div>'
)
VERBATIM_TEMPLATE = (
    '<pre style="margin:8px 0 0 0;padding:8px;white-space:pre-wrap;word-break:normal">'
    "{{ text }}</pre>"
)
PARAGRAPHS_TEMPLATE = (
    '{% for paragraph in paragraphs %}<p style="margin:6px 0 0 0">{{ paragraph }}</p>{% endfor %}'
)


class VerdictRecord(TypedDict):
    """The stored form of a verdict. Changing a key requires a new `RECORD_VERSION`."""

    version: int
    exercise: str
    number: str
    section: str
    status: Status
    mistake: str | None


class Verbatim(str):
    """Text that is rendered preformatted: source code, and anything from the learner."""


class Feedback:
    """A verdict, a hint or a solution. Its truth value is whether the answer is right.

    Parameters
    ----------
    kind : {"right", "wrong", "unattempted", "hint", "solution"}
        The status of a verdict, or the type of other feedback.
    title : str
        The first line.
    *parts : str
        The body. Empty parts are omitted. Unless a part is `Verbatim`, backticks mark code and an
        empty line starts a paragraph.
    record : dict, optional
        The `VerdictRecord` to save in the notebook.
    """

    def __init__(
        self, kind: FeedbackKind, title: str, *parts: str, record: VerdictRecord | None = None
    ) -> None:
        self.kind = kind
        self.title = title
        self.parts = [part for part in parts if part]
        self.record = record

    def display_once(self) -> Feedback:
        """Display this now if IPython is running, and not again as the cell's last expression."""
        if get_ipython():
            display(self)
            self._ipython_display_ = lambda: None
        return self

    def __bool__(self) -> bool:
        return self.kind == "right"

    def __repr__(self) -> str:
        return "\n\n".join([self.title, *self.parts])

    def _repr_mimebundle_(self, **options: object) -> dict[str, VerdictRecord]:
        return {RECORD_TYPE: self.record} if self.record else {}

    def _repr_html_(self) -> str:
        body = Markup("".join(map(render_part, self.parts)))
        color = RGB_COLORS[self.kind]
        return _render_template(FEEDBACK_TEMPLATE, color=color, title=self.title, body=body)


def get_title(status: Status) -> str:
    """Return the title of a verdict in the current language."""
    titles = {
        "right": tr("Correct."),
        "wrong": tr("Not yet."),
        "unattempted": tr("Not attempted yet."),
    }
    return titles[status]


def render_part(part: str) -> str:
    """Render one part of a `Feedback` as HTML, with its text escaped."""
    if isinstance(part, Verbatim):
        return _render_template(VERBATIM_TEMPLATE, text=part)
    html = _render_template(PARAGRAPHS_TEMPLATE, paragraphs=part.split("\n\n"))
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html)


def _render_template(template: str, **values: object) -> str:
    """Render `template` with the quote entities of saved verdicts, so a rerun changes no output."""
    html = str(render_html(template, **values))
    return html.replace("&#34;", "&quot;").replace("&#39;", "&#x27;")
