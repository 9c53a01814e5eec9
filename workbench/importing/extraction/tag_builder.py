"""Converts parsed columns to tags, counting each missing value by its reason."""

from collections import Counter
from dataclasses import dataclass, field
from unicodedata import normalize

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.importing.errors import MAX_COLUMNS
from workbench.importing.extraction.cells import MALFORMED_ROW, TRUNCATED, ParsedCells
from workbench.importing.extraction.row_selection import NO_TIMESTAMP
from workbench.importing.extraction.row_units import unify_row_units
from workbench.importing.fragment import TableFragment
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.parsing import keywords
from workbench.importing.parsing.numbers import OTHER_TEXT
from workbench.importing.parsing.units import split_heading_unit
from workbench.importing.plant_unit import PlantUnit

EMPTY_REASON = "empty"
#: The number of reasons listed per tag; rarer ones are summed as `OTHER_TEXT`.
MAX_REASONS = 12


@dataclass
class TagBuilder:
    """Gives tags unique names, and converts their text cells to values or missing reasons."""

    texts: list[str]
    fragments: list[TableFragment] = field(default_factory=list)
    invalid_cells: dict[str, dict[str, int]] = field(default_factory=dict)
    boolean_tags: list[str] = field(default_factory=list)
    text_columns: list[str] = field(default_factory=list)
    empty_columns: list[str] = field(default_factory=list)
    row_number_columns: list[str] = field(default_factory=list)
    numbered_tags: list[str] = field(default_factory=list)
    conversion_notes: list[str] = field(default_factory=list)
    _used_names: set[str] = field(default_factory=set)

    @property
    def tags(self) -> list[str]:
        return [tag for fragment in self.fragments for tag in fragment.tags]

    def reserve_name(self, name: str) -> str:
        """Reserve and return `name`, numbered if it is already in use (ignoring case)."""
        occurrence, base_name = 1, name
        while name.casefold() in self._used_names:
            occurrence += 1
            name = f"{base_name} ({occurrence})"
        self._used_names.add(name.casefold())
        if occurrence > 1:
            self.numbered_tags.append(name)
        return name

    def resolve_text_cells(
        self, tag: str, values: Array, codes: Array, bad_quality: Array | None
    ) -> bool:
        """Decode booleans and blank `bad_quality` rows of `values` in place; count the NaNs.

        `codes` index `texts`. Returns False if the column is free text rather than readings.
        """
        if bad_quality is not None and not bad_quality.any():
            bad_quality = None
        missing = np.flatnonzero(np.isnan(values))
        if not len(missing) and bad_quality is None:
            return True
        counts = np.bincount(codes[missing])
        texts_by_code = {int(code): self.texts[code] for code in np.flatnonzero(counts)}
        states = {
            code: state
            for code, text in texts_by_code.items()
            if (state := keywords.parse_boolean(text)) is not None
        }
        number_count = len(values) - len(missing)
        # OFF among analogue values is a status; among ON, 0 and 1 it is a value.
        if states and (
            np.isin(np.delete(values, missing), (0, 1)).all()
            or (counts[list(states)].sum() > number_count and len(set(states.values())) > 1)
        ):
            for code, state in states.items():
                values[missing[codes[missing] == code]] = state
                del texts_by_code[code]
            self.boolean_tags.append(tag)
        elif not number_count:
            free_text_codes = [
                code
                for code, text in texts_by_code.items()
                if text not in (MALFORMED_ROW, TRUNCATED) and not keywords.is_fault(text)
            ]
            if 2 * counts[free_text_codes].sum() > counts[1:].sum():
                return False
        reasons = Counter(
            {text or EMPTY_REASON: int(counts[code]) for code, text in texts_by_code.items()}
        )
        if bad_quality is not None:
            reasons["bad quality"] += int((bad_quality & ~np.isnan(values)).sum())
            values[bad_quality] = np.nan
        if ranked := (+reasons).most_common():
            other_count = sum(count for _, count in ranked[MAX_REASONS:])
            self.invalid_cells[tag] = dict(
                Counter(dict(ranked[:MAX_REASONS])) + Counter({OTHER_TEXT: other_count})
            )
        return True


def build_tags(
    plan: ReadPlan,
    cells: ParsedCells,
    times: list[Array | None],
    rows_by_unit: dict[PlantUnit, Array],
    bad_quality: dict[int, Array],
    identifier_columns: list[int],
    omit_empty: bool,
    progress: Progress,
) -> dict[PlantUnit, TagBuilder]:
    """Build each plant unit's tags from its rows. `times` has an entry per group of `plan`.

    `omit_empty` drops a wide table's columns that a unit does not use. `cells` is overwritten.
    """
    builders = {}
    for unit, rows in rows_by_unit.items():
        builder = builders[unit] = TagBuilder(cells.status_texts.texts)
        if times[0] is not None:
            builder.reserve_name("Time")
        if plan.layout == "long":
            fragments = _build_long_fragments(
                plan, cells, times[0], rows, bad_quality, builder, progress
            )
        else:
            groups = [(group, rows) for group in times]
            unit_cells, unit_quality = cells, bad_quality
            if plan.layout == "pairs":
                groups = [
                    (group, rows if group is None else np.flatnonzero(~np.isnat(group)))
                    for group in times
                ]
            elif len(rows) < cells.values.shape[1] / 2 or len(rows_by_unit) > 1:
                # A copy, which also lets the other units' rows be freed.
                unit_cells = cells.take_rows(rows)
                unit_quality = {column: is_bad[rows] for column, is_bad in bad_quality.items()}
                groups = [
                    (None if group is None else group[rows], np.arange(len(rows)))
                    for group in times
                ]
            untimed_counts = _count_untimed_values(plan, cells, times, rows)
            fragments = _build_wide_fragments(
                plan,
                unit_cells,
                groups,
                unit_quality,
                identifier_columns,
                omit_empty,
                builder,
                progress,
            )
            for tag, count in untimed_counts.items():
                builder.invalid_cells.setdefault(tag, {})[NO_TIMESTAMP] = count
        builder.fragments = [fragment for fragment in fragments if fragment.tags]
    return builders


def _count_untimed_values(
    plan: ReadPlan, cells: ParsedCells, times: list[Array | None], rows: Array
) -> Counter[str]:
    """Count, per tag of a pairs layout, the values in `rows` that lack a timestamp."""
    counts = Counter[str]()
    for (_, columns), group_times in zip(plan.groups, times, strict=True):
        if plan.layout == "pairs" and group_times is not None:
            untimed_rows = rows[np.isnat(group_times[rows])]
            for column in columns:
                values = cells.values[cells.get_index(column), untimed_rows]
                counts[plan.get_heading(column)] = int((~np.isnan(values)).sum())
    return +counts


def _build_wide_fragments(
    plan: ReadPlan,
    cells: ParsedCells,
    groups: list[tuple[Array | None, Array]],
    bad_quality: dict[int, Array],
    identifier_columns: list[int],
    omit_empty: bool,
    builder: TagBuilder,
    progress: Progress,
) -> list[TableFragment]:
    """Build a fragment per group of `plan`. `groups` has each one's times and row indices."""
    fragments, start, header = [], 0, plan.header
    for (_, columns), (times, rows) in zip(plan.groups, groups, strict=True):
        span = slice(start, start := start + len(columns))
        fragment = TableFragment(plan.source_name, [], cells.values[span], times)
        fragment.select_rows(rows, progress)
        selection = slice(len(rows)) if rows.max(initial=-1) < len(rows) else rows
        for values, codes, column in zip(
            fragment.values, cells.text_codes[span], columns, strict=True
        ):
            progress.raise_if_cancelled()
            if column in identifier_columns:
                continue
            is_optional = omit_empty or keywords.is_remark(header.names[column])
            if (
                is_optional
                and header.names[column]
                and np.isnan(values).all()
                and not codes[selection].any()
            ):
                builder.empty_columns.append(header.names[column])
                continue
            if not header.names[column] and _has_no_values(plan, column, values):
                builder.text_columns += (
                    [plan.get_heading(column)] if plan.region.get_non_empty(column) else []
                )
                continue
            if _is_row_counter(plan, column, values):
                builder.row_number_columns.append(plan.get_heading(column))
                continue
            tag = builder.reserve_name(plan.get_heading(column))
            is_bad = (
                bad_quality[plan.quality_columns[column]][selection]
                if column in plan.quality_columns
                else None
            )
            if not builder.resolve_text_cells(tag, values, codes[selection], is_bad):
                builder.text_columns.append(tag)
                continue
            if not np.shares_memory(values[:1], fragment.values[len(fragment.tags), :1]):
                fragment.values[len(fragment.tags)] = values
            fragment.tags.append(tag)
            fragment.units |= {tag: header.units[column]} if header.units[column] else {}
            fragment.descriptions |= (
                {tag: header.descriptions[column]} if header.descriptions[column] else {}
            )
        fragment.values = fragment.values[: len(fragment.tags)]
        fragments.append(fragment)
    return fragments


def _has_no_values(plan: ReadPlan, column: int, values: Array) -> bool:
    states = (
        keywords.parse_boolean(cell) is not None for cell in plan.region.get_non_empty(column)
    )
    return bool(np.isnan(values).all()) and not any(states)


def _is_row_counter(plan: ReadPlan, column: int, values: Array) -> bool:
    name = plan.header.names[column]
    if (
        (column and keywords.make_comparison_key(name) != "record")
        or not any(plan.header.names)
        or (name not in ("", "#") and not keywords.is_row_number(name))
    ):
        return False
    is_consecutive = len(values) > 1 and (np.diff(values) == 1).all() and values[0] % 1 == 0
    return bool(
        is_consecutive or (not name and (values % 1 == 0).all() and len(set(values)) == len(values))
    )


def _build_long_fragments(
    plan: ReadPlan,
    cells: ParsedCells,
    times: Array | None,
    rows: Array,
    bad_quality: dict[int, Array],
    builder: TagBuilder,
    progress: Progress,
) -> list[TableFragment]:
    """Build a fragment per tag in the tag column of `plan`, in order of first appearance."""
    source_name, label_texts = plan.source_name, cells.label_texts.texts
    tag_indices, labels = pd.factorize(
        _unify_spellings(cells.label_codes[plan.label_columns["tag"]][rows], label_texts)
    )
    if len(labels) > MAX_COLUMNS:
        raise WorkbenchError(
            f"{source_name} names more than the limit of {MAX_COLUMNS:,} tags. Check tag_column."
        )
    order = np.argsort(tag_indices.astype(np.uint16), kind="stable")
    headings = [plan.header.names[index] for index in plan.value_columns]
    # Some historians have a value column for each type of tag, and fill only one.
    are_alternatives = len(headings) == 1 or all(map(keywords.is_value, headings))
    fragments = []
    for label, tag_rows in zip(
        labels, np.split(rows[order], np.cumsum(np.bincount(tag_indices))), strict=False
    ):
        progress.raise_if_cancelled()
        values = cells.values[: len(headings), tag_rows]
        codes = cells.text_codes[: len(headings), tag_rows]
        columns = list(range(len(headings)))
        if are_alternatives:
            columns = [int((2 * ~np.isnan(values) + (codes > 0)).sum(axis=1).argmax())]
        for index in columns:
            tag, unit = label_texts[label], plan.header.units[plan.value_columns[index]]
            if plan.split_units and (split := split_heading_unit(tag))[1]:
                tag, unit = split
            tag = builder.reserve_name(tag if are_alternatives else f"{tag} {headings[index]}")
            quality = plan.quality_columns.get(plan.value_columns[index])
            if not builder.resolve_text_cells(
                tag,
                values[index],
                codes[index],
                bad_quality[quality][tag_rows] if quality is not None else None,
            ):
                builder.text_columns.append(tag)
                continue
            metadata = {
                key: label_texts[cells.label_codes[column][tag_rows].max()]
                for key, column in plan.label_columns.items()
            }
            if (unit_column := plan.label_columns.get("unit")) is not None:
                unit_codes = cells.label_codes[unit_column][tag_rows]
                metadata["unit"], notes = unify_row_units(
                    tag, values[index], unit_codes, label_texts, source_name
                )
                builder.conversion_notes += notes
            # Without timestamps, the n-th readings of all tags form row n.
            tag_times = (
                np.arange(len(tag_rows)).astype("M8[ms]") if times is None else times[tag_rows]
            )
            fragment = TableFragment(source_name, [tag], values[index : index + 1], tag_times)
            fragment.units = {tag: unit} if (unit := metadata.get("unit") or unit) else {}
            fragment.descriptions = {tag: text} if (text := metadata.get("description")) else {}
            fragments.append(fragment)
    return fragments


def _unify_spellings(codes: Array, names: list[str]) -> Array:
    """Map names that differ only in case or character width to their most frequent spelling."""
    counts = np.bincount(codes, minlength=len(names))
    keys = [normalize("NFKC", name).casefold() for name in names]
    ranked = sorted(range(len(names)), key=lambda code: (counts[code], names[code]))
    preferred_codes = {keys[code]: code for code in ranked}
    return np.array([preferred_codes[key] for key in keys])[codes]
