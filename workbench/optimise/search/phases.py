"""MMTLBO's teacher and learner phases, in the default and published forms.

The default moves use only differences between points and fractions of a variable's range,
so they are invariant to each variable's origin and scale.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from workbench.core.records import Array


@dataclass(frozen=True)
class PopulationState:
    """The input of a phase. `x`, `rank` and `teacher` have a row per student."""

    x: Array
    #: From 0 for the best student.
    rank: Array
    teacher: Array
    low: Array
    span: Array
    #: The fraction of the iterations completed.
    elapsed: float

    @property
    def is_superior(self) -> Array:
        return (self.rank < len(self.x) / 2)[:, None]

    def draw_neighbours(self, rng: Generator) -> tuple[Array, Array]:
        """Draw a random neighbour for each student, and return whether it has a better rank."""
        rows = rng.permutation(len(self.x))
        return self.x[rows], (self.rank[rows] < self.rank)[:, None]


def run_teacher_phase(state: PopulationState, rng: Generator) -> Array:
    """Copy half the variables from the teacher. Underachievers also step by teacher minus mean."""
    x, teacher = state.x, state.teacher
    crossed = np.where(_draw_variable_mask(state, 0.5, rng), teacher, x)
    mean_step_mask = ~state.is_superior & _draw_variable_mask(state, 0.1, rng)
    return crossed + mean_step_mask * (teacher - x.mean(axis=0)) / 2 + _draw_mutation(state, rng)


def run_learner_phase(state: PopulationState, rng: Generator) -> Array:
    """Pair the students, and step in the direction from the worse of each pair to the better."""
    x = state.x
    neighbour, is_better = state.draw_neighbours(rng)
    # A sparse mask suits separable variables, and a dense one suits coupled variables.
    step = _draw_variable_mask(state, rng.random((len(x), 1)), rng) * (neighbour - x) / 2
    return np.where(
        state.is_superior,
        x + np.where(is_better, step, _draw_mutation(state, rng)),
        state.teacher + np.where(is_better, step, -step),
    )


def _draw_variable_mask(
    state: PopulationState, probability: float | Array, rng: Generator
) -> Array:
    """Select each variable of each student with `probability`."""
    return rng.random(state.x.shape) < probability


def _draw_mutation(state: PopulationState, rng: Generator) -> Array:
    """Draw a step in about one free variable, on a scale of 1 % to 20 % of its range."""
    mutated = _draw_variable_mask(state, 1 / max(int(np.count_nonzero(state.span)), 1), rng)
    variable = mutated.nonzero()[1]
    low, span, count = state.low[variable], state.span[variable], len(variable)
    local_step = span * 0.01 * 20 ** rng.random(count) * rng.standard_normal(count)
    # A third are resampled uniformly: after convergence, nothing else escapes a local minimum.
    uniform_step = low + span * rng.random(count) - state.x[mutated]
    step = np.zeros(mutated.shape)
    step[mutated] = np.where(rng.random(count) < 1 / 3, uniform_step, local_step)
    return step


def run_published_teacher_phase(state: PopulationState, rng: Generator) -> Array:
    """Apply the paper's equations 14 to 18."""
    x, teacher, mean = state.x, state.teacher, state.x.mean(axis=0)
    inertia = 0.9 - 0.5 * state.elapsed
    angle = np.pi / 2 * state.elapsed
    r1, r2, r3 = rng.random((3, *x.shape))
    difference = r3 * (teacher - rng.integers(1, 3, (len(x), 1)) * mean)
    return np.where(
        state.is_superior,
        x * inertia + (teacher - x) * r1,
        (x + (2 * r2 - 1) * (mean - x)) * np.sin(angle) + difference * np.cos(angle),
    )


def run_published_learner_phase(state: PopulationState, rng: Generator) -> Array:
    """Apply the paper's equations 19 and 20."""
    x, step_scale = state.x, np.cos(np.pi / 2 * state.elapsed)
    neighbour, is_better = state.draw_neighbours(rng)
    step = np.where(
        is_better, (neighbour - x) * step_scale, rng.uniform(-1, 1, x.shape) * state.span
    )
    return x + np.where(state.is_superior, step, (state.teacher - x) * step_scale)


PHASES = {
    "default": (run_teacher_phase, run_learner_phase),
    "published": (run_published_teacher_phase, run_published_learner_phase),
}
