"""HTML rendering, in which every value is escaped unless it is `Markup`."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache

from markupsafe import Markup
lazy from jinja2 import StrictUndefined, Template

# These classes stop JupyterLab from reading the text between two dollar signs as a formula.
NO_MATH_CLASS = Markup('class="tex2jax_ignore mathjax_ignore"')

IMAGE_TEMPLATE = '<img src="{{ uri }}" alt="{{ alt }}"{{ attributes | xmlattr }}>'
PREFORMATTED_TEMPLATE = (
    '<pre style="{{ style }};font-size:13px;line-height:1.4;word-break:normal;'
    '{{ "white-space:pre-wrap" if wraps else "white-space:pre;overflow:auto" }}">'
    "{{ content }}</pre>"
)
TABLE_TEMPLATE = """\
<table {{ no_math_class }} style="border-collapse:collapse">
{% for row in rows %}
{% set tag = "th" if loop.first else "td" %}
<tr>{% for cell in row %}<{{ tag }} style="white-space:pre-wrap;{{ style }}">\
{{ cell | string }}</{{ tag }}>{% endfor %}</tr>
{% endfor %}
</table>"""


def render_html(template: str, /, **values: object) -> Markup:
    """Render the Jinja `template`, escaping each of `values` that is not `Markup`.

    `template` must be a constant: it is compiled once, and never contains a user's text. The result
    nests in other templates unescaped. Adding a plain `str` to it with `+` escapes that `str`.
    """
    return Markup(_compile_template(template).render(values))


@cache
def _compile_template(template: str) -> Template:
    return Template(
        template, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def encode_data_uri(content: bytes, media_type: str) -> str:
    """Return `content` as a base64 data URI."""
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def render_image(content: bytes, media_type: str, alt: str, **attributes: object) -> Markup:
    """Return an `<img>` that embeds `content`. An untrusted notebook shows this, but hides SVG."""
    uri = Markup(encode_data_uri(content, media_type))
    return render_html(IMAGE_TEMPLATE, uri=uri, alt=alt, attributes=attributes)


def render_preformatted(content: str, wraps: bool = True, style: str = "margin:0") -> Markup:
    """Return `content` in a monospace font. Long lines wrap if `wraps`, and otherwise scroll."""
    return render_html(PREFORMATTED_TEMPLATE, content=content, wraps=wraps, style=style)


def render_table(
    rows: Sequence[Iterable[object]], style: str = "padding:0 8px;text-align:right"
) -> Markup:
    """Return a table whose header is `rows[0]`.

    `style` is set on every cell, because an untrusted notebook drops style sheets.
    """
    return render_html(TABLE_TEMPLATE, rows=rows, style=style, no_math_class=NO_MATH_CLASS)
