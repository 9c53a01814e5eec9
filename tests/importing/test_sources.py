"""Whole files: the sample exports, public data, workbooks and invalid input."""

import os
import zipfile
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.importing import errors, read_data
from workbench.importing.settings import DataSettings
from workbench.importing.sources import delimited_text

TAGS = ["Load", "Air flow", "O2", "NOx"]


@pytest.fixture
def expected(exports_directory):
    return pd.read_csv(exports_directory / "expected.csv", index_col="Time", parse_dates=True)


@pytest.mark.parametrize("block_bytes", [2**21, 300])
def test_every_sample_export(exports_directory, expected, read_exports, monkeypatch, block_bytes):
    monkeypatch.setattr(delimited_text, "BLOCK_BYTES", block_bytes)
    paths = sorted(exports_directory.glob("[a-z]*"))
    assert len(paths) == 12
    for path in paths:
        data = read_exports(path)
        names = ["机组负荷", "总风量", "烟气含氧量", "氮氧化物浓度"] if "gbk" in path.name else TAGS
        pd.testing.assert_frame_equal(data.values, expected.set_axis(names, axis=1), obj=path.name)
        (source,) = data.sources
        assert sum(sum(bad.values()) for bad in source.invalid_cells.values()) == 3
        assert source.row_count - sum(source.skipped_rows.values()) == (
            192 if "long" in path.name else 48
        )


def test_sample_units_and_descriptions(exports_directory, read_exports):
    assert list(read_exports(exports_directory / "german.csv").units.values()) == [
        "MW",
        "t/h",
        "%",
        "mg/Nm³",
    ]
    assert read_exports(exports_directory / "datalink.xlsx").units["NOx"] == "mg/Nm3"
    assert (
        read_exports(exports_directory / "title-and-unit-rows.csv").descriptions["O2"]
        == "Economiser outlet O2"
    )


def test_statistics(exports_directory, expected, read_exports):
    for tag, statistics in read_exports(exports_directory / "german.csv").statistics.items():
        expected_values = expected[tag].agg(["count", "min", "mean", "max", "std"])
        np.testing.assert_allclose(list(dict(statistics).values()), expected_values)


def test_coal_unit(public_data, read_exports):
    directory = public_data / "coal-unit"
    expected_values = pd.read_csv(directory / "data_small.csv", index_col=0)
    expected_values.index = pd.to_datetime(expected_values.index, format="%m/%d/%Y %H:%M").rename(
        "Time"
    )
    data = read_exports(directory / "data_small.csv", tag_list=directory / "meta_data.csv")
    pd.testing.assert_frame_equal(data.values, expected_values.sort_index().astype(float))
    assert (data.units["DGS3"], data.descriptions["BG3506A"]) == ("TPH", "1A FLUE GAS O2")


def test_wincc_archive(public_data, read_exports):
    path = public_data / "wincc" / "MainArchive0.csv"
    rows = pd.read_csv(path, index_col=False, usecols=range(3)).query(
        "~VarName.str.startswith('$')"
    )
    rows["Time"] = pd.to_datetime(rows.TimeString, format="%m/%d/%Y %I:%M:%S %p")
    expected_values = rows.pivot(index="Time", columns="VarName", values="VarValue").rename_axis(
        columns=None
    )
    pd.testing.assert_frame_equal(
        read_exports(path).values, expected_values.astype(float), check_like=True
    )


def test_gas_turbine_years_stack_in_the_order_given(public_data, read_exports):
    paths = sorted((public_data / "gas-turbine").glob("*.csv"), reverse=True)
    expected_values = pd.concat(map(pd.read_csv, paths), ignore_index=True)
    pd.testing.assert_frame_equal(read_exports(*paths).values, expected_values)


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls", "parquet", "text named xls"])
def test_file_types(expected, read_exports, tmp_path, kind):
    path = tmp_path / f"export.{kind.split()[-1]}"
    if kind == "xls":
        xlwt = pytest.importorskip("xlwt")
        sheet = (book := xlwt.Workbook()).add_sheet("Data")
        styles = [xlwt.easyxf(num_format_str="dd/mm/yyyy hh:mm"), *[xlwt.XFStyle()] * 4]
        for row, cells in enumerate([("Time", *TAGS), *expected.itertuples()]):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell if cell == cell else "Bad", styles[column])
        book.save(path)
    elif kind == "parquet":
        expected.astype("float32").tz_localize("Asia/Seoul").to_parquet(path)
    elif kind == "text named xls":
        expected.to_csv(path, sep="\t")
    else:
        pytest.importorskip("odf")
        expected.to_excel(path, startrow=2, startcol=1)
    pd.testing.assert_frame_equal(read_exports(path).values, expected)


def test_a_sheet_mixes_numbers_text_and_errors(write_workbook, read_exports):
    rows = [
        ["Date", "Time", "Flow", "Fan"],
        [date(2026, 3, 1), time(23, 0), 1.234, True],
        [date(2026, 3, 1), time(23, 30), "1.250,5", False],
        [date(2026, 3, 2), time(0, 0), "#DIV/0!", True],
    ]
    data = read_exports(write_workbook(Data=rows))
    assert list(data.values.index) == list(
        pd.date_range("2026-03-01 23:00", periods=3, freq="30min")
    )
    np.testing.assert_array_equal(data.values.T, [[1.234, 1250.5, np.nan], [1, 0, 1]])
    assert data.sources[0].invalid_cells == {"Flow": {"#DIV/0!": 1}}


def test_sheets_are_concatenated_and_notes_skipped(write_workbook, read_exports):
    path = write_workbook(
        Notes=[["Exported by", "J"], ["Rows", 4], ["On", datetime(2026, 5, 1)]],
        March=[["Time", "T1"], [datetime(2026, 3, 1), 1], [datetime(2026, 3, 2), 2]],
        Empty=[],
        April=[["Time", "T1"], [datetime(2026, 4, 1), 3], [datetime(2026, 4, 2), 4]],
        Tags=[["Tag", "Unit", "Max"], ["T1", "MW", 600]],
    )
    data = read_exports(path)
    assert (list(data.values["T1"]), data.units) == ([1, 2, 3, 4], {"T1": "MW"})
    assert list(read_exports(path, sheet="april").values["T1"]) == [3, 4]
    with pytest.raises(WorkbenchError, match='Did you mean "March"'):
        read_exports(path, sheet="Marhc")


def test_dates_swapped_by_excel_are_repaired(write_workbook, read_exports):
    timestamps = [datetime(2026, 11, 3), datetime(2026, 12, 3), "13/03/2026", "14/03/2026"]
    data = read_exports(
        write_workbook(Data=[["Time", "Load"], *([timestamp, 1] for timestamp in timestamps)])
    )
    assert list(data.values.index) == list(pd.date_range("2026-03-11", periods=4))


def test_options_override_detection(read_exports):
    text = "Time,a,b|x,Load,O2|2026-03-01,1,2|2026-03-02,3,4"
    data = read_exports(text, header_row=2, description_row=1, first_row=4, time_column="none")
    assert data.values.to_dict("list") == {"Load": [3], "O2": [4]}
    assert data.descriptions["Load"] == "a"
    assert list(read_exports("Time,Load (MW)|2026-03-01,1", split_units=False).values) == [
        "Load (MW)"
    ]


def test_the_repeated_daylight_saving_hour_keeps_all_rows(read_exports):
    instants = pd.date_range("2026-10-24 23:00", periods=8, freq="30min", tz="UTC")
    local = instants.tz_convert("Europe/Berlin")
    wide = [f"{timestamp.isoformat()},{n},5" for n, timestamp in enumerate(local)]
    long = [
        f"{timestamp:%d.%m.%Y %H:%M},{t},{v}"
        for n, timestamp in enumerate(local)
        for t, v in (("A", n), ("B", 5))
    ]
    for header, rows in (("Time,A,B", wide), ("Time,A,B", wide[::-1]), ("Time,Tag,Value", long)):
        values = read_exports("|".join([header, *rows])).values
        assert list(values.index) == sorted(local.tz_localize(None))
        assert (list(values["A"]), list(values["B"])) == ([0, 1, 2, 4, 3, 5, 6, 7], [5] * 8)


def test_excluded_rows_are_counted(read_exports):
    data = read_exports(
        "Time,A,B|2026-02-27,1,2|2026-02-30,1,2|2026-03-01,1,5,2|2026-03-02,3,4|2026-03-03,3,4"
    )
    np.testing.assert_array_equal(data.values["B"], [2, np.nan, 4, 4])
    assert data.sources[0].skipped_rows["with no readable timestamp"] == 1
    assert data.sources[0].invalid_cells["A"] == {"in a row with too many or too few cells": 1}


@pytest.mark.parametrize("name", ["expected.csv", "long-wincc.csv", "pairs-utf16.csv"])
def test_a_truncated_file_gives_no_wrong_number(
    exports_directory, read_exports, write_export, name
):
    content, expected_values = (
        (exports_directory / name).read_bytes(),
        read_exports(exports_directory / name).values,
    )
    for length in range(len(content) - 150, len(content), 9):
        values = read_exports(write_export(content[:length])).values
        assert len(values) >= 45
        assert ((values == expected_values.loc[values.index]) | values.isna()).all(axis=None), (
            content[:length][-50:]
        )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (bytes(5000), "is empty"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"%PDF-1.7 report", "binary"),
        (b"PK\x03\x04 cut", "truncated, damaged"),
        (b"\xd0\xcf\x11\xe0 cut", "truncated, damaged"),
        (b"PAR1 cut", "truncated, damaged"),
        (b"<html><table>", "web page"),
        (b"1" * 3_000_000, "line over the limit of 1 MB"),
        ("1," * 20_000, "limit of 16,384"),
        ("Time,Load,O2", "no rows of numbers"),
        ("Dear colleague,|please find the data attached.", "no rows of numbers"),
        ("Time,Load|2026-03-01,Bad|2026-03-02,Bad", "no readings"),
        ("Time,Load,O2|2026-03-01,480,5,3,9|2026-03-02,481,5,3,8", "3 headings but 5 cells"),
        ("Time,Load|03-01 10:00,480|03-01 11:00,481", "not a complete date"),
        ("Time,X|13/03/2026,1|03/14/2026,1", "day first .* month first"),
        ("Time,A,B|2026-03-01,1,2|Time,B,A|2026-03-02,2,1", "second table"),
        ("A|Time,Value|2026-03-01,1|B|Time,Value|2026-03-01,2", "second table"),
        ("Time,Value" + "|2026-03-01,1|2026-03-01,2" * 6, "no column that names"),
        ("2026-03-01,2026-03-02,2026-03-03|1,2,3", "across a row"),
        (
            "Time;X|2026-03-01;1.5|2026-03-02;2.5|2026-03-03;1,5|2026-03-04;1,250",
            "one decimal mark",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "file",
)
def test_an_invalid_file_error_names_the_cause(read_exports, write_export, content, cause):
    with pytest.raises(WorkbenchError, match=cause) as raised:
        read_exports(write_export(content, "unit3.csv"))
    assert "unit3.csv" in str(raised.value)


def test_limits(read_exports, write_export, write_workbook, tmp_path, monkeypatch):
    os.truncate(huge := write_export("Time,X"), errors.MAX_FILE_BYTES + 1)
    with pytest.raises(WorkbenchError, match="limit of 4 GB"):
        read_exports(huge)
    huge.unlink()
    with zipfile.ZipFile(path := write_workbook(Data=[["X"], [1]]), "a") as archive:
        archive.writestr("padding", "")
        archive.getinfo("padding").file_size = errors.MAX_WORKBOOK_BYTES + 1
    with pytest.raises(WorkbenchError, match="limit of 2 GB"):
        read_exports(path)
    monkeypatch.setattr(errors, "MAX_CELLS", 3)
    with pytest.raises(WorkbenchError, match="over the limit of 3 values"):
        read_exports("A,B|1,2|3,4")


def test_a_stray_cell_in_a_sheets_far_corner(read_exports, tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    sheet["A1"], sheet["A2"], sheet["XFD1048576"] = "Load", 1, "x"
    book.save(path := tmp_path / "far.xlsx")
    with pytest.raises(WorkbenchError, match=r"far.xlsx.*limit"):
        read_exports(path)


def test_locked_and_missing_files(read_exports, write_export, monkeypatch, tmp_path):
    path = write_export("Load|1")
    with pytest.raises(WorkbenchError, match=r"Choose book.xlsx"):
        read_exports(write_export(b"\x05owner", "~$book.xlsx"))
    with pytest.raises(WorkbenchError, match=r"Cannot read .*gone.csv"):
        read_exports(tmp_path / "gone.csv")

    def deny_access(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(type(path), "open", deny_access)
    with pytest.raises(WorkbenchError, match="Close it in any other program, such as Excel"):
        read_exports(path)


def test_reading_can_be_cancelled(exports_directory):
    progress = Progress(lambda done, text: done > 0.1 and progress.cancel_event.set())
    with pytest.raises(Cancelled):
        read_data(DataSettings(files=[exports_directory / "expected.csv"]), progress)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"simulate": "coal"}, "coal-boiler"), ({}, "no data files")]
)
def test_a_study_with_no_data(settings, cause):
    with pytest.raises(WorkbenchError, match=cause):
        read_data(DataSettings(**settings))


@pytest.mark.parametrize("threshold", [0.9, 0.95])
def test_statistics_and_fingerprint_can_be_cancelled(tmp_path, threshold):
    path = tmp_path / "export.csv"
    path.write_text("A,B,C\n1,2,3\n4,5,6\n")
    progress = Progress(lambda done, _: done > threshold and progress.cancel_event.set())
    with pytest.raises(Cancelled):
        read_data(DataSettings(files=[path]), progress)
