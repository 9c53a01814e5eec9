"""Particle swarm optimisation of one objective, with linearly decreasing inertia."""

from collections.abc import Iterator

import numpy as np

from workbench.core.progress import SILENT, Progress
from workbench.optimise.search.problem import Generation, Problem
from workbench.optimise.search.settings import PSOSettings


def pso(
    problem: Problem, settings: PSOSettings, seed: int, progress: Progress = SILENT
) -> Iterator[Generation]:
    """Minimise `problem`, yielding the best point of the initial swarm and after each iteration.

    `progress` only cancels a wait on the cluster: the caller drives the loop.
    """
    if settings.particles > settings.block_particles:
        problem = problem.with_block_evaluation(
            settings.block_particles, Progress(cancel_event=progress.cancel_event)
        )
    rng = np.random.default_rng(seed)
    start, swarm = problem.initialise_population(settings.particles, rng)
    if swarm.objectives.shape[1] != 1:
        raise ValueError("PSO takes one objective: weight them into one, or use MMTLBO.")
    personal_best = swarm
    best = _select_best(start.concatenate(personal_best))
    yield best
    velocity = np.zeros_like(swarm.x)
    velocity_scale = 1.0
    inertias = np.linspace(settings.inertia_start, settings.inertia_end, settings.iterations)
    for iteration, inertia in enumerate(inertias):
        leader = best if iteration >= settings.iterations // 2 else _select_best(personal_best)
        r1, r2 = rng.random((2, *velocity.shape))
        acceleration = settings.c1 * r1 * (personal_best.x - swarm.x) + settings.c2 * r2 * (
            leader.x - swarm.x
        )
        limit = velocity_scale * settings.velocity_limit * problem.span
        velocity = np.clip(inertia * velocity + acceleration, -limit, limit)
        proposed = swarm.x + velocity
        swarm = problem.evaluate_population(proposed, swarm.evaluations)
        # Damped reflection: a particle with zero velocity at a bound would tend to stay there.
        velocity[(proposed < problem.low) | (proposed > problem.high)] *= -0.25
        improved = swarm.dominates(personal_best)
        if settings.adapt_velocity:
            velocity_scale = np.clip(
                velocity_scale * (1.25 if improved.mean() > 0.5 else 0.8), 0.05, 1
            )
        personal_best = personal_best.replace_rows(improved, swarm)
        best = _select_best(start.concatenate(personal_best))
        yield best


def _select_best(points: Generation) -> Generation:
    return points.select_rows(np.lexsort((points.objectives[:, 0], points.violation))[:1])
