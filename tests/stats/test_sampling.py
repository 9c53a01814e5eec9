import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workbench.stats.sampling import subsample_evenly


@given(st.integers(2, 500), st.integers(2, 500))
def test_subsample_is_evenly_spaced_and_keeps_both_ends(count, max_count):
    sample = subsample_evenly(np.arange(count), max_count)
    assert (len(sample), sample[0], sample[-1]) == (min(count, max_count), 0, count - 1)
    assert np.diff(sample).min() >= 1
    assert np.abs(sample - np.linspace(0, count - 1, len(sample))).max() <= 1
