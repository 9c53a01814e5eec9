"""The effects model on simulated plants that are run and recorded as real ones are."""

from math import inf

import numpy as np
import pandas as pd
import pytest

from benchmarks.advice import score_advice
from benchmarks.advice_plants import build_study, make_random_factory, make_tangential_factory
from workbench import Study
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.optimise.identifiability import find_unidentifiable_setpoints
from workbench.plants.history import make_timestamps, simulate_ar1, simulate_steps
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import EFFECTS


@pytest.mark.parametrize(
    "operation",
    [
        {"step_days": 15, "answers_alarms": True, "storage": "hourly"},
        {"step_days": inf, "has_loop": True, "storage": "hourly"},
        {"step_days": inf, "has_loop": True, "days": 20},
    ],
)
def test_moves_that_the_plant_caused_promise_nothing(operation):
    plant = make_tangential_factory(0, **operation)(0)
    assert not score_advice(plant, build_study(plant), 0).moved.any()


@pytest.mark.parametrize(
    ("operation", "min_share"),
    [
        ({"step_days": 15, "storage": "hourly"}, 0.7),
        ({"storage": "deadband", "days": 20}, 0.8),
    ],
)
def test_seldom_stepped_and_compressed_histories_deliver(operation, min_share):
    plant = make_tangential_factory(**operation)(0)
    total = score_advice(plant, build_study(plant), 0).sum()
    assert total.delivered >= min_share * total.best
    assert 0.8 <= total.delivered / total.predicted <= 1.25
    assert not total.violated


def test_a_setpoint_moved_only_by_a_loop_is_reported_and_not_moved():
    plant = make_random_factory(setpoint_count=3, rows=4000, effect=0, drift=0.06)(0)
    rows = plant.history.measured.copy()
    rows["Damper 1"] = 50 - 9 * pd.Series(plant.history.drift[:, 0], rows.index).shift(2).bfill()
    study = build_study(plant, rows)
    [effect] = find_unidentifiable_setpoints(study.now.run(EFFECTS), study.recipe.tags)
    assert effect.setpoints == ("Damper 1",) and "loop in manual" in effect.suggested_test
    points = rows.dropna().iloc[::1000]
    assert study.advise(points)["Damper 1"].equals(points["Damper 1"])


def test_setpoints_that_follow_the_true_load_are_not_a_proxy_for_its_meter():
    plant, rng = (
        make_random_factory(setpoint_count=5, rows=4000, effect=0)(0),
        np.random.default_rng(0),
    )
    rows, dampers = plant.history.measured.copy(), plant.recipe.tags.adjustables
    load = plant.history.true["Load"].to_numpy()
    load = (load - load.mean()) / load.std()
    rows[dampers] = 50 + np.outer(load, [8, -8, 6, 7, -6]) + rng.normal(0, 0.3, (4000, 5))
    rows["Load"] += rng.normal(0, 0.06 * rows["Load"].std(), 4000)
    effects = build_study(plant, rows).now.run(EFFECTS)
    assert not any(response.is_significant for response in effects.responses)


@pytest.fixture(scope="module")
def hourly_boiler():
    plant = make_tangential_factory(storage="hourly", days=30)(1)
    effects = build_study(plant).now.run(EFFECTS)
    return effects, plant.history.true[effects.inputs].median().to_numpy()


def test_a_reading_sets_the_level_and_scales_a_proportional_change(hourly_boiler):
    effects, inputs = hourly_boiler
    case = inputs - 0.3 * (np.array(effects.inputs) == "O2 setpoint")
    anchored = effects.anchor_to_readings(inputs, np.array([np.nan, np.nan, 900]))
    before, after = (
        model.predict(inputs, np.array([inputs, case])) for model in (effects, anchored)
    )
    assert after.level[0] == pytest.approx([*before.level[0, :2], 900])
    assert after.level_upper[0, 2] >= 900
    assert after.change[1, 2] > 5 * before.change[1, 2] > 0


def test_co_rises_ever_more_steeply_and_uncertainly_below_the_recorded_oxygen(hourly_boiler):
    effects, inputs = hourly_boiler
    cases = inputs - np.outer([0.5, 1, 1.5], np.array(effects.inputs) == "O2 setpoint")
    prediction = effects.predict(inputs, cases)
    assert (np.diff(prediction.change[:, 2], 2) > 0).all()
    assert (np.diff(prediction.level_upper[:, 2] / prediction.level[:, 2]) > 0).all()


@pytest.mark.parametrize("cause", ["loop", "crew"])
def test_steps_that_answer_unrecorded_disturbances_promise_nothing(cause):
    """A loop copies the disturbance, jumps and all; a crew steps at its peaks, in hourly means."""
    rng, row_count = np.random.default_rng(3), 288 * 30
    drift = 10 * simulate_steps(rng, row_count, 576) + 6 * simulate_ar1(rng, row_count, 24)
    bias = np.roll(drift, 2) / 10
    if cause == "crew":
        alarm = drift - pd.Series(drift).ewm(span=1000).mean().to_numpy()
        bias = pd.Series(np.select([alarm > 10, alarm < -3], [1.5, 0], np.nan)).ffill().fillna(0)
        bias = np.roll(bias, 3)
    nox = 300 + np.roll(drift, 2 * (cause == "loop")) + rng.normal(0, 4, row_count)
    rows = pd.DataFrame({"Damper": 50 + 8 * bias, "NOx": nox}, make_timestamps(row_count, 5))
    rows = rows.resample("h").mean() if cause == "crew" else rows
    tags = Tags({"Damper": {"role": "adjustable"}, "NOx": {"role": "target"}})
    study = Study(Snapshot(Recipe(tags=tags), PlantData(values=rows, simulated=True)))
    assert not study.advise(rows[["Damper"]][:: len(rows) // 6])["NOx change"].any()
