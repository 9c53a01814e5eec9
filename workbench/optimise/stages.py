"""Splits a recommendation into stages that a control room can make one at a time."""

from dataclasses import replace

import numpy as np

from workbench.core.records import Array, Record
from workbench.optimise.options import stack_changes
from workbench.optimise.problem import OptimisationProblem
from workbench.optimise.recommendation import is_within_margins
from workbench.optimise.simplification import simplify_moves

#: Each later stage may move twice as many set-points as the one before.
FIRST_STAGE_MOVE_COUNT = 5


class Stage(Record):
    """The plant after one stage, and all before it."""

    setpoints: Array
    #: Per output: this stage's own change and the ends of its 90 % interval, as [output, 3].
    changes: Array
    #: Per output, the expected level.
    levels: Array
    #: This stage's fraction of the change in the weighted objective.
    gain_fraction: float


def plan_stages(problem: OptimisationProblem, final: Array) -> tuple[Stage, ...]:
    """Return the stages from the present set-points to `final`, most gain first.

    Each keeps every limit and kept total. A stage that cannot is merged with the next.
    """
    relaxed = problem.relax_margins().relax_to_admit(final)
    path, max_moves = [problem.region.present], FIRST_STAGE_MOVE_COUNT
    while (path[-1] != final).sum() > max_moves:
        following = _find_next_setpoints(relaxed, path[-1], final, max_moves)
        if is_within_margins(relaxed, following) and (following != path[-1]).any():
            path.append(following)
        max_moves *= 2
    x = np.array([*path, final])
    cumulative, inputs = problem.predict(x), problem.prepend_conditions(x)
    gains = np.diff(problem.compute_objective(cumulative)[0])
    changes = stack_changes(problem.effects.predict(inputs[:-1], inputs[1:]))
    return tuple(
        Stage(setpoints=setpoints, changes=change, levels=levels, gain_fraction=fraction)
        for setpoints, change, levels, fraction in zip(
            x[1:], changes, cumulative.level[1:], gains / (gains.sum() or 1), strict=True
        )
    )


def _find_next_setpoints(
    problem: OptimisationProblem, start: Array, final: Array, max_moves: int
) -> Array:
    """Return the best set-points between `start` and `final` that are `max_moves` moves away."""
    allowed_start = start.clip(problem.region.low, problem.region.high)
    allowed_start = allowed_start.clip(np.minimum(start, final), np.maximum(start, final))
    low, high = np.sort([allowed_start, final], axis=0)
    region = replace(problem.region, present=start, low=low, high=high)
    x = simplify_moves(replace(problem, region=region), final, max_moves)
    # A set-point moves only once, unless a limit or a total holds it back.
    is_moved = x != start
    for is_completed in (is_moved, *np.eye(len(x), dtype=bool)[is_moved]):
        if is_within_margins(problem, completed := np.where(is_completed, final, x)):
            x = completed
    return x
