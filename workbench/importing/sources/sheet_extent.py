"""Measures a sheet before it is loaded: calamine allocates every cell between its corners."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import chain
from posixpath import join, normpath
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress

MAX_SHEET_CELLS = 100_000_000
#: A sheet that spans more cells than this must have a value in one of every `MAX_SPARSITY`.
MAX_SPARSE_SHEET_CELLS, MAX_SPARSITY = 3_000_000, 50
#: An xlsx cell that has content. A cell that only has a style is an empty element.
_FILLED_CELL = rb' r="([A-Z]{1,3})%b"[^<>]*+(?<!/)>(?!</)'
_COLUMN_LETTERS = re.compile(_FILLED_CELL % rb"\d+")
_LAST_CELL = re.compile(rb"(?s:.*)" + _FILLED_CELL % rb"(\d+)")


@dataclass
class SheetExtent:
    """The rows and columns from A1 to a sheet's last values, and its count of filled cells."""

    row_count: int = 0
    column_count: int = 0
    filled_count: int = 0

    def check_limits(self, source_name: str) -> None:
        """Raise `WorkbenchError` if loading the sheet would take disproportionate memory."""
        cell_count = self.row_count * self.column_count
        span = f"{source_name} spans {self.row_count:,} rows and {self.column_count:,} columns"
        if cell_count > max(MAX_SPARSE_SHEET_CELLS, MAX_SPARSITY * self.filled_count):
            raise WorkbenchError(
                f"{span} but has only {self.filled_count:,} values, which is over the limit of "
                f"{MAX_SPARSE_SHEET_CELLS:,} cells for a nearly empty sheet. Delete the stray "
                "cells far from the table (Ctrl+End goes to the last), or save the table as CSV."
            )
        if cell_count > MAX_SHEET_CELLS:
            raise WorkbenchError(
                f"{span}, which is over the limit of {MAX_SHEET_CELLS:,} cells for a sheet. Save "
                "it as CSV."
            )


def measure_xlsx_sheet(archive: ZipFile, sheet_name: str, progress: Progress) -> SheetExtent:
    """Measure a sheet from its cells, since the dimension that it declares is often wrong."""
    extent, remainder = SheetExtent(), b""
    if not (member := _find_xlsx_member(archive, sheet_name)):
        return extent
    with archive.open(member) as file:
        for chunk in chain(iter(partial(file.read, 2**21), b""), [b""]):
            progress.raise_if_cancelled()
            content = remainder + chunk
            # The last cell may be incomplete, so it is left for the next chunk.
            end = max(content.rfind(b' r="'), 0) if chunk else len(content)
            remainder = content[end : end + 1000]
            if columns := _COLUMN_LETTERS.findall(content, 0, end):
                last_cell = _LAST_CELL.match(content, 0, end)
                assert last_cell
                extent.filled_count += len(columns)
                extent.row_count = max(extent.row_count, int(last_cell[2]))
                extent.column_count = max(extent.column_count, *map(_parse_column, set(columns)))
    return extent


def _find_xlsx_member(archive: ZipFile, sheet_name: str) -> str | None:
    members = {name.lower(): name for name in archive.namelist()}
    indexes = [members.get(name) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")]
    if not all(indexes):
        return None
    workbook, relations = (ElementTree.fromstring(archive.read(str(name))) for name in indexes)
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    for sheet in workbook.iterfind(".//{*}sheet"):
        for attribute, value in sheet.items() if sheet.get("name") == sheet_name else ():
            if attribute.endswith("}id") and value in targets:
                return members.get(normpath(join("/xl", targets[value])).lower().lstrip("/"))
    return None


def _parse_column(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def measure_ods_sheets(content: IO[bytes], progress: Progress) -> dict[str, SheetExtent]:
    """Measure every sheet in the `content.xml` of an OpenDocument workbook, by sheet name."""
    extents: dict[str, SheetExtent] = {}
    extent, row_end, column_end = SheetExtent(), 0, 0

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal extent, row_end, column_end
        if name == "table:table":
            extent, row_end = extents.setdefault(attributes.get("table:name", ""), SheetExtent()), 0
        elif name == "table:table-row":
            row_end, column_end = row_end + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif name in ("table:table-cell", "table:covered-table-cell"):
            column_end += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes:
                extent.filled_count += 1
                extent.row_count = row_end
                extent.column_count = max(extent.column_count, column_end)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    while chunk := content.read(2**20):
        progress.raise_if_cancelled()
        parser.Parse(chunk)
    return extents
