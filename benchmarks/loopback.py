"""A real Dask scheduler and workers as processes of this computer, on the loopback address only."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

# Dask would otherwise ask the system for its route to the internet, to name this computer.
_DASK_LAUNCH_CODE = (
    "from distributed.comm.inproc import global_manager; global_manager._ip = '127.0.0.1'; "
    "from distributed.cli.dask_{0} import main; main()"
)
_LOOPBACK_OPTIONS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class LoopbackCluster:
    """A `dask scheduler` and single-threaded `dask worker` processes, in `directory`."""

    def __init__(self, directory: Path, worker_count: int = 2) -> None:
        self._directory, self._scheduler_file = directory, directory / "scheduler.json"
        self._processes: list[subprocess.Popen[bytes]] = []
        # Should this program be killed, the scheduler stops in the end, and its workers with it.
        self.scheduler = self._start_process(
            "scheduler", "--port", "0", "--idle-timeout", "30 minutes"
        )
        self.workers = [self.add_worker() for _ in range(worker_count)]

    def __enter__(self) -> Self:
        from distributed import Client

        try:
            deadline = time.monotonic() + 120
            while not (
                self._scheduler_file.exists() and self._scheduler_file.read_text().endswith("}")
            ):
                if self.scheduler.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self._directory / "log.txt").read_text())
                time.sleep(0.05)
            self.address: str = json.loads(self._scheduler_file.read_text())["address"]
            self.client = Client(self.address, set_as_default=False)
            if self.workers:
                self.client.wait_for_workers(len(self.workers), 120)
        except BaseException:
            self._stop_processes()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self.client.close()
        finally:
            self._stop_processes()

    def add_worker(self) -> subprocess.Popen[bytes]:
        return self._start_process("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0")

    def _start_process(self, role: str, *options: str) -> subprocess.Popen[bytes]:
        command = [
            sys.executable,
            "-c",
            _DASK_LAUNCH_CODE.format(role),
            *_LOOPBACK_OPTIONS,
            *options,
        ]
        environment = {"PYTHONPATH": str(Path(__file__).parents[1])}
        environment["DASK_TEMPORARY_DIRECTORY"] = str(self._directory)
        with (self._directory / "log.txt").open("ab") as log:
            process = subprocess.Popen(
                [*command, "--scheduler-file", str(self._scheduler_file)],
                cwd=self._directory,
                env=os.environ | environment,
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    def _stop_processes(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
