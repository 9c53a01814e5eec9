"""Unit spellings and conversions, against Pint's own definitions and published values."""

import subprocess
import sys

import numpy as np
import pint
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.tag_units import StudyUnits
from workbench.data.unit_spellings import _load_definitions, is_same_unit, parse_unit
from workbench.data.units import UnitError, find_conversion

SAME_UNITS = [
    ["°C", "℃", "DEG C", "degC", "Deg. C", "ºC", "C", "Â°C", "Grad C", "degrees Celsius", "°"],
    ["°F", "deg F", "℉", "DEGF"],
    ["t/h", "T/HR", "TPH", "tonnes per hour", "Mg/h", "t h-1", "吨/小时", "t/h coal"],
    ["klb/hr", "KLB/HR", "kpph", "k lbs/h"],
    ["mg/Nm3", "mg/Nm³", "MG/NM3", "mg/Nm^3", "mg/m3(N)", "mg Nm⁻³", "mg/Nm3 dry at 6 % O₂"],
    ["in H2O", "IN WC", "inH₂O", "in. w.c.", '"WC', "inches of water"],
    ["%", "vol%", "Vol.-%", "% v/v", "percent", "pct", "% O2", "% open", "% HHV"],
    ["MW", "MWe", "mw", "MW (gross)"],
    ["ppm", "ppmv", "ppmvd", "ppmvd @ 15% O2"],
    ["barg", "bar(g)", "bar g", "bar"],
    ["widgets/h", "Widgets / h"],
]


@pytest.mark.parametrize("spellings", SAME_UNITS, ids=lambda spellings: ascii(spellings[0]))
def test_spellings_denote_one_unit(spellings):
    assert [unit for unit in spellings if not is_same_unit(unit, spellings[0])] == []
    others = [group[0] for group in SAME_UNITS if group is not spellings]
    assert not any(is_same_unit(spellings[0], other) for other in others)


def test_every_spelling_is_unique_and_parses_to_its_unit():
    for name, (_, *spellings) in _load_definitions().items():
        assert parse_unit(name), name
        for spelling in spellings:
            assert parse_unit(spelling) == parse_unit(name), spelling


def test_conversions_agree_with_the_definitions_of_pint():
    reference = pint.UnitRegistry()
    groups = [
        {"°C": "degC", "DEG F": "degF", "K": "K", "deg R": "degR"},
        {"t/h": "t/hour", "kg/s": "kg/s", "1000 lb/hr": "klb/hour", "KLB/HR": "klb/hour"},
        {"lb/hr x 1000": "klb/hour", "10³ kg/d": "t/day", "short ton/h": "short_ton/hour"},
        {"g/min": "g/min", "MMlb/h": "Mlb/hour", "long tons/d": "long_ton/day"},
        {"kPa": "kPa", "in H2O": "inch_H2O", "mmWC": "mmH2O", "psi": "psi", "IN HG": "inHg"},
        {"MPA": "MPa", "mbar": "mbar", "kg/cm²": "kgf/cm**2", "mmHg": "mmHg", "atm": "atm"},
        {"%": "percent", "ppm": "ppm", "‰": "permille"},
        {"kJ/kWh": "kJ/kWh", "Btu/kWh": "Btu_it/kWh", "kcal/kW·h": "kcal_it/kWh"},
        {"MJ/kg": "MJ/kg", "BTU/LB": "Btu_it/lb", "GJ/t": "GJ/t"},
        {"MWth": "MW", "kW": "kW", "MMBtu/hr": "MBtu_it/hour", "Gcal/h": "Gcal_it/hour"},
        {"m3/h": "m**3/hour", "GPM": "gal/min", "kgal/min": "kgal/min", "acfm": "ft**3/min"},
        {"mm": "mm", "in": "inch", "ft": "ft"},
    ]
    for first, *others in map(list, map(dict.items, groups)):
        for other in others:
            expected = reference.Quantity(37.5, other[1]).m_as(first[1])
            converted = find_conversion(other[0], first[0]).convert_values(37.5)
            assert converted == pytest.approx(expected, rel=5e-5), other


@pytest.mark.parametrize(
    ("value", "source", "target", "label", "expected"),
    [
        (0, "psig", "psia", "", 14.69595),
        (1.01325, "bara", "kPa(g)", "", 0),
        (100, "psig", "bar", "", 6.894757),
        (18, "°F", "°C", "Air heater approach", 10),
        (18, "°F", "K", "APH_DT", 10),
        (18, "°F", "°C", "ΔT", 10),
        (18, "Δ°F", "°C", "Gas", 10),
        (18, "deg F/min", "K/min", "Gas", 10),
        (1004, "°F", "°C", "Superheat temperature", 540),
        (37.326, "scfh", "Nm3/h", "", 1),
        (1, "Nm3/h", "Sm³/h", "", 1.054915),
        (3, "万Nm3/h", "kNm3/h", "", 30),
        (24, "tons/day", "t/h", "", 1),
    ],
)
def test_plant_conversions(value, source, target, label, expected):
    converted = find_conversion(source, target, label).convert_values(value)
    assert converted == pytest.approx(expected, rel=2e-5, abs=1e-9)


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("m3/h", "Nm3/h", "normal and an actual volume"),
        ("ppm", "mg/Nm3", "depends on the gas"),
        ("% wet", "ppmvd", "wet and the other dry"),
        ("mg/Nm3 @ 3% O2", "mg/Nm3 at 6 % O2", "3 % O₂ and the other at 6"),
        ("% LHV", "% HHV", "LHV and the other HHV"),
        ("wt%", "vol%", "by mass"),
        ("MWth", "MWe", "thermal"),
        ("psid", "psia", "difference"),
        ("TPH", "kg/s", "metric"),
        ("Mlb/hr", "klb/hr", "a thousand pounds"),
        ("kJ/kWh", "%", "different quantities"),
        ("kJ/kWh", "g/kg", "different quantities"),
        ("MWh", "MW", "different quantities"),
        ("kW/h", "kWh", "different quantities"),
        ("Hz", "rpm", "different quantities"),
        ("counts", "%", '"counts" is not a known unit'),
        ("m**9**9**9", "m", "not a known unit"),
        ("1e999 kg", "kg", "not a known unit"),
        ("kg/" * 5000, "kg", "limit of 60 characters"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_inconvertible_units_are_refused_with_the_reason(source, target, reason):
    with pytest.raises(UnitError, match=reason):
        find_conversion(source, target)


FRAGMENTS = [
    "kg",
    "t",
    "h",
    "/",
    "°",
    "C",
    "F",
    "K",
    "psi",
    "g",
    "a",
    "%",
    "ppm",
    "10",
    "0",
    "^",
    "-",
    "3",
    "e",
    "(",
    ")",
    "dry",
    "abs",
    "Δ",
    "x",
    ".",
    "Nm3",
    "MW",
]
UNIT_TEXT = st.lists(st.sampled_from([*FRAGMENTS, " "]), min_size=1, max_size=5).map("".join)


@given(UNIT_TEXT, UNIT_TEXT)
def test_any_text_is_refused_or_converts_reversibly(source, target):
    try:
        conversion = find_conversion(source, target)
    except UnitError:
        return
    round_trip = conversion.compose(find_conversion(target, source))
    assert (round_trip.factor, round_trip.offset) == pytest.approx((1, 0), abs=1e-6)


def test_error_codes_are_not_converted():
    study, conversion = StudyUnits(sentinels=(-5,)), find_conversion("kg/h", "t/h")
    converted = study.convert_readings(conversion, np.array([1200, 999, -9999, -5, np.nan]))
    np.testing.assert_array_equal(converted, [1.2, 0.999, -9999, -5, np.nan])


def test_pint_is_not_loaded_for_spellings_of_one_unit():
    code = (
        "import sys; from workbench.data.units import find_conversion as find;"
        "assert not find('DEG F', 'degF', '', 'F') and not find('TPH', 't/h');"
        "assert 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
