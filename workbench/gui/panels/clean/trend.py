"""The trend tab: a tag before and after cleaning, with drag-to-exclude."""

import numpy as np
from PySide6.QtCore import Qt

from workbench.data.cleaning.rules import Exclusion
from workbench.data.cleaning.series import find_runs
from workbench.data.timeline import format_timestamp, has_timestamps
from workbench.gui.panels.clean.pages import CleanPage
from workbench.gui.plots import ChartGrid
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import LayoutItem, make_row
from workbench.gui.widgets.selectors import ComboBox
from workbench.project.snapshot import Snapshot
from workbench.project.steps.clean import CLEAN
from workbench.views.charts import build_index_axis
from workbench.views.clean.trends import (
    build_cleaned_trend_chart,
    build_raw_trend_chart,
    get_reason_codes,
)

#: Rows shown on each side of the current masked run.
CONTEXT_ROWS = 60


class TrendPage(CleanPage):
    title = "Trend"

    def build_widgets(self) -> list[LayoutItem]:
        self.charts = ChartGrid(linked=True)
        self.charts.dragged.connect(self._exclude_range)
        self.scope_choice = ComboBox(["all tags", "this tag"], min_characters=7)
        self.previous_button = make_button("Previous mask", lambda: self._show_adjacent_mask(-1))
        self.next_button = make_button("Next mask", lambda: self._show_adjacent_mask(1))
        self._snapshot: Snapshot | None = None
        self._name = ""
        self._run_index: int | None = None
        hint = make_label("Shift and drag to exclude a period from", "hint")
        hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return [
            make_row(self.previous_button, self.next_button, (hint, 1), self.scope_choice),
            (self.charts, 1),
        ]

    def draw_snapshot(self, snapshot: Snapshot, name: str) -> None:
        same_data = self._snapshot is not None and self._snapshot.data is snapshot.data
        self._snapshot, self._name, self._run_index = snapshot, name, None
        trend_charts = [
            build_raw_trend_chart(snapshot, name),
            build_cleaned_trend_chart(snapshot, name),
        ]
        self.charts.show_charts(trend_charts, keep_view=same_data)
        for step_button in (self.previous_button, self.next_button):
            step_button.setEnabled(bool(get_reason_codes(snapshot, name).any()))

    def _show_adjacent_mask(self, direction: int) -> None:
        assert self._snapshot
        starts, ends = find_runs(get_reason_codes(self._snapshot, self._name) > 0)
        next_index = min(direction, 0) if self._run_index is None else self._run_index + direction
        self._run_index = run_index = next_index % len(starts)
        x = build_index_axis(self._snapshot.data.values.index)[1]
        margin = max(CONTEXT_ROWS, (ends[run_index] - starts[run_index]) // 2)
        x_range = x.take([starts[run_index] - margin, ends[run_index] + margin], mode="clip")
        self.charts.views[0].view_box.setXRange(*x_range, padding=0)

    def _exclude_range(self, chart_index: int, left: float, right: float) -> None:
        assert self._snapshot
        index, cleaned = self._snapshot.data.values.index, self._snapshot[CLEAN]
        x = build_index_axis(index)[1]
        tags = (self._name,) if self.scope_choice.currentIndex() else ()
        if chart_index and tags and self._name in cleaned.lags:
            # The lower chart is lag-shifted, and exclusions use the recorded time.
            x = x - cleaned.lags[self._name].minutes * (60 if has_timestamps(index) else 1)
        first, last = int(np.searchsorted(x, left)), int(np.searchsorted(x, right, "right")) - 1
        if first > last:
            self.session.message_posted.emit(
                "That period has no rows. Drag over a wider one.", True
            )
            return
        start, end = (
            index[row_index].to_pydatetime(warn=False)
            if has_timestamps(index)
            else int(index[row_index]) + 1
            for row_index in (first, last)
        )
        settings = self.session.recipe.clean
        exclusions = (*settings.exclusions, Exclusion(start=start, end=end, tags=tags))
        self.session.edit_study(clean=settings.changed(exclusions=exclusions))
        self.session.run_steps(CLEAN)
        self.session.message_posted.emit(
            f"Excluded {format_timestamp(index, first)} to {format_timestamp(index, last)}. "
            "Undo restores it.",
            False,
        )
