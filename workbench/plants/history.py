"""A simulated plant's history, and the random processes and sensor faults that form it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.records import Array

RandomGenerator = np.random.Generator
#: For each group of set-points: its tags, its value at minimum load, its rise to full load, and the
#: operators' standard deviation about that schedule.
Schedules = list[tuple[list[str], float, float, float]]


@dataclass(frozen=True)
class History:
    """A simulated historian export, with the ground truth behind it."""

    #: What the historian holds.
    measured: pd.DataFrame
    #: The same tags at steady state, free of lag, noise and faults.
    true: pd.DataFrame
    #: The mask of cells of `measured` with a spike or a frozen sensor.
    faults: pd.DataFrame
    #: Unmeasured disturbances at each row, to pass to the plant's `compute_response`.
    drift: Array


def make_timestamps(row_count: int, minutes: float) -> pd.DatetimeIndex:
    """Return `row_count` timestamps, `minutes` apart."""
    return pd.date_range("2026-01-05", periods=row_count, freq=f"{minutes}min", name="Time")


def apply_first_order_lag(values: Array, time_constant: float) -> Array:
    """Filter `values` with a first-order lag of `time_constant` rows."""
    return (
        pd.Series(values).ewm(alpha=1 - np.exp(-1 / time_constant), adjust=False).mean().to_numpy()
    )


def simulate_ar1(rng: RandomGenerator, row_count: int, time_constant: float) -> Array:
    """Simulate a unit-variance AR(1) process with a `time_constant` in rows."""
    ar_coefficient = np.exp(-1 / time_constant)
    innovations = rng.normal(size=row_count) * np.sqrt((1 + ar_coefficient) / (1 - ar_coefficient))
    innovations[0] = rng.normal()
    return apply_first_order_lag(innovations, time_constant)


def simulate_steps(rng: RandomGenerator, row_count: int, mean_duration: float) -> Array:
    """Simulate a unit-variance piecewise-constant signal with steps `mean_duration` rows apart."""
    segment_ids = np.cumsum(rng.random(row_count) < 1 / mean_duration)
    return rng.normal(size=segment_ids[-1] + 1).clip(-2.5, 2.5)[segment_ids]


def compute_daily_cycle(hours: Array) -> Array:
    """Return the daily cycle of demand and weather at `hours`: -1 at 03:00, 1 at 15:00."""
    return np.sin((hours - 9) * np.pi / 12)


def compute_schedule_residuals(
    rows: pd.DataFrame, schedules: Schedules, load: Array
) -> list[Array]:
    """Return each group's standardised deviation from its schedule at `load` (0 to 1)."""
    return [
        (rows[names].to_numpy() - low - rise * load[:, None]) / std
        for names, low, rise, std in schedules
    ]


def simulate_load(rng: RandomGenerator, row_count: int, minutes: float) -> Array:
    """Simulate a dispatched unit's load, from 0 (minimum) to 1 (full), every `minutes`."""
    hour = np.arange(row_count) * minutes / 60
    demand = 0.55 + 0.25 * compute_daily_cycle(hour) + 0.08 * np.sin(hour * np.pi / 6)
    dispatch_steps = 0.16 * simulate_steps(rng, row_count, 180 / minutes)
    return apply_first_order_lag(np.clip(demand + dispatch_steps, 0, 1), 20 / minutes)


def simulate_measurements(
    rng: RandomGenerator,
    true: pd.DataFrame,
    drift: Array,
    *,
    noise: Mapping[str, float],
    lag_rows: Mapping[str, int],
    spiking_tags: tuple[str, ...] = (),
    freezing_tags: tuple[str, ...] = (),
) -> History:
    """Add sensor lag, noise (standard deviations by tag), spikes and freezes to `true`."""
    row_count = len(true)
    measured = {tag: true[tag].to_numpy(copy=True) for tag in true}
    faults = {tag: np.zeros(row_count, bool) for tag in true}
    for tag, lag in lag_rows.items():
        measured[tag] = measured[tag][np.maximum(np.arange(row_count) - lag, 0)]
    for tag, std in noise.items():
        measured[tag] += rng.normal(0, std, row_count)
    for tag in spiking_tags:
        spike_rows = rng.choice(row_count, row_count // 500, replace=False)
        measured[tag][spike_rows] += rng.uniform(4, 12, len(spike_rows)) * true[tag].std()
        faults[tag][spike_rows] = True
    for tag in freezing_tags:
        for start in rng.integers(0, row_count, 2):
            frozen = slice(start + 1, start + 1 + row_count // 130)
            measured[tag][frozen] = measured[tag][start]
            faults[tag][frozen] = True
    return History(
        pd.DataFrame(measured, true.index).round(3), true, pd.DataFrame(faults, true.index), drift
    )
