"""Averaging of frame features around plant samples, and its checkpoints."""

from datetime import datetime

import cv2
import numpy as np
import pandas as pd
import pytest

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.progress import Progress
from workbench.data.plant_data import PlantData
from workbench.flame import frame_features
from workbench.flame.extraction import extract_features
from workbench.flame.frame_features import FrameFlag
from workbench.flame.settings import Clip, Texture
from workbench.flame.texture import compute_gabor_features, pad_colour_planes

START = datetime(2026, 3, 1, 8)


def build_plant_data(rows, seconds, start=START):
    index = pd.date_range(start, periods=rows, freq=f"{seconds}s", name="Time")
    return PlantData(values=pd.DataFrame({"O2": np.arange(float(rows))}, index))


@pytest.fixture
def measured_frames(monkeypatch):
    """A list that gains an item for each frame whose features are computed."""
    calls = []
    monkeypatch.setattr(
        frame_features,
        "pad_colour_planes",
        lambda frame: calls.append(1) or pad_colour_planes(frame),
    )
    return calls


def test_the_240_frames_around_a_sample_get_gaussian_weights(
    make_flame_frames, write_video, measured_frames
):
    frames = make_flame_frames(400, 12, 16)
    frames[200:210] = 0
    clip = Clip(file=write_video(frames, "cam_20260301_075952.avi"))
    features = extract_features(build_plant_data(3, 30), [clip], Texture())
    assert len(measured_frames) == 240 and features.flag_counts.tolist() == [[230, 10, 0, 0]]
    per_frame = [
        compute_gabor_features(pad_colour_planes(frame), Texture()) for frame in frames[72:312]
    ]
    weights = np.exp(-((np.arange(240) - 120) ** 2) / (2 * 50**2)) * frames[72:312].any((1, 2, 3))
    assert features.get_valid_values("gabor")[0] == pytest.approx(
        np.average(per_frame, 0, weights), rel=1e-5, abs=1e-6
    )


def test_a_freeze_is_found_through_lossy_coding(make_flame_frames, write_video):
    frames = make_flame_frames(120)
    frames[30:90] = frames[30]
    clip = Clip(
        file=write_video(frames, "a.mp4", "libx264", "yuv420p", rate=4, g="12"), start=START
    )
    features = extract_features(build_plant_data(3, 14), [clip], Texture())
    assert features.flags.tolist() == [FrameFlag.GOOD, FrameFlag.FROZEN, FrameFlag.GOOD]


def test_clips_are_concatenated_and_validated(make_flame_frames, write_video):
    one, two = (write_video(make_flame_frames(30, seed=n), f"{n}.avi", rate=1) for n in (1, 2))
    data, first = build_plant_data(120, 1), Clip(file=one, start=START)
    features = extract_features(data, [first, Clip(file=two)], Texture())
    assert np.diff(features.times).tolist() == [10] * 5
    small = write_video(make_flame_frames(30, 16, 16), "small.avi", rate=1)
    for clips, message in [
        ([Clip(file=one)], "start of 1.avi is not known"),
        ([first, Clip(file=two, start=START)], "2.avi starts before 1.avi ends"),
        ([first, Clip(file=small)], "16 × 16 pixels, but 1.avi is 48 × 32"),
        ([first.changed(start="2026-03-01 09:00")], "runs from 2026-03-01 09:00:00 to .* meets no"),
        ([first.changed(file=one.with_name("gone.avi"))], "Cannot read"),
    ]:
        with pytest.raises(WorkbenchError, match=message):
            extract_features(data, clips, Texture())
    with pytest.raises(WorkbenchError, match="no time stamps"):
        extract_features(PlantData(values=data.values.reset_index(drop=True)), [first], Texture())


def test_cancelled_extraction_resumes_from_its_checkpoint(
    make_flame_frames, write_video, measured_frames, monkeypatch
):
    monkeypatch.setattr(frame_features, "BATCH_PIXELS", 1)
    data = build_plant_data(10, 10)
    clips = [Clip(file=write_video(make_flame_frames(100), rate=1), start=START)]
    complete, checkpoints = extract_features(data, clips, Texture()), []
    cancelling = Progress(lambda done, text: done > 0.6 and cancelling.cancel_event.set())
    with pytest.raises(Cancelled):
        extract_features(data, clips, Texture(), None, checkpoints.append, cancelling)
    assert 3 <= len(checkpoints[0].times) <= 7
    measured_frames.clear()
    resumed = extract_features(data, clips, Texture(), checkpoints[0])
    assert len(measured_frames) == complete.flag_counts.sum() - checkpoints[0].flag_counts.sum()
    assert (resumed.get_valid_values("gabor") == complete.get_valid_values("gabor")).all()

    measured_frames.clear()
    moved_path = clips[0].file.rename(clips[0].file.with_name("moved.avi"))
    for clip in (clips[0], clips[0].changed(file=moved_path)):
        assert (
            len(extract_features(data, [clip], Texture(), complete).times) == 10
            and not measured_frames
        )
    extract_features(data, [clip], Texture(levels=16), complete)
    assert len(measured_frames) == complete.flag_counts.sum()


def test_untimed_images_need_a_frame_rate(make_flame_frames, tmp_path):
    for index, frame in enumerate(make_flame_frames(11)):
        cv2.imwrite(str(tmp_path / f"{index}.png"), frame)
    with pytest.raises(WorkbenchError, match="frame rate"):
        extract_features(build_plant_data(5, 10), [Clip(file=tmp_path, start=START)], Texture())
    features = extract_features(
        build_plant_data(5, 10), [Clip(file=tmp_path, start=START, frame_rate=0.5)], Texture()
    )
    assert features.flag_counts.sum(axis=1).tolist() == [3, 5, 3]
