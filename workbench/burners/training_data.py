"""Selects the valid training rows, and derives the validity limits for new readings."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.burners import heat_rate
from workbench.burners.block_averages import MIN_BLOCKS
from workbench.burners.boiler import Boiler
from workbench.burners.readings import BoilerReadings, extract_readings, to_minutes
from workbench.burners.screening import (
    VALVE_RANGE,
    ValidityLimits,
    compute_unchanged_duration,
    normalise_idle_fuels,
)
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.text import format_number
from workbench.data.cleaning import clean_data
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.derived import compute_columns
from workbench.data.derived.settings import DerivedTag
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags

#: The unit is off below this fraction of its full output (the 95th percentile).
MIN_OUTPUT_FRACTION = 0.2
#: By default, a fuel is off below this fraction of its full flow: an idle meter's zero error.
OFF_FLOW_FRACTION = 0.02
#: A floor on the heat rate's relative standard deviation, so that steady data is not over-screened.
MIN_RELATIVE_STD = 0.005
#: A tag that repeats its value in more rows than this fraction is stepwise, and is never "frozen".
MAX_REPEAT_FRACTION = 0.2
#: Heat input over electric output. Above this (below 7 % efficiency), the units must be wrong.
MAX_HEAT_RATIO = 15
#: A tag is frozen once unchanged for this multiple of its longest normal run, and this many steps.
FROZEN_DURATION_RATIO, MIN_FROZEN_STEPS = 4, 5


def select_valid_rows(
    data: PlantData,
    boiler: Boiler,
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    cleaning: CleanSettings,
    z_score: float,
    progress: Progress,
) -> tuple[pd.DataFrame, ValidityLimits]:
    """Return the rows of `data` with the unit running and valid readings, and their limits.

    Tags are cleaned by `cleaning`. Rows whose fuel heat rate is more than `z_score` winsorised
    standard deviations from the mean are dropped.
    """
    measured = clean_data(data, tags, derived, cleaning, progress).values
    valves = compute_columns(data.values, derived, boiler.valve_tags)
    valves = valves.where((valves >= VALVE_RANGE[0]) & (valves <= VALVE_RANGE[1]))
    values = measured.assign(**{name: valves[name].to_numpy() for name in valves})
    off_below, median_calorific = _estimate_off_levels(values, boiler)
    values = normalise_idle_fuels(values, boiler, off_below, median_calorific)
    required_tags = [
        *boiler.guidance_tags,
        *boiler.auxiliary,
        *filter(None, [boiler.cooling_water]),
    ]
    min_output = MIN_OUTPUT_FRACTION * values[boiler.output].quantile(0.95)
    is_valid = values[required_tags].notna().all(axis=1) & (
        values[boiler.output] > max(min_output, 0)
    )
    if is_valid.sum() < MIN_BLOCKS:
        sparsest_tag = values[required_tags].count().idxmin()
        raise WorkbenchError(
            f"Only {is_valid.sum():,} rows have the unit running and every burner tag readable. "
            f'"{sparsest_tag}" has the fewest good readings. Check that tag, or bring a longer '
            "history."
        )
    values = values[is_valid]
    fuel_rate = heat_rate.compute_fuel_component(values, boiler)
    _check_units(float(np.median(fuel_rate)), boiler)
    low, high = np.quantile(fuel_rate, [0.01, 0.99])
    winsorised = fuel_rate.clip(low, high)  # Outliers must not widen their own limits.
    max_deviation = z_score * max(winsorised.std(), MIN_RELATIVE_STD * winsorised.mean())
    values = values[np.abs(fuel_rate - winsorised.mean()) <= max_deviation]
    min_flow, max_flow = _estimate_flow_limits(extract_readings(values, boiler), boiler)
    names = [*boiler.balance_tags, *boiler.conditions]
    return values, ValidityLimits(
        ranges={name: _estimate_valid_range(values[name], name, tags) for name in names},
        frozen_timeouts=_estimate_frozen_timeouts(values[names], cleaning),
        fuel_rate_range=(winsorised.mean() - max_deviation, winsorised.mean() + max_deviation),
        min_output=min_output,
        off_below=off_below,
        median_calorific=median_calorific,
        min_burner_flow=min_flow,
        max_burner_flow=max_flow,
    )


def _estimate_off_levels(values: pd.DataFrame, boiler: Boiler) -> tuple[tuple[float, ...], ...]:
    """Return, by fuel, the flow below which it is off, and its median calorific value."""
    levels = []
    for fuel in boiler.fuels:
        flow = values[fuel.flow]
        off_below = (
            OFF_FLOW_FRACTION * flow.abs().quantile(0.999)
            if fuel.off_below is None
            else fuel.off_below
        )
        median_calorific = (
            values[fuel.calorific_tag][flow > off_below].median() if fuel.calorific_tag else 0
        )
        levels.append((off_below, np.nan_to_num(median_calorific)))
    return tuple(zip(*levels, strict=True))


def _estimate_flow_limits(
    readings: BoilerReadings, boiler: Boiler
) -> tuple[tuple[float, ...], ...]:
    """Return, by fuel, the minimum and the maximum flow per burner."""
    limits = []
    for fuel, flow, masks in zip(boiler.fuels, readings.flows.T, readings.patterns.T, strict=True):
        firing = (flow > 0) & (masks > 0)
        if fuel.valves and firing.sum() < (flow > 0).sum() / 2:
            raise WorkbenchError(
                f"{fuel.name} mostly flows while none of its valves reads open. Check its valve "
                'tags, "Valve open above" and the flow that it is "Off below".'
            )
        flow_per_burner = flow[firing] / np.bitwise_count(masks[firing])
        min_flow, max_flow = (
            np.quantile(flow_per_burner, [0.001, 0.999]) if len(flow_per_burner) else (0.0, 0.0)
        )
        limits.append(
            (min_flow if fuel.least_flow is None else fuel.least_flow, fuel.most_flow or max_flow)
        )
    return tuple(zip(*limits, strict=True))


def _estimate_valid_range(values: pd.Series, name: str, tags: Tags) -> tuple[float, float]:
    low, high, tag = values.min(), values.max(), tags[name]
    margin = max((high - low) / 2, 0.02 * abs(high))
    return (
        max(low - margin, -np.inf if tag.valid_min is None else tag.valid_min),
        min(high + margin, np.inf if tag.valid_max is None else tag.valid_max),
    )


def _estimate_frozen_timeouts(values: pd.DataFrame, cleaning: CleanSettings) -> dict[str, float]:
    times, timeouts = to_minutes(values.index), {}
    for name in values if cleaning.find_frozen else ():
        column = values[name].to_numpy()
        unchanged_minutes = compute_unchanged_duration(column, times)[
            (column != 0) & (column != values[name].mode()[0])
        ]
        if (
            name not in cleaning.trusted
            and len(unchanged_minutes)
            and (unchanged_minutes > 0).mean() < MAX_REPEAT_FRACTION
        ):
            step = np.median(np.diff(times))
            timeouts[name] = max(
                cleaning.frozen_minutes,
                FROZEN_DURATION_RATIO * np.quantile(unchanged_minutes, 0.999),
                MIN_FROZEN_STEPS * step,
            )
    return timeouts


def _check_units(fuel_rate: float, boiler: Boiler) -> None:
    if not boiler.heat_per_kwh < fuel_rate < MAX_HEAT_RATIO * boiler.heat_per_kwh:
        raise WorkbenchError(
            f"The fuels give a heat rate of {format_number(fuel_rate, boiler.rate_unit)}, which no "
            "boiler has. Check that output is in MW, and the heat unit. For a flow in thousands or "
            "per second, set the fuel's flow factor."
        )
