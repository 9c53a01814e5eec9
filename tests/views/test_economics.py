"""The report's section on economics."""

from pytest import approx

from tests.fixtures.economics import PRICES
from tests.helpers import copy_study
from workbench.project.steps.economics import ECONOMICS, appraisals
from workbench.study import Study
from workbench.views import economics
from workbench.views.blocks import Table, Text


def join_section_text(snapshot):
    return " ".join(
        block.text for block in economics.build_blocks(snapshot) if isinstance(block, Text)
    )


def test_with_no_price_there_is_no_money(economics_snapshot):
    assert '"Fuel price"' in join_section_text(
        economics_snapshot
    ) and "lower heating value" in join_section_text(economics_snapshot)
    assert [
        block.title
        for block in economics.build_blocks(economics_snapshot)
        if isinstance(block, Table)
    ] == ["Every recommendation"]


def test_prices_and_hours_outdate_nothing_and_are_saved(economics_study, tmp_path):
    economics_study.edit(
        economics=PRICES, curves=economics_study.recipe.curves.changed(hours_per_year=5000)
    )
    first = appraisals(economics_study.now)[0]
    assert first.annual.money == approx(first.fuel_fraction * 100 * 5000 * 100)
    economics_study.save(tmp_path / "a.cwb")
    assert join_section_text(Study.open(tmp_path / "a.cwb").now) == join_section_text(
        economics_study.now
    )


def test_extrapolation_from_one_operating_point_is_stated(economics_study):
    economics_study.edit(economics={"source": "optimise"})
    economics_study.now.run(ECONOMICS)
    assert "extrapolated" in join_section_text(economics_study.now)


def test_a_gain_valued_as_power_is_worded_as_power(economics_snapshot):
    study = copy_study(economics_snapshot)
    typed = {"source": "typed", "saving": 20, "valued_as": "power", "power": 100, "power_price": 10}
    study.edit(economics=typed, curves=study.recipe.curves.changed(hours_per_year=1000))
    study.now.run(ECONOMICS)
    blocks = list(economics.build_blocks(study.now))
    # Four fifths of the fuel for each MWh is a quarter more power: 25 MW for 1,000 hours.
    headline = next(block.text for block in blocks if isinstance(block, Text))
    assert "more power from the same fuel, by 25.0 %, which is worth 250,000 a year" in headline
    figures = {
        row[0]: row[2] for row in next(block for block in blocks if isinstance(block, Table)).rows
    }
    assert figures["Extra power from the same fuel"] == approx(25)
    assert not any("Fuel saved" in name for name in figures)
