"""Decoding of video files and image sequences."""

from datetime import datetime

import cv2
import numpy as np
import pytest

from workbench.core.errors import WorkbenchError
from workbench.flame.video import open_video

START = datetime(2026, 3, 1, 8)
ENCODINGS = {
    "h264.mp4": {"codec": "libx264", "pixels": "yuv420p", "g": "8", "bf": "2"},
    "h264.avi": {"codec": "libx264", "pixels": "yuv420p", "g": "8", "bf": "2"},
    "xvid.avi": {"codec": "mpeg4", "pixels": "yuv420p", "g": "8", "bf": "2"},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "火焰 ü.mkv": {"codec": "libx264", "pixels": "yuv420p", "g": "8"},
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_any_frame_is_the_one_that_opencv_reads(make_flame_frames, write_video, name):
    path = write_video(make_flame_frames(40), name, **ENCODINGS[name])
    capture = cv2.VideoCapture(str(path))
    expected = [capture.read()[1][..., ::-1] for _ in range(40)]
    video, frame_indices = open_video(path), [3, 16, 17, 31, 39]
    assert video.seconds == pytest.approx(np.arange(40) / 24, abs=1e-3)
    for index, frame in zip(frame_indices, video.read_frames(frame_indices), strict=True):
        assert np.abs(frame.astype(int) - expected[index]).max() <= 2


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("damage", ["cut", "hole", "empty"])
def test_damage_gets_a_message_and_no_file(
    run_cli, make_flame_frames, write_video, tmp_path, name, damage
):
    path = write_video(make_flame_frames(40, 64, 96), name, **ENCODINGS[name])
    content = bytearray(path.read_bytes())
    size = len(content)
    damaged_ranges = {"cut": slice(size * 3 // 4, None), "hole": slice(size // 2, size * 6 // 10)}
    damaged_range = damaged_ranges.get(damage, slice(None))
    content[damaged_range] = bytes(len(content[damaged_range]) if damage == "hole" else 0)
    path.write_bytes(content)
    code, printed = run_cli("flame", "features", path, "--out", tmp_path / "out.csv")
    assert code and f"{name} is damaged or cut off" in printed
    assert list(tmp_path.iterdir()) == [path]


def test_a_wrong_count_in_the_header_is_ignored(make_flame_frames, write_video):
    path = write_video(make_flame_frames(12))
    content = bytearray(path.read_bytes())
    for index in (content.index(b"avih") + 24, content.index(b"strh") + 40):
        content[index : index + 4] = (500).to_bytes(4, "little")
    path.write_bytes(content)
    assert open_video(path).frame_count == 12


def test_an_export_that_starts_between_key_frames_is_read(make_flame_frames, write_video):
    options = {"codec": "mpeg4", "pixels": "yuv420p", "g": "8", "sc_threshold": "1000000000"}
    video = open_video(write_video(make_flame_frames(24), "late.mkv", skip=3, **options))
    assert len(list(video.read_frames(range(video.frame_count)))) == 16


def test_a_playlist_is_not_followed(make_flame_frames, write_video, tmp_path):
    write_video(make_flame_frames(3))
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.avi\n")
    with pytest.raises(WorkbenchError, match="not a video"):
        open_video(path)


def test_pictures_are_read_in_the_order_of_their_numbers(make_flame_frames, tmp_path):
    frames = make_flame_frames(11)
    for index, frame in enumerate(frames):
        cv2.imwrite(
            str(tmp_path / f"f%d_{index}.{'PNG' if index % 2 else 'bmp'}"), frame[..., ::-1]
        )
    (tmp_path / "Thumbs.db").touch()
    assert (list(open_video(tmp_path).read_frames(range(11))) == frames).all()


def test_pictures_may_carry_their_times(make_flame_frames, tmp_path):
    for second, frame in zip((0, 4, 30), make_flame_frames(3), strict=True):
        cv2.imwrite(str(tmp_path / f"cam2_2026-03-01_08-00-{second:02}.jpg"), frame)
    video = open_video(tmp_path)
    assert (video.start, video.seconds.tolist()) == (START, [0, 4, 30])


def test_metadata_that_is_not_utf8_does_not_stop_reading(
    run_cli, make_flame_frames, write_video, tmp_path
):
    video = write_video(make_flame_frames(3))
    assert b"Lavf" in video.read_bytes()
    video.write_bytes(video.read_bytes().replace(b"Lavf", "锅炉".encode("gbk")))
    status, _ = run_cli("flame", "features", video, "--out", tmp_path / "features.csv")
    assert status == 0 and (tmp_path / "features.csv").read_text().count("\n") == 4
