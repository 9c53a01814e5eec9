"""The page that selects the operating point from the history, or from entered values."""

import re
from typing import Any

import numpy as np
import pandas as pd
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from workbench.core.errors import WorkbenchError
from workbench.core.text import parse_number
from workbench.data.timeline import has_timestamps
from workbench.gui.plots import ChartView
from workbench.gui.services.session import Session
from workbench.gui.tables import TableView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox
from workbench.optimise.settings import PointSettings
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.project.steps.optimise import POINT
from workbench.project.steps.states import STATES
from workbench.views.charts import build_index_axis
from workbench.views.optimise.operating_point import (
    OVERRIDE_COLUMN,
    build_inputs_table,
    build_trend_chart,
    get_history,
)

SOURCE_LABELS = ["A typical, recent hour", "A time or row"]
NOTEBOOK_SOURCE_LABELS = ["The baseline of the tests", "A row"]
#: A click snaps to the nearest row that has every input, if there is one within this many rows.
MAX_SNAP_ROWS = 1000


class PointPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._shown_state: object = None
        self._trend_data: object = None
        self._requested_snapshot: Snapshot | None = None
        self.source_choice, self.tag_choice = (
            ComboBox(min_characters=20),
            ComboBox(min_characters=16),
        )
        self.source_choice.picked.connect(self._on_source_selected)
        self.tag_choice.picked.connect(self._draw_trend)
        self.time_edit = QLineEdit()
        self.time_edit.setMaximumWidth(170)
        self.time_edit.editingFinished.connect(self._on_time_edited)
        self.trend = ChartView()
        self.trend.clicked.connect(self._on_trend_clicked)
        # A double click resets the zoom, and its first half must not move the point.
        self._click_timer = QTimer(
            self, singleShot=True, interval=QApplication.doubleClickInterval()
        )
        self._click_timer.timeout.connect(self._select_clicked_row)
        self._clicked_x = 0.0
        self.trend.canvas.scene().sigMouseClicked.connect(self._cancel_on_double_click)
        self.table = TableView(session, [OVERRIDE_COLUMN], searchable=True)
        self.table.edited.connect(self._on_values_edited)
        self.clear_button = make_button("Clear typed values", lambda: self._edit_point(values={}))
        top = make_row(
            "Start from",
            self.source_choice,
            (self.time_edit, 9),
            self.clear_button,
            None,
            "Trend",
            self.tag_choice,
        )
        set_column_layout(
            self, top, (AdaptiveSplitter(("Trend", self.trend, 4), ("Values", self.table, 5)), 1)
        )

    @property
    def _settings(self) -> PointSettings:
        return self.session.recipe.optimise.point

    def refresh_page(self) -> None:
        """Show the current snapshot, and find the operating point if nothing else is pending."""
        snapshot, settings = self.session.snapshot, self._settings
        self._request_point(snapshot)
        ranges = self.session.extremes.get_ranges(snapshot)
        state = (
            snapshot,
            snapshot.has_result(CLEAN),
            snapshot.has_result(STATES),
            snapshot.has_result(POINT),
            ranges,
        )
        if state == self._shown_state:
            return
        self._shown_state = state
        self._populate_sources(snapshot)
        self.clear_button.setVisible(bool(settings.values))
        tags = snapshot.recipe.tags
        self.tag_choice.set_options(
            [name for name in tags.inputs + tags.outputs if name in get_history(snapshot)]
        )
        self._draw_trend()
        self.table.show_table(build_inputs_table(snapshot, ranges))

    def _request_point(self, snapshot: Snapshot) -> None:
        """Find the operating point once per `snapshot`, as soon as nothing else is pending."""
        if (
            snapshot is not self._requested_snapshot
            and not self.session.jobs.is_busy
            and POINT.is_enabled(snapshot.recipe)
            and snapshot.list_pending_steps(POINT) == [POINT]
            and not snapshot.get_skip_reason(POINT)
        ):
            self._requested_snapshot = snapshot
            self.session.run_steps(POINT, is_automatic=True)

    def _populate_sources(self, snapshot: Snapshot) -> None:
        settings, states = self._settings, ["A process state…"]
        if snapshot.has_result(STATES):
            names = snapshot[STATES].named(snapshot.recipe.states.names)
            states = [f"State {number}: {name}" for number, name in enumerate(names, 1)]
        self.source_choice.set_options(
            SOURCE_LABELS + states if snapshot.recipe.has_history else NOTEBOOK_SOURCE_LABELS
        )
        time_or_row = settings.time or settings.row
        index = 1 + min(settings.state, len(states)) if settings.state else int(bool(time_or_row))
        self.source_choice.setCurrentIndex(index)
        is_time_series = has_timestamps(snapshot.data.values.index)
        self.time_edit.setPlaceholderText(
            "Type a time or a row" if is_time_series else "Type a row"
        )
        self.time_edit.setText(
            str(time_or_row or "").removesuffix(":00") if settings.time else str(time_or_row or "")
        )

    def _draw_trend(self) -> None:
        snapshot, name = self.session.snapshot, self.tag_choice.currentText()
        self.trend.setVisible(bool(name))
        if name:
            self.trend.show_chart(
                build_trend_chart(snapshot, name), keep_view=snapshot.data is self._trend_data
            )
            self._trend_data = snapshot.data

    def _edit_point(self, **values: Any) -> None:
        with self.session.report_input_errors():
            point = self._settings.changed(**values)
            self.session.edit_study(optimise=self.session.recipe.optimise.changed(point=point))
            if self.session.get_status(POINT) in ("not run", "out of date"):
                self.session.run_steps(POINT, is_automatic=True)

    def _set_source(self, **source: Any) -> None:
        """Clear the entered values too, or they would override the new point's."""
        overrides = self._settings.values
        self._edit_point(**dict.fromkeys(("time", "row", "state")) | source, values={})
        if overrides and not self._settings.values:
            self.session.message_posted.emit(
                "The typed values were cleared. Undo brings them back.", False
            )

    def _on_source_selected(self) -> None:
        index = self.source_choice.currentIndex()
        if index == 1:
            self.time_edit.setFocus()
        elif index == 0:
            self._set_source()
        elif self.session.snapshot.has_result(STATES):
            self._set_source(state=index - 1)
        else:
            self.session.run_steps(STATES, on_done=self._list_states)

    def _list_states(self) -> None:
        self.refresh_page()
        if self.isVisible():
            self.source_choice.showPopup()

    def _on_time_edited(self) -> None:
        if not self.time_edit.isModified():
            return
        self.time_edit.setModified(False)
        with self.session.report_input_errors():
            self._set_source(**_parse_time_or_row(self.time_edit.text().strip()))

    def _on_trend_clicked(self, x: float, y: float) -> None:
        self._clicked_x = x
        self._click_timer.start()

    def _cancel_on_double_click(self, event: Any) -> None:
        if event.double():
            self._click_timer.stop()

    def _select_clicked_row(self) -> None:
        snapshot = self.session.snapshot
        values = get_history(snapshot)
        distances = np.abs(build_index_axis(values.index)[1] - self._clicked_x)
        row_index = int(distances.argmin())
        window = slice(max(row_index - MAX_SNAP_ROWS, 0), row_index + MAX_SNAP_ROWS)
        inputs = values.iloc[window].filter(snapshot.recipe.tags.inputs)
        if (is_complete := inputs.notna().all(axis=1).to_numpy()).any():
            row_index = window.start + int(
                np.where(is_complete, distances[window], np.inf).argmin()
            )
        timestamp = values.index[row_index]
        # At the end of daylight saving time, one timestamp can name two rows.
        if isinstance(timestamp, pd.Timestamp) and not (
            row_index and values.index[row_index - 1] == timestamp
        ):
            self._set_source(time=timestamp.to_pydatetime(warn=False))
        else:
            self._set_source(row=row_index + 1)

    def _on_values_edited(self, rows: list[int], column: int, text: str) -> None:
        names = self.table.get_row_names(rows)
        kept = {name: value for name, value in self._settings.values.items() if name not in names}
        with self.session.report_input_errors():
            overrides = dict.fromkeys(names, parse_number(text)) if text.strip() else {}
            self._edit_point(values=kept | overrides)


def _parse_time_or_row(text: str) -> dict[str, Any]:
    if not text:
        return {}
    if match := re.fullmatch(r"(?:row\s*)?(\d[\d, ]{0,14})", text, re.IGNORECASE):
        return {"row": int(re.sub(r"\D", "", match[1]))}
    try:
        return {"time": PointSettings.parse({"time": text}).time}
    except WorkbenchError:
        raise WorkbenchError(
            f'Operating point: "{text}" is neither a time nor a row. Type a time such as '
            "2026-03-14 09:30, or a row such as 1200."
        ) from None
