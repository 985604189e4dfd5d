"""One row of a manifest to its measured episodes."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import xarray as xr

from ..frames import Frame
from ..motion.free_form import ffd
from ..motion.rigid import resample
from ..motion.tracking import track_smile
from .alignment import align_pair
from .episodes import find_episodes
from .eyes import find_eyes
from .head import Head
from .images import read_image
from .manifests import EYES, FRAMES, Row
from .video import Video

LONGEST_TRACK_SECONDS = 60


def episodes_in(row: Row, threshold: float) -> Iterator[tuple[Row, xr.DataArray, xr.DataArray]]:
    """Each episode's row, with the frames filled in, and its neutral and apex picture."""
    if sorted({"neutral", "apex", "video"} & set(row)) not in (["video"], ["apex", "neutral"]):
        raise ValueError("The row needs either a `video`, or both a `neutral` and an `apex` photo.")
    if "video" not in row:
        yield row, read_image(row["neutral"]), read_image(row["apex"])
        return
    video = open_video(row)
    episodes = [row] if set(FRAMES) <= set(row) else _choose_frames(row, video, threshold)
    pairs = [sorted({episode[name] for name in FRAMES}) for episode in episodes]
    if any(len(pair) < 2 for pair in pairs):
        raise ValueError(
            f"The neutral and the apex frame of {video.path} are the same. Check that the episode holds a "
            "smile, or choose two frames."
        )
    stream = video.read(number for pair in pairs for number in pair)  # one pass, however many smiles
    for episode, pair in zip(episodes, pairs, strict=True):
        pictures = {number: next(stream) for number in pair}
        for number, picture in pictures.items():
            picture.encoding["source"] = f"frame {number:g} of {video.path}"
        yield episode, pictures[episode["neutral_frame"]], pictures[episode["apex_frame"]]


def measure(
    episode: Row, neutral: xr.DataArray, apex: xr.DataArray, frame: Frame, options: Row, track: bool
) -> tuple[Row, xr.Dataset]:
    """The episode's row with the eyes filled in, and its aligned faces and field, or its whole track."""
    given = _given_eyes(episode)
    eyes = find_eyes(neutral).values if given is None else given
    faces = _align_both(neutral, apex, eyes, frame, given is not None)
    if track:
        motion = track_smile(_clip(episode, neutral, eyes, frame), **options).drop_dims("time")
    else:
        motion = ffd(*faces, **options).to_dataset(name="field")
    return episode | dict(zip(EYES, eyes.ravel().tolist(), strict=True)), motion.assign(
        neutral=faces[0], apex=faces[1]
    )


def open_video(row: Row) -> Video:
    """The video that a row names."""
    return Video(row["video"], row.get("frame_rate", 25.0))


def _align_both(
    neutral: xr.DataArray, apex: xr.DataArray, eyes: np.ndarray, frame: Frame, eyes_given: bool
) -> tuple[xr.DataArray, xr.DataArray]:
    """Register the apex, starting where dlib sees its face if there is dlib and the eyes need finding."""
    if eyes_given:
        with suppress(ValueError):
            return align_pair(neutral, apex, eyes, frame)
    start = None
    with suppress(ImportError, ValueError):
        start = find_eyes(apex).values
    return align_pair(neutral, apex, eyes, frame, apex_eyes=start)


def _given_eyes(row: Row) -> np.ndarray | None:
    given = [row[name] for name in EYES if name in row]
    if 0 < len(given) < len(EYES):
        raise ValueError(f"The row has only some of {', '.join(EYES)}. Give all four or none.")
    return np.reshape(given, (2, 2)) if given else None


def _choose_frames(row: Row, video: Video, threshold: float) -> list[Row]:
    """What the row gives wins. A row with a time or a frame is one episode; any other is searched."""
    start, end = row.get("start"), row.get("end")
    for name in set(FRAMES) & set(row):
        next(video.stream([row[name]]))  # refuses a frame that the video lacks
        if start is None and end is None:
            time = video.times[int(row[name])]
            start, end = (time, None) if name == "neutral_frame" else (None, time)
    eyes, neutral = _given_eyes(row), row.get("neutral_frame")
    found = find_episodes(
        video.path,
        start,
        end,
        eyes,
        eyes_frame=neutral,
        frame_rate=row.get("frame_rate", 25.0),
        threshold=threshold,
    )
    if found.empty:
        raise ValueError(f"No smile was found in {video.path}. If it has one, give its start and end.")
    # Eyes are tracked into the frame that was found, so they hold for no other.
    wanted = ["start", "end", *FRAMES, *(EYES if neutral is None else [])]
    kept = {name: value for name, value in row.items() if name not in EYES or neutral is not None}
    return [episode | kept for episode in found[wanted].to_dict("records")]


def _clip(episode: Row, neutral: xr.DataArray, eyes: np.ndarray, frame: Frame) -> xr.DataArray:
    """The aligned frames of an episode in which its face can be followed, `(time, y, x)`."""
    if "video" not in episode:
        raise ValueError("Two photos show no timing. Give a video, or use smile_fields.")
    video = open_video(episode)
    span = video.span(episode.get("start", video.times[int(episode["neutral_frame"])]), episode.get("end"))
    if np.ptp(video.times[span]) > LONGEST_TRACK_SECONDS:
        raise ValueError(
            f"The episode lasts over {LONGEST_TRACK_SECONDS} s. Give the start and end of one smile."
        )
    head, faces = Head(str(video.path), neutral.values, eyes), {}
    for time, picture in zip(video.times[span], video.read(span), strict=True):
        if (found := head.locate(picture.values, time)) is not None:
            faces[time] = resample(picture.values, found, frame)
    if not faces:
        raise ValueError(
            f"The face is lost throughout this episode of {video.path}. Check its times and eyes."
        )
    return xr.DataArray(
        np.stack(list(faces.values())), {"time": list(faces)}, ("time", "y", "x"), attrs=frame.attrs
    )
