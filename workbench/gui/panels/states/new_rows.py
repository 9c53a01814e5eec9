"""The New rows tab, which assigns states to the rows of another file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from PySide6.QtWidgets import QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.progress import Progress
from workbench.gui.plots import ChartGrid
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView, save_table
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.file_dialogs import DATA_FILE_FILTER, ask_open_paths
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.project.snapshot import Snapshot
from workbench.states.result import States
from workbench.study import Study
from workbench.views.states import new_rows
from workbench.views.states.new_rows import AssignedRows
from workbench.views.states.view_model import StatesView


class NewRowsPage(QWidget):
    """Opens a file, and shows and saves the state of each row."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rows: AssignedRows | None = None
        self.summary_label, self.table, self.chart = make_label(), TableView(session), ChartGrid()
        self.open_button = make_button("Open rows…", self._open_file)
        self.save_button = make_button("Save each row's state…", self._save_assignment)
        self._result = AdaptiveSplitter(("Table", self.table, 1), ("Timeline", self.chart, 1))
        controls = make_row((self.summary_label, 1), self.open_button, self.save_button)
        set_column_layout(self, controls, (make_row(self._result), 1))

    def show_rows(self, view: StatesView, snapshot: Snapshot) -> None:
        """Display the last file's assignment if it belongs to the states of `view`."""
        self.view, self._snapshot = view, snapshot
        self._draw_assignment(self.rows)

    def _open_file(self) -> None:
        for path in ask_open_paths(self, "Assign states to rows", DATA_FILE_FILTER)[:1]:
            function = partial(
                _assign_file, self._snapshot, self.view.states, path, self._session.post_notes
            )
            self._session.jobs.start_job(
                Job("Assigning states", function, self._draw_assignment, queue="file")
            )

    def _draw_assignment(self, rows: AssignedRows | None) -> None:
        view = self.view
        self.rows = rows = rows if rows and rows.states is view.states else None
        self._result.setVisible(bool(rows))
        self.save_button.setEnabled(bool(rows))
        if not rows:
            self.summary_label.setText(
                "Open an export of other rows to see the state of each, and which are unlike any. "
                "It needs no emissions."
            )
            return
        self.summary_label.setText(new_rows.describe_assignment(rows))
        self.table.show_table(new_rows.build_counts_table(view, rows))
        self.chart.show_charts([new_rows.build_timeline_chart(view, rows)])

    def _save_assignment(self) -> None:
        if rows := self.rows:
            table = partial(new_rows.build_assignment_table, rows, self.view.names)
            save_table(self, self._session, "Save states", "states", table)


def _assign_file(
    snapshot: Snapshot,
    states: States,
    path: Path,
    on_converted: Callable[[list[str]], None],
    progress: Progress,
) -> AssignedRows:
    tags = states.map.codebook.tags
    rows = Study(snapshot).load_rows(path, [], progress.subprogress(0, 0.7), optional=tags)
    on_converted(rows.attrs["conversions"])
    try:
        assignment = states.assign(rows, progress.subprogress(0.7, 1))
    except WorkbenchError as error:
        raise WorkbenchError(f"{path}: {error}") from None
    deviant_tags = pd.Series(assignment.because[assignment.because != ""]).value_counts().index[:3]
    missing_tags = [tag for tag in tags if tag not in rows]
    return AssignedRows(path, states, rows.index, assignment, missing_tags, list(deviant_tags))
