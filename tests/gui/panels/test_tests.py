"""The Tests panel."""

from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QScrollArea

from tests.manual.pages import DOCS
from workbench.data.plant_data import PlantData
from workbench.gui.panels import PANELS
from workbench.plants.knee_boiler import KneeBoiler
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import TEST_LOG
from workbench.project.steps.optimise import OPTIMISE
from workbench.study import Study, samples
from workbench.views.report.sections import build_report_blocks

BOILER = KneeBoiler(1, setpoint_count=3)


@pytest.fixture
def wait_for_update(qtbot, window, wait_for_jobs, monkeypatch):
    """Wait until the Tests panel has refitted the campaign."""
    monkeypatch.setattr("workbench.gui.panels.tests.updater.DEBOUNCE_MS", 0)

    def wait():
        qtbot.waitUntil(lambda: not window.current_panel.updater.timer.isActive())
        wait_for_jobs()

    return wait


@pytest.fixture
def messages(window):
    posted = []
    window.session.message_posted.connect(lambda text, _: text and posted.append(text))
    return posted


@pytest.fixture
def sample_panel(window, wait_for_update):
    window.session.set_study(Study.open(samples()["test-campaign"]))
    return window.current_panel


def paste_text(table, text):
    QApplication.clipboard().setText(text)
    table.paste_cells()


def type_cell(qtbot, table, row_index, heading, text):
    table.select_cell(row_index, list(table.entries.header).index(heading))
    table.view.edit(table.view.currentIndex())
    editor = next(each for each in table.view.findChildren(QLineEdit) if each.isVisible())
    editor.clear()
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: table.view.state() != table.view.State.EditingState)
    qtbot.wait(1)


def get_column(table, heading):
    return [row[table.entries.header.index(heading)] for row in table.entries.rows]


def read_manual_table():
    """Return the tags of "A first test campaign" as copied cells."""
    lines = (DOCS / "first-campaign.md").read_text("utf-8").splitlines()
    rows = [line[1:-1].replace("|", "\t") for line in lines if line.startswith("| ")]
    return "\n".join(rows)


def fill_in_sheet(path, rng):
    """Run the tests of the workbook at `path` on `BOILER`, and write their readings into it."""
    book = openpyxl.load_workbook(path)
    for sheet in book:
        rows = {row[0].value.split(" (")[0]: row[1:] for row in sheet.rows if row[0].value}
        inputs = {n: [c.value for c in rows[f"Planned {n}"]] for n in BOILER.get_baseline(400)}
        truth = BOILER.compute_response(pd.DataFrame(inputs))
        for name in ("NOx", "CO"):
            for cell, value in zip(rows[name], truth[name], strict=True):
                cell.value = round(value + rng.normal(0, 2), 1)
    book.save(path)


def test_from_an_empty_study_to_a_confirmed_optimum(
    window, qtbot, wait_for_update, wait_for_jobs, choose_files, tmp_path
):
    window.start_page.tests_button.click()
    panel, session, rng = window.current_panel, window.session, np.random.default_rng(0)
    assert panel.title == "Tests" and not panel.main_button.isEnabled()
    type_cell(qtbot, panel.setup_page, 0, "Tag", "Load (MW)")
    assert (session.recipe.tags["Load"].role, session.recipe.tags["Load"].unit) == (
        "condition",
        "MW",
    )
    paste_text(panel.setup_page, read_manual_table())
    for batch in range(5):
        if batch == 2 and panel.confirm_button.isVisible():
            panel.confirm_button.click()
        else:
            panel.main_button.click()
        wait_for_update()
        if panel.main_button.text() == "Next: Optimise":
            break
        assert panel.plan_table.isVisible()
        choose_files(path := tmp_path / f"day {batch}.xlsx")
        panel.main_button.click()
        wait_for_update()
        assert panel.main_button.text() == "Enter the results"
        fill_in_sheet(path, rng)
        panel.main_button.click()
        panel.log_page.import_button.click()
        wait_for_update()
        wait_for_update()
    assert panel.headline.text().startswith("Stop here: the gain is confirmed")
    assert set(get_column(panel.log_page.table, "Kind")) == {
        "Baseline",
        "Exploration",
        "Confirmation",
    }

    (confirmation,) = panel.view.analysis.confirmations
    truth = BOILER.compute_response(pd.DataFrame([BOILER.get_baseline(400), confirmation.values]))
    true_change = truth["NOx"][1] - truth["NOx"][0]
    assert true_change < -30 and truth["CO"][1] < 200
    assert confirmation.measured["NOx"].value == pytest.approx(true_change, abs=6)

    window.resize(910, 485)
    centre = next(area for area in panel.findChildren(QScrollArea) if area.isAncestorOf(panel.tabs))
    for index in range(panel.tabs.count() - 1):
        assert panel.tabs.isTabEnabled(index)
        panel.tabs.setCurrentIndex(index)
        qtbot.wait(10)
        assert centre.verticalScrollBar().maximum() == 0, panel.tabs.tabText(index)
    panel.main_button.click()
    window.current_panel.main_button.click()
    wait_for_jobs()
    assert session.snapshot[OPTIMISE].options[0].change[0] == pytest.approx(true_change, rel=0.25)
    titles = {getattr(block, "title", "") for block in build_report_blocks(session.snapshot)}
    assert {
        "Confirmation against the baseline",
        "Main effects on NOx (mg/Nm³)",
        "Test log",
    } <= titles


def test_results_are_typed_pasted_rejected_and_restored(
    sample_panel, window, qtbot, wait_for_update, messages
):
    panel, table = sample_panel, sample_panel.log_page.table
    panel.main_button.click()
    wait_for_update()
    window.session.edit_section("tests", count=4)
    wait_for_update()
    assert panel.plan_table.isVisible() and len(panel.plan_table.model.table.header) == 1 + 4
    panel.accept_button.click()
    paste_text(table, "420\t89,5\t20\n410\t\t25\n")
    type_cell(qtbot, table, 2, "NOx (mg/Nm³)", "431")
    assert table.view.currentIndex().row() == 3
    type_cell(qtbot, table, 2, "O2 (%)", "4.9")
    type_cell(qtbot, table, 2, "CO (ppm)", "high")
    assert messages[-1].startswith('Test 3, CO (ppm): "high" is not a number')
    paste_text(table, "Test\tTest 2\nPlanned Register 1 (%)\t▲ 60\nEfficiency\t89.6\n")
    wait_for_update()
    assert get_column(table, "Efficiency (%)") == [89.5, 89.6, None, None]
    assert get_column(table, "Status") == ["Used", "Used", "Used, flagged", "No results"]
    assert "Not as planned: O2" in panel.log_page.flags_label.text()

    table.select_row(1)
    panel.log_page.reject_button.click()
    dialog = window.findChild(QDialog)
    qtbot.keyClicks(dialog.findChild(QLineEdit), "A mill tripped")
    qtbot.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Return)
    panel.discard_button.click()
    wait_for_update()
    assert get_column(table, "Status") == ["Used", "Rejected", "Used, flagged"]
    assert "Run 7 more tests" in panel.headline.text()
    table.select_row(1)
    panel.log_page.reject_button.click()
    wait_for_update()
    assert "Run 6 more tests" in panel.headline.text()


def test_the_sample_sweeps_to_the_true_knee(sample_panel, window, wait_for_update):
    from workbench.plants.campaign_boiler import BOILER as SAMPLE_BOILER

    window.session.edit_section("tests", purpose="sweep")
    for _ in range(12):
        sample_panel.main_button.click()
        wait_for_update()
        if "O2 floor is" in sample_panel.headline.text():
            break
    assert sample_panel.result_pages["O2 floor"].isVisible()
    (sweep,) = sample_panel.view.sweeps
    rows = [SAMPLE_BOILER.get_baseline(400) | {"O2": x} for x in (sweep.floor, sweep.knee - 0.2)]
    at_floor, below_knee = SAMPLE_BOILER.compute_response(pd.DataFrame(rows))["CO"]
    assert at_floor < 30 and below_knee > 70 and sweep.co.max() < 200
    assert "simulated" in window.windowTitle()


def test_typed_times_average_the_historian_beside_a_laboratory_value(
    window, qtbot, wait_for_update, messages
):
    rng, index = np.random.default_rng(0), pd.date_range("2026-03-01", periods=600, freq="10min")
    oxygen = np.repeat(rng.uniform(3, 4, 50).round(1), 12)
    values = pd.DataFrame({"O2": oxygen, "NOx": 100 * oxygen + rng.normal(0, 1, 600)}, index)
    recipe = Recipe.parse({"tags": {"O2": {"role": "adjustable"}, "NOx": {"role": "target"}}})
    window.session.set_study(Study(Snapshot(recipe, PlantData(values=values.rename_axis("Time")))))
    panel = window.open_panel("Tests")
    type_cell(qtbot, panel.setup_page, 2, "Tag", "Carbon in ash")
    assert "No output has a limit" in panel.warnings_label.text()
    panel.tabs.setCurrentWidget(panel.log_page)
    table = panel.log_page.table
    table.select_cell(0, table.entries.header.index("Start"))
    paste_text(table, "2026-03-02 08:00\t10:00\t\t4.2\n10:00\t12:00\n")
    wait_for_update()
    assert get_column(table, "End")[1] == index[0] + timedelta(hours=36)
    assert get_column(table, "O2") == pytest.approx(oxygen[[192, 204]])
    assert window.session.snapshot[TEST_LOG].values["NOx"][0] == pytest.approx(
        100 * oxygen[192], abs=2
    )
    assert get_column(table, "Carbon in ash") == [4.2, None]


def test_other_panels_explain_a_study_with_no_results(sample_panel, window, wait_for_update):
    sample_panel.main_button.click()
    wait_for_update()
    for panel_class in PANELS:
        panel = window.open_panel(panel_class.title)
        if panel.step:
            assert panel.placeholder_label.isVisible() and not panel.main_button.isEnabled()
    assert "Run 9 more tests" in window.open_panel("Optimise").placeholder_label.text()
    assert "no data yet" in window.open_panel("Clean").placeholder_label.text()


def test_check_a_month_opens_the_project_at_monitor(
    window, choose_files, wait_for_jobs, study_file
):
    choose_files(study_file)
    window.start_page.monitor_button.click()
    wait_for_jobs()
    assert window.current_panel.title == "Monitor"
