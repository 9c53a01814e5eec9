"""The operator card: the set-points to run, the limits to watch, and when to go back."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_list, format_number
from workbench.data.tags import Tag
from workbench.optimise.assessment import classify_change
from workbench.project.handover.advice import AdvisedSet, HandOver, select_hand_over
from workbench.project.snapshot import Snapshot
from workbench.views.blocks import Block, Cell, ChartGrid, Heading, SinglePage, Table, Text
from workbench.views.charts import GREY, Axis, Chart, Line, Points
from workbench.views.curves.messages import describe_violations
from workbench.views.monitor.messages import describe_revision
from workbench.views.report.front_matter import build_title
from workbench.views.typesetting import NO_BREAK_SPACE

TITLE = "Operator card"
NO_CARD_MESSAGE = (
    "There is no operator card: nothing has been issued, and neither Curves nor Optimise has a "
    "current result that advises a change. Run them, and see what they say."
)
#: More rows continue on another card, since print any smaller is of no use in a control room.
MAX_ROWS = 48
#: More breakpoints than this wrap onto a second table.
MAX_LOAD_COLUMNS = 8
#: With more curves, the page has room for their table alone.
MAX_CHARTS = 4
#: A value with no rounding step is shown to this many significant figures.
UNSTEPPED_DIGITS = 4


def build_blocks(snapshot: Snapshot) -> Iterator[Block]:
    """Yield the cards as a section of the report."""
    for index, page in enumerate(build_cards(snapshot)):
        yield page if index else SinglePage([Heading(TITLE), *page.blocks[1:]])


def build_cards(snapshot: Snapshot) -> list[SinglePage]:
    """Return a page for each set of curves, or none if `snapshot` advises no change."""
    if not (hand_over := select_hand_over(snapshot)):
        return []
    # A revision that issues the present practice has no changed set-point, and shows them all.
    has_changes = any(each.changed_indices for each in hand_over.sets)
    parts = [
        (advised_set, indices)
        for advised_set in hand_over.sets
        for indices in batched(
            _order_setpoints(hand_over, advised_set)
            if has_changes
            else np.flatnonzero(advised_set.is_advised).tolist(),
            max(MAX_ROWS // math.ceil(len(advised_set.loads) / MAX_LOAD_COLUMNS), 1),
            strict=False,
        )
    ]
    title = build_title(snapshot)
    heading = replace(title, lines=[" · ".join(title.lines)])
    return [
        SinglePage(
            [
                replace(heading, text=TITLE + f" {number} of {len(parts)}" * (len(parts) > 1)),
                *_build_notices(snapshot, hand_over),
                *_build_setpoint_blocks(snapshot, hand_over, advised_set, indices),
                Heading("Limits to watch", level=2),
                _build_limits_table(snapshot, hand_over),
                Heading("When to go back", level=2),
                Text("\n".join(_list_go_back_rules(snapshot, hand_over, advised_set))),
                *map(Text, filter(None, [snapshot.recipe.report.operator_notes.strip()])),
            ]
        )
        for number, (advised_set, indices) in enumerate(parts, 1)
    ]


def describe_source(hand_over: HandOver) -> str:
    """Identify the revision of `hand_over`, or say that it is a draft."""
    if hand_over.revision:
        return f"{describe_revision(hand_over.revision)}."
    subject = "These curves have" if hand_over.conditions is None else "This recommendation has"
    return f"Draft. {subject} not been issued, and may change when the study does."


def format_setpoint(advised_set: AdvisedSet, index: int, value: float) -> FixedPrecision:
    """Return `value` with the decimals of the set-point at `index`."""
    if step := advised_set.steps[index]:
        return FixedPrecision(value, len(np.format_float_positional(step, 10).partition(".")[2]))
    largest = np.abs([advised_set.values[:, index], advised_set.previous_values[:, index]]).max()
    return FixedPrecision(value, count_decimals(largest, UNSTEPPED_DIGITS))


def _order_setpoints(hand_over: HandOver, advised_set: AdvisedSet) -> list[int]:
    """Return the changed set-points by first stage, and otherwise in the order of the tags."""
    if hand_over.stage_values is None:
        return advised_set.changed_indices
    first_stages = (hand_over.stage_values != advised_set.previous_values).argmax(0)
    return sorted(advised_set.changed_indices, key=lambda index: first_stages[index])


def _build_notices(snapshot: Snapshot, hand_over: HandOver) -> Iterator[Text]:
    warnings = ["The data is simulated: do not run a plant on this card."] * snapshot.data.simulated
    warnings += hand_over.warnings
    if hand_over.conditions is None and not hand_over.revision:
        warnings += filter(None, [describe_violations(snapshot)])
    if outside := [
        name
        for index, name in enumerate(hand_over.setpoints)
        for low, high in [_get_limits(snapshot, hand_over, name)]
        for each in hand_over.sets
        if hand_over.revision
        and index in each.changed_indices
        and not (low <= each.values[:, index].min() and each.values[:, index].max() <= high)
    ]:
        names = format_list(dict.fromkeys(outside))
        warnings.append(f"The values for {names} pass the study's present limits. Check them.")
    text = " ".join([describe_source(hand_over), *warnings])
    yield Text(text, notice=bool(warnings) or not hand_over.revision)


def _build_setpoint_blocks(
    snapshot: Snapshot, hand_over: HandOver, advised_set: AdvisedSet, indices: Sequence[int]
) -> Iterator[Block]:
    names = {hand_over.setpoints[index] for index in indices}
    notes = ["Run every other set-point as now."] * (
        len(advised_set.changed_indices) < len(hand_over.setpoints)
    )
    notes += [
        f"These changes must not alter the total of {format_list(group)}."
        for group in snapshot.recipe.optimise.keep_total
        if names.intersection(group)
    ]
    if hand_over.conditions is not None:
        yield Heading("Set-points", level=2)
        if conditions := [
            f"{name} {format_number(value, hand_over.tags[name].unit, 3)}"
            for name, value in hand_over.conditions.items()
        ]:
            yield Text(f"Only for running near {format_list(conditions)}.")
        yield _build_moves_table(hand_over, advised_set, indices, notes)
        return
    suffix = f": {advised_set.name}" * (advised_set.name != "Whole plant")
    yield Heading(f"Curves against {hand_over.load_tag}{suffix}", level=2)
    yield _build_curves_table(hand_over, advised_set, indices, notes)
    if len(indices) <= MAX_CHARTS:
        charts = [_build_curve_chart(hand_over, advised_set, index) for index in indices]
        yield ChartGrid(charts, columns=max(len(charts), 2))


def _build_curves_table(
    hand_over: HandOver, advised_set: AdvisedSet, indices: Sequence[int], notes: list[str]
) -> Table:
    def format_point(index: int, value: float, previous: float) -> str:
        new, old = (
            format_number(format_setpoint(advised_set, index, x)) for x in (value, previous)
        )
        return new if new == old else f"{new}{NO_BREAK_SPACE}({old})"

    rows = [
        [
            hand_over.tags.format_label(hand_over.setpoints[index]),
            *(
                format_point(index, *pair)
                for pair in zip(
                    advised_set.values[:, index], advised_set.previous_values[:, index], strict=True
                )
            ),
        ]
        for index in indices
    ]
    unit = hand_over.tags[hand_over.load_tag].unit
    loads = [f"{load:,.6g} {unit}".strip() for load in advised_set.loads]
    note = (
        "Run the first value. The old value, to go back to, is in brackets. Between loads, go in a "
        "straight line. Change over in small steps, and let the unit settle after each."
    )
    return Table("", ["Set-point", *loads], rows, " ".join([note, *notes]), is_compact=True)


def _build_moves_table(
    hand_over: HandOver, advised_set: AdvisedSet, indices: Sequence[int], notes: list[str]
) -> Table:
    stages = advised_set.values if hand_over.stage_values is None else hand_over.stage_values
    path = np.vstack([advised_set.previous_values, stages])
    rows: list[list[Cell]] = [
        [
            hand_over.tags.format_label(hand_over.setpoints[index]),
            *(
                format_setpoint(advised_set, index, value)
                if not stage or value != path[stage - 1, index]
                else None
                for stage, value in enumerate(path[:, index])
            ),
        ]
        for index in indices
    ]
    if len(stages) > 1:
        titles = [f"Stage {number}: set to" for number in range(1, len(path))]
        note = "Make one stage's moves together, and let the unit settle before the next."
    else:
        titles, note = ["Set to"], "Make the moves together, in small steps."
    header = ["Set-point", "Old value", *titles]
    return Table("", header, rows, " ".join([note, *notes]), is_compact=True)


def _build_curve_chart(hand_over: HandOver, advised_set: AdvisedSet, index: int) -> Chart:
    name, loads, values = hand_over.setpoints[index], advised_set.loads, advised_set.values
    marks = [
        Line(loads, advised_set.previous_values[:, index], dashed=True, colour=GREY, label="Old"),
        Line(loads, values[:, index], width=2.5, label="Run this"),
        Points(loads, values[:, index], size=7),
    ]
    tags = hand_over.tags
    return Chart(
        "", Axis(tags.format_label(hand_over.load_tag)), Axis(tags.format_label(name)), marks
    )


def _get_limits(snapshot: Snapshot, hand_over: HandOver, name: str) -> tuple[float, float]:
    """Return the tighter of the limits on `name` at issue and now; infinite where it has none."""
    issued = hand_over.tags[name]
    tags = [tag for tag in (issued, snapshot.recipe.tags[name]) if tag.unit == issued.unit]
    return (
        max((tag.min for tag in tags if tag.min is not None), default=-math.inf),
        min((tag.max for tag in tags if tag.max is not None), default=math.inf),
    )


def _list_watched_tags(snapshot: Snapshot, hand_over: HandOver) -> dict[str, Tag]:
    """Return the promised outputs, then any that the study has limited since the issue."""
    tags = snapshot.recipe.tags
    limited = {n: tags[n] for n in tags.outputs if (tags[n].min, tags[n].max) != (None, None)}
    watched = {}
    for name in hand_over.promises:
        low, high = (
            limit if math.isfinite(limit) else None
            for limit in _get_limits(snapshot, hand_over, name)
        )
        watched[name] = hand_over.tags[name].model_copy(update={"min": low, "max": high})
    return watched | {name: tag for name, tag in limited.items() if name not in watched}


def _build_limits_table(snapshot: Snapshot, hand_over: HandOver) -> Table:
    rows: list[list[Cell]] = []
    for name, tag in _list_watched_tags(snapshot, hand_over).items():
        levels: list[Cell] = [None, None]
        if promise := hand_over.promises.get(name):
            decimals = min(
                count_decimals(promise.high - promise.low, 2), count_decimals(promise.level, 4)
            )
            levels = [FixedPrecision(promise.level + x, decimals) for x in (0, promise.change)]
        limits = [
            f"{relation} {limit:,.10g}"
            for relation, limit in (("at least", tag.min), ("at most", tag.max))
            if limit is not None
        ]
        rows.append([name, tag.unit, *levels, ", ".join(limits).capitalize() or "None set"])
    note = "Means over all loads: a single reading will differ." * (hand_over.conditions is None)
    return Table(
        "", ["Reading", "Unit", "Before", "Expected", "Limit"], rows, note, is_compact=True
    )


def _list_go_back_rules(
    snapshot: Snapshot, hand_over: HandOver, advised_set: AdvisedSet
) -> Iterator[str]:
    watched = _list_watched_tags(snapshot, hand_over)
    breaches = [
        f"{name} goes {direction} {limit:,.10g} {tag.unit}".strip()
        for name, tag in watched.items()
        for direction, limit in (("below", tag.min), ("above", tag.max))
        if limit is not None
    ]
    if not any(t.quantity == "carbon monoxide" and t.max is not None for t in watched.values()):
        breaches.append("CO rises sharply")
    yield (
        f"• At once, if {', or '.join(breaches)}; or on an unsteady flame, smoke, or an alarm on a "
        "flame scanner or on a steam or metal temperature."
    )
    if expectations := [
        f"{name} is no {'lower' if promise.change < 0 else 'higher'}"
        for name, promise in hand_over.promises.items()
        if classify_change(hand_over.tags[name], promise.low, promise.high) == "better"
    ]:
        yield (
            f"• Tell the engineer if, after a shift, {' or '.join(expectations)} than before at "
            "the same load."
        )
    scope = "the load or the other conditions move away from those above"
    if hand_over.conditions is None:
        low, high = advised_set.loads[[0, -1]]
        unit = hand_over.tags[hand_over.load_tag].unit
        scope = f"{hand_over.load_tag} is outside {low:,.6g} to {high:,.6g} {unit}".strip()
    yield (
        f"• Run as before if {scope}, during start-up and shut-down, or with unusual fuel or "
        "burners in service."
    )
    if lowered := [
        name
        for index in advised_set.changed_indices
        if hand_over.tags[name := hand_over.setpoints[index]].quantity == "oxygen"
        and (advised_set.values[:, index] < advised_set.previous_values[:, index]).any()
    ]:
        rest = ", before the rest" * (len(advised_set.changed_indices) > len(lowered))
        yield f"• To go back, raise {format_list(lowered)} to the old value{rest}."
    yield "• The plant's own procedures, alarms and interlocks come before this card."
