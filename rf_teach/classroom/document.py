"""A printable, self-contained HTML document of paragraphs and tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from rf_teach import language
from rf_teach.display.html import NO_MATH_CLASS, render_html, render_table
from rf_teach.language import tr

type TextBlock = str | list[list[str]]  # A paragraph, or a table whose first row is its header.
type Block = TextBlock | pd.DataFrame

# Only Chromium can number pages from a style sheet, so each page is an <article> with its own
# footer. 245 mm fits between the margins of US Letter, which is shorter than A4.
_DOCUMENT_TEMPLATE = """\
<!DOCTYPE html>
<html lang="{{ language }}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{{ document.title }}</title>
<style>
@page { margin: 14mm 16mm; }
body { font: 10.5pt/1.4 Georgia, serif; max-width: 175mm; margin: auto; }
article { display: flex; flex-direction: column; min-height: 245mm; }
article + article { break-before: page; }
header { padding-top: 4mm; display: flex; gap: 2mm; }
header span { flex: 1; border-bottom: 1px solid; }
footer { margin-top: auto; padding-top: 2mm; font-size: 9pt; text-align: right; }
h1 { font-size: 17pt; margin: 0.5em 0 0; }
h2 { font-size: 12pt; margin: 0.9em 0 0.2em; }
p { margin: 0.4em 0; }
section { break-inside: avoid; }
table { margin: 0.5em 0; font: 9.5pt/1.25 Arial, sans-serif; }
th, td { border: 1px solid #999; }
</style>
</head>
<body>
{% for page in document.pages %}
<article>
{% if document.name_label %}
<header>{{ document.name_label }}<span></span></header>
{% endif %}
{% if loop.first %}
{{ heading }}
{% endif %}
{% for section in page %}
<section style="flex-grow:{{ section.is_expandable | int }}">{{ section.render() }}</section>
{% endfor %}
<footer>{{ format_footer(loop.index) }}</footer>
</article>
{% endfor %}
</body>
</html>

"""


class Section(NamedTuple):
    """A heading and its blocks. Expandable sections share the free space of a printed page."""

    heading: str
    blocks: Sequence[Block]
    is_expandable: bool = False

    def render(self) -> Markup:
        """Return the section as HTML."""
        heading = render_html("<h2>{{ text }}</h2>", text=self.heading)
        return _join_lines([heading, *map(_render_block, self.blocks)])


@dataclass(frozen=True, repr=False)
class Document:
    """Pages that a notebook displays, and that can be saved for printing.

    Parameters
    ----------
    title : str
        The heading of the first page, and the footer of every page.
    note : str
        The paragraph under the heading.
    pages : sequence of sequence of Section
        The sections of each printed page.
    name_label : str, default=""
        If given, each page starts with this label and a line for the student's name.
    """

    title: str
    note: str
    pages: Sequence[Sequence[Section]]
    name_label: str = ""

    @property
    def html(self) -> str:
        """The text of the HTML file."""
        markup = render_html(
            _DOCUMENT_TEMPLATE,
            document=self,
            language=language.current,
            heading=render_heading(self.title, [self.note]),
            format_footer=self._format_footer,
        )
        return str(markup)

    def __repr__(self) -> str:
        return f"<{self.title}>"

    def _repr_html_(self) -> str:
        # The style sheet is omitted, because it would apply to the whole notebook.
        sections = [section.render() for page in self.pages for section in page]
        return str(_join_lines([render_heading(self.title, [self.note]), *sections]))

    def _format_footer(self, page_number: int) -> str:
        if len(self.pages) == 1:
            return self.title
        return tr("{title}, page {k} of {n}", title=self.title, k=page_number, n=len(self.pages))


def render_heading(title: str, paragraphs: Sequence[str]) -> Markup:
    """Return `title` as a top-level heading, followed by `paragraphs`."""
    heading = render_html("<h1 {{ css }}>{{ text }}</h1>", css=NO_MATH_CLASS, text=title)
    return _join_lines([heading, *map(_render_block, paragraphs)])


def format_block(block: Block) -> TextBlock:
    """Convert a DataFrame to rows of text, with three decimals. Return other blocks unchanged."""
    if not isinstance(block, pd.DataFrame):
        return block
    rows = [block.columns, *block.itertuples(index=False)]
    return [[f"{x:.3f}" if isinstance(x, float) else str(x) for x in row] for row in rows]


def _render_block(block: Block) -> Markup:
    content = format_block(block)
    if isinstance(content, str):
        return render_html("<p {{ css }}>{{ text }}</p>", css=NO_MATH_CLASS, text=content)
    return render_table(content, style="padding:1px 9px;text-align:left")


_join_lines = Markup("\n").join
