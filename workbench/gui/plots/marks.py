"""Conversion of a chart's marks to pyqtgraph items."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from workbench.gui.widgets import theme
from workbench.views import charts
from workbench.views.charts import Chart

#: Longer lines are downsampled to screen resolution.
LONG_LINE_POINTS = 1000
#: Points share this many brushes, which is much faster than a brush for each.
POINT_COLOUR_COUNT = 48
#: The opacity of bands and spans, which must not hide the data behind them.
FILL_OPACITY = 0.25


def build_items(mark: charts.Mark, chart: Chart, colour_map: Any) -> list[Any]:
    """Return the pyqtgraph items that draw `mark` of `chart`, shaded with `colour_map`."""
    colour = theme.adapt_chart_colour(mark.hex_colour)
    match mark:
        case charts.Line():
            is_long = len(mark.x) > LONG_LINE_POINTS
            # Qt draws long lines many times faster at one pixel and with no smoothing.
            pen = _make_pen(colour, 1 if is_long else mark.width, mark.dashed)
            x, y = charts.downsample_min_max(mark.x, mark.y)
            return [pg.PlotCurveItem(x, y, pen=pen, connect="finite", antialias=not is_long)]
        case charts.Points():
            is_finite = np.isfinite(mark.x) & np.isfinite(mark.y)
            brush: Any = pg.mkBrush(_make_translucent(colour, mark.opacity))
            if mark.colour_values is not None:
                low, high = chart.colour_limits
                level = np.nan_to_num((mark.colour_values[is_finite] - low) / (high - low)).clip(
                    0, 1
                )
                brushes = [
                    pg.mkBrush(rgb) for rgb in colour_map.getLookupTable(nPts=POINT_COLOUR_COUNT)
                ]
                brush = [
                    brushes[index] for index in (level * (len(brushes) - 1)).round().astype(int)
                ]
            x, y = np.asarray(mark.x)[is_finite], np.asarray(mark.y)[is_finite]
            return [pg.ScatterPlotItem(x, y, size=mark.size, brush=brush, pen=None)]
        case charts.Bars():
            keys = (
                ("y", "height", "x0", "width")
                if mark.horizontal
                else ("x", "width", "y0", "height")
            )
            sizes = (mark.positions, mark.thickness, mark.base, np.nan_to_num(mark.lengths))
            geometry = dict(zip(keys, sizes, strict=True))
            bars = pg.BarGraphItem(**geometry, brush=colour, pen=pg.mkPen(None))
            return [bars] if len(mark.positions) else []
        case charts.Band():
            low, high = (pg.PlotCurveItem(mark.x, y, pen=None) for y in (mark.low, mark.high))
            return [
                low,
                high,
                pg.FillBetweenItem(low, high, _make_translucent(colour, FILL_OPACITY)),
            ]
        case charts.Spans():
            return [_SpansItem(mark, _make_translucent(colour, FILL_OPACITY))]
        case charts.ReferenceLine():
            return [
                pg.InfiniteLine(
                    mark.position, 90 if mark.vertical else 0, _make_pen(colour, 1, True)
                )
            ]
        case charts.Heatmap() if np.isfinite(mark.values).any():
            left, right, bottom, top = mark.extent
            image = pg.ImageItem(mark.values, axisOrder="row-major", levels=chart.colour_limits)
            image.setLookupTable(colour_map.getLookupTable(nPts=256))
            image.setRect(QRectF(left, bottom, right - left, top - bottom))
            return [image]
    return []


class _SpansItem(pg.GraphicsObject):
    """Full-height shaded intervals, as one graphics item however many there are."""

    def __init__(self, mark: charts.Spans, colour: QColor) -> None:
        super().__init__()
        self._spans, self._colour = np.reshape(mark.spans, (-1, 2)), colour
        self.setZValue(-10)

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: Any, *_: object) -> None:
        view, pixel_width = self.boundingRect(), self.pixelWidth()
        is_visible = (self._spans[:, 1] >= view.left()) & (self._spans[:, 0] <= view.right())
        for start, end in self._spans[is_visible]:
            span = QRectF(start, view.top(), max(end - start, pixel_width), view.height())
            painter.fillRect(span, self._colour)


def _make_translucent(colour: str, opacity: float) -> QColor:
    translucent = QColor(colour)
    translucent.setAlphaF(opacity)
    return translucent


def _make_pen(colour: str, width: float, dashed: bool) -> Any:
    return pg.mkPen(colour, width=width, dash=[4, 3] if dashed else None)
