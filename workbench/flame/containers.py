"""Opens and demultiplexes video files with PyAV, and detects damaged ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import Any

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.records import Array

MAX_FRAME_PIXELS = 40_000_000
#: Excludes playlists and other formats that would open further files or the network.
ALLOWED_FORMATS = (
    "mov,avi,matroska,mpeg,mpegts,asf,flv,dhav,h264,hevc,mjpeg,"
    "image2,png_pipe,jpeg_pipe,bmp_pipe,tiff_pipe"
)

#: This many frames may precede a key frame in an index without being decodable.
MAX_LEADING_FRAMES = 3
#: A complete stream may end this many frame intervals before its declared length.
MAX_MISSING_FRAMES = 4


@contextmanager
def open_container(path: Path) -> Iterator[tuple[Any, Any]]:
    """Yield the container at `path` and its first video stream, with strict error detection."""
    import av

    options = {
        "protocol_whitelist": "file",
        "format_whitelist": ALLOWED_FORMATS,
        "pattern_type": "none",
    }
    try:
        with av.open(str(path.absolute()), options=options) as container:
            if not container.streams.video or not container.streams.video[0].cctx:
                raise make_damage_error(path)
            stream = container.streams.video[0]
            if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
                raise WorkbenchError(
                    f"{path} is {stream.cctx.width} × {stream.cctx.height} pixels, over the limit "
                    f"of {MAX_FRAME_PIXELS // 10**6} million a frame. Export it at a smaller size."
                )
            # By default a decoder conceals errors, and the concealment would count as texture.
            # H.264 flags corrupt frames itself, and in strict mode rejects many cameras' harmless
            # extra data.
            if stream.cctx.name != "h264":
                stream.cctx.options = {"err_detect": "explode"}
            stream.cctx.thread_count = 1
            yield container, stream
    except av.FFmpegError as error:
        with translate_file_errors(path), path.open("rb"):
            raise make_damage_error(path) from error


def iterate_packets(container: Any, stream: Any) -> Iterator[Any]:
    """Yield the packets of `stream` from the next key frame on.

    A recorder's export may start with frames whose reference frames are missing.
    """
    key_packet = None
    for packet in container.demux(stream):
        if key_packet is None and packet.is_keyframe:
            key_packet = packet
        if key_packet is not None and (
            None in (packet.pts, key_packet.pts) or packet.pts >= key_packet.pts
        ):
            yield packet


def decode_frames(container: Any, stream: Any) -> Iterator[Any]:
    """Yield the decoded frames of `stream` from the next key frame on."""
    return (frame for packet in iterate_packets(container, stream) for frame in packet.decode())


def is_truncated(container: Any, stream: Any, seconds: Array, max_frame_duration: float) -> bool:
    """Return whether the frame times `seconds` end before the declared length of `stream`."""
    if container.format.name == "avi":  # AVI headers are often wrong, so use the index.
        index_entries = dropwhile(lambda entry: not entry.is_keyframe, stream.index_entries)
        return sum(1 for _ in index_entries) > len(seconds) + MAX_LEADING_FRAMES
    container_duration = (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0
    declared_duration = (
        float(stream.duration * stream.time_base) if stream.duration else container_duration
    )
    return declared_duration > seconds[-1] + MAX_MISSING_FRAMES * np.diff(seconds).max(
        initial=max_frame_duration
    )


def make_damage_error(path: Path, frame_index: int | None = None) -> WorkbenchError:
    """Return the error for the damaged file `path`, naming `frame_index` if it is known."""
    problem = (
        "is damaged or cut off, or is not a video or picture"
        if frame_index is None
        else f"is damaged or cut off at frame {frame_index + 1:,}"
    )
    return WorkbenchError(
        f"{path} {problem}. Copy it from the recorder again, or export the good part as MP4 or AVI."
    )
