"""Reads one grid into a table: plan, parse, select rows, validate and build tags."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.core.text import format_list
from workbench.data.plant_data import ImportedSource
from workbench.importing.clock import Clock
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.extraction.cells import ParsedCells, list_numeric_columns, parse_cells
from workbench.importing.extraction.column_notes import (
    describe_column_options,
    describe_columns,
    describe_time_columns,
)
from workbench.importing.extraction.decimal_mark import infer_decimal_marks
from workbench.importing.extraction.layout_validation import (
    check_single_tag,
    check_twelve_hour_clock,
    check_unparsed_timestamps,
    find_key_column,
)
from workbench.importing.extraction.plant_units import (
    UnitRows,
    select_plant_units,
    split_by_plant_unit,
)
from workbench.importing.extraction.quality_codes import flag_bad_quality
from workbench.importing.extraction.row_selection import BLANK, NO_TIMESTAMP, select_data_rows
from workbench.importing.extraction.row_times import assemble_times, convert_to_utc
from workbench.importing.extraction.tag_builder import TagBuilder, build_tags
from workbench.importing.fragment import TableFragment
from workbench.importing.layouts.plan import ReadPlan, infer_read_plan
from workbench.importing.layouts.transposed_layout import transpose_if_needed
from workbench.importing.parsing.date_order import DateOrderHints
from workbench.importing.plant_unit import PlantUnit
from workbench.importing.settings import NO_COLUMN, FileFormat
from workbench.importing.sources.grid import Grid

#: WinCC logs its own events under tags with this prefix.
SYSTEM_TAG_PREFIX = "$RT_"


@dataclass
class SourceTable:
    """The tags of one file or sheet, with the record of how it was read.

    `merging.alignment` completes it: until then tags have no unit prefix, and times may be in UTC.
    """

    tags_by_unit: dict[PlantUnit, TagBuilder]
    source: ImportedSource
    #: Set if the file gives UTC offsets, in which case the fragments' times are in UTC.
    clock: Clock | None
    headings: frozenset[str] = field(default_factory=frozenset)

    @property
    def fragments(self) -> list[TableFragment]:
        """One per set of tags that share timestamps, with rows in file order."""
        return [fragment for tags in self.tags_by_unit.values() for fragment in tags.fragments]

    @property
    def has_timestamps(self) -> bool:
        return self.source.read_options["time_column"] != NO_COLUMN


def read_table(
    grid: Grid,
    options: FileFormat,
    hints: FileFormat,
    progress: Progress,
    keep_all_rows: bool = False,
) -> SourceTable:
    """Read `grid` with `options`. `hints` only resolve ambiguities.

    `keep_all_rows` also keeps the rows that have a bad timestamp.
    """
    if transposed := transpose_if_needed(grid, options.layout):
        grid = transposed
        grid.detected_format = grid.detected_format | {"layout": "transposed"}
        options = options.changed(**grid.declared_options, layout="wide")
    options = FileFormat.parse(grid.declared_options | options.model_dump(exclude_defaults=True))
    reader = _TableReader(grid, options, hints, progress, keep_all_rows)
    headings = frozenset(name.casefold() for name in reader.plan.header.names)
    try:
        table = reader.read_table()
    except AmbiguousFormatError as error:
        error.headings = headings
        raise
    table.headings = headings
    return table


class _TableReader:
    def __init__(
        self,
        grid: Grid,
        options: FileFormat,
        hints: FileFormat,
        progress: Progress,
        keep_all_rows: bool,
    ) -> None:
        self.grid, self.options, self.hints = grid, options, hints
        self.progress, self.keep_all_rows = progress, keep_all_rows
        self.plan = self._infer_plan({})
        self.decimal_mark: str | None = None
        #: The rows that are not read, by reason.
        self.excluded = Counter[str]()

    def read_table(self) -> SourceTable:
        cells = self._parse_all_rows()
        grid, plan, options, keep_all_rows = self.grid, self.plan, self.options, self.keep_all_rows
        date_hints = DateOrderHints(
            options.dates, related_order=self.hints.dates, lenient=keep_all_rows
        )
        times = assemble_times(grid, plan, cells, date_hints)
        first_times = times.groups[0]
        keep = self._select_rows(cells, times.groups)
        layout_is_inferred = plan.layout == "wide" and not (options.layout or keep_all_rows)
        may_be_long = layout_is_inferred and not options.plant_unit_column
        if may_be_long and (key := find_key_column(plan, cells, first_times, keep)) is not None:
            long_options = options.changed(layout="long", tag_column=str(key + 1))
            return read_table(grid, long_options, self.hints, self.progress)
        rows_by_unit = {PlantUnit("", ""): np.flatnonzero(keep)}
        if units := self._find_plant_units(cells, first_times, keep, layout_is_inferred):
            rows_by_unit = select_plant_units(
                plan, units, options.plant_unit, first_times is not None
            )
            row_count, keep = int(keep.sum()), np.zeros(len(keep), bool)
            keep[np.concatenate(list(rows_by_unit.values()))] = True
            self.excluded["of other plant units"] = row_count - int(keep.sum())
            # "Unit" heads the boilers' names here, and not engineering units.
            if plan.label_columns.get("unit") in units.columns:
                del plan.label_columns["unit"]
        elif layout_is_inferred:
            check_single_tag(grid.name, plan, cells, first_times, keep)
        bad_quality, good_codes = flag_bad_quality(
            plan, cells, keep, options.good_quality, self.hints.good_quality
        )
        clock = convert_to_utc(plan, cells, times)
        identifier_columns = units.columns if units else []
        tags_by_unit = build_tags(
            plan,
            cells,
            times.groups,
            rows_by_unit,
            bad_quality,
            identifier_columns,
            bool(units) and not keep_all_rows,
            self.progress,
        )
        self.excluded.update(
            {"above the readings": plan.region.first_row, BLANK: cells.blank_line_count}
        )
        detected_format = {
            "layout": plan.layout,
            **grid.detected_format,
            "time_column": NO_COLUMN if first_times is None else describe_time_columns(plan),
            **{option: str(row) for option, row in plan.header.row_numbers.items()},
            "first_row": str(plan.region.first_row + 1),
            "dates": times.date_order,
            "decimal": self.decimal_mark,
            **describe_column_options(plan, identifier_columns),
            "plant_unit": units and options.plant_unit,
            "good_quality": format_list(good_codes, 12),
        }
        source = ImportedSource(
            name=grid.name,
            read_options={option: str(value) for option, value in detected_format.items() if value},
            row_count=plan.region.first_row + cells.blank_line_count + len(keep),
            skipped_rows=dict(+self.excluded),
            plant_units=tuple(
                (site, unit) for site, unit in (units.rows if units else ()) if site or unit
            ),
            notes=(
                *grid.notes,
                *dict.fromkeys(times.notes),
                *describe_columns(plan, tags_by_unit, identifier_columns, first_times is not None),
            ),
        )
        return SourceTable(tags_by_unit, source, clock)

    def _infer_plan(self, late_cells: dict[int, list[str]]) -> ReadPlan:
        plan = infer_read_plan(self.grid, self.options, late_cells)
        region = plan.region
        # Empty rows may come first.
        while self.keep_all_rows and not plan.groups[0][0] and region.first_row > 1:
            if len(row := self.grid.head[region.first_row - 1]) < 2 or any(row):
                break
            region.first_row -= 1
        return plan

    def _parse_all_rows(self) -> ParsedCells:
        """Parse the grid, and revise the plan if columns that its sample had empty have cells."""
        if not (self.keep_all_rows or self.options.time_column):
            check_unparsed_timestamps(self.grid.name, self.plan)
        cells = self._parse_cells(self.plan, self.progress.subprogress(0, 0.8))
        if cells.late_cells:
            sampled_plan, self.plan = self.plan, self._infer_plan(cells.late_cells)
            if not self.plan.parses_like(sampled_plan):
                del cells
                return self._parse_cells(self.plan, self.progress.subprogress(0.8, 0.9))
        return cells

    def _parse_cells(self, plan: ReadPlan, progress: Progress) -> ParsedCells:
        decimal_marks, self.decimal_mark = infer_decimal_marks(
            self.grid,
            plan.get_block_loaders(self.grid, {}),
            list_numeric_columns(plan),
            self.options.decimal,
            self.hints.decimal,
            progress,
        )
        return parse_cells(self.grid, plan, decimal_marks, progress)

    def _find_plant_units(
        self, cells: ParsedCells, times: Array | None, keep: Array, layout_is_inferred: bool
    ) -> UnitRows | None:
        plan, options = self.plan, self.options
        is_list_of_cases = self.keep_all_rows and times is None and not options.plant_unit
        if plan.layout == "pairs" or is_list_of_cases:
            return None
        parse_again = partial(self._parse_cells, progress=self.progress.subprogress(0.9, 0.9))
        tries_any_column = layout_is_inferred or plan.layout == "long"
        return split_by_plant_unit(
            plan, cells, times, keep, options, parse_again if tries_any_column else None
        )

    def _select_rows(self, cells: ParsedCells, times: list[Array | None]) -> Array:
        """Return the mask of data rows, and count the others in `excluded`."""
        plan, source_name = self.plan, self.grid.name
        valid_times = [~np.isnat(group) for group in times if group is not None]
        has_timestamp = np.logical_or.reduce(valid_times) if valid_times else None
        keep, self.excluded = select_data_rows(
            source_name, plan, cells, has_timestamp, self.keep_all_rows
        )
        if has_timestamp is not None and self.excluded[NO_TIMESTAMP] > has_timestamp.sum():
            raise WorkbenchError(
                f'{source_name}: most timestamps in the column "{describe_time_columns(plan)}" are '
                "not dates that can be read. Export them as 2026-03-11 18:00, or set time_column."
            )
        if not self.keep_all_rows:
            check_twelve_hour_clock(source_name, plan, times[0], keep)
        if plan.layout == "long":
            is_system_tag = np.array(
                [not text or text.startswith(SYSTEM_TAG_PREFIX) for text in cells.label_texts.texts]
            )
            system_rows = keep & is_system_tag[cells.label_codes[plan.label_columns["tag"]]]
            keep = keep & ~system_rows
            self.excluded["with no tag or a historian system tag"] = int(system_rows.sum())
        return keep
