"""Guidance over recorded rows: the study's history, or the tail of a growing file."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from workbench.burners.expected_saving import Saving, estimate_saving
from workbench.burners.guidance import BurnerAdvice, compute_advice
from workbench.burners.readings import to_minutes
from workbench.burners.samples import build_samples
from workbench.burners.settings import BurnerSettings
from workbench.burners.training import BurnerModels
from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Record
from workbench.data.derived import compute_columns
from workbench.data.derived.settings import DerivedTag
from workbench.data.plant_data import PlantData

#: The span of a growing file that gets advice, in addition to the rule's look-back.
RECENT_MINUTES = 360


class Guidance(Record):
    """The advice over the whole history, and the expected saving over the test period."""

    #: Open-loop advice: each sample starts from the recorded pattern.
    advice: BurnerAdvice
    #: The patterns over the test period (the last samples), had the advice been followed.
    closed_loop_patterns: Array
    saving: Saving


@limit_blas_threads()
def replay_history(
    data: PlantData,
    derived: Mapping[str, DerivedTag],
    models: BurnerModels,
    settings: BurnerSettings,
    progress: Progress = SILENT,
) -> Guidance:
    """Compute the advice over `data`, and the saving from following it in the test period."""
    values = compute_columns(data.values, derived, settings.boiler.guidance_tags)
    samples = build_samples(values, models.validity, settings)
    advice = compute_advice(samples, models, settings, progress=progress.subprogress(0.05, 0.8))
    # The saving is computed on the history, in which `fuels_off` were still burnt.
    settings = settings.changed(fuels_off=())
    samples = build_samples(values, models.validity, settings)
    test_samples = samples[np.searchsorted(samples.minutes, models.test_start) :]
    closed_loop = compute_advice(
        test_samples, models, settings, closed_loop=True, progress=progress.subprogress(0.8, 1)
    )
    return Guidance(
        advice=advice,
        closed_loop_patterns=closed_loop.patterns,
        saving=estimate_saving(closed_loop, models, settings.boiler),
    )


def advise_latest(
    rows: pd.DataFrame, models: BurnerModels, settings: BurnerSettings, progress: Progress = SILENT
) -> BurnerAdvice:
    """Return advice for the last hours of `rows`, which may be in any order."""
    rows = rows[rows.index.notna()].sort_index(kind="stable")
    if not len(rows):
        raise WorkbenchError("There are no readings to advise on yet.")
    times = to_minutes(rows.index)
    step = max(settings.interval_minutes, np.median(np.diff(times)) if len(times) > 1 else 0)
    frozen_timeout = max(models.validity.frozen_timeouts.values(), default=0)
    lookback_minutes = (
        RECENT_MINUTES + settings.agreeing * step + settings.bridge_minutes + frozen_timeout
    )
    samples = build_samples(rows[times >= times[-1] - lookback_minutes], models.validity, settings)
    return compute_advice(samples, models, settings, progress=progress)


def is_advice_stale(advice: BurnerAdvice, idle_minutes: float, settings: BurnerSettings) -> bool:
    """Return True if the file behind `advice` has had no new row for too many `idle_minutes`.

    The next sample may be overdue by as long as a bad reading may be bridged.
    """
    intervals = np.diff(advice.samples.minutes)
    interval = np.median(intervals) if len(intervals) else settings.interval_minutes
    return bool(idle_minutes > settings.bridge_minutes + interval)
