"""The data section of the report: imported files, tags and their statistics."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.text import FixedPrecision, format_count, format_list
from workbench.data.derived import compute_columns, find_source_tags
from workbench.data.plant_data import PlantData, TagStatistics, summarise_columns
from workbench.data.quantities import is_goal_assumed, resolve_tag
from workbench.data.quantities.groups import DEFAULT_GOALS
from workbench.data.tags import Tag, Tags
from workbench.importing import summary
from workbench.project.snapshot import Snapshot
from workbench.views import derived
from workbench.views.blocks import Block, Cell, Heading, Table, Text

#: Longer tables appear only in the workbook.
MAX_PRINTED_TAGS, MAX_PRINTED_FILES = 80, 8
STATISTICS_HEADERS = ("Lowest", "Mean", "Highest", "Standard deviation", "Missing (%)")
STATISTICS_NOTE = "The statistics are as imported, before cleaning."


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks for the data and tags of `snapshot`."""
    data, tags = snapshot.data, snapshot.recipe.tags
    yield Heading("Data")
    yield Text(
        " ".join(
            [
                summary.describe_extent(data),
                summary.describe_missing(data),
                *data.notes[:MAX_PRINTED_FILES],
            ]
        )
    )
    if data.sources:
        yield build_file_table(data)
    yield Text(" ".join(filter(None, [describe_roles(tags), describe_doubtful_goals(tags)])))
    statistics = data.statistics | compute_derived_statistics(snapshot)
    used = [name for name in (*tags.outputs, *tags.inputs) if name in statistics]
    header = ["Tag", "Unit", "Role", *STATISTICS_HEADERS]
    rows = [
        [
            name,
            tags[name].unit,
            tags[name].role.capitalize(),
            *build_statistics_cells(statistics[name], len(data.values)),
        ]
        for name in used
    ]
    note = STATISTICS_NOTE
    if unrecorded := [name for name in tags.used if name not in statistics]:
        note += f" The files hold no readings of {format_list(unrecorded)}."
    if len(used) > MAX_PRINTED_TAGS:
        note += f" The workbook has the other {format_count(len(used) - MAX_PRINTED_TAGS, 'tag')}."
    if rows:
        yield Table("Tags in the study", header, rows[:MAX_PRINTED_TAGS], note, page_only=True)
    yield build_tag_table(snapshot, statistics)
    if (invalid_cells := build_invalid_cell_table(data)).rows:
        yield invalid_cells
    yield from derived.build_blocks(snapshot)


def describe_roles(tags: Tags) -> str:
    """Describe how many of `tags` have each role."""
    if not tags.used:
        return "No tag has a role yet."
    nouns = {
        "condition": "condition",
        "adjustable": "adjustable tag",
        "response": "response",
        "target": "target",
    }
    counts = [
        format_count(len(tags.get_names_by_role(role)), noun)
        for role, noun in nouns.items()
        if tags.get_names_by_role(role)
    ]
    targets = f" ({format_list(tags.targets, 4)})" if tags.targets else ""
    return f"The study has {format_list(counts)}{targets}."


def describe_doubtful_goals(tags: Tags) -> str:
    """Name the targets of `tags` whose goal is assumed, or is the opposite of their quantity's."""
    sentences = [
        f"{name} is set to be {tags[name].goal}d, though its quantity is {tags[name].quantity}."
        for name in tags.targets
        if DEFAULT_GOALS.get(tags[name].quantity, tags[name].goal) != tags[name].goal
    ]
    if assumed := [name for name in tags.targets if is_goal_assumed(tags[name])]:
        sentences.append(f"No goal is set for {format_list(assumed)}, so lower counts as better.")
    return " ".join(sentences)


def compute_derived_statistics(snapshot: Snapshot) -> dict[str, TagStatistics]:
    """Summarise each derived tag of `snapshot` that the imported readings can supply."""
    values, derived = snapshot.data.values, snapshot.recipe.derived
    statistics: dict[str, TagStatistics] = {}
    for name in derived:
        with suppress(WorkbenchError):  # A broken formula is reported when its tag is used.
            if set(find_source_tags(derived, [name])) <= set(values.columns):
                statistics |= summarise_columns(compute_columns(values, derived, [name]))[1]
    return statistics


def build_statistics_cells(statistics: TagStatistics | None, row_count: int) -> Sequence[Cell]:
    """Return the cells under `STATISTICS_HEADERS` for `statistics` of `row_count` rows."""
    if not statistics:
        return [None] * len(STATISTICS_HEADERS)
    missing = FixedPrecision(100 * (1 - statistics.count / max(row_count, 1)), 1)
    return [statistics.minimum, statistics.mean, statistics.maximum, statistics.std, missing]


def find_missing_tags(snapshot: Snapshot) -> list[str]:
    """Return the tags that have a role but are not in the data, as after it is replaced."""
    known = set(snapshot.tag_names)
    return [name for name in snapshot.recipe.tags.used if name not in known]


def resolve_all_tags(snapshot: Snapshot) -> dict[str, Tag]:
    """Return every tag of the table, with the inferred fields of those that the recipe omits."""
    tags = snapshot.recipe.tags
    return {
        name: tags[name] if name in tags else resolve_tag(name, tags[name], snapshot.data)
        for name in [*find_missing_tags(snapshot), *snapshot.tag_names]
    }


def build_tag_table(
    snapshot: Snapshot, statistics: Mapping[str, TagStatistics] | None = None
) -> Table:
    """Tabulate every tag: its name, each field of `Tag` in order, and its statistics.

    By default, `statistics` are those of the imported tags, which take no time to compute.
    """
    declared, statistics = Tag.get_metadata(), statistics or snapshot.data.statistics
    rows = [
        [
            name,
            *(format_tag_field(tag, field) for field in declared),
            *build_statistics_cells(statistics.get(name), len(snapshot.data.values)),
        ]
        for name, tag in resolve_all_tags(snapshot).items()
    ]
    header = ["Tag", *(field.label for field in declared.values()), *STATISTICS_HEADERS]
    return Table("All tags", header, rows, STATISTICS_NOTE, workbook_only=True)


def build_file_table(data: PlantData) -> Table:
    """Tabulate the row counts and import options of each source of `data`."""
    rows = [
        [
            source.name,
            summary.describe_row_counts(source),
            " ".join([summary.describe_format(source), *source.notes]),
        ]
        for source in data.sources
    ]
    return Table(
        "Files", ["File", "Rows", "Read as"], rows, workbook_only=len(rows) > MAX_PRINTED_FILES
    )


def build_invalid_cell_table(data: PlantData) -> Table:
    """Tabulate the cells of `data` that have no value, by tag and reason."""
    rows: list[list[Cell]] = [
        [name, len(data.values) - data.statistics[name].count, reasons]
        for name, reasons in summary.describe_bad_cells(data).items()
    ]
    header = ["Tag", "Rows with no reading", "What the files had instead"]
    return Table("Cells with no reading", header, rows, workbook_only=len(rows) > 15)


def format_tag_field(tag: Tag, field: str) -> Cell:
    """Return the cell for `field` of `tag`, or None if it does not apply to the tag's role."""
    value = getattr(tag, field)
    if field in ("goal", "weight") and tag.role != "target":
        return None if value == Tag.model_fields[field].default else format_typed_value(value)
    if field == "locked":
        return "Yes" if value else "No" if tag.role == "adjustable" else None
    return value if field in ("unit", "description") else format_typed_value(value)


def format_typed_value(value: Any) -> Cell:
    """Capitalise a choice, or show a number with the decimals that it was entered with."""
    if isinstance(value, float):
        return FixedPrecision(
            value, next((decimals for decimals in range(9) if round(value, decimals) == value), 9)
        )
    return value and value.capitalize()
