"""The trial check, against simulated trials with a known change."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from tests.fixtures.trial import TRIAL_TAGS, build_trial_settings, simulate_trial
from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT
from workbench.data.cleaning import CleanedData
from workbench.data.period import Period
from workbench.plants.history import make_timestamps, simulate_ar1
from workbench.trial.check import check_trial
from workbench.trial.differences import compare_setpoints
from workbench.trial.periods import find_block_starts, label_sides
from workbench.trial.result import AFTER, BEFORE
from workbench.trial.weaknesses import find_weaknesses

HALVES = build_trial_settings([(1, 1000)], [(1001, 2000)])


def run_check(values, trial=HALVES):
    return check_trial(CleanedData(values=values), TRIAL_TAGS, trial)


def test_gain_confounded_with_load_is_found_with_the_changed_setpoint():
    trial = run_check(simulate_trial(change=-10, load_shift=70))
    nox = trial.changes["NOx"]
    assert nox.after > nox.before
    assert nox.is_significant and -14 < nox.low < -10 < nox.high < -6
    assert trial.changed_setpoints == ["Air"]
    assert trial.setpoint_changes["Air"].change == pytest.approx(2, abs=0.1)


def test_false_positive_rate_is_controlled_under_autocorrelation():
    false_positives, t_test_false_positives = 0, 0
    for seed in range(60):
        values = simulate_trial(seed).assign(
            Load=1.0, NOx=simulate_ar1(np.random.default_rng(seed), 2000, 19.5)
        )
        false_positives += run_check(values).changes["NOx"].is_significant
        t_test_false_positives += (
            ttest_ind(values["NOx"][:1000], values["NOx"][1000:]).pvalue < 0.05
        )
    assert false_positives <= 6 and t_test_false_positives >= 36


def test_slow_drift_is_not_taken_for_a_change():
    trial = build_trial_settings([(8001, 9000)], [(9001, 10_000)])
    results = [
        run_check(simulate_trial(seed, time_constant=2000, rows=10_000), trial)
        for seed in range(20)
    ]
    assert sum(trial_result.changes["NOx"].is_significant for trial_result in results) <= 3


def test_alternating_periods_narrow_the_interval_under_drift():
    values = simulate_trial(time_constant=2000)
    spans = [(start + 1, start + 100) for start in range(0, 2000, 100)]
    on_off = run_check(values, build_trial_settings(spans[::2], spans[1::2])).changes["NOx"]
    once = run_check(values).changes["NOx"]
    assert on_off.high - on_off.low < (once.high - once.low) / 3


@settings(max_examples=8)
@given(st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_interval_is_scale_and_shift_equivariant(scale, change):
    baseline, values = run_check(simulate_trial()).changes["NOx"], simulate_trial(change=change)
    other = run_check(values * scale).changes["NOx"]
    assert other.low / scale == pytest.approx(baseline.low + change, abs=0.01)
    assert other.high / scale == pytest.approx(baseline.high + change, abs=0.01)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3000)), max_size=8))
def test_blocks_are_few_and_never_mix_sides(segments):
    sides = np.repeat(*np.array([(1, 12), *segments, (2, 12)]).T)
    starts = find_block_starts(np.arange(len(sides), dtype=float), sides, 1.0)
    assert len(starts) < 230 and starts[0] == 0
    assert set(np.flatnonzero(np.diff(sides)) + 1) <= set(starts)


def test_disjoint_loads_are_inconclusive_unless_history_spans_them():
    values = simulate_trial(change=-50, load_shift=600)
    nox = run_check(values).changes["NOx"]
    assert not nox.is_significant and "different Load" in nox.warning
    history = simulate_trial(1, load_shift=600, rows=3000)
    joined = pd.concat([history, values], ignore_index=True)
    trial = run_check(joined, build_trial_settings([(3001, 4000)], [(4001, 5000)]))
    assert trial.changes["NOx"].is_significant and trial.conditions["Load"].overlap == 0
    assert trial.changes["NOx"].change == pytest.approx(-50, abs=5)


def test_constant_noise_free_and_missing_outputs():
    values = simulate_trial(load_shift=30)
    for exact in (0.0, 0.1, 3 * values["Load"]):
        assert not run_check(values.assign(NOx=exact)).changes["NOx"].is_significant
    values["CO"] = values["NOx"].where(values.index < 1000)
    trial = check_trial(
        CleanedData(values=values), TRIAL_TAGS.changed("CO", role="response"), HALVES
    )
    assert not trial.changes["CO"].is_significant and "12 rows" in trial.changes["CO"].warning


def test_duplicate_and_irregular_timestamps():
    values = simulate_trial(change=-20).iloc[940:1060]
    minutes = np.sort(np.random.default_rng(0).integers(0, 60, 60))
    values.index = make_timestamps(120, 1)[np.concatenate([minutes, minutes + 60])]
    trial = build_trial_settings(
        [("2026-01-05", "2026-01-05 00:59")], [("2026-01-05 01:00", "2026-01-05")]
    )
    nox = run_check(values, trial).changes["NOx"]
    assert nox.low < -20 < nox.high


def test_interval_widens_if_periods_are_noisier_than_history():
    values = simulate_trial(rows=8000).assign(Load=1.0)
    std = np.where(values.index < 6000, 1, 10)
    values["NOx"] = std * np.random.default_rng(0).normal(size=8000)
    nox = run_check(values, build_trial_settings([(6001, 7000)], [(7001, 8000)])).changes["NOx"]
    assert (nox.high - nox.low) / 2 > 0.9 * 1.96 * 10 * np.sqrt(2 / 1000)


def test_setpoint_outside_the_trial_can_be_adjusted_for():
    values = simulate_trial()
    values["Tilt"] = np.random.default_rng(3).normal(size=20).repeat(100) + (values.index >= 1000)
    values["NOx"] += 20 * values["Tilt"]
    nox = run_check(values, HALVES.changed(also_equal=("Tilt",))).changes["NOx"]
    assert -4 < nox.low < 0 < nox.high < 4


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ([(1, 100)], [], 'no "after" period'),
        ([(1, 100)], [(90, 200)], "rows 1 to 100 and rows 90 to 200 overlap"),
        ([(1, 100)], [(101, 105)], "5 usable rows"),
        ([(1, 100)], [(5000, 6000)], "runs from row 1 to row 2,000"),
        ([(100, 1)], [(101, 200)], "Swap"),
        ([(1, 100)], [("2026-01-01", "2026-01-02")], "needs row numbers"),
    ],
)
def test_bad_periods_are_explained(before, after, message):
    with pytest.raises(WorkbenchError, match=message):
        run_check(simulate_trial(), build_trial_settings(before, after))


def test_dates_cover_whole_days_and_periods_may_be_adjacent():
    assert Period(start=date(2026, 1, 5), end=date(2026, 1, 5)).end.hour == 23
    trial = build_trial_settings(
        [("2026-01-05", "2026-01-06 00:00")], [("2026-01-06", "2026-01-07")]
    )
    assert list(np.bincount(label_sides(make_timestamps(96, 60), trial))) == [24, 24, 48]


def test_weaknesses_of_the_design_are_found():
    values = simulate_trial()
    assert find_weaknesses(run_check(values), HALVES) == ["unknown drift"]
    alternating = build_trial_settings([(1, 200), (401, 600)], [(201, 400), (601, 800)])
    trial = run_check(values[:800].assign(Air=50.0), alternating)
    assert find_weaknesses(trial, alternating) == ["no set-point change"]
    assert "poor overlap" in find_weaknesses(run_check(simulate_trial(load_shift=600)), HALVES)


@pytest.mark.parametrize("load_shift", [0.5, 1, 2, 3])
def test_a_noise_free_setpoint_that_only_follows_load_has_not_differed(load_shift):
    sides = np.repeat([BEFORE, AFTER], 1000)
    load = 450 + 50 * (np.random.default_rng(0).normal(size=2000) + load_shift * (sides == AFTER))
    bent = np.interp(load, [300, 430, 520, 700], [30, 35, 60, 62])
    setpoints = pd.DataFrame(
        {"line": load / 10, "bent": bent, "moved": bent + 2 * (sides == AFTER)}
    )
    changes = compare_setpoints(setpoints, pd.DataFrame({"Load": load}), sides, SILENT)
    assert [name for name, change in changes.items() if change.is_significant] == ["moved"]
    assert changes["moved"].change == pytest.approx(2, abs=0.2)
