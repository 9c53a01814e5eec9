"""Issued revisions, side by side."""

from collections.abc import Callable, Sequence

import numpy as np

from workbench.core.text import FixedPrecision, count_decimals, format_label, format_number
from workbench.monitor.revision import IssuedSet, Revision
from workbench.views.blocks import Cell, Table
from workbench.views.charts import Axis, Chart, Line, Mark, Points
from workbench.views.monitor.view_model import format_baseline, format_change
from workbench.views.optimise.recommendation import get_change_unit


def format_revision_name(revision: Revision) -> str:
    """Return the number and name of `revision`."""
    return f"{revision.number}: {revision.name}"


def build_revisions_table(revisions: Sequence[Revision]) -> Table:
    """Tabulate the details and promises of `revisions`, a column each."""

    def describe_promise(revision: Revision, name: str) -> str:
        if not (promise := revision.promises.get(name)):
            return ""
        change, low, high = (
            format_change(revision, name, value)
            for value in (promise.change, promise.low, promise.high)
        )
        unit = get_change_unit(revision.tags[name].unit)
        return f"{format_number(change, unit)} ({format_number(low)} to {format_number(high)})"

    details: dict[str, Callable[[Revision], str]] = {
        "Name": lambda revision: revision.name,
        "Issued": lambda revision: f"{revision.kind.capitalize()}, on {revision.date}",
        "Author": lambda revision: revision.author,
        "Baseline": format_baseline,
    }
    rows: list[list[Cell]] = [
        [label, *map(describe, revisions)] for label, describe in details.items()
    ]
    rows += [
        [f"{name} promised", *(describe_promise(revision, name) for revision in revisions)]
        for name in dict.fromkeys(name for revision in revisions for name in revision.outputs)
    ]
    header = ["Item", *(f"Revision {revision.number}" for revision in revisions)]
    note = "Each promise is a change from its own baseline, with its 90 % interval."
    return Table("Revisions", header, rows, note)


def build_values_table(revisions: Sequence[Revision]) -> Table:
    """Tabulate every issued point of `revisions`, a column each, and the change in the last.

    A revision is interpolated at the others' breakpoints, and is blank outside its own.
    """
    latest = revisions[-1]
    rows: list[list[Cell]] = []
    for set_name in dict.fromkeys(
        each.name for revision in revisions[::-1] for each in revision.sets
    ):
        sets = [_find_set(revision, set_name) for revision in revisions]
        loads = np.unique(
            np.concatenate([each.loads for each in sets if each and each.name == set_name])
        )
        for name in dict.fromkeys(
            name for revision in revisions[::-1] for name in revision.setpoints
        ):
            columns = np.full((len(loads), len(revisions)), np.nan)
            decimals = 0
            for column, revision, issued_set in zip(columns.T, revisions, sets, strict=True):
                if (
                    issued_set
                    and (index := _find_issued_index(revision, issued_set, name)) is not None
                ):
                    column[:] = np.interp(
                        loads, issued_set.loads, issued_set.values[:, index], np.nan, np.nan
                    )
                    decimals = max(decimals, _count_value_decimals(issued_set, index))
            rows += [
                [
                    set_name,
                    name,
                    latest.tags[name].unit,
                    load,
                    *(FixedPrecision(value, decimals) for value in values),
                    *(FixedPrecision(change, decimals, True) for change in np.diff(values)[-1:]),
                ]
                for load, values in zip(loads.tolist(), columns, strict=True)
                if np.isfinite(values).any()
            ]
    header = ["Set", "Set-point", "Unit", latest.tags.format_label(latest.load_tag) or "Load"]
    header += [f"Revision {revision.number}" for revision in revisions]
    return Table("Issued values", header + ["Change"] * (len(revisions) > 1), rows)


def build_comparison_chart(revisions: Sequence[Revision], name: str, set_name: str) -> Chart:
    """Chart the curves of set-point `name` in each of `revisions`, for the set `set_name`."""
    marks: list[Mark] = []
    for revision in revisions:
        issued_set = _find_set(revision, set_name)
        if issued_set and (index := _find_issued_index(revision, issued_set, name)) is not None:
            x, y, colour = issued_set.loads, issued_set.values[:, index], revision.number - 1
            marks.append(Line(x, y, width=2, colour=colour, label=format_revision_name(revision)))
            marks.append(Points(x, y, size=6, colour=colour))
    tags, load_tag = revisions[-1].tags, revisions[-1].load_tag
    load_axis = Axis(format_label(load_tag or "Load", tags[load_tag].unit))
    return Chart(name, load_axis, Axis(tags[name].unit or name), marks)


def _find_set(revision: Revision, name: str) -> IssuedSet | None:
    """Return the set called `name`, or else the only set of `revision`, which stands for any."""
    only_set = revision.sets[0] if len(revision.sets) == 1 else None
    return next((each for each in revision.sets if each.name == name), only_set)


def _find_issued_index(revision: Revision, issued_set: IssuedSet, name: str) -> int | None:
    index = revision.setpoints.index(name) if name in revision.setpoints else None
    return index if index is not None and issued_set.is_issued[index] else None


def _count_value_decimals(issued_set: IssuedSet, index: int) -> int:
    """Return the decimals of the set-point's step or, if it has none, of its usual bias."""
    if step := issued_set.steps[index]:
        return len(f"{step:.10f}".rstrip("0").partition(".")[2])
    return count_decimals(issued_set.usual_biases[index], 2)
