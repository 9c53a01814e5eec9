"""File dialogs that start in the directory that was last used."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from workbench.gui.services.session import find_session

DATA_FILE_FILTER = (
    "Plant data (*.csv *.tsv *.txt *.dat *.log *.xlsx *.xlsm *.xls *.ods *.parquet *.lvm *.zip)"
    ";;All files (*)"
)


def ask_open_paths(parent: QWidget, title: str, name_filter: str) -> list[Path]:
    """Ask for existing files that match `name_filter`. The list is empty on Cancel."""
    names, _ = QFileDialog.getOpenFileNames(parent, title, _get_last_directory(), name_filter)
    return _register_inputs(parent, names)


def ask_directory(parent: QWidget, title: str) -> list[Path]:
    """Ask for an existing directory. The list has one path, or none on Cancel."""
    name = QFileDialog.getExistingDirectory(parent, title, _get_last_directory())
    return _register_inputs(parent, [name] if name else [])


def ask_save_path(parent: QWidget, title: str, default_name: str, name_filter: str) -> Path | None:
    """Ask for an output path, or return None on Cancel.

    The extension of `default_name` is appended unless the user types one from `name_filter`.
    """
    selected_name, _ = QFileDialog.getSaveFileName(
        parent, title, str(Path(_get_last_directory(), default_name)), name_filter
    )
    if not selected_name:
        return None
    suffix, session = Path(default_name).suffix, find_session(parent)
    has_suffix = f"*{Path(selected_name).suffix.lower()})" in name_filter
    path = Path(selected_name if has_suffix else selected_name + suffix)
    with session.report_input_errors():
        session.check_output_path(path, suffix)
        # The dialog's own confirmation did not see the added suffix.
        if not has_suffix and path.exists():
            answer = QMessageBox.question(parent, title, "That file exists. Replace it?")
            if answer != QMessageBox.StandardButton.Yes:
                return None
        return _store_last_directory(path)
    return None


def _get_last_directory() -> str:
    return str(QSettings().value("folder", str(Path.home())))


def _store_last_directory(path: Path) -> Path:
    QSettings().setValue("folder", str(path.parent))
    return path


def _register_inputs(parent: QWidget, names: list[str]) -> list[Path]:
    """Return `names` as paths, which the session of `parent` then protects from overwriting."""
    paths = [_store_last_directory(Path(name)) for name in names]
    find_session(parent).input_paths.update(paths)
    return paths
