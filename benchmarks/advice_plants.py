"""The simulated plants that advice is scored on, with their recipes and true optima."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.optimise.settings import OptimiseSettings
from workbench.plants import coal_boiler
from workbench.plants.history import History
from workbench.plants.random_plant import CONDITIONS, PlantParameters, RandomPlant
from workbench.plants.tangential_boiler import SPIKE_LIMIT_LEVEL, Operation, TangentialBoiler
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.study_file import read_recipe
from workbench.study import Study, samples


@dataclass(frozen=True)
class BenchmarkPlant:
    """A plant from `workbench.plants`, with the recipe that gives its roles and limits."""

    recipe: Recipe
    history: History
    compute_response: Callable[..., pd.DataFrame]
    #: The steady level at which a spiky output exceeds its limit one time in twenty.
    steady_limits: dict[str, float] = field(default_factory=dict)
    #: Advice is scored from this row on, because the plant responded differently before it.
    first_current_row: int = 0

    @property
    def limits(self) -> dict[str, float]:
        """The upper limit on each limited output's true steady level."""
        tags = self.recipe.tags
        limits = {name: tags[name].max for name in tags.outputs if tags[name].max is not None}
        return limits | self.steady_limits


def build_study(plant: BenchmarkPlant, values: pd.DataFrame | None = None) -> Study:
    """Build a study of the measured history of `plant`, or of `values` in its place."""
    values = plant.history.measured if values is None else values
    return Study(Snapshot(plant.recipe, PlantData(values=values, simulated=True)))


def make_coal_factory(row_count: int) -> Callable[[int], BenchmarkPlant]:
    """Return a function from a seed to the coal boiler, with `row_count` rows of history."""
    tags = read_recipe(samples()["coal-boiler"]).tags
    tags = tags.changed(*tags.adjustables, step=None)  # The best gain is found without steps.
    recipe = Recipe(tags=tags, optimise=OptimiseSettings(keep_total=[coal_boiler.MILLS]))
    return lambda seed: BenchmarkPlant(
        recipe, coal_boiler.simulate_history(row_count, seed), coal_boiler.compute_response
    )


def make_random_factory(
    max_move: float | None = 12, max_co: float = 220, **parameters: float
) -> Callable[[int], BenchmarkPlant]:
    """Return a function from a seed to a `RandomPlant` with these `parameters` and limits."""

    def build_plant(seed: int) -> BenchmarkPlant:
        plant = RandomPlant(PlantParameters(**parameters), seed)
        damper = {"role": "adjustable", "min": 20, "max": 80, "max_move": max_move}
        tags = {name: {"role": "condition"} for name in CONDITIONS}
        tags |= dict.fromkeys(plant.setpoints, damper) | {
            "NOx": {"role": "target", "weight": 0.7},
            "Efficiency": {"role": "target", "goal": "maximise", "weight": 0.3},
            "CO": {"role": "response", "max": max_co},
        }
        return BenchmarkPlant(
            Recipe(tags=Tags(tags)), plant.simulate_history(), plant.compute_response
        )

    return build_plant


def make_tangential_factory(
    effect: float = 1.0, max_co: float = 250, **operation: object
) -> Callable[[int], BenchmarkPlant]:
    """Return a function from a seed to a `TangentialBoiler`, run as `operation` describes."""

    def build_plant(seed: int) -> BenchmarkPlant:
        boiler = TangentialBoiler(seed, effect=effect)
        history = boiler.simulate_history(Operation(**operation))
        tags = {name: {"role": "condition"} for name in ("Load", "Ambient temperature")}
        for name, low, rise, std in zip(
            boiler.setpoints, boiler.low, boiler.rise, boiler.std, strict=True
        ):
            # A set-point that is never stepped must start inside its limits.
            margin = (2.6 if operation.get("step_days") == inf else 2) * std
            ends = {"min": low + min(rise, 0) - margin, "max": low + max(rise, 0) + margin}
            tags[name] = {"role": "adjustable", "max_move": 1.25 * std, **ends}
        tags |= {
            "NOx": {"role": "target", "weight": 0.7},
            "Efficiency": {"role": "target", "goal": "maximise", "weight": 0.3},
            "CO": {"role": "response", "max": max_co},
        }
        steady_limits = {"CO": SPIKE_LIMIT_LEVEL} if operation.get("has_spiky_co") else {}
        return BenchmarkPlant(
            Recipe(tags=Tags(tags)),
            history,
            boiler.compute_response,
            steady_limits,
            int(history.drift[:, 3].sum()),
        )

    return build_plant


PLANTS = {
    "Tangential, stepped daily": make_tangential_factory(),
    "Tangential, hourly means": make_tangential_factory(storage="hourly"),
    "Tangential, deadband storage": make_tangential_factory(storage="deadband"),
    "Tangential, stepped every 15 days": make_tangential_factory(step_days=15),
    "Tangential, 15 days, crews answer alarms": make_tangential_factory(
        step_days=15, answers_alarms=True
    ),
    "Tangential, CO limit binds": make_tangential_factory(max_co=100),
    "Tangential, spiky CO": make_tangential_factory(max_co=150, has_spiky_co=True),
    "Tangential, overhauled": make_tangential_factory(has_overhaul=True),
    "Tangential, O2 also trimmed by a loop": make_tangential_factory(has_loop=True),
    "No effect, crews answer alarms": make_tangential_factory(0, step_days=15, answers_alarms=True),
    "No effect, crews answer alarms, hourly": make_tangential_factory(
        0, step_days=15, answers_alarms=True, storage="hourly"
    ),
    "No effect, only a loop": make_tangential_factory(0, step_days=inf, has_loop=True),
    "No effect, only a loop, hourly": make_tangential_factory(
        0, step_days=inf, has_loop=True, storage="hourly"
    ),
    "Coal boiler, 47 set-points, 90 days": make_coal_factory(25_921),
    "Coal boiler, 47 set-points, 21 days": make_coal_factory(6_000),
    "8 set-points, optima inside": make_random_factory(),
    "8 set-points, no maximum move": make_random_factory(max_move=None),
    "8 set-points, optima at limits": make_random_factory(curvature=0),
    "8 set-points, strong drift": make_random_factory(drift=0.12, curvature=0.6),
    "8 set-points, 10 days": make_random_factory(rows=3_000, curvature=0.6),
    "3 set-points, weak drift": make_random_factory(setpoint_count=3, drift=0.005),
    "25 set-points, mixed optima": make_random_factory(
        setpoint_count=25, rows=25_000, curvature=0.5, max_move=8
    ),
    "8 set-points, tight CO limit": make_random_factory(max_co=70, curvature=0.3),
    "8 set-points, one trimmed by a loop": make_random_factory(drift=0.06, curvature=0.6, trim=6),
    "Set-points do nothing": make_random_factory(setpoint_count=12, effect=0, drift=0.06),
    "Set-points do nothing, one trimmed": make_random_factory(effect=0, drift=0.06, trim=6),
}


def find_true_optimum(
    plant: BenchmarkPlant, row: pd.Series, drift: np.ndarray, scales: pd.Series
) -> float:
    """Return the best feasible change of the true objective at `row`, by multi-start SLSQP."""
    tags = plant.recipe.tags
    names = tags.adjustables
    present = row[names].to_numpy(float)
    user_min, user_max, max_move = (
        np.array([getattr(tags[name], key) for name in names], float)
        for key in ("min", "max", "max_move")
    )
    low, high = np.fmax(user_min, present - max_move), np.fmin(user_max, present + max_move)
    limits, cache = plant.limits, {}

    def evaluate_with_gradients(unit_x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if (key := unit_x.tobytes()) not in cache:
            rows = np.tile(row.to_numpy(), (len(names) + 1, 1))
            perturbed = np.vstack([unit_x, unit_x + 1e-6 * np.eye(len(names))])
            rows[:, row.index.get_indexer(names)] = low + perturbed * (high - low)
            outputs = plant.compute_response(pd.DataFrame(rows, columns=row.index), drift)
            slack = [1 - outputs[name] / limit for name, limit in limits.items()]
            values = np.column_stack([30 * outputs[scales.index] @ scales, *slack])
            cache[key] = values[0], (values[1:] - values[0]).T.copy() / 1e-6
        return cache[key]

    constraints = [
        {
            "type": "ineq",
            "fun": lambda unit_x: evaluate_with_gradients(unit_x)[0][1:],
            "jac": lambda unit_x: evaluate_with_gradients(unit_x)[1][1:],
        }
    ]
    for group in plant.recipe.optimise.keep_total:
        member = np.isin(names, group)
        constraints.append(
            {
                "type": "eq",
                "fun": lambda unit_x, m=member: m @ (low + unit_x * (high - low) - present),
            }
        )
    unit_present = (present - low) / (high - low)
    solutions = [
        minimize(
            lambda unit_x: evaluate_with_gradients(unit_x)[0][0],
            start,
            jac=lambda unit_x: evaluate_with_gradients(unit_x)[1][0],
            method="SLSQP",
            bounds=[(0, 1)] * len(names),
            constraints=constraints,
        )
        for start in [unit_present, *np.random.default_rng(0).random((3, len(names)))]
    ]
    baseline = evaluate_with_gradients(unit_present)[0][0]
    return min([0, *((result.fun - baseline) / 30 for result in solutions if result.success)])
