"""A family of simulated wall-fired boilers whose CO is flat until a sharp knee.

Air registers starve single burners as they leave their balance, and overfire air starves them all,
so the knee's position in O2 depends on every set-point.
"""

import numpy as np
import pandas as pd

from workbench.core.records import Array

#: The baseline O2 at full load in %, and its rise to half load.
BASELINE_OXYGEN, OXYGEN_RISE = 3.6, 0.8
FULL_LOAD = 400.0
#: Dampers have their baseline at 50 %, and one unit of position is this many points.
DAMPER_UNIT = 25.0


class KneeBoiler:
    """The set-points are O2, overfire air, and registers.

    `curvature` of 0 puts the registers' optima at their limits, and 1 puts them inside.
    """

    def __init__(self, seed: int, setpoint_count: int = 8, curvature: float = 1.0) -> None:
        registers = [f"Register {number}" for number in range(1, setpoint_count - 1)]
        self.setpoints, self._curvature = ["O2", "Overfire air", *registers], curvature
        rng, count = np.random.default_rng([seed, 3]), len(registers)
        weights = rng.lognormal(0, 0.7, count)
        self._weights = weights / np.linalg.norm(weights)
        self._optima = rng.uniform(-0.8, 0.8, count)
        self._balance = rng.normal(size=count) * self._weights
        self._partners, self._couplings = rng.permutation(count), rng.normal(0, 0.3, count)
        #: The baseline's distance from the knee, and the knee's width, in points of O2.
        self._margin, self._width = rng.uniform(0.6, 1.1), rng.uniform(0.1, 0.2)

    def get_baseline(self, load: float) -> dict[str, float]:
        """Return the usual inputs at `load`, in MW."""
        oxygen = round(BASELINE_OXYGEN + 2 * OXYGEN_RISE * (1 - load / FULL_LOAD), 1)
        return {"Load": load, **dict.fromkeys(self.setpoints, 50.0), "O2": oxygen}

    def compute_response(self, rows: pd.DataFrame, drift: Array | float = 0.0) -> pd.DataFrame:
        """Return the true steady-state outputs for `rows`, given unmeasured `drift` [row, 3].

        Its columns disturb log NOx, efficiency, and the knee's position in O2.
        """
        nox_drift, efficiency_drift, knee_drift = np.broadcast_to(drift, (len(rows), 3)).T
        turndown = 1 - rows["Load"].to_numpy() / FULL_LOAD
        oxygen = rows["O2"].to_numpy() - BASELINE_OXYGEN - 2 * OXYGEN_RISE * turndown
        positions = (rows[self.setpoints[1:]].to_numpy() - 50) / DAMPER_UNIT
        overfire, registers = positions[:, 0], positions[:, 1:]
        bowls = (registers - self._optima) ** 2 - self._optima**2
        shapes = self._curvature * bowls - (1 - self._curvature) * 2 * self._optima * registers
        penalty = (
            shapes + self._couplings * registers * registers[:, self._partners]
        ) @ self._weights
        margin = self._margin + oxygen - 0.3 * overfire - 0.15 * registers @ self._balance
        starvation = self._width * np.logaddexp(0, -(margin - knee_drift) / self._width)
        co = 18 + 600 * starvation * (1 + 2 * starvation)
        log_nox = 0.11 * oxygen - 0.12 * np.tanh(overfire * (1 - turndown)) + 0.035 * penalty
        efficiency = -0.35 * oxygen - 0.06 * overfire - 0.05 * penalty - 0.0004 * co
        return pd.DataFrame(
            {
                "NOx": (420 - 90 * turndown) * np.exp(log_nox + nox_drift),
                "Efficiency": 89.5 - 1.2 * turndown + efficiency + efficiency_drift,
                "CO": co,
            },
            rows.index,
        )
