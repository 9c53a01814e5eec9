"""The simulated boiler of the test-campaign sample. It has no history, and runs planned tests."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.plants.history import History, simulate_ar1
from workbench.plants.knee_boiler import FULL_LOAD, KneeBoiler

BOILER = KneeBoiler(seed=0, setpoint_count=6)
UNITS = {"Load": "MW", **dict.fromkeys(BOILER.setpoints, "%")}
UNITS |= {"NOx": "mg/Nm³", "Efficiency": "%", "CO": "ppm"}
#: The standard deviations of the drifts that `KneeBoiler.compute_response` takes, and their time
#: constant and period in tests.
DRIFT_STDS, DRIFT_TIME_CONSTANT, DRIFT_PERIOD = (0.015, 0.05, 0.04), 24, 512
#: Of one test's average of NOx, efficiency and CO. CO's is this fraction of its reading more.
NOISE_STDS, CO_NOISE_FRACTION = (2.5, 0.03, 2.0), 0.05


def simulate_history() -> History:
    """Return a history with no rows."""
    empty = pd.DataFrame(columns=list(UNITS), dtype=float)
    return History(empty, empty, empty.astype(bool), np.zeros((0, len(DRIFT_STDS))))


def simulate_test(number: int, inputs: Mapping[str, float]) -> dict[str, float]:
    """Return the readings of test `number` at `inputs`. Other inputs stay at their baseline."""
    row = pd.DataFrame([BOILER.get_baseline(inputs.get("Load", FULL_LOAD)) | dict(inputs)])
    rng = np.random.default_rng(0)
    drift = [std * simulate_ar1(rng, DRIFT_PERIOD, DRIFT_TIME_CONSTANT) for std in DRIFT_STDS]
    truth = BOILER.compute_response(row, np.transpose(drift)[number % DRIFT_PERIOD]).iloc[0]
    stds = np.add(NOISE_STDS, [0, 0, CO_NOISE_FRACTION * truth["CO"]])
    readings = (truth + stds * np.random.default_rng([number, 1]).normal(size=3)).clip(0)
    return {str(name): round(value, 2 if value < 100 else 1) for name, value in readings.items()}
