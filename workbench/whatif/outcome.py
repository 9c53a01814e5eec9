"""The predicted outcome of a what-if case, with its warnings and limit violations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.records import Array
from workbench.core.text import format_list, format_number
from workbench.effects import Prediction
from workbench.optimise.extrapolation import describe_extrapolation, flag_out_of_range
from workbench.whatif.case import WhatIfCase

#: At other conditions a kept total is known only from the schedules, to about this fraction.
SCHEDULED_TOTAL_TOLERANCE = 0.01


@dataclass(frozen=True)
class Outcome:
    """The prediction for one case, in the outputs' own units."""

    #: Per output: the level at the baseline and in the case, and the 90 % interval of the change.
    #: The interval is NaN after a move whose effect is unidentifiable, and so is the level far
    #: outside the history.
    present: Array
    level: Array
    low: Array
    high: Array
    #: Messages about violated limits and totals, and about the reliability of the prediction.
    violations: tuple[str, ...]
    caveats: tuple[str, ...]
    is_extrapolation: bool

    @property
    def change(self) -> Array:
        return self.level - self.present

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.caveats + self.violations

    @property
    def warning_summary(self) -> str:
        return " ".join([*truncate_warnings(self.caveats), *truncate_warnings(self.violations)])


def truncate_warnings(warnings: Sequence[str], max_count: int = 4) -> Sequence[str]:
    """Return at most `max_count` lines: the first `warnings`, then a count of the rest."""
    if len(warnings) <= max_count:
        return warnings
    return [*warnings[: max_count - 1], f"There are {len(warnings) - max_count + 1} more."]


def predict_outcome(case: WhatIfCase, ignored: Sequence[str] = ()) -> Outcome:
    """Predict the outputs of `case` and their changes from its baseline.

    `ignored` lists tags that the scenario sets but that are not model inputs.
    """
    prediction = case.effects.predict(case.baseline, case.inputs[None])
    has_moves = case.is_changed.any()
    present = prediction.level[0] - prediction.change[0] * has_moves
    extrapolation = describe_extrapolation(case.effects, case.inputs)
    unknown = list(_check_identifiability(case))
    if ignored:
        unknown.append(
            f"The figures leave out {format_list(ignored)}: only conditions and set-points can be "
            "changed."
        )
    if out_of_range := _find_out_of_range_inputs(case):
        unknown.append(
            f"There is no prediction so far outside the history of {format_list(out_of_range)}."
        )
        prediction = Prediction(*np.full((5, 1, len(case.effects.outputs)), np.nan))
    low, high = (
        bound[0] * (np.nan if unknown else has_moves) for bound in (prediction.low, prediction.high)
    )
    return Outcome(
        present=present,
        level=prediction.level[0],
        low=low,
        high=high,
        violations=(
            *_check_ranges(case, prediction),
            *_check_moves(case),
            *_check_steps(case),
            *_check_totals(case),
        ),
        caveats=(
            *filter(None, [extrapolation]),
            *unknown,
            *_check_margins(case, prediction),
            *_check_significance(case),
        ),
        is_extrapolation=bool(extrapolation),
    )


def _find_out_of_range_inputs(case: WhatIfCase) -> list[str]:
    """Far outside the history, a set-point's curve diverges and the model clips a condition."""
    schedule, x = case.effects.schedule, case.inputs
    extent = schedule.input_max - schedule.input_min
    is_clipped = case.differs_from(
        schedule.standardise(x[None])[0] * schedule.scale + schedule.mean
    )
    out_of_range = is_clipped | flag_out_of_range(case.effects, x, extent)
    return [case.input_names[index] for index in np.flatnonzero(out_of_range) if extent[index]]


def _check_ranges(case: WhatIfCase, prediction: Prediction) -> Iterator[str]:
    running = np.flatnonzero(~case.is_off[case.condition_count :]) + case.condition_count
    names = [*case.effects.outputs, *(case.input_names[index] for index in running)]
    for name, value in zip(names, [*prediction.level[0], *case.inputs[running]], strict=True):
        tag = case.tags[name]
        for side, limit, sign in (
            ("below its minimum", tag.min, -1),
            ("above its maximum", tag.max, 1),
        ):
            if limit is not None and sign * (value - limit) > 1e-9:
                yield (
                    f"{name} is {format_number(value, tag.unit)}, {side} of "
                    f"{_format_limit(limit, tag.unit)}."
                )


def _check_moves(case: WhatIfCase) -> Iterator[str]:
    """Staying at the baseline or following the schedule does not count as a move."""
    for index in np.flatnonzero(case.is_changed & case.is_overridden):
        name, tag = case.input_names[index], case.tags[case.input_names[index]]
        move = min(
            abs(case.inputs[index] - origin[index])
            for origin in (case.baseline, case.scheduled_inputs)
        )
        if tag.locked:
            yield f"{name} is moved, but is locked."
        elif tag.max_move is not None and move > tag.max_move * (1 + 1e-6):
            yield (
                f"{name} moves by {format_number(move, tag.unit, 3)}, more than its maximum "
                f"move of {_format_limit(tag.max_move, tag.unit)}."
            )


def _check_steps(case: WhatIfCase) -> Iterator[str]:
    """An on/off or whole-number set-point has no fractions. A finer step is only a rounding."""
    for index in np.flatnonzero(case.is_changed & case.is_overridden):
        name, value = case.input_names[index], case.inputs[index]
        tag = case.tags[name]
        if tag.quantity in ("on/off", "count") and abs(value - round(value)) > 1e-9:
            yield f"{name} is {format_number(value, tag.unit)}, but takes only whole numbers."


def _check_totals(case: WhatIfCase) -> Iterator[str]:
    conditions_changed = case.is_changed[: case.condition_count].any()
    tolerance = SCHEDULED_TOTAL_TOLERANCE if conditions_changed else 1e-6
    source = "that these conditions call for" if conditions_changed else "that is to be kept"
    for names, group in zip(case.totals, case.total_masks, strict=True):
        required, unit = case.scheduled_inputs[group].sum(), case.tags[names[0]].unit
        if abs(excess := case.inputs[group].sum() - required) > tolerance * abs(required) + 1e-9:
            yield (
                f"The total of {format_list(names, 3)} is {format_number(abs(excess), unit, 3)} "
                f"{'above' if excess > 0 else 'below'} the {format_number(required, unit)} "
                f"{source}."
            )


def _check_margins(case: WhatIfCase, prediction: Prediction) -> Iterator[str]:
    """Report limits that are predicted to hold, but not by the margin that advice requires."""
    for index, name in enumerate(case.effects.outputs):
        tag, level = case.tags[name], prediction.level[0, index]
        if tag.max is not None and level <= tag.max < prediction.level_upper[0, index]:
            yield f"{name} could pass its maximum of {_format_limit(tag.max, tag.unit)}."
        if tag.min is not None and level >= tag.min > prediction.level_lower[0, index]:
            yield f"{name} could fall below its minimum of {_format_limit(tag.min, tag.unit)}."


def _check_significance(case: WhatIfCase) -> Iterator[str]:
    effects = case.effects
    names = [
        name
        for name, response in zip(effects.outputs, effects.responses, strict=True)
        if not response.is_significant
    ]
    if names and case.is_overridden.any():
        yield (
            f"The history shows no effect of the set-points on {format_list(names)}, which "
            "does not rule one out."
        )


def _check_identifiability(case: WhatIfCase) -> Iterator[str]:
    """Collinear set-points may move, provided that they keep their recorded relation."""
    schedule, setpoints = case.effects.schedule, slice(case.condition_count, None)
    moved = case.is_overridden[setpoints]
    is_violated = (
        np.abs(schedule.constraint_matrix @ (case.inputs - case.scheduled_inputs)[setpoints])
        > schedule.constraint_tolerance + 1e-9
    )
    unknown = moved & (
        (schedule.residual_std == 0) | schedule.constraint_matrix[is_violated].any(0)
    )
    unknown = np.append(case.is_changed[: case.condition_count], unknown)
    for effect in dict.fromkeys(case.unidentifiable.values()):
        if names := [name for name in effect.setpoints if unknown[case.input_names.index(name)]]:
            reason = effect.reason[0].lower() + effect.reason[1:]
            others = f"{format_list(effect.setpoints)}: " if len(effect.setpoints) > 1 else ""
            yield (
                f"The effect of moving {format_list(names)} is unknown ({others}{reason}). It is "
                "untested, so any change shown is only an association."
            )


def _format_limit(limit: float, unit: str) -> str:
    return f"{limit:.10g} {unit}".strip()
