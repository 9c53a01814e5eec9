"""Small simulated studies whose advice must be refused, held back or explained."""

import lzma
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.effects.test_cases import SETPOINTS, compute_co, compute_nox
from tests.helpers import copy_study
from workbench import Study, WorkbenchError
from workbench.data.plant_data import PlantData
from workbench.optimise.slips import CopiedOutputError, check_copied_outputs
from workbench.optimise.verdict import Status
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.curves import CURVES
from workbench.project.steps.economics import ECONOMICS, appraisals
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT, get_trained_step
from workbench.views import optimise as section
from workbench.views.blocks import ChartGrid
from workbench.views.optimise.curve_agreement import describe_curve_agreement
from workbench.views.optimise.messages import format_headline
from workbench.views.optimise.oxygen import describe_oxygen_margin
from workbench.views.optimise.recommendation import RecommendationView

CASES = Path(__file__).with_name("cases")
HEATING_BOILER = Path(__file__).parents[1] / "data/quantities/cases/heating-boiler"
QUICK_SEARCH = {"sweep": [], "pso": {"particles": 20, "iterations": 10}}


def open_case(directory, history, study_file):
    (directory / "history.csv").write_bytes(lzma.decompress(history.read_bytes()))
    study = Study.open(shutil.copy(study_file, directory))
    edit_search(study, **QUICK_SEARCH)
    return study


def edit_search(study, **settings):
    study.edit(optimise=study.recipe.optimise.changed(**settings))


def replace_values(study, values, **tags):
    recipe = study.recipe.changed(tags=study.recipe.tags.drop_inferred().root | tags)
    return Study(Snapshot(recipe, PlantData(values=values, simulated=True)))


def optimise_study(study):
    study.now.run(OPTIMISE)
    return RecommendationView(study.now)


@pytest.fixture(scope="module")
def fitted_boiler(tmp_path_factory):
    directory = tmp_path_factory.mktemp("boiler")
    study = open_case(directory, CASES / "boiler.csv.xz", CASES / "study.toml")
    study.now.run(EFFECTS)
    return study.now


@pytest.fixture
def boiler(fitted_boiler):
    return copy_study(fitted_boiler)


@pytest.mark.parametrize("name", ["rows.csv", "next-month.csv"])
@pytest.mark.parametrize("valid_max", [None, 250])
@pytest.mark.usefixtures("cached_steps")
def test_a_row_near_or_over_its_limit_gets_no_move_that_raises_co(boiler, name, valid_max):
    boiler.edit(tags=boiler.recipe.tags.changed("CO", valid_max=valid_max))
    rows, advice = pd.read_csv(CASES / name), boiler.advise(CASES / name).reset_index(drop=True)
    ratio = compute_co(rows.assign(**advice[SETPOINTS])) / compute_co(rows)
    assert (ratio[rows.CO >= 185] <= 1).all()
    moved = advice.Status.str.startswith("Move")
    assert moved.any()
    assert (ratio * rows.CO)[moved].max() <= 200
    assert advice[SETPOINTS][~moved].equals(rows[SETPOINTS][~moved])
    assert list(advice)[-2:] == ["Status", "Reason"]
    assert advice.Reason.str.endswith(".").all()


def test_the_reason_states_the_reading_that_cannot_be_brought_inside_the_limit(boiler):
    rows = boiler.now.data.values.iloc[[100, 101, 300, 400]].assign(
        CO=[900, np.nan, np.nan, -9999], Load=[400, 400, 400, np.nan]
    )
    advice = boiler.advise(rows)
    # The second row is ten minutes after the first, whose reading is still recent.
    assert list(advice.Status) == ["Limit unmet", "Limit unmet", "Move", "No advice"]
    assert "CO is left at 900" in advice.Reason.iloc[0]
    assert advice.Reason.iloc[3] == "There is no good reading of Load."


def test_a_rows_advice_does_not_depend_on_the_other_rows(boiler):
    rows = boiler.now.data.values.iloc[::200]
    together, alone = boiler.advise(rows).iloc[[7]], boiler.advise(rows.iloc[[7]])
    pd.testing.assert_frame_equal(together, alone, atol=1e-3)


@pytest.mark.parametrize("point", [{}, {"row": 3000}, {"values": {"Load": 420}}])
def test_the_latest_reading_survives_the_lag_shift_and_the_valid_range(boiler, point):
    values = boiler.now.data.values.copy()
    values["CO"] = values["CO"].shift(3)
    values.iloc[-8:, -1] = 900 + np.arange(8)
    study = replace_values(boiler, values, CO={"role": "response", "max": 200, "valid_max": 800})
    edit_search(study, point=point)
    # Only the point is recomputed: the excursion is masked, so it does not alter the fit.
    study.now.results[study.now.compute_key(EFFECTS)] = boiler.now[EFFECTS]
    view = optimise_study(study)
    assert np.isnan(study.now[CLEAN].values.CO.iloc[-1])
    assert view.result.readings[0].value > 900
    assert view.result.present_levels[1] > 200
    assert view.option.change[1] <= 0
    assert study.what_if({}).present["CO"] == pytest.approx(view.result.present_levels[1])


def test_a_typed_reading_sets_the_level_in_optimise_and_what_if(boiler):
    edit_search(boiler, point={"row": 101, "values": {"CO": 195}})
    view = optimise_study(boiler)
    assert view.result.near_outputs == ("CO",)
    assert view.option.change[1] <= 0
    assert boiler.what_if({}).present["CO"] == pytest.approx(195)


def test_typed_values_take_the_latest_of_the_nearest_rows(boiler):
    load = boiler.now[CLEAN].values.Load
    edit_search(boiler, point={"values": {"Load": 450}})
    row_index = boiler.now.run(POINT).row_index
    assert row_index >= np.flatnonzero((load - 450).abs() < 0.09 * load.std())[-1]


@pytest.mark.parametrize(
    ("name", "output", "compute_copy"),
    [
        ("CO B", "CO", lambda rows, noise: 1.25 * rows.CO),
        ("NOx mass", "NOx", lambda rows, noise: 0.003 * rows.NOx * rows.Load),
        ("AT-4711", "CO", lambda rows, noise: rows.CO * (1 + 0.05 * noise)),
        ("AT-4712", "NOx", lambda rows, noise: rows.NOx / 2 + noise),
    ],
)
def test_a_condition_that_copies_an_output_is_asked_about(boiler, name, output, compute_copy):
    values = boiler.now.data.values
    copy = compute_copy(values, np.random.default_rng(0).normal(size=len(values)))
    study = replace_values(boiler, values.assign(**{name: copy}), **{name: {"role": "condition"}})
    with pytest.raises(CopiedOutputError, match="independent_conditions") as error:
        study.advise(values.assign(**{name: copy}).head())
    assert (error.value.condition, error.value.output) == (name, output)
    check_copied_outputs(study.now[CLEAN].values, study.recipe.tags, [name])


@pytest.mark.parametrize("scheduled_count", [1, 4])
def test_an_unnamed_load_that_drives_setpoints_and_outputs_is_no_copy(boiler, scheduled_count):
    rng, values = np.random.default_rng(0), boiler.now.data.values.rename(columns={"Load": "X1"})
    for name in SETPOINTS[:scheduled_count]:
        values[name] += 3 * values[name].std() * values.X1 / values.X1.std()
    values["NOx"] = values.X1 + rng.normal(size=len(values)) * 3
    tags = boiler.recipe.tags.changed("Load", role="unused").changed("X1", role="condition")
    check_copied_outputs(values, tags, [])


def test_limits_that_hold_no_reading_are_refused(boiler):
    boiler.edit(tags=boiler.recipe.tags.changed("O2 SP", min=0.025, max=0.06, max_move=None))
    message = 'No reading of "O2 SP" lies within its limits, min = 0.025 and max = 0.06'
    for step in (OPTIMISE, CURVES):
        with pytest.raises(WorkbenchError, match=message):
            boiler.now.run(step)
    with pytest.raises(WorkbenchError, match=message):
        boiler.advise(CASES / "rows.csv")


def test_a_limit_out_of_reach_states_the_true_level_and_the_closest():
    roles = {"Load": "condition", "NOx": "target"}
    values = pd.read_csv(CASES / "limit-out-of-reach.csv").astype(float)
    tags = {name: {"role": roles.get(name, "adjustable")} for name in values}
    tags["CO"] = {"role": "response", "max": 5}
    recipe = Recipe.parse({"tags": tags, "optimise": QUICK_SEARCH})
    view = optimise_study(Study(Snapshot(recipe, PlantData(values=values, simulated=True))))
    (violation,) = view.option.violations
    assert not view.moved_setpoints
    assert violation.value == pytest.approx(values.CO[view.point.row_index], abs=3)
    assert violation.closest == pytest.approx(values.CO.min(), abs=10)
    assert f"CO is left at {violation.value:.1f}" in format_headline(view)


def test_the_heating_boiler_stays_where_it_has_run_and_above_its_co_knee(tmp_path):
    study = open_case(tmp_path, HEATING_BOILER / "history.csv.xz", HEATING_BOILER / "study.toml")
    oxygen, supply = optimise_study(study).option.setpoints
    assert oxygen >= 2.7
    assert 88 <= supply <= 94.5
    co = [study.what_if({"O2": value}).predicted["CO"] for value in (3.0, 2.2, 1.5)]
    assert co[1] > 3 * co[0]
    assert co[2] > 2 * co[1]


def test_advice_keeps_to_the_range_of_a_mode_that_only_the_second_output_depends_on(boiler):
    values = boiler.now.data.values.copy()
    is_cold = values.Ambient < values.Ambient.quantile(0.15)
    nox = compute_nox(values)
    values.loc[is_cold, "OFA"] = 50 + (values.OFA[is_cold] - 50) / 10
    values["NOx"] += compute_nox(values) - nox - 0.8 * values.Ambient
    values["Ambient"] -= 15 * is_cold
    values["CO"] = compute_co(values) * np.exp(0.04 * (values.Ambient - 15))
    advice = replace_values(boiler, values).advise(values[is_cold].iloc[::40])
    assert advice.OFA.max() < values.OFA[is_cold].max() + 1
    assert (advice["NOx change"] < -10).all()


def test_advice_to_lower_o2_names_the_rise_in_co_and_the_margin_to_its_knee(boiler):
    view = optimise_study(boiler)
    after = view.point.values | dict(zip(SETPOINTS, view.option.setpoints, strict=True))
    # The true CO rises by 1.2 times its level per point of O2, which is 200 at the knee.
    expected = after["O2 SP"] - np.log(200 / 1.2 / compute_co(after)) / 1.2
    advised, *as_run = view.result.oxygen.sweeps
    assert advised.knee == pytest.approx(expected, abs=0.2)
    assert len(as_run) == 3
    assert f"{advised.margin:.2f} points above the CO knee" in describe_oxygen_margin(view)
    assert "CO gets worse, rising from" in format_headline(view)
    grids = [block for block in section.build_blocks(boiler.now) if isinstance(block, ChartGrid)]
    assert [chart.title for chart in grids[-1].charts] == ["Convergence", "NOx by iteration"]


def test_the_first_order_expansion_matches_the_model_above_and_below_the_recorded_o2(boiler):
    effects = boiler.now[EFFECTS]
    present = boiler.now.data.values[effects.inputs].to_numpy()[::1000]
    centre = present + np.outer([1, -1, -4], [0, 0, 0.5, 4, 2, 3])
    cases = centre + 1e-5 * np.eye(6)[:, None]
    base, exact = effects.predict(present, centre), effects.predict(present, cases)
    expanded = effects.predict(present, cases, centre)
    for name in ("change", "change_std", "level_upper"):
        slopes = [(getattr(each, name) - getattr(base, name)) / 1e-5 for each in (expanded, exact)]
        np.testing.assert_allclose(*slopes, rtol=1e-3, atol=1e-3)


def test_what_if_is_not_flat_in_an_o2_that_was_never_stepped(boiler):
    values = boiler.now.data.values.copy()
    values["O2 SP"] = 3.5 - 0.002 * (values.Load - 450)
    values["CO"] = compute_co(values) * np.random.default_rng(0).lognormal(0, 0.05, len(values))
    co = replace_values(boiler, values).what_if({"O2 SP": 2.7}).loc["CO"]
    assert co.predicted > 1.5 * co.present
    assert "untested, so any change shown is only an association" in co.warnings


def test_what_if_raises_co_steeply_below_the_recorded_o2(boiler):
    point = boiler.now.run(POINT).values
    predicted = boiler.what_if({"O2 SP": 2.0}).predicted["CO"]
    assert predicted > 0.8 * compute_co(point | {"O2 SP": 2.0})


@pytest.mark.parametrize("kind", ["idelm", "forest", "cart"])
def test_the_models_panels_settings_train_the_model_that_is_optimised(boiler, kind):
    settings = {"kinds": ["idelm"], "hidden_nodes": [30], "regularisation": [64], "trees": 5}
    boiler.edit(models=settings | {"cp": [0.001], "folds": 2})
    edit_search(boiler, model=kind)
    view, step = optimise_study(boiler), get_trained_step(boiler.recipe)
    assert (step is MODELS) == (kind == "idelm")
    present = np.array(list(view.point.values.values()))
    cases = np.array([present, [*present[:2], *view.option.setpoints]])
    claimed = np.diff(boiler.now[step].make_predictor(kind)(cases), axis=0)[0]
    assert view.option.claimed_change == pytest.approx(claimed)
    assert claimed[0] < 0


def test_a_trained_models_move_towards_a_near_limit_is_neither_advised_nor_priced(boiler):
    boiler.edit(
        models={"kinds": ["linear"], "folds": 2},
        economics={"source": "optimise"},
    )
    edit_search(boiler, model="linear", point={"row": 101, "values": {"CO": 190}})
    assert optimise_study(boiler).status is Status.VIOLATES_LIMIT
    boiler.now.run(ECONOMICS)
    (appraisal,) = appraisals(boiler.now)
    assert appraisal.saving is None
    assert "breaks a limit" in appraisal.error_message


def test_optimise_and_the_curves_agree_or_say_why_not(boiler):
    curve_set = boiler.now.run(CURVES).sets[0]
    index = int(curve_set.hours.argmax())
    values = dict(zip(SETPOINTS, curve_set.present[index].tolist(), strict=True))
    values["Load"] = float(curve_set.loads[index])
    edit_search(boiler, point={"values": values})
    optimise_study(boiler)
    assert describe_curve_agreement(boiler.now).endswith("Optimise and the curves agree.")
    edit_search(boiler, point={"values": values | {"CO": 195}})
    optimise_study(boiler)
    assert "CO is near or past a limit" in describe_curve_agreement(boiler.now)
