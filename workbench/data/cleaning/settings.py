"""Cleaning settings. Without timestamps, a row counts as one minute."""

from typing import Annotated

from pydantic import Field

from workbench.core.settings import Settings, setting
from workbench.data.cleaning.rules import (
    MINUTES_PER_DAY,
    Calibration,
    Exclusion,
    OutlierRule,
    ProbeGroup,
    RangeAction,
    SteadyTag,
)
from workbench.data.tags import OUTPUT_ROLES


class CleanSettings(Settings):
    find_spikes: bool = setting(
        True, "Mask spikes", "Short excursions that no other tag corroborates."
    )
    find_frozen: bool = setting(
        True,
        "Mask frozen sensors",
        "A reading that stays exactly the same for far longer than is usual for its tag. "
        "Adjustable tags are exempt.",
    )
    find_sentinels: bool = setting(
        True,
        "Mask error codes",
        "Codes such as -9999 or 32767, far from a tag's real readings, and slipped decimal points.",
    )
    find_outages: bool = setting(
        True,
        "Mask unit-off periods",
        "Found where the load or firing rate is near zero, or where inputs and targets fall to "
        "zero together, unless a running tag is given.",
    )
    find_analyser_faults: bool = setting(
        True,
        "Mask analyser faults",
        "Zeros, air and calibration gas in an analyser while the unit runs.",
    )
    find_lags: bool = setting(
        True, "Find analyser lags", "Shift each output back to the inputs that caused it."
    )
    lags: dict[str, Annotated[float, Field(ge=0, le=7 * MINUTES_PER_DAY)]] = setting(
        {},
        "Manual lags",
        "Minutes by tag, used instead of the estimated lag.",
        unit="min",
        tags=OUTPUT_ROLES,
        in_form=False,
    )
    fill_minutes: float = setting(
        0.0,
        "Fill gaps up to",
        "Fill missing or faulty readings up to this duration: set-points and on/off tags hold "
        "their last value, and other tags are interpolated. 0 fills nothing.",
        unit="min",
        ge=0,
        le=7 * MINUTES_PER_DAY,
    )
    outliers: tuple[OutlierRule, ...] = setting(
        (),
        "Z-score and IQR rules",
        "These judge a reading against the whole history, so they also remove real low-load "
        "running and real excursions. Check the trend afterwards. They apply to the targets and "
        "responses unless tags are ticked.",
    )
    exclusions: tuple[Exclusion, ...] = setting(
        (),
        "Excluded periods",
        "Periods masked manually, in all tags unless some are ticked. Shift and drag on the trend "
        "adds one.",
    )
    calibrations: tuple[Calibration, ...] = setting(
        (),
        "Calibration windows",
        "Zero and span checks, by status tag or by time of day. They apply to the targets and "
        "responses unless tags are ticked.",
    )
    steady: tuple[SteadyTag, ...] = setting(
        (),
        "Keep only steady running of",
        "A row is kept if each of these tags stayed within its band over the window before it.",
    )
    probes: tuple[ProbeGroup, ...] = setting(
        (),
        "Redundant probes",
        "Each probe is cleaned alone, then the valid ones are averaged. Usual offsets are "
        "allowed for, so the average does not jump when one drops out.",
    )
    out_of_range: RangeAction = setting(
        "remove",
        "Outside valid range",
        "Mask a reading outside its tag's valid range, or move it to the limit.",
        expert=True,
    )
    running_tag: str | None = setting(
        None,
        "Running tag",
        "A tag, such as load or a flame signal, that tells when the unit is on.",
        blank="automatic",
        tags=(),
        expert=True,
    )
    running_above: float = setting(
        0.0, "Running above", "The unit is off while the running tag is no higher.", expert=True
    )
    start_up_minutes: float = setting(
        0.0, "Start-up", "Also masked after each unit-off period.",
        unit="min", ge=0, le=7 * MINUTES_PER_DAY, expert=True,
    )  # fmt: skip
    steady_minutes: float = setting(
        20.0, "Steady window", "How long the key tags must have stayed within their bands.",
        unit="min", gt=0, le=MINUTES_PER_DAY, expert=True,
    )  # fmt: skip
    hold_off_minutes: float = setting(
        30.0, "Hold-off", "How long running is unsteady after a mill or burner switches.",
        unit="min", ge=0, le=MINUTES_PER_DAY, expert=True,
    )  # fmt: skip
    spike_limit: float = setting(
        6.0, "Spike size", "How far a spike must deviate from the readings around it.",
        unit="× noise", ge=2, le=1000, expert=True,
    )  # fmt: skip
    spike_rows: int | None = setting(
        None, "Longest spike", "A longer excursion is real. Automatic is 5 rows or 40 minutes, "
        "whichever is shorter.", unit="rows", blank="automatic", ge=1, le=100, expert=True,
    )  # fmt: skip
    frozen_minutes: float = setting(
        10.0, "Shortest freeze", "A reading held for less time than this is never frozen.",
        unit="min", gt=0, le=30 * MINUTES_PER_DAY, expert=True,
    )  # fmt: skip
    longest_lag_minutes: float | None = setting(
        None, "Longest lag", "How far to search. Automatic is 24 rows, but from one to four "
        "hours.", unit="min", blank="automatic", gt=0, le=7 * MINUTES_PER_DAY, expert=True,
    )  # fmt: skip
    sentinels: tuple[float, ...] = setting(
        (), "More error codes", "Values that always mean no reading, in any tag.", expert=True
    )
    switches: tuple[str, ...] = setting(
        (),
        "Mills and burners",
        "Status or flow tags whose starts and stops begin a hold-off.",
        tags=(),
        expert=True,
    )
    trusted: tuple[str, ...] = setting(
        (),
        "Trusted tags",
        "Never searched for spikes, freezes, analyser faults, impossible readings or error codes.",
        tags=(),
        expert=True,
    )
