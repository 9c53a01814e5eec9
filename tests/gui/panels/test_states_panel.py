"""The States panel, driven by clicks."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QImage, QMouseEvent
from PySide6.QtWidgets import QApplication

from workbench.data.timeline import to_seconds
from workbench.plants import coal_boiler
from workbench.project.steps.states import STATE_DETAILS, STATES

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(window, study, wait_for_jobs):
    window.session.set_study(study)
    panel = window.open_panel("States")
    panel.main_button.click()
    wait_for_jobs()
    return panel


def test_states_are_renamed_drilled_into_and_plotted(panel, study, wait_for_jobs):
    assert "3 states" in panel.headline.text()
    states, model = study.now[STATES], panel.overview_page.table.model
    model.setData(model.index(2, 1), "<b>Day")
    assert study.recipe.states.names == {3: "<b>Day"}
    assert model.table.rows[2][1] == "<b>Day"
    assert '"High load" for 3' in model.table.note

    panel.overview_page.table.view.selectRow(2)
    panel.overview_page.drill_button.click()
    wait_for_jobs()
    assert study.now[STATES] is states
    assert panel.tabs.currentWidget() is panel.map_page
    assert panel.map_page.map_view.map is study.now[STATE_DETAILS].drill_downs[0].map
    assert panel.map_selectors[0].currentText() == "Inside 3: <b>Day"

    panel.tabs.setCurrentWidget(panel.scatter_page)
    panel.scatter_page.against.setCurrentText("O2 setpoint")
    panel.scatter_page.against.picked.emit()
    plant_chart, drill_down_chart = (view.chart for view in panel.scatter_page.charts.views)
    assert (plant_chart.title, drill_down_chart.x.label) == ("Whole plant", "O2 setpoint (%)")
    panel.scatter_page.add_button.click()
    assert study.recipe.states.scatters[0].against == "O2 setpoint"

    panel.tabs.setCurrentWidget(panel.best_page)
    panel.best_page.table.view.selectRow(0)
    panel.best_page.mark_button.click()
    marked = np.flatnonzero(panel.map_page.grid.selected)
    assert panel.map_page.map_view.map is states.map
    assert (marked == study.now[STATE_DETAILS].best_operations[0].neurons).all()

    study.edit(states=study.recipe.states.changed(method="pca", count=2, drill_downs=()))
    panel.run_main_action()
    wait_for_jobs()
    for index in range(panel.tabs.count()):
        panel.tabs.setCurrentIndex(index)
    titles = [view.chart.title for view in panel.count_charts.views]
    assert titles == ["Scree plot", "Loadings", "Elbow plot", "Rows by state"]


def test_neuron_and_row_selections_are_linked(
    panel, study, qtbot, wait_for_jobs, choose_files, tmp_path
):
    page, state_map = panel.map_page, study.now[STATES].map
    panel.tabs.setCurrentWidget(page)
    page.search.setText("load; nox")
    grid, neuron = page.grid, int(state_map.hits.argmax())
    titles = [plane.title for plane in grid.tiles.figure.planes]
    assert sorted(titles) == ["Hits", "Load", "NOx", "States", "U-matrix"]

    def grab_neuron(plane_index):
        centre = grid.tiles.get_neuron_centre(plane_index, neuron).toPoint()
        return grid.grab().toImage().copy(centre.x() - 8, centre.y() - 8, 16, 16)

    before = [grab_neuron(plane_index) for plane_index in range(5)]
    position = grid.tiles.get_neuron_centre(titles.index("Load"), neuron).toPoint()
    # Send the event directly, because the test does not control the real pointer.
    no_button = Qt.MouseButton.NoButton
    move = QMouseEvent(
        QEvent.Type.MouseMove,
        position,
        grid.mapToGlobal(position),
        no_button,
        no_button,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(grid, move)
    assert f"Load: {state_map.planes['Load'][neuron]:.1f} MW" in page.frame.readout.text()
    assert all(grab_neuron(plane_index) != before[plane_index] for plane_index in range(5))

    qtbot.mouseClick(grid, LEFT, pos=position)
    times = to_seconds(study.now.data.values.index)
    assert (page.trend.views[0].chart.marks[1].x == times[state_map.row_neurons == neuron]).all()

    corner = grid.tiles.get_neuron_centre(0, 0).toPoint() - QPoint(2, 2)
    qtbot.mousePress(grid, LEFT, pos=corner)
    for step in (QPoint(40, 0), QPoint(40, 40), QPoint(0, 40)):
        qtbot.mouseMove(grid, corner + step)
    qtbot.mouseRelease(grid, LEFT, pos=corner)
    assert grid.selected[2 * state_map.shape[1] + 2]
    assert 20 < grid.selected.sum() < 100

    page.trend.views[0].dragged.emit(times[100], times[200])
    assert set(np.flatnonzero(grid.selected)) == set(state_map.row_neurons[100:201])
    assert (
        grid.tiles.figure.path[-1] == state_map.lattice.positions[state_map.row_neurons[200]]
    ).all()
    page.clear_button.click()
    assert study.recipe.states.period is None
    assert not grid.selected.any()

    page.search.clear()
    qtbot.waitUntil(lambda: grid.height() == grid.tiles.height)
    choose_files(tmp_path / "planes.png")
    page.frame.save_picture()
    wait_for_jobs()
    assert QImage(str(tmp_path / "planes.png")).height() > 2 * page.frame.height()


def test_a_file_of_new_rows_gets_its_states(panel, study, wait_for_jobs, choose_files, tmp_path):
    rows = coal_boiler.simulate_history(rows=4000).measured[study.recipe.tags.inputs][:300]
    rows.iloc[5, 0] = 950
    rows.drop(columns="Burner tilt").to_csv(tmp_path / "new.csv")
    page = panel.new_rows_page
    panel.tabs.setCurrentWidget(page)
    choose_files(tmp_path / "new.csv")
    page.open_button.click()
    wait_for_jobs()
    assert (
        "1 of 300 rows unlike any state, mostly in Load. It lacks Burner"
        in page.summary_label.text()
    )
    choose_files(tmp_path / "states.csv")
    page.save_button.click()
    wait_for_jobs()
    written = pd.read_csv(tmp_path / "states.csv")
    assert (written["State"] == study.now[STATES].row_states[:300]).mean() > 0.95
    assert list(written.loc[5])[-2:] == ["yes", "Load"]
