"""A `QTableView` that fits its columns to their contents."""

from typing import cast

from PySide6.QtCore import QEvent, QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QTableView

from workbench.gui.tables.model import TableModel
from workbench.views.blocks import format_cell

#: The number of rows that a column's width is measured on.
SAMPLED_ROW_COUNT = 60
#: In pixels, beyond the column's content width.
MAX_COLUMN_PADDING = 110


class AutoFitTableView(QTableView):
    """Distributes the unused width over the columns until the user resizes one."""

    font_changed = Signal()

    def __init__(self) -> None:
        super().__init__(wordWrap=False, showGrid=False)
        #: The content width by column index. Empty once the user has resized a column.
        self._content_widths: dict[int, int] = {}
        #: In pixels, by column index.
        self.min_column_widths: dict[int, int] = {}

    def sizeHint(self) -> QSize:
        return self.minimumSize()  # With a wrapped note, Qt treats the hint as a minimum.

    def fit_columns(self) -> None:
        """Measure each column's contents and distribute the unused width."""
        self.resizeColumnsToContents()
        self._content_widths = {
            index: max(self.columnWidth(index), self.min_column_widths.get(index, 0))
            for index in range(self.model().columnCount())
        }
        self._distribute_unused_width()

    def stop_fitting_if_dragged(self) -> None:
        """Keep the column widths from now on if the user is resizing a column."""
        if QApplication.mouseButtons() and self.horizontalHeader().underMouse():
            self._content_widths = {}

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self.font_changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._distribute_unused_width()

    def _distribute_unused_width(self) -> None:
        """Pad all columns equally, by at most `MAX_COLUMN_PADDING` so that rows stay readable."""
        unused_width = max(self.viewport().width() - 6 - sum(self._content_widths.values()), 0)
        for index, content_width in self._content_widths.items():
            self.setColumnWidth(
                index,
                content_width + min(unused_width // len(self._content_widths), MAX_COLUMN_PADDING),
            )

    def sizeHintForColumn(self, column: int) -> int:
        """Measure only the widest text: Qt would query seven roles of every cell."""
        model, measure_text = cast(TableModel, self.model()), self.fontMetrics().horizontalAdvance
        texts = [
            format_cell(model.table.rows[row_index][column])
            for row_index in model.order[:SAMPLED_ROW_COUNT]
        ]
        if not texts:
            return 0
        widest = model.index(texts.index(max(set(texts), key=measure_text)), column)
        return self.sizeHintForIndex(widest).width() + 2  # Text widths are rounded down.
