"""The monthly report."""

import pytest

from workbench.views.blocks import Table, Text
from workbench.views.monitor import build_first_page, tables
from workbench.views.monitor.view_model import MonitorView


def test_the_first_page_prices_a_departure_as_the_fuel_that_it_burns(
    tuned_plant, tuned_study, departure_month
):
    rows, _, name, _ = departure_month
    view = MonitorView(tuned_plant.check_month(rows), tuned_study.recipe)
    (departure,), promise = view.result.departures, view.revision.promises["Efficiency"]
    efficiency = promise.level + promise.change
    expected = (efficiency / (efficiency + departure.changes[1]) - 1) * 50 * 100 * departure.hours
    table = tables.build_departures_table(view)
    assert table.header[-1] == "Cost (EUR)"
    assert table.rows[0][-1] == pytest.approx(expected, rel=0.005)
    blocks = build_first_page(tuned_study.now, view).blocks
    assert next(b.text for b in blocks if isinstance(b, Text)).startswith(f"Restore {name}")
    assert sum(isinstance(block, Table) for block in blocks) == 2
