"""Finds jumps: short excursions from a running median, which are spikes unless corroborated."""

from dataclasses import dataclass, field

import numpy as np

from workbench.core.records import Array
from workbench.data.cleaning.series import (
    Timeline,
    compute_quantile_range,
    compute_running_median,
    expand_runs,
    find_runs,
    is_discrete,
    subsample_finite,
)
from workbench.data.tags import INPUT_ROLES, OUTPUT_ROLES
from workbench.data.timeline import is_gap

MAX_SPIKE_ROWS, MAX_SPIKE_MINUTES = 5, 40
#: Readings further apart than this, such as laboratory samples, are independent.
MAX_SAMPLING_MINUTES = 120
#: A jump below this fraction of a tag's range is neither masked nor used as evidence.
MIN_JUMP_FRACTION = 0.1
#: An adjacent deviation below this fraction of a jump's peak is not part of the jump.
MIN_PEAK_FRACTION = 0.2
#: A fault starts and ends with a step of this fraction of its peak; a real excursion is gradual.
MIN_EDGE_FRACTION = 0.3
#: The 70 % and 80 % quantiles of the absolute differences of unit Gaussian noise.
GAUSSIAN_STEP_Q70, GAUSSIAN_STEP_Q80 = 1.466, 1.812


@dataclass(frozen=True)
class Jumps:
    """One tag's short deviations from its running median."""

    #: The rows of every significant deviation, which may corroborate a jump in another tag, and of
    #: those larger than half the tag's range.
    events: Array
    large_events: Array
    #: The candidate spike rows and, for each, the id of its jump, its signed deviation, and whether
    #: it is far outside the range of the running median.
    rows: Array = field(default_factory=lambda: np.zeros(0, int))
    jump_ids: Array = field(default_factory=lambda: np.zeros(0, int))
    deviations: Array = field(default_factory=lambda: np.zeros(0))
    is_out_of_range: Array = field(default_factory=lambda: np.zeros(0, bool))
    #: Whether it is far below zero, in a tag that is otherwise never much below zero.
    is_negative: Array = field(default_factory=lambda: np.zeros(0, bool))
    #: Whether it is no larger than the tag's persistent steps.
    is_typical_step: Array = field(default_factory=lambda: np.zeros(0, bool))

    def select_uncorroborated_rows(self, is_corroborated: Array) -> Array:
        """Return the rows of the jumps in which no row `is_corroborated`."""
        return self.rows[~np.isin(self.jump_ids, self.jump_ids[is_corroborated])]


def resolve_max_spike_rows(timeline: Timeline, configured_rows: int | None) -> int:
    """Return `configured_rows`, or the default for the sampling interval of `timeline`."""
    default_rows = (
        np.clip(MAX_SPIKE_MINUTES // timeline.step_minutes, 1, MAX_SPIKE_ROWS)
        if timeline.has_timestamps
        else 3
    )
    return configured_rows or int(default_rows)


def find_jumps(
    values: Array, timeline: Timeline, max_rows: int, noise_multiple: float, role: str
) -> Jumps:
    """Find the jumps in `values` of up to `max_rows` rows that exceed `noise_multiple` × the noise.

    The minimum size depends on the tag's `role`.
    """
    valid_rows = np.flatnonzero(np.isfinite(values))
    # The index in `valid_rows` at which each distinct reading starts, and the end of the last.
    bounds = (
        _find_reading_bounds(values[valid_rows])
        if role in OUTPUT_ROLES
        else np.arange(len(valid_rows) + 1)
    )
    readings = values[valid_rows[bounds[:-1]]]
    if len(readings) < 4 * max_rows + 4:
        return Jumps(valid_rows[:0], valid_rows[:0])
    interval_minutes = np.median(np.diff(timeline.minutes[valid_rows[bounds[:-1][:1000]]]))
    if is_gap(interval_minutes, timeline.step_minutes):  # The tag is slower than the table.
        max_rows = int(np.clip(MAX_SPIKE_MINUTES // interval_minutes, 1, max_rows))
    baseline = compute_running_median(readings, 2 * max_rows + 1)
    deviation, step_sizes = readings - baseline, np.abs(np.diff(readings))
    low, high = compute_quantile_range(baseline)
    value_range, discrete = high - low, is_discrete(readings)

    def expand_to_rows(flags: Array) -> Array:
        indices = np.flatnonzero(flags)
        return valid_rows[expand_runs(bounds[indices], bounds[indices + 1])]

    is_event = np.abs(deviation) > max(
        MIN_JUMP_FRACTION * value_range, 4 * np.median(subsample_finite(step_sizes))
    )
    is_event[:max_rows] = is_event[-max_rows:] = False  # At the ends, any ramp deviates.
    events = expand_to_rows(is_event)
    large_events = expand_to_rows(is_event & (np.abs(deviation) > value_range / 2))
    if discrete or interval_minutes > MAX_SAMPLING_MINUTES:
        return Jumps(events, large_events)

    # Masking an input removes the whole row, so its threshold is higher.
    negligible_size = MIN_JUMP_FRACTION * value_range * (2 if role in INPUT_ROLES else 1)
    # An excursion no larger than the tag's common persistent steps is plausible.
    baseline_steps = np.abs(np.diff(baseline))
    persistent_step = 2 * np.quantile(subsample_finite(baseline_steps), 0.99)
    min_size = negligible_size if role == "condition" else max(negligible_size, persistent_step)
    starts, ends = _find_abrupt_runs(
        baseline, deviation, step_sizes, max_rows, noise_multiple, min_size
    )
    indices, jump_ids = expand_runs(starts, ends), np.repeat(starts, ends - starts)
    is_out_of_range = (
        np.maximum(baseline.min() - readings[indices], readings[indices] - baseline.max())
        > value_range / 4
    )
    is_negative = (readings[indices] < -MIN_JUMP_FRACTION * value_range) & (
        baseline.min() > -MIN_JUMP_FRACTION * value_range / 2
    )
    # Operators may move a set-point briefly anywhere in its range.
    is_candidate = is_out_of_range | (role != "adjustable")
    magnitudes, is_typical_step = np.abs(deviation[indices]), np.zeros(len(indices), bool)
    if role == "condition" and len(indices):  # Its rarer step sizes are plausible too.
        is_typical_step = (magnitudes <= persistent_step) | (
            ~is_out_of_range & (magnitudes <= np.quantile(baseline_steps, 0.998))
        )
        # At either end, other tags have no events that could corroborate it.
        is_interior = (indices >= max_rows) & (indices < len(readings) - max_rows)
        is_candidate = ~is_typical_step | is_interior
    starts, ends = bounds[indices[is_candidate]], bounds[indices[is_candidate] + 1]
    reading_fields = jump_ids, deviation[indices], is_out_of_range, is_negative, is_typical_step
    row_fields = (np.repeat(column[is_candidate], ends - starts) for column in reading_fields)
    return Jumps(events, large_events, valid_rows[expand_runs(starts, ends)], *row_fields)


def _find_reading_bounds(values: Array) -> Array:
    """Return the bounds of each reading: one cycle of a sampling analyser, or else one row."""
    bounds = np.flatnonzero(np.diff(values, prepend=np.nan, append=np.nan) != 0)
    lengths = np.diff(bounds)
    cycle = np.median(lengths) if len(values) else 1
    is_periodic = (
        cycle > 1 and ((np.abs(lengths - cycle) <= cycle // 4) & (lengths > 1)).mean() > 0.7
    )
    return bounds if is_periodic else np.arange(len(values) + 1)


def _find_abrupt_runs(
    baseline: Array,
    deviation: Array,
    step_sizes: Array,
    max_rows: int,
    noise_multiple: float,
    negligible_size: float,
) -> tuple[Array, Array]:
    """Return the starts and ends of the runs of `deviation` with the size and shape of a spike."""
    noise = _estimate_noise_std(step_sizes)
    min_size = max(noise_multiple * noise, negligible_size)
    starts, ends = np.hstack(
        [_find_peak_runs(deviation, min_size / 2), _find_peak_runs(-deviation, min_size / 2)]
    )
    run_rows = np.minimum(starts[:, None] + np.arange(max_rows), ends[:, None] - 1)
    peak = np.abs(deviation[run_rows]).max(1)
    edge_steps = np.concatenate([[np.inf], step_sizes, [np.inf]])
    is_abrupt = np.minimum(edge_steps[starts], edge_steps[ends]) > np.maximum(
        MIN_EDGE_FRACTION * peak, min_size / 2
    )
    kept = (ends - starts <= max_rows) & (peak > min_size) & is_abrupt
    starts, ends, peak = starts[kept], ends[kept], peak[kept]
    if not len(starts):
        return starts, ends
    # Noise grows with the local variability and, in many analysers, with the reading.
    local_steps = step_sizes.take(
        starts[:, None] + np.arange(-15 - max_rows, 15 + 2 * max_rows), mode="wrap"
    )
    median_level = np.median(subsample_finite(baseline))
    noise_scale = np.clip(baseline[starts] / median_level, 1, 5) if median_level > 0 else 1
    kept = peak > noise_multiple * np.maximum(
        np.quantile(local_steps, 0.7, axis=1) / GAUSSIAN_STEP_Q70, noise * noise_scale
    )
    return starts[kept], ends[kept]


def _find_peak_runs(deviation: Array, threshold: float) -> tuple[Array, Array]:
    """Return the runs of `deviation` above `threshold`, without small adjacent deviations."""
    is_above = deviation > threshold
    starts, ends = find_runs(is_above)
    rows = expand_runs(starts, ends)
    peaks = np.maximum.reduceat(deviation, starts) if len(starts) else deviation[:0]
    is_above[rows] = deviation[rows] > MIN_PEAK_FRACTION * peaks.repeat(ends - starts)
    return find_runs(is_above)


def _estimate_noise_std(step_sizes: Array) -> float:
    """Estimate the noise standard deviation from the absolute first differences `step_sizes`."""
    subsample = subsample_finite(step_sizes)
    nonzero_steps = subsample[subsample > 0]
    if not len(nonzero_steps):
        return 0.0
    # A quantised or held tag is mostly constant, yet one typical step is not a spike.
    return float(max(np.quantile(subsample, 0.8) / GAUSSIAN_STEP_Q80, np.median(nonzero_steps) / 2))
