"""Downsampling of long lines."""

import numpy as np

from workbench.views.charts import build_trend_line, downsample_min_max


def test_a_downsampled_line_does_not_bridge_a_gap():
    times = np.append(np.arange(5003.0), 50_000 + np.arange(5000.0))
    line = build_trend_line(times, np.sin(times))
    x, y = downsample_min_max(line.x, line.y, bin_count=100)
    is_drawn = np.isfinite(y[:-1] + y[1:])
    assert len(x) < 220 and np.diff(x)[is_drawn].max() < 200
