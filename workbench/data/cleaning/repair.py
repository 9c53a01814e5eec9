"""Replaces masked readings by probe averaging and gap filling, keeping their reason codes."""

import numpy as np
import pandas as pd

from workbench.data.cleaning.result import MaskReason
from workbench.data.cleaning.rules import ProbeGroup
from workbench.data.cleaning.series import expand_runs, find_runs, is_discrete
from workbench.data.cleaning.state import CleaningState


def average_probes(state: CleaningState, group: ProbeGroup) -> None:
    """Replace `group.tag` by the mean of the valid probes, after removing their median offsets."""
    probes = state.to_frame(dict.fromkeys([group.tag, *group.others]))
    probes = probes.dropna(axis=1, how="all")
    offsets = probes.sub(probes.mean(axis=1, skipna=False), axis=0).median().fillna(0)
    aligned = probes - (offsets - offsets.mean())
    if group.tolerance:
        is_outlier = aligned.sub(aligned.median(axis=1), axis=0).abs() > group.tolerance
        aligned = aligned.mask(is_outlier)
        if group.tag in is_outlier:
            state.mask_rows(group.tag, is_outlier[group.tag].to_numpy(), MaskReason.PROBE)
    state.values[group.tag][:] = aligned.mean(axis=1).to_numpy(float)


def fill_gaps(state: CleaningState, name: str, max_minutes: float) -> None:
    """Fill the runs of NaN in `name` of up to `max_minutes`, by interpolation or forward fill.

    A run needs a reading on each side, and must not touch an exclusion or an outage.
    """
    values, times = state.values[name], state.timeline.minutes
    starts, ends = find_runs(np.isnan(values))
    is_interior = (starts > 0) & (ends < len(values))
    starts, ends = starts[is_interior], ends[is_interior]
    excluded_count = np.cumsum(
        np.isin(state.reasons[name], [MaskReason.EXCLUDED, MaskReason.UNIT_OFF])
    )
    is_fillable = (
        times[ends] - times[starts - 1] <= max_minutes + state.timeline.step_minutes + 1e-6
    )
    is_fillable &= excluded_count[ends] == excluded_count[starts - 1]
    if not len(rows := expand_runs(starts[is_fillable], ends[is_fillable])):
        return
    is_valid = np.isfinite(values)
    if state.roles[name] == "adjustable" or is_discrete(values):
        values[rows] = pd.Series(values).ffill().to_numpy()[rows]
    else:
        values[rows] = np.interp(times[rows], times[is_valid], values[is_valid])
