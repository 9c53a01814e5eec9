import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import check_estimator

from workbench.models import AELM, IDELM, IDELMCV
from workbench.models.networks import ridge


def make_nonlinear_data(rows, inputs=5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, inputs))
    y = np.column_stack([np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2], x[:, 3] ** 2 + x[:, 0]])
    return 500 + 40 * x, 90 + y + rng.normal(0, 0.02, y.shape)


def fit_reference_ridge(layer, x, y, regularisation):
    """scikit-learn's ridge on the same features. Linear terms have a sixteenth of the penalty."""
    feature_scale = np.where(
        np.arange(1, layer.linear_feature_count + layer.node_count) < layer.linear_feature_count,
        4,
        1,
    )
    model = Ridge(ridge.PENALTY_SCALE / regularisation).fit(
        layer.compute_features(x)[:, 1:] * feature_scale, y
    )
    return lambda rows: model.predict(layer.compute_features(rows)[:, 1:] * feature_scale)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("model", [IDELM(60), AELM(10, folds=2), IDELMCV([5, 20], [256], 2)])
def test_passes_scikit_learns_checks(model):
    assert not [r["check_name"] for r in check_estimator(model) if r["status"] == "failed"]


@given(st.integers(7, 700), st.sampled_from([1, 256, 2**20]))
def test_idelm_equals_direct_ridge_whatever_the_block_size(block_rows, regularisation):
    x, y = make_nonlinear_data(300)
    model = IDELM(40, regularisation, block_rows=block_rows).fit(x, y)
    direct = fit_reference_ridge(model.network_.layer, x, y, regularisation)
    np.testing.assert_allclose(model.predict(x), direct(x), rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    "awkward",
    [
        lambda x, y: (x, y),
        lambda x, y: (np.tile(x[:, :2], 60), y * 1e40),
        lambda x, y: (np.where(np.arange(len(x))[:, None], x, 1e6), y * 1e-40),
    ],
    ids=["plain", "repeated inputs", "one wild row"],
)
def test_single_precision_fit_matches_direct_ridge(awkward):
    x, y = awkward(*make_nonlinear_data(1500))
    model = IDELM(400).fit(x, y)
    direct = fit_reference_ridge(model.network_.layer, x, y, 256)
    assert (np.abs(model.predict(x) - direct(x)) < 1e-4 * y.std(axis=0)).all()


def test_published_idelm_is_the_papers_formula():
    x, y = make_nonlinear_data(400)
    model = IDELM(50, 64, published=True, block_rows=90).fit(x, y)
    weights = model.network_.layer.weights
    unit_x, unit_y = (2 * (v - v.min(0)) / np.ptp(v, axis=0) - 1 for v in (x, y))
    hidden = 1 / (1 + np.exp(-unit_x @ weights[1:] - weights[0]))
    beta = np.linalg.solve(np.eye(50) / 64 + hidden.T @ hidden, hidden.T @ unit_y)
    expected = (hidden @ beta + 1) / 2 * np.ptp(y, axis=0) + y.min(0)
    np.testing.assert_allclose(model.predict(x), expected, rtol=0, atol=1e-8)


def test_fast_grid_equals_fitting_each_cell():
    x, y = make_nonlinear_data(403)
    node_counts, regularisations = [30, 10, 60], [4, 4096]
    search = IDELMCV(node_counts, regularisations, folds=4).fit(x, y)
    for row, size in enumerate(node_counts):
        layer = IDELM(size).fit(x, y).network_.layer
        for column, value in enumerate(regularisations):
            residuals = [
                fit_reference_ridge(layer, x[train], y[train], value)(x[test]) - y[test]
                for train, test in KFold(4).split(x)
            ]
            rmse = np.sqrt((np.concatenate(residuals) ** 2).mean(axis=0))
            np.testing.assert_allclose(search.cv_rmse_[row, column], rmse, rtol=1e-6)
    for target_index in range(2):
        best = IDELM(
            int(search.hidden_nodes_[target_index]), search.regularisation_[target_index]
        ).fit(x, y[:, target_index])
        np.testing.assert_allclose(
            search.predict(x)[:, target_index], best.predict(x), rtol=0, atol=1e-7
        )


def test_default_idelm_learns_a_curved_response_from_unscaled_inputs():
    assert IDELM().fit(*make_nonlinear_data(2500)).score(*make_nonlinear_data(500, seed=1)) > 0.99


def test_memory_does_not_grow_with_rows():
    def measure_peak_memory(rows):
        x, y = make_nonlinear_data(rows)
        tracemalloc.start()
        IDELM(200).fit(x, y)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert (
        measure_peak_memory(100_000) < measure_peak_memory(25_000) + 4e6
    )  # Its features alone would take 120 MB more.


def test_aelm_follows_its_equations():
    x, y = make_nonlinear_data(500)
    layer = AELM(12).fit(x, y).network_.layer
    unit = 2 * (x - x.min(0)) / np.ptp(x, axis=0) - 1
    preactivation = unit @ layer.weights[1:] + layer.weights[0]
    sigmoid = 1 / (1 + np.exp(-preactivation))
    np.testing.assert_allclose(
        layer.compute_features(x)[:, 1:], preactivation + sigmoid + sigmoid * (1 - sigmoid)
    )
    # P·T·x̃⁺: every node's drive is a mix of the scaled targets' least-squares lines.
    linear_fits = LinearRegression().fit(x, 2 * (y - y.min(0)) / np.ptp(y, axis=0) - 1).predict(x)
    np.testing.assert_allclose(
        linear_fits @ np.linalg.lstsq(linear_fits, preactivation)[0], preactivation, atol=1e-9
    )


def test_aelm_fits_a_nonlinear_response():
    x = np.random.default_rng(0).normal(size=(2000, 6))
    y = np.tanh(x @ np.linspace(0, 1, 6))
    assert AELM().fit(x, y).score(x, y) > 0.98 > 0.9 > LinearRegression().fit(x, y).score(x, y)


@pytest.mark.parametrize(
    "model", [IDELM(0), IDELM(5, -1), IDELM(5, np.nan), IDELMCV([]), IDELMCV(folds=1), AELM(0)]
)
def test_bad_parameters_are_named(model):
    with pytest.raises(ValueError, match=r"hidden_nodes|regularisation|folds"):
        model.fit(*make_nonlinear_data(50))
