"""Flame features, decoding included, against OpenCV with scikit-image."""

from pathlib import Path

import numpy as np

from benchmarks.timing.case import Case, Peer, Timing, Work, build_command, ensure_file
from workbench.flame.frame_table import FrameTable
from workbench.flame.settings import Texture
from workbench.flame.texture import ANGLES, KERNEL_SIZES, STATISTICS

FRAMES, PEER_FRAMES, LEVELS = 120, 12, 32


def _write_video(path: Path, count: int) -> None:
    """H.264 at 720 × 480, with eddies of several sizes and a camera's noise."""
    import av
    import cv2

    rng = np.random.default_rng(0)
    field = sum(
        size * cv2.GaussianBlur(rng.standard_normal((480, 2200), np.float32), (0, 0), size)
        for size in (1.5, 4, 12)
    )
    y, x = np.mgrid[-1:1:480j, -1:1:720j].astype(np.float32)
    body = np.exp(-(x**2) - 2 * y**2)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 24, {"preset": "veryfast", "crf": "20"})
        stream.cctx.width, stream.cctx.height = 720, 480
        for index in range(count):
            heat = body * (1 + 0.35 * field[:, 4 * (index % 360) :][:, :720])
            heat += 0.01 * rng.standard_normal(heat.shape, np.float32)
            frame = np.dstack([230 * heat, 170 * heat**2, 90 * heat * heat**2]).clip(0, 255)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.astype("u1"), "rgb24")))
        container.mux(stream.encode())


def _build_peer(path: Path, frames: int) -> Peer:
    def prepare_peer() -> Work:
        import cv2
        from skimage.feature import graycomatrix, graycoprops

        kernels = [
            (angle, cv2.getGaborKernel((size, size), size / 5, angle, size / 2, 1, 0, cv2.CV_32F))
            for size in KERNEL_SIZES
            for angle in np.radians(ANGLES)
        ]
        kernels = [
            (angle, kernel * (LEVELS / 40 / np.abs(kernel).sum())) for angle, kernel in kernels
        ]

        def measure_frames() -> np.ndarray:
            capture, rows = cv2.VideoCapture(str(path)), []
            for _ in range(PEER_FRAMES):
                for plane in cv2.split(capture.read()[1])[::-1]:
                    for angle, kernel in kernels:
                        grey = cv2.filter2D(plane, cv2.CV_32F, kernel, delta=12 * LEVELS / 40)
                        grey = grey.clip(0, LEVELS - 1, out=grey).astype(np.uint8)
                        pairs = graycomatrix(grey, [1], [angle], LEVELS, True, normed=True)
                        rows += [graycoprops(pairs, name)[0, 0] for name in STATISTICS]
            return np.reshape(rows, (PEER_FRAMES, -1))

        return measure_frames

    def describe_difference(ours: Timing, theirs: Timing) -> str | None:
        if ours.result is None:
            return None
        return f"agrees to {np.abs(ours.result[:PEER_FRAMES] - theirs.result).max().max():.4f}"

    name = f"OpenCV with scikit-image ({PEER_FRAMES} frames)"
    return Peer(name, prepare_peer, PEER_FRAMES / frames, describe_difference)


def _prepare_clip(size: float, directory: Path) -> tuple[Path, str, Peer]:
    # Numba compiles once per PC and caches the result, so exclude that time.
    FrameTable(ensure_file(directory / "flame-2.mp4", _write_video, 2), Texture()).to_dataframe()
    frames = round(FRAMES * size)
    path = ensure_file(directory / f"flame-{frames}.mp4", _write_video, frames)
    return path, f"Flame features, {frames:,} frames of 720 × 480", _build_peer(path, frames)


def build_engine_case(size: float, directory: Path) -> Case:
    path, description, peer = _prepare_clip(size, directory)
    return Case(description, lambda: FrameTable(path, Texture(levels=LEVELS)).to_dataframe(), peer)


def build_command_case(size: float, directory: Path) -> Case:
    path, description, peer = _prepare_clip(size, directory)
    return Case(
        description, build_command("flame", "features", path, "--out", directory / "out.csv"), peer
    )


def build_window_case(size: float, directory: Path) -> Case:
    from benchmarks.timing.offscreen_window import build_panel_case
    from workbench.project.steps.flame import FLAME, FLAME_FEATURES
    from workbench.study import Study, samples

    study = Study.open(samples()["flame-camera"])
    study.now.run(FLAME_FEATURES)  # The sample's video is generated on first use.
    study.now.checkpoints.clear()
    description = "Flame panel: the sample's features, sensor and baselines"
    return build_panel_case(description, study, "Flame", FLAME_FEATURES, FLAME)
