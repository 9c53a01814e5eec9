"""The result of checking later running against a revision."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from workbench.core.records import Array, Record
from workbench.monitor.revision import Revision

#: Of the intervals, in per cent, as in the trial check.
CONFIDENCE, CONFIDENCE_Z_SCORE = 95.0, 1.96
SECONDS_PER_DAY = 86_400


class Estimate(Record):
    """A value, and the half-width of its interval."""

    value: float
    margin: float

    @property
    def is_significant(self) -> bool:
        return abs(self.value) > self.margin


class Delivery(Record):
    """One output's changes from the baseline, as means over the covered hours.

    `delivered` is the sum of `promised`, `not_followed` and `plant_change`.
    """

    #: The promise, restated for the loads of the period.
    promised: float
    not_followed: float
    #: None if the periods cannot be compared, for the reason in `warning`.
    plant_change: Estimate | None
    delivered: Estimate | None
    warning: str
    #: Over the last days of a long period.
    recent_plant_change: Estimate | None


class Departure(Record):
    """A sustained or recurring departure of one set-point from its curve."""

    setpoint: str
    #: In epoch seconds. It may have started earlier if `is_from_start`.
    start: float
    end: float
    is_from_start: bool
    is_ongoing: bool
    #: Its running hours, and the means over them of its offset and of each output's change.
    hours: float
    offset: float
    changes: Array


class Monitoring(Record):
    revision: Revision
    is_simulated: bool
    #: The days that have rows, running or not, as epoch seconds at midnight.
    days: Array
    #: Per block of running: see `blocks.Blocks`.
    times: Array
    hours: Array
    loads: Array
    set_indices: Array
    is_covered: Array
    #: As [block, set-point]: the offset from the curve, NaN where it is not assessed.
    offsets: Array
    #: The predicted effect of being off the curves, as [block, output].
    changes: Array
    #: The costliest first.
    departures: tuple[Departure, ...]
    deliveries: dict[str, Delivery]
    #: The conditions that the periods could not be made equal in.
    unread_conditions: tuple[str, ...]
    #: For each output that passed a limit, the running hours in which it did.
    hours_past_limit: dict[str, float]

    @property
    def is_on_curve(self) -> Array:
        """As [block, set-point]; False where the set-point is not assessed."""
        tolerances = np.array([each.tolerances for each in self.revision.sets])[self.set_indices]
        return np.abs(self.offsets) <= tolerances

    @property
    def day_indices(self) -> Array:
        """Each block's index in `days`."""
        return np.searchsorted(self.days, self.times, "right") - 1

    def label_shifts(self, shift_starts: Sequence[int]) -> Array:
        """Return each block's index in `shift_starts`, which are ascending hours of the day."""
        hours_of_day = self.times % SECONDS_PER_DAY / 3600
        return (np.searchsorted(shift_starts, hours_of_day, "right") - 1) % len(shift_starts)

    def compute_adherence(self, labels: Array | None = None, group_count: int = 1) -> Array:
        """Return the fraction of assessed hours on the curve, as [group, set-point].

        `labels` gives each block's group. The fraction is NaN where no hours are assessed.
        """
        on_curve = np.where(np.isnan(self.offsets), np.nan, self.is_on_curve)
        return self.average_groups(on_curve, labels, group_count)

    def average_groups(
        self, values: Array, labels: Array | None = None, group_count: int = 1
    ) -> Array:
        """Return the hour-weighted means of the finite `values` [block, column] in each group."""
        labels = np.zeros(len(values), int) if labels is None else labels
        totals, hours = np.zeros((2, group_count, values.shape[1]))
        np.add.at(totals, labels, np.nan_to_num(values) * self.hours[:, None])
        np.add.at(hours, labels, np.isfinite(values) * self.hours[:, None])
        return totals / np.where(hours > 0, hours, np.nan)

    def to_daily_frame(self) -> pd.DataFrame:
        """Return a row per day: `Time`, `<set-point> adherence` and `<target> lost`."""
        revision, groups = self.revision, (self.day_indices, len(self.days))
        adherence = self.compute_adherence(*groups)
        lost = self.average_groups(self.changes * revision.worsening_signs, *groups) + 0
        return pd.DataFrame(
            {"Time": pd.to_datetime(self.days, unit="s")}
            | {f"{name} adherence": adherence[:, i] for i, name in enumerate(revision.setpoints)}
            | {f"{name} lost": lost[:, revision.outputs.index(name)] for name in revision.targets}
        )
