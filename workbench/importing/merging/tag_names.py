"""Matches and disambiguates tag names across files."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

import numpy as np

from workbench.core.text import format_label
from workbench.data.unit_spellings import is_same_unit
from workbench.importing.fragment import (
    MIN_CONCURRENT_OVERLAP,
    TableFragment,
    compute_overlap,
    flag_conflicts,
)
from workbench.importing.merging.unit_conversion import UnitConverter
from workbench.importing.parsing import keywords
from workbench.importing.parsing.units import split_heading_unit


def inherit_headings(fragments: list[TableFragment]) -> list[str]:
    """Give headerless `fragments` the preceding one's tags, as in a split export; return notes."""
    notes = []
    for previous, fragment in pairwise(fragments):
        unnamed = all(re.fullmatch(r"Column \d+", tag) for tag in fragment.tags)
        same_width = len(fragment.tags) == len(previous.tags) and fragment.tags != previous.tags
        if unnamed and same_width and compute_overlap(previous, fragment) < MIN_CONCURRENT_OVERLAP:
            rename_tags(fragment, dict(zip(fragment.tags, previous.tags, strict=True)))
            notes.append(f"{fragment.name} has no headings, and takes those of {previous.name}.")
    return notes


def unify_tag_names(fragments: list[TableFragment], converter: UnitConverter) -> list[str]:
    """Give each tag one spelling and one unit in `fragments`, and return notes.

    A tag that `converter` neither converts nor refuses continues under another name.
    """
    value_only = [
        fragment
        for fragment in fragments
        if len(fragment.tags) == 1 and keywords.is_value(fragment.tags[0])
    ]
    if any(
        compute_overlap(value_only[0], fragment) > MIN_CONCURRENT_OVERLAP
        for fragment in value_only[1:]
    ):
        for fragment in value_only:  # A file or sheet per tag, named after it.
            file, _, sheet = fragment.name.partition(", sheet ")
            rename_tags(fragment, {fragment.tags[0]: sheet or PurePath(file).stem})
    spellings: dict[str, str] = {}
    notes = []
    for fragment in fragments:
        renames = {}
        for index, tag in enumerate(fragment.tags):
            renames[tag] = spellings.setdefault(tag.casefold(), tag)
            is_converted, note = converter.convert_column(fragment, index)
            if not is_converted:
                renames[tag] = format_label(renames[tag], fragment.units.get(tag, ""))
                note += f' It continues as "{renames[tag]}".'
            notes += [note] if note else []
        rename_tags(fragment, renames)
    return notes


def find_unit_suffixed_names(
    fragment: TableFragment, used_names: Collection[str], aliases: dict[str, str]
) -> dict[str, str]:
    """Map each tag to the one of `used_names` that is the tag plus its unit, as "Load (MW)"."""
    renames = {}
    for name in sorted(set(used_names) - {*fragment.tags, *aliases.values()}):
        tag, unit = split_heading_unit(keywords.normalise_whitespace(name))
        tag_unit = fragment.units.get(tag, "")
        units_match = bool(tag_unit) == bool(unit.strip("-")) and is_same_unit(unit, tag_unit)
        if units_match and tag in fragment.tags and aliases.get(tag, tag) not in used_names:
            renames[tag] = name
    return renames


def rename_tags(fragment: TableFragment, renames: dict[str, str]) -> None:
    """Apply `renames` (old name to new) to `fragment` in place."""
    fragment.tags = [renames.get(tag, tag) for tag in fragment.tags]
    fragment.units = {renames.get(tag, tag): unit for tag, unit in fragment.units.items()}
    fragment.descriptions = {
        renames.get(tag, tag): text for tag, text in fragment.descriptions.items()
    }


def resolve_duplicate_tags(joined: TableFragment, source_names: list[str]) -> TableFragment:
    """Merge same-named tags of `joined` if their values agree, or else suffix `source_names`."""
    tag_indices: dict[str, int] = {}
    for tag, source_name, readings in zip(joined.tags, source_names, joined.values, strict=True):
        if (
            tag in tag_indices
            and not flag_conflicts(first := joined.values[tag_indices[tag]], readings).any()
        ):
            np.copyto(first, readings, where=np.isnan(first))
            continue
        name = tag
        while name in tag_indices:
            name = f"{name} ({source_name})"
        joined.values[len(tag_indices)], tag_indices[name] = readings, len(tag_indices)
        joined.units |= {name: joined.units[tag]} if tag in joined.units else {}
    return replace(joined, tags=list(tag_indices), values=joined.values[: len(tag_indices)])
