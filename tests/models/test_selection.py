import re
from typing import get_args

import numpy as np
import pytest

from workbench.core.progress import SILENT
from workbench.models.networks.grid_search import Fold
from workbench.models.networks.hidden_layers import build_idelm_layer
from workbench.models.networks.network import HiddenLayer, SinglePrecisionLayer
from workbench.models.networks.normal_equations import SampleWeighting, accumulate_equations
from workbench.models.selection import network_candidates
from workbench.models.selection.blending import select_blend
from workbench.models.selection.cross_validation import FAST_CANDIDATES, SLOW_CANDIDATES
from workbench.models.selection.feature_cache import FeatureCache
from workbench.models.selection.network_search import search_cells
from workbench.models.settings import ModelKind
from workbench.models.training import train_models


def test_single_precision_nodes_are_accurate_far_from_zero():
    inputs = 1e6 + np.random.default_rng(0).normal(size=(300, 6))
    layer = build_idelm_layer(inputs, 50, 0)
    scaled = np.column_stack([np.ones(300), (inputs - inputs.mean(0)) / inputs.std(0)])
    features = SinglePrecisionLayer(**dict(layer)).compute_features(inputs, float)
    assert features.dtype == float
    np.testing.assert_allclose(features[:, 7:], np.tanh(scaled @ layer.weights), atol=1e-5)


def test_blend_weights_cancel_opposite_errors():
    predictions = {"high": np.full(3, 1.0), "low": np.full(3, -2.0), "wild": np.full(3, 9.0)}
    weights = select_blend(predictions, lambda values: np.abs(values).mean())
    assert weights == pytest.approx({"high": 2 / 3, "low": 1 / 3})


def test_accurate_trees_survive_elimination_and_use_all_rows(
    make_model_rows, model_tags, small_model_settings
):
    rows = make_model_rows(6000)
    rows["NOx"] += 80 * ((rows["Air"] > 0.3) & (rows["Idle"] > 0))
    settings = small_model_settings.changed(kinds=["idelm", "cart"])
    model = (
        train_models(rows, model_tags.changed("CO", role="unused"), settings)
        .groups[0]
        .output_models["NOx"]
    )
    assert model.blend_weights["cart"] >= 0.5
    assert model.tree.row_counts[0] == len(rows)
    assert type(model.models["idelm"].layer) is HiddenLayer


def test_every_kind_has_a_tuner():
    assert set(FAST_CANDIDATES | SLOW_CANDIDATES) == set(get_args(ModelKind))


def test_descriptions_name_the_searched_hyperparameters(
    make_model_rows, model_tags, small_model_settings
):
    settings = small_model_settings.changed(kinds=["linear", "idelm", "aelm"])
    models = train_models(make_model_rows(300), model_tags.changed("CO", role="unused"), settings)
    linear, idelm, aelm, _ = (
        score.description
        for score in models.groups[0].output_models["NOx"].scores
        if score.kind != "blend"
    )
    assert not linear and re.fullmatch(r"L \d+, A \d+", idelm) and re.fullmatch(r"L \d+", aelm)


@pytest.mark.parametrize("max_bytes", [0, 60_000, 10**6])
def test_feature_cache_returns_each_layers_own_features(max_bytes):
    inputs, rows = np.random.default_rng(0).normal(size=(600, 3)), np.arange(5, 600, 7)
    cache = FeatureCache(inputs, build_idelm_layer(inputs, 40, 0), SILENT, max_bytes)
    for node_count, seed in ((10, 0), (10, 0), (40, 0), (60, 0), (10, 1)):
        layer = build_idelm_layer(inputs, node_count, seed)
        features = cache.get_features(SinglePrecisionLayer(**dict(layer)), rows)
        np.testing.assert_allclose(features, layer.compute_features(inputs[rows]), atol=1e-5)
        features[:] = 0  # Callers overwrite the result.


def test_whitening_weights_a_final_partial_block():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(11, 3)), rng.random(11)
    precision = np.diag(weights)
    for block in (slice(0, 4), slice(4, 8), slice(8, 11)):
        part = weights[block]
        precision[block, block] -= 0.9 * np.outer(part, part) / part.sum()
    expected = values.T @ precision @ values
    SampleWeighting(weights, 4, 0.1).whiten_rows(values, slice(None))
    np.testing.assert_allclose(values.T @ values, expected)


def test_search_skips_cells_but_finds_the_exhaustive_minimum():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(1200, 8))
    target = np.sin(inputs[:, :4] * inputs[:, 4:]).sum(1, keepdims=True)
    layer = build_idelm_layer(inputs, 500, 0)
    equations = accumulate_equations(layer, inputs, target, [slice(900)], np.zeros(1))
    features = layer.compute_features(inputs[900:])

    def compute_errors(betas):
        return np.abs(features[:, : len(betas)] @ betas[..., 0] - target[900:]).mean(axis=0)

    folds, regularisations = [Fold(layer, equations, compute_errors)], 4.0 ** np.arange(9)
    exhaustive, pruned = (
        search_cells(folds, [50, 400, 500], regularisations, is_exhaustive, len, SILENT)
        for is_exhaustive in (True, False)
    )
    is_evaluated = np.isfinite(pruned)
    assert np.isfinite(exhaustive).all() and 0 < is_evaluated[:, 2].sum() < 6
    assert np.nanargmin(pruned) == exhaustive.argmin()
    np.testing.assert_allclose(pruned[is_evaluated], exhaustive[is_evaluated])


def test_search_is_repeated_in_double_precision_if_jitter_exceeds_the_best_penalty(
    make_model_rows, model_tags, small_model_settings, monkeypatch
):
    rows, tags = make_model_rows(noise=0), model_tags.changed("CO", role="unused")
    settings = small_model_settings.changed(kinds=["idelm"], regularisation=(16, 1e6))
    errors = []
    for jitter in (1e-5, 1e-2):
        monkeypatch.setattr(network_candidates, "SINGLE_PRECISION_JITTER", jitter)
        models = train_models(rows, tags, settings)
        errors.append(models.groups[0].output_models["NOx"].grid.errors.min())
    assert errors[1] == pytest.approx(errors[0], rel=0.3)
