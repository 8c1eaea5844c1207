"""Embed code, HTML and JSON in a MyST page."""

import json
import re

from markupsafe import Markup


def format_fence(info: str, content: str) -> str:
    """Return a fenced block. `info` is a language or a directive, and `content` may be anything."""
    longest_run = max(map(len, re.findall("`+", content)), default=0)
    fence = "`" * max(3, longest_run + 1)
    return f"{fence}{info}\n{content}\n{fence}"


def format_raw_html(html: str) -> str:
    return format_fence("{raw} html", html)


def render_json_script(data: object) -> Markup:
    """Return `data` in a `<script>` element, because a page opened from disk cannot fetch it."""
    # Jinja's `tojson` would escape Chinese, which doubles its size.
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    escaped = text.replace("<", r"\u003c")
    return Markup(f'<script type="application/json">{escaped}</script>')
