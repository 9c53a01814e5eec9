"""Drives the real window through a study, and prints its longest stalls.

    python benchmarks/window.py [--size tenth|whole|year] [--sample NAME] [--project FILE]

A timer ticks every 2 ms on the window's thread, and a stall is the longest gap between two ticks.
On a busy machine read the other two columns: the thread's own processor time in one gap, and the
whole program's, which bounds what a job's hold on the GIL can cost.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QTabBar

from workbench.data.plant_data import PlantData
from workbench.gui import open_window
from workbench.gui.panels import PANELS
from workbench.project.snapshot import Snapshot
from workbench.study import Study, samples

MAX_STALL_MS = 100
#: Seconds into a job at which Cancel is pressed.
CANCEL_DELAYS = (0.1, 0.6)
STARTUP_SCRIPT = """
from PySide6.QtCore import QTimer
import workbench.cli, workbench.gui
application, window = workbench.gui.open_window()
QTimer.singleShot(0, lambda: (window.grab(), print(flush=True), application.exit()))
application.exec()
"""


def read_clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.thread_time(), time.process_time()])


class WindowDriver:
    def __init__(self) -> None:
        self.application, self.window = open_window()
        self.window.showNormal()
        self.window.resize(1366, 728)
        self.session = self.window.session
        self.session.message_posted.connect(
            lambda text, is_error: is_error and print(text, file=sys.stderr)
        )
        self.last_tick, self.max_gap = read_clocks(), np.zeros(3)
        self.timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self.record_tick)
        self.timer.start()

    def record_tick(self) -> None:
        now = read_clocks()
        self.last_tick, self.max_gap = now, np.maximum(self.max_gap, now - self.last_tick)

    def process_events_for(self, seconds: float) -> None:
        loop = QEventLoop()
        QTimer.singleShot(round(seconds * 1000), loop.quit)
        loop.exec()

    def measure_stall(self, action: Callable[[], object]) -> np.ndarray:
        """Return the longest stall in milliseconds, from `action` until its results are drawn."""
        self.last_tick, self.max_gap = read_clocks(), np.zeros(3)
        QTimer.singleShot(0, action)
        self.process_events_for(0.09)
        while self.session.jobs.is_busy or self.window.file_actions.autosave.jobs.is_busy:
            while self.session.jobs.is_busy or self.window.file_actions.autosave.jobs.is_busy:
                self.process_events_for(0.02)
            self.process_events_for(0.05)
        for _ in range(3):  # Layout and painting each need an event-loop iteration.
            self.process_events_for(0.02)
        return self.max_gap * 1000

    def measure_cancel_latency(self, start: Callable[[], object]) -> str:
        """Seconds until the job's thread has ended. The window itself is free at once."""
        delays = []
        for delay in CANCEL_DELAYS:
            start()
            self.process_events_for(delay)
            if not self.session.jobs.is_busy:
                break
            pressed = time.perf_counter()
            self.window.status_bar.cancel_button.click()
            while self.session.jobs.is_busy:
                self.process_events_for(0.005)
            delays.append(time.perf_counter() - pressed)
        return f"{max(delays):.2f}" if delays else ""

    def measure_job(self, name: str, start: Callable[[], object]) -> None:
        self.last_tick, self.max_gap = read_clocks(), np.zeros(3)
        delay, early = self.measure_cancel_latency(start), self.max_gap * 1000
        print_row(name, np.maximum(early, self.measure_stall(start)), delay)

    def select_step(self, title: str) -> None:
        self.window.step_list.setCurrentRow(
            [panel_class.title for panel_class in PANELS].index(title)
        )

    def measure_panel(self, title: str) -> None:
        stalls = {"first visit": self.measure_stall(lambda: self.select_step(title))}
        for bar in self.window.open_panel(title).findChildren(QTabBar):
            for index in range(1, bar.count()):
                if bar.isVisible() and bar.isTabVisible(index):
                    stalls[bar.tabText(index)] = self.measure_stall(
                        lambda tab_bar=bar, index=index: tab_bar.setCurrentIndex(index)
                    )
            self.measure_stall(lambda bar=bar: bar.setCurrentIndex(0))
        print_row(f"{title}: first visit", stalls.pop("first visit"))
        if stalls:
            worst = max(stalls, key=lambda name: stalls[name][1])
            print_row(
                f"{title}: {len(stalls)} more tabs ({worst})", np.max([*stalls.values()], axis=0)
            )


def print_row(name: str, stall: np.ndarray, delay: str = "") -> None:
    wall, thread_time, process_time = stall
    marked = f"**{wall:.0f}**" if wall > MAX_STALL_MS else f"{wall:.0f}"
    print(f"| {name} | {marked} | {thread_time:.0f} | {process_time:.0f} | {delay} |", flush=True)


def measure_startup() -> float:
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", STARTUP_SCRIPT], stdout=subprocess.PIPE
    ) as program:
        program.stdout.readline()
        return time.perf_counter() - started


def build_study(size: str, sample: str, directory: Path) -> Study:
    if size == "year":
        from benchmarks.timing.year import write_year_study

        return Study.open(write_year_study(1, directory))
    snapshot = Study.open(samples()[sample]).now
    recipe, values = snapshot.recipe, snapshot.data.values
    values = values.iloc[: len(values) // 10] if size == "tenth" else values
    return Study(Snapshot(recipe, PlantData(values=values, simulated=True)))


def main(size: str, sample: str, project: Path | None, directory: Path) -> None:
    os.environ["WORKBENCH_HOME"] = str(directory)
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(directory))
    print(f"The window opens in {min(measure_startup() for _ in range(2)):.1f} s.\n")
    if project:
        size, project = project.stem, shutil.copy(project, directory / "study.cwb")
    else:
        build_study(size, sample, directory).save(project := directory / "study.cwb")
    driver = WindowDriver()
    window, session = driver.window, driver.session
    print(f"| Work ({size}) | Stall (ms) | Its thread (ms) | All threads (ms) | Cancel (s) |")
    print("|---|--:|--:|--:|--:|")
    driver.measure_job("Open", lambda: window.open_files([project]))
    for step in session.snapshot.list_pending_steps(*session.study.steps):
        # On its own panel where it has one, so that its live plots are drawn too.
        if title := next(
            (panel_class.title for panel_class in PANELS if panel_class.step is step), None
        ):
            driver.measure_stall(lambda title=title: window.open_panel(title))
        driver.measure_job(step.activity, lambda step=step: session.run_steps(step))
    driver.measure_job("Save", window.file_actions.save_project)
    print_row(
        "Open again, with results", driver.measure_stall(lambda: window.open_files([project]))
    )
    for panel_class in PANELS[1:] + PANELS[:1]:
        driver.measure_panel(panel_class.title)
    print_row("Edit a setting", driver.measure_stall(lambda: session.edit_study(seed=1)))
    print_row("Undo", driver.measure_stall(session.undo_edit))
    print_row("Dark", driver.measure_stall(window.menus.dark_action.toggle))
    QFileDialog.getSaveFileName = lambda *_: (str(directory / "report.pdf"), "")
    driver.measure_stall(lambda: window.open_panel("Report"))
    driver.measure_job("Report", window.open_panel("Report").main_button.click)
    print_row("Manual", driver.measure_stall(lambda: window.help_menu.manual.open_page()))
    window.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", choices=["tenth", "whole", "year"], default="whole")
    parser.add_argument("--sample", choices=samples(), default="coal-boiler")
    parser.add_argument("--project", type=Path, help="a saved project, in place of a sample")
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), directory=Path(scratch))
