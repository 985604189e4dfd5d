"""Videos and folders of frames, read as a stream or by frame number."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, dropwhile
from os import PathLike
from pathlib import Path

import av
import numpy as np
import xarray as xr
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from .images import read_image

MAX_FRAME_PIXELS = 150_000_000  # a 17K cinema camera makes 141 million
PICTURE_SUFFIX = re.compile(r"(\.(bmp|gif|hei[cf]|jpe?g|p[gnp]m|png|tiff?|webp))?", re.IGNORECASE)

# Playlists and scripts, which would send FFmpeg to other files or hosts, are left off the list.
# Sound formats are on it only so that the error can say what the file is.
OPTIONS = {
    "format_whitelist": "mov,matroska,avi,flv,mpeg,mpegts,mpegvideo,asf,ogg,mxf,dv,nut,ivf,gif,"
    "yuv4mpegpipe,h264,hevc,wav,mp3,flac,aac",
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_FRAME_PIXELS),
}


class Video:
    """A local video file, or a folder of pictures in natural order, as numbered grey frames.

    Frames count from 0 in the order shown, and come upright with square pixels, as a player shows them.
    See the chapter "Faces, alignment and episodes".

    Parameters
    ----------
    path
        The file or folder.
    frame_rate
        Frames a second, for a folder; a file carries its own times.

    Attributes
    ----------
    times
        The second at which each frame is shown, from 0.

    Examples
    --------
    >>> from PIL import Image
    >>> for number in (1, 2, 10):
    ...     Image.new("L", (8, 6), number).save(folder / f"{number}.png")
    >>> [int(frame[0, 0]) for frame in Video(folder).stream([2, 0])]
    [10, 1]
    """

    def __init__(self, path: str | PathLike[str], frame_rate: float = 25.0) -> None:
        self.path = Path(path).expanduser()
        self._pictures: list[Path] = []
        if self.path.is_dir():
            if not frame_rate > 0:
                raise ValueError(f"The frame rate must be positive; got {frame_rate}.")
            self._pictures = _pictures_in(self.path)
            self.times = np.arange(len(self._pictures)) / frame_rate
        elif self.path.is_file():
            status = self.path.stat()
            self._index = _read_index(self.path.absolute(), status.st_size, status.st_mtime_ns)
            self.times = self._index.times
        else:
            raise FileNotFoundError(f"There is no video at {path}. Name a local file or a folder of frames.")

    def __len__(self) -> int:
        return len(self.times)

    def span(self, start: float | None = None, end: float | None = None) -> range:
        """The numbers of the frames from `start` to `end` seconds, both included."""
        low, high = -np.inf if start is None else start, np.inf if end is None else end
        slack = 5e-4  # times that were rounded to milliseconds still name their frame
        first, stop = np.searchsorted(self.times, [low - slack, high + slack])
        if not (low <= high and first < stop):
            raise ValueError(
                f"{self.path} has no frame from {start} s to {end} s. "
                f"Give a start before the end, within 0 to {self.times[-1]:.2f} s."
            )
        return range(first, stop)

    def read(self, numbers: Iterable[int]) -> Iterator[xr.DataArray]:
        """Yield the given frames as `read_image` would: float32 from 0 to 1, at the file's full depth."""
        if self._pictures:
            return (read_image(self._pictures[number]) for number in self._checked(numbers))
        frames = self._decode(numbers, "gray16le" if self._index.deep else "gray")
        return (xr.DataArray(x / np.float32(np.iinfo(x.dtype).max), dims=("y", "x")) for x in frames)

    def stream(self, numbers: Iterable[int]) -> Iterator[np.ndarray]:
        """Yield the given frames as 8-bit arrays, which is quicker than `read`."""
        if self._pictures:
            return (np.rint(255 * image.values).astype(np.uint8) for image in self.read(numbers))
        return self._decode(numbers, "gray")

    def _checked(self, numbers: Iterable[int]) -> Iterator[int]:
        for number in numbers:
            if not 0 <= number < len(self) or number != int(number):
                raise ValueError(f"{self.path} has no frame {number}. Choose from 0 to {len(self) - 1}.")
            yield int(number)

    def _decode(self, numbers: Iterable[int], pixel_format: str) -> Iterator[np.ndarray]:
        index, scaler = self._index, VideoReformatter()
        frames, at, frame = None, -1, None
        for number in self._checked(numbers):
            key = index.keys[np.searchsorted(index.keys, number, side="right") - 1]
            if frames is None or number < at or key > at + 1:
                frames, at = _decode_from(self.path, index, key), -1
            while at < number:
                at, frame = next(frames, (len(self), None))
            if frame is None:
                raise ValueError(f"{self.path} is cut short: frame {number} is missing. Copy it again.")
            grey = scaler.reformat(
                frame, *index.size, pixel_format, src_color_range=frame.color_range, dst_color_range="JPEG"
            ).to_ndarray()
            (a, b), (c, d) = index.display
            yield (
                grey[:: np.sign(d), :: np.sign(a)]
                if abs(a) > abs(b)
                else grey.T[:: np.sign(b), :: np.sign(c)]
            )


def _pictures_in(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str | int]:
        parts = re.split(r"(\d+)", path.stem.casefold())
        return [int(part) if place % 2 else part for place, part in enumerate(parts)]

    visible = (path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] != ".")
    pictures = sorted((path for path in visible if PICTURE_SUFFIX.fullmatch(path.suffix)), key=natural)
    if not pictures:
        raise ValueError(f"The folder {folder} holds no pictures. Name a folder of frames or a video file.")
    return pictures


@dataclass(frozen=True)
class _Index:
    """What one pass over a file's packets tells, without decoding more than its first frame."""

    stream: int
    times: np.ndarray
    stamps: np.ndarray | None  # each frame's presentation stamp, where these identify the frames
    keys: np.ndarray  # the frames at which decoding can begin
    size: tuple[int, int]  # width and height with square pixels, before turning
    display: list[list[int]]  # (x, y) @ display is the place on the screen
    deep: bool  # more than 8 bits


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        with av.open(f"file:{path}", options=OPTIONS) as container:
            yield container
    except PermissionError:
        raise
    except av.FFmpegError as error:
        raise ValueError(
            f"{path} cannot be read as a video: it is damaged, cut short, another kind of file, or has "
            f"frames of over {MAX_FRAME_PIXELS:,} pixels. Copy it again, or export it as MP4."
        ) from error


@lru_cache(maxsize=8)
def _read_index(path: Path, n_bytes: int, modified: int) -> _Index:
    """Index a file. Its size and date are arguments so that the cache notices a change."""
    if n_bytes == 0:
        raise ValueError(f"{path} is empty. Copy it again.")
    with _opened(path) as container:
        moving = [s for s in container.streams.video if not s.disposition & s.disposition.attached_pic]
        if not moving:
            raise ValueError(f"{path} holds no video, at most sound. Name the recording of the face.")
        stream = moving[0]
        if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_PIXELS:
            raise ValueError(f"{path} has frames of over {MAX_FRAME_PIXELS:,} pixels. Export it smaller.")
        frame = next(container.decode(stream), None)
        if frame is None:
            raise ValueError(f"{path} holds no whole frame. Copy it again.")
        size = round(frame.width * float(stream.sample_aspect_ratio or 1)), frame.height
        if size[0] * size[1] > MAX_FRAME_PIXELS:
            raise ValueError(f"{path} stretches its frames to {size[0]:,} pixels wide. Export it again.")
        matrix = frame.side_data.get("DISPLAYMATRIX")
        display = np.eye(3, dtype=int) if matrix is None else np.frombuffer(matrix, np.int32).reshape(3, 3)
        rate, tick = float(stream.guessed_rate or 25), float(stream.time_base or 0)
        number, kind, reorders = stream.index, container.format.name, stream.codec_context.has_b_frames
    stamps, key_stamps = _scan(path, number)
    if np.isnan(stamps).any():
        times, trusted = np.arange(len(stamps)) / rate, False
    else:
        # MPEG program streams stamp only some frames, and AVI stamps them in the order stored, not shown.
        invented = kind == "mpeg" or (kind == "avi" and reorders and (np.diff(stamps) > 0).all())
        stamps = np.sort(stamps if invented else stamps[stamps >= (frame.pts or -np.inf)])
        times, trusted = (stamps - stamps[0]) * tick, not invented and bool((np.diff(stamps) > 0).all())
    times.flags.writeable = False
    keys = np.union1d(0, np.flatnonzero(np.isin(stamps, key_stamps) & trusted))
    deep = frame.format.components[0].bits > 8
    return _Index(number, times, stamps if trusted else None, keys, size, display[:2, :2].tolist(), deep)


def _scan(path: Path, number: int) -> tuple[np.ndarray, np.ndarray]:
    """The stamps of a stream's frames and key frames in stored order, if the file is whole."""
    stamps, key_stamps, reached, broken = array("d"), array("d"), 0.0, False
    with _opened(path) as container:
        ticks = [float(stream.time_base or 0) for stream in container.streams]
        for packet in container.demux():
            if not packet.size:
                continue
            stamp, broken = packet.pts, packet.is_corrupt
            reached = max(reached, ((stamp or 0) + (packet.duration or 0)) * ticks[packet.stream_index])
            if packet.stream_index == number and not packet.is_discard:
                stamps.append(np.nan if stamp is None else stamp)
                if packet.is_keyframe:
                    key_stamps.append(stamps[-1])
        # Other containers do not state their length; FFmpeg only estimates it.
        stated = container.format.name.startswith(("mov", "matroska", "flv"))
        promised = (container.duration or 0) / av.time_base if stated else 0
    longest_frame = np.diff(np.sort(stamps)).max(initial=0) * ticks[number]
    if broken or reached + longest_frame < promised - 0.25:
        raise ValueError(f"{path} is cut short after {reached:.1f} s. Copy it again.")
    return np.array(stamps), np.array(key_stamps)


def _decode_from(path: Path, index: _Index, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
    """Yield numbered frames from a key frame to the end."""
    with _opened(path) as container:
        stream = container.streams.video[[s.index for s in container.streams.video].index(index.stream)]
        stream.codec_context.thread_type = "AUTO"
        packets: Iterator[av.Packet] = container.demux(stream)
        if key and index.stamps is not None:
            # Some containers seek only roughly, so land a key frame early and skip to the right packet.
            earlier, stamp = index.keys[np.searchsorted(index.keys, key) - 1], index.stamps[key]
            if earlier:
                container.seek(int(index.stamps[earlier]), stream=stream)
            packets = dropwhile(lambda packet: packet.pts != stamp, packets)
        number = key - 1
        for frame in chain.from_iterable(map(stream.decode, packets)):
            if index.stamps is None or frame.pts is None:
                number += 1
            else:
                number = int(np.searchsorted(index.stamps, frame.pts, side="right")) - 1
            yield number, frame
