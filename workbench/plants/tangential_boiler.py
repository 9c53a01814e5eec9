"""A family of simulated tangentially fired boilers, run and recorded as real plants are.

Each seed draws a response. Coal changes and upsets go unrecorded, set-points may be stepped
seldom, crews may answer alarms, a loop may trim O2, and the historian may average or compress.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.plants.history import (
    History,
    RandomGenerator,
    apply_first_order_lag,
    compute_daily_cycle,
    make_timestamps,
    simulate_ar1,
    simulate_load,
    simulate_measurements,
    simulate_steps,
)

MINUTES = 5
ROWS_PER_HOUR = 60 // MINUTES
CONDITIONS = ["Load", "Ambient temperature"]
#: Each set-point's value at minimum load, its rise to full load, and operators' standard deviation.
SETPOINTS = {
    "O2 setpoint": (4.6, -1.4, 0.3),
    "SOFA upper": (30.0, 25.0, 8.0),
    "Burner tilt": (5.0, -8.0, 4.0),
    "Auxiliary air lower": (40.0, 20.0, 6.0),
    "SOFA middle": (35.0, 25.0, 8.0),
    "SOFA lower": (40.0, 20.0, 8.0),
    "CCOFA": (45.0, 15.0, 8.0),
    "SOFA tilt": (0.0, 0.0, 4.0),
    "SOFA yaw": (0.0, 0.0, 3.0),
    "Auxiliary air upper": (40.0, 20.0, 6.0),
    "Fuel air": (25.0, 20.0, 5.0),
    "Windbox pressure": (0.6, 0.4, 0.06),
} | {f"Corner damper {number}": (50.0, 0.0, 6.0) for number in range(1, 9)}
#: The fraction of the history after which an overhaul reverses the second and third set-points.
OVERHAUL_FRACTION = 0.8
#: At this steady CO level, in ppm, one reading in twenty is a spike.
SPIKE_LIMIT_LEVEL = 120


@dataclass(frozen=True)
class Operation:
    """How a `TangentialBoiler` is run and recorded."""

    days: int = 90
    #: The mean time between one set-point's steps; infinite if operators never step it.
    step_days: float = 1.0
    #: Whether crews also answer high NOx with more staging, and high CO with more O2.
    answers_alarms: bool = False
    #: Whether a loop trims O2 on CO and NOx.
    has_loop: bool = False
    #: Whether CO comes in spikes, more often the higher its steady level.
    has_spiky_co: bool = False
    has_overhaul: bool = False
    storage: Literal["raw", "hourly", "deadband"] = "raw"


class TangentialBoiler:
    """A boiler with the first `setpoint_count` of `SETPOINTS`. `effect` scales what they do."""

    def __init__(self, seed: int, setpoint_count: int = 12, effect: float = 1.0) -> None:
        self.seed, self.effect = seed, effect
        self.setpoints = list(SETPOINTS)[:setpoint_count]
        self.low, self.rise, self.std = np.array(list(SETPOINTS.values())[:setpoint_count]).T
        rng = np.random.default_rng([seed, 1])
        signs = [("SOFA" in name) - ("air" in name) for name in self.setpoints]
        staging = rng.uniform(0.3, 1, setpoint_count) * signs
        self._staging = staging / np.linalg.norm(staging)
        self._slopes = rng.normal(size=(3, setpoint_count)) * rng.lognormal(0, 0.5, setpoint_count)
        self._curvatures = rng.exponential(size=(3, setpoint_count))
        self._optima = rng.uniform(-1.2, 1.2, (3, setpoint_count))
        self._partners = rng.permutation(setpoint_count)
        self._couplings = rng.normal(size=(3, setpoint_count))

    def compute_response(self, rows: pd.DataFrame, drift: Array | float = 0.0) -> pd.DataFrame:
        """Return the true steady-state outputs for `rows`, given the unmeasured `drift` [row, 4].

        The columns of `drift` disturb NOx, efficiency and CO; the last is 1 before an overhaul.
        """
        load = (rows["Load"].to_numpy() - 300) / 300
        bias = (rows[self.setpoints].to_numpy() - self.low - self.rise * load[:, None]) / self.std
        drift = np.broadcast_to(drift, (len(rows), 4))
        nox, efficiency, co = (self._compute_effects(bias, load, drift[:, 3]) + drift[:, :3]).T
        ambient = rows["Ambient temperature"].to_numpy() - 15
        co_level = 35 * np.exp(0.5 * (load - 0.5) + co)
        return pd.DataFrame(
            {
                "NOx": (330 - 50 * load + 70 * load**2) * np.exp(nox + 0.002 * ambient),
                "Efficiency": 91 + 2 * load - 1.4 * load**2 + 0.03 * ambient + efficiency,
                "CO": 5 + co_level * (1 + co_level / 300),
            },
            rows.index,
        )

    def simulate_history(self, operation: Operation) -> History:
        """Simulate the records of running as `operation` describes."""
        rng, row_count = np.random.default_rng([self.seed, 2]), operation.days * 24 * ROWS_PER_HOUR
        load, day = simulate_load(rng, row_count, MINUTES), 24 * ROWS_PER_HOUR
        drift = _simulate_drift(rng, row_count)
        drift[: int(OVERHAUL_FRACTION * row_count), 3] = operation.has_overhaul
        bias = np.transpose(
            [simulate_steps(rng, row_count, operation.step_days * day) for _ in self.setpoints]
        )
        if operation.answers_alarms:
            self._answer_alarms(bias, load, drift, rng)
        if operation.has_loop:
            co = self._compute_effects(bias, load, drift[:, 3])[:, 2] + drift[:, 2]
            error = 2 * (co - co.mean()) - 20 * drift[:, 0] + rng.normal(0, 0.2, row_count)
            trim = apply_first_order_lag(np.pad(error, (2, 0), "edge")[:-2], rng.uniform(0.5, 6))
            bias[:, 0] = 0.7 * (bias[:, 0] + trim / trim.std()).clip(-3.5, 3.5)
        ambient = 15 + 4 * compute_daily_cycle(np.arange(row_count) / ROWS_PER_HOUR)
        ambient += 5 * simulate_ar1(rng, row_count, 5 * day)
        values = self.low + self.rise * load[:, None] + self.std * bias
        inputs = pd.DataFrame(
            np.column_stack([300 + 300 * load, ambient, values]),
            make_timestamps(row_count, MINUTES),
            [*CONDITIONS, *self.setpoints],
        )
        steady = self.compute_response(inputs, drift)
        lagged = steady.apply(lambda column: apply_first_order_lag(column.to_numpy(), 1.5))
        if operation.has_spiky_co:
            lagged["CO"] = _simulate_spikes(rng, lagged["CO"].to_numpy())
        records = simulate_measurements(
            rng,
            inputs.join(lagged),
            drift,
            noise={
                "Load": 1.0,
                "NOx": 4.0,
                "Efficiency": 0.05,
                "CO": 3 * (not operation.has_spiky_co),
            }
            | dict(
                zip(
                    self.setpoints, 0.02 * self.std * (operation.storage != "deadband"), strict=True
                )
            ),
            lag_rows={"NOx": 2, "CO": 1},
            spiking_tags=("NOx",),
        )
        measured = records.measured
        if operation.storage == "hourly":
            measured = measured.resample("h").mean().round(3)
        elif operation.storage == "deadband":
            for name, deadband in zip(inputs, [2.0, 0.3, *0.15 * self.std], strict=True):
                measured[name] = _compress_by_deadband(measured[name].to_numpy(), deadband).round(3)
        return History(measured, inputs.join(steady), records.faults, drift)

    def _compute_effects(self, bias: Array, load: Array, is_before_overhaul: Array) -> Array:
        """Return the effects of `bias` on log NOx, efficiency and log CO, as [row, 3]."""
        bias = self.effect * bias
        bias[:, 1:3] *= 1 - 2 * is_before_overhaul[:, None]
        oxygen = bias[:, 0].copy()
        staging = 2 * np.tanh(bias @ self._staging / 2) * (0.7 + 0.6 * load)
        bias[:, 0] = 0
        bowls = ((bias[:, None] - self._optima) ** 2 - self._optima**2 - 1) * self._curvatures
        minor = (
            bias @ self._slopes.T
            + 0.4 * bowls.sum(2)
            + 0.3 * (bias * bias[:, self._partners]) @ self._couplings.T
        ) / np.sqrt(len(self.setpoints))
        return np.column_stack(
            [
                0.04 * oxygen - 0.05 * staging + 0.018 * minor[:, 0],
                -0.1 * oxygen - 0.015 * oxygen**2 - 0.04 * staging - 0.08 * minor[:, 1],
                -0.4 * oxygen + 0.2 * staging + 0.08 * minor[:, 2],
            ]
        )

    def _answer_alarms(self, bias: Array, load: Array, drift: Array, rng: RandomGenerator) -> None:
        """Add to `bias` the crews' moves, which last until the set-point is next stepped."""
        step_rows = [np.flatnonzero(np.diff(column, append=np.inf)) + 1 for column in bias.T]
        usual, quiet_until = drift[0, :3].copy(), 0
        for row in range(3, len(bias), 6):
            recent = slice(row - 2, row - 1)
            level = self._compute_effects(bias[recent], load[recent], drift[recent, 3])[0]
            level += drift[recent, :3][0] + rng.normal(0, [0.008, 0, 0.05])
            usual += (level - usual) / 96
            nox, _, co = level - usual
            moves = {0: 0.8} if co > 0.35 else {0: -0.5, 1: 0.8} if nox > 0.05 else {}
            if moves and row > quiet_until and rng.random() < 0.3:
                quiet_until = row + 6 * ROWS_PER_HOUR
                for index, move in moves.items():
                    end = step_rows[index][np.searchsorted(step_rows[index], row, "right")]
                    bias[row:end, index] = np.clip(bias[row, index] + move, -2.5, 2.5)


def _simulate_drift(rng: RandomGenerator, row_count: int) -> Array:
    """Simulate coal changes every three days, fouling, and upsets that last about two hours."""
    day = 24 * ROWS_PER_HOUR
    coal = simulate_steps(rng, row_count, 3 * day)
    columns = []
    for coal_effect, std in ((0.03, 0.02), (0.08, 0.08), (0.08, 0.08)):
        shocks = rng.normal(0, 40, row_count) * (rng.random(row_count) < 1 / day)
        upsets = apply_first_order_lag(shocks, 24) + 0.4 * simulate_ar1(rng, row_count, 12)
        columns.append(coal_effect * coal + std * (simulate_ar1(rng, row_count, 8 * day) + upsets))
    return np.column_stack([*columns, np.zeros(row_count)])


def _simulate_spikes(rng: RandomGenerator, level: Array) -> Array:
    """Return readings that are zero but for spikes, whose rate rises steeply with `level`."""
    is_spike = rng.random(len(level)) < compute_spike_rate(level)
    return is_spike * rng.lognormal(np.log(400), 0.4, len(level))


def compute_spike_rate(level: Array) -> Array:
    """Return the fraction of readings that are spikes, at a steady CO `level` in ppm."""
    return np.minimum(0.05 * (level / SPIKE_LIMIT_LEVEL) ** 2, 0.8)


def _compress_by_deadband(values: Array, deadband: float) -> Array:
    """Store a point when it differs from the last by `deadband`, and export straight lines."""
    stored, readings = [0], values.tolist()
    for row, value in enumerate(readings):
        if abs(value - readings[stored[-1]]) > deadband:
            stored.append(row)
    return np.interp(np.arange(len(values)), stored, values[stored])
