"""Planned campaigns on simulated boilers, and the rules that every plan obeys."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from benchmarks.campaign import build_study, run_batch
from benchmarks.campaign_plants import WEIGHTS, build_knee
from workbench.core.errors import WorkbenchError
from workbench.data.plant_data import PlantData
from workbench.experiments.optima import estimate_batch_value
from workbench.plants.knee_boiler import KneeBoiler
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.project.steps.optimise import EFFECTS
from workbench.project.steps.tests import CAMPAIGN_ANALYSIS
from workbench.study import Study


def test_three_batches_reach_most_of_the_gain_inside_the_limit(knee_campaign):
    boiler, snapshots, _ = knee_campaign
    advice = Study(snapshots[-1]).advise(boiler.to_rows(boiler.baseline)).iloc[0]
    scales = WEIGHTS / [response.span for response in snapshots[-1][EFFECTS].responses]
    before, after = boiler.compute_truth(
        np.array([boiler.baseline, advice[list(boiler.ranges)]], float)
    )
    assert (before - after) @ scales > 0.7 * boiler.find_best_gain(scales)
    # The margin from the limit explains the shortfall: at equal CO, little more can be gained.
    assert (before - after) @ scales > 0.9 * replace(boiler, co_limit=after[2]).find_best_gain(
        scales
    )
    promised = advice[["NOx change", "Efficiency change"]] @ scales[:2]
    assert 0.8 < (after - before) @ scales / promised < 1.25
    assert max(*boiler.true_co, after[2]) < boiler.co_limit


def test_moves_start_small_and_widen(knee_campaign):
    boiler, _, plans = knee_campaign
    moves = [(plan[list(boiler.ranges)] - boiler.baseline).abs().max() for plan in plans]
    assert moves[0]["Overfire air"] <= 10 < moves[2]["Overfire air"]
    assert plans[0]["O2"].min() == boiler.point["O2"] > plans[2]["O2"].min()
    assert pd.concat(plans)["Test"].tolist() == list(range(1, 25))
    assert [plan["Kind"][0] for plan in plans] == ["baseline"] * 3
    assert plans[0]["Kind"].iloc[-1] == "baseline"


def test_planned_tests_carry_predictions_that_hold(knee_campaign):
    boiler, snapshots, plans = knee_campaign
    first, _, last = (plan.attrs["plan"] for plan in plans)
    assert (first.stage, first.missing_count, first.tests[1].predicted) == ("starting", 8, {})
    readings = [entry.values for entry in snapshots[-1].recipe.tests.entries[-8:]]
    covered = [
        low <= values[name] <= high
        for test, values in zip(last.tests, readings, strict=True)
        for name, (_, low, high) in test.predicted.items()
    ]
    assert len(covered) == 24 and np.mean(covered) > 0.75
    assert all(t.predicted["CO"][0] < t.abandon_above["CO"] <= boiler.co_limit for t in last.tests)
    assert 0 < last.outlook.expected_gain < last.outlook.present_gain / 2


def test_the_value_of_a_batch_near_a_limit_is_repeatable(monkeypatch):
    boiler = build_knee(7, 5)
    study = build_study(boiler)
    for _ in range(2):
        run_batch(study, boiler, study.plan_tests(8))
    spy = Mock(wraps=estimate_batch_value)
    monkeypatch.setattr("workbench.experiments.search_batch.estimate_batch_value", spy)
    study.plan_tests(8)
    *arguments, _, progress = spy.call_args.args
    values = [
        estimate_batch_value(*arguments, np.random.default_rng(seed), progress) for seed in range(4)
    ]
    assert 0 < max(values) < 1.5 * min(values)


def test_the_last_tests_confirm_the_optimum(knee_campaign):
    boiler = build_knee(3, 5)
    boiler.true_co += knee_campaign[0].true_co
    study = Study(knee_campaign[1][-1])
    study.edit(tests=study.recipe.tests.changed(budget=29))
    plan = study.plan_tests()
    assert plan.attrs["plan"].stage == "confirming"
    assert plan["Kind"].tolist() == ["baseline", "confirmation"] * 2 + ["baseline"]
    run_batch(study, boiler, plan)
    assert study.plan_tests(1).attrs["plan"].stage == "finished"
    analysis = study.now.run(CAMPAIGN_ANALYSIS)
    before, after = boiler.compute_truth(plan[list(boiler.ranges)].to_numpy()[:2])
    measured = analysis.confirmations[0].measured["NOx"]
    assert measured.high < 0
    assert measured.value == pytest.approx(after[0] - before[0], abs=measured.high - measured.low)
    assert analysis.best_gains[-1] > 1.5 * analysis.best_gains[7]


def test_a_plan_obeys_every_constraint_at_several_loads():
    mill = {"role": "adjustable", "min": 30, "max": 50, "step": 1}
    point = {"Load": 400, "Mill A": 40, "Mill B": 42, "Mill C": 38, "Tilt": 0, "Vane": 50, "Yaw": 5}
    tags = {
        "Load": {"role": "condition"},
        **dict.fromkeys(["Mill A", "Mill B", "Mill C"], mill),
        "Tilt": {"role": "adjustable", "max_move": 6, "step": 2},
        "Vane": {"role": "adjustable", "min": 48, "max": 90},
        "Yaw": {"role": "adjustable", "min": 0, "max": 10, "locked": True},
        "NOx": {"role": "target"},
    }
    recipe = {
        "tags": tags,
        "optimise": {"point": {"values": point}, "keep_total": [["Mill A", "Mill B", "Mill C"]]},
        "tests": {
            "most_changes": 2,
            "hard_to_change": ["Vane"],
            "loads": [400, 250],
            "baselines": [{"Load": 250, "Tilt": 10}],
        },
    }
    plan = Study.from_recipe(Recipe.parse(recipe)).plan_tests(16)
    assert plan["Load"].tolist() == [400] * 8 + [250] * 8
    assert (plan[["Mill A", "Mill B", "Mill C"]].sum(axis=1) == 120).all()
    assert (plan["Mill A"] % 1 == 0).all() and (plan["Tilt"] % 2 == 0).all()
    assert (plan["Yaw"] == 5).all() and plan["Vane"].between(48, 90).all()
    for (_, day), tilt in zip(plan.groupby("Load"), (10, 0), strict=True):
        changes = day[list(point)].diff().iloc[1:] != 0
        assert changes.sum(axis=1).between(1, 2).all()
        assert changes["Vane"].sum() <= 2
        assert (day["Tilt"] - tilt).abs().max() <= 6 and day["Tilt"].iloc[0] == tilt
    assert (plan[["Mill A", "Mill B", "Mill C", "Vane"]].nunique() > 1).all()


@pytest.mark.parametrize(
    ("point", "message"),
    [({"Load": 400}, "needs a value of Vane"), ({"Load": 400, "Vane": 5}, "no range")],
)
def test_an_empty_study_names_what_a_plan_lacks(point, message):
    roles = {"Load": "condition", "Vane": "adjustable", "NOx": "target"}
    tags = {name: {"role": role} for name, role in roles.items()}
    study = Study.from_recipe(
        Recipe.parse({"tags": tags, "optimise": {"point": {"values": point}}})
    )
    with pytest.raises(WorkbenchError, match=message):
        study.plan_tests(8)


def test_the_sweep_finds_each_knee_safely_and_its_floor_limits_advice():
    boiler, plant = build_knee(1, 2), KneeBoiler(1, 2)
    study = build_study(boiler)
    baselines = [plant.get_baseline(load) for load in (400.0, 250.0)]
    study.edit(tests=study.recipe.tests.changed(purpose="sweep", baselines=baselines))
    for _ in range(6):
        plan = study.plan_tests()
        if plan.attrs["plan"].stage == "finished":
            break
        assert (plan["Overfire air"] == 50).all()
        assert plan.groupby("Load")["O2"].diff().min() >= -0.25 - 1e-9
        run_batch(study, boiler, plan)
    assert max(boiler.true_co) < boiler.co_limit
    sweeps = study.now.run(CAMPAIGN_ANALYSIS).sweeps
    assert [sweep.load for sweep in sweeps] == [250, 400]
    for sweep in sweeps:
        row = pd.DataFrame([plant.get_baseline(sweep.load)])
        assert 35 < plant.compute_response(row.assign(O2=sweep.knee))["CO"][0] < 70
        assert study.advise(row)["O2"][0] == pytest.approx(sweep.knee + 0.5, abs=0.01)
    (curves,) = study.now.run(CURVES).sets
    assert (curves.recommended[:, 0] >= [sweep.floor - 1e-9 for sweep in sweeps]).all()


def test_no_test_is_spent_on_what_the_history_shows():
    rng, count = np.random.default_rng(0), 3000
    stepped = rng.uniform(30, 70, count // 12).repeat(12)
    values = pd.DataFrame(
        {"Vane": stepped, "Register": 50.0, "NOx": 300 + stepped + rng.normal(0, 1, count)},
        pd.date_range("2026-03-01", periods=count, freq="10min", name="Time"),
    )
    damper = {"role": "adjustable", "min": 30, "max": 70}
    tags = {"Vane": damper, "Register": damper, "NOx": {"role": "target"}}
    recipe = Recipe.parse({"tags": tags, "optimise": {"point": {"values": {"Vane": 50}}}})
    plan = Study(Snapshot(recipe, PlantData(values=values, simulated=True))).plan_tests(6)
    explorations = plan[plan["Kind"] == "exploration"]
    assert explorations["Register"].min() < 50 < explorations["Register"].max()
    assert (explorations["Register"] != 50).sum() >= 3
    assert explorations["Vane"].max() <= 55
