"""Converts every kind of recommendation to one form: its change in each output."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from workbench.burners.expected_saving import Saving
from workbench.core.records import Array, Record
from workbench.core.text import format_list, format_number
from workbench.curves.result import CurveGain, Curves, pool_gains
from workbench.data.tags import Tags
from workbench.economics.settings import Source
from workbench.effects import Effects
from workbench.optimise.assessment import classify_change
from workbench.optimise.operating_point import OperatingPoint
from workbench.optimise.optimisation import Optimisation
from workbench.optimise.verdict import describe_refusal
from workbench.trial.result import Trial
from workbench.whatif.case import WhatIfCase
from workbench.whatif.outcome import predict_outcome, truncate_warnings
from workbench.whatif.scenarios import Scenarios

SINGLE_POINT_WARNING = (
    "This gain was found at one operating point{}, and is extrapolated here to a whole year. "
    "At other loads it may be smaller, or a loss. The set-point curves cover all loads."
)


class OutputChange(Record):
    """One output's change and interval. Unknown values are NaN."""

    #: Without the recommendation.
    level: float
    change: float
    low: float
    high: float


class Gain(Record):
    """What one recommendation does to each output and set-point."""

    source: Source
    #: A scenario's name.
    name: str = ""
    #: By tag. Set-points are included, since one such as a reagent flow may have a price.
    changes: dict[str, OutputChange] = {}
    #: Of the intervals, in per cent.
    confidence: float = 90.0
    warnings: tuple[str, ...] = ()
    #: Why it should not be acted on, and so has no value.
    refusal: str = ""
    #: For a gain over many loads: the load tag, and the changes with each hour weighted by it.
    load_tag: str = ""
    load_weighted_changes: dict[str, OutputChange] = {}
    #: For burner guidance, whose one change is of its own heat rate: that unit, and the mean MW.
    rate_unit: str = ""
    power: float | None = None

    def find_improved_targets(self, tags: Tags) -> list[str]:
        """Return the targets of `tags` whose whole interval lies in the direction of their goal."""
        return [
            name
            for name, change in self.changes.items()
            if classify_change(tags[name], change.low, change.high) == "better"
        ]


class Gains(Record):
    gains: tuple[Gain, ...]


def convert_recommendation(
    optimisation: Optimisation, effects: Effects, point: OperatingPoint
) -> Gain:
    """Return the gain of the best option of `optimisation`, at `point`."""
    best = optimisation.options[0]
    if not best.status.is_actionable:
        return Gain(source="optimise", refusal=describe_refusal(best.status))
    warnings = (
        [SINGLE_POINT_WARNING.format(f" ({point.row_label})"), best.extrapolation_warning]
        if best.change.any()
        else []
    )
    present = np.array([point.values[name] for name in effects.setpoints])
    return Gain(
        source="optimise",
        changes=_build_changes(
            effects.outputs, optimisation.present_levels, best.change, best.low, best.high
        )
        | _build_moves(effects.setpoints, present, best.setpoints),
        warnings=tuple(filter(None, warnings)),
    )


def convert_curves(curves: Curves) -> Gain:
    """Return the gain of `curves`, weighted by hours and also by load."""

    def convert_gain(gain: CurveGain) -> dict[str, OutputChange]:
        return _build_changes(curves.outputs, gain.level, gain.change, gain.low, gain.high)

    before, after = np.zeros((2, len(curves.setpoints)))
    for curve_set in curves.sets:
        before += curve_set.hours @ curve_set.present / curves.hours
        after += curve_set.hours @ curve_set.recommended / curves.hours
    moves = _build_moves(curves.setpoints, before, after)
    gain = Gain(source="curves", changes=convert_gain(curves.gain) | moves)
    if not curves.sets or min(curve_set.loads.min() for curve_set in curves.sets) < 0:
        return gain
    # Hours that no set covers count as no change, at the mean load.
    covered = curves.covered_fraction
    weights = np.concatenate([curve_set.hours * curve_set.loads for curve_set in curves.sets])
    breakpoint_gains = [
        breakpoint_gain for curve_set in curves.sets for breakpoint_gain in curve_set.gains
    ]
    mean = pool_gains(breakpoint_gains, covered * weights / weights.sum())
    mean = mean.model_copy(update={"level": mean.level / covered})
    return gain.model_copy(
        update={"load_tag": curves.load_tag, "load_weighted_changes": convert_gain(mean)}
    )


def convert_scenarios(
    scenarios: Scenarios, effects: Effects, point: OperatingPoint, tags: Tags
) -> Iterator[Gain]:
    """Yield the gain of each of `scenarios`, excluding the effect of any changed condition.

    A scenario that takes an output past its limit in `tags` is refused.
    """
    present = WhatIfCase.from_operating_point(effects, point, tags)
    for name, scenario in scenarios.resolved.items():
        case = scenario.to_case(present)
        warnings = [SINGLE_POINT_WARNING.format("")]
        # Burning less at a lower load is no saving, so both sides get the same conditions.
        if moved := [
            case.input_names[index]
            for index in np.flatnonzero(case.is_changed[: case.condition_count])
        ]:
            case = replace(case, baseline=case.scheduled_inputs)
            warnings.append(
                f"The change in {format_list(moved)} is not counted as a saving. Only the "
                "set-points are valued, against their scheduled values at those conditions."
            )
        prediction = predict_outcome(case, scenario.ignored)
        change = prediction.change * case.is_changed.any()
        before, after = (inputs[case.condition_count :] for inputs in (case.baseline, case.inputs))
        yield Gain(
            source="scenario",
            name=name,
            changes=_build_changes(
                effects.outputs, prediction.present, change, prediction.low, prediction.high
            )
            | _build_moves(effects.setpoints, before, after),
            warnings=(*warnings, *truncate_warnings(prediction.caveats, 2)),
            refusal=" ".join(truncate_warnings(prediction.violations, 2)),
        )


def convert_trial(trial: Trial, confidence: float) -> Gain:
    """Return the gain measured in `trial`, whose intervals are at `confidence` per cent."""
    after, moves = (
        np.array([getattr(change, field) for change in trial.setpoint_changes.values()])
        for field in ("after", "change")
    )
    return Gain(
        source="trial",
        changes={
            name: OutputChange(
                level=change.after - change.change,
                change=change.change,
                low=change.low,
                high=change.high,
            )
            for name, change in trial.changes.items()
            if not change.warning
        }
        | _build_moves(list(trial.setpoint_changes), after - moves, after),
        confidence=confidence,
        warnings=(
            "The year's figures take the loads and fuel of the trial as typical of the year.",
        ),
    )


def convert_burner_saving(saving: Saving, rate_unit: str) -> Gain:
    """Return the fall in gross heat rate, in `rate_unit`, that the burner `saving` predicts."""
    change = OutputChange(
        level=saving.heat_rate,
        change=-saving.reduction,
        low=-saving.reduction_high,
        high=-saving.reduction_low,
    )
    days = format_number(saving.days, digits=2)
    return Gain(
        source="burners",
        changes={"Gross heat rate": change},
        warnings=(f"The year's figures take the {days} days replayed as typical of the year.",),
        rate_unit=rate_unit,
        power=saving.output,
    )


def _build_moves(names: Sequence[str], before: Array, after: Array) -> dict[str, OutputChange]:
    """Return the changes of the set-points `names`, which are certain."""
    return _build_changes(names, before, *[after - before] * 3)


def _build_changes(names: Sequence[str], *columns: Array) -> dict[str, OutputChange]:
    return {
        name: OutputChange(level=level, change=change, low=low, high=high)
        for name, level, change, low, high in zip(names, *columns, strict=True)
    }
