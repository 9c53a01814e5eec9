import av
import numpy as np
import pandas as pd
import pytest

from workbench.core.cluster import on_cluster
from workbench.core.errors import WorkbenchError
from workbench.core.progress import SILENT
from workbench.flame.extraction import extract_new_features
from workbench.flame.frame_table import FrameTable
from workbench.flame.settings import Clip, Texture


def encode_video(path, frames):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 10)
        stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = 32, 48, "bgr0"
        for frame in [*(av.VideoFrame.from_ndarray(each, "rgb24") for each in frames), None]:
            container.mux(stream.encode(frame))
    return path


def make_noise_frames(count, seed):
    return np.random.default_rng(seed).integers(40, 220, (count, 32, 48, 3), np.uint8)


def test_frame_features_equal_the_local_result(
    run_cli, loopback_cluster, get_task_counts, tmp_path, monkeypatch
):
    frames = make_noise_frames(40, 0)
    frames[10] = frames[9]  # Frozen, at the boundary between two segments.
    monkeypatch.chdir(encode_video(tmp_path / "a.avi", frames).parent)
    command = ("flame", "features", "a.avi", "--flags", "--out")
    assert run_cli(*command, "here.csv")[0] == 0
    status, printed = run_cli(*command, "there.csv", "--cluster", loopback_cluster.address)
    assert status == 0 and "frozen: 1 frame (11)" in printed
    assert min(get_task_counts()) > 0
    assert pd.read_csv("there.csv").equals(pd.read_csv("here.csv"))


def test_window_averages_equal_the_local_result(loopback_cluster, get_task_counts, tmp_path):
    clips = [
        Clip(file=encode_video(tmp_path / f"{index}.avi", make_noise_frames(25, index)))
        for index in range(3)
    ]
    arguments = clips, Texture(window=0.5), 1.0, (48, 32), SILENT
    local = extract_new_features(*arguments)
    with on_cluster(loopback_cluster.address):
        distributed = extract_new_features(*arguments)
    assert sum(get_task_counts()) > 3 and local.is_valid.sum() == 9
    assert np.array_equal(distributed.get_valid_values("gabor"), local.get_valid_values("gabor"))
    assert np.array_equal(distributed.flag_counts, local.flag_counts)


def test_a_worker_refuses_another_video_of_the_same_name(loopback_cluster, tmp_path):
    table = FrameTable(encode_video(tmp_path / "a.avi", make_noise_frames(8, 0)), Texture())
    encode_video(tmp_path / "a.avi", make_noise_frames(8, 1))
    with (
        on_cluster(loopback_cluster.address),
        pytest.raises(WorkbenchError, match="another recording"),
    ):
        table.to_dataframe()
