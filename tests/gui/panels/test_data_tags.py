"""Editing tags in the Data panel."""

import pandas as pd
import pytest
from PySide6.QtCore import QItemSelection, QItemSelectionModel
from PySide6.QtWidgets import QComboBox, QMessageBox


def select_rows(table, first, last, heading="Tag"):
    column = list(table.model.table.header).index(heading)
    cells = [table.model.index(row, column) for row in (first, last)]
    table.view.setCurrentIndex(cells[0])
    table.view.selectionModel().select(QItemSelection(*cells), QItemSelectionModel.ClearAndSelect)
    return cells[0]


def test_suggested_roles_wait_for_a_click(window, imported_data_panel):
    assert not window.session.recipe.tags.used
    assert window.session.recipe.tags["O2"].description == "Economiser outlet O2"
    imported_data_panel.main_button.click()
    tags = window.session.recipe.tags
    assert (tags.conditions, tags.targets, tags.get_names_by_role("response")) == (
        ["Load"],
        ["NOx"],
        ["O2"],
    )
    window.session.undo_edit()
    assert not window.session.recipe.tags.used


def test_many_tags_are_edited_at_once(window, imported_data_panel, qtbot):
    table, session = imported_data_panel.table, window.session
    select_rows(table, 1, 2)
    imported_data_panel.role_buttons["Adjustable"].click()
    assert session.recipe.tags.adjustables == ["Air flow", "O2"]
    imported_data_panel.tabs.setCurrentIndex(1)
    table.model.setData(select_rows(table, 1, 2, "Max move"), "0,5")
    table.view.edit(select_rows(table, 1, 2, "Locked"))
    editor = table.view.findChild(QComboBox)
    editor.setCurrentText("Yes")
    editor.activated.emit(1)
    for name in ("Air flow", "O2"):
        assert (session.recipe.tags[name].max_move, session.recipe.tags[name].locked) == (0.5, True)
    before = session.recipe
    table.model.setData(select_rows(table, 1, 2, "Max move"), "-1")
    assert session.recipe == before
    assert "max_move" in window.status_bar.error_label.text()
    table.search.setText("scr inlet")
    select_rows(table, 0, 0)
    imported_data_panel.role_buttons["Target"].click()
    assert session.recipe.tags.targets == ["NOx"]


def test_a_typed_unit_converts_the_readings_and_limits(window, imported_data_panel, wait_for_jobs):
    table, session, messages = imported_data_panel.table, window.session, []
    table.set_field(["Load"], "max", "600")
    before = session.snapshot
    session.message_posted.connect(lambda text, is_error: messages.append(text))
    table.model.setData(select_rows(table, 0, 0, "Unit"), "bar")
    wait_for_jobs()
    assert session.snapshot is before and "cannot be converted to bar" in messages[-1]
    table.model.setData(select_rows(table, 0, 0, "Unit"), "kW")
    assert session.snapshot is before
    wait_for_jobs()
    assert messages[-1] == 'Converted "Load" from MW to kW. Its limits are now Max 600,000.'
    expected = before.data.values["Load"].max() * 1000
    assert session.snapshot.data.statistics["Load"].maximum == pytest.approx(expected)
    session.undo_edit()
    assert session.snapshot is before


def test_an_edit_during_a_unit_conversion_is_kept(window, imported_data_panel, wait_for_jobs):
    imported_data_panel.table.set_field(["Load"], "unit", "kW")
    imported_data_panel.table.set_field(["Load"], "max", "600")
    wait_for_jobs()
    tag = window.session.recipe.tags["Load"]
    assert (tag.unit, tag.max) == ("kW", 600_000)


def test_trends_of_the_selected_tags_move_together(imported_data_panel, qtbot):
    imported_data_panel.tabs.setCurrentIndex(3)
    select_rows(imported_data_panel.table, 0, 2)
    qtbot.waitUntil(lambda: len(imported_data_panel.trends.views) == 3)
    first, _, last = imported_data_panel.trends.views
    assert (last.chart.title, last.chart.y.label) == ("O2: Economiser outlet O2", "%")
    start = pd.Timestamp("2026-03-12").timestamp()
    first.view_box.setXRange(start, start + 7200, padding=0)
    assert last.view_box.viewRange()[0] == pytest.approx([start, start + 7200], abs=600)


def test_tags_that_a_replacement_lacks_can_be_left_out(
    window, imported_data_panel, get_preview, choose_files, write_export, wait_for_jobs
):
    imported_data_panel.main_button.click()
    choose_files(write_export("Time,Load,NOx|2026-04-01,500,380|2026-04-02,510,390"))
    imported_data_panel.replace_button.click()
    get_preview().main_button.click()
    wait_for_jobs()
    assert imported_data_panel.table.model.table.rows[0][0] == "O2"
    assert imported_data_panel.main_button.text() == "Leave out the 1 missing tag"
    select_rows(imported_data_panel.table, 0, 0)
    imported_data_panel._draw_trends()
    wait_for_jobs()
    assert not any(view.isVisible() for view in imported_data_panel.trends.views)
    imported_data_panel.main_button.click()
    assert window.session.recipe.tags.used == ["Load", "NOx"]
    assert not window.status_bar.error_label.isVisible()


def test_inferred_quantities_are_shown_confirmed_and_overruled(window, imported_data_panel):
    table, session = imported_data_panel.table, window.session
    cell = select_rows(table, 2, 2, "Quantity")
    assert (cell.data(), table.is_inferred(cell)) == ("Oxygen", True)
    imported_data_panel.confirm_button.click()
    assert session.recipe.tags["O2"].drop_inferred().quantity == "oxygen"
    assert not table.is_inferred(cell)
    assert not imported_data_panel.confirm_button.isEnabled()
    table.model.setData(cell, "Other")
    assert (session.recipe.tags["O2"].quantity, session.recipe.tags["O2"].valid_max) == (
        "other",
        None,
    )


def test_an_unknown_goal_is_asked_for(window, imported_data_panel):
    session = window.session
    session.edit_study(
        tags=session.recipe.tags.changed("Load", role="target").changed("O2", role="adjustable")
    )
    imported_data_panel.main_button.click()
    buttons = window.findChild(QMessageBox).buttons()
    next(button for button in buttons if button.text() == "Higher").click()
    assert session.recipe.tags["Load"].goal == "maximise"
    assert (
        imported_data_panel.main_button.text() == "Next: Tests"
    )  # So few rows are a table of tests.
