"""The course's colors. A class has the same color in every diagram and plot."""

from collections.abc import Sized
from colorsys import hls_to_rgb

BACKGROUND_COLOR = "#ffffff"  # Every image is opaque, so that it is legible in a dark theme.
TEXT_COLOR = "#1f2933"
MUTED_COLOR = "#616e7c"  # Notes, axes and reference lines.
GRID_COLOR = "#e4e7eb"  # Grid lines and empty bars.
ACCENT_COLOR = "#d55e00"  # The highlighted element, such as the selected value.

# Okabe and Ito's colors, then some of Paul Tol's. Both sets are designed for color-blind readers.
PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#882255",
    "#999933",
    "#332288",
    "#f0e442",
    "#777777",
)
SEQUENTIAL_PALETTE = ("#f4f9d0", "#a5dbb7", "#41b0c3", "#2569ad", "#1c2d78")  # Light to dark.
GOLDEN_RATIO_CONJUGATE = 0.618034


def class_colours(classes: Sized) -> list[str]:
    """Return the color that diagrams and plots use for each class.

    Parameters
    ----------
    classes : sequence
        The class labels, sorted as in a model's `classes_`. A color depends only on the index.

    Returns
    -------
    list of str
        One hexadecimal color per class, such as "#0072b2".
    """
    return [_get_class_color(index) for index in range(len(classes))]


def get_value_color(fraction: float) -> str:
    """Return the color of a regression value at `fraction` of its range: 0 is light, 1 is dark."""
    n_intervals = len(SEQUENTIAL_PALETTE) - 1
    position = min(1.0, max(0.0, fraction)) * n_intervals
    index = min(int(position), n_intervals - 1)
    return blend_colors(SEQUENTIAL_PALETTE[index], SEQUENTIAL_PALETTE[index + 1], position - index)


def blend_colors(start_color: str, end_color: str, fraction: float) -> str:
    """Interpolate linearly from `start_color` (`fraction` 0) to `end_color` (`fraction` 1)."""
    channels = zip(bytes.fromhex(start_color[1:]), bytes.fromhex(end_color[1:]), strict=True)
    return "#" + bytes(round(start + (end - start) * fraction) for start, end in channels).hex()


def _get_class_color(index: int) -> str:
    """Return a color from `PALETTE`, or past its end a hue far from those of adjacent indices."""
    if index < len(PALETTE):
        return PALETTE[index]
    hue = index * GOLDEN_RATIO_CONJUGATE % 1
    lightness = (0.35, 0.5, 0.65)[index % 3]
    channels = hls_to_rgb(hue, lightness, 0.6)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
