"""The monitor, against a simulated plant's true response."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.monitor import score_month
from workbench.monitor.action import decide_action


def test_a_departure_is_dated_blamed_and_priced(tuned_plant, departure_month):
    rows, effect, name, start = departure_month
    result = tuned_plant.check_month(rows)
    (departure,) = result.departures
    assert (departure.setpoint, departure.is_ongoing) == (name, True)
    assert departure.start == pytest.approx(start.timestamp(), abs=7200)
    assert departure.changes[0] == pytest.approx(effect["NOx"][start:].mean(), rel=0.25)
    days = result.to_daily_frame().set_index("Time")
    adherence = days[f"{name} adherence"]
    assert adherence[:12].min() > 0.9 and adherence[13:].max() < 0.1
    assert adherence.iloc[12] == pytest.approx(0.5, abs=0.05)
    assert days["NOx lost"].mean() == pytest.approx(effect["NOx"].mean(), rel=0.25)
    assert days["Efficiency lost"].mean() == pytest.approx(-effect["Efficiency"].mean(), abs=0.03)
    assert decide_action(result).kind == "restore"


def test_delivery_adds_up_and_holds_the_true_change(tuned_plant, departure_month):
    rows, effect, *_ = departure_month
    nox = tuned_plant.check_month(rows).deliveries["NOx"]
    usual = tuned_plant.simulate_days(30, 0).true
    followed = usual.copy()
    names, (issued_set,) = list(tuned_plant.revision.setpoints), tuned_plant.revision.sets
    followed[names] = issued_set.interpolate_values(usual["Load"])
    gain = (tuned_plant.compute_response(followed) - tuned_plant.compute_response(usual))["NOx"]
    assert nox.promised == pytest.approx(gain.mean(), rel=0.2)
    assert abs(nox.delivered.value - gain.mean() - effect["NOx"].mean()) < nox.delivered.margin
    assert nox.delivered.value == pytest.approx(
        nox.promised + nox.not_followed + nox.plant_change.value
    )


def test_no_false_alarm_and_a_backslide_is_priced(tuned_plant):
    scores = score_month(tuned_plant, seed=2)
    assert scores["found"] and not scores["false alarm"]
    assert scores["backslide error"] < 0.25


@pytest.mark.parametrize(("first_day", "is_recent"), [(0, False), (16, True)])
def test_a_plant_that_changes_on_its_curves_is_told_to_retune(tuned_plant, first_day, is_recent):
    rows = tuned_plant.simulate_month(4, is_disturbed=False)[0]
    rows.loc[tuned_plant.start + pd.Timedelta(days=first_day) :, "NOx"] += 50
    result = tuned_plant.check_month(rows)
    action = decide_action(result)
    assert (action.kind, action.shortfall.target) == ("retune", "NOx") and not result.departures
    assert abs(action.shortfall.change.value - 50) < action.shortfall.change.margin
    assert action.shortfall.is_recent or not is_recent


def test_a_night_shift_that_leaves_the_curve_is_one_ongoing_departure(tuned_plant):
    rows = tuned_plant.simulate_month(5, is_disturbed=False)[0][:-96]
    rows.loc[(rows.index.hour >= 22) | (rows.index.hour < 6), "Damper 2"] += 10
    result = tuned_plant.check_month(rows)
    assert [(each.setpoint, each.is_ongoing) for each in result.departures] == [("Damper 2", True)]
    by_shift = result.compute_adherence(result.label_shifts((6, 14, 22)), 3)[:, 1]
    assert by_shift == pytest.approx([1, 1, 0], abs=0.03)


def test_moves_made_for_a_stop_are_excused_but_a_later_departure_is_not(tuned_plant):
    """The first damper stands in for a mill."""
    revision = tuned_plant.revision.model_copy(
        update={
            "off_levels": {"Damper 1": 10.0},
            "sets": (tuned_plant.revision.sets[0].model_copy(update={"running": ("Damper 1",)}),),
        }
    )
    rows = tuned_plant.simulate_month(6, is_disturbed=False)[0]
    stop, departure = (tuned_plant.start + pd.Timedelta(days=days) for days in (10, 20))
    rows.loc[stop:, "Damper 1"] = 0
    rows.loc[stop:, "Damper 2"] += 15
    rows.loc[departure:, "Damper 3"] += 10
    result = tuned_plant.check_month(rows, revision)
    assert [(d.setpoint, d.start) for d in result.departures] == [
        ("Damper 3", departure.timestamp())
    ]
    assert result.is_covered.mean() == pytest.approx(1 / 3, abs=0.02)


def test_off_days_and_dead_tags_give_blanks_and_no_alarm(tuned_plant):
    rows = tuned_plant.simulate_month(7, is_disturbed=False)[0][: 4 * 288]
    rows.iloc[288:576] = 0
    result = tuned_plant.check_month(rows.assign(NOx=np.nan, **{"Damper 4": np.nan}))
    days = result.to_daily_frame().drop(columns="Time")
    assert days.pop("Damper 4 adherence").isna().all()
    assert days.notna().sum(axis=1).tolist() == [5, 0, 5, 5]
    assert decide_action(result).kind == "keep" and result.deliveries["NOx"].delivered is None
    assert decide_action(tuned_plant.check_month(rows[288:576])).kind == "no running"
    assert decide_action(tuned_plant.check_month(rows[:0])).kind == "no running"
