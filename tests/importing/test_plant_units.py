"""Files that hold several boilers, such as the US EPA's hourly emissions."""

import zipfile

import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError
from workbench.importing import extend_data, read_data, read_rows
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.extraction import plant_units
from workbench.importing.settings import DataSettings

EPA_FORMATS = {
    "current": (
        "State,Facility Name,Facility ID,Unit ID,Associated Stacks,Date,Hour,Operating Time,"
        "Gross Load (MW),Steam Load (1000 lb/hr),CO2 Mass (short tons),CO2 Mass Measure Indicator,"
        "NOx Rate (lbs/mmBtu),NOx Rate Measure Indicator,Primary Fuel Type,Program Code",
        '{state},"{site}",{code},"{unit}",,{time:%Y-%m-%d},{time.hour},{running},{load},,{load},'
        '{co2_flag},{nox},{nox_flag},Coal,"ARP, MATS"',
        ("Gross Load", "NOx Rate", "CO2 Mass"),
    ),
    "older": (
        "STATE,FACILITY_NAME,ORISPL_CODE,UNITID,OP_DATE,OP_HOUR,OP_TIME,GLOAD (MW),"
        "SLOAD (1000lb/hr),CO2_MASS (tons),CO2_MASS_MEASURE_FLG,NOX_RATE (lbs/mmBtu),"
        "NOX_RATE_MEASURE_FLG,FAC_ID,UNIT_ID",
        "{state},{site},{code},{unit},{time:%m-%d-%Y},{time.hour},{running},{load},,{load},"
        "{co2_flag},{nox},{nox_flag},{code},{base}",
        ("GLOAD", "NOX_RATE", "CO2_MASS"),
    ),
}
#: Oklahoma's code is also a word for good quality, and "1A" is also a current.
EPA_UNITS = [("OK", "Elm", 7, "1", 100), ("OK", "Elm", 7, "1A", 200), ("TX", "Oak", 9, "1", 300)]
TIMES = pd.date_range("2026-01-01", periods=430, freq="h")


def format_epa_file(version):
    """Each unit is off for 420 hours, and has substitute NOx in 3 of its 10 running hours."""
    header, row_format, _ = EPA_FORMATS[version]
    rows = [header]
    flags = ["Substitute", "Measured and Substitute", "LME", *["Measured"] * 6, "Calculated"]
    for state, site, code, unit, base in EPA_UNITS:
        for hour, time in enumerate(TIMES, -420):
            cells = {"load": base + hour, "nox": 0.9 if hour < 3 else 0.1, "co2_flag": "Measured"}
            cells["nox_flag"] = flags[max(hour, 0)]
            labels = {"state": state, "site": site, "code": code, "unit": unit, "base": base}
            cells = cells if hour >= 0 else dict.fromkeys(cells, "")
            rows.append(row_format.format(time=time, running=int(hour >= 0), **labels, **cells))
    return "\n".join(rows) + "\n"


@pytest.fixture
def write_epa_archive(tmp_path):
    def write_archive(version="current"):
        with zipfile.ZipFile(path := tmp_path / "emissions.zip", "w") as archive:
            archive.writestr("hourly.csv", format_epa_file(version))
        return path

    return write_archive


@pytest.mark.parametrize("version", EPA_FORMATS)
def test_an_epa_file_needs_no_options(read_exports, write_epa_archive, version):
    data = read_exports(write_epa_archive(version))
    load, nox, co2 = EPA_FORMATS[version][2]
    assert data.values.index.equals(TIMES)
    assert data.values.shape[1] == 12
    for name, base in (("Elm Unit 1", 100), ("Elm 1A", 200), ("Oak Unit 1", 300)):
        assert list(data.values[f"{name} {load}"].dropna()) == list(range(base, base + 10))
        assert list(data.values[f"{name} {nox}"].dropna()) == [0.1] * 7
        assert data.values[f"{name} {co2}"].count() == 10
        assert data.sources[0].invalid_cells[f"{name} {nox}"] == {"empty": 420, "bad quality": 3}


def test_one_unit_can_be_chosen(read_exports, write_epa_archive):
    path = write_epa_archive()
    data = read_exports(path, plant_unit="oak 1")
    assert list(data.values) == ["Operating Time", "Gross Load", "CO2 Mass", "NOx Rate"]
    assert (data.values["Gross Load"].max(), data.units["CO2 Mass"]) == (309, "short tons")
    assert data.sources[0].skipped_rows["of other plant units"] == 860
    rows = read_rows(path, DataSettings(plant_unit="oak 1"), data=data)
    assert (len(rows), rows["Gross Load"].max()) == (430, 309)
    assert {"Unit 1 Gross Load", "1A Gross Load"} < set(read_exports(path, plant_unit="Elm").values)
    with pytest.raises(WorkbenchError, match=r'no plant unit "Ash".*Elm 1A'):
        read_exports(path, plant_unit="Ash")


def test_too_many_units_need_a_choice(read_exports, write_epa_archive, monkeypatch):
    monkeypatch.setattr(plant_units, "MAX_COLUMNS", 10)
    with pytest.raises(AmbiguousFormatError, match='--plant-unit "Elm 1A"') as raised:
        read_exports(write_epa_archive())
    assert raised.value.plant_units == ["Elm Unit 1", "Elm 1A", "Oak Unit 1"]


def test_units_that_start_idle(read_case):
    values = read_case("idle-at-start.csv").values
    assert (values.shape, values.index[0]) == ((311, 6), pd.Timestamp("2026-03-01"))
    assert list(values.loc["2026-03-13 17:00", ["GT1 Gross Load", "GT2 Gross Load"]]) == [100, 150]


def test_two_numbered_units(read_case):
    values = read_case("two-units-one-file.csv").values
    assert values.shape == (6, 4)
    assert list(values.iloc[0][["Unit 1 Gross Load", "Unit 2 Gross Load"]]) == [200, 500]


def format_units(heading, labels, times=TIMES[:8]):
    rows = [
        f"{time},{label},{100 * index + hour},3.5"
        for hour, time in enumerate(times)
        for index, label in enumerate(labels, 1)
    ]
    return "|".join([f"Time,{heading},Load,O2", *rows])


@pytest.mark.parametrize(
    ("heading", "labels", "names"),
    [
        ("Boiler", [1, 2], ["Boiler 1", "Boiler 2"]),
        ("Boiler", [1.0, 2.0], ["Boiler 1", "Boiler 2"]),
        ("机组", ["1#", "2#"], ["1#", "2#"]),
        ("Where", ["North", "South"], ["North", "South"]),
        ("Unit No.", ["001", "1E1"], ["Unit 001", "1E1"]),
        ("Plant,Unit", ["5,1", "6,1"], ["Plant 5 Unit 1", "Plant 6 Unit 1"]),
    ],
)
def test_unit_columns(read_exports, heading, labels, names):
    values = read_exports(format_units(heading, labels)).values
    assert values.shape == (8, 4)
    assert [values[f"{name} Load"].iloc[0] for name in names] == [100, 200]


def test_an_unknown_column_that_may_number_the_units_is_asked_about(read_exports):
    text = format_units("Train", [1, 2])
    with pytest.raises(AmbiguousFormatError, match="--plant-unit-column Train"):
        read_exports(text)
    assert read_exports(text, plant_unit_column="Train").values["Train 2 Load"].iloc[0] == 200
    assert read_exports(text, plant_unit_column="none").values.shape == (16, 3)


@pytest.mark.parametrize("heading", ["Boiler", "Unit", "Stack NO", "Turbine"])
@pytest.mark.parametrize("decimals", ["", ".0"])
def test_readings_under_such_headings_stay_tags(read_exports, heading, decimals):
    rows = [f"{time},{80 + hour % 2}{decimals},3.5" for hour, time in enumerate(TIMES[:20])]
    assert list(read_exports("|".join([f"Time,{heading},O2", *rows])).values) == [heading, "O2"]


def test_units_in_separate_files_are_not_stacked(write_export):
    first = write_export(format_units("Unit ID", ["GT1"]), "first.csv")
    second = write_export(format_units("Unit ID", ["GT2"], TIMES[8:16]), "second.csv")
    values = read_data(DataSettings(files=[first, second])).values
    assert values.count().to_dict() == {"GT1 Load": 8, "GT1 O2": 8, "GT2 Load": 8, "GT2 O2": 8}


def test_files_without_the_chosen_unit_are_skipped(read_exports):
    data = read_exports(*(format_units("Unit ID", [name]) for name in "AB"), plant_unit="B")
    assert list(data.values) == ["Load", "O2"]
    assert "export1.csv was skipped: it holds other plant units." in data.sources[0].notes


def test_a_tag_list_may_name_each_tags_boiler(read_exports):
    tag_list = "Tag,Boiler ID,Units,Min,Max|A,B1,MW,0,9|B,B1,%,0,9|C,B2,MW,0,9|D,B2,%,0,9"
    data = read_exports("Time,A,D|2026-03-01,1,2|2026-03-02,1,2", tag_list)
    assert data.units == {"A": "MW", "D": "%"}


def test_a_later_file_with_one_of_the_units_continues_its_tags(write_export):
    settings = DataSettings(files=[write_export(format_units("Unit ID", ["GT1", "GT2"]))])
    later = write_export(format_units("Unit ID", ["GT2"], TIMES[8:16]), "later.csv")
    data, _ = extend_data(read_data(settings), settings, DataSettings(files=[later]))
    np.testing.assert_array_equal(data.values.count(), [8, 8, 16, 16])


def test_untimed_units_are_not_pooled_unasked(read_exports):
    text = "Unit ID,Load,O2|A,1,3|A,2,3|B,3,4|B,4,4"
    with pytest.raises(AmbiguousFormatError, match="2 plant units"):
        read_exports(text)
    assert list(read_exports(text, plant_unit="B").values["Load"]) == [3, 4]
    assert len(read_exports(text, plant_unit_column="none").values) == 4
