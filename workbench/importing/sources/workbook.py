"""Excel and OpenDocument workbooks, read with calamine."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import numpy as np
import pyarrow as pa

from workbench.core.errors import WorkbenchError, format_suggestion
from workbench.core.futures import run_cancellable
from workbench.core.progress import Progress
from workbench.core.text import format_list
from workbench.importing.errors import MAX_WORKBOOK_BYTES
from workbench.importing.sources.grid import Block, Grid, compute_head_length
from workbench.importing.sources.in_memory import BLOCK_CELLS, build_grid, translate_library_errors
from workbench.importing.sources.sheet_extent import measure_ods_sheets, measure_xlsx_sheet


def open_workbook_grids(path: Path, sheet_name: str | None, progress: Progress) -> Iterator[Grid]:
    """Yield a grid for the sheet `sheet_name`, or for every visible sheet if it is `None`."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with translate_library_errors(path, "workbook"), path.open("rb") as file:
        if is_zipfile(file):
            with ZipFile(file) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                    raise WorkbenchError(
                        f"{path.name} unpacks to over the limit of {MAX_WORKBOOK_BYTES >> 30} GB "
                        "for a workbook. Save it as CSV."
                    )
                if "content.xml" in archive.namelist():  # Every sheet is loaded on opening.
                    with archive.open("content.xml") as content:
                        for name, extent in measure_ods_sheets(content, progress).items():
                            extent.check_limits(f"{path.name}, sheet {name}")
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if sheet_name:
        all_names = [sheet.name for sheet in sheets]
        names = [name for name in all_names if name.casefold() == sheet_name.casefold()]
        if not names:
            hint = (
                format_suggestion(sheet_name, all_names)
                or f" Choose from {format_list(all_names)}."
            )
            raise WorkbenchError(f'{path.name} has no sheet "{sheet_name}".{hint}')
    for name, subprogress in progress.track_items(names):
        title = path.name if len(sheets) == 1 else f"{path.name}, sheet {name}"
        with translate_library_errors(path, "workbook"):
            if is_zipfile(path):
                with ZipFile(path) as archive:
                    measure_xlsx_sheet(archive, name, subprogress).check_limits(title)
            sheet = run_cancellable(
                partial(workbook.get_sheet_by_name, name, load_merged_cells=False), subprogress
            )
            rows: Iterator[Any] = sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())
            block_rows = max(BLOCK_CELLS // (sheet.width or 1), compute_head_length(sheet.width))
            blocks: list[Block] = []
            while row_batch := list(islice(rows, block_rows)):
                subprogress.update(min(len(blocks) * block_rows / sheet.height, 1))
                blocks.append(_convert_sheet_rows(row_batch))
        yield build_grid(title, blocks, {"sheet": name})


def _convert_sheet_rows(rows: Sequence[Sequence[Any]]) -> Block:
    block = Block([])
    for column, cells in enumerate(zip(*rows, strict=True)):
        if cells.count("") == len(cells):
            block.texts.append(pa.nulls(len(cells), pa.string()))
            continue
        numbers = np.array(
            [cell if type(cell) in (float, int) else np.nan for cell in cells], float
        )
        texts: list[str | None] = [None] * len(cells)
        for row in np.flatnonzero(np.isnan(numbers)):
            texts[row] = _format_cell(cells[row])
        block.texts.append(pa.array(texts, pa.string()))
        block.numeric[column] = numbers
    return block


def _format_cell(cell: Any) -> str:
    if isinstance(cell, time):
        cell = datetime.combine(datetime.min, cell) - datetime.min
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 2), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(cell, datetime) and cell.year < 9999:
        # Timestamps computed by adding day fractions are off by a few milliseconds.
        shifted = cell + timedelta(milliseconds=5)
        return str(shifted.replace(microsecond=0) if shifted.microsecond <= 10_000 else cell)
    return str(getattr(cell, "value", cell))
