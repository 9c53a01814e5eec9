"""NOx, reagent and fan power, against sums worked by hand."""

import pandas as pd
import pytest
from pytest import approx

from workbench.data.plant_data import PlantData
from workbench.data.quantities import resolve_tags
from workbench.data.tags import Tag, Tags
from workbench.economics.appraisal import appraise_gain
from workbench.economics.gains import Gain, OutputChange
from workbench.economics.settings import EconomicsSettings
from workbench.project.recipe import Recipe
from workbench.project.steps.curves import CURVES
from workbench.project.steps.economics import ECONOMICS
from workbench.project.steps.optimise import OPTIMISE, POINT
from workbench.views.economics import messages, tables

#: A tag's unit, level, change and the half-width of its interval.
NOX, FUEL = ("mg/Nm³", 400, -40, 10), ("t/h", 100, 1, 0)


def appraise_changes(changes, **settings):
    """Value `changes` over 1,000 hours."""
    tags = Tags({name: Tag(role="response", unit=unit) for name, (unit, *_) in changes.items()})
    gain = Gain(
        source="curves",
        changes={
            name: OutputChange(level=level, change=change, low=change - width, high=change + width)
            for name, (_, level, change, width) in changes.items()
        },
    )
    tags = resolve_tags(tags, PlantData(values=pd.DataFrame()))
    return appraise_gain(gain, tags, EconomicsSettings(**settings), 1000)


@pytest.mark.parametrize(
    ("unit", "settings", "expected"),
    [
        ("mg/Nm³", {"flue_gas_flow": 1e6}, 40),
        ("mg/Nm3 dry @ 6% O2", {"flue_gas_flow": 1e6}, 40),
        ("ppm", {"flue_gas_flow": 1e6}, 40 * 2.0525),
        ("kg/h", {}, 40),
        ("lb/hr", {"nox_rate": 1}, 40 * 0.45359),
        ("lb/MMBtu", {"nox_rate": 300}, 30),
        ("", {"nox_rate": 300, "realised": 50}, 15),
    ],
)
def test_nox_is_converted_to_tonnes_a_year(unit, settings, expected):
    [saving] = appraise_changes({"NOx": (unit, 400, -40, 10)}, **settings).side_savings
    assert saving.amount == approx([expected, 0.75 * expected, 1.25 * expected], rel=1e-4)


def test_no_flue_gas_flow_is_assumed():
    appraisal = appraise_changes({"NOx": NOX, "Coal flow": FUEL}, fuel_price=50)
    assert appraisal.side_savings[0].amount is None
    assert '"NOx an hour" or "Flue gas flow"' in messages.describe_missing_settings(appraisal)


def test_total_is_the_sum_of_fuel_nox_reagent_and_fan_power():
    changes = {"NOx": NOX, "Coal flow": FUEL, "Urea flow": ("kg/h", 300, -20, 0)}
    changes |= {"ID fan power": ("kW", 3000, -100, 0), "FD fan power": ("MW", 2, -0.05, 0)}
    prices = {"fuel_price": 50, "nox_price": 2000, "reagent_price": 400, "fan_price": 60}
    appraisal = appraise_changes(changes, flue_gas_flow=1e6, **prices)
    total = -50_000 + 80_000 + 8000 + 9000
    assert appraisal.annual.money == approx([total, total - 20_000, total + 20_000])
    figures = {row[0]: row[2] for row in tables.build_value_table(appraisal).rows}
    assert sum(value for name, value in figures.items() if "value of" in name) == approx(total)
    summary = messages.summarise_appraisal(appraisal, Recipe())
    for expected in ("more fuel", "less NOx, by 40.0 t a year", "a saving of 47,000 a year"):
        assert expected in summary


def test_a_cost_in_fuel_with_no_price_gives_no_total():
    appraisal = appraise_changes({"NOx": NOX, "Coal flow": FUEL}, nox_rate=400, nox_price=2000)
    assert appraisal.annual.money is None and appraisal.side_savings[0].money[0] == approx(80_000)


def test_nox_that_saves_reagent_is_not_priced_twice():
    appraisal = appraise_changes(
        {"NOx": NOX}, nox_rate=400, nox_price=2000, reagent_per_nox=0.4, reagent_price=500
    )
    assert appraisal.annual.money[0] == approx(40 * 0.4 * 500)
    assert "Fuel is not counted" in " ".join(messages.list_warnings(appraisal))


def test_a_price_with_no_usable_tag_is_reported_as_not_counted():
    changes = {"Coal flow": FUEL, "Urea flow": ("l/h", 300, -20, 0)}
    appraisal = appraise_changes(changes, fuel_price=50, reagent_price=400, fan_price=60)
    warnings = " ".join(messages.list_warnings(appraisal))
    assert appraisal.annual.money[0] == approx(-50_000)
    assert '"Urea flow" a unit that converts to t/h' in warnings
    assert "Fan power is not counted" in warnings


def test_every_gain_carries_its_setpoint_moves(economics_snapshot, special_names_snapshot):
    """A reagent flow that the advice raises must count as a cost."""
    gains = {gain.name or gain.source: gain for gain in economics_snapshot[ECONOMICS].gains}
    moves = [gains[name].changes["O2"].change for name in ("More air", "trial")]
    assert moves == approx([0.5, -0.6], abs=0.15)
    snapshot = special_names_snapshot
    gains = {gain.source: gain for gain in snapshot[ECONOMICS].gains}
    [curve_set] = snapshot[CURVES].sets
    for index, name in enumerate(snapshot[CURVES].setpoints):
        advised = snapshot[OPTIMISE].options[0].setpoints[index] - snapshot[POINT].values[name]
        assert gains["optimise"].changes[name].change == approx(advised)
        moves = (curve_set.recommended - curve_set.present)[:, index]
        assert moves.min() - 0.1 <= gains["curves"].changes[name].change <= moves.max() + 0.1
