"""Computes per-frame features in parallel, and flags black, saturated and frozen frames."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import batched
from typing import cast

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.mapreduce import map_blocks
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.core.text import format_list
from workbench.flame.settings import MIN_REGION_PIXELS, Texture
from workbench.flame.texture import (
    FEATURE_NAMES,
    compute_gabor_features,
    compute_glcm_features,
    pad_colour_planes,
)
from workbench.flame.video import Video

#: Rows and columns of the thumbnail that the raw-pixel baseline uses.
THUMBNAIL_SHAPE = (8, 12)
#: The columns of each method's features in the combined feature vector.
FEATURE_SLICES = {
    "gabor": slice(0, len(FEATURE_NAMES)),
    "glcm": slice(len(FEATURE_NAMES), len(FEATURE_NAMES) + 72),
    "pixels": slice(
        len(FEATURE_NAMES) + 72,
        len(FEATURE_NAMES) + 72 + 3 * THUMBNAIL_SHAPE[0] * THUMBNAIL_SHAPE[1],
    ),
}
#: On the 0 to 255 scale. A live flame's mean change between frames exceeds `MIN_MEAN_CHANGE`.
BLACK_LEVEL, SATURATION_LEVEL, MIN_MEAN_CHANGE = 24, 245, 0.1
#: A frame is black if less of it than this is lit, and saturated if more of it than this is white.
MIN_LIT_FRACTION, MAX_SATURATED_FRACTION = 0.01, 0.5
BATCH_PIXELS = 1_500_000
#: A frame is subsampled to about this many values for classification.
CLASSIFIED_VALUES = 15_000
#: Each pixel's change is capped, so that an on-screen clock cannot hide a frozen frame.
MAX_PIXEL_CHANGE = 8


class FrameFlag(IntEnum):
    """The quality of a frame. Projects store the values, so they must not change."""

    GOOD = 0
    BLACK = 1
    SATURATED = 2
    FROZEN = 3

    @property
    def label(self) -> str:
        return self.name.lower()


FAULT_FLAGS = (FrameFlag.BLACK, FrameFlag.SATURATED, FrameFlag.FROZEN)


def format_fault_counts(labels: Iterable[str]) -> str:
    """Count the faults among the flag `labels`, such as "3 black and 1 frozen"; "" for none."""
    counts = Counter(labels)
    return format_list(
        f"{counts[flag.label]:,} {flag.label}" for flag in FAULT_FLAGS if counts[flag.label]
    )


def classify_frame(frame: Array, previous: Array | None) -> FrameFlag:
    """Return the flag of the RGB `frame`. It is frozen if it barely differs from `previous`."""
    stride = max(int((frame.size / CLASSIFIED_VALUES) ** 0.5), 1)
    subsampled = frame[::stride, ::stride].transpose(2, 0, 1).astype(np.int16, order="C")
    is_lit = subsampled.max(axis=0) > BLACK_LEVEL
    if is_lit.mean() < MIN_LIT_FRACTION:
        return FrameFlag.BLACK
    if (subsampled.min(axis=0) >= SATURATION_LEVEL).mean() > MAX_SATURATED_FRACTION:
        return FrameFlag.SATURATED
    if previous is None:
        return FrameFlag.GOOD
    change = np.abs(subsampled - previous[::stride, ::stride].transpose(2, 0, 1)).clip(
        max=MAX_PIXEL_CHANGE
    )
    # Only bright pixels can flicker, and an on-screen clock covers too few pixels to count.
    return FrameFlag.FROZEN if change[:, is_lit].mean() < MIN_MEAN_CHANGE else FrameFlag.GOOD


def crop_frame(frame: Array, texture: Texture, video: Video) -> Array:
    """Return the part of `frame` in `texture.region`. `video` is named in errors."""
    height, width = frame.shape[:2]
    left, top, region_width, region_height = texture.region or (0, 0, width, height)
    if min(width, height) < MIN_REGION_PIXELS:
        raise WorkbenchError(
            f"{video.path} is only {width} × {height} pixels. Export it at its full size."
        )
    if left + region_width > width or top + region_height > height:
        raise WorkbenchError(
            f"The region reaches outside {video.path.name}, which is {width} × {height} pixels. "
            "Draw it again, or clear it."
        )
    return frame[top : top + region_height, left : left + region_width]


def read_frame_size(video: Video) -> tuple[int, int]:
    """Return the width and height of the first frame of `video`."""
    (first,) = video.read_frames([0])
    return first.shape[1], first.shape[0]


def measure_frames(
    video: Video,
    frame_indices: Array,
    texture: Texture,
    with_baselines: bool,
    progress: Progress = SILENT,
) -> Iterator[tuple[Array, FrameFlag]]:
    """Yield the features and flag of each of the ascending `frame_indices` of `video`.

    `with_baselines` appends the baseline features, in the order of `FEATURE_SLICES`.
    """

    def measure_batch(batch: list[tuple[Array, Array | None]]) -> list[tuple[Array, FrameFlag]]:
        return [
            (compute_features(frame), classify_frame(frame, previous)) for frame, previous in batch
        ]

    def compute_features(frame: Array) -> Array:
        padded = pad_colour_planes(frame)
        gabor = compute_gabor_features(padded, texture)
        return (
            np.r_[gabor, compute_glcm_features(padded, texture), _compute_thumbnail(frame)]
            if with_baselines
            else gabor
        )

    batches = cast(Sequence[list], _FrameBatches(video, frame_indices, texture, progress))
    for measured in map_blocks(measure_batch, batches, progress):
        yield from measured


@dataclass
class _FrameBatches:
    """Lazily decoded batches of cropped frames, each paired with the previous frame."""

    video: Video
    frame_indices: Array
    texture: Texture
    progress: Progress

    def __post_init__(self) -> None:
        self._size = read_frame_size(self.video)
        self._batch_size = max(BATCH_PIXELS // (self._size[0] * self._size[1]), 1)

    def __len__(self) -> int:
        return -(-len(self.frame_indices) // self._batch_size)

    def __iter__(self) -> Iterator[Sequence[tuple[Array, Array | None]]]:
        return batched(self._iterate_pairs(), self._batch_size, strict=False)

    def _iterate_pairs(self) -> Iterator[tuple[Array, Array | None]]:
        previous = None
        for full_frame in self.video.read_frames(self.frame_indices, self.progress):
            if full_frame.shape[1::-1] != self._size:
                raise WorkbenchError(
                    f"The pictures of {self.video.path} change size part of the way through. "
                    "Export them all at one size."
                )
            frame = crop_frame(full_frame, self.texture, self.video)
            yield frame, previous
            previous = frame


def _compute_thumbnail(frame: Array) -> Array:
    rows, columns = THUMBNAIL_SHAPE
    band_height = len(frame) // rows
    bands = frame[: rows * band_height].reshape(rows, band_height, -1).sum(axis=1, dtype=np.uint32)
    edges = np.arange(columns + 1) * frame.shape[1] // columns
    sums = np.add.reduceat(bands.reshape(rows, -1, 3), edges[:-1], axis=1)
    return (sums / (band_height * np.diff(edges).clip(1)[:, None])).ravel()
