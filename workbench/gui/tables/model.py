"""A `Table` view as a sortable, filterable Qt item model."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtCore import QPersistentModelIndex as Persistent
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from workbench.gui.services.tag_descriptions import describe_tag
from workbench.gui.widgets.controls import format_tooltip
from workbench.views.blocks import Cell, ChangedValue, Table, format_cell

Index = QModelIndex | Persistent
# Looked up once: a repaint asks for thousands of roles.
DISPLAY, EDIT = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole
TOOLTIP, ALIGNMENT = Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.TextAlignmentRole
BACKGROUND = Qt.ItemDataRole.BackgroundRole
#: Translucent, so that it works in both themes.
EDITABLE_BACKGROUND = QColor(45, 127, 192, 22)
CHANGED_BACKGROUND = QColor(230, 159, 0, 70)
#: A header of this many characters is wrapped onto two lines.
WRAPPED_HEADER_LENGTH = 12
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
#: A longer text may be elided, and so gets a tooltip.
MAX_CELL_LENGTH = 12


class TableModel(QAbstractTableModel):
    """Maps view rows to table rows through `order`, and emits edits instead of applying them."""

    #: A row of the table, a column, and what the user typed.
    cell_edited = Signal(int, int, str)

    def __init__(self, parent: QWidget, editable: Collection[int]) -> None:
        super().__init__(parent)
        self.table = Table("", [], [])
        #: The table's row index for each view row.
        self.order: list[int] = []
        self.editable = editable
        self._sorting = (-1, Qt.SortOrder.AscendingOrder)
        self._search = ""
        self._numeric_columns: set[int] = set()
        self._titles: list[str] = []

    def set_table(self, table: Table, search: str) -> None:
        """Show the rows of `table` that contain the case-folded `search`, in sort order."""
        rows, (sort_column, direction) = table.rows, self._sorting
        order = [
            row_index
            for row_index, cells in enumerate(rows)
            if not search
            or any(
                isinstance(cell, str) and search in describe_tag(cell).casefold() for cell in cells
            )
        ]
        if 0 <= sort_column < len(table.header):
            descending = direction == Qt.SortOrder.DescendingOrder
            order.sort(
                key=lambda row_index: _make_sort_key(rows[row_index][sort_column]),
                reverse=descending,
            )
        self._search, self._numeric_columns = search, table.numeric_columns
        # If one header needs two lines, wrapping the others costs no height.
        wraps_headers = any(
            len(title) >= WRAPPED_HEADER_LENGTH and " " in title for title in table.header
        )
        self._titles = [_wrap_header(title) if wraps_headers else title for title in table.header]
        if order and order == self.order and table.header == self.table.header:
            self.table = table  # Keeps the selection and the scroll position.
            self.dataChanged.emit(
                self.index(0, 0), self.index(len(order) - 1, len(table.header) - 1)
            )
            self.headerDataChanged.emit(Qt.Orientation.Vertical, 0, len(order) - 1)
        else:
            self.beginResetModel()
            self.table, self.order = table, order
            self.endResetModel()

    def get_cell(self, index: Index) -> Cell:
        """Return the table's value at the view's `index`."""
        return self.table.rows[self.order[index.row()]][index.column()]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = (column, order)
        self.set_table(self.table, self._search)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.header)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            is_text = role == DISPLAY and section < len(self.order)
            return format_cell(self.table.rows[self.order[section]][0]) if is_text else None
        if section >= len(self.table.header):
            return None
        if role == ALIGNMENT:
            return self._get_alignment(section)
        return self._titles[section] if role == DISPLAY else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == DISPLAY:
            return format_cell(self.get_cell(index))
        if role == EDIT:
            cell = self.get_cell(index)
            return f"{cell:.10g}" if isinstance(cell, int | float) else format_cell(cell)
        if role == TOOLTIP:
            cell = self.get_cell(index)
            description = describe_tag(cell) if isinstance(cell, str) else ""
            return (
                format_tooltip(description)
                if len(description) > MAX_CELL_LENGTH or description != cell
                else None
            )
        if role == BACKGROUND:
            if isinstance(self.get_cell(index), ChangedValue):
                return CHANGED_BACKGROUND
            return EDITABLE_BACKGROUND if index.column() in self.editable else None
        return self._get_alignment(index.column()) if role == ALIGNMENT else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() in self.editable else flags

    def setData(self, index: Index, value: Any, role: int = 2) -> bool:
        if value != self.data(index, EDIT):
            self.cell_edited.emit(self.order[index.row()], index.column(), str(value))
        return True

    def _get_alignment(self, column: int) -> Qt.AlignmentFlag:
        return RIGHT if column in self._numeric_columns else LEFT


def _wrap_header(title: str) -> str:
    """Break `title` at the space nearest its middle, to keep the column narrow."""
    spaces = [index for index, character in enumerate(title) if character == " "]
    if not spaces:
        return title
    index = min(spaces, key=lambda index: abs(index - len(title) / 2))
    return f"{title[:index]}\n{title[index + 1 :]}"


def _make_sort_key(cell: Cell) -> tuple[int, Any]:
    if cell is None or cell != cell or cell == "":
        return 3, 0
    if isinstance(cell, str):
        return 2, cell.casefold()
    return int(isinstance(cell, datetime)), cell
