"""Advice against the true response of simulated plants."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from benchmarks.advice import score_advice
from benchmarks.advice_plants import build_study, make_random_factory
from tests.helpers import copy_study
from workbench.core.errors import WorkbenchError
from workbench.optimise.extrapolation import describe_extrapolation
from workbench.optimise.identifiability import find_unidentifiable_setpoints
from workbench.optimise.local_search import find_local_optimum
from workbench.optimise.problem import build_problem
from workbench.optimise.verdict import Status
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT


@cache
def fit_shared_plant():
    plant = make_random_factory(setpoint_count=6, rows=8000)(0)
    study = build_study(plant)
    study.edit(optimise={"sweep": []})
    study.now.run(EFFECTS)
    return plant, study.now


def copy_shared_study():
    plant, snapshot = fit_shared_plant()
    return plant, copy_study(snapshot)


def test_the_predicted_gain_is_delivered():
    plants = [
        (make_random_factory(setpoint_count=6, curvature=curvature)(seed), seed)
        for seed, curvature in enumerate([0, 0.5, 1])
    ]
    points = pd.concat([score_advice(plant, build_study(plant), seed) for plant, seed in plants])
    total = points.sum()
    assert total.delivered >= 0.9 * total.best
    assert 0.85 <= total.delivered / total.predicted <= 1.2
    assert points.filter(like="covered").to_numpy().mean() >= 0.8
    assert total.width < total.best
    assert points.delivered.min() >= 0
    assert not total.violated


@pytest.mark.parametrize("seed", range(4))
def test_no_move_is_advised_when_setpoints_have_no_effect(seed):
    plant = make_random_factory(setpoint_count=12, rows=6000, effect=0, drift=0.1)(seed)
    rows = plant.history.true.iloc[::1000]
    advice = build_study(plant).advise(rows)
    dampers = plant.recipe.tags.adjustables
    assert advice[dampers].equals(rows[dampers])
    assert not advice.filter(like="change").to_numpy().any()
    assert set(advice.Status) <= {"No effect shown", "No gain"}


@pytest.mark.parametrize("defect", ["hourly rows", "held analyser"])
def test_effects_keep_their_size_on_coarse_records(defect):
    plant = make_random_factory(setpoint_count=4, rows=30_000, drift=0.1, curvature=0)(0)
    rows = plant.history.measured.copy()
    if defect == "hourly rows":
        rows = rows.iloc[::12]
    else:
        rows["NOx"] = rows["NOx"].where(np.arange(len(rows)) % 6 == 0).ffill()
    total = score_advice(plant, build_study(plant, rows), 0).sum()
    assert 0.85 <= total.delivered / total.predicted <= 1.2


def test_one_missed_spike_does_not_dilute_a_targets_weight():
    plant = make_random_factory(setpoint_count=3, rows=3000)(0)
    rows = plant.history.true.copy()
    rows.iloc[100, rows.columns.get_loc("NOx")] = 2000
    study = build_study(plant, rows)
    study.edit(clean={"find_spikes": False, "find_lags": False})
    assert study.now.run(EFFECTS).responses[0].span == pytest.approx(np.ptp(plant.history.true.NOx))


def test_advice_does_not_read_outputs_that_have_no_limit():
    plant, study = copy_shared_study()
    rows = plant.history.true.iloc[::2000]
    assert study.advise(rows).equals(study.advise(rows.assign(NOx=1e3, Efficiency=np.nan)))


@given(
    row=st.integers(0, 7999),
    move=st.floats(0.5, 15),
    steps=st.lists(st.sampled_from([None, 0.1, 0.5, 2.0]), min_size=6, max_size=6),
    max_moves=st.sampled_from([None, 1, 2, 3]),
    overlap=st.booleans(),
)
def test_limits_locks_totals_steps_and_max_moves_always_hold(row, move, steps, max_moves, overlap):
    plant, study = copy_shared_study()
    tags, dampers = study.recipe.tags, study.recipe.tags.adjustables
    for name, step in zip(dampers, steps, strict=True):
        tags = tags.changed(name, step=step, max_move=move, locked=name == dampers[5])
    totals = [dampers[:3], dampers[2:4]][: 1 + overlap]
    study.edit(tags=tags, optimise={"keep_total": totals, "most_moves": max_moves})
    rows = plant.history.true.iloc[[row]].copy()
    rows[dampers] = rows[dampers].clip(20, 80)
    advice = study.advise(rows)
    assert advice.Status.iloc[0] != "No advice"
    present, advised = rows[dampers].iloc[0], advice[dampers].iloc[0]
    moved = advised != present
    assert advised.between(20, 80).all()
    assert (advised - present).abs().max() <= move + 1e-9
    assert not moved[dampers[5]]
    assert moved.sum() <= (max_moves or 6)
    for total in totals:
        assert advised[total].sum() == pytest.approx(present[total].sum(), abs=1e-7)
    multiples = advised / np.array(steps, float)
    off_step = moved & ((multiples - multiples.round()).abs() > 1e-6)
    assert not off_step.drop(dampers[: 3 + overlap]).any()
    assert off_step.sum() <= len(totals)  # One setting may take each total's remainder.


def test_a_total_of_values_on_their_steps_stays_on_them():
    plant, study = copy_shared_study()
    dampers = study.recipe.tags.adjustables
    study.edit(tags=study.recipe.tags.changed(*dampers, step=1), optimise={"keep_total": [dampers]})
    rows = plant.history.true.iloc[::1000].round()
    advised = study.advise(rows)[dampers]
    assert not advised.equals(rows[dampers])
    assert advised.equals(advised.round())
    assert advised.sum(axis=1).equals(rows[dampers].sum(axis=1))


def test_a_binding_limit_on_a_response_holds_on_the_plant():
    plant, study = copy_shared_study()
    true = plant.history.true
    rows = true[true.CO < 45].iloc[::150]
    dampers = study.recipe.tags.adjustables
    assert plant.compute_response(rows.assign(**study.advise(rows)[dampers])).CO.max() > 50
    study.edit(tags=study.recipe.tags.changed("CO", max=50))
    advice = study.advise(rows)
    assert plant.compute_response(rows.assign(**advice[dampers])).CO.max() <= 50
    assert advice["NOx change"].mean() < 0


def test_an_impossible_limit_is_named_with_its_shortfall():
    _, study = copy_shared_study()
    study.edit(tags=study.recipe.tags.changed("CO", max=5, unit="ppm"))
    option = study.now.run(OPTIMISE).options[0]
    (violation,) = option.violations
    assert (option.status, violation.tags, option.change.any()) == (
        Status.INFEASIBLE,
        ("CO",),
        False,
    )
    assert violation.value > violation.closest > 15  # The plant's CO never falls below 15.
    assert "ppm above its maximum of 5 ppm" in violation.describe(study.recipe.tags)


def test_restoring_a_setpoint_to_its_range_respects_max_moves_and_the_total():
    plant, study = copy_shared_study()
    dampers = study.recipe.tags.adjustables
    rows = plant.history.true.iloc[::1000].assign(**dict.fromkeys(dampers, 50.0))
    for name in dampers:
        tags = study.recipe.tags.changed(*dampers, min=49, max=60).changed(name, min=20, max=40)
        study.edit(tags=tags, optimise={"keep_total": [dampers], "most_moves": 2})
        advised = study.advise(rows)[dampers]
        assert (advised[name] <= 40).all()
        assert ((advised != 50).sum(axis=1) == 2).all()
        assert np.allclose(advised.sum(axis=1), 300)


def test_without_limits_advice_stays_within_the_recorded_range():
    plant, study = copy_shared_study()
    dampers, true = study.recipe.tags.adjustables, plant.history.true
    study.edit(tags=study.recipe.tags.changed(*dampers, min=None, max=None, max_move=None))
    rows = true.iloc[::800]
    advised = study.advise(rows)[dampers]
    assert ((advised >= true[dampers].min() - 1.5) & (advised <= true[dampers].max() + 1.5)).all(
        axis=None
    )
    assert 5 < (advised - rows[dampers]).abs().max(axis=None) < 2.5 * true[dampers].std().max()


def test_constant_scheduled_and_collinear_setpoints_are_unidentifiable_and_constrained():
    plant = make_random_factory(setpoint_count=6, rows=5000)(1)
    rows = plant.history.true.copy()
    rows["Damper 1"] = 55.0
    rows["Damper 2"] = 20 + rows["Load"] / 8
    rows["Damper 4"] = rows["Damper 3"] + 2
    rows.loc[rows["Load"] < 190, "Damper 5"] = 0.0  # Shut off at low load, like a mill.
    outputs = plant.compute_response(rows)
    rows[list(outputs)] = outputs + np.random.default_rng(0).normal(size=outputs.shape) * [
        2,
        0.03,
        2,
    ]
    study = build_study(plant, rows)
    effects = study.now.run(EFFECTS)
    assert {
        effect.setpoints: effect.reason
        for effect in find_unidentifiable_setpoints(effects, study.recipe.tags)
    } == {
        ("Damper 1",): "Never moved",
        ("Damper 2",): "Moved only with Load",
        ("Damper 3", "Damper 4"): "Moved only together",
    }
    points = rows[rows["Damper 3"].between(20, 78)].iloc[::200]
    moves = study.advise(points)[list(effects.setpoints)] - points[list(effects.setpoints)]
    assert not moves[["Damper 1", "Damper 2"]].to_numpy().any()
    assert not moves["Damper 5"][points["Damper 5"] == 0].any()
    assert moves["Damper 3"].any()
    assert np.allclose(moves["Damper 3"], moves["Damper 4"], atol=0.01)
    inputs = rows[effects.inputs].median().to_numpy(copy=True)
    assert not describe_extrapolation(effects, inputs)
    inputs[effects.inputs.index("Damper 4")] += 8
    assert "nothing like this combination" in describe_extrapolation(effects, inputs)


@pytest.mark.parametrize("model", ["effects", "aelm"])
def test_every_point_of_the_front_keeps_the_limits(model):
    _, study = copy_shared_study()
    search = {"method": "mmtlbo", "model": model, "mmtlbo": {"population": 30, "iterations": 20}}
    study.edit(models={"kinds": ["aelm"], "folds": 2})
    study.edit(optimise=search | {"keep_total": [["Damper 1", "Damper 2"]], "most_moves": 4})
    result = study.now.run(OPTIMISE)
    setpoints = np.array([option.setpoints for option in result.options])
    assert len(setpoints) > 5
    assert ((result.low <= setpoints) & (setpoints <= result.high)).all()
    assert np.ptp(setpoints[:, :2].sum(1)) < 1e-7
    assert all((option.claimed_change is None) == (model == "effects") for option in result.options)


def test_a_cap_on_moves_leaves_the_front_its_whole_range_of_setpoints():
    _, study = copy_shared_study()
    search = {"population": 30, "iterations": 20}
    study.edit(optimise={"method": "mmtlbo", "mmtlbo": search, "most_moves": 1})
    options = study.now.run(OPTIMISE).options
    present = list(study.now[POINT].values.values())[-6:]
    is_moved = np.array([option.setpoints != present for option in options])
    assert is_moved.sum(1).max() == 1
    assert len(np.unique(is_moved, axis=0)) > 1
    best_changes = (np.array([option.change[:2] for option in options]) * [1, -1]).min(0)
    for index, name in enumerate(["Efficiency", "NOx"]):
        tags = fit_shared_plant()[1].recipe.tags.changed(name, weight=0)
        study.edit(tags=tags, optimise={"most_moves": 1, "sweep": []})
        alone = study.now.run(OPTIMISE).options[0].change[index] * (1 - 2 * index)
        assert best_changes[index] <= 0.95 * alone


@pytest.mark.parametrize("max_co", [220, 70])
def test_the_batched_search_reaches_the_optimum_of_scipys_slsqp(max_co):
    plant, study = copy_shared_study()
    effects, tags = study.now[EFFECTS], study.recipe.tags.changed("CO", max=max_co)
    rows = plant.history.true.query("CO < 40")[effects.inputs].to_numpy()
    batch = build_problem(rows[[0, len(rows) // 2]], effects, tags, study.recipe.optimise)
    costs, violations = batch.evaluate_setpoints(
        find_local_optimum(batch, batch.region.present)[None]
    )
    for index, cost in enumerate(costs[0]):
        problem = batch.select_points(index)
        expected = minimize(
            lambda x, p=problem: 1e3 * p.evaluate_setpoints(x[None])[0][0],
            problem.region.present + 1,
            method="SLSQP",
            bounds=list(zip(problem.region.low, problem.region.high, strict=True)),
            constraints={
                "type": "ineq",
                "fun": lambda x, p=problem: -p.compute_output_violations(p.predict(x[None]))[0],
            },
        )
        assert expected.success
        assert not violations[0, index]
        assert cost <= expected.fun / 1e3 + 0.01 * abs(expected.fun / 1e3)


def test_each_stage_keeps_every_limit_and_the_first_has_the_most_gain_from_five_moves():
    plant = make_random_factory(setpoint_count=11, rows=4000, max_co=90, curvature=0.3)(0)
    study, dampers = build_study(plant), plant.recipe.tags.adjustables
    row_index = int(np.flatnonzero(plant.history.true.CO < 50)[-100])
    study.edit(optimise={"sweep": [], "keep_total": [dampers[:4]], "point": {"row": row_index + 1}})
    result, present = study.now.run(OPTIMISE), pd.DataFrame([study.now[POINT].values])
    path = pd.concat(
        [present]
        + [present.assign(**dict(zip(dampers, s.setpoints, strict=True))) for s in result.stages]
    )
    move_counts = (path[dampers].diff()[1:] != 0).sum(axis=1).tolist()
    truth = plant.compute_response(path.reset_index(drop=True))
    assert len(result.stages) > 1
    assert 0 < move_counts[0] <= 5
    assert np.array_equal(result.stages[-1].setpoints, result.options[0].setpoints)
    assert np.ptp(path[dampers[:4]].sum(axis=1)) < 1e-6
    assert truth.CO.max() <= 90
    assert result.stages[0].gain_fraction > move_counts[0] / sum(move_counts)
    changes = np.array([stage.changes[0, 0] for stage in result.stages])
    assert changes.sum() == pytest.approx(result.options[0].change[0])
    assert changes[0] == pytest.approx(truth.NOx.diff()[1], rel=0.3)


def test_an_input_calculated_from_a_setpoint_is_refused():
    _, study = copy_shared_study()
    tags = study.recipe.tags.changed("Bias", role="condition")
    study.edit(derived={"Bias": {"formula": "[Damper 1] - [Damper 2]"}}, tags=tags)
    with pytest.raises(WorkbenchError, match='"Bias" is calculated from "Damper'):
        study.now.run(EFFECTS)
