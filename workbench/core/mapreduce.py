"""The map-reduce that every parallel algorithm uses, on threads or a Dask cluster."""

import os
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import lru_cache, reduce
from itertools import islice
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from workbench.core.progress import SILENT, Progress

THREAD_COUNT = os.process_cpu_count() or 1


class ClusterExecutor(Executor, ABC):
    """What `map_blocks` needs of a cluster, besides `submit`."""

    #: The thread count of each worker, by its address.
    workers: dict[str, int]

    @property
    @abstractmethod
    def thread_count(self) -> int:
        """The present number of worker threads."""

    @abstractmethod
    def wait_for_block(self, future: Future[Any], progress: Progress) -> Any:
        """Return the result of `future`, unless `progress` is cancelled or the cluster fails."""


def split_rows(row_count: int, block_size: int) -> list[slice]:
    """Return slices that cover `row_count` rows in blocks of at most `block_size`."""
    return [
        slice(start, min(start + block_size, row_count))
        for start in range(0, row_count, block_size)
    ]


def map_blocks[Block, Result](
    mapper: Callable[[Block], Result],
    blocks: Sequence[Block],
    progress: Progress = SILENT,
    executor: ClusterExecutor | None = None,
) -> Iterator[Result]:
    """Yield `mapper(block)` for each of `blocks`, in order, with a bounded number in flight.

    `executor` is `core.cluster.get_cluster()` for work that is worth sending, or None for threads.
    """
    with ExitStack() as stack:
        pool: Executor = executor or stack.enter_context(_create_thread_pool())
        futures = (pool.submit(mapper, block) for block in blocks)
        in_flight: deque[Future[Result]] = deque()
        stack.callback(lambda: [future.cancel() for future in in_flight])

        def submit_blocks() -> None:
            # Two per thread, so that transfer overlaps computation. The worker count can change.
            max_in_flight = 2 * executor.thread_count + 1 if executor else THREAD_COUNT + 1
            in_flight.extend(islice(futures, max(max_in_flight - len(in_flight), 0)))

        submit_blocks()
        for index in range(len(blocks)):
            oldest = in_flight[0]
            result = executor.wait_for_block(oldest, progress) if executor else oldest.result()
            in_flight.popleft()
            progress.update((index + 1) / len(blocks))
            submit_blocks()
            yield result


def map_reduce[Block, Result](
    mapper: Callable[[Block], Result],
    reducer: Callable[[Result, Result], Result],
    blocks: Sequence[Block],
    progress: Progress = SILENT,
    executor: ClusterExecutor | None = None,
) -> Result:
    """Fold the results of `map_blocks` with `reducer`, in block order for determinism."""
    return reduce(reducer, map_blocks(mapper, blocks, progress, executor))


@contextmanager
def _create_thread_pool() -> Iterator[Executor]:
    with limit_blas_threads(), ThreadPoolExecutor(THREAD_COUNT) as pool:
        yield pool


class _BlasLimit:
    """Limits BLAS to one thread while any map runs. Process-wide, so it is reference-counted."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._reference_count = 0
        self._exit_stack = ExitStack()

    @contextmanager
    def apply_limit(self) -> Iterator[None]:
        """Keep BLAS single-threaded for the duration of the block."""
        with self._lock:
            if not self._reference_count:
                self._exit_stack.enter_context(
                    _get_threadpool_controller(len(sys.modules)).limit(limits=1, user_api="blas")
                )
            self._reference_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._reference_count -= 1
                if not self._reference_count:
                    self._exit_stack.close()


@lru_cache(maxsize=1)
def _get_threadpool_controller(module_count: int) -> ThreadpoolController:
    """Cached by `module_count`: discovery takes milliseconds, and only an import adds a pool."""
    return ThreadpoolController()


limit_blas_threads = _BlasLimit().apply_limit
