"""A study may refer to a tag by its full heading, including the unit."""

import pytest

from workbench.importing import extend_data, read_data, read_rows
from workbench.importing.settings import DataSettings

HEADINGS = "Load (MW),NOx [mg/Nm3],O2 (%)"
USED_NAMES = ["Load (MW)", "NOx [mg/Nm3]", "O2"]


def write_day(path, day, headings=HEADINGS):
    rows = [f"2026-03-{day} 10:0{index},30{index}.5,Bad Input,3.{index}" for index in range(5)]
    path.write_text("\n".join([f"Time,{headings}", *rows, ""]))
    return DataSettings(files=[path])


def test_a_used_heading_keeps_its_unit_suffix(tmp_path):
    data = read_data(write_day(tmp_path / "a.csv", 20), used_names=USED_NAMES)
    assert list(data.values) == USED_NAMES
    assert data.units == {"Load (MW)": "MW", "NOx [mg/Nm3]": "mg/Nm3", "O2": "%"}
    assert data.sources[0].invalid_cells == {"NOx [mg/Nm3]": {"Bad Input": 5}}


@pytest.mark.parametrize("names", [["Load (kW)"], ["Load", "Load (MW)"], ["NOx [ppm]"]])
def test_another_unit_or_a_short_name_in_use_changes_nothing(tmp_path, names):
    data = read_data(write_day(tmp_path / "a.csv", 20), used_names=names)
    assert list(data.values) == ["Load", "NOx", "O2"]


@pytest.mark.parametrize("headings", [HEADINGS, "Load,NOx,O2"])
def test_later_files_are_spelt_the_same_way(tmp_path, headings):
    first, later = write_day(tmp_path / "a.csv", 20), write_day(tmp_path / "b.csv", 21, headings)
    data = read_data(first, used_names=USED_NAMES)
    assert list(read_rows(later.files[0], first, data=data)) == USED_NAMES
    extended, _ = extend_data(data, first, later)
    assert list(extended.values) == USED_NAMES
    assert extended.values["Load (MW)"].count() == 10


def test_a_later_file_with_two_units_keeps_them_apart(tmp_path):
    first = write_day(tmp_path / "a.csv", 20)
    later = write_day(tmp_path / "b.csv", 21, "Load (MW),NOx [mg/Nm3],Load")
    extended, _ = extend_data(read_data(first, used_names=USED_NAMES), first, later)
    assert extended.values["Load (MW)"].min() == 300.5
    assert extended.values["Load"].max() == 3.4


def test_a_name_padded_with_nuls_is_the_same_tag(read_exports):
    rows = [
        f"2026-03-20 10:{index:02},{tag}{pad},{index}.5"
        for index, pad in enumerate(["\0\0", *[""] * 39])
        for tag in ("Load", "NOx")
    ]
    values = read_exports("|".join(["Time,Tag,Value", *rows])).values
    assert values.count().to_dict() == {"Load": 40, "NOx": 40}
