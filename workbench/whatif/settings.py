"""Named scenarios."""

import unicodedata
from typing import Annotated, Self

from pydantic import Field, model_validator

from workbench.core.settings import Settings, setting

MAX_SCENARIOS, MAX_NAME_LENGTH, MAX_ABS_VALUE = 50, 60, 10**12
#: Headings that a sheet of scenarios uses for other things, so no scenario may take them.
PRESENT_HEADING, BASELINE_PREFIX = "Present", "Start of "
NOTE_HEADINGS = ("description", "note", "notes", "comment", "comments", "remarks")
RESERVED_HEADINGS = ("tag", "unit", "units", *NOTE_HEADINGS)
#: What follows an output's name in the rows of results, which are written but never read.
RESULT_SUFFIXES = ("predicted", "change", "change low", "change high")
VIOLATIONS_LABEL = "Limits broken"

BoundedValue = Annotated[float, Field(ge=-MAX_ABS_VALUE, le=MAX_ABS_VALUE)]


class Scenario(Settings):
    values: dict[str, BoundedValue] = setting(
        {}, "Scenario values", "The conditions and set-points that it changes.", tags=()
    )
    follow: bool = setting(
        True,
        "Follow the schedule",
        "If it changes a condition, the set-points that it does not name follow their schedules.",
    )
    start: dict[str, BoundedValue] = setting(
        {},
        "Start",
        "The conditions and set-points that it starts from. The window records them all. Any that "
        "are left out come from the study's operating point.",
    )


class WhatIfSettings(Settings):
    scenarios: dict[str, Scenario] = setting(
        {}, "Scenarios", "Cases to compare, by name.", in_form=False
    )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if len(self.scenarios) > MAX_SCENARIOS:
            raise ValueError(f"A study holds at most {MAX_SCENARIOS} scenarios. Delete some.")
        taken = {*RESERVED_HEADINGS, PRESENT_HEADING.casefold()}
        for name in self.scenarios:
            if not name.strip() or len(name) > MAX_NAME_LENGTH:
                raise ValueError(f"Give each scenario a name of 1 to {MAX_NAME_LENGTH} characters.")
            key = normalise_name(name)
            if key in taken or key.startswith(BASELINE_PREFIX.casefold()):
                raise ValueError(f'The name "{name}" is taken. Give the scenario another.')
            taken.add(key)
        return self

    def add_scenarios(self, scenarios: dict[str, Scenario]) -> Self:
        """Return a copy with `scenarios` added. An existing name keeps its position."""
        existing_names = {normalise_name(name): name for name in self.scenarios}
        saved = {
            existing_names.get(normalise_name(name), name): scenario
            for name, scenario in scenarios.items()
        }
        return self.changed(scenarios=self.scenarios | saved)


def normalise_name(name: str) -> str:
    """Return `name` with its case, spacing and Unicode form normalised."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
