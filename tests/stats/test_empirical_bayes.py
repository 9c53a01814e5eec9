import numpy as np
import pytest

from workbench.core.progress import SILENT
from workbench.stats.empirical_bayes import fit_empirical_bayes


def test_shrinkage_keeps_a_few_real_effects_and_drops_the_rest():
    rng = np.random.default_rng(0)
    design, true = rng.normal(size=(400, 100)), 0.5 * (np.arange(100) < 4)
    y = design @ true + rng.normal(size=400)
    posterior = fit_empirical_bayes(design, y, np.zeros(100, int), np.full(100, 0.01), 12, SILENT)
    unpenalised = np.linalg.lstsq(design, y)[0]
    assert np.sum((posterior.mean - true) ** 2) < 0.2 * np.sum((unpenalised - true) ** 2)
    assert posterior.noise_variance == pytest.approx(1, abs=0.2)
