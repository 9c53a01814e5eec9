"""Measures several clips as one stream, locally or in segments on a cluster's workers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise

import numpy as np

from workbench.core.cluster import get_cluster
from workbench.core.mapreduce import map_blocks, split_rows
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.flame.frame_features import FrameFlag, measure_frames, read_frame_size
from workbench.flame.settings import Texture
from workbench.flame.video import Video

#: A few seconds of work, so that seeking to a segment's first frame is negligible.
SEGMENT_PIXELS = 100_000_000


def measure_clips(
    clips: Sequence[tuple[Video, Array]], texture: Texture, with_baselines: bool, progress: Progress
) -> Iterator[tuple[Array, FrameFlag]]:
    """Apply `measure_frames` to each (video, frame indices) pair of `clips`, in order."""
    if not (
        clips := [(video, frame_indices) for video, frame_indices in clips if len(frame_indices)]
    ):
        return
    ends = np.cumsum([0, *(len(frame_indices) for _, frame_indices in clips)])
    if not (executor := get_cluster(progress)):
        for (video, frame_indices), progress_range in zip(
            clips, pairwise(ends / ends[-1]), strict=True
        ):
            subprogress = progress.subprogress(*progress_range)
            subprogress.update(0, f"Measuring the flame in {video.path.name}")
            yield from measure_frames(video, frame_indices, texture, with_baselines, subprogress)
        return
    # Decoded frames take about as long to send as to measure, so each worker reads the video.
    progress.update(0, "Measuring the flame on the cluster")
    width, height = read_frame_size(clips[0][0])
    segment_length = min(
        SEGMENT_PIXELS // (width * height), -(-int(ends[-1]) // (2 * executor.thread_count))
    )
    segments = [
        (clip_index, frame_indices[max(rows.start - 1, 0) : rows.stop], rows.start > 0)
        for clip_index, (_, frame_indices) in enumerate(clips)
        for rows in split_rows(len(frame_indices), segment_length)
    ]
    mapper = partial(
        _measure_segment,
        [video.with_absolute_paths() for video, _ in clips],
        texture,
        with_baselines,
    )
    yield from chain.from_iterable(map_blocks(mapper, segments, progress, executor))


def _measure_segment(
    videos: Sequence[Video],
    texture: Texture,
    with_baselines: bool,
    segment: tuple[int, Array, bool],
) -> list[tuple[Array, FrameFlag]]:
    """Measure `segment`. An overlapping first frame only tests whether the next is frozen."""
    clip_index, frame_indices, overlaps = segment
    _check_video_once(videos[clip_index])
    return list(measure_frames(videos[clip_index], frame_indices, texture, with_baselines, SILENT))[
        overlaps:
    ]


@lru_cache(maxsize=4)
def _check_video_once(video: Video) -> None:
    """Cached per job, because listing a directory of images is slow."""
    video.check_unchanged()
