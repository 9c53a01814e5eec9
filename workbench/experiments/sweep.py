"""The O2 sweep: steps down towards the knee in CO at each load, and the floor that it finds."""

from dataclasses import dataclass

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.effects.campaign.coverage import find_load_index, flag_same_load
from workbench.effects.model import SetpointFloor
from workbench.experiments.log import CampaignLog

#: CO has turned up once it is this many times its lowest level, and has also risen by this fraction
#: of its limit. With no limit, it is taken as this many ppm.
KNEE_RATIO, KNEE_LIMIT_FRACTION, DEFAULT_CO_LIMIT = 2.0, 0.15, 200.0
#: Below the lowest O2 yet run, log CO is assumed to rise by up to this much per point of O2, or by
#: this multiple of the last measured slope.
MAX_LOG_SLOPE, STEEPENING_FACTOR = 4.0, 2.0
#: The depth of a sweep before CO has been read at that load, in steps.
UNREAD_DEPTH_STEPS = 1
#: O2 levels this close, in points, are the same.
LEVEL_TOLERANCE = 0.03


@dataclass(frozen=True)
class SweepCurve:
    """The tests of the sweep at one load, by falling O2. Repeated levels are averaged."""

    oxygen: Array
    co: Array
    co_limit: float

    @property
    def threshold(self) -> float:
        """The CO that marks the knee."""
        plateau = self.co.min() if len(self.co) else np.inf
        turned_up = max(KNEE_RATIO * plateau, plateau + KNEE_LIMIT_FRACTION * self.co_limit)
        return float(min(turned_up, (min(plateau, self.co_limit) + self.co_limit) / 2))

    @property
    def knee(self) -> float | None:
        """The O2 at which CO reaches `threshold`, or None if it has not."""
        is_high = self.co >= self.threshold
        if len(self.co) and self.co.min() < self.threshold:
            is_high[: self.co.argmin()] = False  # CO may also rise with excess air.
        if len(self.co) < 2 or not is_high.any():
            return None
        pair = (is_high.argmax() - np.array([1, 0])).clip(0)
        log_co = self._to_log(self.co[pair])
        return float(np.interp(self._to_log(np.array(self.threshold)), log_co, self.oxygen[pair]))

    @property
    def safe_depth(self) -> float:
        """How far below the lowest O2 yet run CO stays inside its limit, at the steepest slope."""
        log_co, slope = self._to_log(self.co), MAX_LOG_SLOPE
        if len(self.co) > 1:
            measured = (log_co[-1] - log_co[-2]) / (self.oxygen[-2] - self.oxygen[-1])
            slope = max(slope, STEEPENING_FACTOR * measured)
        return max(float(self._to_log(np.array(self.co_limit)) - log_co[-1]) / slope, 0)

    def _to_log(self, co: Array) -> Array:
        return np.log(co.clip(0) + 0.05 * self.co_limit)


def find_sweep_tags(tags: Tags) -> tuple[str, str] | None:
    """Return the names of the O2 set-point and the CO output, if `tags` has both."""
    oxygen = [name for name in tags.adjustables if tags[name].quantity == "oxygen"]
    co = [name for name in tags.outputs if tags[name].quantity == "carbon monoxide"]
    co.sort(key=lambda name: tags[name].max is None)
    return (oxygen[0], co[0]) if oxygen and co else None


def require_sweep_tags(tags: Tags) -> tuple[str, str]:
    """Return `find_sweep_tags(tags)`, or raise a `WorkbenchError`."""
    if not (names := find_sweep_tags(tags)):
        raise WorkbenchError(
            'Tests: an O2 sweep needs an adjustable tag of the quantity "oxygen", and an output '
            'of the quantity "carbon monoxide". Set those roles and quantities.'
        )
    return names


def build_sweep_curve(log: CampaignLog, tags: Tags, reference: Array) -> SweepCurve:
    """Return the tests that differ from the inputs `reference` only in O2."""
    oxygen, co = require_sweep_tags(tags)
    values, index = log.used_values, tags.inputs.index(oxygen)
    inputs = values[tags.inputs].to_numpy()
    is_same = np.abs(inputs - reference) <= log.tolerances
    is_same[:, [*range(len(tags.conditions)), index]] = True
    rows = values[is_same.all(1) & flag_same_load(inputs, reference, tags)].dropna(subset=co)
    rows = rows.sort_values(oxygen, ascending=False)
    levels = rows.groupby((rows[oxygen].diff() < -LEVEL_TOLERANCE).cumsum()).mean()
    limit = tags[co].max or DEFAULT_CO_LIMIT
    return SweepCurve(levels[oxygen].to_numpy(), levels[co].to_numpy(), limit)


def list_sweep_curves(
    log: CampaignLog, tags: Tags, is_sweeping: bool
) -> list[tuple[float, SweepCurve]]:
    """Return each swept load and its curve, by rising load. The load is 0 if no tag is one.

    Sweeps are known by their tests' kind. While `is_sweeping`, tests with no kind count too.
    """
    kinds = ("sweep", None) if is_sweeping else ("sweep",)
    is_open = np.array([test.kind in kinds for test in log.used_tests], bool)
    inputs, index = log.used_values[tags.inputs].to_numpy(), find_load_index(tags)
    curves = []
    while is_open.any() and find_sweep_tags(tags):
        latest = inputs[is_open][-1]
        is_same_load = flag_same_load(inputs, latest, tags)
        load = 0.0 if index is None else float(np.median(inputs[is_open & is_same_load, index]))
        curves.append((load, build_sweep_curve(log, tags, latest)))
        is_open &= ~is_same_load
    return sorted(curves, key=lambda pair: pair[0])


def find_oxygen_floor(
    log: CampaignLog, tags: Tags, margin: float, is_sweeping: bool
) -> SetpointFloor | None:
    """Return the knee plus `margin` at each load where a sweep has found one, or None."""
    knees = [(load, curve.knee) for load, curve in list_sweep_curves(log, tags, is_sweeping)]
    if not (found := [(load, knee) for load, knee in knees if knee is not None]):
        return None
    loads, values = np.transpose(found)
    return SetpointFloor(
        setpoint_index=tags.adjustables.index(require_sweep_tags(tags)[0]),
        load_index=find_load_index(tags),
        loads=loads,
        values=values + margin,
    )


def list_sweep_levels(
    curve: SweepCurve, baseline: float, lowest_allowed: float, step: float, resolution: float
) -> list[float]:
    """Return the O2 levels to run next below `baseline`: falling, and multiples of `resolution`.

    The last is as deep as `curve` shows to be safe. Once the knee is found, they stop above it.
    """
    if not len(curve.co):
        lowest = baseline - UNREAD_DEPTH_STEPS * step
    elif curve.knee is not None:
        lowest = curve.knee
    else:
        lowest = curve.oxygen[-1] - curve.safe_depth
    lowest = np.ceil(max(lowest, lowest_allowed) / resolution - 1e-9) * resolution
    if lowest > baseline - resolution / 2:
        return []
    count = max(int(np.ceil((baseline - lowest) / step - 1e-9)), 2)
    levels = np.ceil(np.linspace(baseline, lowest, count + 1)[1:] / resolution - 1e-9) * resolution
    return [level for level in dict.fromkeys(np.round(levels, 10).tolist()) if level < baseline]
