"""The status bar: messages, and the running job's progress with Cancel."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout


class StatusBar(QWidget):
    """Shows the session's latest message or error, and the first active job."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._jobs = session.jobs
        self._last_message = ""
        self._shown_job: object = None
        self.error_label = make_label(style="problem")
        self._error_row = make_row(
            (self.error_label, 1), make_button("Dismiss", lambda: self._show_message("", False))
        )
        self.activity_label = make_label(style="hint", wrap=False)
        self.activity_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress_bar = QProgressBar(maximum=1000, textVisible=False)
        self.progress_bar.setFixedSize(220, 6)
        self.cancel_button = make_button("Cancel", self.cancel_jobs)
        progress_row = make_row((self.activity_label, 1), self.progress_bar, self.cancel_button)
        progress_row.setFixedHeight(self.fontMetrics().height() + 12)
        set_column_layout(self, self._error_row, progress_row, margins=(10, 2, 10, 4))
        session.message_posted.connect(self._show_message)
        self._jobs.changed.connect(self._show_job)
        self._jobs.progress_changed.connect(self._show_progress)
        self._show_message("", False)

    def cancel_jobs(self) -> None:
        """Cancel all of the session's jobs."""
        self._last_message = "Cancelled"
        self._jobs.cancel_jobs()

    def _show_message(self, text: str, is_error: bool) -> None:
        self.error_label.setText(text if is_error else "")
        self._error_row.setVisible(is_error)
        self._last_message = "" if is_error else text
        self._show_job()

    def _show_job(self) -> None:
        jobs = self._jobs.active_jobs
        self.progress_bar.setVisible(bool(jobs))
        self.cancel_button.setVisible(bool(jobs))
        # Reset the progress only when the displayed job changes.
        if not jobs or jobs[0] is not self._shown_job:
            self._show_progress(0, jobs[0].name if jobs else self._last_message)
        self._shown_job = jobs[0] if jobs else None

    def _show_progress(self, fraction: float, text: str) -> None:
        self.progress_bar.setValue(round(fraction * 1000))
        self.activity_label.setText(text)
