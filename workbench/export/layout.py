"""Lays out blocks for A4 pages, once for both PDF and Word. Lengths are in points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from workbench.core.progress import SILENT, Progress
from workbench.core.text import format_list
from workbench.export import fonts
from workbench.export.figures import RenderedImage, render_images
from workbench.views.blocks import (
    Block,
    ChangedValue,
    Heading,
    SinglePage,
    Table,
    TableOfContents,
    Text,
    Title,
    format_cell,
)
from workbench.views.typesetting import make_printable, typeset_prose

PAGE_SIZE = (595.3, 841.9)
MARGIN = 50.0
TEXT_WIDTH = PAGE_SIZE[0] - 2 * MARGIN
#: The box that a logo is fitted into.
LOGO_SIZE = (130.0, 48.0)
CELL_FONT_SIZE, CELL_PADDING = 7.5, 3.0
#: The height of a row that is filled in with a pen.
FORM_ROW_HEIGHT = 28.0
#: The first column of a form takes at least the text width over this.
FORM_LABEL_DIVISOR = 5
#: Keeps text clear of the right-aligned numbers before it.
GUTTER = 8.0
#: The workbook has the whole of a longer cell.
MAX_CELL_CHARACTERS = 1500
#: With fewer main headings, a contents list is only in the way.
MIN_CONTENTS_HEADINGS = 4
#: A table within both limits takes under half a page, and so is kept on one.
MAX_SHORT_TABLE_ROWS, MAX_SHORT_TABLE_CHARACTERS = 14, 1500
#: A cell this short is most often a tag's name, which a search in Word should find as typed.
MAX_NAME_CHARACTERS = 40
#: A cell this short, such as "90 % to 95 %", reads badly when broken.
MAX_UNBROKEN_CHARACTERS = 16


@dataclass(frozen=True)
class Column:
    """A table column's width, alignment and left indent."""

    width: float
    align_right: bool
    indent: float


@dataclass(frozen=True)
class TableLayout:
    """A table as text, its header the first row."""

    title: str
    rows: Sequence[Sequence[str]]
    columns: Sequence[Column]
    note: str
    is_form: bool
    is_compact: bool = False
    #: The column and row of each `ChangedValue` in a form.
    changed_cells: Sequence[tuple[int, int]] = ()

    @property
    def is_short(self) -> bool:
        """Short enough to be kept on one page."""
        return (
            len(self.rows) <= MAX_SHORT_TABLE_ROWS
            and sum(len(cell) for row in self.rows for cell in row) < MAX_SHORT_TABLE_CHARACTERS
        )


@dataclass(frozen=True)
class ContentsLayout:
    """The table of contents: each level-1 heading's text, by its index among the elements."""

    headings: dict[int, str]


@dataclass(frozen=True)
class PageLayout:
    """Elements that have a page to themselves."""

    elements: Sequence[Element]


Element = Title | Heading | Text | TableLayout | RenderedImage | ContentsLayout | PageLayout


def lay_out_blocks(blocks: Sequence[Block], progress: Progress = SILENT) -> list[Element]:
    """Convert `blocks` to page elements: sized tables, rendered charts and the contents."""
    tracked_blocks = progress.track_items(_replace_workbook_tables(blocks), "Drawing the report")
    elements = [
        element
        for block, subprogress in tracked_blocks
        for element in _lay_out_block(block, subprogress)
    ]
    headings: dict[int, str] = {}
    for index, element in reversed(list(enumerate(elements))):
        if heading := get_main_heading(element):
            headings = {index: heading.text, **headings}
        elif isinstance(element, ContentsLayout) and len(headings) >= MIN_CONTENTS_HEADINGS:
            elements[index] = ContentsLayout(headings)
    return elements


def get_main_heading(element: Element) -> Heading | None:
    """Return the level-1 heading that `element` is or, if it is a page, that it starts with."""
    first = element.elements[0] if isinstance(element, PageLayout) else element
    return first if isinstance(first, Heading) and first.level == 1 else None


def get_title(elements: Sequence[Element]) -> str:
    """Return the text of the first of `elements`, for the document properties."""
    first = elements[0].elements[0] if isinstance(elements[0], PageLayout) else elements[0]
    return first.text if isinstance(first, Title | Heading) else ""


def _replace_workbook_tables(blocks: Sequence[Block]) -> list[Block]:
    """Replace each run of workbook-only tables in `blocks` with a line that refers to them."""
    printed: list[Block] = []
    for is_workbook_only, run in groupby(
        blocks, lambda block: isinstance(block, Table) and block.workbook_only
    ):
        if is_workbook_only:
            titles = [f'"{block.title}"' for block in run if isinstance(block, Table)]
            noun = "tables" if len(titles) > 1 else "table"
            printed.append(Text(f"The workbook has the {noun} {format_list(titles)}.", small=True))
        else:
            printed += run
    return printed


def _lay_out_block(block: Block, progress: Progress) -> Iterator[Element]:
    match block:
        case SinglePage():
            yield PageLayout(lay_out_blocks(block.blocks, progress))
        case TableOfContents():
            yield ContentsLayout({})
        case Title():
            lines = [make_printable(line) for line in block.lines]
            yield replace(block, text=make_printable(block.text), lines=lines)
        case Heading():
            yield replace(block, text=make_printable(block.text))
        case Text():
            yield replace(block, text=typeset_prose(block.text))
        case Table():
            yield from _lay_out_table(block)
        case _:
            yield from render_images(block, progress)


def _lay_out_table(table: Table) -> Iterator[TableLayout]:
    """Omit the empty columns of `table`, and split it if too wide, repeating the first column."""
    rows = [
        [_typeset_cell(format_cell(cell)) for cell in row] for row in (table.header, *table.rows)
    ]
    title, note = make_printable(table.title), typeset_prose(table.note)
    column_indices = range(len(table.header))
    if table.is_form:
        label_width = TEXT_WIDTH / min(len(column_indices), FORM_LABEL_DIVISOR)
        cell_width = (TEXT_WIDTH - label_width) / (len(column_indices) - 1)
        form_columns = [Column(cell_width if i else label_width, False, 0) for i in column_indices]
        changed_cells = [
            (column, row)
            for row, cells in enumerate(table.rows, 1)
            for column, cell in enumerate(cells)
            if isinstance(cell, ChangedValue)
        ]
        yield TableLayout(title, rows, form_columns, note, True, changed_cells=changed_cells)
        return
    first, *rest = [
        index for index in column_indices if any(row[index] for row in rows[1:])
    ] or column_indices
    required_widths = np.array(
        [_measure_column([row[index] for row in rows]) for index in column_indices]
    ).T
    align_right = np.isin(column_indices, list(table.numeric_columns))

    def compute_indents(columns: list[int]) -> np.ndarray:
        return GUTTER * np.append(False, align_right[columns][:-1] & ~align_right[columns][1:])

    column_groups = [[first]]
    for index in rest:
        extended = [*column_groups[-1], index]
        if (
            len(extended) > 2
            and (required_widths[0, extended] + compute_indents(extended)).sum() > TEXT_WIDTH
        ):
            column_groups.append([first])
        column_groups[-1].append(index)
    for columns in column_groups:
        widths = _allocate_widths(*(required_widths[:, columns] + compute_indents(columns)))
        yield TableLayout(
            title if columns is column_groups[0] else f"{title} (continued)",
            [[row[index] for index in columns] for row in rows],
            list(
                map(
                    Column,
                    widths.tolist(),
                    align_right[columns].tolist(),
                    compute_indents(columns).tolist(),
                    strict=True,
                )
            ),
            note if columns is column_groups[-1] else "",
            False,
            table.is_compact,
        )


def _typeset_cell(text: str) -> str:
    if len(text) > MAX_CELL_CHARACTERS:
        text = f"{text[:MAX_CELL_CHARACTERS]}… (the workbook has the rest)"
    return typeset_prose(text) if len(text) > MAX_NAME_CHARACTERS else make_printable(text)


def _measure_column(column: Sequence[str]) -> np.ndarray:
    """Return the widths of `column` that avoid breaking words, short cells and any cell."""
    title, *cells = column
    word_widths = [fonts.measure_width(word, True) for word in title.split()]
    word_widths += [fonts.measure_width(word) for cell in cells for word in cell.split(" ")]
    short_cell_widths = word_widths + [
        fonts.measure_width(cell) for cell in cells if len(cell) <= MAX_UNBROKEN_CHARACTERS
    ]
    cell_widths = [
        *short_cell_widths,
        fonts.measure_width(title, True) / 1.8,
        *map(fonts.measure_width, cells),
    ]
    longest = CELL_FONT_SIZE * np.array(
        [max(widths, default=0) for widths in (word_widths, short_cell_widths, cell_widths)]
    )
    return np.minimum(longest, [TEXT_WIDTH / 3, TEXT_WIDTH / 3, TEXT_WIDTH]) + 2 * CELL_PADDING + 1


def _allocate_widths(min_widths: np.ndarray, *preferred_widths: np.ndarray) -> np.ndarray:
    """Start from `min_widths`, then meet each of `preferred_widths` by max-min fair allocation."""
    widths = min_widths.copy()
    for preferred in preferred_widths:
        for allocated_count, index in enumerate(np.argsort(preferred - widths)):
            allowance = max(TEXT_WIDTH - widths.sum(), 0) / (len(widths) - allocated_count)
            widths[index] += min(preferred[index] - widths[index], allowance)
    widths += max(TEXT_WIDTH - widths.sum(), 0) / len(widths)
    return widths * TEXT_WIDTH / widths.sum()
