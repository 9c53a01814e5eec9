"""Converts text, tables and images to ReportLab flowables."""

import io
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab import platypus
from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_LEFT, TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from workbench.export import fonts
from workbench.export.bidirectional import has_right_to_left, to_visual_order
from workbench.export.figures import RenderedImage
from workbench.export.layout import (
    CELL_FONT_SIZE,
    CELL_PADDING,
    FORM_ROW_HEIGHT,
    LOGO_SIZE,
    TEXT_WIDTH,
    Column,
    Element,
    TableLayout,
)
from workbench.views import typesetting
from workbench.views.blocks import Heading, Text, Title
from workbench.views.typesetting import (
    ACCENT_COLOUR,
    MUTED_COLOUR,
    NO_BREAK_SPACE,
    STRIPE_COLOUR,
    TEXT_COLOUR,
)

#: A taller table row may not fit under its header on a page, which holds 78 lines.
MAX_ROW_LINES = 60


@cache
def _register_font(file: Path) -> str:
    """Register `file` on first use, since the CJK font is large and most reports do not need it."""
    pdfmetrics.registerFont(TTFont(file.stem, file))
    return file.stem


SANS, BOLD = _register_font(fonts.REGULAR), _register_font(fonts.BOLD)
BODY = ParagraphStyle(
    "body", fontName=SANS, fontSize=9, leading=13, textColor=TEXT_COLOUR, spaceAfter=6
)
NOTE = ParagraphStyle("note", BODY, fontSize=7.5, leading=10, textColor=MUTED_COLOUR, spaceBefore=3)
NOTICE = ParagraphStyle("notice", BODY, backColor=typesetting.NOTICE_COLOUR, borderPadding=5)
NOTICE.leftIndent, NOTICE.rightIndent, NOTICE.spaceBefore, NOTICE.spaceAfter = 5, 5, 9, 13
CAPTION = ParagraphStyle("caption", BODY, fontName=BOLD, spaceBefore=8, spaceAfter=3)
BYLINE = ParagraphStyle("byline", BODY, textColor=MUTED_COLOUR, spaceAfter=0)
FOOTER = ParagraphStyle("footer", NOTE, fontSize=6.5, leading=8)
HEADINGS = [
    ParagraphStyle(
        "heading",
        CAPTION,
        fontSize=size,
        leading=size * 1.3,
        textColor=ACCENT_COLOUR,
        spaceBefore=before,
    )
    for size, before in ((20, 0), (14, 18), (11, 9))
]


def build_flowables(element: Element) -> Iterator[platypus.Flowable]:
    """Yield the flowables of `element`, without page-break control."""
    match element:
        case Title():
            yield _build_title(element)
            yield platypus.Spacer(0, 6)
        case Heading():
            yield build_paragraph(element.text, HEADINGS[element.level])
        case Text():
            yield build_paragraph(
                element.text, NOTICE if element.notice else NOTE if element.small else BODY
            )
        case TableLayout():
            yield from [build_paragraph(element.title, CAPTION)] if element.title else ()
            yield _build_table(element)
            yield build_paragraph(element.note, NOTE) if element.note else platypus.Spacer(0, 6)
        case RenderedImage():
            size = TEXT_WIDTH, TEXT_WIDTH * element.aspect_ratio
            yield platypus.Image(io.BytesIO(element.png), *size, mask=None, hAlign="LEFT")
            yield platypus.Spacer(0, 6)


def build_paragraph(text: str, style: ParagraphStyle) -> platypus.Flowable:
    """Return `text` as an escaped paragraph in `style`, with fallback fonts where needed."""
    if has_right_to_left(text):
        return _BidirectionalParagraph(text, style)
    return _build_visual_paragraph(text, style)


class _BidirectionalParagraph(platypus.Flowable):
    """Text is reordered line by line, so this builds its paragraph once the width is known."""

    def __init__(self, text: str, style: ParagraphStyle) -> None:
        super().__init__()
        self.text, self.style = text, style

    def wrap(self, width: float, height: float) -> tuple[float, float]:
        style = self.style
        line_width = (width - style.leftIndent - style.rightIndent) / style.fontSize
        visual_text = to_visual_order(self.text, line_width, style.fontName == BOLD)
        self._paragraph = _build_visual_paragraph(visual_text, style)
        self.width, self.height = self._paragraph.wrap(width, height)
        return self.width, self.height

    def split(self, width: float, height: float) -> list[platypus.Flowable]:
        self.wrap(width, height)
        return self._paragraph.split(width, height)

    def draw(self) -> None:
        self._paragraph.drawOn(self.canv, 0, 0)


def _build_visual_paragraph(text: str, style: ParagraphStyle) -> platypus.Paragraph:
    markup = "".join(
        escape(run)
        if font.stem == style.fontName
        else f'<font name="{_register_font(font)}">{escape(run)}</font>'
        for font, run in fonts.split_font_runs(text, style.fontName == BOLD)
    )
    return platypus.Paragraph(
        markup.replace("\n", "<br/>").replace("  ", f" {NO_BREAK_SPACE}"), style
    )


def _build_title(title: Title) -> platypus.Table:
    lines = [
        build_paragraph(title.text, HEADINGS[0]),
        *(build_paragraph(line, BYLINE) for line in title.lines),
    ]
    logo = platypus.Image(io.BytesIO(title.logo), *LOGO_SIZE, "proportional") if title.logo else ""
    logo_width = LOGO_SIZE[0] + 10 if title.logo else 0
    return platypus.Table(
        [[lines, logo]],
        [TEXT_WIDTH - logo_width, logo_width],
        hAlign="LEFT",
        style=[
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("ALIGN", (1, 0), (1, 0), "RIGHT"),
            ("LINEBELOW", (0, 0), (-1, -1), 1, ACCENT_COLOUR),
            ("BOTTOMPADDING", (0, 0), (-1, -1), 6),
            *((f"{side}PADDING", (0, 0), (-1, -1), 0) for side in ("LEFT", "RIGHT", "TOP")),
        ],
    )


def _build_table(table: TableLayout) -> platypus.Table:
    all_cells, vertical_padding = ((0, 0), (-1, -1)), 0.25 if table.is_compact else 2
    style: list[tuple[Any, ...]] = [
        ("FONT", *all_cells, SANS, CELL_FONT_SIZE, CELL_FONT_SIZE + 2),
        ("FONT", (0, 0), (-1, 0), BOLD, CELL_FONT_SIZE, CELL_FONT_SIZE + 2),
        ("TEXTCOLOR", *all_cells, HexColor(TEXT_COLOUR)),
        ("VALIGN", *all_cells, "MIDDLE" if table.is_form else "TOP"),
        ("VALIGN", (0, 0), (-1, 0), "BOTTOM"),
        ("LINEBELOW", (0, 0), (-1, 0), 0.8, ACCENT_COLOUR),
        ("GRID", *all_cells, 0.5, MUTED_COLOUR)
        if table.is_form
        else ("ROWBACKGROUNDS", (0, 1), (-1, -1), [None, STRIPE_COLOUR]),
        ("RIGHTPADDING", *all_cells, CELL_PADDING),
        *((f"{side}PADDING", *all_cells, vertical_padding) for side in ("TOP", "BOTTOM")),
        *(("BACKGROUND", cell, cell, typesetting.CHANGED_COLOUR) for cell in table.changed_cells),
    ]
    for index, column in enumerate(table.columns):
        style.append(("ALIGN", (index, 0), (index, -1), "RIGHT" if column.align_right else "LEFT"))
        style.append(("LEFTPADDING", (index, 0), (index, -1), CELL_PADDING + column.indent))
    return platypus.Table(
        [
            [
                _build_cell(text, column, not index)
                for text, column in zip(row, table.columns, strict=True)
            ]
            for index, row in enumerate(table.rows)
        ],
        [column.width for column in table.columns],
        minRowHeights=[FORM_ROW_HEIGHT * (table.is_form and not all(row)) for row in table.rows],
        repeatRows=1,
        hAlign="LEFT",  # A page that is shrunk to fit is wider than its tables.
        # If any row may be split, ReportLab repeats the header in the middle of a page.
        splitInRow=any(_may_exceed_page(row, table) for row in table.rows),
        style=style,
    )


def _may_exceed_page(row: Sequence[str], table: TableLayout) -> bool:
    """Return True if `row` may exceed `MAX_ROW_LINES`. Wrapping wastes up to half of each line."""
    return any(
        2
        * fonts.measure_width(text)
        * CELL_FONT_SIZE
        / (column.width - column.indent - 2 * CELL_PADDING)
        + text.count("\n")
        > MAX_ROW_LINES
        for text, column in zip(row, table.columns, strict=True)
    )


def _build_cell(text: str, column: Column, bold: bool) -> str | platypus.Flowable:
    """Return plain `text` if it fits one line in one font, which draws five times faster."""
    fits = (
        fonts.measure_width(text, bold) * CELL_FONT_SIZE
        <= column.width - column.indent - 2 * CELL_PADDING
    )
    default_run = fonts.BOLD if bold else fonts.REGULAR, text
    if fits and fonts.split_font_runs(text, bold) == [default_run] and not has_right_to_left(text):
        return text
    return build_paragraph(text, _build_cell_style(bold, column.align_right))


@cache
def _build_cell_style(bold: bool, align_right: bool) -> ParagraphStyle:
    return ParagraphStyle(
        "cell",
        BODY,
        fontName=BOLD if bold else SANS,
        fontSize=CELL_FONT_SIZE,
        leading=CELL_FONT_SIZE + 2,
        alignment=TA_RIGHT if align_right else TA_LEFT,
        spaceAfter=0,
    )
