"""Steps through the history, showing the advice at each sample."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from workbench.burners.replay import Guidance
from workbench.gui.panels.burners.wall_view import WallComparison
from workbench.gui.plots import ChartView
from workbench.gui.widgets.adaptive_splitter import AdaptiveSplitter
from workbench.gui.widgets.controls import make_button
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.views.burners import charts
from workbench.views.burners.view_model import BurnerView, build_time_axis
from workbench.views.charts import PALETTE

FRAME_INTERVAL_MS = 120


class ReplayPage(QWidget):
    """The burner walls at the slider's sample, above the timeline of advice."""

    def __init__(self) -> None:
        super().__init__()
        self._x = np.zeros(0)
        self.walls, self.timeline = WallComparison(), ChartView()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.valueChanged.connect(self._show_current_sample)
        self.timeline.clicked.connect(
            lambda x, _: self.slider.setValue(int(np.abs(self._x - x).argmin()))
        )
        self.play_button = make_button("Play", self._toggle_playback)
        self.previous_button = make_button("Previous change", lambda: self._skip_to_change(-1))
        self.next_button = make_button("Next change", lambda: self._skip_to_change(1))
        self._timer = QTimer(self, interval=FRAME_INTERVAL_MS)
        self._timer.timeout.connect(self._advance_frame)
        self._cursor = pg.InfiniteLine(pen=pg.mkPen(PALETTE[1], width=2))
        self._cursor.setZValue(10_000)
        self.timeline.view_box.addItem(self._cursor, ignoreBounds=True)
        splitter = AdaptiveSplitter(("Burners", self.walls, 6), ("Timeline", self.timeline, 5))
        set_column_layout(
            self,
            (splitter, 1),
            make_row(self.play_button, self.previous_button, self.next_button, (self.slider, 1)),
        )

    def show_guidance(self, view: BurnerView, guidance: Guidance) -> None:
        """Display `guidance`. The position is kept if the sample times are unchanged."""
        self._view, self._advice = view, (advice := guidance.advice)
        x = build_time_axis(advice.samples.minutes, advice.samples.has_timestamps)[1]
        is_same_axis, self._x = np.array_equal(x, self._x), x
        self._change_indices = np.array([*advice.find_changes(), len(x) - 1])
        self.timeline.show_chart(charts.build_timeline_chart(view, advice), keep_view=is_same_axis)
        if not is_same_axis:
            self.slider.setMaximum(len(x) - 1)
            self.slider.setValue(len(x) - 1)
        self._show_current_sample()

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause_playback()

    def _show_current_sample(self) -> None:
        self.walls.show_sample(self._view, self._advice, index := self.slider.value())
        self._cursor.setValue(self._x[index])

    def _skip_to_change(self, direction: int) -> None:
        ahead = self._change_indices[
            direction * self._change_indices > direction * self.slider.value()
        ]
        if len(ahead):
            self.slider.setValue(int(ahead[::direction][0]))

    def _toggle_playback(self) -> None:
        if self._timer.isActive():
            self._pause_playback()
            return
        if self.slider.value() == self.slider.maximum():
            self.slider.setValue(0)
        self._timer.start()
        self.play_button.setText("Pause")

    def _pause_playback(self) -> None:
        self._timer.stop()
        self.play_button.setText("Play")

    def _advance_frame(self) -> None:
        self.slider.setValue(self.slider.value() + 1)
        if self.slider.value() == self.slider.maximum():
            self._pause_playback()
