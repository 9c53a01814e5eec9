"""A grid of charts."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.gui.plots.chart_view import ChartView
from workbench.views.charts import Chart


class ChartGrid(QWidget):
    """Any number of charts in rows and columns; `linked` ones pan and zoom together."""

    #: The signals of `ChartView`, with the chart's index as the first argument.
    point_clicked = Signal(int, int, int)
    clicked = Signal(int, float, float)
    dragged = Signal(int, float, float)

    def __init__(self, columns: int = 1, linked: bool = False) -> None:
        super().__init__()
        self.views: list[ChartView] = []
        self._column_count, self._is_linked = columns, linked
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)

    def show_charts(self, charts: Sequence[Chart], keep_view: bool = False) -> None:
        """Display `charts` in row-major order. With `keep_view`, the zoom is unchanged."""
        keep_view = keep_view and any(view.chart for view in self.views)
        while len(self.views) < len(charts):
            self._add_view(len(self.views))
        for index, view in enumerate(self.views):
            view.setVisible(index < len(charts))
            grid_row, grid_column = divmod(index, self._column_count)
            self._grid.setRowStretch(grid_row, int(grid_row * self._column_count < len(charts)))
            self._grid.setColumnStretch(grid_column, int(grid_column < len(charts)))
        if not charts:
            return
        x_range = self.views[0].view_box.viewRange()[0]
        for view, chart in zip(self.views, charts, strict=False):
            view.show_chart(chart, keep_view and not self._is_linked)
        if keep_view and self._is_linked:
            self.views[0].view_box.setXRange(*x_range, padding=0)

    def _add_view(self, index: int) -> None:
        view = ChartView()
        view.point_clicked.connect(lambda *arguments: self.point_clicked.emit(index, *arguments))
        view.clicked.connect(lambda *arguments: self.clicked.emit(index, *arguments))
        view.dragged.connect(lambda *arguments: self.dragged.emit(index, *arguments))
        if self._is_linked and self.views:
            view.view_box.setXLink(self.views[0].view_box)
        self.views.append(view)
        self._grid.addWidget(view, *divmod(index, self._column_count))
