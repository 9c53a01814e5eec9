"""A family of simulated plants, each with a randomly drawn true response.

They test advice on saturating effects, convex effects whose optimum moves with load,
interacting set-points, and a steep rise in CO.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.plants.history import (
    History,
    apply_first_order_lag,
    make_timestamps,
    simulate_ar1,
    simulate_load,
    simulate_measurements,
    simulate_steps,
)

MINUTES = 5
CONDITIONS = ["Load", "Ambient temperature", "Fuel quality"]


@dataclass(frozen=True)
class PlantParameters:
    """The size and difficulty of a `RandomPlant`."""

    setpoint_count: int = 8
    rows: int = 15_000
    #: 0 puts the optima at the limits; 1 puts most inside the range.
    curvature: float = 1.0
    #: Unmeasured drift, as a fraction of NOx.
    drift: float = 0.03
    #: 0 makes the set-points do nothing.
    effect: float = 1.0
    #: The standard deviation of operators' deviations from the schedule, in % of a damper's travel.
    operator_std: float = 9.0
    #: How far a loop trims the first damper against the drift, two rows late, in % of its travel.
    trim: float = 0.0


class RandomPlant:
    """Dampers run from 0 to 100 %."""

    def __init__(self, parameters: PlantParameters, seed: int) -> None:
        self.parameters, self.seed = parameters, seed
        self.setpoints = [f"Damper {n + 1}" for n in range(parameters.setpoint_count)]
        rng, count = np.random.default_rng([seed, 1]), parameters.setpoint_count
        # A few set-points dominate, as on a real boiler.
        importance = rng.lognormal(0, 0.8, (2, count)) * (rng.random((2, count)) < 0.8)
        self._importance = importance / np.linalg.norm(importance, axis=1, keepdims=True).clip(1e-9)
        self._slope = rng.normal(size=(2, count))
        self._optimum = rng.uniform(-1.2, 1.2, (2, count))
        self._optimum_load_slope = rng.normal(0, 0.8, (2, count))
        self._partner = np.array([rng.permutation(count) for _ in range(2)])
        self._coupling = rng.normal(0, 0.25, (2, count))
        self._ridge = rng.normal(size=(2, count)) * self._importance
        self._schedule = rng.uniform(-10, 30, count)

    def compute_response(self, rows: pd.DataFrame, drift: Array | float = 0.0) -> pd.DataFrame:
        """Return the true steady-state outputs for `rows`, given unmeasured `drift` [row, 2]."""
        fouling, leak = np.broadcast_to(drift, (len(rows), 2)).T
        load = (rows["Load"].to_numpy() - 225) / 150
        ambient, fuel = rows["Ambient temperature"].to_numpy() - 15, rows["Fuel quality"].to_numpy()
        positions = self.parameters.effect * (rows[self.setpoints].to_numpy() - 50) / 12
        penalties = [self._compute_penalty(positions, load, output) for output in range(2)]
        nox = (300 + 90 * load + 25 * np.sin(4 * load) + 6 * fuel) * np.exp(0.035 * penalties[0])
        return pd.DataFrame(
            {
                "NOx": nox + 300 * self.parameters.drift * fouling,
                "Efficiency": 91.5 + 0.8 * load - 1.5 * load**2 + 0.03 * ambient + 0.05 * fuel
                - 0.15 * penalties[1] - 3 * self.parameters.drift * leak,
                "CO": 25 + 20 * load
                + 45 * np.logaddexp(0, -1.2 * self._compute_air_margin(positions) - 1),
            },
            rows.index,
        )  # fmt: skip

    def simulate_history(self) -> History:
        """Simulate the five-minute records that `parameters` describes."""
        parameters, rng = self.parameters, np.random.default_rng([self.seed, 2])
        rows, hour = parameters.rows, 60 / MINUTES
        load = simulate_load(rng, rows, MINUTES) - 0.5
        drift = np.column_stack([simulate_ar1(rng, rows, days * 24 * hour) for days in (4, 12)])
        tags = {
            "Load": 225 + 150 * load,
            "Ambient temperature": 15 + 6 * simulate_ar1(rng, rows, 30 * hour),
            "Fuel quality": simulate_steps(rng, rows, 24 * hour),
        }
        shared_bias = simulate_steps(rng, rows, 8 * hour)
        for name, rise in zip(self.setpoints, self._schedule, strict=True):
            # Operators react slightly to the drift, which confounds an ordinary regression.
            operator_bias = 0.8 * simulate_steps(rng, rows, 6 * hour) + 0.4 * shared_bias
            operator_bias += rng.normal(0, 0.25) * drift[np.arange(rows) // 96 * 96, 0]
            tags[name] = np.clip(50 + rise * load + parameters.operator_std * operator_bias, 0, 100)
        trimmed = (
            tags[self.setpoints[0]] - parameters.trim * drift[(np.arange(rows) - 2).clip(0), 0]
        )
        tags[self.setpoints[0]] = trimmed.clip(0, 100)
        inputs = pd.DataFrame(tags, make_timestamps(rows, MINUTES))
        steady = self.compute_response(inputs, drift)
        lagged = steady.apply(lambda column: apply_first_order_lag(column.to_numpy(), 1.0))
        records = simulate_measurements(
            rng,
            inputs.join(lagged),
            drift,
            noise={"Load": 0.5, "NOx": 4.0, "Efficiency": 0.06, "CO": 4.0}
            | dict.fromkeys(self.setpoints, 0.3),
            lag_rows={"NOx": int(rng.integers(0, 5)), "CO": 1},
            spiking_tags=("NOx", "CO"),
            freezing_tags=("NOx",),
        )
        return History(records.measured, inputs.join(steady), records.faults, drift)

    def _compute_penalty(self, positions: Array, load: Array, output: int) -> Array:
        curvature, importance = self.parameters.curvature, self._importance[output]
        distance = (
            positions - self._optimum[output] - self._optimum_load_slope[output] * load[:, None]
        )
        convex = 3 * (np.sqrt(1 + distance**2 / 3) - 1)
        slope = self._slope[output] * 3 * np.tanh(positions / 3) * (1 + 0.5 * load[:, None])
        coupled = self._coupling[output] * positions * positions[:, self._partner[output]]
        additive = (
            curvature * convex + (1 - 0.8 * curvature) * slope + (0.3 + 0.4 * curvature) * coupled
        ) @ importance
        return (
            additive
            - curvature * importance.sum() * 0.7
            + np.tanh(positions @ self._ridge[output] / 1.5)
        )

    def _compute_air_margin(self, positions: Array) -> Array:
        """Project `positions` on the direction of rising NOx: moves that cut NOx raise CO."""
        direction = self._slope[0] * self._importance[0] + self._ridge[0]
        return positions @ direction / np.linalg.norm(direction).clip(1e-9)
