"""The Clean panel."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton

from workbench.data.cleaning import MaskReason
from workbench.data.plant_data import PlantData
from workbench.data.timeline import to_seconds
from workbench.gui.forms.settings_form import SettingsForm
from workbench.project.steps.clean import CLEAN
from workbench.views.charts import Points
from workbench.views.clean import lags, losses


@pytest.fixture
def panel(window, study, wait_for_jobs, qtbot):
    window.session.set_study(study)
    panel = window.open_panel("Clean")
    qtbot.mouseClick(panel.main_button, Qt.MouseButton.LeftButton)
    wait_for_jobs()
    return panel


def set_cell_text(table, name, column, text):
    index = [cells[0] for cells in table.model.table.rows].index(name)
    table.model.setData(table.model.index(index, column), text)


def test_the_trend_shows_each_mask_and_steps_through_them(panel, study):
    assert "NOx by 10 min" in panel.headline.text()
    view, reasons = panel.trend_page.charts.views[0], study.now[CLEAN].reasons["NOx"]
    drawn = {m.label.split()[0]: m.x for m in view.chart.marks if isinstance(m, Points)}
    assert list(drawn["Spike"]) == list(to_seconds(reasons.index[reasons == MaskReason.SPIKE]))
    assert len(drawn["Frozen"]) == 60
    panel.trend_page.next_button.click()
    left, right = view.view_box.viewRange()[0]
    assert left < to_seconds(reasons.index[reasons > 0])[0] < right < left + 86400


def test_dragging_excludes_a_range_and_undo_restores_it(panel, study, wait_for_jobs):
    x = to_seconds(study.now.data.values.index)
    panel.trend_page.charts.views[0].dragged.emit(x[100] - 1, x[199] + 1)
    wait_for_jobs()
    assert study.now[CLEAN].losses[0].masked["Load"] == 100
    panel.session.undo_edit()
    panel.trend_page.scope_choice.setCurrentIndex(1)
    panel.trend_page.charts.views[1].dragged.emit(x[100], x[109])  # On the shifted trend.
    wait_for_jobs()
    values = study.now[CLEAN].values
    assert values["NOx"].iloc[99:111].isna().tolist() == [False, *[True] * 10, False]
    assert values["Load"].notna().all()


def test_typing_a_lag_and_a_valid_range(panel, study, wait_for_jobs):
    panel.tabs.setCurrentWidget(panel.lag_page)
    set_cell_text(panel.lag_page.table, "CO", lags.MANUAL_LAG_COLUMN, "15")
    wait_for_jobs()
    assert study.now[CLEAN].lag_rows["CO"] == 3
    panel.clear_lags_button.click()
    assert study.now[CLEAN].lag_rows["CO"] == 1
    panel.tabs.setCurrentWidget(panel.rule_page)
    set_cell_text(panel.rule_page.tag_table, "Load", losses.VALID_MIN_COLUMN, "400")
    assert panel.stale_notice.isVisible()
    panel.main_button.click()
    wait_for_jobs()
    low = (study.now.data.values["Load"] < 400).sum()
    assert panel.rule_page.rule_table.model.table.rows[0][:2] == ["Outside valid range", low]


def test_a_calibration_is_added_in_its_dialog(panel, study, wait_for_jobs, window):
    editor = panel.form.editors["calibrations"].widget
    next(b for b in editor.findChildren(QPushButton) if b.text() == "Add…").click()
    dialog = window.findChild(QDialog)
    dialog.findChild(SettingsForm).editors["daily_at"].widget.setText("06:00")
    dialog.findChild(QDialogButtonBox).accepted.emit()
    panel.main_button.click()
    wait_for_jobs()
    assert study.now[CLEAN].losses[0].masked["Efficiency"] == 3 * 14


def test_a_cell_of_the_map_opens_its_scatter(panel):
    panel.tabs.setCurrentWidget(panel.correlation_page)
    panel.correlation_page.heat_map.clicked.emit(0, 17)
    assert panel.tabs.currentWidget() is panel.scatter_page
    assert panel.scatter_page.plot.chart.title.startswith("CO against NOx")


def test_every_tab_draws_without_timestamps_and_for_a_constant_tag(panel, study, wait_for_jobs):
    values = study.now.data.values.reset_index(drop=True).assign(Load=500.0)
    panel.session.edit_study(PlantData(values=values))
    panel.main_button.click()
    wait_for_jobs()
    assert "NOx by 2 rows" in panel.headline.text()
    panel.trend_page.charts.views[0].dragged.emit(10.5, 20.5)
    wait_for_jobs()
    assert (study.recipe.clean.exclusions[0].start, study.recipe.clean.exclusions[0].end) == (
        11,
        20,
    )
    panel.rule_page.tag_selected.emit("Load")
    for index in range(panel.tabs.count()):
        panel.tabs.setCurrentIndex(index)
        panel.grab()
    assert panel.distribution_page.histogram.chart.marks[1].lengths.sum() == pytest.approx(100)
