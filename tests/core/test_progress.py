"""Nested progress ranges."""

from workbench.core.progress import Progress


def test_nested_subprogress_is_monotonic():
    fractions = []
    for _, subprogress in (
        Progress(lambda fraction, text: fractions.append(fraction))
        .subprogress(0.5, 1)
        .track_items("abcd")
    ):
        subprogress.update(0.5)
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0.5, 0.9375)
