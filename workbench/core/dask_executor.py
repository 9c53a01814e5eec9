"""A Dask cluster as an executor for `map_blocks`, with failures raised as `WorkbenchError`."""

import platform
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager
from time import monotonic
from typing import Any

import cloudpickle
from distributed import KilledWorker

from workbench import __version__
from workbench.core.dask_client import connect_client
from workbench.core.dask_task import build_task_function
from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.futures import POLL_SECONDS, run_in_thread, wait_for_result
from workbench.core.mapreduce import ClusterExecutor
from workbench.core.progress import Progress

#: Timeouts for connecting, for a busy scheduler's response, and for having no workers.
CONNECT_TIMEOUT_SECONDS, RESPONSE_TIMEOUT_SECONDS, WORKER_TIMEOUT_SECONDS = 4.0, 60.0, 60.0
_WORKER_POLL_SECONDS = 1.0


class Cluster(ClusterExecutor):
    """Runs blocks on the workers of the scheduler at `address`."""

    def __init__(self, address: str, progress: Progress) -> None:
        self.address = address
        self.workers = {}
        self._task_function = build_task_function(__version__)
        self._cached_mapper: tuple[object, Any] = (None, None)
        self._assignments: dict[Future[Any], str] = {}
        self._last_poll_time = self._last_worker_time = monotonic()
        self._client = connect_client(address, CONNECT_TIMEOUT_SECONDS, progress)
        try:
            with self._translate_errors():
                self._check_workers(progress)
        except BaseException:
            self.shutdown()
            raise

    @property
    def thread_count(self) -> int:
        return max(sum(self.workers.values()), 1)

    def submit(self, mapper: Callable[..., Any], /, *block: Any, **_: Any) -> Future[Any]:
        """Submit `mapper(*block)`. The mapper is transferred once, however many blocks follow.

        Both are sent as bytes, which Dask neither inspects nor unpickles on the scheduler.
        """
        with self._translate_errors():
            if self._cached_mapper[0] is not mapper:
                remote_mapper = self._client.submit(bytes, cloudpickle.dumps(mapper), pure=False)
                self._cached_mapper = mapper, remote_mapper
            # By default, Dask would queue every block on the one worker that holds the mapper.
            worker = self._select_least_loaded_worker()
            placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
            future = self._client.submit_task(
                self._task_function, self._cached_mapper[1], cloudpickle.dumps(*block), **placement
            )
        self._assignments[future] = worker
        return future

    def wait_for_block(self, future: Future[Any], progress: Progress) -> Any:
        """Return the result of `future`, checking for cancellation and polling the worker count."""
        with self._translate_errors():
            while True:
                if monotonic() > self._last_poll_time + _WORKER_POLL_SECONDS and not future.done():
                    self._count_workers(progress, WORKER_TIMEOUT_SECONDS)
                if wait([future], POLL_SECONDS).done:
                    return future.result()
                progress.raise_if_cancelled()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Disconnect, leaving the cluster running. Its scheduler drops this client's blocks."""
        self._client.close_connection()

    def _select_least_loaded_worker(self) -> str:
        for future in [future for future in self._assignments if future.done()]:
            del self._assignments[future]
        load = Counter(self._assignments.values())
        return min(self.workers, key=lambda name: load[name] / self.workers[name], default="")

    def _check_workers(self, progress: Progress) -> None:
        while not self._count_workers(progress, CONNECT_TIMEOUT_SECONDS):
            progress.cancel_event.wait(POLL_SECONDS)
            progress.raise_if_cancelled()
        local_version = ".".join(platform.python_version_tuple()[:2])
        versions = self._query_workers(progress, self._client.run, platform.python_version_tuple)
        for worker_address, components in versions:
            # Code that is pickled by value would not run there.
            if (worker_version := ".".join(components[:2])) != local_version:
                raise WorkbenchError(
                    f"The cluster's worker {worker_address} has Python {worker_version}, and this "
                    f"computer has {local_version}. Start it with Python {local_version}."
                )
        self._query_workers(progress, self._client.run, self._task_function)

    def _count_workers(self, progress: Progress, timeout: float) -> int:
        self.workers = dict(self._query_workers(progress, self._client.nthreads))
        previous_poll_time, self._last_poll_time = self._last_poll_time, monotonic()
        # Time during which nothing was submitted does not count towards the timeout.
        if self.workers or self._last_poll_time > previous_poll_time + timeout:
            self._last_worker_time = self._last_poll_time
        elif self._last_poll_time > self._last_worker_time + timeout:
            raise WorkbenchError(
                f"The cluster at {self.address} has no workers. Start one with "
                f"`dask worker {self.address}`, or work without a cluster."
            )
        return len(self.workers)

    def _query_workers(self, progress: Progress, query: Callable[..., Any], *arguments: Any) -> Any:
        """Return each worker's address and its response to `query(*arguments)`."""
        response = run_in_thread(lambda: query(*arguments), daemon=True)
        return wait_for_result(response, progress, RESPONSE_TIMEOUT_SECONDS).items()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except ImportError as error:
            raise WorkbenchError(
                f"The cluster's worker {error.name} cannot run this work: {error}. Install "
                f"Combustion Workbench {__version__} there, and start the worker again."
            ) from error
        except KilledWorker as error:
            raise WorkbenchError(
                f"One block stopped several workers of the cluster at {self.address}, most likely "
                "for lack of memory. Give each worker more, or fewer threads."
            ) from error
        except WorkbenchError, Cancelled:
            raise
        except Exception as error:
            is_disconnected = isinstance(error, CancelledError | ConnectionError | TimeoutError)
            if not is_disconnected and self._client.status == "running":
                raise
            raise WorkbenchError(
                f"The connection to the cluster at {self.address} was lost. Check the network "
                "and `dask scheduler`, then run this again."
            ) from error
