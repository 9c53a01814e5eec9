"""The GRU's gradients and training, and its input sequences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.flame import gru
from workbench.flame.alignment import build_sequence_indices, interpolate_series
from workbench.flame.settings import FlameSettings


@settings(max_examples=8)
@given(st.integers(1, 4), st.integers(1, 3), st.integers(2, 3), st.integers(0, 99))
def test_gradients_match_finite_differences(steps, inputs, hidden, seed):
    rng = np.random.default_rng(seed)
    weights = [rng.normal(size=each.shape) for each in gru.initialise_weights(inputs, hidden, rng)]
    batch = rng.normal(size=(steps, 5, inputs)), rng.normal(size=5)
    dropout_mask = (rng.random((5, hidden)) > 0.2) / 0.8

    def compute_perturbed_loss(weight, index, delta):
        weight[index] += delta
        loss = np.mean((gru.run_forward_pass(weights, batch[0], dropout_mask)[0] - batch[1]) ** 2)
        weight[index] -= delta
        return loss

    for weight, gradient in zip(
        weights, gru.compute_gradients(weights, *batch, dropout_mask)[1], strict=True
    ):
        for index in np.ndindex(weight.shape):
            finite_difference = (
                compute_perturbed_loss(weight, index, 1e-6)
                - compute_perturbed_loss(weight, index, -1e-6)
            ) / 2e-6
            assert gradient[index] == pytest.approx(finite_difference, rel=1e-5, abs=1e-7)


def fit_network(inputs, targets, **options):
    settings = FlameSettings(**options)
    sequence_indices = build_sequence_indices(np.arange(600.0), 1, settings.memory)
    network = gru.train_gru(
        inputs, sequence_indices, targets, np.arange(400), np.arange(400, 500), settings, 0
    )
    return network, (network.predict(inputs, sequence_indices) - targets) ** 2


def test_lagged_signal_is_learnt_only_with_memory():
    inputs = np.random.default_rng(0).normal(size=(600, 2))
    targets = np.roll(inputs[:, 0], 3)
    assert fit_network(inputs, targets, memory=5, epochs=40)[1][500:].mean() < 0.1
    assert fit_network(inputs, targets, memory=1, epochs=40)[1][500:].mean() > 0.7


def test_early_stopping_on_noise_keeps_the_best_epoch():
    noise = np.random.default_rng(0).normal(size=(600, 11))
    network, errors = fit_network(noise[:, 1:], noise[:, 0], memory=2)
    assert len(network.validation_loss) == network.best_epoch + gru.EARLY_STOPPING_EPOCHS < 60
    assert errors[400:500].mean() == pytest.approx(network.validation_loss.min())


def test_sequences_and_interpolation_do_not_cross_a_gap():
    times = np.array([0.0, 30, 60, 600, 630])
    assert build_sequence_indices(times, 30, 3).T.tolist()[2:] == [[0, 1, 2], [3, 3, 3], [3, 3, 4]]
    interpolated = interpolate_series(
        np.array([-5, 20, 30, 45, 300, 600]), times, np.r_[0, 3, np.nan, 5, 6], 30
    )
    np.testing.assert_allclose(interpolated, [np.nan, 2, 3, np.nan, np.nan, 5])
