"""Assigns a role to each column, giving the plan by which the whole file is read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.importing.errors import NoReadingsError
from workbench.importing.layouts.data_region import DataRegion, detect_data_region
from workbench.importing.layouts.header import VALUE_SUFFIX, Header, read_header
from workbench.importing.layouts.identifier_columns import detect_identifier_columns
from workbench.importing.layouts.long_layout import detect_tag_column
from workbench.importing.layouts.pairs_layout import detect_pairs, find_pair_name_columns
from workbench.importing.layouts.quality_columns import detect_quality_columns
from workbench.importing.layouts.time_columns import TimeColumns, detect_time_columns, select_time
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import DATE, EMPTY, NUMBER, TIME_OF_DAY
from workbench.importing.parsing.numbers import split_unit_suffix
from workbench.importing.parsing.units import split_heading_unit
from workbench.importing.settings import NO_COLUMN, FileFormat
from workbench.importing.sources.grid import BlockLoader, Grid


@dataclass
class ReadPlan:
    """The role of each column of a grid. `layout` is "wide", "long" or "pairs"."""

    source_name: str
    layout: str
    region: DataRegion
    header: Header
    #: Each timestamp source, if there is one, with the value columns that it applies to.
    groups: list[tuple[TimeColumns | None, list[int]]]
    #: Other time columns, which may resolve the date order.
    unused_times: list[TimeColumns]
    #: Maps a value column to its quality column.
    quality_columns: dict[int, int]
    split_units: bool
    #: In a long file, the columns of "tag", "unit" and "description".
    label_columns: dict[str, int] = field(default_factory=dict)
    #: The unit that follows every number of a column.
    unit_suffixes: dict[int, str] = field(default_factory=dict)
    #: The columns that may name the site or the plant unit of a row. They are parsed as labels.
    identifier_columns: list[int] = field(default_factory=list)

    @property
    def value_columns(self) -> list[int]:
        return [column for _, columns in self.groups for column in columns]

    @property
    def unassigned_columns(self) -> list[int]:
        """The columns that are not a value, a quality, a time or the tag's name."""
        times = [*(time for time, _ in self.groups if time), *self.unused_times]
        assigned = {
            *self.value_columns,
            *self.quality_columns.values(),
            self.label_columns.get("tag"),
        }
        assigned |= {column for time in times for column in time.columns}
        return [i for i in range(len(self.region.column_types)) if i not in assigned]

    def parses_like(self, other: ReadPlan) -> bool:
        """Return True if both plans give the same parsed cells."""
        return self == replace(other, region=self.region, header=self.header)

    def get_block_loaders(self, grid: Grid, marks: dict[int, str]) -> Sequence[BlockLoader]:
        """Return loaders for the data rows of `grid`; see `Grid.get_block_loaders` for `marks`."""
        return grid.get_block_loaders(self.region.first_row, len(self.region.column_types), marks)

    def get_heading(self, column: int) -> str:
        """Return the name of zero-based `column`, or "Column N" if it has none."""
        return self.header.names[column] or f"Column {column + 1}"


def infer_read_plan(grid: Grid, options: FileFormat, late_cells: dict[int, list[str]]) -> ReadPlan:
    """Infer the layout and column roles of `grid`. Values set in `options` take precedence.

    `late_cells` sample the columns that are empty in the head of `grid`.
    """
    region = detect_data_region(grid, options.first_row and options.first_row - 1, late_cells)

    def get_configured_column(option: str) -> int | None:
        return _resolve_column(grid.name, region, option, getattr(options, option))

    untimed = (options.time_column or "").casefold() == NO_COLUMN
    times = [] if untimed else detect_time_columns(region, get_configured_column("time_column"))
    time_columns = [column for time in times for column in time.columns]
    data_columns = [
        column
        for column, column_type in enumerate(region.column_types)
        if column not in time_columns and column_type not in (DATE, TIME_OF_DAY)
    ]
    header = read_header(grid.name, region, time_columns, {}, options)
    tag_column = get_configured_column("tag_column")
    pair_name_columns = find_pair_name_columns(region, times)
    data_columns = [column for column in data_columns if column not in pair_name_columns]
    if tag_column is None and not pair_name_columns and options.layout in (None, "long"):
        tag_column = detect_tag_column(region, header.names, data_columns, options.layout == "long")
    if tag_column is None and options.layout == "long":
        raise WorkbenchError(f"{grid.name} has no column of tag names. Set tag_column or layout.")
    groups = (
        []
        if tag_column is not None or options.layout == "wide"
        else detect_pairs(region, times, data_columns, options)
    )
    if groups:
        paired = {columns[0]: time.columns[0] for time, columns in groups if time}
        header = read_header(grid.name, region, time_columns, paired, options)
        for column, (_, columns) in zip(pair_name_columns, groups, strict=False):
            header.names[columns[0]] = region.get_non_empty(column)[0]
    layout = "long" if tag_column is not None else "pairs" if groups else "wide"
    groups = groups or [
        (select_time(region, times), [column for column in data_columns if column != tag_column])
    ]
    unused_times = [time for time in times if not any(time is used for used, _ in groups)]

    identifier_columns = detect_identifier_columns(
        region, header.names, header.units, [i for i in data_columns if i != tag_column]
    )
    # Beside a facility's name, "State" is its address, and OK is Oklahoma.
    has_site = any(keywords.is_site(header.names[column]) for column in identifier_columns)
    names = [
        "State name" if has_site and name.lower() == "state" else name for name in header.names
    ]
    if (unit_column := get_configured_column("plant_unit_column")) is not None:
        identifier_columns = [unit_column]

    quality_by_column: dict[int, int] = {}
    if (options.quality_column or "").casefold() != NO_COLUMN:
        configured = get_configured_column("quality_column")
        for _, columns in groups:
            detected, non_value_columns = detect_quality_columns(
                region, names, columns, configured, layout == "long"
            )
            quality_by_column |= detected
            columns[:] = [column for column in columns if column not in non_value_columns]
    for column in quality_by_column if tag_column is None else ():
        # The suffix of "Load value" only distinguishes it from "Load quality".
        header.names[column] = VALUE_SUFFIX.sub("", header.names[column])
    plan = ReadPlan(
        grid.name,
        layout,
        region,
        header,
        groups,
        unused_times,
        quality_by_column,
        options.split_units,
    )
    plan.identifier_columns = identifier_columns
    if tag_column is not None:
        _assign_long_columns(plan, tag_column, get_configured_column("value_column"))
    if not plan.value_columns:
        raise NoReadingsError(f"{grid.name} has no column of readings. Check its separator.")
    for column in plan.value_columns:
        units = Counter(split_unit_suffix(cell)[1] for cell in region.get_non_empty(column)[:9])
        for unit, count in units.most_common(1):
            if unit and count > units.total() / 2:
                plan.unit_suffixes[column] = unit
                header.units[column] = header.units[column] or unit
    return plan


def _resolve_column(
    source_name: str, region: DataRegion, option: str, reference: str | None
) -> int | None:
    if not reference or reference.casefold() == NO_COLUMN:
        return None
    columns_by_heading = {
        heading: column
        for column in reversed(range(len(region.column_types)))
        for heading in region.get_headings(column)
    }
    for heading, column in columns_by_heading.items():
        if reference.casefold() in (
            heading.casefold(),
            split_heading_unit(heading)[0].casefold(),
        ):
            return column
    if (
        reference.isdecimal()
        and len(reference) < 6
        and 1 <= int(reference) <= len(region.column_types)
    ):
        return int(reference) - 1
    hint = (
        format_suggestion(reference, columns_by_heading)
        or f" Give a heading, or a number up to {len(region.column_types)}."
    )
    raise WorkbenchError(f'{source_name} has no column "{reference}" for {option}.{hint}')


def _assign_long_columns(plan: ReadPlan, tag_column: int, value_column: int | None) -> None:
    names, column_types, columns = plan.header.names, plan.region.column_types, plan.groups[0][1]
    plan.label_columns["tag"] = tag_column
    for label, predicate in (
        ("unit", keywords.is_unit_heading),
        ("description", keywords.is_description),
    ):
        for column in columns:
            if predicate(names[column]) and column_types[column] != NUMBER:
                plan.label_columns[label] = column
    numeric_columns = [
        column
        for column in columns
        if column_types[column] == NUMBER
        and not keywords.is_tag(names[column])
        and column not in plan.identifier_columns
    ]
    columns[:] = (
        ([] if value_column is None else [value_column])
        or [column for column in columns if keywords.is_value(names[column])]
        or [column for column in columns if keywords.is_average(names[column])]
        or (numeric_columns if any(names) else numeric_columns[:1])
        or [column for column in columns if column_types[column] == EMPTY]
    )
    plan.quality_columns = {
        column: quality for column, quality in plan.quality_columns.items() if column in columns
    }
