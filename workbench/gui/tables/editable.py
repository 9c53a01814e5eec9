"""A table that is typed in like a spreadsheet, with an empty last row for a new entry."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from io import StringIO
from itertools import chain, count
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QStyledItemDelegate, QTableView, QWidget

from workbench.core.errors import WorkbenchError
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.tables.model import Index
from workbench.views.blocks import Table

#: A row of the table, a column, and the text for that cell. Rows past the end are new entries.
CellEdit = tuple[int, int, str]


class TypingDelegate(QStyledItemDelegate):
    """Keeps partly typed text when a background job refreshes the table."""

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if not (isinstance(editor, QLineEdit) and editor.isModified()):
            super().setEditorData(editor, index)


class EditableTable(TableView):
    """Passes typed, pasted and cleared cells to `apply_edits`, each action as one undo step."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: The table on display, without its empty last row.
        self.entries = Table("", [], [])
        self.title.hide()
        self.edited.connect(self._on_typed)
        self.set_delegate(TypingDelegate(self.view))
        for name, keys, action in (
            ("Paste", "Ctrl+V", self.paste_cells),
            ("Clear", "Del", self.clear_cells),
        ):
            added = self.view.addAction(name, QKeySequence(keys), action)
            added.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def apply_edits(self, edits: Sequence[CellEdit]) -> None:
        """Apply all of `edits` to the study, or raise `WorkbenchError` and apply none."""
        raise NotImplementedError

    def paste_table(self, lines: list[list[str]]) -> bool:
        """Enter `lines` by their headings. Return False if they have none."""
        raise NotImplementedError

    def set_delegate(self, delegate: TypingDelegate) -> None:
        """Edit cells with `delegate`."""
        self.view.setItemDelegate(delegate)
        delegate.closeEditor.connect(self._on_editor_closed)

    def show_entries(self, table: Table, editable: Sequence[int]) -> None:
        """Display `table` over an empty row. The columns in `editable` can be typed in."""
        self.entries, self.model.editable = table, editable
        shown = self.model.table
        is_reset = (len(table.rows) + 1, table.header) != (len(shown.rows), shown.header)
        if is_reset and self.view.state() == QTableView.State.EditingState:
            QTimer.singleShot(0, self, self._draw_entries)  # Not while an editor is committing.
        else:
            self._draw_entries()

    def select_cell(self, row_index: int, column: int) -> None:
        """Make the cell at the table's `row_index` and `column` current."""
        self.view.setCurrentIndex(self.model.index(self.model.order.index(row_index), column))
        self.view.setFocus()

    def paste_cells(self) -> None:
        """Paste spreadsheet cells: by their headings if they have any, else from the cursor."""
        text = QApplication.clipboard().text()
        lines = list(csv.reader(StringIO(text, newline=""), "excel-tab"))
        with self._session.report_input_errors():
            if not any(map(any, lines)):
                raise WorkbenchError("The clipboard holds no cells. Copy them, then paste.")
            if not self.paste_table(lines):
                self.apply_edits(self._map_pasted_cells(lines))

    def clear_cells(self) -> None:
        """Empty the selected cells."""
        cells = [(self.model.order[x.row()], x.column()) for x in self.view.selectedIndexes()]
        with self._session.report_input_errors():
            self.apply_edits(
                [
                    (row, column, "")
                    for row, column in cells
                    if column in self.model.editable and row < len(self.entries.rows)
                ]
            )

    def save_to_file(self) -> None:
        self.save_contents(self.entries)

    def _draw_entries(self) -> None:
        table, cursor = self.entries, self.view.currentIndex()
        position = cursor.row(), cursor.column()
        self.show_table(replace(table, rows=[*table.rows, [None] * len(table.header)]))
        if not self.view.currentIndex().isValid():
            self.view.setCurrentIndex(self.model.index(*position))

    def _map_pasted_cells(self, lines: list[list[str]]) -> list[CellEdit]:
        cursor, entry_count = self.view.currentIndex(), len(self.entries.rows)
        if not cursor.isValid() or cursor.column() not in self.model.editable:
            raise WorkbenchError(
                "The cells have no headings of this table. Click the tinted cell at which to "
                "start, then paste."
            )
        columns = [column for column in self.model.editable if column >= cursor.column()]
        below = self.model.order[cursor.row() :]
        existing = [row for row in below if row < entry_count] * (below[0] < entry_count)
        return [
            (row, column, cell.strip())
            for row, line in zip(chain(existing, count(entry_count)), lines, strict=False)
            for column, cell in zip(columns, line, strict=False)
            if cell.strip()
        ]

    def _on_typed(self, rows: list[int], column: int, text: str) -> None:
        # Filling several selected rows must not also create an entry.
        rows = [row for row in rows if row < len(self.entries.rows)] or rows * bool(text.strip())
        with self._session.report_input_errors():
            self.apply_edits([(row, column, text.strip()) for row in rows])

    def _on_editor_closed(self, editor: object, hint: Any) -> None:
        """Move down after Enter."""
        cursor = self.view.currentIndex()
        below = cursor.siblingAtRow(cursor.row() + 1)
        if hint == QStyledItemDelegate.EndEditHint.SubmitModelCache and below.isValid():
            self.view.setCurrentIndex(below)
