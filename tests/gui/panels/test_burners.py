"""GUI tests of the Burners panel."""

import os
import time

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLabel

from tests.helpers import copy_study
from workbench.gui.panels.burners.boiler_editor import BoilerEditor
from workbench.gui.tables import TableView
from workbench.project.steps.burners import BURNER_MODELS, BURNERS


@pytest.fixture
def panel(window, mill_snapshot):
    window.session.set_study(copy_study(mill_snapshot))
    return window.open_panel("Burners")


def press_ok(dialog):
    dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()


def is_open(wall, fuel, burner):
    return next(
        valve.is_open
        for valve in wall.diagram.valves
        if (valve.fuel, valve.burner) == (fuel, burner)
    )


def test_replay_and_custom_pattern(panel, qtbot):
    page, walls = panel.replay, panel.replay.walls
    assert "expected to lower the gross heat rate" in panel.headline.text()
    latest = walls.advice_label.text()
    page.previous_button.click()
    assert walls.advice_label.text() != latest
    page.slider.setValue(index := page.slider.maximum() - 2)
    page.play_button.click()
    qtbot.waitUntil(lambda: page.play_button.text() == "Play")
    assert page.slider.value() == index + 2 and walls.advice_label.text() == latest

    def click_valve(wall, valve):
        qtbot.mouseClick(
            wall, Qt.MouseButton.LeftButton, pos=wall.map_to_pixels(valve.box).center().toPoint()
        )

    open_valves = [
        valve for valve in walls.present.diagram.valves if valve.fuel == 0 and valve.is_open
    ]
    assert walls.titles[0].text().startswith(f"Present: BFG on {len(open_valves)} burners, COG o")
    for valve in open_valves:
        click_valve(walls.present, valve)
    assert "may not be run: the BFG flow needs at least" in walls.custom_label.text()
    for valve in open_valves:
        click_valve(walls.recommended, valve)
    assert "the heat rate by 0.0 kcal/kWh" in walls.custom_label.text()
    walls.reset_button.click()
    assert walls.titles[1].text().startswith("Recommended")
    for tab in range(2, panel.tabs.count()):
        panel.tabs.setCurrentIndex(tab)
        tables = panel.tabs.currentWidget().findChildren(TableView)
        assert tables and all(table.model.rowCount() for table in tables)


def test_out_of_service_valve_is_excluded_without_retraining(panel, window, wait_for_jobs):
    wall, models = panel.replay.walls.recommended, window.session.snapshot[BURNER_MODELS]
    burner = next(
        valve.burner for valve in wall.diagram.valves if valve.fuel == 0 and valve.is_open
    )
    panel.valves_out.list.item(burner).setCheckState(Qt.CheckState.Checked)
    wait_for_jobs()
    assert (
        window.session.snapshot.has_result(BURNERS)
        and window.session.snapshot[BURNER_MODELS] is models
    )
    assert not is_open(wall, 0, burner)


def test_following_a_growing_file(panel, mill_history, tmp_path, choose_files, wait_for_jobs):
    path, rows, page = tmp_path / "live.csv", mill_history.measured[-60:], panel.follow

    def poll_advice():
        page.poll_file()
        wait_for_jobs()
        return page.walls.advice_label.text()

    rows[:-5].to_csv(path)
    panel.tabs.setCurrentWidget(page)
    choose_files(path)
    page.choose_button.click()
    wait_for_jobs()
    assert page.walls.advice_label.text().startswith(f"{rows.index[-6]:%Y-%m-%d %H:%M}")
    rows[-5:].to_csv(path, mode="a", header=False)
    written = path.read_bytes()
    assert poll_advice().startswith(f"{rows.index[-1]:%Y-%m-%d %H:%M}")
    assert path.read_bytes() == written

    panel.fuels_off.list.item(1).setCheckState(Qt.CheckState.Checked)
    assert page.walls.recommended.diagram is None
    panel.session.jobs.cancel_jobs("study")
    wait_for_jobs()
    assert not any(is_open(page.walls.recommended, 1, burner) for burner in (3, 4, 5))

    path.rename(moved_path := tmp_path / "away.csv")
    assert poll_advice().startswith("Cannot advise") and page.walls.recommended.diagram is None
    os.utime(moved_path, (time.time() - 7200,) * 2)
    choose_files(moved_path)
    page.choose_button.click()
    wait_for_jobs()
    assert "no new row for 120 min" in page.walls.advice_label.text()


def test_describing_a_boiler(panel, window):
    session, sample = window.session, window.session.recipe.burners.boiler
    session.edit_study(burners={})
    panel.main_button.click()
    editor = window.findChild(BoilerEditor)
    editor.wall.setPlainText("A1, A2, A3\nB1; B2; B3\n\nC1, C2, C3")
    for fuel in sample.fuels[:2]:
        fuels = editor.form.editors["fuels"]
        fuels._set_entries([*fuels.get_value(), fuel.changed(valves=())])
    editor.find_button.click()
    editor.table.item(0, 2).setText("A1 out of servise")
    press_ok(dialog := window.findChild(QDialog))
    assert 'Did you mean "A1 out of service"' in dialog.findChildren(QLabel, "problem")[-1].text()
    editor.table.item(0, 2).setText("A1 out of service")
    press_ok(dialog)
    boiler = session.recipe.burners.boiler
    assert boiler.wall == sample.wall
    assert [valve.tag for valve in boiler.valves] == [valve.tag for valve in sample.valves[:12]]
    assert boiler.valves[0] == sample.valves[0]


def test_boiler_editor_round_trips_the_configuration(panel, window):
    before = window.session.recipe
    panel.describe_button.click()
    press_ok(window.findChild(QDialog))
    assert window.session.recipe == before
