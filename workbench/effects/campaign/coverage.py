"""The scale of each input in a campaign, and the ranges that its tests have covered."""

import numpy as np

from workbench.core.records import Array
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import Tag, Tags
from workbench.effects.neighbourhoods import Neighbourhoods
from workbench.effects.schedule import CURVE_TERM_COUNT, SetpointSchedule

#: With no limits or spread, a full move is this fraction of a load, and of any other input.
LOAD_SCALE_FRACTION, DEFAULT_SCALE_FRACTION = 0.2, 0.1
#: Tests speak for conditions within this fraction of a condition's scale of their own.
CONDITION_TOLERANCE = 0.25
#: A response's `drift_std` is the drift over this many tests.
DRIFT_HORIZON_TESTS = 8
#: Two loads are the same within this fraction.
LOAD_TOLERANCE = 0.05
#: A set-point is tested once its values span this fraction of its scale; less is reading noise.
MIN_TESTED_FRACTION = 0.1
#: With fewer tests at each load, the load was a factor of the design, and not a block.
MIN_TESTS_PER_LOAD = 4
#: Two set-points moved only together if their correlation exceeds this, in enough distinct tests.
MAX_CORRELATION, MIN_CORRELATED_TESTS = 0.985, 6


def find_load_index(tags: Tags) -> int | None:
    """Return the index of the load among the inputs of `tags`, or None."""
    quantities = [tags[name].quantity for name in tags.conditions]
    indices = (quantities.index(each) for each in LOAD_QUANTITIES if each in quantities)
    return next(indices, 0 if quantities == [None] else None)


def flag_same_load(inputs: Array, reference: Array, tags: Tags) -> Array:
    """Flag the rows of `inputs` at the load of the row `reference`; all, if no tag is a load."""
    if (index := find_load_index(tags)) is None:
        return np.ones(len(inputs), bool)
    return np.abs(inputs[:, index] - reference[index]) <= LOAD_TOLERANCE * abs(reference[index])


def group_by_load(inputs: Array, tags: Tags) -> list[Array]:
    """Return a mask of the rows of `inputs` for each load, in the order first run."""
    groups, is_open = [], np.ones(len(inputs), bool)
    while is_open.any():
        groups.append(is_open & flag_same_load(inputs, inputs[is_open.argmax()], tags))
        is_open &= ~groups[-1]
    return groups


def compute_input_scales(
    tags: Tags, centre: Array, tests: Array, history: SetpointSchedule | None
) -> Array:
    """Return each input's full move: half of its allowed range, or else of its recorded one."""
    recorded = np.ptp(np.vstack([tests, centre]), axis=0) / 2
    if history:
        count = history.condition_count
        bias_range = history.residual_high - history.residual_low
        recorded = np.append(history.scale[:count], np.maximum(bias_range / 2, recorded[count:]))
    scales = [
        _compute_scale(tags[name], value, half_range)
        for name, value, half_range in zip(tags.inputs, centre, recorded, strict=True)
    ]
    return np.array(scales)


def _compute_scale(tag: Tag, value: float, recorded: float) -> float:
    fraction = LOAD_SCALE_FRACTION if tag.quantity in LOAD_QUANTITIES else DEFAULT_SCALE_FRACTION
    default = fraction * abs(value) or 1.0
    if tag.role == "condition":
        return max(recorded, default, 5.0 * (tag.quantity == "temperature"))
    allowed = [tag.max_move] if tag.max_move else []
    if tag.min is not None and tag.max is not None and tag.max > tag.min:
        allowed.append((tag.max - tag.min) / 2)
    if allowed:
        return max(min(allowed), recorded / 2)
    return recorded if recorded > MIN_TESTED_FRACTION * default else default


def build_campaign_schedule(
    tags: Tags, baselines: Array, scales: Array, tests: Array, history: SetpointSchedule | None
) -> SetpointSchedule:
    """Return the `history`'s schedule, or that of `baselines`, extended to cover `tests`."""
    count = len(tags.conditions)
    schedule = history or _fit_baseline_schedule(tags, baselines, scales)
    if not len(tests):
        return schedule
    bias = tests[:, count:] - schedule.predict_setpoints(tests)
    is_moved = np.ptp(bias, axis=0) > MIN_TESTED_FRACTION * scales[count:]
    # An untested set-point's recorded range came from creep, and so shows nothing.
    had_range = (schedule.residual_std > 0) | ~is_moved
    low = np.minimum(bias.min(0), np.where(had_range, schedule.residual_low, np.inf))
    high = np.maximum(bias.max(0), np.where(had_range, schedule.residual_high, -np.inf))
    tolerance = np.zeros(len(scales))
    for index, name in enumerate(() if history else tags.conditions):
        is_bounded = tags[name].quantity in LOAD_QUANTITIES or np.ptp(tests[:, index]) > 0
        tolerance[index] = is_bounded * CONDITION_TOLERANCE * scales[index]
    is_kept = (
        np.ptp(bias @ schedule.constraint_matrix.T, axis=0) <= 3 * schedule.constraint_tolerance
    )
    constraints, tolerances = _find_collinear_pairs(bias, is_moved & (schedule.residual_std == 0))
    creeping = tuple(index for index in schedule.creeping_setpoints if not is_moved[index])
    return schedule.model_copy(
        update={
            "input_min": np.minimum(tests.min(0), schedule.input_min - tolerance),
            "input_max": np.maximum(tests.max(0), schedule.input_max + tolerance),
            "residual_std": np.maximum(schedule.residual_std, is_moved * bias.std(0)),
            "residual_low": low,
            "residual_high": high,
            "constraint_matrix": np.vstack([schedule.constraint_matrix[is_kept], constraints]),
            "constraint_tolerance": np.append(schedule.constraint_tolerance[is_kept], tolerances),
            "creeping_setpoints": creeping,
        }
    )


def build_campaign_neighbourhoods(
    tags: Tags, tests: Array, schedule: SetpointSchedule, history: Neighbourhoods | None
) -> Neighbourhoods | None:
    """Return the ranges run at each load; None if every test speaks for every operating point.

    The tests at one load count as having the same conditions, so that advice there has them all.
    """
    count, groups = schedule.condition_count, group_by_load(tests, tags)
    if not history and (len(groups) < 2 or len(tests) < MIN_TESTS_PER_LOAD * len(groups)):
        return None
    weights = history.weights if history else 1.0 * (np.arange(count) == find_load_index(tags))
    conditions = schedule.standardise(tests, slice(count)) * weights
    for group in groups:
        conditions[group] = np.median(conditions[group], axis=0)
    setpoints = np.hstack([tests[:, count:], tests[:, count:] - schedule.predict_setpoints(tests)])
    if history:
        conditions = np.vstack([history.conditions, conditions])
        setpoints = np.vstack([history.setpoints, setpoints])
    return Neighbourhoods(
        weights=weights, conditions=conditions, setpoints=np.asfortranarray(setpoints)
    )


def _fit_baseline_schedule(tags: Tags, baselines: Array, scales: Array) -> SetpointSchedule:
    """Return straight lines against load through `baselines` [load, input]."""
    centre, count = baselines.mean(0), len(tags.conditions)
    zeros = np.zeros(len(centre) - count)
    coefficients = np.vstack([centre[count:], np.zeros((count * CURVE_TERM_COUNT, len(zeros)))])
    if len(baselines) > 1 and (index := find_load_index(tags)) is not None:
        loads = (baselines[:, index] - centre[index]) / scales[index]
        varies = np.ptp(baselines, axis=0) > MIN_TESTED_FRACTION * scales
        slopes = varies * (loads @ (baselines - centre)) / (loads @ loads)
        coefficients[1 + index * CURVE_TERM_COUNT] = slopes[count:]
    return SetpointSchedule(
        mean=centre,
        scale=scales,
        input_min=centre,
        input_max=centre,
        coefficients=coefficients,
        bias_scale=scales[count:],
        residual_std=zeros,
        residual_low=zeros,
        residual_high=zeros,
        min_running_value=zeros + np.nan,
        constraint_matrix=np.zeros((0, len(zeros))),
        constraint_tolerance=np.zeros(0),
    )


def _find_collinear_pairs(bias: Array, is_candidate: Array) -> tuple[Array, Array]:
    """Return the constraints and tolerances of the set-points that only moved together.

    Among few tests, larger sets are collinear by chance; the posterior's variance covers those.
    """
    constraints, indices = [], np.flatnonzero(is_candidate)
    if len(indices) > 1 and len(np.unique(bias, axis=0)) >= MIN_CORRELATED_TESTS:
        correlation = np.triu(np.corrcoef(bias[:, indices].T), 1)
        for second in np.flatnonzero(np.abs(correlation).max(0) > MAX_CORRELATION):
            first = np.abs(correlation[:, second]).argmax()
            members = indices[[first, second]]
            constraints.append(np.zeros(bias.shape[1]))
            signs = [-np.sign(correlation[first, second]), 1]
            constraints[-1][members] = signs / bias[:, members].std(0)
    matrix = np.reshape(constraints, (-1, bias.shape[1]))
    return matrix, 2 * (bias @ matrix.T).std(0)
