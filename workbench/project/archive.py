"""Records in a ZIP: JSON for their fields, Parquet for their tables, `.npy` for their arrays."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.futures import run_cancellable
from workbench.core.progress import Progress
from workbench.core.records import Record
from workbench.project.migrations import FORMAT_VERSION, RecordMigration

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_JSON_BYTES = 64 * 2**20
MAX_TABLE_CELLS = 2**30
#: The amount read or written between two checks for cancellation.
CHUNK_CELLS, CHUNK_BYTES = 2**22, 2**22


def compute_archive_digest(archive: ZipFile, exclude: str = "") -> str:
    """Return a digest of the members but `exclude`, from the ZIP directory's sizes and CRCs."""
    members = [
        (m.filename, m.file_size, m.CRC) for m in archive.infolist() if m.filename != exclude
    ]
    return sha256(ascii(sorted(entry for entry in members if entry[1])).encode()).hexdigest()


class ArchiveWriter:
    """Writes records. An array or table that several records share is stored once."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self._members: dict[int, tuple[str, Any]] = {}

    def write_text(self, name: str, text: str) -> None:
        """Write `text` as the member `name`."""
        self.archive.writestr(name, text)

    def write_record(self, name: str, record: Record, progress: Progress) -> None:
        """Write `record` as the JSON member `name`, with its new arrays and tables."""
        written_count = len(self._members)
        text = record.model_dump_json(context=self)
        # Not within `put`, where pydantic would disguise a full disk or a cancel.
        for member, value in list(self._members.values())[written_count:]:
            progress.raise_if_cancelled()
            if isinstance(value, pd.DataFrame):
                with self.archive.open(ZipInfo(member), "w", force_zip64=True) as file:
                    _write_table(value, file, progress)
            else:
                with self.archive.open(member, "w", force_zip64=True) as file:
                    np.save(file, value, allow_pickle=False)
        self.write_text(name, text)

    def put(self, value: Any) -> str:
        """Return the member name for the array or table `value`: the `Record` context protocol."""
        name = "tables/{}.parquet" if isinstance(value, pd.DataFrame) else "arrays/{}.npy"
        return self._members.setdefault(id(value), (name.format(len(self._members)), value))[0]


@contextmanager
def create_archive(file: BinaryIO) -> Iterator[ArchiveWriter]:
    """Yield a writer for a new archive in `file`."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        yield ArchiveWriter(archive)


class ArchiveReader:
    """Reads records, within the size limits."""

    def __init__(self, archive: ZipFile, progress: Progress) -> None:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise WorkbenchError(
                f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB."
            )
        self.archive = archive
        self._progress = progress
        self._cache: dict[str, Any] = {}
        self.set_format(FORMAT_VERSION)

    def set_format(self, saved_format: int) -> None:
        """Migrate the records that are read from now on from `saved_format`."""
        self.migrate_fields = RecordMigration(saved_format, self.get).migrate_fields

    def read_json(self, name: str) -> bytes:
        """Return the unparsed content of the JSON member `name`."""
        if self.archive.getinfo(name).file_size > MAX_JSON_BYTES:
            raise WorkbenchError(f"{name} in it is over the limit of {MAX_JSON_BYTES >> 20} MB.")
        return self._read_member(name).getvalue()

    def read_record[R: Record](self, name: str, record_type: type[R]) -> R:
        """Return the member `name`, validated as `record_type`."""
        return record_type.model_validate_json(self.read_json(name), context=self)

    def get(self, name: str) -> Any:
        """Return the array or table in the member `name`: the `Record` context protocol."""
        if name not in self._cache:
            if name.endswith(".parquet"):  # The packed bytes are freed before the frame is made.
                table = _read_table(self._read_member(name), self._progress)
                self._cache[name] = run_cancellable(table.to_pandas, self._progress)
            else:
                self._cache[name] = _read_array(self._read_member(name))
        return self._cache[name]

    def _read_member(self, name: str) -> io.BytesIO:
        """Read in chunks, so that a member with a false size is not decompressed beyond it."""
        content = io.BytesIO()
        with self.archive.open(name) as file:
            while chunk := file.read(CHUNK_BYTES):
                self._progress.raise_if_cancelled()
                content.write(chunk)
        content.seek(0)
        return content


def _write_table(table: pd.DataFrame, file: Any, progress: Progress) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema, chunk_rows = pa.Schema.from_pandas(table), _count_chunk_rows(table.shape[1])
    # On readings, dictionaries and statistics triple the time and make the file larger.
    options = {"use_dictionary": False, "write_statistics": False}
    with ParquetWriter(file, schema, compression="zstd", **options) as writer:
        for start in range(0, max(len(table), 1), chunk_rows):
            progress.update(start / max(len(table), 1))
            writer.write_table(pa.Table.from_pandas(table.iloc[start : start + chunk_rows], schema))


def _read_table(content: io.BytesIO, progress: Progress) -> Any:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.py_buffer(content.getbuffer()))
    group_row_counts = (
        file.metadata.row_group(index).num_rows for index in range(file.num_row_groups)
    )
    column_count = file.metadata.num_columns
    if max(file.metadata.num_rows, sum(group_row_counts)) * column_count > MAX_TABLE_CELLS:
        raise WorkbenchError(f"a table in it is over the limit of {MAX_TABLE_CELLS:,} values.")
    chunks = []
    for chunk in file.iter_batches(_count_chunk_rows(column_count)):
        progress.raise_if_cancelled()
        chunks.append(chunk)
    return pa.Table.from_batches(chunks, file.schema_arrow)


def _count_chunk_rows(column_count: int) -> int:
    return max(CHUNK_CELLS // max(column_count, 1), 1)


def _read_array(content: io.BytesIO) -> Any:
    # NumPy allocates what the header claims before it reads.
    np.lib.format.read_magic(content)
    shape, _, dtype = np.lib.format.read_array_header_1_0(content)
    if math.prod(shape) * max(dtype.itemsize, 1) > content.getbuffer().nbytes:
        raise ValueError("the array is cut short")
    content.seek(0)
    return np.load(content, allow_pickle=False)
