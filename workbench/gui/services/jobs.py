"""The job runner, which executes all long work off the GUI thread."""

from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Literal

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from workbench.core.cluster import on_cluster
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.log import log_unexpected_error
from workbench.core.progress import Progress

#: Jobs in one queue run sequentially, so a preview or a save never waits behind training.
QueueName = Literal["study", "file", "preview"]

POLL_INTERVAL_MS = 80


@dataclass(eq=False)
class Job:
    """A cancellable function to run on a worker thread, with callbacks for the GUI thread."""

    #: Shown beside the progress bar. Starting a job cancels any other of the same name.
    name: str
    #: Runs on a worker thread, so it must not access a widget.
    function: Callable[[Progress], Any]
    on_done: Callable[[Any], object] = lambda result: None
    #: Receives the latest partial result every `POLL_INTERVAL_MS`; earlier ones are skipped.
    on_partial: Callable[[Any], object] = lambda partial: None
    #: If None, a failure is shown in the window's message bar.
    on_failed: Callable[[Exception], object] | None = None
    queue: QueueName = "study"
    survives_edits: bool = False
    cancel_event: Event = field(default_factory=Event)
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"


class WorkerThread(QThread):
    """Runs one job. Its progress is polled from attributes, so signals cannot flood the GUI."""

    def __init__(self, job: Job, cluster: str, parent: QObject) -> None:
        super().__init__(parent)
        self.job, self._cluster = job, cluster
        self.fraction, self.text = 0.0, job.name
        self.partial_result: object = None
        self.delivered_result: object = None
        self.result: object = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            with on_cluster(self._cluster, lazily=True):
                self.result = self.job.function(
                    Progress(
                        self._store_progress, self._store_partial_result, self.job.cancel_event
                    )
                )
        except Exception as error:
            self.error = error

    def _store_progress(self, fraction: float, text: str) -> None:
        self.fraction, self.text = fraction, text or self.text

    def _store_partial_result(self, partial_result: object) -> None:
        self.partial_result = partial_result


class JobRunner(QObject):
    """Runs jobs in order within each queue, and the queues in parallel."""

    #: A job started, ended or was cancelled.
    changed = Signal()
    progress_changed = Signal(float, str)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        #: The address of the user's cluster, if any.
        self.cluster_address = ""
        self._is_closed = False
        self._waiting_jobs: list[Job] = []
        self._workers: dict[QueueName, WorkerThread] = {}
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._poll_workers)

    @property
    def jobs(self) -> list[Job]:
        return [worker.job for worker in self._workers.values()] + self._waiting_jobs

    @property
    def active_jobs(self) -> list[Job]:
        """The jobs that are not cancelled. A cancelled job's thread may still be running."""
        return [job for job in self.jobs if not job.cancel_event.is_set()]

    @property
    def is_busy(self) -> bool:
        return bool(self.jobs)

    def start_job(self, job: Job) -> Job:
        """Queue and return `job`, cancelling any other job of the same name."""
        if self._is_closed:
            job.state = "cancelled"
            return job
        for other in self.jobs:
            if other.name == job.name:
                other.cancel_event.set()
        self._waiting_jobs.append(job)
        self._start_waiting_jobs()
        return job

    def cancel_jobs(self, *queues: QueueName) -> None:
        """Cancel the jobs in `queues`, or all jobs if none is given."""
        if matching_jobs := [job for job in self.active_jobs if job.queue in queues or not queues]:
            for job in matching_jobs:
                job.cancel_event.set()
            self.changed.emit()

    def shut_down_permanently(self) -> None:
        """Stop all jobs and reject new ones, which a last repaint of a panel may submit."""
        self._is_closed = True
        self.stop_and_wait()

    def stop_and_wait(self) -> None:
        """Cancel all jobs and join their threads: deleting a running QThread aborts Qt."""
        for job in self.jobs:
            job.cancel_event.set()
        self._timer.stop()
        self._waiting_jobs.clear()
        while self._workers:
            _, worker = self._workers.popitem()
            worker.wait()
            worker.job.state = "cancelled"

    def _start_waiting_jobs(self) -> None:
        for job in list(self._waiting_jobs):
            if job.queue not in self._workers:
                self._waiting_jobs.remove(job)
                if job.cancel_event.is_set():
                    job.state = "cancelled"
                    continue
                job.state = "running"
                worker = self._workers[job.queue] = WorkerThread(job, self.cluster_address, self)
                worker.finished.connect(self._on_worker_finished)
                worker.start()
        if not self._workers:
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def _poll_workers(self) -> None:
        workers = [
            worker for worker in self._workers.values() if not worker.job.cancel_event.is_set()
        ]
        for worker in workers:
            if worker.partial_result is not worker.delivered_result:
                worker.delivered_result = worker.partial_result
                worker.job.on_partial(worker.delivered_result)
        for worker in workers[:1]:
            self.progress_changed.emit(worker.fraction, worker.text)

    def _on_worker_finished(self) -> None:
        worker = self.sender()
        if not isinstance(worker, WorkerThread) or worker not in self._workers.values():
            return
        worker.wait()
        worker.deleteLater()
        job = self._workers.pop(worker.job.queue).job
        try:
            if job.cancel_event.is_set() or isinstance(worker.error, Cancelled):
                job.state = "cancelled"
                if worker.error and not isinstance(worker.error, Cancelled | WorkbenchError):
                    log_unexpected_error(worker.error)
            elif worker.error:
                job.state = "failed"
                (job.on_failed or self.failed.emit)(worker.error)
            else:
                job.state = "done"
                job.on_done(worker.result)
        finally:
            self._start_waiting_jobs()
