"""The Derived tags panel."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from workbench.data.derived.registry import CALCULATIONS


@pytest.fixture
def panel(window, study):
    window.session.set_study(study)
    return window.open_panel("Derived tags")


def test_typing_a_formula_with_completion(panel, qtbot, window):
    formula_edit, session = panel.editor.formula_edit, window.session
    qtbot.keyClicks(formula_edit, "2 * [exhaust t")
    qtbot.keyClick(formula_edit.completer.popup(), Qt.Key.Key_Return)
    assert formula_edit.toPlainText() == "2 * [Exhaust temperature]"
    qtbot.keyClicks(formula_edit, " +")
    qtbot.waitUntil(lambda: "missing at the end" in panel.error_label.text())
    qtbot.keyClicks(formula_edit, " 1")
    qtbot.waitUntil(lambda: "Typically" in panel.summary_label.text())
    expected = 2 * session.snapshot.data.values["Exhaust temperature"] + 1
    np.testing.assert_allclose(panel.chart.chart.marks[0].y, expected)
    qtbot.keyClicks(panel.name_edit, "Twice")
    panel.role_choice.setCurrentText("Response")
    panel.main_button.click()
    assert session.recipe.tags["Twice"].role == "response"
    assert panel.main_button.text() == "Save changes"
    panel.remove_button.click()
    assert not session.recipe.derived
    session.undo_edit()
    panel.tag_list.setCurrentRow(0)
    assert formula_edit.toPlainText() == "2 * [Exhaust temperature] + 1"


def choose_calculation(panel, title):
    panel.editor.calculation_choice.setCurrentText(title)
    panel.editor.calculation_choice.picked.emit()
    return panel.editor.form.fields


def test_built_in_calculation_is_entered_in_its_form(panel, qtbot, window):
    fields = choose_calculation(panel, "Efficiency, fuel gas (LHV)")
    qtbot.waitUntil(lambda: "Still to give" in panel.summary_label.text())
    entries = {"flue": "Exhaust temperature", "air": "68", "o2": "O2 setpoint", "ch4": "99,5"}
    for name, text in entries.items():
        fields[name].value_choice.setCurrentText(text)
    fields["air"].unit_choice.setCurrentText("°F")
    choose_calculation(panel, "Efficiency, fuel gas (HHV)")
    qtbot.waitUntil(panel.loss_table.isVisible)
    qtbot.keyClicks(panel.name_edit, "Boiler")
    panel.main_button.click()
    recipe = window.session.recipe
    assert recipe.tags["Boiler"].unit == "% HHV"
    assert recipe.derived["Boiler"].formula == (
        "gas_efficiency_hhv(flue = [Exhaust temperature], air = from_fahrenheit(68), "
        "o2 = [O2 setpoint], ch4 = 99.5)"
    )
    panel.new_button.click()
    assert panel.editor.form is None
    panel.tag_list.setCurrentRow(0)
    air = panel.editor.form.fields["air"]
    assert (air.value_choice.currentText(), air.unit_choice.currentText()) == ("68", "°F")


def test_every_form_fits_a_laptop(panel, window, qtbot):
    for function in CALCULATIONS:
        assert len(choose_calculation(panel, function.title)) == len(function.parameters)
        qtbot.wait(1)
        assert window.size().toTuple() == (1366, 728)


@pytest.mark.parametrize(
    ("title", "fuel", "expected"),
    [
        ("Efficiency, fuel gas (HHV)", "Natural gas", "ch4 = 94, c2h6 = 3.2"),
        ("Efficiency, solid or liquid fuel (LHV)", "Light fuel oil", "lhv = 4"),
    ],
)
def test_a_typical_fuel_fills_the_analysis(panel, qtbot, title, fuel, expected):
    fields = choose_calculation(panel, title)
    for name, text in {"flue": "Exhaust temperature", "air": "20", "o2": "3"}.items():
        fields[name].value_choice.setCurrentText(text)
    qtbot.waitUntil(lambda: "to give: a typical fuel or" in panel.summary_label.text())
    choice = panel.editor.form.fuel_choice
    choice.setCurrentText(fuel)
    choice.picked.emit()
    assert choice.currentText() == fuel and expected in panel.editor.get_formula()
    qtbot.waitUntil(panel.loss_table.isVisible)
    list(fields.values())[-1].value_choice.setCurrentText("1")
    assert choice.currentIndex() == -1
