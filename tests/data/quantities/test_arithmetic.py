"""Which percentages and sums have a meaning."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.quantities.arithmetic import compute_percent_change, find_hourly_total
from workbench.data.tags import Tag


def make_tag(unit, quantity=None):
    return Tag(role="response", unit=unit, quantity=quantity)


@pytest.mark.parametrize("unit", ["°C", "°C/h", "%/h", "%", "ppm", "mg/Nm³", "kJ/kWh", "bar", ""])
def test_a_level_has_no_sum(unit):
    assert find_hourly_total(make_tag(unit)) is None


@pytest.mark.parametrize(
    ("unit", "amount", "total_unit"),
    [("kg/h", 1, "kg"), ("MMBtu/hr", 1, "MMBtu"), ("kg/s", 3.6, "t"), ("kW", 0.001, "MWh")],
)
def test_a_rate_is_summed_in_its_own_kind_of_unit(unit, amount, total_unit):
    assert find_hourly_total(make_tag(unit)) == (pytest.approx(amount), total_unit)


@pytest.mark.parametrize(
    ("unit", "quantity"), [("°F", None), ("", "temperature"), ("% LHV", None), ("", "efficiency")]
)
def test_temperatures_and_percentages_have_no_percent_change(unit, quantity):
    assert math.isnan(compute_percent_change(make_tag(unit, quantity), 90, 1))


def test_a_level_within_its_scatter_of_zero_has_no_percent_change():
    tag = make_tag("ppm", "carbon monoxide")
    assert compute_percent_change(tag, 50, -10, std=20) == -20
    assert math.isnan(compute_percent_change(tag, 4, -3, std=16))


@given(st.floats(-1e6, 1e6), st.floats(-1e6, 1e6))
def test_no_percent_change_passes_a_hundred(level, change):
    assert not abs(compute_percent_change(make_tag("ppm"), level, change)) > 100.000001
