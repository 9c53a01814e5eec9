"""Causal validation of readings, and bridging of bad ones with the last good value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.burners.boiler import Boiler
from workbench.burners.heat_rate import compute_fuel_component
from workbench.burners.readings import to_minutes
from workbench.core.records import Array, Record

#: Indexed by fault code. Projects store the codes, so they must not change.
FAULT_DESCRIPTIONS = (
    "",
    "has no reading",
    "reads outside the range that was learnt",
    "is frozen",
    "does not balance with the fuel flows",
)
MISSING, OUT_OF_RANGE, FROZEN, IMBALANCE = range(1, 5)
#: The valid range of a valve tag: a state, or a position in %.
VALVE_RANGE = (-0.9, 110.0)


class ValidityLimits(Record):
    """The limits of valid readings, learnt from the history."""

    ranges: dict[str, tuple[float, float]]
    #: For noisy tags: the minutes without change after which they count as frozen.
    frozen_timeouts: dict[str, float]
    #: The valid range of the heat rate's fuel component.
    fuel_rate_range: tuple[float, float]
    min_output: float
    #: By fuel: the flow below which it is off, and the calorific value to assume when it is.
    off_below: tuple[float, ...]
    median_calorific: tuple[float, ...]
    #: By fuel.
    min_burner_flow: tuple[float, ...]
    max_burner_flow: tuple[float, ...]


@dataclass(frozen=True)
class ScreeningResult:
    """The bridged `values`, and each row's longest-lasting fault."""

    values: pd.DataFrame
    #: The index of the faulty tag in `Boiler.guidance_tags`, and its fault code (0 for none).
    fault_tag: Array
    fault: Array
    #: Whether that fault has lasted too long to bridge.
    is_invalid: Array
    is_unit_off: Array


def normalise_idle_fuels(
    values: pd.DataFrame,
    boiler: Boiler,
    off_below: tuple[float, ...],
    median_calorific: tuple[float, ...],
) -> pd.DataFrame:
    """Return `values` with each flow at or below `off_below` set to 0.

    An idle fuel's calorimeter is meaningless, so its reading is replaced by `median_calorific`.
    """
    values = values.copy()
    for fuel, threshold, calorific in zip(boiler.fuels, off_below, median_calorific, strict=True):
        is_off = values[fuel.flow].abs() <= threshold
        values[fuel.flow] = values[fuel.flow].mask(is_off, 0.0)
        if fuel.calorific_tag:
            values[fuel.calorific_tag] = values[fuel.calorific_tag].mask(is_off, calorific)
    return values


def compute_unchanged_duration(values: Array, times: Array) -> Array:
    """Return the time since each of `values` last changed, in the unit of `times`."""
    return times - times[_find_last_flagged(np.diff(values, prepend=np.nan) != 0)]


def screen_readings(
    values: pd.DataFrame, boiler: Boiler, validity: ValidityLimits, bridge_minutes: float
) -> ScreeningResult:
    """Check `values` (in time order) against `validity`, using no later row.

    A bad reading is replaced by the last good one for `bridge_minutes`, and by NaN after that.
    """
    names, times = boiler.guidance_tags, to_minutes(values.index)
    raw = values[names]
    values = normalise_idle_fuels(raw, boiler, validity.off_below, validity.median_calorific)
    faults = {}
    for name in names:
        column, (low, high) = values[name].to_numpy(float), validity.ranges.get(name, VALVE_RANGE)
        fault = faults[name] = np.isnan(column) * np.int8(MISSING)
        fault[(column < low) | (column > high)] = OUT_OF_RANGE
        if name in validity.frozen_timeouts:
            is_firing = (column != 0) & (column == raw[name].to_numpy())  # Idle fuels are constant.
            fault[
                is_firing
                & (compute_unchanged_duration(column, times) > validity.frozen_timeouts[name])
            ] = FROZEN
    # An in-range spike still violates the heat balance, but any of the balance tags may be the
    # cause.
    fuel_rate = compute_fuel_component(values, boiler)
    is_valid = ~np.any([faults[n] for n in boiler.balance_tags], 0)
    is_imbalanced = is_valid & ~(
        (fuel_rate >= validity.fuel_rate_range[0]) & (fuel_rate <= validity.fuel_rate_range[1])
    )
    for name in boiler.balance_tags:
        faults[name][is_imbalanced] = IMBALANCE
    fault_tag = np.zeros(len(times), np.int16)
    fault_code = faults[names[0]] * 0
    max_age = times * 0 - 1
    for tag_index, name in enumerate(names):
        if (fault := faults[name]).any():
            last_good = _find_last_flagged(fault == 0)
            age = np.where(last_good < 0, np.inf, times - times[last_good])
            values[name] = np.where(
                age > bridge_minutes, np.nan, values[name].to_numpy()[last_good]
            )
            is_older = (fault > 0) & (age > max_age)
            fault_tag[is_older] = tag_index
            fault_code[is_older] = fault[is_older]
            max_age[is_older] = age[is_older]
    is_invalid = max_age > bridge_minutes
    is_unit_off = is_invalid & (raw[boiler.output].abs() < validity.min_output).to_numpy()
    return ScreeningResult(values, fault_tag, fault_code, is_invalid, is_unit_off)


def _find_last_flagged(flags: Array) -> Array:
    """Return the index of the last true value of `flags` at or before each row, or -1."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))
