"""Texture features, compared with OpenCV and scikit-image."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench.flame.frame_features import FrameFlag, classify_frame
from workbench.flame.settings import Texture
from workbench.flame.texture import (
    FEATURE_NAMES,
    compute_gabor_features,
    compute_glcm_features,
    compute_response_images,
    pad_colour_planes,
)

REFERENCE_PATH = Path(__file__).with_name("texture_reference.npz")
ANGLES = np.radians([0, 45, 90, 135])


def filter_with_opencv(plane):
    for size in (9, 11, 13):
        for angle in ANGLES:
            kernel = cv2.getGaborKernel((size, size), size / 5, angle, size / 2, 1, 0)
            yield angle, cv2.filter2D(plane, cv2.CV_64F, kernel / np.abs(kernel).sum())


def compute_reference_statistics(grey, angle, levels):
    """The textbook co-occurrence statistics, for frames that have no stored reference values."""
    padded = np.pad(grey.astype(int), 1, constant_values=-1)
    neighbours = np.roll(padded, (-round(np.sin(angle)), -round(np.cos(angle))), (0, 1))
    is_pair = (padded >= 0) & (neighbours >= 0)
    first, second = padded[is_pair], neighbours[is_pair]
    first, second = np.r_[first, second], np.r_[second, first]
    difference = np.abs(first - second)
    second_moment = np.sum((np.bincount(first * levels + second) / len(first)) ** 2)
    return [
        np.mean(difference**2),
        np.mean(difference),
        np.mean(1 / (1 + difference**2)),
        np.sqrt(second_moment),
        np.corrcoef(first, second)[0, 1] if first.std() else 1.0,
        second_moment,
    ]


def compute_reference_features(frame, levels=32):
    return np.ravel(
        [
            compute_reference_statistics(
                ((response + 12) * levels / 40).clip(0, levels - 1), angle, levels
            )
            for plane in frame.transpose(2, 0, 1).copy()
            for angle, response in filter_with_opencv(plane)
        ]
    )


@pytest.mark.parametrize("case", range(4))
def test_features_agree_with_opencv_and_scikit_image(case):
    with np.load(REFERENCE_PATH) as stored:
        frame, levels = stored[f"frame_{case}"], int(stored[f"levels_{case}"])
        gabor, plain = stored[f"gabor_{case}"].ravel(), stored[f"plain_{case}"].ravel()
    texture = Texture(levels=levels)
    assert compute_gabor_features(pad_colour_planes(frame), texture) == pytest.approx(
        gabor, rel=1e-3, abs=1e-3
    )
    assert compute_glcm_features(pad_colour_planes(frame), texture) == pytest.approx(plain)
    assert compute_reference_features(frame, levels) == pytest.approx(gabor)


@settings(max_examples=8)
@given(st.integers(8, 21), st.integers(8, 21), st.booleans())
def test_edges_are_right_at_any_size_and_in_grey(make_flame_frames, height, width, grey):
    (frame,) = make_flame_frames(1, height, width)
    frame = frame[..., [0, 0, 0]] if grey else frame
    actual = compute_gabor_features(pad_colour_planes(frame), Texture())
    assert actual == pytest.approx(compute_reference_features(frame), rel=1e-3, abs=1e-3)


def test_glcm_baseline_and_response_images(make_flame_frames):
    (frame,) = make_flame_frames(1, 31, 45)
    expected = [
        compute_reference_statistics(frame[..., c] // 8, angle, 32)
        for c in range(3)
        for angle in ANGLES
    ]
    assert compute_glcm_features(pad_colour_planes(frame), Texture()) == pytest.approx(
        np.ravel(expected)
    )
    red = frame[..., 0].copy()
    expected_images = [
        ((response + 12) * 255 / 40).clip(0, 255) for _, response in filter_with_opencv(red)
    ]
    assert np.abs(compute_response_images(red, Texture()) - np.array(expected_images)).max() <= 1


def test_a_flat_frame_has_correlation_one():
    flat = np.full((20, 20, 3), 90, np.uint8)
    assert (
        compute_gabor_features(pad_colour_planes(flat), Texture()).reshape(-1, 6)
        == [0, 0, 1, 1, 1, 1]
    ).all()


def test_a_ticking_clock_is_frozen_but_a_small_flame_is_live(make_flame_frames):
    still, other = make_flame_frames(2, 120, 160)
    ticked, small = still.copy(), still.copy()
    ticked[2:10, 2:8] = 255 - ticked[2:10, 2:8]
    small[50:75, 60:90] = other[50:75, 60:90]
    assert (classify_frame(ticked, still), classify_frame(small, still)) == (
        FrameFlag.FROZEN,
        FrameFlag.GOOD,
    )


def test_the_command_writes_each_frame_and_names_the_bad_ones(
    run_cli, make_flame_frames, write_video, tmp_path
):
    frames = make_flame_frames(7, 33, 47)
    frames[2], frames[3], frames[5] = 3, 255, frames[4]
    video, out = write_video(frames), tmp_path / "out.csv"
    code, printed = run_cli("flame", "features", video, "--out", out)
    table = pd.read_csv(out)
    assert code == 0 and list(table) == FEATURE_NAMES and table.shape == (7, 216)
    assert table.iloc[6].to_numpy() == pytest.approx(
        compute_reference_features(frames[6]), rel=1e-3, abs=1e-3
    )
    assert "black: 1 frame (3)" in printed and "frozen: 1 frame (6)" in printed

    run_cli("flame", "features", video, "--out", out, "--flags", "--region", 4, 2, 30, 20)
    table = pd.read_csv(out, keep_default_na=False)
    assert list(table.Flag) == ["", "", "black", "saturated", "", "frozen", ""]
    assert table.Seconds.to_numpy() == pytest.approx(np.arange(7) / 24, abs=1e-6)
    expected = compute_reference_features(frames[0, 2:22, 4:34])
    assert table.loc[0, FEATURE_NAMES].to_numpy(float) == pytest.approx(
        expected, rel=1e-3, abs=1e-3
    )

    code, printed = run_cli("flame", "features", video, "--out", out, "--region", 20, 2, 30, 20)
    assert code and "reaches outside clip.avi, which is 47 × 33" in printed
    code, printed = run_cli("flame", "features", video, "--out", video)
    assert code and "overwrite" in printed
