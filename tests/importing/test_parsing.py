"""Timestamps and numbers in the spellings that exports use."""

import numpy as np
import pandas as pd
import pytest

TIMES = [f"2026-03-13 {hour}:00" for hour in (18, 19, 20)]


@pytest.mark.parametrize(
    "timestamp",
    [
        *("2026-03-13T18:00:00Z", "2026-03-13T18:00:00.000+01:00", "2026-03-13 18:00:00 CET"),
        *("2026-03-13 18:00:00.0000000 -05:00", "2026-03-13-18.00.00", "2026.03.13 18:00"),
        *("13/03/2026 6:00 pm", "3/13/2026 06:00:00 PM", "3/13/2026, 6 PM", "13.03.26 18:00"),
        *(
            "13-Mar-26 18:00",
            "13MAR2026:18:00:00",
            "13-MAR-26 06.00.00.000000 PM",
            "13.3.2026 18.00",
        ),
        *(
            "March 13th, 2026 6:00 p.m.",
            "Fri, 13 Mar 2026 18:00:00 GMT",
            "Fri Mar 13 18:00:00 2026",
        ),
        *("13. März 2026 18:00 Uhr", "13-Mrz-26 18:00", "13 mars 2026 18h00", "13-mrt-2026 18:00"),
        *("13 de marzo de 2026 18:00", "13/março/2026 18:00", "13 marca 2026 18:00"),
        *("Freitag, 13. März 2026 18:00", "13 марта 2026 г. 18:00", "18:00:00 13/03/2026"),
        *("2026年3月13日 18时00分00秒", "2026/3/13 下午6:00:00", "2026-03-13 오후 6:00:00"),
        *("2026. 3. 13. 18:00", "20260313T180000", "20260313 18:00", "20260313180000"),
        *("202603131800", "1773424800", "1773424800000", "1773424800000000000", "46094,75"),
        *("3/13/2026 6:00:00\u202fPM", "  13/03/2026   18:00:00,000", "'2026-03-13 18:00"),
        *("2026-Mar-13 18:00", "2026-03-13 18:00:00:000", "13/03/2026 18:00 - 19:00"),
    ],
)
def test_timestamp_formats(read_exports, timestamp):
    assert list(read_exports(f"Time;Load|{timestamp};480.5").values.index) == [
        pd.Timestamp(TIMES[0])
    ]


@pytest.mark.parametrize(
    "months",
    [
        "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "jan fev mar abr mai jun jul ago set out nov dez",
        "jan feb mrt apr mei jun jul aug sep okt nov dec",
        "sty lut mar kwi maj cze lip sie wrz paź lis gru",
        "янв фев мар апр май июн июл авг сен окт ноя дек",
    ],
)
def test_month_names(read_exports, months):
    rows = (f"05-{month}-26 12:00;{index}" for index, month in enumerate(months.split(), 1))
    values = read_exports("|".join(["Time;Month number", *rows])).values
    assert list(values.index.month) == list(values["Month number"]) == list(range(1, 13))


def test_midnight_and_noon(read_exports):
    timestamps = ("3/13/2026 12:05 AM", "3/13/2026 12:05 PM", "3/13/2026 24:00")
    index = read_exports(
        "|".join(["Time,Load", *(f"{time},1" for time in timestamps)])
    ).values.index
    assert list(index.strftime("%d %H:%M")) == ["13 00:05", "13 12:05", "14 00:00"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("1.584,5;1.584;3", [1584.5, 1584, 3]),
        ("1,584.5;1,584;-.5", [1584.5, 1584, -0.5]),
        ("1 584,5;1\u00a0584;1,5E-02", [1584.5, 1584, 0.015]),
        ("1'584.5;+2.;12,34,567", [1584.5, 2, 1234567]),
        ("0,125;1,250;2", [0.125, 1.25, 2]),
        ("1.250.000;1.250;2", [1250000, 1250, 2]),
        ("−3.5;４８０;3,5", [-3.5, 480, 3.5]),
        ("1.5;inf;1e999", [1.5, np.nan, np.nan]),
        ("1.5;OFF;2.5", [1.5, np.nan, 2.5]),
        ("1.5;Error 5;<0.5", [1.5, np.nan, np.nan]),
        ("ON;off;Bad Input", [1, 0, np.nan]),
        ("TRUE;0;1", [1, 0, 1]),
        ("Running;Running;Stopped", [1, 1, 0]),
    ],
)
def test_numbers(read_exports, cells, numbers):
    rows = (f"{time};{cell}" for time, cell in zip(TIMES, cells.split(";"), strict=True))
    np.testing.assert_array_equal(read_exports("|".join(["Time;X", *rows])).values["X"], numbers)
