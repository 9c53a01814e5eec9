"""The main window: jobs, closing, and the marking of results."""

import threading
import time
from functools import partial

import pypdf
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QColor
from PySide6.QtWidgets import QApplication, QMessageBox, QSlider, QWidget

from tests.helpers import copy_study
from workbench.gui.panels import PANELS
from workbench.gui.panels.base import Panel
from workbench.gui.plots import ChartView
from workbench.gui.services.jobs import Job
from workbench.gui.tables import TableView
from workbench.gui.widgets import theme
from workbench.gui.widgets.dialogs import show_message_box
from workbench.gui.widgets.page_preview import PagePreview
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.models import MODELS
from workbench.project.steps.optimise import OPTIMISE, POINT
from workbench.project.steps.states import STATES
from workbench.study import Study
from workbench.views.blocks import Table


@pytest.fixture
def session(window, finished_snapshot):
    window.session.set_study(copy_study(finished_snapshot))
    return window.session


def run_until_cancelled(progress):
    while True:
        progress.update(0.5, "Still going")
        time.sleep(0.005)


def test_a_sample_is_one_click_from_the_start_page(window, qtbot, wait_for_jobs):
    qtbot.mouseClick(window.start_page.sample_buttons["coal-boiler"], Qt.MouseButton.LeftButton)
    wait_for_jobs()
    assert len(window.session.recipe.tags.adjustables) == 47
    assert "simulated" in window.windowTitle()


def test_from_a_study_file_to_a_report_and_a_saved_project(
    window, study_file, wait_for_jobs, choose_files, tmp_path, cached_steps, cached_charts
):
    window.open_files([study_file])
    wait_for_jobs()
    choose_files(tmp_path / "signed")
    window.open_panel("Report").main_button.click()
    wait_for_jobs()
    assert "Damper" in pypdf.PdfReader(tmp_path / "signed.pdf").pages[0].extract_text()
    assert window.session.has_unsaved_changes
    window.file_actions.save_project()
    wait_for_jobs()
    assert not window.session.has_unsaved_changes
    assert Study.open(tmp_path / "signed.cwb").get_status(OPTIMISE) == "done"


def get_visible_children(panel, widget_class):
    return [child for child in panel.findChildren(widget_class) if child.isVisible()]


def assert_panel_shows_content(panel):
    """Check for a headline and data if the step has a result, and otherwise for instructions."""
    if panel.step and not panel.session.snapshot.has_result(panel.step):
        label = panel.headline if panel.always_shows_centre else panel.placeholder_label
        assert label.isVisible() and len(label.text().split()) > 3, panel.title
        return
    assert panel.headline.isVisible() and panel.headline.text(), panel.title
    assert not panel.placeholder_label.isVisible(), panel.title
    assert not panel.stale_notice.isVisible(), panel.title
    if panel.step:
        tables = [view for view in get_visible_children(panel, TableView) if view.model.rowCount()]
        charts = [view for view in get_visible_children(panel, ChartView) if view.chart]
        sliders = get_visible_children(panel, QSlider)
        pages = [view for view in get_visible_children(panel, PagePreview) if view.toPlainText()]
        assert tables or sliders or pages or any(view.chart.marks for view in charts), panel.title


def test_every_panel_shows_its_content_in_both_themes(window, session, qtbot, wait_for_jobs):
    for colours in (theme.LIGHT, theme.DARK):
        window.menus.dark_action.setChecked(colours is theme.DARK)
        for panel_class in PANELS:
            panel = window.open_panel(panel_class.title)
            wait_for_jobs()
            qtbot.waitUntil(partial(assert_panel_shows_content, panel))
            assert panel.grab().toImage().pixelColor(1, 1) == QColor(colours.window), panel.title
            for view in get_visible_children(panel, ChartView):
                if view.chart:
                    assert view.canvas.backgroundBrush().color() == QColor(colours.base)
            assert window.size().toTuple() == (1366, 728), panel.title


def test_one_entry_in_the_registry_adds_a_working_panel(request, study, monkeypatch):
    class RowCountPanel(Panel):
        title, main_button_text = "Row count", "Count"
        step, settings_section = CLEAN, "clean"

        def build_centre(self):
            return QWidget()

        def show_result(self, snapshot):
            self.headline.setText(f"{len(snapshot[CLEAN].values)} rows")

    monkeypatch.setattr("workbench.gui.shell.main_window.PANELS", [*PANELS, RowCountPanel])
    window = request.getfixturevalue("window")
    window.session.set_study(study)
    entry, panel = window.step_list.item(len(PANELS)), window.open_panel("Row count")
    assert entry.text() == "Row count\nnot run" and "fill_minutes" in panel.form.editors
    panel.main_button.click()
    request.getfixturevalue("wait_for_jobs")()
    assert entry.text() == "Row count\ndone"
    assert panel.headline.text() == f"{len(study.now[CLEAN].values)} rows"
    assert panel.manual_page == "row-count.md"


def test_form_rejects_invalid_values_and_undo_reverts_a_valid_one(window, session, qtbot):
    form = window.open_panel("Optimise").form
    line_edit = form.editors["most_moves"].widget
    for text, expected in (("none", None), ("0", None), ("2", 2)):
        line_edit.setText(text)
        qtbot.keyClick(line_edit, Qt.Key.Key_Return)
        assert session.recipe.optimise.most_moves == expected
        assert form.error_label.isVisible() == (expected is None)
    assert session.get_status(OPTIMISE) == "out of date"
    window.menus.undo_action.trigger()
    assert (line_edit.text(), session.get_status(OPTIMISE)) == ("", "done")


def test_changing_a_setting_mid_job_cancels_it(window, session, wait_for_jobs):
    session.edit_study(seed=1)
    session.run_steps(MODELS)
    (job,) = (job for job in session.jobs.jobs if job.queue == "study")
    assert session.get_status(MODELS) == "running"
    session.edit_study(seed=2)
    wait_for_jobs()
    assert (job.state, session.get_status(MODELS)) == ("cancelled", "out of date")
    assert "was stopped, because you changed" in window.status_bar.activity_label.text()


def test_changing_a_later_step_keeps_the_job_running(window, damper_study, wait_for_jobs):
    session, finished = window.session, []
    session.set_study(damper_study)
    session.edit_section("clean", find_spikes=False)
    # Holds the queue, so that the edit precedes the first step.
    blocker = session.jobs.start_job(Job("Blocker", run_until_cancelled))
    session.run_steps(POINT, on_done=lambda: finished.append(session.snapshot[POINT].row_label))
    session.edit_section("optimise", point={"row": 500})
    assert session.get_status(POINT) == "running"
    blocker.cancel_event.set()
    wait_for_jobs()
    assert finished == [session.snapshot[POINT].row_label]


def test_dark_restyles_a_hidden_panel_only_when_it_is_shown(window, study):
    window.session.set_study(study)
    hidden, visible = window.open_panel("Trial"), window.open_panel("Data")
    dialog = show_message_box(visible, "Title", "Text", {"OK": lambda: None})
    window.menus.dark_action.setChecked(True)
    dark_style = theme.build_style_sheet(theme.DARK)
    assert visible.styleSheet() == dialog.styleSheet() == dark_style != hidden.styleSheet()
    assert window.open_panel("Trial").styleSheet() == dark_style


def test_jobs_run_on_a_worker_thread_and_call_back_on_the_gui_thread(window, wait_for_jobs):
    threads = []
    gui_thread = threading.get_ident()
    window.session.jobs.start_job(
        Job(
            "Look",
            lambda _: threading.get_ident(),
            lambda worker_thread: threads.extend([worker_thread, threading.get_ident()]),
        )
    )
    wait_for_jobs()
    assert threads[0] != gui_thread == threads[1]


def test_cancel_stops_a_job_and_those_waiting(window, qtbot, wait_for_jobs):
    jobs = [
        window.session.jobs.start_job(Job(name, run_until_cancelled))
        for name in ("First", "Second")
    ]
    qtbot.waitUntil(lambda: window.status_bar.activity_label.text() == "Still going")
    window.status_bar.cancel_button.click()
    wait_for_jobs()
    assert [job.state for job in jobs] == ["cancelled", "cancelled"]


def test_a_failed_job_is_explained_and_the_study_is_kept(window, session, wait_for_jobs, tmp_path):
    study = session.study
    (tmp_path / "notes.cwb").write_text("not a project")
    window.open_files([tmp_path / "notes.cwb"])
    wait_for_jobs()
    assert "notes.cwb: it is damaged" in window.status_bar.error_label.text()
    assert session.study is study


def test_closing_mid_job_waits_for_the_thread(window):
    job = window.session.jobs.start_job(Job("Long", run_until_cancelled))
    assert window.close()
    assert job.state == "cancelled"


def test_closing_keeps_unsaved_work_until_it_is_saved(
    window, session, wait_for_jobs, choose_files, monkeypatch, tmp_path
):
    session.edit_study(seed=7)
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Save)
    (tmp_path / "file").touch()
    choose_files(tmp_path / "file" / "blocked.cwb")
    window.close()
    wait_for_jobs()
    assert window.isVisible()
    assert "Cannot write" in window.status_bar.error_label.text()
    choose_files(tmp_path / "kept.cwb")
    window.close()
    wait_for_jobs()
    assert not window.isVisible()
    assert Study.open(tmp_path / "kept.cwb").recipe.seed == 7


def test_no_job_starts_once_the_window_has_closed(window):
    window.close()
    assert window.session.jobs.start_job(Job("Late", run_until_cancelled)).state == "cancelled"
    assert not window.session.jobs.is_busy


def test_closing_lets_a_save_finish(window, session, qtbot, tmp_path):
    session.save_study(tmp_path / "copy.cwb")
    window.close()
    qtbot.waitUntil(lambda: not window.isVisible(), timeout=60_000)
    assert Study.open(tmp_path / "copy.cwb").get_status(OPTIMISE) == "done"


def test_report_job_survives_an_edit(window, session, wait_for_jobs, choose_files, tmp_path):
    session.edit_study(optimise={"sweep": []})
    choose_files(tmp_path / "tables.xlsx")
    window.open_panel("Report").workbook_button.click()
    session.edit_study(optimise={"sweep": [0.1]})
    wait_for_jobs()
    assert (tmp_path / "tables.xlsx").exists()


def test_a_table_sorts_by_value_and_copies_text_as_text(session, qtbot):
    view = TableView(session)
    qtbot.addWidget(view)
    view.show_table(Table("Tags", ["Tag", "Mean"], [["=A1", 10.0], ["b", None], ["c", -9.5]]))
    view.view.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    view.copy_to_clipboard()
    assert QApplication.clipboard().text().splitlines() == [
        "Tag\tMean",
        "c\t-9.5",
        "'=A1\t10",
        "b\t",
    ]


def test_no_page_of_the_tag_table_scrolls_sideways(window, session, qtbot):
    panel = window.open_panel("Data")
    for page in (1, 2, 0, 2):
        panel.tabs.setCurrentIndex(page)
        qtbot.wait(10)
        assert not panel.table.view.horizontalScrollBar().maximum()


def test_step_list_shows_states_run_as_a_dependency_as_partly_run(
    window, finished_snapshot, wait_for_jobs
):
    window.session.set_study(Study(Snapshot(finished_snapshot.recipe, finished_snapshot.data)))
    entry = window.step_list.item([panel_class.title for panel_class in PANELS].index("States"))
    assert entry.text().endswith("not run")
    window.session.run_steps(STATES)
    wait_for_jobs()
    assert entry.text().endswith("partly run")


def test_an_earlier_result_is_marked_while_its_step_runs_again(window, session, wait_for_jobs):
    panel = window.open_panel("Models")
    session.edit_study(seed=1)
    session.jobs.start_job(Job("Blocking the queue", run_until_cancelled))
    panel.main_button.click()
    assert panel.stale_notice.isVisible() and "earlier result" in panel.stale_notice.text()
    session.jobs.cancel_jobs()
    wait_for_jobs()
    assert panel.stale_notice.isVisible() and "Out of date" in panel.stale_notice.text()


def test_the_start_page_is_not_drawn_over_a_panel(window, session, qtbot):
    with qtbot.waitActive(window):
        window.activateWindow()
    window.open_panel("Report").main_button.setFocus()
    next(a for a in window.findChildren(QAction) if a.text() == "Start &page").trigger()
    assert window.start_page.isVisible()
    assert not any(panel.isVisible() for panel in window.findChildren(Panel))
