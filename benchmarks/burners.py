"""Closed-loop burner guidance on simulated steel mills, over their held-out weeks.

Run as `python benchmarks/burners.py [FIRST_SEED [BOILERS]]`. Each seed is another boiler. The
optimum is taken over every feasible pattern, tried or not.
"""

import sys
from functools import partial
from itertools import product
from time import process_time
from timeit import repeat

import numpy as np

from workbench.burners.expected_saving import estimate_saving
from workbench.burners.guidance import compute_advice
from workbench.burners.readings import flag_changes, to_minutes
from workbench.burners.replay import advise_latest
from workbench.burners.samples import build_samples, compute_limits
from workbench.burners.wall import BurnerWall
from workbench.data.plant_data import PlantData
from workbench.plants.steel_mill_gas import SteelMillBoiler, extract_loss_inputs
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNER_MODELS
from workbench.project.study_file import read_recipe
from workbench.study import samples

RECIPE = read_recipe(samples()["steel-mill-gas"])
WALL = BurnerWall(RECIPE.burners.boiler)
ALL_PATTERNS = np.array(
    list(product(*([n for n in range(512) if not n & ~r] for r in WALL.piped_masks)))
)


def to_burner_states(patterns: np.ndarray) -> np.ndarray:
    return patterns[:, :, None] >> np.arange(8, -1, -1) & 1 > 0


def evaluate_guidance(mill: SteelMillBoiler, methods: tuple[str, ...]) -> None:
    history = mill.simulate_history()
    snapshot = Snapshot(RECIPE, PlantData(values=history.measured, simulated=True))
    models = snapshot.run(BURNER_MODELS)
    is_test = to_minutes(history.measured.index) >= models.test_start
    samples = build_samples(history.measured[is_test], models.validity, RECIPE.burners)
    true = history.true.iloc[np.searchsorted(to_minutes(history.true.index), samples.minutes)]
    output, heat_fractions, recorded = extract_loss_inputs(true)
    operator_loss = mill.compute_loss(output, heat_fractions, recorded)
    # Exhaustive search is slow, so the optimality gap is computed on a subsample.
    subsample, gaps = np.flatnonzero(~samples.is_invalid)[::47], []
    for index, limits in zip(
        subsample,
        compute_limits(samples.readings[subsample], models.validity, RECIPE.burners),
        strict=True,
    ):
        feasible = to_burner_states(ALL_PATTERNS[WALL.flag_feasible(ALL_PATTERNS, limits)])
        best = mill.compute_loss(output[[index]], heat_fractions[[index]], feasible).min(
            initial=operator_loss[index]
        )
        gaps.append(operator_loss[index] - best)
    gap = np.average(gaps, weights=output[subsample])
    for method in methods:
        settings = RECIPE.burners.changed(method=method)
        advice = compute_advice(samples, models, settings, closed_loop=True)
        predicted = estimate_saving(advice, models, settings.boiler)
        reductions = operator_loss - mill.compute_loss(
            output, heat_fractions, to_burner_states(advice.patterns)
        )
        gap_closed = (
            np.average(reductions[subsample], weights=output[subsample]) / gap if gap else np.nan
        )
        cpu_seconds = min(
            repeat(
                partial(advise_latest, history.measured[-1440:], models, settings),
                timer=process_time,
                number=1,
            )
        )
        print(
            f"{mill.seed:4} {mill.strength:8} {mill.variety:7}  {method:10}"
            f" {gap:5.1f} {gap_closed:6.0%}"
            f" {predicted.reduction:9.1f}"
            f" ({predicted.reduction_low:5.1f} to {predicted.reduction_high:5.1f})"
            f" {np.average(reductions, weights=output):9.1f}"
            f" {flag_changes(advice.patterns).sum():8}"
            f" {flag_changes(samples.readings.patterns).sum():9} {1000 * cpu_seconds:7.0f}",
            flush=True,
        )


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else 101
    count = int(sys.argv[2]) if sys.argv[2:] else 4
    print("Heat rates in kcal/kWh. A step is from a day of raw rows to advice, from scratch.")
    print(
        "seed strength variety method       gap closed predicted (90 % interval) delivered"
        " switches operators CPU ms"
    )
    for seed in range(first, first + count):
        evaluate_guidance(SteelMillBoiler(seed), ("effects", "published"))
    evaluate_guidance(SteelMillBoiler(first, variety=0.3), ("effects", "published"))
    evaluate_guidance(SteelMillBoiler(first, strength=0.0), ("effects", "published"))
