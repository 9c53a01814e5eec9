"""Plays and scrubs through a clip. Decoding runs outside the GUI thread."""

from dataclasses import dataclass
from time import monotonic

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSlider, QWidget

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.flame.clip_timing import format_frame_time, resolve_clips
from workbench.flame.frame_features import FrameFlag, classify_frame, crop_frame
from workbench.flame.settings import Clip, FlameSettings
from workbench.flame.texture import COLOURS, compute_response_images
from workbench.flame.video import Video, open_video
from workbench.gui.panels.flame.frame_view import FrameView
from workbench.gui.services.jobs import Job
from workbench.gui.services.session import Session
from workbench.gui.widgets.controls import make_button, make_label
from workbench.gui.widgets.layouts import make_row, set_column_layout
from workbench.gui.widgets.selectors import ComboBox

VIEW_LABELS = ["Picture", *(f"Filter responses, {colour}" for colour in COLOURS)]
#: Longer intervals between frames are shortened to this during playback.
MAX_FRAME_SECONDS = 0.1
#: Frames a second at which a clip with no timing is played.
DEFAULT_FRAME_RATE = 24


@dataclass(frozen=True, eq=False)
class _FramePreview:
    clip: Clip
    video: Video
    frame_index: int
    frame: Array
    flag: FrameFlag
    responses: Array | None


class VideoPlayer(QWidget):
    """Shows one clip's frames or filter responses, and edits the region of interest."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._settings, self._clip_index = FlameSettings(), 0
        self._video: Video | None = None
        self._job: Job | None = None
        self.preview: _FramePreview | None = None
        self.display, self.note = FrameView(), make_label(style="notice")
        self.display.region_drawn.connect(self._set_region)
        self.play_button = make_button("Play", self._toggle_playback)
        self.scrubber = QSlider(Qt.Orientation.Horizontal)
        self.scrubber.valueChanged.connect(lambda: self._start_decoding())
        self.view = ComboBox(VIEW_LABELS, min_characters=18, on_pick=self._start_decoding)
        self.whole_button = make_button("Use the whole picture", lambda: self._set_region(None))
        self._controls = make_row(
            self.play_button, (self.scrubber, 1), self.view, self.whole_button
        )
        set_column_layout(self, self.note, (self.display, 1), self._controls)
        self._clear_display("")

    def show_clip(self, settings: FlameSettings, clip_index: int) -> None:
        """Display clip `clip_index` of `settings`, decoding only if its preview would change."""

        def get_preview_key(settings: FlameSettings, clip_index: int) -> tuple:
            clips = settings.clips[clip_index : clip_index + 1]
            return [clip.file for clip in clips], settings.simulate, clips, settings.texture

        old = get_preview_key(self._settings, self._clip_index)
        new = get_preview_key(settings, clip_index)
        self._settings, self._clip_index = settings, clip_index
        self.whole_button.setEnabled(settings.region is not None)
        if old[:2] != new[:2]:
            self._clear_display("")
        if old != new:
            self._start_decoding()
        elif self._job and self._job.state not in ("waiting", "running"):
            self.play_button.setText("Play")

    def stop_playback(self) -> None:
        """Cancel any decoding in progress."""
        self.play_button.setText("Play")
        if self._job:
            self._job.cancel_event.set()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self.note.text():
            self._start_decoding()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.stop_playback()

    def _toggle_playback(self) -> None:
        if self.play_button.text() == "Pause":
            self.stop_playback()
        else:
            self._start_decoding(playing=True)

    def _set_region(self, region: tuple[int, ...] | None) -> None:
        self._session.edit_section("flame", region=region)

    def _clear_display(self, note: str) -> None:
        self._video = self.preview = None
        self.display.clear_images()
        self.display.readout.clear()
        self._controls.setEnabled(False)
        self.note.show_lines(note)

    def _start_decoding(self, playing: bool = False) -> None:
        self.stop_playback()
        settings, clip_index, indexed_video = self._settings, self._clip_index, self._video
        if not settings.has_video or not self.isVisible():
            return
        first, colour = self.scrubber.value() if indexed_video else 0, self.view.currentIndex() - 1

        def decode_frames(progress: Progress) -> _FramePreview:
            clip = resolve_clips(settings.clips, settings.simulate, progress)[clip_index]
            video = indexed_video or open_video(clip.file, progress)
            start = 0 if playing and first == video.frame_count - 1 else first
            frame_indices = range(max(start - 1, 0), video.frame_count if playing else start + 1)
            previous, due = None, monotonic()
            for frame_index, frame in zip(
                frame_indices, video.read_frames(frame_indices, progress), strict=True
            ):
                if frame_index >= start:
                    progress.cancel_event.wait(max(due - monotonic(), 0))
                    due = monotonic() + _get_frame_duration(clip, video, frame_index)
                    flag, filtered = classify_frame(frame, previous), None
                    if colour >= 0:
                        filtered = compute_response_images(
                            crop_frame(frame, settings, video)[..., colour], settings
                        )
                    progress.publish_partial(
                        preview := _FramePreview(clip, video, frame_index, frame, flag, filtered)
                    )
                previous = frame
            return preview

        def on_failed(error: Exception) -> None:
            self.play_button.setText("Play")
            self.note.show_lines(str(error)) if indexed_video else self._clear_display(str(error))

        self.play_button.setText("Pause" if playing else "Play")
        self._job = Job(
            "Reading the video",
            decode_frames,
            self._show_preview,
            self._show_preview,
            on_failed,
            "preview",
        )
        self._session.jobs.start_job(self._job)

    def _show_preview(self, preview: _FramePreview) -> None:
        self.preview, self._video = preview, preview.video
        self.note.show_lines("")
        self._controls.setEnabled(True)
        if not self.scrubber.isSliderDown():
            with QSignalBlocker(self.scrubber):
                self.scrubber.setRange(0, preview.video.frame_count - 1)
                self.scrubber.setValue(preview.frame_index)
        if preview.responses is None:
            self.display.show_frame(preview.frame, self._settings.region)
        else:
            self.display.show_responses(preview.responses)
        details = [
            f"Frame {preview.frame_index + 1:,} of {preview.video.frame_count:,}",
            format_frame_time(preview.clip, preview.video, preview.frame_index),
            "{1} × {0} pixels".format(*preview.frame.shape),
            preview.flag.label.capitalize() if preview.flag else "",
        ]
        self.display.readout.setText(" · ".join(filter(None, details)))


def _get_frame_duration(clip: Clip, video: Video, frame_index: int) -> float:
    if clip.frame_rate or video.seconds is None:
        return min(1 / (clip.frame_rate or DEFAULT_FRAME_RATE), MAX_FRAME_SECONDS)
    return min(np.diff(video.seconds[frame_index : frame_index + 2]).sum(), MAX_FRAME_SECONDS)
