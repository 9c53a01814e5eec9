"""Every column becomes tags or is named in the log, wherever in the file its cells are."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workbench.importing import summary
from workbench.importing.sources import delimited_text, grid

ROW_COUNT = 150
TIMES = pd.date_range("2026-03-14", periods=ROW_COUNT, freq="h")
CELL_FORMATS = {
    "number": lambda row: f"{row}.5",
    "switch": lambda row: ("OFF", "ON")[row % 2],
    "text": lambda row: f"note {row % 3} here",
    "date": lambda row: "2025-01-20",
    "flagged": lambda row: f"{row}.25",
}
COLUMNS = st.tuples(
    st.sampled_from(list(CELL_FORMATS)),
    st.sampled_from([0, 70, 100, ROW_COUNT]),
    st.sampled_from([1, 10, ROW_COUNT]),
    st.sampled_from(["", "Bad Input"]),
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(COLUMNS, min_size=1, max_size=8), st.sampled_from([[""], ["GT1", "GT2"]]))
def test_every_column_is_accounted_for(read_exports, monkeypatch, columns, units):
    monkeypatch.setattr(grid, "HEAD_ROWS", 60)
    monkeypatch.setattr(delimited_text, "BLOCK_BYTES", 4000)
    cells, expected = {"Time": list(map(str, TIMES)), "Load": ["5.5"] * ROW_COUNT}, {}
    if any(column[:3] == ("text", 0, ROW_COUNT) for column in columns):
        cells["O2"] = cells["Load"]  # One reading beside a label in every row is a long table.
    for index, (kind, start, length, filler) in enumerate(columns):
        rows, name = range(start, min(start + length, ROW_COUNT)), f"Item{index}x"
        filler = filler if kind == "number" else ""
        cells[name] = [CELL_FORMATS[kind](i) if i in rows else filler for i in range(ROW_COUNT)]
        if kind == "flagged":
            flags = ("Good", "Bad")
            cells[f"{name} Status"] = [flags[i % 2] * (i in rows) for i in range(ROW_COUNT)]
            rows = rows[::2]
        if rows and kind not in ("text", "date"):
            expected[name] = [i % 2 if kind == "switch" else float(cells[name][i]) for i in rows]
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*["Unit ID"] * any(units), *cells])
    for row in zip(*cells.values(), strict=True):
        writer.writerows([*[unit] * any(units), *row] for unit in units)

    data = read_exports(text.getvalue().encode())

    log = " ".join([*summary.describe_import(data), *data.values])
    assert [name for name in cells if name not in log] == []
    assert data.values.index.equals(TIMES)
    for unit in units:
        for name, readings in expected.items():
            assert list(data.values[f"{unit} {name}".strip()].dropna()) == readings


@pytest.mark.parametrize("file_type", ["csv", "xlsx"])
def test_an_unnamed_last_column_that_starts_late(
    read_exports, write_workbook, monkeypatch, file_type
):
    monkeypatch.setattr(grid, "HEAD_ROWS", 60)
    rows = [["Time", "Load", ""]]
    rows += [[str(time), 5.5, 7 if row == 80 else ""] for row, time in enumerate(TIMES)]
    text = "|".join(",".join(map(str, row)) for row in rows)
    values = read_exports(text if file_type == "csv" else write_workbook(Data=rows)).values
    assert values.count().to_dict() == {"Load": ROW_COUNT, "Column 3": 1}


@pytest.mark.parametrize("heading", ["T (°C)", "T [K]", "T", "dT"])
def test_a_temperature_is_not_the_hour_of_a_date(read_exports, heading):
    values = read_exports(f"Time,{heading},X|2026-03-01,20,1|2026-03-02,21,2").values
    assert (values.shape, values.index[0]) == ((2, 2), pd.Timestamp("2026-03-01"))


def test_a_long_files_late_columns(read_exports, monkeypatch):
    monkeypatch.setattr(grid, "HEAD_ROWS", 60)
    rows = [f"Mill,{time},40,{'7.5,x y' if row == 80 else ','}" for row, time in enumerate(TIMES)]
    data = read_exports("|".join(["Tag,Time,Speed,Current,Work order", *rows]), layout="long")
    np.testing.assert_array_equal(data.values.count(), [ROW_COUNT, 1])
    assert "Columns not used: Work order." in data.sources[0].notes
