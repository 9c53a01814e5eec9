"""The arithmetic of a saved cost table, which is part of the project format."""

import numpy as np
import pytest

from workbench.monitor.revision import CostTable


def test_changes_match_a_worked_example():
    """The slopes are 0.1 and 0.2 at the first breakpoint, and twice that at the second."""
    offsets = np.array([-2.0, 0, 2])
    effects = np.einsum("b,s,k,o->bsko", [1, 2], [0.1, 0.2], offsets, [1, 1])
    table = CostTable(
        log_offsets=np.array([np.nan, 10]),
        levels=np.array([[90.0, 190], [90, 390]]),
        offsets=offsets,
        effects=effects,
        interacting=np.array([0, 1]),
        max_interacting_offset=1.5,
        interactions=np.broadcast_to([[0, 0.04], [0.04, 0]], (2, 2, 2, 2)),
    )
    (changes,) = table.compute_changes(np.array([[0.5, 0.5]]), np.array([[1.0, 3]]))
    parts = np.array([0.15 * 1, 0.3 * 2]) + 0.04 * 1 * 1.5 / 2
    assert changes[:, 0] == pytest.approx(parts)
    assert changes[:, 1] == pytest.approx(300 * np.expm1(parts.sum()) * parts / parts.sum())
