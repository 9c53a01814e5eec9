"""Splits the rows of a table among the plant units (boilers, turbines) that they describe."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from workbench.core.errors import format_suggestion
from workbench.core.records import Array
from workbench.core.text import format_count, format_list
from workbench.importing.errors import MAX_COLUMNS, AmbiguousFormatError, MissingPlantUnitError
from workbench.importing.extraction.cells import ParsedCells
from workbench.importing.layouts.identifier_columns import has_label_cells
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.parsing import keywords
from workbench.importing.parsing.cell_types import NUMBER, TEXT
from workbench.importing.parsing.numbers import is_number
from workbench.importing.plant_unit import PlantUnit, name_plant_units
from workbench.importing.settings import NO_COLUMN, FileFormat

#: A column whose heading does not show that it names units has at most this many numbers.
MAX_UNNAMED_UNITS = 12
#: Such a column is considered only if this fraction of rows repeat a timestamp (of their tag, in a
#: long table), and accepted only if it leaves at most the second fraction of those repeats.
MIN_REPEAT_FRACTION, MAX_REMAINING_REPEAT_FRACTION = 0.25, 0.1
#: The rows that the autumn clock change repeats span at most this.
_CLOCK_CHANGE = np.timedelta64(1, "h")


@dataclass
class UnitRows:
    """The row indices of each plant unit, and the columns that identify the units."""

    rows: dict[PlantUnit, Array]
    columns: list[int]


def split_by_plant_unit(
    plan: ReadPlan,
    cells: ParsedCells,
    times: Array | None,
    keep: Array,
    options: FileFormat,
    parse_again: Callable[[ReadPlan], ParsedCells] | None,
) -> UnitRows | None:
    """Group the kept rows by plant unit, or return `None` if no column identifies one.

    `parse_again` parses the file with another plan, to obtain the labels of a column whose
    heading gives no clue. If it is `None`, such columns are not considered.
    """
    if (options.plant_unit_column or "").casefold() == NO_COLUMN or not keep.any():
        return None
    if not plan.identifier_columns and (times is None or (np.diff(times).astype(int) > 0).all()):
        return None
    finder = _KeyFinder(plan, cells, times, np.flatnonzero(keep))
    identifiers = [
        column
        for column in plan.identifier_columns
        if options.plant_unit_column or finder.is_certain_identifier(column)
    ]
    key = finder.select_key(identifiers)
    if finder.has_repeats(key) and not options.plant_unit_column:
        uncertain = [column for column in plan.identifier_columns if column not in identifiers]
        if uncertain and finder.resolves_repeats(key, uncertain):
            key = finder.select_key(identifiers := sorted(identifiers + uncertain))
        elif parse_again and (column := finder.find_unnamed_key(key, parse_again)) is not None:
            key, identifiers = [*key, column], [*identifiers, column]
    if not key or not (options.plant_unit or finder.has_shared_tags(key)):
        return None
    return UnitRows(finder.group_rows(key), identifiers)


def select_plant_units(
    plan: ReadPlan, units: UnitRows, name: str | None, has_timestamps: bool
) -> dict[PlantUnit, Array]:
    """Return the rows of the units that match `name`, or of all units if it is `None`."""
    selected, names = units.rows, name_plant_units([unit for unit in units.rows if any(unit)])
    if name and (len(names) > 1 or any(unit.unit for unit in names)):
        if not any(unit.matches(name) for unit in names):
            hint = (
                format_suggestion(name, names.values()) or f" It has {format_list(names.values())}."
            )
            raise MissingPlantUnitError(
                f'{plan.source_name} has no plant unit "{name}".{hint} Change plant_unit.'
            )
        # Rows without a unit, such as the weather, apply to every unit.
        selected = {
            unit: rows for unit, rows in selected.items() if unit.matches(name) or not any(unit)
        }
    if plan.layout == "long" or len(selected) == 1:
        return selected
    tag_count = len(selected) * sum(
        plan.region.column_types[column] == NUMBER and column not in units.columns
        for column in plan.value_columns
    )
    if not has_timestamps:
        reason = f'and no timestamps to join them on (plant_unit_column "{NO_COLUMN}" pools them)'
    elif tag_count > MAX_COLUMNS:
        reason = f"whose {tag_count:,} tags are over the limit of {MAX_COLUMNS:,}"
    else:
        return selected
    error = AmbiguousFormatError(
        f"{plan.source_name} has {len(selected):,} plant units, {reason}. Choose one unit.",
        "plant_unit",
        {
            names[unit]: f"its {format_count(len(selected[unit]), 'row')}"
            for unit in list(filter(any, selected))[:4]
        },
    )
    error.plant_units, error.is_untimed = list(names.values()), not has_timestamps
    raise error


class _KeyFinder:
    """Finds the columns that, with the timestamp and any tag column, identify each of `rows`."""

    def __init__(
        self, plan: ReadPlan, cells: ParsedCells, times: Array | None, rows: Array
    ) -> None:
        self.plan, self.cells, self.rows = plan, cells, rows
        self.times = None if times is None else times[rows]
        self.is_long = plan.layout == "long"
        #: By column: each row's index into the column's distinct labels, and those labels.
        self.labels: dict[int, tuple[Array, list[str]]] = {}
        self._load_labels(cells)
        self._repeats: dict[tuple[int, ...], Array] = {}

    def is_certain_identifier(self, column: int) -> bool:
        """Return True if `column` names units even where no timestamp repeats."""
        heading, labels = self.plan.get_heading(column), list(filter(None, self.labels[column][1]))
        max_count = (
            len(self.rows) / 2 if self.is_long else min(len(self.rows) / 2, MAX_UNNAMED_UNITS)
        )
        if not labels or (len(labels) > max(max_count, 1) and not self.has_repeats([])):
            return False
        if self.is_long or keywords.is_identifier(heading):
            return True
        # "Boiler" may also head a temperature, or a state such as "Standby".
        return not any(
            is_number(label) or keywords.parse_boolean(label) is not None or keywords.is_good(label)
            for label in labels
        ) and (len(labels) == 1 or all(re.search(r"\d|\b\w$", label) for label in labels))

    def select_key(self, identifiers: list[int]) -> list[int]:
        """Return the first site and unit columns, and any others that tell more rows apart."""
        key = [
            column
            for is_site in (True, False)
            for column in [i for i in identifiers if self._is_site(i) == is_site][:1]
        ]
        for column in identifiers:
            if column not in key and self._count_repeats([*key, column]) < self._count_repeats(key):
                key.append(column)
        return key

    def has_repeats(self, key: list[int]) -> bool:
        """Return True if rows with equal `key` repeat timestamps, beyond a clock change."""
        if self.times is None or not (repeats := self._flag_repeats(key)).any():
            return False
        return bool(
            repeats.mean() >= MIN_REPEAT_FRACTION or np.ptp(self.times[repeats]) > _CLOCK_CHANGE
        )

    def resolves_repeats(self, key: list[int], columns: list[int]) -> bool:
        """Return True if adding `columns` to `key` tells nearly all repeated rows apart."""
        remaining_count = self._count_repeats([*key, *columns])
        return remaining_count <= MAX_REMAINING_REPEAT_FRACTION * self._count_repeats(key) and all(
            len(self.labels[column][1]) <= max(len(self.rows) / 2, 2) for column in columns
        )

    def find_unnamed_key(
        self, key: list[int], parse_again: Callable[[ReadPlan], ParsedCells]
    ) -> int | None:
        """Return a column that resolves the repeats of `key`. Asks if it could be a reading."""
        if self._flag_repeats(key).mean() < MIN_REPEAT_FRACTION:
            return None
        plan, types = self.plan, self.plan.region.column_types
        candidates = [
            column
            for column in (plan.unassigned_columns if self.is_long else plan.value_columns)
            if column not in key and has_label_cells(plan.region, column)
            if self.is_long
            or types[column] == TEXT
            or (
                len(set(plan.region.get_non_empty(column))) <= MAX_UNNAMED_UNITS
                and not keywords.is_remark(plan.get_heading(column))
            )
        ]
        if not self.is_long:
            self.labels |= {
                column: self.cells.factorise_column(self.cells.get_index(column), self.rows)
                for column in candidates
            }
        elif set(candidates) - self.labels.keys():
            self._load_labels(parse_again(replace(plan, identifier_columns=candidates)))
        for column in sorted(candidates, key=lambda column: types[column] != TEXT):
            if not self.resolves_repeats(key, [column]):
                continue
            if self.is_long or types[column] == TEXT:
                return column
            if len(labels := self.labels[column][1]) <= MAX_UNNAMED_UNITS < len(self.rows):
                heading = plan.get_heading(column)
                raise AmbiguousFormatError(
                    f"{plan.source_name} has several rows for each time, which differ in the "
                    f'column "{heading}" ({format_list(labels)}). They may be of different plant '
                    "units.",
                    "plant_unit_column",
                    {heading: "it numbers the units", NO_COLUMN: "all rows are of one unit"},
                )
        return None

    def has_shared_tags(self, key: list[int]) -> bool:
        """Return False for a long table in which `key` is only an attribute of each tag."""
        if not self.is_long:
            return True
        if len(pd.unique(self._combine_labels(key))) == 1:
            return not any(keywords.is_unit_heading(self.plan.get_heading(i)) for i in key)
        tag_column = self.plan.label_columns["tag"]
        is_labelled = np.logical_or.reduce(
            [np.array(list(map(bool, self.labels[i][1])))[self.labels[i][0]] for i in key]
        )
        pairs, tags = self._combine_labels([tag_column, *key]), self.labels[tag_column][0]
        return len(pd.unique(pairs[is_labelled])) > len(pd.unique(tags[is_labelled]))

    def group_rows(self, key: list[int]) -> dict[PlantUnit, Array]:
        """Return the rows of each distinct `key`, in order of first appearance."""
        codes = self._combine_labels(key)
        groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        rows_by_unit: dict[PlantUnit, Array] = {}
        for group in groups:
            site, unit = (
                " ".join(
                    self._format_label(column, group[0])
                    for column in key
                    if self._is_site(column) == is_site
                ).strip()
                for is_site in (True, False)
            )
            earlier_rows = rows_by_unit.get(PlantUnit(site, unit), group[:0])
            rows_by_unit[PlantUnit(site, unit)] = np.union1d(earlier_rows, self.rows[group])
        return rows_by_unit

    def _is_site(self, column: int) -> bool:
        return keywords.is_site(self.plan.get_heading(column))

    def _format_label(self, column: int, row_index: int) -> str:
        codes, labels = self.labels[column]
        label, heading = labels[codes[row_index]], self.plan.get_heading(column)
        if not re.fullmatch(r"\d+([.,]0+)?", label):
            return label
        if not self.is_long:
            heading = re.sub(r"(?i)(?<=\w{3})[\s_]*(id|no\.?|number|code|#)$", "", heading)
            heading = heading.capitalize() if heading.isupper() else heading
        return f"{heading} {re.split('[.,]', label)[0]}"

    def _load_labels(self, cells: ParsedCells) -> None:
        for column, all_codes in cells.label_codes.items():
            codes = all_codes[self.rows]
            if not self.is_long:  # A report names each unit on its first row only.
                codes = codes[np.maximum.accumulate(np.arange(len(codes)) * (codes > 0))]
            indices, distinct = pd.factorize(codes)
            self.labels[column] = indices, [cells.label_texts.texts[code] for code in distinct]

    def _combine_labels(self, columns: list[int], codes: Array | None = None) -> Array:
        codes = np.zeros(len(self.rows), np.int64) if codes is None else codes
        for column in columns:
            indices, labels = self.labels[column]
            codes = pd.factorize(codes * len(labels) + indices)[0]
        return codes

    def _flag_repeats(self, key: list[int]) -> Array:
        if self.times is None:
            return np.zeros(len(self.rows), bool)
        if tuple(key) not in self._repeats:
            columns = [self.plan.label_columns["tag"], *key] if self.is_long else key
            codes = self._combine_labels(columns, pd.factorize(self.times.view(np.int64))[0])
            # Codes are numbered in order of first appearance, so a repeat sets no new maximum.
            self._repeats[tuple(key)] = np.diff(np.maximum.accumulate(codes), prepend=-1) == 0
        return self._repeats[tuple(key)]

    def _count_repeats(self, key: list[int]) -> int:
        return int(self._flag_repeats(key).sum())
