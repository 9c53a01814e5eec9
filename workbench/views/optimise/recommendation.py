"""The view model of one option of an optimisation result."""

from functools import cached_property

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_label
from workbench.data.tags import Tags
from workbench.optimise.assessment import Assessment
from workbench.project.snapshot import Snapshot
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT
from workbench.views.optimise.operating_point import get_recorded_row


class RecommendationView(Assessment):
    """The assessment of option `option_index` in `snapshot`, with number formatting."""

    def __init__(self, snapshot: Snapshot, option_index: int = 0) -> None:
        results = snapshot[OPTIMISE], snapshot[EFFECTS], snapshot[POINT]
        super().__init__(*results, snapshot.recipe.tags, option_index, get_recorded_row(snapshot))
        self.snapshot = snapshot

    def get_setpoint_names(self, indices: list[int]) -> list[str]:
        """Return the names of the set-points at `indices`."""
        return [self.effects.setpoints[index] for index in indices]

    def format_output(self, output: int, value: float, signed: bool = False) -> FixedPrecision:
        """Format a level or change of `output` (an index), to the precision of its interval."""
        decimals = count_decimals(self.effects.responses[output].span, 4)
        if half_width := (self.option.high[output] - self.option.low[output]) / 2:
            decimals = min(count_decimals(half_width, 2), decimals)
        return FixedPrecision(value, decimals, signed)

    def format_setpoint(self, index: int, value: float, signed: bool = False) -> FixedPrecision:
        """Format a value or move of set-point `index`, with the decimals of its whole table row."""
        return FixedPrecision(value, self._setpoint_decimals[index], signed)

    @cached_property
    def _setpoint_decimals(self) -> list[int]:
        """Each step's decimals, plus one if that would hide a digit; with no step, by scale."""
        scales, decimals = self.effects.schedule.scale[len(self.effects.conditions) :], []
        columns = self.present_setpoints, self.option.setpoints, self.result.low, self.result.high
        for name, scale, *row in zip(self.effects.setpoints, scales, *columns, strict=True):
            if step := self.tags[name].step:
                count = len(np.format_float_positional(step, 10).partition(".")[2])
                rounding_error = np.abs(row - np.round(row, count)).max()
                decimals.append(count + int(rounding_error >= 0.5 * 10 ** -(count + 1)))
            else:
                decimals.append(count_decimals(scale, 3))
        return decimals


def get_change_unit(unit: str, points: str = "% points") -> str:
    """Return the unit of a change in `unit`: `points` for a percentage, as "%" is ambiguous."""
    return points if "%" in unit and "/" not in unit else unit


def format_change_label(name: str, tags: Tags) -> str:
    """Return the tag `name` with the unit of its change."""
    return format_label(name, get_change_unit(tags[name].unit))
