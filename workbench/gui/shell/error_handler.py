"""Reporting of unexpected errors, from any thread."""

import sys
import threading
from collections.abc import Callable
from traceback import extract_tb

from PySide6.QtCore import QObject, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from workbench.core.log import get_log_path, log_unexpected_error
from workbench.gui.services.session import Session
from workbench.gui.widgets.dialogs import show_message_box


def open_log_directory() -> None:
    """Show the log's directory in the system's file manager."""
    directory = get_log_path().parent
    directory.mkdir(parents=True, exist_ok=True)
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(directory)))


class UnexpectedErrorHandler(QObject):
    """Shows one dialog per unexpected error. Repeats, as from a repaint, go to the status bar."""

    def __init__(self, window: QWidget, session: Session, on_save: Callable[[], object]) -> None:
        super().__init__(window)
        self._window, self._session, self._on_save = window, session, on_save
        self._seen_errors: set[object] = set()
        self._is_dialog_open = False
        # Queued even on the GUI thread, because the error may be raised during a paint event.
        session.unexpected_error_raised.connect(
            self._show_error, Qt.ConnectionType.QueuedConnection
        )

    def install_exception_hooks(self) -> None:
        """Route the uncaught exceptions of all threads to the session."""
        report_error = self._session.report_error
        sys.excepthook = lambda error_type, error, traceback: report_error(error)
        threading.excepthook = lambda hook_arguments: (
            hook_arguments.exc_value and report_error(hook_arguments.exc_value)
        )
        sys.unraisablehook = lambda hook_arguments: (
            hook_arguments.exc_value and log_unexpected_error(hook_arguments.exc_value)
        )

    def _show_error(self, error: BaseException, text: str) -> None:
        location = [
            (frame.filename, frame.lineno) for frame in extract_tb(error.__traceback__)[-1:]
        ]
        if self._is_dialog_open or (type(error), *location) in self._seen_errors:
            self._session.message_posted.emit(text, True)
            return
        self._seen_errors.add((type(error), *location))
        self._is_dialog_open = True
        callbacks = {"Open the log's folder": open_log_directory, "Carry on": lambda: None}
        summary = "The last action did not finish."
        if self._session.study:
            summary += " Your study is still open, and you can carry on."
        save_callback = (
            {"Save the study": self._on_save} if self._session.has_unsaved_changes else {}
        )
        message_box = show_message_box(
            self._window,
            "Something went wrong",
            f"{summary}\n\n{text}",
            save_callback | callbacks,
            QMessageBox.Icon.Information,
            default_index=-1,
        )
        message_box.finished.connect(lambda: setattr(self, "_is_dialog_open", False))
