"""Response curves: each output against one input, with the rest of the case fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.records import Array
from workbench.whatif.case import WhatIfCase
from workbench.whatif.sensitivity import SensitivityAnalysis

#: Measured rows to plot beside each curve.
NEIGHBOUR_COUNT = 40
#: A set-point's plot extends beyond its recorded range by this fraction of that range.
PLOT_MARGIN = 0.3


@dataclass(frozen=True)
class ResponseCurves:
    """One input's curves. The 2-D arrays have a column for each of `outputs`."""

    outputs: list[int]
    x: Array
    level: Array
    #: The baseline level plus the 90 % interval of the change from it.
    low: Array
    high: Array
    #: The level at the point of the curve nearest to the case.
    case_level: Array
    #: The range of `x` that the history covers, at the case's conditions.
    recorded_range: Array
    #: The recorded rows that are nearest to the case in its other inputs.
    measured_x: Array
    measured_y: Array
    #: The lowest possible value of each output.
    lower_bounds: Array

    @cached_property
    def y_limits(self) -> Array:
        """The range of each output over `recorded_range` and most of the measured rows."""
        first, last = np.searchsorted(self.x, self.recorded_range)
        recorded = slice(max(first - 1, 0), last + 1)
        trim_count = len(self.measured_y) // 5
        trimmed_bounds = [
            sign * np.sort(sign * self.measured_y, axis=0)[trim_count] for sign in (1, -1)
        ]
        shown = np.vstack(
            [self.low[recorded], self.high[recorded], *trimmed_bounds, self.case_level]
        )
        return np.array([np.fmin.reduce(shown), np.fmax.reduce(shown)])

    def compute_axis_limits(self, min_spans: Array | float = 0) -> Array:
        """Return `y_limits` padded, at least `min_spans` apart, and not below `lower_bounds`."""
        low, high = self.y_limits
        spans = 1.15 * np.maximum(high - low, min_spans + 1e-9)
        bottom = np.maximum((low + high - spans) / 2, np.minimum(self.lower_bounds, low))
        return np.array([bottom, bottom + spans])


def compute_input_range(case: WhatIfCase, index: int) -> tuple[float, float]:
    """Return the recorded range of input `index`, extended towards its limits and to the case."""
    schedule, tag = case.effects.schedule, case.tags[case.input_names[index]]
    low, high = schedule.input_min[index], schedule.input_max[index]
    extension = 0.25 * (high - low) or 0.2 * abs(low) or 1.0
    constant_extension = extension * (high == low)
    bounds = [
        low - constant_extension if tag.min is None else np.clip(tag.min, low - extension, low),
        high + constant_extension if tag.max is None else np.clip(tag.max, high, high + extension),
        case.baseline[index],
        case.inputs[index],
    ]
    return float(min(bounds)), float(max(*bounds, min(bounds) + 0.01 * extension))


def compute_plot_range(case: WhatIfCase, index: int) -> tuple[float, float]:
    """Return the part of `compute_input_range` that is near the values recorded at the conditions.

    A set-point that follows the load has run in a small part of its range at any one load, and
    the prediction far outside that part is not valid.
    """
    low, high = compute_input_range(case, index)
    first, last = case.recorded_ranges[index]
    if index < case.condition_count or last <= first:
        return low, high
    margin, values = PLOT_MARGIN * (last - first), (case.baseline[index], case.inputs[index])
    return max(low, min(first - margin, *values)), min(high, max(last + margin, *values))


def compute_response_curves(
    case: WhatIfCase,
    analysis: SensitivityAnalysis,
    input_indices: Sequence[int],
    outputs: list[int],
    point_count: int = 13,
) -> list[ResponseCurves]:
    """Compute the curves of `outputs` (indices) against each of `input_indices`.

    One batched prediction serves them all, which keeps dragging responsive.
    """
    if not input_indices:
        return []
    grids = [_build_grid(case, index, point_count) for index in input_indices]
    input_rows = [
        case.sweep_inputs({index: x}) for index, x in zip(input_indices, grids, strict=True)
    ]
    prediction = case.effects.select_outputs(outputs).predict(case.baseline, np.vstack(input_rows))
    present = prediction.level - prediction.change
    lower_bounds = np.array([case.effects.responses[index].bounds[0] for index in outputs])
    tables = np.reshape(
        [
            prediction.level,
            np.maximum(present + prediction.low, lower_bounds),
            present + prediction.high,
        ],
        (3, len(input_indices), point_count, len(outputs)),
    )
    neighbours = analysis.find_neighbours(
        case, [[index] for index in input_indices], NEIGHBOUR_COUNT
    )
    curves = []
    for index, x, level, low, high, rows in zip(
        input_indices, grids, *tables, neighbours, strict=True
    ):
        case_level = level[np.abs(x - case.inputs[index]).argmin()]
        measured = analysis.inputs[rows, index], analysis.outputs[rows][:, outputs]
        curves.append(
            ResponseCurves(
                outputs,
                x,
                level,
                low,
                high,
                case_level,
                case.recorded_ranges[index],
                *measured,
                lower_bounds,
            )
        )
    return curves


def _build_grid(case: WhatIfCase, index: int, point_count: int) -> Array:
    """Place most points in the recorded range, which may be a small part of the input's range."""
    low, high = compute_plot_range(case, index)
    knots = np.array([low, *case.recorded_ranges[index], high])
    gaps = np.diff(knots)
    weights = np.minimum(gaps, gaps[1] or np.inf) * [0.3, 1, 0.3]
    return np.interp(np.linspace(0, weights.sum(), point_count), np.cumsum([0, *weights]), knots)
