"""Where a test may set the set-points, and random moves within that."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects.campaign import CampaignFit
from workbench.optimise.constraints import FeasibleRegion, build_feasible_region

#: A batch goes this fraction of a full move beyond what has been run safely.
GROWTH_FRACTION = 0.75
#: By quantity, the furthest that the first batch moves a set-point, and that a later one goes
#: beyond what has been run, in its usual unit. Limits may be far wider than a safe first move.
MAX_ADVANCES = {"oxygen": (0.35, 0.45), "position": (10.0, 20.0)}
#: While CO is unread, each test raises O2 by at least this fraction of its first move.
MIN_OXYGEN_RISE = 0.4
#: A set-point with no step of its own is rounded to at most this fraction of a full move.
DEFAULT_STEP_FRACTION = 0.05


@dataclass(frozen=True)
class Frontier:
    """Limits how far one test goes beyond what has been run, in O2 and the others together."""

    #: Per set-point: the range that has been run, and how far a batch may go beyond it.
    low: Array
    high: Array
    advance: Array
    is_oxygen: Array
    #: The most that the two fractions of `advance` may add up to; 2 is no restriction.
    max_total: float

    def compute_excess(self, x: Array) -> Array:
        """Return how far each row of `x` passes `max_total`, or 0."""
        below, above = (self.low - x).clip(0) / self.advance, (x - self.high).clip(0) / self.advance
        oxygen, others = below * self.is_oxygen, (below + above) * ~self.is_oxygen
        return (oxygen.max(1).clip(0, 1) + others.max(1).clip(0, 1) - self.max_total).clip(0)


@dataclass(frozen=True)
class SearchRegion:
    """A feasible region in which every set-point has a step."""

    feasible: FeasibleRegion
    frontier: Frontier | None = None

    @property
    def baseline(self) -> Array:
        return self.feasible.present

    def restrict_bounds(self, low: Array, high: Array) -> SearchRegion:
        """Return the part of the region between `low` and `high`, or else the nearest part."""
        bounds = self.feasible.low, self.feasible.high
        low, high = (self._round_to_steps(each[None].clip(*bounds))[0] for each in (low, high))
        return SearchRegion(replace(self.feasible, low=low, high=high))

    def sample_points(self, count: int, rng: np.random.Generator) -> Array:
        """Return about `count` points: corners, and points between them and the baseline."""
        feasible = self.feasible
        corners = np.where(
            rng.random((count, len(feasible.low))) < 0.5, feasible.low, feasible.high
        )
        fractions = rng.choice([1, 1, 0.7, 0.4, 0.15], (count, 1))
        return self.legalise_points(self.baseline + fractions * (corners - self.baseline), rng)

    def mutate_points(
        self, parents: Array, donors: Array, change_count: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Change up to `change_count` free set-points of each of `parents`, and flag the feasible.

        A new value is a bound, a nearby value, or that of a row of `donors`.
        """
        feasible, shape = self.feasible, parents.shape
        ranks = (rng.random(shape) + ~feasible.is_free).argsort(1).argsort(1)
        is_changed = (
            ranks < rng.integers(1, change_count + 1, (len(parents), 1))
        ) & feasible.is_free
        nearby = parents + (feasible.high - feasible.low) * rng.normal(0, 0.2, shape)
        options = [
            feasible.low,
            feasible.high,
            donors[rng.integers(len(donors), size=len(parents))],
        ]
        values = np.choose(rng.integers(5, size=shape), [*options, nearby, nearby])
        values = self._round_to_steps(values.clip(feasible.low, feasible.high))
        return self._keep_totals(np.where(is_changed, values, parents), is_changed, rng)

    def legalise_points(self, x: Array, rng: np.random.Generator) -> Array:
        """Return the rows of `x` that can be moved into the region and onto its steps, moved."""
        x = self._round_to_steps(self.feasible.repair(x))
        x, is_feasible = self._keep_totals(x, np.zeros(x.shape, bool), rng)
        return x[is_feasible]

    def _round_to_steps(self, x: Array) -> Array:
        """A set-point within half a step of the baseline stays there, on a step or not."""
        feasible = self.feasible
        rounded = np.round(np.round(x / feasible.steps) * feasible.steps, 10)
        is_near = np.abs(x - self.baseline) < feasible.steps / 2
        return np.where(is_near, self.baseline, rounded).clip(feasible.low, feasible.high)

    def _keep_totals(
        self, x: Array, is_changed: Array, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Give each total's excess to one member, preferably one that is not in `is_changed`."""
        feasible, rows = self.feasible, np.arange(len(x))
        for weights in feasible.constraint_matrix:
            if (members := (weights != 0) & feasible.is_free).any():
                chosen = (rng.random(x.shape) + is_changed + 3 * ~members).argmin(1)
                excess = (x - self.baseline) @ weights
                x[rows, chosen] = np.round(x[rows, chosen] - excess / weights[chosen], 10)
        is_inside = ((x >= feasible.low - 1e-9) & (x <= feasible.high + 1e-9)).all(1)
        is_total_kept = np.abs((x - self.baseline) @ feasible.constraint_matrix.T) < 1e-7
        return x, is_inside & is_total_kept.all(1)


def build_search_region(
    inputs: Array, fit: CampaignFit, tags: Tags, totals: tuple[tuple[str, ...], ...]
) -> SearchRegion:
    """Return all that the limits in `tags` allow at the baseline `inputs`.

    A limit that is not given is the maximum move, or else the end of the recorded range.
    """
    effects, count = fit.effects, len(tags.conditions)
    scales, present = fit.scales[count:], inputs[count:].copy()
    magnitudes = 10 ** np.floor(np.log10(DEFAULT_STEP_FRACTION * scales))
    multiples = np.array([1, 2, 5])[
        np.searchsorted([2, 5], DEFAULT_STEP_FRACTION * scales / magnitudes)
    ]
    for index, name in enumerate(effects.setpoints):
        tag, value = tags[name], present[index]
        limits = {"step": tag.step or float(multiples[index] * magnitudes[index])}
        if tag.max_move is not None:  # Nothing that has been positive goes below zero.
            floor = 0 if value > 0 and tag.quantity != "position" else -np.inf
            low, high = max(value - tag.max_move, floor), value + tag.max_move
            limits["min"] = tag.min if tag.min is not None else min(low, tag.max or np.inf)
            limits["max"] = tag.max if tag.max is not None else max(high, tag.min or -np.inf)
        tags = tags.changed(name, **limits)
    feasible = build_feasible_region(inputs, effects, tags, totals, restrict_to_history=False)
    # A baseline outside a set-point's own range is itself moved inside.
    baseline = feasible.repair(present[None])[0]
    return SearchRegion(replace(feasible, present=baseline))


def build_trust_region(
    region: SearchRegion,
    safe_setpoints: Array,
    fit: CampaignFit,
    tags: Tags,
    first_fraction: float,
    raises_oxygen: bool,
) -> SearchRegion:
    """Return the part of `region` near `safe_setpoints` [row, set-point], which have been run.

    With none, it is `first_fraction` of a full move about the baseline.
    """
    quantities = [tags[name].quantity or "" for name in tags.adjustables]
    scales, feasible = fit.scales[len(tags.conditions) :], region.feasible
    first_caps, later_caps = np.transpose(
        [MAX_ADVANCES.get(each, (np.inf, np.inf)) for each in quantities]
    )
    run = np.vstack([region.baseline, safe_setpoints])
    first_move = np.minimum(first_fraction * scales, first_caps * max(first_fraction / 0.4, 1))
    # A set-point earns a wide advance by having been moved.
    earned = first_move + np.ptp(run, axis=0) * 2
    advance = np.minimum(np.minimum(GROWTH_FRACTION * scales, later_caps), earned)
    advance = np.maximum(np.maximum(advance, first_move), feasible.steps)
    low, high = run.min(0) - advance, run.max(0) + advance
    is_oxygen = np.array(quantities) == "oxygen"
    if raises_oxygen:
        low = np.where(is_oxygen, region.baseline + MIN_OXYGEN_RISE * first_move, low)
    # While CO is flat, nothing shows which dampers bring its knee nearer.
    plateau = max(each.plateau for each in fit.diagnostics)
    frontier = Frontier(run.min(0), run.max(0), advance, is_oxygen, 2 - plateau)
    return replace(region.restrict_bounds(low, high), frontier=frontier)
