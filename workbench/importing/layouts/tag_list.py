"""Reads a tag list: tags with their aliases, descriptions and units, in any column order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from statistics import fmean

from workbench.core.errors import WorkbenchError
from workbench.importing.layouts.numbered_list import (
    is_placeholder,
    match_items,
    parse_numbered_list,
)
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import DATE, NUMBER, TEXT, classify_cell
from workbench.importing.parsing.units import is_unit, split_heading_unit
from workbench.importing.sources.grid import Grid, Rows

MAX_ROWS = 200_000
_ALIAS_HEADINGS = ("name", "alias", "label", "shortname", "displayname", "friendlyname", "newname")


@dataclass
class TagList:
    """Tag metadata. Each mapping is keyed by the tag's name in the data."""

    #: The number of the data's tags that it lists.
    match_count: int = 0
    aliases: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)


def read_tag_list(grid: Grid, tags: Sequence[str], is_named: bool = False) -> TagList:
    """Read the metadata of `tags` from `grid`. The result is empty if it is not a tag list.

    `is_named` means that the user gave it as the tag list. Otherwise, a sheet is not matched to
    the tags by position, since it may number notes.
    """
    if not any(map(any, grid.head)):
        return TagList()
    blocks, row_count = [], 0
    for load in grid.get_block_loaders(0, max(map(len, grid.head)), {}):
        blocks.append(load())
        if (row_count := row_count + len(blocks[-1])) <= MAX_ROWS:
            continue
        has_readings = any(classify_cell(cell) == DATE for cell in grid.head[-1])
        if is_named or not has_readings:
            raise WorkbenchError(
                f"{grid.name} is over the limit of {MAX_ROWS:,} rows for a tag list. Keep only "
                "the rows of the tags in the data."
            )
        return TagList()
    rows = [list(map(keywords.normalise_label, row)) for block in blocks for row in block.to_rows()]
    items = parse_numbered_list(grid, rows)
    is_spaced = grid.detected_format.get("separator") == "space"
    tag_list = TagList() if items and is_spaced else _read_table(rows, tags)
    is_notes_sheet = "sheet" in grid.detected_format and ", sheet " in grid.name
    if items and not tag_list.match_count and (is_named or not is_notes_sheet):
        return _read_items(match_items(grid.name, items, tags), tags)
    return tag_list


def _read_items(texts: dict[str, str], tags: Sequence[str]) -> TagList:
    """Use each tag's text as its name if it has only a number, and otherwise as its description."""
    aliases: dict[str, str] = {}
    units: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    are_placeholders = all(map(is_placeholder, tags))
    for tag, text in texts.items():
        name, unit = split_heading_unit(text)
        units |= {tag: unit} if unit else {}
        if name and name != tag:
            (aliases if are_placeholders else descriptions)[tag] = name
    return _build_tag_list(len(texts), tags, aliases, units, descriptions)


def _read_table(rows: Rows, tags: Sequence[str]) -> TagList:
    tags_by_key = {tag.casefold(): tag for tag in tags}
    columns = list(zip_longest(*rows, fillvalue=""))
    key_column = max(
        range(len(columns)),
        key=lambda column: len({cell.casefold() for cell in columns[column]} & tags_by_key.keys()),
    )
    rows_by_tag = {
        tags_by_key[row[key_column].casefold()]: row
        for row in rows
        if row[key_column].casefold() in tags_by_key
    }
    if not rows_by_tag or 2 * sum(
        classify_cell(cell) == NUMBER for cell in columns[key_column]
    ) > len(rows) > 2 * len(rows_by_tag):
        return TagList()
    predicates = (keywords.is_tag, keywords.is_description, keywords.is_unit_heading)
    header = next(
        (
            row
            for row in rows[:10]
            if any(predicate(cell) for predicate in predicates for cell in row)
            and sum(map(bool, row)) > 1
            and row[key_column].casefold() not in tags_by_key
        ),
        [""] * len(columns),
    )
    unassigned = [column for column in range(len(columns)) if column != key_column]

    def get_cells(column: int) -> dict[str, str]:
        return {tag: row[column] for tag, row in rows_by_tag.items() if row[column]}

    def assign_column(
        matches_heading: Callable[[str], bool], score_cell: Callable[[str], float], min_score: float
    ) -> dict[str, str]:
        """Take the column whose heading matches, or else the one whose cells score best."""
        scores = {
            column: fmean(map(score_cell, get_cells(column).values()))
            for column in unassigned
            if get_cells(column)
        }
        candidates = [
            column
            for column in sorted(scores, key=scores.__getitem__)
            if scores[column] >= min_score
        ]
        for column in [
            *(column for column in unassigned if matches_heading(header[column])),
            *reversed(candidates),
        ]:
            unassigned.remove(column)
            return get_cells(column)
        return {}

    aliases = assign_column(
        lambda heading: keywords.make_comparison_key(heading) in _ALIAS_HEADINGS, lambda cell: 0, 1
    )
    units = assign_column(keywords.is_unit_heading, is_unit, 0.4)
    descriptions = assign_column(
        keywords.is_description, lambda cell: len(cell.split()) * (classify_cell(cell) == TEXT), 1
    )
    return _build_tag_list(len(rows_by_tag), tags, aliases, units, descriptions)


def _build_tag_list(
    match_count: int,
    tags: Sequence[str],
    aliases: dict[str, str],
    units: dict[str, str],
    descriptions: dict[str, str],
) -> TagList:
    # An alias that is not unique is used as a description instead.
    name_counts = Counter(
        name.casefold()
        for name in [*aliases.values(), *(tag for tag in tags if tag not in aliases)]
    )
    unique = {tag: name for tag, name in aliases.items() if name_counts[name.casefold()] == 1}
    return TagList(
        match_count,
        unique,
        units,
        {tag: name for tag, name in aliases.items() if tag not in unique} | descriptions,
    )
