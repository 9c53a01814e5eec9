"""Displays a frame with its region of interest, or the twelve filter responses."""

from itertools import product

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Signal

from workbench.core.records import Array
from workbench.flame.settings import MIN_REGION_PIXELS
from workbench.flame.texture import ANGLES, KERNEL_SIZES
from workbench.gui.plots import PlotFrame
from workbench.gui.widgets import theme
from workbench.views.charts import PALETTE


class FrameView(PlotFrame):
    """A zoomable image with a draggable region, or a grid of filter responses."""

    #: Left, top, width and height.
    region_drawn = Signal(tuple)

    def __init__(self) -> None:
        self.canvas = pg.GraphicsView(background=theme.get_current_theme().base)
        super().__init__(self.canvas)
        self.title.hide()
        self.box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False)
        self.canvas.setCentralItem(self.box)
        self.image = pg.ImageItem(axisOrder="row-major")
        self.tiles = [pg.ImageItem(axisOrder="row-major") for _ in product(KERNEL_SIZES, ANGLES)]
        self._captions = [
            pg.TextItem(f"{size} px, {angle}°", "white", fill=(0, 0, 0, 160))
            for size, angle in product(KERNEL_SIZES, ANGLES)
        ]
        pen = pg.mkPen(PALETTE[4], width=2)
        self.region = pg.ROI((0, 0), pen=pen, handlePen=pen, rotatable=False)
        self.region.handleSize = 8
        for x, y in product((0, 1), repeat=2):
            self.region.addScaleHandle((x, y), (1 - x, 1 - y))
        self.region.sigRegionChangeFinished.connect(self._on_region_changed)
        for item in (self.image, self.region, *self.tiles, *self._captions):
            self.box.addItem(item)
        self._extent = QRectF()
        self._region: tuple[int, ...] = ()
        self.clear_images()

    def clear_images(self) -> None:
        """Hide the frame and the filter responses."""
        self._set_items_visible(frame=False, tiles=False)

    def show_frame(self, frame: Array, region: tuple[int, ...] | None) -> None:
        """Display the RGB `frame` with `region` (left, top, width, height; None for all of it)."""
        self.image.setImage(frame, levels=(0, 255))
        self.region.maxBounds = bounds = QRectF(0, 0, frame.shape[1], frame.shape[0])
        if (region := region or (0, 0, *frame.shape[1::-1])) != self._region:
            self._move_region(region)  # Not on every frame, or playing would undo a drag.
        self._set_items_visible(frame=True, tiles=False)
        self._fit_view(bounds)

    def show_responses(self, responses: Array) -> None:
        """Display `responses` ([filter, row, column]) in a grid of kernel size by angle."""
        height, width = responses.shape[1:]
        gap = 0.02 * width
        for index, (tile, caption) in enumerate(zip(self.tiles, self._captions, strict=True)):
            row_index, column_index = divmod(index, len(ANGLES))
            tile.setImage(responses[index], levels=(0, 255))
            tile.setPos(column_index * (width + gap), row_index * (height + gap))
            caption.setPos(tile.pos())
        self._set_items_visible(frame=False, tiles=True)
        self._fit_view(
            QRectF(0, 0, len(ANGLES) * (width + gap), len(KERNEL_SIZES) * (height + gap))
        )

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.canvas.setBackground(theme.get_current_theme().base)

    def _set_items_visible(self, frame: bool, tiles: bool) -> None:
        self.image.setVisible(frame)
        self.region.setVisible(frame)
        for item in (*self.tiles, *self._captions):
            item.setVisible(tiles)

    def _fit_view(self, extent: QRectF) -> None:
        if extent != self._extent:
            self._extent = extent
            self.box.setRange(extent, padding=0.03)

    def _move_region(self, region: tuple[int, ...]) -> None:
        self._region = region
        self.region.setPos(region[:2], finish=False)
        self.region.setSize(region[2:], finish=False)

    def _on_region_changed(self) -> None:
        box = (self.region.parentBounds().normalized() & self.region.maxBounds).toRect()
        if min(box.width(), box.height()) < MIN_REGION_PIXELS:
            self._move_region(self._region)
        else:
            self._move_region(region := (box.x(), box.y(), box.width(), box.height()))
            self.region_drawn.emit(region)
