"""CO against O2 at each load, beside advice to lower O2."""

import numpy as np

from workbench.core.text import FixedPrecision, format_number
from workbench.data.tags import Tags
from workbench.optimise.oxygen_sweep import OxygenSweep, OxygenSweeps, find_lowered_oxygen
from workbench.views.blocks import Cell, Table
from workbench.views.charts import GREY, Axis, Chart, Line, Mark, Points, ReferenceLine
from workbench.views.optimise.recommendation import RecommendationView

#: The CO axis ends at this multiple of the limit, or of the highest reading if there is none.
CO_AXIS_FACTOR = 1.5


def describe_oxygen_margin(view: RecommendationView) -> str:
    """State the margin from the advised O2 to the CO knee; "" unless the advice lowers O2."""
    move = view.option.setpoints - view.present_setpoints
    if view.option_index or (index := find_lowered_oxygen(view.effects, view.tags, move)) is None:
        return ""
    name, tags = view.effects.setpoints[index], view.tags
    if not (sweeps := view.result.oxygen):
        has_co = any(tags[output].quantity == "carbon monoxide" for output in view.effects.outputs)
        return (
            f"This lowers {name}, and the study has no CO to show the knee. Watch CO, or "
            "add it as a response with a maximum."
        ) * (not has_co)
    sweep = sweeps.sweeps[0]
    advised, knee, floor, lowest = (
        format_number(FixedPrecision(value, 2), tags[name].unit)
        for value in (sweep.setpoint, sweep.knee, sweep.floor, sweep.lowest_recorded)
    )
    if np.isnan(sweep.knee):
        text = (
            f"{name} falls to {advised}. {sweeps.co_tag} shows no knee down to {lowest}, the "
            "lowest run at like conditions. Below that, it is unknown."
        )
    else:
        text = (
            f"{name} falls to {advised}, which is {abs(sweep.margin):.2f} points "
            f"{'above' if sweep.margin >= 0 else 'below'} the {sweeps.co_tag} knee at {knee}"
            f"{' (estimated below the data)' * bool(sweep.knee < sweep.lowest_recorded)}."
        )
    if np.isfinite(sweep.floor):
        text += f" Below {floor}, high readings could pass the limit."
    return text


def build_knee_table(sweeps: OxygenSweeps, tags: Tags) -> Table:
    """Tabulate the knee and the margin to it: for the advice, then as run at each load."""
    rows: list[list[Cell]] = [
        [
            "As run" if index else "Advised",
            *[sweep.load] * bool(sweeps.load_tag),
            *(
                FixedPrecision(value, 2)
                for value in (
                    sweep.setpoint,
                    sweep.knee,
                    sweep.margin,
                    sweep.floor,
                    sweep.lowest_recorded,
                )
            ),
            _describe_basis(sweep),
        ]
        for index, sweep in enumerate(sweeps.sweeps)
    ]
    header = ["Case", *[tags.format_label(sweeps.load_tag)] * bool(sweeps.load_tag)]
    header += [
        tags.format_label(sweeps.oxygen_tag),
        "Knee",
        "Margin",
        "Floor",
        "Lowest run",
        "Remark",
    ]
    limit = "its recorded range" if tags[sweeps.co_tag].max is None else "its limit"
    note = (
        f"At the knee, {sweeps.co_tag} reaches {limit}, or rises by as much for each point of O2, "
        "or its spikes reach it. "
        "Below the floor, high readings could pass the limit."
    )
    return Table(f"{sweeps.co_tag} knee at each load", header, rows, note)


def build_sweep_charts(sweeps: OxygenSweeps, tags: Tags) -> list[Chart]:
    """Plot CO against O2 for each row of `build_knee_table`."""
    charts, limit = [], tags[sweeps.co_tag].max
    for index, sweep in enumerate(sweeps.sweeps):
        marks: list[Mark] = [
            Points(
                sweep.readings[:, 0],
                sweep.readings[:, 1],
                size=3,
                opacity=0.5,
                label="Measured",
                colour=GREY,
            ),
            Line(sweep.oxygen, sweep.level, width=2.5, label="Expected"),
            Line(sweep.oxygen, sweep.upper, dashed=True, label="High readings"),
            Points(
                np.array([sweep.setpoint]),
                np.interp([sweep.setpoint], sweep.oxygen, sweep.level),
                11,
                label="As run" if index else "Advised",
                colour=2,
            ),
        ]
        if np.isfinite(sweep.knee):
            marks.append(ReferenceLine(sweep.knee, vertical=True, label="Knee", colour=1))
        if limit is not None:
            marks.append(ReferenceLine(limit, label="Limit", colour=5))
        top = CO_AXIS_FACTOR * (limit or sweep.readings[:, 1].max(initial=sweep.level[-1]) or 1)
        title = "As run" if index else "With the advice"
        if sweeps.load_tag:
            title += (
                f", at {sweeps.load_tag} {format_number(sweep.load, tags[sweeps.load_tag].unit, 3)}"
            )
        y_axis = Axis(tags.format_label(sweeps.co_tag), limits=(0, top))
        charts.append(Chart(title, Axis(tags.format_label(sweeps.oxygen_tag)), y_axis, marks))
    return charts


def _describe_basis(sweep: OxygenSweep) -> str:
    if np.isnan(sweep.knee):
        return "Not reached in the data"
    return "Estimated below the data" if sweep.knee < sweep.lowest_recorded else "Within the data"
