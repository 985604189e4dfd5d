"""Finding the smiles in a recording. The chapter "Faces, alignment and episodes" explains it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy import ndimage, signal

from ..motion.rigid import resample
from ..storage import FilePath
from .alignment import as_eyes, check_eyes
from .head import Head
from .resting_face import THUMBNAIL, against_rest, smile_strength
from .video import Video

THRESHOLD = 0.025
EYE_COLUMNS = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"]
SMOOTHING_SECONDS = 0.4  # a running median this long removes syllables and keeps smiles
MARGIN_SECONDS = 0.4  # of rest on each side of a smile, in which to choose the neutral frame
LONGEST_GAP_SECONDS = 2.0  # a face that is lost for longer ends its episode


def smile_curve(
    video: FilePath,
    start: float | None = None,
    end: float | None = None,
    eyes: ArrayLike | None = None,
    *,
    eyes_frame: int | None = None,
    frame_rate: float = 25.0,
    threshold: float = THRESHOLD,
) -> xr.DataArray:
    """Measure the strength of the smile through a video, in eye distances; NaN where the face is lost.

    The arguments are those of `find_episodes`. Up to 30 frames a second are measured, and 12.5 in more than
    half a minute of video. Along `time` lie the coordinates `frame`, the tracked pupils, and the mouth
    corners' `outward` and `upward` motion. See the chapter "Faces, alignment and episodes".

    Examples
    --------
    """
    if not threshold > 0:
        raise ValueError(f"The threshold must be positive, in eye distances; got {threshold}.")
    source = Video(video, frame_rate)
    span = np.array(source.span(start, end))
    elapsed = source.times[span] - source.times[span[0]]
    slots = np.floor(elapsed * (30 if elapsed[-1] <= 30 else 12.5) + 0.25)
    numbers = span[np.diff(slots, prepend=-1) > 0]
    times = source.times[numbers]
    rate = (len(times) - 1) / np.ptp(times) if len(times) > 1 else 1.0

    head = Head(str(video))
    if eyes is not None:
        (picture,) = source.stream([span[0] if eyes_frame is None else eyes_frame])
        check_eyes(given := as_eyes(eyes).values, picture)
        head = Head(str(video), picture, given)
    track = np.full((len(numbers), 4), np.nan)

    def thumbnails() -> Iterator[np.ndarray | None]:
        for row, time, picture in zip(track, times, source.stream(numbers), strict=True):
            if (found := head.locate(picture, time)) is not None:
                row[:] = found.ravel()
            yield None if found is None else resample(picture, found, THUMBNAIL)

    # Within given times a smile is known to be there, however faint.
    faintest = threshold if start is None and end is None else threshold / 3
    measured = np.fromiter(against_rest(thumbnails(), rate, faintest), (float, 5), len(numbers))
    strength, seen = smile_strength(measured[:, :3]), ~np.isnan(measured[:, 0])
    if not seen.any():
        raise ValueError(f"No face was found in {video}. Use an upright frontal view, or give the eyes.")
    width = 2 * int(SMOOTHING_SECONDS * rate / 2) + 1
    strength[seen] = ndimage.median_filter(strength[seen], width, mode="nearest")
    columns = dict(
        zip(["outward", "upward", "jaw_closing", "mouth_change", "face_change"], measured.T, strict=True)
    )
    columns |= dict(zip(EYE_COLUMNS, track.T, strict=True), frame=numbers)
    coords = {"time": times} | {name: ("time", values) for name, values in columns.items()}
    return xr.DataArray(strength, coords, "time", "smile", {"units": "eye distances"})


def find_episodes(
    video: FilePath,
    start: float | None = None,
    end: float | None = None,
    eyes: ArrayLike | None = None,
    *,
    eyes_frame: int | None = None,
    frame_rate: float = 25.0,
    threshold: float = THRESHOLD,
) -> pd.DataFrame:
    """Find each smile in a video, with its least expressive frame and its frame of greatest change.

    A smile is both mouth corners held outward and upward of where they rest. The chapter "Faces, alignment
    and episodes" explains it.

    Parameters
    ----------
    video
        A video file, or a folder of frames.
    start, end
        Seconds. Given either, the span is taken as one episode, and only its two frames are chosen.
    eyes : (eye, component)
        The pupils in frame `eyes_frame`, by default the first one read. Without them, dlib finds the face.
    frame_rate
        Frames a second, for a folder.
    threshold
        The least `smile_curve` of a smile. Lower finds fainter smiles, and takes more speech for them.

    Returns
    -------
    DataFrame
        A row a smile, and none if nobody smiles: `video`, `start` and `end` in seconds, `neutral_frame` and
        `apex_frame` counted from 0, `strength`, and the pupils in the neutral frame. With a `person` column
        added it is a manifest.

    Examples
    --------
    """
    curve = smile_curve(
        video, start, end, eyes, eyes_frame=eyes_frame, frame_rate=frame_rate, threshold=threshold
    )
    table = curve.to_dataframe().reset_index().dropna()
    if start is None and end is None:
        runs = table.groupby((table.time.diff() > LONGEST_GAP_SECONDS).cumsum())
        parts = [
            run.iloc[part]
            for _, run in runs
            for part in _smiles(run.time.values, run.smile.values, threshold)
        ]
    else:
        parts = [table]
    types = {
        "video": str,
        "start": float,
        "end": float,
        "neutral_frame": int,
        "apex_frame": int,
        "strength": float,
    }
    rows = [(str(video), *_describe(part, start, end)) for part in parts]
    return pd.DataFrame(rows, columns=[*types, *EYE_COLUMNS]).astype(
        types | dict.fromkeys(EYE_COLUMNS, float)
    )


def _smiles(times: np.ndarray, strength: np.ndarray, threshold: float) -> Iterator[slice]:
    """The samples of each smile, from rest to rest or to the dip before the next smile."""
    peaks, found = signal.find_peaks(np.pad(strength, 1), prominence=threshold)
    # A smile that dips by less than two thirds and comes back is still the same smile.
    peaks = peaks[found["prominences"] >= 2 / 3 * strength[peaks - 1]] - 1
    dips = [
        a + int(np.median(np.flatnonzero(strength[a:b] == strength[a:b].min()))) for a, b in pairwise(peaks)
    ]
    for peak, (low, high) in zip(peaks, pairwise([0, *dips, len(times) - 1]), strict=False):
        calm = low + np.flatnonzero(strength[low : high + 1] <= max(strength[peak] / 8, threshold / 3))
        first, last = calm[calm < peak].max(initial=low), calm[calm > peak].min(initial=high)
        first = max(low + (low > 0), np.searchsorted(times, times[first] - MARGIN_SECONDS))
        last = min(high, np.searchsorted(times, times[last] + MARGIN_SECONDS, side="right") - 1)
        if np.ptp(strength[first : last + 1]) >= threshold:  # or no frame of it would do as the neutral one
            yield slice(first, last + 1)


def _describe(episode: pd.DataFrame, start: float | None, end: float | None) -> tuple:
    """An episode's row. Change from the resting face decides among frames that smile about equally."""
    low, swing = episode.smile.min(), np.ptp(episode.smile.values)
    neutral = episode.loc[episode.face_change[episode.smile <= low + 0.1 * swing].idxmin()]
    apex = episode.loc[episode.mouth_change[episode.smile >= low + 0.9 * swing].idxmax()]
    times = episode.time.iloc[0] if start is None else start, episode.time.iloc[-1] if end is None else end
    return *times, neutral.frame, apex.frame, swing, *neutral[EYE_COLUMNS]
