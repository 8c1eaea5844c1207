"""Line charts, bar charts and histograms, and the drawing helpers that all plots share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rf_teach.data.schema import find_invalid_value
from rf_teach.display.style import MUTED_COLOR, TEXT_COLOR, class_colours
from rf_teach.language import format_list, tr
from rf_teach.plots.figures import LegendEntry, Plot, Properties, add_legend, figure

SWATCH = {"marker": "s", "markersize": 9, "linestyle": ""}  # the legend handle of a filled area
REFERENCE_LINE_STYLES = ("--", ":", "-.")
TICK_STEPS = [1, 2, 5, 10]
MAX_MARKED_POINTS = 25  # a longer curve has no markers

type ChartData = ArrayLike | Mapping


def curves(
    table: ChartData,
    errors: ArrayLike | None = None,
    *,
    log: bool = False,
    reference: Mapping[str, float] | None = None,
    ax: Axes | None = None,
    alt: str | None = None,
    **settings: Any,
) -> Plot:
    """Plot each column of a table as a line against the index.

    Parameters
    ----------
    table : DataFrame, Series, dict or array
        The numbers to plot.
    errors : DataFrame, Series or array, optional
        The half-width of a band around each value. Labeled errors are matched by label.
    log : bool, default False
        Whether the x axis is logarithmic.
    reference : dict, optional
        The label and the y value of each horizontal reference line.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    alt : str, optional
        A description of the new figure, for screen readers.
    **settings
        Properties of the axes, such as `xlabel`, `ylabel`, `title` and `ylim`.

    Returns
    -------
    Figure
        The figure that contains the axes.
    """
    frame, value_label = convert_to_frame(table)
    settings = {"xlabel": frame.index.name or "", "ylabel": value_label} | settings
    alt = alt or tr(
        "Curves of {columns} against {x}",
        columns=format_labels(frame.columns),
        x=settings["xlabel"],
    )
    ax = ax or figure(alt)[1]
    if log and ax.get_xscale() != "log":
        ax.set_xscale("log")
    x = frame.index.to_numpy()
    if x.dtype.kind == "i" and not log:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=TICK_STEPS))
    marker = "o" if len(x) <= MAX_MARKED_POINTS else ""
    for index, color in enumerate(class_colours(frame.columns)):
        y = frame.iloc[:, index].to_numpy(float)
        ax.plot(x, y, color=color, linewidth=2, marker=marker, markersize=4)
        if errors is not None:
            error = align_errors(frame, errors)[:, index]
            ax.fill_between(x, y - error, y + error, color=color, alpha=0.18, linewidth=0)
    ax.yaxis.grid(True)
    legend = build_column_legend(frame, {"linewidth": 2})
    legend += draw_reference_lines(ax.axhline, reference)
    return configure_axes(ax, settings, legend, frame.columns.name)


def bars(
    table: ChartData,
    errors: ArrayLike | None = None,
    *,
    fmt: str = "{:.3g}",
    colours: str | Sequence[str] | None = None,
    reference: Mapping[str, float] | None = None,
    ax: Axes | None = None,
    alt: str | None = None,
    **settings: Any,
) -> Plot:
    """Plot each row of a table as a horizontal bar, with the first row at the top.

    Parameters
    ----------
    table : DataFrame, Series, dict or array
        The numbers to plot. Several columns give a group of bars for each row.
    errors : DataFrame, Series or array, optional
        The half-length of each error bar. Labeled errors are matched by label.
    fmt : str, default "{:.3g}"
        The format of the value beside each bar. An empty string hides the values.
    colours : str or list of str, optional
        One color, or one for each row. By default, each column has its own.
    reference : dict, optional
        The label and the x value of each vertical reference line.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    alt : str, optional
        A description of the new figure, for screen readers.
    **settings
        Properties of the axes, such as `xlabel`, `ylabel`, `title` and `xlim`.

    Returns
    -------
    Figure
        The figure that contains the axes.
    """
    frame, value_label = convert_to_frame(table)
    n_rows, n_columns = frame.shape
    alt = alt or tr(
        "Bars of {columns} for {rows}",
        columns=format_labels(frame.columns),
        rows=format_labels(frame.index),
    )
    height = min(1400, 110 + n_rows * (10 + 18 * n_columns))
    ax = ax or figure(alt, size=(620, height))[1]
    thickness = 0.76 / n_columns
    for index, color in enumerate(class_colours(frame.columns)):
        values = frame.iloc[:, index].to_numpy(float)
        y = np.arange(n_rows) + (index - (n_columns - 1) / 2) * thickness
        corners = compute_rectangle_corners(
            0 * values, y - thickness / 2, values, y + thickness / 2
        )
        fill = color if colours is None else colours
        collection = PolyCollection(list(corners), facecolors=fill, linewidths=0)
        collection.sticky_edges.x.append(0)  # type: ignore[union-attr]
        ax.add_collection(collection)
        if errors is not None:
            error = align_errors(frame, errors)[:, index]
            ax.hlines(y, values - error, values + error, color=TEXT_COLOR, linewidth=1.2)
        if fmt:
            alignment = "center" if errors is None else "bottom"  # above the error bar
            for value, bar_end, center in zip(values, np.fmax(values, 0), y, strict=True):
                label = "" if np.isnan(value) else " " + fmt.format(value)
                ax.text(bar_end, center, label, va=alignment, color=TEXT_COLOR, fontsize=9)
    ax.set_yticks(range(n_rows), [str(label) for label in frame.index])
    ax.margins(x=0.15)
    ax.autoscale_view()
    legend = build_column_legend(frame, SWATCH)
    legend += draw_reference_lines(ax.axvline, reference)
    defaults = {
        "xlabel": value_label,
        "ylabel": frame.index.name or "",
        "ylim": (n_rows - 0.4, -0.6),
    }
    return configure_axes(ax, defaults | settings, legend, frame.columns.name)


def histogram(
    table: ChartData,
    bins: int | str | ArrayLike = 20,
    *,
    reference: Mapping[str, float] | None = None,
    ax: Axes | None = None,
    alt: str | None = None,
    **settings: Any,
) -> Plot:
    """Plot a histogram of each column of a table, side by side in shared bins.

    Parameters
    ----------
    table : DataFrame, Series, dict or array
        The numbers to count. Missing and infinite values are not counted.
    bins : int, str or array, default 20
        The number of bins, a rule such as "auto", or the bin edges, as in `np.histogram`.
    reference : dict, optional
        The label and the x value of each vertical reference line.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.
    alt : str, optional
        A description of the new figure, for screen readers.
    **settings
        Properties of the axes, such as `xlabel`, `ylabel`, `title` and `xlim`.

    Returns
    -------
    Figure
        The figure that contains the axes.
    """
    frame, value_label = convert_to_frame(table)
    alt = alt or tr("A histogram of {columns}", columns=format_labels(frame.columns))
    ax = ax or figure(alt)[1]
    values = frame.to_numpy(float)
    edges = np.histogram_bin_edges(values[np.isfinite(values)], bins)
    widths = np.diff(edges) / frame.shape[1]
    for index, color in enumerate(class_colours(frame.columns)):
        counts, _ = np.histogram(values[:, index], edges)
        left = edges[:-1] + index * widths
        corners = compute_rectangle_corners(left, 0 * counts, left + widths, counts)
        collection = PolyCollection(list(corners), linewidths=0, color=color)
        collection.sticky_edges.y.append(0)  # type: ignore[union-attr]
        ax.add_collection(collection)
    ax.autoscale_view()
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=TICK_STEPS))
    legend = build_column_legend(frame, SWATCH)
    legend += draw_reference_lines(ax.axvline, reference)
    defaults = {"xlabel": value_label, "ylabel": tr("count")}
    return configure_axes(ax, defaults | settings, legend, frame.columns.name)


def configure_axes(
    ax: Axes, settings: Properties, legend: Sequence[LegendEntry] = (), legend_title: object = None
) -> Plot:
    """Apply `settings` to `ax`, add the legend if it has entries, and return the figure."""
    for name, value in settings.items():  # equivalent to `ax.set`, but faster
        getattr(ax, f"set_{name}")(value)
    if legend:
        add_legend(ax, legend, legend_title)
    return cast(Plot, ax.figure)


def build_column_legend(frame: pd.DataFrame, style: Properties) -> list[LegendEntry]:
    """Return a legend entry for each column, or none if `frame` has a single column."""
    if frame.shape[1] == 1:
        return []
    columns = zip(frame.columns, class_colours(frame.columns), strict=True)
    return [(name, style | {"color": color}) for name, color in columns]


def draw_reference_lines(
    draw_line: Callable[..., Line2D], reference: Mapping[str, float] | None
) -> list[LegendEntry]:
    """Draw a dashed line at each value of `reference`, and return the lines' legend entries."""
    legend: list[LegendEntry] = []
    for index, (label, value) in enumerate((reference or {}).items()):
        linestyle = REFERENCE_LINE_STYLES[index % len(REFERENCE_LINE_STYLES)]
        style = {"color": MUTED_COLOR, "linestyle": linestyle, "linewidth": 1.4}
        draw_line(value, **style)
        legend.append((label, style))
    return legend


def compute_rectangle_corners(
    left: ArrayLike, bottom: ArrayLike, right: ArrayLike, top: ArrayLike
) -> np.ndarray:
    """Return each rectangle's corners for a PolyCollection, which draws faster than `ax.bar`."""
    corners = [[left, bottom], [right, bottom], [right, top], [left, top]]
    return np.array(corners, float).transpose(2, 0, 1)


def convert_to_frame(table: ChartData) -> tuple[pd.DataFrame, str]:
    """Return `table` as a numeric DataFrame, and the label of the value axis."""
    if isinstance(table, Mapping) and all(map(np.isscalar, table.values())):
        table = pd.Series(table)
    frame = pd.DataFrame(table)
    if frame.empty:
        raise ValueError(
            tr("The values to plot must not be empty. Got shape {shape}.", shape=frame.shape)
        )
    try:
        frame.to_numpy(float)
    except TypeError, ValueError:
        cells = pd.Series(frame.to_numpy(object).ravel())
        value = find_invalid_value(cells, "number")
        raise ValueError(
            tr("The values to plot must be numbers. Got {value!r}.", value=value)
        ) from None
    if frame.shape[1] > 1:
        return frame, ""
    name = frame.columns[0]
    return frame, tr("value") if name == 0 else str(name)


def align_errors(frame: pd.DataFrame, errors: ArrayLike) -> np.ndarray:
    """Return `errors` in the shape of `frame`, matched by label if they have labels."""
    if isinstance(errors, pd.Series | pd.DataFrame) and not errors.index.equals(frame.index):
        errors = errors.loc[frame.index]
    if isinstance(errors, pd.DataFrame) and set(errors.columns) == set(frame.columns):
        errors = errors[frame.columns]
    return np.asarray(errors, float).reshape(frame.shape)


def format_labels(labels: pd.Index) -> str:
    """List the first eight labels, for alt text."""
    return format_list(labels[:8])
