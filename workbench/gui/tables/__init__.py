"""The widget for a `Table` view, with sorting, filtering, copying and export."""

from collections.abc import Callable, Collection, Iterable, Sequence

from PySide6.QtCore import QLocale, QModelIndex, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QTableView, QWidget

from workbench.export.spreadsheets import format_delimited, write_table
from workbench.gui.services.session import Session
from workbench.gui.tables.grid import AutoFitTableView
from workbench.gui.tables.model import TableModel
from workbench.gui.widgets.controls import (
    format_tooltip,
    make_filter_box,
    make_flat_button,
    make_label,
)
from workbench.gui.widgets.export_guard import refuse_if_outdated
from workbench.gui.widgets.file_dialogs import ask_save_path
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.views.blocks import Cell, Table

#: The minimum height of a table in rows, header included.
MIN_VISIBLE_ROWS = 5
MIN_NOTE_LINES = 2


def save_table(
    parent: QWidget,
    session: Session,
    title: str,
    default_stem: str,
    build_table: Callable[[], Table],
) -> None:
    """Ask for a path, then call `build_table` and write its result on a worker thread."""
    if refuse_if_outdated(parent, "table", "save"):
        return
    if path := ask_save_path(parent, title, f"{default_stem}.xlsx", "Excel (*.xlsx);;CSV (*.csv)"):
        decimal_mark = QLocale().decimalPoint()
        session.write_file(
            path, lambda progress: write_table(build_table(), path, progress, decimal_mark)
        )


class TableView(QWidget):
    """Displays a `Table`. Row indices are the table's, whatever the sort order and filter."""

    #: The user made this row current.
    picked = Signal(int)
    #: Rows of the table, a column, and what the user typed: one edit fills all selected rows.
    edited = Signal(list, int, str)

    def __init__(
        self,
        session: Session,
        editable: Collection[int] = (),
        searchable: bool = False,
        on_pick: Callable[[int], object] = lambda row_index: None,
    ) -> None:
        super().__init__()
        self.picked.connect(on_pick)
        self._session, self._is_frozen = session, False
        self.model = TableModel(self, editable)
        self.model.cell_edited.connect(self._on_cell_edited)
        self.title, self.note = make_label(style="heading"), make_label(style="hint")
        self.note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.search = make_filter_box()
        self.search.setMaximumWidth(220)
        self.search.textChanged.connect(lambda: self.show_table(self.model.table))
        self.view = view = AutoFitTableView()
        # Queued, as the headings get their new font after the cells.
        view.font_changed.connect(self.fit_columns, Qt.ConnectionType.QueuedConnection)
        view.setAlternatingRowColors(True)
        view.setTabKeyNavigation(False)  # Otherwise the table traps the focus.
        view.setModel(self.model)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        header = view.horizontalHeader()
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        header.setHighlightSections(False)
        header.setMaximumSectionSize(480)
        view.setSortingEnabled(True)
        header.setSortIndicatorShown(False)  # Until it is needed: it widens every column.
        header.sectionResized.connect(view.stop_fitting_if_dragged)
        header.sortIndicatorChanged.connect(self._on_sort_changed)
        view.selectionModel().currentRowChanged.connect(self._on_current_row_changed)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        copy = view.addAction(
            "Copy", QKeySequence(QKeySequence.StandardKey.Copy), self.copy_to_clipboard
        )
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        view.addAction("Save table…", self.save_to_file)
        self._save_button = make_flat_button("Save table", "hint", self.save_to_file)
        self._save_button.hide()
        set_column_layout(
            self, make_row((self.title, 1), self._save_button, self.search), (view, 1), self.note
        )
        view.setMinimumSize(150, MIN_VISIBLE_ROWS * view.verticalHeader().defaultSectionSize())
        self.search.setVisible(searchable)

    def show_table(self, table: Table) -> None:
        """Display `table`, keeping the sort order and the filter."""
        self.title.setText(table.title)
        self.view.setAccessibleName(table.title)
        self.note.show_lines(table.note)
        self.note.setToolTip(format_tooltip(table.note))
        self.model.set_table(table, self.search.text().casefold())
        self.fit_columns()
        self._save_button.setVisible(bool(table.title) and not self._is_frozen)
        if self._is_frozen:
            self.view.setColumnHidden(0, True)

    def freeze_first_column(self) -> None:
        """Keep the first column in view as row headings. The owner supplies title and saving."""
        self._is_frozen = True
        self.title.hide()
        self.view.verticalHeader().show()
        self.view.verticalHeader().setHighlightSections(False)
        self.view.setCornerButtonEnabled(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Limit the note to the whole lines that fit under the rows. Its tooltip has the rest."""
        if self.view.minimumHeight() < self.view.maximumHeight():  # Not after `fit_height`.
            line_height = self.note.fontMetrics().lineSpacing()
            line_count = (self.height() - self.view.minimumHeight()) // line_height - 2
            self.note.setMaximumHeight(max(line_count, MIN_NOTE_LINES) * line_height)

    def fit_columns(self) -> None:
        """Resize the columns to their contents."""
        self.view.fit_columns()

    def fit_height(self, max_rows: int) -> None:
        """Fix the height to show all rows, up to `max_rows`."""
        view, row_count = self.view, min(self.model.rowCount(), max_rows)
        body_height = row_count * view.verticalHeader().defaultSectionSize()
        self.note.setMaximumHeight(self.window().height())  # The note now sets the height.
        view.setFixedHeight(body_height + view.horizontalHeader().sizeHint().height() + 14)

    def select_row(self, row_index: int) -> None:
        """Select the table's `row_index`, unless it is filtered out, without emitting `picked`."""
        if row_index in self.model.order:
            with QSignalBlocker(self):
                self.view.selectRow(self.model.order.index(row_index))

    def get_row_names(self, rows: Iterable[int]) -> list[str]:
        """Return the first column's text in each of `rows`."""
        return [str(self.model.table.rows[row_index][0]) for row_index in rows]

    def get_visible_columns(self) -> list[int]:
        """Return the indices of the columns that are not hidden."""
        return [
            index
            for index in range(self.model.columnCount())
            if not self.view.isColumnHidden(index) or (self._is_frozen and not index)
        ]

    def get_selected_rows(self) -> list[int]:
        """Return the table's indices of the selected rows."""
        return [self.model.order[row_index] for row_index in self._get_selected_indices()[0]]

    def copy_to_clipboard(self) -> None:
        """Copy the selection or, if it is at most one cell, the whole table with its header."""
        if refuse_if_outdated(self, "table", "copy"):
            return
        table, (view_rows, columns) = self.model.table, self._get_selected_indices()
        columns = [index for index in self.get_visible_columns() if index in columns]
        cells: list[Sequence[Cell]] = [
            [table.rows[self.model.order[index]][column] for column in columns]
            for index in view_rows
        ]
        if len(view_rows) * len(columns) <= 1 or len(view_rows) == len(self.model.order):
            columns = columns if len(view_rows) > 1 else self.get_visible_columns()
            all_rows = [table.header, *(table.rows[index] for index in self.model.order)]
            cells = [[row_cells[column] for column in columns] for row_cells in all_rows]
        QApplication.clipboard().setText(format_delimited(cells, "\t", QLocale().decimalPoint()))

    def save_to_file(self) -> None:
        """Ask for a path and write the table as Excel or CSV."""
        self.save_contents(self.model.table)

    def save_contents(self, table: Table) -> None:
        """Ask for a path and write `table`."""
        save_table(self, self._session, "Save table", "table", lambda: table)

    def _get_selected_indices(self) -> tuple[list[int], list[int]]:
        ranges = self.view.selectionModel().selection().toList()
        return (
            sorted({index for span in ranges for index in range(span.top(), span.bottom() + 1)}),
            sorted({index for span in ranges for index in range(span.left(), span.right() + 1)}),
        )

    def _on_sort_changed(self, column: int) -> None:
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(column >= 0)
        if column >= 0:
            header.resizeSection(
                column, max(header.sectionSize(column), header.sectionSizeHint(column))
            )

    def _on_current_row_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.picked.emit(self.model.order[index.row()])

    def _on_cell_edited(self, row_index: int, column: int, text: str) -> None:
        selected = self.get_selected_rows()
        self.edited.emit(selected if row_index in selected else [row_index], column, text)
