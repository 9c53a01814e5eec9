"""The immutable imported table, with its import metadata and per-tag statistics."""

import numpy as np
import pandas as pd
from pydantic import Field
from xxhash import xxh3_128

from workbench.core.mapreduce import map_blocks
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array, Frame, Record
from workbench.data.tags import Tags
from workbench.data.timeline import to_seconds
from workbench.data.unit_spellings import is_same_unit


class ImportedSource(Record):
    """How one file or sheet was parsed, and which rows and cells were rejected."""

    name: str
    #: The given or detected value of each import option, by option name.
    read_options: dict[str, str] = {}
    #: The number of rows in the file, and of skipped rows by reason.
    row_count: int = 0
    skipped_rows: dict[str, int] = {}
    #: For each tag, the number of cells without a value, by cell text or reason.
    invalid_cells: dict[str, dict[str, int]] = {}
    notes: tuple[str, ...] = ()
    #: The site and unit labels of every plant unit in the file, whether or not it was read.
    plant_units: tuple[tuple[str, str], ...] = ()
    #: The periods of its `importing.clock.Clock`, if it has UTC offsets and keeps its own times.
    clock: tuple[tuple[int, int, int], ...] = ()


class TagStatistics(Record):
    """Summary statistics of one tag's finite readings; NaN if `count` is 0."""

    count: int
    minimum: float
    mean: float
    maximum: float
    std: float


class UnitOrigin(Record):
    """The units that a tag's readings had in the files."""

    #: What the first file with the tag states, and what it was taken to hold. "" is no unit.
    heading: str = ""
    recorded: str = ""
    #: The different units of later files.
    others: tuple[str, ...] = ()


class PlantData(Record):
    """The imported readings of every tag. Cleaning and later steps never modify them."""

    #: One float column per tag, NaN where there is no reading. The index is non-decreasing local
    #: time, named Time, or 0-based row numbers if the files have no timestamps.
    values: Frame
    #: The unit of each column of `values`, where known. Read origins with `get_unit_origin`.
    units: dict[str, str] = {}
    unit_origins: dict[str, UnitOrigin] = {}
    #: As given in the files; the study's tags may override them.
    descriptions: dict[str, str] = {}
    #: The names assigned by a tag list or the study, by the original name in the files.
    renamed: dict[str, str] = {}
    simulated: bool = False
    #: True in a study with no files, whose rows are then its logged tests.
    is_from_tests: bool = False
    sources: tuple[ImportedSource, ...] = ()
    #: Messages about merging the sources.
    notes: tuple[str, ...] = ()
    #: Low-rate files, such as coal analyses, that were forward-filled onto `values`. They may
    #: extend beyond its index.
    slow_tables: dict[str, Frame] = {}
    #: Both are computed during import, so that the window never waits for them.
    fingerprint: str = Field(default_factory=lambda fields: summarise_columns(fields["values"])[0])
    statistics: dict[str, TagStatistics] = Field(
        default_factory=lambda fields: summarise_columns(fields["values"])[1]
    )

    def get_unit_origin(self, name: str) -> UnitOrigin:
        """Return the units that the tag `name` had in the files."""
        unit = self.units.get(name, "")
        return self.unit_origins.get(name) or UnitOrigin(heading=unit, recorded=unit)


def fill_tag_metadata(tags: Tags, data: PlantData) -> Tags:
    """Return `tags` with the units of `data`, and each empty description filled from it.

    A tag keeps its own spelling of the same unit.
    """

    def select_unit(own_unit: str, data_unit: str) -> str:
        return own_unit if own_unit and is_same_unit(own_unit, data_unit) else data_unit

    filled = {
        name: tags[name].changed(
            unit=select_unit(tags[name].unit, data.units.get(name, "")),
            description=tags[name].description or data.descriptions.get(name, ""),
        )
        for name in data.values.columns
        if name in data.units or name in data.descriptions
    }
    return Tags(tags.root | filled)


def summarise_columns(
    values: pd.DataFrame, progress: Progress = SILENT
) -> tuple[str, dict[str, TagStatistics]]:
    """Return the content hash of `values` and the statistics of each column, in one pass."""

    def summarise_column(column: Array) -> tuple[bytes, TagStatistics]:
        column = np.ascontiguousarray(column)
        return xxh3_128(column.data).digest(), _compute_statistics(column)

    digest, statistics = xxh3_128(to_seconds(values.index).data), {}
    summaries = map_blocks(
        summarise_column, [column.to_numpy() for _, column in values.items()], progress
    )
    for name, (column_digest, tag_statistics) in zip(
        map(str, values.columns), summaries, strict=True
    ):
        statistics[name] = tag_statistics
        digest.update(name.encode() + b"\0" + column_digest)
    return digest.hexdigest(), statistics


def _compute_statistics(column: Array) -> TagStatistics:
    if not len(column) or np.isnan(minimum := np.fmin.reduce(column)):
        return TagStatistics(count=0, minimum=np.nan, mean=np.nan, maximum=np.nan, std=np.nan)
    if np.isinf([minimum, maximum := np.fmax.reduce(column)]).any():
        return _compute_statistics(column[np.isfinite(column)])
    count, total, sum_of_squares, buffer = len(column), 0.0, 0.0, np.empty(2**17)
    ones = np.ones(len(buffer))  # A dot product is faster than `sum`.
    with np.errstate(all="ignore"):
        for start in range(0, len(column), len(buffer)):  # Chunks fit in the CPU cache.
            chunk = column[start : start + len(buffer)]
            shifted = np.subtract(chunk, minimum, out=buffer[: len(chunk)])
            missing = np.flatnonzero(np.isnan(shifted))
            shifted[missing] = 0
            count -= len(missing)
            total += float(shifted @ ones[: len(chunk)])
            sum_of_squares += float(shifted @ shifted)
        variance = max(sum_of_squares - total * total / count, 0) / max(count - 1, 1)
    return TagStatistics(
        count=count,
        minimum=minimum,
        mean=minimum + total / count,
        maximum=maximum,
        std=variance**0.5,
    )
