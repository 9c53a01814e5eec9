"""Basis functions for an output's dependence on the conditions."""

from collections.abc import Callable, Iterator

import numpy as np

from workbench.core.records import Array

RBF_COUNT = 9


def standardise_conditions(conditions: Array) -> Array:
    """Scale `conditions` to zero mean and unit variance along the last axis; constants become 0."""
    centred = conditions - conditions.mean(-1, keepdims=True)
    varies = np.ptp(conditions, axis=-1, keepdims=True) > 0
    return centred / np.where(varies, centred.std(-1, keepdims=True), np.inf)


def build_basis_families(
    primary: Array, iterate_others: Callable[[], Iterator[Array]]
) -> list[Iterator[Array]]:
    """Return the linear and nonlinear families of basis functions, each a variance component.

    `primary` is the standardised condition that explains most. `iterate_others` yields the
    rest one at a time, since there may be hundreds.
    """

    def generate_primary_terms() -> Iterator[Array]:
        yield primary**2 / 2
        low, high = np.quantile(primary, [0.005, 0.995])
        width = (high - low) / (RBF_COUNT - 1) or 1.0
        for centre in np.linspace(low, high, RBF_COUNT):
            yield np.exp(-0.5 * ((primary - centre) / width) ** 2)

    def generate_other_terms() -> Iterator[Array]:
        for other in iterate_others():
            yield from (other**2 / 2, other * primary, np.tanh(2 * other))

    return [iter([primary]), iterate_others(), generate_primary_terms(), generate_other_terms()]
