"""Opening and saving, with the prompts that protect unsaved work."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMessageBox, QWidget

from workbench.core.overwrite import PROJECT_SUFFIX, STUDY_FILE_SUFFIX
from workbench.core.progress import Progress
from workbench.gui.importing.actions import start_study
from workbench.gui.services.autosave import Autosave, RecoverableSession
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.dialogs import show_message_box
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths, ask_save_path
from workbench.project.project_file import ChangedOnDisk, read_project_digest
from workbench.project.recipe import Recipe
from workbench.study import Study

Callback = Callable[[], object]


class FileActions(QObject):
    """The actions of the File menu."""

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.autosave = Autosave(session)

    def prompt_for_data(self) -> None:
        """Ask for historian exports, and import them."""
        self.open_files(ask_open_paths(self._window, "Open plant data", DATA_FILE_FILTER))

    def start_campaign(self) -> None:
        """Open an empty study for plant tests, after offering to save."""
        self.confirm_unsaved_changes(lambda: self._session.set_study(Study.from_recipe(Recipe())))

    def prompt_for_project(self, *, panel_title: str = "") -> None:
        """Ask for a project or a study file, and open it at the panel `panel_title`, if given."""
        self.open_files(
            ask_open_paths(
                self._window,
                "Open",
                f"Projects and studies (*{PROJECT_SUFFIX} *{STUDY_FILE_SUFFIX})",
            ),
            panel_title,
        )

    def open_files(self, files: Sequence[Path], panel_title: str = "") -> None:
        """Open a project or a study file, or import `files`, after offering to save."""
        if not files:
            return
        if files[0].suffix.lower() in (PROJECT_SUFFIX, STUDY_FILE_SUFFIX):
            self.confirm_unsaved_changes(lambda: self._open_study(files[0], panel_title))
        else:
            self.confirm_unsaved_changes(lambda: start_study(self._window, self._session, files))

    def recover_session(self, recoverable: RecoverableSession) -> None:
        """Open the autosave `recoverable`, after offering to save."""
        self.confirm_unsaved_changes(
            lambda: self.autosave.recover_session(recoverable, self._make_edit_guard())
        )

    def save_project(self) -> None:
        """Save to the project's path, asking for one if it has none."""
        self._save_to(self._session.path, lambda: None)

    def save_project_as(self) -> None:
        """Ask for a path and save the project there."""
        self._save_to(None, lambda: None)

    def export_study_file(self) -> None:
        """Ask for a path and write the recipe as a study file."""
        name_filter, session = f"Study file (*{STUDY_FILE_SUFFIX})", self._session
        if path := ask_save_path(self._window, "Export", f"study{STUDY_FILE_SUFFIX}", name_filter):
            study = Study(session.snapshot)
            session.write_file(path, lambda _: study.write_study_file(path))

    def confirm_unsaved_changes(self, proceed: Callback) -> None:
        """Offer to save unsaved work, then call `proceed` unless that is cancelled or fails."""
        self._window.setFocus()  # Commits a value that is still being typed.
        buttons = QMessageBox.StandardButton
        answer = buttons.Discard
        if self._session.has_unsaved_changes:
            choices = buttons.Save | buttons.Discard | buttons.Cancel
            text = "This study has work that is not saved. Save it first?"
            answer = QMessageBox.question(self._window, "Unsaved work", text, choices, buttons.Save)
        if answer == buttons.Save:
            run_if_unedited = self._make_edit_guard()
            self._save_to(self._session.path, lambda: run_if_unedited(proceed))
        elif answer == buttons.Discard:
            proceed()

    def _make_edit_guard(self) -> Callable[[Callback], object]:
        """Return a function that runs a callback, but prompts again if the study has been edited.

        The window accepts edits while a file is read or written.
        """
        session = self._session
        confirmed_snapshot = session.study and session.snapshot

        def run_guarded(callback: Callback) -> None:
            with session.report_input_errors():
                if (session.study and session.snapshot) is confirmed_snapshot:
                    callback()
                else:
                    self.confirm_unsaved_changes(callback)

        return run_guarded

    def _open_study(self, file: Path, panel_title: str) -> None:
        path, run_if_unedited = (
            file if file.suffix.lower() == PROJECT_SUFFIX else None,
            self._make_edit_guard(),
        )

        def read_study(progress: Progress) -> Callback:
            # The digest is taken first, so that a change during the read is detected.
            digest = read_project_digest(path) if path else None
            study = Study.open(file, progress)

            def show_study() -> None:
                self._session.set_study(study, path, digest)
                if panel_title:
                    self._session.panel_requested.emit(panel_title)

            return show_study

        self._session.jobs.start_job(Job("Opening", read_study, run_if_unedited, queue="file"))

    def _save_to(self, path: Path | None, on_saved: Callback) -> None:
        self._window.setFocus()
        session = self._session
        name = session.path.name if session.path else f"study{PROJECT_SUFFIX}"
        target = path or ask_save_path(
            self._window, "Save project", name, f"Project (*{PROJECT_SUFFIX})"
        )
        if not target:
            return

        def resolve_conflict(error: ChangedOnDisk) -> None:
            callbacks: dict[str, Callback] = {
                "Save as…": lambda: self._save_to(None, on_saved),
                "Overwrite their changes": lambda: session.save_study(target, on_saved),
                "Cancel": lambda: None,
            }
            show_message_box(self._window, "The project has changed", str(error), callbacks)

        session.save_study(target, on_saved, resolve_conflict)
