import numpy as np
from scipy import stats

from workbench.core.progress import SILENT
from workbench.stats.variance_components import build_drift_covariances, estimate_contrast


def test_block_covariance_matches_averaging_a_fine_grid():
    starts, ends = np.array([0.0, 100, 400, 900]), np.array([100.0, 300, 500, 1000])
    times = np.arange(1000) + 0.5
    averaging = ((times > starts[:, None]) & (times < ends[:, None])) / (ends - starts)[:, None]
    expected = averaging @ np.exp(-abs(times[:, None] - times) / 1000) @ averaging.T
    np.testing.assert_allclose(build_drift_covariances(starts, ends)[-1], expected, rtol=1e-4)


def test_contrast_under_white_noise_is_students_t_test():
    groups = np.random.default_rng(0).normal([[0], [1]], 2, (2, 40))
    indicators = np.repeat(np.eye(2), 40, axis=0)
    contrast = indicators @ [-1, 1] / 40
    estimate = estimate_contrast(groups.ravel(), indicators, contrast, [np.eye(80)], [], SILENT)
    expected = stats.ttest_ind(groups[1], groups[0])
    np.testing.assert_allclose(estimate.value / estimate.standard_error, expected.statistic, 1e-4)
    np.testing.assert_allclose(estimate.degrees_of_freedom, expected.df, atol=1.01)
