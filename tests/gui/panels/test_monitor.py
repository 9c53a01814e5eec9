"""The Monitor panel, from issuing the curves to the monthly report."""

from pypdf import PdfReader
from PySide6.QtWidgets import QDialog, QDialogButtonBox

from workbench.data.plant_data import PlantData
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.importing.preview_dialog import ImportPreview


def test_issue_add_an_export_and_write_the_report(
    window, tuned_study, departure_month, wait_for_jobs, choose_files, qtbot, tmp_path
):
    rows, _, name, start = departure_month
    rows.to_csv(tmp_path / "month.csv")
    tuned_study.edit(revisions=())
    window.session.set_study(tuned_study)
    panel = window.open_panel("Monitor")
    assert panel.main_button.text() == "Issue the curves…"
    panel.main_button.click()
    dialog = window.findChild(QDialog)
    dialog.findChild(SettingsForm).editors["name"].widget.setText("<b>Spring")
    dialog.findChild(QDialogButtonBox).accepted.emit()
    wait_for_jobs()
    assert [each.name for each in tuned_study.recipe.revisions] == ["<b>Spring"]

    choose_files(tmp_path / "month.csv")
    panel.add_button.click()
    wait_for_jobs()
    window.findChild(ImportPreview).main_button.click()
    wait_for_jobs()
    qtbot.waitUntil(lambda: panel.headline.text().startswith(f"Restore {name}"))
    assert "<b>Spring" in panel.preview.toPlainText() and not panel.plan_button.isVisible()
    for index in range(panel.tabs.count()):
        panel.tabs.setCurrentIndex(index)
    assert panel.setpoints_page.table.model.table.rows[0][::2] == [name, f"{start:%Y-%m-%d}"]
    assert len(panel.daily_table.model.table.rows) == 30 and panel.revisions_page.chart.chart.marks

    choose_files(tmp_path / "report.pdf")
    panel.report_button.click()
    wait_for_jobs()
    assert f"Restore {name}" in PdfReader(tmp_path / "report.pdf").pages[0].extract_text()


def test_a_changed_plant_is_told_to_retune(window, tuned_plant, tuned_study, wait_for_jobs):
    rows = tuned_plant.simulate_month(4, is_disturbed=False)[0]
    tuned_study.edit(PlantData(values=rows.assign(NOx=rows["NOx"] + 50)))
    window.session.set_study(tuned_study)
    panel = window.open_panel("Monitor")
    panel.main_button.click()
    wait_for_jobs()
    assert panel.headline.text().startswith("Retune")
    assert panel.plan_button.isVisible()
    panel.plan_button.click()
    assert window.current_panel.title == "Tests"
