"""Messages, tables and charts of the trial check."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from workbench.core.text import FixedPrecision, count_decimals, format_list, format_number
from workbench.data.tags import Tag
from workbench.data.timeline import has_timestamps, to_seconds
from workbench.optimise.assessment import classify_change
from workbench.project.snapshot import Snapshot
from workbench.project.steps.trial import TRIAL
from workbench.trial.result import AFTER, BEFORE, OUTSIDE, OutputChange
from workbench.trial.settings import TrialSettings
from workbench.trial.weaknesses import Weakness, find_weaknesses
from workbench.views.blocks import Block, Cell, ChartGrid, Heading, Table, Text
from workbench.views.charts import (
    GREY,
    Axis,
    Chart,
    Line,
    Mark,
    Points,
    Spans,
    build_index_axis,
    build_trend_line,
)
from workbench.views.optimise.recommendation import get_change_unit

SIDE_STYLES: dict[int, tuple[str, int | str]] = {BEFORE: ("Before", 0), AFTER: ("After", 1)}
MAX_CHARTS, MAX_SETPOINT_ROWS = 4, 20
WEAKNESS_MESSAGES: dict[Weakness, str] = {
    "poor overlap": (
        "The periods hardly overlap in {conditions}. The correction for that rests on a fitted "
        "curve, and the intervals are widened for it."
    ),
    "no conditions": (
        "No tag is a condition, so nothing is corrected for load. Give load that role."
    ),
    "no set-point change": "No set-point clearly differed between the periods. Check their dates.",
    "unknown drift": (
        "There is little history outside the periods to show how the plant drifts by itself. "
        "Add earlier weeks, or switch back and forth, before relying on the result."
    ),
}


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the section's blocks, or nothing if `snapshot` has no current trial result."""
    if not snapshot.has_result(TRIAL):
        return
    trial = snapshot[TRIAL]
    yield Heading("Trial check")
    yield Text(summarise_trial(snapshot))
    before, after = snapshot.recipe.trial.before, snapshot.recipe.trial.after
    yield Text(
        f"Before: {format_list(map(str, before), 4)}. After: {format_list(map(str, after), 4)}."
    )
    yield from (Text(text, notice=True) for text in list_warnings(snapshot))
    yield build_changes_table(snapshot)
    charted_outputs = [name for name, change in trial.changes.items() if len(change.times)]
    if charted_outputs:
        yield ChartGrid(
            [build_adjusted_chart(snapshot, name) for name in charted_outputs[:MAX_CHARTS]]
        )
    if trial.changed_setpoints:
        yield build_setpoints_table(snapshot, MAX_SETPOINT_ROWS)
    if trial.conditions:
        yield build_conditions_table(snapshot)


def summarise_trial(snapshot: Snapshot) -> str:
    """State the change in each target, and in each response that changed significantly."""
    tags, changes = snapshot.recipe.tags, snapshot[TRIAL].changes
    # Responses are named only where they changed.
    names = [name for name in changes if name in tags.targets or changes[name].is_significant]
    sentences = [
        _describe_change(name, tags[name], changes[name]) for name in (names or list(changes))[:4]
    ]
    return f"At equal conditions, {'; '.join(sentences)}."


def list_warnings(snapshot: Snapshot) -> list[str]:
    """Return a message for each weakness in the trial's design."""
    trial = snapshot[TRIAL]
    conditions = format_list(trial.poorly_overlapping_conditions)
    return [
        WEAKNESS_MESSAGES[weakness].format(conditions=conditions)
        for weakness in find_weaknesses(trial, snapshot.recipe.trial)
    ]


def build_changes_table(snapshot: Snapshot) -> Table:
    """Tabulate each output's measured means, adjusted change and confidence interval."""
    tags = snapshot.recipe.tags
    rows: list[list[Cell]] = []
    for name, change in snapshot[TRIAL].changes.items():
        decimals = _choose_decimals(change)
        cells = [FixedPrecision(value, decimals) for value in (change.before, change.after)]
        cells += [
            FixedPrecision(value, decimals, signed=True)
            for value in (change.change, change.low, change.high)
        ]
        rows.append(
            [
                tags.format_label(name),
                _label_change(tags[name], change),
                *cells,
                change.rows_before,
                change.rows_after,
            ]
        )
    return Table(
        "Trial: change at equal conditions",
        ["Tag", "Finding", "Before", "After", "Change", "From", "To", "Rows before", "Rows after"],
        rows,
        f"Before and After are as measured. From and To are the change's "
        f"{snapshot.recipe.trial.confidence:g} % interval, which allows for the plant's own drift.",
    )


def build_setpoints_table(snapshot: Snapshot, max_rows: int | None = None) -> Table:
    """Tabulate set-point changes by effect size: all, or up to `max_rows` significant ones."""
    moves = sorted(snapshot[TRIAL].setpoint_changes.items(), key=lambda item: -item[1].effect_size)
    changed_count = len(snapshot[TRIAL].changed_setpoints)
    rows: list[list[Cell]] = []
    for name, move in moves[: min(max_rows, changed_count) if max_rows else None]:
        decimals = count_decimals(max(abs(move.before), abs(move.after)), 3)
        cells = [FixedPrecision(move.before, decimals), FixedPrecision(move.after, decimals)]
        cells.append(FixedPrecision(move.change, decimals, signed=True))
        rows.append(
            [
                snapshot.recipe.tags.format_label(name),
                "Yes" if move.is_significant else "No",
                *cells,
            ]
        )
    return Table(
        "Trial: set-points",
        ["Set-point", "Differed", "Before", "After", "Change at equal conditions"],
        rows,
        f"{changed_count} of {len(moves)} changed by more than their standard deviation within "
        "the periods. The clearest come first.",
    )


def build_conditions_table(snapshot: Snapshot) -> Table:
    """Tabulate each condition's means and overlap."""
    rows: list[list[Cell]] = [
        [
            snapshot.recipe.tags.format_label(name),
            condition.before,
            condition.after,
            FixedPrecision(100 * condition.overlap, 0),
        ]
        for name, condition in snapshot[TRIAL].conditions.items()
    ]
    note = "Overlap is the fraction of one side's rows that lie within the other's range."
    return Table("Trial: conditions", ["Condition", "Before", "After", "Overlap (%)"], rows, note)


def build_periods_chart(column: pd.Series, label: str, settings: TrialSettings) -> Chart:
    """Chart the trend of `column`, with the periods of `settings` shaded."""
    axis, x = build_index_axis(column.index)
    marks: list[Mark] = [build_trend_line(x, column.to_numpy(), colour=GREY)]
    for periods, (name, colour) in zip(
        (settings.before, settings.after), SIDE_STYLES.values(), strict=True
    ):
        drawable = [period for period in periods if isinstance(period.start, int) != axis.is_time]
        spans = [tuple(to_seconds(pd.Index([period.start, period.end]))) for period in drawable]
        marks.append(Spans(spans, label=name, colour=colour))
    return Chart("", axis, Axis(label), marks)


def build_adjusted_chart(snapshot: Snapshot, name: str) -> Chart:
    """Chart the block averages of output `name`, adjusted to equal conditions."""
    change = snapshot[TRIAL].changes[name]
    is_time_series = has_timestamps(snapshot.data.values.index)
    x = change.times + (not is_time_series)
    marks: list[Mark] = []
    for side in (OUTSIDE, BEFORE, AFTER):
        label, colour = SIDE_STYLES.get(side, ("History", GREY))
        if (on_side := change.sides == side).any():
            marks.append(
                Points(x[on_side], change.adjusted_averages[on_side], label=label, colour=colour)
            )
            if side != OUTSIDE:
                level = np.full(2, change.after - change.change * (side == BEFORE))
                marks.append(Line(x[on_side][[0, -1]], level, colour=colour, width=2))
    axis = Axis("Time" if is_time_series else "Row", is_time=is_time_series)
    return Chart(
        f"{name} at equal conditions", axis, Axis(snapshot.recipe.tags.format_label(name)), marks
    )


def _choose_decimals(change: OutputChange) -> int:
    return count_decimals(max(change.high - change.low, abs(change.before) / 1000), 2)


def _label_change(tag: Tag, change: OutputChange) -> str:
    if not change.is_significant:
        return "Not proven"
    direction = "Rose" if change.change > 0 else "Fell"
    assessment = classify_change(tag, change.low, change.high)
    return f"{direction}: {assessment}" if assessment else direction


def _describe_change(name: str, tag: Tag, change: OutputChange) -> str:
    if change.warning:
        return f"a change in {name} is not proven, as {change.warning}"
    unit = get_change_unit(tag.unit, "percentage points")
    decimals = _choose_decimals(change)
    if not change.is_significant:
        low, high = (
            FixedPrecision(end, decimals, signed=True) for end in (change.low, change.high)
        )
        interval = f"{format_number(low)} to {format_number(high, unit)}"
        return f"a change in {name} is not proven ({interval})"
    magnitude, *ends = (
        FixedPrecision(abs(value), decimals) for value in (change.change, change.low, change.high)
    )
    direction = "rose" if change.change > 0 else "fell"
    lower, upper = map(format_number, sorted(ends))
    return f"{name} {direction} by {format_number(magnitude, unit)} ({lower} to {upper})"
