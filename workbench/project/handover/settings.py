"""What the engineer enters for the tune-up record. No result depends on it."""

import datetime
from typing import Any, Literal

from workbench.core.settings import Settings, setting
from workbench.data.period import Period

#: About ten pages.
MAX_TEXT_LENGTH = 40_000
MAX_PERIODS, MAX_FUELS = 100, 20


def declare_text(label: str, help: str) -> Any:
    """Declare free text of several paragraphs, which the Report panel edits in a box of its own."""
    return setting("", label, help, max_length=MAX_TEXT_LENGTH, in_form=False)


def _declare_reading(label: str, unit: str, maximum: float) -> Any:
    help = "A reading of your own, as from a portable analyser. It replaces the data's mean."
    return setting(None, label, help, unit=unit, blank="from the data", ge=0, le=maximum)


def _declare_tag(gas: str) -> Any:
    help = f"The {gas} analyser. Left empty, it is found by its quantity."
    return setting(None, f"{gas} tag", help, blank="automatic", tags=(), expert=True)


class ReadingSettings(Settings):
    periods: tuple[Period, ...] = setting(
        (),
        "Periods",
        "Steady running at full or usual load, whose readings and set-points are averaged. If "
        "neither side has periods or readings, those of the trial are used.",
        max_length=MAX_PERIODS,
    )
    load: str = setting(
        "", "Load", 'Such as "520 MW" or "high fire".', blank="from the data", max_length=40
    )
    co: float | None = _declare_reading("CO", "ppmv", 1_000_000)
    nox: float | None = _declare_reading("NOx", "ppmv", 1_000_000)
    o2: float | None = _declare_reading("O₂", "%", 21)


class FuelUse(Settings):
    name: str = setting(..., "Fuel", 'Such as "Natural gas".', min_length=1, max_length=80)
    amount: float = setting(..., "Amount", "Burnt in the 12 months before the tune-up.", ge=0)
    unit: str = setting(..., "Unit", "Such as t, m³ or MMBtu.", min_length=1, max_length=20)


class TuneUpSettings(Settings):
    date: datetime.date | None = setting(
        None, "Date", "The day of the tune-up, such as 2026-04-05."
    )
    load_level: Literal["full", "usual"] | None = setting(
        None,
        "Measured at",
        "The load at which both sets of readings were taken.",
        blank="not stated",
        choices={"full": "Full load", "usual": "Usual load"},
    )
    basis: Literal["dry", "wet"] | None = setting(
        None,
        "Basis",
        "Of every reading, before and after. It labels them, and converts nothing.",
        blank="as the units state",
    )
    as_found: ReadingSettings = setting(ReadingSettings(), "As found", "Before the tune-up.")
    as_left: ReadingSettings = setting(ReadingSettings(), "As left", "After the tune-up.")
    actions: str = declare_text(
        "Corrective actions", "What was inspected, cleaned, repaired or adjusted."
    )
    fuels: tuple[FuelUse, ...] = setting(
        (),
        "A year's fuel",
        "For a unit that can burn more than one fuel: each that it burnt.",
        max_length=MAX_FUELS,
    )
    co_tag: str | None = _declare_tag("CO")
    nox_tag: str | None = _declare_tag("NOx")
    o2_tag: str | None = _declare_tag("O₂")
