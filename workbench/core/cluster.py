"""Selects the Dask cluster, if any, for the calling thread. Dask is imported on first use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress

if TYPE_CHECKING:
    from workbench.core.mapreduce import ClusterExecutor

DEFAULT_PORT = 8786
_ADDRESS_PATTERN = re.compile(
    r"((?:tcp|tls)://)?(\w[\w.-]*|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?/?", re.I
)

# A map's threads do not inherit it, so a nested map runs locally.
_active_cluster: ContextVar[_ClusterHandle | None] = ContextVar("cluster", default=None)


def parse_scheduler_address(text: str) -> str:
    """Validate the address `text`, and return it with an explicit port."""
    match = _ADDRESS_PATTERN.fullmatch(text.strip())
    if not match or not 0 < int(match[3] or DEFAULT_PORT) < 2**16:
        raise WorkbenchError(
            f'"{text}" is not a cluster\'s address. Give the one that `dask scheduler` prints, '
            f"such as tcp://server:{DEFAULT_PORT} or tls://server:{DEFAULT_PORT}."
        )
    return f"{(match[1] or '').lower()}{match[2]}:{match[3] or DEFAULT_PORT}"


@contextmanager
def on_cluster(address: str | None, lazily: bool = False) -> Iterator[None]:
    """Distribute the calling thread's work over the cluster at `address`; None means threads.

    Connects at once, so that an error shows before any work, or on first use if `lazily`.
    """
    handle = _ClusterHandle(parse_scheduler_address(address)) if address else None
    token = _active_cluster.set(handle)
    try:
        if not lazily:
            get_cluster()
        yield
    finally:
        _active_cluster.reset(token)
        if handle and handle.executor:
            handle.executor.shutdown()


def get_cluster(progress: Progress = SILENT) -> ClusterExecutor | None:
    """Return the executor for a map that is worth distributing, or None for threads.

    The mapper and blocks must be picklable, and the mapper must not mutate its arguments.
    """
    if not (handle := _active_cluster.get()):
        return None
    if not handle.executor:
        try:
            from workbench.core.dask_executor import Cluster
        except ImportError as error:
            raise WorkbenchError(
                f"A cluster needs Dask, which is not installed ({error}). Install it with "
                'pip install "combustion-workbench[cluster]", or give no cluster address.'
            ) from error
        handle.executor = Cluster(handle.address, progress)
    return handle.executor


@dataclass
class _ClusterHandle:
    address: str
    executor: ClusterExecutor | None = None
