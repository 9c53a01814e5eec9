"""CSV export of the imported table."""

import csv
import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.csv import WriteOptions, write_csv

from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write
from workbench.core.formula_escaping import escape_formula
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.data.timeline import has_timestamps


def write_data_csv(values: pd.DataFrame, path: Path, progress: Progress = SILENT) -> None:
    """Write `values` to `path` as UTF-8 CSV, with ISO timestamps and empty cells for NaN."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise WorkbenchError(f"The table is written as CSV, so {path.name} should end in .csv.")
    names, columns = list(values.columns), [column.to_numpy() for _, column in values.items()]
    if has_timestamps(values.index):
        times = values.index.to_numpy("M8[ms]")
        whole_seconds = not (times.view("i8") % 1000).any()
        names, columns = (
            ["Time", *names],
            [times.astype("M8[s]") if whole_seconds else times, *columns],
        )

    def format_block(rows: slice) -> bytes:
        arrays = [pa.array(column[rows], from_pandas=True) for column in columns]
        # A lone empty cell would be a blank line, which other programs skip.
        options = WriteOptions(include_header=False, null_string="" if names[1:] else "NaN")
        write_csv(pa.table(arrays, names=names), sink := io.BytesIO(), options)
        return sink.getvalue().replace(b"NaN", b'""')

    csv.writer(header := io.StringIO(), lineterminator="\n").writerow(map(escape_formula, names))
    progress.update(0, f"Writing {path.name}")
    with atomic_write(path) as file:
        file.write(header.getvalue().encode())
        file.writelines(
            map_blocks(format_block, split_rows(len(values), 200_000 // len(names) + 1), progress)
        )
