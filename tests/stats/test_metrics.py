import numpy as np
import pytest
from sklearn import metrics

from workbench.stats.metrics import compute_metrics


def test_metrics_match_scikit_learn():
    pair = np.random.default_rng(0).normal(10, 2, (2, 50))
    assert compute_metrics(*pair) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(*pair),
            "mae": metrics.mean_absolute_error(*pair),
            "mre": metrics.mean_absolute_percentage_error(*pair),
            "r2": metrics.r2_score(*pair),
        }
    )


def test_zero_readings_have_no_relative_error():
    assert compute_metrics(np.array([0.0, 10.0]), np.array([5.0, 11.0]))["mre"] == 0.1
    undefined = compute_metrics(np.zeros(3), np.ones(3))
    assert np.isnan([undefined["mre"], undefined["r2"]]).all()
