"""The list of recently opened or saved projects."""

from pathlib import Path

from PySide6.QtCore import QSettings

MAX_RECENT_PROJECTS = 6


def get_recent_projects() -> list[str]:
    """Return the paths of the recent projects, newest first."""
    return QSettings().value("recent", [], list)  # type: ignore[return-value]


def add_recent_project(path: Path) -> None:
    """Move `path` to the top of the recent projects."""
    paths = dict.fromkeys([str(path.absolute()), *get_recent_projects()])
    QSettings().setValue("recent", list(paths)[:MAX_RECENT_PROJECTS])
