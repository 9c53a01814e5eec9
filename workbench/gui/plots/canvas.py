"""A chart's axes, colour bar and marks. pyqtgraph's `PlotItem` is three times slower to build."""

from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QGraphicsGridLayout, QGraphicsScene, QSizePolicy

from workbench.core.records import Array
from workbench.gui.plots.marks import LONG_LINE_POINTS, build_items
from workbench.gui.plots.x_axis import TIME_LIMITS, XAxisItem
from workbench.gui.widgets import theme
from workbench.views import charts
from workbench.views.charts import Chart

MIN_SIZE = 160, 110
GRID_ALPHA = 30


class _ViewBox(pg.ViewBox):
    """A view box in which Shift-drag selects an interval of the X axis."""

    dragged = Signal(float, float)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        start, end = event.buttonDownPos().x(), event.pos().x()
        self.updateScaleBox(QPointF(start, 0), QPointF(end, self.height()))
        if event.isFinish():
            self.rbScaleBox.hide()
            self.dragged.emit(*sorted(self.mapToView(QPointF(x, 0)).x() for x in (start, end)))


class Canvas(pg.GraphicsView):
    """Renders a `Chart` in a pyqtgraph view box."""

    def __init__(self) -> None:
        super().__init__(background=theme.get_current_theme().base)
        self.setMinimumSize(*MIN_SIZE)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        # Qt's index keeps pointers to items whose bounds follow the view, and crashes on removal.
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.view_box = _ViewBox(enableMenu=False)
        self._central_item = pg.GraphicsWidget()
        self._grid = QGraphicsGridLayout(self._central_item)
        self._grid.setContentsMargins(2, 4, 4, 2)
        self._grid.setSpacing(0)
        self._grid.addItem(self.view_box, 0, 1)
        self._grid.setRowStretchFactor(0, 100)
        self._grid.setColumnStretchFactor(1, 100)
        self.setCentralItem(self._central_item)
        self.y_axis = self._add_axis(pg.AxisItem("left"), 0, 0)
        self.x_axis = self._add_axis(XAxisItem(), 1, 1)
        self._colour_bar: Any = None
        self._chart: Chart | None = None
        self._items: list[Any] = []
        self._long_lines: list[tuple[Any, charts.Line]] = []
        self.view_box.sigResized.connect(self._fit_category_ticks)
        self.view_box.sigXRangeChanged.connect(self._downsample_long_lines)

    def draw_chart(self, chart: Chart, keep_view: bool) -> None:
        """Replace the contents with `chart`. With `keep_view`, the zoom is unchanged."""
        self._chart, self.drawn_theme = chart, theme.get_current_theme()
        self.setBackground(self.drawn_theme.base)
        self._long_lines.clear()
        while self._items:
            self.view_box.removeItem(self._items.pop())
        self._set_axes(chart)
        colour_map = pg.ColorMap(None, list(chart.colour_map))
        self._set_colour_bar(chart, colour_map)
        for mark in chart.marks:
            for item in build_items(mark, chart, colour_map):
                if (
                    isinstance(mark, charts.Line)
                    and len(mark.x) > LONG_LINE_POINTS
                    and _is_increasing(mark.x)
                ):
                    self._long_lines.append((item, mark))
                self._items.append(item)
                self.view_box.addItem(item, ignoreBounds=isinstance(mark, charts.Spans))
        if not keep_view:
            self.reset_view()
        self._downsample_long_lines()

    def reset_view(self) -> None:
        """Zoom to the chart's axis limits, or else to its data."""
        assert self._chart
        self.view_box.enableAutoRange()
        self.view_box.setAutoVisible(y=bool(self._long_lines))
        self.view_box.setMouseEnabled(y=not self._long_lines)
        endpoints = [x for _, line in self._long_lines for x in (line.x[0], line.x[-1])]
        if x_range := self._chart.x.limits or (endpoints and (min(endpoints), max(endpoints))):
            self.view_box.setXRange(*x_range, padding=0.01)
        if self._chart.y.limits:
            self.view_box.setYRange(*self._chart.y.limits, padding=0.01)

    def _add_axis(self, axis: Any, grid_row: int, grid_column: int) -> Any:
        axis.enableAutoSIPrefix(False)  # Ticks show values as they are, never in thousandths.
        self._grid.addItem(axis, grid_row, grid_column)
        axis.linkToView(self.view_box)
        axis.setRange(*self.view_box.viewRange()[axis.orientation == "left"])
        axis.setZValue(0.5)  # Draws its grid over images.
        return axis

    def _set_axes(self, chart: Chart) -> None:
        self.x_axis.shows_time = chart.x.is_time
        self.view_box.setLimits(**(TIME_LIMITS if chart.x.is_time else dict.fromkeys(TIME_LIMITS)))
        has_heat_map = any(isinstance(mark, charts.Heatmap) for mark in chart.marks)
        for axis, definition in ((self.x_axis, chart.x), (self.y_axis, chart.y)):
            self._style_axis(axis, definition.label)
            axis.setStyle(maxTickLevel=2 if definition.is_time else 1)
            axis.setTicks(
                [list(enumerate(definition.categories))] if definition.categories else None
            )
            axis.setGrid(
                not (has_heat_map or (axis is self.y_axis and definition.categories)) and GRID_ALPHA
            )
        metrics = self.fontMetrics()
        self.y_axis.setWidth(
            min(max(map(metrics.horizontalAdvance, chart.y.categories), default=40), 260) + 30
        )
        self.y_axis.setStyle(hideOverlappingLabels=False)
        self.setMinimumHeight(
            max(MIN_SIZE[1], len(chart.y.categories) * (metrics.height() - 2) + 60)
        )
        self._fit_category_ticks()

    def _set_colour_bar(self, chart: Chart, colour_map: Any) -> None:
        if chart.colour_axis and not self._colour_bar:
            self._colour_bar = pg.ColorBarItem(interactive=False, width=12, colorMapMenu=False)
            self._colour_bar.layout.setContentsMargins(8, 8, 2, 8)  # Space for end labels.
            self._colour_bar.getAxis("right").enableAutoSIPrefix(False)
            self._grid.addItem(self._colour_bar, 0, 2)
        if chart.colour_axis:
            self._colour_bar.setColorMap(colour_map)
            self._colour_bar.setLevels(chart.colour_limits)
            self._colour_bar.getAxis("right").setWidth(64)
            self._style_axis(self._colour_bar.getAxis("right"), chart.colour_axis.label)
        if self._colour_bar:
            self._colour_bar.setVisible(bool(chart.colour_axis))  # Hidden, it has no width.

    def _style_axis(self, axis: Any, text: str) -> None:
        axis.setPen(self.drawn_theme.secondary_text)
        axis.setTextPen(self.drawn_theme.text)
        axis.setLabel(escape(text), siPrefixEnableRanges=(), color=self.drawn_theme.text)

    def _fit_category_ticks(self) -> None:
        """Stagger the X axis's category labels on two lines if needed, and only then omit some."""
        if self._chart and (names := self._chart.x.categories):
            label_width = max(map(self.fontMetrics().horizontalAdvance, names)) + 6
            line_count = int(len(names) * label_width / max(self.view_box.width(), 1)) + 1
            shown = list(enumerate(names))[:: (line_count + 1) // 2]
            if line_count > 1:
                shown[1::2] = [(position, f"\n{name}") for position, name in shown[1::2]]
            self.x_axis.setTicks([shown])

    def _downsample_long_lines(self) -> None:
        """Draw only the visible range of each long line, at screen resolution."""
        for curve, line in self._long_lines:
            first, last = np.searchsorted(line.x, self.view_box.viewRange()[0])
            visible = slice(max(first - 1, 0), last + 1)
            x, y = charts.downsample_min_max(line.x[visible], line.y[visible], bin_count=700)
            curve.setData(x, y, connect="finite", antialias=False)


def _is_increasing(x: Array) -> bool:
    sample = x[:: len(x) // LONG_LINE_POINTS]
    return bool(x[0] < x[-1] and (np.diff(sample) >= 0).all())
