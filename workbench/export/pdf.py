"""Writes a report as a PDF with embedded fonts."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from reportlab import platypus, rl_config
from reportlab.pdfgen.canvas import Canvas

from workbench.core.files import atomic_write
from workbench.core.progress import Progress
from workbench.export.figures import RenderedImage
from workbench.export.layout import (
    MARGIN,
    PAGE_SIZE,
    TEXT_WIDTH,
    ContentsLayout,
    Element,
    PageLayout,
    TableLayout,
    get_main_heading,
    get_title,
)
from workbench.export.pdf_flowables import (
    BODY,
    FOOTER,
    HEADINGS,
    SANS,
    build_flowables,
    build_paragraph,
)
from workbench.views.blocks import Heading, Text
from workbench.views.typesetting import MUTED_COLOUR, TEXT_COLOUR, make_printable

rl_config.useA85 = 0  # Encoding pictures as ASCII is slow, and only makes them larger.
TEXT_HEIGHT = PAGE_SIZE[1] - 2 * MARGIN


def write_pdf(elements: Sequence[Element], path: Path, footer: str, progress: Progress) -> None:
    """Write `elements` to `path` atomically, with `footer` and the page number on each page."""
    story: list[platypus.Flowable] = []
    page_numbers: dict[str, int] = {}
    for index, element in enumerate(elements):
        progress.raise_if_cancelled()
        if isinstance(element, Heading) and element.starts_page:
            story.append(platypus.CondPageBreak(TEXT_HEIGHT - 1))
        elif isinstance(element, Heading):
            story.append(
                platypus.CondPageBreak(_measure_heading_space(elements[index : index + 4]))
            )
        story += _paginate_element(element, index, page_numbers)
    flowable_count = len(story)

    def draw_footer(canvas: Canvas, document: Any) -> None:
        progress.update(1 - min(len(story) / flowable_count, 1), f"Writing {path.name}")
        line = build_paragraph(make_printable(footer), FOOTER)
        line.drawOn(canvas, MARGIN, 36 - line.wrap(TEXT_WIDTH - 70, MARGIN)[1])
        page_numbers["last"] = document.page
        canvas.saveState()
        canvas.setFont(SANS, FOOTER.fontSize)
        canvas.setFillColor(MUTED_COLOUR)
        canvas.translate(MARGIN + TEXT_WIDTH - 9, 36 - FOOTER.fontSize)
        canvas.drawRightString(0, 0, f"Page {document.page} of ")
        canvas.doForm("last")
        canvas.restoreState()

    class Numbering(Canvas):
        """Page numbers are drawn as forms and filled in last, so one pass lays out the report."""

        def save(self) -> None:
            for name, page in page_numbers.items():
                self.beginForm(name, -50, -10, 50, 20)
                self.setFont(SANS, (FOOTER if name == "last" else BODY).fontSize)
                (self.drawString if name == "last" else self.drawRightString)(0, 0, str(page))
                self.endForm()
            super().save()

    frame = platypus.Frame(MARGIN, MARGIN, TEXT_WIDTH, TEXT_HEIGHT, 0, 0, 0, 0)
    with atomic_write(path) as file:
        platypus.BaseDocTemplate(
            file,
            pagesize=PAGE_SIZE,
            pageTemplates=[platypus.PageTemplate(frames=frame, onPageEnd=draw_footer)],
            title=get_title(elements),
            author="",
            subject=make_printable(footer),
            creator="Combustion Workbench",
        ).build(story, canvasmaker=Numbering)


def _measure_heading_space(elements: Sequence[Element]) -> float:
    """Return the height that keeps a heading on the same page as the start of its content."""
    height = 0.0
    for element in elements:
        if not isinstance(element, Heading | Text | RenderedImage):
            break
        for flowable in build_flowables(element):
            height += (
                flowable.wrap(TEXT_WIDTH, TEXT_HEIGHT)[1]
                + flowable.getSpaceBefore()
                + flowable.getSpaceAfter()
            )
        if isinstance(element, RenderedImage):
            return min(height, TEXT_HEIGHT / 2)
    return min(height + 130, TEXT_HEIGHT / 2)


def _paginate_element(
    element: Element, index: int, page_numbers: dict[str, int]
) -> Iterator[platypus.Flowable]:
    def add_bookmark(canvas: Canvas) -> None:
        if heading := get_main_heading(element):
            page_numbers[f"at{index}"] = canvas.getPageNumber()
            canvas.bookmarkHorizontal(f"at{index}", 0, 40)
            canvas.addOutlineEntry(heading.text, f"at{index}")

    match element:
        case PageLayout():
            contents = [
                flowable for child in element.elements for flowable in build_flowables(child)
            ]
            yield platypus.CondPageBreak(TEXT_HEIGHT - 1)
            yield _CallbackFlowable(0, add_bookmark)
            yield platypus.KeepInFrame(TEXT_WIDTH, TEXT_HEIGHT, contents, mode="shrink")
            yield platypus.PageBreakIfNotEmpty()
        case ContentsLayout(headings=headings) if headings:
            yield platypus.CondPageBreak(50 + 19 * len(headings))
            yield build_paragraph("Contents", HEADINGS[2])
            yield from (
                _build_contents_entry(f"at{heading_index}", text)
                for heading_index, text in headings.items()
            )
        case Heading():
            yield from (*build_flowables(element), _CallbackFlowable(0, add_bookmark))
        case TableLayout(is_short=False):
            yield platypus.CondPageBreak(110)
            yield from build_flowables(element)
        case TableLayout():
            yield platypus.KeepTogether(list(build_flowables(element)))
        case _:
            yield from build_flowables(element)


class _CallbackFlowable(platypus.Flowable):
    def __init__(self, height: float, draw: Callable[[Canvas], None]) -> None:
        super().__init__()
        self.width, self.height, self._draw = TEXT_WIDTH, height, draw

    def draw(self) -> None:
        self._draw(self.canv)


def _build_contents_entry(bookmark: str, text: str) -> _CallbackFlowable:
    def draw_entry(canvas: Canvas) -> None:
        canvas.setFont(SANS, BODY.fontSize)
        canvas.setFillColor(TEXT_COLOUR)
        canvas.setStrokeColor("#D5DAE0")
        canvas.setLineWidth(0.4)
        canvas.drawString(0, 6, text)
        canvas.line(0, 0, TEXT_WIDTH, 0)
        canvas.linkRect("", bookmark, (0, 0, TEXT_WIDTH, 19), relative=1)
        canvas.translate(TEXT_WIDTH, 6)
        canvas.doForm(bookmark)

    return _CallbackFlowable(19, draw_entry)
