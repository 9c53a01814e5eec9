"""Text, tables and a chart of the states assigned to the rows of another file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.core.records import Array
from workbench.core.text import FixedPrecision, format_count, format_list
from workbench.data.timeline import has_timestamps
from workbench.states.result import StateAssignment, States
from workbench.stats.sampling import subsample_evenly
from workbench.views.blocks import Cell, Table
from workbench.views.charts import Axis, Chart, Points, build_index_axis
from workbench.views.states.view_model import StatesView

NOVEL_LABEL, NOVEL_COLOUR = "Unlike any state", "#D55E00"
MAX_POINTS_PER_STATE = 800


@dataclass(frozen=True, eq=False)
class AssignedRows:
    """The state assignment of the file at `path`."""

    path: Path
    states: States
    index: pd.Index
    assignment: StateAssignment
    missing_tags: list[str]
    #: The tags that most often make a row novel.
    deviant_tags: list[str]

    @property
    def group_indices(self) -> Array:
        """Each row's state, or 0 for a novel row."""
        return np.where(self.assignment.unlike, 0, self.assignment.states)


def describe_assignment(rows: AssignedRows) -> str:
    """Say how many of `rows` are novel, in which tags, and which tags the file lacks."""
    is_novel = rows.assignment.unlike
    return (
        f"{rows.path.name}: {is_novel.sum():,} of {format_count(len(is_novel), 'row')} "
        "unlike any state"
        + (f", mostly in {format_list(rows.deviant_tags)}." if rows.deviant_tags else ".")
        + (f" It lacks {format_list(rows.missing_tags, 3)}." if rows.missing_tags else "")
    )


def build_counts_table(view: StatesView, rows: AssignedRows) -> Table:
    """Compare each state's percentage of `rows` with its percentage in the study of `view`."""
    names = [NOVEL_LABEL, *map(view.format_title, view.state_numbers)]
    counts = np.bincount(rows.group_indices, minlength=len(names)).tolist()
    study_percentages = [FixedPrecision(100 * value, 1) for value in view.states.row_fractions]
    cells: list[list[Cell]] = [
        [name, count, FixedPrecision(100 * count / max(len(rows.index), 1), 1), percentage]
        for name, count, percentage in zip(names, counts, [None, *study_percentages], strict=True)
    ]
    header = ["State", "Rows", "Share (%)", "Share in the study (%)"]
    return Table("New rows by state", header, cells[1:] + cells[:1])


def build_timeline_chart(view: StatesView, rows: AssignedRows) -> Chart:
    """Return the state of `rows` against time, in the colours of `view`."""
    groups, marks = rows.group_indices, []
    for group, colour in enumerate([NOVEL_COLOUR, *map(view.get_colour, view.state_numbers)]):
        indices = np.flatnonzero(groups == group)
        indices = subsample_evenly(indices, MAX_POINTS_PER_STATE)
        x_axis, x = build_index_axis(rows.index[indices])
        marks.append(Points(x, groups[indices].astype(float), colour=colour))
    names = [NOVEL_LABEL, *map(view.format_title, view.state_numbers)]
    return Chart("Timeline", x_axis, Axis("", names, limits=(-0.5, len(names) - 0.5)), marks)


def build_assignment_table(rows: AssignedRows, names: list[str]) -> Table:
    """Return a line for each of `rows`, with its state and that state's entry in `names`."""
    is_time_series, assignment = has_timestamps(rows.index), rows.assignment
    cells: list[list[Cell]] = [
        [
            row_label,
            *((state, names[state - 1]) if state > 0 else (None, "")),
            "yes" if is_novel else "no",
            deviant_tag,
        ]
        for row_label, state, is_novel, deviant_tag in zip(
            rows.index if is_time_series else range(1, len(rows.index) + 1),
            assignment.states.tolist(),
            assignment.unlike,
            assignment.because,
            strict=True,
        )
    ]
    header = [
        "Time" if is_time_series else "Row",
        "State",
        "Name",
        NOVEL_LABEL,
        "Differs most in",
    ]
    return Table("States", header, cells)
