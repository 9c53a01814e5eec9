"""Scores the curves against simulated plants' true response, over each history's own rows.

Run `python benchmarks/curves.py [SEEDS]`.
"""

import sys
import time

import numpy as np
import pandas as pd

from benchmarks.advice_plants import PLANTS, BenchmarkPlant, build_study, find_true_optimum
from workbench.curves.result import Curves
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import EFFECTS

FIRST_SEED = 500


def compare_with_optimum(
    plant: BenchmarkPlant, curves: Curves, scales: pd.Series
) -> tuple[float, float]:
    """Return the true gain over the present curves at average conditions, and the optimum's."""
    (curve_set,), true = curves.sets, plant.history.true
    present, recommended = (
        pd.DataFrame(values, columns=curves.setpoints)
        .assign(**true[plant.recipe.tags.conditions].mean())
        .assign(**{curves.load_tag: curve_set.loads})
        for values in (curve_set.present, curve_set.recommended)
    )
    reached = (plant.compute_response(recommended) - plant.compute_response(present))[
        scales.index
    ] @ scales
    best = [find_true_optimum(plant, row, np.zeros(2), scales) for _, row in present.iterrows()]
    return curve_set.hours @ reached, curve_set.hours @ best


def score_plant(plant: BenchmarkPlant) -> dict[str, float]:
    snapshot = build_study(plant).now
    snapshot.run(EFFECTS)
    started = time.process_time()
    curves = snapshot.run(CURVES)
    seconds = time.process_time() - started
    tags, true, drift = plant.recipe.tags, plant.history.true, plant.history.drift
    (curve_set,), rows = curves.sets, true.copy()
    if curve_set.changed_mask.any():
        rows[list(curves.setpoints)] = curve_set.at(true[curves.load_tag])
    before, after = plant.compute_response(true, drift), plant.compute_response(rows, drift)
    change, values = (after - before)[tags.targets], snapshot[CLEAN].values[tags.targets]
    scales = [
        tags[name].weight * (-1 if tags[name].goal == "maximise" else 1) for name in tags.targets
    ]
    scales = (scales / (values.max() - values.min())).to_numpy()
    targets, mean = slice(len(tags.targets)), change.mean().to_numpy()
    nearest = np.abs(true[curves.load_tag].to_numpy()[:, None] - curve_set.loads).argmin(1)
    gain = curves.gain
    reached, best = compare_with_optimum(plant, curves, pd.Series(scales, tags.targets))
    return {
        "predicted": -gain.change[targets] @ scales,
        "delivered": -mean @ scales,
        "reached": reached,
        "best": best,
        "covered": np.mean((gain.low[targets] <= mean) & (mean <= gain.high[targets])),
        "worse": ((change @ scales).groupby(nearest).mean() > 0).sum(),
        "changed": curve_set.changed_mask.any(),
        "over before": (before["CO"] > tags["CO"].max).mean(),
        "over after": (after["CO"] > tags["CO"].max).mean(),
        "seconds": seconds,
    }


def main(seeds: int) -> None:
    print(
        "| Simulated plant | Runs with new curves | Share of the best gain "
        "| Delivered / predicted | Interval coverage "
        "| Loads made worse | Hours over the CO limit, as run | On the curves | CPU seconds |"
    )
    for name, build in PLANTS.items():
        runs = [score_plant(build(FIRST_SEED + seed)) for seed in range(seeds)]
        total = {key: sum(run[key] for run in runs) for key in runs[0]}
        ratio = f"{total['delivered'] / total['predicted']:.2f}" if total["predicted"] else "–"
        fraction = f"{total['reached'] / total['best']:.2f}" if total["best"] else "–"
        print(
            f"| {name} | {total['changed']} of {seeds} | {fraction} | {ratio} "
            f"| {100 * total['covered'] / seeds:.0f} % | {total['worse']} "
            f"| {100 * total['over before'] / seeds:.2f} % "
            f"| {100 * total['over after'] / seeds:.2f} % | {total['seconds'] / seeds:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
