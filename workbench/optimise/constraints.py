"""The feasible region of the set-points at one operating point, or at many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.core.records import Array
from workbench.data.equipment import flag_below_running
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.optimise.extrapolation import compute_recorded_bounds

#: Without user limits, a move is at most this many standard deviations of the schedule residual.
DEFAULT_MAX_MOVE_STDS = 2.0
#: One round of repair suffices, unless constraints share set-points.
MAX_REPAIR_ROUNDS = 60


def select_points(owner: object, names: Sequence[str], indices: Array | int) -> dict[str, Any]:
    """Return the rows at `indices` of those fields `names` of `owner` that have a row per point."""
    return {name: value[indices] for name in names if np.ndim(value := getattr(owner, name)) > 1}


@dataclass(frozen=True)
class FeasibleRegion:
    """Box bounds, steps and linear constraints on the set-points, in their own units.

    `present` and the lower and upper bounds may have a row per operating point. The last axis of
    `x` is always the set-point, and the others broadcast.
    """

    present: Array
    low: Array
    high: Array
    #: The user's own range, NaN where there is none.
    user_min: Array
    user_max: Array
    #: 0 where a set-point has no step.
    steps: Array
    #: Each row is a linear combination of set-points that may change by at most its tolerance.
    constraint_matrix: Array
    constraint_tolerance: Array

    @property
    def is_free(self) -> Array:
        return self.high > self.low

    def select_points(self, indices: Array | int) -> FeasibleRegion:
        """Return the region at the operating points at `indices`."""
        return replace(self, **select_points(self, ("present", "low", "high", "user_min"), indices))

    def keep_largest_moves(self, x: Array, max_moves: int) -> FeasibleRegion:
        """Fix all but the `max_moves` set-points that `x` moves furthest, forced moves first."""
        is_forced = (self.present < self.low) | (self.present > self.high)
        sizes = np.abs(x - self.present) / np.where(self.is_free, self.high - self.low, np.inf)
        ranks = np.argsort(-np.where(is_forced, np.inf, sizes), kind="stable").argsort()
        return self.fix_setpoints(ranks >= max_moves)

    def fix_setpoints(self, mask: Array, values: Array | None = None) -> FeasibleRegion:
        """Fix the set-points in `mask` at `values`; by default, as near the present as allowed."""
        values = self.present.clip(self.low, self.high) if values is None else values
        return replace(
            self, low=np.where(mask, values, self.low), high=np.where(mask, values, self.high)
        )

    def compute_excess(self, x: Array) -> Array:
        """Return the signed violation of each linear constraint (columns) by each row of `x`."""
        change = (x - self.present) @ self.constraint_matrix.T
        excess = change - change.clip(-self.constraint_tolerance, self.constraint_tolerance)
        rounding_error = 1e-11 * (np.abs(self.present) @ np.abs(self.constraint_matrix).T + 1)
        return np.where(np.abs(excess) > rounding_error, excess, 0)

    def repair(self, x: Array) -> Array:
        """Move the rows of `x` into the region, sharing each excess in proportion to headroom."""
        x = x.clip(self.low, self.high)
        for _ in range(MAX_REPAIR_ROUNDS if len(self.constraint_matrix) else 0):
            previous = x
            for index, weights in enumerate(self.constraint_matrix):
                excess = self.compute_excess(x)[..., index : index + 1]
                bound = np.where(excess * weights > 0, self.low, self.high)
                headroom = (bound - x) * (weights != 0)
                capacity = np.abs(headroom @ weights)[..., None]
                x = x + headroom * np.minimum(np.abs(excess) / np.maximum(capacity, 1e-300), 1)
            if not self.compute_excess(x).any() or np.array_equal(x, previous):
                break
        return x.clip(self.low, self.high)

    def round_to_steps(self, x: Array) -> Array:
        """Round the moved set-points in `x` to their steps, coarsest first.

        The linear constraints still hold: if a kept total is not itself a multiple of the steps,
        its last set-point takes the remainder.
        """
        region = self.fix_setpoints(x == self.present, x)
        for index in np.argsort(-self.steps, kind="stable")[: np.count_nonzero(self.steps)]:
            step, column = self.steps[index], np.arange(len(self.steps)) == index
            value, present, low, high = np.broadcast_arrays(
                *(array[..., [index]] for array in (x, self.present, self.low, self.high))
            )
            multiples = np.array([np.floor(value / step), np.ceil(value / step)])
            candidates = np.array([*np.round(multiples * step, 10), present])
            order = np.argsort(np.abs(candidates - value), axis=0, kind="stable")
            is_pending = value != present
            for candidate in np.take_along_axis(candidates, order, 0):
                is_valid = is_pending & (low - 1e-9 <= candidate) & (candidate <= high + 1e-9)
                if not is_valid.any():
                    continue
                repaired = region.fix_setpoints(is_valid & column, candidate).repair(x)
                is_valid &= ~region.compute_excess(repaired).any(-1, keepdims=True)
                region = region.fix_setpoints(is_valid & column, candidate)
                x, is_pending = np.where(is_valid, repaired, x), is_pending & ~is_valid
        return x


def build_feasible_region(
    inputs: Array,
    effects: Effects,
    tags: Tags,
    totals: Sequence[Sequence[str]],
    restrict_to_history: bool = True,
) -> FeasibleRegion:
    """Build the region at `inputs` from the limits in `tags` and the kept `totals`.

    With `restrict_to_history`, it is narrowed to the range and combinations that were recorded.
    """
    schedule, names = effects.schedule, effects.setpoints
    present = inputs[..., schedule.condition_count :]
    limits = [(tag.min, tag.max, tag.max_move, tag.step) for tag in map(tags.__getitem__, names)]
    user_min, user_max, user_max_move, steps = np.array(limits, float).T
    steps = np.nan_to_num(steps)
    if effects.floor:
        user_min = effects.floor.raise_minimum(inputs, user_min)
        user_min = np.where(user_min > user_max, user_max, user_min)
    low = np.where(np.isnan(user_min), schedule.input_min[schedule.condition_count :], user_min)
    high = np.where(np.isnan(user_max), schedule.input_max[schedule.condition_count :], user_max)
    if restrict_to_history:
        unlimited = np.isnan(user_min) & np.isnan(user_max) & np.isnan(user_max_move)
        history_low, history_high = _compute_history_bounds(inputs, effects, unlimited)
        low, high = np.maximum(low, history_low), np.minimum(high, history_high)
    # Only the user's own range forces a move, and never by more than the maximum move.
    max_move = np.where(np.isnan(user_max_move), np.inf, user_max_move)
    is_off = flag_below_running(present, schedule.min_running_value)
    max_move = np.where(is_off | [tags[name].locked for name in names], 0, max_move)
    low, high = (
        np.fmin(np.fmax(bound, user_min), user_max).clip(present - max_move, present + max_move)
        for bound in (np.minimum(low, present), np.maximum(high, present))
    )
    collinearity, tolerance = (
        (schedule.constraint_matrix, schedule.constraint_tolerance)
        if restrict_to_history
        else (schedule.constraint_matrix[:0], schedule.constraint_tolerance[:0])
    )
    total_rows = np.array([np.isin(names, group) for group in totals], float).reshape(
        -1, len(names)
    )
    return FeasibleRegion(
        present,
        *_round_bounds_to_steps(low, high, present, steps, max_move),
        user_min,
        user_max,
        steps,
        np.vstack([collinearity, total_rows]),
        np.append(tolerance + np.abs(collinearity) @ steps / 2 + 1e-9, np.zeros(len(total_rows))),
    )


def _compute_history_bounds(
    inputs: Array, effects: Effects, unlimited: Array
) -> tuple[Array, Array]:
    """Return how far the history lets each set-point go at `inputs`."""
    schedule = effects.schedule
    present, std = inputs[..., schedule.condition_count :], schedule.residual_std
    low, high, allowance = compute_recorded_bounds(effects, inputs)
    allowance = np.where(unlimited, 0, allowance)
    low, high = np.fmax(low - allowance, schedule.min_running_value), high + allowance
    max_move = np.where(unlimited | (std == 0), DEFAULT_MAX_MOVE_STDS * std, np.inf)
    return np.maximum(low, present - max_move), np.minimum(high, present + max_move)


def _round_bounds_to_steps(
    low: Array, high: Array, present: Array, steps: Array, max_move: Array
) -> tuple[Array, Array]:
    """Round `low` and `high` inwards to whole steps, so that rounding cannot cross a limit."""
    step = np.where(steps > 0, steps, np.nan)
    rounded_low, rounded_high = (
        np.round(multiples * step, 10)
        for multiples in (np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9))
    )
    contains_present = (low <= present) & (present <= high)
    contains_step = rounded_low <= rounded_high
    # A forced move with no step inside its bounds continues to the next step, within `max_move`.
    next_step = np.where(present < low, rounded_low, rounded_high)
    next_step = np.where(
        np.abs(next_step - present) <= max_move, next_step, present.clip(low, high)
    )
    fallback = np.where(contains_present, present, next_step)
    rounded_low, rounded_high = (
        np.where(contains_present, np.fmin(rounded_low, present), rounded_low),
        np.where(contains_present, np.fmax(rounded_high, present), rounded_high),
    )
    return (
        np.where(steps > 0, np.where(contains_step, rounded_low, fallback), low),
        np.where(steps > 0, np.where(contains_step, rounded_high, fallback), high),
    )
