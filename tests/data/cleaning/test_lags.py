"""Lag estimation and compensation on simulated plants with known dead times."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.cleaning import MaskReason
from workbench.plants.history import (
    apply_first_order_lag,
    make_timestamps,
    simulate_ar1,
    simulate_steps,
)

ROW_COUNT = 3000


def simulate_plant(seed, minutes=5):
    """Thirty dampers, each of which moves the output by less than its noise."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {f"D{index}": simulate_steps(random, ROW_COUNT, 60) for index in range(30)}
    )
    table["Load"] = np.sin(np.arange(ROW_COUNT) * minutes * np.pi / 720)
    effect = table.to_numpy() @ [*random.normal(0, 0.1, 30), 1] + 0.3 * simulate_ar1(
        random, ROW_COUNT, 900
    )
    table.index = make_timestamps(ROW_COUNT, minutes)
    roles = dict.fromkeys(table, "adjustable") | {"NOx": "target"}
    return table, roles, effect, random.normal(0, 0.12, ROW_COUNT)


def delay_values(values, rows):
    return values[np.maximum(np.arange(len(values)) - rows, 0)]


@given(st.integers(0, 999), st.integers(0, 20), st.sampled_from([1, 5, 10]))
def test_dead_time_is_estimated(clean_table, seed, lag, minutes):
    table, roles, effect, noise = simulate_plant(seed, minutes)
    cleaned = clean_table(table.assign(NOx=delay_values(effect, lag) + noise), roles)
    assert cleaned.lag_rows["NOx"] == lag
    assert cleaned.lags["NOx"].estimated_minutes == lag * minutes
    assert (cleaned.values["NOx"] - effect).std() < 0.13


def test_a_slow_analyser_is_shifted_to_half_its_response(clean_table):
    table, roles, effect, noise = simulate_plant(1)
    cleaned = clean_table(
        table.assign(NOx=apply_first_order_lag(delay_values(effect, 3), 3) + noise), roles
    )
    assert cleaned.lag_rows["NOx"] in (4, 5)


@pytest.mark.parametrize("seed", range(5))
def test_no_spurious_lag_is_estimated(clean_table, seed):
    table, roles, effect, noise = simulate_plant(seed)
    table["NOx"] = effect + np.roll(table["Load"], 20) + noise  # A later daily swing, unmeasured.
    table["Alone"] = simulate_ar1(np.random.default_rng(seed + 9), ROW_COUNT, 30)
    cleaned = clean_table(table, roles | {"Alone": "response"})
    assert cleaned.lag_rows == {"NOx": 0, "Alone": 0}
    assert cleaned.lags["Alone"].source == "not identifiable"


def test_the_shift_is_by_time_and_never_crosses_a_gap(clean_table):
    table, roles, effect, noise = simulate_plant(2)
    complete = table.assign(NOx=delay_values(effect, 3) + noise)
    cleaned = clean_table(complete.drop(complete.index[1000:1100]), roles)
    expected = complete["NOx"].shift(-3).drop(complete.index[1000:1100])
    expected.iloc[997:1000] = np.nan
    pd.testing.assert_series_equal(cleaned.values["NOx"], expected)
    assert [(loss.reason, loss.row_count) for loss in cleaned.losses] == [(MaskReason.LAG, 6)]


def test_skipped_rows_and_lower_sampling_rate_lose_no_rows(clean_table):
    table, roles, effect, noise = simulate_plant(3)
    complete = table.assign(NOx=delay_values(effect, 2) + noise)
    kept = [index for index in range(2400) if index % 7] + list(range(2400, ROW_COUNT, 6))
    cleaned = clean_table(complete.iloc[kept], roles)
    assert cleaned.lag_rows["NOx"] == 2
    assert cleaned.values["NOx"].isna().sum() <= 3


def test_lag_is_in_rows_without_timestamps(clean_table):
    table, roles, effect, noise = simulate_plant(4)
    table = table.assign(NOx=delay_values(effect, 4) + noise).reset_index(drop=True)
    assert clean_table(table, roles).lags["NOx"].minutes == 4


def test_a_lag_can_be_set_or_turned_off(clean_table):
    table, roles, effect, noise = simulate_plant(5)
    table["NOx"] = delay_values(effect, 4) + noise
    manual = clean_table(table, roles, lags={"NOx": 10})
    assert (manual.lags["NOx"].estimated_minutes, manual.lag_rows["NOx"]) == (20, 2)
    assert manual.values["NOx"].equals(table["NOx"].shift(-2))
    assert clean_table(table, roles, find_lags=False).values["NOx"].equals(table["NOx"])
