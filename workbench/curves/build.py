"""Builds the curve sets from cleaned data and the effects model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import limit_blas_threads
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_number
from workbench.curves import exclusions, grouping, present
from workbench.curves.breakpoint import BreakpointSolver
from workbench.curves.postprocessing import CurveOptimiser
from workbench.curves.recent_practice import carry_back_practice, find_practice_start
from workbench.curves.result import CurveGain, Curves, CurveSet, ExclusionReason, pool_gains
from workbench.curves.scoring import ScoringSample, select_scoring_rows
from workbench.curves.settings import CurveSettings
from workbench.data.cleaning import CleanedData
from workbench.data.tags import Tags
from workbench.data.timeline import compute_sampling_interval, has_timestamps
from workbench.effects import Effects
from workbench.effects.campaign.coverage import group_by_load
from workbench.optimise.problem import build_problem
from workbench.optimise.settings import OptimiseSettings
from workbench.optimise.slips import check_setpoint_limits
from workbench.states.result import States

#: The present curves are fitted to at most this many rows, evenly spaced in time.
MAX_FIT_ROWS = 30_000


@limit_blas_threads()
def build_curves(
    cleaned: CleanedData,
    effects: Effects,
    tags: Tags,
    settings: CurveSettings,
    advice: OptimiseSettings,
    states: States | None = None,
    progress: Progress = SILENT,
) -> Curves:
    """Optimise a piecewise-linear curve against load for each set-point of `effects`.

    `advice` supplies the totals to preserve, the move cap and the risk aversion.
    `states` is required only if `settings.per` is "state".
    """
    if not tags.conditions:
        raise WorkbenchError(
            'Curves: no tag is a condition. Give the load tag the role "condition".'
        )
    check_setpoint_limits(effects, tags)
    values = cleaned.values
    load_tag = settings.load or grouping.select_load_axis(values, tags)
    columns = [values[tag].to_numpy() for tag in effects.inputs]
    usable_rows = np.flatnonzero(np.logical_and.reduce([np.isfinite(column) for column in columns]))
    load, is_time_series = values[load_tag].to_numpy(), has_timestamps(values.index)
    if settings.breakpoints:
        _check_breakpoints(np.array(settings.breakpoints), load[usable_rows], load_tag)
    row_hours = compute_sampling_interval(values.index) / 3600 if is_time_series else 1.0
    if effects.test_count and not effects.is_time_series:
        settings = _adapt_to_tests(settings, values[tags.inputs].iloc[usable_rows], load_tag, tags)
        row_hours = 1.0
    first_row = find_practice_start(values, usable_rows, effects, tags)
    builder = _CurveSetBuilder(
        columns, load, usable_rows, first_row, row_hours, effects, tags, settings, advice
    )
    spacing = grouping.choose_spacing(load[usable_rows])
    groups = [
        group
        for group in grouping.group_rows(values, usable_rows, tags, settings, states)
        if spacing and len(group.rows) > 1
        if settings.per == "plant" or len(group.rows) * row_hours >= settings.least_hours
    ]
    candidates = (
        builder.build_set(group, spacing, subprogress)
        for group, subprogress in progress.track_items(groups)
    )
    sets, hours = tuple(filter(None, candidates)), len(usable_rows) * row_hours
    return Curves(
        load_tag=load_tag,
        setpoints=effects.setpoints,
        outputs=effects.outputs,
        sets=sets,
        has_timestamps=is_time_series,
        hours=hours,
        gain=builder.compute_overall_gain(sets, hours, progress),
        first_row=first_row,
    )


def _adapt_to_tests(
    settings: CurveSettings, inputs: pd.DataFrame, load_tag: str, tags: Tags
) -> CurveSettings:
    """A log of tests has a breakpoint at each load tested, unless `settings` names others.

    The model's uncertainty, and not a count of hours, then decides whether a breakpoint moves.
    """
    groups = group_by_load(inputs.to_numpy(), tags)
    loads = sorted({float(f"{inputs[load_tag][group].median():.3g}") for group in groups})
    is_blocked = 1 < len(loads) <= grouping.MAX_SEGMENTS + 1
    return settings.changed(breakpoints=settings.breakpoints or loads * is_blocked, least_hours=0)


def _check_breakpoints(breakpoints: Array, load: Array, load_tag: str) -> None:
    if np.mean((load >= breakpoints[0]) & (load <= breakpoints[-1])) == 0:
        first, last, low, high = map(format_number, (*breakpoints[[0, -1]], load.min(), load.max()))
        raise WorkbenchError(
            f'Curves: the breakpoints run from {first} to {last}, but "{load_tag}" was only '
            f"between {low} and {high}. Type breakpoints in that range, or leave them empty."
        )


@dataclass(frozen=True)
class _CurveSetBuilder:
    #: The cleaned inputs, the load, and the indices of the rows that have every input.
    columns: list[Array]
    load: Array
    usable_rows: Array
    #: The first row under present practice.
    first_row: int
    row_hours: float
    effects: Effects
    tags: Tags
    settings: CurveSettings
    optimise_settings: OptimiseSettings

    def get_inputs(self, rows: Array) -> Array:
        """Return the inputs at the indices `rows`, as (rows, inputs)."""
        return np.column_stack([column[rows] for column in self.columns])

    def build_set(
        self, group: grouping.RowGroup, spacing: float, progress: Progress
    ) -> CurveSet | None:
        """Return the curves for `group`, or None if its breakpoints cover fewer than two rows."""
        effects, settings = self.effects, self.settings
        condition_count = len(effects.conditions)
        breakpoints = np.array(
            settings.breakpoints or grouping.choose_breakpoints(self.load[group.rows], spacing)
        )
        rows = group.rows[grouping.flag_covered_rows(self.load[group.rows], breakpoints, spacing)]
        if len(rows) < 2:
            return None
        rows = exclusions.drop_rare_status_rows(self.columns[condition_count:], rows, effects)
        weights = present.compute_interpolation_weights(self.load[rows], breakpoints)
        hours, stride = weights.sum(0) * self.row_hours, len(rows) // MAX_FIT_ROWS + 1
        inputs, weights = self.get_inputs(rows[::stride]), weights[::stride]
        nominal_inputs, steps, excluded = self._fit_present_curves(inputs, weights, breakpoints)
        on_curve = ~np.isin(effects.setpoints, list(excluded))
        if self.first_row:
            columns = condition_count + np.flatnonzero(on_curve)
            inputs[:, columns] = carry_back_practice(
                inputs[:, columns],
                self.load[rows[::stride]],
                weights @ nominal_inputs[:, columns],
                rows[::stride] >= self.first_row,
            )
            nominal_inputs, *_ = self._fit_present_curves(inputs, weights, breakpoints, excluded)

        sample_indices, counts = select_scoring_rows(inputs[:, :condition_count], weights)
        scoring_sample = ScoringSample(
            effects, inputs[sample_indices], weights[sample_indices], counts, on_curve, progress
        )
        solvers = self._create_solvers(nominal_inputs, steps, list(excluded), progress)
        optimiser = CurveOptimiser(
            solvers,
            breakpoints,
            hours,
            scoring_sample,
            grouping.compute_load_range(self.load[self.usable_rows]),
            settings.smoothing,
        )
        has_enough_data = (hours >= settings.least_hours) & weights.any(0)
        optimiser.solve_breakpoints(
            has_enough_data, self.optimise_settings.most_moves, progress.subprogress(0, 0.8)
        )
        curves, on_curves = optimiser.finalise_curves()
        nearby_levels = np.where(
            (scoring_sample.weights >= 0.5)[:, :, None], on_curves.levels[:, None], np.nan
        )
        on_fallback = optimiser.fallback_prediction
        if (curves == optimiser.present_curves).all():
            # Operation is unchanged, so no gain is claimed.
            on_curves = on_fallback = scoring_sample.as_run
        return CurveSet(
            state=group.state,
            mills_off=group.mills_off,
            loads=breakpoints,
            hours=hours,
            outcomes=tuple(solver.final_outcome for solver in solvers),
            gains=on_curves.compute_gains(scoring_sample.as_run),
            present=optimiser.present_curves,
            recommended=curves + 0,
            steps=steps,
            excluded=excluded,
            gain_fractions=optimiser.compute_gain_fractions(curves),
            steadiness_change=pool_gains(
                on_fallback.compute_gains(scoring_sample.as_run), hours / hours.sum()
            ).change,
            lowest=np.fmin.reduce(nearby_levels),
            highest=np.fmax.reduce(nearby_levels),
            rows=rows.astype(np.int32),
        )

    def compute_overall_gain(
        self, sets: tuple[CurveSet, ...], hours: float, progress: Progress
    ) -> CurveGain:
        """Return the mean gain over all `hours`, including those that none of `sets` covers."""
        rows = self.usable_rows[self.usable_rows >= self.first_row]
        inputs = self.get_inputs(rows[:: len(rows) // 2000 + 1])
        ones = np.ones(len(inputs))
        as_run = ScoringSample(
            self.effects, inputs, ones[:, None], ones, np.zeros(0), progress
        ).as_run
        gains = [
            *as_run.compute_gains(as_run),
            *(gain for curve_set in sets for gain in curve_set.gains),
        ]
        weights = np.concatenate([[0], *(curve_set.hours for curve_set in sets)]) / hours
        return pool_gains(gains, weights).model_copy(update={"level": gains[0].level})

    def _fit_present_curves(
        self,
        inputs: Array,
        weights: Array,
        breakpoints: Array,
        excluded: dict[str, ExclusionReason] | None = None,
    ) -> tuple[Array, Array, dict[str, ExclusionReason]]:
        """Return the nominal inputs per breakpoint, the step sizes and the excluded set-points.

        Those are found from `inputs`, unless `excluded` gives them.
        """
        effects, totals = self.effects, self.optimise_settings.keep_total
        constraint_matrix = present.build_constraint_matrix(effects, totals)
        condition_count = len(effects.conditions)
        conditions = present.fit_penalised_curves(weights, breakpoints, inputs[:, :condition_count])
        curves = present.fit_present_curves(
            weights, breakpoints, inputs[:, condition_count:], constraint_matrix
        )
        if excluded is None:
            residuals = inputs - weights @ np.hstack([conditions, curves])
            excluded = exclusions.find_excluded_setpoints(
                inputs, residuals, effects, self.tags, constraint_matrix
            )
        steps = present.choose_step_sizes(effects, self.tags, list(excluded))
        members = [
            np.flatnonzero(np.isin(effects.setpoints, [*{*total} - {*excluded}]))
            for total in totals
        ]
        return (
            np.hstack([conditions, present.round_to_steps(curves, steps, members)]),
            steps,
            excluded,
        )

    def _create_solvers(
        self, nominal_inputs: Array, steps: Array, excluded: list[str], progress: Progress
    ) -> list[BreakpointSolver]:
        tags, effects = self.tags.changed(*excluded, locked=True), self.effects
        for name, step in zip(effects.setpoints, steps, strict=True):
            tags = tags.changed(name, step=step)
        outputs = [tags[name] for name in effects.outputs]
        is_relevant = [
            tag.role == "target" or (tag.min, tag.max) != (None, None) for tag in outputs
        ]
        effects = effects.select_outputs(np.array(is_relevant))
        return [
            BreakpointSolver(build_problem(row, effects, tags, self.optimise_settings), progress)
            for row in nominal_inputs
        ]
