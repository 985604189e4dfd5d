"""Following a smile through time. The chapter "Timing and fusion" explains it."""

import json
import warnings
from typing import Any

import numpy as np
import xarray as xr
from scipy.interpolate import make_interp_spline
from scipy.optimize import least_squares

from ..fields import COMPONENTS, FIELD_DIMS, IMAGE_DIMS, Array, as_image
from ..frames import Frame
from ..sampling import warp_into
from .flow import optical_flow
from .free_form import ffd

MOMENTS = ["start", "peak", "fade", "end"]
FEATURES = ["onset", "apex", "offset", "onset_speed", "offset_speed"]
LEAST_LIFT = 0.02  # eye distances


class NoTiming(ValueError):
    """A sound clip that does not show one whole smile."""


def follow(frames: np.ndarray) -> np.ndarray:
    """The field from the first frame to each, as a sum of the flows between neighbouring frames.

    Neighbours look alike, whereas the teeth and creases of a broad smile match nothing in a neutral face.
    """
    fields = np.zeros((len(frames), 2, *frames.shape[1:]), np.float32)
    for at, step in enumerate(optical_flow(frames[:-1], frames[1:]).values):
        for component in range(2):
            warp_into(step[component], fields[at, 0], fields[at, 1], fields[at + 1, component])
        fields[at + 1] += fields[at]
    return fields


def _strength(fields: np.ndarray, frame: Frame) -> tuple[np.ndarray, int, float]:
    """The share of the apex field in each field, the apex's place, and how far it lifts the mouth corners."""
    x, y = frame.face_coordinates()
    # Motion counts against the line from nose to chin, which takes up what is left of a nod or a turn.
    middle, rows = np.exp(-((x / 0.15) ** 2 + ((y - 0.9) / 0.6) ** 2) / 2), y[:, 0]
    line = np.stack([np.ones_like(rows), rows], axis=1)
    fit = line @ np.linalg.solve(line.T * middle.sum(axis=1) @ line, line.T)
    fields = fields - ((fields * middle).sum(axis=-1) @ fit)[..., None]
    corners = np.exp(-((np.abs(x) - 0.45) ** 2 + (y - 1) ** 2) / (2 * 0.2**2))
    # Outward and upward motion picks the apex, which an open jaw would otherwise win.
    lifts = np.tensordot(fields, np.stack([np.sign(x) * corners, -corners]), 3)
    lifts /= np.sqrt(2) * corners.sum() * frame.eye_distance
    apex = int(lifts.argmax())
    if not lifts[apex] >= LEAST_LIFT:
        raise NoTiming("The mouth corners never rise, so there is no smile to time. Start on a neutral face.")
    shares = np.tensordot(fields, fields[apex] * np.sqrt(corners), 3)
    return shares / shares[apex], apex, float(lifts[apex])


def fit_phases(times: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, float]:
    """The four corners and the height of the trapezoid that best fits a smile's strength.

    A fit uses every frame, where a threshold would let one noisy frame cut the apex short.
    """
    above, step = times[strength > strength.max() / 2], np.median(np.diff(times))
    if above[-1] == times[-1]:
        raise NoTiming("The clip ends before the smile has faded by half. Give the episode a later end.")

    # Read between the frames too, or a ramp could hide between two of them.
    dense = np.linspace(times[0], times[-1], 4 * len(times))
    curve = np.interp(dense, times, strength)

    def misfit(guess: np.ndarray) -> np.ndarray:
        height, left = guess[4:]
        return np.interp(dense, guess[:4].cumsum(), height * np.array([0, 1, 1, left])) - curve

    edge = max(np.ptp(above) / 4, step)
    first = [above[0] - (edge + step) / 2, edge, max(np.ptp(above) + step - edge, step), edge, 0.9, 0.05]
    bounds = [-np.inf, step / 2, step / 2, step / 2, 0, -0.5], [np.inf] * 5 + [0.5]
    *spans, height, left = least_squares(misfit, first, bounds=bounds, loss="soft_l1", f_scale=0.1).x
    spans[-1] /= 1 - left  # a smile that lingers is taken to go on fading at the same speed
    return np.cumsum(spans), height


def _track(clip: xr.DataArray, times: np.ndarray, steps: np.ndarray, options: dict) -> dict[str, np.ndarray]:
    fields = follow(clip.values)
    strength, apex, lift = _strength(fields, Frame.of(clip))
    moments, height = fit_phases(times, strength)
    durations = np.diff(moments)
    when = np.interp(steps, range(len(MOMENTS)), moments).clip(times[0], times[-1])
    return {
        "neutral": clip.values[0],
        "apex": clip.values[apex],
        "field": ffd(clip[0], clip[apex], **options).values,
        "track": make_interp_spline(times, fields, k=1)(when),
        "strength": strength / height,
        "moments": moments,
        "timing": np.append(durations, height * lift / durations[::2]),
    }


def track_smile(
    frames: Array, *, frame_rate: float | None = None, steps: int = 10, **options: Any
) -> xr.Dataset:
    """Measure a smile from its neutral first frame to its end. See the chapter "Timing and fusion".

    Parameters
    ----------
    frames : (..., time, y, x)
        Aligned faces without head motion (see `remove_head_motion`), with a `time` coordinate in seconds.
    frame_rate
        Frames a second, for frames that have no such coordinate.
    steps
        How many fields `track` holds.
    **options
        Passed to `ffd`.

    Returns
    -------
    Dataset
        - `neutral` and `apex`: the first frame and the broadest smile; `field`: the `ffd` between them.
        - `strength (time)`: how far the smile has come, by optical flow from frame to frame.
        - `moments`: the corners of a trapezoid fitted to the strength, whose height counts as 1.
        - `timing (feature)`: the seconds of onset, apex and offset between those, and the mouth corners'
          speeds in eye distances a second. All are positive; `verification_scores` does best on their logs.
        - `track (step, component, y, x)`: the field normalised in time, with the moments at 0, 1, 2, 3.
          Its drift depends on how the face looks, so it is not a measure of motion alone.

        A clip with no smile, or cut off in mid-smile, is an error. In a batch it gives NaN and is listed by
        `failures`; after `.dropna("sample")`, the error rates count it as a failure to acquire.

    Examples
    --------
    >>> clips = si.datasets.simulate_clips(1, 2, frame_rate=8)
    >>> frames = si.remove_head_motion(clips.frames.isel(time=0), clips.frames)
    >>> si.track_smile(frames).timing.shape
    (2, 5)
    """
    if not isinstance(frames, xr.DataArray) and np.ndim(frames) in (3, 4):
        frames = xr.DataArray(frames, dims=("sample", "time", "y", "x")[-np.ndim(frames) :])
    frames = as_image(frames, "frames")
    if frames.sizes.get("time", 0) < 3 or steps < 2:
        raise ValueError(
            f"Timing needs 3 or more frames along `time` and 2 or more steps; got {frames.sizes}."
        )
    if ("time" in frames.coords) == (frame_rate is not None) or not (frame_rate is None or frame_rate > 0):
        raise ValueError("Give the frames either a `time` coordinate in seconds, or a positive `frame_rate`.")
    times = frames["time"].values / (frame_rate or 1)
    if times.dtype.kind != "f" or not (np.diff(times) > 0).all():
        raise ValueError("`time` must hold seconds, as numbers that rise from each frame to the next.")
    frames = frames.transpose(..., "time", "y", "x")
    batch, places = frames.shape[:-3], np.linspace(0, len(MOMENTS) - 1, steps)
    layout = {"neutral": IMAGE_DIMS, "apex": IMAGE_DIMS, "field": FIELD_DIMS, "track": ("step", *FIELD_DIMS)}
    layout |= {"strength": ("time",), "moments": ("moment",), "timing": ("feature",)}
    coords: dict = {
        "time": times,
        "step": places,
        "moment": MOMENTS,
        "feature": FEATURES,
        "component": COMPONENTS,
    }
    sizes = {**frames.sizes, **{dim: len(labels) for dim, labels in coords.items()}}
    results = {
        name: np.full((*batch, *(sizes[dim] for dim in dims)), np.nan, np.float32)
        for name, dims in layout.items()
    }
    failures = json.loads(frames.attrs.get("failures", "[]"))
    for at in np.ndindex(batch):
        try:
            for name, values in _track(frames[at], times, places, options).items():
                results[name][at] = values
        except NoTiming as error:
            if not batch:
                raise
            person, source = frames[at].coords.get("person", ""), f"clip {', '.join(map(str, at))}"
            failures.append({"person": str(np.asarray(person)), "source": source, "cause": str(error)})
            warnings.warn(f"The results of {source} are NaN. {error}", stacklevel=2)
    attrs = {**frames.attrs, **Frame.of(frames).attrs, "failures": json.dumps(failures)}
    variables = {name: ((*frames.dims[:-3], *dims), results[name], attrs) for name, dims in layout.items()}
    return xr.Dataset(variables, {**frames.coords, **coords}, attrs)
