"""Freezes curves or a recommendation as a draft `Revision`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench import __version__
from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.curves import grouping
from workbench.curves.present import compute_interpolation_weights, fit_penalised_curves
from workbench.curves.recent_practice import find_practice_start
from workbench.curves.result import Curves
from workbench.data.cleaning import CleanedData
from workbench.data.derived.dependencies import sort_by_dependency
from workbench.data.derived.settings import DerivedTag
from workbench.data.equipment import OFF_FRACTION, is_on_off
from workbench.data.tags import Tag, Tags
from workbench.data.timeline import has_timestamps, to_seconds
from workbench.effects import Effects
from workbench.monitor.blocks import average_blocks, compute_changes, correct_to_curves
from workbench.monitor.cost_tables import build_cost_table
from workbench.monitor.revision import IssuedSet, Promise, Revision
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.options import Option
from workbench.stats.sampling import subsample_evenly

#: A set-point is on its curve within this fraction of its usual bias or, if more, of its step.
BIAS_TOLERANCE, STEP_TOLERANCE = 0.5, 0.6
#: The least usual bias, as a fraction of the set-point's standard deviation.
MIN_BIAS_FRACTION = 0.04
#: A recommendation covers the loads within this fraction of the load range of its point.
#: That range is at least this fraction of the point's load, since tests may share one load.
RECOMMENDATION_LOAD_FRACTION, MIN_LOAD_RANGE = 0.05, 0.4
#: Below this fraction of its lowest running load, the unit is off.
UNIT_OFF_FRACTION = 0.5
#: The recorded rows per set behind its usual biases, and behind its cost table.
MAX_FIT_ROWS, MAX_CALIBRATION_ROWS = 20_000, 600
#: Tags that read zero only when their equipment stops, and set-points that may read zero otherwise.
EQUIPMENT_QUANTITIES = ("burner fuel flow", "on/off")
NON_EQUIPMENT_QUANTITIES = ("position", "oxygen", "temperature", "pressure")


@dataclass(frozen=True)
class RevisionBuilder:
    """Builds drafts from one study's cleaned data and effects model."""

    cleaned: CleanedData
    effects: Effects
    tags: Tags
    derived: Mapping[str, DerivedTag]
    progress: Progress

    def freeze_curves(self, curves: Curves, state_names: Sequence[str] = ()) -> Revision:
        """Return a draft of `curves`. Sets per state are named from `state_names`."""
        if not curves.sets:
            raise WorkbenchError("There are no curves to issue or to monitor. Curves says why.")
        sets = []
        for curve_set, subprogress in self.progress.subprogress(0, 0.8).track_items(curves.sets):
            loads, rows = curve_set.loads, subsample_evenly(curve_set.rows, MAX_FIT_ROWS)
            inputs = self._get_inputs(rows)
            load = inputs[:, self.effects.inputs.index(curves.load_tag)]
            weights = compute_interpolation_weights(load, loads)
            fitted = fit_penalised_curves(weights, loads, inputs)
            residuals = (inputs - weights @ fitted)[:, self._condition_count :]
            sets.append(
                self._freeze_set(
                    inputs,
                    weights,
                    fitted[:, : self._condition_count],
                    residuals.std(0),
                    subprogress,
                    name=curve_set.format_name(state_names),
                    loads=loads,
                    values=curve_set.recommended,
                    previous_values=curve_set.present,
                    is_issued=~np.isin(curves.setpoints, list(curve_set.excluded)),
                    steps=curve_set.steps,
                    load_range=(min(loads[0], load.min()), max(loads[-1], load.max())),
                )
            )
        gain = curves.gain
        promise = np.array([gain.level, gain.change, gain.low, gain.high])
        return self._freeze_revision("curves", curves.load_tag, sets, promise, curves.first_row)

    def freeze_recommendation(
        self, option: Option, point: OperatingPoint, present_levels: Array
    ) -> Revision:
        """Return a draft of `option`, as short curves through `point` along the usual schedules."""
        effects, values, schedule = self.effects, self._values, self.effects.schedule
        inputs = self._get_inputs(self._usable_rows)
        present = np.array([point.values[name] for name in effects.inputs])
        load_tag = grouping.select_load_axis(values, self.tags) if effects.conditions else ""
        nominal, loads, load = present[None], np.zeros(1), np.zeros(len(inputs))
        if load_tag:
            load_index = effects.inputs.index(load_tag)
            load, width = inputs[:, load_index], RECOMMENDATION_LOAD_FRACTION
            load_range = max(
                grouping.compute_load_range(load), MIN_LOAD_RANGE * abs(present[load_index])
            )
            offsets = np.array([-width, 0, width]) * load_range
            loads = np.unique(present[load_index] + offsets)
            nominal = np.tile(present, (len(loads), 1))
            nominal[:, load_index] = loads
        slopes = schedule.predict_setpoints(nominal) - schedule.predict_setpoints(present[None])
        distances = np.abs(load - loads.mean())
        is_near = distances <= max(np.ptp(loads) / 2, np.quantile(distances, 0.02))
        steps = np.array([self.tags[name].step or 0 for name in effects.setpoints], float)
        is_locked = np.array([self.tags[name].locked for name in effects.setpoints])
        issued_set = self._freeze_set(
            inputs[is_near],
            compute_interpolation_weights(load[is_near], loads),
            nominal[:, : self._condition_count],
            schedule.residual_std,
            self.progress.subprogress(0, 0.8),
            equipment_inputs=present[None],
            name="Operating point",
            loads=loads,
            values=option.setpoints + slopes,
            previous_values=present[self._condition_count :] + slopes,
            is_issued=(schedule.residual_std > 0) & ~is_locked
            | (option.setpoints != present[self._condition_count :]),
            steps=steps,
            load_range=(loads[0], loads[-1]),
        )
        promise = np.array([present_levels, option.change, option.low, option.high])
        first_row = find_practice_start(values, self._usable_rows, effects, self.tags)
        return self._freeze_revision("recommendation", load_tag, [issued_set], promise, first_row)

    @property
    def _condition_count(self) -> int:
        return len(self.effects.conditions)

    @cached_property
    def _is_monitored(self) -> Array:
        """A mask of the outputs that are targets or have a limit."""
        outputs = [self.tags[name] for name in self.effects.outputs]
        return np.array([t.role == "target" or (t.min, t.max) != (None, None) for t in outputs])

    @cached_property
    def _monitored_effects(self) -> Effects:
        return self.effects.select_outputs(self._is_monitored)

    @cached_property
    def _values(self) -> pd.DataFrame:
        """The cleaned history or, with tests alone, inputs spread over the tested range."""
        effects, schedule = self.effects, self.effects.schedule
        if self.cleaned.values.reindex(columns=effects.inputs).notna().all(axis=1).any():
            return self.cleaned.values
        inputs = np.tile(schedule.mean, (MAX_CALIBRATION_ROWS, 1))
        scheduled, rng = schedule.predict_setpoints(inputs), np.random.default_rng(0)
        biases = rng.uniform(schedule.residual_low, schedule.residual_high, scheduled.shape)
        inputs[:, self._condition_count :] = scheduled + biases
        return pd.DataFrame(inputs, columns=effects.inputs)

    @cached_property
    def _usable_rows(self) -> Array:
        return np.flatnonzero(self._values[self.effects.inputs].notna().all(axis=1))

    def _get_inputs(self, rows: Array) -> Array:
        return self._values.iloc[rows][self.effects.inputs].to_numpy(float)

    @cached_property
    def _off_levels(self) -> dict[str, float]:
        """The inputs for which a reading near zero means stopped equipment, with that reading."""
        levels, inputs = {}, self._get_inputs(subsample_evenly(self._usable_rows, MAX_FIT_ROWS))
        for name, column in zip(self.effects.inputs, inputs.T, strict=True):
            tag, level = self.tags[name], OFF_FRACTION * np.quantile(column, 0.999)
            # A damper that is shut must count as a departure, and not be excused as a stop.
            is_damper = tag.unit == "%" and tag.quantity != "speed"
            is_always_running = (
                tag.role == "adjustable"
                and not (is_damper or tag.quantity in NON_EQUIPMENT_QUANTITIES)
                and np.quantile(column, 0.01) > 2 * level
            )
            if level > 0 and (
                tag.quantity in EQUIPMENT_QUANTITIES
                or is_always_running
                or is_on_off(column, 0.002)
            ):
                levels[name] = float(level)
        return levels

    def _freeze_set(
        self,
        inputs: Array,
        weights: Array,
        conditions: Array,
        residual_std: Array,
        progress: Progress,
        equipment_inputs: Array | None = None,
        **fields: Any,
    ) -> IssuedSet:
        """Complete the `IssuedSet` `fields` from the recorded `inputs` and their `weights`.

        `conditions` are per breakpoint. The set needs the equipment on or off that is so in every
        row of `equipment_inputs`, which default to `inputs`.
        """
        names = self.effects.inputs
        scale = self.effects.schedule.scale[self._condition_count :]
        biases = np.maximum(residual_std, MIN_BIAS_FRACTION * scale)
        statuses = inputs if equipment_inputs is None else equipment_inputs
        is_off = {
            name: statuses[:, names.index(name)] <= level
            for name, level in self._off_levels.items()
        }
        rows = subsample_evenly(np.arange(len(inputs)), MAX_CALIBRATION_ROWS)
        return IssuedSet(
            **fields,
            usual_biases=biases,
            tolerances=np.maximum(BIAS_TOLERANCE * biases, STEP_TOLERANCE * fields["steps"]),
            running=tuple(name for name, off in is_off.items() if not off.any()),
            stopped=tuple(name for name, off in is_off.items() if off.all()),
            cost_table=build_cost_table(
                self._monitored_effects,
                np.hstack([conditions, fields["values"]]),
                fields["previous_values"],
                biases,
                fields["is_issued"],
                inputs[rows],
                weights[rows],
                progress,
            ),
            baseline_excess=np.zeros((len(fields["loads"]), self._is_monitored.sum())),
        )

    def _freeze_revision(
        self, kind: Any, load_tag: str, sets: list[IssuedSet], promise: Array, first_row: int
    ) -> Revision:
        """`promise` is [level, change, low, high] by output; the baseline starts at `first_row`."""
        effects, values = self._monitored_effects, self._values
        names = [*effects.inputs, *effects.outputs]
        with_sources = sort_by_dependency(self.derived, names)
        tags = {
            name: Tag(**self.tags[name].model_dump(include={*Tag.model_fields}))
            for name in [*names, *with_sources]
        }
        tags |= {name: tags[name].changed(role="unused") for name in tags.keys() - names}
        scales = [
            (tag.role == "target") * tag.weight * (-1 if tag.goal == "maximise" else 1) / span
            for name, response in zip(effects.outputs, effects.responses, strict=True)
            for tag, span in [(tags[name], response.span or 1.0)]
        ]
        lowest_load = min(issued_set.load_range[0] for issued_set in sets)
        if load_tag:
            lowest_load = min(lowest_load, values[load_tag].quantile(grouping.TAIL_FRACTION))
        revision = Revision(
            kind=kind,
            release=__version__,
            load_tag=load_tag,
            conditions=effects.conditions,
            setpoints=effects.setpoints,
            outputs=effects.outputs,
            tags=Tags(tags),
            derived={name: self.derived[name] for name in with_sources if name in self.derived},
            lags={name: lag.minutes for name, lag in self.cleaned.lags.items() if name in names},
            objective_scales=np.array(scales),
            off_levels=self._off_levels,
            unit_off_load=UNIT_OFF_FRACTION * lowest_load if lowest_load > 0 else -np.inf,
            sets=tuple(sets),
            promises={
                name: Promise(**dict(zip(Promise.model_fields, column, strict=True)))
                for name, column in zip(effects.outputs, promise.T[self._is_monitored], strict=True)
            },
            baseline_start=None,
            baseline_end=None,
            history=pd.DataFrame(),
        )
        if not has_timestamps(values.index):
            return revision
        return _add_baseline(revision, values, first_row, self.progress.subprogress(0.8, 1))


def _add_baseline(
    revision: Revision, values: pd.DataFrame, first_row: int, progress: Progress
) -> Revision:
    """Return `revision` with the history in `values`, whose baseline starts at `first_row`."""
    blocks = average_blocks(values, revision, progress)
    changes = compute_changes(blocks, blocks.offsets, revision).sum(1)
    is_baseline = blocks.is_covered & (blocks.times >= to_seconds(values.index)[first_row])
    sets = []
    for index, issued_set in enumerate(revision.sets):
        rows = is_baseline & (blocks.set_indices == index)
        weights = issued_set.compute_weights(blocks.loads[rows]) * blocks.hours[rows, None]
        if (has_rows := weights.any(0)).any():
            means = (weights / weights.sum(0).clip(1e-300)).T @ changes[rows]
            filling = compute_interpolation_weights(issued_set.loads, issued_set.loads[has_rows])
            issued_set = issued_set.model_copy(
                update={"baseline_excess": filling @ means[has_rows]}
            )
        sets.append(issued_set)
    return revision.model_copy(
        update={
            "sets": tuple(sets),
            "baseline_start": values.index[first_row].to_pydatetime(),
            "baseline_end": values.index[-1].to_pydatetime(),
            "history": correct_to_curves(blocks, changes, revision),
        }
    )
