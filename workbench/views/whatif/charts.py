"""Charts of a response curve and of a response surface."""

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_number
from workbench.views import charts
from workbench.views.charts import GREY, Axis, Chart, Line, Mark, Points
from workbench.views.typesetting import TEXT_COLOUR
from workbench.whatif.case import WhatIfCase
from workbench.whatif.response_curves import ResponseCurves
from workbench.whatif.response_surface import ResponseSurface


def build_curve_chart(case: WhatIfCase, index: int, curves: ResponseCurves, output: int) -> Chart:
    """Plot `output` against input `index`, with its interval and the nearest measured rows."""
    x, column, (low, high) = curves.x, curves.outputs.index(output), curves.recorded_range
    level, case_x = curves.level[:, column], case.inputs[index : index + 1]
    marks: list[Mark] = [
        charts.Spans([(x[0], low), (high, x[-1])], colour=GREY),
        Points(curves.measured_x, curves.measured_y[:, column], 4, colour=GREY),
        charts.Band(x, curves.low[:, column], curves.high[:, column]),
        Line(x, level),
        Points(case_x, np.interp(case_x, x, level), 9, colour=5),
    ]
    for name, is_vertical in (
        (case.input_names[index], True),
        (case.effects.outputs[output], False),
    ):
        marks += [
            charts.ReferenceLine(limit, is_vertical, colour=5)
            for limit in (case.tags[name].min, case.tags[name].max)
            if limit is not None
        ]
    x_axis = Axis(case.tags.format_label(case.input_names[index]), limits=(x[0], x[-1]))
    # Scaled to the recorded range: far outside it, the band would flatten everything else.
    bottom, top = curves.compute_axis_limits()[:, column]
    limits = (bottom, top) if np.ptp(curves.y_limits[:, column]) > 0 else None
    return Chart(
        "", x_axis, Axis(case.tags.format_label(case.effects.outputs[output]), limits=limits), marks
    )


def build_surface_chart(case: WhatIfCase, surface: ResponseSurface) -> Chart:
    """Plot `surface` as a heat map with contours, hatched where the case was not recorded."""
    name, tags = case.effects.outputs[surface.output], case.tags
    cell_size = np.array([surface.x[1] - surface.x[0], surface.y[1] - surface.y[0]])
    x_axis, y_axis = (
        Axis(
            tags.format_label(case.input_names[index]),
            limits=(values[0] - size / 2, values[-1] + size / 2),
        )
        for index, values, size in zip(
            surface.input_indices, (surface.x, surface.y), cell_size, strict=True
        )
    )
    assert x_axis.limits and y_axis.limits
    marks: list[Mark] = [charts.Heatmap(surface.level, (*x_axis.limits, *y_axis.limits))]
    title = f"{name}: nothing on this map is like the history"
    if np.isfinite(surface.level).any():
        step, lines = _trace_contours(surface)
        title = f"{name}, with a contour every {format_number(step, tags[name].unit, 1)}"
        marks.append(Line(lines[:, 0], lines[:, 1], width=1, colour="#FFFFFF"))
        title += "" if surface.is_recorded.any() else ". The rest of the case is unlike the history"
    if len(hatching := _build_hatching(surface, cell_size)):
        marks.append(
            Line(
                hatching[:, 0], hatching[:, 1], width=1, colour=GREY, label="Not recorded (hatched)"
            )
        )
    marks.append(
        Points(
            surface.measured_points[:, 0],
            surface.measured_points[:, 1],
            4,
            colour=3,
            label="Recorded readings",
        )
    )
    points = [(case.baseline, "Present", 4), (case.inputs, "This case", 5)]
    for inputs, label, colour in points if case.is_changed.any() else points[:1]:
        x, y = inputs[list(surface.input_indices), None]
        marks += [
            Points(x, y, 16, colour=TEXT_COLOUR),
            Points(x, y, 11, colour=colour, label=label),
        ]
    colour_axis = Axis(tags.format_label(name)) if np.isfinite(surface.level).any() else None
    return Chart(title, x_axis, y_axis, marks, colour_axis=colour_axis)


def _trace_contours(surface: ResponseSurface) -> tuple[float, Array]:
    """Return a round step, and the contours at its multiples as one NaN-separated path."""
    from contourpy import contour_generator

    low, high = np.nanmin(surface.level), np.nanmax(surface.level)
    min_step = max((high - low) / 12, 1e-6 * abs(high), 1e-9)
    steps = 10 ** np.floor(np.log10(min_step)) * np.array([1, 2, 5, 10])
    step = float(steps[steps >= min_step][0])
    tracer = contour_generator(surface.x, surface.y, np.ma.masked_invalid(surface.level))
    levels = np.arange(np.ceil(low / step), high / step) * step
    gap = np.full((1, 2), np.nan)
    lines = [np.asarray(line) for level in levels for line in tracer.lines(level)]
    return step, np.vstack([gap, *(segment for line in lines for segment in (line, gap))])


def _build_hatching(surface: ResponseSurface, cell_size: Array) -> Array:
    """Return a stroke across every other unrecorded cell; the strokes join into diagonals."""
    rows, columns = np.nonzero(~surface.is_recorded)
    centres = np.column_stack([surface.x[columns], surface.y[rows]])[(rows - columns) % 2 == 0]
    return (centres[:, None] + np.outer([-0.5, 0.5, np.nan], cell_size)).reshape(-1, 2)
