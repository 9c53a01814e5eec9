"""Widget that lists every row and cell of an import that did not become a number."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from workbench.data.plant_data import PlantData
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.layouts import set_column_layout
from workbench.importing import summary
from workbench.views.data import build_invalid_cell_table


class ImportLog(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text = QPlainTextEdit(readOnly=True)
        self.bad_cells = TableView(session, searchable=True)
        self._data: PlantData | None = None
        set_column_layout(self, (self.text, 1), (self.bad_cells, 1))

    def show_data(self, data: PlantData) -> None:
        """Display the import summary and the bad cells of `data`."""
        if data is not self._data:
            self._data = data
            self.text.setPlainText("\n".join(summary.describe_import(data)))
            self.bad_cells.show_table(table := build_invalid_cell_table(data))
            self.bad_cells.setVisible(bool(table.rows))
