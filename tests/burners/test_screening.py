"""Guidance when readings are bad or missing."""

import numpy as np
import pandas as pd
import pytest

from workbench.burners.guidance import Verdict
from workbench.burners.replay import advise_latest, is_advice_stale
from workbench.project.steps.burners import BURNERS
from workbench.views.burners import messages
from workbench.views.burners.view_model import BurnerView


@pytest.mark.parametrize(
    ("tag", "corrupt", "message"),
    [
        ("Output", lambda values: np.nan, '"Output" has no reading'),
        ("BFG A1", lambda values: -9999, '"BFG A1" reads outside'),
        ("BFG flow", lambda values: 0.5 * values, "the output does not balance"),
        ("Output", lambda values: 0, "the unit is off"),
    ],
)
def test_bad_reading_is_bridged_until_the_timeout(
    mill_snapshot, mill_history, tag, corrupt, message
):
    rows, view = mill_history.true[-40:].copy(), BurnerView.from_snapshot(mill_snapshot)
    rows.loc[rows.index[-3:], tag] = corrupt(rows[tag][-3:])
    advice = advise_latest(rows[::-1], view.models, view.settings)
    assert advice.is_given[-4:].tolist() == [True, True, True, False]  # 20, 40 and 60 minutes old.
    assert "is held" in messages.describe_advice(view, advice, -2)
    assert f"Cannot advise: {message}" in messages.describe_advice(view, advice, -1)


def test_a_trip_is_not_bridged_into_advice_to_relight(mill_snapshot, mill_history):
    rows, view = mill_history.true[-40:].copy(), BurnerView.from_snapshot(mill_snapshot)
    valves = [valve.tag for valve in view.settings.boiler.valves]
    rows.loc[rows.index[-1], ["BFG flow", "COG flow", "LDG flow", *valves]] = 0
    advice = advise_latest(rows, view.models, view.settings)
    assert not advice.patterns[-1].any()
    assert "Cannot advise" in messages.describe_advice(view, advice, -1)


def test_a_frozen_meter_stops_advice_but_that_of_a_gas_that_is_off_does_not(
    mill_snapshot, mill_history
):
    view, measured = BurnerView.from_snapshot(mill_snapshot), mill_history.measured
    rows = measured[-40:].assign(**{"Seawater temperature": 11.0})
    advice = advise_latest(rows, view.models, view.settings)
    assert '"Seawater temperature" is frozen' in messages.describe_advice(view, advice, -1)
    rows = measured[measured["LDG flow"] == 0][:8].assign(**{"LDG calorific value": np.nan})
    assert advise_latest(rows, view.models, view.settings).is_given.all()


def test_agreement_count_resets_after_a_gap(mill_snapshot, mill_history):
    view = BurnerView.from_snapshot(mill_snapshot)
    switch = mill_snapshot[BURNERS].advice.verdicts == Verdict.SWITCH
    end = np.flatnonzero(pd.Series(switch).rolling(30).min() == 1)[0]
    rows = mill_history.measured.iloc[np.r_[end - 16 : end - 10, end - 6 : end]]
    verdicts = advise_latest(rows, view.models, view.settings.changed(agreeing=6)).verdicts
    assert verdicts[-6:].tolist() == [Verdict.NO_AGREEMENT] * 5 + [Verdict.SWITCH]


def test_advice_is_stale_after_one_interval_plus_the_bridge(mill_snapshot):
    advice, settings = mill_snapshot[BURNERS].advice, mill_snapshot.recipe.burners
    assert not is_advice_stale(advice, 20 + 45, settings)
    assert is_advice_stale(advice, 20 + 46, settings)
