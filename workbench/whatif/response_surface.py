"""A response surface: one output against two inputs, with the rest of the case fixed."""

from dataclasses import dataclass

import numpy as np

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.records import Array
from workbench.optimise.extrapolation import flag_extrapolation
from workbench.whatif.case import WhatIfCase
from workbench.whatif.response_curves import compute_input_range, compute_plot_range
from workbench.whatif.sensitivity import SensitivityAnalysis

#: Cells along each axis, and measured rows to plot.
GRID_SIZE, NEIGHBOUR_COUNT = 45, 250
#: A cell is supported by data if a recorded row lies within this many standard deviations.
MAX_NEIGHBOUR_DISTANCE = 0.45


@dataclass(frozen=True)
class ResponseSurface:
    #: The indices of the inputs on the X and Y axes, and of the output.
    input_indices: tuple[int, int]
    output: int
    x: Array
    y: Array
    #: `level[y, x]`; NaN where the two have never had such values together.
    level: Array
    #: The cells where the whole case, not only these two inputs, is within the recorded data.
    is_recorded: Array
    #: The two inputs in the recorded rows that are nearest to the case in the other inputs.
    measured_points: Array


def compute_response_surface(
    case: WhatIfCase, analysis: SensitivityAnalysis, x_index: int, y_index: int, output: int
) -> ResponseSurface:
    """Predict `output` on a square grid of the inputs `x_index` and `y_index`."""
    with IMPORT_LOCK:
        from scipy.spatial import KDTree

    pair, effects = [x_index, y_index], case.effects
    # Along a condition, a set-point's recorded values move through its whole range.
    compute_range = compute_input_range if min(pair) < case.condition_count else compute_plot_range
    x, y = (np.linspace(*compute_range(case, index), GRID_SIZE) for index in pair)
    input_rows = case.sweep_inputs(
        dict(zip(pair, np.reshape(np.meshgrid(x, y), (2, -1)), strict=True))
    )
    coordinates = effects.schedule.to_coordinates(input_rows)[:, pair]
    is_recorded = (
        KDTree(analysis.coordinates[:, pair]).query(coordinates)[0] < MAX_NEIGHBOUR_DISTANCE
    )
    level = np.where(
        is_recorded,
        effects.select_outputs([output]).predict(case.baseline, input_rows).level[:, 0],
        np.nan,
    )
    is_recorded &= ~flag_extrapolation(effects, input_rows)
    (neighbours,) = analysis.find_neighbours(case, [pair], NEIGHBOUR_COUNT)
    shape = (GRID_SIZE, GRID_SIZE)
    return ResponseSurface(
        (x_index, y_index),
        output,
        x,
        y,
        level.reshape(shape),
        is_recorded.reshape(shape),
        analysis.inputs[neighbours][:, pair],
    )
