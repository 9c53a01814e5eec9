"""Learns the effects model from a cleaned history."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.core.futures import run_cancellable
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import map_blocks
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.cleaning import CleanedData
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import Tags
from workbench.data.timeline import (
    compute_rows_per_hour,
    compute_sampling_interval,
    is_time_series,
    to_seconds,
)
from workbench.effects.model import Effects
from workbench.effects.neighbourhoods import build_neighbourhoods
from workbench.effects.novelty import fit_novelty_detector
from workbench.effects.response import Response
from workbench.effects.rows import compute_span, select_rows, validate_readings, validate_roles
from workbench.effects.schedule import fit_schedule

#: Longer histories are first averaged down to this many rows.
MAX_ROWS = 40_000
#: Undoing interpolation is tried if it moves the set-points by this fraction of their biases.
MIN_STORAGE_EFFECT = 0.05


def learn_effects(
    cleaned: CleanedData,
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    seed: int,
    progress: Progress = SILENT,
) -> Effects:
    """Learn each output's response to the conditions and set-points from `cleaned`."""
    with IMPORT_LOCK:
        from workbench.effects.fitting import Prior
        from workbench.effects.moves import undo_interpolation
        from workbench.effects.observations import build_observations, cluster_setpoints
        from workbench.effects.posterior import fit_additive_model, learn_response
        from workbench.effects.priors import list_priors
        from workbench.effects.samples import Observations, Samples

    validate_roles(tags, derived)
    is_series = is_time_series(cleaned.values)
    rows = select_rows(cleaned.values, tags, is_series, progress)
    validate_readings(rows[tags.outputs], cleaned.values, tags)
    rows, rows_per_hour = run_cancellable(lambda: _index_by_sample(rows, is_series), progress)
    history, condition_count = rows[tags.inputs].to_numpy(float), len(tags.conditions)
    schedule = fit_schedule(history, condition_count, is_series, progress)
    units = np.append(schedule.scale[:condition_count], schedule.bias_scale)

    def prepare_output(observations: Observations, name: str) -> tuple[Samples, list[Prior], Array]:
        samples = Samples(observations, rows[name].to_numpy(float))
        input_quantities = [tags[each].quantity for each in tags.inputs]
        return samples, *list_priors(
            samples, tags[name].quantity, name in tags.targets, input_quantities, units
        )

    def compute_evidence(inputs: Array) -> float:
        """Return how well `inputs` predict the first target, with every move taken as it stands."""
        observations, _ = build_observations(inputs, schedule, indices, None, progress)
        observations = replace(observations, is_time_series=True)
        samples, priors, floors = prepare_output(observations, tags.targets[0])
        prior, rng = replace(priors[0], discounts_outliers=False), np.random.default_rng(seed)
        return fit_additive_model(samples, prior, floors, rng, progress).log_evidence

    indices, inputs = rows.index.to_numpy(float), history
    if is_series:
        held = history.copy()
        for column, scheduled in zip(
            held.T[condition_count:], schedule.predict_setpoints(history).T, strict=True
        ):
            column[:] = undo_interpolation(column, scheduled)
        if ((held - history).std(0) > MIN_STORAGE_EFFECT * units).any():
            inputs = max(history, held, key=compute_evidence)
    observations, schedule = build_observations(inputs, schedule, indices, rows_per_hour, progress)
    groups = cluster_setpoints(schedule, observations)

    def learn_output(name: str) -> Response:
        span = compute_span(cleaned.values[name])
        return learn_response(
            *prepare_output(observations, name),
            groups,
            span,
            seed,
            Progress(cancel_event=progress.cancel_event),
        )

    standardised = schedule.standardise(history)
    responses = tuple(map_blocks(learn_output, tags.outputs, progress))
    return Effects(
        conditions=tuple(tags.conditions),
        setpoints=tuple(tags.adjustables),
        outputs=tuple(tags.outputs),
        schedule=schedule,
        novelty_detector=run_cancellable(lambda: fit_novelty_detector(standardised), progress),
        responses=responses,
        is_time_series=is_series,
        neighbourhoods=build_neighbourhoods(history, history[:0], schedule, responses),
    )


def _index_by_sample(rows: pd.DataFrame, is_series: bool) -> tuple[pd.DataFrame, float | None]:
    """Return at most `MAX_ROWS` of `rows`, indexed by sample number, and the rows per hour."""
    if not is_series:
        from workbench.effects.samples import MAX_BLOCK_COUNT

        return rows[:: len(rows) // MAX_BLOCK_COUNT + 1].reset_index(drop=True), None
    seconds, factor = to_seconds(rows.index), len(rows) // MAX_ROWS + 1
    indices = np.round((seconds - seconds[0]) / compute_sampling_interval(rows.index))
    return rows.groupby(indices // factor).mean(), compute_rows_per_hour(rows.index) / factor
