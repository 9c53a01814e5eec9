"""Feeds the log to the effects model, and decides whether it holds enough tests for advice."""

from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Record
from workbench.core.text import format_count
from workbench.data.cleaning import CleanedData
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import Tags
from workbench.data.timeline import MAX_TEST_COUNT, has_timestamps
from workbench.effects import Effects, learn_effects
from workbench.effects.campaign import CampaignFit, learn_from_tests
from workbench.effects.campaign.coverage import group_by_load
from workbench.effects.rows import EXTRA_ROW_COUNT, validate_roles
from workbench.experiments.baseline import find_notebook_baseline, flag_baselines
from workbench.experiments.log import CampaignLog
from workbench.experiments.sweep import find_oxygen_floor
from workbench.optimise.extrapolation import list_rejection_reasons
from workbench.optimise.slips import check_copied_outputs

#: A target or a limited output needs this many readings, which a laboratory may supply late.
MIN_READING_COUNT = 2


class HistoryFit(Record):
    """The effects model of the history outside the tests; None if too little of it is left."""

    effects: Effects | None


def learn_history(
    cleaned: CleanedData,
    periods: Sequence[tuple[datetime, datetime]],
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    independent: Sequence[str],
    seed: int,
    progress: Progress = SILENT,
) -> HistoryFit:
    """Learn from `cleaned` less the tests' `periods`, which would otherwise count twice."""
    values = cleaned.values
    if periods and has_timestamps(values.index):
        is_kept = np.ones(len(values), bool)
        for period in periods:
            is_kept[slice(*values.index.searchsorted(period))] = False
        values = values[is_kept]
    is_complete = np.logical_and.reduce([values[name].notna() for name in tags.inputs])
    unread = [
        name
        for name in tags.outputs
        if (readings := values[name][is_complete]).count() <= MAX_TEST_COUNT
        or readings.min() == readings.max()
    ]
    tags = tags.changed(*unread, role="unused")
    if not tags.targets:
        return HistoryFit(effects=None)
    check_copied_outputs(values, tags, independent, progress)
    remainder = cleaned.model_copy(update={"values": values})
    return HistoryFit(effects=learn_effects(remainder, tags, derived, seed, progress))


def fit_campaign(
    log: CampaignLog,
    history: HistoryFit | None,
    cleaned: CleanedData,
    tags: Tags,
    derived: Mapping[str, DerivedTag],
    typed: Mapping[str, float],
    seed: int,
    progress: Progress = SILENT,
) -> CampaignFit:
    """Update `history` with the used tests of `log`. With neither, start at `typed`."""
    validate_roles(tags, derived)
    effects, tests = history.effects if history else None, log.used_values
    if effects:
        baselines = effects.schedule.mean[None]
    elif len(tests):
        inputs = tests[tags.inputs].to_numpy()
        logged = inputs[flag_baselines(log, tags)]
        groups = [logged[group] for group in group_by_load(logged, tags)] or [inputs]
        baselines = np.array([np.median(rows, axis=0) for rows in groups])
    else:
        recorded = cleaned.values[tags.inputs].median().dropna().to_dict()
        baselines = find_notebook_baseline(log, tags, recorded | dict(typed))[None]
    return learn_from_tests(tests, log.times[log.is_used], baselines, tags, effects, seed, progress)


def count_missing_tests(log: CampaignLog, tags: Tags, has_history: bool) -> int:
    """Return how many more tests advice needs: one per free set-point, and three more."""
    free_count = sum(not tags[name].locked for name in tags.adjustables)
    return 0 if has_history else max(free_count + EXTRA_ROW_COUNT - len(log.used_tests), 0)


def get_shortfall_reason(log: CampaignLog, fit: CampaignFit, tags: Tags) -> str:
    """Return why the tests do not yet support advice, with the remedy, or ""."""
    if missing_count := count_missing_tests(log, tags, fit.has_history):
        used_count = len(log.used_tests)
        unused_count = sum(test.status not in ("used", "planned") for test in log.tests)
        unused = f" ({unused_count} more are rejected, repeated or incomplete)" * bool(unused_count)
        return (
            f"Too few tests: advice needs {used_count + missing_count}, and the log has "
            f"{used_count or 'none'}{unused}. Run {format_count(missing_count, 'more test')}: "
            f'the Tests panel plans them, as does "workbench plan --count {missing_count}".'
        )
    for name, diagnostics in zip(tags.outputs, fit.diagnostics, strict=True):
        tag, readings = tags[name], log.used_values[name]
        is_needed = tag.role == "target" or (tag.min, tag.max) != (None, None)
        if is_needed and not diagnostics.has_history and readings.count() < MIN_READING_COUNT:
            return (
                f'Too few readings: {readings.count() or "none"} of the tests have "{name}", and '
                f"advice needs {MIN_READING_COUNT}. Add them to the log, or leave that tag unused."
            )
        if tag.role == "target" and not diagnostics.has_history and readings.nunique() == 1:
            return (
                f'The target "{name}" is constant, so nothing can be learnt about it. Check the '
                "tag, or choose another target."
            )
    return ""


def predict_levels(rows: pd.DataFrame, effects: Effects) -> pd.DataFrame:
    """Predict every output for each of `rows`. `attrs["notes"]` explains those left out."""
    inputs = rows[effects.inputs].to_numpy(float)
    reasons = list_rejection_reasons(effects, inputs)
    levels = np.full((len(rows), len(effects.outputs)), np.nan)
    is_valid = np.array([not reason for reason in reasons], bool)
    coordinates = effects.schedule.to_coordinates(inputs[is_valid])
    for column, response in zip(levels.T, effects.responses, strict=True):
        column[is_valid] = response.to_output_unit(response.mean @ response.terms(coordinates))
    predicted = pd.DataFrame(levels, rows.index, effects.outputs)
    notes = {index: f"no prediction: {reason}" for index, reason in enumerate(reasons) if reason}
    predicted.attrs = rows.attrs | {"notes": notes}
    return predicted


def release_effects(
    log: CampaignLog,
    fit: CampaignFit,
    tags: Tags,
    floor_margin: float,
    is_sweeping: bool,
    progress: Progress = SILENT,
) -> Effects:
    """Return the model of `fit` for advice, with any O2 floor, or refuse if tests are too few.

    A response that has no reading yet is left out.
    """
    if reason := get_shortfall_reason(log, fit, tags):
        raise WorkbenchError(reason)
    effects = fit.effects.select_outputs(np.array([each.has_level for each in fit.diagnostics]))
    return effects.model_copy(
        update={"floor": find_oxygen_floor(log, tags, floor_margin, is_sweeping)}
    )
