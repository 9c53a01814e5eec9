"""The definition of a gap in time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.data.timeline import MAX_BRIDGED_ROWS, find_line_breaks, is_gap, label_segments


@given(st.integers(0, 9), st.integers(0, 3), st.floats(-0.4, 0.4), st.floats(0.01, 3600))
def test_gap_counts_missing_rows_despite_jitter(missing_rows, max_missing_rows, jitter, interval):
    elapsed = (missing_rows + 1 + jitter) * interval
    assert is_gap(elapsed, interval, max_missing_rows) == (missing_rows > max_missing_rows)


def test_one_missing_row_starts_a_segment():
    index = pd.to_datetime([0, 60, 121, 180, 300, 360, 360], unit="s")
    assert label_segments(index).tolist() == [0, 0, 0, 0, 1, 1, 1]


def test_lines_break_only_after_more_than_the_bridged_rows():
    bridged, unbridged = 20 + np.arange(MAX_BRIDGED_ROWS), 50 + np.arange(MAX_BRIDGED_ROWS + 1)
    times = np.delete(np.arange(100.0), [*bridged, *unbridged])
    assert times[find_line_breaks(times)].tolist() == [unbridged[-1] + 1]


def test_lines_are_continuous_over_a_file_with_a_lower_sampling_rate():
    hourly = np.delete(1000 + 60.0 * np.arange(100), range(50, 60))
    times = np.append(np.arange(1000.0), hourly)
    assert times[find_line_breaks(times)].tolist() == [1000 + 60 * 60]


@pytest.mark.parametrize("times", [[], [5], [5, 5], [5, 99]])
def test_short_series_have_no_line_breaks(times):
    assert not len(find_line_breaks(np.array(times, float)))
