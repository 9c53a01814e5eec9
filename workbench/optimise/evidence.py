"""The evidence for a recommendation: similar recorded rows, and each move's part of the gain."""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.timeline import has_timestamps, to_seconds
from workbench.effects import Effects
from workbench.optimise.problem import OptimisationProblem

#: Neighbouring rows are near copies, so similar rows are this many hours (or untimed rows) apart.
MIN_SEPARATION = 4


def find_similar_rows(
    values: pd.DataFrame, effects: Effects, inputs: Array, count: int = 8
) -> Array:
    """Return the indices of up to `count` rows of `values` nearest to `inputs`, nearest first.

    The distance is Euclidean in standardised inputs. The rows are `MIN_SEPARATION` apart.
    """
    distances = np.zeros(len(values))
    for name, value, scale in zip(effects.inputs, inputs, effects.schedule.scale, strict=True):
        # The conditions together have the same weight as the set-points together.
        group = effects.conditions if name in effects.conditions else effects.setpoints
        distances += ((values[name].to_numpy() - value) / scale) ** 2 / len(group)
    distances[np.isnan(distances)] = np.inf
    times = to_seconds(values.index)
    min_separation = MIN_SEPARATION * (3600 if has_timestamps(values.index) else 1)
    row_indices: list[int] = []
    while len(row_indices) < count and np.isfinite(distances[nearest := int(distances.argmin())]):
        row_indices.append(nearest)
        distances[np.abs(times - times[nearest]) < min_separation] = np.inf
    return np.array(row_indices, int)


def attribute_gain(problem: OptimisationProblem, x: Array) -> Array:
    """Return each move's fraction of the objective's change at `x`, by integrated gradients."""
    region, move = problem.region, x - problem.region.present
    moved = np.flatnonzero(move)
    contributions = np.zeros(len(x))
    for fraction in (1 / 6, 1 / 2, 5 / 6):  # The midpoint rule, with three intervals.
        position = region.present + fraction * move
        prediction = problem.predict(np.vstack([position, position + 1e-4 * np.diag(move)[moved]]))
        change, _ = problem.compute_objective(prediction)
        contributions[moved] += change[1:] - change[0]
    # Within a kept total, only the differences between gradients are meaningful.
    for group in (region.constraint_matrix[region.constraint_tolerance == 0] != 0) & (move != 0):
        if group.any():
            contributions[group] -= move[group] * np.mean(contributions[group] / move[group])
    return contributions / contributions.sum() if contributions.sum() else contributions
