"""The figure of a map's component planes, shared by the panel and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.core.text import FixedPrecision, count_decimals, format_number
from workbench.states.lattice import Lattice
from workbench.stats.sampling import subsample_evenly
from workbench.views.blocks import CustomFigure
from workbench.views.charts import GREY, SEQUENTIAL_COLOURS
from workbench.views.states.view_model import MapView, StatesView
from workbench.views.typesetting import TEXT_COLOUR

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

GREYS = ("#F2F2F2", TEXT_COLOUR)
PATH_COLOUR = "#FF3B7F"
MAX_PATH_POINTS = 200
COLUMN_COUNT = 7
#: In print, in plane widths: the tallest plane, and the space above, below and beside a plane.
MAX_PLANE_HEIGHT, TITLE_SPACE, COLOUR_BAR_SPACE, PLANE_MARGIN = 1.2, 0.22, 0.38, 0.04
#: The width of a printed plane's image.
PLANE_PIXELS = 210
COLOUR_BAR_LEVELS = 48


@dataclass(frozen=True, eq=False)
class Plane:
    """One value for each neuron, with its colour scale."""

    title: str
    unit: str
    values: Array
    #: Low to high; or, with `names`, a colour for each of the values 1, 2, 3...
    scale: Sequence[str] = SEQUENTIAL_COLOURS
    names: Sequence[str] = ()

    @property
    def limits(self) -> tuple[float, float]:
        return np.fmin.reduce(self.values), np.fmax.reduce(self.values)

    def format_value(self, value: float) -> str:
        """Format `value` with enough decimals to distinguish this plane's values."""
        if self.names:
            return self.names[int(value) - 1] if value > 0 else ""
        low, high = self.limits
        is_integer = self.values.dtype.kind == "i"
        return format_number(
            FixedPrecision(value, 0 if is_integer else count_decimals(high - low or high, 2))
        )

    def compute_colours(self) -> Array:
        """Return each neuron's RGBA colour, then a transparent one for neuron index -1."""
        if self.names:
            table, indices = _parse_colours(self.scale), self.values - 1
        else:
            (low, high), table = self.limits, build_colour_ramp(tuple(self.scale))
            level = (self.values - low) / (high - low or 1) * (len(table) - 1)
            indices = np.nan_to_num(level, nan=-1).astype(int)
        shades = np.vstack([table, _parse_colours([GREY])])[np.maximum(indices, -1)]
        return np.vstack([shades, np.zeros(4, np.uint8)])

    def locate_labels(self, lattice: Lattice) -> list[tuple[Array, str]]:
        """Return each state's number, placed on the neuron of `lattice` nearest its centroid."""
        return [
            (positions[((positions - positions.mean(0)) ** 2).sum(1).argmin()], str(state))
            for state in (np.unique(self.values[self.values > 0]) if self.names else ())
            for positions in [lattice.positions[self.values == state]]
        ]


@dataclass(frozen=True, eq=False)
class PlaneFigure:
    """The planes of one map, with the overlays that they share."""

    lattice: Lattice
    planes: Sequence[Plane]
    #: Between states, as pairs of points.
    borders: Array
    #: The points that a period passed through, in order.
    path: Array


def build_plane_figure(view: StatesView, map_view: MapView, tags: Sequence[str]) -> PlaneFigure:
    """Return the hits, the U-matrix and a plane for each of `tags`, and the main map's states."""
    state_map, lattice = map_view.map, map_view.map.lattice
    groups = view.states.neuron_states if map_view.state is None else np.zeros(lattice.size, int)
    planes = [
        Plane("Hits", "rows", state_map.hits, GREYS),
        Plane("U-matrix", "relative", state_map.u_matrix, GREYS),
        *(Plane(tag, view.tags[tag].unit, state_map.planes[tag].to_numpy()) for tag in tags),
    ]
    if map_view.state is None:
        colours = [view.get_colour(state) for state in view.state_numbers]
        planes.insert(0, Plane("States", "", groups, colours, view.names))
    visited = state_map.row_neurons[view.get_period_rows()]
    visited = visited[visited >= 0]
    steps = visited[np.diff(visited, prepend=-1) != 0]
    steps = subsample_evenly(steps, MAX_PATH_POINTS)
    return PlaneFigure(lattice, planes, lattice.find_borders(groups), lattice.positions[steps])


def rasterise_lattice(lattice: Lattice, width: int, height: int) -> Array:
    """Return the neuron index, or -1, of each pixel of a `height` by `width` image of `lattice`."""
    (left, top), (right, bottom) = lattice.bounds
    x = left + (np.arange(width) + 0.5) * (right - left) / width
    y = top + (np.arange(height) + 0.5) * (bottom - top) / height
    return lattice.locate_neurons(x, y[:, None])


@cache
def build_colour_ramp(scale: tuple[str, ...]) -> Array:
    """Interpolate the hexadecimal colours of `scale` to 128 RGBA rows."""
    stops, levels = np.linspace(0, 1, len(scale)), np.linspace(0, 1, 128)
    channels = [np.interp(levels, stops, channel) for channel in _parse_colours(scale).T]
    return np.column_stack(channels).round().astype(np.uint8)


def _parse_colours(colours: Sequence[str]) -> Array:
    return np.array([[*bytes.fromhex(colour[1:]), 255] for colour in colours], np.uint8)


def build_drawing(plane_figure: PlaneFigure) -> CustomFigure:
    """Return `plane_figure` for print, in rows of `COLUMN_COUNT` planes."""
    size = np.ptp(plane_figure.lattice.bounds, axis=0)
    size = size * min((1 - 2 * PLANE_MARGIN) / size[0], MAX_PLANE_HEIGHT / size[1])
    row_height = TITLE_SPACE + size[1] + COLOUR_BAR_SPACE
    height = row_height * -(-len(plane_figure.planes) // COLUMN_COUNT)

    def draw_planes(figure: Figure) -> None:
        width_pixels, height_pixels = (PLANE_PIXELS * size).astype(int) + 1
        pixels = rasterise_lattice(plane_figure.lattice, width_pixels, height_pixels)
        # Planes have no ticks, so they share one axes: creating axes takes most of the time.
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, COLUMN_COUNT), ylim=(height, 0))
        axes.set_axis_off()
        for index, plane in enumerate(plane_figure.planes):
            row, column = divmod(index, COLUMN_COUNT)
            corner = np.array([column + (1 - size[0]) / 2, row * row_height + TITLE_SPACE])
            _draw_plane(axes, plane, plane_figure, pixels, np.array([corner, corner + size]))

    return CustomFigure(draw_planes, height / COLUMN_COUNT)


def _draw_plane(
    axes: Axes, plane: Plane, plane_figure: PlaneFigure, pixels: Array, bounds: Array
) -> None:
    """Draw `plane` and its overlays on `axes`, between the two corners in `bounds`.

    `pixels` comes from `rasterise_lattice`.
    """
    with IMPORT_LOCK:
        from matplotlib.cm import ScalarMappable
        from matplotlib.collections import LineCollection
        from matplotlib.colors import LinearSegmentedColormap

    def convert_points(points: Array) -> Array:
        lattice_bounds = np.asarray(plane_figure.lattice.bounds)
        scale = np.ptp(bounds, axis=0) / np.ptp(lattice_bounds, axis=0)
        return bounds[0] + (points - lattice_bounds[0]) * scale

    (left, top), (right, bottom) = bounds
    centre = (left + right) / 2
    axes.imshow(plane.compute_colours()[pixels], extent=(left, right, bottom, top))
    title = fill(plane.title, 19, max_lines=2, placeholder="…")
    axes.text(centre, top - PLANE_MARGIN / 2, title, size=6, ha="center", va="bottom")
    borders = convert_points(np.reshape(plane_figure.borders, (-1, 2, 2)))
    axes.add_collection(LineCollection(list(borders), colors="white", linewidths=0.9), False)
    if len(path := plane_figure.path):
        x, y = convert_points(path).T
        axes.plot(x, y, "o-", color=PATH_COLOUR, linewidth=0.7, markevery=[-1], ms=2.5)
    for position, text in plane.locate_labels(plane_figure.lattice):
        x, y = convert_points(position)
        axes.text(x, y, text, color="white", weight="bold", ha="center", va="center")
    if not plane.names:
        # The bar runs from 0 to 1, so that a constant or empty plane also has two labelled ends.
        colour_map = LinearSegmentedColormap.from_list("", list(plane.scale), COLOUR_BAR_LEVELS)
        bar_bounds = (centre - 0.3, bottom + PLANE_MARGIN, 0.6, PLANE_MARGIN)
        bar = axes.figure.colorbar(
            ScalarMappable(cmap=colour_map),
            cax=axes.inset_axes(bar_bounds, transform=axes.transData),
            orientation="horizontal",
            ticks=[0, 1],
        )
        bar.set_ticks([0, 1], labels=list(map(plane.format_value, plane.limits)), size=5.5)
        axes.text(centre, bottom + 0.25, plane.unit, size=5.5, ha="center", va="top")
