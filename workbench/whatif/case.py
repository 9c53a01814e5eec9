"""A what-if case, and how its other inputs follow when one of them is changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from workbench.core.records import Array
from workbench.data.equipment import flag_below_running
from workbench.data.tags import Tags
from workbench.effects import Effects
from workbench.optimise.extrapolation import compute_recorded_bounds
from workbench.optimise.identifiability import UnidentifiableEffect, find_unidentifiable_setpoints
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.readings import anchor_effects, select_readings


@dataclass(frozen=True, eq=False)
class WhatIfCase:
    """A vector of model inputs, and the baseline from which its changes are measured."""

    effects: Effects
    tags: Tags
    #: Groups of set-points whose sum must not change.
    totals: Sequence[Sequence[str]]
    #: The baseline and the case itself, both in the order of `input_names`.
    baseline: Array
    inputs: Array
    #: Whether set-points follow their schedules when a condition changes.
    follow_schedule: bool = True
    #: Whether the other members of a kept total compensate for a move of one of them.
    balance_totals: bool = False

    @classmethod
    def from_operating_point(
        cls,
        effects: Effects,
        point: OperatingPoint,
        tags: Tags | None = None,
        totals: Sequence[Sequence[str]] = (),
    ) -> WhatIfCase:
        """Build the unchanged case at `point`, whose readings set the limited outputs' levels.

        Without `tags`, it has no limits.
        """
        baseline = np.array([point.values[name] for name in effects.inputs], float)
        tags = tags or Tags()
        effects = anchor_effects(effects, select_readings(effects, point.readings, tags))
        return cls(effects, tags, totals, baseline, baseline)

    @cached_property
    def input_names(self) -> list[str]:
        return self.effects.inputs

    @property
    def condition_count(self) -> int:
        return len(self.effects.conditions)

    @cached_property
    def total_masks(self) -> list[Array]:
        """A mask of the inputs in each kept total."""
        return [np.isin(self.input_names, group) for group in self.totals]

    @cached_property
    def scheduled_inputs(self) -> Array:
        """The case's conditions, with the baseline's set-points shifted along their schedules."""
        return self._apply_schedule(self.inputs[None])[0]

    @cached_property
    def is_changed(self) -> Array:
        """A mask of the inputs that differ from the baseline."""
        return self.differs_from(self.baseline)

    @cached_property
    def is_overridden(self) -> Array:
        """A mask of the set-points that differ from `scheduled_inputs`."""
        return self.differs_from(self.scheduled_inputs)

    @cached_property
    def is_following(self) -> Array:
        """A mask of the set-points that have changed only by following their schedules."""
        is_setpoint = np.arange(len(self.inputs)) >= self.condition_count
        return is_setpoint & self.is_changed & ~self.is_overridden

    @cached_property
    def has_varied(self) -> Array:
        """A mask of the conditions that changed, and the set-points that left their schedules."""
        schedule = self.effects.schedule
        extents = (schedule.input_max - schedule.input_min)[: self.condition_count]
        return np.append(extents, schedule.residual_std) > 0

    @cached_property
    def unidentifiable(self) -> dict[int, UnidentifiableEffect]:
        """The inputs whose effect the history cannot identify, by index."""
        unidentifiable = find_unidentifiable_setpoints(self.effects, self.tags) + [
            UnidentifiableEffect((name,), "Never changed", "Import a period in which it changes.")
            for index, name in enumerate(self.effects.conditions)
            if not self.has_varied[index]
        ]
        return {
            self.input_names.index(name): effect
            for effect in unidentifiable
            for name in effect.setpoints
        }

    @cached_property
    def is_off(self) -> Array:
        """A mask of the inputs that are shut off, such as a mill that is out of service."""
        min_running_value = np.append(
            np.full(self.condition_count, np.nan), self.effects.schedule.min_running_value
        )
        return flag_below_running(self.inputs, min_running_value)

    @cached_property
    def recorded_ranges(self) -> Array:
        """Each input's recorded minimum and maximum; for a set-point, at the case's conditions."""
        schedule, setpoints = self.effects.schedule, slice(self.condition_count, None)
        bounds = np.array([schedule.input_min, schedule.input_max])
        local = np.array(compute_recorded_bounds(self.effects, self.inputs)[:2])
        bounds[:, setpoints] = local.clip(*bounds[:, setpoints])
        return bounds.T

    def differs_from(self, other: Array) -> Array:
        """Return a mask of the inputs that differ from `other` by more than rounding error."""
        return ~np.isclose(self.inputs, other, 1e-8, 1e-9 * self.effects.schedule.scale)

    def replace_inputs(self, inputs: Array) -> WhatIfCase:
        """Return the case with `inputs` in place of its own, and the same baseline."""
        return replace(self, inputs=inputs)

    def move_inputs(self, values: Mapping[int, float]) -> WhatIfCase:
        """Return the case with `values`, by input index. Others follow as in `sweep_inputs`."""
        return self.replace_inputs(self.sweep_inputs(values)[0])

    def move_named_inputs(self, values: Mapping[str, float]) -> WhatIfCase:
        """As `move_inputs`, with `values` by tag name. Tags that are not inputs are ignored."""
        return self.move_inputs(
            {index: values[tag] for index, tag in enumerate(self.input_names) if tag in values}
        )

    def sweep_inputs(self, values: Mapping[int, Array | float]) -> Array:
        """Return a row of inputs per element of `values`, which maps input indices to arrays.

        The other set-points follow their schedules and balance the kept totals, if enabled.
        """
        given_indices = list(values)
        columns = np.column_stack(list(values.values())) if given_indices else np.empty((1, 0))
        reference = self.inputs[None]
        input_rows = reference.repeat(len(columns), 0)
        input_rows[:, given_indices] = columns
        if self.follow_schedule and any(index < self.condition_count for index in given_indices):
            # An overridden set-point keeps its bias from the schedule.
            reference = self._apply_schedule(input_rows) + (self.inputs - self.scheduled_inputs)
            input_rows = reference.copy()
            input_rows[:, given_indices] = columns
        for group in self.total_masks if self.balance_totals else ():
            compensating = group & self._is_free
            compensating[given_indices] = False
            excess = (input_rows - reference)[:, group].sum(1, keepdims=True)
            input_rows[:, compensating] -= excess / max(compensating.sum(), 1)
        return input_rows

    @cached_property
    def _is_free(self) -> Array:
        return ~self.is_off & [not self.tags[name].locked for name in self.input_names]

    def _apply_schedule(self, input_rows: Array) -> Array:
        schedule, setpoints = self.effects.schedule, slice(self.condition_count, None)
        baseline = self.baseline[setpoints]
        scheduled = schedule.predict_setpoints(np.vstack([self.baseline, input_rows]))
        shifted = (baseline + (scheduled[1:] - scheduled[0])).clip(
            np.minimum(schedule.input_min[setpoints], baseline),
            np.maximum(schedule.input_max[setpoints], baseline),
        )
        return np.hstack([input_rows[:, : self.condition_count], shifted])
