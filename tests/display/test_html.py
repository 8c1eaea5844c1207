"""HTML rendering keeps every value as text."""

from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest
from jinja2 import UndefinedError

from rf_teach.display.html import render_html, render_image, render_preformatted, render_table

FRAGMENTS = ["<b>", "</p>", "&", "&amp;", '"', "'", "{{ 1 + 1 }}", "{% raw %}", "$x$", " ", "纹理"]
TEXTS = ["".join(row) for row in np.random.default_rng(0).choice(FRAGMENTS, (20, 6))]


@pytest.mark.parametrize("text", TEXTS)
def test_render_html_escapes_value_once_in_nested_templates(text):
    content = render_preformatted(text)
    html = render_html('<p title="{{ title }}">{{ content }}</p>', title=text, content=content)
    paragraph = ElementTree.fromstring(html)
    assert paragraph.get("title") == text
    assert [(child.tag, child.text) for child in paragraph] == [("pre", text)]


def test_render_html_raises_for_undefined_variable():
    with pytest.raises(UndefinedError, match="caption"):
        render_html("<p>{{ caption }}</p>")


def test_render_image_embeds_content_and_escapes_attributes():
    content = bytes(range(256))
    text = "".join(FRAGMENTS)
    html = render_image(content, "image/png", text, title=text, width=20)
    attributes = ElementTree.fromstring(f"{html}</img>").attrib
    header, payload = attributes.pop("src").split(",")
    assert header == "data:image/png;base64"
    assert b64decode(payload) == content
    assert attributes == {"alt": text, "title": text, "width": "20"}


def test_render_table_escapes_cells():
    table = ElementTree.fromstring(render_table([["<b>", "$a$ & $b$"], [1, '  "x"']]))
    assert [[(cell.tag, cell.text) for cell in row] for row in table] == [
        [("th", "<b>"), ("th", "$a$ & $b$")],
        [("td", "1"), ("td", '  "x"')],
    ]
