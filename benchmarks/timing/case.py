"""A benchmark case and its peer, and how both are measured."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from threading import Event, Thread
from time import perf_counter
from typing import Any, NamedTuple

import psutil

Work = Callable[[], Any]
#: Work is repeated for so many seconds. A first run may load libraries, so it has more leeway.
REPEAT_SECONDS, FIRST_RUN_SECONDS = 1, 3
_monitored_process = psutil.Process()


@dataclass
class Timing:
    seconds: float
    result: Any


@dataclass(frozen=True)
class Peer:
    name: str
    #: Loads and prepares it, untimed and after our memory is measured, and returns its work.
    set_up: Callable[[], Work]
    #: The share of the whole job that this work is.
    work_fraction: float = 1.0
    #: Given ours and the peer's, raises if the results are not alike. It may return a remark.
    compare_results: Callable[[Timing, Timing], str | None] = lambda ours, peer_timing: None


@dataclass(frozen=True)
class Case:
    description: str
    run: Work
    peer: Peer | None = None
    #: For work that leaves a result which a second run would only look up.
    once: bool = False


class Measurement(NamedTuple):
    description: str
    seconds: float
    peak: int
    peer: str = ""
    peer_seconds: float = 0.0


def measure_case(case: Case) -> Measurement:
    """Time `case` and its peer, and sample the peak memory of the case."""
    peaks: dict[int, int] = {}
    ended = Event()

    def sample_memory() -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                process = _monitored_process
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            if ended.wait(0.02):
                return

    watcher = Thread(target=sample_memory, daemon=True)
    watcher.start()
    timing = _time_work(case.run, case.once)
    ended.set()
    watcher.join()
    peak = peaks.get(_monitored_process.pid, 0)  # Of a command, not of the process that started it.
    if not (peer := case.peer):
        return Measurement(case.description, timing.seconds, peak)
    peer_timing = _time_work(peer.set_up())
    name = "; ".join(filter(None, [peer.name, peer.compare_results(timing, peer_timing)]))
    return Measurement(
        case.description, timing.seconds, peak, name, peer_timing.seconds / peer.work_fraction
    )


def _time_work(work: Work, once: bool = False) -> Timing:
    times: list[float] = []
    while len(times) < (1 if once else 30):
        result = None  # Or two results would count in the peak.
        start = perf_counter()
        result = work()
        times.append(perf_counter() - start)
        if sum(times) > (REPEAT_SECONDS if times[1:] else FIRST_RUN_SECONDS):
            break
    return Timing(min(times), result)


def run_python(*arguments: object) -> None:
    """Run a new Python, whose memory is then what counts."""
    global _monitored_process
    command = [sys.executable, *map(str, arguments)]
    _monitored_process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = _monitored_process.communicate()[1]
    if _monitored_process.returncode:
        raise RuntimeError(errors.decode(errors="replace"))


def build_command(*arguments: object) -> Work:
    """Return work that runs `workbench` with `arguments` in a new process."""
    return lambda: run_python("-m", "workbench", *arguments)


def ensure_file(path: Path, write: Callable[..., object], *arguments: object) -> Path:
    """A file that `write(path, *arguments)` makes once, in a process of its own."""
    if not path.exists():
        writer = get_context("spawn").Process(target=write, args=(path, *arguments))
        writer.start()
        writer.join()
        if writer.exitcode:
            path.unlink(missing_ok=True)
            raise RuntimeError(f"{path} could not be made")
    return path
