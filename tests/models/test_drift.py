import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag

from workbench.core.errors import WorkbenchError
from workbench.models.drift import forecast_bias
from workbench.models.evaluation import evaluate_models
from workbench.models.networks.hidden_layers import build_idelm_layer
from workbench.models.networks.normal_equations import SampleWeighting, accumulate_equations
from workbench.models.training import train_models
from workbench.plants.history import simulate_ar1


@pytest.fixture(scope="module")
def models(make_model_rows, model_tags, small_model_settings):
    return train_models(
        make_model_rows(), model_tags, small_model_settings.changed(kinds=("idelm",))
    )


@pytest.fixture(scope="module")
def shifted_rows(make_model_rows):
    """New rows whose NOx steps up by 25 at row 300, and the same without noise."""
    step = 25 * (np.arange(900) >= 300)
    rows = make_model_rows(900, seed=1)
    return rows.assign(NOx=rows["NOx"] + step), make_model_rows(900, seed=1, noise=0)["NOx"] + step


def test_corrects_a_step_despite_spikes_error_codes_and_gaps(models, shifted_rows):
    rows, true = shifted_rows
    readings = rows["NOx"].to_numpy(copy=True)
    readings[::41] += 150
    readings[500:560], readings[700:760] = np.nan, -9999
    corrected = models.predict(rows.assign(NOx=readings), 24)["NOx"]
    assert (models.predict(rows)["NOx"] - true)[400:].abs().mean() > 24
    assert (corrected - true)[400:].abs().mean() < 1
    assert (corrected - true)[:300].abs().max() < 6  # The very first reading is a spike.


def test_corrects_load_dependent_drift(models, make_model_rows):
    rows = make_model_rows(600, seed=1)
    rows["NOx"] += 10 * rows["Load"]
    assert (models.predict(rows, 24)["NOx"] - rows["NOx"])[200:].abs().mean() < 1.2


def test_correction_adds_little_error_without_drift(models, make_model_rows):
    rows = make_model_rows(1500, seed=1)
    uncorrected, corrected = (
        (models.predict(rows, n) - rows)["NOx"].abs().mean() for n in (None, 1)
    )
    assert corrected < 1.03 * uncorrected


@settings(max_examples=10)
@given(st.integers(1, 60), st.integers(0, 199))
def test_uses_no_reading_newer_than_the_delay(models, shifted_rows, delay, first):
    rows = shifted_rows[0][200:400]
    perturbed = rows.assign(NOx=rows["NOx"] + 9 * (np.arange(200) >= first))
    same = (models.predict(rows, delay) == models.predict(perturbed, delay))["NOx"].to_numpy()
    assert same[: first + delay].all() and not same[first + delay : first + delay + 1].any()


def test_timestamps_determine_row_order(models, shifted_rows):
    rows = shifted_rows[0]
    expected = models.predict(rows, 24)
    for reordered in (rows[::-1], rows.sample(frac=1, random_state=0)):
        pd.testing.assert_frame_equal(models.predict(reordered, 24), expected.loc[reordered.index])


def test_no_correction_without_readings(models, shifted_rows):
    rows = shifted_rows[0].drop(columns="CO").assign(NOx=np.nan)
    assert models.predict(rows, 24).equals(models.predict(rows))
    with pytest.raises(WorkbenchError, match="1 or more"):
        models.predict(rows, 0)


def test_bias_forecast_keeps_only_persistent_shifts():
    rng = np.random.default_rng(0)
    noise, index = rng.normal(size=4000), np.arange(4000)
    assert forecast_bias(noise + 5 * (index > 2400)) == pytest.approx(3, abs=0.7)
    assert abs(forecast_bias(noise + 5 * np.sin(index / 60))) < 0.5


def test_discounting_drift_equals_generalised_least_squares():
    """Against the textbook form, for errors that share a random level within each run."""
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(96, 3)), rng.normal(size=(96, 1)), rng.random(96)
    layer, weighting = (
        build_idelm_layer(x, 0, 0),
        SampleWeighting(weights, block_rows=32, block_mean_weight=0.01),
    )
    equations = accumulate_equations(
        layer, x, y, [slice(0, 64), slice(64, 96)], np.zeros(1), weighting
    )
    shared = [np.full((32, 32), 99 / block.sum()) for block in weights.reshape(3, 32)]
    precision = np.linalg.inv(np.diag(1 / weights) + block_diag(*shared))
    features = layer.compute_features(x)
    np.testing.assert_allclose(equations.gram, features.T @ precision @ features, atol=1e-9)
    np.testing.assert_allclose(equations.moments, features.T @ precision @ y, atol=1e-9)


def test_drift_is_discounted_when_confounded_with_slow_inputs(
    make_model_rows, model_tags, small_model_settings
):
    rows, rng = make_model_rows(3000), np.random.default_rng(1)
    idle = {f"Idle {index}": simulate_ar1(rng, 3000, 200) for index in range(12)}
    rows = rows.assign(NOx=rows["NOx"] + 15 * simulate_ar1(rng, 3000, 600), **idle)
    tags = model_tags.changed("CO", role="unused").changed(*idle, role="adjustable")
    default, published_model = (
        train_models(
            rows, tags, small_model_settings.changed(kinds=("linear",), published=published)
        )
        .groups[0]
        .output_models["NOx"]
        for published in (False, True)
    )
    assert (
        default.discounts_drift
        and default.importance[3:].sum() < published_model.importance[3:].sum()
    )


def test_evaluation_reports_degraded_model_and_out_of_range_inputs(models, shifted_rows):
    rows = shifted_rows[0].copy()
    rows.iloc[:90, rows.columns.get_loc("Idle")] = 1.2
    evaluation = evaluate_models(models, rows[::-1], 24, {})
    nox = evaluation.outputs["NOx"]
    assert nox.is_degraded and nox.bias == pytest.approx(25, abs=1) and nox.corrected.latest < 1.2
    assert nox.uncorrected.periods[0] < 2 < 20 < nox.uncorrected.periods[-1]
    assert evaluation.out_of_range_fraction == pytest.approx([0, 0, 0.1], abs=0.01)
    assert not evaluate_models(models, rows[100:300], 24, {}).outputs["NOx"].is_degraded
