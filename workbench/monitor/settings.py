"""The settings of the Monitor step, and the details under which a revision is issued."""

import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from workbench.core.settings import Settings, setting

RevisionKind = Literal["curves", "recommendation"]


class IssueSettings(Settings):
    kind: RevisionKind = setting(
        "curves",
        "Issue",
        "The set-point curves, or the Optimise step's recommendation for one operating point.",
        choices={"curves": "The curves", "recommendation": "The recommendation"},
    )
    name: str = setting(..., "Name", 'Such as "Spring tune-up".', max_length=80)
    date: datetime.date = setting(..., "Date", "The day of issue, such as 2026-04-05.")
    author: str = setting("", "Author", "Who issues it.", max_length=80)

    @field_validator("name")
    @classmethod
    def _require_name(cls, name: str) -> str:
        if not name.strip():
            raise ValueError('it is empty. Give the revision a name, such as "Spring tune-up".')
        return name.strip()


class MonitorSettings(Settings):
    revision: int | None = setting(
        None,
        "Revision",
        "The number of the issued revision to check against. With none issued, the present "
        "curves are used.",
        blank="the latest",
        ge=1,
    )
    start: datetime.date | None = setting(
        None,
        "First day",
        "The first day to check, such as 2026-05-01. Set it to report on one month.",
        blank="since the issue",
    )
    end: datetime.date | None = setting(
        None, "Last day", "The last day to check.", blank="the latest"
    )
    shift_starts: tuple[Annotated[int, Field(ge=0, le=23)], ...] = setting(
        (6, 14, 22),
        "Shifts start at",
        "The hour at which each shift starts, such as 7; 19.",
        unit="h",
        min_length=1,
    )
    simulate: bool = setting(
        False,
        "Simulated follow-up month",
        "For the coal sample: check a simulated month in which operators follow the curves and "
        "then backslide. It has no effect on a study of files.",
        in_form=False,
    )

    @field_validator("shift_starts")
    @classmethod
    def _sort_shift_starts(cls, hours: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(hours)))

    @model_validator(mode="after")
    def _validate_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"the first day ({self.start}) is after the last ({self.end}).")
        return self

    def drop_display_settings(self) -> MonitorSettings:
        """Return a copy with only the period, for the result key."""
        return MonitorSettings(start=self.start, end=self.end)
