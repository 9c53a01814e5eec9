"""The States, Scatter and Best known operation tabs."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from workbench.core.records import Array
from workbench.gui.plots import ChartGrid, ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.states.best_operation import BestOperation
from workbench.states.settings import Scatter
from workbench.views.states import best_operation, charts, tables
from workbench.views.states.view_model import MapView, StatesView

NAME_COLUMN = 1


class OverviewPage(QWidget):
    """The table of states, their distinguishing tags, and the timeline."""

    def __init__(self, session: Session, on_drill_down: Callable[[int], object]) -> None:
        super().__init__()
        self._session, self._state = session, 1
        self.view: StatesView
        self.table, self.distinguishing_table = (
            TableView(session, [NAME_COLUMN], on_pick=lambda index: self._select_state(index + 1)),
            TableView(session),
        )
        self.timeline = ChartView()
        self.table.edited.connect(self._rename_states)
        self.distinguishing_table.view.horizontalHeader().setMaximumSectionSize(2000)
        self.drill_button = make_button("", lambda: on_drill_down(self._state))
        hint = make_label("Double-click a name to change it.", "hint")
        upper = make_column((self.table, 1), make_row((hint, 1), self.drill_button))
        set_column_layout(
            self,
            AdaptiveSplitter(
                ("Table", upper, 4),
                ("Distinguishing tags", self.distinguishing_table, 3),
                ("Timeline", self.timeline, 5),
            ),
        )

    def show_states(self, view: StatesView) -> None:
        """Display the states of `view`, keeping the selection and zoom if they are unchanged."""
        is_same_result = hasattr(self, "view") and self.view.states is view.states
        self.view = view
        self.table.show_table(tables.build_states_table(view))
        self.distinguishing_table.show_table(tables.build_distinguishing_tags_table(view))
        self.timeline.show_chart(charts.build_timeline_chart(view), keep_view=is_same_result)
        self._select_state(
            self._state if is_same_result else int(view.states.row_counts.argmax()) + 1
        )

    def _select_state(self, state: int) -> None:
        self._state = state
        self.drill_button.setText(f"Drill down into state {state}")

    def _rename_states(self, rows: list[int], _: int, text: str) -> None:
        """An empty name restores the suggested one."""
        names = self._session.recipe.states.names | {index + 1: text.strip() for index in rows}
        self._session.edit_section(
            "states", names={state: name for state, name in names.items() if name}
        )


class ScatterPage(QWidget):
    """A scatter plot of the neurons, for any two tags."""

    def __init__(self, session: Session, map_selector: ComboBox) -> None:
        super().__init__()
        self._session = session
        self.tag, self.against, self.colour = (
            ComboBox(min_characters=20, on_pick=self._draw_charts) for _ in range(3)
        )
        self.charts = ChartGrid(columns=2)
        self.add_button = make_button("Add to the report", self._add_to_report)
        choices = make_row(
            "Plot", self.tag, "against", self.against, "coloured by", self.colour, None
        )
        hint = make_label("Each point is a neuron. Choose a state to see what load hides.", "hint")
        set_column_layout(
            self, choices, (self.charts, 1), make_row(map_selector, (hint, 1), self.add_button)
        )

    def show_scatter(self, view: StatesView, map_view: MapView, selected: Array | None) -> None:
        """Plot the neurons of `map_view`, highlighting those in the mask `selected`."""
        used = view.tags.outputs + view.tags.inputs
        needs_defaults = (
            self.tag.currentText() not in used or self.against.currentText() not in used
        )
        self.view, self._map_view, self._selected = view, map_view, selected
        for selector in (self.tag, self.against, self.colour):
            selector.set_options(used)
        for plot in view.scatter_plots[:1] if needs_defaults else ():
            self.tag.setCurrentText(plot.tag)
            self.against.setCurrentText(plot.against)
            self.colour.setCurrentText(plot.colour or view.states.load_tag)
        self._draw_charts()

    def _get_plot_settings(self) -> Scatter:
        return Scatter(
            tag=self.tag.currentText(),
            against=self.against.currentText(),
            colour=self.colour.currentText(),
        )

    def _draw_charts(self) -> None:
        """Draw a drill-down beside the whole plant, for comparison."""
        plot, plant_map = self._get_plot_settings(), self.view.map_views[0]
        shown = [charts.build_scatter_chart(self.view, self._map_view, plot, self._selected)]
        if self._map_view.state is not None:
            shown.insert(0, charts.build_scatter_chart(self.view, plant_map, plot))
        self.charts.show_charts(shown)
        self.add_button.setEnabled(plot not in self.view.settings.scatters)

    def _add_to_report(self) -> None:
        scatters = [*self._session.recipe.states.scatters, self._get_plot_settings()]
        self._session.edit_section("states", scatters=scatters)


class BestOperationPage(QWidget):
    """The best known operation of each state, and the selected one's differences."""

    def __init__(self, session: Session, on_mark: Callable[[BestOperation], object]) -> None:
        super().__init__()
        self._selected_index = 0
        self.table = TableView(session, on_pick=self._select_operation)
        self.differences = TableView(session)
        self.summary_label, self.chart = make_label(), ChartGrid()
        self.mark_button = make_button(
            "Mark on the map",
            lambda: on_mark(self.view.details.best_operations[self._selected_index]),
        )
        detail_row = make_row((self.differences, 4), (self.chart, 3))
        self._detail = make_column(
            make_row((self.summary_label, 1), self.mark_button), (detail_row, 1)
        )
        set_column_layout(
            self, AdaptiveSplitter(("By state", self.table, 1), ("Differences", self._detail, 1))
        )

    def show_best_operations(self, view: StatesView) -> None:
        """List the results of `view`, and select the largest state's."""
        self.view, operations = view, view.details.best_operations
        self.table.show_table(best_operation.build_summary_table(view, include_setpoints=False))
        self._detail.setVisible(bool(operations))
        if operations:
            largest_state = view.states.row_counts.argmax() + 1
            index = next(
                (
                    index
                    for index, operation in enumerate(operations)
                    if operation.state == largest_state
                ),
                0,
            )
            self.table.select_row(index)
            self._select_operation(index)

    def _select_operation(self, index: int) -> None:
        self._selected_index, operation = index, self.view.details.best_operations[index]
        self.summary_label.setText(best_operation.describe_best_operation(self.view, operation))
        self.differences.show_table(best_operation.build_differences_table(self.view, operation))
        self.chart.show_charts([best_operation.build_differences_chart(operation)])
