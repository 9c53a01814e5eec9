"""Layout detection. Each case is one small table in some system's format."""

import numpy as np
import pandas as pd
import pytest

A, B, C = (f"2026-03-13 {hour}:00" for hour in (18, 19, 20))
ROWS = f"{A},480.5,3.9|{B},502.5,|{C},523.5,3.7"
EXPECTED = pd.DataFrame(
    {"Load": [480.5, 502.5, 523.5], "O2": [3.9, np.nan, 3.7]},
    index=pd.DatetimeIndex([A, B, C], name="Time"),
)


def format_long(header, row_format, good="", bad="", missing="0"):
    """Format `EXPECTED` as a long table. `row_format` has the fields t, tag, value and q."""
    rows = [
        row_format.format(
            t=t, tag=tag, value=missing if np.isnan(v) else v, q=bad if np.isnan(v) else good
        )
        for t, row in zip((A, B, C), EXPECTED.to_numpy(), strict=True)
        for tag, v in zip(EXPECTED, row, strict=True)
    ]
    return "|".join([header, *rows]).lstrip("|")


def format_pairs(header, row_format="{t},{load},{t},{o2}"):
    cells = zip((A, B, C), (480.5, 502.5, 523.5), (3.9, "Bad", 3.7), strict=True)
    return "|".join([header, *(row_format.format(t=t, load=load, o2=o2) for t, load, o2 in cells)])


def format_wide(header, *timestamps, separator=","):
    cells = (["480.5", "3.9"], ["502.5", ""], ["523.5", "3.7"])
    return "|".join(
        [header, *(separator.join([s, *c]) for s, c in zip(timestamps, cells, strict=True))]
    )


LAYOUTS = {
    "title": f"Unit 3 report||Time,Load,O2|{ROWS}",
    "padded title": f"Unit 3 report,,|,,|Time,Load,O2|{ROWS}",
    "details": f"Exported,2026-03-14 08:00|Interval,60|Site:,Unit 3|Time,Load,O2|{ROWS}",
    "dated title": f"2026-03-14|Time,Load,O2|{ROWS}",
    "details with numbers": f"2026-03-14 08:00,3,60|Time,Load,O2|{ROWS}",
    "comments": f"# Logger 7; v1.2|# Time,Load,O2|{ROWS}",
    "sep line": f"sep=;|Time;Load;O2|{ROWS.replace(',', ';')}",
    "tag table above": f"Tag,Unit,Min,Max|Load,MW,0,600|O2,%,0,21||Time,Load,O2|{ROWS}",
    "range rows": f"Time,Load,O2|Min,0,0|Max,600,21|{ROWS}",
    "unnamed time": f",Load,O2|{ROWS}",
    "heading short": f"Load,O2|{ROWS}",
    "unknown time heading": f"Moment,Load,O2|{ROWS}",
    "group row": f",Boiler,|Time,Load,O2|{ROWS}",
    "full group row": f"Boiler,Boiler,Flue|Time,Load,O2|{ROWS}",
    "footer": f"Time,Load,O2|{ROWS}||Average,502.2,3.8|Total,1506.5,7.6|End of report",
    "dated footer": f"Time,Load,O2|{ROWS}|Printed,2026-03-14 08:00|3 rows",
    "bare total": f"Time,Load,O2|{ROWS}|,1506.5,7.6",
    "heading again": f"Time,Load,O2|{A},480.5,3.9|Page 2|Time,Load,O2|{B},502.5,|{C},523.5,3.7",
    "short row": f"Time,Load,O2|{A},480.5,3.9|{B},502.5|{C},523.5,3.7",
    "trailing separators": f"Time,Load,O2|{A},480.5,3.9,,|{B},502.5,,|{C},523.5,3.7,",
    "leading separator": f",Time,Load,O2|,{A},480.5,3.9|,{B},502.5,|,{C},523.5,3.7",
    "row numbers": f",Time,Load,O2|0,{A},480.5,3.9|1,{B},502.5,|2,{C},523.5,3.7",
    "counted rows": f"No.,Time,Load,O2|1,{A},480.5,3.9|2,{B},502.5,|3,{C},523.5,3.7",
    "time last": f"Load,O2,Time|480.5,3.9,{A}|502.5,,{B}|523.5,3.7,{C}",
    "time between": f"Load,Time,O2|480.5,{A},3.9|502.5,{B},|523.5,{C},3.7",
    "remarks": f'Time,Load,Note,O2|{A},480.5,"a, b",3.9|{B},502.5,"two|lines",|{C},523.5,,3.7',
    "stray quote": f'Time,Load,O2|{A},480.5,3.9|{B},502.5,"Bad|{C},523.5,3.7',
    "shift": f"Time,Shift,Load,O2|{A},Day,480.5,3.9|{B},Day,502.5,|{C},Night,523.5,3.7",
    "padding": f'Time , Load , O2|{A} , 480.5 , "3.9"|{B}\t, 502.5 , - |{C} , 523.5 , 3.7',
    "copies": f"Time,Load,O2|{C},523.5,3.7|{ROWS}|{A},480.5,",
    "per cent signs": f"Time,Load,O2|{A},480.5 MW,3.9%|{B},502.5 MW,|{C},523.5 MW,3.7%",
    "aligned": (
        f"Time    Load    O2|----  ----  ----|{A}  480.5  3.9|{B}  502.5  No Data|{C}  523.5  3.7"
    ),
    "spaces": f"Time Load O2|{A} 480.5 3.9|{B} 502.5 NaN|{C} 523.5 3.7",
    "spaces, date and time": f"Date Time Load O2|{A} 480.5 3.9|{B} 502.5 NaN|{C} 523.5 3.7",
    "start and end": format_wide(
        "Start,End,Load,O2", f"{A},{B}", f"{B},{C}", f"{C},2026-03-13 21:00"
    ),
    "utc and local": format_wide(
        "UTC time,Local time,Load,O2",
        *(f"2026-03-13 {h - 1}:00,2026-03-13 {h}:00" for h in (18, 19, 20)),
    ),
    "date and stamp": format_wide("Date,Stamp,Load,O2", *(f"2026-03-13,{t}" for t in (A, B, C))),
    "calibration date": (
        f"Time,Load,Calibrated,O2|{A},480.5,2026-01-01,3.9|"
        f"{B},502.5,2026-01-01,|{C},523.5,2026-01-01,3.7"
    ),
    "time then date": format_wide(
        "Time,Date,Load,O2", *(f"{h}:00,13.03.2026" for h in (18, 19, 20))
    ),
    "dotted clock": format_wide(
        "Date,Time,Load,O2", *(f"13.03.2026,{h}.00.00" for h in (18, 19, 20))
    ),
    "half day": format_wide(
        "Date,Time,AM/PM,Load,O2", *(f"3/13/2026,{h}:00,PM" for h in (6, 7, 8))
    ),
    "mixed stamps": format_wide("Time,Load,O2", A, "13/03/2026 19:00", "46094.83333"),
    "unset clock": f"Time,Load,O2|1970-01-01 00:00,0,0|{ROWS}",
    "plant state": f"Time,Load,O2,State|{A},480.5,3.9,Normal|{B},502.5,,Normal|{C},523.5,3.7,Ramp",
    "status of each": (
        f"Time,Load,Load Status,O2,O2 Status|{A},480.5,0,3.9,0|{B},502.5,0,0,1|{C},523.5,0,3.7,0"
    ),
    "WinCC, spaced": format_long(
        "Var Name,Time String,Var Value,Validity", "{tag},{t},{value},{q}", 1, 0
    ),
    "date given once": format_wide("Date,Time,Load,O2", "13.03.2026,18:00", ",19:00", ",20:00"),
    "date and hour": format_wide("Date,Hour,Load,O2", *(f"3/13/2026,{h}" for h in (18, 19, 20))),
    "date and hhmm": format_wide("Date,Time,Load,O2", *(f"20260313,{h}00" for h in (18, 19, 20))),
    "day fraction": format_wide("Date,Time,Load,O2", *(f"46094,{h / 24}" for h in (18, 19, 20))),
    "calendar columns": format_wide(
        "Year,Month,Day,Hour,Min,Load,O2", *(f"2026,3,13,{h},0" for h in (18, 19, 20))
    ),
    "date in the title": format_wide(
        "Daily log 13.03.2026||Time,Load,O2", "18:00", "19:00", "20:00"
    ),
    "cut serials": format_wide("Time,Load,O2", "46094.75", "46094.79167", "46094.83333"),
    "unnamed serials": format_wide(",Load,O2", "46094.75", "46094.7916666667", "46094.8333333333"),
    "oddly named epoch": format_wide("when,Load,O2", "1773424800", "1773428400", "1773432000"),
    "row quality": f"Time,Load,O2,Quality|{A},480.5,3.9,Good|{B},502.5,,Good|{C},523.5,3.7,Good",
    "quality words": (
        f"Time,Load,Load Status,O2,O2 Status|{A},480.5,Good,3.9,Good|"
        f"{B},502.5,Good,0,Bad|{C},523.5,Good,3.7,Good"
    ),
    "quality codes": (
        f"Time,Load,Quality,O2,Quality|{A},480.5,192,3.9,192|"
        f"{B},502.5,192,0,0|{C},523.5,192,3.7,192"
    ),
    "dotted quality": (
        "Time,Load.Value,Load.Quality,O2.Value,O2.Quality|"
        f"{A},480.5,192,3.9,192|{B},502.5,192,3.9,24|{C},523.5,216,3.7,192"
    ),
    "two-row quality": (
        ",Load,,O2,|Time,Value,Quality,Value,Quality|"
        f"{A},480.5,192,3.9,192|{B},502.5,192,0,0|{C},523.5,192,3.7,192"
    ),
    "long": format_long("Tag,Time,Value", "{tag},{t},{value}", missing="Bad"),
    "long, mixed case": format_long("Tag,Time,Value", "{tag},{t},{value}", missing="").replace(
        "Load", "LOAD", 1
    ),
    "long, no header, validity": format_long("", "{tag},{t},{value},{q}", 1, 0),
    "long, no header": format_long("", "{tag},{t},{value}", missing=""),
    "long, no header, OPC": format_long("", "{t},{tag},{value},{q}", 192, 0),
    "long, odd headings": format_long("Wann,Was,Wieviel", "{t},{tag},{value}", missing=""),
    "long, title": format_long(
        "Export|From,2026-03-13 18:00||Tag,Time,Value", "{tag},{t},{value}", missing=""
    ),
    "AVEVA": format_long(
        "DateTime,TagName,Value,vValue,Quality", "{t},{tag},{value},{value},{q}", 0, 1
    ),
    "AVEVA, last value": format_long(
        "DateTime,TagName,Value,Quality", "{t},{tag},{value},{q}", 0, 1, "3.9"
    ),
    "one is good": format_long("Time,Tag,Value,Quality", "{t},{tag},{value},{q}", 1, 0),
    "PHD": format_long("TagName,TimeStamp,Value,Confidence", "{tag},{t},{value},{q}", 100, 0),
    "IP.21": format_long(
        "NAME,IP_TREND_TIME,IP_TREND_VALUE,IP_TREND_QSTATUS", "{tag},{t},{value},{q}", "Good", "Bad"
    ),
    "IP.21 history": format_long("NAME,TS,VALUE,STATUS", "{tag},{t},{value},{q}", 0, 2),
    "Ignition": format_long(
        "tagpath,intvalue,floatvalue,dataintegrity,t_stamp", "{tag},,{value},{q},{t}", 192, 0
    ),
    "PI": format_long("tag,time,value,questionable", "{tag},{t},{value},{q}", "False", "True"),
    "IsGood": format_long("tag,time,value,IsGood", "{tag},{t},{value},{q}", "True", "False"),
    "OPC UA": format_long(
        "NodeId,SourceTimestamp,Value,StatusCode",
        "{tag},{t},{value},{q}",
        "0x00000000",
        "0x80000000",
    ),
    "uncertain": format_long(
        "Tag,Time,Value,Status", "{tag},{t},{value},{q}", "Good (192)", "Uncertain"
    ),
    "letters": format_long("Tag,Time,Value,Status", "{tag},{t},{value},{q}", "", "E"),
    "Chinese": format_long("时间,测点名称,数值,质量", "{t},{tag},{value},{q}", "好", "坏"),
    "German": format_long(
        "Zeitstempel,Messstelle,Messwert,Qualität", "{t},{tag},{value},{q}", "Gut", "Schlecht"
    ),
    "aggregates": format_long("Tag,Time,Min,Avg,Max", "{tag},{t},0,{value},999", missing=""),
    "pairs": format_pairs("Time,Load,Time,O2"),
    "pairs, named time": format_pairs("Load,,O2,"),
    "pairs, two rows": format_pairs("Load,,O2,|Timestamp,Value,Timestamp,Value"),
    "pairs, names over values": format_pairs(",Load,,O2|Timestamp,Value,Timestamp,Value"),
    "pairs, counts": format_pairs("Load,,O2,|Number of Values:,3,Number of Values:,3"),
    "pairs, suffixes": format_pairs("Load_time,Load_value,O2_time,O2_value"),
    "pairs, named alike": format_pairs("Load,Load,O2,O2"),
    "pairs, gaps": format_pairs("Time,Load,,Time,O2", "{t},{load},,{t},{o2}"),
    "pairs, time second": format_pairs("Load,Time,O2,Time", "{load},{t},{o2},{t}"),
    "pairs, quality": format_pairs(
        "Time,Load,Quality,Time,O2,Quality", "{t},{load},192,{t},{o2},192"
    ),
    "pairs, with tag columns": format_pairs(
        "Tag,Time,Value,Tag,Time,Value", "Load,{t},{load},O2,{t},{o2}"
    ),
    "pairs, unequal": f"Time,Load,Time,O2|{A},480.5,{A},3.9|{B},502.5,{C},3.7|{C},523.5,,",
    "pairs, serials": (
        "Load,,O2,|46094.75,480.5,46094.75,3.9|"
        "46094.791666667,502.5,46094.833333333,3.7|46094.833333333,523.5,,"
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(read_exports, layout):
    data = read_exports(LAYOUTS[layout])
    pd.testing.assert_frame_equal(data.values, EXPECTED)
    assert data.sources[0].row_count == LAYOUTS[layout].count("|") + 1 - (layout == "remarks")


@pytest.mark.parametrize(
    "header",
    [
        "Time,Load (MW),O2 [%]",
        'Time,"Load, MW",O2 / %',
        'Time,"Load|(MW)","O2|%"',
        "Time,Load（MW）,O2(%)",
        "Time,Load,O2|,[MW],[%]",
        "Time,Load,O2|dd.mm.yyyy hh:mm,MW,%",
        ",MW,%|,Load,O2",
        "Time,MW,%|,Load,O2",
        "Unit,MW,%|Tag,Load,O2",
        ",Load,O2|Timestamp,MW,%",
        "Time,Load,O2||,MW,%",
    ],
)
def test_units(read_exports, header):
    data = read_exports(f"{header}|{ROWS}")
    pd.testing.assert_frame_equal(data.values, EXPECTED)
    assert data.units == {"Load": "MW", "O2": "%"}


@pytest.mark.parametrize("order", ["nud", "ndu", "und", "udn", "dnu", "dun"])
@pytest.mark.parametrize(
    "labels", [("Tag", "Units", "Description"), ("Time", "", ""), ("", "", ""), None]
)
def test_names_units_and_descriptions_in_any_order(read_exports, order, labels):
    rows = dict(zip("nud", ("Load,O2", "MW,%", "Generator output,Flue gas oxygen"), strict=True))
    labels = dict(zip("nud", labels, strict=True)) if labels else {order[-1]: "Time"}
    data = read_exports("|".join([*(f"{labels.get(row, '')},{rows[row]}" for row in order), ROWS]))
    pd.testing.assert_frame_equal(data.values, EXPECTED)
    assert data.units == {"Load": "MW", "O2": "%"}
    assert data.descriptions == {"Load": "Generator output", "O2": "Flue gas oxygen"}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Time,Mill (A),Damper (left)", ["Mill (A)", "Damper (left)"]),
        ("Time,O2 (%),O2 (ppm)", ["O2 (%)", "O2 (ppm)"]),
        ("Time,T[1],T[2]", ["T[1]", "T[2]"]),
        ("Time,Flow,Flow", ["Flow", "Flow (2)"]),
        (",Mill A,Mill B|Time,Flow,Flow", ["Mill A Flow", "Mill B Flow"]),
        ("Time,1001,1002", ["1001", "1002"]),
        ("Time,MW,T", ["MW", "T"]),
        ("Time,Min,Max", ["Min", "Max"]),
        ("Time,Value,Coal quality", ["Value", "Coal quality"]),
        ("Time,Residence time,Error", ["Residence time", "Error"]),
        ("", ["Column 2", "Column 3"]),
    ],
)
def test_names(read_exports, header, names):
    values = read_exports(f"{header}|{ROWS}").values
    pd.testing.assert_frame_equal(values, EXPECTED.set_axis(names, axis=1))


@pytest.mark.parametrize(
    "text",
    [
        "Load,O2|480.5,3.9|502.5,|523.5,3.7",
        "Trial 3|Rate,60||Load,O2|MW,%|480.5,3.9|502.5,Bad||523.5,3.7|,|Total,7.6",
        ",Load,O2|0,480.5,3.9|1,502.5,|2,523.5,3.7",
        "Load;O2|480,5;3,9|502,5;|Load;O2|523,5;3,7|End",
        "Case,Load,O2|low,480.5,3.9|mid,502.5,|high,523.5,3.7|Mean,502.2,3.8",
        "Load,O2,Case|480.5,3.9,low|502.5,,mid|523.5,3.7,high|502.2,3.8,Mean",
        "Tag,Value|Load,480.5|O2,3.9|Load,502.5|O2,|Load,523.5|O2,3.7",
    ],
)
def test_no_time_column(read_exports, text):
    pd.testing.assert_frame_equal(read_exports(text).values, EXPECTED.reset_index(drop=True))


def test_a_status_that_is_a_digital_tag_is_kept(read_exports):
    values = read_exports(f"Time,Mill A,Mill A Status,Status|{A},40,1,ON|{B},0.5,0,OFF").values
    assert values.to_dict("list") == {
        "Mill A": [40, 0.5],
        "Mill A Status": [1, 0],
        "Status": [1, 0],
    }


def test_a_tag_without_readings_is_kept_with_reasons(read_exports):
    data = read_exports(f"Time,Load,O2,CO|{A},480.5,I/O Timeout,|{B},502.5,Pt Created,")
    assert list(data.values) == ["Load", "O2", "CO"]
    assert data.sources[0].invalid_cells == {
        "O2": {"I/O Timeout": 1, "Pt Created": 1},
        "CO": {"empty": 2},
    }


def test_a_long_file_gives_units_and_descriptions(read_exports):
    data = read_exports(
        f"Tag,Description,Time,Value,Units|Load,Gross load,{A},480.5,MW|Fan,Fan on,{A},ON,"
    )
    assert data.values.to_dict("list") == {"Load": [480.5], "Fan": [1]}
    assert (data.units, data.descriptions["Load"]) == ({"Load": "MW"}, "Gross load")


def test_rows_of_two_plant_units_become_separate_tags(read_exports):
    rows = (
        f"{t},{unit},{load},3.5" for unit, load in (("U1", 400), ("U2", 500)) for t in (A, B, C)
    )
    values = read_exports("|".join(["Time,Boiler,Load,O2", *rows])).values
    assert values.mean().to_dict() == {"U1 Load": 400, "U1 O2": 3.5, "U2 Load": 500, "U2 O2": 3.5}


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["Temp °C", "Flow m³"], "cp1252"),
        (["Température", "Débit"], "cp1252"),
        (["Kessel Süd", "O2"], "cp1252"),
        (["负荷", "氧量"], "gbk"),
        (["排烟温度℃", "NOx"], "gbk"),
        (["발전기 출력", "산소 농도"], "cp949"),
        (["부하", "온도℃"], "cp949"),
        (["Load", "온도"], "utf-8"),
        (["Load", "O₂"], "utf-16-le"),
        (["Load", "O₂"], "utf-16-be"),
        (["Load", "负荷"], "utf-16"),
    ],
)
def test_encodings(read_exports, write_export, names, encoding):
    values = read_exports(write_export(f"Time,{','.join(names)}|{ROWS}", encoding=encoding)).values
    pd.testing.assert_frame_equal(values, EXPECTED.set_axis(names, axis=1))
