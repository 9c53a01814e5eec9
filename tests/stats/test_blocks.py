import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from workbench.stats.blocks import average_blocks, count_block_rows


@given(st.lists(st.integers(1, 6), min_size=1, max_size=8))
def test_block_averages_match_pandas(counts):
    labels, starts = np.repeat(np.arange(len(counts)), counts), np.cumsum([0, *counts[:-1]])
    values = np.random.default_rng(0).normal(size=(len(labels), 3))
    expected = pd.DataFrame(values).groupby(labels).mean().to_numpy()
    assert count_block_rows(starts, len(values)).tolist() == counts
    np.testing.assert_allclose(average_blocks(values, starts), expected)
    np.testing.assert_allclose(average_blocks(values[:, 0], starts), expected[:, 0])
