"""The Clean panel."""

from PySide6.QtWidgets import QWidget

from workbench.gui.panels.base import Panel
from workbench.gui.panels.clean.pages import (
    CleanPage,
    CorrelationPage,
    DistributionPage,
    LagPage,
    RulePage,
    ScatterPage,
)
from workbench.gui.panels.clean.trend import TrendPage
from workbench.gui.widgets.controls import make_button
from workbench.gui.widgets.layouts import LazyTabs, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.clean.losses import format_summary


class CleanPanel(Panel):
    title = "Clean"
    main_button_text = "Clean the data"
    placeholder_text = (
        "Press Clean the data. It masks spikes, frozen sensors, error codes and unit-off periods, "
        "and finds each analyser's lag. The imported data is never changed."
    )
    step = CLEAN
    settings_section = "clean"

    def build_centre(self) -> QWidget:
        self.tabs, self.tag_choice = LazyTabs(), ComboBox(min_characters=18)
        self.tag_choice.picked.connect(self.tabs.redraw_pages)
        self.tabs.setCornerWidget(make_row("Tag", self.tag_choice))
        self.trend_page, self.rule_page = TrendPage(self.session), RulePage(self.session)
        self.lag_page, self.distribution_page = (
            LagPage(self.session),
            DistributionPage(self.session),
        )
        self.correlation_page, self.scatter_page = (
            CorrelationPage(self.session),
            ScatterPage(self.session),
        )
        for page in (
            self.trend_page,
            self.rule_page,
            self.lag_page,
            self.distribution_page,
            self.correlation_page,
            self.scatter_page,
        ):
            self._add_page(page)
        self.tabs.currentChanged.connect(self.refresh_from_session)
        self.correlation_page.pair_clicked.connect(self._show_scatter)
        return self.tabs

    def build_sidebar(self) -> list[QWidget]:
        self.clear_lags_button = make_button("Clear the manual lags", self._clear_lags)
        return [self.clear_lags_button, *super().build_sidebar()]

    def show_result(self, snapshot: Snapshot) -> None:
        tags = snapshot.recipe.tags
        self.headline.setText(format_summary(snapshot))
        self.tag_choice.set_options(tags.outputs + tags.inputs)
        self.tabs.redraw_pages()

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        self.clear_lags_button.setVisible(bool(snapshot.recipe.clean.lags))
        page = self.tabs.currentWidget()
        if self.shown_snapshot and isinstance(page, RulePage | LagPage) and page.is_built:
            page.show_edited_settings(self.shown_snapshot)

    def _add_page(self, page: CleanPage) -> None:
        def draw_page() -> None:
            assert self.shown_snapshot
            page.show_snapshot(self.shown_snapshot, self.tag_choice.currentText())

        page.tag_selected.connect(self._select_tag)
        self.tabs.add_page(page.title, page, draw_page)

    def _clear_lags(self) -> None:
        self.session.edit_study(clean=self.session.recipe.clean.changed(lags={}))

    def _select_tag(self, name: str) -> None:
        self.tag_choice.setCurrentText(name)
        self.tabs.redraw_pages()

    def _show_scatter(self, x_tag: str, y_tag: str) -> None:
        self.tabs.setCurrentWidget(self.scatter_page)
        self.scatter_page.x_choice.setCurrentText(x_tag)
        self._select_tag(y_tag)
