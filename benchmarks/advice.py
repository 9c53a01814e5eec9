"""Scores advice against the true response of simulated plants, beside two peers.

python benchmarks/advice.py [--first-seed N] [--seeds N] [--peer-seeds N] [--plants PATTERN]
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.advice_plants import PLANTS, BenchmarkPlant, build_study, find_true_optimum
from workbench import Study

POINT_COUNT = 8
PUBLISHED_MODELS = {"kinds": ["idelm"], "use": "idelm", "published": True, "split": "random"}
HEADINGS = (
    "Plant",
    "Share of the best gain",
    "Published recipe",
    "DoubleML",
    "Delivered / promised",
    "Interval holds",
    "Plants promised a gain",
    "Points made worse",
    "Limit broken",
)


@dataclass(frozen=True)
class OperatingPoints:
    """Random moments of a plant's history at which it is inside its limits."""

    plant: BenchmarkPlant
    #: The true steady state and the unmeasured drift at each point.
    rows: pd.DataFrame
    drift: np.ndarray
    #: What the adviser is given: the inputs and, at every other point, the limited outputs.
    readings: pd.DataFrame
    #: Each target's weight over its range, negative if it is maximised.
    scales: pd.Series

    def compute_outputs(self, advice: pd.DataFrame) -> pd.DataFrame:
        """Return the true outputs with the set-points in `advice`."""
        setpoints = advice[self.plant.recipe.tags.adjustables]
        return self.plant.compute_response(self.rows.assign(**setpoints), self.drift)

    def compute_gains(self, advice: pd.DataFrame) -> pd.Series:
        """Return the true decrease in the weighted objective that `advice` gives."""
        return (self.rows - self.compute_outputs(advice))[self.scales.index] @ self.scales


def select_points(plant: BenchmarkPlant, seed: int) -> OperatingPoints:
    """Draw `POINT_COUNT` operating points from the history of `plant`."""
    tags, true, measured = plant.recipe.tags, plant.history.true, plant.history.measured
    targets = tags.targets
    signs = [-1 if tags[name].goal == "maximise" else 1 for name in targets]
    scales = pd.Series([tags[name].weight for name in targets], targets) * signs
    scales /= true[targets].max() - true[targets].min()
    checks = [true[name].between(tags[name].min, tags[name].max) for name in tags.adjustables]
    checks += [true[name] <= limit for name, limit in plant.limits.items()]
    checks.append(np.arange(len(true)) >= plant.first_current_row)
    indices = np.random.default_rng(seed).choice(np.flatnonzero(np.all(checks, 0)), POINT_COUNT)
    rows = true.iloc[indices].reset_index(drop=True)
    latest = measured[list(plant.limits)].reindex(true.index[indices], method="ffill")
    readings = rows[tags.inputs].join(latest.reset_index(drop=True)[::2])
    return OperatingPoints(plant, rows, plant.history.drift[indices], readings, scales)


def score_advice(plant: BenchmarkPlant, study: Study, seed: int) -> pd.DataFrame:
    """Score the advice of `study` on `plant`, with a row per operating point."""
    points, setpoints = select_points(plant, seed), plant.recipe.tags.adjustables
    rows, scales = points.rows, points.scales
    advice = study.advise(points.readings)
    after = points.compute_outputs(advice)
    predicted, low, high = (
        advice[[f"{name} change{suffix}" for name in scales.index]].to_numpy()
        for suffix in ("", " low", " high")
    )
    change = (after - rows)[scales.index]
    covered = (low - 1e-9 <= change) & (change <= high + 1e-9)
    return pd.DataFrame(
        {
            "best": [
                -find_true_optimum(plant, rows.iloc[index], points.drift[index], scales)
                for index in range(POINT_COUNT)
            ],
            "delivered": points.compute_gains(advice),
            "predicted": -predicted @ scales,
            "width": (high - low) @ scales.abs(),
            "violated": np.any([after[name] > limit for name, limit in plant.limits.items()], 0),
            "moved": (advice[setpoints] != rows[setpoints]).any(axis=1),
        }
    ).join(covered.add_prefix("covered "))


def advise_by_published_recipe(study: Study, points: OperatingPoints) -> pd.DataFrame:
    """Return the advice of PSO on one IDELM that was scored on random rows."""
    study.edit(optimise=study.recipe.optimise.changed(model="idelm"), models=PUBLISHED_MODELS)
    return study.advise(points.readings)


def list_peers() -> dict[str, Callable[[Study, OperatingPoints], pd.DataFrame]]:
    """Return each peer's adviser. DoubleML is in the `benchmarks` extra."""
    from benchmarks.advice_doubleml import advise_by_doubleml

    return {"doubleml": advise_by_doubleml, "published": advise_by_published_recipe}


def score_plant(name: str, seed: int, with_peers: bool) -> pd.DataFrame:
    """Score our advice, and perhaps the peers', on one seed of the plant called `name`."""
    plant = PLANTS[name](seed)
    study, points = build_study(plant), select_points(plant, seed)
    scores = score_advice(plant, study, seed).assign(seed=seed, doubleml=np.nan, published=np.nan)
    for peer, advise in list_peers().items() if with_peers else ():
        scores[peer] = points.compute_gains(advice := advise(study, points))
        setpoints = plant.recipe.tags.adjustables
        scores[f"{peer} moved"] = (advice[setpoints] != points.rows[setpoints]).any(axis=1)
    return scores


def format_summary(scores: pd.DataFrame) -> list[str]:
    """Return the table cells that summarise the `scores` of one kind of plant."""

    def format_share(column: str) -> str:
        scored = scores[scores[column].notna()]
        if scored.best.sum() > 1e-6:
            return f"{scored[column].sum() / scored.best.sum():.2f}"
        moved = scored.get(f"{column} moved")
        return "–" if moved is None else f"moves {moved.astype(float).mean() * 100:.0f} %"

    is_promised = (scores.predicted > 0).groupby(scores.seed).any()
    return [
        *map(format_share, ("delivered", "published", "doubleml")),
        f"{scores.delivered.sum() / scores.predicted.sum():.2f}" if is_promised.any() else "–",
        f"{scores.filter(like='covered ').mean().min() * 100:.0f} %",
        f"{is_promised.sum()} of {len(is_promised)}",
        str((scores.delivered < -1e-9).sum()),
        str(scores.violated.sum()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--peer-seeds", type=int, default=1, help="how many the peers also get")
    parser.add_argument("--plants", default="", help="a regular expression for their names")
    options = parser.parse_args()
    print("|", " | ".join(HEADINGS), "|\n" + "|---" * len(HEADINGS) + "|")
    for name in filter(re.compile(options.plants).search, PLANTS):
        scores = pd.concat(
            score_plant(name, options.first_seed + index, index < options.peer_seeds)
            for index in range(options.seeds)
        )
        print("|", " | ".join([name, *format_summary(scores.reset_index())]), "|", flush=True)


if __name__ == "__main__":
    main()
