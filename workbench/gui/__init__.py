"""The desktop interface. Only this package imports Qt.

Each sub-package imports only those after it: `shell`, `manual`, `panels`, `importing`, then
`forms`, `plots` and `tables`, then `widgets`, then `services`.
"""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from workbench.gui.shell.main_window import MainWindow

HEADLESS_HINT = "To work without a window, use: workbench run STUDY.toml --out DIR"


def launch_gui(files: Sequence[Path]) -> int:
    """Show the main window, open `files` in it, and return the event loop's exit code."""
    application, window = open_window()
    window.open_files(files)
    return application.exec()


def open_window() -> tuple[QApplication, MainWindow]:
    """Create the Qt application and show its main window.

    Raises `WorkbenchError` if there is no display or Qt cannot be loaded.
    """
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, display_variables)):
        raise WorkbenchError(f"There is no display to open the window on. {HEADLESS_HINT}")
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise WorkbenchError(f"Qt cannot start ({error}). Install that. {HEADLESS_HINT}") from None
    from workbench.gui.shell.main_window import MainWindow

    # Painting must not wait for cores that a job is using.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    application = QApplication(sys.argv[:1])
    application.setOrganizationName("Combustion Workbench")
    application.setApplicationName("Combustion Workbench")
    window = MainWindow()
    window.error_handler.install_exception_hooks()
    window.show_with_saved_geometry()
    gc.freeze()  # Otherwise every full collection traverses the libraries' objects.
    # A repaint re-enters Python hundreds of times, and each entry can wait one switch interval for
    # a job to release the GIL.
    sys.setswitchinterval(0.0002)
    return application, window
