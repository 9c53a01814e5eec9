"""A table of every frame's features, computed in blocks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.core.errors import WorkbenchError
from workbench.core.files import atomic_write
from workbench.core.progress import SILENT, Progress
from workbench.core.text import format_count, format_list
from workbench.flame.distributed import measure_clips
from workbench.flame.frame_features import FAULT_FLAGS
from workbench.flame.settings import Texture
from workbench.flame.texture import FEATURE_NAMES
from workbench.flame.video import open_video

BLOCK_ROWS, MAX_IN_MEMORY_FRAMES = 256, 50_000


class FrameTable:
    """The Gabor-GLCM features of each frame of a video, optionally with its time and flag."""

    def __init__(
        self, path: Path, texture: Texture, with_flags: bool = False, progress: Progress = SILENT
    ) -> None:
        self._video = open_video(path, progress.subprogress(0, 0.03))
        self._texture, self._with_flags = texture, with_flags
        self._progress = progress.subprogress(0.03, 1)
        self._flags = np.zeros(self._video.frame_count, np.int8)

    def to_dataframe(self) -> pd.DataFrame:
        """Return the whole table, for at most `MAX_IN_MEMORY_FRAMES` frames."""
        if self._video.frame_count > MAX_IN_MEMORY_FRAMES:
            raise WorkbenchError(
                f"{self._video.path} has {self._video.frame_count:,} frames, over the limit of "
                f"{MAX_IN_MEMORY_FRAMES:,} for a workbook. Write a CSV file instead."
            )
        return pd.concat(self._iterate_blocks())

    def write_csv(self, path: Path) -> None:
        """Write the table to `path` in constant memory."""
        with atomic_write(path) as file:
            for block in self._iterate_blocks():
                block.to_csv(file, index=False, header=not block.index[0], lineterminator="\n")

    def describe_flagged_frames(self) -> Iterator[str]:
        """Yield a message for each fault found so far, with its frame numbers (from 1)."""
        for flag in FAULT_FLAGS:
            if len(frame_numbers := np.flatnonzero(self._flags == flag) + 1):
                runs = np.split(frame_numbers, np.flatnonzero(np.diff(frame_numbers) > 1) + 1)
                ranges = format_list(
                    f"{r[0]} to {r[-1]}" if len(r) > 1 else f"{r[0]}" for r in runs
                )
                frames = format_count(len(frame_numbers), "frame")
                yield f"Flagged as {flag.label}: {frames} ({ranges})."

    def _iterate_blocks(self) -> Iterator[pd.DataFrame]:
        video, first = self._video, 0
        clips = [(video, np.arange(video.frame_count))]
        measured = measure_clips(clips, self._texture, False, self._progress)
        while rows := list(islice(measured, BLOCK_ROWS)):
            values, flags = zip(*rows, strict=True)
            frame_indices = np.arange(first, first := first + len(rows))
            self._flags[frame_indices] = flags
            block = pd.DataFrame(np.array(values, np.float32), frame_indices, FEATURE_NAMES)
            if self._with_flags:
                block.insert(0, "Frame", frame_indices + 1)
                seconds = np.nan if video.seconds is None else video.seconds[frame_indices].round(6)
                block.insert(1, "Seconds", seconds)
                block.insert(2, "Flag", [flag.label if flag else "" for flag in flags])
            yield block
