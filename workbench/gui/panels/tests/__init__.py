"""The Tests panel: set up a campaign, plan each batch, log its results, and see what they show."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.experiments.entries import add_entries, merge_entries
from workbench.experiments.results import is_pending, remove_tests
from workbench.experiments.search_batch import CONFIRMATION_COUNT
from workbench.export.log_sheets import write_log_sheet
from workbench.gui.forms.settings_form import SettingsForm
from workbench.gui.panels.base import Panel
from workbench.gui.panels.tests import result_pages
from workbench.gui.panels.tests.log_page import LogPage
from workbench.gui.panels.tests.setup_page import SetupPage
from workbench.gui.panels.tests.updater import CampaignUpdater
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.export_guard import OUTDATED_PROPERTY, mark_always_current
from workbench.gui.widgets.file_dialogs import ask_save_path
from workbench.gui.widgets.layouts import LazyTabs, make_column, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.optimise.settings import OptimiseSettings
from workbench.project.campaign_edits import (
    can_simulate_tests,
    get_load_baselines,
    simulate_pending_tests,
)
from workbench.project.snapshot import Snapshot
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, TEST_LOG, is_campaign
from workbench.project.steps.tests import PLAN
from workbench.views.tests import messages, setup, sheet, summary
from workbench.views.tests.log import LEADING_HEADINGS
from workbench.views.tests.view_model import CampaignView

SHEET_FILTER = "Excel, to fill in and import (*.xlsx);;PDF, to print (*.pdf)"
#: The settings that apply to only one kind of plan.
OPTIMUM_FIELDS = ("budget", "most_changes", "hard_to_change", "closing_baseline", "first_move")
SWEEP_FIELDS = ("sweep_step",)


class TestsPanel(Panel):
    title = "Tests"
    main_button_text = "Plan the next tests"
    placeholder_text = "Check the limits and the baseline, then press Plan the next tests."
    settings_section = "tests"

    @classmethod
    def get_status(cls, session: Session) -> str:
        snapshot = session.snapshot
        if not is_campaign(snapshot.recipe):
            if snapshot.has_result(PLAN):
                return "partly run"
            return "needs roles" if snapshot.data.is_from_tests else "not used"
        status = session.get_status(CAMPAIGN_FIT)
        is_under_way = _list_pending_numbers(snapshot) or not (
            snapshot.has_result(PLAN) and snapshot[PLAN].stage == "finished"
        )
        return "partly run" if status == "done" and is_under_way else status

    def build_centre(self) -> QWidget:
        session = self.session
        self.updater = CampaignUpdater(session, self)
        #: The campaign on display, which is an earlier snapshot's until the refit ends.
        self.view: CampaignView | None = None
        self._drawn_state: object = None
        #: The tab to show when the running job has ended.
        self._next_page: QWidget | None = None
        self.setup_page, self.log_page = SetupPage(session), LogPage(session)
        self.plan_table, self.plan_label = TableView(session), make_label(style="hint")
        self.plan_table.freeze_first_column()
        self.plan_table.view.setSortingEnabled(False)
        self.sheet_button = make_button("Write the sheet…", self._write_sheet)
        self.accept_button = make_button("Add to the log", self._enter_results)
        self.accept_button.setToolTip("Run these tests with no sheet, and type their results.")
        self.discard_button = make_button("Discard the tests not run", self._discard_pending)
        plan_buttons = make_row(
            self.sheet_button,
            self.accept_button,
            self.discard_button,
            None,
            make_button("Save table", self.plan_table.save_to_file),
        )
        self.plan_page = make_column(plan_buttons, (self.plan_table, 1), self.plan_label)
        self.result_pages = {
            "Progress": result_pages.ProgressPage(session),
            "Effects": result_pages.EffectsPage(session),
            "Interactions": result_pages.InteractionsPage(session),
            "Fit and drift": result_pages.FitPage(),
            "O2 floor": result_pages.SweepPage(session),
        }
        self.tabs = LazyTabs()
        self.tabs.add_page("Set-up", self.setup_page, self._draw_setup)
        self.tabs.add_page("Plan", self.plan_page, self._draw_plan)
        self.tabs.add_page("Log", self.log_page, self._draw_log)
        for title, page in self.result_pages.items():
            self.tabs.add_page(title, page, partial(self._draw_result, page))
        mark_always_current(self.setup_page)
        mark_always_current(self.log_page)
        self.output_choice = ComboBox(on_pick=self.refresh_from_session)
        self.output_choice.setAccessibleName("Output")
        self.tabs.setCornerWidget(self.output_choice)
        self.tabs.currentChanged.connect(self._update_output_choice)
        self.warnings_label = make_label(style="notice")
        return make_column(self.warnings_label, (self.tabs, 1))

    def build_sidebar(self) -> list[QWidget]:
        self.confirm_button = make_button("Confirm the best so far", self._plan_confirmation)
        self.confirm_button.setToolTip("End the campaign with tests of the best set-points.")
        self.totals_form = form = SettingsForm(OptimiseSettings, self.get_tags_with_roles)
        form.set_fields_visible([name for name in form.editors if name != "keep_total"], False)
        form.expert_toggle.hide()
        form.edited.connect(lambda settings: self.session.edit_study(optimise=settings))
        return [self.confirm_button, *super().build_sidebar(), form]

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        assert self.form
        is_sweep = snapshot.recipe.tests.purpose == "sweep"
        self.form.set_fields_visible(OPTIMUM_FIELDS, not is_sweep)
        self.form.set_fields_visible(SWEEP_FIELDS, is_sweep)
        self.totals_form.show_settings(snapshot.recipe.optimise)

    def show_result(self, snapshot: Snapshot) -> None:
        """Nothing: results arrive within one snapshot, so `refresh_from_session` draws them."""

    def refresh_from_session(self) -> None:
        super().refresh_from_session()
        if not self.isVisible() or not self.session.study:
            return
        snapshot, updater = self.session.snapshot, self.updater
        if self._is_shown_plan_outdated(snapshot):
            updater.start_plan()
        updater.schedule_update()
        self.view = view = self._find_view()
        is_current = view is not None and view.snapshot is snapshot
        self.setProperty(OUTDATED_PROPERTY, not is_current)
        missing = setup.describe_missing_setup(snapshot)
        has_news = view and (view.log.tests or view.plan)
        self.headline.setText(
            missing
            or (summary.summarise_campaign(view) if view and has_news else self.placeholder_text)
        )
        self.warnings_label.show_lines(
            updater.error_message * (not missing),
            setup.describe_unlimited_outputs(snapshot) * (not missing),
            *list(summary.list_pending_warnings(view) if view and is_current else ())[:1],
        )
        self.main_button.setText(self._get_due_action()[0])
        self.main_button.setEnabled(not missing and not updater.is_planning)
        has_pending, plan = bool(_list_pending_numbers(snapshot)), view and view.plan
        self.sheet_button.setEnabled(is_current)
        self.accept_button.setVisible(not has_pending)
        self.accept_button.setEnabled(is_current)
        self.discard_button.setVisible(has_pending)
        self.confirm_button.setVisible(
            bool(view and view.analysis and snapshot.recipe.tests.purpose == "optimum")
            and not (has_pending or (plan and plan.stage in ("confirming", "finished")))
        )
        self._update_tabs(snapshot)

    def run_main_action(self) -> None:
        self.setFocus()  # Commits a value that is still being typed.
        self._get_due_action()[1]()

    def _get_due_action(self) -> tuple[str, Callable[[], object]]:
        snapshot = self.session.snapshot
        plan = snapshot[PLAN] if snapshot.has_result(PLAN) else None
        has_pending = bool(_list_pending_numbers(snapshot))
        if plan and plan.stage == "finished" and plan.tests and not has_pending:
            if snapshot.recipe.tests.purpose == "sweep":
                return "Next: find the optimum", self._plan_optimum
            return "Next: Optimise", partial(self.session.panel_requested.emit, "Optimise")
        if not has_pending and not (plan and plan.tests):
            return self.main_button_text, self._plan_tests
        if can_simulate_tests(snapshot.recipe):
            return "Run on the simulated boiler", self._simulate_tests
        if has_pending:
            return "Enter the results", self._enter_results
        return self.sheet_button.text(), self._write_sheet

    def _is_shown_plan_outdated(self, snapshot: Snapshot) -> bool:
        """Return whether a setting was edited while the Plan tab shows a plan that it affects."""
        view = self.view
        return bool(
            self.tabs.currentWidget() is self.plan_page
            and view
            and view.plan
            and view.snapshot.recipe.tests.entries == snapshot.recipe.tests.entries
            and not snapshot.has_result(PLAN)
            and not self.updater.has_started(snapshot)
        )

    def _find_view(self) -> CampaignView | None:
        """Return the present campaign or, while it is being refitted, the one on display."""
        snapshot, updater = self.session.snapshot, self.updater
        if updater.is_updating and self.view:
            return self.view
        is_fitted = snapshot.has_result(CAMPAIGN_FIT) and (
            is_campaign(snapshot.recipe) or snapshot.has_result(PLAN)
        )
        if not is_fitted:
            return None
        return self.view if self.view and self.view.snapshot is snapshot else CampaignView(snapshot)

    def _update_tabs(self, snapshot: Snapshot) -> None:
        view, tabs = self.view, self.tabs
        self.output_choice.set_options(snapshot.recipe.tags.outputs)
        name = self.output_choice.currentText()
        state = (snapshot, view and view.snapshot, name, len(snapshot.results))
        is_first, has_changed = self._drawn_state is None, state != self._drawn_state
        self._drawn_state = state
        has_plan = bool(view and view.next_tests)
        enabled: dict[QWidget, bool] = {
            self.setup_page: True,
            self.plan_page: has_plan,
            self.log_page: bool(snapshot.recipe.tags.used),
            **{p: bool(view and p.has_content(view, name)) for p in self.result_pages.values()},
        }
        has_tests = snapshot.recipe.tests.has_tests
        if not enabled[tabs.currentWidget()] or is_first:
            tabs.setCurrentWidget(self.log_page if has_tests else self.setup_page)
        for page, is_enabled in enabled.items():
            tabs.setTabEnabled(tabs.indexOf(page), is_enabled)
        sweep_page = self.result_pages["O2 floor"]
        tabs.setTabVisible(tabs.indexOf(sweep_page), enabled[sweep_page])
        if has_changed:
            tabs.redraw_pages()
        if self._next_page and not self.updater.is_updating:
            page, self._next_page = self._next_page, None
            if page is self.plan_page and view and view.plan and view.plan.stage == "finished":
                page = self._get_progress_page()
            if enabled[page]:
                tabs.setCurrentWidget(page)
        self._update_output_choice()

    def _update_output_choice(self) -> None:
        page = self.tabs.currentWidget()
        is_by_output = (
            page in self.result_pages.values() and page is not self.result_pages["O2 floor"]
        )
        self.output_choice.setVisible(is_by_output)

    def _draw_setup(self) -> None:
        self.setup_page.show_snapshot(self.session.snapshot)

    def _draw_plan(self) -> None:
        if (view := self.view) and view.next_tests:
            table = sheet.build_plan_table(view.next_tests, view.tags)
            self.plan_table.show_table(replace(table, note=""))
            restrictions = messages.describe_restrictions(view.plan) if view.plan else ()
            self.plan_label.setText(
                " ".join(
                    filter(
                        None,
                        [
                            *list(restrictions)[:2],
                            summary.describe_workload(view.next_tests),
                            table.note,
                        ],
                    )
                )
            )

    def _draw_log(self) -> None:
        assert self.session.study
        latest = self.session.study.find_latest_snapshot(TEST_LOG)
        self.log_page.show_log(self.session.snapshot, latest[TEST_LOG] if latest else None)

    def _draw_result(self, page: result_pages.ResultPage) -> None:
        name = self.output_choice.currentText()
        if self.view and page.has_content(self.view, name):
            page.show_view(self.view, name)

    def _plan_tests(self) -> None:
        self.updater.start_plan()
        self._next_page = self.plan_page

    def _plan_optimum(self) -> None:
        self.session.edit_section("tests", purpose="optimum")
        self._plan_tests()

    def _plan_confirmation(self) -> None:
        """End the campaign's budget with the confirmations, between baselines, at each load."""
        assert self.view
        load_count = max(len(get_load_baselines(self.session.recipe)), 1)
        budget = len(self.view.log.tests) + (2 * CONFIRMATION_COUNT + 1) * load_count
        self.session.edit_section("tests", budget=budget, count=None)
        self._plan_tests()

    def _accept_plan(self) -> None:
        """Add the plan's tests to the log, so that no later edit changes what is being run."""
        snapshot = self.session.snapshot
        if snapshot.has_result(PLAN) and not _list_pending_numbers(snapshot):
            entries = snapshot[PLAN].to_entries()
            self.session.edit_study(tests=add_entries(snapshot.recipe.tests, entries))

    def _write_sheet(self) -> None:
        snapshot = self.session.snapshot
        tests = CampaignView(snapshot).next_tests
        name = f"tests {tests[0].number}-{tests[-1].number}.xlsx"
        if path := ask_save_path(self, "Write the sheet", name, SHEET_FILTER):
            self._accept_plan()
            self.session.write_file(path, partial(write_log_sheet, snapshot, tests, path))

    def _enter_results(self) -> None:
        self._accept_plan()
        self.tabs.setCurrentWidget(self.log_page)
        table = self.log_page.table
        if pending := _list_pending_numbers(self.session.snapshot):
            table.select_cell(table.numbers.index(pending[0]), len(LEADING_HEADINGS))

    def _simulate_tests(self) -> None:
        self._accept_plan()
        with self.session.report_input_errors():
            self.session.edit_study(tests=simulate_pending_tests(self.session.recipe))
            self._next_page = self._get_progress_page()

    def _get_progress_page(self) -> QWidget:
        is_sweep = self.session.recipe.tests.purpose == "sweep"
        return self.result_pages["O2 floor" if is_sweep else "Progress"]

    def _discard_pending(self) -> None:
        numbers = _list_pending_numbers(self.session.snapshot)
        self.session.edit_study(tests=remove_tests(self.session.recipe.tests, numbers))


def _list_pending_numbers(snapshot: Snapshot) -> list[int]:
    """Return the planned tests that have not been run. One with a start awaits only its data."""
    recipe = snapshot.recipe
    return [
        number
        for number, test in merge_entries(recipe.tests.entries).items()
        if is_pending(test, recipe.tags) and not (test.start and recipe.has_history)
    ]
