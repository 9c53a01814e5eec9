"""Detects inputs outside the recorded data: far enough to warn, or to refuse advice."""

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_list
from workbench.effects import Effects

#: Advice is refused this far outside an input's recorded range, in multiples of that range.
#: A minor condition, such as the weather, may be extrapolated further than the load.
DOMINANT_CONDITION_MARGIN, MINOR_CONDITION_MARGIN, SETPOINT_MARGIN = 0.5, 2.0, 1.0
#: A warning allows this fraction of the recorded range, for measurement noise and rounding.
RANGE_TOLERANCE = 0.02
#: A set-point may pass its range at like conditions by this many standard deviations about its
#: schedule, or by this fraction of that range if it is less.
MAX_EXTRAPOLATION_STDS, MAX_EXTRAPOLATION_FRACTION = 0.5, 0.2
#: A condition is dominant if some output is this sensitive to it, beside its main condition.
DOMINANT_SENSITIVITY_FRACTION = 0.8


def compute_recorded_bounds(effects: Effects, inputs: Array) -> tuple[Array, Array, Array]:
    """Return each set-point's range at conditions like `inputs`, and how far advice may pass it."""
    schedule, rows = effects.schedule, np.atleast_2d(inputs)
    scheduled = schedule.predict_setpoints(rows)
    low, high = scheduled + schedule.residual_low, scheduled + schedule.residual_high
    if effects.neighbourhoods:
        local_low, local_high = effects.neighbourhoods.find_setpoint_ranges(schedule, rows)
        low, high = low.clip(local_low, local_high), high.clip(local_low, local_high)
    allowance = np.minimum(
        MAX_EXTRAPOLATION_STDS * schedule.residual_std, MAX_EXTRAPOLATION_FRACTION * (high - low)
    )
    shape = (*inputs.shape[:-1], len(effects.setpoints))
    return low.reshape(shape), high.reshape(shape), allowance.reshape(shape)


def list_rejection_reasons(effects: Effects, inputs: Array) -> list[str]:
    """Return why no advice can be given at each row of `inputs` [row, input]; "" if it can."""
    schedule, names = effects.schedule, np.array(effects.inputs)
    sensitivity = np.array([each.sensitivity for each in effects.responses])
    sensitivity = sensitivity[:, : schedule.condition_count]
    threshold = DOMINANT_SENSITIVITY_FRACTION * sensitivity.max(1, keepdims=True, initial=1e-12)
    is_dominant = schedule.dependency_mask.any(1) | (sensitivity >= threshold).any(0)
    margin = (schedule.input_max - schedule.input_min) * np.append(
        np.where(is_dominant, DOMINANT_CONDITION_MARGIN, MINOR_CONDITION_MARGIN),
        np.full(len(effects.setpoints), SETPOINT_MARGIN),
    )
    margin[margin == 0] = np.inf
    reasons = [""] * len(inputs)
    for mask, text in (
        (flag_out_of_range(effects, inputs, margin), "the history has nothing near this value of"),
        (np.isnan(inputs), "there is no good reading of"),
    ):
        for row_index in np.flatnonzero(mask.any(1)):
            reasons[row_index] = f"{text} {format_list(names[mask[row_index]])}"
    return reasons


def describe_extrapolation(effects: Effects, inputs: Array) -> str:
    """Return how the row `inputs` lies outside the recorded data, or "" if it does not."""
    (out_of_range,), (off_schedule,), (is_novel,) = _check_extrapolation(effects, inputs[None])
    if out_of_range.any():
        names = format_list(np.array(effects.inputs)[out_of_range])
        return f"The history has no such value of {names}."
    if off_schedule.any():
        names = format_list(np.array(effects.setpoints)[off_schedule])
        return f"At conditions like these, the history has no such value of {names}."
    if is_novel:
        return "Each value has been seen, but nothing like this combination has been recorded."
    return ""


def flag_extrapolation(effects: Effects, inputs: Array) -> Array:
    """Return a mask of the rows of `inputs` that lie outside the recorded data."""
    return np.column_stack(_check_extrapolation(effects, inputs)).max(1)


def flag_out_of_range(effects: Effects, inputs: Array, margin: Array) -> Array:
    """Return a mask of the `inputs` that are more than `margin` outside their recorded range."""
    schedule = effects.schedule
    return (inputs < schedule.input_min - margin) | (inputs > schedule.input_max + margin)


def _check_extrapolation(effects: Effects, inputs: Array) -> tuple[Array, Array, Array]:
    """Flag out-of-range inputs, off-schedule set-points, and novel combinations of inputs."""
    schedule = effects.schedule
    margin = RANGE_TOLERANCE * (schedule.input_max - schedule.input_min)
    setpoints = inputs[:, schedule.condition_count :]
    low, high, allowance = compute_recorded_bounds(effects, inputs)
    tolerance = allowance + margin[schedule.condition_count :]
    return (
        flag_out_of_range(effects, inputs, margin),
        (setpoints < low - tolerance) | (setpoints > high + tolerance),
        effects.novelty_detector.score_novelty(schedule.standardise(inputs)) > 1,
    )
