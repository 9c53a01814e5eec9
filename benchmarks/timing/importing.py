"""Timing cases for importing a year of one-minute data with 60 tags, and for cleaning."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.timing.case import Case, Peer, Timing, build_command, ensure_file, run_python
from workbench.importing import read_data
from workbench.importing.settings import DataSettings

ROW_COUNT, TAG_COUNT = 525_600, 60
STATUSES = ["Bad Input", "I/O Timeout", "[-11059] No Good Data For Calculation"]


class ExportFormat(NamedTuple):
    name: str
    timestamp_format: str = "%Y-%m-%d %H:%M:%S"
    separator: str = ","
    decimal_mark: str = "."
    #: The fraction of cells with status text.
    status_fraction: float = 0


PLAIN = ExportFormat("plain")


def _write_export(path: Path, row_count: int, export_format: ExportFormat) -> None:
    """Write `row_count` simulated rows. Years after the first repeat its readings."""
    random, year_rows, columns = np.random.default_rng(0), min(row_count, ROW_COUNT), {}
    for tag in range(TAG_COUNT):
        cells = pa.array((random.uniform(0, 900) + random.normal(0, 9, year_rows)).round(4))
        cells = pc.replace_substring(cells.cast("string"), ".", export_format.decimal_mark)
        status = pa.array(STATUSES).take(random.integers(3, size=year_rows))
        columns[f"Tag {tag}"] = pc.if_else(
            random.random(year_rows) < export_format.status_fraction, status, cells
        )
    times = pd.date_range("2015-01-01", periods=row_count, freq="min").to_numpy("M8[s]")
    years = [
        pa.table({"Time": pc.strftime(year_times, export_format.timestamp_format), **columns})
        for year_times in times.reshape(-1, year_rows)
    ]
    options = csv.WriteOptions(delimiter=export_format.separator, quoting_style="none")
    csv.write_csv(pa.concat_tables(years), path, options)


def _prepare_export(
    size: float, directory: Path, export_format: ExportFormat = PLAIN
) -> tuple[Path, str]:
    path = ensure_file(
        directory / f"{export_format.name}-{size:g}.csv",
        _write_export,
        round(ROW_COUNT * size),
        export_format,
    )
    megabytes = path.stat().st_size / 1e6
    return (
        path,
        f"Import {ROW_COUNT * size:,.0f} × {TAG_COUNT}, {export_format.name} ({megabytes:,.0f} MB)",
    )


def _read_with_pandas(path: Path, export_format: ExportFormat = PLAIN) -> pd.DataFrame:
    """Read `path` given its format and status texts, which the workbench has to detect."""
    statuses = STATUSES if export_format.status_fraction else None
    table = pd.read_csv(
        path, sep=export_format.separator, decimal=export_format.decimal_mark, na_values=statuses
    )
    table["Time"] = pd.to_datetime(table["Time"], format=export_format.timestamp_format)
    return table.set_index("Time")


def build_plain_case(size: float, directory: Path, export_format: ExportFormat = PLAIN) -> Case:
    path, description = _prepare_export(size, directory, export_format)

    def assert_same_values(ours: Timing, theirs: Timing) -> None:
        np.testing.assert_allclose(ours.result[::97], theirs.result[::97], rtol=1e-12)
        assert ours.result.index.equals(theirs.result.index)

    peer = Peer(
        "pandas, given the format",
        lambda: lambda: _read_with_pandas(path, export_format),
        compare_results=assert_same_values,
    )
    return Case(description, lambda: read_data(DataSettings(files=[path])).values, peer)


def build_status_text_case(size: float, directory: Path) -> Case:
    return build_plain_case(
        size, directory, ExportFormat("with status text", status_fraction=0.002)
    )


def build_german_case(size: float, directory: Path) -> Case:
    return build_plain_case(size, directory, ExportFormat("German", "%d.%m.%Y %H:%M:%S", ";", ","))


def build_inspect_case(size: float, directory: Path) -> Case:
    path, description = _prepare_export(size, directory)
    script = (
        "import sys, pandas as pd; table = pd.read_csv(sys.argv[1]);"
        "pd.to_datetime(table['Time'], format=sys.argv[2])"
    )
    peer = Peer(
        "A pandas script", lambda: lambda: run_python("-c", script, path, PLAIN.timestamp_format)
    )
    return Case(f"{description}: `inspect`", build_command("inspect", path), peer)


def build_window_case(size: float, directory: Path) -> Case:
    from benchmarks.timing.offscreen_window import OffscreenWindow

    path, description = _prepare_export(size, directory)
    source, offscreen = directory / "import.toml", OffscreenWindow()
    source.write_text(f'[data]\nfiles = ["{path.name}"]\n')

    def open_study() -> None:
        offscreen.window.open_files([source])
        offscreen.wait_for_jobs()
        assert offscreen.session.study

    peer = Peer("pandas, drawing nothing", lambda: lambda: _read_with_pandas(path))
    return Case(description, open_study, peer, once=True)


def build_cleaning_case(size: float, directory: Path) -> Case:
    from benchmarks.timing.studies import write_study_file
    from workbench.project.snapshot import Snapshot
    from workbench.project.steps.clean import CLEAN
    from workbench.study import Study

    snapshot = Study.open(write_study_file(size, directory)).now
    values = snapshot.data.values

    def run_hampel_filter() -> pd.DataFrame:
        distance = (values - values.rolling(11, center=True).median()).abs()
        return distance > 3 * 1.4826 * distance.rolling(11, center=True).median()

    return Case(
        f"Default cleaning, {len(values):,} × {values.shape[1]}",
        lambda: Snapshot(snapshot.recipe, snapshot.data).run(CLEAN),
        Peer("A Hampel filter in pandas", lambda: run_hampel_filter),
    )
