"""The curves against simulated plants' true response, and against the user's limits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.curves.violations import find_limit_violations
from workbench.plants import coal_boiler
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.views import curves as section
from workbench.views.blocks import ChartGrid, Table
from workbench.views.curves.messages import describe_violations, summarise_curves


def simulate_on_curves(compute_response, history, curves):
    """Return the true outputs as run, and on `curves`."""
    rows = history.true.copy()
    rows[list(curves.setpoints)] = curves.sets[0].at(rows["Load"])
    return compute_response(history.true, history.drift), compute_response(rows, history.drift)


def assert_within_limits(curves, recipe):
    for curve_set in curves.sets:
        loads = np.linspace(curve_set.loads[0], curve_set.loads[-1], 97)
        new = curve_set.at(loads)
        old = np.column_stack([np.interp(loads, curve_set.loads, y) for y in curve_set.present.T])
        for index, name in enumerate(curves.setpoints):
            tag, move = recipe.tags[name], np.abs(new - old)[:, index].max()
            assert move <= (0 if tag.locked else tag.max_move + 1e-9)
            if not tag.locked:
                assert (
                    tag.min - 1e-9 <= new[:, index].min() <= new[:, index].max() <= tag.max + 1e-9
                )
                steps = curve_set.recommended[:, index] / tag.step
                assert steps == pytest.approx(steps.round())
        for total in recipe.optimise.keep_total:
            assert (new - old)[:, np.isin(curves.setpoints, total)].sum(1) == pytest.approx(0)


def test_predicted_gain_matches_the_true_gain(curves_plant, curves_study):
    plant, history, _ = curves_plant
    curves = curves_study.now.run(CURVES)
    before, after = simulate_on_curves(plant.compute_response, history, curves)
    true = (after - before).mean()[list(curves.outputs)].to_numpy()
    assert true[0] < -5
    assert 0.85 < true[0] / curves.gain.change[0] < 1.2
    assert ((curves.gain.low < true) & (true < curves.gain.high))[:2].all()
    assert curves.sets[0].hours.sum() == pytest.approx(5000 / 12, rel=0.02)


def test_errors_at_different_loads_are_not_averaged_away(curves_study):
    curves = curves_study.now.run(CURVES)
    (curve_set,) = curves.sets
    weighted_errors = (
        curve_set.hours / curves.hours * [gain.standard_error[0] for gain in curve_set.gains]
    )
    assert (
        1.5 * np.linalg.norm(weighted_errors)
        < curves.gain.standard_error[0]
        <= weighted_errors.sum()
    )


def test_the_coal_boiler_gains_within_every_limit_and_reports_briefly(study):
    study.edit(tags=study.recipe.tags.changed("Mill A coal", locked=True))
    curves = study.now.run(CURVES)
    assert_within_limits(curves, study.recipe)
    before, after = simulate_on_curves(
        coal_boiler.compute_response, coal_boiler.simulate_history(rows=4000), curves
    )
    assert 0.75 < (after - before)["NOx"].mean() / curves.gain.change[0] < 1.35
    assert after["CO"].max() < 200
    (curve_set,) = curves.sets
    mills = np.isin(curves.setpoints, coal_boiler.MILLS)
    true_total = 6 * (24 + 20 * (curve_set.loads - 330) / 330)
    assert curve_set.recommended[:, mills].sum(1) == pytest.approx(true_total, abs=0.3)
    blocks = list(section.build_blocks(study.now))
    assert (
        sum(
            len(block.rows)
            for block in blocks
            if isinstance(block, Table) and not block.workbook_only
        )
        < 70
    )
    assert sum(len(block.charts) for block in blocks if isinstance(block, ChartGrid)) <= 6


def test_no_change_where_set_points_do_nothing(simulate_curves_plant):
    snapshot = simulate_curves_plant(seed=3, effect=0, drift=0.06)[2]
    curves = snapshot.run(CURVES)
    assert not curves.sets[0].changed_mask.any()
    assert not np.any([curves.gain.change, curves.gain.low, curves.gain.high])
    assert curves.no_change_reason == "no gain"
    assert summarise_curves(snapshot).startswith("Keep the present curves against Load")


def test_a_limit_on_a_response_holds_at_every_hour(curves_plant, curves_study):
    plant, history, _ = curves_plant
    unconstrained_co = simulate_on_curves(
        plant.compute_response, history, curves_study.now.run(CURVES)
    )[1]["CO"]
    limit = float(unconstrained_co.mean())
    curves_study.edit(tags=curves_study.recipe.tags.changed("CO", max=limit))
    curves = curves_study.now.run(CURVES)
    assert curves.sets[0].changed_mask.any()
    assert simulate_on_curves(plant.compute_response, history, curves)[1]["CO"].max() < limit
    assert not describe_violations(curves_study.now)


def test_infeasible_limit_is_reported(curves_study):
    curves_study.edit(
        tags=curves_study.recipe.tags.changed("Efficiency", min=95),
        curves={"breakpoints": [150, 300]},
    )
    (curve_set,) = curves_study.now.run(CURVES).sets
    assert set(curve_set.outcomes) == {"infeasible"} and not curve_set.changed_mask.any()
    curves = curves_study.now[CURVES]
    (violation,) = find_limit_violations(curves, curves_study.recipe.tags)
    assert (violation.name, violation.side, violation.limit) == ("Efficiency", "min", 95)
    assert violation.value == np.nanmin(curve_set.lowest[:, curves.outputs.index("Efficiency")])
    assert curves.no_change_reason == "infeasible"
    assert "Efficiency reaches" in describe_violations(curves_study.now)


def test_a_present_curve_outside_the_range_is_brought_inside(curves_study):
    present = curves_study.now.run(CURVES).sets[0].present[:, 0]
    curves_study.edit(
        tags=curves_study.recipe.tags.changed("Damper 1", min=present.min() + 3),
        curves={"least_hours": 10_000},
    )
    curves = curves_study.now.run(CURVES)
    assert_within_limits(curves, curves_study.recipe)
    assert curves.sets[0].changed_mask.tolist() == [True, False, False, False]
    assert "restores" in curves.sets[0].outcomes


@settings(max_examples=8)
@given(
    step=st.sampled_from([0.1, 1, 2.5, 5]),
    max_move=st.floats(1, 20),
    locked=st.sets(st.integers(1, 4), max_size=2),
    total=st.booleans(),
    most_moves=st.sampled_from([None, 2]),
    loads=st.sets(st.integers(16, 29), min_size=2, max_size=4),
)
def test_limits_hold_between_breakpoints(
    curves_plant, step, max_move, locked, total, most_moves, loads
):
    plant, _, snapshot = curves_plant
    tags = snapshot.recipe.tags.changed(*plant.setpoints, step=step, max_move=max_move)
    recipe = snapshot.recipe.changed(
        tags=tags.changed(*(f"Damper {n}" for n in locked), locked=True),
        optimise={"keep_total": [plant.setpoints[:3]] * total, "most_moves": most_moves},
        curves={"breakpoints": [10 * load for load in loads]},
    )
    curves = Snapshot(recipe, snapshot.data, dict(snapshot.results)).run(CURVES)
    assert_within_limits(curves, recipe)
    assert curves.sets[0].changed_mask.sum() <= (most_moves or 4)
