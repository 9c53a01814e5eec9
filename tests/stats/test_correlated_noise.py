import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.stats.correlated_noise import DriftNoise


@given(st.integers(0, 999), st.floats(0, 5), st.floats(-4, 2))
def test_whitening_matches_the_dense_covariance_across_gaps(seed, log_time_constant, log_ratio):
    rng = np.random.default_rng(seed)
    time_steps, white_variances = rng.choice([1.0, 1.0, 7.0], 30), rng.uniform(0.5, 3, 30)
    times, residual = np.cumsum(time_steps), rng.normal(size=30)
    correlation = np.exp(-np.abs(times - times[:, None]) / np.exp(log_time_constant))
    covariance = np.exp(log_ratio + log_time_constant) / 2 * correlation + np.diag(white_variances)
    noise = DriftNoise(time_steps, white_variances, (log_time_constant, log_ratio))
    whitener = noise.whiten(np.eye(30))
    assert np.allclose(whitener @ covariance @ whitener.T, np.eye(30))
    log_determinant = np.linalg.slogdet(covariance)[1]
    assert noise.compute_half_log_determinant() == pytest.approx(log_determinant / 2)
    expected = white_variances * np.linalg.solve(covariance, residual)
    assert np.allclose(noise.estimate_white_noise(residual), expected)


def test_upsets_add_their_covariance_in_the_steady_state():
    count, slow, fast = 120, np.exp(-1 / 20), np.exp(-1 / 2)
    noise = DriftNoise(np.ones(count), np.ones(count), tuple(np.log([20, 0.1, 2, 0.5])))
    whitener = noise.whiten(np.eye(count))
    lags = np.abs(np.arange(count) - np.arange(count)[:, None])
    expected = np.eye(count) + slow**lags + 0.5 / (1 - fast**2) * fast**lags
    assert np.allclose(np.linalg.inv(whitener.T @ whitener)[30:, 30:], expected[30:, 30:])


def test_a_spike_and_a_jump_are_told_apart():
    residual = np.random.default_rng(0).normal(size=400)
    residual[100] += 15
    residual[250:] += 15
    noise = DriftNoise(np.ones(400), np.ones(400), (5.0, -2.0, 0.0, -3.0)).admit_outliers(residual)
    assert np.flatnonzero(noise.white_variances > 50).tolist() == [100]
    assert np.flatnonzero(noise.jump_variances > 50).tolist() == [250]
