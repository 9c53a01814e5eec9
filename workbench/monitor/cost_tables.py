"""Tabulates the effects model around issued curves, so that a revision needs no model later."""

import numpy as np

from workbench.core.mapreduce import split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.effects import Effects
from workbench.monitor.revision import CostTable

#: In usual biases: the tabulated offsets, and the step of the mixed differences.
OFFSETS = np.array([-12, -6, -4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 12])
DIFFERENCE_STEP = 0.25
#: Only this many set-points, those with the largest effects, interact.
MAX_INTERACTING, MAX_INTERACTING_OFFSET = 48, 4.0
#: Second derivatives taken this far along a move make its total exact for a cubic response.
HESSIAN_POSITION = 1 / 3
MAX_INTERACTION_SCALE = 1.5


def build_cost_table(
    effects: Effects,
    nominal_inputs: Array,
    previous_values: Array,
    usual_biases: Array,
    is_issued: Array,
    recorded_inputs: Array,
    recorded_weights: Array,
    progress: Progress,
) -> CostTable:
    """Tabulate `effects` around `nominal_inputs` [breakpoint, input], which are on the curves.

    `previous_values` [breakpoint, set-point] are the curves that operators may drift back to.
    `recorded_inputs` [row, input], with their interpolation weights, bound the range in which the
    model is trusted and calibrate the interactions.
    """
    condition_count, issued = len(effects.conditions), np.flatnonzero(is_issued)
    values = nominal_inputs[:, condition_count:]
    #: Row i moves set-point i by one usual bias.
    moves = np.hstack([np.zeros((len(is_issued), condition_count)), np.diag(usual_biases)])

    def predict_link(inputs: Array) -> Array:
        rows = inputs.reshape(-1, inputs.shape[-1])
        predicted = np.empty((len(rows), len(effects.outputs)))
        for block in split_rows(len(rows), 512):
            progress.raise_if_cancelled()
            coordinates = effects.schedule.to_coordinates(rows[block])
            for index, response in enumerate(effects.responses):
                predicted[block, index] = response.mean @ response.terms(coordinates)
        return predicted.reshape(*inputs.shape[:-1], len(effects.outputs))

    recorded_offsets = (recorded_inputs[:, condition_count:] - recorded_weights @ values) * (
        is_issued / usual_biases
    )
    # Polynomials diverge beyond the data, so larger offsets continue along the secant.
    lowest, highest = recorded_offsets.min(0, initial=0) - 1, recorded_offsets.max(0, initial=0) + 1
    trusted = OFFSETS.clip(lowest[issued, None], highest[issued, None])
    secants = np.divide(OFFSETS, trusted, out=np.zeros_like(trusted), where=trusted != 0)
    on_curves = predict_link(nominal_inputs)
    own_effects = np.zeros((len(values), len(is_issued), len(OFFSETS), len(effects.outputs)))
    for index, inputs in enumerate(nominal_inputs):
        moved = predict_link(inputs + trusted[:, :, None] * moves[issued, None])
        own_effects[index, issued] = (moved - on_curves[index]) * secants[:, :, None]

    sizes = np.abs(own_effects[:, issued][:, :, np.abs(OFFSETS) <= 2]).mean((0, 2))
    importance = (sizes / sizes.sum(0).clip(1e-300)).sum(1)
    interacting = np.sort(issued[np.argsort(-importance)[:MAX_INTERACTING]])
    steps, (first, second) = (
        DIFFERENCE_STEP * moves[interacting],
        np.triu_indices(len(interacting), 1),
    )
    interactions = np.zeros((len(values), len(effects.outputs), *[len(interacting)] * 2))
    for index, _ in progress.track_items(range(len(values))):
        centre = nominal_inputs[index].copy()
        centre[condition_count:] += HESSIAN_POSITION * (previous_values[index] - values[index])
        singles, pairs = (
            predict_link(centre + step) for step in (steps, steps[first] + steps[second])
        )
        mixed = (pairs - singles[first] - singles[second] + predict_link(centre[None])).T
        interactions[index][:, first, second] = interactions[index][:, second, first] = (
            mixed / DIFFERENCE_STEP**2
        )

    responses = effects.responses
    table = CostTable(
        log_offsets=np.array([response.link.log_offset for response in responses], float),
        levels=np.transpose(
            [response.to_output_unit(x) for response, x in zip(responses, on_curves.T, strict=True)]
        ),
        offsets=OFFSETS,
        effects=own_effects.astype(np.float32),
        interacting=interacting,
        max_interacting_offset=MAX_INTERACTING_OFFSET,
        interactions=interactions,
    )
    # One factor per output makes a full return to the recorded set-points cost what the model says.
    followed = recorded_inputs - recorded_offsets @ moves
    own, shared = (
        part.sum(1) for part in table.compute_link_effects(recorded_weights, recorded_offsets)
    )
    remainder = predict_link(recorded_inputs) - predict_link(followed) - own
    scales = ((remainder * shared).sum(0) / (shared**2).sum(0).clip(1e-300)).clip(
        0, MAX_INTERACTION_SCALE
    )
    scaled = (interactions * scales[:, None, None]).astype(np.float32)
    return table.model_copy(update={"interactions": scaled})
