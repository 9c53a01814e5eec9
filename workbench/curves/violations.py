"""Finds the user's limits that the final curves cannot satisfy."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from workbench.curves.result import Curves
from workbench.data.tags import Tags

Side = Literal["min", "max"]
#: A smaller violation is floating-point error from rounding to steps.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class LimitViolation:
    """The worst violation of one limit: tag `name` reaches `value` at the breakpoint `load`."""

    name: str
    side: Side
    limit: float
    value: float
    load: float


def find_limit_violations(curves: Curves, tags: Tags) -> list[LimitViolation]:
    """Return the worst violation by `curves` of each output's and set-point's limits in `tags`."""
    worst: dict[tuple[str, Side], LimitViolation] = {}
    names = [*curves.outputs, *curves.setpoints]
    for curve_set in curves.sets:
        extremes: dict[Side, np.ndarray] = {"min": curve_set.lowest, "max": curve_set.highest}
        for side, outputs in extremes.items():
            for name, values in zip(names, [*outputs.T, *curve_set.recommended.T], strict=True):
                if (limit := getattr(tags[name], side)) is None or name in curve_set.excluded:
                    continue
                excess = np.nan_to_num(values - limit if side == "max" else limit - values)
                previous, index = worst.get((name, side)), excess.argmax()
                if excess[index] > (abs(previous.value - limit) if previous else TOLERANCE):
                    value, load = float(values[index]), float(curve_set.loads[index])
                    worst[name, side] = LimitViolation(name, side, limit, value, load)
    return list(worst.values())
