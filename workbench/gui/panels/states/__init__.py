"""The States panel."""

import numpy as np
from PySide6.QtWidgets import QWidget

from workbench.gui.panels.base import Panel
from workbench.gui.panels.states.map_page import MapPage
from workbench.gui.panels.states.new_rows import NewRowsPage
from workbench.gui.panels.states.pages import BestOperationPage, OverviewPage, ScatterPage
from workbench.gui.plots import ChartGrid
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.controls import make_label
from workbench.gui.widgets.layouts import LazyTabs, make_column
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.states import STATE_DETAILS, STATES
from workbench.states.best_operation import BestOperation
from workbench.states.settings import DrillDown
from workbench.views.states import charts, tables
from workbench.views.states.view_model import MapView, StatesView

COUNT_HELP = {
    "som": "The suggestion is the fewest states, up to six, with about the lowest Davies-Bouldin "
    "index, and at least three where the load varies smoothly. It rises to any number at which "
    "all states are well separated.",
    "pca": "Components are kept up to the elbow of the scree plot. The suggested number of states "
    "is at the bend of the elbow plot, or any higher one at which all states are well separated.",
}


class StatesPanel(Panel):
    """Finds the process states, and explores them in tabs."""

    title = "States"
    main_button_text = "Find states"
    placeholder_text = (
        "Press Find states to see the ways in which the plant runs, such as low load with "
        "high O₂, and how it ran when its emissions were lowest."
    )
    step = STATE_DETAILS
    settings_section = "states"

    @classmethod
    def get_status(cls, session: Session) -> str:
        """Return "partly run" if another step has run `STATES`, but not `STATE_DETAILS`."""
        status = super().get_status(session)
        return (
            "partly run" if status == "not run" and session.snapshot.has_result(STATES) else status
        )

    def build_centre(self) -> QWidget:
        session = self.session
        self.view: StatesView
        #: The state whose drill-down is displayed, or None for the whole plant.
        self._drill_down_state: int | None = None
        self.map_selectors = [ComboBox(min_characters=24), ComboBox(min_characters=24)]
        for selector in self.map_selectors:
            selector.activated.connect(lambda index: self.drill_down(index or None))
        self.overview_page = OverviewPage(session, self._open_drill_down_map)
        self.map_page = MapPage(session, self.map_selectors[0])
        self.scatter_page = ScatterPage(session, self.map_selectors[1])
        self.best_page = BestOperationPage(session, self._select_best_neurons)
        self.means_table = TableView(session, searchable=True)
        self.count_charts, self._count_help = ChartGrid(columns=2), make_label(style="hint")
        self.new_rows_page = NewRowsPage(session)
        self.tabs = LazyTabs()
        for title, page, draw in [
            ("States", self.overview_page, lambda: self.overview_page.show_states(self.view)),
            ("Map", self.map_page, lambda: self.map_page.show_map(self.view, self.map_view)),
            ("Scatter", self.scatter_page, self._draw_scatter),
            (
                "Best known operation",
                self.best_page,
                lambda: self.best_page.show_best_operations(self.view),
            ),
            (
                "Means",
                self.means_table,
                lambda: self.means_table.show_table(tables.build_means_table(self.view)),
            ),
            (
                "Number of states",
                make_column((self.count_charts, 1), self._count_help),
                self._draw_count_charts,
            ),
            (
                "New rows",
                self.new_rows_page,
                lambda: self.new_rows_page.show_rows(self.view, self._snapshot),
            ),
        ]:
            self.tabs.add_page(title, page, draw)
        self.tabs.currentChanged.connect(self._on_tab_changed)
        return self.tabs

    @property
    def map_view(self) -> MapView:
        map_views = self.view.map_views
        return next(
            (candidate for candidate in map_views if candidate.state == self._drill_down_state),
            map_views[0],
        )

    def show_settings(self, snapshot: Snapshot) -> None:
        super().show_settings(snapshot)
        assert self.form
        self.form.set_fields_visible(["components"], snapshot.recipe.states.method == "pca")

    def show_result(self, snapshot: Snapshot) -> None:
        self.view, self._snapshot = StatesView(snapshot), snapshot
        self.headline.setText(tables.format_headline(self.view))
        self._redraw_pages()

    def drill_down(self, state: int | None) -> None:
        """Show the map inside `state`, training it if needed, or the main map if it is None."""
        self._drill_down_state = state
        settings = self.session.recipe.states
        self._redraw_pages()
        if self.map_view.state == state:
            return
        if state and all(requested.state != state for requested in settings.drill_downs):
            self.session.edit_section(
                "states", drill_downs=[*settings.drill_downs, DrillDown(state=state)]
            )
        self.run_main_action()

    def _redraw_pages(self) -> None:
        drill_down_titles = [
            f"Inside {self.view.format_title(state)}" for state in self.view.state_numbers
        ]
        for selector in self.map_selectors:
            selector.set_options([self.view.map_views[0].title, *drill_down_titles])
            selector.setCurrentIndex(self.map_view.state or 0)
        self.tabs.redraw_pages()

    def _open_drill_down_map(self, state: int | None) -> None:
        self.drill_down(state)
        self.tabs.setCurrentWidget(self.map_page)

    def _select_best_neurons(self, best: BestOperation) -> None:
        self._open_drill_down_map(None if best.drill_down is None else best.state)
        selected = np.isin(np.arange(len(self.map_view.map.hits)), best.neurons)
        self.map_page.show_map(self.view, self.map_view, selected)

    def _on_tab_changed(self) -> None:
        if self.tabs.currentWidget() is self.scatter_page and self.shown_snapshot:
            self._draw_scatter()

    def _draw_scatter(self) -> None:
        drawn_map = self.map_page.map_view
        selected = (
            self.map_page.grid.selected
            if drawn_map and drawn_map.map is self.map_view.map
            else None
        )
        self.scatter_page.show_scatter(self.view, self.map_view, selected)

    def _draw_count_charts(self) -> None:
        self.count_charts.show_charts(charts.build_state_count_charts(self.view))
        self._count_help.setText(COUNT_HELP["pca" if self.view.states.pca else "som"])
