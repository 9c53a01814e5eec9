"""Parquet files, read with pyarrow."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from workbench.core.progress import Progress
from workbench.importing.errors import check_table_size
from workbench.importing.sources.grid import Block, Grid
from workbench.importing.sources.in_memory import BLOCK_CELLS, build_grid, translate_library_errors


def open_parquet_grid(path: Path, progress: Progress) -> Grid:
    """Open the Parquet file at `path` as a grid whose first row has the column names."""
    from pyarrow.parquet import ParquetFile

    with translate_library_errors(path, "Parquet file"), ParquetFile(path) as file:
        row_count, fields = file.metadata.num_rows, list(file.schema_arrow)
        check_table_size(path.name, row_count, len(fields))
        names = ["" if field.name.startswith("__index_level") else field.name for field in fields]
        blocks = [Block([pa.array([name]) for name in names])]
        block_rows = max(BLOCK_CELLS // len(names), 4096)
        for batch in file.iter_batches(block_rows):
            progress.update(min(len(blocks) * block_rows / row_count, 1))
            blocks.append(_convert_parquet_columns(batch.columns))
    return replace(
        build_grid(path.name, blocks, {}), declared_options={"header_row": 1, "first_row": 2}
    )


def _format_with_offsets(instants: pa.Array) -> pa.Array:
    """Return zoned `instants` as local times followed by their UTC offsets."""
    zoned = instants.to_pandas()
    local = zoned.dt.tz_localize(None)
    offsets = pa.array(
        (local - zoned.dt.tz_convert(None)).dt.total_seconds() // 60
    ).dictionary_encode()
    suffixes = [
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02.0f}:{abs(minutes) % 60:02.0f}"
        for minutes in offsets.dictionary.to_pylist()
    ]
    return pc.binary_join_element_wise(
        pa.array(local).cast("string"), pa.array(suffixes, pa.string()).take(offsets.indices), ""
    )


def _convert_parquet_columns(columns: Sequence[pa.Array]) -> Block:
    block, types = Block([]), pa.types
    for column, cells in enumerate(columns):
        if types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        if types.is_timestamp(cells.type) and cells.type.tz:
            cells = _format_with_offsets(cells)
        if types.is_float32(cells.type) or types.is_decimal(cells.type):
            cells = cells.cast("string").cast("float64")  # 3.95, not 3.950000047.
        if types.is_floating(cells.type) or types.is_integer(cells.type):
            block.numeric[column] = pc.cast(cells, "float64", safe=False).to_numpy(
                zero_copy_only=False
            )
        is_text = not (
            column in block.numeric or types.is_nested(cells.type) or types.is_duration(cells.type)
        )
        block.texts.append(cells.cast("string") if is_text else pa.nulls(len(cells), pa.string()))
    return block
