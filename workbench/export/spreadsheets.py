"""Writes tables as CSV or Excel. Numbers stay numbers, and text never becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write, translate_file_errors
from workbench.core.formula_escaping import escape_formula, resembles_formula
from workbench.core.progress import SILENT, Progress
from workbench.core.text import FixedPrecision, get_display_decimals
from workbench.views.blocks import Cell, ChangedValue, Table, format_cell
from workbench.views.typesetting import CHANGED_COLOUR, make_printable, measure_display_width

MAX_EXCEL_ROWS = 1_048_576
#: In characters: the widest column, and the most that is shrunk to fit one printed page.
MAX_COLUMN_WIDTH, PAGE_WIDTH = 80, 220
FORM_COLUMN_WIDTH = 13
HEADER_COLOUR = "#DDE8F0"
#: The height of a line, in points.
LINE_HEIGHT = 15
#: Excel's number for the paper size.
A4 = 9


def write_rows(rows: pd.DataFrame, path: Path, progress: Progress = SILENT) -> None:
    """Write `rows` for programs: UTF-8 CSV with the tags' own names, or a workbook for `.xlsx`."""
    if path.suffix.lower() == ".xlsx":
        cells = list(rows.itertuples(index=False, name=None))
        write_workbook([Table(path.stem, list(rows.columns), cells)], path, progress)
    else:
        escaped = rows.set_axis([escape_formula(str(name)) for name in rows.columns], axis=1)
        for index, dtype in enumerate(rows.dtypes):
            if dtype.kind == "O":
                escaped.isetitem(index, rows.iloc[:, index].map(_escape_text).array)
        with atomic_write(path) as file:
            escaped.to_csv(file, index=False, lineterminator="\n")


def write_table(
    table: Table, path: Path, progress: Progress = SILENT, decimal_mark: str = "."
) -> None:
    """Write `table` for Excel users: a workbook for `.xlsx`, or CSV that uses `decimal_mark`."""
    if path.suffix.lower() == ".xlsx":
        write_workbook([table], path, progress)
    else:
        with atomic_write(path) as file:
            text = format_delimited(
                [table.header, *table.rows], ";" if decimal_mark == "," else ",", decimal_mark
            )
            file.write(text.encode("utf-8-sig", "replace"))


def format_delimited(
    rows: Sequence[Sequence[Cell]], separator: str = ",", decimal_mark: str = "."
) -> str:
    """Return `rows` as delimited text that a spreadsheet can open or paste."""

    def format_field(cell: Cell) -> str:
        if isinstance(cell, str):
            return escape_formula(cell)
        if cell is None or cell != cell:
            return ""
        return (
            str(cell) if isinstance(cell, datetime) else f"{cell:.10g}".replace(".", decimal_mark)
        )

    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [format_field(cell) for cell in row] for row in rows
    )
    return text.getvalue()


def write_workbook(
    tables: Sequence[Table], path: Path, progress: Progress = SILENT, footer: str = ""
) -> None:
    """Write a sheet for each of `tables`, with its header in row 1 and a printed `footer`."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for table in tables:
        if len(table.rows) + 3 > MAX_EXCEL_ROWS:
            raise WorkbenchError(
                f"{path.name}: {len(table.rows):,} rows do not fit an Excel sheet. "
                "Write a .csv file."
            )
    content = io.BytesIO()
    with (
        translate_file_errors(path, "write the temporary files of"),
        TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory,
    ):
        try:
            with Workbook(
                content, {"constant_memory": True, "tmpdir": temporary_directory}
            ) as book:
                get_format = cache(
                    lambda **properties: book.add_format({"valign": "top"} | properties)
                )
                for table, subprogress in progress.track_items(tables, f"Writing {path.name}"):
                    sheet = book.add_worksheet(_make_sheet_name(table.title, list(book.sheetnames)))
                    write = _write_form if table.is_form else _write_sheet
                    write(sheet, table, get_format, subprogress)
                    _set_up_printing(sheet, table, footer)
        except FileCreateError as error:
            raise error.args[0] from None
    with atomic_write(path) as file:
        file.write(content.getbuffer())


def _write_sheet(
    sheet: Any, table: Table, get_format: Callable[..., Any], progress: Progress
) -> None:
    write_text = partial(_write_text, sheet, get_format)

    def get_indent(column: int) -> int:
        """Text is kept clear of the numbers before it."""
        return int(column - 1 in numeric and column not in numeric)

    numeric, widths = table.numeric_columns, []
    for column, title in enumerate(table.header):
        longest = max(
            (measure_display_width(format_cell(row[column])) for row in table.rows[:60]), default=0
        )
        widths.append(
            min(max(longest, min(measure_display_width(title), 24), 8) + 3, MAX_COLUMN_WIDTH)
        )
        sheet.set_column(column, column, widths[-1])
        alignment = "right" if column in numeric else "left"
        write_text(
            0,
            column,
            title,
            bold=True,
            bg_color=HEADER_COLOUR,
            text_wrap=True,
            align=alignment,
            indent=get_indent(column),
        )
    sheet.freeze_panes(1, 1)
    for row, cells in enumerate(table.rows, 1):
        if row % 50 == 0:
            progress.update(row / len(table.rows))
        line_count = max(
            (
                _estimate_line_count(cell, MAX_COLUMN_WIDTH)
                for cell in cells
                if isinstance(cell, str)
            ),
            default=1,
        )
        if line_count > 1:
            sheet.set_row(row, LINE_HEIGHT * line_count)
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                write_text(
                    row,
                    column,
                    cell,
                    text_wrap=line_count > 1,
                    align="left",
                    indent=get_indent(column),
                )
            elif isinstance(cell, datetime) and cell is not pd.NaT:
                sheet.write_datetime(
                    row, column, cell, get_format(num_format="yyyy-mm-dd hh:mm:ss")
                )
            elif not isinstance(cell, datetime | None) and math.isfinite(cell):
                sheet.write_number(
                    row, column, cell, get_format(num_format=_build_number_format(cell))
                )
    _finish_sheet(sheet, table, get_format, widths)


def _write_form(
    sheet: Any, table: Table, get_format: Callable[..., Any], progress: Progress
) -> None:
    """Write `table` as a ruled grid of labelled rows, with tall cells to fill in."""
    label_width = max(measure_display_width(format_cell(row[0])) for row in table.rows) + 2
    widths = [min(label_width, MAX_COLUMN_WIDTH), *[FORM_COLUMN_WIDTH] * (len(table.header) - 1)]
    sheet.set_column(0, 0, widths[0])
    sheet.set_column(1, len(widths) - 1, FORM_COLUMN_WIDTH)
    sheet.freeze_panes(1, 1)
    for row, cells in enumerate([table.header, *table.rows]):
        progress.raise_if_cancelled()
        style: dict[str, Any] = {"border": 1, "border_color": "#8A9199", "valign": "vcenter"}
        if not row or all(cell is None for cell in cells[1:]):
            style |= {"bold": True, "bg_color": HEADER_COLOUR}
        if "" in cells:
            sheet.set_row(row, 1.7 * LINE_HEIGHT)
        for column, cell in enumerate(cells):
            properties = style | {"align": "center" if column else "left"}
            if isinstance(cell, ChangedValue):
                properties |= {"bold": True, "bg_color": CHANGED_COLOUR}
            if isinstance(cell, int | float):
                cell_format = get_format(num_format=_build_number_format(cell), **properties)
                sheet.write_number(row, column, cell, cell_format)
            elif cell:
                _write_text(sheet, get_format, row, column, format_cell(cell), **properties)
            else:
                sheet.write_blank(row, column, None, get_format(**properties))
    _finish_sheet(sheet, table, get_format, widths)


def _write_text(
    sheet: Any, get_format: Callable[..., Any], row: int, column: int, text: str, **properties: Any
) -> None:
    # The prefix keeps it text even after someone edits the cell.
    cell_format = get_format(quote_prefix=resembles_formula(text), **properties)
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], cell_format)
    else:
        sheet.write_string(row, column, text, cell_format)


def _finish_sheet(
    sheet: Any, table: Table, get_format: Callable[..., Any], widths: Sequence[int]
) -> None:
    """Write the note of `table`, and fit the columns of `widths` to printed pages."""
    if table.note:
        # Wrapped under the table: a long line would shrink the printed sheet to fit it.
        row, last = len(table.rows) + 2, min(len(widths), 8) - 1
        sheet.set_row(row, LINE_HEIGHT * _estimate_line_count(table.note, sum(widths[: last + 1])))
        if last:
            sheet.merge_range(row, 0, row, last, "", get_format())
        _write_text(sheet, get_format, row, 0, table.note, text_wrap=True, font_color="#5B6570")
    sheet.fit_to_pages(math.ceil(sum(widths) / PAGE_WIDTH), 0)


def _set_up_printing(sheet: Any, table: Table, footer: str) -> None:
    def escape_codes(text: str) -> str:
        """Excel reads codes after "&", and allows 255 characters in all."""
        return make_printable(text).replace("&", "&&")[-200:].lstrip("&").replace("&[", "& [")

    sheet.set_paper(A4)
    if not table.is_form:
        sheet.set_landscape()
    sheet.repeat_rows(0)
    sheet.repeat_columns(0)
    sheet.set_header(f"&L&B{escape_codes(table.title)}")
    sheet.set_footer(f"&L&8 {escape_codes(footer)}&R&8 Page &P of &N")


def _estimate_line_count(text: str, width: int) -> int:
    """Estimate the lines that `text` wraps into, up to the tallest row that Excel allows."""
    return min(1 + int(measure_display_width(text) / (0.9 * width)) + text.count("\n"), 27)


def _escape_text(cell: Any) -> Any:
    return escape_formula(cell) if isinstance(cell, str) else cell


def _build_number_format(value: float) -> str:
    code = f"#,##0.{'0' * get_display_decimals(value)}".rstrip(".")
    if isinstance(value, ChangedValue):
        return f'"{value.marker} "{code};"{value.marker} "-{code}'
    return f"+{code};-{code};{code}" if isinstance(value, FixedPrecision) and value.signed else code


def _make_sheet_name(title: str, existing_names: list[str]) -> str:
    """Make `title` unique ignoring case, within 31 characters and without those Excel forbids."""
    base = re.sub(r"[\[\]:*?/\\\s\x00-\x1f]+", " ", title)[:31].strip(" '") or "Table"
    used = {name.casefold() for name in existing_names}
    names = (f"{base[:26]} ({n})" if n > 1 else base for n in range(1, len(existing_names) + 2))
    return next(name for name in names if name.casefold() not in used)
