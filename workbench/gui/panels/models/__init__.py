"""The Models panel."""

from typing import Any

from PySide6.QtWidgets import QWidget

from workbench.gui.panels.base import Panel
from workbench.gui.panels.models.evaluation_page import EvaluationPage
from workbench.gui.panels.models.tree import TreeView
from workbench.gui.plots import ChartGrid, ChartView
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import (
    LazyTabs,
    PageStack,
    get_max_category_count,
    make_column,
    make_row,
)
from workbench.gui.widgets.selectors import ComboBox
from workbench.models.output_model import ValidationGrid
from workbench.project.snapshot import Snapshot
from workbench.project.steps.models import MODELS
from workbench.views.models import charts, messages, tables
from workbench.views.models.model_view import ModelView, build_model_views


class ModelsPanel(Panel):
    """Trains the models, and shows their scores, fit and hyperparameter searches."""

    title = "Models"
    main_button_text = "Train models"
    placeholder_text = (
        "Press Train models. Several kinds of model learn each target and response from the "
        "conditions and set-points. The best is kept, and scored on data that it has not seen."
    )
    prerequisite_text = (
        "Models need a target or a response, and a tag that drives it. Give roles under Data."
    )
    step = MODELS
    settings_section = "models"

    def build_centre(self) -> QWidget:
        self._views: list[ModelView] = []
        self.output_selector = ComboBox(min_characters=22, on_pick=self._show_output)
        self.selection_label, self.warning_label = (
            make_label(style="hint"),
            make_label(style="notice"),
        )
        self.leaderboard, self.summary = TableView(self.session), TableView(self.session)
        self.trend, self.scatter = ChartView(), ChartGrid(2)
        self.importance, self.grid, self.cp = ChartView(), ChartView(), ChartView()
        self.tree = TreeView()
        self.evaluation_page = EvaluationPage(self.session)
        fit_page = AdaptiveSplitter(("Against time", self.trend, 1), ("Errors", self.scatter, 1))
        cart_page = make_row((self.cp, 2), (self.tree, 3))
        scores_page = AdaptiveSplitter(
            ("This output", self.leaderboard, 1), ("Every output", self.summary, 0)
        )
        importance_hint = make_label(
            "How far the prediction moves when one input is swapped for its value in a random "
            "other row. It shows what the model uses, which is not proof of cause: inputs that "
            "move together can share the credit, or inflate each other.",
            "hint",
        )
        self.tabs = LazyTabs()
        self.tabs.add_page("Leaderboard", scores_page, self._show_leaderboard)
        self.tabs.add_page("Fit", fit_page, self._show_fit)
        self.tabs.add_page(
            "Importance",
            make_column((self.importance, 1), importance_hint),
            lambda: self.importance.show_chart(
                charts.build_importance_chart(self.current_view, get_max_category_count(self))
            ),
        )
        self.tabs.add_page("IDELM search", self.grid, self._show_grid)
        self.tabs.add_page("CART", cart_page, self._show_cart)
        self.tabs.add_page(
            "New data",
            self.evaluation_page,
            lambda: self.evaluation_page.show_output(self.current_view),
        )
        self._search_pages = self.grid, cart_page
        self.live_grid = ChartView()
        selector_row = make_row("Output", self.output_selector, (self.selection_label, 1))
        self._pages = PageStack(
            make_column(self.warning_label, selector_row, (self.tabs, 1)), self.live_grid
        )
        return self._pages

    @property
    def current_view(self) -> ModelView:
        return self._views[self.output_selector.currentIndex()]

    def show_result(self, snapshot: Snapshot) -> None:
        self._pages.setCurrentIndex(0)
        self._views = build_model_views(snapshot)
        self.output_selector.set_options([view.title for view in self._views])
        self.headline.setText(messages.describe_accuracy(snapshot))
        self.warning_label.show_lines(messages.describe_warnings(snapshot))
        self._show_output()

    def show_partial_result(self, partial: Any) -> bool:
        if not isinstance(partial, ValidationGrid):
            return False
        self.headline.setText(f"Training models of {partial.output}…")
        self.live_grid.show_chart(
            charts.build_grid_chart(partial, self.session.recipe.tags[partial.output].unit)
        )
        self._pages.setCurrentWidget(self.live_grid)
        return True

    def _show_output(self) -> None:
        model = self.current_view.model
        self.selection_label.setText(messages.describe_selection(self.current_view))
        for page, search in zip(self._search_pages, (model.grid, model.cp_search), strict=True):
            self.tabs.setTabEnabled(self.tabs.indexOf(page), search is not None)
        self.tabs.redraw_pages()

    def _show_leaderboard(self) -> None:
        self.leaderboard.show_table(tables.build_leaderboard(self.current_view))
        self.summary.show_table(tables.build_summary_table(self.current_view.snapshot))
        self.summary.fit_height(4)

    def _show_fit(self) -> None:
        self.trend.show_chart(charts.build_trend_chart(self.current_view))
        self.scatter.show_charts(
            [
                charts.build_parity_chart(self.current_view),
                charts.build_residual_chart(self.current_view),
            ]
        )

    def _show_grid(self) -> None:
        if search := self.current_view.model.grid:
            self.grid.show_chart(charts.build_grid_chart(search, self.current_view.unit))

    def _show_cart(self) -> None:
        if search := self.current_view.model.cp_search:
            self.cp.show_chart(charts.build_cp_chart(search, self.current_view.unit))
            self.tree.show_tree(self.current_view)
