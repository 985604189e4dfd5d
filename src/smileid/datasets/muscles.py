"""How a simulated face moves: muscles that pull on patches of skin, lips that part and a jaw that drops.

Lengths are in eye distances from the point between the pupils. Every term is a profile across times a profile
down, so a field on any grid is one matrix product.
"""

from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    """Where one person's features lie: rows of the brow, nose, mouth and chin, then half-widths."""

    brow: float
    nose: float
    mouth: float
    chin: float
    nose_width: float
    mouth_width: float
    face_width: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Shape":
        """A random shape, with about the means and spreads of the London set's landmarks."""
        length, width, *own = rng.normal(size=9).clip(-2.5, 2.5)
        mean = np.array([-0.29, 0.71, 1.08, 1.84, 0.28, 0.40, 1.10])
        shared = np.array([-0.01, 0.048, 0.06, 0.09, 0, 0, 0.02]) * length
        shared += np.array([0, 0, 0, 0.02, 0.012, 0.01, 0.04]) * width
        return cls(*(mean + shared + np.array([0.04, 0.03, 0.028, 0.055, 0.022, 0.018, 0.03]) * own).tolist())


MUSCLES = ("zygomatic", "risorius", "levator", "squint", "brow", "frown", "depressor", "chin", "purse")
ACTIONS = (*MUSCLES, "lips", "jaw")
# Fat and fascia add motion that no muscle explains; it is spread over these scattered patches.
LOOSE_PATCHES = 24
PULLS = 15


def activation(**levels: float) -> np.ndarray:
    """One level for each of `ACTIONS`; those not named are at rest."""
    return np.array([levels.get(action, 0.0) for action in ACTIONS])


def _pulls(shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """Each pull's muscle, and its centre, reach and displacement as (x, y) pairs, on the picture's right."""
    corner, mouth = shape.mouth_width, shape.mouth
    pulls = [
        ("zygomatic", corner + 0.06, mouth - 0.01, 0.19, 0.2, 0.062, -0.092),
        ("zygomatic", corner + 0.26, mouth - 0.45, 0.23, 0.25, 0.022, -0.038),
        ("zygomatic", corner + 0.42, mouth + 0.1, 0.28, 0.42, 0.01, -0.025),
        ("zygomatic", shape.nose_width, shape.nose - 0.05, 0.12, 0.14, 0.012, -0.005),
        ("risorius", corner + 0.12, mouth + 0.05, 0.26, 0.26, 0.06, 0.0),
        ("levator", shape.nose_width - 0.04, shape.nose + 0.14, 0.2, 0.2, 0.005, -0.04),
        ("squint", 0.62, 0.33, 0.27, 0.2, -0.005, -0.03),
        ("squint", 0.52, 0.11, 0.18, 0.08, 0.0, -0.02),
        ("squint", 0.55, -0.13, 0.22, 0.09, 0.0, 0.014),
        ("brow", 0.45, shape.brow - 0.08, 0.36, 0.18, 0.0, -0.06),
        ("frown", 0.28, shape.brow + 0.02, 0.2, 0.16, -0.045, 0.07),
        ("depressor", corner, mouth + 0.1, 0.2, 0.22, 0.015, 0.06),
        ("chin", 0.1, shape.chin - 0.35, 0.25, 0.25, 0.0, -0.025),
        ("purse", corner + 0.04, mouth, 0.24, 0.24, -0.11, 0.0),
        ("purse", 0.1, mouth - 0.16, 0.16, 0.1, 0.0, -0.012),
    ]
    muscles = np.array([ACTIONS.index(pull[0]) for pull in pulls])
    return muscles, np.array([pull[1:] for pull in pulls]).reshape(PULLS, 3, 2)


def bell(offset: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    """A Gaussian of height 1, floored because denormal numbers slow arithmetic down many times."""
    return np.exp(np.maximum(-0.5 * np.square(offset / reach), -20))


class Motion(NamedTuple):
    """A batch of expressions on one face. Arrays lead with the batch."""

    shape: Shape
    centres: np.ndarray
    reaches: np.ndarray
    shifts: np.ndarray
    levels: np.ndarray

    @classmethod
    def of(cls, shape: Shape, levels: np.ndarray, quirks: np.ndarray, loose: np.ndarray) -> "Motion":
        """Anchor activations `(batch, action)` to a face.

        `quirks (batch, 2, PULLS, 3, 2)`, in standard deviations, move each pull's centre, reach and
        displacement; the first half is common to both sides, and the second tells them apart.
        `loose (batch, LOOSE_PATCHES, 2)` is the displacement of the loose patches.
        """
        muscles, pulls = _pulls(shape)
        sides = quirks[:, :1] + np.array([-0.4, 0.4]).reshape(2, 1, 1, 1) * quirks[:, 1:]
        mirror = np.array([[[-1, 1]], [[1, 1]]])
        centres = (pulls[:, 0] + 0.12 * pulls[:, 1] * sides[..., 0, :]) * mirror
        reaches = pulls[:, 1] * np.exp(0.07 * sides[..., 1, :])
        shifts = pulls[:, 2] + 0.14 * np.hypot(*pulls[:, 2].T)[:, None] * sides[..., 2, :]
        shifts = shifts * mirror * levels[:, None, muscles, None]
        # A sunflower spiral covers the face evenly and lines up with no lattice.
        order = np.arange(LOOSE_PATCHES) + 0.5
        spiral = np.sqrt(order / LOOSE_PATCHES) * np.exp(2.4j * order)
        patches = np.stack([0.8 * shape.face_width * spiral.real, shape.nose + spiral.imag], axis=-1)
        lower_face = np.interp(patches[:, 1:], [0.0, 0.8], [0.3, 1.0])
        parts = [(centres, patches), (reaches, np.array(0.22)), (shifts, loose * lower_face)]
        joined = (
            np.hstack(
                [
                    np.broadcast_to(pull, shifts.shape).reshape(len(levels), -1, 2),
                    np.broadcast_to(patch, loose.shape),
                ],
                dtype=np.float32,
            )
            for pull, patch in parts
        )
        return cls(shape, next(joined), next(joined), next(joined), levels.astype(np.float32))

    def select(self, batch: slice | list[int] | np.ndarray) -> "Motion":
        """Part of the batch."""
        return Motion(self.shape, *(values[batch] for values in self[1:]))

    def field(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Displacements `(batch, 2, y, x)` of the skin that rests at columns `x` and rows `y`."""
        x, y = (np.atleast_2d(axis).astype(np.float32)[:, None] for axis in (x, y))
        across = bell(x - self.centres[..., :1], self.reaches[..., :1])
        down = bell(y - self.centres[..., 1:], self.reaches[..., 1:])
        field = (down[:, None] * self.shifts.transpose(0, 2, 1)[..., None]).swapaxes(2, 3) @ across[:, None]
        # The mouth opens as a lens-shaped tear. Further from it the tear blurs into a lip, then a whole jaw.
        lips, jaw = self.levels[:, -2, None, None], self.levels[:, -1, None, None]
        below, width = y - self.shape.mouth, self.shape.mouth_width
        lens = np.maximum(1 - np.abs(x / width) ** 2.6, 0)
        near, lip, neck = bell(below, 0.16), bell(below, 0.33), bell(np.maximum(below - 0.8, 0), 0.45)
        tear = np.where(below > 0, 0.06 * lips + 0.36 * jaw, (-0.055 * lips - 0.04 * jaw) * bell(below, 0.2))
        chin = (below > 0) * (0.02 * lips + 0.33 * jaw) * (1 - lip) * neck
        down = np.hstack([tear * near, tear * (lip - near), chin])
        field[:, 1] += down.swapaxes(1, 2) @ np.hstack([lens, bell(x, 0.85 * width), bell(x, 0.8)])
        return field

    def least_area(self) -> np.ndarray:
        """For each expression, the least share of its area, width or height that any patch of skin keeps."""
        # Skin shears most just inside the corners of the mouth, so the grid is finest there.
        half = self.shape.mouth_width + np.r_[-0.28:-0.03:0.04, -0.01, 0:0.8:0.04]
        x, y = np.r_[-half[::-1], 0, half], self.shape.mouth + np.r_[-1.9:-0.01:0.04, 0.001, 0.02:1.1:0.04]
        x_step, y_step = np.diff(x).astype(np.float32), np.diff(y).astype(np.float32)[:, None]
        field = self.field(x, y)
        across, down = np.diff(field, axis=3)[:, :, 1:] / x_step, np.diff(field, axis=2)[..., 1:] / y_step
        area = (1 + across[:, 0]) * (1 + down[:, 1]) - down[:, 0] * across[:, 1]
        return np.minimum(area, 1 + np.minimum(across[:, 0], down[:, 1])).min(axis=(1, 2))
