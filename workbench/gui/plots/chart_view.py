"""The widget for a `Chart` view, with zoom and a hover read-out."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Signal
from PySide6.QtGui import QShowEvent

from workbench.core.text import format_number
from workbench.gui.plots.canvas import Canvas
from workbench.gui.plots.frame import PlotFrame
from workbench.gui.widgets import theme
from workbench.views import charts
from workbench.views.charts import Axis, Chart

PICK_RADIUS_PIXELS = 12


class ChartView(PlotFrame):
    """Displays one `Chart`, and reports clicks and drags in data coordinates."""

    #: The user clicked a point: the mark's index in the chart, and the point's index in the mark.
    point_clicked = Signal(int, int)
    #: The user clicked at these data coordinates.
    clicked = Signal(float, float)
    #: The user Shift-dragged over this interval of the X axis.
    dragged = Signal(float, float)

    def __init__(self) -> None:
        self.canvas = Canvas()
        super().__init__(self.canvas)
        self.chart: Chart | None = None
        self.view_box = self.canvas.view_box
        self.view_box.dragged.connect(self.dragged)
        self.canvas.scene().sigMouseMoved.connect(self._on_mouse_moved)
        self.canvas.scene().sigMouseClicked.connect(self._on_mouse_clicked)

    def show_chart(self, chart: Chart, keep_view: bool = False) -> None:
        """Display `chart`. With `keep_view`, the zoom is unchanged."""
        self.chart = chart
        self.title.show_lines(chart.title)
        self.show_legend([mark for mark in chart.marks if mark.label])
        self.canvas.draw_chart(chart, keep_view)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._redraw_if_theme_changed()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._redraw_if_theme_changed()

    def _redraw_if_theme_changed(self) -> None:
        if self.chart and self.canvas.drawn_theme != theme.get_current_theme():
            self.show_chart(self.chart, keep_view=True)

    def _on_mouse_moved(self, position: QPointF) -> None:
        if not self.chart or not self.view_box.sceneBoundingRect().contains(position):
            self.readout.clear()
            return
        chart, point = self.chart, self.view_box.mapSceneToView(position)
        x, y, extra = point.x(), point.y(), ""
        if nearest := self._find_nearest_point(x, y, (charts.Points, charts.Line)):
            mark: Any = chart.marks[nearest[0]]
            x, y = mark.x[nearest[1]], mark.y[nearest[1]]
            extra = f"   {mark.label}"
            if (
                chart.colour_axis
                and isinstance(mark, charts.Points)
                and mark.colour_values is not None
            ):
                extra = (
                    f"   {_format_axis_value(chart.colour_axis, mark.colour_values[nearest[1]])}"
                )
        for mark in chart.marks:
            if isinstance(mark, charts.Heatmap) and chart.colour_axis:
                left, right, bottom, top = mark.extent
                fractions = np.array([(y - bottom) / (top - bottom), (x - left) / (right - left)])
                if ((fractions >= 0) & (fractions < 1)).all():
                    cell = tuple((fractions * mark.values.shape).astype(int))
                    extra = f"   {_format_axis_value(chart.colour_axis, float(mark.values[cell]))}"
        self.readout.setText(
            f"{_format_axis_value(chart.x, x)}   {_format_axis_value(chart.y, y)}{extra}"
        )

    def _on_mouse_clicked(self, event: Any) -> None:
        if not self.chart or not self.view_box.sceneBoundingRect().contains(event.scenePos()):
            return
        if event.double():
            self.canvas.reset_view()
            return
        point = self.view_box.mapSceneToView(event.scenePos())
        self.clicked.emit(point.x(), point.y())
        if nearest := self._find_nearest_point(point.x(), point.y(), (charts.Points,)):
            self.point_clicked.emit(*nearest)

    def _find_nearest_point(
        self, x: float, y: float, mark_types: tuple[type[charts.Points | charts.Line], ...]
    ) -> tuple[int, int] | None:
        assert self.chart
        pixel_width, pixel_height = self.view_box.viewPixelSize()
        min_distance, nearest = float(PICK_RADIUS_PIXELS), None
        for mark_index, mark in enumerate(self.chart.marks):
            if isinstance(mark, mark_types):
                mark_x, mark_y = np.asarray(mark.x), np.asarray(mark.y)
                candidates = np.flatnonzero(np.abs(mark_x - x) < PICK_RADIUS_PIXELS * pixel_width)
                distances = np.hypot(
                    (mark_x[candidates] - x) / pixel_width, (mark_y[candidates] - y) / pixel_height
                )
                if (distances < min_distance).any():
                    min_distance, nearest = (
                        np.nanmin(distances),
                        (mark_index, int(candidates[np.nanargmin(distances)])),
                    )
        return nearest


def _format_axis_value(axis: Axis, value: float) -> str:
    if axis.is_time:
        return f"{datetime(1970, 1, 1) + timedelta(seconds=float(value)):%Y-%m-%d %H:%M}"
    is_category = bool(axis.categories) and -0.5 < value < len(axis.categories) - 0.5
    text = axis.categories[round(value)] if is_category else format_number(float(value), digits=5)
    return f"{axis.label}: {text}" if axis.label else text
