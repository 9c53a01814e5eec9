"""Predicts the outputs on given curves, over a sample of historical rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.mapreduce import split_rows
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.curves.result import CurveGain
from workbench.effects import Effects
from workbench.stats.sampling import subsample_evenly

#: Neighbouring rows are strongly autocorrelated, so a larger sample adds no information.
ROWS_PER_BREAKPOINT = 500


@dataclass(frozen=True)
class SamplePrediction:
    """The model's outputs over a `ScoringSample`, for one choice of set-points."""

    #: Shape (rows, outputs).
    levels: Array
    #: Means at each breakpoint, per output, and posterior draws of their errors.
    means: Array
    error_draws: Array
    #: The mean model coordinates at each breakpoint, and each output's RMS gradient along them.
    mean_coordinates: Array
    sensitivity: Array

    def compute_gains(self, reference: SamplePrediction) -> tuple[CurveGain, ...]:
        """Return the change from `reference` at each breakpoint."""
        return tuple(
            CurveGain(
                level=reference.means[index],
                change=self.means[index] - reference.means[index],
                error_draws=self.error_draws[index] - reference.error_draws[index],
                gross_effect=self.sensitivity[index]
                @ np.abs(self.mean_coordinates[index] - reference.mean_coordinates[index]),
            )
            for index in range(len(self.means))
        )


@dataclass(frozen=True)
class ScoringSample:
    """A weighted sample of the historical rows of one curve set."""

    effects: Effects
    inputs: Array
    #: Each row's interpolation weight on each breakpoint, and how many historical rows it
    #: represents.
    weights: Array
    counts: Array
    #: A mask of the set-points that follow curves; the rest keep their recorded values.
    on_curve: Array
    progress: Progress

    def apply_curves(self, curves: Array) -> Array:
        """Return `inputs` with set-points interpolated from `curves` (breakpoints, set-points)."""
        conditions, setpoints = np.hsplit(self.inputs, [len(self.effects.conditions)])
        return np.hstack([conditions, np.where(self.on_curve, self.weights @ curves, setpoints)])

    @cached_property
    def as_run(self) -> SamplePrediction:
        return self.predict_outputs(self.inputs)

    def predict_outputs(self, inputs: Array) -> SamplePrediction:
        """Predict the outputs at `inputs` (rows, inputs), and average them at each breakpoint."""
        weights = self.weights * self.counts[:, None]
        weights /= weights.sum(0).clip(1e-300)
        coordinates = self.effects.schedule.to_coordinates(inputs).astype(np.float32)
        levels, error_draws = np.empty((len(inputs), len(self.effects.outputs))), []
        for index, response in enumerate(self.effects.responses):
            gradients = np.zeros((len(response.mean), weights.shape[1]))
            for block in split_rows(len(inputs), 256):
                self.progress.raise_if_cancelled()
                terms = response.terms(coordinates[block]).astype(float)
                level = levels[block, index] = response.to_output_unit(response.mean @ terms)
                gradients += terms @ (weights[block] * response.link.compute_gain(level)[:, None])
            error_draws.append(gradients.T @ response.draws)
        means, responses = weights.T @ levels, self.effects.responses
        scales = np.transpose(
            [r.link.compute_gain(m) for r, m in zip(responses, means.T, strict=True)]
        )
        sensitivity = scales[:, :, None] * [response.sensitivity for response in responses]
        return SamplePrediction(
            levels, means, np.stack(error_draws, 1), weights.T @ coordinates, sensitivity
        )


def select_scoring_rows(conditions: Array, weights: Array) -> tuple[Array, Array]:
    """Return evenly spaced row indices near each breakpoint, and how many rows each represents.

    The rows at the extremes of `conditions` are added with a count of 0, to check the limits.
    """
    nearest, indices, counts = weights.argmax(1), [], []
    for index in np.unique(nearest):
        nearby_rows = np.flatnonzero(nearest == index)
        evenly_spaced = subsample_evenly(nearby_rows, ROWS_PER_BREAKPOINT)
        nearby_conditions = conditions[nearby_rows]
        extremes = np.setdiff1d(
            nearby_rows[[*nearby_conditions.argmin(0), *nearby_conditions.argmax(0)]], evenly_spaced
        )
        indices += [evenly_spaced, extremes]
        counts += [
            np.full(len(evenly_spaced), len(nearby_rows) / len(evenly_spaced)),
            np.zeros(len(extremes)),
        ]
    return np.concatenate(indices), np.concatenate(counts)
