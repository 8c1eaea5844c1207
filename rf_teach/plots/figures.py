"""The figure that every plot is drawn on. It uses neither pyplot nor global rcParams."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from math import ceil
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation
from PIL import Image
lazy from IPython.display import display

from rf_teach.display.fonts import measure_text_width, use_plain_text
from rf_teach.display.html import render_image
from rf_teach.display.image_file import save_image
from rf_teach.display.style import BACKGROUND_COLOR, GRID_COLOR, MUTED_COLOR, PALETTE, TEXT_COLOR
from rf_teach.language import tr

WIDTH = 840  # pixels: a cell's output area in a 1280-pixel window with the file browser open
DPI = 105  # makes matplotlib's default 10-point text about as tall as the notebook's
PIXEL_RATIO = 1.5  # image pixels per CSS pixel in a stored output

type Properties = dict[str, Any]  # keyword arguments of a matplotlib artist
type LegendEntry = tuple[object, Properties]  # a label, and the Line2D properties of its handle


class Plot(Figure):
    """A matplotlib figure that displays itself in a notebook, once, with its alt text."""

    alt = ""

    def draw(self, renderer: RendererBase) -> None:
        with self.prepare_text():
            super().draw(renderer)

    @contextmanager
    def prepare_text(self) -> Iterator[None]:
        """Render all of the figure's text literally, in fonts that cover it, within the block."""
        for ax in self.axes:
            if ax.get_visible():
                create_tick_labels(ax)
        with use_plain_text(self.findobj(Text)):
            yield

    def png(self) -> bytes:
        """Return the figure as a 256-color PNG."""
        buffer = BytesIO()
        self.savefig(buffer, format="png", dpi=DPI * PIXEL_RATIO, pil_kwargs={"compress_level": 0})
        return encode_compact_png(Image.open(buffer))

    def savefig(self, fname: str | PathLike | IO, **options: Any) -> None:
        """Call `Figure.savefig` with an opaque background and twice the screen resolution.

        Parameters
        ----------
        fname : str, path or binary file
            The destination. As in matplotlib, an existing file is replaced.
        **options
            Passed to `Figure.savefig`.
        """
        options = {"facecolor": BACKGROUND_COLOR, "dpi": 2 * DPI, **options}
        with self.prepare_text():  # `savefig` measures the text before it calls `draw`
            super().savefig(fname, **options)

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the figure to an image file.

        Parameters
        ----------
        path : str or Path
            The destination. Its suffix selects the format: .png, .svg or .pdf.
        overwrite : bool, default False
            Whether to replace an existing file, instead of raising FileExistsError.
        """
        save_image(path, self._encode_image, overwrite)

    def _encode_image(self, image_format: str) -> bytes:
        buffer = BytesIO()
        self.savefig(buffer, format=image_format)
        return buffer.getvalue()

    def __repr__(self) -> str:
        return f"<Plot: {self.alt}>"

    __str__ = __repr__

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        png = self.png()
        width = round(self.bbox.width)
        data = {
            # JupyterLab applies alt text only to the HTML representation.
            "text/html": str(render_image(png, "image/png", self.alt, width=width)),
            "image/png": b64encode(png).decode(),
            "text/plain": repr(self),
        }
        return data, {"image/png": {"alt": self.alt, "width": width}}

    def _ipython_display_(self) -> None:
        # Once pyplot is imported, IPython's own Figure formatter would drop the alt text.
        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)


def figure(
    alt: str, ncols: int = 1, nrows: int = 1, size: tuple[int, int] | None = None, **options: Any
) -> tuple[Plot, Any]:
    """Create a figure and its axes in the course's style, like `plt.subplots`.

    Parameters
    ----------
    alt : str
        A description of the figure, for screen readers.
    ncols, nrows : int, default 1
        The number of columns and of rows in the grid of axes.
    size : (int, int), optional
        The width and the height in pixels. By default they follow `ncols` and `nrows`.
    **options
        Passed to `Figure.subplots`, such as `sharey=True`.

    Returns
    -------
    figure : Plot
        A matplotlib figure that displays itself in a notebook. `figure.save(path)` writes it.
    ax : Axes or array of Axes
        An array if the grid has more than one cell.
    """
    default_width = 620 if ncols == 1 else WIDTH
    width, height = size or (default_width, 80 + 300 * nrows)
    plot = Plot(
        figsize=(width / DPI, height / DPI),
        dpi=DPI,
        facecolor=BACKGROUND_COLOR,
        layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1),
    )
    plot.alt = alt
    FigureCanvasAgg(plot)
    axes = plot.subplots(nrows, ncols, **options)
    for ax in np.ravel(axes):
        apply_style(ax)
    return plot, axes


def apply_style(ax: Axes) -> None:
    """Give `ax` the course's colors, and hide its top and right spines."""
    ax.set(facecolor=BACKGROUND_COLOR, axisbelow=True)
    ax.set_prop_cycle(color=PALETTE)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set_color(MUTED_COLOR)
    ax.tick_params(which="both", color=MUTED_COLOR, labelcolor=TEXT_COLOR, grid_color=GRID_COLOR)
    for text in ax.title, ax.xaxis.label, ax.yaxis.label:
        text.set_color(TEXT_COLOR)


def add_legend(ax: Axes, entries: Sequence[LegendEntry], title: object = None) -> None:
    """Add a legend below `ax`, where it covers no data."""
    legend_id = f"legend {title} {entries}"
    existing = ax.get_legend()
    if existing and existing.get_gid() == legend_id:
        return  # an explorer requests the same legend for every frame
    if title is not None:  # inline, because a title row would look like a second x label
        entries = [(tr("{title}:", title=title), {"linestyle": ""}), *entries]
    labels = [str(label) for label, _ in entries]
    legend = ax.legend(
        [Line2D([], [], **style) for _, style in entries],
        ["label"] * len(labels),  # matplotlib omits a label that starts with an underscore
        ncols=count_legend_columns(ax, labels),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + ScaledTranslation(0, -0.42, ax.figure.dpi_scale_trans),
        frameon=False,
        labelcolor=TEXT_COLOR,
        handlelength=1.4,
        handletextpad=0.4,
        columnspacing=1.0,
        borderaxespad=0.1,
    )
    legend.set_gid(legend_id)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def count_legend_columns(ax: Axes, labels: list[str]) -> int:
    """Return the column count that fits `labels` below `ax` in the fewest, evenly filled rows."""
    available_width = ax.figure.bbox.width / ax.get_gridspec().ncols - 25  # type: ignore[union-attr]
    widths = [34 + measure_text_width(label, 15) for label in labels]
    if sum(widths) <= available_width:
        return len(labels)
    max_columns = max(1, available_width // max(widths))
    n_rows = ceil(len(labels) / max_columns)
    return ceil(len(labels) / n_rows)


def create_tick_labels(ax: Axes) -> None:
    """Create the tick labels now. A log axis shows 0.01 and 100 instead of powers of ten."""
    for axis in ax.xaxis, ax.yaxis:
        if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(ticker.LogFormatter(minor_thresholds=(1, 0.4)))
        axis.get_majorticklabels()


def encode_compact_png(image: Image.Image) -> bytes:
    """Encode `image` as a 256-color PNG, which is about a third of the size of a full-color one."""
    buffer = BytesIO()
    quantized = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    quantized.save(buffer, "png")
    return buffer.getvalue()
