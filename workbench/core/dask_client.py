"""A Dask client with cancellable calls and no log output."""

import logging
import ssl
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

import dask
from distributed import Client

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.futures import run_in_thread, wait_for_result
from workbench.core.progress import Progress

# Mappers travel in the task graph on purpose: Dask can then restore one that a dying worker held.
dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
# The client logs tracebacks for failures that are reported as `WorkbenchError`.
logging.getLogger("distributed.client").setLevel(logging.CRITICAL)


class Connection(Client):
    """A client of the scheduler at `address` that is never Dask's default client."""

    def __init__(self, address: str, timeout: float) -> None:
        try:
            super().__init__(address, timeout=timeout, set_as_default=False)
        except Exception:
            self.close_connection()
            raise

    def submit_task(self, *call: Any, **placement: Any) -> Future[Any]:
        """Submit `call` and return a standard future.

        Dask's own executor raises an unrelated error or hangs if a worker dies while its result is
        being fetched.
        """
        task, future = self.submit(*call, pure=False, **placement), Future[Any]()

        async def fetch_result() -> None:
            with suppress(InvalidStateError):  # It was cancelled meanwhile.
                try:
                    future.set_result(await self.gather(task, asynchronous=True))
                except BaseException as error:
                    future.set_exception(error)

        def release_task(_: object) -> None:
            with suppress(RuntimeError):  # The client is closed.
                task.release()

        future.add_done_callback(release_task)
        assert self.loop
        self.loop.add_callback(fetch_result)
        return future

    def close_connection(self) -> None:
        """Close with a short timeout, since the scheduler may be unreachable."""
        with suppress(OSError, AttributeError):  # The second if Dask refused its own settings.
            self.close(timeout=0.5)

    def __del__(self) -> None:
        """Dask would try to close a failed connection again, slowly and with a traceback."""


def connect_client(address: str, timeout: float, progress: Progress) -> Connection:
    """Connect to `address` within `timeout` seconds, or raise a `WorkbenchError` with the cause."""
    attempt = run_in_thread(lambda: Connection(address, timeout), daemon=True)
    try:
        return wait_for_result(attempt, progress, 2 * timeout)
    except Exception as error:
        attempt.add_done_callback(
            lambda future: None if future.exception() else future.result().close_connection()
        )
        if isinstance(error, Cancelled):
            raise
        hint = "Check the address, and that `dask scheduler` runs there."
        reason = error.__cause__ if isinstance(error.__cause__, ssl.SSLError) else error
        if isinstance(reason, ssl.SSLError | FileNotFoundError) or not isinstance(reason, OSError):
            hint = (
                "Check the TLS certificates in Dask's configuration, and whether the address "
                f"should start with tls://. Dask says: {reason}"
            )
        raise WorkbenchError(f"Cannot reach the cluster at {address}. {hint}") from error
