"""The manual's window: a table of contents and the open page."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import QKeySequence, QTextCursor
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.core.files import get_bundled_directory
from workbench.gui.manual.page import PageBrowser
from workbench.gui.panels import PANELS
from workbench.gui.widgets.controls import make_button
from workbench.gui.widgets.layouts import (
    HORIZONTAL,
    STYLE_MARGINS,
    make_column,
    make_row,
    set_box_layout,
)
from workbench.gui.widgets.selectors import TextList

#: The pages that head the contents. The first opens by default.
FIRST_PAGES = ("first-study.md", "first-campaign.md")


class ManualWindow(QWidget):
    """Browses the bundled `docs/` directory."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Manual – Combustion Workbench")
        pages = {path.name: path for path in sorted(get_bundled_directory("docs").glob("*.md"))}
        order = dict.fromkeys(
            [*FIRST_PAGES, *(panel_class.manual_page for panel_class in PANELS), *pages]
        )
        self._names = [name for name in order if name in pages]
        titles = [_read_title(pages[name]) for name in self._names]
        self.contents = TextList(titles, "navigation", wrap=True)
        self.contents.setFixedWidth(200)
        self.page = PageBrowser(get_bundled_directory("docs"))
        self.contents.currentRowChanged.connect(
            lambda index: self.page.setSource(self._names[index])
        )
        self.page.sourceChanged.connect(self._on_source_changed)
        self.back_button = make_button("Back", self.page.backward)
        self.back_button.setEnabled(False)
        self.page.backwardAvailable.connect(self.back_button.setEnabled)
        self.search = QLineEdit(placeholderText="Find on this page", clearButtonEnabled=True)
        self.search.setFixedWidth(240)
        self.search.returnPressed.connect(self._find_next)
        self.addAction("Find", QKeySequence(QKeySequence.StandardKey.Find), self.search.setFocus)
        self.addAction("Close", QKeySequence("Esc"), self.close)
        body = make_column(make_row(self.back_button, None, self.search), self.page)
        set_box_layout(self, HORIZONTAL, [self.contents, (body, 1)], STYLE_MARGINS)
        self.resize((self.screen().availableSize() * 0.9).boundedTo(QSize(1120, 860)))

    def open_page(self, name: str = "") -> None:
        """Raise the window at the page with file name `name`, or at the first page."""
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()  # First, so that images are scaled to the actual width.
        self.page.setSource(name or self._names[0])
        self.page.setFocus()
        self.raise_()
        self.activateWindow()

    def _on_source_changed(self, source: QUrl) -> None:
        with QSignalBlocker(self.contents):
            self.contents.setCurrentRow(self._names.index(source.fileName()))

    def _find_next(self) -> None:
        if not self.page.find(self.search.text()):
            self.page.moveCursor(QTextCursor.MoveOperation.Start)
            self.page.find(self.search.text())


def _read_title(page: Path) -> str:
    with page.open(encoding="utf-8") as file:
        return next((line[2:].strip() for line in file if line.startswith("# ")), page.stem)
