"""Parses a plain numbered list, such as "1. Main Steam Flow", and matches its items to tags."""

import re
from collections.abc import Sequence
from itertools import pairwise

from workbench.core.errors import WorkbenchError
from workbench.core.text import format_count
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import DATE, NUMBER, classify_cell
from workbench.importing.parsing.units import split_heading_unit
from workbench.importing.sources.grid import Grid, Rows

#: The other lines may be a title or section headings.
MIN_ITEM_FRACTION = 0.6
_ITEM = re.compile(r"\(?(\d{1,6})(?:( ?[.):、])(?:,? |(?!\d))|(?: -|,)? )(.*[^\W\d_].*)")
#: A tag name that is only a number, such as "7", "V7" or "Column 7".
_PLACEHOLDER = re.compile(
    r"(col(?:umn)?|tag|var(?:iable)?|ch(?:annel)?|[a-z]|)[ _]?(\d{1,6})", re.I
)


def parse_numbered_list(grid: Grid, rows: Rows) -> dict[int, str]:
    """Return the items in `rows` of `grid` by number; empty unless they form a numbered list."""
    is_spaced = grid.detected_format.get("separator") in ("space", "aligned")
    lines = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
    items = []
    for cells in lines:
        match = _ITEM.fullmatch((" " if is_spaced else ", ").join(cells)[:500])
        if match and classify_cell(cells[0]) != DATE:
            has_readings = any(classify_cell(cell) in (NUMBER, DATE) for cell in cells[1:])
            if not has_readings or (is_spaced and match[2]):
                items.append((int(match[1]), match[3].strip()))
    is_list = (
        len(items) >= max(MIN_ITEM_FRACTION * len(lines), 2)
        and all(first < second for (first, _), (second, _) in pairwise(items))
        and len({text for _, text in items}) > len(items) / 2
        and not all(keywords.parse_boolean(text) is not None for _, text in items)
    )
    return dict(items) if is_list else {}


def is_placeholder(tag: str) -> bool:
    """Return True if `tag` only numbers its column."""
    return bool(_PLACEHOLDER.fullmatch(tag))


def match_items(list_name: str, items: dict[int, str], tags: Sequence[str]) -> dict[str, str]:
    """Return the text for each tag, matched by its name, by its number or else by its position."""
    tags_by_key, texts = {tag.casefold(): tag for tag in tags}, {}
    for text in items.values():
        name, unit = split_heading_unit(text)
        code, *description = re.split(r"[:,=] | [-–] ", text, maxsplit=1)
        if tag := tags_by_key.get(text.casefold()):
            texts[tag] = ""
        elif tag := tags_by_key.get(name.casefold()):
            texts[tag] = f"{tag} [{unit}]"
        elif tag := tags_by_key.get(code.casefold()):
            texts[tag] = "".join(description)
    if len(texts) > min(len(items), len(tags)) / 2:
        return texts
    matches = [_PLACEHOLDER.fullmatch(tag) for tag in tags]
    numbers = [int(match[2]) for match in matches if match]
    readings = [text for text in items.values() if not keywords.is_time(text)]
    is_numbered = len(set(numbers)) == len(tags) and len({m[1] for m in matches if m}) == 1
    # "Column 2" counts the time column, which the list may or may not have.
    if is_numbered and set(numbers) <= items.keys() and not tags[0].startswith("Column "):
        return {tag: items[number] for tag, number in zip(tags, numbers, strict=True)}
    if len(readings) != len(tags):
        raise WorkbenchError(
            f"{list_name} lists {format_count(len(readings), 'name')} for "
            f"{format_count(len(tags), 'tag')}, so they cannot be matched in order. List every "
            "tag, or give each tag's heading in a column beside its name."
        )
    return dict(zip(tags, readings, strict=True))
