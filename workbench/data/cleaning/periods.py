"""Flags whole periods: manual exclusions, outages, calibrations and unsteady operation."""

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.cleaning.outages import detect_outages
from workbench.data.cleaning.rules import MINUTES_PER_DAY, Calibration, Exclusion
from workbench.data.cleaning.series import (
    Timeline,
    compute_quantile_range,
    is_discrete,
)
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.cleaning.state import CleaningState
from workbench.data.equipment import flag_off
from workbench.data.tags import Tags
from workbench.data.timeline import has_timestamps, label_segments

#: The steady band of a tag that has none set, as a fraction of its range.
DEFAULT_BAND_FRACTION = 0.05
#: A window with less than this fraction of its readings cannot be shown to be steady.
MIN_WINDOW_COVERAGE = 0.75


def flag_excluded_rows(index: pd.Index, exclusion: Exclusion) -> Array:
    """Flag the rows of `index` within `exclusion`, including both ends."""
    if isinstance(exclusion.start, int) == has_timestamps(index):
        expected = (
            "timestamps, such as 2026-03-01 06:00" if has_timestamps(index) else "row numbers"
        )
        raise WorkbenchError(
            f"Excluded periods: {exclusion.start} to {exclusion.end} does not fit this data. "
            f"Give {expected}, or remove the period."
        )
    positions = index if has_timestamps(index) else index + 1
    return np.asarray((positions >= exclusion.start) & (positions <= exclusion.end))


def flag_calibration_rows(state: CleaningState, calibration: Calibration) -> Array:
    """Flag the rows during `calibration` and its recovery time."""
    timeline = state.timeline
    flags = np.zeros(len(state.index), bool)
    if calibration.status_tag:
        status = _forward_fill(state.values[calibration.status_tag])
        flags = timeline.extend_flags(
            np.abs(status - calibration.status_normal) > 0, calibration.recovery_minutes
        )
    if calibration.daily_at is not None:
        if not timeline.has_timestamps:
            raise WorkbenchError(
                "Calibration windows: the data has no timestamps, so a daily time cannot be "
                "found. Use a status tag instead."
            )
        daily_at = calibration.daily_at
        start = daily_at.hour * 60 + daily_at.minute + daily_at.second / 60
        minutes_since_start = (timeline.minutes - start + 1e-6) % MINUTES_PER_DAY
        flags |= minutes_since_start < calibration.minutes + calibration.recovery_minutes
    return flags


def flag_unit_off_rows(state: CleaningState, tags: Tags, settings: CleanSettings) -> Array:
    """Flag outages and start-ups, from `settings.running_tag` or else by detection."""
    if settings.running_tag:
        is_off = _forward_fill(state.values[settings.running_tag]) <= settings.running_above
    else:
        is_off = detect_outages(state, tags)
    return state.timeline.extend_flags(is_off, settings.start_up_minutes)


def flag_unsteady_rows(state: CleaningState, settings: CleanSettings) -> Array:
    """Flag the rows at which a tag of `settings.steady` left its band, or a mill switched."""
    timeline = state.timeline
    flags = np.zeros(len(state.index), bool)
    minutes = max(settings.steady_minutes, timeline.step_minutes)
    if settings.steady:  # No window may span a gap.
        flags = (
            timeline.compute_minutes_since(np.diff(label_segments(state.index), prepend=-1) > 0)
            < minutes - 1e-6
        )
    elapsed = pd.to_timedelta(np.round((timeline.minutes - timeline.minutes[0]) * 60_000), "ms")
    for steady_tag in settings.steady:
        state.raise_if_cancelled()
        values = state.values[steady_tag.tag]
        low, high = compute_quantile_range(values)
        window = pd.Series(values, elapsed).rolling(pd.Timedelta(minutes=minutes), closed="both")
        band = DEFAULT_BAND_FRACTION * (high - low) if steady_tag.band is None else steady_tag.band
        flags |= ~((window.max() - window.min()).to_numpy() <= band * (1 + 1e-9))
        flags |= window.count().to_numpy() < MIN_WINDOW_COVERAGE * (
            minutes // timeline.step_minutes
        )
    for name in settings.switches:
        flags |= _flag_hold_off_rows(
            timeline, _forward_fill(state.values[name]), settings.hold_off_minutes
        )
    return flags


def _flag_hold_off_rows(timeline: Timeline, values: Array, minutes: float) -> Array:
    if not is_discrete(values):  # A flow: only starting and stopping count.
        values = np.where(np.isnan(values), np.nan, flag_off(values))
    return (
        timeline.compute_minutes_since(np.abs(np.diff(values, prepend=np.nan)) > 0) < minutes - 1e-6
    )


def _forward_fill(values: Array) -> Array:
    """Hold each status until the next one, because historians store only changes."""
    return pd.Series(values).ffill().to_numpy()
