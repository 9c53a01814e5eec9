"""Accounts for every column of a table that did not become a tag under its own heading."""

from collections.abc import Iterator

from workbench.core.text import format_list
from workbench.importing.errors import MAX_COLUMNS
from workbench.importing.extraction.tag_builder import TagBuilder
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.plant_unit import PlantUnit, name_plant_units


def describe_time_columns(plan: ReadPlan) -> str:
    """Return the headings of the columns that give the timestamps."""
    time = plan.groups[0][0]
    headings = format_list(map(plan.get_heading, time.columns if time else ()), 7)
    return f"{headings}, and {len(plan.groups) - 1} more" if plan.groups[1:] else headings


def describe_column_options(plan: ReadPlan, identifier_columns: list[int]) -> dict[str, str]:
    """Return the headings of the columns that `plan` uses for each column option."""
    columns = {
        "quality_column": list(dict.fromkeys(plan.quality_columns.values())),
        "plant_unit_column": identifier_columns,
    }
    if plan.layout == "long":
        columns |= {"tag_column": [plan.label_columns["tag"]], "value_column": plan.value_columns}
    return {
        option: format_list(dict.fromkeys(map(plan.get_heading, option_columns)), 12)
        for option, option_columns in columns.items()
    }


def describe_columns(
    plan: ReadPlan,
    tags_by_unit: dict[PlantUnit, TagBuilder],
    identifier_columns: list[int],
    has_timestamps: bool,
) -> Iterator[str]:
    """Yield notes on the plant units, and on the columns that are converted or left out."""
    if len(names := name_plant_units(list(filter(any, tags_by_unit)))) > 1:
        yield (
            f"{plan.source_name} holds {len(names):,} plant units, whose names start their tags: "
            f"{format_list(names.values())}. Choose a plant unit to read it alone."
        )
    builders = tags_by_unit.values()
    yield from (note for builder in builders for note in builder.conversion_notes)
    text_columns = dict.fromkeys(name for builder in builders for name in builder.text_columns)
    time_columns = [column for time in plan.unused_times for column in time.columns]
    if not has_timestamps:  # Times of day without a date.
        time_columns += [column for time, _ in plan.groups if time for column in time.columns]
    names_by_note = {
        "Read as 1 and 0 from words such as ON and OFF": [
            name for builder in builders for name in builder.boolean_tags
        ],
        "Left out, as they hold text and no numbers": text_columns,
        "Left out where they are empty": [
            name
            for builder in builders
            for name in builder.empty_columns
            if name not in text_columns
        ],
        "Left out, as it only numbers the rows": [
            name for builder in builders for name in builder.row_number_columns
        ],
        "Numbered, as their names repeat": [
            name for builder in builders for name in builder.numbered_tags
        ],
        "Columns not used": [
            plan.get_heading(column)
            for column in sorted({*plan.unassigned_columns, *time_columns})
            if column not in (*identifier_columns, *plan.label_columns.values())
            and (plan.header.names[column] or plan.region.get_non_empty(column))
        ],
    }
    for note, column_names in names_by_note.items():
        if column_names:
            max_count = 6 if note.startswith(("Read", "Numbered")) else MAX_COLUMNS
            yield f"{note}: {format_list(dict.fromkeys(column_names), max_count)}."
