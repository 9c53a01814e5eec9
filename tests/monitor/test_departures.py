"""The segmentation of offsets into departures."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.monitor.departures import (
    SWITCH_PENALTY,
    _segment_scores,
    find_departures,
    mask_excused_offsets,
)


@given(st.lists(st.floats(-6, 6), min_size=1, max_size=8))
def test_segmentation_matches_exhaustive_search(scores):
    def compute_total(mask):
        return np.dot(mask, scores) - SWITCH_PENALTY * np.abs(np.diff(mask, prepend=0)).sum()

    best = max(map(compute_total, product([0, 1], repeat=len(scores))))
    mask = _segment_scores(np.array(scores)[:, None])[:, 0].astype(int)
    assert compute_total(mask) >= best - 1e-9


@given(st.integers(0, 400), st.integers(12, 200), st.sampled_from([-2, 2, 9]))
def test_a_step_is_found_exactly_and_a_brief_one_is_ignored(start, length, size):
    offsets = np.zeros((700, 2))
    offsets[start : start + length, 0] = offsets[start : start + 8, 1] = size
    (departure,) = find_departures(offsets, np.ones(700))
    assert (departure.setpoint_index, departure.start) == (0, start)
    assert (departure.stop, departure.is_ongoing) == (start + length, False)


def test_a_stop_excuses_only_the_moves_that_come_and_go_with_it():
    is_covered, offsets = np.arange(100) >= 48, np.zeros((100, 3))
    offsets[:49, 0] = 5  # Moved for the stop, and put back an hour late.
    offsets[:, 1] = 5
    offsets[3:, 2] = 5
    masked = mask_excused_offsets(offsets, np.ones((100, 3)), is_covered, np.ones(100))
    departures = find_departures(masked, np.ones(100))
    assert [(each.setpoint_index, each.start) for each in departures] == [(1, 0), (2, 3)]
