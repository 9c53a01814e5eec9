"""Measures what the plant delivered against the promise, by the trial check's method."""

import numpy as np
import pandas as pd

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.effects import INTERVAL_Z_SCORE
from workbench.monitor.blocks import Blocks, correct_to_curves
from workbench.monitor.result import (
    CONFIDENCE,
    CONFIDENCE_Z_SCORE,
    SECONDS_PER_DAY,
    Delivery,
    Estimate,
)
from workbench.monitor.revision import Revision
from workbench.trial.change import estimate_change
from workbench.trial.result import AFTER, BEFORE, OUTSIDE

#: A condition that is read in less than this fraction of the hours is not adjusted for.
MIN_CONDITION_COVERAGE = 0.5
#: A change late in a long period would be diluted, so its last days are also compared alone.
RECENT_DAYS, MIN_PERIOD_DAYS = 14, 21
#: To a trial, slower drift is noise. To the monitor, it is the change in the plant that it seeks.
MAX_DRIFT_SECONDS = 10 * SECONDS_PER_DAY


def list_unread_conditions(blocks: Blocks, revision: Revision) -> list[str]:
    """Return the conditions of `revision` that too few of `blocks` have readings of."""
    counts = blocks.means.reindex(columns=list(revision.conditions)).count()
    return list(counts.index[counts < MIN_CONDITION_COVERAGE * len(blocks.times)])


def measure_deliveries(
    blocks: Blocks, changes: Array, revision: Revision, progress: Progress
) -> dict[str, Delivery]:
    """Compare each output in the covered `blocks` with the baseline of `revision`.

    `changes` [block, output] is the predicted effect of being off the curves. It is removed from
    both periods before they are compared, so the difference is the plant's own.
    """
    if not (hours := blocks.hours * blocks.is_covered).any():
        return {}
    promised = np.zeros(changes.shape)
    for index, issued_set in enumerate(revision.sets):
        rows = blocks.set_indices == index
        promised[rows] = (
            -issued_set.compute_weights(blocks.loads[rows]) @ issued_set.baseline_excess
        )
    later = correct_to_curves(blocks, changes, revision)
    unread = list_unread_conditions(blocks, revision)
    conditions = [name for name in revision.conditions if name not in unread]
    table, sides = later, np.full(len(later), AFTER)
    if revision.baseline_start:
        earlier = revision.history[revision.history.index < later.index[0]]
        is_baseline = earlier.index >= pd.Timestamp(revision.baseline_start).floor("h")
        table = pd.concat([earlier, later])
        sides = np.append(np.where(is_baseline, BEFORE, OUTSIDE), sides)
    table = table.reindex(columns=[*conditions, *revision.outputs])
    age = (table.index[-1] - table.index) / pd.Timedelta(days=1)
    recent_sides = np.where((sides == AFTER) & (age >= RECENT_DAYS), OUTSIDE, sides)
    is_long = bool(age[sides == AFTER].max() >= MIN_PERIOD_DAYS)

    deliveries = {}
    for index, subprogress in progress.track_items(range(len(revision.outputs))):
        name, promise = revision.outputs[index], revision.promises[revision.outputs[index]]
        promise_margin = CONFIDENCE_Z_SCORE * (promise.high - promise.low) / 2 / INTERVAL_Z_SCORE
        whole, *recent = (
            estimate_change(
                table[name], table[conditions], labels, CONFIDENCE, subprogress, MAX_DRIFT_SECONDS
            )
            for labels in [sides, *[recent_sides] * (is_long and name in revision.targets)]
        )
        # The baseline was corrected with the promise, so the plant's change inherits its error.
        plant_changes = [
            Estimate(value=each.change, margin=np.hypot(each.high - each.change, promise_margin))
            for each in (whole, *recent)
            if not each.warning
        ]
        mean_promised, mean_change = (
            hours @ x[:, index] / hours.sum() for x in (promised, changes)
        )
        is_measured = not whole.warning
        deliveries[name] = Delivery(
            promised=mean_promised,
            not_followed=mean_change,
            plant_change=plant_changes[0] if is_measured else None,
            recent_plant_change=plant_changes[1] if is_measured and plant_changes[1:] else None,
            delivered=Estimate(
                value=mean_promised + mean_change + whole.change, margin=whole.high - whole.change
            )
            if is_measured
            else None,
            warning=whole.warning,
        )
    return deliveries
