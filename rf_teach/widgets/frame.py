"""A frame: what an explorer shows for one combination of its controls' values."""

from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup
from PIL import Image

from rf_teach.diagrams.rendering import MIN_SCALE, Diagram
from rf_teach.display.html import render_html, render_image, render_table
from rf_teach.display.style import BACKGROUND_COLOR
from rf_teach.language import tr
from rf_teach.plots.figures import WIDTH

IMAGE_STYLE = "width:{width:.0f}px;max-width:100%;margin:0;vertical-align:top"
ROW_TEMPLATE = (
    '<div style="display:flex;flex-wrap:wrap;align-items:flex-start;max-width:{{ width }}px">'
    "{{ parts | join }}</div>"
)
DIAGRAM_TEMPLATE = (
    '<div style="flex-grow:1;flex-basis:{{ width }}px;text-align:center;'
    'background-color:{{ color }}">{{ image }}</div>'
)


@dataclass(frozen=True)
class DrawResult:
    """What an explorer's `draw` returns, besides what it plots on `ax`.

    Parameters
    ----------
    caption : str, default: ""
        Plain text, shown above the pictures.
    diagram : Diagram, optional
        Such as the result of `rf.draw_tree`.
    table : DataFrame, optional
        A small table. Floats are shown to four decimals.
    """

    caption: str = ""
    diagram: Diagram | None = None
    table: pd.DataFrame | None = None


class Frame(NamedTuple):
    """An explorer's content as plain values. Equal frames look the same."""

    figure: bytes  # JPEG
    diagram: str  # SVG
    caption: str
    table: list[list[str]]  # The header, then the rows.


class RenderedFrame(NamedTuple):
    """A frame, and the figure's pixels and the diagram that it encodes."""

    frame: Frame
    pixels: Image.Image | None
    diagram: Diagram | None

    def to_html(self, alt: str, diagram_size: tuple[int, int], figure_png: bytes = b"") -> Markup:
        """Return the pictures and the table. `figure_png`, if given, replaces the frame's JPEG."""
        parts = []
        if self.pixels:
            content = figure_png or self.frame.figure
            media_type = "image/png" if figure_png else "image/jpeg"
            style = IMAGE_STYLE.format(width=self.pixels.width)
            parts.append(render_image(content, media_type, alt, style=style))
        if self.frame.table:  # Before the diagram, to stay in view when a narrow row wraps.
            parts.append(render_table(self.frame.table))
        if self.diagram:
            parts.append(_render_diagram(self.diagram, diagram_size))
        return render_html(ROW_TEMPLATE, parts=parts, width=WIDTH) if parts else Markup()


def render_frame(result: DrawResult | str, pixels: Image.Image | None = None) -> RenderedFrame:
    """Encode the `result` of an explorer's `draw`, and the `pixels` that it plotted."""
    if isinstance(result, str):
        result = DrawResult(result)
    if not isinstance(result, DrawResult):
        raise TypeError(
            tr(
                "draw must return a DrawResult or a caption (str). Got {type}. To plot, take "
                "an argument named ax and draw on it.",
                type=type(result).__name__,
            )
        )
    frame = Frame(
        figure=_encode_jpeg(pixels) if pixels else b"",
        diagram=result.diagram.svg if result.diagram else "",
        caption=result.caption,
        table=[] if result.table is None else _format_table(result.table),
    )
    return RenderedFrame(frame, pixels, result.diagram)


def _encode_jpeg(image: Image.Image) -> bytes:
    """Encode `image` at a quality that looks like PNG, in a fraction of PNG's time."""
    buffer = BytesIO()
    image.save(buffer, "jpeg", quality=95, subsampling=0)
    return buffer.getvalue()


def _render_diagram(diagram: Diagram, box_size: tuple[int, int]) -> Markup:
    """Return `diagram` at the top of a box, scaled down to fit it but not below MIN_SCALE."""
    width, height = diagram.size
    box_width, box_height = box_size
    scale = max(MIN_SCALE, min(1, box_height / height))
    style = IMAGE_STYLE.format(width=width * scale) + f";min-width:{width * MIN_SCALE:.0f}px"
    image = render_image(diagram.svg.encode(), "image/svg+xml", diagram.description, style=style)
    return render_html(DIAGRAM_TEMPLATE, image=image, width=box_width, color=BACKGROUND_COLOR)


def _format_table(table: pd.DataFrame) -> list[list[str]]:
    """Return the header and the rows as text. The index is included unless it is unnamed ints."""
    rows = [list(table.columns), *table.astype(object).to_numpy().tolist()]
    if table.index.name or table.index.dtype.kind != "i":
        labels = [table.index.name or "", *table.index]
        rows = [[label, *row] for label, row in zip(labels, rows, strict=True)]
    return [[_format_cell(value) for value in row] for row in rows]


def _format_cell(value: object) -> str:
    if pd.isna(value) is True:  # For a list, isna returns an array.
        return ""
    return f"{value:.4f}".removesuffix(".0000") if isinstance(value, float) else str(value)
