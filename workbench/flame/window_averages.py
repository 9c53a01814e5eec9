"""Gaussian-weighted averages of one clip's frame features around each sample."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from workbench.core.progress import Progress
from workbench.core.records import Array
from workbench.flame.clip_timing import TimedVideo
from workbench.flame.distributed import measure_clips
from workbench.flame.features import ClipFeatures
from workbench.flame.frame_features import FEATURE_SLICES, FrameFlag, read_frame_size
from workbench.flame.settings import Clip, Texture

#: The weights' standard deviation as a fraction of the window: the paper's 50 frames in 240.
SIGMA_FRACTION = 50 / 240
#: The minimum fraction of a window's weight in good frames. Recorders that repeat frames exceed it.
MIN_GOOD_WEIGHT = 0.25
FEATURE_COUNT = FEATURE_SLICES["pixels"].stop


class ClipExtractor:
    """Accumulates the window averages of one clip's samples."""

    def __init__(
        self, clip: Clip, timed_video: TimedVideo, sample_times: Array, texture: Texture
    ) -> None:
        self.clip = clip
        self.timed_video = timed_video
        self.size = read_frame_size(timed_video.video)
        self.start, self.end = float(timed_video.times[0]), float(timed_video.end)
        sample_times = sample_times[
            (sample_times >= self.start) & (sample_times < max(self.end, self.start + 1e-3))
        ]
        edges = sample_times + np.array([[-0.5], [0.5]]) * texture.window - 1e-4
        first, last = np.searchsorted(timed_video.times, edges)
        first[1:] = np.maximum(first[1:], last[:-1])
        self.times, self._first, self._last = (
            array[last > first] for array in (sample_times, first, last)
        )
        self._values = np.full((len(self.times), FEATURE_COUNT), np.nan, np.float32)
        self._flag_counts = np.zeros((len(self.times), len(FrameFlag)), np.int32)

    @property
    def _is_pending(self) -> Array:
        return self._flag_counts.sum(axis=1) == 0

    def reuse_cached(self, cached: ClipFeatures) -> None:
        """Copy the matching samples of `cached`, if it has the same fingerprint and timing."""
        identity = (self.timed_video.video.fingerprint, self.start, self.end)
        if (cached.fingerprint, cached.start, cached.end) == identity:
            _, own_rows, cached_rows = np.intersect1d(self.times, cached.times, return_indices=True)
            self._values[own_rows] = cached.values[cached_rows]
            self._flag_counts[own_rows] = cached.flag_counts[cached_rows]

    def get_pending_frames(self) -> Array:
        """Return the frame indices of the samples that are not yet averaged."""
        spans = map(
            np.arange, self._first[self._is_pending], self._last[self._is_pending], strict=True
        )
        return np.concatenate([np.zeros(0, int), *spans])

    def average_pending(
        self, measured: Iterator[tuple[Array, FrameFlag]], texture: Texture
    ) -> None:
        """Average the pending samples. `measured` yields the results for `get_pending_frames`."""
        for row in np.flatnonzero(self._is_pending):
            times = self.timed_video.times[self._first[row] : self._last[row]]
            z_scores = (times - self.times[row]) / (SIGMA_FRACTION * texture.window)
            self._values[row], self._flag_counts[row] = _average_good_frames(
                np.exp(-0.5 * z_scores**2), measured
            )

    def build_result(self) -> ClipFeatures:
        """Return the samples that have been averaged so far."""
        done = ~self._is_pending
        return ClipFeatures(
            clip=self.clip,
            fingerprint=self.timed_video.video.fingerprint,
            size=self.size,
            start=self.start,
            end=self.end,
            times=self.times[done],
            values=self._values[done],
            flag_counts=self._flag_counts[done],
            is_complete=bool(done.all()),
        )


def run_extractors(
    extractors: Sequence[ClipExtractor], texture: Texture, progress: Progress
) -> None:
    """Measure and average the pending frames of all `extractors`, as one stream."""
    clips = [
        (extractor.timed_video.video, extractor.get_pending_frames()) for extractor in extractors
    ]
    measured = measure_clips(clips, texture, True, progress)
    for extractor in extractors:
        extractor.average_pending(measured, texture)


def _average_good_frames(
    weights: Array, measured: Iterator[tuple[Array, FrameFlag]]
) -> tuple[Array, Array]:
    total, good_weight, flag_counts = np.zeros(FEATURE_COUNT), 0.0, np.zeros(len(FrameFlag), int)
    for weight, (values, flag) in zip(weights, islice(measured, len(weights)), strict=True):
        flag_counts[flag] += 1
        if flag is FrameFlag.GOOD:
            total, good_weight = total + weight * values, good_weight + weight
    return (
        total / good_weight if good_weight >= MIN_GOOD_WEIGHT * weights.sum() else total * np.nan,
        flag_counts,
    )
