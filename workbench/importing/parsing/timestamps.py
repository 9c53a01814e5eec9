"""Parses timestamps into numeric fields. `date_order` resolves day, month and year later.

A column has few digit templates, such as 00/00/0000 0:00 PM. Each template is matched once, and
the digits of all its cells are then read in one vectorised operation.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.records import Array
from workbench.data.timeline import MILLISECONDS_PER_DAY
from workbench.importing.parsing.month_names import is_weekday, parse_month_name
from workbench.importing.parsing.numbers import match_cells
from workbench.importing.parsing.numeric_timestamps import (
    convert_numeric_timestamps,
    flag_unix_times,
)
from workbench.importing.parsing.string_buffers import build_string_array, get_string_buffers

#: The rows of `parse_timestamps`: three date fields, the date style, the time of day in ms, and
#: the UTC offset in minutes.
FIELD_1, FIELD_2, FIELD_3, STYLE, TIME_MS, UTC_OFFSET = range(6)
NO_OFFSET = 2**15
#: Date styles. `YMD` fields are year, month, day; in the others they are in the order written.
NO_DATE, YMD, YEAR_LAST, SHORT_YEAR = range(4)

_MONTH_NAME, _DELIMITER = r"(?P<month>[^\W\d_]{3,})\.?", r"[-/., ]{0,2}"
_DAY = r"(?P<c>00?)(?:st|nd|rd|th|er|º)?"
#: "01MAR26:18:00" has a year, but "01 Mar 18:00" has none.
_YEAR = r"'?(?P<a>0000|(?<! )00|00(?!:))(?: ?[гr]\.)?"
_DATES = [
    (YMD, r"(?P<a>0000)[-/.] ?(?P<b>00?)[-/.] ?(?P<c>00?)\.?"),
    (YMD, r"(?P<a>0000|00) ?[年년] ?(?P<b>00?) ?[月월] ?(?P<c>00?) ?[日일]?"),
    (YEAR_LAST, r"(?P<a>00?)[-/.] ?(?P<b>00?)[-/.] ?(?P<c>0000)\.?"),
    (SHORT_YEAR, r"(?P<a>00?)[-/.](?P<b>00?)[-/.](?P<c>00)"),
    (YMD, rf"{_DAY}{_DELIMITER}(?:de )?{_MONTH_NAME}{_DELIMITER}(?:de )?{_YEAR}"),
    (YMD, rf"{_MONTH_NAME}{_DELIMITER}{_DAY}[-/., ]{{1,2}}{_YEAR}"),
    (YMD, rf"(?P<a>0000){_DELIMITER}{_MONTH_NAME}{_DELIMITER}{_DAY}\.?"),
    (YMD, r"(?P<a>0000)(?P<b>00)(?P<c>00)"),
]
_AFTERNOON = "p|下午|오후|午後"
_ZONE = r"(?: ?(?:(?P<utc>z|utc|gmt)|uhr|h|[a-z]{1,3}[tz]))?"
_ZONE += r"(?: ?(?P<sign>[+-]) ?(?P<oh>00?)(?::?(?P<om>00))?)?(?: ?[\[(].*[\])]| [a-z]{3,4})?"
_MERIDIEM_PREFIX = r"(?:(?P<before>[上下]午|오[전후]|午[前後]) ?)?"
_MERIDIEM_SUFFIX = r"(?: ?(?P<after>[ap])\.? ?m\.?)?"
_SECONDS = r"(?P<s>00?)[秒초]?(?:[.,:](?P<f>0{1,3})0*)?"
_TIME = (
    rf"{_MERIDIEM_PREFIX}(?P<h>00?)[:h时時시] ?(?P<m>00?)[分분]?"
    rf"(?:[: ]?{_SECONDS})?{_MERIDIEM_SUFFIX}{_ZONE}"
)
#: Time formats that are distinguishable from numbers only after a date.
_LOOSE_TIME = (
    rf"(?P<h>00?)(?:[-._]?(?P<m>00)(?:[-._]?{_SECONDS})?)?[时時시]?{_MERIDIEM_SUFFIX}{_ZONE}"
)
_DATE_TIME_DELIMITER = r"(?:[t_:]|,? (?:- |at |um |à )?|[-,]|(?<=[日일]))"
_FORMATS = [
    *((style, f"{date}(?:{_DATE_TIME_DELIMITER}{_TIME})?") for style, date in _DATES),
    *((style, f"{date}{_DATE_TIME_DELIMITER}{_LOOSE_TIME}") for style, date in _DATES),
    *((style, f"{_TIME},? {date}") for style, date in _DATES),
    (YMD, rf"{_MONTH_NAME} {_DAY} {_TIME} (?P<a>0000)"),
    (NO_DATE, _TIME),
    (
        NO_DATE,
        r"(?P<h>00?) ?(?:[时時시点]|[时時시点]? ?(?:[~～〜至]|-(?=.*[时時시点])) ?00?[时時시点]?)",
    ),
]
#: An interval, such as "00:00~01:00". Its start is the timestamp.
_INTERVAL = re.compile(
    r"(.+?)(?: ?[~～〜–—至] ?| - | to |(?<=:00)-)(0[-0:./ 时時시点]*(?:[ap]m)?)", re.I
)
_DIGIT_FIELDS = ("a", "b", "c", "h", "m", "s", "f", "oh", "om")


@dataclass(frozen=True)
class TimestampPattern:
    """How to read every cell that has one digit template."""

    style: int
    #: The byte positions of each field's digits.
    digit_positions: dict[str, range] = field(default_factory=dict)
    month: int | None = None
    #: Hours to add on a 12-hour clock.
    meridiem_hours: int | None = None
    #: 1 or -1 if the cells state their UTC offset, which is 0 unless it has digits.
    offset_sign: int | None = None


@lru_cache(maxsize=2**14)
def match_template(template: str) -> TimestampPattern | None:
    """Return the pattern of `template`, a cell with all digits set to 0, or `None`."""
    if len(template) > 80 or template.count("0") < (
        1 if re.search("[~～〜至时時시点]", template) else 3
    ):
        return None
    # Collapse padding, recording the original position of each character.
    positions = [character.start() for character in re.finditer(r"\S|(?<=\S)\s(?=\s*\S)", template)]
    text = "".join(
        " " if template[position].isspace() else template[position] for position in positions
    )
    prefix = re.match(r"""['="#\[]*(?:([^\W\d_]+)\.?,? (?:den |le )?)?""", text)
    assert prefix
    offsets = [prefix.start(1), prefix.end()] if prefix[1] else [prefix.end()]
    for start in offsets[: 2 if is_weekday(prefix[1] or "") else 1]:
        for style, regex in _FORMATS:
            if not (match := re.compile(rf"{regex}[\"'#\]]?", re.I).fullmatch(text, start)):
                continue
            groups = {name: group for name, group in match.groupdict().items() if group}
            month = parse_month_name(groups["month"]) if "month" in groups else None
            if month or "month" not in groups:
                digit_positions = {}
                for name in groups.keys() & _DIGIT_FIELDS:
                    byte_offset = len(template[: positions[match.start(name)]].encode())
                    digit_positions[name] = range(byte_offset, byte_offset + len(groups[name]))
                meridiem = groups.get("before") or groups.get("after")
                hours = 12 * bool(re.match(_AFTERNOON, meridiem, re.I)) if meridiem else None
                sign = {"+": 1, "-": -1}.get(groups.get("sign", ""), 1 if "utc" in groups else None)
                return TimestampPattern(style, digit_positions, month, hours, sign)
    interval = _INTERVAL.fullmatch(template.rstrip())
    start_pattern = match_template(interval[1]) if interval else None
    return start_pattern if start_pattern and "h" in start_pattern.digit_positions else None


def parse_timestamps(cells: pa.Array, allow_numeric: bool = False) -> Array:
    """Parse string `cells` into integer fields, shape (6, cells); `TIME_MS` is -1 if absent.

    With `allow_numeric`, plain numbers are read as Excel serials, Unix times and the like.
    """
    data, offsets = get_string_buffers(cells)
    digits = data - np.uint8(48)
    templates = build_string_array(data - digits * (digits < 10), offsets).dictionary_encode()
    groups: list[Array | slice] = [slice(len(cells))]
    if len(templates.dictionary) > 1:
        template_indices = templates.indices.to_numpy()
        groups = [
            *np.split(
                np.argsort(template_indices, kind="stable"),
                np.cumsum(np.bincount(template_indices))[:-1],
            )
        ]
    fields = np.zeros((6, len(cells)), np.int32)
    fields[TIME_MS], fields[UTC_OFFSET] = -1, NO_OFFSET
    for template, rows in zip(templates.dictionary.to_pylist(), groups, strict=False):
        if pattern := match_template(template):
            fields[:, rows] = _extract_fields(pattern, digits, offsets[rows])
    if allow_numeric:
        cells = pc.replace_substring(pc.ascii_trim_whitespace(cells), ",", ".")
        numeric = match_cells(cells, r"[0-9]+(\.[0-9]*)?([eE]\+?[0-9]+)?")
        numbers = cells.filter(numeric).cast("float64").to_numpy(zero_copy_only=False)
        fields[:UTC_OFFSET, numeric] = _to_fields(convert_numeric_timestamps(numbers))
        fields[UTC_OFFSET, numeric] = np.where(flag_unix_times(numbers), 0, NO_OFFSET)
    return fields


def _extract_fields(pattern: TimestampPattern, digits: Array, offsets: Array) -> Array:
    width = max(positions.stop for positions in pattern.digit_positions.values())
    # float32 is exact, as no number has over four digits.
    digit_weights = np.zeros((len(_DIGIT_FIELDS), width), np.float32)
    for row, name in zip(digit_weights, _DIGIT_FIELDS, strict=True):
        for power, position in enumerate(reversed(pattern.digit_positions.get(name, ()))):
            row[position] = 10**power
    cells = sliding_window_view(digits, width)[offsets].astype(np.float32)
    numbers = (digit_weights @ cells.T).astype(np.int32)
    field_1, field_2, field_3, hour, minute, second, fraction, offset_hour, offset_minute = numbers
    offset = np.full(len(cells), NO_OFFSET, np.int32)
    if pattern.offset_sign:
        offset = pattern.offset_sign * (60 * offset_hour + offset_minute)
    if pattern.style == YMD and len(pattern.digit_positions["a"]) == 2:
        field_1 = expand_year(field_1)
    if pattern.meridiem_hours is not None:
        hour = np.where(hour > 12, hour, hour % 12 + pattern.meridiem_hours)
    fraction *= 10 ** (3 - len(pattern.digit_positions.get("f", ())))
    time_ms = ((hour * 60 + minute) * 60 + second) * 1000 + fraction
    is_valid = (time_ms <= MILLISECONDS_PER_DAY) & (minute < 60) & (second <= 60)
    time_ms = np.where(is_valid & ("h" in pattern.digit_positions), time_ms, -1)
    return np.stack(
        [
            field_1,
            field_2 + (pattern.month or 0),
            field_3,
            is_valid * pattern.style,
            time_ms,
            offset,
        ]
    )


def delimit_compact_dates(cells: pa.Array) -> pa.Array:
    """Rewrite dates such as 260314 or 14032026, whose leading 0 may be lost, with slashes."""
    # A spreadsheet may have formatted them as numbers: 260314.0 or 260,314.
    cells = pc.replace_substring_regex(cells, r"[.,]0{1,2}$|[ ,.\x{a0}\x{202f}](\d{3})", r"\1")
    short_year = pc.replace_substring_regex(cells, r"^\s*(\d\d?)(\d\d)(\d\d)\s*$", r"\1/\2/\3")
    return pc.replace_substring_regex(short_year, r"^\s*(\d\d?)(\d\d)(\d{4})\s*$", r"\1/\2/\3")


def expand_year(year: Array) -> Array:
    """Map a two-digit `year` to 1970-2069."""
    return year + np.where(year < 70, 2000, 1900)


def _to_fields(times: Array) -> Array:
    days, months = times.astype("M8[D]"), times.astype("M8[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    day, time = (days - months).astype(np.int64), (times - days).astype(np.int64)
    fields = np.stack([year + 1970, month + 1, day + 1, np.full(len(times), YMD), time])
    return np.where(np.isnat(times), [[0], [0], [0], [NO_DATE], [-1]], fields)
