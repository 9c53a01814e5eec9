"""The real window, painted offscreen."""

from typing import Any

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.timing.case import Case, Peer
from workbench.gui.shell.main_window import MainWindow
from workbench.project.snapshot import Step
from workbench.study import Study


class OffscreenWindow:
    def __init__(self) -> None:
        self.application = QApplication([])
        self.window = MainWindow()
        self.session = self.window.session
        self._errors: list[str] = []
        self.session.message_posted.connect(
            lambda text, is_error: is_error and self._errors.append(text)
        )
        self.window.resize(1366, 728)
        self.window.show()
        self.wait_for_jobs()

    def wait_for_jobs(self) -> None:
        """Wait until every job has ended and its result is drawn."""
        loop, timer = QEventLoop(), QTimer(interval=10)
        timer.timeout.connect(lambda: self.session.jobs.is_busy or loop.quit())
        timer.start()
        loop.exec()
        timer.stop()
        self.window.repaint()
        if self._errors:
            raise RuntimeError(self._errors)


def build_panel_case(
    description: str, study: Study, title: str, *steps: Step[Any], peer: Peer | None = None
) -> Case:
    """Return a case that reruns only `steps`, while the panel `title` is shown."""
    snapshot = study.now
    for step in steps:
        snapshot.results.pop(snapshot.compute_key(step), None)
    snapshot.run_steps([step for step in snapshot.list_pending_steps(*steps) if step not in steps])
    offscreen = OffscreenWindow()
    offscreen.session.set_study(study)
    offscreen.window.open_panel(title)
    offscreen.wait_for_jobs()

    def run_steps() -> None:
        offscreen.session.run_steps(*steps)
        offscreen.wait_for_jobs()
        assert not offscreen.session.snapshot.list_pending_steps(*steps)

    return Case(description, run_steps, peer, once=True)
