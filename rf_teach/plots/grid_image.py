"""A matplotlib artist that draws a grid of colored cells behind a plot."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase


class GridImage(Artist):
    """A faster `pcolormesh`: each pixel of the axes looks up the cell that contains it.

    `rgba` is indexed by y, then x. `edges` holds the increasing cell edges along x and along y,
    or only the first and the last if they are evenly spaced.
    """

    def __init__(self, rgba: np.ndarray, edges: Sequence[np.ndarray | tuple[float, float]]) -> None:
        super().__init__()
        self.rgba = rgba
        n_rows, n_columns, _ = rgba.shape
        self.edges = [
            np.linspace(axis_edges[0], axis_edges[1], n_cells + 1)
            if len(axis_edges) == 2
            else axis_edges
            for axis_edges, n_cells in zip(edges, (n_columns, n_rows), strict=True)
        ]
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        start, end = cast(Axes, self.axes).bbox.get_points().round()
        pixel_size = 1 / renderer.get_image_magnification()
        pixels_to_data = self.get_transform().inverted()
        cell_indices = []
        for axis, axis_edges in enumerate(self.edges):
            pixels = np.arange(start[axis] + pixel_size / 2, end[axis], pixel_size)
            coordinates = pixels_to_data.transform(np.column_stack([pixels, pixels]))
            cell_indices.append(np.searchsorted(axis_edges, coordinates[:, axis]))
        columns, rows = cell_indices
        padded_rgba = np.pad(self.rgba, [(1, 1), (1, 1), (0, 0)])  # transparent outside the edges
        image = padded_rgba.take(columns, axis=1).take(rows, axis=0)
        context = renderer.new_gc()
        context.set_clip_rectangle(self.get_clip_box())
        renderer.draw_image(context, start[0], start[1], image)
        context.restore()


def convert_to_rgba(colors: list[str]) -> np.ndarray:
    """Convert "#rrggbb" colors to rows of opaque RGBA bytes."""
    return np.array([[*bytes.fromhex(color[1:]), 255] for color in colors], np.uint8)
