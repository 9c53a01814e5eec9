"""The Curves panel."""

import pandas as pd

from tests.fixtures.curves import assert_same_curves
from workbench.data.plant_data import PlantData
from workbench.project.steps.curves import CURVES


def test_panel_builds_displays_and_exports_curves(
    window, wait_for_jobs, choose_files, curves_study, tmp_path
):
    curves_study.save(tmp_path / "unit.cwb")
    window.open_files([tmp_path / "unit.cwb"])
    wait_for_jobs()
    panel = window.open_panel("Curves")
    assert not panel.export_button.isEnabled()
    panel.main_button.click()
    wait_for_jobs()
    assert panel.headline.text().startswith("New curves against Load")
    panel.setpoints_table.view.selectRow(2)
    assert panel.chart.chart.title == panel.setpoints_table.model.table.rows[2][0]
    for tab in range(panel.tabs.count()):
        panel.tabs.setCurrentIndex(tab)
    panel.annual_table.view.selectRow(1)
    assert panel.gain_chart.chart.title.startswith("Efficiency")

    editor = panel.form.editors["breakpoints"].widget
    editor.setText("150; 225; 300")
    editor.editingFinished.emit()
    assert panel.stale_notice.isVisible() and not panel.export_button.isEnabled()
    panel.main_button.click()
    wait_for_jobs()
    assert len(panel.parameter_table.model.table.rows) == 4 * 3
    choose_files(tmp_path / "curves.csv")
    panel.export_button.click()
    wait_for_jobs()
    assert_same_curves(pd.read_csv(tmp_path / "curves.csv"), window.session.snapshot[CURVES])

    window.session.edit_study(
        curves=window.session.recipe.curves.changed(per="state", breakpoints=())
    )
    panel.main_button.click()
    wait_for_jobs()
    panel.tabs.setCurrentIndex(0)
    panel.set_choice.setCurrentIndex(1)
    panel.set_choice.picked.emit()
    assert (
        panel.set_choice.isVisible() and panel.set_choice.currentText() in panel.chart.chart.title
    )


def test_mill_patterns_are_offered_only_if_an_input_switches_off(window, study):
    window.session.set_study(study)
    choice = window.open_panel("Curves").form.editors["per"].widget
    assert choice.findText("Each mill pattern") == -1
    values = study.now.data.values.copy()
    values.loc[values.index[:300], "Mill F coal"] = 0
    window.session.edit_study(PlantData(values=values, simulated=True))
    assert choice.findText("Each mill pattern") > 0
