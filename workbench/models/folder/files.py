"""A directory's Parquet files, in partitions that a thread or worker reads independently."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.overwrite import PARQUET_SUFFIXES
from workbench.core.progress import Progress
from workbench.core.records import Array

#: Values read at once.
BATCH_CELLS = 2**19
#: A row group is decoded from its start, so cutting it finer would mostly repeat that.
MAX_ROW_GROUP_SPLITS = 4
_NUMERIC_TYPE_TESTS = (
    pa.types.is_floating,
    pa.types.is_integer,
    pa.types.is_boolean,
    pa.types.is_decimal,
)


@dataclass(frozen=True)
class FileMetadata:
    """A Parquet file's size in bytes, row groups and schema."""

    path: Path
    size: int
    #: The rows of each row group.
    row_group_sizes: tuple[int, ...]
    #: Whether each column holds numbers; None if it is empty and has no type.
    columns: dict[str, bool | None]
    #: The columns that pandas wrote for its row labels.
    index_columns: tuple[str, ...]


@dataclass(frozen=True)
class FileSlice:
    """Consecutive rows of one file, counted from the start of the first of their row groups."""

    path: Path
    size: int
    row_groups: range
    rows: range

    def read_batches(self, columns: Sequence[str]) -> Iterator[Array]:
        """Yield batches of `columns` as [column, row], with NaN for missing values."""
        with _open_parquet(self.path, self.size) as file:
            offset, batch_rows = 0, max(BATCH_CELLS // len(columns), 256)
            for batch in file.iter_batches(
                batch_rows, list(self.row_groups), columns, use_threads=False
            ):
                selected = batch[max(self.rows.start - offset, 0) : self.rows.stop - offset]
                if len(selected):
                    cast = (selected[name].cast(pa.float64(), safe=False) for name in columns)
                    yield np.array([array.to_numpy(zero_copy_only=False) for array in cast])
                if (offset := offset + len(batch)) >= self.rows.stop:
                    return


@dataclass(frozen=True)
class Partition:
    """Consecutive rows within one fold: the input of one map task."""

    fold: int
    slices: list[FileSlice]

    def read_batches(self, columns: Sequence[str], progress: Progress) -> Iterator[Array]:
        """Yield batches of `columns` as [column, row], checking for cancellation."""
        for file_slice in self.slices:
            for batch in file_slice.read_batches(columns):
                progress.raise_if_cancelled()
                yield batch


def find_files(directory: Path, progress: Progress) -> tuple[list[FileMetadata], list[Path]]:
    """Return the Parquet files under `directory` in natural order, and the other paths."""
    with translate_file_errors(directory):
        all_paths = (
            [directory]
            if directory.is_file()
            else sorted(_walk_files(directory), key=_make_natural_sort_key)
        )
    paths = [path for path in all_paths if path.suffix.lower() in PARQUET_SUFFIXES]
    if not paths:
        raise WorkbenchError(
            f"{directory} has no Parquet files. Name a folder of files that end in .parquet."
        )
    files = [
        _read_metadata(path.absolute())
        for path, _ in progress.track_items(paths, "Finding the files")
    ]
    other_paths = [path for path in all_paths if path.suffix.lower() not in PARQUET_SUFFIXES]
    return [file for file in files if sum(file.row_group_sizes)], other_paths


def partition_files(
    files: Sequence[FileMetadata], edges: Sequence[int], partition_rows: int
) -> list[Partition]:
    """Split `files` into partitions of about `partition_rows`, within the folds' `edges`."""
    partitions, row_count = [Partition(0, [])], 0
    for file, group, first_row, rows in _iterate_row_ranges(files, edges, partition_rows):
        fold = int(np.searchsorted(edges, first_row + rows.start, "right")) - 1
        if row_count and (
            row_count + len(rows) / 2 > partition_rows or fold != partitions[-1].fold
        ):
            partitions.append(Partition(fold, []))
            row_count = 0
        row_count += len(rows)
        slices, groups = partitions[-1].slices, range(group, group + 1)
        if slices and slices[-1].path == file.path:
            last = slices.pop()
            groups = range(last.row_groups.start, group + 1)
            rows = range(last.rows.start, last.rows.stop + len(rows))
        slices.append(FileSlice(file.path, file.size, groups, rows))
    return partitions


def _iterate_row_ranges(
    files: Sequence[FileMetadata], edges: Sequence[int], partition_rows: int
) -> Iterator[tuple[FileMetadata, int, int, range]]:
    """Yield (file, row group index, the group's first row overall, row range in the group)."""
    groups = [
        (file, index, rows)
        for file in files
        for index, rows in enumerate(file.row_group_sizes)
        if rows
    ]
    first_rows = accumulate((rows for *_, rows in groups), initial=0)
    for (file, group, rows), first_row in zip(groups, first_rows, strict=False):
        count = min(-(-rows // partition_rows), MAX_ROW_GROUP_SPLITS)
        cuts = {rows * index // count for index in range(count + 1)}
        cuts |= {edge - first_row for edge in edges if 0 < edge - first_row < rows}
        for start, stop in pairwise(sorted(cuts)):
            yield file, group, first_row, range(start, stop)


def _walk_files(directory: Path) -> Iterator[Path]:
    """Yield the files under `directory`. A leading . or _ marks metadata or temporary files."""

    def raise_error(error: OSError) -> None:
        raise error

    for parent, subdirectories, names in os.walk(directory, onerror=raise_error):
        subdirectories[:] = [name for name in subdirectories if name[0] not in "._"]
        yield from (Path(parent, name) for name in names if name[0] not in "._")


def _make_natural_sort_key(path: Path) -> tuple[str, str]:
    """Return a key under which part-10 sorts after part-9."""
    return re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix().casefold()), path.name


def _read_metadata(path: Path) -> FileMetadata:
    with _open_parquet(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
        if duplicates := [name for name in schema.names if schema.get_field_index(name) < 0]:
            raise WorkbenchError(f'{path} has two columns named "{duplicates[0]}". Rename one.')
        labels = (schema.pandas_metadata or {}).get("index_columns", [])
        return FileMetadata(
            path,
            path.stat().st_size,
            tuple(metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)),
            {field.name: _is_numeric_type(field.type) for field in schema},
            tuple(name for name in labels if isinstance(name, str)),
        )


def _is_numeric_type(arrow_type: Any) -> bool | None:
    return (
        None
        if pa.types.is_null(arrow_type)
        else any(test(arrow_type) for test in _NUMERIC_TYPE_TESTS)
    )


@contextmanager
def _open_parquet(path: Path, size: int | None = None) -> Iterator[Any]:
    if size is not None and not (path.is_file() and path.stat().st_size == size):
        raise WorkbenchError(
            f"{path} is missing or has changed. Leave the folder as it is during training. On a "
            "cluster, keep it in a shared folder that has the same path on every computer."
        )
    with translate_file_errors(path), path.open("rb") as source:
        try:
            # Streamed, so that not even one row group has to fit in memory.
            yield ParquetFile(source, buffer_size=2**16, pre_buffer=False)
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise WorkbenchError(
                f"{path} is damaged, or is not a Parquet file. Export it again, or move it out "
                "of the folder."
            ) from error
