"""Takes a simulated year of minutes for 300 tags through every step, from the file to the report.

    python benchmarks/large_data.py [--fraction 0.1] [--keep DIRECTORY]

`benchmarks/window.py --size year` takes the same study through the panels.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import perf_counter, process_time

import numpy as np
import psutil

from benchmarks.timing.year import ROW_COUNT, TAG_COUNT, write_year_study
from workbench.core.progress import Progress
from workbench.data.roles import suggest_roles
from workbench.data.tags import Tags
from workbench.export.reports import REPORT_FILES, write_reports
from workbench.study import Study


class ResourceMonitor(Event):
    """A cancel event that records cancellation checks, thread wake-ups and peak memory."""

    def __init__(self) -> None:
        super().__init__()
        self.check_times, self.sample_times, self.peak_bytes = [perf_counter()], [perf_counter()], 0
        Thread(target=self._sample_memory, daemon=True).start()

    def is_set(self) -> bool:
        self.check_times.append(perf_counter())
        return False

    def _sample_memory(self) -> None:
        process = psutil.Process()
        while not self.wait(0.01):
            self.sample_times.append(perf_counter())
            self.peak_bytes = max(self.peak_bytes, process.memory_info().rss)


def measure_stage[T](name: str, work: Callable[[Progress], T]) -> T:
    """Return the result of `work`, printing its time, memory and responsiveness as a row."""
    monitor, cpu_start = ResourceMonitor(), process_time()
    result = work(Progress(cancel_event=monitor))
    monitor.set()
    check_intervals, sample_intervals = (
        np.diff([*times, perf_counter()]) for times in (monitor.check_times, monitor.sample_times)
    )
    peak_bytes = max(monitor.peak_bytes, psutil.Process().memory_info().rss)
    print(
        f"| {name} | {check_intervals.sum():.1f} | {process_time() - cpu_start:.1f} | "
        f"{peak_bytes / 1e9:.1f} | {check_intervals.max():.2f} | {sample_intervals.max():.2f} |",
        flush=True,
    )
    return result


def main(fraction: float, directory: Path) -> None:
    source, project = write_year_study(fraction, directory), directory / f"year-{fraction:g}.cwb"
    row_count = round(fraction * ROW_COUNT)
    print(
        f"{row_count:,} rows × {TAG_COUNT} tags, {8 * row_count * TAG_COUNT / 1e9:.2f} GB as a "
        "table.\n"
    )
    print("| Step | Time (s) | CPU (s) | Peak memory (GB) | Cancel (s) | Holds the GIL (s) |")
    print("|---|--:|--:|--:|--:|--:|")
    study = measure_stage("Import", lambda progress: Study.open(source, progress))
    measure_stage("Suggesting roles", lambda progress: suggest_roles(study.now.data, Tags({})))
    for step in study.now.list_pending_steps(*study.steps):
        measure_stage(step.activity, lambda progress, step=step: study.now.run(step, progress))
    measure_stage("Saving", lambda progress: study.save(project, progress))
    study = None
    study = measure_stage("Opening", lambda progress: Study.open(project, progress))
    reports = [directory / name for name in REPORT_FILES]
    measure_stage("Reports", lambda progress: write_reports(study.now, reports, progress))
    print(f"\nThe project takes {project.stat().st_size / 1e6:,.0f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fraction", type=float, default=1, help="of the year's rows")
    parser.add_argument("--keep", type=Path, help="a directory in which to keep the files")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(encoding="utf-8")
    with TemporaryDirectory() as scratch:
        main(arguments.fraction, (arguments.keep or Path(scratch)).absolute())
