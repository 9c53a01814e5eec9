"""Detects a file's type from its signature, since exports often have the wrong extension."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.progress import SILENT, Progress
from workbench.importing.errors import MAX_FILE_BYTES
from workbench.importing.settings import FileFormat
from workbench.importing.sources.archive import ArchiveExtractor, is_archive
from workbench.importing.sources.delimited_text import open_text_grid
from workbench.importing.sources.grid import Grid
from workbench.importing.sources.in_memory import build_grid
from workbench.importing.sources.labview import convert_labview_grid, is_labview
from workbench.importing.sources.parquet import open_parquet_grid
from workbench.importing.sources.workbook import open_workbook_grids


def open_grids(path: Path, options: FileFormat, progress: Progress = SILENT) -> Iterator[Grid]:
    """Yield a grid for the file at `path`, or for each sheet of a workbook or archive member."""
    if path.name.startswith("~$"):
        raise WorkbenchError(
            f"{path.name} is Excel's lock file for an open workbook. Choose {path.name[2:]}."
        )
    with translate_file_errors(path):
        size = path.stat().st_size
        if not path.is_file():
            raise WorkbenchError(f"{path} is not a file. Choose the exported files themselves.")
        if size > MAX_FILE_BYTES:
            raise WorkbenchError(
                f"{path.name} is over the limit of {MAX_FILE_BYTES >> 30} GB for a file. "
                "Export fewer tags or a shorter period."
            )
        if is_archive(path):
            yield from _open_archive_grids(path, options, progress)
        else:
            yield from _open_file_grids(path, options, progress)


def _open_archive_grids(path: Path, options: FileFormat, progress: Progress) -> Iterator[Grid]:
    extractor = ArchiveExtractor()
    for name, member_path in extractor.extract_members(path, path.name, progress):
        if member_path is None or not member_path.stat().st_size:
            yield build_grid(name, [], {})
            continue
        for grid in _open_file_grids(member_path, options, progress.subprogress(1, 1)):
            grid.name, grid.owner = name + grid.name.removeprefix(member_path.name), extractor
            yield grid


def _open_file_grids(path: Path, options: FileFormat, progress: Progress) -> Iterator[Grid]:
    with path.open("rb") as file:
        signature = file.read(4)
    grids: Iterable[Grid]
    if signature in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):  # ZIP (xlsx, ods) or OLE (xls).
        grids = open_workbook_grids(path, options.sheet, progress)
    elif signature == b"PAR1":
        grids = [open_parquet_grid(path, progress)]
    else:
        grids = [open_text_grid(path, path.stat().st_size, options)]
    for grid in grids:
        if grid.head and grid.head[0][:1] == ["TOA5"]:
            # Campbell Scientific loggers: the station, then names, units and processing codes.
            grid.declared_options = {
                "header_row": 2,
                "unit_row": 3,
                "description_row": 0,
                "first_row": 5,
            }
        yield convert_labview_grid(grid, progress) if is_labview(grid) else grid
