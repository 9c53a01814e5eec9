"""The settings of the Curves step."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from workbench.core.settings import Settings, setting

MAX_BREAKPOINTS, MAX_MILLS = 21, 24


class CurveSettings(Settings):
    load: str | None = setting(
        None,
        "Load tag",
        "The condition on the X axis of the curves. It is found by its quantity, or else as the "
        "condition that the other tags follow most.",
        blank="automatic",
        tags=("condition",),
    )
    breakpoints: tuple[Annotated[float, Field(ge=-1e12, le=1e12)], ...] = setting(
        (),
        "Breakpoints",
        "The loads at which the curves may bend, such as 330; 400; 500; 660. Left empty, they are "
        "round numbers over the range that was run.",
        blank="automatic",
        max_length=MAX_BREAKPOINTS,
    )
    per: Literal["plant", "state", "mills"] = setting(
        "plant",
        "One set for",
        "One set of curves for all running, or a set for each process state, or for each "
        "combination of mills in service.",
        choices={"plant": "The whole plant", "state": "Each state", "mills": "Each mill pattern"},
    )
    mills: tuple[str, ...] = setting(
        (),
        "Mill tags",
        "An on/off or flow tag for each mill, for sets by mill pattern. With none chosen, every "
        "input that is sometimes shut off is used.",
        tags=("condition", "adjustable"),
        max_length=MAX_MILLS,
    )
    hours_per_year: float = setting(
        8000.0,
        "Running hours a year",
        "They are shared among the loads as in the history, to give the year's gain.",
        gt=0,
        le=8784,
    )
    least_hours: float = setting(
        12.0,
        "Minimum hours of data",
        "A breakpoint with less data behind it keeps the present curve. Where the data has no "
        "timestamps, this counts rows.",
        ge=0,
        le=100_000,
        expert=True,
    )
    smoothing: float = setting(
        1.0,
        "Smoothing",
        "How strongly the change from the present curve is smoothed. At 0, each breakpoint "
        "takes its own best value.",
        ge=0,
        le=100,
        expert=True,
    )

    @field_validator("breakpoints")
    @classmethod
    def _sort_breakpoints(cls, breakpoints: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(breakpoints)) == 1:
            raise ValueError(
                f"a curve needs two different loads, but there is only {breakpoints[0]:g}. "
                "Add one, or leave this empty."
            )
        return tuple(sorted(set(breakpoints)))

    def drop_display_settings(self) -> Self:
        """Return a copy without the settings that do not affect the curves, for the result key."""
        return self.changed(hours_per_year=1, mills=self.mills if self.per == "mills" else ())
