"""Streams selected frames from a video file or a directory of images."""

import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.files import translate_file_errors
from workbench.core.overwrite import PICTURE_SUFFIXES
from workbench.core.progress import SILENT, Progress
from workbench.core.records import Array
from workbench.flame.containers import (
    decode_frames,
    is_truncated,
    iterate_packets,
    make_damage_error,
    open_container,
)

_TIMESTAMP_PATTERN = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)\D{0,4}(\d\d)\D?(\d\d)\D?(\d\d)(?:\D?(\d{3}))?(?!\d)"
)

#: Shorter intervals come from a frame counter after a constant timestamp, read as milliseconds.
MIN_FRAME_SECONDS = 0.0015


@dataclass(frozen=True, eq=False)
class Video(ABC):
    """An indexed source of frames."""

    path: Path
    #: Each frame's offset from the first, or None if the source has no timing.
    seconds: Array | None
    frame_count: int
    #: A content hash that identifies the recording at any path.
    fingerprint: str
    #: The start time, if the file or image names contain one.
    start: datetime | None

    @abstractmethod
    def read_frames(
        self, frame_indices: Iterable[int], progress: Progress = SILENT
    ) -> Iterator[Array]:
        """Yield the frames at the ascending `frame_indices`, as RGB [row, column, colour]."""

    def with_absolute_paths(self) -> Self:
        """Return a copy for a worker, whose working directory differs."""
        return replace(self, path=self.path.absolute())

    def check_unchanged(self) -> None:
        """Raise `WorkbenchError` if `path` is missing here or has another fingerprint."""
        with suppress(OSError):
            if self._compute_fingerprint() == self.fingerprint:
                return
        raise WorkbenchError(
            f"{self.path} is missing or is another recording. Keep video in a shared folder that "
            "has the same path on every computer, or work without a cluster."
        )

    @abstractmethod
    def _compute_fingerprint(self) -> str:
        """Return the fingerprint of what is now at `path`."""


def open_video(path: Path, progress: Progress = SILENT) -> Video:
    """Index the video file or the directory of images at `path`."""
    with translate_file_errors(path):
        return (
            _ImageSequence.scan_directory(path)
            if path.is_dir()
            else _VideoFile.scan_packets(path, progress)
        )


def parse_name_timestamp(name: str) -> datetime | None:
    """Return the timestamp in a `name` such as `cam2_20260105_080000`, or None."""
    if match := _TIMESTAMP_PATTERN.search(name):
        *fields, milliseconds = (int(digits or 0) for digits in match.groups())
        with suppress(ValueError):
            return datetime(*fields) + timedelta(milliseconds=milliseconds)  # type: ignore[arg-type]
    return None


def _fingerprint_images(files: list[Path]) -> str:
    listing = repr([(file.name, file.stat().st_size) for file in files]).encode()
    return sha256(listing + files[0].read_bytes()).hexdigest()


def _fingerprint_file(path: Path) -> str:
    with path.open("rb") as file:
        return sha256(file.read(2**20) + str(path.stat().st_size).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class _ImageSequence(Video):
    files: list[Path]

    @classmethod
    def scan_directory(cls, path: Path) -> _ImageSequence:
        files = [
            f for f in path.iterdir() if f.suffix.lower() in PICTURE_SUFFIXES and f.name[0] != "."
        ]
        if not files:
            raise WorkbenchError(f"{path} has no PNG, JPEG, BMP or TIFF pictures. Choose another.")
        # Natural sort order: frame 10 follows frame 9.
        files.sort(key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.casefold()))
        timestamps = np.array([parse_name_timestamp(file.stem) for file in files], "datetime64[ms]")
        seconds = (timestamps - timestamps[0]) / np.timedelta64(1, "s")
        is_timed = len(files) > 1 and (np.diff(seconds) > MIN_FRAME_SECONDS).all()
        start = parse_name_timestamp(files[0].stem) or parse_name_timestamp(path.name)
        return cls(
            path,
            seconds if is_timed else None,
            len(files),
            _fingerprint_images(files),
            start,
            files,
        )

    def with_absolute_paths(self) -> Self:
        return replace(
            super().with_absolute_paths(), files=[file.absolute() for file in self.files]
        )

    def _compute_fingerprint(self) -> str:
        return _fingerprint_images(self.files)

    def read_frames(
        self, frame_indices: Iterable[int], progress: Progress = SILENT
    ) -> Iterator[Array]:
        for index in frame_indices:
            progress.raise_if_cancelled()
            with open_container(self.files[index]) as (container, stream):
                if (frame := next(container.decode(stream), None)) is None:
                    raise make_damage_error(self.files[index])
                yield frame.to_ndarray(format="rgb24")


@dataclass(frozen=True, eq=False)
class _VideoFile(Video):
    #: Each frame's presentation timestamp, and the indices of the frames that can be sought.
    timestamps: Array
    key_frames: Array

    @classmethod
    def scan_packets(cls, path: Path, progress: Progress) -> _VideoFile:
        """Index the packets without decoding: headers misreport the frame rate and count."""
        size, packet_timestamps, key_timestamps = path.stat().st_size, array("q"), array("q")
        with open_container(path) as (container, stream):
            time_base, is_timed, max_duration = float(stream.time_base), True, 0
            for packet in iterate_packets(container, stream):
                if packet.is_corrupt:
                    raise make_damage_error(path, len(packet_timestamps))
                if packet.size and not packet.is_discard:
                    is_timed &= packet.pts is not None
                    packet_timestamps.append(packet.pts or 0)
                    max_duration = max(max_duration, packet.duration or 0)
                    if packet.is_keyframe:
                        key_timestamps.append(packet_timestamps[-1])
                    if len(packet_timestamps) % 256 == 0:
                        progress.update((packet.pos or 0) / size, f"Checking {path.name}")
            if not packet_timestamps:
                raise make_damage_error(path)
            timestamps = np.sort(packet_timestamps)
            seconds = (timestamps - timestamps[0]) * time_base
            is_timed &= container.format.name not in ("h264", "hevc", "mjpeg", "jpeg_pipe")
            # An MPEG program stream's timestamps are partly inferred, so it is decoded from its
            # start.
            seekable = is_timed and container.format.name != "mpeg"
            if is_timed and is_truncated(
                container, stream, timestamps * time_base, max_duration * time_base
            ):
                raise make_damage_error(path)
        with path.open("rb") as file:
            head = file.read(8)
        if head[:4] == b"RIFF" and size < int.from_bytes(head[4:8], "little") < 2**32 - 1:
            raise make_damage_error(path, len(packet_timestamps))
        fingerprint = _fingerprint_file(path)
        key_frames = np.union1d(
            [0], np.searchsorted(timestamps, key_timestamps if seekable else [])
        ).astype(int)
        start = parse_name_timestamp(path.stem)
        return cls(
            path,
            seconds if is_timed else None,
            len(packet_timestamps),
            fingerprint,
            start,
            timestamps,
            key_frames,
        )

    def _compute_fingerprint(self) -> str:
        return _fingerprint_file(self.path)

    def read_frames(
        self, frame_indices: Iterable[int], progress: Progress = SILENT
    ) -> Iterator[Array]:
        from av.video.reformatter import VideoReformatter

        position, reformatter = -1, VideoReformatter()
        with open_container(self.path) as (container, stream):
            decoded = decode_frames(container, stream)
            for index in frame_indices:
                key = int(np.searchsorted(self.key_frames, index, "right")) - 1
                if self.key_frames[key] > position + 1:
                    # Some containers seek past the target, so try earlier key frames until one does
                    # not.
                    for earlier in range(key, -2, -1):
                        timestamp = self.timestamps[self.key_frames[earlier]] if earlier >= 0 else 0
                        container.seek(int(timestamp), stream=stream)
                        decoded = decode_frames(container, stream)
                        frame = self._decode_next(decoded, index, progress, allow_end=earlier >= 0)
                        if (
                            frame
                            and (position := int(np.searchsorted(self.timestamps, frame.pts)))
                            <= index
                        ):
                            break
                    else:
                        raise make_damage_error(self.path, index)
                while position < index:
                    position += 1
                    frame = self._decode_next(decoded, position, progress)
                yield reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()

    def _decode_next(
        self, decoded: Any, frame_index: int, progress: Progress, allow_end: bool = False
    ) -> Any:
        from av import FFmpegError

        progress.raise_if_cancelled()
        with suppress(FFmpegError, StopIteration):
            if not (frame := next(decoded)).is_corrupt:
                return frame
        if not allow_end:
            raise make_damage_error(self.path, frame_index)
        return None
