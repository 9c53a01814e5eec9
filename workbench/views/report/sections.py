"""Assembles a report from the views, each of which reports only current results.

The blocks of section NAME come from `workbench.views.NAME.build_blocks`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import chain
from string import ascii_uppercase

from workbench.core.progress import SILENT, Progress
from workbench.project.report_settings import MAIN_SECTIONS, SECTION_LABELS
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import Block, Heading, TableOfContents, build_paragraphs
from workbench.views.report import front_matter, summary

_VIEWS = {section: import_module(f"workbench.views.{section}") for section in SECTION_LABELS}
#: In a study with none of `MAIN_SECTIONS`, these are the result, and not its supporting analysis.
FALLBACK_MAIN_SECTIONS = ("tests", "models")


def build_report_blocks(snapshot: Snapshot, progress: Progress = SILENT) -> list[Block]:
    """Return the summary page, the front matter, the results, the notes and the appendices."""
    report = snapshot.recipe.report
    selected = [section for section in _VIEWS if section in report.sections]
    sections: dict[str, list[Block]] = {}
    for section, _ in progress.track_items(selected, "Assembling the report"):
        for block in _VIEWS[section].build_blocks(snapshot):
            progress.raise_if_cancelled()
            sections.setdefault(section, []).append(block)
    main_sections = MAIN_SECTIONS if sections.keys() & MAIN_SECTIONS else FALLBACK_MAIN_SECTIONS
    results = [sections.pop(section) for section in main_sections if section in sections]
    conclusions = "" if summary.has_short_conclusions(report) else report.conclusions
    appendices = list(chain(*sections.values()))
    return [
        summary.build_summary_page(snapshot),
        *front_matter.build_sign_off_tables(snapshot),
        TableOfContents(),
        *_build_text_section("Conclusions", conclusions),
        *chain(*results),
        *_build_text_section("Notes", report.notes),
        *(_label_appendices(appendices) if results else appendices),
    ]


def _build_text_section(heading: str, text: str) -> list[Block]:
    paragraphs = build_paragraphs(text)
    return [Heading(heading), *paragraphs] if paragraphs else []


def _label_appendices(blocks: Sequence[Block]) -> Iterator[Block]:
    """Letter the level-1 headings of `blocks`, and start the first on a new page."""
    letters = iter(ascii_uppercase)
    for block in blocks:
        if isinstance(block, Heading) and block.level == 1:
            letter = next(letters)
            yield replace(block, text=f"Appendix {letter}: {block.text}", starts_page=letter == "A")
        else:
            yield block
