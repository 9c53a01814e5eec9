"""Selects the set-points to hand over: an issued revision, else new curves, else the advice."""

from dataclasses import dataclass, field, replace

import numpy as np

from workbench.core.records import Array
from workbench.data.tags import Tags
from workbench.monitor.revision import Promise, Revision
from workbench.optimise.assessment import Assessment
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES, get_state_names
from workbench.project.steps.optimise import EFFECTS, OPTIMISE, POINT


@dataclass(frozen=True, eq=False)
class AdvisedSet:
    """The values for the whole plant, one state or one mill pattern."""

    name: str
    loads: Array
    #: As [breakpoint, set-point].
    values: Array
    previous_values: Array
    #: Per set-point: its rounding step or 0, and whether its values are advice and not practice.
    steps: Array
    is_advised: Array

    @property
    def changed_indices(self) -> list[int]:
        """The advised set-points whose values differ from the previous ones."""
        is_changed = self.is_advised & (self.values != self.previous_values).any(0)
        return np.flatnonzero(is_changed).tolist()

    def interpolate_values(self, load: float) -> Array:
        """Return each set-point's value at `load`. End values are held."""
        return np.array([np.interp(load, self.loads, column) for column in self.values.T])


@dataclass(frozen=True, eq=False)
class HandOver:
    """Set-points against load or, if `conditions` is not None, for that one operating point."""

    tags: Tags
    load_tag: str
    setpoints: tuple[str, ...]
    sets: list[AdvisedSet]
    #: For the targets, and the responses that have a limit.
    promises: dict[str, Promise]
    conditions: dict[str, float] | None = None
    #: The set-points after each stage, as [stage, set-point]; None if the stages are not known.
    stage_values: Array | None = None
    revision: Revision | None = None
    warnings: list[str] = field(default_factory=list)


def select_hand_over(snapshot: Snapshot) -> HandOver | None:
    """Return what `snapshot` has for operators to run, or None if it advises no change."""
    advice = _convert_recommendation(snapshot)
    if revision := snapshot.recipe.get_revision():
        return _convert_revision(revision, advice)
    if snapshot.has_result(CURVES) and snapshot[CURVES].changed_count:
        return _convert_curves(snapshot)
    return advice


def _convert_revision(revision: Revision, advice: HandOver | None) -> HandOver:
    """A revision holds no stages, so it takes those of `advice` if that is what was issued."""
    sets = [
        AdvisedSet(
            each.name, each.loads, each.values, each.previous_values, each.steps, each.is_issued
        )
        for each in revision.sets
    ]
    hand_over = HandOver(
        revision.tags,
        revision.load_tag,
        revision.setpoints,
        sets,
        revision.promises,
        revision=revision,
    )
    if revision.kind == "curves":
        return hand_over
    # A recommendation is issued as short curves whose middle breakpoint is its operating point.
    middle = [len(sets[0].loads) // 2]
    point_set = replace(
        sets[0],
        loads=sets[0].loads[middle],
        values=sets[0].values[middle],
        previous_values=sets[0].previous_values[middle],
    )
    if (
        advice
        and advice.setpoints == revision.setpoints
        and np.allclose(advice.sets[0].values, point_set.values)
        and np.allclose(advice.sets[0].previous_values, point_set.previous_values)
    ):
        return replace(advice, tags=revision.tags, promises=revision.promises, revision=revision)
    conditions = {revision.load_tag: point_set.loads[0]} if revision.load_tag else {}
    return replace(hand_over, sets=[point_set], conditions=conditions)


def _convert_curves(snapshot: Snapshot) -> HandOver:
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    gain = curves.gain
    sets = [
        AdvisedSet(
            each.format_name(get_state_names(snapshot)),
            each.loads,
            each.recommended,
            each.present,
            each.steps,
            ~np.isin(curves.setpoints, list(each.excluded)),
        )
        for each in curves.sets
    ]
    promises = _build_promises(tags, curves.outputs, gain.level, gain.change, gain.low, gain.high)
    return HandOver(tags, curves.load_tag, curves.setpoints, sets, promises)


def _convert_recommendation(snapshot: Snapshot) -> HandOver | None:
    if not snapshot.has_result(OPTIMISE):
        return None
    result, effects, point = snapshot[OPTIMISE], snapshot[EFFECTS], snapshot[POINT]
    tags = snapshot.recipe.tags
    assessment = Assessment(result, effects, point, tags)
    if not assessment.is_actionable:
        return None
    option, present = assessment.option, assessment.present_setpoints
    steps = np.array([tags[name].step or 0 for name in effects.setpoints], float)
    is_moved = option.setpoints != present
    changes = option.change, option.low, option.high
    return HandOver(
        tags,
        "",
        effects.setpoints,
        [AdvisedSet("", np.zeros(1), option.setpoints[None], present[None], steps, is_moved)],
        _build_promises(tags, effects.outputs, result.present_levels, *changes),
        conditions={name: point.values[name] for name in effects.conditions},
        stage_values=assessment.stage_setpoints[1:] if assessment.stages else None,
        warnings=list(filter(None, [option.extrapolation_warning])),
    )


def _build_promises(tags: Tags, outputs: tuple[str, ...], *columns: Array) -> dict[str, Promise]:
    return {
        name: Promise(level=level, change=change, low=low, high=high)
        for name, level, change, low, high in zip(outputs, *columns, strict=True)
        if tags[name].role == "target" or (tags[name].min, tags[name].max) != (None, None)
    }
