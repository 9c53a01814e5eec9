"""Tag roles, quantities, units and limits."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, Self

from pydantic import ConfigDict, RootModel, model_validator

from workbench.core.errors import WorkbenchError
from workbench.core.settings import Settings, setting
from workbench.core.text import format_label

Role = Literal["unused", "condition", "adjustable", "response", "target"]
INPUT_ROLES = ("condition", "adjustable")
OUTPUT_ROLES = ("target", "response")
Goal = Literal["minimise", "maximise"]
#: Load, firing rate, steam flow, fuel flow and efficiency are those of the whole unit.
Quantity = Literal[
    "load", "firing rate", "steam flow", "fuel flow", "burner fuel flow", "air flow",
    "reagent flow", "water flow", "flue gas flow", "flow",
    "oxygen", "carbon monoxide", "carbon dioxide", "nitrogen oxides", "sulphur dioxide", "ammonia",
    "opacity", "dust", "unburnt carbon",
    "efficiency", "equipment efficiency", "heat rate", "heat loss",
    "temperature", "pressure", "position", "speed", "level", "current", "power", "humidity",
    "heating value", "fuel property", "on/off", "count", "other",
]  # fmt: skip


class Tag(Settings):
    """The role, quantity, unit and limits of one tag."""

    role: Role = setting(
        ...,
        "Role",
        "A condition is given, like load. An adjustable is set by the operator. A response "
        "follows from both and may be limited. A target is a response to improve.",
    )
    quantity: Quantity | None = setting(
        None,
        "Quantity",
        "What the tag measures. Left empty, it is inferred from the name, unit, description and "
        'readings. "other" turns that off.',
        blank="inferred",
    )
    unit: str = setting(
        "",
        "Unit",
        "The unit of the tag's limits and results. Readings in another unit are converted to it.",
        blank="as in the files",
    )
    recorded_unit: str = setting(
        "",
        "Recorded in",
        "The unit that the files really hold, where they give none or a wrong one.",
        blank="as in the files",
    )
    description: str = setting("", "Description", "The tag in words.")
    min: float | None = setting(None, "Min", "Advice never takes the tag below this.")
    max: float | None = setting(None, "Max", "Advice never takes the tag above this.")
    max_move: float | None = setting(
        None,
        "Max move",
        "The furthest that advice moves a set-point from its present value. Left empty, it is "
        "as far as operators have moved it at similar conditions.",
        ge=0,
    )
    step: float | None = setting(
        None,
        "Step",
        "A set-point that moves is rounded to a multiple of this. Left empty, it is 1 for an "
        "on/off or whole-number set-point.",
        gt=0,
    )
    locked: bool = setting(False, "Locked", "Advice leaves this set-point where it is.")
    goal: Goal | None = setting(
        None,
        "Goal",
        "Which way is better for a target. Left empty, an efficiency is maximised, and anything "
        "else is minimised.",
        blank="by quantity",
    )
    weight: float = setting(
        1.0,
        "Weight",
        "A target's importance. It applies to the target scaled by its range in the cleaned data.",
        ge=0,
    )
    valid_min: float | None = setting(
        None, "Valid from", "Lower readings are instrument faults.", blank="by quantity"
    )
    valid_max: float | None = setting(
        None, "Valid to", "Higher readings are instrument faults.", blank="by quantity"
    )

    @model_validator(mode="after")
    def _validate_bounds(self) -> Self:
        for lower_field, upper_field in (("min", "max"), ("valid_min", "valid_max")):
            lower, upper = getattr(self, lower_field), getattr(self, upper_field)
            if lower is not None and upper is not None and lower > upper:
                raise ValueError(
                    f"{lower_field} ({lower:g}) is above {upper_field} ({upper:g}). Correct one."
                )
        return self

    def is_inferred(self, field: str) -> bool:
        """Return True if the value of `field` was inferred, and not set by the user."""
        return False

    def drop_inferred(self) -> Tag:
        """Return the tag as the user set it."""
        return self


class ResolvedTag(Tag):
    """A tag whose empty fields `data.quantities` has filled. Those values are never saved."""

    inferred: tuple[str, ...] = setting((), "Inferred", "The fields that were filled.")

    def is_inferred(self, field: str) -> bool:
        return field in self.inferred

    def drop_inferred(self) -> Tag:
        return Tag(**{key: getattr(self, key) for key in Tag.model_fields.keys() - self.inferred})

    def changed(self, **values: Any) -> Self:
        """Return a copy in which `values` count as set by the user."""
        # A new limit may lie beyond the inferred opposite one.
        stale = {"valid_min", "valid_max"} if values.keys() & {"valid_min", "valid_max"} else set()
        values = dict.fromkeys(stale.intersection(self.inferred)) | values
        inferred = tuple(field for field in self.inferred if field not in values)
        return super().changed(**values, inferred=inferred)


class Tags(RootModel[dict[str, Tag]]):
    """The study's tags, in order. A tag that is not listed is unused."""

    model_config = ConfigDict(frozen=True)
    root: dict[str, Tag] = {}

    def __iter__(self) -> Iterator[str]:  # type: ignore[override]
        return iter(self.root)

    def __contains__(self, name: str) -> bool:
        return name in self.root

    def __getitem__(self, name: str) -> Tag:
        return self.root.get(name, _UNUSED_TAG)

    def get_names_by_role(self, *roles: str) -> list[str]:
        """Return the names of the tags whose role is one of `roles`, in order."""
        return [name for name, tag in self.root.items() if tag.role in roles]

    @property
    def used(self) -> list[str]:
        return self.get_names_by_role(*INPUT_ROLES, *OUTPUT_ROLES)

    @property
    def conditions(self) -> list[str]:
        return self.get_names_by_role("condition")

    @property
    def adjustables(self) -> list[str]:
        return self.get_names_by_role("adjustable")

    @property
    def targets(self) -> list[str]:
        return self.get_names_by_role("target")

    @property
    def inputs(self) -> list[str]:
        return self.conditions + self.adjustables

    @property
    def outputs(self) -> list[str]:
        return self.targets + self.get_names_by_role("response")

    def format_label(self, name: str) -> str:
        """Return `name` with its unit, for an axis or a column heading."""
        return format_label(name, self[name].unit)

    def changed(self, *names: str, **values: Any) -> Tags:
        """Return a validated copy in which each tag in `names` has the field `values`."""
        edited = {}
        for name in names:
            try:
                edited[name] = self[name].changed(**values)
            except WorkbenchError as error:
                raise WorkbenchError(f'Tag "{name}": {error}') from None
        return Tags(self.root | edited)

    def drop_inferred(self) -> Tags:
        """Return the tags as the user set them."""
        return Tags({name: tag.drop_inferred() for name, tag in self.root.items()})

    def select_fields(self, *fields: str) -> Tags:
        """Return the used tags with only their role, quantity and `fields`.

        A step that depends on the result is not invalidated by edits to other fields.
        """
        return Tags({name: _select_tag_fields(self[name], fields) for name in self.used})


@lru_cache(maxsize=20_000)
def _select_tag_fields(tag: Tag, fields: tuple[str, ...]) -> Tag:
    """Cached, because every edit calls it for each tag and each step."""
    return Tag(**{key: getattr(tag, key) for key in ("role", "quantity", *fields)})


_UNUSED_TAG = Tag(role="unused")
