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
from .manifests import EYES
from .resting_face import MEASURES, THUMBNAIL, against_rest, chatter, smile_strength, sustained
from .video import Video

THRESHOLD = 0.015
MARGIN_SECONDS = 0.3  # of rest on each side of a smile, in which to choose the neutral frame
BRIEF_SECONDS = 0.5  # a shorter dip does not end a smile
FADING_SECONDS = 1.5  # how long the last quarter of a smile may take to go
RELAXED_WIDTH = 0.04  # eye distances beyond the narrowest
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
    12 s of video. Along `time` lie the coordinates `frame`, the tracked pupils, and the motions
    behind the strength, such as `corners_out`. See the chapter "Faces, alignment and episodes".

    Examples
    --------
    >>> from PIL import Image
    >>> clip = si.datasets.simulate_clips(1, 1, seed=14, frame_rate=10).isel(sample=0)
    >>> for number, frame in enumerate(clip.frames.values):
    ...     Image.fromarray(np.uint8(255 * frame)).save(folder / f"{number}.png")
    >>> curve = si.smile_curve(folder, eyes=clip.eyes[0], frame_rate=10)
    >>> bool(curve[0] < 0.005 < 0.03 < curve.max())
    True
    """
    if not threshold > 0:
        raise ValueError(f"The threshold must be positive, in eye distances; got {threshold}.")
    source = Video(video, frame_rate)
    span = np.array(source.span(start, end))
    elapsed = source.times[span] - source.times[span[0]]
    slots = np.floor(elapsed * (30 if elapsed[-1] <= 12 else 12.5) + 0.25)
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

    smiles = start is not None or end is not None
    readings = against_rest(thumbnails(), rate, threshold, smiles)
    measured = np.fromiter(readings, (float, len(MEASURES)), len(numbers))
    strength, seen = smile_strength(measured, smiles), ~np.isnan(measured[:, 0])
    if not seen.any():
        raise ValueError(f"No face was found in {video}. Use an upright frontal view, or give the eyes.")
    held = sustained(measured[seen], rate)
    speech = ndimage.uniform_filter1d(chatter(measured[seen], held), int(3 * rate) + 1)
    strength[seen] = np.maximum(sustained(strength[seen], rate) - speech, 0)
    columns = dict(zip(MEASURES, measured.T, strict=True))
    columns |= dict(zip(EYES, track.T, strict=True), frame=numbers)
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

    A smile is the corners of the mouth and the cheeks, held out and up from where they rest. The chapter
    "Faces, alignment and episodes" explains it.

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
    >>> from PIL import Image
    >>> clip = si.datasets.simulate_clips(1, 1, seed=14, frame_rate=10).isel(sample=0)
    >>> for number, frame in enumerate(clip.frames.values):
    ...     Image.fromarray(np.uint8(255 * frame)).save(folder / f"{number}.png")
    >>> len(si.find_episodes(folder, eyes=clip.eyes[0], frame_rate=10))
    1
    """
    curve = smile_curve(
        video, start, end, eyes, eyes_frame=eyes_frame, frame_rate=frame_rate, threshold=threshold
    )
    table = curve.to_dataframe().reset_index().dropna()
    # A nod or an open jaw can hide a smile's lift but not its width, so the width tells when it is over.
    table["width"] = np.maximum(table.corners_out, 0) + np.maximum(table.cheeks_out, 0)
    if start is None and end is None:
        runs = table.groupby((table.time.diff() > LONGEST_GAP_SECONDS).cumsum())
        parts = [part for _, run in runs for part in _smiles(run, threshold)]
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
    return pd.DataFrame(rows, columns=[*types, *EYES]).astype(types | dict.fromkeys(EYES, float))


def _smiles(run: pd.DataFrame, threshold: float) -> Iterator[pd.DataFrame]:
    """The samples of each smile, from rest to rest or to the dip before the next smile."""
    times, width = run.time.values, run.width.values
    # A smile that dips briefly, or by less than two thirds, is still the same smile.
    strength = ndimage.grey_closing(run.smile.values, np.searchsorted(times, times[0] + BRIEF_SECONDS) | 1)
    untied = strength + np.linspace(0, 1e-9, len(strength))  # two equal peaks would both stand out in full
    peaks, found = signal.find_peaks(np.pad(untied, 1), prominence=threshold)
    peaks = peaks[found["prominences"] >= 2 / 3 * strength[peaks - 1]] - 1
    # Nor does a laugh end where its lift is hidden, but only where the mouth narrows to about its rest.
    narrow = np.quantile(width, 0.05) + RELAXED_WIDTH
    ends = [(a, b) for a, b in pairwise(peaks) if width[a:b].min() <= max(narrow, width[[a, b]].min() / 5)]
    dips = [a + int(np.median(np.flatnonzero(strength[a:b] == strength[a:b].min()))) for a, b in ends]

    def edge(side: np.ndarray) -> int:
        """Where a smile ends, along samples that lead away from its peak."""
        faded = np.append(strength[side[:-1]] <= min(strength[side[0]] / 4, threshold), True).argmax()
        near = side[faded:][np.abs(times[side[faded:]] - times[side[faded]]) <= FADING_SECONDS]
        rest = near[np.argmax(width[near] <= width[near].min() + 0.1 * np.ptp(width[[side[0], *near]]))]
        return side[np.abs(times[side] - times[rest]) <= MARGIN_SECONDS][-1]

    for low, high in pairwise([-1, *dips, len(times) - 1] if len(peaks) else []):
        first, last = peaks[(peaks > low) & (peaks <= high)][[0, -1]]
        episode = run.iloc[edge(np.arange(first, low, -1)) : edge(np.arange(last, high + 1)) + 1]
        if np.ptp(episode.smile.values) >= threshold:  # or no frame of it would do as the neutral one
            yield episode


def _describe(episode: pd.DataFrame, start: float | None, end: float | None) -> tuple:
    """An episode's row. Change from the resting face decides among frames that smile about equally."""
    low, swing = episode.smile.min(), np.ptp(episode.smile.values)
    # The last still frame before a smile is on its brink, so a frame counts as wide as those just around it.
    times = episode.time.values
    around = ndimage.maximum_filter1d(episode.width, np.searchsorted(times, times[0] + MARGIN_SECONDS) | 1)
    calm = episode.assign(width=around)[episode.smile <= low + 0.25 * swing]
    calm = calm[calm.width <= calm.width.min() + 0.15 * np.ptp(episode.width.values)]
    neutral = calm.loc[(calm.mouth_change + calm.eye_change).idxmin()]
    # A nod or a turn inflates the curve and would spoil the field. It shows as a great change about the eyes.
    full = episode[episode.smile >= low + 0.3 * swing]
    full = full[full.eye_change <= 1.6 * full.eye_change.median()]
    full = full[full.smile >= low + 0.85 * (full.smile.max() - low)]
    full = full[full.eye_change <= 1.25 * full.eye_change.median()]  # a blink is no apex
    # Of a smile that is held, take the middle rather than whichever frame noise puts first.
    change = ndimage.median_filter(full.mouth_change.values, 3, mode="nearest")
    held = full[change >= 0.97 * change.max()]
    apex = held.iloc[len(held) // 2]
    span = times[0] if start is None else start, times[-1] if end is None else end
    return *span, neutral.frame, apex.frame, swing, *neutral[EYES]
