"""Autosave of unsaved work to the user's directory, and its recovery after a crash."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from PySide6.QtCore import QLockFile, QObject, QTimer

from workbench.core.errors import WorkbenchError
from workbench.core.files import get_user_directory, translate_file_errors
from workbench.core.progress import Progress
from workbench.gui.services.jobs import Job, JobRunner
from workbench.gui.services.session import Session
from workbench.project.recovery import RecoveryManifest, RecoveryStore
from workbench.project.snapshot import Snapshot
from workbench.study import Study

DELAY_MS = 3000
DIRECTORY_PREFIX = "window-"


class AutosaveDirectory(RecoveryStore):
    """One window's autosave directory. Its lock ends with the process, which identifies a crash."""

    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self.lock = QLockFile(f"{directory}.lock")
        self.lock.setStaleLockTime(0)  # Never by age: a study may stay open for weeks.

    def try_lock(self) -> bool:
        """Return True if this process holds the lock or has just acquired it."""
        return self.lock.isLocked() or self.lock.tryLock(0)

    def acquire_ownership(self) -> None:
        """Lock a crashed window's directory. Raises `WorkbenchError` if it is already taken."""
        if not self.try_lock() or not self.has_manifest:
            self.lock.unlock()
            raise WorkbenchError("Another window has already recovered or discarded that work.")

    def delete_directory(self) -> None:
        """Delete the directory with its contents, and release the lock."""
        with suppress(WorkbenchError):
            self.remove_manifest()
        shutil.rmtree(self.directory, ignore_errors=True)
        self.lock.unlock()


@dataclass(frozen=True)
class RecoverableSession:
    """Unsaved work that a crashed process left in `directory`."""

    directory: Path
    metadata: RecoveryManifest

    def __str__(self) -> str:
        return f"{self.metadata.name}, as it was on {self.metadata.time:%Y-%m-%d at %H:%M}"

    def discard_work(self) -> None:
        """Delete the autosave. Raises `WorkbenchError` if another window has taken it."""
        autosave_directory = AutosaveDirectory(self.directory)
        autosave_directory.acquire_ownership()
        autosave_directory.delete_directory()


def find_recoverable_sessions() -> list[RecoverableSession]:
    """Return the autosaves of dead processes, newest first, and delete empty directories."""
    sessions = []
    paths = get_user_directory("autosave").glob(f"{DIRECTORY_PREFIX}*")
    for directory in {path.with_name(path.name.split(".")[0]) for path in paths}:
        if (autosave_directory := AutosaveDirectory(directory)).try_lock():
            if metadata := autosave_directory.read_manifest():
                sessions.append(RecoverableSession(directory, metadata))
            elif not autosave_directory.has_manifest:
                autosave_directory.delete_directory()
            autosave_directory.lock.unlock()
    return sorted(sessions, key=lambda session: session.metadata.time, reverse=True)


class Autosave(QObject):
    """Writes the session's unsaved work in the background, `DELAY_MS` after it changes."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        #: A separate runner, so that autosave shows no progress bar and ignores Cancel.
        self.jobs = JobRunner(self)
        self.jobs.failed.connect(self._on_job_failed)
        self.timer = QTimer(self, singleShot=True, interval=DELAY_MS)
        self.timer.timeout.connect(self._start_autosave)
        self._store = AutosaveDirectory(
            get_user_directory("autosave") / f"{DIRECTORY_PREFIX}{token_hex(6)}"
        )
        self._saved_contents: object = None
        self._has_warned = False
        session.changed.connect(self._on_session_changed)

    def recover_session(
        self, recoverable: RecoverableSession, on_loaded: Callable[[Callable[[], None]], object]
    ) -> None:
        """Load `recoverable`, then pass `on_loaded` the callback that makes it the open study."""
        store = AutosaveDirectory(recoverable.directory)

        def activate_snapshot(snapshot: Snapshot) -> None:
            # This window takes over the directory, so the work survives a second crash.
            store.acquire_ownership()
            self.shut_down()
            self._store, metadata = store, recoverable.metadata
            self._session.set_study(
                Study(snapshot), metadata.project, metadata.digest, unsaved=True
            )
            self._saved_contents = self._session.contents
            self._session.message_posted.emit(
                f"Recovered {metadata.name}. Save it to keep it.", False
            )

        self._session.jobs.start_job(
            Job(
                "Opening",
                lambda progress: store.load_snapshot(recoverable.metadata, progress),
                lambda snapshot: on_loaded(lambda: activate_snapshot(snapshot)),
                queue="file",
            )
        )

    def shut_down(self) -> None:
        """Stop and delete the autosave, once the user has saved or discarded the work."""
        self.timer.stop()
        self.jobs.stop_and_wait()
        self._store.delete_directory()
        self._saved_contents = None

    def _on_session_changed(self) -> None:
        if self._session.has_unsaved_changes:
            if self._session.contents != self._saved_contents and not self.timer.isActive():
                self.timer.start()
        elif self._saved_contents:
            self._saved_contents = None
            self.jobs.cancel_jobs()
            self.jobs.start_job(
                Job("Deleting the autosave", lambda _: self._store.remove_manifest())
            )

    def _start_autosave(self) -> None:
        session, store = self._session, self._store
        if not session.has_unsaved_changes:
            return
        if self.jobs.is_busy:
            self.timer.start()
            return
        snapshot, path, digest = session.snapshot, session.path, session.file_digest

        def write_autosave(progress: Progress) -> None:
            with translate_file_errors(store.directory, "write"):
                store.directory.parent.mkdir(0o700, parents=True, exist_ok=True)
                if not store.try_lock():
                    raise OSError("the disk is full, or the folder is read-only")
                store.save_snapshot(snapshot, path, digest, progress)

        self._saved_contents = session.contents
        self.jobs.start_job(
            Job("Autosaving", write_autosave, lambda _: setattr(self, "_has_warned", False))
        )

    def _on_job_failed(self, error: Exception) -> None:
        if not self._has_warned:
            self._has_warned = True
            if isinstance(error, WorkbenchError):
                error = WorkbenchError(f"Autosave is not working, so save often. {error}")
            self._session.report_error(error)
