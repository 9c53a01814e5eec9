from threading import Event

import pytest

from workbench.core.errors import Cancelled
from workbench.core.futures import run_cancellable
from workbench.core.progress import SILENT, Progress


def test_cancel_does_not_wait_for_the_call():
    cancel, released, ended = Event(), Event(), Event()

    def block_until_released():
        cancel.set()
        released.wait(20)
        ended.set()

    with pytest.raises(Cancelled):
        run_cancellable(block_until_released, Progress(cancel_event=cancel))
    assert not ended.is_set()
    released.set()


def test_exception_of_the_call_is_raised():
    with pytest.raises(ZeroDivisionError):
        run_cancellable(lambda: 1 / 0, SILENT)
