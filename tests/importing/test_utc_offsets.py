"""Files whose timestamps state their UTC offsets."""

import numpy as np
import pandas as pd
import pytest

from workbench.importing import extend_data, read_data, read_rows
from workbench.importing.settings import DataSettings
from workbench.project.project_file import save_project
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.study import Study

#: These span the autumn clock change in Berlin.
INSTANTS = pd.date_range("2026-10-24 20:00", periods=10, freq="h", tz="UTC")
BERLIN = INSTANTS.tz_convert("Europe/Berlin")


def format_file(tag, times, heading="Time", format_time=pd.Timestamp.isoformat):
    return "|".join([f"{heading},{tag}", *(f"{format_time(t)},{n}" for n, t in enumerate(times))])


@pytest.mark.parametrize("order", [1, -1])
def test_a_local_file_and_a_utc_file_join_on_local_time(read_case, order):
    values = read_case(*["offsets-dcs.csv", "offsets-cems.csv"][::order]).values
    assert (values.shape, values.isna().any(axis=None)) == ((60, 8), False)
    assert list(values.loc["2026-01-01 00:00", ["Load", "NOx"]]) == [450.683, 345.394]


@pytest.mark.parametrize(
    "other",
    [
        format_file("B", INSTANTS),
        format_file("B", INSTANTS.tz_convert("Asia/Kolkata")),
        format_file("B", INSTANTS.tz_convert("Etc/GMT-1")),
        format_file("B", INSTANTS.tz_convert("America/St_Johns")),
        format_file("B", INSTANTS, format_time=lambda time: int(time.timestamp())),
        format_file("B", INSTANTS.tz_localize(None), "Time (UTC)"),
        "parquet",
    ],
    ids=range(7),
)
def test_files_join_at_the_same_instant_across_a_clock_change(read_exports, tmp_path, other):
    if other == "parquet":
        frame = pd.DataFrame({"B": range(10)}, INSTANTS.tz_convert("Asia/Seoul"))
        frame.to_parquet(other := tmp_path / "other.parquet")
    values = read_exports(format_file("A", BERLIN), other).values
    assert list(values.index) == list(BERLIN.tz_localize(None))
    assert values.to_dict("list") == {"A": list(range(10)), "B": list(range(10))}


def test_winter_and_summer_files_each_keep_the_plants_clock(read_exports):
    seasons = [pd.date_range(day, periods=3, tz="Europe/London") for day in ("2026-01", "2026-07")]
    values = read_exports(*(format_file("A", times) for times in seasons)).values
    assert list(values.index) == [time.tz_localize(None) for times in seasons for time in times]


def test_tags_of_one_file_in_different_zones(read_exports):
    zones = {"A": INSTANTS, "B": INSTANTS.tz_convert("Asia/Seoul")}
    rows = [f"{tag},{t.isoformat()},{n}" for tag in zones for n, t in enumerate(zones[tag])]
    values = read_exports("|".join(["Tag,Time,Value", *rows])).values
    assert list(values.index) == list(zones["B"].tz_localize(None))
    np.testing.assert_array_equal(values["A"], values["B"])


def test_later_files_take_the_clock_of_the_saved_study(write_export, tmp_path):
    seoul = INSTANTS.tz_convert("Asia/Seoul")
    settings = DataSettings(files=[write_export(format_file("A", seoul[:5]))])
    save_project(Snapshot(Recipe(data=settings), read_data(settings)), tmp_path / "unit.cwb")
    data = Study.open(tmp_path / "unit.cwb").now.data
    later = write_export(format_file("A", INSTANTS[5:]), "later.csv")
    extended, _ = extend_data(data, settings, DataSettings(files=[later]))
    assert list(extended.values.index) == list(seoul.tz_localize(None))
    assert list(read_rows(later, settings, data=data).index) == list(seoul[5:].tz_localize(None))
