"""What-if predictions, warnings, curves and surfaces, against a simulated plant."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.project.steps.whatif import WHATIF, evaluate_what_if
from workbench.whatif.outcome import predict_outcome
from workbench.whatif.response_curves import compute_response_curves
from workbench.whatif.response_surface import compute_response_surface


def compute_true_change(plant, case, input_rows):
    truth = plant.compute_response(
        pd.DataFrame(np.vstack([case.baseline, input_rows]), columns=case.input_names)
    )
    return (truth.iloc[1:] - truth.iloc[0])[list(case.effects.outputs)].to_numpy()


def get_baseline(case):
    return dict(zip(case.input_names, case.baseline, strict=True))


def shift_inputs(case, **moves):
    moves = {name.replace("_", " "): move for name, move in moves.items()}
    return case.move_named_inputs(
        {name: get_baseline(case)[name] + move for name, move in moves.items()}
    )


def test_changes_match_the_plants_true_response(whatif_study, whatif_case, whatif_plant):
    random, predicted, truth = np.random.default_rng(1), [], []
    for _ in range(40):
        changes = {
            n: get_baseline(whatif_case)[n] + random.uniform(-9, 9) for n in whatif_plant.setpoints
        }
        changes["Load"] = random.uniform(190, 280)
        predicted.append(
            evaluate_what_if(whatif_study.now, changes)[["low", "change", "high"]].to_numpy().T
        )
        truth.append(
            compute_true_change(
                whatif_plant, whatif_case, whatif_case.move_named_inputs(changes).inputs
            )[0]
        )
    (low, change, high), truth = np.swapaxes(predicted, 0, 1), np.array(truth)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.8
    assert (np.linalg.norm(change - truth, axis=0) < 0.25 * np.linalg.norm(truth, axis=0)).all()


def test_no_change_changes_nothing(whatif_study):
    result = evaluate_what_if(whatif_study.now, {})
    assert list(result.index) == ["NOx", "Efficiency", "CO"]
    assert not result[["change", "low", "high"]].to_numpy().any()
    assert result.present.equals(result.predicted)
    assert set(result.warnings) == {""}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"damper1": 40}, 'Did you mean "Damper 1"'),
        ({"NOx": 200}, '"NOx" is not a condition or a set-point'),
        ({"Damper 1": np.nan}, "Damper 1.*finite"),
        ({"Damper 1": "open"}, "Damper 1.*number"),
        ({"Damper 1": 1e200}, "Damper 1.*less than"),
    ],
)
def test_bad_changes_are_named(whatif_study, changes, message):
    with pytest.raises(WorkbenchError, match=message):
        evaluate_what_if(whatif_study.now, changes)


def test_setpoints_follow_their_load_schedule(whatif_case, whatif_plant):
    dampers = np.isin(whatif_case.input_names, whatif_plant.setpoints)
    moved = (shift_inputs(whatif_case, Load=-45).inputs - whatif_case.baseline)[dampers]
    scheduled = whatif_plant._schedule * -45 / 150
    steep = np.abs(scheduled) > 6
    assert steep.any()
    assert moved[steep] == pytest.approx(scheduled[steep], abs=2)
    assert shift_inputs(replace(whatif_case, follow_schedule=False), Load=-45).is_changed.sum() == 1


@given(st.lists(st.floats(100, 400), min_size=1, max_size=6), st.floats(0, 100))
def test_dragging_load_away_and_back_leaves_the_case_as_it_was(whatif_case, loads, damper):
    case = before = whatif_case.move_named_inputs({"Damper 1": damper})
    for load in [*loads, get_baseline(whatif_case)["Load"]]:
        case = case.move_named_inputs({"Load": load})
    assert case.inputs == pytest.approx(before.inputs, abs=1e-9)


@given(st.floats(20, 80))
def test_a_balanced_total_stays_constant(whatif_case, value):
    case = replace(whatif_case, balance_totals=True).move_named_inputs({"Damper 4": value})
    total = np.isin(case.input_names, ["Damper 3", "Damper 4", "Damper 5"])
    assert case.inputs[case.input_names.index("Damper 4")] == value
    assert case.inputs[total].sum() == pytest.approx(case.baseline[total].sum())
    assert not case.is_changed[~total].any()


def test_violated_limits_and_totals_are_reported(whatif_case):
    assert not predict_outcome(shift_inputs(whatif_case, Damper_3=4, Damper_4=-4)).violations
    assert not predict_outcome(shift_inputs(whatif_case, Load=-60)).violations
    (total,) = predict_outcome(shift_inputs(whatif_case, Damper_3=4)).violations
    assert "total of Damper 3, Damper 4 and Damper 5 is 4" in total
    assert "above" in total
    above, far = predict_outcome(whatif_case.move_named_inputs({"Damper 1": 95})).violations[-2:]
    assert above == "Damper 1 is 95 %, above its maximum of 90 %."
    assert "more than its maximum move of 15 %" in far
    tags = whatif_case.tags.changed("CO", max=1).changed("Damper 1", locked=True)
    co, locked = predict_outcome(
        shift_inputs(replace(whatif_case, tags=tags), Damper_1=1)
    ).violations
    assert "above its maximum of 1 ppm" in co
    assert locked == "Damper 1 is moved, but is locked."
    close = whatif_case.tags.changed("CO", max=predict_outcome(whatif_case).level[2] + 0.01)
    assert "CO could pass" in predict_outcome(replace(whatif_case, tags=close)).caveats[0]


def test_a_novel_combination_of_in_range_values_is_extrapolation(whatif_case):
    assert not predict_outcome(
        whatif_case.move_named_inputs({"Fan A": 980, "Fan B": 980})
    ).is_extrapolation
    assert not predict_outcome(
        whatif_case.move_named_inputs({"Fan A": 820, "Fan B": 820})
    ).is_extrapolation
    apart = predict_outcome(whatif_case.move_named_inputs({"Fan A": 980, "Fan B": 820}))
    assert apart.is_extrapolation
    assert "combination" in apart.caveats[0]


def test_an_unidentifiable_move_has_no_interval(whatif_study, whatif_case):
    stuck = evaluate_what_if(whatif_study.now, {"Stuck vane": 31})
    assert stuck[["low", "high"]].isna().all(axis=None)
    assert "effect of moving Stuck vane is unknown (never moved)" in stuck.warnings["NOx"]
    alone = predict_outcome(shift_inputs(whatif_case, Left_gate=5))
    assert np.isnan(alone.low).all()
    assert "moved only together" in alone.warning_summary
    assert np.isfinite(
        predict_outcome(shift_inputs(whatif_case, Left_gate=5, Right_gate=5)).low
    ).all()


@pytest.mark.parametrize("changes", [{"Load": 2250}, {"Fan A": 90}])
def test_a_misplaced_decimal_point_gives_no_prediction(whatif_study, changes):
    result = evaluate_what_if(whatif_study.now, changes)
    assert result[["predicted", "change", "low", "high"]].isna().all(axis=None)
    assert result.present.to_numpy() == pytest.approx(
        evaluate_what_if(whatif_study.now, {}).present.to_numpy()
    )
    assert (
        f"no prediction so far outside the history of {next(iter(changes))}"
        in result.warnings["CO"]
    )


def test_the_most_influential_setpoint_is_ranked_first(whatif_study, whatif_case, whatif_plant):
    scales = np.array([0.7, 0.3, 0]) / [response.span for response in whatif_case.effects.responses]
    truth = {}
    for name in whatif_plant.setpoints:
        index = whatif_case.input_names.index(name)
        input_rows = whatif_case.sweep_inputs(
            {index: np.linspace(*whatif_case.recorded_ranges[index], 20)}
        )
        truth[name] = (
            np.ptp(compute_true_change(whatif_plant, whatif_case, input_rows), axis=0) @ scales
        )
    ranked = [
        whatif_case.input_names[index]
        for index in whatif_study.now[WHATIF].rank_inputs(whatif_case)
    ]
    assert next(name for name in ranked if name in truth) == max(truth, key=truth.get)
    assert set(ranked[-3:]) == {"Stuck vane", "Left gate", "Right gate"}


def test_curves_match_the_true_response_and_show_measured_rows(
    whatif_study, whatif_case, whatif_plant
):
    case, start, errors, sizes = (
        shift_inputs(whatif_case, Damper_1=5),
        predict_outcome(whatif_case).level,
        [],
        [],
    )
    indices = [case.input_names.index(name) for name in whatif_plant.setpoints]
    measured, outputs, covered = whatif_study.now.data.values, [1, 0], []
    for index, curve in zip(
        indices,
        compute_response_curves(case, whatif_study.now[WHATIF], indices, outputs),
        strict=True,
    ):
        truth = compute_true_change(whatif_plant, case, case.sweep_inputs({index: curve.x}))[
            :, outputs
        ]
        is_recorded = (curve.x > curve.recorded_range[0]) & (curve.x < curve.recorded_range[1])
        errors += list((curve.level - start[outputs] - truth)[is_recorded])
        sizes += list(truth[is_recorded])
        level = start[outputs] + truth
        covered += list(((curve.low <= level) & (level <= curve.high))[is_recorded])
        dragged = predict_outcome(case.move_inputs({index: curve.x[4]}))
        assert curve.low[4] == pytest.approx((start + dragged.low)[outputs])
        assert curve.high[4] == pytest.approx((start + dragged.high)[outputs])
        assert np.isin(curve.measured_x, measured[case.input_names[index]]).mean() > 0.95
        assert np.nanstd(curve.measured_y[:, 1]) < measured.NOx.std()
    assert (np.linalg.norm(errors, axis=0) < 0.25 * np.linalg.norm(sizes, axis=0)).all()
    assert np.mean(covered) >= 0.8


def test_the_surface_matches_the_true_response_and_marks_extrapolation(
    whatif_study, whatif_case, whatif_plant
):
    analysis, index_of = whatif_study.now[WHATIF], whatif_case.input_names.index
    fans = compute_response_surface(whatif_case, analysis, index_of("Fan A"), index_of("Fan B"), 0)
    a, b = np.meshgrid(fans.x, fans.y)
    assert fans.is_recorded[(abs(a - b) < 15) & (abs(a - 900) < 90)].all()
    assert not fans.is_recorded[abs(a - b) > 110].any()
    load_surface = compute_response_surface(
        whatif_case, analysis, index_of("Damper 2"), index_of("Load"), 0
    )
    grid = zip(load_surface.input_indices, np.meshgrid(load_surface.x, load_surface.y), strict=True)
    input_rows = whatif_case.sweep_inputs(
        {index: values[load_surface.is_recorded] for index, values in grid}
    )
    truth = compute_true_change(whatif_plant, whatif_case, input_rows)[:, 0]
    assert np.corrcoef(truth, load_surface.level[load_surface.is_recorded])[0, 1] > 0.98
