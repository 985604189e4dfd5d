"""How simulated people, and their recordings, differ from one another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..fields import jacobian
from ..frames import Frame
from .camera import GREY, photograph, seated
from .muscles import ACTIONS, LOOSE_PATCHES, PULLS, Motion, Shape, activation
from .portraits import Portrait, paint

MOST_VARIATION = 5.0
LEAST_AREA = 0.2
COARSE_EYE_DISTANCE = 40
# How far each action strays, even in an expression that does not call for it.
STRAY = activation(
    risorius=0.15, levator=0.15, brow=0.15, frown=0.06, depressor=0.12, chin=0.25, lips=0.3, jaw=0.035
)


@dataclass(frozen=True)
class Variation:
    """How much simulated recordings differ. For each amount, 1 is usual, 0 is none and 5 is the most.

    The chapter "The verification protocol" shows what they do to an error rate.

    Parameters
    ----------
    episode
        From one smile to the next: intensity, mix of muscles, unstructured motion and timing.
    session
        From one day to the next: a drift of the same, and of posture and light.
    head_motion
        The head's movement after the neutral picture, and the error left by aligning that picture.
    lighting
        The lamp's direction, brightness and evenness.
    noise
        The camera's noise.
    style
        Between people. At 0 everyone has the same smile and timing, on their own face.

    Examples
    --------
    >>> si.datasets.Variation(session=2, noise=0).session
    2
    """

    episode: float = 1.0
    session: float = 1.0
    head_motion: float = 1.0
    lighting: float = 1.0
    noise: float = 1.0
    style: float = 1.0

    def __post_init__(self) -> None:
        for name, amount in vars(self).items():
            if not 0 <= amount <= MOST_VARIATION:
                raise ValueError(
                    f"`{name}` must be from 0 (none) to {MOST_VARIATION:g}, not {amount}; 1 is usual."
                )


class Sitter:
    """One person and their recordings, drawn from streams of their own so that threads cannot matter."""

    def __init__(
        self, seed: int, number: int, sessions: np.ndarray, variation: Variation, frame: Frame
    ) -> None:
        self.sessions, self.variation, self.frame = sessions, variation, frame
        x, y = frame.face_coordinates()
        self.axes = x[0], y[:, 0]
        streams = np.random.default_rng([seed, number]).spawn(6)
        self.looks, self.habits, self.days, self.moments, self.head, self.sensor = streams
        self.shape = Shape.draw(self.looks)
        # A posture stretches the field with the face, so a larger one could fold it.
        postures = (variation.head_motion * self.vary((5,), 0, 0.7, 0.7)).clip(-3, 3)
        self.postures = postures * [0.008, 0.008, 0.01, 0.03, 0.025]
        lights = (variation.lighting * self.vary((5,), 0, 0.9, 0.3)).clip(-10, 10) * [
            0.15,
            0.1,
            0.05,
            0.03,
            0.025,
        ]
        self.lights = lights + [-0.1, -0.35, 0, 0, 0]
        self.lights[:, 2] = np.exp(lights[:, 2])

    def vary(self, size: tuple[int, ...], style: float, session: float, episode: float) -> np.ndarray:
        """For each recording, the sum of a personal, a daily and a passing random part with these spreads."""
        days = self.days.normal(size=(self.sessions.max() + 1, *size))[self.sessions]
        moments = self.moments.normal(size=days.shape)
        return (
            style * self.habits.normal(size=size)
            + session * self.variation.session * days
            + episode * moments
        )

    def behave(self, size: tuple[int, ...], style: float = 1.0) -> np.ndarray:
        """A trait of behaviour, in units of its spread between episodes."""
        return self.vary(size, style * self.variation.style, 0.5, self.variation.episode)

    def express(self, expressions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The levels, quirks and loose motion with which this person makes an expression a recording."""
        strength = (
            np.exp(0.2 * self.behave((1,), 0.8) - 0.02).clip(max=1.7) * expressions.any(axis=1)[:, None]
        )
        mix = self.behave((len(ACTIONS),))
        levels = strength * (expressions * np.exp(0.17 * mix).clip(max=2) + STRAY * mix)
        levels[:, -2:] = levels[:, -2:].clip(0)
        loose = 0.008 * strength[..., None] * self.behave((LOOSE_PATCHES, 2), 0.5)
        return levels, self.behave((2, PULLS, 3, 2), 0.6).clip(-5, 5), loose

    def poses(self, *size: int) -> np.ndarray:
        spread = np.array([0.03, 0.03, 0.008, 0.025, 0.02, 0.025])
        return self.variation.head_motion * spread * self.head.normal(size=(*size, 6)).clip(-3, 3)

    def field(self, motion: Motion, at: int | slice = slice(None)) -> np.ndarray:
        return motion.field(*seated(*self.axes, self.postures[at])) * np.float32(self.frame.eye_distance)

    def unfolded(self, motion: Motion, clip: int | None = None) -> Motion:
        """Weaken, in place, each expression that would fold the skin; or all the frames of a clip alike."""
        suspects, (x, y) = np.arange(len(motion.levels)), self.axes
        x, y = x[abs(x) < 1.4], y[abs(y - 0.8) < 1.8]
        while len(suspects):
            area = motion.select(suspects).least_area()
            folded = area < LEAST_AREA
            # Beside the lips, differences between pixels can fold sooner, so check close calls on those.
            close = ~folded & ((area < 2 * LEAST_AREA) | (self.frame.eye_distance < COARSE_EYE_DISTANCE))
            if close.any() and min(len(x), len(y)) > 1:
                grid = seated(x, y, self.postures[suspects[close] if clip is None else clip])
                fields = motion.select(suspects[close]).field(*grid) * np.float32(self.frame.eye_distance)
                folded[close] = jacobian(fields).values.min(axis=(1, 2)) <= 0
            suspects = suspects[folded if clip is None else np.full_like(folded, folded.any())]
            motion.shifts[suspects] *= 0.9
            motion.levels[suspects] *= 0.9
        return motion

    @cached_property
    def portrait(self) -> Portrait:
        return paint(self.shape, self.looks, self.frame.eye_distance)

    def picture(
        self, at: int, motion: Motion, pose: np.ndarray, colour: bool, blink: float = 0.0
    ) -> np.ndarray:
        image = photograph(self.portrait, motion, self.frame, self.postures[at], pose, self.lights[at], blink)
        noise = self.sensor.standard_normal(self.frame.shape, np.float32) * float(
            0.006 * self.variation.noise
        )
        return np.clip(image + noise[..., None] if colour else image @ GREY + noise, 0, 1)
