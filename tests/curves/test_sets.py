"""Breakpoints, present curves, and sets by state or by mills."""

from threading import Event

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.curves.grouping import choose_breakpoints, choose_spacing
from workbench.curves.present import (
    compute_interpolation_weights,
    fit_penalised_curves,
    fit_present_curves,
)
from workbench.curves.smoothing import smooth_moves
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.plants.history import make_timestamps, simulate_load, simulate_steps
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.study import Study
from workbench.views import curves as section
from workbench.views.curves import messages, tables

MILLS = ["Mill A", "Mill B", "Mill C"]


def create_study(values, conditions, adjustables, target="NOx", **sections):
    tags = {name: {"role": "condition"} for name in conditions} | {target: {"role": "target"}}
    tags |= {name: {"role": "adjustable"} for name in adjustables}
    return Study(Snapshot(Recipe(tags=Tags(tags), **sections), PlantData(values=values)))


@pytest.fixture(scope="module")
def three_mill_study():
    """Simulated: mill C is out a third of the time, and less O2 and more coal on A cut NOx."""
    rng, rows = np.random.default_rng(1), 4000
    load = 200 + 100 * simulate_load(rng, rows, 10)
    on = np.ones((rows, 3))
    on[:, 2] = simulate_steps(rng, rows, 100) > -0.4
    split = on * (1 + 0.08 * np.column_stack([simulate_steps(rng, rows, 30) for _ in MILLS]))
    values = pd.DataFrame(0.4 * load[:, None] * split / split.sum(1)[:, None], columns=MILLS)
    o2 = 6 - load / 100 + 0.3 * simulate_steps(rng, rows, 30)
    nox = load + 30 * o2 - 2 * values["Mill A"] + rng.normal(0, 2, rows)
    values = values.assign(Load=load, O2=o2, NOx=nox, **{"C on": on[:, 2]})
    values = values.set_axis(make_timestamps(rows, 10))
    return create_study(values, ["Load", "C on"], ["O2", *MILLS], optimise={"keep_total": [MILLS]})


def test_breakpoints_are_round_numbers_over_the_range_run():
    load = np.append(np.linspace(331, 659, 5000), [0, 9999])
    loads = choose_breakpoints(load, choose_spacing(load))
    assert loads.tolist() == [330, 400, 450, 500, 550, 600, 660]


@given(st.floats(-1e4, 1e4), st.floats(0.01, 1e5))
def test_any_range_gets_a_few_rising_breakpoints(low, width):
    load = np.linspace(low, low + width, 1000)
    loads = choose_breakpoints(load, choose_spacing(load))
    assert 3 <= len(loads) <= 10 and (np.diff(loads) > 0).all()
    assert loads[[0, -1]] == pytest.approx(load[[0, -1]], abs=0.04 * width)


def test_present_curve_keeps_real_curvature_and_ignores_correlated_noise():
    rng, loads = np.random.default_rng(0), np.linspace(0, 1, 6)
    load = simulate_load(rng, 20_000, 5)
    curved = np.interp(load, [0, 0.4, 1], [6, 3.5, 3]) + 0.1 * simulate_steps(rng, len(load), 100)
    straight = 40 + 20 * load + 8 * simulate_steps(rng, len(load), 100)
    curves = fit_penalised_curves(
        compute_interpolation_weights(load, loads), loads, np.column_stack([curved, straight])
    )
    assert curves[:, 0] == pytest.approx(np.interp(loads, [0, 0.4, 1], [6, 3.5, 3]), abs=0.15)
    assert np.abs(np.diff(curves[:, 1], 2)).max() < 0.3


def test_present_curve_stays_within_the_recorded_range():
    load, loads = np.random.default_rng(0).random(2000), np.linspace(0, 1, 4)
    damper = np.minimum(40 + 120 * load, 100)[:, None]
    assert (
        fit_present_curves(
            compute_interpolation_weights(load, loads), loads, damper, np.zeros((0, 1))
        ).max()
        == 100
    )


def test_smoothing_flattens_a_zigzag_and_leaves_a_straight_line():
    loads = np.array([330.0, 400, 450, 500, 550, 610])
    moves = smooth_moves(
        np.column_stack([[1, -1, 1, -1, 1, -1], loads / 100]), loads, np.ones(6), 280, 1
    )
    assert np.abs(np.diff(moves[:, 0], 2)).max() < 1
    assert moves[:, 1] == pytest.approx(loads / 100)


def test_a_breakpoint_with_few_hours_keeps_the_present_curve(curves_study):
    curves_study.edit(curves={"breakpoints": [320, 160, 225, 300, 130]})
    curves = curves_study.now.run(CURVES)
    (curve_set,) = curves.sets
    assert curve_set.outcomes == ("few hours", "gain", "gain", "gain", "few hours")
    assert np.flatnonzero((curve_set.recommended == curve_set.present).all(1)).tolist() == [0, 4]
    assert "stay at 2 of 5 breakpoints" in messages.summarise_curves(curves_study.now)


def test_hours_outside_the_breakpoints_count_as_no_change(curves_study):
    full_range_gain = curves_study.now.run(CURVES).gain.change[0]
    curves_study.edit(curves={"breakpoints": [250, 275, 300]})
    curves = curves_study.now.run(CURVES)
    covered_fraction = (curves_study.now.data.values["Load"] > 247.5).mean()
    assert curves.covered_fraction == pytest.approx(covered_fraction, abs=0.01)
    assert full_range_gain / 2 < curves.gain.change[0] < 0
    assert "count as no change" in messages.describe_coverage(curves_study.now)


def test_invalid_settings_raise_clear_errors(curves_study):
    for curves, message in [
        ({"breakpoints": [500]}, "two different loads"),
        ({"breakpoints": [500, 600]}, '"Load" was only between'),
        ({"load": "Laod"}, 'Did you mean "Load"'),
        ({"load": "NOx"}, "must be condition"),
        ({"per": "mills"}, "Choose a tag for each mill"),
    ]:
        with pytest.raises(WorkbenchError, match=message):
            curves_study.edit(curves=curves)
            curves_study.now.run(CURVES)


def test_a_set_for_each_state(curves_study):
    curves_study.edit(curves={"per": "state"})
    curves = curves_study.now.run(CURVES)
    assert [curve_set.state for curve_set in curves.sets] == list(range(1, len(curves.sets) + 1))
    rows = np.concatenate([curve_set.rows for curve_set in curves.sets])
    assert len(curves.sets) > 1 and len(set(rows)) == len(rows) > 4800
    assert curves.gain.high[0] < 0
    curves_study.edit(states=curves_study.recipe.states.changed(names={1: "Night"}))
    assert tables.build_parameter_table(curves_study.now).rows[0][0] == "1: Night"


def test_a_set_for_each_mill_pattern_keeps_the_total_and_starts_no_mill(three_mill_study):
    three_mill_study.edit(curves={"per": "mills", "mills": ["Mill C"]})
    sets = three_mill_study.now.run(CURVES).sets
    assert [curve_set.mills_off for curve_set in sets] == [(), ("Mill C",)]
    for curve_set in sets:
        assert curve_set.recommended[:, 1:].sum(1) == pytest.approx(0.4 * curve_set.loads, abs=0.15)
        assert ((curve_set.recommended - curve_set.present)[1:-1, :2] * [-1, 1] > 0).all()
    assert not sets[1].recommended[:, 3].any()
    three_mill_study.edit(curves={"per": "mills"})
    assert [len(curve_set.rows) for curve_set in three_mill_study.now.run(CURVES).sets] == [
        len(curve_set.rows) for curve_set in sets
    ]


def test_whole_plant_set_excludes_switching_mills(three_mill_study):
    three_mill_study.edit(curves={})
    (curve_set,) = three_mill_study.now.run(CURVES).sets
    assert set(curve_set.excluded) == set(MILLS)
    assert curve_set.changed_mask.tolist() == [True, False, False, False]
    assert "a set for each mill pattern" in messages.describe_coverage(three_mill_study.now)


def test_constant_load_does_not_fail_the_study(three_mill_study):
    study = create_study(
        three_mill_study.now.data.values[:600].assign(Load=250.0), ["Load"], ["O2"]
    )
    assert CURVES in study.steps and not study.now.run(CURVES).sets
    assert study.now[CURVES].table().empty
    assert "No curves could be made" in list(section.build_blocks(study.now))[1].text
    study.edit(tags=study.recipe.tags.changed("Load", role="unused"))
    assert CURVES not in study.steps


def test_rows_are_counted_without_timestamps_or_a_load_tag(public_data):
    values = pd.read_csv(public_data / "gas-turbine" / "gt_2011.csv")[:2500]
    study = create_study(values, ["AT", "AP", "AH", "TEY"], ["TIT", "TAT"], "NOX")
    curves = study.now.run(CURVES)
    assert (curves.load_tag, curves.has_timestamps) == ("TEY", False)
    assert curves.sets[0].hours.sum() == pytest.approx(2500, rel=0.03)
    assert "Rows of data" in tables.build_load_table(study.now).header
    assert list(section.build_blocks(study.now))


def test_cancel_leaves_no_result(curves_study):
    cancel = Event()
    progress = Progress(lambda fraction, text: fraction > 0.2 and cancel.set(), cancel_event=cancel)
    with pytest.raises(Cancelled):
        curves_study.now.run(CURVES, progress)
    assert not curves_study.now.has_result(CURVES)
