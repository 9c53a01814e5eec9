"""The result of a trial check."""

from workbench.core.records import Array, Record

#: Where a row or a block lies.
OUTSIDE, BEFORE, AFTER = 0, 1, 2
#: Below this overlap in a condition, the adjustment for it is mostly extrapolation.
MIN_OVERLAP = 0.2
#: A set-point has changed if it moved by more than its residual standard deviation.
MIN_EFFECT_SIZE = 1


class OutputChange(Record):
    """One output's change: after minus before."""

    before: float
    after: float
    rows_before: int
    rows_after: int
    #: At equal conditions, with its interval. All are NaN where there are too few readings.
    change: float
    low: float
    high: float
    #: Why no verdict can be given, whatever the interval.
    warning: str = ""
    #: Each block's midpoint in seconds, its side, and its average adjusted to the after side's
    #: conditions.
    times: Array
    sides: Array
    adjusted_averages: Array

    @property
    def is_significant(self) -> bool:
        """Whether the interval excludes zero, with no warning against it."""
        return not self.warning and (self.low > 0 or self.high < 0)


class ConditionComparison(Record):
    before: float
    after: float
    #: The larger fraction of either side's rows that lie within the other side's range.
    overlap: float


class SetpointChange(Record):
    """One adjustable tag."""

    before: float
    after: float
    #: At equal conditions, so that following its load curve is no move.
    change: float
    #: The change divided by the tag's residual standard deviation within the periods.
    effect_size: float

    @property
    def is_significant(self) -> bool:
        return self.effect_size > MIN_EFFECT_SIZE


class Trial(Record):
    changes: dict[str, OutputChange]
    conditions: dict[str, ConditionComparison]
    setpoint_changes: dict[str, SetpointChange]
    #: The usable rows outside the periods, for each row inside them.
    history_ratio: float

    @property
    def changed_setpoints(self) -> list[str]:
        """The set-points that clearly differed between the sides."""
        return [name for name, change in self.setpoint_changes.items() if change.is_significant]

    @property
    def poorly_overlapping_conditions(self) -> list[str]:
        """The conditions whose overlap is below `MIN_OVERLAP`."""
        return [
            name for name, condition in self.conditions.items() if condition.overlap < MIN_OVERLAP
        ]
