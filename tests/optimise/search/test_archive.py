"""Selection, eviction and teacher sampling in MMTLBO's archive."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.optimise.search.archive import select_archive, select_teachers
from workbench.optimise.search.problem import Generation


def build_generation(objectives, violation=0.0):
    count = len(objectives)
    return Generation(count, np.arange(count)[:, None], objectives, np.zeros(count) + violation)


def build_linear_front(*first):
    return build_generation(np.column_stack([first, 1 - np.array(first)]))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), objectives=st.integers(1, 6), size=st.integers(2, 40))
def test_the_archive_holds_the_best_distinct_points_and_the_ends(seed, objectives, size):
    rng = np.random.default_rng(seed)
    scores, violation = rng.integers(0, 12, (80, objectives)) * 1.0, rng.integers(0, 2, 80)
    feasible = {tuple(row) for row in scores[violation == 0]}
    best = {a for a in feasible if not any(a != b and all(np.less_equal(b, a)) for b in feasible)}

    kept = select_archive(build_generation(scores, violation), size, divisions=4).objectives
    assert len(kept) == len({tuple(row) for row in kept} & best) == min(size, len(best))
    if size >= objectives:
        np.testing.assert_array_equal(kept.min(axis=0), scores[violation == 0].min(axis=0))


def test_eviction_is_from_the_most_crowded_cell():
    # The closest pair, 0.61 and 0.611, shares a cell with no other point.
    front = build_linear_front(0, 0.3, 0.35, 0.36, 0.45, 0.61, 0.611, 1)
    evicted = set(range(8)) - set(select_archive(front, 7, divisions=4).x.ravel())
    assert evicted in ({2}, {3})


def test_the_roulette_favours_sparse_cells():
    front = build_linear_front(0, 0.1, 0.2, 1)
    chosen = select_teachers(front, 20_000, 2, np.random.default_rng(0))
    by_cell, for_ends = np.array([1 / 12, 1 / 12, 1 / 12, 3 / 4]), np.array([0.05, 0, 0, 0.05])
    assert np.bincount(chosen) / 20_000 == pytest.approx((by_cell + for_ends) / 1.1, abs=0.01)
