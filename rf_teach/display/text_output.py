"""Strings that a notebook displays without quotes, and without breaking a line inside a number."""

import re

from markupsafe import Markup, escape

from rf_teach.display.chinese_font import CJK_PATTERN
from rf_teach.display.html import render_html, render_preformatted

MAX_PLAIN_LINE_LENGTH = 60  # A longer line may wrap in a narrow window.
HYPHENATED_NUMBER_PATTERN = re.compile(r"(?<!\S)(?=\S*-\d)\S+")  # -0.5, 1e-05 or a date
NO_WRAP_REPLACEMENT = r'<span style="white-space:nowrap">\g<0></span>'
HANGING_INDENT_TEMPLATE = (
    '{% for line in lines %}<div style="padding-left:2em;text-indent:-2em">{{ line }}</div>'
    "{% endfor %}"
)


class Text(str):
    """A string whose long lines wrap between words, with a hanging indent."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        # JupyterLab wraps plain text at any character, so HTML is used if a line might wrap.
        has_long_line = any(len(line) > MAX_PLAIN_LINE_LENGTH for line in self.splitlines())
        if has_long_line or CJK_PATTERN.search(self):
            return self._render_html()
        return None

    def _render_html(self) -> str:
        markup = Markup(HYPHENATED_NUMBER_PATTERN.sub(NO_WRAP_REPLACEMENT, escape(self)))
        return render_preformatted(render_html(HANGING_INDENT_TEMPLATE, lines=markup.splitlines()))


class IndentedText(Text):
    """A string whose long lines scroll, because wrapping would hide its indentation."""

    def _render_html(self) -> str:
        return render_preformatted(self, wraps=False)
