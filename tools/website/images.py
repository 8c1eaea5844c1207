"""Save images as small files named by their content's hash, so that each is stored once."""

import hashlib
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

IMAGE_DIRECTORY_NAME = "_pictures"  # In the site. Sphinx uses `_images`.
MIN_PANEL_FRACTION = 0.28  # Of the figure's width.
MIN_GUTTER_WIDTH = 9  # In pixels: wider than the gap between an axis and its labels.
MAX_UNSPLIT_WIDTH = 440  # In pixels: a figure up to this width is legible on a phone.
MIN_BACKGROUND_LUMINANCE = 250
PALETTE_SIZE = 128


class Panel(NamedTuple):
    file_name: str
    width: int
    height: int


def save_file(content: bytes, suffix: str, directory: Path) -> str:
    """Write `content` to `directory`, and return the file's name."""
    file_name = hashlib.sha256(content).hexdigest()[:16] + suffix
    (directory / file_name).write_bytes(content)
    return file_name


def save_panels(figure: Image.Image, directory: Path) -> list[Panel]:
    """Save `figure` as panels, which are side by side on a laptop and stacked on a phone."""
    figure = figure.convert("RGB")
    panels = []
    for left, right in pairwise(find_panel_edges(figure)):
        image = figure.crop((left, 0, right, figure.height))
        file_name = save_file(encode_webp(image), ".webp", directory)
        panels.append(Panel(file_name, *image.size))
    return panels


def find_panel_edges(figure: Image.Image) -> list[int]:
    """Return the x of both sides of `figure`, and of the center of each gutter between plots."""
    edges = [0, figure.width]
    if figure.width <= MAX_UNSPLIT_WIDTH:
        return edges
    luminance = np.asarray(figure.convert("L"))
    is_empty_column = luminance.min(axis=0) >= MIN_BACKGROUND_LUMINANCE
    transitions = np.flatnonzero(np.diff(is_empty_column, prepend=False, append=False))
    gutters = transitions.reshape(-1, 2).tolist()
    gutters.sort(key=lambda gutter: gutter[1] - gutter[0], reverse=True)
    for start, end in gutters:
        is_margin = start == 0 or end == figure.width
        if is_margin or end - start < MIN_GUTTER_WIDTH:
            continue
        center = (start + end) // 2
        panel_width = min(abs(center - edge) for edge in edges)
        if panel_width >= MIN_PANEL_FRACTION * figure.width:
            edges.append(center)
    return sorted(edges)


def encode_webp(image: Image.Image) -> bytes:
    """Encode with a palette. For a plot, that is sharper than lossy WebP and half the size."""
    buffer = BytesIO()
    image.quantize(PALETTE_SIZE).save(buffer, "webp", lossless=True)
    return buffer.getvalue()
