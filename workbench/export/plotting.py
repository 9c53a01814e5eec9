"""Draws a `Chart` on a matplotlib subfigure."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as PlotAxis
from matplotlib.axis import XAxis
from matplotlib.colorizer import Colorizer, ColorizingArtist
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from workbench.core.records import Array
from workbench.export.fonts import fit_text, measure_width
from workbench.views import charts
from workbench.views.charts import Axis, Chart, Mark

#: Font sizes, in points.
TITLE_SIZE, LABEL_SIZE, LEGEND_SIZE = 8.5, 7.0, 6.5
#: Marks are sized in screen pixels, which look too heavy as points on paper.
POINTS_PER_PIXEL = 0.6
AREA_OPACITY = 0.25
#: The least distance between numeric ticks, in points. On x, it fits a six-digit label.
X_TICK_SPACING, Y_TICK_SPACING = 34, 18
#: The width of a legend entry without its label, in multiples of the font size.
LEGEND_HANDLE_WIDTH = 3.6
#: The space that an axis's numbers and label take, in points.
AXIS_MARGIN = 40
#: In points: a tick with its padding, and the gaps beside an axis label and under the header.
TICK_LENGTH, LABEL_GAP, HEADER_GAP = 7, 2, 8
#: In points. The right margin holds half of the last tick's label.
RIGHT_MARGIN, COLOUR_BAR_WIDTH, MIN_PLOT_LENGTH = 14, 7, 20
#: A category's name may take this fraction of the chart, before its middle is elided.
MAX_CATEGORY_FRACTION = 0.38
#: A line's height, in multiples of the font size.
LINE_SPACING = 1.35
#: A longer legend would squeeze the plot.
MAX_LEGEND_ROWS = 4
#: A page-wide plot is about this many pixels across, so a line needs no more bins.
LINE_BIN_COUNT = 1000
#: Points are drawn over lines, and lines over areas.
POINT_Z_ORDER = 3
SECONDS_PER_DAY = 86400
_TITLE_FONT: dict[str, Any] = {"size": TITLE_SIZE, "weight": "bold"}


class _ThousandsFormatter(ticker.ScalarFormatter):
    """Matplotlib's number format, with the thousands separators that the tables have."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return re.sub(r"(?<![.\d])\d{4,}", lambda match: f"{int(match[0]):,}", super().__call__(x))


def draw_chart(chart: Chart, figure: SubFigure, width: float, height: float) -> None:
    """Draw `chart` on `figure`, fitting its text to `width` by `height` points.

    Margins come from the fonts' metrics, since a layout engine would double the time to draw.
    """
    axes = figure.add_axes((0, 0, 1, 1))
    colour_map = LinearSegmentedColormap.from_list("", list(chart.colour_map))
    colours = Colorizer(colour_map, Normalize(*chart.colour_limits))
    for mark in chart.marks:
        _draw_mark(axes, mark, chart.x, colours)
    if any(isinstance(mark, charts.Heatmap) for mark in chart.marks):
        axes.grid(False)
    if chart.x.is_time:
        axes.margins(x=0.02)
    if _has_limits(chart.x):
        axes.set_xlim(*_convert_x(chart.x.limits or (), chart.x))
    if _has_limits(chart.y):
        axes.set_ylim(chart.y.limits)
    top = height - _add_header(figure, chart, width) - HEADER_GAP
    # Each axis's length depends on the other's margin, so the first is configured on an estimate.
    category_width = LABEL_SIZE * max(map(measure_width, chart.y.categories), default=0)
    plot_width = width - min(category_width, MAX_CATEGORY_FRACTION * width) - AXIS_MARGIN
    plot_width -= AXIS_MARGIN * bool(chart.colour_axis)
    bottom = _configure_axis(axes.xaxis, chart.x, plot_width, MAX_CATEGORY_FRACTION * height)
    plot_height = max(top - bottom, MIN_PLOT_LENGTH)
    left = _configure_axis(axes.yaxis, chart.y, plot_height, MAX_CATEGORY_FRACTION * width)
    right = width - RIGHT_MARGIN

    def set_bounds(target: Axes, start: float, length: float) -> None:
        target.set_position((start / width, bottom / height, length / width, plot_height / height))

    if chart.colour_axis:
        bar = figure.colorbar(ColorizingArtist(colours), cax=figure.add_axes((0, 0, 1, 1)))
        right = width - COLOUR_BAR_WIDTH
        right -= _configure_axis(bar.long_axis, chart.colour_axis, plot_height, AXIS_MARGIN)
        set_bounds(bar.ax, right, COLOUR_BAR_WIDTH)
        right -= COLOUR_BAR_WIDTH
    set_bounds(axes, left, max(right - left, MIN_PLOT_LENGTH))


def _draw_mark(axes: Axes, mark: Mark, x_axis: Axis, colours: Colorizer) -> None:
    colour = mark.hex_colour
    match mark:
        case charts.Line():
            x, y = charts.downsample_min_max(mark.x, mark.y, LINE_BIN_COUNT)
            style, width = "--" if mark.dashed else "-", POINTS_PER_PIXEL * mark.width
            x = _convert_x(x, x_axis)
            axes.plot(x, y, style, color=colour, linewidth=width)
            # The x axis also covers the rows where y is NaN.
            axes.update_datalim(np.column_stack([x, x]), updatey=False)
        case charts.Points():
            has_values = mark.colour_values is not None
            axes.scatter(
                _convert_x(mark.x, x_axis),
                mark.y,
                (POINTS_PER_PIXEL * mark.size) ** 2,
                mark.colour_values if has_values else colour,
                colorizer=colours if has_values else None,
                alpha=mark.opacity,
                linewidths=0,
                zorder=POINT_Z_ORDER,
            )
        case charts.Bars():
            draw_bars = axes.barh if mark.horizontal else axes.bar
            positions, thickness = mark.positions, mark.thickness
            if not mark.horizontal:
                positions, thickness = (
                    _convert_x(positions, x_axis),
                    float(_convert_x(thickness, x_axis)),
                )
            # Snapping to pixels would hide a bar that is thinner than one.
            draw_bars(positions, mark.lengths, thickness, mark.base, color=colour, snap=False)
        case charts.Band():
            x = _convert_x(mark.x, x_axis)
            axes.fill_between(x, mark.low, mark.high, facecolor=colour, alpha=AREA_OPACITY)
        case charts.Spans():
            spans = _convert_x(mark.spans, x_axis).reshape(-1, 2)
            axes.broken_barh(
                list(zip(spans[:, 0], spans[:, 1] - spans[:, 0], strict=True)),
                (0, 1),
                transform=axes.get_xaxis_transform(),
                facecolor=colour,
                alpha=AREA_OPACITY,
            )
        case charts.ReferenceLine(vertical=True):
            position = float(_convert_x(mark.position, x_axis))
            axes.axvline(position, color=colour, linestyle="--", linewidth=0.8)
        case charts.ReferenceLine():
            axes.axhline(mark.position, color=colour, linestyle="--", linewidth=0.8)
        case charts.Heatmap():
            left, right = _convert_x(mark.extent[:2], x_axis)
            extent = (left, right, *mark.extent[2:])
            axes.imshow(mark.values, colorizer=colours, extent=extent, origin="lower")


def _convert_x(values: ArrayLike, axis: Axis) -> Array:
    """Convert epoch seconds to matplotlib's days, if `axis` is a time axis."""
    return np.asarray(values, float) / (SECONDS_PER_DAY if axis.is_time else 1)


def _has_limits(axis: Axis) -> bool:
    return bool(axis.limits and np.isfinite(axis.limits).all() and np.ptp(axis.limits))


def _configure_axis(target: PlotAxis, axis: Axis, length: float, max_tick_width: float) -> float:
    """Set the label and ticks of `target`, about `length` points long, and return its margin."""
    is_horizontal, is_rotated = isinstance(target, XAxis), False
    if axis.categories:
        labels = [fit_text(name, max_tick_width / LABEL_SIZE) for name in axis.categories]
        label_width = LABEL_SIZE * (max(map(measure_width, labels)) + 0.5)
        is_rotated = is_horizontal and label_width * len(labels) > length
        stride = int(LABEL_SIZE * len(labels) / length) + 1
        target.set_ticks(range(0, len(labels), stride), labels[::stride], rotation=90 * is_rotated)
    else:
        labels = _set_numeric_ticks(target, axis, length)
    is_one_line = is_horizontal and not is_rotated
    tick_size = LINE_SPACING if is_one_line else max(map(measure_width, labels), default=0)
    offset = TICK_LENGTH + LABEL_SIZE * tick_size + LABEL_GAP
    label = fit_text(axis.label, length / LABEL_SIZE, max_lines=2)
    target.set_label_text(label)
    # Placing the label automatically would measure every tick again.
    is_right = target.get_label_position() == "right"
    x, y = (0, -offset) if is_horizontal else (offset if is_right else -offset, 0)
    shift = ScaledTranslation(x / 72, y / 72, target.axes.figure.dpi_scale_trans)
    anchor_x, anchor_y = (0.5, 0) if is_horizontal else (int(is_right), 0.5)
    target.set_label_coords(anchor_x, anchor_y, target.axes.transAxes + shift)
    line_count = max(len(label.splitlines()), axis.is_time)  # A time axis states its year there.
    return offset + LINE_SPACING * LABEL_SIZE * line_count + LABEL_GAP


def _set_numeric_ticks(target: PlotAxis, axis: Axis, length: float) -> list[str]:
    """Fix the ticks of `target` at round values within its limits, and return their labels."""
    locator: ticker.Locator
    formatter: ticker.Formatter
    if axis.is_time:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        formatter = dates.ConciseDateFormatter(locator)
    else:
        tick_spacing = X_TICK_SPACING if isinstance(target, XAxis) else Y_TICK_SPACING
        bin_count = max(int(length / tick_spacing), 3)
        locator = ticker.MaxNLocator(bin_count, steps=[1, 2, 5, 10], min_n_ticks=3)
        formatter = _ThousandsFormatter()
    target.set_major_locator(locator)
    target.set_major_formatter(formatter)
    low, high = sorted(target.get_view_interval())
    tolerance = 1e-9 * (high - low)
    positions = [value for value in locator() if low - tolerance <= value <= high + tolerance]
    target.set_major_locator(ticker.FixedLocator(positions))
    return formatter.format_ticks(positions) if positions else []


def _add_header(figure: SubFigure, chart: Chart, width: float) -> float:
    """Add the title and legend of `chart` above the plot, and return their height in points."""
    title = fit_text(chart.title, width / TITLE_SIZE - 1, max_lines=2, bold=True)
    row_count = 0
    if labelled_marks := [mark for mark in chart.marks if mark.label]:
        row_count = _add_legend(figure, labelled_marks, title, width)
    elif title:
        figure.suptitle(title, x=0.005, y=0.995, ha="left", **_TITLE_FONT)
    return LINE_SPACING * (TITLE_SIZE * len(title.splitlines()) + LEGEND_SIZE * row_count)


def _add_legend(figure: SubFigure, marks: Sequence[Mark], title: str, width: float) -> int:
    """Add a legend of `marks` under `title`, where it hides no data. Return its row count."""
    max_width = width / LEGEND_SIZE - LEGEND_HANDLE_WIDTH
    labels = [fit_text(mark.label, max_width) for mark in marks]
    handles = [_build_legend_handle(mark) for mark in marks]
    entry_widths = [measure_width(label) + LEGEND_HANDLE_WIDTH for label in labels]
    available_width = width / LEGEND_SIZE
    column_count = len(labels)
    if sum(entry_widths) > available_width:
        column_count = max(int(available_width / max(entry_widths)), 1)
    if len(labels) > (capacity := column_count * MAX_LEGEND_ROWS):
        labels[capacity - 1 :] = [f"and {len(labels) - capacity + 1} more"]
        handles[capacity - 1 :] = [Patch(visible=False)]
    figure.legend(
        handles,
        labels,
        loc="upper left",
        alignment="left",
        ncols=column_count,
        title=title,
        title_fontproperties=_TITLE_FONT,
    )
    return math.ceil(len(labels) / column_count)


def _build_legend_handle(mark: Mark) -> Artist:
    """Return a proxy artist, since small or faint marks need a stronger symbol in the legend."""
    match mark:
        case charts.Points():
            size, opacity = np.clip(POINTS_PER_PIXEL * mark.size, 3.5, 6), max(mark.opacity, 0.6)
            return Line2D(
                [], [], lw=0, marker="o", ms=size, mew=0, color=mark.hex_colour, alpha=opacity
            )
        case charts.Line(dashed=False):
            return Line2D([], [], lw=1, color=mark.hex_colour)
        case charts.Line() | charts.ReferenceLine():
            return Line2D([], [], lw=1, ls="--", color=mark.hex_colour)
    opacity = 1 if isinstance(mark, charts.Bars) else AREA_OPACITY
    return Patch(facecolor=mark.hex_colour, alpha=opacity)
