"""Suggested state names."""

import pandas as pd

from workbench.states.naming import suggest_names


def name_states(std, **means):
    table = pd.DataFrame(means, dtype=float).assign(Load=100.0)
    return suggest_names(table, 0 * table + std, "Load", "load", [])


def test_a_second_tag_separates_states_that_share_the_first():
    assert name_states(1, Stoker=[10, 10, 60], Air=[20, 30, 25]) == (
        "low Stoker, low Air",
        "low Stoker, high Air",
        "high Stoker",
    )


def test_overlapping_states_are_named_by_their_means():
    assert name_states(5, Stoker=[10.1, 12.4]) == ("Stoker near 10.1", "Stoker near 12.4")


def test_states_with_equal_means_still_get_distinct_names():
    assert len(set(name_states(1, Stoker=[10, 10]))) == 2
