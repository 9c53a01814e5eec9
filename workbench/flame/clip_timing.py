"""Aligns the frames of clips with the plant data's timestamps."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.flame.settings import Clip
from workbench.flame.video import Video
from workbench.plants import flame_camera

EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True, eq=False)
class TimedVideo:
    """A video with an absolute time for each frame."""

    video: Video
    #: In seconds since the epoch.
    times: Array

    @property
    def end(self) -> float:
        """The time of the last frame plus the median frame interval."""
        return self.times[-1] + (np.median(np.diff(self.times)) if len(self.times) > 1 else 0)


def resolve_clips(
    clips: Sequence[Clip], simulate: str | None, progress: Progress = SILENT
) -> Sequence[Clip]:
    """Return `clips`, or the generated sample video if `simulate` is set."""
    if simulate:
        return [Clip(file=flame_camera.ensure_sample_video(progress), start=flame_camera.START)]
    if not clips:
        raise WorkbenchError("There is no flame video yet. Add a clip under Flame.")
    return clips


def align_clip(clip: Clip, video: Video, default_start: float | None) -> TimedVideo:
    """Time the frames of `video` from the start and frame rate of `clip`, or else from its own.

    `default_start` (epoch seconds) applies if neither `clip` nor the file name gives a start.
    """
    seconds = np.arange(video.frame_count) / clip.frame_rate if clip.frame_rate else video.seconds
    if seconds is None:
        raise WorkbenchError(
            f"{clip.file.name} does not say when each frame was taken. Give the clip's frame rate."
        )
    start = clip.start or video.start
    if (first := (start - EPOCH).total_seconds() if start else default_start) is None:
        raise WorkbenchError(
            f"The start of {clip.file.name} is not known. Give the clip's start, as the time of "
            "its first frame on the plant data's clock, such as 2026-01-05 08:00:00."
        )
    return TimedVideo(video, first + seconds)


def format_frame_time(clip: Clip, video: Video, frame_index: int) -> str:
    """Format the timestamp of `frame_index`, or else its offset, or "" if neither is known."""
    if not clip.frame_rate and video.seconds is None:
        return ""
    seconds = align_clip(clip, video, 0).times[frame_index]
    return (
        f"{to_datetime(seconds):%Y-%m-%d %H:%M:%S}"
        if clip.start or video.start
        else f"{seconds:.2f} s"
    )


def to_datetime(seconds: float) -> datetime:
    """Convert epoch `seconds` to a datetime, rounded to milliseconds."""
    return EPOCH + timedelta(seconds=round(float(seconds), 3))


def format_period(first: float, last: float) -> str:
    """Format the span from `first` to `last`, both in epoch seconds."""
    return f"{to_datetime(first):%Y-%m-%d %H:%M:%S} to {to_datetime(last):%Y-%m-%d %H:%M:%S}"
