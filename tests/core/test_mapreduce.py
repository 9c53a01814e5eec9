"""Block order and cancellation of the map-reduce on threads."""

import operator
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import Cancelled
from workbench.core.mapreduce import THREAD_COUNT, map_blocks, map_reduce, split_rows
from workbench.core.progress import Progress


@given(st.text(min_size=1, max_size=60), st.integers(1, 70))
def test_map_reduce_keeps_the_order_of_the_blocks(text, size):
    assert map_reduce(text.__getitem__, operator.add, split_rows(len(text), size)) == text


def test_cancelling_a_map_stops_it_within_a_few_blocks():
    started, progress = [], Progress(cancel_event=threading.Event())
    with pytest.raises(Cancelled):
        for _ in map_blocks(started.append, range(1000), progress):
            progress.cancel_event.set()
    assert len(started) <= THREAD_COUNT + 3
