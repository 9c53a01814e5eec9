"""Puts the tables of several files on one clock, and names their tags by plant unit."""

from collections import Counter
from collections.abc import Sequence

from workbench.data.plant_data import PlantData
from workbench.importing.clock import Clock
from workbench.importing.extraction.table import SourceTable
from workbench.importing.merging.tag_names import rename_tags
from workbench.importing.plant_unit import PlantUnit, name_plant_units


def convert_to_local_time(tables: Sequence[SourceTable], existing: PlantData | None) -> list[str]:
    """Convert the UTC instants of `tables` that have a clock to one local time; return notes.

    That is the time of `existing`, or else of the first table that is not in UTC.
    """
    periods = [
        period for source in (existing.sources if existing else ()) for period in source.clock
    ]
    clocks = [(table, table.clock) for table in tables if table.clock]
    converted = []
    for table, clock in sorted(clocks, key=lambda pair: pair[1].is_utc):
        if not periods or Clock.from_periods(periods).is_compatible(clock):
            periods += clock.periods
            table.source = table.source.model_copy(update={"clock": clock.periods})
        else:
            converted.append((table, clock))
    local_clock = Clock.from_periods(periods)
    for table, clock in clocks:
        for fragment in table.fragments:
            assert fragment.times is not None
            fragment.times = (clock if table.source.clock else local_clock).to_local(fragment.times)
    notes = [
        f"The times of {table.source.name} are converted from {clock.describe_offsets()} to "
        f"{local_clock.describe_offsets()}."
        for table, clock in converted
    ]
    if clocks and (naive := [table for table in tables if not table.clock]):
        notes.append(
            f"{naive[0].source.name} gives no UTC offset, so its times are taken to be in "
            f"{local_clock.describe_offsets()}, like those of the other files."
        )
    return notes


def prefix_plant_units(
    tables: Sequence[SourceTable], existing: PlantData | None, selected_name: str | None
) -> None:
    """Prefix tags with their plant unit's name, if `tables` and `existing` have several units."""
    existing_units = {
        unit
        for source in (existing.sources if existing else ())
        for unit in map(PlantUnit._make, source.plant_units)
        if not selected_name or unit.matches(selected_name)
    }
    existing_tags = {*existing.statistics, *existing.renamed} if existing else set()
    tags_by_unit: dict[PlantUnit, set[str]] = {}
    for table in tables:
        for unit, unit_tags in table.tags_by_unit.items():
            tags_by_unit.setdefault(unit, set()).update(unit_tags.tags)
    unit_counts = Counter(tag for tags in tags_by_unit.values() for tag in tags)
    names = name_plant_units([unit for unit in {*existing_units, *tags_by_unit} if any(unit)])
    for table in tables:
        invalid_cells = {}
        for unit, unit_tags in table.tags_by_unit.items():
            keeps_names = not any(unit) or len(set(names.values())) == 1 or existing_units == {unit}
            renames = {
                tag: f"{names[unit]} {tag}"
                for tag in (() if keeps_names else unit_tags.tags)
                # A tag that only one unit has is already unique, unless it heads a shared column.
                if (len(table.tags_by_unit) > 1 and table.source.read_options["layout"] != "long")
                or unit_counts[tag] > 1
                or not existing_tags.isdisjoint((tag, f"{names[unit]} {tag}"))
            }
            for fragment in unit_tags.fragments:
                rename_tags(fragment, renames)
            for tag, reasons in unit_tags.invalid_cells.items():
                invalid_cells[renames.get(tag, tag)] = reasons
        table.source = table.source.model_copy(update={"invalid_cells": invalid_cells})
