"""The range in which each set-point has run, among the rows at like conditions."""

from collections.abc import Sequence

import numpy as np

from workbench.core.records import Array, Record
from workbench.effects.response import Response
from workbench.effects.schedule import SetpointSchedule
from workbench.stats.sampling import subsample_evenly

MAX_HISTORY_ROWS = 2000
#: A neighbourhood holds this fraction of the rows, and all rows within `MIN_RADIUS` standard
#: deviations. It ends `MAX_GAP` beyond its `CORE_ROW_COUNT` nearest rows, so that a rare operating
#: mode does not borrow the range of a common one.
NEIGHBOUR_FRACTION, MIN_RADIUS, MAX_GAP, CORE_ROW_COUNT = 0.25, 0.4, 0.8, 10


class Neighbourhoods(Record):
    """An even sample of the history, and every planned test."""

    #: Per condition, its weight in the distance between rows. Their squares sum to 1.
    weights: Array
    #: The weighted, standardised conditions, as [row, condition].
    conditions: Array
    #: The set-points, and then their biases from the schedules, as [row, 2 * set-point].
    setpoints: Array

    def find_setpoint_ranges(
        self, schedule: SetpointSchedule, inputs: Array
    ) -> tuple[Array, Array]:
        """Return the lowest and highest set-points run near the conditions of each row of `inputs`.

        The neighbours' biases are carried along the schedule, but never past the neighbours' own
        values, in case the schedule is wrong there.
        """
        conditions = schedule.standardise(inputs, slice(schedule.condition_count)) * self.weights
        # A sweep of set-points has one row of conditions.
        is_new = np.append(True, (conditions[1:] != conditions[:-1]).any(1))
        row_count, squared_norms = len(self.conditions), (self.conditions**2).sum(1)
        ranks = [min(CORE_ROW_COUNT, row_count // 10), int(NEIGHBOUR_FRACTION * row_count)]
        extremes = np.empty((2, is_new.sum(), self.setpoints.shape[1]))
        for index, point in enumerate(conditions[is_new]):
            squares = np.abs(squared_norms - 2 * (self.conditions @ point) + point @ point)
            core_radius, radius = np.sqrt(np.partition(squares, ranks)[ranks])
            radius = min(max(radius, MIN_RADIUS), core_radius + MAX_GAP)
            neighbours = self.setpoints.T.compress(squares <= radius**2 + 1e-9, axis=1)
            extremes[:, index] = neighbours.min(1), neighbours.max(1)
        values, biases = np.split(extremes[:, np.cumsum(is_new) - 1], 2, axis=2)
        low, high = (schedule.predict_setpoints(inputs) + biases).clip(*values)
        return low, high


def build_neighbourhoods(
    history: Array, tests: Array, schedule: SetpointSchedule, responses: Sequence[Response]
) -> Neighbourhoods:
    """Sample `history` and `tests` [row, input].

    A condition weighs as much as it matters to the output, or the schedule, that needs it most.
    """
    count = schedule.condition_count
    rows = np.vstack([subsample_evenly(history, MAX_HISTORY_ROWS), tests])
    sensitivity = np.array([response.sensitivity for response in responses])
    relative = sensitivity / np.linalg.norm(sensitivity, axis=1, keepdims=True).clip(1e-300)
    weights = np.maximum(relative[:, :count].max(0), schedule.dependency_mask.any(1))
    weights /= np.linalg.norm(weights).clip(1e-300)
    setpoints = rows[:, count:]
    return Neighbourhoods(
        weights=weights,
        conditions=schedule.standardise(rows, slice(count)) * weights,
        setpoints=np.asfortranarray(
            np.hstack([setpoints, setpoints - schedule.predict_setpoints(rows)])
        ),
    )
