"""Files that a naive reader would misinterpret without an error."""

import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import WorkbenchError

TIMES = pd.date_range("2026-03-14", periods=300, freq="10min", name="Time")
PLANT = pd.DataFrame(
    {"Load": 500.5 + np.arange(300) % 17, "O2": 3 + np.arange(300) % 8 / 8, "NOx": 300.5}, TIMES
)


def format_csv(frame, **options):
    return frame.to_csv(lineterminator="|", **options)


def assert_values_equal(values, expected):
    pd.testing.assert_frame_equal(values, expected, check_freq=False, check_like=True)


@pytest.mark.parametrize("form", ["%d-%b %H:%M", "%b %d %H:%M", "%d %b %H:%M:%S"])
def test_an_hour_is_not_taken_for_a_missing_year(read_exports, form):
    with pytest.raises(WorkbenchError, match="not a complete date"):
        read_exports(format_csv(PLANT, date_format=form))


@pytest.mark.parametrize("form", ["%d%b%y:%H:%M:%S", "%d %b %y %H:%M", "%Y-%m-%d %I:%M %p"])
def test_similar_formats_with_a_year_are_read(read_exports, form):
    assert_values_equal(read_exports(format_csv(PLANT, date_format=form)).values, PLANT)


def test_a_twelve_hour_clock_needs_its_am_and_pm(read_exports):
    for rows in (PLANT, PLANT[:144]):
        with pytest.raises(WorkbenchError, match="no AM or PM"):
            read_exports(format_csv(rows, date_format="%Y-%m-%d %I:%M"))
    assert_values_equal(read_exports(format_csv(PLANT[6:78])).values, PLANT[6:78])


@pytest.mark.parametrize(
    ("heading", "owners", "names", "minutes"),
    [
        ("Unit", ["Boiler 1", "Boiler 2"], ["Boiler 1", "Boiler 2"], 0),
        ("Unit", [1, 2], ["Unit 1", "Unit 2"], 0),
        ("Boiler", ["A", "B"], ["A", "B"], 5),
        ("Where", ["North", "South"], ["North", "South"], 0),
    ],
)
@pytest.mark.parametrize("in_turn", [True, False])
def test_two_boilers_in_a_long_file_stay_separate(
    read_exports, heading, owners, names, minutes, in_turn
):
    boilers = [PLANT, (PLANT + 100).shift(minutes, "min")]
    long = pd.concat(
        boiler.melt(var_name="Tag", value_name="Value", ignore_index=False).assign(
            **{heading: label}
        )
        for boiler, label in zip(boilers, owners, strict=True)
    )
    data = read_exports(format_csv(long.sort_index(kind="stable") if in_turn else long))
    for boiler, name in zip(boilers, names, strict=True):
        expected = boiler.add_prefix(f"{name} ")
        assert_values_equal(data.values[expected.columns].dropna(), expected)
    assert not data.units


def test_a_shift_column_does_not_split_a_tag(read_exports):
    long = PLANT.melt(var_name="Tag", value_name="Value", ignore_index=False)
    long["Crew"] = np.where(long.index.hour < 12, "Early", "Late")
    assert_values_equal(read_exports(format_csv(long)).values, PLANT)


def test_a_row_that_lost_a_middle_cell_gives_no_readings(read_exports):
    rows = format_csv(PLANT).split("|")
    time, load, _, nox = rows[50].split(",")
    rows[50], rows[60] = f"{time},{load},{nox}", rows[60].rpartition(",")[0]
    expected = PLANT.copy()
    expected.iloc[49], expected.iloc[59, 2] = np.nan, np.nan
    assert_values_equal(read_exports("|".join(rows)).values, expected)


def test_an_emission_monitors_letters_flag_its_readings(read_exports):
    flags = np.full(300, "N", object)
    flags[[0, 70, 71]] = ["C", "M", "Td"]
    data = read_exports(format_csv(PLANT.assign(**{"NOx Flag": flags})))
    assert_values_equal(data.values, PLANT.assign(NOx=PLANT["NOx"].where(flags == "N")))


def test_a_merged_heading_applies_to_both_subheadings(read_exports):
    rows = "|".join(f"{timestamp},3.5,4.5,280,290" for timestamp in TIMES)
    data = read_exports(f"Time,O2,,NOx,|,Left,Right,Left,Right|,%,%,ppm,ppm|{rows}")
    assert data.units == {"O2 Left": "%", "O2 Right": "%", "NOx Left": "ppm", "NOx Right": "ppm"}
