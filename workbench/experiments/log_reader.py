"""Reads a log of tests: a small table with numbers, times and text, down or across the sheet."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from workbench.core.errors import WorkbenchError
from workbench.core.text import fold_text, format_list, parse_number
from workbench.data.plant_data import PlantData
from workbench.data.tag_units import StudyUnits
from workbench.data.units import Conversion
from workbench.experiments.settings import MAX_LOGGED_TESTS, Kind, LogEntry
from workbench.importing.extraction.sheet_classification import infer_format_hints
from workbench.importing.parsing.date_order import DateOrderHints, infer_date_order, resolve_dates
from workbench.importing.parsing.timestamps import TIME_MS, parse_timestamps
from workbench.importing.parsing.units import (
    is_unit,
    normalise_heading,
    split_heading_unit,
    strip_brackets,
)
from workbench.importing.settings import DataSettings, FileFormat
from workbench.importing.sources.format_detection import open_grids

Rows = Sequence[Sequence[str]]
#: The headings of the columns that are not tags, by `LogEntry` field.
FIELD_HEADINGS = {
    "number": r"(test|run)( ?(no|nr|number|id|#))?\.?|no\.?|#",
    "kind": r"kind|type",
    "date": r"date",
    "start": r"start(ed| time)?|from|begin",
    "end": r"end(ed| time)?|to|stop|finish",
    "rejected": r"reject(ed)?( because)?",
    "note": r"notes?|remarks?|comments?",
}
PLANNED_HEADING = re.compile(r"planned (.+)|(.+?),? \(?planned\)?", re.IGNORECASE)
#: A sheet that is copied or saved as CSV keeps these before its changed set-points.
CHANGE_MARKERS = "▲▼► "
MAX_LOG_ROWS, MAX_LOG_COLUMNS = 5 * MAX_LOGGED_TESTS, 2000


def read_sheets(path: Path, options: FileFormat | None) -> list[Rows]:
    """Return the cells of each sheet of the log at `path`, as text."""
    sheets: list[Rows] = []
    for grid in open_grids(path, options or FileFormat()):
        rows = list(grid.head)
        width = max(map(len, rows), default=0)
        if grid.tail and width <= MAX_LOG_COLUMNS:
            for load_block in grid.get_block_loaders(len(rows), width, {}):
                rows += filter(any, load_block().slice_rows(0, 2 * MAX_LOG_ROWS).to_rows())
                if len(rows) > MAX_LOG_ROWS:
                    break
        if len(rows) > MAX_LOG_ROWS or width > MAX_LOG_COLUMNS:
            raise WorkbenchError(
                f"{path.name} is over the limit of {MAX_LOG_ROWS:,} rows or {MAX_LOG_COLUMNS:,} "
                "columns for a log of tests. List a historian's export under [data] files."
            )
        sheets.append(rows)
    return sheets


class LogParser:
    """Converts the cells of logs to entries, for the tags in `names`, in the units of `study`.

    The study's `data` and its `settings` resolve renamed tags and ambiguous dates.
    """

    def __init__(
        self, study: StudyUnits, names: Iterable[str], data: PlantData, settings: DataSettings
    ) -> None:
        self._study, self._data, self._settings, self._source = study, data, settings, ""
        names = list(names)
        aliases = {split_heading_unit(name)[0]: name for name in names}
        aliases |= {old: new for old, new in data.renamed.items() if new in names}
        aliases |= {name: name for name in names}
        self._names = {_fold_heading(alias): name for alias, name in aliases.items()}
        #: The units that headings have given to tags that had none.
        self.units: dict[str, str] = {}

    def parse_sheets(self, sheets: Sequence[Rows], source: str) -> list[LogEntry]:
        """Parse those of `sheets` whose headings, along a row or a column, name the most tags.

        `source` names the log in its entries and in error messages.
        """
        self._source = source
        tables = [self._locate_table(rows) for rows in sheets]
        best_count = max((len(columns) for columns, _ in tables), default=0)
        if best_count < 2:
            raise WorkbenchError(
                f"{self._source} has no headings that name the study's tags, such as "
                f"{format_list(self._names.values(), 3)}. Give each column its tag's name, or give "
                "the columns Start and End."
            )
        return [
            entry
            for columns, rows in tables
            if len(columns) == best_count
            for entry in self._parse_table(columns, rows)
        ]

    def _locate_table(self, rows: Rows) -> tuple[dict[tuple[str, str], tuple[int, str]], Rows]:
        """Return each recognised column's index and unit by (field, tag), and the rows below."""
        candidates = [
            (self._match_headings(row), table[index + 1 :])
            for table in (rows, list(zip_longest(*rows, fillvalue="")))
            for index, row in enumerate(table[:60])
        ]
        return max(candidates, key=lambda candidate: len(candidate[0]), default=({}, []))

    def _match_headings(self, row: Sequence[str]) -> dict[tuple[str, str], tuple[int, str]]:
        columns: dict[tuple[str, str], tuple[int, str]] = {}
        for index, cell in enumerate(row):
            if not any(map(str.isalpha, cell)) and cell.strip() != "#":
                continue
            heading = normalise_heading(cell).removeprefix("'")
            for text, unit in ((heading, ""), split_heading_unit(heading)):
                if key := self._identify_heading(text):
                    columns.setdefault(key, (index, unit))
                    break
        return columns

    def _identify_heading(self, text: str) -> tuple[str, str] | None:
        if name := self._names.get(_fold_heading(text)):
            return "values", name
        match = PLANNED_HEADING.fullmatch(text)
        if match and (name := self._names.get(_fold_heading(match[1] or match[2]))):
            return "planned", name
        fields = (
            key for key, pattern in FIELD_HEADINGS.items() if re.fullmatch(pattern, text, re.I)
        )
        return next(((field, "") for field in fields), None)

    def _parse_table(
        self, columns: Mapping[tuple[str, str], tuple[int, str]], rows: Rows
    ) -> list[LogEntry]:
        records = [
            {
                key: row[index].strip().lstrip(CHANGE_MARKERS) if index < len(row) else ""
                for key, (index, _) in columns.items()
            }
            for row in rows
        ]
        conversions = {}
        for (field, name), (_, unit) in columns.items():
            below = records[0][field, name] if records else ""
            if name:
                unit = unit.strip("-") or strip_brackets(below) * is_unit(below)
                conversions[field, name] = self._find_conversion(name, unit)
        # Units, repeated headings and a footer have no digits; summary rows have no test's number.
        records = [
            record
            for record in records
            if any(
                re.match(r"[<>+\-−.,\s]*\d", cell) or (field == "rejected" and cell)
                for (field, name), cell in record.items()
                if name or field in ("start", "rejected")
            )
            and not re.fullmatch(
                r"mean|average|avg|min\w*|max\w*|total|limit|std.*",
                record.get(("number", ""), ""),
                re.IGNORECASE,
            )
        ]
        numbers = [cell for record in records for (_, name), cell in record.items() if name]
        periods = self._parse_periods(records)
        entries = []
        for index, (record, period) in enumerate(zip(records, periods, strict=True), 1):
            label = record.get(("number", ""), "")
            fields: dict[str, Any] = {"values": {}, "planned": {}, "log": self._source, **period}
            try:
                for (field, name), cell in record.items():
                    if name and (value := _parse_reading(cell, numbers, name)) is not None:
                        fields[field][name] = float(conversions[field, name].convert_values(value))
                if re.search(r"\d", record.get(("start", ""), "")) and not (
                    period or fields["values"]
                ):
                    raise WorkbenchError("its start has no date. Add one, or a Date column.")
                entries.append(LogEntry.parse(fields | _parse_labels(record)))
            except WorkbenchError as error:
                raise WorkbenchError(f"{self._source}, test {label or index}: {error}") from None
        return entries

    def _find_conversion(self, name: str, unit: str) -> Conversion:
        target = (
            self._study.tags[name].unit or self._data.units.get(name) or split_heading_unit(name)[1]
        )
        if unit and not target:
            target = self.units.setdefault(name, unit)
        hint = f"Give it in {target}, or correct its heading."
        return self._study.find_conversion(name, unit, target, self._source, hint)

    def _parse_periods(
        self, records: Sequence[Mapping[tuple[str, str], str]]
    ) -> list[dict[str, datetime]]:
        """Return each record's start and end. A time of day takes the latest date before it."""
        fields = ("date", "start", "end")
        cells = [record.get((field, ""), "") for record in records for field in fields]
        if not any(cells[1::3]):
            return [{} for _ in records]
        parsed = parse_timestamps(pa.array(cells, pa.string()), allow_numeric=True)
        index = self._data.values.index
        known_days = [index[-1:].to_numpy("M8[D]")] if index.dtype.kind == "M" else []
        options = self._settings.get_file_format(Path(self._source))
        configured, related = options.dates, infer_format_hints(self._data.sources, options).dates
        dotted = any(re.match(r"\d+\.\d+\.", cell) for cell in cells)
        hints = DateOrderHints(configured, known_days, dotted, related)
        days = resolve_dates(parsed, infer_date_order(self._source, parsed, hints))
        periods: list[dict[str, datetime]] = [{} for _ in records]
        day = None
        for position, cell in enumerate(cells):
            period, field = periods[position // 3], fields[position % 3]
            has_date, milliseconds = not np.isnat(days[position]), int(parsed[TIME_MS, position])
            if re.search(r"\d", cell) and not has_date and milliseconds < 0:
                raise WorkbenchError(
                    f'{self._source}: the {field} "{cell}" is not a time. Write it as '
                    "2026-03-11 18:00."
                )
            day = days[position].astype("M8[s]").item() if has_date else day
            if field != "date" and day and milliseconds >= 0:
                period[field] = day + timedelta(milliseconds=milliseconds)
                if not has_date and period[field] < period.get("start", day):
                    period[field] += timedelta(days=1)
        return periods


def _fold_heading(text: str) -> str:
    return " ".join(fold_text(text).split())


def _parse_labels(record: Mapping[tuple[str, str], str]) -> dict[str, Any]:
    number, kind, rejected, note = (
        record.get((field, ""), "") for field in ("number", "kind", "rejected", "note")
    )
    match = re.fullmatch(r"(?:t|test|run)?[ #-]*(\d{1,9})(?:[.,]0+)?", number, re.IGNORECASE)
    kinds = (each for each in get_args(Kind) if fold_text(kind)[:4] == each[:4])
    return {
        "number": int(match[1]) if match else None,
        "kind": next(kinds, None),
        "rejected": "" if rejected.casefold() in ("no", "n", "0", "false", "-") else rejected,
        "note": note,
    }


def _parse_reading(cell: str, all_cells: Sequence[str], name: str) -> float | None:
    """Return None for a blank or for text such as "pending". `all_cells` show the decimal mark."""
    if not re.search(r"\d", cell) or cell.startswith("#"):
        return None
    cell = re.sub(r"^<\s*|\s*%$", "", cell)  # A reading below the detection limit counts as that.
    cell = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)|(?<=\d)\.(?=\d{3}[\d.]*,)", "", cell)  # Thousands.
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", cell):
        if any(re.fullmatch(r"[+-]?[\d,]*\.\d+", other) for other in all_cells):
            cell = cell.replace(",", "")
        elif any(re.fullmatch(r"[+-]?\d*,(\d\d?|\d{4,})", other) for other in all_cells):
            cell = cell.replace(",", ".")
    try:
        return parse_number(cell)
    except WorkbenchError as error:
        raise WorkbenchError(f"{name}: {error}") from None
