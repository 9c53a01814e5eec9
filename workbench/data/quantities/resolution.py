"""Fills the fields that the user left empty with what follows from each tag's quantity."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from workbench.data.plant_data import PlantData
from workbench.data.quantities.groups import DEFAULT_GOALS
from workbench.data.quantities.inference import infer_quantity
from workbench.data.quantities.profile import ValueProfile, get_value_profile
from workbench.data.quantities.ranges import find_physical_range
from workbench.data.quantities.unit_spelling import find_unit_suffix
from workbench.data.quantities.vocabulary import normalise_words
from workbench.data.tags import Quantity, ResolvedTag, Tag, Tags

#: A tag of these quantities is in % if its median or 95th percentile lies in this range.
_PERCENT_MAGNITUDES: dict[Quantity | None, tuple[float, float]] = {
    "oxygen": (1, 22),
    "efficiency": (20, 112),
    "opacity": (1, 100),
    "humidity": (20, 100),
    "firing rate": (40, 100),
    "position": (45, 100),  # A tilt in degrees stays below this range.
}


def resolve_tags(tags: Tags, data: PlantData, unlisted: Iterable[str] = ()) -> Tags:
    """Return `tags` with `resolve_tag` applied to each, and to the measured tags in `unlisted`."""
    names = dict.fromkeys([*tags, *(name for name in unlisted if name in data.statistics)])
    return Tags({name: resolve_tag(name, tags[name], data) for name in names})


def resolve_tag(name: str, tag: Tag, data: PlantData) -> Tag:
    """Return `tag` with its quantity, goal, step and valid range inferred where they are empty.

    Values that were inferred earlier are inferred afresh.
    """
    unit = tag.unit or data.units.get(name, "")
    description = tag.description or data.descriptions.get(name, "")
    return _resolve_tag(name, tag, unit, description, get_value_profile(data, name))


def guess_unit(name: str, tag: Tag, data: PlantData) -> str:
    """Return the likely unit of the resolved `tag`, from its text or its readings, or "".

    It sets the default valid range, but converts nothing until the user confirms it.
    """
    description = tag.description or data.descriptions.get(name, "")
    profile = get_value_profile(data, name)
    return data.units.get(name) or _guess_unit(name, description, tag.quantity, profile)


def is_goal_assumed(tag: Tag) -> bool:
    """Return True if the resolved `tag` is minimised only because nothing says which is better."""
    return tag.is_inferred("goal") and tag.quantity not in DEFAULT_GOALS


@lru_cache(maxsize=20_000)
def _guess_unit(
    name: str, description: str, quantity: Quantity | None, profile: ValueProfile | None
) -> str:
    for text in (name, description):
        if unit := find_unit_suffix(normalise_words(text)):
            return unit
    if not profile or quantity not in _PERCENT_MAGNITUDES:
        return ""
    low, high = _PERCENT_MAGNITUDES[quantity]
    # A real distribution has a tail just past `high`, whereas faults lie far beyond it.
    has_tail = quantity != "oxygen" and profile.compute_fraction_between(1.1 * high, 1.5 * high)
    is_percent = any(low <= profile.get_quantile(fraction) <= high for fraction in (0.5, 0.95))
    return "%" if is_percent and not has_tail else ""


@lru_cache(maxsize=20_000)
def _resolve_tag(
    name: str, tag: Tag, unit: str, description: str, profile: ValueProfile | None
) -> Tag:
    """Cached, because every edit resolves every tag."""
    tag = tag.drop_inferred()
    quantity = tag.quantity or infer_quantity(name, unit, description, profile)
    defaults: dict[str, Any] = {"quantity": quantity}
    if tag.role == "target":
        defaults["goal"] = DEFAULT_GOALS.get(quantity, "minimise")
    if tag.role == "adjustable":
        defaults["step"] = _infer_step(quantity, unit, profile)
    if quantity and profile:
        unit = unit or _guess_unit(name, description, quantity, profile)
        low, high = find_physical_range(quantity, unit, profile)
        # A default that would cross the user's opposite limit is dropped.
        if low is not None and (tag.valid_max is None or low <= tag.valid_max):
            defaults["valid_min"] = low
        if high is not None and (tag.valid_min is None or high >= tag.valid_min):
            defaults["valid_max"] = high
    inferred = {
        field: value
        for field, value in defaults.items()
        if value is not None and getattr(tag, field) is None
    }
    return ResolvedTag(**dict(tag) | inferred, inferred=tuple(inferred)) if inferred else tag


def _infer_step(quantity: Quantity | None, unit: str, profile: ValueProfile | None) -> float | None:
    """Return the spacing of the only values that a set-point can take, if there is one."""
    if quantity == "on/off" and profile and profile.get_quantile(0.005) == 0:
        return max(profile.get_quantile(0.995), 1)  # Some systems write 100 for on.
    if quantity in ("on/off", "count"):
        return 1
    if quantity or unit or not profile or profile.integer_fraction < 1:
        return None
    low, high = profile.extremes
    return 1 if 0 <= low < high < low + profile.integer_level_count else None
