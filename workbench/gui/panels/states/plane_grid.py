"""A grid of component planes with a shared hover marker and neuron selection."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from workbench.core.records import Array
from workbench.gui.panels.states.tiles import PlaneTiles
from workbench.gui.plots import PlotFrame
from workbench.gui.widgets import theme
from workbench.gui.widgets.layouts import make_scroll_area
from workbench.views.states.planes import PATH_COLOUR, PlaneFigure

MAX_CLICK_DRAG_PIXELS = 5


class PlaneGrid(QWidget):
    """Displays a `PlaneFigure`. A click or a lasso selects neurons."""

    #: The plane and the neuron under the pointer, each -1 for none.
    hovered = Signal(int, int)
    #: The user changed `selected`.
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.88)
        self.setFont(font)
        self.tiles: PlaneTiles | None = None
        self.selected: Array = np.zeros(0, bool)
        self.hovered_neuron = -1
        self._plane_width = 0
        #: What the user has drawn since pressing the button.
        self._lasso: QPolygonF | None = None

    def show_figure(self, figure: PlaneFigure, selected: Array, width: int) -> None:
        """Display `figure` with planes at least `width` pixels wide and the mask `selected`."""
        self.selected, self._plane_width, self.hovered_neuron, self._lasso = (
            selected,
            width,
            -1,
            None,
        )
        self.tiles = PlaneTiles(figure, selected, width, self)
        self.setMinimumHeight(self.tiles.height)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.tiles and event.size().width() != event.oldSize().width():
            self.show_figure(self.tiles.figure, self.selected, self._plane_width)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.get_current_theme().base)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.tiles:
                self.tiles.paint_planes(painter, QRectF(event.rect()), self.hovered_neuron)
            if self._lasso is not None:
                painter.setPen(QPen(QColor(PATH_COLOUR), 1.5))
                painter.drawPolygon(self._lasso)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._lasso is not None:
            self._lasso.append(event.position())
            self.update()
        if self.tiles:
            self._set_hovered(*self.tiles.hit_test(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered(-1, -1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._lasso = QPolygonF([event.position()])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._lasso is None or not self.tiles:
            return
        tiles, box = self.tiles, self._lasso.boundingRect()
        selected = self.selected & (event.modifiers() != Qt.KeyboardModifier.NoModifier)
        if max(box.width(), box.height()) > MAX_CLICK_DRAG_PIXELS:
            selected |= _find_lassoed_neurons(tiles, self._lasso)
        elif (neuron := tiles.hit_test(event.position())[1]) >= 0:
            selected[neuron] = not selected[neuron]
        self.show_figure(tiles.figure, selected, self._plane_width)
        self.picked.emit()

    def _set_hovered(self, plane: int, neuron: int) -> None:
        if neuron != self.hovered_neuron:
            self.hovered_neuron = neuron
            self.update()
        self.hovered.emit(plane, neuron)


def _find_lassoed_neurons(tiles: PlaneTiles, lasso: QPolygonF) -> Array:
    """Return a mask of the neurons inside or on `lasso`, on the plane under its centre."""
    plane = tiles.hit_test(lasso.boundingRect().center())[0]
    outline = tiles.get_transform(max(plane, 0)).inverted()[0].map(lasso)
    points = (QPointF(x, y) for x, y in tiles.figure.lattice.positions)
    is_inside = np.array(
        [outline.containsPoint(point, Qt.FillRule.WindingFill) for point in points]
    )
    crossed = map(tiles.hit_test, lasso.toList())
    is_inside[
        [neuron for plane_index, neuron in crossed if plane_index == plane and neuron >= 0]
    ] = True
    return is_inside


class PlanesFrame(PlotFrame):
    """A scrolling `PlaneGrid` in the standard plot frame."""

    def __init__(self) -> None:
        self.grid = PlaneGrid()
        scroll = make_scroll_area(self.grid)
        scroll.setMinimumHeight(130)
        # A bar that came and went would change the width, and so the layout, without end.
        scroll.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        super().__init__(scroll)
        self.title.hide()

    def grab_picture(self) -> QPixmap:
        """Return an image of all the planes, including those scrolled out of view."""
        return self.grid.grab()
