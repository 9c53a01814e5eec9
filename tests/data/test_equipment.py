"""The definition of stopped equipment, on simulated flows with known states."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.equipment import find_min_running_value, flag_off, is_on_off


def simulate_mill(off_fraction, scale=1.0):
    """Return a flow that runs at 20 to 50 times `scale`, and the rows in which it is off."""
    random = np.random.default_rng(0)
    is_off = np.arange(5000) < off_fraction * 5000
    flow = np.where(is_off, random.normal(0, 0.2, 5000), random.uniform(20, 50, 5000))
    return scale * flow, is_off


@given(st.floats(0.03, 0.95), st.floats(1e-3, 1e6))
def test_mill_state_is_recovered_in_any_unit(off_fraction, scale):
    flow, is_off = simulate_mill(off_fraction, scale)
    assert is_on_off(flow)
    assert np.array_equal(flag_off(flow), is_off)
    assert find_min_running_value(flow) == pytest.approx(20 * scale, rel=0.05)


def test_rare_stops_still_give_a_minimum_running_value():
    flow, _ = simulate_mill(0.01)
    assert not is_on_off(flow)
    assert find_min_running_value(flow) == pytest.approx(20, rel=0.05)


@pytest.mark.parametrize("bounds", [(0, 100), (-30, 30), (40, 60), (-9, -1), (0, 0)])
def test_continuous_or_constant_tag_is_not_on_off(bounds):
    values = np.linspace(*bounds, 5000)
    assert not is_on_off(values)
    assert np.isnan(find_min_running_value(values))


def test_status_tag_is_on_off_but_has_no_running_range():
    status = np.tile([0.0, 1, 1], 100)
    assert is_on_off(status)
    assert np.isnan(find_min_running_value(status))


def test_missing_readings_are_not_off():
    assert flag_off(np.array([np.nan, 0, 40])).tolist() == [False, True, False]
    assert not flag_off(np.full(3, np.nan)).any()
