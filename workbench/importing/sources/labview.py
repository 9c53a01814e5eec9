"""LabVIEW measurement files (.lvm), converted to a plain table with timestamps.

After the file's header come segments. Each has a header with a value per channel, a row of channel
names, and rows whose X values are seconds. X is stored once, once per channel, or not at all.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import batched, chain
from math import isfinite

import numpy as np
import pyarrow as pa

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.importing.errors import NoReadingsError
from workbench.importing.parsing.date_order import resolve_dates
from workbench.importing.parsing.numbers import parse_any_number
from workbench.importing.parsing.timestamps import TIME_MS, parse_timestamps
from workbench.importing.sources.grid import Block, Grid
from workbench.importing.sources.in_memory import BLOCK_CELLS, build_grid

_SIGNATURE, _X_HEADING = "labview measurement", "x_value"
#: A larger X value counts from LabVIEW's epoch of 1904, and not from the segment's start.
MIN_ABSOLUTE_SECONDS = 1e9

#: The header rows read so far, by their lower-case first cell. Later rows replace earlier ones.
_Headers = dict[str, list[str]]


def is_labview(grid: Grid) -> bool:
    """Return True if `grid` starts with the header of a LabVIEW measurement file."""
    return any(row and row[0].strip().lower() == _SIGNATURE for row in grid.head[:10])


def convert_labview_grid(grid: Grid, progress: Progress) -> Grid:
    """Return the segments of `grid` as one table, under a row of names and a row of units."""
    headers: _Headers = {}
    rows = _convert_rows(grid, headers, progress)
    if not (names := next(rows, None)):
        raise NoReadingsError(f"{grid.name} is a LabVIEW file with no readings. Export it again.")
    batches = batched(chain([names], rows), max(BLOCK_CELLS // len(names), 600), strict=False)
    blocks = [
        Block([pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)])
        for batch in batches
    ]
    declared_options = {"header_row": 1, "unit_row": 2, "description_row": 0, "first_row": 3}
    mark = {".": "point", ",": "comma"}.get(_get_header(headers, "decimal_separator", 1))
    return replace(
        build_grid(grid.name, blocks, grid.detected_format),
        declared_options=declared_options | {"decimal": mark},
    )


@dataclass
class _TimeAxis:
    """Converts the X values of one column of a segment to timestamps."""

    start: np.datetime64
    first_x: float
    delta_x: float
    #: Whether `start` is the time of the segment's first row, rather than of X = 0.
    starts_at_first_row: bool
    origin_x: float | None = None

    def format_timestamp(self, x: float) -> str:
        if not isfinite(x) or abs(x) > 10 * MIN_ABSOLUTE_SECONDS:
            return ""
        if self.origin_x is None:
            self.origin_x = x if self.starts_at_first_row or x > MIN_ABSOLUTE_SECONDS else 0
        return str(self.start + np.timedelta64(round((x - self.origin_x) * 1000), "ms"))


def _convert_rows(grid: Grid, headers: _Headers, progress: Progress) -> Iterator[list[str]]:
    """Yield the names, the units and then the data rows of `grid`, filling in `headers`."""
    names: list[str] = []
    axes: dict[int, _TimeAxis] = {}
    in_header, in_special_block, sample_index = True, False, 0
    loaders = grid.get_block_loaders(0, max(map(len, grid.head)), {})
    for row in (row for load, _ in progress.track_items(loaders) for row in load().to_rows()):
        key = row[0].strip().lower()
        if key in ("***start_special***", "***end_special***") or in_special_block:
            in_special_block = key != "***end_special***"
        elif key == _X_HEADING:
            segment_names = [name.strip() for name in row]
            axes = _build_time_axes(segment_names, headers, axes)
            if not names:
                names = segment_names
                yield ["Time" if column in axes else name for column, name in enumerate(names)]
                yield ["", *(_get_header(headers, "y_unit_label", i) for i in range(1, len(names)))]
            elif segment_names != names:
                raise WorkbenchError(
                    f"{grid.name} has segments with different channels. Save each as a file of "
                    "its own, and open them together."
                )
            in_header, sample_index = False, 0
        elif key[:1].isalpha() and key not in ("nan", "inf"):
            headers[key], in_header = row, True
        elif key.startswith("***"):
            in_header = in_header and not names  # Later segments may omit the channel names.
            if not in_header:
                axes, sample_index = _build_time_axes(names, headers, axes), 0
        elif any(row) and not in_header:
            has_x = _get_header(headers, "x_columns", 1).lower() != "no"
            for column, axis in axes.items():
                row[column] = axis.format_timestamp(
                    _parse_seconds(row[column])
                    if has_x
                    else axis.first_x + sample_index * axis.delta_x
                )
            sample_index += 1
            yield row


def _build_time_axes(
    names: list[str], headers: _Headers, previous: dict[int, _TimeAxis]
) -> dict[int, _TimeAxis]:
    """Return an axis for each X column that is a time, described over the channel after it."""
    axes = {}
    for column in (index for index, name in enumerate(names) if name.lower() == _X_HEADING):
        date, time, dimension, first_x, delta_x = (
            _get_header(headers, key, column + 1) or _get_header(headers, key, 1)
            for key in ("date", "time", "x_dimension", "x0", "delta_x")
        )
        fields = parse_timestamps(pa.array([f"{date} {time}"]))
        start = (resolve_dates(fields, None) + fields[TIME_MS].astype("m8[ms]"))[0]
        if dimension.lower() in ("time", "") and not np.isnat(start):
            # A segment with a new start time may continue the X values of the one before.
            earlier = previous.get(column)
            is_restarted = earlier is not None and (
                earlier.starts_at_first_row or earlier.start != start
            )
            axes[column] = _TimeAxis(
                start, _parse_seconds(first_x or "0"), _parse_seconds(delta_x), is_restarted
            )
    return axes


def _parse_seconds(text: str) -> float:
    return parse_any_number(text.replace(",", "."))  # LabVIEW never groups thousands.


def _get_header(headers: _Headers, key: str, column: int) -> str:
    return "".join(headers.get(key, [])[column : column + 1]).strip()
