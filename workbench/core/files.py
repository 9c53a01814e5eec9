"""Application directories, file error messages and atomic writes."""

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO
from zlib import crc32

from workbench.core.errors import WorkbenchError

#: Seconds between attempts to replace a file that a virus scanner or indexer holds: 10 in total.
REPLACE_RETRY_DELAYS = (0.05, 0.05, 0.15, 0.25, *[0.5] * 19)
#: ReplaceFileW: replace the file even where the user may not copy its access list.
_REPLACEFILE_IGNORE_MERGE_ERRORS = 0x2
#: Windows error codes: the file system lacks ReplaceFileW; and one of its renames was blocked.
_UNSUPPORTED_ERRORS, _BLOCKED_ERRORS = (1, 50, 87), (1175, 1176, 1177)

_DISK_FULL_HINT = "Free some space, or choose another disk."
_HINTS_BY_ERRNO: dict[int | None, str] = {
    errno.ENOSPC: _DISK_FULL_HINT,
    errno.EDQUOT: _DISK_FULL_HINT,
    errno.EFBIG: "Choose a disk that can hold a file of this size.",
    errno.EROFS: "Choose another folder.",
}


def get_bundled_directory(name: str) -> Path:
    """Return `docs`, `projects` or `resources`: inside the package in a wheel, else beside it."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def get_user_directory(name: str) -> Path:
    """Return the per-user data directory `name`. `WORKBENCH_HOME` overrides its parent."""
    from platformdirs import user_data_path

    base_directory = os.environ.get("WORKBENCH_HOME") or user_data_path(
        "Combustion Workbench", False
    )
    return Path(base_directory, name)


@contextmanager
def translate_file_errors(path: Path, action: str = "read") -> Iterator[None]:
    """Convert an `OSError` in the block to a `WorkbenchError` that names `action` and `path`."""
    try:
        yield
    except OSError as error:
        hint = (
            "Close it in any other program, such as Excel, and check the folder's permissions."
            if isinstance(error, PermissionError)
            else _HINTS_BY_ERRNO.get(error.errno, "Check the name, the folder and the disk.")
        )
        raise WorkbenchError(
            f"Cannot {action} {path}: {error.strerror or error}. {hint}"
        ) from error


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` once it is complete and flushed to disk."""
    prefix = f".{crc32(os.fsencode(path.name)):08x}"  # The full name could exceed the path limit.
    temporary_path = path.parent / f"{prefix}-{token_hex(3)}.tmp"
    with translate_file_errors(path, "write"):
        if path.exists() and not os.access(path, os.W_OK):
            raise WorkbenchError(f"Cannot write {path}: it is read-only. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_stale_files(path.parent.glob(f"{prefix}-??????.tmp"))
        try:
            with temporary_path.open("wb") as file:
                with suppress(OSError):  # Some network disks have no locks.
                    _lock_file(file)
                with suppress(OSError):  # POSIX permissions; Windows copies its own on replacing.
                    shutil.copymode(path, temporary_path)
                yield file
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            with suppress(OSError):
                temporary_path.unlink()
            raise
        try:
            _replace_with_retries(temporary_path, path)
        except PermissionError as error:
            raise WorkbenchError(
                f"Cannot replace {path}: {error.strerror}. Close it in any other program, such as "
                f"Excel. The new version is in {_keep_new_version(temporary_path, path).name}."
            ) from error
        except OSError:
            temporary_path.unlink(missing_ok=True)
            raise


def _remove_stale_files(temporary_paths: Iterable[Path]) -> None:
    """Delete those of `temporary_paths` that no process holds: a killed process left them."""
    for path in temporary_paths:
        with suppress(OSError):
            with path.open("r+b") as file:
                _lock_file(file)
            path.unlink()


def _lock_file(file: BinaryIO) -> None:
    """Lock the open `file`, or raise if it is locked. Windows never deletes an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _replace_with_retries(source: Path, path: Path) -> None:
    for delay in REPLACE_RETRY_DELAYS:
        with suppress(PermissionError):
            return _replace_file(source, path)
        time.sleep(delay)
    return _replace_file(source, path)


def _replace_file(source: Path, path: Path) -> None:
    """Rename `source` to `path`. On Windows, only ReplaceFileW preserves the access list."""
    if sys.platform == "win32" and path.is_file() and not path.is_symlink():
        import ctypes

        replace_file = ctypes.WinDLL("kernel32", use_last_error=True).ReplaceFileW
        # Wine's ReplaceFileW rejects a path that has no directory.
        names = str(path.absolute()), str(source.absolute())
        if replace_file(*names, None, _REPLACEFILE_IGNORE_MERGE_ERRORS, None, None):
            return
        code = ctypes.get_last_error()
        description = ctypes.FormatError(code).rstrip(".")  # Like Python's own `strerror`.
        if code in _BLOCKED_ERRORS:
            raise PermissionError(errno.EACCES, description)
        if code not in _UNSUPPORTED_ERRORS:
            raise ctypes.WinError(code, description)
    source.replace(path)


def _keep_new_version(source: Path, path: Path) -> Path:
    """Rename `source` to an unused name beside `path`, and return its path."""
    candidates = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    with suppress(OSError):
        return source.rename(next(name for name in candidates if not os.path.lexists(name)))
    return source
