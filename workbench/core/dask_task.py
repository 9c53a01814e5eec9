"""The function that the client sends to a worker with every block."""

from collections.abc import Callable
from typing import Any


def build_task_function(version: str) -> Callable[..., Any]:
    """Return the function of every task. With no payload, it only checks the worker's `version`.

    A nested function is pickled by value, so the scheduler needs no workbench, and a worker with
    none or with another version can report that before it unpickles anything.
    """

    def run_workbench_block(*payload: bytes) -> Any:
        from socket import gethostname

        try:
            from workbench import __version__ as worker_version

            if worker_version != version:
                raise ImportError(f"it has version {worker_version}")
            if not payload:
                return None
            from workbench.core.errors import WorkbenchError
            from workbench.core.worker import apply_mapper

            try:
                return apply_mapper(*payload)
            except WorkbenchError as error:
                raise WorkbenchError(f"On the cluster's worker {gethostname()}: {error}") from None
        except ImportError as error:
            raise ImportError(str(error), name=gethostname()) from None

    return run_workbench_block
