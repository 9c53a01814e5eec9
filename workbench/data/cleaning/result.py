"""The result of cleaning."""

from enum import IntEnum
from typing import Literal

from workbench.core.records import Array, Frame, Record


class MaskReason(IntEnum):
    """Why a reading is masked. Projects store the values, so they must never change."""

    GOOD = 0
    EXCLUDED = 1
    UNIT_OFF = 2
    MISSING = 3
    SENTINEL = 4
    CALIBRATION = 5
    RANGE = 6
    FROZEN = 7
    SPIKE = 8
    PROBE = 9
    Z_SCORE = 10
    ROBUST_Z_SCORE = 11
    IQR = 12
    UNSTEADY = 13
    LAG = 14
    ANALYSER_FAULT = 15
    DECIMAL_SLIP = 16
    IMPOSSIBLE = 17

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    MaskReason.GOOD: "Good",
    MaskReason.EXCLUDED: "Excluded manually",
    MaskReason.UNIT_OFF: "Unit off",
    MaskReason.MISSING: "No reading",
    MaskReason.SENTINEL: "Error code",
    MaskReason.CALIBRATION: "Calibration",
    MaskReason.RANGE: "Outside valid range",
    MaskReason.FROZEN: "Frozen",
    MaskReason.SPIKE: "Spike",
    MaskReason.PROBE: "Probes disagree",
    MaskReason.Z_SCORE: "Z-score",
    MaskReason.ROBUST_Z_SCORE: "Robust Z-score",
    MaskReason.IQR: "IQR",
    MaskReason.UNSTEADY: "Not steady",
    MaskReason.LAG: "No reading one lag later",
    MaskReason.ANALYSER_FAULT: "Analyser fault",
    MaskReason.DECIMAL_SLIP: "Slipped decimal point",
    MaskReason.IMPOSSIBLE: "Physically impossible",
}


LagSource = Literal["found", "not identifiable", "set by hand", "turned off"]


class AnalyserLag(Record):
    """One output's delay. Without timestamps, minutes are rows."""

    #: The shift that was applied.
    minutes: float
    #: None if the correlation has no significant peak.
    estimated_minutes: float | None
    source: LagSource
    #: The candidate lags, and the correlation of input and output changes at each.
    candidate_lags: Array
    correlation: Array


class RuleLoss(Record):
    """The readings and rows that one rule removed or repaired."""

    reason: MaskReason
    #: Readings masked, by tag.
    masked: dict[str, int]
    #: Readings that were clipped, filled or taken from other probes instead, by tag.
    repaired: dict[str, int]
    #: Incomplete rows that are not counted under a lower reason code.
    row_count: int


class CleanedData(Record):
    """The cleaned, lag-compensated table, and the reason for each masked reading."""

    #: The used tags on the raw data's index: NaN where masked, analysers shifted by their lag.
    values: Frame
    #: Each output's shift, to the nearest whole row.
    lag_rows: dict[str, int] = {}
    lags: dict[str, AnalyserLag] = {}
    #: A `MaskReason` for each reading, at the row where it was recorded, before the shift.
    reasons: Frame | None = None
    #: The used derived tags before their own rules and shift.
    calculated: Frame | None = None
    losses: list[RuleLoss] = []
    #: For each output, the number of rows that have it and every input.
    usable_rows: dict[str, int] = {}
