"""Detects outages: periods in which the unit is not firing."""

from collections.abc import Mapping

import numpy as np

from workbench.core.records import Array
from workbench.data.cleaning.analysers import flag_ambient_o2
from workbench.data.cleaning.limits import MAX_DROPOUT_FRACTION, find_dropout_rows
from workbench.data.cleaning.series import (
    compute_quantile_range,
    expand_runs,
    find_runs,
    is_discrete,
    subsample_finite,
)
from workbench.data.cleaning.spikes import MAX_SPIKE_MINUTES, resolve_max_spike_rows
from workbench.data.cleaning.state import CleaningState
from workbench.data.quantities.groups import ANALYSER_QUANTITIES, LOAD_QUANTITIES
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES, Tags

#: A reading below this fraction of its tag's running level is zero, apart from instrument offset.
ZERO_FRACTION = 0.1
#: The candidates for a load's off level, as fractions of full load. The lowest that fits is used,
#: because a modulating burner runs steadily at under a tenth of its rating.
OFF_LEVEL_FRACTIONS = (0.02, 0.05, ZERO_FRACTION)
#: While the unit is off, its load is no further below zero than this many off levels.
MAX_NEGATIVE_LOAD_RATIO = 5
#: A load that stays below this may be scaled so that 0 is its lowest running level.
MAX_SCALED_LOAD = 1.5
#: Load and fuel stop only with the unit, whereas a mill is also off while the unit runs. So the
#: outputs must be inactive in this fraction of the rows where the input is zero.
MIN_INACTIVE_FRACTION = 0.8
#: Below this fraction of its lowest normal level, an input is on a shutdown or start-up ramp.
RAMP_FRACTION = 0.8


def detect_outages(state: CleaningState, tags: Tags) -> Array:
    """Flag the rows of `state` where the unit is off, and the ramps on either side.

    The load tags decide, whatever the analysers read: those hold their last value while a burner
    is off, and fail while it fires. Where the load tags cannot tell, an input must be zero while
    the outputs are inactive.
    """
    loads = {name: state.values[name] for name in select_load_tags(tags, list(state.values))}
    if not state.is_time_series:  # Tests have no ramps, and their levels may be coded from zero.
        loads = {name: values for name, values in loads.items() if not is_discrete(values)}
    off_levels = {name: find_off_level(values) for name, values in loads.items()}
    is_off = flag_stopped_rows(loads, off_levels, tags)
    if not state.is_time_series:
        return is_off | np.zeros(len(state.index), bool)
    if is_off.any():
        is_off = _drop_signal_faults(state, loads, is_off)
        for name, values in loads.items():
            is_off |= _flag_with_ramps(values, values < off_levels[name], is_off)
    return is_off | _detect_inactive_periods(state, tags, has_load_tags=bool(loads))


def _drop_signal_faults(state: CleaningState, loads: Mapping[str, Array], is_off: Array) -> Array:
    """Return `is_off` without the rare, brief stops that only one tag shows.

    Those are left to the rules for dropouts and spikes.
    """
    starts, ends = find_runs(is_off)
    step_minutes = state.timeline.step_minutes
    is_brief = ends - starts <= resolve_max_spike_rows(state.timeline, None)
    is_brief &= (ends - starts) * step_minutes <= MAX_SPIKE_MINUTES
    rows = expand_runs(starts[is_brief], ends[is_brief])
    if len(loads) > 1 or len(rows) > MAX_DROPOUT_FRACTION * len(is_off):
        return is_off
    rows = np.union1d(rows, find_dropout_rows(next(iter(loads.values())), step_minutes))
    for name in state.get_names_by_role(*OUTPUT_ROLES) if len(rows) else []:
        rows = rows[~_flag_inactive_output(state.values[name])[rows]]
    is_off = is_off.copy()
    is_off[rows] = False
    return is_off


def select_load_tags(tags: Tags, names: list[str]) -> list[str]:
    """Return those of `names` that show whether the unit is firing.

    Fuel flows are the last resort, because a unit may also burn a fuel that is not among them.
    """
    loads = [name for name in names if tags[name].quantity in LOAD_QUANTITIES]
    return [name for name in loads if tags[name].quantity != "fuel flow"] or loads


def find_off_level(load: Array) -> float:
    """Return the value of `load` below which the unit is off; NaN if no gap in it shows one."""
    if not len(sample := subsample_finite(load)):
        return np.nan
    lowest, high, highest = np.quantile(sample, [0.02, 0.95, 0.995])
    # The highest readings may be faults, so they count only for a unit that rarely runs.
    full_load = high if high > MAX_SCALED_LOAD else highest
    if full_load > MAX_SCALED_LOAD and lowest > -2 * ZERO_FRACTION * full_load:
        for level in np.multiply(OFF_LEVEL_FRACTIONS, full_load):
            off_fraction = np.mean(sample < level)
            if np.mean(sample < 2 * level) - off_fraction <= max(off_fraction / 3, 0.002):
                return float(level)
    return np.nan


def flag_stopped_rows(
    loads: Mapping[str, Array], off_levels: Mapping[str, float], tags: Tags
) -> Array:
    """Flag the rows where most quantities among `loads` are below their `off_levels`.

    A quantity with several tags, such as two fuels, has stopped only if all of them have.
    Without `loads`, the result is a scalar False.
    """
    balance: Array = np.zeros((), np.int8)
    for quantity in LOAD_QUANTITIES:
        if names := [name for name in loads if tags[name].quantity == quantity]:
            has_stopped = np.all([_flag_off(loads[name], off_levels[name]) for name in names], 0)
            is_running = np.any([loads[name] >= off_levels[name] for name in names], 0)
            balance = balance + has_stopped - is_running
    return balance > 0


def _flag_off(load: Array, off_level: float) -> Array:
    """A stopped unit's net load is slightly negative. A reading far below zero is a fault."""
    return (load < off_level) & (load > -MAX_NEGATIVE_LOAD_RATIO * off_level)


def _detect_inactive_periods(state: CleaningState, tags: Tags, has_load_tags: bool) -> Array:
    """Flag the rows where an input is zero and half of the targets are inactive.

    One inactive output suffices if the input is a load. If the study `has_load_tags`, no other
    input counts; an analyser never does.
    """
    is_off = np.zeros(len(state.index), bool)
    is_zero_by_input = {}
    for name in state.get_names_by_role(*INPUT_ROLES):
        state.raise_if_cancelled()
        quantity, values = tags[name].quantity, state.values[name]
        if quantity in ANALYSER_QUANTITIES or (has_load_tags and quantity not in LOAD_QUANTITIES):
            continue
        if (is_zero := _flag_near_zero(values)).any():
            is_zero_by_input[name] = is_zero
    # A derived target is not calculated yet, so its sources are used.
    targets = state.get_names_by_role("target") or state.get_names_by_role("response")
    if not targets or not is_zero_by_input:
        return is_off
    outputs = state.get_names_by_role(*OUTPUT_ROLES)
    inactive_outputs = {name: _flag_inactive_output(state.values[name]) for name in outputs}
    any_inactive = np.any(list(inactive_outputs.values()), axis=0)
    targets_inactive = np.mean([inactive_outputs[name] for name in targets], axis=0) >= 0.5
    for name in state.get_names_by_role("response"):  # An O2-corrected target diverges instead.
        targets_inactive |= flag_ambient_o2(state.values[name])
    for name, is_zero in is_zero_by_input.items():
        is_inactive = any_inactive if tags[name].quantity == "load" else targets_inactive
        if is_inactive[is_zero].mean() > MIN_INACTIVE_FRACTION:
            is_off |= _flag_with_ramps(state.values[name], is_zero, is_inactive)
    return is_off


def _flag_with_ramps(values: Array, is_zero: Array, is_confirmed: Array) -> Array:
    """Flag each run of low `values` that contains a row which `is_zero` and `is_confirmed`."""
    min_running_level = compute_quantile_range(values[~is_zero], 0.05)[0]
    starts, ends = find_runs(is_zero | (values < RAMP_FRACTION * min_running_level))
    cumulative_count = np.append(0, np.cumsum(is_zero & is_confirmed))
    is_outage = cumulative_count[ends] > cumulative_count[starts]
    flags = np.zeros(len(values), bool)
    flags[expand_runs(starts[is_outage], ends[is_outage])] = True
    return flags


def _flag_near_zero(values: Array) -> Array:
    """Flag near-zero `values` in a tag that is otherwise far from zero."""
    subsample = subsample_finite(values)
    threshold = ZERO_FRACTION * np.quantile(subsample, 0.9) if len(subsample) else 0
    if threshold <= 0 or np.quantile(subsample[subsample > threshold], 0.1) < 2 * threshold:
        return np.zeros(len(values), bool)
    return np.abs(values) < threshold


def _flag_inactive_output(values: Array) -> Array:
    """Flag the rows where an output is zero, is missing or, for O2, reads ambient air."""
    is_missing = np.isnan(values)
    is_missing &= is_missing.mean() < 0.5  # A laboratory result is missing in most rows.
    return _flag_near_zero(values) | flag_ambient_o2(values) | is_missing
