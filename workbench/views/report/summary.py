"""The summary page: what to change, the predicted gain, its value and its reliability."""

import math
from collections.abc import Iterator

from workbench.importing import summary as import_summary
from workbench.project.report_settings import ReportSettings
from workbench.project.snapshot import Snapshot
from workbench.project.steps.burners import BURNERS
from workbench.project.steps.optimise import OPTIMISE
from workbench.views.blocks import (
    Cell,
    Heading,
    SinglePage,
    Table,
    Text,
    Title,
    build_paragraphs,
    format_cell,
)
from workbench.views.report import front_matter
from workbench.views.report.findings import Findings, collect_findings
from workbench.views.settings import build_identity_rows
from workbench.views.typesetting import measure_display_width

PageBlock = Title | Heading | Text | Table
ACTIONS_HEADING = "What to change"
#: The table lengths to try in turn, until the page fits.
TABLE_ROW_LIMITS = (12, 10, 8, 6, 4)
#: A page's height in points, and the characters in a line of body text and of small print.
PAGE_HEIGHT, LINE_CHARACTERS, SMALL_LINE_CHARACTERS = 755, 104, 126
#: In points: about six lines. Longer conclusions have a section of their own.
MAX_CONCLUSIONS_HEIGHT = 90


def build_summary_page(snapshot: Snapshot) -> SinglePage:
    """Return the summary of `snapshot`, with the longest tables that fit one page."""
    header_blocks: list[PageBlock] = [
        front_matter.build_title(snapshot),
        *front_matter.build_notices(snapshot),
    ]
    for max_rows in TABLE_ROW_LIMITS:
        blocks = [
            *header_blocks,
            *_arrange_findings(snapshot, collect_findings(snapshot, max_rows)),
        ]
        if sum(map(_estimate_height, blocks)) <= PAGE_HEIGHT:
            break
    return SinglePage(blocks)


def has_short_conclusions(report: ReportSettings) -> bool:
    """Return True if page one has room for the conclusions of `report`."""
    paragraphs = build_paragraphs(report.conclusions)
    return sum(map(_estimate_height, paragraphs)) <= MAX_CONCLUSIONS_HEIGHT


def build_summary_sheet(snapshot: Snapshot, page: SinglePage) -> Table:
    """Return the text of the summary `page` as a table, for the workbook."""
    report = snapshot.recipe.report
    metadata = {"Title": report.title, "Plant": report.plant, "Unit": report.unit}
    rows: list[list[Cell]] = [[*item] for item in (metadata | {"Author": report.author}).items()]
    rows = [row for row in rows if row[1]] + build_identity_rows(snapshot)
    topic = "In short"
    for block in page.blocks:
        if isinstance(block, Heading):
            topic = block.text
        elif isinstance(block, Text):
            rows += [[topic, block.text]] * (topic != "Conclusions")
        elif isinstance(block, Table) and len(block.header) == 2:
            rows += map(list, block.rows)
        elif topic == ACTIONS_HEADING and "optimise" in report.sections:
            rows.append([topic, 'The moves are on the sheet "Parameter table".'])
    for topic, text in (("Conclusions", report.conclusions), ("Notes", report.notes)):
        rows += [[topic, paragraph.text] for paragraph in build_paragraphs(text)]
    return Table("Summary", ["Item", "Text"], rows)


def _arrange_findings(snapshot: Snapshot, findings: Findings) -> Iterator[PageBlock]:
    if findings.headlines:
        yield Text("\n".join(findings.headlines), notice=True)
    if (report := snapshot.recipe.report).conclusions.strip():
        yield Heading("Conclusions", level=2)
        if has_short_conclusions(report):
            yield from build_paragraphs(report.conclusions)
        else:
            yield Text('Read "Conclusions", which follows the sign-off and the contents.')
    if not findings.actions:
        expects_advice = any(step.is_enabled(snapshot.recipe) for step in (OPTIMISE, BURNERS))
        text = (
            "There is no current advice."
            if expects_advice
            else "This study gives no advice on set-points."
        )
        findings.actions.append(Text(text))
    if findings.gains and not findings.valuations:
        findings.valuations.append(Text("The gain has not been valued in money."))
    checks_table = Table(
        "",
        ["Check", "Finding"],
        [*findings.validation_checks, ["Data", import_summary.describe_extent(snapshot.data)]],
    )
    for heading, blocks in (
        (ACTIONS_HEADING, findings.actions),
        ("The predicted gain", findings.gains),
        ("What it is worth", findings.valuations),
        ("How well it predicts", findings.accuracy),
        ("How far to trust it", [checks_table]),
    ):
        if blocks:
            yield from (Heading(heading, level=2), *blocks)


def _estimate_height(block: PageBlock) -> float:
    """Estimate the height of `block` in points. The PDF shrinks a page that still overflows."""
    match block:
        case Title():
            return (
                26 * _count_lines(block.text, 28 if block.logo else 40) + 13 * len(block.lines) + 16
            )
        case Heading():
            return 24
        case Text(small=True):
            return 10 * _count_lines(block.text, SMALL_LINE_CHARACTERS) + 6
        case Text():
            return 13 * _count_lines(block.text, LINE_CHARACTERS) + (18 if block.notice else 6)
    cell_characters = SMALL_LINE_CHARACTERS - 10 * (len(block.header) - 1)
    line_counts = [
        max(_count_lines(format_cell(cell), cell_characters) for cell in row) for row in block.rows
    ]
    return (
        23
        + 9.5 * sum(line_counts)
        + 4 * len(line_counts)
        + 10 * _count_lines(block.note, SMALL_LINE_CHARACTERS)
        + 8
    )


def _count_lines(text: str, line_characters: int) -> int:
    return sum(
        math.ceil(measure_display_width(line) / line_characters) for line in text.split("\n")
    )
