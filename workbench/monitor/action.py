"""Decides what to do about a monitored period: nothing, restore a set-point, or retune."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from workbench.monitor.result import CONFIDENCE_Z_SCORE, Departure, Estimate, Monitoring

#: The most often that usual drift may be taken for a change in the plant, over all targets.
FALSE_ALARM_RATE = 0.025
#: A change in the plant calls for retuning if it undoes at least this fraction of the promise.
MIN_SHORTFALL_FRACTION = 0.25
#: An output may be past its limit for this fraction of the running hours.
MAX_FRACTION_PAST_LIMIT = 0.05


@dataclass(frozen=True)
class Shortfall:
    """A significant worsening of `target` that no departure explains."""

    target: str
    change: Estimate
    #: Whether it is measured over the last days alone.
    is_recent: bool
    #: In the units of the weighted objective.
    cost: float


@dataclass(frozen=True)
class Action:
    #: "no running": no rows to check. "not covered": the curves cover none of them. "limit": the
    #: curves are followed, but an output is past its limit.
    kind: Literal["no running", "not covered", "keep", "restore", "retune", "limit"]
    #: The ongoing departures, the costliest first.
    departures: tuple[Departure, ...] = ()
    shortfall: Shortfall | None = None

    @property
    def needs_tests(self) -> bool:
        """Whether the curves no longer fit the plant, so that new plant tests are due."""
        return self.kind in ("retune", "limit", "not covered") or self.shortfall is not None


def decide_action(result: Monitoring) -> Action:
    """Return the action for `result`: of departures and a change in the plant, the costlier."""
    if not result.is_covered.any():
        return Action("not covered" if len(result.times) else "no running")
    scales = result.revision.objective_scales
    ongoing = tuple(departure for departure in result.departures if departure.is_ongoing)
    shortfall = find_shortfall(result)
    if shortfall and shortfall.cost > sum(departure.changes @ scales for departure in ongoing):
        return Action("retune", ongoing, shortfall)
    if ongoing:
        return Action("restore", ongoing, shortfall)
    return Action("limit" if list_limit_violations(result) and not result.departures else "keep")


def find_shortfall(result: Monitoring) -> Shortfall | None:
    """Return the costliest change in the plant that is both significant and material, if any."""
    revision = result.revision
    scales = dict(zip(revision.outputs, revision.objective_scales, strict=True))
    promised_gain = -sum(
        scales[name] * promise.change for name, promise in revision.promises.items()
    )
    candidates = [
        Shortfall(name, change, is_recent, scales[name] * change.value)
        for name, delivery in result.deliveries.items()
        for is_recent, change in (
            (False, delivery.plant_change),
            (True, delivery.recent_plant_change),
        )
        if change and scales[name]
    ]
    # Bonferroni's correction for the number of one-sided tests.
    z_threshold = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / max(len(candidates), 1))
    shortfalls = [
        each
        for each in candidates
        if abs(each.change.value) > each.change.margin * z_threshold / CONFIDENCE_Z_SCORE
        and each.cost > max(MIN_SHORTFALL_FRACTION * promised_gain, 0)
    ]
    return max(shortfalls, key=lambda shortfall: shortfall.cost, default=None)


def list_worsened_targets(result: Monitoring) -> list[str]:
    """Return the targets whose interval shows a change in the plant for the worse, of any size."""
    signs = dict(zip(result.revision.outputs, result.revision.worsening_signs, strict=True))
    return [
        name
        for name in result.revision.targets
        if (change := result.deliveries[name].plant_change)
        and signs[name] * change.value > change.margin
    ]


def list_limit_violations(result: Monitoring) -> list[str]:
    """Return the outputs that were past a limit for more than `MAX_FRACTION_PAST_LIMIT`."""
    max_hours = MAX_FRACTION_PAST_LIMIT * result.hours.sum()
    return [name for name, hours in result.hours_past_limit.items() if hours > max_hours]
