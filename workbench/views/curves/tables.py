"""The curves and their gain, as tables."""

from functools import lru_cache

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_label, format_number
from workbench.curves.result import NEW_VALUE_OUTCOMES, BreakpointOutcome, CurveGain, CurveSet
from workbench.data.quantities.arithmetic import find_hourly_total
from workbench.project.snapshot import Snapshot
from workbench.project.steps.curves import CURVES
from workbench.views.blocks import Cell, Table
from workbench.views.curves.charts import rank_setpoints
from workbench.views.curves.messages import (
    EXCLUSION_LABELS,
    OUTCOME_LABELS,
    format_set_name,
    get_time_unit,
)
from workbench.views.optimise.recommendation import format_change_label


def build_annual_table(snapshot: Snapshot) -> Table:
    """Tabulate each output's mean change, and the sum of a rate's over a year's running hours."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    gain, hours = curves.gain, snapshot.recipe.curves.hours_per_year
    totals = {name: total for name in curves.outputs if (total := find_hourly_total(tags[name]))}
    rows: list[list[Cell]] = []
    for index, name in enumerate(curves.outputs):
        decimals = _choose_decimals(gain, index)
        sum_cells: list[Cell] = [None, ""] if totals else []
        if name in totals:
            factor, unit = totals[name]
            annual_sum = gain.change[index] * factor * hours
            sum_cells = [FixedPrecision(annual_sum, count_decimals(annual_sum, 2), True), unit]
        rows.append(
            [
                tags.format_label(name),
                FixedPrecision(gain.level[index], decimals),
                FixedPrecision(gain.level[index] + gain.change[index], decimals),
                *_build_change_cells(gain, index, decimals),
                FixedPrecision(curves.steadiness_change[index], decimals, signed=True),
                *sum_cells,
            ]
        )
    header = ["Output", "As run", "On curves", "Change", "90 % interval"]
    return Table(
        "The year's gain",
        [*header, "Steadiness", *["Year's sum", "Unit of sum"] * bool(totals)],
        rows,
        f"Means over the recorded rows, so each load counts by its {get_time_unit(curves)}. "
        "Steadiness is the part of the change that holding the present curves would give."
        + f" Flows and powers are summed over {format_number(hours)} running hours."
        * bool(totals),
    )


def build_load_table(snapshot: Snapshot) -> Table:
    """Tabulate the outcome, hours and target changes at each breakpoint."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    scale = snapshot.recipe.curves.hours_per_year / curves.hours
    has_set_column = _has_multiple_sets(snapshot)
    targets = [curves.outputs.index(name) for name in tags.targets]
    rows = [
        [
            *[format_set_name(snapshot, curve_set)] * has_set_column,
            _format_load(load),
            OUTCOME_LABELS[outcome],
            FixedPrecision(hours, 0),
            FixedPrecision(hours * scale, 0),
            *(
                cell
                for index in targets
                for cell in _build_change_cells(gain, index, _choose_decimals(curves.gain, index))
            ),
        ]
        for curve_set in curves.sets
        for load, hours, gain, outcome in zip(
            curve_set.loads, curve_set.hours, curve_set.gains, curve_set.outcomes, strict=True
        )
    ]
    change_headers = [
        title
        for name in tags.targets
        for title in (format_change_label(name, tags), "90 % interval")
    ]
    time_headers = [f"{get_time_unit(curves).capitalize()} of data", "Hours a year"]
    return Table(
        "Gain by load",
        [
            *["Set"] * has_set_column,
            tags.format_label(curves.load_tag),
            "Curves here",
            *time_headers,
            *change_headers,
        ],
        rows,
        "Changes from how the plant was run. Each row of the history is shared between the two "
        "breakpoints around it, so one that keeps its values still shows some change.",
    )


def build_set_table(snapshot: Snapshot, curve_set: CurveSet) -> Table:
    """Tabulate the new curves of `curve_set`, compactly enough for a page."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    rows: list[list[Cell]] = [
        [
            tags.format_label(curves.setpoints[index]),
            *(
                _format_setpoint(curve_set, index, value)
                for value in curve_set.recommended[:, index]
            ),
            FixedPrecision(100 * curve_set.gain_fractions[index], 0),
        ]
        for index in np.flatnonzero(curve_set.changed_mask).tolist()
    ]
    loads = [
        format_number(_format_load(load), tags[curves.load_tag].unit) for load in curve_set.loads
    ]
    return Table(
        "New curves" + f", {format_set_name(snapshot, curve_set)}" * _has_multiple_sets(snapshot),
        ["Set-point", *loads, "Share of gain (%)"],
        rows,
        f"Values at each {curves.load_tag}, joined by straight lines. "
        "Other set-points do not change.",
    )


def build_setpoints_table(snapshot: Snapshot, curve_set: CurveSet) -> Table:
    """List the set-points of `curve_set` in the order of `rank_setpoints`."""
    names = snapshot[CURVES].setpoints
    rows: list[list[Cell]] = [
        [
            names[index],
            FixedPrecision(100 * curve_set.gain_fractions[index], 0)
            if curve_set.changed_mask[index]
            else None,
        ]
        for index in rank_setpoints(curve_set)
    ]
    return Table("", ["Set-point", "Gain (%)"], rows)


def build_points_table(snapshot: Snapshot, curve_set: CurveSet, index: int) -> Table:
    """Tabulate the breakpoints of the set-point at `index`."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    values = ["New", "Present", "Change", get_time_unit(curves).capitalize(), "Note"]
    header = [format_label("Load", tags[curves.load_tag].unit), *values]
    return Table(
        tags.format_label(curves.setpoints[index]),
        header,
        _build_point_rows(snapshot, curve_set, index),
    )


def build_parameter_table(snapshot: Snapshot, *curve_sets: CurveSet) -> Table:
    """Tabulate every point of `curve_sets` (default: all), in function-generator order."""
    curves, tags = snapshot[CURVES], snapshot.recipe.tags
    rows = [
        [title, name, tags[name].unit, point, *cells]
        for curve_set in curve_sets or curves.sets
        for title in [format_set_name(snapshot, curve_set)]
        for index, name in enumerate(curves.setpoints)
        for point, cells in enumerate(_build_point_rows(snapshot, curve_set, index), 1)
    ]
    xy_headers = [f"X: {tags.format_label(curves.load_tag)}", "Y: new"]
    hours = get_time_unit(curves).capitalize()
    return Table(
        "Curve parameters",
        ["Set", "Set-point", "Unit", "Point", *xy_headers, "Present", "Change", hours, "Note"],
        rows,
    )


def _build_point_rows(snapshot: Snapshot, curve_set: CurveSet, index: int) -> list[list[Cell]]:
    name = snapshot[CURVES].setpoints[index]

    def describe_point(outcome: BreakpointOutcome, moved: bool) -> str:
        if name in curve_set.excluded:
            return f"Leave as run: {EXCLUSION_LABELS[curve_set.excluded[name]]}"
        if snapshot.recipe.tags[name].locked:
            return "Kept: locked"
        is_unchanged = outcome in NEW_VALUE_OUTCOMES and not moved
        return "No change" if is_unchanged else OUTCOME_LABELS[outcome]

    return [
        [
            _format_load(load),
            _format_setpoint(curve_set, index, new),
            _format_setpoint(curve_set, index, old),
            _format_setpoint(curve_set, index, new - old, signed=True),
            FixedPrecision(round(hours, 1), 0),
            describe_point(outcome, new != old),
        ]
        for load, new, old, hours, outcome in zip(
            curve_set.loads.tolist(),
            curve_set.recommended[:, index].tolist(),
            curve_set.present[:, index].tolist(),
            curve_set.hours.tolist(),
            curve_set.outcomes,
            strict=True,
        )
    ]


def _has_multiple_sets(snapshot: Snapshot) -> bool:
    return snapshot.recipe.curves.per != "plant"


@lru_cache(maxsize=4096)
def _count_exact_decimals(value: float) -> int:
    return len(f"{value:.10f}".rstrip("0").partition(".")[2])


def _format_load(load: float) -> FixedPrecision:
    return FixedPrecision(load, _count_exact_decimals(load))


def _format_setpoint(
    curve_set: CurveSet, index: int, value: float, signed: bool = False
) -> FixedPrecision:
    """Return `value` with every digit that was scored."""
    decimals = max(_count_exact_decimals(curve_set.steps[index]), _count_exact_decimals(value))
    return FixedPrecision(round(value, decimals), decimals, signed)


def _choose_decimals(gain: CurveGain, index: int) -> int:
    """Allow two significant figures of the standard error, and at most five of the level."""
    uncertainty = gain.standard_error[index] or gain.level[index] / 100
    return min(count_decimals(uncertainty, 2), count_decimals(gain.level[index], 5))


def _build_change_cells(gain: CurveGain, index: int, decimals: int) -> list[Cell]:
    change, low, high = (
        FixedPrecision(values[index], decimals, True)
        for values in (gain.change, gain.low, gain.high)
    )
    return [
        change,
        f"{format_number(low)} to {format_number(high)}" if gain.standard_error[index] else "",
    ]
