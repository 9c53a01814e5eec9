"""Writes a study's report in the formats that the file extensions select."""

from collections.abc import Sequence
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.import_lock import IMPORT_LOCK
from workbench.core.progress import SILENT, Progress
from workbench.export.spreadsheets import write_table, write_workbook
from workbench.monitor.result import Monitoring
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import OPTIMISE
from workbench.views import card, tune_up
from workbench.views.blocks import Block, SinglePage, Table
from workbench.views.monitor import build_monthly_report
from workbench.views.monitor.view_model import MonitorView
from workbench.views.optimise.recommendation import RecommendationView
from workbench.views.optimise.tables import build_parameter_table
from workbench.views.report import front_matter, summary
from workbench.views.report.sections import build_report_blocks

#: What `workbench run` writes beside the project.
REPORT_FILES = ("report.pdf", "report.docx", "tables.xlsx")
#: The sheets that an operator works from, which follow the summary.
FIRST_SHEETS = ("Parameter table", "Expected outcome", "Curve parameters")


def write_reports(snapshot: Snapshot, paths: list[Path], progress: Progress = SILENT) -> None:
    """Write the current results of `snapshot` to each of `paths`: .pdf, .docx or .xlsx."""
    blocks = build_report_blocks(snapshot, progress.subprogress(0, 0.05))
    _write_blocks(snapshot, blocks, paths, progress)


def write_monthly_report(
    snapshot: Snapshot, result: Monitoring, path: Path, progress: Progress = SILENT
) -> None:
    """Write the report on `result` to `path`, under the heading and prices of `snapshot`."""
    blocks = build_monthly_report(snapshot, MonitorView(result, snapshot.recipe))
    _write_blocks(snapshot, blocks, [path], progress)


def write_operator_card(snapshot: Snapshot, path: Path, progress: Progress = SILENT) -> None:
    """Write the operator card of `snapshot` to `path`: .pdf or .docx."""
    if path.suffix.lower() not in (".pdf", ".docx"):
        raise WorkbenchError(f"{path}: end the operator card's name with .pdf or .docx.")
    if not (pages := card.build_cards(snapshot)):
        raise WorkbenchError(card.NO_CARD_MESSAGE)
    _write_blocks(snapshot, pages, [path], progress)


def write_tune_up_record(snapshot: Snapshot, path: Path, progress: Progress = SILENT) -> None:
    """Write the tune-up record of `snapshot` to `path`: .pdf or .docx."""
    if path.suffix.lower() not in (".pdf", ".docx"):
        raise WorkbenchError(f"{path}: end the tune-up record's name with .pdf or .docx.")
    _write_blocks(snapshot, tune_up.build_record(snapshot), [path], progress)


def _write_blocks(
    snapshot: Snapshot, blocks: Sequence[Block], paths: list[Path], progress: Progress
) -> None:
    for path in paths:
        if path.suffix.lower() not in (".pdf", ".docx", ".xlsx"):
            raise WorkbenchError(f"{path}: end a report's name with .pdf, .docx or .xlsx.")
    footer = front_matter.format_footer(snapshot)
    workbooks = [path for path in paths if path.suffix.lower() == ".xlsx"]
    paged = [path for path in paths if path not in workbooks]
    split = (0.9 if workbooks else 1) if paged else 0.05  # Rendering charts takes most time.
    if paged:
        write_pages(blocks, paged, footer, progress.subprogress(0.05, split))
    for path, subprogress in progress.subprogress(split, 1).track_items(workbooks):
        write_workbook(_collect_sheets(snapshot, blocks), path, subprogress, footer)


def write_parameters(snapshot: Snapshot, path: Path, decimal_mark: str = ".") -> None:
    """Write the recommendation's parameter table to `path` as CSV, using `decimal_mark`."""
    if not snapshot.has_result(OPTIMISE):
        raise WorkbenchError("There is no recommendation for these settings. Run Optimise first.")
    write_table(
        build_parameter_table(RecommendationView(snapshot)), path, decimal_mark=decimal_mark
    )


def write_pages(
    blocks: Sequence[Block], paths: list[Path], footer: str, progress: Progress
) -> None:
    """Write `blocks` to each of `paths`: as Word for `.docx`, and otherwise as PDF."""
    with IMPORT_LOCK:
        from workbench.export import layout, pdf, word

    elements = layout.lay_out_blocks(blocks, progress.subprogress(0, 0.75))
    for path, subprogress in progress.subprogress(0.75, 1).track_items(paths):
        write = word.write_docx if path.suffix.lower() == ".docx" else pdf.write_pdf
        write(elements, path, footer, subprogress)


def _collect_sheets(snapshot: Snapshot, blocks: Sequence[Block]) -> list[Table]:
    tables = [block for block in blocks if isinstance(block, Table) and not block.page_only]
    tables.sort(key=lambda table: table.title not in FIRST_SHEETS)
    return [
        summary.build_summary_sheet(snapshot, page)
        for page in blocks[:1]
        if isinstance(page, SinglePage)
    ] + tables
