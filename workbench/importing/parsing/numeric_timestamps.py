"""Timestamps stored as plain numbers, whose encoding is identified by magnitude."""

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.data.timeline import MILLISECONDS_PER_DAY

_EXCEL_EPOCH_MS = -25_569 * MILLISECONDS_PER_DAY
_UNIX_UNITS_MS = (1e3, 1, 1e-3, 1e-6)
#: Each encoding's unit in ms, and its origin in ms from 1970.
_ENCODINGS = [
    (MILLISECONDS_PER_DAY, _EXCEL_EPOCH_MS),
    (MILLISECONDS_PER_DAY / 1e6, _EXCEL_EPOCH_MS),  # WinCC's Time_ms.
    *((unit, 0) for unit in _UNIX_UNITS_MS),
    (1e-4, -11_644_473_600_000),  # Windows file time.
    (1e-4, -62_135_596_800_000),  # .NET ticks.
]
#: Only 1995 to 2060 is recognised, so that the encodings' ranges do not overlap.
_MIN_EPOCH_MS, _MAX_EPOCH_MS = 9_131 * MILLISECONDS_PER_DAY, 32_872 * MILLISECONDS_PER_DAY


def convert_numeric_timestamps(numbers: Array) -> Array:
    """Convert `numbers` to `datetime64[ms]`; NaT where no encoding gives a year in 1995-2059."""
    times = np.full(len(numbers), np.datetime64("NaT", "ms"), "M8[ms]")
    with np.errstate(over="ignore"):
        for unit_ms, origin_ms in _ENCODINGS:
            epoch_ms = numbers * unit_ms + origin_ms
            in_range = (epoch_ms >= _MIN_EPOCH_MS) & (epoch_ms < _MAX_EPOCH_MS)
            if in_range.any():
                converted = (
                    _snap_excel_serials(numbers[in_range], epoch_ms[in_range])
                    if unit_ms == MILLISECONDS_PER_DAY
                    else epoch_ms[in_range]
                )
                times[in_range] = converted.round().astype(np.int64)
    for time_format, digit_count in (
        ("%Y%m%d", 8),
        ("%Y%m%d%H", 10),
        ("%Y%m%d%H%M", 12),
        ("%Y%m%d%H%M%S", 14),
    ):
        year = numbers / 10 ** (digit_count - 4)
        if (in_range := (year >= 1995) & (year < 2060)).any():
            texts = numbers[in_range].astype(np.int64).astype(str)
            times[in_range] = pd.to_datetime(texts, format=time_format, errors="coerce")
    return times


def flag_unix_times(numbers: Array) -> Array:
    """Return True where `numbers` are Unix times, which unlike the other encodings are in UTC."""
    # From 1995010100 on, ten digits may also be a date and an hour.
    return np.logical_or.reduce(
        [
            (numbers >= _MIN_EPOCH_MS / unit_ms) & (numbers < 1.995e12 / unit_ms)
            for unit_ms in _UNIX_UNITS_MS
        ]
    )


def _snap_excel_serials(days: Array, epoch_ms: Array) -> Array:
    """Undo the rounding of Excel serials to a few decimals: 46092.79167 means 19:00:00."""
    decimals = next(
        (count for count in range(3, 8) if np.abs(days.round(count) - days).max() < 1e-10), 8
    )
    tolerance_ms = max(MILLISECONDS_PER_DAY / 10**decimals * 0.51, 5)
    for step_ms in (3_600_000, 60_000, 1000):
        if (
            np.abs((snapped := (epoch_ms / step_ms).round() * step_ms) - epoch_ms).max()
            <= tolerance_ms
        ):
            return snapped
    return epoch_ms
