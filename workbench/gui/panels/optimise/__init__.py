"""The Optimise panel."""

from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.gui.panels.base import Panel
from workbench.gui.panels.issue_dialog import show_issue_dialog
from workbench.gui.panels.optimise.limits import LimitsTable
from workbench.gui.panels.optimise.point_page import PointPage
from workbench.gui.panels.optimise.result_pages import (
    AdvicePage,
    EvidencePage,
    OxygenPage,
    StagesPage,
)
from workbench.gui.panels.optimise.trade_off_page import TradeOffPage
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.export_guard import mark_always_current
from workbench.gui.widgets.layouts import LazyTabs
from workbench.optimise.optimisation import SearchProgress
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import OPTIMISE, POINT
from workbench.views.optimise import messages
from workbench.views.optimise.operating_point import describe_operating_point
from workbench.views.optimise.recommendation import RecommendationView

type ResultPage = TradeOffPage | AdvicePage | StagesPage | OxygenPage | EvidencePage


class OptimisePanel(Panel):
    title = "Optimise"
    main_button_text = "Optimise"
    placeholder_text = (
        "Check the operating point and the limits, then press Optimise to find better set-points."
    )
    prerequisite_text = (
        "Advice needs a target to improve and an adjustable tag to move. Give roles under Data."
    )
    step = OPTIMISE
    settings_section = "optimise"
    always_shows_centre = True

    def build_centre(self) -> QWidget:
        session = self.session
        self.point_page, self.limits_table = PointPage(session), LimitsTable(session)
        mark_always_current(self.point_page)
        mark_always_current(self.limits_table)
        self.advice_page, self.evidence_page = AdvicePage(session), EvidencePage(session)
        self.stages_page, self.oxygen_page = StagesPage(session), OxygenPage(session)
        self.trade_off_page = TradeOffPage(session)
        self.tabs = LazyTabs()
        self.tabs.add_page("Operating point", self.point_page, self.point_page.refresh_page)
        self.tabs.add_page("Limits and weights", self.limits_table, self.limits_table.refresh_rows)
        self._result_pages: dict[str, ResultPage] = {
            "Search": self.trade_off_page,
            "Advice": self.advice_page,
            "Stages": self.stages_page,
            "CO knee": self.oxygen_page,
            "Evidence": self.evidence_page,
        }
        self._recommendation: RecommendationView | None = None
        self._drawn_recommendations: dict[QWidget, RecommendationView] = {}
        self._is_showing_search = False
        for title, page in self._result_pages.items():
            self.tabs.add_page(title, page, lambda page=page: self._draw_page(page))  # type: ignore[misc]
        return self.tabs

    def build_sidebar(self) -> list[QWidget]:
        assert self.form
        self.form.set_fields_visible(["point"], False)  # It has a tab of its own.
        self.point_label = make_label(style="hint")
        self.clear_aim_button = make_button("Go back to the best for the weights", self._clear_aim)
        self.clear_aim_button.setToolTip(
            "A point of the front that you chose is being recommended."
        )
        self.issue_button = make_button(
            "Issue the recommendation…",
            lambda: show_issue_dialog(self, self.session, "recommendation"),
        )
        return [self.point_label, self.clear_aim_button, self.issue_button, self.form]

    def refresh_from_session(self) -> None:
        super().refresh_from_session()
        if not self.isVisible():
            return
        if self.session.get_status(OPTIMISE) != "running":
            self._is_showing_search = False
        if self.shown_snapshot is None and not self._is_showing_search:
            if self.tabs.currentWidget() in self._result_pages.values():
                self.tabs.setCurrentWidget(self.point_page)
            self._recommendation = None
        for page in self._result_pages.values():
            live = page is self.trade_off_page and self._is_showing_search
            self.tabs.setTabEnabled(
                self.tabs.indexOf(page), self.shown_snapshot is not None or live
            )
        view = self._recommendation
        for page, has_content in (
            (self.stages_page, view and view.stages),
            (self.oxygen_page, view and view.result.oxygen),
        ):
            self.tabs.setTabVisible(self.tabs.indexOf(page), bool(has_content))
        self.trade_off_page.recommend_button.setEnabled(self.session.snapshot.has_result(OPTIMISE))
        self.tabs.redraw_pages()

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        assert self.form
        settings = snapshot.recipe.optimise
        self.form.set_fields_visible(["sweep", "pso"], settings.method == "pso")
        self.form.set_fields_visible(["mmtlbo"], settings.method == "mmtlbo")
        self.clear_aim_button.setVisible(bool(settings.aim))
        self.issue_button.setVisible(
            snapshot.has_result(OPTIMISE) and snapshot[OPTIMISE].options[0].status.is_actionable
        )
        self.point_label.show_lines(
            describe_operating_point(snapshot) if snapshot.has_result(POINT) else ""
        )

    def show_result(self, snapshot: Snapshot) -> None:
        previous, self._recommendation = self._recommendation, RecommendationView(snapshot)
        self.headline.setText(messages.format_headline(self._recommendation))
        if (
            previous
            and previous.result is self._recommendation.result
            and not self._is_showing_search
        ):
            return
        was_showing_search = (
            self._is_showing_search and self.tabs.currentWidget() is self.trade_off_page
        )
        self._is_showing_search = False
        # Stay on a front so that it can be explored; otherwise switch to the advice.
        has_front = (
            snapshot.recipe.optimise.method == "mmtlbo" and len(snapshot[OPTIMISE].options) > 1
        )
        if (was_showing_search and not has_front) or (previous is None and not was_showing_search):
            self.tabs.setCurrentWidget(self.advice_page)

    def show_partial_result(self, partial: Any) -> bool:
        if not isinstance(partial, SearchProgress):
            return False
        if not self._is_showing_search:
            self._is_showing_search = True
            self.headline.setText("Searching for better set-points…")
            self.tabs.setTabEnabled(self.tabs.indexOf(self.trade_off_page), True)
            self.tabs.setCurrentWidget(self.trade_off_page)
        if self.tabs.currentWidget() is self.trade_off_page:
            self.trade_off_page.show_search(partial, self.session.recipe)
        return True

    def run_main_action(self) -> None:
        self.setFocus()  # Takes in a value that is still being typed.
        self.session.run_steps(OPTIMISE, on_done=self._show_advice)

    def _show_advice(self) -> None:
        """Switch to the advice if the search ended before its first partial result was drawn."""
        if not self._is_showing_search:
            self.refresh_from_session()
            self.tabs.setCurrentWidget(self.advice_page)

    def _draw_page(self, page: ResultPage) -> None:
        if page is self.trade_off_page and self._is_showing_search:
            return
        if (
            self._recommendation
            and self._drawn_recommendations.get(page) is not self._recommendation
        ):
            self._drawn_recommendations[page] = self._recommendation
            page.show_recommendation(self._recommendation)

    def _clear_aim(self) -> None:
        self.session.edit_study(optimise=self.session.recipe.optimise.changed(aim={}))
        self.session.run_steps(OPTIMISE)
