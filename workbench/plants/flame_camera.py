"""A simulated burner seen by a camera, with an O2 and a NOx analyser downstream.

More O2 makes the flame's texture finer, and more NOx elongates it into streaks. Brightness,
size and position drift independently. It exercises the soft sensor, and is not a model of
a real flame.
"""

from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import numpy as np
import pandas as pd

from workbench.core.files import atomic_write, get_user_directory
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.plants.history import History, make_timestamps, simulate_ar1, simulate_measurements

ROWS, STEP_SECONDS = 720, 30
WIDTH, HEIGHT = 120, 80
#: To keep the file small, the recorder saves only these seconds round each plant sample.
BURST = (-2, -1, 0, 1, 2)
START = make_timestamps(1, 1)[0].to_pydatetime() + pd.Timedelta(seconds=BURST[0])
LAG_ROWS = {"O2": 1, "NOx": 16}
#: The camera's faults, as start and end fractions of the recording.
BLACK, SATURATED, FROZEN = (0.2, 0.21), (0.45, 0.455), (0.55, 0.565)
_VIDEO_LOCK = Lock()


def simulate_history(rows: int = ROWS, seed: int = 0) -> History:
    """Simulate `rows` records of load, O2 and NOx, `STEP_SECONDS` apart."""
    rng = np.random.default_rng(seed)
    load, air, staging = (simulate_ar1(rng, rows, time_constant) for time_constant in (120, 25, 30))
    true = pd.DataFrame(
        {
            "Load": 520 + 45 * load,
            "O2": 3.4 + 1.5 * np.tanh(0.45 * air - 0.15 * load),
            "NOx": 330 + 110 * np.tanh(0.4 * staging + 0.15 * air + 0.15 * load),
        },
        make_timestamps(rows, STEP_SECONDS / 60),
    )
    noise = {"Load": 1.0, "O2": 0.05, "NOx": 3.0}
    return simulate_measurements(rng, true, np.zeros(rows), noise=noise, lag_rows=LAG_ROWS)


def ensure_sample_video(progress: Progress = SILENT) -> Path:
    """Return the path of the sample's video, writing it to the user's cache on first use."""
    path = get_user_directory("cache") / "simulated-flame-1.mp4"
    while not _VIDEO_LOCK.acquire(timeout=0.1):  # The player and the training may both ask at once.
        progress.raise_if_cancelled()
    try:
        if not path.is_file():
            write_video(simulate_history().true, path, progress=progress)
    finally:
        _VIDEO_LOCK.release()
    return path


def write_video(true: pd.DataFrame, path: Path, seed: int = 0, progress: Progress = SILENT) -> None:
    """Render the rows of `true` as an MP4 file at `path`. The first frame is at `START`."""
    import av

    with atomic_write(path) as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("mpeg4", 1, {"qmin": "3", "qmax": "3", "g": str(len(BURST))})
        stream.cctx.width, stream.cctx.height = WIDTH, HEIGHT
        reformatter = av.video.reformatter.VideoReformatter()
        for row, burst in enumerate(_render_bursts(true, np.random.default_rng(seed))):
            progress.update(row / len(true), "Making the simulated video")
            for second, image in zip(BURST, burst, strict=True):
                frame = av.VideoFrame.from_ndarray(image, "rgb24")
                frame = reformatter.reformat(frame, format="yuv420p", threads=1)
                frame.pts = row * STEP_SECONDS + second - BURST[0]
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _render_bursts(true: pd.DataFrame, rng: np.random.Generator) -> Iterator[Array]:
    row_count = len(true)
    y, x = np.meshgrid(np.linspace(-1, 1, HEIGHT), np.linspace(0, 1, WIDTH), indexing="ij")
    vertical_frequency, horizontal_frequency = (
        np.fft.fftfreq(HEIGHT)[:, None],
        np.fft.rfftfreq(WIDTH),
    )
    exposure, sway, turbulence = (
        simulate_ar1(rng, row_count, time_constant) for time_constant in (60, 15, 20)
    )
    for row, (load, oxygen, nox) in enumerate(true[["Load", "O2", "NOx"]].to_numpy()):
        grain, streak = 1.5 * (3.4 / oxygen) ** 0.5, (nox / 250) ** 1.2
        spectrum = np.exp(
            -2
            * (np.pi * grain) ** 2
            * (vertical_frequency**2 / streak + horizontal_frequency**2 * streak)
        )
        white_noise = np.fft.rfft2(rng.standard_normal((len(BURST), HEIGHT, WIDTH), np.float32))
        eddies = np.fft.irfft2(white_noise * spectrum.astype(np.float32), (HEIGHT, WIDTH))
        eddies *= 0.16 * np.exp(0.15 * turbulence[row]) / eddies.std()
        half_width = (0.3 + 0.55 * x) * load / 520
        envelope = np.exp(
            -(((y - 0.15 * sway[row] * x) / half_width) ** 2) - ((x - 0.45) / 0.6) ** 2
        )
        heat = (envelope * np.exp(0.08 * exposure[row])).astype(np.float32) * (1 + eddies)
        colours = np.stack([20 + 215 * heat, 8 + 150 * heat**2, 5 + 70 * heat * heat**2], axis=-1)
        burst = colours.clip(0, 255).astype(np.uint8)
        if BLACK[0] <= row / row_count < BLACK[1]:
            burst //= 32
        elif SATURATED[0] <= row / row_count < SATURATED[1]:
            burst[:] = 255
        elif FROZEN[0] <= row / row_count < FROZEN[1]:
            burst[:] = burst[0]
        yield burst
