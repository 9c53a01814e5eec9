"""Assembles each row's timestamp from its parsed time columns."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from workbench.core.records import Array
from workbench.data.timeline import MILLISECONDS_PER_DAY
from workbench.importing.clock import Clock
from workbench.importing.extraction.cells import ParsedCells
from workbench.importing.layouts.plan import ReadPlan
from workbench.importing.layouts.time_columns import TimeColumns
from workbench.importing.parsing.date_order import (
    DateOrderHints,
    build_dates,
    infer_date_order,
    repair_swapped_dates,
    resolve_dates,
)
from workbench.importing.parsing.timestamps import (
    NO_OFFSET,
    STYLE,
    TIME_MS,
    UTC_OFFSET,
    YMD,
    expand_year,
    parse_timestamps,
)
from workbench.importing.sources.grid import Grid

_COMPONENT_MS = {
    "hour": 3_600_000,
    "minute": 60_000,
    "second": 1000,
    "millisecond": 1,
    "fraction": MILLISECONDS_PER_DAY,
}


@dataclass
class RowTimes:
    """The timestamps of a table, with the date order used and notes for the user."""

    #: For each group of the plan; `None` if it has no timestamps.
    groups: list[Array | None] = field(default_factory=list)
    date_order: str | None = None
    notes: list[str] = field(default_factory=list)


def assemble_times(
    grid: Grid, plan: ReadPlan, cells: ParsedCells, hints: DateOrderHints
) -> RowTimes:
    """Return the `datetime64[ms]` timestamps of each group of `plan`; NaT where unreadable."""
    times = RowTimes()
    date_columns = [time.date for time, _ in plan.groups if time and time.date is not None]
    filename_day = _parse_filename_date(grid.name.rpartition("/")[2])
    if date_columns:
        other_fields = [
            cells.timestamp_fields[time.date]
            for time in plan.unused_times[:1]
            if time.date is not None
        ]
        days = [resolve_dates(fields, None) for fields in other_fields]
        known_days = [day[~np.isnat(day)][:1] for day in [*days, filename_day]]
        dotted = any(
            re.match(r"\d+\. ?\d+\.", cell)
            for cell in plan.region.get_non_empty(date_columns[0])[:50]
        )
        hints = replace(hints, known_days=[day for day in known_days if len(day)], dotted=dotted)
        date_fields = [cells.timestamp_fields[column] for column in date_columns]
        times.date_order = infer_date_order(
            grid.name, np.hstack(date_fields) if date_columns[1:] else date_fields[0], hints
        )
    if times.date_order and hints.configured not in (None, times.date_order):
        times.notes.append(
            f"Its dates cannot be {hints.configured}, so they are read {times.date_order}."
        )
    for time, _ in plan.groups:
        if time and time.date is None and "year" not in time.components:
            preamble = pa.array([cell for row in plan.region.header_rows for cell in row] or [""])
            day = (
                _parse_preamble_date(grid.name, preamble, hints)
                if not len(filename_day)
                else filename_day
            )
            times.groups.append(_unwrap_times_of_day(day[0], cells, time) if len(day) else None)
            times.notes.append(
                f"It has times of day but no dates. They are taken to start on {day[0]}, from its "
                "name or title."
                if len(day)
                else "It has times of day but no dates, so its rows are only counted."
            )
        else:
            times.groups.append(_combine_date_and_time(time, cells, times) if time else None)
    return times


def convert_to_utc(plan: ReadPlan, cells: ParsedCells, times: RowTimes) -> Clock | None:
    """Convert `times` to UTC in place and return their clock, if they all state their offset."""
    groups = []
    for (time, _), local_times in zip(plan.groups, times.groups, strict=True):
        if time is None or time.date is None or local_times is None:
            return None
        is_valid = ~np.isnat(local_times)
        offsets = _get_utc_offsets(plan, cells, time, is_valid)
        if offsets is None:
            return None
        groups.append((local_times - offsets.astype("m8[m]"), offsets, is_valid))
    instants = np.concatenate([instants[is_valid] for instants, _, is_valid in groups])
    if not len(instants):
        return None
    times.groups = [instants for instants, _, _ in groups]
    offsets = np.concatenate([offsets[is_valid] for _, offsets, is_valid in groups])
    return Clock.from_rows(instants.view(np.int64), offsets)


def _get_utc_offsets(
    plan: ReadPlan, cells: ParsedCells, time: TimeColumns, is_valid: Array
) -> Array | None:
    """Return each row's UTC offset in minutes, from its cell or else from the column's heading."""
    column = time.columns[0] if time.date is None else time.date
    fields = cells.timestamp_fields[column if time.time_of_day is None else time.time_of_day]
    offsets = fields[UTC_OFFSET]
    if NO_OFFSET not in offsets[is_valid]:
        # In "00:00-01:00", the second part follows the first: it ends an interval.
        lengths = (-offsets[is_valid] - fields[TIME_MS, is_valid] // 60_000) % 1440
        distinct_count = len(np.unique(offsets[is_valid]))
        is_interval = distinct_count > 1 and (np.ptp(lengths) == 0 or distinct_count > 6)
        return None if is_interval or (np.abs(offsets[is_valid]) > 14 * 60).any() else offsets
    headings = " ".join(heading for i in time.columns for heading in plan.region.get_headings(i))
    if match := re.search(
        r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z])(?: ?([+-])(\d\d?)(?::?(\d\d))?)?", headings
    ):
        minutes = 60 * int(match[2] or 0) + int(match[3] or 0)
        return np.full(len(offsets), -minutes if match[1] == "-" else minutes)
    return None


def _remove_end_hours(time_ms: Array) -> Array:
    """Drop minutes that are always the hour plus one: "08-09" is the hour from 08:00."""
    hours, minutes = np.divmod(time_ms[time_ms > 0][:100] // 60_000, 60)
    is_interval = (
        len(set(hours)) > 2 and ((minutes - hours) % 24 == 1).all() and minutes.max() <= 24
    )
    return time_ms // 3_600_000 * 3_600_000 if is_interval else time_ms


def _combine_date_and_time(time: TimeColumns, cells: ParsedCells, times: RowTimes) -> Array:
    components = {
        component: cells.values[cells.get_index(column)]
        for component, column in time.components.items()
    }
    time_ms: Array | float
    if time.date is None:
        year, month, day, day_of_year = (
            np.nan_to_num(components.get(component, np.ones(len(components["year"]))))
            .clip(0, 9999)
            .astype(int)
            for component in ("year", "month", "day", "day_of_year")
        )
        days, time_ms = build_dates(np.where(year < 100, expand_year(year), year), month, day), 0.0
        if "day_of_year" in components:
            days = days.astype("M8[Y]") + (day_of_year - 1).astype("m8[D]")
            days[(day_of_year < 1) | (day_of_year > 366)] = np.datetime64("NaT", "D")
    else:
        fields = cells.timestamp_fields[time.date]
        days, time_ms = (
            resolve_dates(fields, times.date_order),
            _remove_end_hours(np.maximum(fields[TIME_MS], 0)),
        )
        is_epoch = days == np.datetime64(0, "D")  # 1970-01-01 is the placeholder of an unset clock.
        if is_epoch.mean() < 0.5:
            days[is_epoch] = np.datetime64("NaT", "D")
        if times.date_order and (repaired := repair_swapped_dates(fields, days)) is not None:
            days = repaired
            times.notes.append("Excel had swapped day and month up to the 12th. That is undone.")
    if time.time_of_day is not None:
        time_of_day = cells.timestamp_fields[time.time_of_day][TIME_MS]
        time_ms = np.where(time_of_day < 0, np.nan, time_of_day)
        # Reports give the date only on a day's first row.
        last_dated_row = np.maximum.accumulate(np.arange(len(days)) * ~np.isnat(days))
        if np.isnat(days).mean() > 0.5:
            days = days[last_dated_row]
    for component, numbers in components.items():
        if component in ("hhmm", "hhmmss"):
            hour, rest = np.divmod(numbers * (100 if component == "hhmm" else 1), 10_000)
            time_ms = time_ms + ((hour * 60 + rest // 100) * 60 + rest % 100) * 1000
        elif component in _COMPONENT_MS:
            time_ms = time_ms + (numbers * _COMPONENT_MS[component]).round(
                -3 if component == "fraction" else 0
            )
    is_valid = (time_ms >= 0) & (time_ms <= MILLISECONDS_PER_DAY) & ~np.isnat(days)
    epoch_ms = days.view(np.int64) * MILLISECONDS_PER_DAY + np.where(is_valid, time_ms, 0).astype(
        np.int64
    )
    epoch_ms[~is_valid] = np.datetime64("NaT", "ms").view(np.int64)
    return epoch_ms.view("M8[ms]")


def _unwrap_times_of_day(start_day: np.datetime64, cells: ParsedCells, time: TimeColumns) -> Array:
    assert time.time_of_day is not None
    time_of_day = cells.timestamp_fields[time.time_of_day][TIME_MS]
    is_known = time_of_day >= 0
    times = np.full(len(time_of_day), np.datetime64("NaT", "ms"), "M8[ms]")
    times[is_known] = start_day + np.unwrap(
        time_of_day[is_known].astype(np.int64), period=MILLISECONDS_PER_DAY
    ).astype("m8[ms]")
    return times


def _parse_filename_date(name: str) -> Array:
    """Return the date in `name` if it has exactly one, year first; otherwise an empty array."""
    matches = re.findall(r"(?<!\d)(20\d\d)[-_.年]?(\d\d)[-_.月]?(\d\d)(?!\d)", name)
    days = build_dates(*np.array(matches, int).reshape(-1, 3).T)
    return days[~np.isnat(days)] if len(matches) == 1 else days[:0]


def _parse_preamble_date(source_name: str, preamble: pa.Array, hints: DateOrderHints) -> Array:
    """Return the date in `preamble` if it has exactly one; otherwise an empty array."""
    tokens = [word for cell in preamble.to_pylist() for word in (cell, *re.split("[ :：]", cell))]
    fields = parse_timestamps(pa.array(tokens))
    fields = fields[:, fields[STYLE] >= YMD]
    dotted = any(re.match(r"\d+\.\d+\.", token) for token in tokens)
    days = np.unique(
        resolve_dates(fields, infer_date_order(source_name, fields, replace(hints, dotted=dotted)))
    )
    return days if len(days) == 1 and not np.isnat(days[0]) else days[:0]
