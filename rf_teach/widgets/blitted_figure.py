"""Fast redrawing of a matplotlib figure, by blitting.

Most of matplotlib's time goes on ticks, labels and legends, which seldom change. Their pixels are
cached as a background, and each frame draws only the new artists over it.
"""

from typing import NamedTuple, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.layout_engine import LayoutEngine
from matplotlib.text import Text
from PIL import Image

from rf_teach.display.fonts import use_plain_text
from rf_teach.display.style import PALETTE
from rf_teach.plots.figures import Plot, create_tick_labels


class Decorations(NamedTuple):
    """Everything about one axes that the cached background depends on."""

    x_tick_labels: list[str]
    y_tick_labels: list[str]
    limits: tuple[tuple[float, float], ...]
    labels: tuple[str, ...]
    legend_id: str | None


class BlittedFigure:
    """A figure whose artists at construction are static. For each frame: `clear`, plot, `render`.

    `dynamic_axes` holds the axes whose decorations have changed between two frames. From then on
    they are left out of the background, and drawn whole.
    """

    def __init__(self, plot: Plot) -> None:
        self.dynamic_axes: set[Axes] = set()
        self._plot = plot
        self._axes = list(plot.axes)
        self._canvas = cast(FigureCanvasAgg, plot.canvas)
        self._layout_engine = cast(LayoutEngine, plot.get_layout_engine())
        self._static_artists = {artist for ax in self._axes for artist in _list_artists(ax)}
        self._initial_scaling = {
            ax: (ax.dataLim.get_points().copy(), ax.get_autoscalex_on(), ax.get_autoscaley_on())
            for ax in self._axes
        }
        self._decorations: dict[Axes, Decorations] = {}
        self._margins = np.full((len(self._axes), 3), -1)  # As last laid out: see _measure_margins.
        self._background: object = None

    def clear(self) -> None:
        """Remove every artist and axes added since construction, and restore the autoscaling."""
        for ax in set(self._plot.axes) - set(self._axes):
            ax.remove()
        for ax, (data_limits, autoscale_x, autoscale_y) in self._initial_scaling.items():
            for artist in self._list_added_artists(ax):
                artist.remove()
            ax.containers.clear()
            ax.set_prop_cycle(color=PALETTE)
            ax.dataLim.set_points(data_limits.copy())
            ax.ignore_existing_data_limits = not np.isfinite(data_limits).any()
            ax.set_autoscalex_on(autoscale_x)
            ax.set_autoscaley_on(autoscale_y)

    def render(self) -> Image.Image:
        """Draw the dynamic artists over the background, and return a copy of the pixels."""
        self._update_background()
        self._canvas.restore_region(self._background)
        for ax in self.dynamic_axes:
            create_tick_labels(ax)
        artists = self._list_dynamic_artists()
        with use_plain_text(text for artist in artists for text in artist.findobj(Text)):
            for artist in artists:
                artist.draw(self._canvas.get_renderer())
        size = self._canvas.get_width_height()
        buffer = self._canvas.buffer_rgba()
        return Image.frombuffer("RGBX", size, buffer, "raw", "RGBX", 0, 1).copy()

    def _update_background(self) -> None:
        """Redraw the background if the layout or a cached decoration has changed."""
        previous = self._decorations
        self._decorations = {ax: _get_decorations(ax) for ax in self._axes}
        changed_axes = {ax for ax in previous if previous[ax] != self._decorations[ax]}
        margins = np.array([_measure_margins(ax, self._decorations[ax]) for ax in self._axes])
        needs_layout = (margins > self._margins).any() or self._plot.axes != self._axes
        if needs_layout:
            self._update_layout(margins)
        if needs_layout or changed_axes - self.dynamic_axes:
            self.dynamic_axes |= changed_axes
            self._draw_background()

    def _update_layout(self, margins: np.ndarray) -> None:
        """Run the layout engine once. It is slow and moves the axes, so margins only ever grow."""
        with self._plot.prepare_text():
            self._layout_engine.execute(self._plot)
        self._plot.set_layout_engine("none")
        self._margins = np.maximum(self._margins, margins + [1, 0, 0])  # One spare character.
        self._decorations = {ax: _get_decorations(ax) for ax in self._axes}  # Ticks follow size.

    def _draw_background(self) -> None:
        artists = self._list_dynamic_artists()
        titles = [ax.title for ax in self._axes]
        for artist in artists:
            if artist in titles:
                artist.set_animated(True)  # Positioned but not drawn. Hidden, it would be neither.
            else:
                artist.set_visible(False)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(self._plot.bbox)
        for artist in artists:
            artist.set_animated(False)
            artist.set_visible(True)

    def _list_added_artists(self, ax: Axes) -> list[Artist]:
        return [artist for artist in _list_artists(ax) if artist not in self._static_artists]

    def _list_dynamic_artists(self) -> list[Artist]:
        """Return the visible artists that each frame draws, from back to front."""
        artists: list[Artist] = []
        for ax in self._axes:
            if ax in self.dynamic_axes:
                artists.append(ax)
                continue
            artists += sorted([*self._list_added_artists(ax), ax.title], key=Artist.get_zorder)
            legend = ax.get_legend()
            if legend and not legend.get_gid():  # Not from add_legend, so it may overlap the data.
                artists.append(legend)
        return [artist for artist in artists if artist.get_visible()]


def _list_artists(ax: Axes) -> list[Artist]:
    return [*ax.images, *ax.artists, *ax.collections, *ax.patches, *ax.lines, *ax.texts, *ax.tables]


def _get_decorations(ax: Axes) -> Decorations:
    legend = ax.get_legend()
    return Decorations(
        x_tick_labels=_format_ticks(ax.xaxis),
        y_tick_labels=_format_ticks(ax.yaxis),
        limits=(ax.get_xlim(), ax.get_ylim()),
        labels=(ax.get_xlabel(), ax.get_ylabel(), ax.get_title("left")),
        legend_id=legend.get_gid() if legend else None,
    )


def _format_ticks(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _measure_margins(ax: Axes, decorations: Decorations) -> tuple[int, int, int]:
    """Estimate the margins: characters at the left, legend entries below and title lines above."""
    legend = ax.get_legend()
    left = max(map(len, decorations.y_tick_labels), default=0)
    bottom = len(legend.get_texts()) if legend else 0
    top = len(ax.get_title().splitlines())
    return left, bottom, top
