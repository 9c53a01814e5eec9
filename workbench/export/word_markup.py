"""Builds WordprocessingML. Users' text enters only through `_build_run`, which escapes it."""

import re
from typing import Any
from xml.sax.saxutils import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from workbench.export.layout import FORM_ROW_HEIGHT, TEXT_WIDTH, Column, TableLayout
from workbench.views.blocks import Heading
from workbench.views.typesetting import ACCENT_COLOUR

SPACER = '<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>'
PAGE_BREAK = '<w:p><w:pPr><w:pStyle w:val="Gap"/><w:pageBreakBefore/></w:pPr></w:p>'
#: Word would end a line after a minus sign, and the number would read as positive.
_MINUS = re.compile(r"(?<=[ (])-(?=\d)")


def to_twips(points: float) -> int:
    """Convert `points` to twentieths of a point, which is Word's unit of length."""
    return round(20 * points)


def parse_fragment(xml: str) -> list[Any]:
    """Parse `xml`, a sequence of body-level elements."""
    return list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>"))


def build_paragraph(text: str, style: str, properties: str = "") -> str:
    """Return `text` as a paragraph in the named `style`, with extra `properties` XML."""
    return _wrap_paragraph(_build_run(text), style, properties)


def build_heading(block: Heading, index: int | None) -> str:
    """Return `block` as a heading, bookmarked by `index` for the table of contents."""
    runs = _build_run(block.text)
    if index is not None:
        start = f'<w:bookmarkStart w:id="{index}" w:name="_Toc{index}"/>'
        runs = f'{start}{runs}<w:bookmarkEnd w:id="{index}"/>'
    return _wrap_paragraph(runs, f"Heading{block.level}")


def build_footer(text: str) -> str:
    """Return a footer of `text` and the page number."""
    number = (
        _build_run("Page ") + _build_field("PAGE") + _build_run(" of ") + _build_field("NUMPAGES")
    )
    return _wrap_paragraph(f"{_build_run(text)}<w:r><w:tab/></w:r>{number}", "Footer")


def build_contents(headings: dict[int, str]) -> str:
    """Return a table of contents for `headings`. Word fills in the page numbers."""
    lines = [
        f'<w:hyperlink w:anchor="_Toc{index}">{_build_run(text)}<w:r><w:tab/></w:r>'
        + _build_field(rf"PAGEREF _Toc{index} \h", "›")
        + "</w:hyperlink>"
        for index, text in headings.items()
    ]
    lines[0] = _build_field_start(r'TOC \o "1-1" \h') + lines[0]
    lines[-1] += _build_field_character("end")
    return build_paragraph("Contents", "TOCHeading") + "".join(
        _wrap_paragraph(line, "TOC1") for line in lines
    )


def build_letterhead(lines: str, logo_width: float) -> str:
    """Return the paragraphs `lines` beside an empty cell of `logo_width` points."""
    border = f'<w:bottom w:val="single" w:sz="8" w:color="{ACCENT_COLOUR[1:]}"/>'
    widths = [TEXT_WIDTH - logo_width, logo_width]
    row = f"<w:tr>{_wrap_cell(lines, widths[0])}{_wrap_cell('<w:p/>', widths[1])}</w:tr>"
    return (
        _wrap_table("TableNormal", widths, row, f"<w:tblBorders>{border}</w:tblBorders>") + SPACER
    )


def build_table(table: TableLayout) -> str:
    """Return `table` with its caption and note."""
    rows, is_short = [], table.is_short
    for index, texts in enumerate(table.rows):
        row_height = f'<w:trHeight w:val="{to_twips(FORM_ROW_HEIGHT)}"/>' if table.is_form else ""
        # A short table stays on one page, and a long one leaves no header or note by itself.
        is_last = index == len(table.rows) - 1
        keep_with_next = bool(table.note) if is_last else index < 2 or is_short
        cells = "".join(
            _wrap_cell(
                build_paragraph(
                    text,
                    "Cell" if index else "CellHead",
                    _build_cell_properties(column, keep_with_next),
                ),
                column.width,
            )
            for text, column in zip(texts, table.columns, strict=True)
        )
        properties = row_height if index else "<w:tblHeader/>"
        rows.append(f"<w:tr><w:trPr><w:cantSplit/>{properties}</w:trPr>{cells}</w:tr>")
    widths = [column.width for column in table.columns]
    style = "Form" if table.is_form else "Compact" if table.is_compact else "Figures"
    return (
        (build_paragraph(table.title, "Caption") if table.title else "")
        + _wrap_table(style, widths, "".join(rows))
        + (build_paragraph(table.note, "Note") if table.note else SPACER)
    )


def _build_cell_properties(column: Column, keep_with_next: bool) -> str:
    return (
        "<w:keepNext/>" * keep_with_next
        + f'<w:ind w:left="{to_twips(column.indent)}"/>' * bool(column.indent)
        + '<w:jc w:val="right"/>' * column.align_right
    )


def _wrap_table(style: str, widths: list[float], rows: str, borders: str = "") -> str:
    grid = "".join(f'<w:gridCol w:w="{to_twips(width)}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="{style}"/>'
        f'<w:tblW w:w="{to_twips(TEXT_WIDTH)}" w:type="dxa"/>{borders}'
        '<w:tblLayout w:type="fixed"/>'
        '<w:tblLook w:val="0420" w:firstRow="1" w:noHBand="0" w:noVBand="1"/></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>"
    )


def _wrap_cell(content: str, width: float) -> str:
    return f'<w:tc><w:tcPr><w:tcW w:w="{to_twips(width)}" w:type="dxa"/></w:tcPr>{content}</w:tc>'


def _wrap_paragraph(runs: str, style: str, properties: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>'


def _build_run(text: str) -> str:
    start = '<w:t xml:space="preserve">'
    content = _MINUS.sub(f"</w:t><w:noBreakHyphen/>{start}", escape(text))
    content = content.replace("\n", f"</w:t><w:br/>{start}")
    return f"<w:r>{start}{content}</w:t></w:r>" if text else ""


def _build_field(code: str, placeholder: str = "") -> str:
    return _build_field_start(code) + _build_run(placeholder) + _build_field_character("end")


def _build_field_start(code: str) -> str:
    instruction = f'<w:r><w:instrText xml:space="preserve"> {code} </w:instrText></w:r>'
    return _build_field_character("begin") + instruction + _build_field_character("separate")


def _build_field_character(kind: str) -> str:
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'
