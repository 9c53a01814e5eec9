"""A random simulated plant with injected sensor faults, and real events that resemble them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.plants.history import (
    RandomGenerator,
    apply_first_order_lag,
    compute_daily_cycle,
    make_timestamps,
    simulate_ar1,
    simulate_load,
    simulate_steps,
)

LOAD_PATTERNS = ("daily", "blocks", "base")


@dataclass(frozen=True)
class FaultyPlant:
    """Simulated readings, with the ground truth of their faults, events and lags."""

    measured: pd.DataFrame
    roles: dict[str, str]
    #: The mask of cells affected by each kind of fault.
    faults: dict[str, pd.DataFrame]
    #: Rows of real low-load running and real CO excursions, which must be kept.
    events: dict[str, Array]
    #: The rows until each output has made half of its response.
    lag_rows: dict[str, float]


def simulate_faulty_plant(
    seed: int,
    rows: int = 8000,
    minutes: float = 5,
    load: str = "daily",
    setpoint_count: int = 20,
    spike_size: tuple[float, float] = (3, 10),
) -> FaultyPlant:
    """Simulate `rows` records, `minutes` apart, under the `load` pattern.

    `spike_size` is the range of spike heights, in standard deviations of their own tag.
    """
    rng = np.random.default_rng(seed)
    hour = 60 / minutes

    def draw_noise(std: float) -> Array:
        return std * rng.normal(size=rows)

    def draw_events(count: int, min_rows: float, max_rows: float) -> Array:
        flags = np.zeros(rows, bool)
        for start in rng.integers(20, rows - 20, count):
            flags[start : start + round(rng.uniform(min_rows, max_rows))] = True
        return flags

    low_load, dips, fouled = (
        draw_events(2, hour, 4 * hour),
        draw_events(6, 1, 3),
        draw_events(3, 8, 20),
    )
    demand = np.where(low_load, -0.3, _simulate_demand(rng, rows, minutes, load))
    day = compute_daily_cycle(np.arange(rows) / hour)
    biases = np.array([simulate_steps(rng, rows, 6 * hour) for _ in range(setpoint_count)])
    air = simulate_steps(rng, rows, 6 * hour) - 3 * dips
    ambient = 12 + 4 * day + 4 * simulate_ar1(rng, rows, 100 * hour)
    moisture = rng.normal(size=rows)[(np.arange(rows) / (24 * hour)).astype(int)]
    mill = simulate_steps(rng, rows, 12 * hour) > -0.5
    conditions = {
        "Load": 300 + 300 * demand + draw_noise(1.5),
        "Ambient": ambient + draw_noise(0.1),
        "Humidity, coarse": np.round(60 - 1.5 * ambient + draw_noise(0.1)),
        "Pressure, by exception": _apply_deadband(160 + 10 * demand + draw_noise(0.1), 0.6),
        "Moisture, daily": 11 + 1.5 * moisture,
        "Mill on": mill.astype(float),
        "Mill flow": mill * (30 + 10 * demand + draw_noise(0.3)),
    }
    adjustables = {"O2 setpoint": 4 + 0.3 * air} | {
        f"Damper {index + 1}": np.round(50 + 6 * bias, 1) for index, bias in enumerate(biases)
    }
    first, second = rng.normal(size=(2, setpoint_count)) @ biases / np.sqrt(setpoint_count)
    drift = simulate_ar1(rng, rows, 100 * hour)
    steady = {
        "NOx": 350 - 60 * demand + 14 * first + 8 * air + 4 * moisture + 8 * mill + 10 * drift,
        "CO": 10 + 30 * np.exp(0.5 * demand - 0.5 * air + 0.2 * second) + 120 * fouled,
        # The daily swing of something unmeasured must not be taken for a lag behind load.
        "Efficiency": 92 + demand - 0.12 * air + 0.1 * second + 0.1 * np.roll(day, 9),
    }
    dead_times = {"NOx": int(rng.integers(1, 8)), "CO": int(rng.integers(0, 4)), "Efficiency": 0}
    time_constants = {"NOx": float(rng.choice([0, 1.5, 3])), "CO": 0, "Efficiency": 0}
    outputs = {}
    for name, values in steady.items():
        values = values[np.maximum(np.arange(rows) - dead_times[name], 0)]
        outputs[name] = (
            apply_first_order_lag(values, time_constants[name]) if time_constants[name] else values
        )
    outputs["NOx"] = outputs["NOx"] + draw_noise(3) + 2 * simulate_ar1(rng, rows, 5)
    outputs["CO"] = outputs["CO"] * np.exp(draw_noise(0.06))
    outputs["Efficiency"] = outputs["Efficiency"] + draw_noise(0.05)

    valid = pd.DataFrame(conditions | adjustables | outputs, make_timestamps(rows, minutes)).round(
        3
    )
    roles = dict.fromkeys(conditions, "condition") | dict.fromkeys(adjustables, "adjustable")
    roles |= {"NOx": "target", "Efficiency": "target", "CO": "response"}
    measured, faults = inject_faults(
        rng, valid, ["Load", "Ambient", *outputs], spike_size, round(4 * hour)
    )
    events = {"low load": low_load, "excursion": dips | fouled}
    lags = {
        name: float(dead_times[name] + max(0.69 * time_constants[name] - 0.5, 0)) for name in steady
    }
    return FaultyPlant(measured, roles, faults, events, lags)


def inject_faults(
    rng: RandomGenerator,
    valid: pd.DataFrame,
    tags: list[str],
    spike_size: tuple[float, float] = (3, 10),
    max_freeze_rows: int = 48,
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Inject faults into the columns `tags` of `valid`. Return the table and each kind's mask."""
    row_count, measured = len(valid), valid.astype(float)
    kinds = ("spike", "burst", "freeze", "error code")
    faults = {kind: pd.DataFrame(False, valid.index, valid.columns) for kind in kinds}
    for tag in tags:
        values, std = valid[tag].to_numpy(float, copy=True), valid[tag].std()
        fault_kinds = np.full(row_count, "", object)
        for kind, count, min_rows, max_rows in (
            ("freeze", 2, 12, max(max_freeze_rows, 13)),
            ("error code", 3, 1, 12),
            ("burst", row_count // 1000, 2, 3),
            ("spike", row_count // 400, 1, 1),
        ):
            for start in rng.integers(1, row_count - max_rows, count):
                span = slice(start, start + rng.integers(min_rows, max_rows + 1))
                if fault_kinds[start - 1 : span.stop + 1].any():
                    continue
                fault_kinds[span] = kind
                if kind == "freeze":
                    values[span] = values[start - 1]
                elif kind == "error code":
                    values[span] = rng.choice([-9999, -999, 32767, 99999])
                else:
                    values[span] += rng.choice([-1, 1]) * rng.uniform(*spike_size) * std
        measured[tag] = values
        for kind in kinds:
            faults[kind][tag] = fault_kinds == kind
    return measured, faults


def _simulate_demand(rng: RandomGenerator, row_count: int, minutes: float, load: str) -> Array:
    if load == "daily":
        return simulate_load(rng, row_count, minutes)
    if load == "blocks":
        return (0.5 + 0.25 * simulate_steps(rng, row_count, 240 / minutes)).clip(0, 1)
    return 0.9 + 0.02 * simulate_ar1(rng, row_count, 120 / minutes)


def _apply_deadband(values: Array, deadband: float) -> Array:
    """As a historian stores it: a new value only once it has moved by the deadband."""
    stored = values.tolist()
    for index in range(1, len(stored)):
        if abs(stored[index] - stored[index - 1]) < deadband:
            stored[index] = stored[index - 1]
    return np.array(stored)
