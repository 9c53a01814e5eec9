"""Learns every output's response from a table of tests, of any length."""

import numpy as np
import pandas as pd

from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import Tags
from workbench.effects.campaign.basis import InputPrior
from workbench.effects.campaign.coverage import (
    build_campaign_neighbourhoods,
    build_campaign_schedule,
    compute_input_scales,
)
from workbench.effects.model import Effects
from workbench.effects.novelty import NoveltyDetector
from workbench.stats.sampling import subsample_evenly

#: Expected effects relative to a typical set-point's: of O2, of the load, and of other conditions.
OXYGEN_SIZE, LOAD_SIZE, CONDITION_SIZE = 2.5, 2.0, 0.4
HISTORY_SAMPLE_ROWS = 400
#: As far as advice may pass a set-point's recorded range, in standard deviations.
KNEE_RETREAT_STDS = 0.5


class OutputDiagnostics(Record):
    """How one output's fit explains the tests. Rows are an estimate and its 90 % interval."""

    #: Each test as predicted from all the others, and the drift since the first; NaN if unread.
    held_out: Array
    drift: Array
    #: False if neither a test nor the history has a reading, so that only changes are predicted.
    has_level: bool
    has_history: bool
    #: On the link scale, a typical set-point's prior effect over a full move.
    amplitude: float
    #: For CO: from 0 where it responds to O2, to 1 where it is flat and hides its knee.
    plateau: float = 0.0


class CampaignFit(Record):
    """The effects model after the tests so far, which may be too few for advice."""

    effects: Effects
    #: The size of a full move of each input, in its unit.
    scales: Array
    diagnostics: tuple[OutputDiagnostics, ...]
    has_history: bool
    #: Rows: the lowest and highest bias of each set-point in the history; 0 if it was not stepped.
    history_bias_range: Array


@limit_blas_threads()
def learn_from_tests(
    tests: pd.DataFrame,
    times: Array,
    baselines: Array,
    tags: Tags,
    history: Effects | None,
    seed: int,
    progress: Progress = SILENT,
) -> CampaignFit:
    """Update `history`, or a prior from `tags` alone, with `tests`, a row each in run order.

    `times` increase by 1 between consecutive tests, and by more across a pause. `baselines` are
    the usual inputs at each load. An output may be NaN in any test, and absent from `history`.
    """
    with IMPORT_LOCK:
        from workbench.effects.campaign.output_fit import fit_output
        from workbench.effects.campaign.output_model import CampaignDesign

    inputs, condition_count = tests[tags.inputs].to_numpy(float), len(tags.conditions)
    recorded = history.schedule if history else None
    scales = compute_input_scales(tags, baselines.mean(0), inputs, recorded)
    schedule = build_campaign_schedule(tags, baselines, scales, inputs, recorded)
    units = np.append(schedule.scale[:condition_count], schedule.bias_scale)
    quantities = [tags[name].quantity for name in tags.inputs]
    is_setpoint = np.arange(len(units)) >= condition_count
    is_oxygen = np.array([quantity == "oxygen" for quantity in quantities])
    is_load = np.array([quantity in LOAD_QUANTITIES for quantity in quantities]) & ~is_setpoint
    sizes = np.select(
        [is_oxygen, is_load, is_setpoint], [OXYGEN_SIZE, LOAD_SIZE, 1], CONDITION_SIZE
    )
    coordinates = schedule.to_coordinates(inputs)
    lowest = np.append(
        (schedule.input_min - schedule.mean)[:condition_count], schedule.residual_low
    )
    recorded_coordinates = _sample_history(history) if history else coordinates[:0]
    responses = dict(zip(history.outputs, history.responses, strict=True)) if history else {}
    rng, fits, shared_ridge = np.random.default_rng(seed), [], None
    for name, subprogress in progress.track_items(tags.outputs):
        is_known = np.zeros(len(units), bool)
        if recorded and name in responses:
            is_known = np.append(
                (recorded.input_max > recorded.input_min)[:condition_count],
                recorded.residual_std > 0,
            )
        design = CampaignDesign(
            coordinates,
            times,
            InputPrior(units / scales, sizes, is_setpoint, is_known),
            units * is_oxygen / max(is_oxygen.sum(), 1),
            lowest / units,
            recorded_coordinates,
        )
        readings = tests[name].to_numpy(float)
        fits.append(
            fit_output(
                design, readings, tags[name], responses.get(name), shared_ridge, rng, subprogress
            )
        )
        shared_ridge = fits[0].slopes
    # Advice may go a little past the recorded range, but never towards a hidden knee.
    retreat = max(fit.plateau for fit in fits) * is_oxygen[condition_count:] * schedule.residual_std
    low = np.minimum(schedule.residual_low + KNEE_RETREAT_STDS * retreat, schedule.residual_high)
    effects = Effects(
        conditions=tuple(tags.conditions),
        setpoints=tuple(tags.adjustables),
        outputs=tuple(tags.outputs),
        schedule=schedule.model_copy(update={"residual_low": low}),
        novelty_detector=_add_known_rows(schedule.standardise(inputs), history),
        responses=tuple(fit.response for fit in fits),
        is_time_series=bool(history and history.is_time_series),
        test_count=len(tests),
        neighbourhoods=build_campaign_neighbourhoods(
            tags, inputs, schedule, history.neighbourhoods if history else None
        ),
    )
    diagnostics = [
        OutputDiagnostics(
            held_out=fit.held_out,
            drift=fit.drift,
            has_level=bool(name in responses or tests[name].count()),
            has_history=name in responses,
            amplitude=fit.amplitude,
            plateau=fit.plateau,
        )
        for name, fit in zip(tags.outputs, fits, strict=True)
    ]
    bias_range = np.zeros((2, len(tags.adjustables)))
    if recorded:
        bias_range += (recorded.residual_std > 0) * [recorded.residual_low, recorded.residual_high]
    return CampaignFit(
        effects=effects,
        scales=scales,
        diagnostics=tuple(diagnostics),
        has_history=bool(history),
        history_bias_range=bias_range,
    )


def _sample_history(history: Effects) -> Array:
    """Return the coordinates of some of the rows that the novelty detector of `history` keeps."""
    detector, schedule = history.novelty_detector, history.schedule
    rows = subsample_evenly(detector.rows, HISTORY_SAMPLE_ROWS) @ np.linalg.pinv(detector.whitening)
    return schedule.to_coordinates(schedule.mean + schedule.scale * rows)


def _add_known_rows(standardised: Array, history: Effects | None) -> NoveltyDetector:
    """Return a detector for which a case is novel if it is farther from the tests than they are
    from one another, and novel to `history` too.
    """
    width = standardised.shape[1]
    whitening = history.novelty_detector.whitening if history else np.eye(width)
    rows = (standardised @ whitening).astype(np.float32)
    if history:
        rows = np.vstack([history.novelty_detector.rows, rows])
        return history.novelty_detector.model_copy(update={"rows": rows})
    rows = np.unique(np.vstack([rows, np.zeros((1, width), np.float32)]), axis=0)
    distances = np.linalg.norm(rows[:, None] - rows, axis=2)
    nearest = np.sort(distances, axis=1)[:, min(1, len(rows) - 1)]
    return NoveltyDetector(whitening=whitening, rows=rows, usual_distance=nearest.max() + 0.1)
