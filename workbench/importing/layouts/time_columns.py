"""Detects the columns that hold timestamps or their components."""

import re
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa

from workbench.data.timeline import MILLISECONDS_PER_DAY
from workbench.importing.layouts.data_region import DataRegion
from workbench.importing.parsing.cell_types import DATE, EMPTY, NUMBER, TIME_OF_DAY
from workbench.importing.parsing.date_order import FIELD_ORDERS, resolve_dates
from workbench.importing.parsing.keywords import (
    TIME_COMPONENTS,
    is_date,
    is_event_time,
    is_tag,
    is_time,
)
from workbench.importing.parsing.numbers import parse_any_number
from workbench.importing.parsing.numeric_timestamps import convert_numeric_timestamps
from workbench.importing.parsing.timestamps import TIME_MS, delimit_compact_dates, parse_timestamps

#: The heading suffix of a single tag's time column, as in "Load Time".
TIME_SUFFIX = re.compile(r"[\s_.:-]*[(\[]?(time ?stamp|date ?time|time|zeit|时间)[)\]]?$", re.I)
#: Below every recognised encoding: the Excel serial of 1995 is about 34,700.
MIN_NUMERIC_TIMESTAMP = 30_000
#: Time runs in one direction, apart from a few rows out of order; a measurement does not.
MAX_REVERSAL_FRACTION = 0.1
#: A regularly sampled column has this fraction of intervals at its median; the rest are gaps.
MIN_REGULAR_FRACTION = 0.7


@dataclass
class TimeColumns:
    """The columns that together form one timestamp."""

    date: int | None = None
    time_of_day: int | None = None
    #: Numeric columns, keyed as in `TIME_COMPONENTS` or by "fraction" (of a day), "hhmm" or
    #: "hhmmss".
    components: dict[str, int] = field(default_factory=dict)
    #: Columns that parse only when appended to the date, such as "18.30" or "PM".
    continuation: list[int] = field(default_factory=list)
    #: Whether some dates are numbers although most are text.
    has_some_numeric: bool = False
    #: Whether the date column is mostly numbers, and whether it holds no time of day.
    is_numeric: bool = False
    is_date_only: bool = False
    #: Whether the dates are digits without delimiters, in an order that is still to be inferred.
    is_compact: bool = False

    @property
    def columns(self) -> list[int]:
        columns = (self.date, self.time_of_day, *self.continuation, *self.components.values())
        return sorted(column for column in columns if column is not None)


def detect_time_columns(region: DataRegion, configured: int | None = None) -> list[TimeColumns]:
    """Return every timestamp source in `region`, or just the one at column `configured`."""
    width = len(region.column_types)
    columns = [
        column for column in range(width) if region.column_types[column] in (DATE, TIME_OF_DAY)
    ]
    headings = [region.get_headings(column) for column in columns]
    if any(is_time(heading) and not is_event_time(heading) for heading in chain(*headings)):
        # The time of a maximum is not the time of its row.
        columns = [
            column
            for column, column_headings in zip(columns, headings, strict=True)
            if column == configured
            or not (any(map(is_event_time, column_headings)) or _follows_extreme(region, column))
        ]
    date_columns = [column for column in columns if region.column_types[column] == DATE]
    date_columns = [
        column
        for column in date_columns
        if column == 0 or not any(map(is_tag, region.get_headings(column)[-1:]))
    ]
    numeric_columns = [
        column
        for column in range(width)
        if _is_numeric_timestamp(region, column, bool(date_columns))
    ]
    compact_columns = [
        column
        for column in range(width)
        if column not in numeric_columns and _has_compact_dates(region, column, configured)
    ]
    date_columns = date_columns or compact_columns
    if configured in compact_columns:
        date_columns, numeric_columns = [configured], []
    elif configured is not None and region.column_types[configured] != TIME_OF_DAY:
        date_columns, numeric_columns = (
            ([], [configured]) if region.column_types[configured] == NUMBER else ([configured], [])
        )
    time_of_day_columns = [
        column for column in columns if region.column_types[column] == TIME_OF_DAY
    ]
    components = {
        component: column
        for column in reversed(range(width))
        if region.column_types[column] == NUMBER
        for component, matches_heading in TIME_COMPONENTS.items()
        if any(map(matches_heading, region.get_headings(column)))
        and all(parse_any_number(cell) % 1 == 0 for cell in region.get_non_empty(column)[:10])
    }
    timestamps: list[TimeColumns] = []
    for column in sorted(date_columns + numeric_columns):
        if any(column in other.continuation for other in timestamps):
            continue
        timestamp = TimeColumns(
            column, is_numeric=column in numeric_columns, is_compact=column in compact_columns
        )
        timestamp.has_some_numeric = any(
            re.fullmatch(r"\d{5}[.,]\d+", cell) for cell in region.column_samples[column]
        )
        times = parse_timestamps(
            pa.array(region.get_non_empty(column), pa.string()), timestamp.is_numeric
        )[TIME_MS]
        timestamp.is_date_only = bool(times.max(initial=0) <= 0)
        adjacent = [other for other in (column + 1, column - 1) if other in time_of_day_columns]
        if timestamp.is_date_only and (continuation := _find_continuation_columns(region, column)):
            timestamp.continuation, timestamp.is_date_only = continuation, False
        elif timestamp.is_date_only and (
            adjacent := adjacent
            or (time_of_day_columns if len(date_columns + numeric_columns) == 1 else [])
        ):
            timestamp.time_of_day, timestamp.is_date_only = adjacent[0], False
            time_of_day_columns.remove(timestamp.time_of_day)
        elif timestamp.is_date_only and (
            numeric_time := _find_numeric_time_of_day(region, column + 1, components)
        ):
            timestamp.components, timestamp.is_date_only = numeric_time, False
        if "millisecond" in components and components["millisecond"] == timestamp.columns[-1] + 1:
            timestamp.components["millisecond"] = components["millisecond"]
        timestamps.append(timestamp)
    date_components = components.keys() & {"year", "month", "day"}
    if len(date_components) == 3:
        components.pop("day_of_year", None)
    if not timestamps and (
        len(date_components) == 3 or components.keys() >= {"year", "day_of_year"}
    ):
        return [
            TimeColumns(time_of_day=next(iter(time_of_day_columns), None), components=components)
        ]
    return timestamps or [TimeColumns(time_of_day=column) for column in time_of_day_columns[:1]]


def _follows_extreme(region: DataRegion, column: int) -> bool:
    """Return True for the times of day in a daily table such as "Date, Max, Time, Min, Time"."""
    return (
        region.column_types[column] == TIME_OF_DAY
        and DATE in region.column_types[:column]
        and any(
            re.search(r"(?i)\b(max|min)(imum)?\b", text) for text in region.get_headings(column - 1)
        )
    )


def _has_compact_dates(region: DataRegion, column: int, configured: int | None) -> bool:
    """Return True if `column` is headed or `configured` as a date, and has dates such as 260314."""
    if region.column_types[column] != NUMBER or not (
        column == configured or any(map(is_date, region.get_headings(column)))
    ):
        return False
    cells = region.get_non_empty(column)
    if all(re.fullmatch(r"20[12]\d(0[1-9]|1[0-2])", cell) for cell in cells) and len(
        set(cells)
    ) == len(cells):
        return False  # Years and months.
    if (
        column == configured
        and not np.isnat(convert_numeric_timestamps(np.array([parse_any_number(cells[0])])))[0]
    ):
        return False
    fields = parse_timestamps(delimit_compact_dates(pa.array(cells)))
    return any(np.isnat(resolve_dates(fields, order)).mean() < 0.1 for order in FIELD_ORDERS)


def _find_continuation_columns(region: DataRegion, date_column: int) -> list[int]:
    following = list(range(date_column + 1, min(date_column + 3, len(region.column_types))))
    meridiems = {cell.upper() for column in following[1:] for cell in region.get_non_empty(column)}
    if not meridiems or not meridiems <= {"AM", "PM"}:
        if (
            not following
            or region.column_types[following[0]] == TIME_OF_DAY
            or not any(
                is_time(heading) or TIME_COMPONENTS["hour"](heading)
                for heading in region.get_headings(following[0])
            )
        ):
            return []
        following = following[:1]
        if all(
            re.fullmatch(r"\d+|0\.\d+|\d\d?\.0", cell)
            for cell in region.get_non_empty(following[0])
        ):
            return []
    texts = zip(
        *(region.column_samples[column] for column in (date_column, *following)), strict=True
    )
    fields = parse_timestamps(pa.array([" ".join(cells) for cells in texts]))
    return following if (fields[TIME_MS] >= 0).mean() > 0.9 else []


def _find_numeric_time_of_day(
    region: DataRegion, next_column: int, components: dict[str, int]
) -> dict[str, int]:
    """Return the component columns of a time of day that is stored as plain numbers."""
    if "hhmm" in components:
        return {"hhmm": components["hhmm"]}
    if "hour" in components:
        return {
            component: components[component]
            for component in ("hour", "minute", "second")
            if component in components
        }
    if region.column_types[next_column : next_column + 1] != [NUMBER] or not any(
        is_time(heading) and len(heading) > 2  # "T" and "dT" are often temperatures.
        for heading in region.get_headings(next_column)
    ):
        return {}
    numbers = np.array([parse_any_number(cell) for cell in region.get_non_empty(next_column)])
    numbers = numbers[~np.isnan(numbers)]
    if (numbers % 1).any():
        return {"fraction": next_column} if numbers.max() <= 1 else {}
    maxima = {"hour": 24, "hhmm": 2400, "hhmmss": 240_000}
    return next(
        (
            {component: next_column}
            for component, maximum in maxima.items()
            if numbers.max(initial=0) <= maximum
        ),
        {},
    )


def _is_numeric_timestamp(region: DataRegion, column: int, has_dates: bool) -> bool:
    """Return True if numeric `column` is a timestamp, by its heading or its regular increments."""
    cells = region.get_non_empty(column)[:40]
    if region.column_types[column] != NUMBER or not any(
        parse_any_number(cell) > MIN_NUMERIC_TIMESTAMP for cell in cells[:3]
    ):
        return False
    numbers = np.array([parse_any_number(cell) for cell in cells])
    times = convert_numeric_timestamps(numbers[~np.isnan(numbers)])
    if np.isnat(times).mean() > 0.2:
        return False
    headings = region.get_headings(column)
    if any(map(is_time, headings)):
        return True
    intervals = np.diff(times[~np.isnat(times)]).astype(np.int64)
    if (
        not intervals.any()
        or min((intervals > 0).mean(), (intervals < 0).mean()) > MAX_REVERSAL_FRACTION
    ):
        return False
    median_interval = np.median(np.abs(intervals[intervals != 0]))
    is_regular = (
        len(intervals) > 1
        and median_interval % 1000 == 0
        and np.isin(np.abs(intervals), (0, median_interval)).mean() > MIN_REGULAR_FRACTION
    )
    heads_pair = (
        region.column_types[column + 1 : column + 2] == [NUMBER]
        and headings
        and not region.get_headings(column + 1)
    )
    if has_dates:
        return bool(is_regular and (heads_pair or not headings))
    is_leading = all(column_type == EMPTY for column_type in region.column_types[:column])
    has_time_suffix = any(TIME_SUFFIX.search(heading) for heading in headings)
    # A flow of 45,000 is a valid Excel serial, but does not rise steadily by at most 1 per row.
    has_short_interval = median_interval <= MILLISECONDS_PER_DAY and (
        len(intervals) > 4 or median_interval % 1000 == 0
    )
    has_evidence = len(intervals) > 9 or np.nanmin(numbers) > 1e8
    unnamed = has_short_interval and (heads_pair or not headings)
    return bool(
        has_time_suffix
        or unnamed
        or (is_leading and is_regular and has_evidence and median_interval < MILLISECONDS_PER_DAY)
    )


def select_time(region: DataRegion, times: list[TimeColumns]) -> TimeColumns | None:
    """Choose among `times` for the same values: varying, with time of day, textual, local."""

    def score_time(time: TimeColumns) -> tuple[bool, ...]:
        headings = " ".join(region.get_headings(time.columns[0])).casefold()
        varies = any(len(set(region.get_non_empty(column))) > 1 for column in time.columns)
        return varies, not time.is_date_only, not time.is_numeric, "utc" not in headings

    return max(times, key=score_time, default=None)
