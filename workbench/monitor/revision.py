"""A revision: issued set-points, frozen with all that is needed to check and price later running.

These records hold plain values, and no fitted model of another package. Their fields and the
arithmetic of their methods are part of the project format: change neither without a migration.
"""

import datetime
from typing import Any

import numpy as np
import pandas as pd
from pydantic import SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from workbench.core.records import Array, Frame, Record
from workbench.curves.present import compute_interpolation_weights
from workbench.data.derived.settings import DerivedTag
from workbench.data.tags import Tags
from workbench.monitor.settings import RevisionKind


class CostTable(Record):
    """The predicted change in each output when set-points are off their curves.

    Offsets are in usual biases. Effects add on each output's link scale: the output itself, or
    log(output + `log_offsets`) where that is not NaN.
    """

    log_offsets: Array
    #: The predicted outputs on the curves, as [breakpoint, output].
    levels: Array
    #: The effect of each of `offsets` alone, as [breakpoint, set-point, offset, output].
    offsets: Array
    effects: Array
    #: The indices of the set-points that interact, the offset at which their interactions
    #: saturate, and the coefficients of their products, as [breakpoint, output, index, index].
    interacting: Array
    max_interacting_offset: float
    interactions: Array

    def compute_link_effects(self, weights: Array, offsets: Array) -> tuple[Array, Array]:
        """Return each set-point's own effect and its half of its interactions, on the link scale.

        `weights` is [row, breakpoint], `offsets` is [row, set-point], and both results are
        [row, set-point, output].
        """
        own, shared = np.zeros((2, *offsets.shape, len(self.log_offsets)))
        positions = np.interp(offsets, self.offsets, np.arange(len(self.offsets)))
        lower = positions.astype(int).clip(max=len(self.offsets) - 2)
        fractions, setpoints = (positions - lower)[:, :, None], np.arange(offsets.shape[1])
        limit = self.max_interacting_offset
        paired = offsets[:, self.interacting].clip(-limit, limit)
        for weight, effects, interactions in zip(
            weights.T, self.effects, self.interactions, strict=True
        ):
            rows = np.flatnonzero(weight)
            below, above = effects[setpoints, lower[rows]], effects[setpoints, lower[rows] + 1]
            own[rows] += weight[rows, None, None] * (below + fractions[rows] * (above - below))
            products = paired[rows] @ interactions * paired[rows] * weight[rows, None] / 2
            shared[rows[:, None], self.interacting] += products.transpose(1, 2, 0)
        return own, shared

    def compute_changes(self, weights: Array, offsets: Array) -> Array:
        """Return each set-point's part of the change, as [row, set-point, output] in its unit."""
        parts = np.add(*self.compute_link_effects(weights, offsets))
        total = parts.sum(1).clip(-5, 5)
        secant = np.divide(np.expm1(total), total, out=np.ones_like(total), where=total != 0)
        gain = (weights @ self.levels + self.log_offsets) * secant
        return parts * np.where(np.isnan(self.log_offsets), 1, gain)[:, None]


class IssuedSet(Record):
    """A curve for every set-point, for the whole plant, one state or one mill pattern."""

    name: str
    loads: Array
    #: The issued values, and those that the plant ran before, as [breakpoint, set-point].
    values: Array
    previous_values: Array
    #: Per set-point. One that is not issued was left as run: its values only describe practice.
    is_issued: Array
    steps: Array
    #: Per set-point: the operators' standard deviation about their curve, and the largest offset
    #: that counts as on the issued curve.
    usual_biases: Array
    tolerances: Array
    #: The loads that the set covers, and the equipment tags that it needs on and off.
    load_range: tuple[float, float]
    running: tuple[str, ...]
    stopped: tuple[str, ...]
    cost_table: CostTable
    #: The baseline period's mean output less that on the curves, as [breakpoint, output].
    baseline_excess: Array

    def compute_weights(self, loads: Array) -> Array:
        """Return the interpolation weights of `loads`, as [row, breakpoint]."""
        return compute_interpolation_weights(loads, self.loads)

    def interpolate_values(self, loads: Array) -> Array:
        """Return the issued values at `loads`, as [row, set-point]. End values are held."""
        return self.compute_weights(loads) @ self.values


class Promise(Record):
    """One output's level before, and its predicted change with the 90 % interval."""

    level: float
    change: float
    low: float
    high: float


class Revision(Record):
    #: Given on issue: a random identifier, and a number counted from 1. A draft has neither.
    identifier: str = ""
    number: int = 0
    name: str = ""
    date: datetime.date | None = None
    author: str = ""
    kind: RevisionKind
    #: The release that computed it.
    release: str
    #: Empty for a recommendation in a study with no condition.
    load_tag: str
    conditions: tuple[str, ...]
    setpoints: tuple[str, ...]
    #: The targets, and the responses that have a limit.
    outputs: tuple[str, ...]
    #: The units, goals and limits, formulas and analyser lags (minutes) at the time of issue.
    tags: Tags
    derived: dict[str, DerivedTag]
    lags: dict[str, float]
    #: Per output: its weight over its range, signed so that a positive product is worse.
    objective_scales: Array
    #: At or below these readings, each equipment tag is off, and the unit itself.
    off_levels: dict[str, float]
    unit_off_load: float
    sets: tuple[IssuedSet, ...]
    promises: dict[str, Promise]
    #: The running that the promise is measured from. None if the data had no timestamps.
    baseline_start: datetime.datetime | None
    baseline_end: datetime.datetime | None
    #: The history's hourly conditions, and its outputs as if the curves had been followed.
    history: Frame

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Revision) and self.identifier):
            return self is other
        return self.identifier == other.identifier

    def __hash__(self) -> int:
        return hash(self.identifier)

    @model_serializer(mode="wrap", when_used="json")
    def _serialise_fields(
        self, serialise: SerializerFunctionWrapHandler, info: SerializationInfo
    ) -> Any:
        """Outside an archive, as in a step's cache key, the identifier stands for the content."""
        return self.identifier if info.context is None else serialise(self)

    @property
    def targets(self) -> list[str]:
        return [name for name in self.outputs if self.tags[name].role == "target"]

    @property
    def worsening_signs(self) -> Array:
        """Per output: -1 if it is to be maximised, and otherwise 1."""
        return np.array([-1 if self.tags[name].goal == "maximise" else 1 for name in self.outputs])

    @property
    def issued_setpoints(self) -> list[str]:
        """The set-points that have an issued curve in any set."""
        is_issued = np.any([issued_set.is_issued for issued_set in self.sets], axis=0)
        return [self.setpoints[index] for index in np.flatnonzero(is_issued)]

    def to_frame(self) -> pd.DataFrame:
        """Return the values, with a row per set and breakpoint and a column per set-point."""
        frames = {
            each.name: pd.DataFrame(each.values, each.loads, list(self.setpoints))
            for each in self.sets
        }
        return pd.concat(frames, names=["Set", self.load_tag])


class RevisionList(Record):
    """How a project stores its revisions."""

    revisions: tuple[Revision, ...]
