"""Merging files, tag lists, extending a study, and reading prediction inputs."""

import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError
from workbench.importing import extend_data, read_data, read_rows
from workbench.importing.errors import AmbiguousFormatError
from workbench.importing.settings import DataSettings
from workbench.project.project_file import save_project
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.study import Study

TIMES = pd.date_range("2026-03-11", periods=72, freq="h", name="Time")
PLANT = pd.DataFrame({"Load": np.arange(72) + 400.5, "O2": np.arange(72) / 8}, TIMES)
COAL = "Date,Ash (%)|2026-03-10,9.5|2026-03-11,11.5|2026-03-12,12.5|2026-03-13,13.5"


def format_csv(frame, **options):
    return frame.to_csv(lineterminator="|", **options)


def assert_values_equal(values, expected):
    pd.testing.assert_frame_equal(values, expected, check_freq=False)


def test_overlapping_files_in_any_order_and_spelling(read_exports):
    later = PLANT[30:][["O2", "Load"]].rename(columns=str.upper)
    assert_values_equal(
        read_exports(format_csv(PLANT[:40]), format_csv(later, sep=";", decimal=",")).values, PLANT
    )
    assert_values_equal(
        read_exports(format_csv(PLANT[30:]), format_csv(PLANT[:40]), format_csv(PLANT[30:])).values,
        PLANT,
    )
    assert_values_equal(
        read_exports(format_csv(PLANT[:40]), format_csv(PLANT[40:], header=False)).values, PLANT
    )


def test_daily_files_share_their_date_order(read_exports, write_export):
    days = [format_csv(day, date_format="%d/%m/%Y %H:%M") for _, day in PLANT.groupby(TIMES.day)]
    assert_values_equal(read_exports(*days, "Time,Load,O2").values, PLANT)
    with pytest.raises(AmbiguousFormatError):
        read_exports(*days[:2])
    assert_values_equal(read_exports(write_export(days[0], "log_20260311.csv")).values, PLANT[:24])
    assert_values_equal(
        read_exports(
            write_export(format_csv(PLANT[:24], date_format="%H:%M"), "2026-03-11.csv")
        ).values,
        PLANT[:24],
    )


def test_each_file_may_have_its_own_options(read_exports):
    files = (
        format_csv(PLANT[:24], date_format="%d/%m/%Y %H:%M"),
        format_csv(PLANT[24:48], date_format="%m/%d/%Y %H:%M"),
    )
    overrides = {"export2.csv": {"dates": "month-first"}}
    assert_values_equal(
        read_exports(*files, dates="day-first", per_file=overrides).values, PLANT[:48]
    )


def test_a_tag_that_comes_later_is_empty_before(read_exports):
    values = read_exports(format_csv(PLANT[:24][["Load"]]), format_csv(PLANT[24:])).values
    assert_values_equal(values, PLANT.assign(O2=PLANT.O2[24:]))


def test_a_unit_change_is_converted(read_exports):
    data = read_exports(
        "Time,Air (t/h),T (°C)|2026-03-01,360,20", "Time,Air (kg/s),T (degC)|2026-03-02,100,21"
    )
    assert data.values.to_dict("list") == {"Air": [360, 360], "T": [20, 21]}
    assert data.units == {"Air": "t/h", "T": "°C"}
    assert data.notes == ('Converted "Air" from kg/s to t/h.',)


def test_an_inconvertible_unit_splits_an_unused_tag(read_exports):
    data = read_exports("Time,Air (t/h),T|2026-03-01,360,20", "Time,Air (%),T|2026-03-02,60,21")
    assert data.units == {"Air": "t/h", "Air (%)": "%"}
    assert '"Air" is in % in export2.csv, which cannot be converted to t/h' in data.notes[0]


def test_conflicting_files_are_ambiguous(read_exports):
    with pytest.raises(AmbiguousFormatError, match="different values"):
        read_exports(format_csv(PLANT), format_csv(PLANT + 1))
    for method, shift in (("first", 0), ("last", 1), ("average", 0.5)):
        assert_values_equal(
            read_exports(format_csv(PLANT), format_csv(PLANT + 1), repeats=method).values,
            PLANT + shift,
        )
    assert len(read_exports(format_csv(PLANT), format_csv(PLANT + 1), repeats="keep").values) == 144


@pytest.mark.parametrize("coal_first", [False, True])
def test_daily_coal_joins_onto_hourly_rows(read_exports, coal_first):
    files = [format_csv(PLANT[:30]), format_csv(PLANT[30:]), COAL]
    data = read_exports(*(files[::-1] if coal_first else files))
    assert_values_equal(data.values[["Load", "O2", "Ash"]], PLANT.assign(Ash=TIMES.day + 0.5))
    assert "1 row of it fell outside" in " ".join(data.notes)


def test_forward_fill_expires_and_never_fills_backwards(read_exports):
    values = read_exports(
        format_csv(PLANT), "Date,Ash|2026-03-11 06:00,11|2026-03-12 06:00,12"
    ).values
    np.testing.assert_array_equal(values.Ash, [np.nan] * 6 + [11] * 24 + [12] * 24 + [np.nan] * 18)
    assert read_exports(format_csv(PLANT), COAL, hold=120).values.Ash.count() == 6


def test_files_with_equal_intervals_join_on_timestamps(read_exports, write_export):
    assert_values_equal(
        read_exports(format_csv(PLANT[["Load"]][:60]), format_csv(PLANT[["O2"]][5:])).values,
        PLANT.assign(Load=PLANT.Load[:60], O2=PLANT.O2[5:]),
    )
    assert_values_equal(
        read_exports(format_csv(PLANT[["Load"]]), format_csv(PLANT[["O2"]].shift(-20, "s"))).values,
        PLANT,
    )
    assert_values_equal(
        read_exports(
            *(write_export(format_csv(PLANT[tag].rename("Value")), f"{tag}.csv") for tag in PLANT)
        ).values,
        PLANT,
    )


def test_daily_means_of_the_same_tags_stay_separate(read_exports):
    values = read_exports(format_csv(PLANT), format_csv(PLANT.resample("D").mean())).values
    assert_values_equal(values[["Load", "O2"]], PLANT)
    assert values["Load (export2.csv)"].nunique() == 3


def test_resampling_agrees_with_pandas(read_exports):
    plant = PLANT.mask(np.random.default_rng(0).random(PLANT.shape) < 0.4).drop(TIMES[12:24])
    expected = (
        plant.resample("3h").mean().drop(TIMES[12:24:3]).assign(Ash=lambda t: t.index.day + 0.5)
    )
    assert_values_equal(read_exports(format_csv(plant), COAL, step=180).values, expected)


def test_a_time_step_aligns_tags_with_different_timestamps(read_exports):
    rows = [
        f"{tag},{timestamp + pd.Timedelta(seconds=lag)},{value}"
        for lag, tag in enumerate(PLANT)
        for timestamp, value in PLANT[tag].items()
    ]
    file = "|".join(
        ["Tag,Time,Value", *rows, *(f"Ash,2026-03-{day},{day}" for day in (11, 12, 13))]
    )
    assert "Set a time step" in " ".join(read_exports(file).notes)
    assert_values_equal(read_exports(file, step=60).values, PLANT.assign(Ash=TIMES.day * 1.0))


def test_timed_and_untimed_files_cannot_be_merged(read_exports):
    with pytest.raises(WorkbenchError, match=r"export2.csv has no timestamps"):
        read_exports(format_csv(PLANT), format_csv(PLANT, index=False))


def test_a_tag_list_supplies_aliases_units_and_descriptions(read_exports, write_export):
    tag_list = write_export(
        "Tags||Unit;Tag;Name;Description|MW;load;Power;Gross output|%;O2;;Flue gas O2|K;X;Y;Z",
        "tags.csv",
    )
    for data in (
        read_exports(format_csv(PLANT), tag_list=tag_list),
        read_exports(tag_list, format_csv(PLANT)),
    ):
        assert_values_equal(data.values, PLANT.rename(columns={"Load": "Power"}))
        assert data.units == {"Power": "MW", "O2": "%"}
        assert data.descriptions == {"Power": "Gross output", "O2": "Flue gas O2"}
    assert list(read_rows(write_export("load,o2|1,2"), DataSettings(), data=data)) == [
        "Power",
        "O2",
    ]
    with pytest.raises(WorkbenchError, match="names none of the tags"):
        read_exports("A,B|1,2", tag_list=tag_list)


def test_extending_needs_no_old_file(write_export):
    tag_list = write_export("Tag,Name|Load,Power", "tags.csv")
    settings = DataSettings(
        files=[write_export(format_csv(PLANT[:40]), "march.csv"), write_export(COAL)],
        tag_list=tag_list,
    )
    data = read_data(settings)
    before = data.values.copy()
    added_files = [
        write_export(format_csv(PLANT[30:]), "april.csv"),
        write_export(COAL, "coal.csv"),
    ]
    expected = read_data(settings.changed(files=[*settings.files, *added_files])).values
    for path in (*settings.files, tag_list):
        path.unlink()
    extended, merged = extend_data(data, settings, settings.changed(files=added_files))
    assert_values_equal(extended.values, expected)
    assert_values_equal(data.values, before)
    assert (merged.files, merged.tag_list) == ((*settings.files, *added_files), tag_list)
    assert len(extended.sources) == 4
    moved = merged.relocate_paths(lambda path: path.parent / "moved" / path.name)
    assert {path.parent.name for path in (*moved.files, moved.tag_list)} == {"moved"}


@pytest.mark.parametrize(
    ("rows", "loads"),
    [
        ("Time,Load,O2|2026-03-02,2,1|2026-03-01,1,1|2026-03-01,1,1", [2, 1, 1]),
        (
            "Time,Load,O2|soon,2,1|2026-03-01,Bad,Bad|,3,1|2026-03-02,,|later,4,1",
            [2, np.nan, 3, np.nan, 4],
        ),
        (
            "Load,O2|Bad,Bad|1,1|,||Weird,Odd|2,1|I/O Timeout,",
            [np.nan, 1, np.nan, np.nan, 2, np.nan],
        ),
        ("Load,O2|,|1,1|,", [np.nan, 1, np.nan]),
        ("Case,Load,O2|min,1,1|mean,2,1|max,3,1", [1, 2, 3]),
        ("Case,Load|a,1|b,2|a,3|b,4", [1, 2, 3, 4]),
        ("O2;Load|3,5;480", [480]),
        ("Load|480", [480]),
        ("Load,O2|Bad,Bad", [np.nan]),
        ("Time,Load|01/02/2026 10:00,1|01/02/2026 09:00,2", [1, 2]),
        (
            "Tag,Time,Value|Load,2026-03-02,2|O2,2026-03-02,1|Load,2026-03-01,1|O2,2026-03-01,1",
            [2, 1],
        ),
    ],
)
def test_read_rows_preserves_row_order_and_count(write_export, rows, loads):
    mismatched_settings = DataSettings(
        separator="tab", header_row=7, layout="long", sheet="X", step=60
    )
    np.testing.assert_array_equal(read_rows(write_export(rows), mismatched_settings)["Load"], loads)


def test_study_settings_only_resolve_ambiguities_in_read_rows(write_export, read_exports):
    american = DataSettings(dates="month-first", decimal="comma")
    assert read_rows(write_export("Time;X|01/02/2026;1,250"), american).X.to_dict() == {
        pd.Timestamp("2026-01-02"): 1.25
    }
    assert read_rows(write_export("Time,X,Y|13/02/2026,1.250,2.5"), american).X.to_dict() == {
        pd.Timestamp("2026-02-13"): 1.25
    }
    data = read_exports("Time;X|01/13/2026;2,5")
    assert read_rows(
        write_export("Time;X|01/02/2026;1,250"), DataSettings(), data=data
    ).X.to_dict() == {pd.Timestamp("2026-01-02"): 1.25}


def test_the_next_export_takes_its_date_order_from_the_study(write_export):
    march = write_export(format_csv(PLANT, date_format="%d/%m/%Y %H:%M"), "march.csv")
    week = PLANT.shift(21, "D")
    april = write_export(format_csv(week, date_format="%d/%m/%Y %H:%M"), "april.csv")
    first = DataSettings(files=[march])
    data, _ = extend_data(read_data(first), first, DataSettings(files=[april]))
    assert_values_equal(data.values, pd.concat([PLANT, week]))


@pytest.mark.parametrize("step", [None, 120])
def test_slow_tags_fill_later_exports_after_saving(write_export, tmp_path, step):
    files = [write_export(format_csv(PLANT[:24]), "first.csv"), write_export(COAL, "coal.csv")]
    settings = DataSettings(files=files, step=step)
    save_project(Snapshot(Recipe(data=settings), read_data(settings)), tmp_path / "first.cwb")
    study = Study.open(tmp_path / "first.cwb")
    study.extend(write_export(format_csv(PLANT[24:48]), "second.csv"))
    study.extend(write_export(format_csv(PLANT[48:]), "third.csv"))
    data = study.now.data
    assert data.values["Ash"].groupby(data.values.index.day).mean().tolist() == [11.5, 12.5, 13.5]
    assert data.fingerprint == read_data(study.recipe.data).fingerprint
    assert sum("coal.csv" in note for note in data.notes) == 1
