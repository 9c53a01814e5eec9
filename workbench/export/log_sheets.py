"""Writes the printable sheet of planned tests, whose filled-in workbook imports as their log."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import SILENT, Progress
from workbench.experiments.plan import PlannedTest
from workbench.export.reports import write_pages
from workbench.export.spreadsheets import write_workbook
from workbench.project.snapshot import Snapshot
from workbench.views.report.front_matter import format_footer
from workbench.views.tests.sheet import build_sheet_pages, build_sheet_tables

SHEET_SUFFIXES = (".xlsx", ".pdf")


def write_log_sheet(
    snapshot: Snapshot, tests: Sequence[PlannedTest], path: Path, progress: Progress = SILENT
) -> None:
    """Write the sheet of `tests` to `path`: a workbook for `.xlsx`, and otherwise a PDF."""
    footer = format_footer(snapshot)
    if path.suffix.lower() != ".xlsx":
        write_pages(list(build_sheet_pages(snapshot, tests)), [path], footer, progress)
    elif _has_results(snapshot, path):
        raise WorkbenchError(f"{path} holds results of tests, so it is kept. Choose another name.")
    else:
        write_workbook(build_sheet_tables(snapshot, tests), path, progress, footer)


def _has_results(snapshot: Snapshot, path: Path) -> bool:
    """Return whether `path` is a sheet that has been filled in, which may be the only record."""
    with IMPORT_LOCK:
        from workbench.experiments.log_reader import LogParser, read_sheets

    recipe = snapshot.recipe
    parser = LogParser(recipe.study_units, recipe.tags, snapshot.data, recipe.data)
    if not path.is_file():
        return False
    with suppress(WorkbenchError):
        sheets = read_sheets(path, None)
        try:
            return any(test.values or test.start for test in parser.parse_sheets(sheets, path.name))
        except WorkbenchError:  # A sheet of ours with a mistyped cell, or another workbook.
            return any(row and row[0] == "Rejected because" for rows in sheets for row in rows)
    return False
