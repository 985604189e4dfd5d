"""The embedded cohort: simulated people whose true motion is known.

Its error rates are whatever `Variation` makes them, and say nothing about real people.
"""

from collections.abc import Callable, Sequence

import numpy as np
import xarray as xr

from ..fields import COMPONENTS, FIELD_DIMS, IMAGE_DIMS
from ..frames import STANDARD_FRAME, Frame
from ..parallel import thread_map
from .camera import PUPILS, posed, seated
from .muscles import ACTIONS, Motion, activation
from .sitters import Sitter
from .sitters import Variation as Variation

EXPRESSIONS = {
    "neutral": activation(),
    "smile": activation(zygomatic=1, risorius=0.5, levator=0.45, squint=0.9, lips=0.6, jaw=0.0),
    "anger": activation(frown=1.1, squint=0.7, levator=0.5, depressor=0.5, chin=0.9, purse=0.25, lips=-0.4),
    "scream": activation(jaw=1, lips=0.8, levator=1, squint=1.5, frown=0.6, risorius=0.3, depressor=0.5),
}
PORTRAIT_FRAME = Frame(165, 120, 52.0, 54.0)
SCRIPTED = ("smile", "blink", "speech", "purse", "turn")
Script = Sequence[tuple[str, float, float]]
USUAL = Variation()
Recorder = Callable[[Sitter], dict[str, np.ndarray]]


def _sessions(n_people: int, n_episodes: int, n_sessions: int, seed: int) -> list[np.ndarray]:
    """Each person's session for each episode. Everyone has ten, or an equal share; some smile far more."""
    if min(n_people, n_sessions) < 1 or n_episodes < n_people:
        raise ValueError(
            f"A cohort needs a person, a session and an episode for each person; got {n_people} people, "
            f"{n_episodes} episodes in all and {n_sessions} sessions."
        )
    rng, least = np.random.default_rng([seed, 0, 1]), min(10, n_episodes // n_people)
    counts = least + rng.multinomial(n_episodes - least * n_people, rng.dirichlet(np.full(n_people, 2.0)))
    return [np.arange(count) * min(n_sessions, count) // count for count in counts]


def _cohort(
    record: Recorder, dims: dict, sessions: list[np.ndarray], variation: Variation, frame: Frame, seed: int
) -> xr.Dataset:
    """Record everyone, and label the result. `dims` gives each variable's dimensions after `sample`."""
    counts = [len(own) for own in sessions]
    ends, arrays = np.cumsum(counts), {}
    sitters = (Sitter(seed, number + 1, own, variation, frame) for number, own in enumerate(sessions))
    for end, recorded in zip(ends, thread_map(record, sitters), strict=True):
        for name, values in recorded.items():
            if name not in arrays:
                arrays[name] = np.empty((ends[-1], *values.shape[1:]), np.float32)
            arrays[name][end - len(values) : end] = values
    digits = max(2, len(str(len(counts))))
    coords = {
        "person": (
            "sample",
            np.repeat([f"p{number + 1:0{digits}}" for number in range(len(counts))], counts),
        ),
        "session": ("sample", [f"s{session + 1}" for session in np.concatenate(sessions)]),
        "component": COMPONENTS,
    }
    attrs = {"source": "simulated", **frame.attrs}
    variables = {name: (("sample", *dims[name], "rgb")[: a.ndim], a, attrs) for name, a in arrays.items()}
    return xr.Dataset(variables, coords, attrs)


def simulate_smiles(
    n_people: int = 22,
    n_episodes: int = 563,
    n_sessions: int = 4,
    variation: Variation = USUAL,
    frame: Frame = STANDARD_FRAME,
    seed: int = 0,
    images: bool = True,
    *,
    intensity: float = 1.0,
    colour: bool = False,
) -> xr.Dataset:
    """Simulate smile episodes, by default as many as the smile paper had. See "A smile in five minutes".

    Parameters
    ----------
    n_people, n_episodes, n_sessions
        `n_episodes` is the total. It is shared unevenly once everyone has ten.
    images
        False gives the same true fields without pictures, many times faster.
    intensity
        Scales every smile; 0 gives pairs with no smile in them.
    colour
        Adds a last dimension `rgb` to the pictures, for display.

    Returns
    -------
    Dataset
        `neutral` and `apex` `(sample, y, x)`, and the true `field` of the skin without the head's motion,
        labelled by `person` and `session`.

    Examples
    --------
    >>> si.datasets.simulate_smiles(n_people=2, n_episodes=6).field.shape
    (6, 2, 128, 128)
    """
    if not 0 <= intensity <= 3:
        raise ValueError(f"`intensity` must be from 0 (no smile) to 3, not {intensity}; 1 is usual.")

    def record(sitter: Sitter) -> dict[str, np.ndarray]:
        count = len(sitter.sessions)
        levels, quirks, loose = sitter.express(np.tile(EXPRESSIONS["smile"], (count, 1)))
        smiles = sitter.unfolded(Motion.of(sitter.shape, intensity * levels, quirks, intensity * loose))
        recorded = {"field": sitter.field(smiles)}
        if images:
            rest, poses = Motion.of(sitter.shape, 0 * levels, quirks, 0 * loose), sitter.poses(count)
            for name, motion, moved in [("neutral", rest, 0 * poses), ("apex", smiles, poses)]:
                pictures = [sitter.picture(at, motion.select([at]), moved[at], colour) for at in range(count)]
                recorded[name] = np.stack(pictures)
        return recorded

    dims = {"neutral": IMAGE_DIMS, "apex": IMAGE_DIMS, "field": FIELD_DIMS}
    return _cohort(record, dims, _sessions(n_people, n_episodes, n_sessions, seed), variation, frame, seed)


def simulate_expressions(
    n_people: int = 100,
    n_sessions: int = 2,
    variation: Variation = USUAL,
    frame: Frame = PORTRAIT_FRAME,
    seed: int = 0,
    images: bool = True,
    *,
    colour: bool = False,
) -> xr.Dataset:
    """Simulate a neutral face, a smile, anger and a scream in each session. See "Leave one expression out".

    Returns
    -------
    Dataset
        `image (sample, y, x)` and the true `field` that leads to it from a neutral face in the same posture,
        labelled by `person`, `session` and `expression`. Pictures are aligned, up to `head_motion`.

    Examples
    --------
    >>> si.datasets.simulate_expressions(n_people=2).image.shape
    (16, 165, 120)
    """

    def record(sitter: Sitter) -> dict[str, np.ndarray]:
        expressions = np.tile(list(EXPRESSIONS.values()), (n_sessions, 1))
        motion, count = (
            sitter.unfolded(Motion.of(sitter.shape, *sitter.express(expressions))),
            len(expressions),
        )
        recorded = {"field": sitter.field(motion)}
        if images:
            poses = sitter.poses(count) * [0, 0, 0, 0.5, 0, 0]
            pictures = [sitter.picture(at, motion.select([at]), poses[at], colour) for at in range(count)]
            recorded["image"] = np.stack(pictures)
        return recorded

    _sessions(n_people, n_people, n_sessions, seed)
    sessions = [np.repeat(np.arange(n_sessions), len(EXPRESSIONS))] * n_people
    cohort = _cohort(record, {"image": IMAGE_DIMS, "field": FIELD_DIMS}, sessions, variation, frame, seed)
    return cohort.assign_coords(expression=("sample", list(EXPRESSIONS) * (n_people * n_sessions)))


def _rise(times: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """A smooth course from 0 to 1 and back, through four moments: it starts, peaks, fades and ends."""
    ramp = np.interp(times, moments, [0, 1, 1, 0])
    return ramp * ramp * (3 - 2 * ramp)


def _side_actions(script: Script, times: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The action levels, blink and head yaw that a script adds to its smiles, at each time."""
    courses = {name: np.zeros(len(times)) for name in SCRIPTED}
    for name, start, end in script:
        edge = min(0.3, 0.45 * (end - start)) if name != "turn" else 0.45 * (end - start)
        sign = rng.choice([-1, 1]) if name == "turn" else 1
        courses[name] += sign * _rise(times, np.array([start, start + edge, end - edge, end]))
    syllables = np.arange(0, times[-1] + 1, 0.12)
    opening, spread = (np.interp(times, syllables, rng.random(len(syllables))) for _ in range(2))
    speech = np.outer(opening, activation(lips=0.7, jaw=0.3))
    speech += np.outer(spread, activation(risorius=0.6, purse=-0.6)) + activation(purse=0.5)
    levels = courses["speech"][:, None] * speech + np.outer(courses["purse"], activation(purse=1, chin=0.7))
    return levels, courses["blink"].clip(max=1), 0.35 * courses["turn"]


def simulate_clips(
    n_people: int = 2,
    n_episodes: int = 4,
    n_sessions: int = 4,
    variation: Variation = USUAL,
    frame: Frame = STANDARD_FRAME,
    seed: int = 0,
    images: bool = True,
    *,
    duration: float = 4.0,
    frame_rate: float = 25.0,
    script: Script | None = None,
    colour: bool = False,
) -> xr.Dataset:
    """Simulate clips that open on a neutral face. The chapter "Timing and fusion" uses them.

    Parameters
    ----------
    images
        False gives `track`, the true field at each time, in place of `frames`.
    script : list of (action, start, end)
        What happens in every clip, in seconds: "smile", "blink", "speech", "purse" or "turn". By default,
        one smile at the person's own pace, hurried if it would overrun the clip.

    Returns
    -------
    Dataset
        `frames (sample, time, y, x)` and the truth: the full smile's `field`, its `strength` from 0 to 1 and
        the pupils (`eyes`) at each time, and the `moments` when each smile starts, peaks, fades and ends.

    Examples
    --------
    >>> script = [("blink", 0.1, 0.4), ("smile", 0.5, 1.9)]
    >>> si.datasets.simulate_clips(1, 1, duration=2, script=script).frames.shape
    (1, 50, 128, 128)
    """
    if not (duration > 0 and frame_rate > 0 and duration * frame_rate >= 2):
        raise ValueError(f"A clip needs two frames; {duration} s at {frame_rate} frames a second has fewer.")
    for name, start, end in script or []:
        if name not in SCRIPTED or not start < end:
            raise ValueError(
                f"A script's line is (one of {SCRIPTED}, start, a later end), not {name, start, end}."
            )
    times = np.arange(round(duration * frame_rate)) / frame_rate
    spans = np.array([line[1:] for line in script or [] if line[0] == "smile"]).reshape(-1, 2)

    def record(sitter: Sitter) -> dict[str, np.ndarray]:
        count = len(sitter.sessions)
        levels, quirks, loose = sitter.express(np.tile(EXPRESSIONS["smile"], (count, 1)))
        phases = np.array([0.55, 1.0, 0.8]) * np.exp(sitter.behave((3,), 0.8) * [0.25, 0.35, 0.25])
        # Some people smile first with the eyes, and some part their lips last.
        lags = np.exp(0.25 * sitter.behave((len(ACTIONS),), 0.8) * (np.array(ACTIONS) != "zygomatic"))
        clips = []
        for at, steps in enumerate(np.pad(phases.cumsum(axis=1), [(0, 0), (1, 0)])):
            own = times[-1] * np.array([[0.06, min(0.06 + steps[-1] / times[-1], 0.97)]])
            moments = (own if script is None else spans) @ np.stack([steps[-1] - steps, steps]) / steps[-1]
            strength = sum((_rise(times, smile) for smile in moments), 0 * times).clip(max=1)
            extra, blinks, yaw = _side_actions(script or [], times, sitter.moments)
            # The full smile rides along as one more frame, so that it is weakened like the rest.
            course = np.append(strength, len(moments) > 0)[:, None]
            acting = levels[at] * course ** lags[at] + np.pad(extra, [(0, 1), (0, 0)])
            motion = Motion.of(sitter.shape, acting, quirks[[at]], loose[at] * course[..., None])
            motion = sitter.unfolded(motion, clip=at)
            sway = np.sin(times[:, None] * sitter.head.uniform(0.6, 2.5, 6)) * sitter.poses()
            poses = sway + np.outer(yaw, [0.5, 0, 0, 0, 1, 0])
            rest = np.linspace(-1, 1, 41)
            across, down = seated(rest, rest, sitter.postures[at])
            pupils = np.interp(PUPILS, across, rest), np.interp([0, 0], down, rest)
            eyes = np.stack([posed(*pupils, pose) for pose in poses])[..., None].view(float)
            clip = {
                "field": sitter.field(motion.select([-1]), at)[0],
                "strength": strength,
                "moments": moments,
            }
            clip["eyes"] = eyes * frame.eye_distance + frame.eyes.mean(axis=0)
            if images:
                shots = enumerate(zip(poses, blinks, strict=True))
                clip["frames"] = [
                    sitter.picture(at, motion.select([t]), pose, colour, b) for t, (pose, b) in shots
                ]
            else:
                clip["track"] = sitter.field(motion.select(slice(-1)), at)
            clips.append(clip)
        return {name: np.array([clip[name] for clip in clips]) for name in clips[0]}

    dims = {"frames": ("time", *IMAGE_DIMS), "track": ("time", *FIELD_DIMS), "field": FIELD_DIMS}
    dims |= {"strength": ("time",), "eyes": ("time", "eye", "component"), "moments": ("smile", "moment")}
    cohort = _cohort(record, dims, _sessions(n_people, n_episodes, n_sessions, seed), variation, frame, seed)
    return cohort.assign_coords(time=times, eye=["left", "right"], moment=["start", "peak", "fade", "end"])
