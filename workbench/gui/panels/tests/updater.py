"""Refits the campaign in the background after each edit, so that results need no button."""

from typing import Any

from PySide6.QtCore import QObject, QTimer

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.project.snapshot import Snapshot, Step
from workbench.project.steps.campaign_fit import CAMPAIGN_FIT, TEST_LOG, is_campaign
from workbench.project.steps.tests import CAMPAIGN_ANALYSIS, PLAN

#: Typing a row of results starts one job, and not one for each cell.
DEBOUNCE_MS = 300


class CampaignUpdater(QObject):
    """Runs the fit and the analysis when they are out of date, and the plan on request."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        #: The snapshot of the latest job. A failed or cancelled one is not started again.
        self._started_snapshot: Snapshot | None = None
        self._error_message = ""
        self._job: Job | None = None
        self._is_planning = False
        self.timer = QTimer(self, singleShot=True, interval=DEBOUNCE_MS)
        self.timer.timeout.connect(self._update_if_needed)

    @property
    def error_message(self) -> str:
        """Why the present snapshot could not be fitted or planned, or ""."""
        return self._error_message if self._started_snapshot is self._session.snapshot else ""

    @property
    def is_planning(self) -> bool:
        return self._is_planning and self._job in self._session.jobs.active_jobs

    @property
    def is_updating(self) -> bool:
        """Whether a job is running or about to start."""
        return self.timer.isActive() or self._job in self._session.jobs.active_jobs

    def has_started(self, snapshot: Snapshot) -> bool:
        """Return whether the latest job was for `snapshot`."""
        return snapshot is self._started_snapshot

    def schedule_update(self) -> None:
        """Update the analysis shortly, if the study has tests and that is not yet under way."""
        if self._needs_update() and not self.timer.isActive():
            self.timer.start()

    def start_plan(self) -> None:
        """Plan the next tests, after updating the analysis."""
        self._start_job(is_planning=True)

    def _needs_update(self) -> bool:
        snapshot = self._session.snapshot
        has_tests = snapshot.recipe.tests.has_tests or len(snapshot.data.values)
        if snapshot is self._started_snapshot or not (is_campaign(snapshot.recipe) and has_tests):
            return False
        return not snapshot.has_result(CAMPAIGN_FIT) or not all(
            map(snapshot.has_result, _list_analysis_steps(snapshot))
        )

    def _update_if_needed(self) -> None:
        if self._needs_update():
            self._start_job(is_planning=False)
        else:
            self._session.changed.emit()  # For `is_updating`.

    def _start_job(self, is_planning: bool) -> None:
        session, snapshot = self._session, self._session.snapshot

        def run_steps(progress: Progress) -> None:
            snapshot.run(CAMPAIGN_FIT, progress.subprogress(0, 0.5))
            steps = _list_analysis_steps(snapshot) + [PLAN] * is_planning
            snapshot.run_steps(steps, progress.subprogress(0.5, 1))

        def handle_failure(error: Exception) -> None:
            if not isinstance(error, WorkbenchError):
                session.report_error(error)
            elif snapshot is self._started_snapshot:
                self._error_message = str(error)
                session.changed.emit()

        self.timer.stop()
        self._started_snapshot, self._error_message = snapshot, ""
        self._is_planning = is_planning
        self._job = Job(CAMPAIGN_FIT.activity, run_steps, on_failed=handle_failure)
        session.jobs.start_job(self._job)


def _list_analysis_steps(snapshot: Snapshot) -> list[Step[Any]]:
    """Return the analysis, if the fitted tests of `snapshot` are enough for one."""
    is_possible = snapshot[TEST_LOG].used_tests and not snapshot.get_skip_reason(CAMPAIGN_ANALYSIS)
    return [CAMPAIGN_ANALYSIS] if is_possible else []
