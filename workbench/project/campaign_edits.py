"""Edits of a campaign that span the sections of a recipe: its tags, baselines and results."""

from collections.abc import Sequence
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.text import format_list
from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tag
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.data.tags import INPUT_ROLES, Quantity, Role, Tag, Tags
from workbench.effects.campaign.coverage import find_load_index
from workbench.experiments.entries import merge_entries
from workbench.experiments.results import MergedResults, is_pending, merge_results, update_tests
from workbench.experiments.settings import CampaignSettings
from workbench.project.recipe import Recipe

#: The role that a newly typed tag starts with. Any other quantity is adjustable.
INITIAL_ROLES: dict[Quantity | None, Role] = {
    **dict.fromkeys((*LOAD_QUANTITIES, "humidity", "heating value", "fuel property"), "condition"),
    **dict.fromkeys(("nitrogen oxides", "efficiency", "heat rate", "heat loss"), "target"),
    **dict.fromkeys(("carbon monoxide", "sulphur dioxide", "ammonia"), "response"),
    **dict.fromkeys(("opacity", "dust", "unburnt carbon"), "response"),
}


def add_tag(recipe: Recipe, data: PlantData, name: str, unit: str = "") -> Recipe:
    """Return `recipe` with the tag `name`, which is not in `data`.

    Beside data files it starts unused, because a role needs a logged value.
    """
    _check_new_name(recipe, data, name)
    quantity = resolve_tag(name, Tag(role="unused", unit=unit), data).quantity
    role = INITIAL_ROLES.get(quantity, "adjustable") if data.is_from_tests else "unused"
    return recipe.changed(tags=recipe.tags.changed(name, role=role, unit=unit))


def rename_tag(recipe: Recipe, data: PlantData, name: str, new_name: str) -> Recipe:
    """Return `recipe` with the typed tag `name` as `new_name`, or without it if that is empty."""
    if name in recipe.tests.tag_names or name in recipe.derived or _is_recorded(data, name):
        raise WorkbenchError(
            f'"{name}" has values, so it cannot be renamed or removed. To leave it out, give it '
            "the role Unused."
        )
    if new_name:
        _check_new_name(recipe, data, new_name)
    recipe = _rename_references(recipe, name, new_name)
    return recipe.changed(tags=Tags(_rename_key(recipe.tags.root, name, new_name)))


def set_tag_field(recipe: Recipe, data: PlantData, name: str, field: str, value: Any) -> Recipe:
    """Return `recipe` with `field` of the tag `name` set. A former input loses its baselines."""
    if field == "role" and value != recipe.tags[name].role:
        has_values = name in (*data.statistics, *recipe.tests.tag_names, *recipe.derived)
        if not has_values and not data.is_from_tests:
            raise WorkbenchError(
                f'"{name}" is not in the data. Type its first value under Log, and then its role.'
            )
        if value not in INPUT_ROLES:
            recipe = _rename_references(recipe, name, "")
    return recipe.changed(tags=recipe.tags.changed(name, **{field: value}))


def set_baseline(recipe: Recipe, name: str, value: float | None, load: float | None) -> Recipe:
    """Set or clear the usual `value` of the input `name`: at `load`, or at the operating point."""
    tags, typed = recipe.tags, {} if value is None else {name: value}
    if value is not None and name not in tags.inputs:
        raise WorkbenchError(
            f'Only conditions and adjustable tags have a baseline, and "{name}" is neither. '
            "Change its role first."
        )
    if load is None:
        point = recipe.optimise.point
        point = point.changed(values=_rename_key(point.values, name, "") | typed)
        return recipe.changed(optimise=recipe.optimise.changed(point=point))
    if name == (load_name := get_load_name(tags)):
        raise WorkbenchError('To test at another load, change "Loads" in the settings.')
    baselines = get_load_baselines(recipe)
    baselines[load] = {load_name: load} | _rename_key(baselines[load], name, "") | typed
    kept = [values for values in baselines.values() if len(values) > 1]
    return recipe.changed(tests=recipe.tests.changed(baselines=kept))


def get_load_name(tags: Tags) -> str:
    """Return the condition that is the load, or ""."""
    return "" if (index := find_load_index(tags)) is None else tags.inputs[index]


def get_load_baselines(recipe: Recipe) -> dict[float, dict[str, float]]:
    """Return the typed baseline at each load of the plan, which may be empty."""
    if not (name := get_load_name(recipe.tags)):
        return {}
    typed = {values[name]: values for values in recipe.tests.baselines if name in values}
    return {load: typed.get(load, {}) for load in (*recipe.tests.loads, *typed)}


def import_results(
    recipe: Recipe,
    data: PlantData,
    sheets: Sequence[Sequence[Sequence[str]]],
    source: str,
    next_number: int,
) -> tuple[Tags, MergedResults]:
    """Enter the cells of `sheets`, which `source` names, into the tests of `recipe`.

    Also returns the tags, since one with no unit takes that of its heading.
    """
    with IMPORT_LOCK:
        from workbench.experiments.log_reader import LogParser

    parser = LogParser(recipe.study_units, [*recipe.tags, *recipe.measured_tags], data, recipe.data)
    rows, tags = parser.parse_sheets(sheets, source), recipe.tags
    for name, unit in parser.units.items():
        tags = tags.changed(name, unit=tags[name].unit or unit)
    return tags, merge_results(recipe.tests, rows, tags, next_number)


def can_simulate_tests(recipe: Recipe) -> bool:
    """Return whether `recipe` is of the sample whose boiler runs planned tests."""
    return recipe.data.simulate == "test-campaign"


def simulate_pending_tests(recipe: Recipe) -> CampaignSettings:
    """Return the tests of `recipe`, with the simulated boiler's readings for the pending ones."""
    with IMPORT_LOCK:
        from workbench.plants.campaign_boiler import UNITS, simulate_test

    tags = recipe.tags
    if unknown := [tags.format_label(n) for n in tags.used if tags[n].unit != UNITS.get(n)]:
        raise WorkbenchError(
            f"The simulated boiler has no {format_list(unknown)}. Restore the sample's tags and "
            "units, or type the results."
        )
    edits = {
        number: {"values": simulate_test(number, test.planned | test.values)}
        for number, test in merge_entries(recipe.tests.entries).items()
        if is_pending(test, tags)
    }
    return update_tests(recipe.tests, edits)


def _is_recorded(data: PlantData, name: str) -> bool:
    return name in data.statistics and not data.is_from_tests


def _check_new_name(recipe: Recipe, data: PlantData, name: str) -> None:
    if name in recipe.tags or name in recipe.derived or _is_recorded(data, name):
        raise WorkbenchError(f'There is already a tag "{name}". Type another name.')


def _rename_key[T](mapping: dict[str, T], key: str, new_key: str) -> dict[str, T]:
    """Return `mapping` with `key` as `new_key`, in the same position; without it for ""."""
    renamed = {new_key if other == key else other: value for other, value in mapping.items()}
    return {other: value for other, value in renamed.items() if other}


def _rename_references(recipe: Recipe, name: str, new_name: str) -> Recipe:
    tests, point = recipe.tests, recipe.optimise.point
    point = point.changed(values=_rename_key(point.values, name, new_name))
    return recipe.changed(
        optimise=recipe.optimise.changed(point=point),
        tests=tests.changed(
            baselines=[_rename_key(values, name, new_name) for values in tests.baselines],
            hard_to_change=list(_rename_key(dict.fromkeys(tests.hard_to_change), name, new_name)),
        ),
    )
