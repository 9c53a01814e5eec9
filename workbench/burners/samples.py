"""The samples at which guidance is evaluated, and the constraints at each."""

import numpy as np
import pandas as pd

from workbench.burners.readings import BoilerReadings, extract_readings, to_minutes
from workbench.burners.screening import ValidityLimits, screen_readings
from workbench.burners.settings import BurnerSettings
from workbench.burners.wall import BurnerWall, PatternLimits
from workbench.core.records import Array, Record
from workbench.data.timeline import has_timestamps


class GuidanceSamples(Record):
    """Screened readings, one row per guidance interval."""

    minutes: Array
    #: If false, `minutes` holds row numbers.
    has_timestamps: bool
    readings: BoilerReadings
    #: The conditions one row earlier.
    previous_conditions: Array
    #: These four are as in `ScreeningResult`.
    fault_tag: Array
    fault: Array
    is_invalid: Array
    is_unit_off: Array

    def __len__(self) -> int:
        return len(self.minutes)

    def __getitem__(self, rows: slice) -> GuidanceSamples:
        arrays = {name: value[rows] for name, value in self if name != "has_timestamps"}
        return GuidanceSamples(has_timestamps=self.has_timestamps, **arrays)


def _redistribute_unavailable_fuels(
    readings: BoilerReadings, settings: BurnerSettings
) -> BoilerReadings:
    """Move the heat of `settings.fuels_off` to the other fuels, in proportion to their heat."""
    is_available = np.array([fuel.name not in settings.fuels_off for fuel in settings.boiler.fuels])
    if is_available.all():
        return readings
    available_fraction = readings.heat_fractions[:, is_available].sum(axis=1, keepdims=True)
    # With no other fuel firing, the flows are unchanged, so no pattern is feasible.
    flows = np.where(
        available_fraction > 0,
        readings.flows * is_available / available_fraction.clip(1e-12),
        readings.flows,
    )
    return readings.model_copy(update={"flows": flows})


def build_samples(
    values: pd.DataFrame, validity: ValidityLimits, settings: BurnerSettings
) -> GuidanceSamples:
    """Screen `values` (in time order) against `validity`, and take one row per guidance interval.

    Intervals are counted back from the last row.
    """
    boiler, times = settings.boiler, to_minutes(values.index)
    screened = screen_readings(values, boiler, validity, settings.bridge_minutes)
    interval = np.floor((times[-1] - times) / settings.interval_minutes + 1e-6)
    rows = np.flatnonzero(np.diff(interval, append=-1))
    readings = _redistribute_unavailable_fuels(
        extract_readings(screened.values.iloc[rows], boiler), settings
    )
    previous = _redistribute_unavailable_fuels(
        extract_readings(screened.values.iloc[np.maximum(rows - 1, 0)], boiler), settings
    ).conditions
    return GuidanceSamples(
        minutes=times[rows],
        has_timestamps=has_timestamps(values.index),
        readings=readings,
        previous_conditions=np.where(np.isnan(previous), readings.conditions, previous).astype(
            np.float32
        ),
        fault_tag=screened.fault_tag[rows],
        fault=screened.fault[rows],
        is_invalid=screened.is_invalid[rows],
        is_unit_off=screened.is_unit_off[rows],
    )


def compute_limits(
    readings: BoilerReadings,
    validity: ValidityLimits,
    settings: BurnerSettings,
    flow_margin: float = 0.0,
) -> list[PatternLimits]:
    """Return the pattern constraints for each row of `readings`.

    The burner counts also allow each flow to rise or fall by the fraction `flow_margin`.
    """
    boiler, wall = settings.boiler, BurnerWall(settings.boiler)
    is_unavailable = [
        valve.tag in settings.valves_out or fuel.name in settings.fuels_off
        for fuel in boiler.fuels
        for valve in fuel.valves
    ]
    unavailable = wall.to_patterns(np.array([is_unavailable]))
    has_valves = [bool(fuel.valves) for fuel in boiler.fuels]
    flows, burner_count = np.nan_to_num(readings.flows).clip(0) * has_valves, len(wall.burners)
    min_burners = np.ceil(
        flows * (1 + flow_margin) / np.maximum(validity.max_burner_flow, 1e-12) - 1e-9
    )
    max_burners = np.floor(
        flows * (1 - flow_margin) / np.maximum(validity.min_burner_flow, 1e-12) + 1e-9
    )
    counts = [
        bound.clip(0, burner_count + 1).astype(int)
        for bound in (min_burners, np.maximum(max_burners, min_burners))
    ]
    table = np.stack(
        [np.array(wall.piped_masks) & ~unavailable & ~readings.out_of_service, *counts], axis=1
    )
    # Limits seldom change, so most rows share one object.
    is_changed = np.append(True, (table[1:] != table[:-1]).any(axis=(1, 2)))
    distinct = [PatternLimits(*map(tuple, limits)) for limits in table[is_changed].tolist()]
    return [distinct[index] for index in np.cumsum(is_changed) - 1]
