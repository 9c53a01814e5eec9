"""Regression with the prior variances integrated out, against closed forms and quadrature."""

import numpy as np
from scipy.stats import multivariate_normal

from workbench.core.progress import SILENT
from workbench.stats.hierarchical_regression import Conditional, HierarchicalRegression


def make_regression(loading):
    rng = np.random.default_rng(0)
    design = np.hstack([rng.normal(size=(12, 4)), np.eye(12)])
    y = design @ np.append([3, -2, 0, 1], rng.normal(0, 0.4, 12))
    loadings = loading * np.repeat(np.eye(2), [4, 12], axis=0)
    return HierarchicalRegression(design, y, np.ones(16), loadings)


def test_fixed_variances_give_ridge_regression_and_its_held_out_errors():
    regression = make_regression(0.0)
    x, y = regression.design[:, :4], regression.y
    mixture = regression.integrate_hyperparameters(np.random.default_rng(0), SILENT)
    covariance = np.linalg.inv(x.T @ x + np.eye(4))
    np.testing.assert_allclose(mixture.mean[:4], covariance @ x.T @ y, atol=1e-8)
    np.testing.assert_allclose(mixture.covariance[:4, :4], covariance, atol=1e-8)
    refit = np.linalg.solve(x[1:].T @ x[1:] + np.eye(4), x[1:].T @ y[1:])
    np.testing.assert_allclose(mixture.held_out_errors[0], y[0] - x[0] @ refit)


def test_mixture_and_evidence_match_quadrature():
    regression = make_regression(0.8)
    grid = np.stack(np.meshgrid(*[np.linspace(-4, 4, 25)] * 2), -1).reshape(-1, 2)
    fits = [Conditional(regression, theta) for theta in grid]
    log_joints = [
        multivariate_normal.logpdf(
            regression.y, cov=regression.design * fit.stds**2 @ regression.design.T
        )
        + multivariate_normal.logpdf(fit.theta, np.zeros(2))
        for fit in fits
    ]
    weights = np.exp(log_joints) / 9
    evidence = regression.log_evidence - 6 * np.log(2 * np.pi)
    assert abs(evidence - np.log(weights.sum())) < 0.2
    mixture = regression.integrate_hyperparameters(np.random.default_rng(0), SILENT)
    expected = np.average([[*fit.mean[:4], fit.stds[-1] ** 2] for fit in fits], 0, weights)
    np.testing.assert_allclose(mixture.mean[:4], expected[:4], atol=0.02)
    np.testing.assert_allclose(mixture.variances[-1], expected[4], rtol=0.2)
