"""The What-if panel, driven as a user would."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QInputDialog

from workbench.project.steps.optimise import OPTIMISE
from workbench.project.steps.whatif import evaluate_what_if

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(window, whatif_study, qtbot):
    window.session.set_study(whatif_study)
    panel = window.open_panel("What-if")
    qtbot.waitUntil(lambda: len(panel.slider_page.rows) > 4)
    return panel


def find_slider_row(panel, name):
    panel.slider_page.search.setText(name.lower())
    return next(
        row
        for row in panel.slider_page.rows
        if row.isVisible() and panel.case.input_names[row.input_index] == name
    )


def get_input_value(panel, name):
    return panel.case.inputs[panel.case.input_names.index(name)]


def type_value(qtbot, panel, name, text):
    field = find_slider_row(panel, name).value_edit
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)


def test_dragging_updates_the_outcome_and_leaves_undo_alone(panel, whatif_study, qtbot):
    row, seen = find_slider_row(panel, "Damper 1"), set()
    slider = row.slider
    grip = QPoint(int(slider.width() * slider.value() / slider.maximum()), slider.height() // 2)
    qtbot.mousePress(slider, LEFT, pos=grip)
    for pixels in (10, 20, 30):
        qtbot.mouseMove(slider, grip + QPoint(pixels, 0))
        seen.add(panel.readout.cards.lines[0][1])
    qtbot.mouseRelease(slider, LEFT, pos=grip + QPoint(30, 0))
    value = get_input_value(panel, "Damper 1")
    assert len(seen) == 3
    assert value == round(value) == float(row.value_edit.text())
    nox = evaluate_what_if(whatif_study.now, {"Damper 1": value}).predicted["NOx"]
    assert panel.readout.cards.lines[0][:2] == ("NOx", f"{nox:.1f} mg/Nm³")
    assert not whatif_study.can_undo
    row.reset_button.click()
    assert not panel.case.is_changed.any()
    qtbot.mouseClick(row.strip, LEFT, pos=QPoint(0, 10))
    assert get_input_value(panel, "Damper 1") == pytest.approx(row.strip.curves.x[0], abs=1)
    assert row.strip.format_readout(40).startswith("Damper 1 at ")


def test_typed_values_warnings_and_reset(panel, window, qtbot):
    type_value(qtbot, panel, "Damper 3", "95,5")
    assert get_input_value(panel, "Damper 3") == 95.5
    assert "unlike anything recorded" in panel.headline.text()
    assert "above its maximum of 90" in panel.readout.violations.text()
    assert "The total of" in panel.readout.violations.text()
    type_value(qtbot, panel, "Damper 3", "wide")
    assert window.status_bar.error_label.text().startswith('Damper 3: "wide" is not a number')
    assert find_slider_row(panel, "Damper 3").value_edit.text() == "95.5"
    type_value(qtbot, panel, "Damper 3", "-9e11")
    assert not panel.grab().isNull()
    panel.reset_button.click()
    assert not panel.readout.violations.isVisible()
    panel.balance_checkbox.click()
    type_value(qtbot, panel, "Damper 3", "55")
    assert panel.case.is_changed.sum() == 3
    assert "total" not in panel.readout.violations.text()


def test_setpoints_follow_the_load_unless_disabled(panel, qtbot):
    type_value(qtbot, panel, "Load", "190")
    assert panel.case.is_changed.sum() > 1
    panel.reset_button.click()
    panel.follow_checkbox.click()
    type_value(qtbot, panel, "Load", "190")
    panel.slider_page.search.clear()
    panel.slider_page.filter_choice.setCurrentText("Changed")
    panel.slider_page.filter_choice.picked.emit()
    assert [row.name.text() for row in panel.slider_page.rows if row.isVisible()] == [
        "Load (condition)"
    ]


def test_an_unidentifiable_setpoint_shows_a_message_instead_of_a_curve(panel, qtbot):
    panel.slider_page.scroll_bar.setValue(panel.slider_page.scroll_bar.maximum())
    assert "Effect unknown" in panel.slider_page.rows[-1].untested_label.text()
    row = find_slider_row(panel, "Stuck vane")
    assert not row.strip.isVisible()
    assert "Never moved" in row.untested_label.text()
    qtbot.keyClick(row.slider, Qt.Key.Key_PageUp)
    assert "unknown" in panel.readout.cards.lines[0][3]


def test_starting_from_the_recommendation(panel, whatif_study, wait_for_jobs):
    panel.recommendation_button.click()
    wait_for_jobs()
    advice = whatif_study.now[OPTIMISE].options[0]
    assert np.array_equal(panel.case.inputs[panel.case.condition_count :], advice.setpoints)
    assert panel.readout.cards.lines[0][3].startswith(f"{advice.change[0]:+.1f} (")
    assert not panel.readout.violations.isVisible()


def test_a_click_on_the_map_moves_the_case(panel, wait_for_jobs):
    panel.tabs.setCurrentWidget(panel.map_page)
    wait_for_jobs()
    chart = panel.map_page.view.chart
    assert {"Not recorded (hatched)", "Recorded readings", "Present"} <= {
        mark.label for mark in chart.marks
    }
    panel.map_page.view.clicked.emit(44.2, 57.9)
    wait_for_jobs()
    assert [
        get_input_value(panel, choice.currentText())
        for choice in (panel.map_page.x_choice, panel.map_page.y_choice)
    ] == [
        44,
        58,
    ]
    assert panel.map_page.view.chart.marks[-1].label == "This case"


def test_scenarios_are_saved_compared_exchanged_and_undone(
    panel, window, whatif_study, qtbot, wait_for_jobs, choose_files, monkeypatch, tmp_path
):
    page = panel.scenario_page
    type_value(qtbot, panel, "Damper 1", "60")
    qtbot.keyClicks(panel.name_edit, "Open")
    panel.save_button.click()
    type_value(qtbot, panel, "Damper 2", "45")
    panel.save_button.click()
    assert panel.case.is_changed.sum() == 2
    panel.tabs.setCurrentWidget(page)
    wait_for_jobs()
    assert page.table.model.table.header[2:] == ["Present", "Open", "Scenario 1"]
    choose_files(tmp_path / "cases.xlsx")
    page.write_button.click()
    wait_for_jobs()
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("Wider", True))
    page.rename_button.click()
    page.scenario_choice.setCurrentText("Scenario 1")
    page.delete_button.click()
    page.read_button.click()
    wait_for_jobs()
    assert page.table.model.table.header[3:] == ["Wider", "Open", "Scenario 1"]
    window.session.undo_edit()
    wait_for_jobs()
    assert page.table.model.table.header[3:] == ["Wider"]

    made_from = panel.case.baseline
    window.session.edit_study(optimise=whatif_study.recipe.optimise.changed(point={"row": 3000}))
    panel.main_button.click()
    wait_for_jobs()
    assert not np.allclose(panel.case.baseline, made_from)
    page.open_button.click()
    assert panel.case.baseline == pytest.approx(made_from)
    assert get_input_value(panel, "Damper 1") == 60
    assert '"Wider" was made from' in panel.headline.text()


def test_few_inputs_fill_the_page_and_one_plot_can_be_enlarged(panel, qtbot):
    page = panel.slider_page
    row_count, index = len(page.rows), page.rows[2].input_index
    page.rows[2].enlarge_button.click()
    (row,) = page.rows
    assert row.input_index == index and page.enlarged_chart.isVisible()
    assert page.enlarged_chart.chart.x.label.startswith(panel.case.input_names[index])
    qtbot.keyClick(row.slider, Qt.Key.Key_PageUp)
    assert page.enlarged_chart.chart.marks[4].x == panel.case.inputs[index]
    row.enlarge_button.click()
    assert len(page.rows) == row_count and not page.enlarged_chart.isVisible()
    page.search.setText("damper 1")
    qtbot.waitUntil(lambda: page.rows[0].strip.height() > 0.7 * page.height())


def test_plots_span_the_recorded_range_and_no_impossible_level(panel):
    row = find_slider_row(panel, "Damper 1")
    curves = row.strip.curves
    assert np.ptp(curves.x) <= 1.6 * np.ptp(curves.recorded_range) + 1e-9
    assert (curves.compute_axis_limits(1e6)[0] >= curves.lower_bounds).all()
