"""The log of unexpected errors, which a user can send to whoever maintains the program."""

import logging
import platform
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from threading import Lock

from workbench import __version__
from workbench.core.files import get_user_directory

MAX_BYTES = 2**20
BACKUP_COUNT = 3

_FORMAT = "%(asctime)s version {}, {}, process %(process)d, %(threadName)s: %(message)s"
_logger = logging.getLogger("workbench")
_logger.addHandler(logging.NullHandler())  # Or Python would print the traceback as a last resort.
_write_lock = Lock()


def get_log_path() -> Path:
    """Return the path of the current log file."""
    return get_user_directory("logs") / "workbench.log"


def log_unexpected_error(error: BaseException) -> str:
    """Log `error` with its traceback, and return the message to show the user."""
    path = get_log_path()
    # Open only while it is written: Windows cannot rotate a file that another copy holds.
    handler = RotatingFileHandler(
        path, "a", MAX_BYTES, BACKUP_COUNT, "utf-8", True, "backslashreplace"
    )
    handler.setFormatter(logging.Formatter(_FORMAT.format(__version__, platform.platform())))
    handler.handleError = lambda record: None  # type: ignore[method-assign]
    with _write_lock:
        with suppress(OSError):  # A full disk must not turn one error into two.
            path.parent.mkdir(parents=True, exist_ok=True)
        _logger.addHandler(handler)
        _logger.error("Unexpected error", exc_info=error)
        _logger.removeHandler(handler)
        with suppress(OSError):
            handler.close()
    return (
        f"Something went wrong in the program ({type(error).__name__}). "
        f"The details are in {path}: please send that file to whoever supports it."
    )
