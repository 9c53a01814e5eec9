"""CO against O2 at each load: the knee, and the margin that advice keeps from it."""

import numpy as np
import pandas as pd

from workbench.core.records import Array, Record
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.optimise.extrapolation import compute_recorded_bounds
from workbench.stats.sampling import sample_indices, subsample_evenly

#: The loads shown beside the operating point's, as quantiles of the history.
LOAD_QUANTILES = (0.1, 0.5, 0.9)
#: A sweep continues this many points of O2 below the lowest that was run at its load.
SWEEP_EXTENSION, GRID_SIZE = 1.0, 81
#: Readings are shown beside a sweep if their load is among this nearest fraction.
NEARBY_FRACTION, MAX_READING_COUNT = 0.15, 250
MAX_SAMPLE_ROWS = 20_000
#: Where high readings are this many times the mean, CO comes in spikes, and they mark the knee.
SPIKE_RATIO = 4
LOAD_QUANTITIES = ("load", "firing rate", "steam flow", "fuel flow")


class OxygenSweep(Record):
    """CO against O2 at one load, with the other inputs held."""

    #: NaN if the study has no condition.
    load: float
    #: The O2 that is advised at the operating point, or that is usual at another load.
    setpoint: float
    lowest_recorded: float
    #: NaN if CO does not turn up within the sweep.
    knee: float
    #: The O2 at which `upper` reaches the limit; NaN if it does not, or if there is none.
    floor: float
    oxygen: Array
    #: The expected CO, and the bound on its readings that the limit applies to.
    level: Array
    upper: Array
    #: Recorded O2 and CO near this load, as [row, 2].
    readings: Array

    @property
    def margin(self) -> float:
        return self.setpoint - self.knee


class OxygenSweeps(Record):
    oxygen_tag: str
    co_tag: str
    #: Empty if the study has no condition.
    load_tag: str
    #: The first is at the operating point.
    sweeps: tuple[OxygenSweep, ...]


def find_lowered_oxygen(effects: Effects, tags: Tags, move: Array) -> int | None:
    """Return the index of the O2 set-point that `move` lowers most, or None if it lowers none."""
    falls = -move * [tags[name].quantity == "oxygen" for name in effects.setpoints]
    return int(falls.argmax()) if falls.max() > 0 else None


def sweep_oxygen(
    values: pd.DataFrame, effects: Effects, tags: Tags, present: Array, advised: Array
) -> OxygenSweeps | None:
    """Sweep O2 at the `advised` inputs, and at other loads of the cleaned `values` as they ran.

    Returns None unless `advised` has less O2 than the `present` inputs, and CO is an output.
    """
    count = len(effects.conditions)
    setpoint = find_lowered_oxygen(effects, tags, (advised - present)[count:])
    co_tags = [name for name in effects.outputs if tags[name].quantity == "carbon monoxide"]
    if setpoint is None or not co_tags:
        return None
    co_tag = min(co_tags, key=lambda name: tags[name].max is None)
    effects = effects.select_outputs(np.equal(effects.outputs, co_tag))
    loads = [name for name in effects.conditions if tags[name].quantity in LOAD_QUANTITIES]
    load_tag = next(iter([*loads, *effects.conditions]), "")
    column, load_column = count + setpoint, effects.inputs.index(load_tag) if load_tag else 0
    sample = values.iloc[sample_indices(len(values), MAX_SAMPLE_ROWS)]
    rows = sample.reindex(columns=[*effects.inputs, co_tag]).dropna().to_numpy(float)
    limit = tags[co_tag].max or effects.responses[0].span

    def select_nearby_rows(load: float) -> Array:
        distances = np.abs(rows[:, load_column] - load) * bool(load_tag)
        return rows[distances <= np.quantile(distances, NEARBY_FRACTION)] if len(rows) else rows

    def build_sweep(baseline: Array, inputs: Array) -> OxygenSweep:
        low, high, _ = (bound[setpoint] for bound in compute_recorded_bounds(effects, inputs))
        start = max(min(low, inputs[column]) - SWEEP_EXTENSION, 0)
        oxygen = np.linspace(start, max(high, baseline[column]), GRID_SIZE)
        cases = np.where(np.arange(len(inputs)) == column, oxygen[:, None], inputs)
        prediction = effects.predict(baseline, cases)
        level, upper = prediction.level[:, 0], prediction.level_upper[:, 0]
        spikes = _find_crossing(oxygen, upper * (upper > SPIKE_RATIO * level), limit)
        nearby = select_nearby_rows(inputs[load_column])
        return OxygenSweep(
            load=inputs[load_column] if load_tag else np.nan,
            setpoint=inputs[column],
            lowest_recorded=low,
            knee=np.fmax(find_knee(oxygen, level, limit), spikes),
            floor=_find_crossing(oxygen, upper, tags[co_tag].max or np.inf),
            oxygen=oxygen,
            level=level,
            upper=upper,
            readings=subsample_evenly(nearby, MAX_READING_COUNT)[:, [column, -1]],
        )

    sweeps = [build_sweep(present, advised)]
    if load_tag and len(rows):
        for load in np.unique(np.quantile(rows[:, load_column], LOAD_QUANTILES, method="nearest")):
            usual = np.median(select_nearby_rows(load)[:, :-1], axis=0)
            sweeps.append(build_sweep(usual, usual))
    return OxygenSweeps(
        oxygen_tag=effects.inputs[column], co_tag=co_tag, load_tag=load_tag, sweeps=tuple(sweeps)
    )


def find_knee(oxygen: Array, level: Array, limit: float) -> float:
    """Return the highest of the ascending `oxygen` values at which CO turns up, or NaN.

    There its `level` reaches `limit`, or rises by `limit` for each point of O2 that is removed.
    """
    return _find_crossing(oxygen, np.maximum(level, -np.gradient(level, oxygen)), limit)


def _find_crossing(oxygen: Array, severity: Array, limit: float) -> float:
    if not len(steep := np.flatnonzero(severity >= limit)):
        return np.nan
    pair = [min(steep[-1] + 1, len(oxygen) - 1), steep[-1]]
    return float(np.interp(limit, severity[pair], oxygen[pair]))
