import subprocess
import sys
from threading import Event

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.models.settings import ModelSettings
from workbench.models.training import train_models
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
from workbench.project.steps.states import STATES
from workbench.study import Study
from workbench.views.blocks import Table, Text
from workbench.views.models import build_blocks

LINEAR = ModelSettings(kinds=("linear",))


@pytest.fixture(scope="module")
def trained_models(make_model_rows, model_tags, small_model_settings):
    return train_models(make_model_rows(), model_tags, small_model_settings)


def get_output_model(models, name="NOx"):
    return models.groups[0].output_models[name]


def test_learns_the_known_response_and_which_inputs_matter(trained_models, make_model_rows):
    new = make_model_rows(300, seed=1, noise=0).sample(frac=1, random_state=0)
    predicted = trained_models.predict(new)
    assert predicted.index.equals(new.index) and list(predicted) == ["NOx", "CO"]
    assert (predicted - new[["NOx", "CO"]]).abs().mean().max() < 0.4
    model = get_output_model(trained_models)
    assert (
        model.baseline_score.kind == "conditions"
        and model.baseline_score.mae > 4 * model.selected_score.mae
    )
    load, air, idle = model.importance
    assert load > air > 10 * idle


def test_scores_match_scikit_learn_metrics_on_the_test_split(trained_models):
    model = get_output_model(trained_models)
    held_out = model.held_out
    assert held_out.rows[held_out.is_test].tolist() == list(range(960, 1200))
    pair = held_out.measured[held_out.is_test], held_out.predicted[held_out.is_test]
    assert [
        model.selected_score.rmse,
        model.selected_score.mae,
        model.selected_score.mre,
        model.selected_score.r2,
    ] == pytest.approx(
        [
            metrics.root_mean_squared_error(*pair),
            metrics.mean_absolute_error(*pair),
            metrics.mean_absolute_percentage_error(*pair),
            metrics.r2_score(*pair),
        ],
        rel=1e-4,
    )


def test_test_rows_affect_the_refit_but_not_the_selection(
    trained_models, make_model_rows, model_tags, small_model_settings
):
    rows = make_model_rows()
    rows.iloc[960:, rows.columns.get_loc("NOx")] += 50
    before, after = (
        get_output_model(trained_models),
        get_output_model(perturbed := train_models(rows, model_tags, small_model_settings)),
    )
    assert after.blend_weights == before.blend_weights
    np.testing.assert_allclose(after.held_out.predicted, before.held_out.predicted, rtol=1e-6)
    assert (perturbed.predict(rows) - trained_models.predict(rows))["NOx"].mean() > 8


def test_same_seed_gives_the_same_models(
    trained_models, make_model_rows, model_tags, small_model_settings
):
    rows = make_model_rows()
    assert (
        train_models(rows, model_tags, small_model_settings)
        .predict(rows)
        .equals(trained_models.predict(rows))
    )


def test_reopened_project_predicts_exactly_without_scikit_learn(
    make_model_rows, model_tags, small_model_settings, tmp_path
):
    recipe = Recipe(tags=model_tags, models=small_model_settings.changed(use="forest"))
    study, new = (
        Study(Snapshot(recipe, PlantData(values=make_model_rows(400)))),
        make_model_rows(200, seed=1),
    )
    expected = study.predict(new, 5)
    study.save(tmp_path / "a.cwb")
    new.to_parquet(tmp_path / "new.parquet")
    script = (
        "import sys, pandas as pd; from workbench.study import Study; directory = sys.argv[1]\n"
        "new = pd.read_parquet(directory + '/new.parquet')\n"
        "rows = Study.open(directory + '/a.cwb').predict(new, 5)\n"
        "rows.to_parquet(directory + '/out.parquet'); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert pd.read_parquet(tmp_path / "out.parquet").equals(expected)


def test_inaccurate_trees_are_eliminated_and_accurate_ones_kept(
    trained_models, make_model_rows, model_tags, small_model_settings
):
    assert {s.kind for s in get_output_model(trained_models).scores if s.eliminated} == {
        "forest",
        "boosting",
        "cart",
    }
    with pytest.raises(WorkbenchError, match=r"Random forest.*Predict with"):
        trained_models.make_predictor("forest")
    rows = make_model_rows()
    rows["NOx"] += 200 * ((rows["Air"] > 0.3) & (rows["Idle"] > 0))
    model = get_output_model(
        train_models(rows, model_tags.changed("CO", role="unused"), small_model_settings)
    )
    assert {"forest", "boosting", "cart"} & set(model.blend_weights)


def test_predictor_works_on_arrays_by_kind(trained_models, make_model_rows):
    rows = make_model_rows(100, seed=2)
    inputs = rows[trained_models.inputs].to_numpy()
    np.testing.assert_allclose(
        trained_models.make_predictor()(inputs), trained_models.predict(rows)
    )
    for kind, min_r2 in (("idelm", 0.99), ("aelm", 0.85)):
        assert (
            metrics.r2_score(rows["NOx"], trained_models.make_predictor(kind, ["NOx"])(inputs))
            > min_r2
        )


def test_missing_input_gives_nan_for_that_row_only(trained_models, make_model_rows):
    rows = make_model_rows(6, seed=3)
    expected = trained_models.predict(rows)
    rows.iloc[1, 0], rows.iloc[2, 1], rows.iloc[3, 1] = np.nan, -9999, np.inf
    predicted = trained_models.predict(rows)
    assert predicted.iloc[1:4].isna().all(axis=None)
    np.testing.assert_allclose(predicted.iloc[[0, 4, 5]], expected.iloc[[0, 4, 5]])
    assert trained_models.predict(rows[:0], 3).shape == (0, 2)
    with pytest.raises(WorkbenchError, match="lack Air"):
        trained_models.predict(rows.drop(columns="Air"))


def test_published_form_with_random_split(make_model_rows, model_tags, small_model_settings):
    settings = small_model_settings.changed(published=True, split="random", kinds=("idelm", "cart"))
    model = get_output_model(train_models(make_model_rows(), model_tags, settings))
    assert (
        model.blend_weights == {"idelm": 1} and model.models["idelm"].layer.activation == "sigmoid"
    )
    assert (model.bias, model.target_transform.asinh_scale, model.discounts_spikes) == (0, 0, False)
    assert model.cp_search.errors.shape == (9, 7) and model.held_out.is_test[:600].sum() > 80
    assert model.selected_score.r2 > 0.98


def test_spikes_do_not_bias_the_fit(make_model_rows, model_tags, small_model_settings):
    rows, new = make_model_rows(), make_model_rows(300, seed=1, noise=0)
    rows.iloc[::30, rows.columns.get_loc("NOx")] += 300
    models = train_models(rows, model_tags, small_model_settings.changed(kinds=("idelm",)))
    assert (models.predict(new)["NOx"] - new["NOx"]).abs().mean() < 1.5  # The mean is 10 high.


@pytest.mark.parametrize("role", ["condition", "adjustable"])
def test_constant_empty_and_sparse_columns_are_handled(
    role, make_model_rows, model_tags, small_model_settings
):
    rows = make_model_rows(500).reset_index(drop=True).assign(Idle=3.0, Flat=7.0, Dead=np.nan)
    rows.loc[::3, "NOx"] = rows.loc[1::4, "CO"] = rows.loc[100:140, "Load"] = np.nan
    tags = model_tags.changed("Load", "Air", "Idle", "Dead", role=role)
    models = train_models(
        rows, tags.changed("Flat", role="response"), small_model_settings.changed(kinds=("idelm",))
    )
    new = make_model_rows(100, seed=1, noise=0)
    predicted = models.predict(new.assign(Flat=7.0), 1)
    assert (predicted["NOx"] - new["NOx"]).abs().mean() < 1 and (predicted["Flat"] == 7).all()
    assert (
        models.used_inputs == ["Load", "Air"]
        and get_output_model(models).baseline_score.kind == "typical"
    )
    assert "constant: Idle" in models.notes[0] and "Dead" in models.notes[1]


def test_gaps_are_interpolated_when_few_rows_are_complete(make_model_rows, model_tags):
    rows, rng = make_model_rows(), np.random.default_rng(0)
    extras = [f"Extra {index}" for index in range(30)]
    for name in extras:
        rows[name] = np.where(rng.random(1200) < 0.1, np.nan, rng.normal(size=1200))
    models = train_models(rows, model_tags.changed(*extras, role="condition"), LINEAR)
    assert len(get_output_model(models).held_out.rows) > 1100 and "filled" in models.notes[0]


def test_minimum_row_count_trains(make_model_rows, model_tags, small_model_settings):
    models = train_models(
        make_model_rows(40), model_tags.changed("CO", role="unused"), small_model_settings
    )
    assert np.isfinite(models.predict(make_model_rows(10, seed=1))).all(axis=None)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda rows: rows.assign(NOx=5.0), r'"NOx" is constant at 5'),
        (lambda rows: rows[:12], r'Too few rows.*"NOx".*12 readings'),
        (lambda rows: rows.assign(CO=np.nan), r'Too few rows.*"CO"'),
        (lambda rows: rows.assign(Load=1, Air=2, Idle=np.nan), r"No input.*constant: Load and Air"),
    ],
)
def test_unusable_data_error_names_the_cause(corrupt, message, make_model_rows, model_tags):
    with pytest.raises(WorkbenchError, match=message):
        train_models(corrupt(make_model_rows(200)), model_tags, LINEAR)


def test_progress_only_advances_and_cancel_stops_it(
    make_model_rows, model_tags, small_model_settings
):
    fractions, cancel = [], Event()

    def record_progress(fraction, text):
        fractions.append(fraction)
        if fraction > 0.6:
            cancel.set()

    with pytest.raises(Cancelled):
        train_models(
            make_model_rows(200),
            model_tags,
            small_model_settings,
            progress=Progress(record_progress, cancel_event=cancel),
        )
    assert np.diff(fractions).min() > -1e-9 and fractions[-1] < 0.7


def test_states_split_and_restrict_training(make_model_rows, model_tags):
    rows = make_model_rows(1500)
    high = np.arange(1500) // 50 % 2 == 1
    rows["Load"] = np.where(high, 10, 0) + 0.1 * rows["Load"]
    rows["NOx"] = np.where(high, 400 + 20 * rows["Air"], 200 - 20 * rows["Air"])
    tags = model_tags.changed("CO", "Idle", role="unused")
    recipe = Recipe.parse({"tags": tags, "states": {"count": 2}})
    base_snapshot = Snapshot(recipe, PlantData(values=rows))

    def train_with_settings(**settings):
        changed = recipe.changed(models=LINEAR.changed(**settings))
        snapshot = Snapshot(changed, base_snapshot.data, base_snapshot.results)
        return snapshot, (snapshot.run(MODELS).predict(rows)["NOx"] - rows["NOx"]).abs()

    assert train_with_settings()[1].mean() > 5 and not base_snapshot.has_result(STATES)
    split, absolute_errors = train_with_settings(by_state=True)
    assert absolute_errors.mean() < 0.1
    summary = next(block for block in build_blocks(split) if isinstance(block, Table))
    assert [row[0][:14] for row in summary.rows] == ["NOx in state 1", "NOx in state 2"]
    restricted, absolute_errors = train_with_settings(states=(2,))
    assert absolute_errors[high].mean() < 0.1
    assert absolute_errors[~high].isna().all()  # Their load is far outside training.
    assert any(
        "only in state 2" in block.text
        for block in build_blocks(restricted)
        if isinstance(block, Text)
    )
    with pytest.raises(WorkbenchError, match="no state 9"):
        train_with_settings(states=(9,))


def test_a_rare_state_is_trained_with_the_others(make_model_rows, model_tags):
    rows = make_model_rows()
    states = np.digitize(rows["Load"], [-2, 0, 0.95])
    models = train_models(rows, model_tags, LINEAR.changed(by_state=True), states=states)
    assert [group.state for group in models.groups] == [1, 2] and "state 3" in models.notes[0]
    assert models.predict(rows).notna().all(axis=None)


def test_beats_the_published_errors_on_a_left_out_gas_turbine_year(
    public_data, small_model_settings
):
    years = [pd.read_csv(public_data / f"gas-turbine/gt_{year}.csv") for year in (2011, 2012, 2013)]
    roles = {name: "target" if name in ("CO", "NOX") else "condition" for name in years[0]}
    tags = Recipe.parse({"tags": {name: {"role": role} for name, role in roles.items()}}).tags
    models = train_models(
        pd.concat(years[::2]), tags, small_model_settings.changed(kinds=("idelm",))
    )
    uncorrected, corrected = (
        (models.predict(years[1], delay) - years[1][["CO", "NOX"]]).abs().mean()
        for delay in (None, 24)
    )
    assert (uncorrected < [0.96, 4.57]).all() and (corrected < 0.85 * uncorrected).all()
