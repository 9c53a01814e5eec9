"""Scores the monitor on simulated months, against each plant's true response.

Each plant is fitted and its curves issued once. Every month then has its own loads, drift and
noise, and may have an outage, a stopped mill and loads beyond the curves.
Run `python benchmarks/monitor.py [MONTHS [FIRST_SEED]]`.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.plant_data import PlantData
from workbench.monitor.action import decide_action
from workbench.monitor.check import monitor_rows
from workbench.monitor.result import Monitoring
from workbench.monitor.revision import Revision
from workbench.plants import coal_boiler, tangential_boiler
from workbench.plants.history import History, simulate_ar1
from workbench.plants.random_plant import CONDITIONS, PlantParameters, RandomPlant
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.project.study_file import read_recipe
from workbench.study import Study, samples

FIRST_SEED, DAY_ROWS, MONTH_DAYS, HISTORY_DAYS = 800, 288, 30, 90
SEED_STRIDE = 100_000
#: In usual biases: how closely the plant follows its curves, as wander over hours and as noise.
WANDER_STD, NOISE_STD = 0.15, 0.05
#: A cost is scored if the departure changes NOx by at least this fraction.
MIN_SCORED_COST = 0.01
OUTPUT_TAGS = {
    "NOx": {"role": "target", "weight": 0.7},
    "Efficiency": {"role": "target", "goal": "maximise", "weight": 0.3},
    "CO": {"role": "response", "max": 220},
}


@dataclass
class TunedPlant:
    """A simulated plant with issued curves."""

    #: Simulates a number of days of the old practice, from a seed.
    simulate_days: Callable[[int, int], History]
    compute_response: Callable[[pd.DataFrame, Array | float], pd.DataFrame]
    recipe: Recipe
    #: The operators' true standard deviation about their old curves.
    usual_biases: dict[str, float]
    history_days: int = HISTORY_DAYS

    def __post_init__(self) -> None:
        self.simulate_days = lru_cache(1)(self.simulate_days)
        history = self.simulate_days(self.history_days, 0)
        self.study = Study(Snapshot(self.recipe, PlantData(values=history.measured)))
        self.start = history.measured.index[-1].ceil("D")
        self.revision = self.study.issue("Tuning", date=self.start.date())

    def simulate_month(
        self,
        seed: int,
        edit_inputs: Callable[[pd.DataFrame, pd.DataFrame], object] = lambda rows, usual: None,
        edit_response: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows,
        is_disturbed: bool = True,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a month's records, and the true effect on the outputs of being off the curves.

        `edit_inputs(rows, usual)` moves set-points, given the old practice's. `edit_response` maps
        the inputs to those that the changed plant behaves as if it had.
        """
        rng, count = np.random.default_rng(seed), MONTH_DAYS * DAY_ROWS
        drawn, outputs = self.simulate_days(MONTH_DAYS, 1 + seed), list(OUTPUT_TAGS)
        index = pd.date_range(self.start, periods=count, freq="5min", name="Time")
        usual, drift = drawn.true.set_axis(index), drawn.drift
        noise = (drawn.measured - drawn.true)[outputs].diff().abs().median()
        followed, (issued_set,) = usual.copy(), self.revision.sets
        if is_disturbed:  # Eight hours below the lowest load of the history.
            start, load = rng.integers(count - 96), followed["Load"].to_numpy(copy=True)
            load[start : start + 96] = 0.9 * issued_set.loads[0]
            followed["Load"] = load
        names = self.revision.issued_setpoints
        followed[names] = issued_set.interpolate_values(followed["Load"])[:, issued_set.is_issued]
        rows, biases = followed.copy(), np.array([self.usual_biases[name] for name in names])
        rows[names] += (
            WANDER_STD * biases * np.transpose([simulate_ar1(rng, count, 36) for _ in names])
        )
        edit_inputs(rows, usual)
        effect = self.compute_response(rows, drift) - self.compute_response(followed, drift)
        response = self.compute_response(edit_response(rows), drift)
        rows[list(response)] = response
        rows[outputs] = rows[outputs].shift(1).bfill() + rng.normal(0, noise, (count, 3))
        rows[names] += rng.normal(0, NOISE_STD * biases, (count, len(names)))
        if is_disturbed:
            effect[_disturb_records(rows, rng)] = np.nan
        return rows.round(3), effect

    def check_month(self, rows: pd.DataFrame, revision: Revision | None = None) -> Monitoring:
        """Return the monitor's result for `rows`, by default against the issued curves."""
        recipe = self.study.recipe
        return monitor_rows(rows, revision or self.revision, recipe.tags, recipe.clean)


def _disturb_records(rows: pd.DataFrame, rng: np.random.Generator) -> Array:
    """Add a stopped mill, half a day's outage and missing cells. Returns the outage's mask."""
    positions = np.arange(len(rows))
    is_stopped, is_off = (
        np.abs(positions - rng.integers(len(rows))) < length / 2 for length in (2 * DAY_ROWS, 144)
    )
    if "Mill F coal" in rows:
        others = coal_boiler.MILLS[:-1]
        rows.loc[is_stopped, others] += rows.loc[is_stopped, ["Mill F coal"]].to_numpy() / len(
            others
        )
        rows.loc[is_stopped, ["Mill F coal", "Mill F primary air", "Mill F classifier"]] = 0
        rows.loc[is_stopped, ["Secondary air F front", "Secondary air F rear"]] = 10
    rows.loc[is_off, rows.columns.difference(["Ambient temperature"])] = 0
    rows.mask(rng.random(rows.shape) < 0.002, inplace=True)
    return is_off


def _build_recipe(conditions: list[str], max_moves: dict[str, float]) -> Recipe:
    tags: dict[str, object] = {name: {"role": "condition"} for name in conditions}
    tags |= {name: {"role": "adjustable", "max_move": move} for name, move in max_moves.items()}
    return Recipe.parse({"tags": tags | OUTPUT_TAGS})


def build_coal_plant(seed: int) -> TunedPlant:
    """Return the coal boiler, with 47 set-points."""
    return TunedPlant(
        lambda days, draw: coal_boiler.simulate_history(days * DAY_ROWS, SEED_STRIDE * seed + draw),
        coal_boiler.compute_response,
        read_recipe(samples()["coal-boiler"]),
        {name: std for names, *_, std in coal_boiler.SCHEDULES for name in names},
    )


def build_random_plant(seed: int, setpoint_count: int = 8, days: int = HISTORY_DAYS) -> TunedPlant:
    """Return a plant with a random response to its dampers."""

    plant = RandomPlant(PlantParameters(setpoint_count, curvature=0.5), seed)

    def simulate_days(days: int, draw: int) -> History:
        # The response was drawn on construction. From then on, the seed draws only the running.
        plant.parameters = replace(plant.parameters, rows=days * DAY_ROWS)
        plant.seed = SEED_STRIDE * seed + draw
        return plant.simulate_history()

    return TunedPlant(
        simulate_days,
        plant.compute_response,
        _build_recipe(CONDITIONS, dict.fromkeys(plant.setpoints, 12)),
        dict.fromkeys(plant.setpoints, 8.0),
        days,
    )


def build_tangential_plant(seed: int) -> TunedPlant:
    """Return a tangential boiler with 12 set-points and unrecorded changes of coal."""
    plant = tangential_boiler.TangentialBoiler(seed)
    biases = dict(zip(plant.setpoints, plant.std, strict=True))

    def simulate_days(days: int, draw: int) -> History:
        plant.seed = SEED_STRIDE * seed + draw
        return plant.simulate_history(tangential_boiler.Operation(days))

    return TunedPlant(
        simulate_days,
        plant.compute_response,
        _build_recipe(tangential_boiler.CONDITIONS, {n: 1.5 * std for n, std in biases.items()}),
        biases,
    )


def check_departure(plant: TunedPlant, seed: int) -> bool:
    """Move one set-point by one usual bias from a random time, and return whether that is found."""
    rng, revision = np.random.default_rng([seed, 1]), plant.revision
    name = str(rng.choice(revision.issued_setpoints))
    start = plant.start + pd.Timedelta(days=rng.uniform(2, MONTH_DAYS - 3))
    move = rng.choice([-1, 1]) * plant.usual_biases[name]

    def move_setpoint(rows: pd.DataFrame, usual: pd.DataFrame) -> None:
        rows.loc[start:, name] += move

    rows, _ = plant.simulate_month(seed, move_setpoint)
    result = plant.check_month(rows)
    first = result.departures[0] if result.departures else None
    return bool(first and first.setpoint == name and abs(first.start - start.timestamp()) <= 86_400)


def compute_cost_errors(plant: TunedPlant) -> Array:
    """Return the relative error in the NOx cost of each departure of one usual bias, either way."""
    revision, (issued_set,) = plant.revision, plant.revision.sets
    rows, errors = plant.simulate_days(MONTH_DAYS, 1).true[::12].copy(), []
    rows[list(revision.setpoints)] = issued_set.interpolate_values(rows["Load"])
    level, weights = (
        plant.compute_response(rows, 0)["NOx"].mean(),
        issued_set.compute_weights(rows["Load"]),
    )
    for name, sign in product(revision.issued_setpoints, (-1, 1)):
        move = sign * plant.usual_biases[name]
        cost = (
            plant.compute_response(rows.assign(**{name: rows[name] + move}), 0)["NOx"].mean()
            - level
        )
        offsets = np.equal(revision.setpoints, name) * move / issued_set.usual_biases
        changes = issued_set.cost_table.compute_changes(weights, np.tile(offsets, (len(rows), 1)))
        if abs(cost) >= MIN_SCORED_COST * level:
            errors.append(changes[:, :, revision.outputs.index("NOx")].sum(1).mean() / cost - 1)
    return np.abs(errors)


def score_month(plant: TunedPlant, seed: int) -> dict[str, float]:
    """Score one month four ways: followed, one departure, a backslide, and a changed plant."""
    revision, middle = plant.revision, plant.start + pd.Timedelta(days=MONTH_DAYS / 2)
    names, (issued_set,) = revision.issued_setpoints, revision.sets

    def backslide(rows: pd.DataFrame, usual: pd.DataFrame) -> None:
        rows.loc[middle:, names] = usual.loc[middle:, names]

    def shift_response(rows: pd.DataFrame) -> pd.DataFrame:
        """The curves now do what the old ones did, as if every actuator had slipped."""
        moves = issued_set.compute_weights(rows["Load"]) @ (
            issued_set.values - issued_set.previous_values
        )
        return rows.assign(**(rows[list(revision.setpoints)] - moves))

    followed = plant.check_month(plant.simulate_month(seed)[0])
    rows, effect = plant.simulate_month(seed, backslide, is_disturbed=False)
    lost = plant.check_month(rows).to_daily_frame().set_index("Time")["NOx lost"][middle:].mean()
    changed = plant.check_month(plant.simulate_month(seed, edit_response=shift_response)[0])
    return {
        "found": check_departure(plant, seed),
        "false departure": bool(followed.departures),
        "false alarm": bool(followed.departures) or decide_action(followed).kind != "keep",
        "backslide error": abs(lost / effect["NOx"][middle:].mean() - 1),
        "retune": decide_action(changed).kind == "retune",
    }


def measure_remaining_promise(plant: TunedPlant, seed: int) -> float:
    """Return the excess gain that new curves promise after a followed month, over the first."""
    study, rows = plant.study, plant.simulate_month(seed, is_disturbed=False)[0]
    data = PlantData(values=pd.concat([study.now.data.values, rows]))
    curves, retuned = Snapshot(study.recipe, data).run(CURVES), rows.copy()
    if curves.changed_count:
        retuned[list(curves.setpoints)] = curves.sets[0].at(rows["Load"].to_numpy())
    outputs, scales = list(plant.revision.outputs), plant.revision.objective_scales
    true = (plant.compute_response(retuned, 0) - plant.compute_response(rows, 0)).mean()
    promised = pd.Series(curves.gain.change, curves.outputs)
    first = [promise.change for promise in plant.revision.promises.values()]
    return (promised - true)[outputs] @ scales / (first @ scales)


def time_wide_month(plant: TunedPlant) -> tuple[float, float]:
    """Return the CPU seconds to check a one-minute export of 300 tags, and to read it in pandas."""
    rows = plant.simulate_month(0)[0].resample("min").ffill()
    shape = len(rows), 300 - rows.shape[1]
    extra = pd.DataFrame(np.random.default_rng(0).normal(50, 5, shape).round(3), rows.index)
    with TemporaryDirectory() as directory:
        rows.join(extra.add_prefix("Tag ")).to_csv(path := Path(directory, "month.csv"))
        started = time.process_time()
        plant.study.monitor(path)
        middle = time.process_time()
        pd.read_csv(path, parse_dates=["Time"])
        return middle - started, time.process_time() - middle


def main(month_count: int, first_seed: int) -> None:
    print(
        "| Simulated plant | Dated and blamed | False alarms | Of those, a departure "
        "| One departure: cost within 25 % | Its median error | Backslide: cost within 25 % "
        "| Told to retune | Excess promise |"
    )
    builders = {
        "Coal boiler, 47 set-points": build_coal_plant,
        "Tangential boiler, 12": build_tangential_plant,
        "Random response, 8": build_random_plant,
    }
    for seed, (name, build_plant) in enumerate(builders.items(), first_seed):
        plant = build_plant(seed)
        scores = pd.DataFrame([score_month(plant, 50 * seed + n) for n in range(month_count)])
        errors = compute_cost_errors(plant)
        print(
            f"| {name} | {scores['found'].sum()} of {month_count} | {scores['false alarm'].sum()} "
            f"| {scores['false departure'].sum()} | {(errors <= 0.25).sum()} of {len(errors)} "
            f"| {100 * np.median(errors):.0f} % | {(scores['backslide error'] <= 0.25).sum()} "
            f"| {scores['retune'].sum()} | {100 * measure_remaining_promise(plant, seed):.0f} % |",
            flush=True,
        )
        if build_plant is build_coal_plant:
            seconds, peer_seconds = time_wide_month(plant)
    print(f"\nA month of 300 tags: {seconds:.1f} s, {seconds / peer_seconds:.1f} × pandas.read_csv")


if __name__ == "__main__":
    main(*[*map(int, sys.argv[1:]), *(20, FIRST_SEED)[len(sys.argv) - 1 :]])
