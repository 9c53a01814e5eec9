"""Layout and painting of component planes. Each is a cached image, so repaints are cheap."""

from functools import cache, cached_property

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform
from PySide6.QtWidgets import QWidget

from workbench.core.records import Array
from workbench.gui.widgets import theme
from workbench.views.states.planes import (
    PATH_COLOUR,
    Plane,
    PlaneFigure,
    build_colour_ramp,
    rasterise_lattice,
)

TILE_SPACING, COLOUR_BAR_HEIGHT = 12, 5
Align, Elide = Qt.AlignmentFlag, Qt.TextElideMode


class PlaneTiles:
    """The planes of `figure`, each at least `width` pixels wide, filling the width of `widget`."""

    def __init__(self, figure: PlaneFigure, selected: Array, width: int, widget: QWidget) -> None:
        self.figure, self._selected, self._metrics = figure, selected, widget.fontMetrics()
        self._column_count = max(widget.width() // (width + TILE_SPACING), 1)
        self._tile_width = max(widget.width() // self._column_count - TILE_SPACING, 20)
        extent = np.ptp(figure.lattice.bounds, axis=0)
        self._zoom = min(self._tile_width / extent[0], 1.3 * self._tile_width / extent[1])
        self._size = np.ceil(extent * self._zoom).astype(int)
        self._line_height, self._pixel_ratio = self._metrics.height(), widget.devicePixelRatioF()
        self._row_height = (
            int(self._size[1]) + 3 * self._line_height + COLOUR_BAR_HEIGHT + TILE_SPACING
        )
        self._pixel_neurons = pixel_neurons = rasterise_lattice(
            figure.lattice, *(self._size * self._pixel_ratio).astype(int)
        )
        self._get_plane_image = cache(
            lambda plane: _make_image(plane.compute_colours(), pixel_neurons)
        )
        self.height = -(-len(figure.planes) // self._column_count) * self._row_height

    def get_transform(self, plane_index: int) -> QTransform:
        """Return the transform from lattice coordinates to widget pixels for `plane_index`."""
        area, (left, top) = (
            self._get_plane_rect(plane_index),
            self.figure.lattice.bounds[0] * self._zoom,
        )
        return QTransform(self._zoom, 0, 0, self._zoom, area.left() - left, area.top() - top)

    def get_neuron_centre(self, plane_index: int, neuron: int) -> QPointF:
        """Return the widget position of `neuron` on the plane at `plane_index`."""
        return self.get_transform(plane_index).map(QPointF(*self.figure.lattice.positions[neuron]))

    def hit_test(self, point: QPointF) -> tuple[int, int]:
        """Return the indices of the plane and the neuron at `point`, each -1 for none."""
        plane_index = int(
            point.y() // self._row_height * self._column_count
            + point.x() // (self._tile_width + TILE_SPACING)
        )
        if not 0 <= plane_index < len(self.figure.planes):
            return -1, -1
        position = self.get_transform(plane_index).inverted()[0].map(point)
        return plane_index, int(
            self.figure.lattice.locate_neurons(np.array(position.x()), np.array(position.y()))
        )

    def paint_planes(self, painter: QPainter, clip_rect: QRectF, hovered: int) -> None:
        """Paint the planes that intersect `clip_rect`, and circle the neuron `hovered` on each."""
        for plane_index, plane in enumerate(self.figure.planes):
            area = self._get_plane_rect(plane_index)
            if area.adjusted(
                0, -2 * self._line_height, self._tile_width, 2 * self._line_height
            ).intersects(clip_rect):
                self._paint_plane(painter, plane_index, plane)
                self._paint_title(painter, area, plane.title)
                self._paint_colour_bar(painter, area, plane, hovered)
                for colour, width in (("black", 3.5), ("white", 1.5)) if hovered >= 0 else ():
                    painter.setPen(QPen(QColor(colour), width))
                    painter.drawEllipse(
                        self.get_neuron_centre(plane_index, hovered), *[self._zoom / 2 + 2] * 2
                    )

    def _get_plane_rect(self, plane_index: int) -> QRectF:
        row, column = divmod(plane_index, self._column_count)
        left, top = (
            TILE_SPACING / 2 + column * (self._tile_width + TILE_SPACING),
            row * self._row_height + 2 * self._line_height + 2,
        )
        return QRectF(left, top, *self._size)

    def _paint_plane(self, painter: QPainter, plane_index: int, plane: Plane) -> None:
        area = self._get_plane_rect(plane_index)
        painter.drawImage(area, self._get_plane_image(plane))
        painter.drawImage(area, self._overlay)
        painter.setPen("white")
        for position, text in plane.locate_labels(self.figure.lattice):
            painter.drawText(
                self.get_transform(plane_index).map(QPointF(*position)) + QPointF(-4, 4), text
            )

    def _paint_title(self, painter: QPainter, area: QRectF, title: str) -> None:
        """Paint `title` on two lines above `area`, broken between words where that fits."""
        above = QRectF(
            area.left(),
            area.top() - 2 * self._line_height - 2,
            self._tile_width,
            2 * self._line_height,
        )
        wrap = Qt.TextFlag.TextWordWrap
        needed = painter.boundingRect(above, wrap, title)
        if needed.width() > above.width() or needed.height() > 2.5 * self._line_height:
            title = self._metrics.elidedText(title, Elide.ElideMiddle, int(1.85 * self._tile_width))
            wrap = Qt.TextFlag.TextWrapAnywhere
        painter.setPen(theme.get_current_theme().text)
        painter.drawText(above, Align.AlignBottom | wrap, title)

    def _paint_colour_bar(
        self, painter: QPainter, area: QRectF, plane: Plane, hovered: int
    ) -> None:
        """Paint the colour bar, labelled with its limits or the `hovered` neuron's value."""
        bar = QRectF(area.left(), area.bottom() + 2, self._tile_width, COLOUR_BAR_HEIGHT)
        below = QRectF(bar.left(), bar.bottom(), self._tile_width, self._line_height)
        middle = (
            f"{plane.format_value(plane.values[hovered])} {plane.unit}"
            if hovered >= 0
            else plane.unit
        )
        if not plane.names:
            ramp = build_colour_ramp(tuple(plane.scale))
            painter.drawImage(bar, _make_image(ramp, np.arange(len(ramp))[None]))
        if hovered < 0 and not plane.names:
            low, high = map(plane.format_value, plane.limits)
            painter.setPen(theme.get_current_theme().secondary_text)
            painter.drawText(below, Align.AlignLeft, low)
            painter.drawText(below, Align.AlignRight, high)
            left, right = map(self._metrics.horizontalAdvance, (low, high))
            below.adjust(left + 2, 0, -right - 2, 0)
        middle = self._metrics.elidedText(middle, Elide.ElideRight, int(below.width()))
        painter.drawText(below, Align.AlignHCenter, middle)

    @cached_property
    def _overlay(self) -> QImage:
        """What all planes share: dimming of unselected neurons, the borders and the path."""
        lattice, path, selected = self.figure.lattice, self.figure.path, self._selected
        dimming = np.full((lattice.size + 1, 4), 128, np.uint8)
        dimming[:, 3] = 130 * np.append(~selected & selected.any(), False)
        image = _make_image(dimming, self._pixel_neurons)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._zoom * self._pixel_ratio, self._zoom * self._pixel_ratio)
            painter.translate(*-lattice.bounds[0])
            for lines, colour, width in [
                (self.figure.borders, "white", 1.6),
                (lattice.find_borders(selected), "black", 1.0),
                (np.stack([path[:-1], path[1:]], axis=1), PATH_COLOUR, 1.0),
            ]:
                painter.setPen(QPen(QColor(colour), width / self._zoom))
                painter.drawLines([QLineF(*line) for line in lines.reshape(-1, 4).tolist()])
            painter.setBrush(QColor(PATH_COLOUR))
            for end in path[-1:]:
                painter.drawEllipse(QPointF(*end), 2.5 / self._zoom, 2.5 / self._zoom)
        return image


def _make_image(colours: Array, indices: Array) -> QImage:
    pixels = np.ascontiguousarray(colours).view(np.uint32).ravel()[indices]
    height, width = indices.shape
    image = QImage(pixels.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
