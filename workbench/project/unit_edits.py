"""Applies a change of a tag's unit to the data, and to every setting that is in that unit."""

from collections.abc import Callable, Iterator
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.text import format_list, format_number
from workbench.data.derived.editing import substitute_tag
from workbench.data.derived.tokenizer import quote_tag_name
from workbench.data.plant_data import PlantData, fill_tag_metadata
from workbench.data.tag_units import StudyUnits, convert_data
from workbench.data.tags import Tag
from workbench.data.unit_spellings import is_same_unit
from workbench.data.units import Conversion
from workbench.effects.campaign.coverage import find_load_index
from workbench.project.recipe import Recipe

#: The fields of `Tag` that are values of the tag, and those that are differences between values.
LEVEL_FIELDS, DIFFERENCE_FIELDS = ("min", "max", "valid_min", "valid_max"), ("max_move", "step")


def find_unit_edits(old: Recipe, new: Recipe, data: PlantData) -> list[str]:
    """Return the tags of `data` whose unit or recorded unit differs between `old` and `new`."""
    return [
        name
        for name in data.statistics
        if (old.tags[name].unit, old.tags[name].recorded_unit)
        != (new.tags[name].unit, new.tags[name].recorded_unit)
    ]


def apply_unit_edits(
    old: Recipe, new: Recipe, data: PlantData
) -> tuple[Recipe, PlantData, list[str]]:
    """Return `new` and `data` converted for each unit that differs from `old`, and notes.

    A setting keeps its physical meaning, unless the same edit also changes it.
    """
    if not (names := find_unit_edits(old, new, data)):
        return new, data, []
    tags = new.tags
    for name in names:
        tags = tags.changed(name, **_complete_units(old.tags[name], tags[name], data, name))
    converted, conversions = convert_data(data, StudyUnits(tags, names, new.clean.sentinels), names)
    edited, new, notes = new, new.changed(tags=tags), []
    for name in names:
        before, after = old.tags[name], edited.tags[name]
        source, target = before.unit or data.units.get(name, ""), tags[name].unit
        if before.recorded_unit != after.recorded_unit and not (
            # The first recorded unit of a tag may only confirm the unit that it had.
            source and not data.units.get(name) and is_same_unit(source, after.recorded_unit)
        ):
            if recorded := converted.get_unit_origin(name).recorded:
                notes.append(f'The files hold "{name}" in {recorded}. It is shown in {target}.')
        elif conversion := conversions.get(name):
            _check_convertible(new, name, conversions)
            new, limits = _convert_limits(new, before, name, conversion)
            new = _convert_settings(old, edited, new, name, conversion)
            notes.append(conversion.describe(name, source, target) + limits)
        elif not (data.is_from_tests or data.units.get(name) or is_same_unit(source, target)):
            notes.append(
                f'The files give "{name}" no unit, so its values are unchanged. To convert them, '
                f'type {source} under "Recorded in".'
            )
    return new, converted, notes


def adopt_data(recipe: Recipe, old: PlantData, new: PlantData) -> tuple[Recipe, PlantData]:
    """Return `recipe` and the data `new`, which replaces or extends `old`, in the same units.

    A recorded unit is dropped if `new` no longer has the heading that it corrected.
    """
    new = convert_data(new, recipe.study_units.bind_corrections(old))[0]
    obsolete = [
        name
        for name in new.statistics
        if recipe.tags[name].recorded_unit not in ("", new.get_unit_origin(name).recorded)
    ]
    tags = fill_tag_metadata(recipe.tags.changed(*obsolete, recorded_unit=""), new)
    return recipe.changed(tags=tags), new


def _complete_units(before: Tag, after: Tag, data: PlantData, name: str) -> dict[str, str]:
    """Return the unit fields that follow from the edit of the tag `name`."""
    origin, current = data.get_unit_origin(name), data.units.get(name, "")
    recorded = after.recorded_unit or origin.heading
    if not recorded:  # If only later files state a unit, the first has the tag's previous one.
        return {"recorded_unit": current} if origin.others else {}
    corrects_heading = (
        after.unit == before.unit and origin.recorded and is_same_unit(after.unit, origin.recorded)
    )
    return {"unit": recorded} if corrects_heading or not after.unit else {}


def _check_convertible(recipe: Recipe, name: str, conversions: dict[str, Conversion]) -> None:
    """Raise `WorkbenchError` if a setting assumes the unit of `name` and cannot follow it."""
    groups = [*recipe.optimise.keep_total, *((p.tag, *p.others) for p in recipe.clean.probes)]
    for group in groups:
        if name in group and any(conversions.get(other) != conversions[name] for other in group):
            raise WorkbenchError(
                f"{format_list(group)} are added or averaged, so they need one unit. Select them "
                "all, and then type it."
            )
    for metadata, referenced in recipe.burners.iter_tag_references():
        if referenced == name:
            raise WorkbenchError(
                f'The burner setting {metadata.label} relies on the unit of "{name}". Remove the '
                "tag from it first."
            )
    curves = recipe.curves
    if curves.breakpoints and not curves.load and recipe.tags[name].role == "condition":
        raise WorkbenchError(
            f'The breakpoints of the curves may be in the unit of "{name}". Choose their load tag '
            "first."
        )


def _convert_limits(
    recipe: Recipe, before: Tag, name: str, conversion: Conversion
) -> tuple[Recipe, str]:
    """Convert the limits of the tag `name` that still equal `before`, and describe them."""
    tag, limits = recipe.tags[name].drop_inferred(), {}
    for key in (*LEVEL_FIELDS, *DIFFERENCE_FIELDS):
        if (value := getattr(tag, key)) is not None and value == getattr(before, key):
            is_level = key in LEVEL_FIELDS
            convert = conversion.convert_values if is_level else conversion.convert_difference
            limits[key] = float(convert(value))
    labels = Tag.get_metadata()
    listed = format_list(f"{labels[key].label} {format_number(x)}" for key, x in limits.items())
    description = f" Its limits are now {listed}." if limits else ""
    return recipe.changed(tags=recipe.tags.changed(name, **limits)), description


def _convert_settings(
    old: Recipe, edited: Recipe, recipe: Recipe, name: str, conversion: Conversion
) -> Recipe:
    """Convert the values of the tag `name` in each section that is equal in `old` and `edited`."""
    sections = _iter_converted_sections(recipe, name, conversion)
    return recipe.changed(
        **{key: value for key, value in sections if getattr(old, key) == getattr(edited, key)}
    )


def _iter_converted_sections(
    recipe: Recipe, name: str, conversion: Conversion
) -> Iterator[tuple[str, Any]]:
    def convert_level(value: float) -> float:
        return float(conversion.convert_values(value))

    def convert_entry(
        values: dict[str, float], convert: Callable[[float], float] = convert_level
    ) -> dict[str, float]:
        return values | ({name: convert(values[name])} if name in values else {})

    def convert_rules(rules: tuple[Any, ...], key: str) -> list[Any]:
        return [
            rule.changed(**{key: conversion.convert_difference(getattr(rule, key))})
            if rule.tag == name and getattr(rule, key)
            else rule
            for rule in rules
        ]

    clean, optimise, curves = recipe.clean, recipe.optimise, recipe.curves
    if clean.running_tag == name:
        clean = clean.changed(running_above=convert_level(clean.running_above))
    bands, probes = convert_rules(clean.steady, "band"), convert_rules(clean.probes, "tolerance")
    yield "clean", clean.changed(steady=bands, probes=probes)
    point = optimise.point.changed(values=convert_entry(optimise.point.values))
    aim = convert_entry(optimise.aim, conversion.convert_difference)
    yield "optimise", optimise.changed(point=point, aim=aim)
    entries = [
        entry.changed(values=convert_entry(entry.values), planned=convert_entry(entry.planned))
        for entry in recipe.tests.entries
    ]
    tests = recipe.tests.changed(
        entries=entries, baselines=list(map(convert_entry, recipe.tests.baselines))
    )
    load_index = find_load_index(recipe.tags)
    if load_index is not None and recipe.tags.inputs[load_index] == name:
        tests = tests.changed(loads=list(map(convert_level, tests.loads)))
    yield "tests", tests
    scenarios = {
        key: case.changed(values=convert_entry(case.values), start=convert_entry(case.start))
        for key, case in recipe.whatif.scenarios.items()
    }
    yield "whatif", recipe.whatif.changed(scenarios=scenarios)
    if curves.load == name:
        yield "curves", curves.changed(breakpoints=list(map(convert_level, curves.breakpoints)))
    # A formula was written for the old unit, so it converts the tag back.
    inverse = conversion.invert()
    offset = f" {'-' if inverse.offset < 0 else '+'} {abs(inverse.offset):.12g}"
    expression = f"({quote_tag_name(name)} * {inverse.factor:.12g}{offset * bool(inverse.offset)})"
    yield "derived", substitute_tag(recipe.derived, name, expression)
