"""Splitting a set-point's history into steps and creep."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.effects.moves import split_moves, undo_interpolation
from workbench.plants.history import apply_first_order_lag, simulate_ar1, simulate_steps

ROW_COUNT = 6000
FLAT = np.zeros(ROW_COUNT)


@given(st.integers(0, 999), st.sampled_from([0, 0.03]), st.sampled_from([1, 12]))
def test_operators_steps_are_evidence_even_in_hourly_means(seed, noise_std, rows_per_mean):
    rng = np.random.default_rng(seed)
    values = simulate_steps(rng, ROW_COUNT, 200) + rng.normal(0, noise_std, ROW_COUNT)
    values = values.reshape(-1, rows_per_mean).mean(1)
    moves = split_moves(values, FLAT[: len(values)], 12 / rows_per_mean)
    assert moves.has_steps
    assert np.diff(values - moves.creep).var() > 0.6 * np.diff(values).var()


@given(st.integers(0, 999), st.sampled_from([0.01, 3, 20]), st.sampled_from([0, 1, 12]))
def test_creep_is_not_evidence_however_smooth(seed, smoothing_rows, rows_per_hour):
    drift = simulate_ar1(np.random.default_rng(seed), ROW_COUNT, 1500)
    values = apply_first_order_lag(drift, smoothing_rows)
    assert not split_moves(values, FLAT, rows_per_hour).has_steps


def test_steps_on_top_of_a_trim_are_separated_from_it():
    rng = np.random.default_rng(0)
    steps, trim = simulate_steps(rng, ROW_COUNT, 300), simulate_ar1(rng, ROW_COUNT, 1500)
    moves = split_moves(steps + trim, FLAT, 12)
    assert moves.has_steps
    assert np.corrcoef(np.diff(moves.creep), np.diff(trim))[0, 1] > 0.8
    assert not split_moves(steps + trim, FLAT, 1).has_steps


def test_a_line_between_stored_points_becomes_a_step_at_its_end():
    stored_rows, levels = [0, 40, 100, 130], [50.0, 58.0, 45.0, 52.0]
    exported = np.interp(np.arange(131), stored_rows, levels).round(3)
    expected = np.repeat(levels, [40, 60, 30, 1])
    assert undo_interpolation(exported, FLAT[:131]) == pytest.approx(expected)
    assert undo_interpolation(expected, FLAT[:131]) == pytest.approx(expected)
