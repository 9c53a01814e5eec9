import numpy as np
import pytest
from sklearn.decomposition import PCA

from workbench.stats.moments import compute_mean_and_std
from workbench.stats.pca import fit_principal_components


def test_principal_components_match_scikit_learn():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 2)) @ rng.normal(size=(2, 6)) + 0.2 * rng.normal(size=(500, 6))
    model = fit_principal_components(values * 7 + 3)
    expected = PCA().fit(values / values.std(axis=0))
    assert model.variance_ratios == pytest.approx(expected.explained_variance_ratio_)
    assert np.abs(model.axes) == pytest.approx(np.abs(expected.components_))
    scores = model.compute_scores(values * 7 + 3, 1)[:, 0]
    assert model.loadings[0] == pytest.approx(np.corrcoef(scores, values.T)[0, 1:])
    assert model.suggested_count == 2


def test_standardisation_handles_gaps_offsets_and_constant_columns():
    values = np.array([[1e12 + 1, 5, np.nan], [np.nan, 5, np.nan], [1e12 + 5, 5, np.nan]])
    mean, std = compute_mean_and_std(values)
    assert (mean.tolist(), std.tolist()) == ([1e12 + 3, 5, 0], [2, 1, 1])
