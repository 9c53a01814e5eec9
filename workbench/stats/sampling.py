"""Deterministic subsampling, to bound the cost of work on long histories."""

import numpy as np

from workbench.core.records import Array


def sample_indices(count: int, max_count: int) -> Array:
    """Return at most `max_count` evenly spaced indices from 0 to `count` - 1."""
    return np.linspace(0, count - 1, min(count, max_count)).astype(int)


def subsample_evenly(values: Array, max_count: int) -> Array:
    """Return at most `max_count` evenly spaced rows of `values`; all of them without a copy."""
    return values if len(values) <= max_count else values[sample_indices(len(values), max_count)]
