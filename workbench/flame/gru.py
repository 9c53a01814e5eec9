"""A gated recurrent unit (GRU) that regresses one value on a sequence of samples.

Sequences are [step, sample, input], oldest step first.
"""

from collections.abc import Callable

import numpy as np

from workbench.core.records import Array, Record
from workbench.flame.settings import FlameSettings

BATCH_SIZE = 64
#: Samples per epoch. A short recording is repeated, or early stopping would precede convergence.
MIN_EPOCH_SAMPLES, MAX_EPOCH_SAMPLES = 512, 2048
#: Epochs without a lower validation loss before the learning rate is halved, and before training
#: stops.
PLATEAU_EPOCHS, EARLY_STOPPING_EPOCHS = 6, 25
WEIGHT_DECAY = 0.1

#: The input weights, recurrent weights and biases (each with the reset, update and candidate gates
#: concatenated), then the output weights and output bias.
Weights = list[Array]


class GruNetwork(Record):
    """The weights of the best epoch, and the loss curves."""

    weights: Weights
    #: The mean squared error after each epoch, on the standardised target.
    training_loss: Array
    validation_loss: Array

    @property
    def best_epoch(self) -> int:
        """The epoch with the lowest validation loss, counted from 1."""
        return int(self.validation_loss.argmin()) + 1

    def predict(self, inputs: Array, sequence_indices: Array) -> Array:
        """Predict each sample. `sequence_indices[step, sample]` selects its rows of `inputs`."""
        blocks = np.array_split(
            sequence_indices, sequence_indices.shape[1] // MAX_EPOCH_SAMPLES + 1, axis=1
        )
        return np.concatenate(
            [run_forward_pass(self.weights, inputs[block])[0] for block in blocks]
        )


def initialise_weights(input_size: int, hidden_size: int, rng: np.random.Generator) -> Weights:
    """Return random weights for `input_size` inputs and `hidden_size` units."""
    return [
        rng.normal(0, 0.3 / input_size**0.5, (input_size, 3 * hidden_size)),
        rng.normal(0, 0.3 / hidden_size**0.5, (hidden_size, 3 * hidden_size)),
        # The update-gate biases give most units a short memory, and some a long one.
        np.r_[np.zeros(hidden_size), np.linspace(-1, 4, hidden_size), np.zeros(hidden_size)],
        rng.normal(0, 1 / hidden_size**0.5, hidden_size),
        np.zeros(1),
    ]


def run_forward_pass(
    weights: Weights, sequences: Array, dropout_mask: Array | float = 1.0
) -> tuple[Array, list]:
    """Return the outputs for `sequences`, and the activations that `compute_gradients` needs.

    `dropout_mask` multiplies the final state.
    """
    input_weights, recurrent_weights, bias, output_weights, output_bias = weights
    hidden_size, trace = len(output_weights), []
    state = np.zeros((sequences.shape[1], hidden_size))
    for input_projection in sequences @ input_weights + bias:
        gates = 0.5 + 0.5 * np.tanh(
            0.5 * (input_projection[:, :-hidden_size] + state @ recurrent_weights[:, :-hidden_size])
        )
        reset, update = gates[:, :hidden_size], gates[:, hidden_size:]
        candidate = np.tanh(
            input_projection[:, -hidden_size:]
            + (reset * state) @ recurrent_weights[:, -hidden_size:]
        )
        trace.append((state, reset, update, candidate))
        state = state + update * (candidate - state)
    return (state * dropout_mask) @ output_weights + output_bias, [*trace, state]


def compute_gradients(
    weights: Weights, sequences: Array, targets: Array, dropout_mask: Array | float = 1.0
) -> tuple[float, Weights]:
    """Return the mean squared error on `targets` and its gradients, by back-propagation in time."""
    input_weights, recurrent_weights, _, output_weights, _ = weights
    outputs, (*trace, final_state) = run_forward_pass(weights, sequences, dropout_mask)
    hidden_size, output_gradient = len(output_weights), 2 * (outputs - targets) / len(targets)
    state_gradient = np.outer(output_gradient, output_weights) * dropout_mask
    gate_gradients = np.empty((*sequences.shape[:2], 3 * hidden_size))
    recurrent_gradient = np.zeros_like(recurrent_weights)
    for gate_gradient, (state, reset, update, candidate) in reversed(
        list(zip(gate_gradients, trace, strict=True))
    ):
        gate_gradient[:, -hidden_size:] = state_gradient * update * (1 - candidate**2)
        reset_state_gradient = (
            gate_gradient[:, -hidden_size:] @ recurrent_weights[:, -hidden_size:].T
        )
        gate_gradient[:, :hidden_size] = reset_state_gradient * state * reset * (1 - reset)
        gate_gradient[:, hidden_size:-hidden_size] = (
            state_gradient * (candidate - state) * update * (1 - update)
        )
        recurrent_gradient[:, :-hidden_size] += state.T @ gate_gradient[:, :-hidden_size]
        recurrent_gradient[:, -hidden_size:] += (reset * state).T @ gate_gradient[:, -hidden_size:]
        state_gradient = (
            state_gradient * (1 - update)
            + reset_state_gradient * reset
            + gate_gradient[:, :-hidden_size] @ recurrent_weights[:, :-hidden_size].T
        )
    flat_gradients = gate_gradients.reshape(-1, 3 * hidden_size)
    input_gradient = sequences.reshape(-1, len(input_weights)).T @ flat_gradients
    weight_gradients = [
        input_gradient,
        recurrent_gradient,
        flat_gradients.sum(axis=0),
        output_gradient @ (final_state * dropout_mask),
        output_gradient.sum(keepdims=True),
    ]
    return float(np.mean((outputs - targets) ** 2)), weight_gradients


def train_gru(
    inputs: Array,
    sequence_indices: Array,
    targets: Array,
    training: Array,
    validation: Array,
    settings: FlameSettings,
    seed: int,
    on_epoch: Callable[[GruNetwork], object] = lambda network: None,
) -> GruNetwork:
    """Train by Adam on the `training` samples, with early stopping on the `validation` samples.

    `sequence_indices` is as in `GruNetwork.predict`. `on_epoch` receives the best network so far.
    """
    rng, hidden_size = np.random.default_rng(seed), settings.hidden_units
    weights = best_weights = initialise_weights(inputs.shape[1], hidden_size, rng)
    adam, losses = _Adam(settings.learning_rate, len(weights)), []
    validation = rng.permutation(validation)[:MAX_EPOCH_SAMPLES]
    epoch_size = int(np.clip(len(training), MIN_EPOCH_SAMPLES, MAX_EPOCH_SAMPLES))
    for epoch in range(1, settings.epochs + 1):
        order, batch_losses = np.resize(rng.permutation(training), epoch_size), []
        for batch in np.array_split(order, -(-len(order) // BATCH_SIZE)):
            dropout_mask = (rng.random((len(batch), hidden_size)) >= settings.dropout) / (
                1 - settings.dropout
            )
            loss, weight_gradients = compute_gradients(
                weights, inputs[sequence_indices[:, batch]], targets[batch], dropout_mask
            )
            weights = adam.update_weights(weights, weight_gradients)
            batch_losses.append(loss)
        residuals = (
            run_forward_pass(weights, inputs[sequence_indices[:, validation]])[0]
            - targets[validation]
        )
        losses.append((np.mean(batch_losses), np.mean(residuals**2)))
        training_loss, validation_loss = np.transpose(losses)
        if not (epochs_since_best := epoch - 1 - validation_loss.argmin()):
            best_weights = weights
        on_epoch(
            network := GruNetwork(
                weights=best_weights, training_loss=training_loss, validation_loss=validation_loss
            )
        )
        if epochs_since_best >= EARLY_STOPPING_EPOCHS:
            break
        if epochs_since_best and epochs_since_best % PLATEAU_EPOCHS == 0:
            adam.learning_rate /= 2
    return network


class _Adam:
    """Adam with decoupled weight decay, which limits overfitting to low-variance components."""

    def __init__(self, learning_rate: float, array_count: int) -> None:
        self.learning_rate, self._step_count = learning_rate, 0
        self._moments: list = [(0.0, 0.0)] * array_count

    def update_weights(self, weights: Weights, weight_gradients: Weights) -> Weights:
        self._step_count += 1
        self._moments = [
            (0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2)
            for (mean, square), gradient in zip(self._moments, weight_gradients, strict=True)
        ]
        step_size = (
            self.learning_rate * (1 - 0.999**self._step_count) ** 0.5 / (1 - 0.9**self._step_count)
        )
        return [
            weight * (1 - self.learning_rate * WEIGHT_DECAY)
            - step_size * mean / (np.sqrt(square) + 1e-8)
            for weight, (mean, square) in zip(weights, self._moments, strict=True)
        ]
