"""Extracts features averaged around each plant sample, decoding only the frames needed."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.data.plant_data import PlantData
from workbench.data.timeline import compute_sampling_interval, has_timestamps, to_seconds
from workbench.flame.clip_timing import align_clip, format_period
from workbench.flame.features import ClipFeatures, FlameFeatures
from workbench.flame.settings import Clip, Texture
from workbench.flame.video import open_video
from workbench.flame.window_averages import ClipExtractor, run_extractors


def extract_features(
    data: PlantData,
    clips: Sequence[Clip],
    texture: Texture,
    checkpoint: FlameFeatures | None = None,
    save_checkpoint: Callable[[FlameFeatures], object] = lambda features: None,
    progress: Progress = SILENT,
) -> FlameFeatures:
    """Extract the `texture` features of `clips` at the timestamps of `data`.

    Samples in `checkpoint` are reused. `save_checkpoint` receives the finished samples, even if the
    extraction is cancelled or fails.
    """
    sample_times, step = _select_plant_sample_times(data, texture.window)
    cached = list(checkpoint.clips) if checkpoint and checkpoint.texture == texture else []
    extractors = _prepare_extractors(
        clips, cached, sample_times, texture, progress.subprogress(0, 0.05)
    )
    if not any(len(extractor.times) for extractor in extractors):
        raise WorkbenchError(
            f"The video runs from {format_period(extractors[0].start, extractors[-1].end)} and "
            "meets no sample of the plant data, which runs from "
            f"{format_period(sample_times[0], sample_times[-1])}. Correct the clip's start, or "
            "open the plant data of that time."
        )
    pending = [extractor for extractor in extractors if isinstance(extractor, ClipExtractor)]
    try:
        run_extractors(pending, texture, progress.subprogress(0.05, 1))
    finally:
        results = [
            extractor.build_result() if isinstance(extractor, ClipExtractor) else extractor
            for extractor in extractors
        ]
        save_checkpoint(features := FlameFeatures(texture=texture, step=step, clips=results))
    return features


def extract_new_features(
    clips: Sequence[Clip], texture: Texture, step: float, size: tuple[int, int], progress: Progress
) -> FlameFeatures:
    """Extract features every `step` seconds from `clips`, whose frames must have this `size`.

    No plant data is needed. A first clip with no known start begins at time 0.
    """
    extractors: list[ClipExtractor] = []
    for clip, subprogress in progress.subprogress(0, 0.05).track_items(clips):
        timed_video = align_clip(
            clip, open_video(clip.file, subprogress), extractors[-1].end if extractors else 0.0
        )
        extractors.append(
            ClipExtractor(
                clip,
                timed_video,
                _select_video_sample_times(timed_video.times, step, texture.window),
                texture,
            )
        )
    _sort_and_validate_clips(extractors, size, "the sensor's video")
    run_extractors(extractors, texture, progress.subprogress(0.05, 1))
    return FlameFeatures(
        texture=texture, step=step, clips=[extractor.build_result() for extractor in extractors]
    )


def _prepare_extractors(
    clips: Sequence[Clip],
    cached: list[ClipFeatures],
    sample_times: Array,
    texture: Texture,
    progress: Progress,
) -> list[ClipExtractor | ClipFeatures]:
    extractors: list[ClipExtractor | ClipFeatures] = []
    for clip, subprogress in progress.track_items(clips):
        cached_only = [
            cached_clip
            for cached_clip in cached
            if cached_clip.clip == clip and cached_clip.is_complete and not clip.file.exists()
        ]
        if cached_only:
            extractors.append(cached_only[0])
            continue
        timed_video = align_clip(
            clip, open_video(clip.file, subprogress), extractors[-1].end if extractors else None
        )
        extractors.append(extractor := ClipExtractor(clip, timed_video, sample_times, texture))
        for cached_clip in cached:
            extractor.reuse_cached(cached_clip)
    _sort_and_validate_clips(extractors, extractors[0].size, extractors[0].clip.file.name)
    return extractors


def _sort_and_validate_clips(
    extractors: list[ClipExtractor] | list[ClipExtractor | ClipFeatures],
    size: tuple,
    reference_name: str,
) -> None:
    """Sort `extractors` by start, and reject overlaps and frame sizes other than `size`."""
    extractors.sort(key=lambda extractor: extractor.start)
    for extractor in extractors:
        if extractor.size != size:
            raise WorkbenchError(
                f"{extractor.clip.file.name} is {extractor.size[0]} × {extractor.size[1]} pixels, "
                f"but {reference_name} is {size[0]} × {size[1]}. Texture depends on scale, so "
                "export them at one size."
            )
    for before, after in pairwise(extractors):
        if len(before.times) and len(after.times) and after.times[0] <= before.times[-1]:
            raise WorkbenchError(
                f"{after.clip.file.name} starts before {before.clip.file.name} ends: that runs "
                f"from {format_period(before.start, before.end)}. Correct a start or a frame rate, "
                "or remove one of the clips."
            )


def _select_plant_sample_times(data: PlantData, window: float) -> tuple[Array, float]:
    """Return the timestamps of `data`, decimated so that no `window`s overlap, and their step."""
    if not has_timestamps(data.values.index) or not len(data.values):
        raise WorkbenchError(
            "The plant data has no time stamps, so it cannot be matched with video. Export it "
            "with its time column."
        )
    times = np.unique(to_seconds(data.values.index))
    step = compute_sampling_interval(data.values.index)
    if step < window:
        step *= np.ceil(window / step - 1e-9)
        times = times[np.unique((times + 1e-4) // step, return_index=True)[1]]
    return times, float(step)


def _select_video_sample_times(times: Array, step: float, window: float) -> Array:
    """Return the centres of windows that each start on a frame, so that none falls in a gap."""
    sample_times, first = [], 0
    while first < len(times):
        last = np.searchsorted(times, times[first] + window - 1e-4) - 1
        sample_times.append(times[(first + last + 1) // 2])
        first = int(np.searchsorted(times, times[first] + step - 1e-4))
    return np.array(sample_times)
