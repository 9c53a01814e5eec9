"""The files of loggers, test rigs and emission monitors, and tables of tests."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError


def assert_times(values, start, periods, frequency):
    assert list(values.index) == list(pd.date_range(start, periods=periods, freq=frequency))


def test_a_loggers_time_of_maximum(read_case):
    data = read_case("logger-time-of-maximum.dat")
    assert_times(data.values, "2026-03-14 01:00", 8, "h")
    assert data.values.iloc[0].to_dict() == {"O2_Avg": 3, "NOx_Max": 90, "Flue_Avg": 140}
    assert "Columns not used: NOx_TMx." in data.sources[0].notes


@pytest.mark.parametrize("heading", ["NOx_TMx", "Time of max", "NOx peak time", "Last soot blow"])
@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%Y-%m-%d %H:%M"])
def test_event_times_do_not_stamp_readings(read_exports, heading, date_format):
    days = pd.date_range("2026-03-14", periods=4, freq="D" if "H" not in date_format else "25h")
    rows = [f"{day:{date_format}},90,{day:%Y-%m-%d} 0{day.day % 7}:17,140" for day in days]
    values = read_exports("|".join([f"Date,NOx,{heading},Flue", *rows])).values
    assert (list(values.index), list(values)) == (list(days), ["NOx", "Flue"])


def test_a_daily_table_with_times_of_extremes(read_exports):
    text = "Date,Max,Time,Min,Time|2026-03-14,90,13:10,3,04:12|2026-03-15,91,15:44,3,01:12"
    assert_times(read_exports(text).values, "2026-03-14", 2, "D")


@pytest.mark.parametrize(("name", "tag_count"), [("two", 2), ("three", 3)])
def test_labview_cases(read_case, name, tag_count):
    data = read_case(f"labview-{name}-channels.lvm")
    assert_times(data.values, "2026-03-14 08:00", 12, "s")
    assert (data.values.shape[1], data.values["O2"].iloc[0]) == (tag_count, 3)
    assert (data.units["O2"], data.units["NOx"]) == ("%", "ppm")


@pytest.mark.parametrize("x_columns", ["One", "Multi", "No"])
@pytest.mark.parametrize("x_values", ["restart", "continue", "absolute"])
@pytest.mark.parametrize(("separator", "mark"), [("\t", ","), (",", ".")])
def test_labview_segments(read_exports, x_columns, x_values, separator, mark):
    gap = ";;" if x_columns == "Multi" else ";"
    lines = ["LabVIEW Measurement;", f"X_Columns;{x_columns}", "Date;2026/03/13", "Time;07:00:00"]
    lines += ["***End_of_Header***;", ";"]
    for start in (0, 6):
        first_x = {"restart": 0, "continue": start, "absolute": 3_856_000_000 + start}[x_values]
        header = {"Samples": 3, "Date": "2026/03/14", "Time": f"08:00:0{start}.000", "X0": first_x}
        lines += ["Channels;2", *(f"{key};{value}{gap}{value};" for key, value in header.items())]
        lines += [f"Delta_X;2.000{gap}2.000;", "***End_of_Header***"]
        lines += [f"X_Value;O2{';X_Value' * (x_columns == 'Multi')};NOx;Comment"]
        for step in (0, 2, 4):
            x = "" if x_columns == "No" else f"{first_x + step}.000000"
            lines += [f"{x};3.500000{f';{x}' * (x_columns == 'Multi')};{80 + start + step}.000000"]
    values = read_exports("|".join(lines).replace(".", mark).replace(";", separator)).values
    assert_times(values, "2026-03-14 08:00", 6, "2s")
    assert values.to_dict("list") == {"O2": [3.5] * 6, "NOx": list(range(80, 92, 2))}


def test_hour_range_cases(read_case):
    for name, row_count, tag in (
        ("hour-range.csv", 8, "氮氧化物"),
        ("day-sheet.xlsx", 24, "NOx 实测"),
    ):
        values = read_case(f"cems-{name}").values
        assert_times(values, "2026-03-14", row_count, "h")
        assert values[tag].iloc[0] == 40


@pytest.mark.parametrize(
    ("header", "time_format"),
    [
        ("Time", "2026-03-14 {0:02}:00-{1:02}:00"),
        ("Time", "2026-03-14 {0:02}:00:00~{1:02}:00:00"),
        ("Time", "2026-03-14 {0:02}-{1:02}"),
        ("Time", "14.03.2026 {0:02}:00 - 14.03.2026 {1:02}:00"),
        ("Date,Hour", "2026-03-14,{0:02}-{1:02}"),
        ("Date,Hour", "2026-03-14,{0}～{1}"),
        ("Date,Period", "2026-03-14,{0:02}:00 - {1:02}:00"),
        ("日期,时间", "2026年3月14日,{0}时"),
        ("OP_DATE,OP_HOUR", "03142026,{0}"),
        ("OP_DATE,OP_HOUR", "3142026.0,{0}.0"),
        ("Date,Time", "14032026,{0:02}:00"),
        ("Year,DOY,HHMM", "2026,73,{0}00"),
    ],
)
def test_hours_and_intervals(read_exports, header, time_format):
    rows = [f"{time_format.format(hour, hour + 1)},{40 + hour}.5" for hour in range(24)]
    values = read_exports("|".join([f"{header},NOx", *rows])).values
    assert_times(values, "2026-03-14", 24, "h")
    assert list(values) == ["NOx"]


def test_six_digit_dates(read_case, read_exports):
    assert_times(read_case("six-digit-date-and-hour.csv").values, "2026-03-14", 48, "h")
    assert_times(read_exports("Date,X|310326,1|10426,2|20426,3").values, "2026-03-31", 3, "D")
    with pytest.raises(WorkbenchError, match="--dates"):
        read_exports("Date,Hour,X|260314,0,1|260314,1,2")


def test_units_with_a_multiplier(read_case, read_exports):
    assert read_case("unit-starting-with-number.csv").units == {"Steam": "1000 lb/hr", "Load": "MW"}
    data = read_exports("Air (10³ m³/h),Gas (x1000 scfh),Mill (2),Coal (10^3 kg/h)|1,2,3,4|5,6,7,8")
    assert list(data.values) == ["Air", "Gas", "Mill (2)", "Coal"]


def test_tests_across_the_columns(read_case):
    data = read_case("tests-across.csv")
    assert data.values.shape == (8, 6)
    assert list(data.values.iloc[0][["Load", "NOx"]]) == [300, 400]
    assert data.units["NOx"] == "mg/m3"


@pytest.mark.parametrize(
    "text",
    [
        "Boiler trial||Run,1,2,3|Load,300,310,320|O2,3,3.5,4|Total,303,313.5,324",
        "Item,Baseline,Low air,High air|Load (MW),300,310,320|O2 (%),3,3.5,4",
        "No.,Item,Unit,Design,T-1,T-2,T-3,Average|1,Load,MW,9,300,310,320,310|2,O2,%,9,3,3.5,4,3.5",
        "Test 1,Test 2,Test 3,Item|300,310,320,Load|3,3.5,4,O2",
        "项目,单位,工况1,工况2,工况3|Inputs,,,,|Load,MW,300,310,320|O2,%,3,3.5,4",
        "Tag,2026-03-01,2026-03-02,2026-03-03|Load,300,310,320|O2,3,3.5,4",
        ",Test A,Test B,Test C|Date,2026-03-01,2026-03-02,2026-03-03|Load,300,310,320|O2,3,3.5,4",
    ],
)
def test_transposed_tables(read_exports, text):
    assert read_exports(text).values.to_dict("list") == {"Load": [300, 310, 320], "O2": [3, 3.5, 4]}


def test_the_layout_option_overrides_transposition(read_exports):
    text = "Item,Monday,Tuesday|Load,300,310|O2,3,4"
    assert list(read_exports(text).values) == ["Monday", "Tuesday"]
    assert list(read_exports(text, layout="transposed").values) == ["Load", "O2"]
    assert list(read_exports("Item,Run 1,Run 2|A,1,2|B,3,4", layout="wide").values) == [
        "Run 1",
        "Run 2",
    ]


def test_a_sheet_of_quantiles_is_left_out(read_case):
    data = read_case("summary-sheet-stacked.xlsx")
    assert data.values.shape == (30, 3)
    assert "sheet quantiles was skipped" in " ".join(data.sources[0].notes)


def test_summary_sheets_are_told_by_their_values(read_exports, write_workbook):
    tests = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (35, 3)), columns=[*"ABC"]).round(2)
    sheets = {"One": tests[:30], "Two": tests[:30].describe().round(2), "Three": tests[30:]}
    path = write_workbook(
        **{name: [[*"ABC"], *rows.to_numpy().tolist()] for name, rows in sheets.items()}
    )
    pd.testing.assert_frame_equal(read_exports(path).values, tests)


def test_a_zipped_export(read_case):
    values = read_case("zipped-export.zip").values
    assert (len(values), values["Load"].iloc[0]) == (2, 300)


def test_an_archive_of_several_files(read_exports, write_workbook, tmp_path):
    with zipfile.ZipFile(inner := tmp_path / "march.zip", "w") as archive:
        archive.writestr("../../march.csv", "Time,Load\n2026-03-01,1\n2026-03-02,2\n")
    april = write_workbook(Data=[["Time", "Load"], ["2026-04-01", 3], ["2026-04-02", 4]])
    with zipfile.ZipFile(path := tmp_path / "year.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(inner, "months/march.zip")
        archive.write(april, "months/april.xlsx")
        archive.writestr("tags.csv", "Tag,Unit\nLoad,MW\n")
        archive.writestr("Manual.pdf", "%PDF")
        archive.writestr("__MACOSX/._tags.csv", b"\0\5")
    data = read_exports(path)
    assert (list(data.values["Load"]), data.units) == ([1, 2, 3, 4], {"Load": "MW"})
    assert "Manual.pdf was skipped" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("header", "tag_list", "names", "descriptions"),
    [
        (
            "Time,V1,V2",
            "1. Main Steam Flow (t/h)|2. Mill 2 Speed",
            ["Main Steam Flow", "Mill 2 Speed"],
            {},
        ),
        ("Time,2,1", "Tags||1) Speed|2) Steam, t/h", ["Steam", "Speed"], {}),
        ("", "1. Time|2. Steam (t/h)|3. Speed", ["Steam", "Speed"], {}),
        (
            "Time,FT_1,ST_2",
            "1、主蒸汽流量(t/h)|2、转速",
            ["FT_1", "ST_2"],
            {"FT_1": "主蒸汽流量", "ST_2": "转速"},
        ),
        (
            "Time,F,S",
            "1. S: Speed|2. X: Other|3. F: Steam (t/h)",
            ["F", "S"],
            {"F": "Steam", "S": "Speed"},
        ),
    ],
)
def test_numbered_tag_lists(read_exports, write_export, header, tag_list, names, descriptions):
    export, path = f"{header}|2026-03-01,1.5,2|2026-03-02,3,4", write_export(tag_list, "tags.txt")
    for data in (read_exports(export, tag_list=path), read_exports(path, export)):
        assert (list(data.values), data.descriptions) == (names, descriptions)
        assert data.units == {names[0]: "t/h"}


def test_a_numbered_list_of_another_length_is_refused(read_exports, write_export):
    with pytest.raises(WorkbenchError, match="lists 3 names for 2 tags"):
        read_exports("Load,O2|1,2", tag_list=write_export("1. Steam|2. Air|3. Coal", "tags.txt"))
