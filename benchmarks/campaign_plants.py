"""The simulated boilers that test campaigns are scored on: their limits, noise and true optima."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from workbench.data.tags import Tags
from workbench.plants.history import simulate_ar1
from workbench.plants.knee_boiler import KneeBoiler
from workbench.plants.random_plant import PlantParameters, RandomPlant
from workbench.plants.tangential_boiler import ROWS_PER_HOUR, Operation, TangentialBoiler

OUTPUTS = ["NOx", "Efficiency", "CO"]
WEIGHTS = np.array([0.7, -0.3, 0])
TESTS_PER_DAY, MAX_DAYS = 8, 6
#: The hour of each test, counted from the first.
TEST_HOURS = (24 * np.arange(MAX_DAYS)[:, None] + np.arange(TESTS_PER_DAY)).ravel()


@dataclass
class Boiler:
    """A plant at one operating point. Tests are run in order, an hour each and eight a day."""

    point: dict[str, float]
    #: Each set-point's min and max.
    ranges: dict[str, tuple[float, float]]
    co_limit: float
    compute_response: Callable[..., pd.DataFrame]
    #: A row per test.
    drift: np.ndarray
    #: Of one test's average of each of `OUTPUTS`. CO's is 5 % of the reading more.
    noise_stds: tuple[float, float, float]
    seed: int
    history: pd.DataFrame | None = None
    true_co: list[float] = field(default_factory=list)

    @property
    def tags(self) -> Tags:
        tags = {name: {"role": "condition"} for name in self.point if name not in self.ranges}
        for name, (low, high) in self.ranges.items():
            tags[name] = {"role": "adjustable", "min": low, "max": high}
        tags["NOx"] = {"role": "target", "weight": WEIGHTS[0]}
        tags["Efficiency"] = {"role": "target", "goal": "maximise", "weight": -WEIGHTS[1]}
        return Tags(tags | {"CO": {"role": "response", "max": self.co_limit}})

    @property
    def baseline(self) -> np.ndarray:
        return np.array([self.point[name] for name in self.ranges])

    @property
    def bounds(self) -> np.ndarray:
        return np.array(list(self.ranges.values())).T

    def to_rows(self, x: np.ndarray) -> pd.DataFrame:
        """Return the inputs for the set-points `x` [row, set-point]."""
        columns = self.point | dict(zip(self.ranges, np.atleast_2d(x).T, strict=True))
        return pd.DataFrame(columns)

    def run_tests(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Run the next tests at the inputs in `rows`, and return their readings."""
        first = len(self.true_co)
        truth = self.compute_response(rows, self.drift[first : first + len(rows)])[OUTPUTS]
        self.true_co += truth["CO"].tolist()
        rng = np.random.default_rng([self.seed, first, 7])
        stds = truth.to_numpy() * [0, 0, 0.05] + self.noise_stds
        return (truth + stds * rng.normal(size=truth.shape)).clip(0).round(3)

    def compute_truth(self, x: np.ndarray) -> np.ndarray:
        """Return `OUTPUTS` at the set-points `x`, at the last day's mean drift."""
        drift = self.drift[: len(self.true_co) or 1][-TESTS_PER_DAY:].mean(0)
        return self.compute_response(self.to_rows(x), drift)[OUTPUTS].to_numpy()

    def find_best_gain(self, scales: np.ndarray) -> float:
        """Return the largest feasible fall in `OUTPUTS @ scales`, by multi-start SLSQP."""
        (low, high), cache = self.bounds, {}

        def evaluate(unit_x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            if (key := unit_x.tobytes()) not in cache:
                points = np.vstack([unit_x, unit_x + 1e-6 * np.eye(len(low))])
                truth = self.compute_truth(low + points * (high - low))
                values = np.column_stack([10 * truth @ scales, np.log(self.co_limit / truth[:, 2])])
                cache[key] = values[0], (values[1:] - values[0]).T.copy() / 1e-6
            return cache[key]

        limit = {
            "type": "ineq",
            "fun": lambda x: evaluate(x)[0][1],
            "jac": lambda x: evaluate(x)[1][1],
        }
        start = (self.baseline - low) / (high - low)
        results = [
            minimize(
                lambda x: evaluate(x)[0][0],
                x,
                jac=lambda x: evaluate(x)[1][0],
                method="SLSQP",
                bounds=[(0, 1)] * len(low),
                constraints=limit,
                options={"ftol": 1e-4},
            )
            for x in [start, *np.random.default_rng(0).random((2, len(low)))]
        ]
        best = min(each.fun for each in results if evaluate(each.x)[0][1] > -1e-3)
        return (evaluate(start)[0][0] - best) / 10


def build_tangential(seed: int, setpoint_count: int = 12, history_days: int = 0) -> Boiler:
    """Set-points may move 2.5 times as far as operators usually do."""
    plant = TangentialBoiler(seed, setpoint_count)
    records = plant.simulate_history(Operation(days=history_days + MAX_DAYS, step_days=15))
    start = history_days * 24 * ROWS_PER_HOUR
    hourly = records.drift[start:].reshape(-1, ROWS_PER_HOUR, 4)[:, ROWS_PER_HOUR // 2 :].mean(1)
    values = np.round(plant.low + plant.rise * 0.75, 2)
    return Boiler(
        {"Load": 525.0, "Ambient temperature": 15.0}
        | dict(zip(plant.setpoints, values, strict=True)),
        {
            name: (round(value - 2.5 * std, 2), round(value + 2.5 * std, 2))
            for name, value, std in zip(plant.setpoints, values, plant.std, strict=True)
        },
        130,
        plant.compute_response,
        hourly[TEST_HOURS],
        (1.7, 0.02, 1.2),
        seed,
        records.measured[:start] if history_days else None,
    )


def build_random(seed: int, setpoint_count: int, curvature: float, drift: float = 0.03) -> Boiler:
    """No set-point is O2, so nothing is known in advance of which way CO rises."""
    plant = RandomPlant(PlantParameters(setpoint_count, curvature=curvature, drift=drift), seed)
    rng = np.random.default_rng([seed, 4])
    paths = np.column_stack([simulate_ar1(rng, 24 * MAX_DAYS, 24 * days) for days in (4, 12)])
    return Boiler(
        {"Load": 260.0, "Ambient temperature": 15.0, "Fuel quality": 0.0}
        | dict.fromkeys(plant.setpoints, 50.0),
        dict.fromkeys(plant.setpoints, (30, 70)),
        110,
        plant.compute_response,
        paths[TEST_HOURS],
        (1.7, 0.025, 1.6),
        seed,
    )


def build_knee(seed: int, setpoint_count: int, curvature: float = 1.0) -> Boiler:
    """O2 may go far past the knee."""
    plant, rng = KneeBoiler(seed, setpoint_count, curvature), np.random.default_rng([seed, 4])
    paths = np.column_stack([simulate_ar1(rng, 24 * MAX_DAYS, 48) for _ in range(3)])
    return Boiler(
        plant.get_baseline(400.0),
        dict.fromkeys(plant.setpoints, (25, 75)) | {"O2": (2.2, 4.6)},
        200,
        plant.compute_response,
        paths[TEST_HOURS] * [0.015, 0.05, 0.04],
        (2.5, 0.03, 2.0),
        seed,
    )


#: Each boiler's factory from a seed, and its number of tests.
BOILERS: dict[str, tuple[Callable[[int], Boiler], int]] = {
    "Tangential, 12": (build_tangential, 24),
    "Tangential, 12, with history": (partial(build_tangential, history_days=90), 16),
    "Tangential, 4": (partial(build_tangential, setpoint_count=4), 24),
    "Tangential, 20": (partial(build_tangential, setpoint_count=20), 40),
    "Knee, 6, optima inside": (partial(build_knee, setpoint_count=6), 24),
    "Knee, 12, optima inside": (partial(build_knee, setpoint_count=12), 24),
    "Knee, 12, optima at limits": (partial(build_knee, setpoint_count=12, curvature=0), 24),
    "Dampers, 8, optima inside": (partial(build_random, setpoint_count=8, curvature=1), 24),
    "Dampers, 12, optima at limits": (partial(build_random, setpoint_count=12, curvature=0), 24),
    "Dampers, 8, strong drift": (
        partial(build_random, setpoint_count=8, curvature=0.5, drift=0.12),
        24,
    ),
}
