"""Settings of the repeatable, user-defined cleaning rules."""

from datetime import time
from typing import Literal, Self

from pydantic import model_validator

from workbench.core.settings import Settings, setting
from workbench.data.period import Period

MINUTES_PER_DAY = 1440
RangeAction = Literal["remove", "clip"]


class OutlierRule(Settings):
    method: Literal["z-score", "robust z-score", "iqr"] = setting(
        "robust z-score",
        "Method",
        "Distance from the mean in standard deviations, from the median in scaled median absolute "
        "deviations, or beyond the quartiles in interquartile ranges.",
        choices={"z-score": "Z-score", "robust z-score": "Robust Z-score", "iqr": "IQR"},
    )
    limit: float | None = setting(
        None,
        "Limit",
        "The greatest distance kept. The default is 3 for Z-score, 3.5 for robust Z-score and 1.5 "
        "for IQR.",
        blank="default",
        gt=0,
        le=1000,
    )
    action: RangeAction = setting("remove", "Action", "Mask the reading, or move it to the limit.")
    tags: tuple[str, ...] = setting(
        (), "Tags", "The tags to test.", blank="targets and responses", tags=()
    )


class Exclusion(Period):
    tags: tuple[str, ...] = setting((), "Tags", "The tags to mask.", blank="all", tags=())
    note: str = setting("", "Note", "Why the period is excluded. The report prints it.")


class Calibration(Settings):
    tags: tuple[str, ...] = setting(
        (), "Analysers", "The tags that are checked.", blank="targets and responses", tags=()
    )
    status_tag: str | None = setting(
        None, "Status tag", "A tag that tells when a check is running.", tags=()
    )
    status_normal: float = setting(
        0.0, "Normal status", "What the status tag reads while the analyser is measuring."
    )
    daily_at: time | None = setting(
        None, "Daily at", "When the daily check starts on the file's clock, such as 06:00."
    )
    minutes: float = setting(
        15.0, "Length", "How long the daily check takes.", unit="min", gt=0, lt=MINUTES_PER_DAY
    )
    recovery_minutes: float = setting(
        0.0, "Recovery", "Also masked after each check.", unit="min", ge=0, le=MINUTES_PER_DAY
    )

    @model_validator(mode="after")
    def _validate_trigger(self) -> Self:
        if self.status_tag is None and self.daily_at is None:
            raise ValueError(
                "a calibration needs a status tag or a daily time. Set status_tag or daily_at."
            )
        return self


class SteadyTag(Settings):
    tag: str = setting(..., "Tag", "A key tag, such as load.", tags=())
    band: float | None = setting(
        None,
        "Band",
        "The most that its highest and lowest readings in a window may differ, in its own unit.",
        blank="5 % of its range",
        ge=0,
    )


class ProbeGroup(Settings):
    tag: str = setting(..., "Tag", "The probe whose name and role the average takes.", tags=())
    others: tuple[str, ...] = setting(
        ..., "Averaged with", "The other probes. They need no role.", tags=(), min_length=1
    )
    tolerance: float | None = setting(
        None,
        "Tolerance",
        "A probe is dropped while it is further than this from the group's median, apart from "
        "its usual offset.",
        blank="any",
        gt=0,
    )
