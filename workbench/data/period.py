"""A user-defined range of timestamps or row numbers."""

import re
from datetime import date
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, NaiveDatetime, field_validator, model_validator

from workbench.core.settings import Settings, setting


def _parse_row_number(value: Any) -> Any:
    """Convert decimal text to `int`, which pydantic would otherwise parse as epoch seconds."""
    return int(value) if isinstance(value, str) and value.isdecimal() else value


#: A timestamp, or a 1-based row number.
TimestampOrRow = Annotated[NaiveDatetime | int, BeforeValidator(_parse_row_number)]


class Period(Settings):
    start: TimestampOrRow = setting(
        ...,
        "From",
        "A time such as 2026-03-01 06:00, or a row number if the data has no timestamps.",
    )
    end: TimestampOrRow = setting(
        ..., "To", "The last time or row. A date alone includes that whole day."
    )

    @field_validator("end", mode="before")
    @classmethod
    def _extend_to_end_of_day(cls, end: Any) -> Any:
        is_date = isinstance(end, str | date) and re.fullmatch(r"\d{4}-\d\d-\d\d", str(end))
        return f"{end} 23:59:59" if is_date else end

    @model_validator(mode="after")
    def _validate_order(self) -> Self:
        if isinstance(self.start, int) != isinstance(self.end, int):
            raise ValueError("give two times or two row numbers, not one of each.")
        if self.start > self.end:  # type: ignore[operator]
            raise ValueError(f"the start ({self.start}) is after the end ({self.end}). Swap them.")
        return self

    def __str__(self) -> str:
        if isinstance(self.start, int):
            return f"rows {self.start:,} to {self.end:,}"
        return f"{self.start:%Y-%m-%d %H:%M} to {self.end:%Y-%m-%d %H:%M}"
