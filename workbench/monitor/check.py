"""Checks later running against a revision."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.cleaning.settings import CleanSettings
from workbench.data.tags import Tags
from workbench.data.timeline import has_timestamps, to_seconds
from workbench.monitor.blocks import Blocks, average_blocks, compute_changes
from workbench.monitor.cleaning import clean_later_rows
from workbench.monitor.delivery import list_unread_conditions, measure_deliveries
from workbench.monitor.departures import find_departures, mask_excused_offsets
from workbench.monitor.result import SECONDS_PER_DAY, Departure, Monitoring
from workbench.monitor.revision import Revision
from workbench.monitor.settings import MonitorSettings


def select_period(
    rows: pd.DataFrame, revision: Revision, settings: MonitorSettings
) -> pd.DataFrame:
    """Return the `rows` between the days in `settings`, or by default those since the issue.

    A revision that is dated after all the rows, or is a draft, counts from its baseline's end.
    Rows with no timestamps are never later.
    """
    if not has_timestamps(rows.index):
        return rows[:0].set_axis(pd.DatetimeIndex([]))
    if settings.end:
        rows = rows[rows.index < pd.Timestamp(settings.end) + pd.Timedelta(days=1)]
    if settings.start:
        return rows[rows.index >= pd.Timestamp(settings.start)]
    if revision.baseline_end:
        rows = rows[rows.index > revision.baseline_end]
    is_after_issue = rows.index >= pd.Timestamp(revision.date or pd.Timestamp.min)
    return rows[is_after_issue] if is_after_issue.any() else rows


@limit_blas_threads()
def monitor_rows(
    rows: pd.DataFrame,
    revision: Revision,
    tags: Tags,
    cleaning: CleanSettings,
    is_simulated: bool = False,
    progress: Progress = SILENT,
) -> Monitoring:
    """Check the measured `rows`, in time order, against `revision`.

    The study's present `tags` and `cleaning` settings say which readings are valid.
    """
    values = clean_later_rows(rows, revision, tags, cleaning, progress.subprogress(0, 0.4))
    blocks = average_blocks(values, revision, progress.subprogress(0.4, 0.5))
    tolerances = blocks.select_per_block(revision, "tolerances")
    offsets = mask_excused_offsets(blocks.offsets, tolerances, blocks.is_covered, blocks.hours)
    if revision.kind == "recommendation":  # Unlike a curve, it has no end values to hold.
        offsets[~blocks.is_covered] = np.nan
    # A set-point is taken to stay where it was while its reading is missing.
    held = pd.DataFrame(offsets).ffill().to_numpy()
    is_unread = np.isnan(blocks.offsets) & blocks.is_covered[:, None]
    parts = compute_changes(blocks, np.where(is_unread, held, offsets), revision)
    issued_offsets = np.where(blocks.select_per_block(revision, "is_issued"), offsets, np.nan)
    departures = _describe_departures(blocks, issued_offsets, tolerances, parts, revision)
    changes = parts.sum(1)
    return Monitoring(
        revision=revision,
        is_simulated=is_simulated,
        days=np.unique(to_seconds(values.index) // SECONDS_PER_DAY) * SECONDS_PER_DAY,
        times=blocks.times,
        hours=blocks.hours,
        loads=blocks.loads,
        set_indices=blocks.set_indices,
        is_covered=blocks.is_covered,
        offsets=offsets.astype(np.float32),
        changes=changes,
        departures=tuple(
            sorted(
                departures, key=lambda each: -each.hours * each.changes @ revision.objective_scales
            )
        ),
        deliveries=measure_deliveries(blocks, changes, revision, progress.subprogress(0.5, 1)),
        unread_conditions=tuple(list_unread_conditions(blocks, revision)),
        hours_past_limit=_count_hours_past_limits(blocks, revision),
    )


def _describe_departures(
    blocks: Blocks, offsets: Array, tolerances: Array, parts: Array, revision: Revision
) -> Iterator[Departure]:
    """Yield the departures in `offsets`, priced by `parts` [block, set-point, output]."""
    for departure in find_departures(offsets / tolerances, blocks.hours):
        index, last = departure.setpoint_index, departure.stop - 1
        read = np.flatnonzero(np.isfinite(offsets[:, index]))
        rows = read[(read >= departure.start) & (read <= last)]
        hours = blocks.hours[rows]
        yield Departure(
            setpoint=revision.setpoints[index],
            start=blocks.times[departure.start],
            end=blocks.times[last] + 3600 * blocks.hours[last],
            is_from_start=bool(departure.start == read[0]),
            is_ongoing=departure.is_ongoing,
            hours=hours.sum(),
            offset=hours @ offsets[rows, index] / hours.sum(),
            changes=hours @ parts[rows, index] / hours.sum(),
        )


def _count_hours_past_limits(blocks: Blocks, revision: Revision) -> dict[str, float]:
    hours = {}
    for name in revision.outputs:
        low, high = np.array([revision.tags[name].min, revision.tags[name].max], float)
        means = blocks.means[name].to_numpy()
        hours[name] = float(blocks.hours @ ((means < low) | (means > high)))
    return {name: total for name, total in hours.items() if total}
