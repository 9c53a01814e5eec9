"""The Help menu."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMainWindow, QMessageBox

from workbench import __version__
from workbench.core.log import get_log_path
from workbench.gui.shell.error_handler import open_log_directory
from workbench.gui.widgets.dialogs import show_message_box

if TYPE_CHECKING:
    from workbench.gui.manual import ManualWindow


class HelpMenu(QObject):
    """Opens the manual, which is built on first use, and the About box."""

    def __init__(self, window: QMainWindow, get_current_page: Callable[[], str]) -> None:
        super().__init__(window)
        self._window = window
        menu = window.menuBar().addMenu("&Help")
        menu.addAction(
            "&Help on this page",
            QKeySequence("F1"),
            lambda: self.manual.open_page(get_current_page()),
        )
        menu.addAction("&Manual", lambda: self.manual.open_page())
        menu.addSeparator()
        menu.addAction("&About", self.show_about_box)

    @cached_property
    def manual(self) -> ManualWindow:
        from workbench.gui.manual import ManualWindow

        return ManualWindow(self._window)

    def show_about_box(self) -> QMessageBox:
        """Open and return the box with the version, the licences and the log's directory."""
        text = (
            f"Combustion Workbench {__version__}\n\n"
            "Boiler combustion tuning from historian data. Free software under the MIT licence, "
            "built with Qt under the LGPL.\n\n"
            f"Unexpected errors are logged in\n{get_log_path().parent}"
        )
        callbacks = {"Open the log's folder": open_log_directory, "Close": lambda: None}
        message_box = show_message_box(self._window, "About", text, callbacks, default_index=-1)
        message_box.setIconPixmap(self._window.windowIcon().pixmap(56))
        message_box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        return message_box
