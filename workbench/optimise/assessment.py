"""Interprets one option of an optimisation result: its moves, stages and caveats."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from workbench.core.records import Array
from workbench.data.tags import Tag, Tags
from workbench.effects import Effects
from workbench.optimise.identifiability import UnidentifiableEffect, find_unidentifiable_setpoints
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.optimisation import Optimisation
from workbench.optimise.options import Option
from workbench.optimise.stages import Stage
from workbench.optimise.verdict import Status

#: A change towards a limit is named if it is this fraction of the level, or of the distance left.
MIN_NAMED_APPROACH = 0.01
#: A set-point this close to a bound, as a fraction of its range, is on it to the solver's accuracy.
BOUND_TOLERANCE = 1e-4


@dataclass(eq=False)
class Assessment:
    """Option `option_index` of `result`, which was computed from `effects`, `point` and `tags`."""

    result: Optimisation
    effects: Effects
    point: OperatingPoint
    tags: Tags
    #: Option 0 is the recommendation.
    option_index: int = 0
    #: The cleaned readings in the operating point's row, by tag.
    readings: Mapping[str, float] = field(default_factory=dict)

    @property
    def option(self) -> Option:
        return self.result.options[self.option_index]

    @property
    def status(self) -> Status:
        return self.option.status

    @property
    def is_actionable(self) -> bool:
        """Whether the option has moves that should be made on the plant."""
        return self.status.is_actionable

    @cached_property
    def present_setpoints(self) -> Array:
        return np.array([self.point.values[name] for name in self.effects.setpoints])

    @cached_property
    def ranked_setpoints(self) -> list[int]:
        """All set-point indices: first those that move, by decreasing fraction of the gain."""
        is_unmoved = self.option.setpoints == self.present_setpoints
        return np.lexsort((-self.option.gain_fractions, is_unmoved)).tolist()

    @property
    def moved_setpoints(self) -> list[int]:
        return self.ranked_setpoints[: (self.option.setpoints != self.present_setpoints).sum()]

    @property
    def stages(self) -> tuple[Stage, ...]:
        """Only the recommendation has stages."""
        return () if self.option_index or not self.is_actionable else self.result.stages

    @cached_property
    def stage_setpoints(self) -> Array:
        """The present set-points, then those after each stage, as [stage + 1, set-point]."""
        return np.array([self.present_setpoints, *(stage.setpoints for stage in self.stages)])

    @cached_property
    def stage_moves(self) -> list[list[int]]:
        """For each stage, the indices of the set-points that it moves, most gain first."""
        moves = np.diff(self.stage_setpoints, axis=0)
        return [[index for index in self.ranked_setpoints if move[index]] for move in moves]

    @cached_property
    def is_at_bound(self) -> Array:
        """A mask of the set-points that are at an end of their allowed range."""
        x, low, high = self.option.setpoints, self.result.low, self.result.high
        return np.minimum(x - low, high - x) <= BOUND_TOLERANCE * (high - low)

    @cached_property
    def unidentifiable(self) -> list[UnidentifiableEffect]:
        return find_unidentifiable_setpoints(self.effects, self.tags)

    @property
    def target_indices(self) -> list[int]:
        """The indices of the targets among the outputs."""
        return [self.effects.outputs.index(name) for name in self.tags.targets]

    @property
    def monitored_outputs(self) -> dict[str, int]:
        """The targets, and the responses that have a limit, with their output indices."""
        return {
            name: index
            for index, name in enumerate(self.effects.outputs)
            if (tag := self.tags[name]).role == "target" or (tag.min, tag.max) != (None, None)
        }

    @cached_property
    def measured_outputs(self) -> Array:
        """Each output's reading at the operating point itself; NaN if there is none."""
        readings = {} if self.point.overridden else dict(self.readings)
        for reading in self.result.readings:
            if reading.row_label in ("", self.point.row_label):
                readings[reading.output] = reading.value
        return np.array([readings.get(name, np.nan) for name in self.effects.outputs])

    @property
    def weighted_target_significance(self) -> dict[str, bool]:
        """For each target with a weight, whether the set-points' effect on it is significant."""
        return {
            self.effects.outputs[index]: self.effects.responses[index].is_significant
            for index in self.target_indices
            if self.option.weights[index]
        }

    @property
    def effect_probabilities(self) -> dict[str, float]:
        """For each monitored output, the probability that the set-points act on it at all."""
        return {
            name: self.effects.responses[index].effect_probability
            for name, index in self.monitored_outputs.items()
        }

    @property
    def contradicted_claims(self) -> list[str]:
        """The targets whose change by a trained model lies outside the 90 % interval."""
        option, claimed = self.option, self.option.claimed_change
        return [
            self.effects.outputs[index]
            for index in self.target_indices
            if claimed is not None and not option.low[index] <= claimed[index] <= option.high[index]
        ]

    @property
    def restored_tags(self) -> list[str]:
        """The tags that are outside their limits now, and inside them after the moves."""
        still_violated = {name for violation in self.option.violations for name in violation.tags}
        names = [*self.effects.outputs, *self.effects.setpoints]
        levels = [*self.result.present_levels, *self.present_setpoints]
        return [
            name
            for name, level in zip(names, levels, strict=True)
            if name not in still_violated and _is_outside_limits(self.tags[name], level)
        ]

    @property
    def endangered_outputs(self) -> list[int]:
        """The indices of the outputs whose 90 % interval after the moves passes a limit."""
        ends = self.result.present_levels + np.array([self.option.low, self.option.high])
        return [
            index
            for name, index in self.monitored_outputs.items()
            if self.moved_setpoints
            and any(_is_outside_limits(self.tags[name], end) for end in ends[:, index])
        ]

    def find_approached_limits(self, levels: Array, changes: Array) -> dict[int, float]:
        """Return, by output index, the limit that each of `changes` from `levels` approaches."""
        approached = {}
        for name, index in self.monitored_outputs.items():
            limits = [self.tags[name].min, self.tags[name].max]
            limit = limits[int(changes[index] > 0)]
            distances = [abs(each - levels[index]) for each in limits if each is not None]
            # Between two limits, moving away from the nearer one is an improvement.
            if limit is not None and abs(limit - levels[index] - changes[index]) <= min(distances):
                scale = min(abs(limit - levels[index]), abs(levels[index]))
                if abs(changes[index]) > MIN_NAMED_APPROACH * scale:
                    approached[index] = limit
        return approached


def classify_change(tag: Tag, low: float, high: float) -> Literal["better", "worse"] | None:
    """Classify a change in `tag` with the interval `low` to `high`.

    Returns None if `tag` is not a target, or if the interval contains zero or is NaN.
    """
    if tag.role != "target" or not (low > 0 or high < 0):
        return None
    return "better" if (low > 0) == (tag.goal == "maximise") else "worse"


def _is_outside_limits(tag: Tag, value: float) -> bool:
    return (tag.min is not None and value < tag.min) or (tag.max is not None and value > tag.max)
