"""The Monitor panel."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.export.reports import write_monthly_report
from workbench.gui.importing.actions import extend_study_data
from workbench.gui.panels.base import Panel
from workbench.gui.panels.issue_dialog import show_issue_dialog
from workbench.gui.panels.monitor.pages import DaysPage, RevisionsPage, SetpointsPage
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.export_guard import refuse_if_outdated
from workbench.gui.widgets.file_dialogs import ask_save_path
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row
from workbench.gui.widgets.page_preview import PagePreview
from workbench.project.snapshot import Snapshot
from workbench.project.steps.monitor import MONITOR
from workbench.views.monitor import build_first_page, messages, tables
from workbench.views.monitor.view_model import MonitorView

#: The tabs from this index to the last but one need running that the curves cover.
FIRST_EVIDENCE_TAB = 1
TESTS_TITLE = "Tests"


class MonitorPanel(Panel):
    title = "Monitor"
    main_button_text = "Check the running"
    placeholder_text = (
        "Add the latest export and press Check the running. It shows which set-points have left "
        "their curves, what that costs, and whether the promised gain was delivered."
    )
    prerequisite_text = (
        "Has the gain lasted? Make the curves and press Issue, which freezes them in the project. "
        "Then add each month's export here."
    )
    step = MONITOR
    settings_section = "monitor"

    def build_centre(self) -> QWidget:
        session, self.tabs = self.session, LazyTabs()
        self.plan_button = make_button(
            "Plan the tests", lambda: session.panel_requested.emit(TESTS_TITLE)
        )
        self._plan_row = make_row(self.plan_button, None)
        self.preview = PagePreview("Monthly report")
        self.setpoints_page, self.days_page = SetpointsPage(session), DaysPage()
        self.departures_table, self.delivery_table = TableView(session), TableView(session)
        self.adherence_table = TableView(session, searchable=True)
        self.daily_table, self.revisions_page = TableView(session), RevisionsPage(session)
        self.money_label = make_label(style="hint")
        costs = AdaptiveSplitter(
            ("Departures", self.departures_table, 1), ("Delivered", self.delivery_table, 0)
        )
        days = AdaptiveSplitter(("Charts", self.days_page, 3), ("Table", self.daily_table, 1))
        for title, page, draw in (
            ("Monthly report", self.preview, self._draw_first_page),
            ("Set-points", self.setpoints_page, lambda: self.setpoints_page.show_view(self._view)),
            ("Costs", make_column((costs, 1), self.money_label), self._draw_costs),
            ("By day", days, self._draw_days),
            ("By shift and load", self.adherence_table, self._draw_adherence),
            ("Revisions", self.revisions_page, self._draw_revisions),
        ):
            self.tabs.add_page(title, page, draw)
        return make_column(self._plan_row, (self.tabs, 1))

    def build_sidebar(self) -> list[QWidget]:
        self.add_button = make_button(
            "Add a later export…", lambda: extend_study_data(self, self.session, [MONITOR])
        )
        self.report_button = make_button("Write monthly report…", self._write_report)
        self.issue_button = make_button("Issue…", lambda: show_issue_dialog(self, self.session))
        return [self.add_button, self.report_button, self.issue_button, *super().build_sidebar()]

    def run_main_action(self) -> None:
        """Do what is due: issue the curves, add an export to check, or check."""
        self._get_due_action()[1]()

    def _get_due_action(self) -> tuple[str, Callable[[], object]]:
        snapshot = self.session.snapshot
        if not MONITOR.is_enabled(snapshot.recipe):
            return "Issue the curves…", self.issue_button.click
        is_waiting = snapshot.has_result(MONITOR) and not len(snapshot[MONITOR].days)
        if is_waiting and self.add_button.isEnabled():
            return self.add_button.text(), self.add_button.click
        return self.main_button_text, partial(self.session.run_steps, MONITOR)

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        assert self.form
        self.form.set_fields_visible(["revision"], len(snapshot.recipe.revisions) > 1)
        self.add_button.setEnabled(bool(snapshot.recipe.revisions) and not snapshot.data.simulated)
        self.report_button.setEnabled(snapshot.has_result(MONITOR))
        self.main_button.setText(self._get_due_action()[0])

    def show_result(self, snapshot: Snapshot) -> None:
        self._view = view = MonitorView(snapshot[MONITOR], snapshot.recipe)
        self.headline.setText(messages.describe_action(view))
        self._plan_row.setVisible(view.action.needs_tests)
        last_index = self.tabs.count() - 1
        for index in range(FIRST_EVIDENCE_TAB, last_index):
            self.tabs.setTabEnabled(index, bool(view.result.is_covered.any()))
        self.tabs.setTabEnabled(last_index, bool(snapshot.recipe.revisions))
        if not self.tabs.isTabEnabled(self.tabs.currentIndex()):
            self.tabs.setCurrentIndex(0)
        self.tabs.redraw_pages()

    def _draw_first_page(self) -> None:
        assert self.shown_snapshot
        self.preview.show_page(build_first_page(self.shown_snapshot, self._view))

    def _draw_costs(self) -> None:
        if self._view.result.is_covered.any():
            self.departures_table.show_table(tables.build_departures_table(self._view))
            self.delivery_table.show_table(tables.build_delivery_table(self._view))
            self.delivery_table.fit_height(5)
            self.money_label.setText(messages.describe_money(self._view))

    def _draw_days(self) -> None:
        if self._view.result.is_covered.any():
            self.days_page.show_view(self._view)
            self.daily_table.show_table(tables.build_daily_table(self._view))

    def _draw_adherence(self) -> None:
        if self._view.result.is_covered.any():
            self.adherence_table.show_table(tables.build_adherence_table(self._view))

    def _draw_revisions(self) -> None:
        self.revisions_page.show_revisions(self._view.recipe.revisions)

    def _write_report(self) -> None:
        if refuse_if_outdated(self, "report", "write"):
            return
        snapshot, types = self.session.snapshot, "PDF (*.pdf);;Word (*.docx);;Excel (*.xlsx)"
        if path := ask_save_path(self, "Write monthly report", "monthly report.pdf", types):
            writer = partial(write_monthly_report, snapshot, snapshot[MONITOR], path)
            self.session.write_file(path, writer)
