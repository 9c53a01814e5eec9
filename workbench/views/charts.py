"""Charts as plain values, drawn by pyqtgraph in the window and by matplotlib in reports."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.core.records import Array
from workbench.data.timeline import find_line_breaks, has_timestamps, to_seconds

#: Okabe and Ito's colours, which stay distinct with colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#B8A900", "#8C6BB1")
GREY = "#8A9199"
#: A scatter plot with more points shows nothing more.
MAX_SCATTER_POINTS = 3000
#: Colour maps, low to high: sequential (viridis), and diverging about zero.
SEQUENTIAL_COLOURS = ("#440154", "#3B528B", "#21918C", "#5EC962", "#FDE725")
DIVERGING_COLOURS = ("#2166AC", "#92C5DE", "#F7F7F7", "#F4A582", "#B2182B")


@dataclass(frozen=True, eq=False)
class Mark:
    """Base class of what a chart draws."""

    _: KW_ONLY
    #: Its name in the legend; none if empty.
    label: str = ""
    #: An index into `PALETTE`, or a colour such as `GREY`.
    colour: int | str = 0

    @property
    def hex_colour(self) -> str:
        return self.colour if isinstance(self.colour, str) else PALETTE[self.colour % len(PALETTE)]


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """Broken at NaN. It may be millions of points long if `x` never decreases."""

    x: Array
    y: Array
    dashed: bool = False
    width: float = 1.5


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """A scatter of points, each `size` pixels across."""

    x: Array
    y: Array
    size: float = 5
    #: Values that colour the points by the chart's colour map.
    colour_values: Array | None = None
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Bars at `positions`, which extend by `lengths` from `base`."""

    positions: Array
    lengths: Array
    thickness: float = 0.8
    horizontal: bool = False
    base: Array | float = 0.0


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """The shaded area between `low` and `high`."""

    x: Array
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Spans(Mark):
    """Shaded intervals of the x axis, as (start, end) pairs."""

    spans: Sequence[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class ReferenceLine(Mark):
    """A dashed line across the whole chart."""

    position: float
    vertical: bool = False


@dataclass(frozen=True, eq=False)
class Heatmap(Mark):
    """`values[row, column]`, row 0 at the bottom, NaN left blank."""

    values: Array
    #: Left, right, bottom and top edges. By default, cells are centred on 0, 1, 2...
    edges: tuple[float, float, float, float] | None = None

    @property
    def extent(self) -> tuple[float, float, float, float]:
        rows, columns = self.values.shape
        return self.edges or (-0.5, columns - 0.5, -0.5, rows - 0.5)


@dataclass(frozen=True)
class Axis:
    """An axis's label, and how its values are displayed."""

    label: str
    #: Tick labels for the positions 0, 1, 2...
    categories: Sequence[str] = ()
    #: The values are epoch seconds, in the data's local time.
    is_time: bool = False
    limits: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Chart:
    """Marks on one pair of axes, drawn in order."""

    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    #: The colour bar of a `Heatmap`, or of `Points` with `colour_values`.
    colour_axis: Axis | None = None
    colour_map: Sequence[str] = SEQUENTIAL_COLOURS

    @property
    def colour_limits(self) -> tuple[float, float]:
        if self.colour_axis and self.colour_axis.limits:
            return self.colour_axis.limits
        arrays = [mark.values.ravel() for mark in self.marks if isinstance(mark, Heatmap)]
        arrays += [
            mark.colour_values
            for mark in self.marks
            if isinstance(mark, Points) and mark.colour_values is not None
        ]
        values = np.concatenate([[], *arrays])
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        return float(low), float(high if high > low else low + 1)


def build_index_axis(index: pd.Index) -> tuple[Axis, Array]:
    """Return the x axis and x values for a trend of rows with `index`."""
    if has_timestamps(index):
        return Axis("Time", is_time=True), to_seconds(index)
    return Axis("Row"), to_seconds(index) + 1


def build_trend_line(x: Array, y: Array, **style: Any) -> Line:
    """Return a `Line` with NaN inserted at gaps in `x`, so that none is drawn as readings."""
    if len(gap_indices := find_line_breaks(x)):
        x, y = np.insert(x, gap_indices, x[gap_indices]), np.insert(y, gap_indices, np.nan)
    return Line(x, y, **style)


def downsample_min_max(x: ArrayLike, y: ArrayLike, bin_count: int = 1500) -> tuple[Array, Array]:
    """Reduce a long line to the minimum and maximum of `y` in each bin, which preserves spikes."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x) <= 4 * bin_count:
        return x, y
    starts = np.linspace(0, len(x), bin_count, endpoint=False).astype(int)
    # A break that is wider than a bin gets a bin of its own, or the line would bridge it.
    wide_ends = np.flatnonzero(np.diff(x) > (x[-1] - x[0]) / bin_count) + 1
    candidates = np.append(wide_ends - 1, wide_ends)
    breaks = candidates[np.isnan(y[candidates])]
    starts = np.union1d(starts, np.append(breaks, np.minimum(breaks + 1, len(x) - 1)))
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.append(x[starts].repeat(2), x[-1]), np.append(extremes, y[-1])
