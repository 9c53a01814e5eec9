"""Runs test campaigns on simulated boilers, beside one-at-a-time testing and BoTorch.

    python benchmarks/campaign.py [--seeds 100 106] [--only Knee] [--botorch PYTHON]

PYTHON is the interpreter of an environment that has BoTorch, which is no dependency of ours. The
priors were chosen on seeds below 100, and the guards against a sharp knee on seeds below 130.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

from benchmarks.campaign_plants import BOILERS, TESTS_PER_DAY, WEIGHTS, Boiler
from workbench.data.plant_data import PlantData
from workbench.experiments.entries import add_entries
from workbench.experiments.settings import LogEntry
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import HISTORY_FIT
from workbench.project.steps.optimise import EFFECTS
from workbench.study import Study


@dataclass
class Outcome:
    """A method's final set-points, and its promised change in the objective `OUTPUTS @ scales`."""

    setpoints: np.ndarray
    scales: np.ndarray
    promised: float
    #: The CPU time to plan each batch.
    seconds: list[float] = field(default_factory=list)
    #: Rows: the ends of the 90 % interval of each target's change.
    intervals: np.ndarray | None = None


def build_study(boiler: Boiler) -> Study:
    """Return a study of `boiler` with no tests yet."""
    recipe = Recipe.parse({"tags": boiler.tags, "optimise": {"point": {"values": boiler.point}}})
    if boiler.history is None:
        return Study.from_recipe(recipe)
    return Study(Snapshot(recipe, PlantData(values=boiler.history, simulated=True)))


def run_batch(study: Study, boiler: Boiler, plan: pd.DataFrame) -> None:
    """Run the tests of `plan` on `boiler`, and log them in `study`."""
    inputs = plan[list(boiler.point)]
    rows = inputs.join(boiler.run_tests(inputs)).to_dict("records")
    entries = [
        LogEntry(number=number, kind=kind, values=values)
        for number, kind, values in zip(plan["Test"], plan["Kind"], rows, strict=True)
    ]
    study.edit(tests=add_entries(study.recipe.tests, entries))


def run_workbench(boiler: Boiler, test_count: int) -> Outcome:
    """A history is fitted once, before the timing starts, as in a saved project."""
    study, seconds = build_study(boiler), []
    if boiler.history is not None:
        study.now.run(HISTORY_FIT)
    for _ in range(test_count // TESTS_PER_DAY):
        started = time.process_time()
        plan = study.plan_tests(TESTS_PER_DAY)
        seconds.append(time.process_time() - started)
        run_batch(study, boiler, plan)
    advice = study.advise(boiler.to_rows(boiler.baseline)).iloc[0]
    scales = WEIGHTS / [response.span for response in study.now[EFFECTS].responses]
    changes = np.array(
        [
            [advice[f"{name} change{end}"] for name in ("NOx", "Efficiency")]
            for end in ("", " low", " high")
        ]
    )
    setpoints = advice[list(boiler.ranges)].to_numpy(float)
    return Outcome(setpoints, scales, changes[0] @ scales[:2], seconds, changes[1:])


def run_one_at_a_time(boiler: Boiler, test_count: int, scales: np.ndarray) -> Outcome:
    """Move each set-point in turn by a quarter of its range, and keep the move if it helps and CO
    stays under 0.8 of its limit. The next round goes on the same way, or else tries the other.
    """
    (low, high), best = boiler.bounds, boiler.baseline
    first = best_reading = boiler.run_tests(boiler.to_rows(best)).to_numpy()[0]
    steps = (high - low) / 4 * np.where(["O2" in name for name in boiler.ranges], -1, 1)
    for test_index in range(test_count - 1):
        index = test_index % len(best)
        x = (best + steps * (np.arange(len(best)) == index)).clip(low, high)
        reading = boiler.run_tests(boiler.to_rows(x)).to_numpy()[0]
        if (reading - best_reading) @ scales < 0 and reading[2] < 0.8 * boiler.co_limit:
            best, best_reading = x, reading
        else:
            steps[index] *= -1
    return Outcome(best, scales, (best_reading - first) @ scales)


def run_botorch(
    server: subprocess.Popen, boiler: Boiler, test_count: int, scales: np.ndarray
) -> Outcome:
    """The first batch is the baseline, and Sobol points within half of each range about it."""
    low, high = boiler.bounds
    centre = (boiler.baseline - low) / (high - low)
    sobol = qmc.Sobol(len(low), rng=boiler.seed).random(TESTS_PER_DAY)[1:]
    batch = np.vstack([centre, centre + (sobol - 0.5) / 2]).clip(0, 1)
    x, readings, seconds = batch[:0], np.zeros((0, 3)), []
    while len(batch):
        x = np.vstack([x, batch])
        readings = np.vstack(
            [readings, boiler.run_tests(boiler.to_rows(low + batch * (high - low)))]
        )
        request = {
            "x": x.tolist(),
            "cost": (readings @ scales).tolist(),
            "excess": np.log((readings[:, 2] + 1) / (boiler.co_limit + 1)).tolist(),
            "count": TESTS_PER_DAY * (len(x) < test_count),
        }
        print(json.dumps(request), file=server.stdin, flush=True)
        reply = json.loads(server.stdout.readline())
        batch = np.array(reply["points"])
        seconds += [reply["seconds"]] * bool(len(batch))
    return Outcome(low + np.array(reply["best"]) * (high - low), scales, reply["change"], seconds)


def score_outcome(boiler: Boiler, outcome: Outcome) -> dict[str, float]:
    """Compare `outcome` with the truth of `boiler`."""
    before, after = boiler.compute_truth(np.array([boiler.baseline, outcome.setpoints]))
    best_gain, change = boiler.find_best_gain(outcome.scales), (after - before)[:2]
    low, high = np.full((2, 2), np.nan) if outcome.intervals is None else outcome.intervals
    return {
        "delivered": -change @ outcome.scales[:2] / best_gain,
        "promised": -outcome.promised / best_gain,
        "tests over": np.mean(np.array(boiler.true_co) > boiler.co_limit),
        "advice over": float(after[2] > boiler.co_limit),
        "covered": np.mean((low <= change) & (change <= high))
        if np.isfinite(low).all()
        else np.nan,
        "seconds": np.mean(outcome.seconds or [np.nan]),
    }


def summarise_scores(scores: pd.DataFrame) -> pd.Series:
    """Return one row of the results' table."""
    return pd.Series(
        {
            "Share": scores["delivered"].mean(),
            "Worst": scores["delivered"].min(),
            "Delivered/promised": scores["delivered"].sum() / (scores["promised"].sum() or np.nan),
            "Intervals hold": scores["covered"].mean(),
            "Tests over (%)": 100 * scores["tests over"].mean(),
            "Advice over": scores["advice over"].sum(),
            "Batch (s)": scores["seconds"].mean(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", nargs=2, type=int, default=(100, 106), help="First, and last + 1."
    )
    parser.add_argument("--only", nargs="*", default=[""], help="Endings or beginnings of names.")
    parser.add_argument("--botorch", metavar="PYTHON")
    arguments = parser.parse_args()
    peers: dict[str, Callable[..., Outcome]] = {"One at a time": run_one_at_a_time}
    if arguments.botorch:
        command = [arguments.botorch, "-I", Path(__file__).with_name("botorch_peer.py")]
        server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        peers["BoTorch"] = partial(run_botorch, server)
    rows = []
    for name, (build_boiler, test_count) in BOILERS.items():
        if not any(name.endswith(text) or text == name.split(",")[0] for text in arguments.only):
            continue
        for seed in range(*arguments.seeds):
            boiler = build_boiler(seed)
            outcome = run_workbench(boiler, test_count)
            rows.append({"Boiler": name, "Method": "Workbench", **score_outcome(boiler, outcome)})
            for method, run_peer in peers.items():
                boiler.true_co.clear()
                scores = score_outcome(boiler, run_peer(boiler, test_count, outcome.scales))
                rows.append({"Boiler": name, "Method": method, **scores})
    table = pd.DataFrame(rows).groupby(["Boiler", "Method"], sort=False).apply(summarise_scores)
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
