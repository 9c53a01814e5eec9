"""The Monitor panel's pages that have a selection of their own."""

from collections.abc import Sequence

from PySide6.QtWidgets import QHeaderView, QWidget

from workbench.gui.plots import ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.export_guard import mark_always_current
from workbench.gui.widgets.layouts import make_column, make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.monitor.revision import Revision
from workbench.views.monitor import charts, revisions, tables
from workbench.views.monitor.view_model import MonitorView

#: The set-points in the chart of adherence by day. The table under it has them all.
MAX_CALENDAR_ROWS = 12


class SetpointsPage(QWidget):
    """The set-points, and the chosen one's points over its curve and its offset over time."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.table = TableView(session, searchable=True)
        self.table.picked.connect(self._select_row)
        self.set_choice = ComboBox(min_characters=30)
        self.set_choice.picked.connect(self._draw_charts)
        self._set_row = make_row("Set", self.set_choice, None)
        self.curve_chart, self.offset_chart = ChartView(), ChartView()
        both = AdaptiveSplitter(("Curve", self.curve_chart, 1), ("Over time", self.offset_chart, 1))
        right = make_column(self._set_row, (both, 1))
        set_column_layout(self, make_row((self.table, 5), (right, 6)))

    def show_view(self, view: MonitorView) -> None:
        """List the set-points of `view`, and chart the first."""
        if not view.result.is_covered.any():
            return
        self._view = view
        self.set_choice.set_options([issued_set.name for issued_set in view.revision.sets])
        self._set_row.setVisible(len(view.revision.sets) > 1)
        self.table.show_table(tables.build_setpoints_table(view))
        self.table.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.select_row(0)
        self._select_row(0)

    def _select_row(self, row_index: int) -> None:
        self._setpoint_index = self._view.ranked_setpoints[row_index]
        self._draw_charts()

    def _draw_charts(self) -> None:
        view, index = self._view, self._setpoint_index
        self.curve_chart.show_chart(
            charts.build_curve_chart(view, index, self.set_choice.currentIndex())
        )
        self.offset_chart.show_chart(charts.build_offset_chart(view, index))


class DaysPage(QWidget):
    """The daily adherence, beside the daily loss in the chosen target."""

    def __init__(self) -> None:
        super().__init__()
        self.target_choice = ComboBox()
        self.target_choice.picked.connect(self._draw_losses)
        self.calendar_chart, self.loss_chart = ChartView(), ChartView()
        losses = make_column(make_row("Target", self.target_choice, None), (self.loss_chart, 1))
        set_column_layout(self, make_row((self.calendar_chart, 3), (losses, 2)))

    def show_view(self, view: MonitorView) -> None:
        """Chart the days of `view`."""
        self._view = view
        self.target_choice.set_options(view.revision.targets)
        self.calendar_chart.show_chart(charts.build_calendar_chart(view, MAX_CALENDAR_ROWS))
        self._draw_losses()

    def _draw_losses(self) -> None:
        self.loss_chart.show_chart(
            charts.build_loss_chart(self._view, self.target_choice.currentText())
        )


class RevisionsPage(QWidget):
    """All revisions side by side: their details, their values, and one set-point's curves."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        mark_always_current(self)  # A revision is never out of date.
        self.details_table, self.values_table = (
            TableView(session),
            TableView(session, searchable=True),
        )
        self.values_table.picked.connect(self._draw_chart)
        self.chart = ChartView()
        values = make_row((self.values_table, 3), (self.chart, 2))
        set_column_layout(
            self, AdaptiveSplitter(("Details", self.details_table, 0), ("Values", values, 1))
        )

    def show_revisions(self, issued: Sequence[Revision]) -> None:
        """Compare the revisions in `issued`."""
        self._revisions = issued
        if issued:
            self.details_table.show_table(revisions.build_revisions_table(issued))
            self.details_table.fit_height(7)
            table = revisions.build_values_table(issued)
            self.values_table.show_table(table)
            self.values_table.view.setColumnHidden(0, len({row[0] for row in table.rows}) == 1)
            if table.rows:
                self._draw_chart(0)

    def _draw_chart(self, row_index: int) -> None:
        set_name, name = map(str, self.values_table.model.table.rows[row_index][:2])
        self.chart.show_chart(revisions.build_comparison_chart(self._revisions, name, set_name))
