"""Writes a report for Word, in named styles so that it can be edited and restyled."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt
from PIL import Image

from workbench.core.files import atomic_write
from workbench.core.progress import Progress
from workbench.export import word_markup as markup
from workbench.export.figures import RenderedImage
from workbench.export.layout import (
    LOGO_SIZE,
    MARGIN,
    PAGE_SIZE,
    TEXT_WIDTH,
    ContentsLayout,
    Element,
    PageLayout,
    TableLayout,
    get_title,
)
from workbench.export.word_styles import STYLES
from workbench.views.blocks import Heading, Text, Title
from workbench.views.typesetting import make_printable


def write_docx(elements: Sequence[Element], path: Path, footer: str, progress: Progress) -> None:
    """Write `elements` to `path` atomically, with `footer` and the page number on each page."""
    document = _create_document(get_title(elements), make_printable(footer))
    for (index, element), _ in progress.track_items(
        list(enumerate(elements)), f"Writing {path.name}"
    ):
        if isinstance(element, RenderedImage) and index and isinstance(elements[index - 1], Text):
            document.paragraphs[-1].paragraph_format.keep_with_next = True
        starts_page = isinstance(element, Heading) and element.starts_page
        if index and (starts_page or PageLayout in map(type, elements[index - 1 : index + 1])):
            _append_xml(document, markup.PAGE_BREAK)
        _add_element(document, element, index)
    document.save(content := io.BytesIO())  # On a full disk, it would leave its ZIP half closed.
    with atomic_write(path) as file:
        file.write(content.getbuffer())


def _create_document(title: str, footer: str) -> Document:
    document = docx.Document()
    document.styles.element[:] = markup.parse_fragment(STYLES)
    # The library's template is of Word 2007, which later versions open in compatibility mode.
    for setting in document.settings.element.xpath("//*[@w:name='compatibilityMode']"):
        setting.set(f"{{{setting.nsmap['w']}}}val", "15")
    page = document.sections[0]
    page.page_width, page.page_height = map(Pt, PAGE_SIZE)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt(MARGIN)
    page.footer_distance = Pt(24)
    page.footer.part.element[:] = markup.parse_fragment(markup.build_footer(footer))
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:255], "", footer[:255]
    properties.created = properties.modified = datetime.now(UTC)
    return document


def _add_element(document: Document, element: Element, index: int | None = None) -> None:
    match element:
        case PageLayout():
            for child in element.elements:
                _add_element(document, child, index if child is element.elements[0] else None)
        case Title():
            _add_title(document, element)
        case Heading():
            _append_xml(document, markup.build_heading(element, index))
        case Text():
            style = "Notice" if element.notice else "Note" if element.small else "Normal"
            _append_xml(document, markup.build_paragraph(element.text, style))
        case TableLayout():
            _append_xml(document, markup.build_table(element))
        case ContentsLayout(headings=headings) if headings:
            _append_xml(document, markup.build_contents(headings))
        case RenderedImage():
            shape = document.add_picture(io.BytesIO(element.png), Pt(TEXT_WIDTH))
            shape._inline.docPr.set("descr", make_printable(element.title))


def _append_xml(document: Document, xml: str) -> None:
    """Append raw `xml`, which is a hundred times faster than python-docx's cell-by-cell API."""
    for element in markup.parse_fragment(xml):
        document.element.body.sectPr.addprevious(element)


def _add_title(document: Document, title: Title) -> None:
    lines = markup.build_paragraph(title.text, "Title")
    lines += "".join(markup.build_paragraph(line, "Subtitle") for line in title.lines)
    _append_xml(document, markup.build_letterhead(lines, LOGO_SIZE[0] + 10 if title.logo else 1))
    if title.logo:
        width, height = Image.open(io.BytesIO(title.logo)).size
        line = document.tables[-1].cell(0, 1).paragraphs[0]
        line.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        line.add_run().add_picture(
            io.BytesIO(title.logo), Pt(min(LOGO_SIZE[0], LOGO_SIZE[1] * width / height))
        )
