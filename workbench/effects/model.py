"""The fitted effects model of all outputs, and its predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.records import Array, Record
from workbench.effects.neighbourhoods import Neighbourhoods
from workbench.effects.novelty import NoveltyDetector
from workbench.effects.response import INTERVAL_Z_SCORE, Response, split_cases
from workbench.effects.schedule import SetpointSchedule

#: The size of a move is rounded off within this many standard deviations of zero, where a kink
#: would stall the searches.
MOVE_SMOOTHING = 0.3
#: Gradients cost as much as predicting this many cases.
MIN_EXPANDED_CASE_COUNT = 6


@dataclass(frozen=True)
class Prediction:
    """In the outputs' own units. Each field has the cases' shape, and the output as last axis."""

    level: Array
    #: From the present set-points, with its standard deviation.
    change: Array
    change_std: Array
    #: Bounds on the readings, allowing for drift and spikes. Limits apply to these.
    level_lower: Array
    level_upper: Array

    @property
    def low(self) -> Array:
        """With `high`, the 90 % interval of the change."""
        return self.change - INTERVAL_Z_SCORE * self.change_std

    @property
    def high(self) -> Array:
        return self.change + INTERVAL_Z_SCORE * self.change_std


class SetpointFloor(Record):
    """The lowest safe value of one set-point against load, as an O2 sweep finds it."""

    setpoint_index: int
    #: The load's index among the inputs; None if the floor is the same everywhere.
    load_index: int | None
    #: Ascending. Beyond the loads, the nearest value holds.
    loads: Array
    values: Array

    def raise_minimum(self, inputs: Array, minimum: Array) -> Array:
        """Return `minimum` [..., set-point], NaN for none, raised to the floor at `inputs`."""
        loads = inputs[..., self.load_index or 0] * (self.load_index is not None)
        floors = np.interp(loads, self.loads, self.values)[..., None]
        is_floored = np.arange(minimum.shape[-1]) == self.setpoint_index
        return np.where(is_floored, np.fmax(minimum, floors), minimum)


class Effects(Record):
    """One `Response` per output. Inputs are always the conditions, then the set-points."""

    conditions: tuple[str, ...]
    setpoints: tuple[str, ...]
    outputs: tuple[str, ...]
    schedule: SetpointSchedule
    novelty_detector: NoveltyDetector
    responses: tuple[Response, ...]
    #: False for a log of tests, or rows that are out of time order.
    is_time_series: bool
    #: The number of logged tests that it has learnt from.
    test_count: int = 0
    floor: SetpointFloor | None = None
    neighbourhoods: Neighbourhoods | None = None

    @property
    def inputs(self) -> list[str]:
        return [*self.conditions, *self.setpoints]

    def predict(self, present: Array, cases: Array, centre: Array | None = None) -> Prediction:
        """Predict each output at `cases`, and its change from `present`.

        The last axis of both is the input, and the other axes of `present` broadcast to `cases`.
        Cases [case, point, input] that are tiny steps from a `centre` [point, input], as finite
        differences are, are predicted faster if it is given.
        """
        rows = np.vstack([inputs.reshape(-1, inputs.shape[-1]) for inputs in (present, cases)])
        shapes = present.shape[:-1], cases.shape[:-1]
        coordinates = self.schedule.to_coordinates(rows)
        before, after = split_cases(coordinates, shapes)
        moves = np.sqrt((after - before) ** 2 + MOVE_SMOOTHING**2) - MOVE_SMOOTHING
        # Beyond the recorded range, and for an untested set-point, nothing checks the fitted slope.
        excess = split_cases(self.schedule.compute_extrapolation(coordinates), shapes)
        unchecked_moves = np.abs(excess[1] - excess[0])
        if centre is None or len(cases) < MIN_EXPANDED_CASE_COUNT:
            moments = [each.compute_moments(coordinates, shapes) for each in self.responses]
        else:
            origin = self.schedule.to_coordinates(centre)
            arguments = np.atleast_2d(before), origin, after - origin
            moments = [each.expand_moments(*arguments) for each in self.responses]
        columns = [
            response.predict(each, moves, unchecked_moves)
            for response, each in zip(self.responses, moments, strict=True)
        ]
        return Prediction(*np.moveaxis(np.array(columns), 0, -1))

    def anchor_to_readings(self, inputs: Array, readings: Array) -> Effects:
        """Return the model with its levels set by `readings` [output], measured at `inputs`.

        Both may have a row per operating point; `predict` then takes a row of `present` for each.
        An output whose reading is NaN keeps its level.
        """
        coordinates = self.schedule.to_coordinates(np.atleast_2d(inputs))
        responses = (
            response.anchor_to_readings(coordinates, values)
            for response, values in zip(self.responses, readings.T, strict=True)
        )
        return self.model_copy(update={"responses": tuple(responses)})

    def flag_anchored_outputs(self) -> Array:
        """Return a mask, [output] or [point, output], of the levels that readings have set."""
        residuals = np.broadcast_arrays(*(each.reading_residual for each in self.responses))
        return np.isfinite(residuals).T

    def select_points(self, indices: Array | int) -> Effects:
        """Return the model with the readings of only the operating points at `indices`."""
        responses = (
            response.model_copy(update={"reading_residual": residuals[indices]})
            if np.ndim(residuals := np.asarray(response.reading_residual))
            else response
            for response in self.responses
        )
        return self.model_copy(update={"responses": tuple(responses)})

    def select_outputs(self, selection: Array | Sequence[int]) -> Effects:
        """Return the model of only the outputs in `selection`, a mask or indices. It is faster."""
        indices = np.arange(len(self.outputs))[np.asarray(selection)]
        return self.model_copy(
            update={
                "outputs": tuple(self.outputs[index] for index in indices),
                "responses": tuple(self.responses[index] for index in indices),
            }
        )
