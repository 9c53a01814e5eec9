"""Appraisal arithmetic, against published figures and worked examples."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import brentq

from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tags
from workbench.data.tags import Tag, Tags
from workbench.economics.appraisal import appraise_gain, rank_appraisals, select_headline_appraisals
from workbench.economics.finance import compute_cash_flows, compute_irr, compute_payback
from workbench.economics.fuel import suggest_fuel_metric
from workbench.economics.gains import Gain, OutputChange
from workbench.economics.settings import EconomicsSettings
from workbench.project.recipe import Recipe
from workbench.views.economics import messages, tables

PAPER = {"investment": 147_400, "years": 15, "discount_rate": 9.8, "tax_rate": 27.5}


def appraise_typed(hours=8000, **overrides):
    return appraise_gain(Gain(source="typed"), Tags(), EconomicsSettings(**overrides), hours)


def make_tags(name, role, unit):
    return resolve_tags(Tags({name: Tag(role=role, unit=unit)}), PlantData(values=pd.DataFrame()))


def appraise_measured(name, unit, level, change, half_width=0.0, source="optimise", **overrides):
    output_change = OutputChange(
        level=level, change=change, low=change - half_width, high=change + half_width
    )
    tags = make_tags(name, "target", unit)
    gain = Gain(source=source, changes={name: output_change})
    return appraise_gain(gain, tags, EconomicsSettings(**overrides), 1000)


def test_the_papers_npv_and_irr_are_before_tax():
    appraisal = appraise_typed(saving=89_600, saving_in="money", **PAPER)
    assert appraisal.before_tax[0].npv == approx(542_000, abs=50)
    assert appraisal.before_tax[0].irr == approx(0.607, abs=5e-4)
    assert appraisal.before_tax[0].payback == approx(147.4 / 89.6)
    yearly = 89_600 * 0.725 + 0.275 * 147_400 / 15
    assert appraisal.after_tax[0].npv == approx(yearly * (1 - 1.098**-15) / 0.098 - 147_400)


def test_the_papers_heat_rate_gives_its_power_and_money():
    overrides = {"saving": 58.3, "saving_in": "heat rate", "saving_from": 2441.0}
    overrides |= {"valued_as": "power", "power": 562_418 / 8760, "power_price": 130}
    assert appraise_typed(8760, **overrides).annual.amount[0] / 8.76 == approx(1570, abs=1)
    assert appraise_typed(8760, **overrides, realised=5).annual.money[0] == approx(89_396, rel=1e-3)


def test_points_are_not_per_cent():
    assert appraise_typed(saving=1, saving_in="points", saving_from=80).fuel_fraction[0] == approx(
        1 / 81
    )
    assert appraise_typed(saving=1).fuel_fraction[0] == approx(0.01)
    by_efficiency = appraise_measured(
        "Efficiency", "%", 86000 / 2441, 86000 / 2382.7 - 86000 / 2441
    )
    assert by_efficiency.fuel_fraction[0] == approx(58.3 / 2441)
    assert appraise_measured("Heat rate", "kcal/kWh", 2441, -58.3).fuel_fraction[0] == approx(
        58.3 / 2441
    )


def test_interval_propagates_to_money():
    appraisal = appraise_measured(
        "Coal flow", "t/h", 100, -2, 1, fuel_price=50, fuel_co2=2, co2_price=10
    )
    assert appraisal.annual.amount == approx([2000, 1000, 3000])
    assert appraisal.annual.co2 == approx([4000, 2000, 6000])
    assert appraisal.annual.money == approx([140_000, 70_000, 210_000])


def test_a_flow_is_priced_only_if_it_converts_to_the_fuel_unit():
    assert appraise_measured("Coal flow", "kg/s", 30, -0.3).annual.hourly_amount == approx(108)
    appraisal = appraise_measured("Coal flow", "m3/h", 30, -0.3, fuel_price=50)
    assert appraisal.annual.money is None
    assert '"Fuel use an hour"' in messages.describe_missing_settings(appraisal)
    assert (
        appraise_measured("Coal flow", "kg/s", 30, -0.3, fuel_unit="kg").annual.hourly_amount
        == 108_000
    )


def test_heating_value_bases_are_converted():
    rate = ("Heat rate", "kJ/kWh LHV", 9000, -90)
    overrides = {"fuel_unit": "GJ", "power": 100, "fuel_price": 10}
    same = appraise_measured(*rate, **overrides).annual
    assert (same.unit, same.amount[0]) == ("GJ LHV", approx(9000))
    unknown = appraise_measured(*rate, **overrides, price_basis="HHV").annual
    assert unknown.money is None and "hhv_over_lhv" in unknown.missing_settings
    sold = appraise_measured(*rate, **overrides, price_basis="HHV", hhv_over_lhv=1.11).annual
    assert (sold.unit, sold.money[0]) == ("GJ HHV", approx(99_900))


def test_loss_is_reported_as_a_cost():
    appraisal = appraise_measured(
        "Efficiency", "%", 91, -1, 0.5, fuel_use=90, fuel_price=100, **PAPER
    )
    assert appraisal.annual.money[0] == approx(-100_000)
    assert appraisal.annual.money[1] < appraisal.annual.money[0] < appraisal.annual.money[2] < 0
    assert (
        "more fuel" in (message := messages.summarise_appraisal(appraisal, Recipe()))
        and "cost of 100,000" in message
    )
    rows = {row[0]: row[2] for row in tables.build_value_table(appraisal).rows}
    assert (rows["IRR after tax"], rows["Payback before tax"]) == ("none", "not in its life")
    assert rows["NPV after tax"] < -147_400


def test_loss_names_the_improved_target():
    tags = {"NOx": {"role": "target"}, "Efficiency": {"role": "target", "goal": "maximise"}}
    recipe = Recipe.parse({"tags": tags}).resolve_tags(PlantData(values=pd.DataFrame()))
    changes = {
        "NOx": OutputChange(level=300, change=-30, low=-40, high=-20),
        "Efficiency": OutputChange(level=91, change=-1, low=-1.5, high=-0.5),
    }
    appraisal = appraise_gain(
        Gain(source="curves", changes=changes), recipe.tags, recipe.economics, 8000
    )
    assert messages.summarise_appraisal(appraisal, recipe).endswith(
        "In return, NOx changes by -30."
    )


def test_irr_and_payback_edge_cases():
    assert math.isnan(compute_irr(np.array([0.0, 5, 5])))
    assert math.isnan(compute_irr(np.array([-100.0, 230, -132])))  # Both 10 % and 20 % are roots.
    assert math.isnan(compute_irr(np.array([-100.0, 0, 0])))
    assert compute_irr(np.array([-100.0, 50])) == approx(-0.5)
    assert compute_irr(np.array([-1e-3, *[1e15] * 60])) == np.inf
    free = appraise_typed(saving=5, saving_in="money", investment=0)
    rows = {row[0]: row[2] for row in tables.build_value_table(free).rows}
    assert (rows["IRR before tax"], rows["Payback before tax"]) == ("no investment", 0)
    assert compute_payback(np.array([-10.0, 20, -15, 10])) == 2.5


@given(st.floats(1, 1e9), st.floats(0.01, 20), st.integers(1, 60), st.integers(1, 100))
def test_irr_matches_scipy_and_all_is_written_off(investment, ratio, years, span):
    settings = EconomicsSettings(
        investment=investment, years=years, depreciation_years=span, tax_rate=30
    )
    before, after = (
        compute_cash_flows(investment * ratio, settings, taxed) for taxed in (False, True)
    )
    assert after.sum() == approx(0.7 * before.sum(), abs=1e-9 * investment)
    truth = brentq(lambda rate: np.polyval(after[::-1], 1 / (1 + rate)), -0.995, 100)
    assert compute_irr(after) == approx(truth, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "unit", "measure"),
    [
        ("BoilerEfficiency", "% HHV", "efficiency"),
        ("BLR_EFF", "%", "efficiency"),
        ("U3.NHR", "Btu/kWh", "heat rate"),
        ("Total coal", "t/h", "fuel flow"),
        ("DeNOx efficiency", "%", None),
        ("Efficiency loss", "%", None),
        ("Efficiency", "% by flue gas losses", "efficiency"),
        ("Flue gas flow", "Nm³/h", None),
        ("Mill A coal flow", "t/h", None),
        ("NOx", "g/kWh", None),
    ],
)
def test_the_fuel_tag_is_suggested(name, unit, measure):
    metric = suggest_fuel_metric(make_tags(name, "response", unit))
    assert (metric and metric.measure) == measure


@pytest.mark.parametrize(
    ("overrides", "hint"),
    [
        ({}, "Saving"),
        ({"saving": 1, "saving_in": "points"}, "Starting from"),
        ({"saving": 1, "saving_in": "points", "saving_from": 0.9}, "per cent"),
        ({"saving": 100}, "above zero"),
    ],
)
def test_invalid_typed_saving_is_explained(overrides, hint):
    assert hint in appraise_typed(**overrides).error_message


def test_trial_ranks_first_only_if_significant():
    curves = appraise_measured("Efficiency", "%", 90, 0.5, 0.1, "curves")
    loss, inconclusive = (
        appraise_measured("Efficiency", "%", 90, -0.2, half_width, "trial")
        for half_width in (0.1, 0.3)
    )
    assert rank_appraisals([curves, loss])[0] is loss
    assert rank_appraisals([inconclusive, curves])[0] is curves
    assert messages.list_warnings(inconclusive)[0].startswith("Not proven")


@pytest.mark.parametrize(
    ("half_width", "expected"), [(0.1, None), (0.3, "spans zero"), (math.nan, "no interval")]
)
def test_unproven_reason_follows_the_interval(half_width, expected):
    assert appraise_measured("Efficiency", "%", 90, 0.2, half_width).unproven_reason == expected
    assert appraise_typed(saving=1).unproven_reason is None


def test_advice_is_in_the_headline_only_if_actionable():
    curves, advice = (
        appraise_measured("Efficiency", "%", 90, 0.5, 0.1, source)
        for source in ("curves", "optimise")
    )
    for is_actionable, expected in ((True, ["curves", "optimise"]), (False, ["curves"])):
        selected = select_headline_appraisals([curves, advice], is_actionable)
        assert [appraisal.gain.source for appraisal in selected] == expected
    assert not select_headline_appraisals([advice, curves], False)
