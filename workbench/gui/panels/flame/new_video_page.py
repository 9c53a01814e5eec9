"""Applies the trained sensor to new video."""

from pathlib import Path

import pandas as pd
from PySide6.QtWidgets import QWidget

from workbench.core.text import format_list
from workbench.flame.sensor import FlameSensor
from workbench.flame.settings import Clip
from workbench.gui.panels.flame.sidebar import ask_image_directory, ask_timing, ask_videos
from workbench.gui.plots import ChartGrid
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.tables import save_table
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.project.snapshot import Snapshot
from workbench.project.steps.flame import FLAME
from workbench.views.blocks import Table
from workbench.views.flame import charts, messages

PLACEHOLDER_TEXT = (
    "Open later video from the same camera, and the sensor reads it with no plant data."
)
MAX_CHARTED_TAGS = 3


class NewVideoPage(QWidget):
    """Opens clips, and shows and saves the sensor's predictions for them."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._sensor: FlameSensor | None = None
        self._clips: list[Clip] = []
        self.readings: pd.DataFrame | None = None
        self.open_button = make_button("Read a video…", lambda: self._open_paths(ask_videos(self)))
        images_button = make_button(
            "Read pictures…", lambda: self._open_paths(ask_image_directory(self))
        )
        self.timing_button = make_button("Start and rate…", self._ask_timing)
        self.save_button = make_button("Save readings…", self._save_readings)
        self.summary, self.charts = make_label(), ChartGrid(linked=True)
        set_column_layout(
            self,
            make_row(self.open_button, images_button, self.timing_button, self.save_button, None),
            self.summary,
            (self.charts, 1),
        )

    def show_snapshot(self, snapshot: Snapshot) -> None:
        """Display the predictions, discarding them if `snapshot` has another sensor."""
        self._snapshot, sensor = snapshot, snapshot[FLAME]
        if sensor is not self._sensor:
            self._sensor, self._clips, self.readings = sensor, [], None
        self.timing_button.setEnabled(bool(self._clips))
        self.save_button.setEnabled(self.readings is not None)
        if self.readings is None:
            self.summary.setText(PLACEHOLDER_TEXT)
            self.charts.show_charts([])
            return
        files = format_list(clip.file.name for clip in self._clips)
        self.summary.setText(f"{files}: {messages.describe_predictions(self.readings)}")
        tags, names = snapshot.recipe.tags, list(sensor.tags)[:MAX_CHARTED_TAGS]
        self.charts.show_charts(
            [charts.build_new_video_chart(self.readings, sensor, tags, n) for n in names]
        )

    def _open_paths(self, paths: list[Path]) -> None:
        if paths:
            self._start_prediction([Clip(file=path) for path in paths])

    def _ask_timing(self) -> None:
        first, *others = self._clips

        def apply_timing(clip: Clip) -> None:
            self._start_prediction(
                [clip, *(other.changed(frame_rate=clip.frame_rate) for other in others)]
            )

        ask_timing(self, first, apply_timing)

    def _start_prediction(self, clips: list[Clip]) -> None:
        sensor = self._snapshot[FLAME]
        self._clips, self.readings = clips, None
        self.show_snapshot(self._snapshot)

        def on_finished(readings: pd.DataFrame) -> None:
            if sensor is self._sensor:
                self.readings = readings
                self.show_snapshot(self._snapshot)

        self._session.message_posted.emit("", False)
        job = Job(
            "Reading new video", lambda progress: sensor.predict_clips(clips, progress), on_finished
        )
        self._session.jobs.start_job(job)

    def _save_readings(self) -> None:
        if (readings := self.readings) is not None:
            table = Table("Flame readings", list(readings), readings.to_numpy(object).tolist())
            save_table(self, self._session, "Save readings", "flame", lambda: table)
