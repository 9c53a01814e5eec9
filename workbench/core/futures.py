"""Cancellable waits for library calls that have no cancellation hook."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from math import inf
from threading import Thread
from time import monotonic

from workbench.core.progress import Progress

POLL_SECONDS = 0.1


def run_cancellable[T](function: Callable[[], T], progress: Progress) -> T:
    """Return `function()`, which should take seconds at most: cancelling does not stop it."""
    progress.raise_if_cancelled()
    return wait_for_result(run_in_thread(function), progress)


def run_in_thread[T](function: Callable[[], T], daemon: bool = False) -> Future[T]:
    """Start `function` on a new thread. The process waits for it at exit unless `daemon`."""
    future: Future[T] = Future()

    def run_function() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run_function, daemon=daemon).start()
    return future


def wait_for_result[T](future: Future[T], progress: Progress, timeout: float = inf) -> T:
    """Wait for `future`, checking for cancellation every `POLL_SECONDS`.

    Raises `Cancelled` if `progress` is cancelled, and `TimeoutError` after `timeout` seconds.
    Neither stops the thread that computes the result.
    """
    deadline = monotonic() + timeout
    while not wait([future], POLL_SECONDS).done and monotonic() < deadline:
        progress.raise_if_cancelled()
    return future.result(0)
