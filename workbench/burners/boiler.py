"""Boiler configuration: the burner wall, the fuels and the components of the heat rate."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, Self

from pydantic import model_validator

from workbench.core.errors import format_suggestion
from workbench.core.settings import Settings, setting

#: A fuel's bitmask has one bit per burner, and must fit an int64.
MAX_BURNERS = 60
MAX_FUELS = 6
HEAT_PER_KWH = {"kcal": 860.0, "kJ": 3600.0, "Btu": 3412.0}


class Valve(Settings):
    """The tags of one fuel's valve at one burner."""

    burner: str = setting(..., "Burner", "Its name on the wall.")
    tag: str = setting(..., "Tag", "Shows whether this fuel is on at this burner.", tags=())
    out_tag: str | None = setting(
        None, "Out-of-service tag", "Non-zero while the valve cannot be used.", tags=()
    )


class Fuel(Settings):
    """One fuel: its flow and calorific value, its flow limits and its valves."""

    name: str = setting(..., "Name", "Such as BFG.", min_length=1)
    flow: str = setting(..., "Flow", "The fuel's total flow to the boiler, per hour.", tags=())
    calorific_tag: str | None = setting(
        None, "Calorific value tag", "Heat per unit of fuel.", tags=(), blank="fixed value"
    )
    calorific_value: float | None = setting(
        None, "Fixed calorific value", "Used where there is no tag for it.", gt=0, le=1e9
    )
    most_flow: float | None = setting(
        None, "Maximum flow per burner", "Advice lights enough burners to stay below this. In the "
        "flow tag's unit.", blank="as recorded", gt=0, le=1e12,
    )  # fmt: skip
    least_flow: float | None = setting(
        None, "Minimum flow per burner", "Advice lights few enough burners to stay above this.",
        blank="as recorded", ge=0, le=1e12,
    )  # fmt: skip
    off_below: float | None = setting(
        None, "Off below", "With less flow than this, the fuel is off.",
        blank="2 % of full flow", ge=0, le=1e12, expert=True,
    )  # fmt: skip
    flow_factor: float = setting(
        1.0, "Flow factor", "Flow times calorific value times this is heat per hour: 1000 for a "
        "flow in thousands, 3600 for one per second.", gt=0, le=1e12, expert=True,
    )  # fmt: skip
    valves: tuple[Valve, ...] = setting(
        (), "Valves", "One for each burner that the fuel reaches.", in_form=False
    )

    @model_validator(mode="after")
    def _validate_fuel(self) -> Self:
        if (self.calorific_tag is None) == (self.calorific_value is None):
            raise ValueError(f"give {self.name} either a calorific value tag or a fixed value.")
        if self.most_flow and (self.least_flow or 0) > self.most_flow:
            raise ValueError(
                f"{self.name}'s minimum flow per burner (least_flow, {self.least_flow:g}) is above "
                f"its maximum (most_flow, {self.most_flow:g}). Correct one."
            )
        _require_unique(
            (valve.burner for valve in self.valves), f"{self.name} has two valves at burner"
        )
        return self

    def __str__(self) -> str:
        return f"{self.name}: {self.flow} × {self.calorific_tag or self.calorific_value}"


class Boiler(Settings):
    """The `[burners.boiler]` table of a study file."""

    wall: tuple[tuple[str, ...], ...] = setting(
        (), "Burner wall", "The burners' names, row by row from the top.", in_form=False
    )
    fuels: tuple[Fuel, ...] = setting(
        (), "Fuels", "One with no valves counts only towards the heat rate.", max_length=MAX_FUELS
    )
    never_together: tuple[tuple[str, ...], ...] = setting(
        (), "Fuels that may not share a burner", "Their names, such as COG; LDG."
    )
    output: str | None = setting(None, "Output", "Generator output.", unit="MW", tags=())
    heat_unit: Literal["kcal", "kJ", "Btu"] = setting(
        "kcal", "Heat unit", "That of the calorific values. Heat rates are in this per kWh.",
        choices={"kcal": "kcal", "kJ": "kJ"},
    )  # fmt: skip
    auxiliary: tuple[str, ...] = setting(
        (), "Auxiliary power", "These tags are added up.", unit="kW", tags=()
    )
    auxiliary_heat: float | None = setting(
        None, "Heat per auxiliary kWh", "What the unit's own electricity is charged at.",
        blank="2,230 kcal", ge=0, le=1e9,
    )  # fmt: skip
    cooling_water: str | None = setting(None, "Cooling-water flow", "Left out if none.", tags=())
    cooling_heat: float | None = setting(
        None, "Heat per unit of cooling flow", "The heat per hour that one unit of flow is "
        "charged at.", blank="140 × 2.5 × 60 kcal", ge=0, le=1e12,
    )  # fmt: skip
    conditions: tuple[str, ...] = setting(
        (), "Other conditions", "Other tags that move the heat rate, such as cooling-water "
        "temperature. Leave out what the pattern itself moves, such as O₂ or gas pressure.",
        tags=(), max_length=20,
    )  # fmt: skip
    oxygen: tuple[str, ...] = setting(
        (), "O₂ probes", "Those that have a reading are averaged.", tags=()
    )
    oxygen_low: float = setting(1.0, "O₂ band from", "Its lower limit.", unit="%", ge=0, le=21)
    oxygen_high: float = setting(2.0, "O₂ band to", "Its upper limit.", unit="%", ge=0, le=21)
    open_above: float = setting(
        0.5, "Valve open above", "Raise it for valve tags that give a position in per cent.",
        ge=0, le=100, expert=True,
    )  # fmt: skip

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        names = [fuel.name for fuel in self.fuels]
        if len(self.burners) > MAX_BURNERS:
            raise ValueError(
                f"the wall may have at most {MAX_BURNERS} burners, not {len(self.burners)}."
            )
        if self.oxygen_low > self.oxygen_high:
            raise ValueError(
                f"the O₂ band ends (oxygen_high, {self.oxygen_high:g}) below its start "
                f"(oxygen_low, {self.oxygen_low:g}). Correct one."
            )
        _require_unique(self.burners, "the wall has two burners named")
        _require_unique(names, "two fuels are named")
        _require_unique((valve.tag for valve in self.valves), "two valves have the tag")
        _require_known(
            (valve.burner for valve in self.valves), self.burners, "the wall has no burner"
        )
        _require_known(
            (name for group in self.never_together for name in group), names, "there is no fuel"
        )
        implicit_tags = [
            self.output,
            *(fuel.flow for fuel in self.fuels),
            *(v.tag for v in self.valves),
        ]
        for name in set(implicit_tags) & set(self.conditions):
            raise ValueError(f'"{name}" is already allowed for. Take it out of the conditions.')
        return self

    @property
    def burners(self) -> list[str]:
        return [name for row in self.wall for name in row]

    @property
    def valves(self) -> list[Valve]:
        return [valve for fuel in self.fuels for valve in fuel.valves]

    @property
    def heat_per_kwh(self) -> float:
        return HEAT_PER_KWH[self.heat_unit]

    @property
    def rate_unit(self) -> str:
        return f"{self.heat_unit}/kWh"

    @property
    def balance_tags(self) -> list[str]:
        """The tags from which the fuel component of the heat rate is computed."""
        fuels = (tag for fuel in self.fuels for tag in (fuel.flow, fuel.calorific_tag))
        return _list_unique([self.output, *fuels])

    @property
    def measured_tags(self) -> list[str]:
        """Every tag except the valve tags."""
        extras = [*self.auxiliary, self.cooling_water, *self.oxygen]
        return _list_unique([*self.balance_tags, *self.conditions, *extras])

    @property
    def valve_tags(self) -> list[str]:
        return _list_unique(tag for valve in self.valves for tag in (valve.tag, valve.out_tag))

    @property
    def guidance_tags(self) -> list[str]:
        """The tags that guidance requires."""
        return _list_unique([*self.balance_tags, *self.conditions, *self.valve_tags])


def guess_valve_tag(fuel: str, burner: str, tags: Iterable[str]) -> str:
    """Return the shortest of `tags` that contains `fuel` and `burner` as whole words, or ""."""
    patterns = [
        re.compile(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", re.I) for name in (fuel, burner)
    ]
    return min(
        (tag for tag in tags if all(pattern.search(tag) for pattern in patterns)),
        key=len,
        default="",
    )


def _list_unique(tags: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, tags)))


def _require_unique(names: Iterable[str], message: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f'{message} "{name}". Change one.')


def _require_known(names: Iterable[str], known: list[str], message: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(
                f'{message} "{name}".{format_suggestion(name, known) or " Correct it."}'
            )
