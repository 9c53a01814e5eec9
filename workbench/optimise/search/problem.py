"""The input and output types of the searches."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from workbench.core.cluster import get_cluster
from workbench.core.mapreduce import map_blocks
from workbench.core.progress import Progress
from workbench.core.records import Array


@dataclass(frozen=True)
class Generation:
    """Evaluated points, one per row, and the number of evaluations made so far."""

    evaluations: int
    x: Array
    objectives: Array
    violation: Array

    def __len__(self) -> int:
        return len(self.x)

    def select_rows(self, rows: Array) -> Self:
        """Return the points at `rows`, an index array or a mask."""
        return type(self)(
            self.evaluations, self.x[rows], self.objectives[rows], self.violation[rows]
        )

    def concatenate(self, other: Self) -> Self:
        """Return these points followed by those of `other`, with its evaluation count."""
        return type(self)(
            other.evaluations,
            np.concatenate([self.x, other.x]),
            np.concatenate([self.objectives, other.objectives]),
            np.concatenate([self.violation, other.violation]),
        )

    def replace_rows(self, mask: Array, other: Self) -> Self:
        """Return these points, with the rows of `other` where `mask` is true."""
        return self.concatenate(other).select_rows(np.arange(len(self)) + len(self) * mask)

    def dominates(self, other: Self) -> Array:
        """Compare row by row: less violation than `other`, or equal and Pareto-dominant."""
        ours, theirs = self.objectives, other.objectives
        pareto_dominates = (ours <= theirs).all(axis=1) & (ours < theirs).any(axis=1)
        return np.where(
            self.violation == other.violation, pareto_dominates, self.violation < other.violation
        )


@dataclass(frozen=True)
class Problem:
    """Minimise every objective inside a box, feasible points first."""

    low: Array
    #: A variable whose `high` equals its `low` stays there.
    high: Array
    #: From n x d points to n x m objectives and n violations, which are 0 where feasible.
    evaluate: Callable[[Array], tuple[Array, Array]]
    #: Applied after clipping to the box. Its output is what is evaluated and kept.
    repair: Callable[[Array], Array] = lambda x: x
    #: k x d points, such as the present set-points, that are candidates from the first generation
    #: and win ties. They guide only the second half of a search: a point that beats every random
    #: one would cause premature convergence.
    start: Array | None = None

    @property
    def span(self) -> Array:
        return self.high - self.low

    def with_block_evaluation(self, max_block_size: int, progress: Progress) -> Self:
        """Return the problem evaluated in blocks, on threads or the cluster.

        A block has at most `max_block_size` points. The search still draws every random number
        itself, so the result is the same.
        """

        def evaluate(x: Array) -> tuple[Array, Array]:
            blocks = np.array_split(x, -(-len(x) // max_block_size))
            results = map_blocks(self.evaluate, blocks, progress, get_cluster(progress))
            objectives, violation = zip(*results, strict=True)
            return np.concatenate(objectives), np.concatenate(violation)

        return replace(self, evaluate=evaluate)

    def evaluate_population(self, x: Array, evaluation_count: int) -> Generation:
        """Clip, repair and evaluate the points `x`, after `evaluation_count` evaluations."""
        x = self.repair(np.clip(x, self.low, self.high))
        objectives, violation = self.evaluate(x)
        # A point with a non-finite objective loses to every other point.
        is_valid = np.isfinite(objectives).all(axis=1) & ~np.isnan(violation)
        return Generation(
            evaluation_count + len(x),
            x,
            np.where(is_valid[:, None], objectives, 0.0),
            np.where(is_valid, violation, np.inf),
        )

    def initialise_population(
        self, size: int, rng: np.random.Generator
    ) -> tuple[Generation, Generation]:
        """Evaluate and return the start points, and a uniform random population of `size`."""
        x = self.low + self.span * rng.random((size, len(self.low)))
        initial = self.evaluate_population(
            x if self.start is None else np.concatenate([self.start, x]), 0
        )
        is_start = np.arange(len(initial)) < len(initial) - size
        return initial.select_rows(is_start), initial.select_rows(~is_start)
