"""Builds what all outputs' regressions share: coordinates, steps, creep and set-point groups."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.effects.moves import MIN_ORDERING_ROWS_PER_HOUR, split_moves
from workbench.effects.samples import Observations
from workbench.effects.schedule import SetpointSchedule


def build_observations(
    inputs: Array,
    schedule: SetpointSchedule,
    sample_indices: Array,
    rows_per_hour: float | None,
    progress: Progress,
) -> tuple[Observations, SetpointSchedule]:
    """Return the observations of `inputs` [row, input], and `schedule` with its creep marked.

    `sample_indices` are the rows' times in sampling intervals. `rows_per_hour` is 0 if it is
    unknown, and None if the rows are not a time series, when every move counts as a test.
    """
    first_setpoint, coordinates = schedule.condition_count, schedule.to_coordinates(inputs)
    is_tested, scheduled = schedule.residual_std > 0, schedule.predict_setpoints(inputs)
    creep_paths = {}
    for index in np.flatnonzero(is_tested) if rows_per_hour is not None else ():
        progress.raise_if_cancelled()
        values = inputs[:, first_setpoint + index]
        moves = split_moves(values, scheduled[:, index], rows_per_hour or 0)
        is_tested[index] = moves.has_steps
        if moves.has_steps:
            creep_paths[index] = moves.creep
    indices = np.array(list(creep_paths), int)
    creep = np.reshape(list(creep_paths.values()), (-1, len(inputs))).T
    creep = creep / schedule.bias_scale[indices]
    observations = Observations(
        coordinates,
        np.append(np.zeros(first_setpoint, bool), is_tested),
        sample_indices,
        rows_per_hour is not None,
        (rows_per_hour or 0) < MIN_ORDERING_ROWS_PER_HOUR,
        coordinates[:, first_setpoint + indices] - creep,
        creep,
    )
    return observations, schedule.mark_creeping(~is_tested)


def cluster_setpoints(schedule: SetpointSchedule, observations: Observations) -> Array:
    """Return masks [group, coordinate] of tested set-points: all, those with like values, and those
    that were moved alike.
    """
    tested = observations.tested_indices
    groups = {tuple(tested)}
    if len(tested) > 2:
        mean, scale = schedule.mean[tested], schedule.scale[tested]
        magnitudes = np.column_stack([np.arcsinh(mean / scale) + np.log(scale), np.log(scale)])
        for tree, height in (
            (linkage(magnitudes, "average"), 0.2),
            (linkage(observations.coordinates[:, tested].T, "average", "correlation"), 0.8),
        ):
            labels = fcluster(tree, height, "distance")
            groups |= {tuple(tested[labels == n]) for n in labels if (labels == n).sum() > 1}
    return np.array([np.isin(np.arange(len(schedule.mean)), group) for group in sorted(groups)])
