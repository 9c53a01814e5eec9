"""The geometry of a map's grid of neurons, which are numbered in row-major order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.records import Array
from workbench.states.settings import Topology

MAX_SUGGESTED_NEURONS = 24 * 16


@dataclass(frozen=True)
class Lattice:
    """A hexagonal or rectangular grid with `shape` rows and columns."""

    shape: tuple[int, int]
    topology: Topology = "hexagonal"

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @cached_property
    def positions(self) -> Array:
        """Each neuron's x and y, one apart from its neighbours. Odd hexagonal rows lie right."""
        row, column = np.divmod(np.arange(self.size), self.shape[1])
        if self.topology == "hexagonal":
            return np.column_stack([column + row % 2 / 2, row * np.sqrt(0.75)])
        return np.column_stack([column, row]).astype(float)

    @cached_property
    def corners(self) -> Array:
        """A cell's outline about its centre."""
        sides = 6 if self.topology == "hexagonal" else 4
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        return np.column_stack([np.cos(angles), np.sin(angles)]) / (2 * np.cos(np.pi / sides))

    @cached_property
    def squared_distances(self) -> Array:
        """The squared distance between each two neurons, which is whole on either grid."""
        x, y = self.positions.T.astype(np.float32)
        return ((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + 0.5).astype(np.int32)

    @cached_property
    def neighbours(self) -> Array:
        """Each pair of neurons that share an edge, once."""
        return np.argwhere(np.triu(self.squared_distances == 1))

    @property
    def bounds(self) -> Array:
        """The minimum x and y of any cell, then the maximum."""
        half_extent = self.corners.max(0)
        return np.array([self.positions.min(0) - half_extent, self.positions.max(0) + half_extent])

    def locate_neurons(self, x: Array, y: Array) -> Array:
        """Return the neuron whose cell contains each point (`x`, `y`), or -1."""
        pitch, shift = (np.sqrt(0.75), 0.5) if self.topology == "hexagonal" else (1.0, 0.0)
        rows = np.floor(y / pitch) + np.reshape([0, 1], (2, *[1] * np.ndim(y)))
        columns = np.round(x - rows % 2 * shift)
        squared_distances = (x - columns - rows % 2 * shift) ** 2 + (y - rows * pitch) ** 2
        row, column = (
            np.where(squared_distances[0] <= squared_distances[1], *both)
            for both in (rows, columns)
        )
        inside = (row >= 0) & (row < self.shape[0]) & (column >= 0) & (column < self.shape[1])
        return np.where(inside, row * self.shape[1] + column, -1).astype(int)

    def are_non_adjacent(self, first: Array, second: Array) -> Array:
        """Return whether each pair from `first` and `second` shares no edge or corner."""
        return self.squared_distances[first, second] > 2

    def compute_neighbourhood_kernel(self, radius: float) -> Array:
        """Return the Gaussian kernel between all neurons, with `radius` in neuron spacings."""
        gaussian = np.exp(-np.arange(sum(self.shape) ** 2) / (2 * radius**2))
        gaussian[gaussian < 1e-100] = 0  # Subnormal numbers make matrix products crawl.
        return gaussian.take(self.squared_distances)

    def find_borders(self, groups: Array) -> Array:
        """Return the cell edges between different `groups` of neurons, as pairs of points."""
        pairs = self.neighbours[np.not_equal(*groups[self.neighbours.T])]
        first, second = self.positions[pairs.T]
        side = np.linalg.norm(self.corners[0] - self.corners[1])
        half_edges = (second - first)[:, ::-1] * [side / 2, -side / 2]
        return (first + second)[:, None] / 2 + np.stack([half_edges, -half_edges], axis=1)


def suggest_shape(row_count: int) -> tuple[int, int]:
    """Return a 3:2 shape of about 5√`row_count` neurons, at most `MAX_SUGGESTED_NEURONS`."""
    neuron_count = min(5 * np.sqrt(row_count), row_count / 3, MAX_SUGGESTED_NEURONS)
    return max(round(np.sqrt(neuron_count * 1.5)), 2), max(round(np.sqrt(neuron_count / 1.5)), 2)
