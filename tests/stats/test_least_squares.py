import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold

from workbench.stats import least_squares


def make_data(seed=0):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(83, 4))
    return design, design @ rng.normal(size=(4, 2)) + rng.normal(size=(83, 2))


def fit_reference_ridge(design, targets, penalty):
    return Ridge(penalty, fit_intercept=False).fit(design, targets).coef_.T


@given(st.integers(0, 100), st.floats(1e-6, 1e3))
def test_ridge_matches_scikit_learn_for_each_form_of_penalty(seed, penalty):
    design, targets = make_data(seed)
    expected = fit_reference_ridge(design, targets, penalty)
    for form in (penalty, np.full(4, penalty), penalty * np.eye(4)):
        np.testing.assert_allclose(least_squares.fit_ridge(design, targets, form), expected)


@pytest.mark.parametrize(
    "compute", [least_squares.compute_residuals, least_squares.compute_ridge_residuals]
)
def test_residuals_match_scikit_learn_despite_collinear_and_zero_terms(compute):
    design, targets = make_data()
    fitted = LinearRegression(fit_intercept=False).fit(design, targets).predict(design)
    degenerate = np.column_stack([design, 2 * design[:, 0], np.zeros(len(design))])
    np.testing.assert_allclose(compute(degenerate, targets), targets - fitted, atol=1e-4)


def test_ridge_with_gaps_fits_each_target_on_its_own_rows():
    design, targets = make_data()
    targets[:20, 0], targets[50::3, 1] = np.nan, np.inf
    coefficients = least_squares.fit_ridge_with_gaps(design, targets, 2.0)
    for actual, target in zip(coefficients.T, targets.T, strict=True):
        rows = np.isfinite(target)
        np.testing.assert_allclose(actual, fit_reference_ridge(design[rows], target[rows], 2.0))


def test_cross_validation_matches_refitting_each_fold():
    design, targets = make_data()
    expected = [
        (y - x @ fit_reference_ridge(design[train], targets[train], 3.0)) ** 2 - y**2
        for train, test in KFold(5).split(design)
        for x, y in [(design[test], targets[test])]
    ]
    products = least_squares.compute_fold_products(design, targets, 5)
    actual = least_squares.cross_validate_ridge(*products, 3.0)
    np.testing.assert_allclose(actual, [fold.sum(axis=0) for fold in expected])
