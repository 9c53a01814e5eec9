"""One input's response curves in a row, painted directly because dozens change on every drag."""

from functools import cache, lru_cache

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QStaticText
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, count_decimals, format_number
from workbench.gui.widgets import theme
from workbench.gui.widgets.controls import format_tooltip
from workbench.views.charts import GREY, PALETTE
from workbench.whatif.case import WhatIfCase
from workbench.whatif.response_curves import ResponseCurves

BAND_COLOUR, CASE_COLOUR, GAP_PIXELS = PALETTE[4], PALETTE[5], 6
NO_EFFECT_TEXT = "no effect proven"


class CurveStrip(QWidget):
    #: The user pressed or dragged at this value of the input.
    dragged = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.curves: ResponseCurves | None = None
        self._pressed_column = 0
        font = self.font()
        font.setPointSizeF(0.8 * font.pointSizeF())
        self.setFont(font)

    def show_curves(
        self, case: WhatIfCase, index: int, curves: ResponseCurves, min_spans: Array
    ) -> None:
        """Show the `curves` of input `index`. `min_spans` keeps a small effect looking small."""
        self.case, self.input_index, self.curves = case, index, curves
        bottoms, self._y_maxima = curves.compute_axis_limits(min_spans)
        self._y_spans = self._y_maxima - bottoms
        self._y_labels = [
            _format_axis_ends(bottom, top)
            for bottom, top in zip(bottoms, self._y_maxima, strict=True)
        ]
        # A minimum width keeps the plots aligned, and still under the mouse as the labels change.
        texts = ["000.0", *(text for pair in self._y_labels for text in pair)]
        self._left_margin = max(map(self.fontMetrics().horizontalAdvance, texts)) + 4
        self.update()

    def format_readout(self, pixel: float) -> str:
        """Describe the curve and its interval at the horizontal position `pixel`."""
        assert self.curves
        column = self._find_column(pixel)
        curves, tags, x = self.curves, self.case.tags, self._to_input_value(pixel, column)
        name, output = (
            self.case.input_names[self.input_index],
            self.case.effects.outputs[curves.outputs[column]],
        )
        level, low, high = (
            format_number(float(np.interp(x, curves.x, table[:, column])), tags[output].unit)
            for table in (curves.level, curves.low, curves.high)
        )
        return f"{name} at {format_number(x, tags[name].unit)}: {output} {level} ({low} to {high})"

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.curves:
            QToolTip.showText(
                event.globalPos(), format_tooltip(self.format_readout(event.pos().x())), self
            )
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_column = self._find_column(event.position().x())
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.dragged.emit(self._to_input_value(event.position().x(), self._pressed_column))

    def paintEvent(self, event: QPaintEvent) -> None:
        assert self.curves
        curves, case, colours = self.curves, self.case, theme.get_current_theme()
        (width, height), count = self._plot_size, len(curves.x)
        tag, case_value = (
            case.tags[case.input_names[self.input_index]],
            case.inputs[self.input_index],
        )
        # Convert all outputs to pixels at once: the band's outline, the curve, then the measured
        # rows.
        marks = np.array(
            [*curves.recorded_range, case.baseline[self.input_index], case_value, tag.min, tag.max],
            float,
        )
        x = np.concatenate([curves.x, curves.x[::-1], curves.x, curves.measured_x, marks])
        x = _clip_fractions((x - curves.x[0]) / (curves.x[-1] - curves.x[0])) * width
        y = np.concatenate([curves.low, curves.high[::-1], curves.level, curves.measured_y])
        y = _clip_fractions(np.where(y == y, (self._y_maxima - y) / self._y_spans, np.inf)) * height
        first, last, baseline_x, case_x, *limits = x[len(y) :].tolist()
        path = create_qpolygonf(len(y))
        points, line = ndarray_from_qpolygonf(path), slice(2 * count, 3 * count)
        points[:, 0] = x[: len(y)]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _make_colour(colours.window))
            painter.translate(self._left_margin, 0)
            for column, output in enumerate(curves.outputs):
                points[:, 1] = y[:, column]
                painter.setClipRect(0, 0, width, height)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
                painter.fillRect(0, 0, width, height, _make_colour(colours.border, 150))
                painter.fillRect(QRectF(first, 0, last - first, height), _make_colour(colours.base))
                painter.fillRect(QRectF(baseline_x, 0, 1, height), _make_colour(GREY))
                self._paint_limits(painter, limits, column)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(_make_colour(BAND_COLOUR, 90))
                painter.drawPolygon(path.first(2 * count))
                painter.setPen(_make_pen(GREY, 2))
                painter.drawPoints(path.sliced(3 * count))
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(
                    _make_pen(colours.text)
                )  # Qt is many times faster at one pixel wide.
                painter.drawPolyline(path.sliced(2 * count, count))
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(_make_colour(CASE_COLOUR))
                painter.drawEllipse(
                    QPointF(case_x, np.interp(case_x, x[line], y[line, column])), 4, 4
                )
                painter.setClipping(False)
                painter.setPen(_make_pen(colours.secondary_text))
                self._paint_labels(painter, column, case.effects.responses[output].is_significant)
                painter.translate(self._column_pitch, 0)

    def _paint_limits(self, painter: QPainter, input_limits: list[float], column: int) -> None:
        assert self.curves
        output = self.case.tags[self.case.effects.outputs[self.curves.outputs[column]]]
        width, height = self._plot_size
        lines = [QLineF(x, 0, x, height) for x in input_limits if x > 0]
        for limit in (output.min, output.max):
            if (
                limit is not None
                and 0 < (depth := self._y_maxima[column] - limit) < self._y_spans[column]
            ):
                y = depth / self._y_spans[column] * height
                lines.append(QLineF(0, y, width, y))
        if lines:
            painter.setPen(_make_pen(CASE_COLOUR, style=Qt.PenStyle.DashLine))
            painter.drawLines(lines)

    def _paint_labels(self, painter: QPainter, column: int, is_significant: bool) -> None:
        """Paint the ends of both axes in the margins, where they cover no curve."""
        assert self.curves
        (width, height), metrics = self._plot_size, self.fontMetrics()
        measure_text = metrics.horizontalAdvance
        for y, text in zip((height - metrics.height(), 0), self._y_labels[column], strict=True):
            painter.drawStaticText(-measure_text(text) - 3, y, _make_static_text(text))
        first, last = _format_axis_ends(*self.curves.x[[0, -1]])
        labels = [(0, first), (width - measure_text(last), last)]
        if not is_significant and self.input_index >= self.case.condition_count:
            x = (width - measure_text(NO_EFFECT_TEXT)) // 2
            has_space = x > max(measure_text(first), measure_text(last)) + 4
            labels = [*(labels if has_space else []), (x, NO_EFFECT_TEXT)]
        for x, text in labels:
            painter.drawStaticText(x, height, _make_static_text(text))

    @property
    def _plot_size(self) -> tuple[int, int]:
        """The width and height in pixels of one plot, without its label margins."""
        width = self._column_pitch - GAP_PIXELS - self._left_margin
        return max(width, 1), max(self.height() - self.fontMetrics().height(), 1)

    @property
    def _column_pitch(self) -> int:
        return max((self.width() + GAP_PIXELS) // len(self._y_maxima), GAP_PIXELS + 1)

    def _find_column(self, pixel: float) -> int:
        return int(np.clip(pixel // self._column_pitch, 0, len(self._y_maxima) - 1))

    def _to_input_value(self, pixel: float, column: int) -> float:
        assert self.curves
        edges = column * self._column_pitch + self._left_margin + np.array([0, self._plot_size[0]])
        return float(np.interp(pixel, edges, self.curves.x[[0, -1]]))


def _format_axis_ends(low: float, high: float) -> list[str]:
    decimals = count_decimals(float(high - low), 2)
    return [format_number(FixedPrecision(float(value), decimals)) for value in (low, high)]


def _clip_fractions(fractions: Array) -> Array:
    """Qt is slow to clip lines that run far off the widget."""
    return fractions.clip(-9, 9)


@cache
def _make_colour(name: str, alpha: int = 255) -> QColor:
    colour = QColor(name)
    colour.setAlpha(alpha)
    return colour


@cache
def _make_pen(name: str, width: int = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(name), width, style)


@lru_cache(maxsize=2000)
def _make_static_text(text: str) -> QStaticText:
    return QStaticText(text)
