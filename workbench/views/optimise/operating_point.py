"""The operating point as a trend marker, as tables and as a sentence."""

import numpy as np
import pandas as pd

from workbench.core.text import format_list, format_number
from workbench.data.quantities.groups import LOAD_QUANTITIES
from workbench.optimise.readings import list_limited_outputs
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import POINT
from workbench.views.blocks import Cell, Table
from workbench.views.charts import (
    Axis,
    Chart,
    Mark,
    Points,
    ReferenceLine,
    build_index_axis,
    build_trend_line,
)
from workbench.views.tag_ranges import TagRanges

#: The column of `build_inputs_table` that holds entered values.
OVERRIDE_COLUMN = 4


def get_history(snapshot: Snapshot) -> pd.DataFrame:
    """Return the cleaned rows or, before cleaning, the imported ones."""
    return snapshot[CLEAN].values if snapshot.has_result(CLEAN) else snapshot.data.values


def build_trend_chart(snapshot: Snapshot, name: str) -> Chart:
    """Plot the tag `name` over the history, marking the operating point."""
    values = get_history(snapshot)
    axis, x = build_index_axis(values.index)
    y = values[name].to_numpy()
    marks: list[Mark] = [build_trend_line(x, y)]
    if snapshot.has_result(POINT) and len(values):
        point = snapshot[POINT]
        level = point.values.get(name, y[point.row_index])
        marks += [
            ReferenceLine(x[point.row_index], vertical=True, colour=5),
            Points(x[[point.row_index]], np.array([level]), 12, label=point.row_label, colour=5),
        ]
    title = "Click the trend to take the operating point from there"
    return Chart(title, axis, Axis(snapshot.recipe.tags.format_label(name)), marks)


def build_inputs_table(snapshot: Snapshot, ranges: TagRanges) -> Table:
    """Tabulate each input and limited output: its recorded and typed values, and `ranges`."""
    tags, overrides = snapshot.recipe.tags, snapshot.recipe.optimise.point.values
    recorded = get_recorded_row(snapshot) if snapshot.has_result(POINT) else {}
    rows: list[list[Cell]] = [
        [
            name,
            tags[name].role.capitalize(),
            tags[name].unit,
            recorded.get(name),
            overrides.get(name),
            *ranges.get_cells(name),
        ]
        for name in [*tags.inputs, *list_limited_outputs(tags)]
    ]
    header = ["Tag", "Role", "Unit", "Recorded", "Typed value", *ranges.header]
    note = (
        "Double-click a cell under Typed value to replace the recorded one. With no time or row, "
        "the other tags come from the recorded row most like what you type. Type a limited "
        "output's present reading to set its level."
    )
    return Table("Conditions and present set-points", header, rows, note)


def build_conditions_table(snapshot: Snapshot) -> Table:
    """Tabulate the conditions at the operating point."""
    point, tags = snapshot[POINT], snapshot.recipe.tags
    rows: list[list[Cell]] = [
        [
            name,
            "Typed" if name in point.overridden else point.row_label,
            tags[name].unit,
            point.values[name],
        ]
        for name in tags.conditions
    ]
    return Table("Operating point", ["Condition", "Source", "Unit", "Value"], rows)


def describe_operating_point(snapshot: Snapshot, max_conditions: int = 3) -> str:
    """Describe the operating point in a sentence, with `max_conditions` conditions, load first."""
    point, tags = snapshot[POINT], snapshot.recipe.tags
    names = sorted(tags.conditions, key=lambda name: tags[name].quantity not in LOAD_QUANTITIES)
    conditions = [
        f"{name} {format_number(point.values[name], tags[name].unit)}"
        for name in names[:max_conditions]
    ]
    text = f"Operating point: {point.row_label}"
    settings = snapshot.recipe.optimise.point
    if not (snapshot.recipe.has_history or settings.time or settings.row or settings.state):
        text = "Operating point: the baseline"
    elif point.overridden:
        text += f", with typed values of {format_list(point.overridden)}"
    return f"{text} ({', '.join(conditions)})." if conditions else f"{text}."


def get_recorded_row(snapshot: Snapshot) -> dict[str, float]:
    """Return the cleaned values of every tag in the operating point's row."""
    values = snapshot[CLEAN].values
    return dict(values.iloc[snapshot[POINT].row_index]) if len(values) else {}
