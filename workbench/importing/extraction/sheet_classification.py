"""Reads every sheet of every file, and separates data tables from notes and tag lists."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.data.plant_data import ImportedSource, PlantData
from workbench.importing.errors import (
    AmbiguousFormatError,
    MissingPlantUnitError,
    NoReadingsError,
    make_no_readings_error,
    make_untimed_error,
)
from workbench.importing.extraction.summary_sheets import is_summary_sheet
from workbench.importing.extraction.table import SourceTable, read_table
from workbench.importing.layouts.numbered_list import parse_numbered_list
from workbench.importing.settings import DataSettings, FileFormat
from workbench.importing.sources.format_detection import open_grids
from workbench.importing.sources.grid import Grid

#: The options whose value in one file may resolve an ambiguity in another.
_SHARED_OPTIONS = ("dates", "decimal")
#: A sheet with fewer rows that fails to read is taken for notes, not for broken data.
MAX_NOTES_ROWS = 30
#: Only this many of a file's shortest sheets are examined for being summaries.
MAX_SUMMARY_SHEETS = 20
ReadOutcome = SourceTable | WorkbenchError


def read_files(
    paths: Sequence[Path], settings: DataSettings, existing: PlantData | None, progress: Progress
) -> tuple[list[SourceTable], list[tuple[Grid, WorkbenchError | None]]]:
    """Return the data tables in `paths`, and the other grids.

    Each other grid has the error to raise unless it proves to be a tag list. Ambiguous formats are
    resolved from files with the same headings, and from `existing`.
    """
    files: dict[Path, list[tuple[Grid, ReadOutcome]]] = {}
    for path, subprogress in progress.track_items(paths):
        subprogress.update(0, f"Reading {path.name}")
        options = settings.get_file_format(path)
        open_fraction = (
            0.8 if path.suffix.lower() in (".xlsx", ".xls", ".xlsm", ".ods", ".lvm") else 0
        )
        files[path] = [
            (
                grid,
                _try_read_table(
                    grid, options, FileFormat(), subprogress.subprogress(open_fraction, 1)
                ),
            )
            for grid in open_grids(path, options, subprogress.subprogress(0, open_fraction))
        ]
    readable = _collect_tables(files)
    for path, sheets in files.items():
        for index, (grid, outcome) in enumerate(sheets):
            if isinstance(outcome, AmbiguousFormatError):
                # A single day's dates are ambiguous, but files with the same headings may not be.
                related_sources = [
                    table.source for table in readable if table.headings == outcome.headings
                ]
                existing_tags = (*existing.statistics, *existing.renamed) if existing else ()
                if existing and outcome.headings & {tag.casefold() for tag in existing_tags}:
                    related_sources += existing.sources
                hints = infer_format_hints(related_sources, FileFormat())
                outcome = _try_read_table(
                    grid, settings.get_file_format(path), hints, progress.subprogress(1, 1)
                )
                sheets[index] = (grid, outcome)
            # Beside timed data, an untimed table can only be a tag list or notes.
            if isinstance(outcome, AmbiguousFormatError) and not (
                outcome.is_untimed and any(table.has_timestamps for table in readable)
            ):
                raise outcome
    readable = _collect_tables(files)
    any_timestamps = any(table.has_timestamps for table in readable)
    tables, other_grids, notes = [], [], []
    for sheets in files.values():
        summaries = _find_summary_sheets(sheets)
        sheets = [(grid, outcome) for grid, outcome in sheets if grid.name not in summaries]
        data_tables = _select_data_sheets(
            [table for _, table in sheets if isinstance(table, SourceTable)], any_timestamps
        )
        tables += data_tables
        notes += [f"{name} was skipped: it summarises the other sheets." for name in summaries]
        for grid, outcome in sheets:
            if readable and isinstance(outcome, MissingPlantUnitError):
                notes.append(f"{grid.name} was skipped: it holds other plant units.")
            elif not any(outcome is table for table in data_tables):
                error = (
                    make_untimed_error(grid.name) if isinstance(outcome, SourceTable) else outcome
                )
                # A day's export has only its headings if the unit was off.
                is_header_only = bool(readable) and sum(map(any, grid.head)) == 1
                other_grids.append((grid, None if data_tables or is_header_only else error))
    if not tables:
        raise next(
            (error for _, error in other_grids if error), make_no_readings_error(paths[0].name)
        )
    first_source = tables[0].source
    tables[0].source = first_source.model_copy(update={"notes": (*first_source.notes, *notes)})
    return tables, other_grids


def _collect_tables(files: dict[Path, list[tuple[Grid, ReadOutcome]]]) -> list[SourceTable]:
    return [
        table for sheets in files.values() for _, table in sheets if isinstance(table, SourceTable)
    ]


def _find_summary_sheets(sheets: list[tuple[Grid, ReadOutcome]]) -> list[str]:
    """Return the names of the untimed `sheets` of a file that hold statistics of the others."""
    untimed = [
        table.fragments[0]
        for _, table in sheets
        if isinstance(table, SourceTable) and table.fragments[0].times is None
    ]
    names: list[str] = []
    for sheet in sorted(untimed, key=lambda fragment: fragment.row_count)[:MAX_SUMMARY_SHEETS]:
        others = [other for other in untimed if other is not sheet and other.name not in names]
        names += [sheet.name] * is_summary_sheet(sheet, others)
    return names


def _select_data_sheets(sheets: list[SourceTable], any_timestamps: bool) -> list[SourceTable]:
    """Return those of a file's `sheets` that hold readings, not notes with a few numbers."""

    def count_rows(table: SourceTable) -> int:
        return max(fragment.row_count for fragment in table.fragments)

    sheets = [table for table in sheets if table.has_timestamps == any_timestamps]
    largest = max(sheets, key=count_rows, default=None)
    return [
        table
        for table in sheets
        if largest
        and (table.headings == largest.headings or (any_timestamps and count_rows(table) > 1))
    ]


def _try_read_table(
    grid: Grid, options: FileFormat, hints: FileFormat, progress: Progress
) -> ReadOutcome:
    if parse_numbered_list(grid, grid.head[:MAX_NOTES_ROWS]):
        return NoReadingsError(f"{grid.name} is a numbered list. Open it together with the data.")
    try:
        table = read_table(grid, options, hints, progress)
    except WorkbenchError as error:
        # Only a sheet of notes, or a tag list, may fail without stopping the import.
        is_small_sheet = (
            "sheet" in grid.detected_format and len(grid.head) < MAX_NOTES_ROWS and not grid.tail
        )
        if not (is_small_sheet or isinstance(error, NoReadingsError | AmbiguousFormatError)):
            raise
        return error.with_traceback(None)
    has_numbers = any(
        not np.isnan(tag).all() for fragment in table.fragments for tag in fragment.values
    )
    return table if has_numbers else make_no_readings_error(grid.name)


def infer_format_hints(sources: Sequence[ImportedSource], configured: FileFormat) -> FileFormat:
    """Return `configured`, with unset date order and decimal mark filled where `sources` agree."""
    for option in _SHARED_OPTIONS:
        values = {
            source.read_options[option] for source in sources if option in source.read_options
        }
        if len(values) == 1 and not getattr(configured, option):
            configured = configured.changed(**{option: values.pop()})
    return configured
