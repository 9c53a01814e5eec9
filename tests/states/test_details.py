"""Drill-down maps and the best known operation, against simulated plants."""

import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError
from workbench.plants import cfb_boiler
from workbench.project.snapshot import Snapshot
from workbench.project.steps.states import STATE_DETAILS, STATES


def test_bed_temperature_correlates_with_nox_only_inside_high_load(cfb_states_snapshot):
    assert cfb_states_snapshot[STATES].names == ("Low load", "Medium load", "High load")
    assert cfb_states_snapshot[STATES].clustering.suggested_count == 3
    plant_correlations = cfb_states_snapshot[STATES].map.planes.corr()["Bed temperature"]
    drill_down_map = cfb_states_snapshot[STATE_DETAILS].drill_downs[0].map
    assert abs(plant_correlations["NOx"]) < 0.35
    assert plant_correlations["CO"] < -0.8
    assert drill_down_map.shape == (18, 14)
    assert drill_down_map.planes.corr()["Bed temperature"]["NOx"] > 0.65
    assert ((drill_down_map.row_neurons >= 0) == cfb_states_snapshot[STATES].get_row_mask(3)).all()


def test_best_neurons_setpoints_give_the_gain_on_the_plant(cfb_states_snapshot):
    best = next(
        candidate
        for candidate in cfb_states_snapshot[STATE_DETAILS].best_operations
        if (candidate.state, candidate.tag) == (3, "NOx")
    )
    baseline = cfb_boiler.simulate_history().true[cfb_states_snapshot[STATES].get_row_mask(3)]
    moves = best.comparison["difference"][cfb_states_snapshot.recipe.tags.adjustables]
    moved = baseline + moves.reindex(baseline.columns, fill_value=0)
    true_change = (cfb_boiler.compute_response(moved) - cfb_boiler.compute_response(baseline))[
        "NOx"
    ].mean()
    assert best.is_significant
    assert true_change <= best.held_out_difference < 0
    assert best.comparison["difference"]["NOx"] == pytest.approx(true_change, rel=0.25)
    assert best.get_contributing_setpoints().index[0] == "Bed temperature"
    assert best.comparison["difference"]["CO"] > 0


def test_an_output_that_depends_only_on_load_has_no_significant_gain(make_states_snapshot):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.random((1500, 3)), columns=["Load", "Air", "NOx"])
    values["NOx"] = 100 * values["Load"] ** 2 + values["NOx"]
    values["Air"] += values["Load"]
    # Even a map that was made with the emission cannot pick out its noise.
    (best,) = (
        make_states_snapshot(values, count=1, tags=("Load", "Air", "NOx"))
        .run(STATE_DETAILS)
        .best_operations
    )
    assert abs(best.comparison["difference"]["NOx"]) < 0.1
    assert not best.is_significant


def test_the_cfb_boiler_keeps_within_its_sample_s_limits(cfb_states_snapshot):
    true = cfb_boiler.simulate_history().true
    for name in cfb_states_snapshot.recipe.tags.adjustables:
        tag = cfb_states_snapshot.recipe.tags[name]
        assert true[name].between(tag.min, tag.max).mean() > 0.99, name


def test_a_drill_down_into_no_state_is_explained(cfb_states_snapshot):
    recipe = cfb_states_snapshot.recipe.changed(
        states=cfb_states_snapshot.recipe.states.changed(drill_downs=[{"state": 5}])
    )
    with pytest.raises(WorkbenchError, match="Drill-downs: There is no state 5"):
        Snapshot(recipe, cfb_states_snapshot.data, dict(cfb_states_snapshot.results)).run(
            STATE_DETAILS
        )
