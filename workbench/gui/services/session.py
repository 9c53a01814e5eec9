"""The open study as shared by the panels: edits, step runs and unsaved changes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QObject, Qt, Signal

from workbench.core.errors import WorkbenchError
from workbench.core.log import log_unexpected_error
from workbench.core.overwrite import check_output_path
from workbench.core.progress import Progress
from workbench.core.text import format_list
from workbench.data.plant_data import PlantData
from workbench.data.tags import Tags
from workbench.data.units import is_conversion_note
from workbench.gui.services.jobs import Job, JobRunner
from workbench.gui.services.recent_projects import add_recent_project
from workbench.gui.services.step_run import StepRun
from workbench.gui.services.tag_descriptions import set_tag_descriptions
from workbench.gui.services.tag_ranges import TagRangeCache
from workbench.optimise.slips import CopiedOutputError
from workbench.project.project_file import ChangedOnDisk, save_project
from workbench.project.recipe import Recipe
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps import STEPS
from workbench.project.unit_edits import apply_unit_edits, find_unit_edits
from workbench.study import Study

MAX_POSTED_NOTES = 4


class Session(QObject):
    """Owns the open `Study` and the job runner, and signals their changes to the widgets."""

    #: Another study was opened.
    study_opened = Signal()
    #: The settings, the results or the running jobs changed.
    changed = Signal()
    #: A message, and whether it is an error. Empty text clears the previous message.
    message_posted = Signal(str, bool)
    #: A running step's partial result.
    partial_result_ready = Signal(object)
    #: Asks the window to show the panel with this title.
    panel_requested = Signal(str)
    #: A step needs the user to answer this error, and the callback runs the step again.
    question_raised = Signal(object, object)
    #: A logged unexpected error, and its message for the user. Emitted from any thread.
    unexpected_error_raised = Signal(object, str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.study: Study | None = None
        self.path: Path | None = None
        #: The project file's digest when it was last read or written, to detect external changes.
        self.file_digest: str | None = None
        # Collects garbage on the GUI thread: deleting a widget on a worker thread crashes Qt.
        self._collector = GarbageCollector()
        self._collector.timer.setParent(self)
        self.jobs = JobRunner(self)
        self.jobs.changed.connect(self.changed)
        self.jobs.progress_changed.connect(self._check_for_new_results)
        self.jobs.failed.connect(self.report_error)
        self.extremes = TagRangeCache(self.jobs)
        #: Every file chosen in an Open dialog. No export may replace one.
        self.input_paths: set[Path] = set()
        self._result_count = 0
        self._saved_contents: object = None
        self._runs: dict[Job, StepRun] = {}

    @property
    def snapshot(self) -> Snapshot:
        assert self.study
        return self.study.now

    @property
    def recipe(self) -> Recipe:
        return self.snapshot.recipe

    @property
    def contents(self) -> object:
        """A value that compares equal for as long as a save would write the same project."""
        snapshot = self.snapshot
        checkpoint_ids = [id(checkpoint) for checkpoint in snapshot.checkpoints.copy().values()]
        return snapshot, [step for step in STEPS if snapshot.has_result(step)], checkpoint_ids

    @property
    def has_unsaved_changes(self) -> bool:
        return self.study is not None and self.contents != self._saved_contents

    def set_study(
        self,
        study: Study,
        path: Path | None = None,
        file_digest: str | None = None,
        unsaved: bool = False,
    ) -> None:
        """Make `study` the open study, read from the project at `path` with digest `file_digest`.

        Pass `unsaved` for a study that no file can reproduce, such as a fresh import.
        """
        self.jobs.cancel_jobs("study", "preview")
        self.study, self.path, self.file_digest = study, path and path.absolute(), file_digest
        self._saved_contents = None if unsaved else self.contents
        if path:
            add_recent_project(path)
        self.post_notes([] if path else list(filter(is_conversion_note, study.now.data.notes)))
        set_tag_descriptions(self.recipe.tags)
        self.study_opened.emit()
        self.changed.emit()

    def edit_study(self, data: PlantData | None = None, /, **sections: Any) -> None:
        """Apply `Study.edit`. An invalid edit is reported to the user and changes nothing."""
        assert self.study
        notes: list[str] = []
        with self.report_input_errors():
            notes = self.study.edit(data, **sections)
        self._handle_snapshot_change(*notes)

    def edit_tags(self, update: Callable[[Tags], Tags]) -> None:
        """Replace the recipe's tags with `update(tags)`, reporting errors as `edit_study` does.

        A change of unit converts readings, so it takes effect when a background job ends.
        """
        with self.report_input_errors():
            recipe = self.recipe.changed(tags=update(self.recipe.tags))
            if names := find_unit_edits(self.recipe, recipe, self.snapshot.data):
                self._convert_units(recipe, names, retry=lambda: self.edit_tags(update))
            else:
                self.edit_study(tags=recipe.tags)

    def edit_section(self, section: str, **values: Any) -> None:
        """Replace `values` in the recipe's `section`, reporting errors as `edit_study` does."""
        with self.report_input_errors():
            self.edit_study(**{section: getattr(self.recipe, section).changed(**values)})

    def undo_edit(self) -> None:
        """Revert the last edit, if there is one."""
        if self.study:
            self.study.undo()
            self.message_posted.emit("", False)
            self._handle_snapshot_change()

    def redo_edit(self) -> None:
        """Reapply the last reverted edit, if there is one."""
        if self.study:
            self.study.redo()
            self.message_posted.emit("", False)
            self._handle_snapshot_change()

    def run_steps(
        self,
        *steps: Step[Any],
        on_done: Callable[[], object] = lambda: None,
        persistent_name: str = "",
        is_automatic: bool = False,
    ) -> None:
        """Run `steps` and their dependencies on the current snapshot, then call `on_done`.

        An edit of the running step's arguments cancels the job, and an edit of another step's
        restarts it later. Neither affects a job with a `persistent_name`, as a report has. A job
        that `is_automatic` keeps the message on display, which the user may not have read.
        """
        snapshot = self.snapshot

        def restart() -> None:
            job.cancel_event.set()
            if enabled := [step for step in steps if step.is_enabled(self.recipe)]:
                self.run_steps(
                    *enabled,
                    on_done=on_done,
                    persistent_name=persistent_name,
                    is_automatic=is_automatic,
                )

        def handle_success(_: object) -> None:
            if not persistent_name and run.is_outdated(self.snapshot):
                restart()
            else:
                on_done()

        def handle_failure(error: Exception) -> None:
            self.report_error(error)
            if isinstance(error, CopiedOutputError):
                self.question_raised.emit(error, restart)

        job = Job(
            persistent_name or steps[-1].activity,
            lambda progress: snapshot.run_steps(list(steps), progress),
            handle_success,
            self.partial_result_ready.emit,
            on_failed=handle_failure,
            survives_edits=bool(persistent_name),
        )
        run = StepRun(snapshot, snapshot.list_pending_steps(*steps), restart, is_automatic)
        self._runs = dict(self._list_active_runs()) | {job: run}
        if not is_automatic:
            self.message_posted.emit("", False)
        self.jobs.start_job(job)

    def get_status(self, step: Step[Any]) -> str:
        """Return "running" if `step` is queued, and otherwise its status in the study."""
        assert self.study
        return "running" if step in self.get_queued_steps() else self.study.get_status(step)

    def get_queued_steps(self) -> list[Step[Any]]:
        """Return the steps that are running or waiting, in execution order."""
        steps = (step for _, run in self._list_active_runs() for step in run.steps)
        return [step for step in steps if not self.snapshot.has_result(step)]

    def check_output_path(self, path: Path, document_type: str | None = None) -> None:
        """As `Study.check_output_path`, also for the files that were chosen in this window."""
        check_output_path(path, self.input_paths, document_type)
        if self.study:
            self.study.check_output_path(path, document_type)

    def write_file(
        self,
        path: Path,
        writer: Callable[[Progress], object],
        on_done: Callable[[], object] | None = None,
    ) -> None:
        """Run `writer` in the background, then call `on_done` or report that `path` was written."""
        on_done = on_done or (lambda: self.message_posted.emit(f"Wrote {path}", False))
        self.jobs.start_job(Job(f"Writing {path}", writer, lambda _: on_done(), queue="file"))

    def save_study(
        self,
        path: Path,
        on_saved: Callable[[], object] = lambda: None,
        on_conflict: Callable[[ChangedOnDisk], object] | None = None,
    ) -> None:
        """Save the project to `path` in the background, then call `on_saved`.

        With `on_conflict`, a file that has changed on disk is kept and that callback is called.
        """
        study, snapshot, contents, path = self.study, self.snapshot, self.contents, path.absolute()

        def write_project(progress: Progress) -> None:
            is_open_file = self.study is study and path == self.path
            digest = save_project(
                snapshot, path, progress, self.file_digest if is_open_file and on_conflict else None
            )
            if self.study is study:  # Set here, because a late Cancel skips `handle_success`.
                self.path, self.file_digest, self._saved_contents = path, digest, contents

        def handle_success(_: object) -> None:
            add_recent_project(path)
            self.message_posted.emit(f"Saved {path}", False)
            on_saved()

        def handle_failure(error: Exception) -> None:
            if on_conflict and isinstance(error, ChangedOnDisk):
                on_conflict(error)
            elif isinstance(error, WorkbenchError):
                self.message_posted.emit(f"{error} Your work is still open, and not saved.", True)
            else:
                self.report_error(error)

        self.jobs.start_job(
            Job(
                f"Saving {path}",
                write_project,
                handle_success,
                on_failed=handle_failure,
                queue="file",
            )
        )

    @contextmanager
    def report_input_errors(self) -> Iterator[None]:
        """Show a `WorkbenchError` raised in the block in the message bar, and suppress it."""
        self.message_posted.emit("", False)
        try:
            yield
        except WorkbenchError as error:
            self.report_error(error)

    def post_notes(self, notes: list[str]) -> None:
        """Show the first of `notes` in the message bar. Thread-safe."""
        hidden_count = len(notes) - MAX_POSTED_NOTES
        remainder = [f"And {hidden_count} more."] if hidden_count > 0 else []
        self.message_posted.emit(" ".join([*notes[:MAX_POSTED_NOTES], *remainder]), False)

    def report_error(self, error: BaseException) -> None:
        """Show `error` to the user, and log it if it is unexpected. Thread-safe."""
        if isinstance(error, WorkbenchError):
            self.message_posted.emit(str(error), True)
        elif isinstance(error, MemoryError):
            hint = "Save your work, then use fewer tags, or resample to a longer step."
            self.message_posted.emit(f"There is not enough memory. {hint}", True)
        else:
            self.unexpected_error_raised.emit(error, log_unexpected_error(error))

    def _convert_units(self, recipe: Recipe, names: list[str], retry: Callable[[], object]) -> None:
        """Apply `recipe`, which changes the units of the tags `names`, in the background.

        If another edit is made meanwhile, the result is discarded and `retry` is called.
        """
        snapshot = self.snapshot

        def convert(_: Progress) -> tuple[Recipe, PlantData, list[str]]:
            converted, data, notes = apply_unit_edits(snapshot.recipe, recipe, snapshot.data)
            return converted.resolve_tags(data), data, notes

        def apply_conversion(result: tuple[Recipe, PlantData, list[str]]) -> None:
            if self.study and self.snapshot is snapshot:
                self.study.push_snapshot(*result[:2])
                self._handle_snapshot_change(*result[2])
            else:
                retry()

        labels = format_list([recipe.tags.format_label(name) for name in names])
        self.jobs.start_job(Job(f"Converting {labels}", convert, apply_conversion, queue="preview"))

    def _list_active_runs(self) -> list[tuple[Job, StepRun]]:
        return [(job, self._runs[job]) for job in self.jobs.active_jobs if job in self._runs]

    def _list_invalidated_runs(self) -> list[tuple[Job, StepRun]]:
        """Return the jobs whose running step has been invalidated by an edit."""
        return [
            (job, run)
            for job, run in self._list_active_runs()
            if not job.survives_edits and run.is_running_step_outdated(self.snapshot)
        ]

    def _check_for_new_results(self) -> None:
        """As each step of a run ends, emit `changed`, and restart if the next one was edited."""
        if self.study and len(self.snapshot.results) != self._result_count:
            self._result_count = len(self.snapshot.results)
            for _, run in self._list_invalidated_runs():
                run.restart()
            self.changed.emit()

    def _handle_snapshot_change(self, *notes: str) -> None:
        """Cancel the jobs that an edit has invalidated, and show that with the edit's `notes`."""
        set_tag_descriptions(self.recipe.tags)
        stop_notes = []
        for job, run in self._list_invalidated_runs():
            job.cancel_event.set()
            if not run.is_automatic:
                stop_notes.append(f'"{job.name}" was stopped, because you changed what it uses.')
        if stop_notes or notes:
            self.post_notes([*stop_notes, *notes])
        self.changed.emit()


def find_session(widget: QObject) -> Session:
    """Return the session of the main window that contains `widget`."""
    ancestor: QObject | None = widget
    while ancestor:
        if session := ancestor.findChild(
            Session, options=Qt.FindChildOption.FindDirectChildrenOnly
        ):
            return session
        ancestor = ancestor.parent()
    raise LookupError(f"{widget!r} is not inside a main window")
