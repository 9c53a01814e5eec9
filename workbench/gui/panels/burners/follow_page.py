"""Live advice from a file that the historian appends to. The file is never written."""

import time
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from workbench.burners.guidance import BurnerAdvice
from workbench.burners.replay import advise_latest, is_advice_stale
from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.progress import Progress
from workbench.core.text import format_number
from workbench.gui.panels.burners.wall_view import WallComparison
from workbench.gui.plots import ChartGrid
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.project.steps.burners import BURNER_MODELS
from workbench.study import Study
from workbench.views.burners import charts
from workbench.views.burners.view_model import BurnerView

POLL_INTERVAL_MS = 10_000
PLACEHOLDER_TEXT = (
    "Choose an export that the historian keeps adding to, and get advice on its newest rows. "
    "Nothing is written to it, or to the control system."
)


class FollowPage(QWidget):
    """Polls a file, and shows the advice for its last row."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.source, self.walls, self.timeline = make_label(), WallComparison(), ChartGrid()
        self.choose_button = make_button("Follow a file…", self._choose_file)
        self.stop_button = make_button("Stop", self.stop_following)
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self.poll_file)
        self._job: Job | None = None
        set_column_layout(
            self,
            make_row((self.source, 1), self.choose_button, self.stop_button),
            (AdaptiveSplitter(("Burners", self.walls, 6), ("Timeline", self.timeline, 5)), 1),
        )
        session.study_opened.connect(self.stop_following)
        session.changed.connect(self._check_settings)
        self.stop_following()

    def stop_following(self) -> None:
        """Stop polling, and clear the page."""
        self._timer.stop()
        if self._job:
            self._job.cancel_event.set()
        self._path: Path | None = None
        #: The settings of the last poll, and the file's size and modification time when it was
        #: read.
        self._settings_key: object = None
        self._file_state: tuple[int, float] | None = None
        self._advice: BurnerAdvice | None = None
        #: When the file last gained a row, by this PC's clock.
        self._last_growth_time = 0.0
        self.source.setText(PLACEHOLDER_TEXT)
        self.stop_button.hide()
        self._show_placeholder("")

    def poll_file(self) -> None:
        """Read the file if it has changed, and show advice for its last row."""
        snapshot = self._session.snapshot
        path = self._path
        file_state = self._file_state
        last_advice = self._advice
        if not path or (
            self._job in self._session.jobs.jobs and not self._job.cancel_event.is_set()
        ):
            return
        self._settings_key = self._get_settings_key()
        if not snapshot.has_result(BURNER_MODELS):
            self._show_placeholder(
                "Cannot advise: the settings have changed. Press Learn and advise."
            )
            return
        view = BurnerView.from_snapshot(snapshot)

        def read_and_advise(progress: Progress) -> tuple[tuple[int, float], BurnerAdvice]:
            with translate_file_errors(path):
                status = path.stat()
            if last_advice and file_state == (status.st_size, status.st_mtime):
                return file_state, last_advice
            rows = Study(snapshot).load_rows(
                path, view.settings.boiler.guidance_tags, progress.subprogress(0, 0.9)
            )
            if not last_advice and rows.attrs["conversions"]:
                self._session.post_notes(rows.attrs["conversions"])
            advice = advise_latest(rows, view.models, view.settings, progress.subprogress(0.9, 1))
            return (status.st_size, status.st_mtime), advice

        self._job = Job(
            f"Reading {path.name}",
            read_and_advise,
            lambda result: self._show_advice(view, *result),
            on_failed=self._on_failed,
            queue="preview",
        )
        self._session.jobs.start_job(self._job)

    def _choose_file(self) -> None:
        for path in ask_open_paths(self, "Follow a file", DATA_FILE_FILTER)[:1]:
            self.stop_following()
            self._path = path
            self.source.setText(f"Following {path.name}, every {POLL_INTERVAL_MS // 1000} s.")
            self.stop_button.show()
            self._timer.start()
            self.poll_file()

    def _get_settings_key(self) -> object:
        snapshot = self._session.snapshot
        return (
            snapshot.recipe.burners,
            snapshot.compute_key(BURNER_MODELS),
            snapshot.has_result(BURNER_MODELS),
        )

    def _check_settings(self) -> None:
        """Discard advice from old settings: it may use a valve that is now out of service."""
        if self._path and self._settings_key != self._get_settings_key():
            if self._job:
                self._job.cancel_event.set()
            self._file_state = None
            self._show_placeholder("Reading…")
            self.poll_file()

    def _show_advice(
        self, view: BurnerView, file_state: tuple[int, float], advice: BurnerAdvice
    ) -> None:
        minutes, previous = advice.samples.minutes, self._advice
        if not previous or previous.samples.minutes[-1] != minutes[-1]:
            self._last_growth_time = time.time() if previous else file_state[1]
        self._file_state, self._advice = file_state, advice
        idle_minutes = (time.time() - self._last_growth_time) / 60
        if is_advice_stale(advice, idle_minutes, view.settings):
            duration = format_number(round(idle_minutes), "min")
            self._show_placeholder(f"Cannot advise: the file has had no new row for {duration}.")
            return
        self.walls.show_sample(view, advice, len(minutes) - 1)
        if advice is not previous:
            self.timeline.show_charts([charts.build_timeline_chart(view, advice)])
        self.timeline.show()

    def _on_failed(self, error: Exception) -> None:
        """Keep polling: the read may have failed only because the historian was writing."""
        self._show_placeholder(f"Cannot advise: {error}")
        if not isinstance(error, WorkbenchError):
            self._session.report_error(error)

    def _show_placeholder(self, reason: str) -> None:
        self.walls.show_placeholder(reason)
        self.timeline.hide()
