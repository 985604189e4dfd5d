"""How far each face of a recording has moved from the resting face of its time, and how much of that is a smile."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from ..frames import Frame
from ..motion.flow import PRESETS, flow_between
from ..motion.pyramid import blur
from ..sampling import warp_into

THUMBNAIL = Frame(52, 44, 24.0, 9.0)
STRETCH_SECONDS = 20  # a stretch is measured against a resting face from itself and its two neighbours
CANDIDATES = 48
LEAST_FIT = 0.5

X, Y = THUMBNAIL.face_coordinates()
LOWER_FACE = (Y > 0.4) & (Y < 1.5) & (abs(X) < 0.7)


def _patch(x: float, y: float, spread_x: float, spread_y: float) -> np.ndarray:
    """Weights that average over a spot and its mirror image, placed in eye distances."""
    weights = np.exp(-0.5 * ((abs(X) - x) / spread_x) ** 2 - 0.5 * ((Y - y) / spread_y) ** 2)
    return weights / weights.sum()


CORNERS, EYES = _patch(0.45, 0.88, 0.1, 0.16), _patch(0.5, 0.03, 0.15, 0.06)
NOSE, CHIN = _patch(0, 0.6, 0.1, 0.1), _patch(0, 1.5, 0.2, 0.1)
# Each reading is a difference, so that what remains of a head's shift, tilt or turn cancels.
OUTWARD = np.sign(X) * (CORNERS - 0.45 / 0.5 * EYES)
READINGS = np.reshape([[OUTWARD, 0 * X], [0 * X, NOSE - CORNERS], [0 * X, NOSE - CHIN]], (3, -1))
READINGS = (READINGS / THUMBNAIL.eye_distance).astype(np.float32)


def smile_strength(readings: np.ndarray) -> np.ndarray:
    """The harmonic mean of the corners' outward and upward motion, which is small unless both are there."""
    outward, upward, jaw_closing = np.maximum(readings, 0).T
    upward = np.maximum(upward - jaw_closing / 4, 0)  # a closing jaw lifts the corners too
    return 2 * outward * upward / (outward + upward + 1e-9)


def _compare(rest: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The three readings, then the change of the lower face and of the whole; NaN if the mouth is hidden."""
    flow, back = flow_between(rest, face, PRESETS["fast"]), np.empty_like(face)
    warp_into(face, flow[0], flow[1], back)
    a, b = rest[LOWER_FACE], back[LOWER_FACE]
    if not 0.1 * a.std() < b.std() > 0 or np.corrcoef(a, b)[0, 1] < LEAST_FIT:
        return np.full(5, np.nan)
    change = np.abs(face - rest)
    return np.array([*READINGS @ flow.ravel(), change[LOWER_FACE].mean(), change.mean()])


def _most_typical(faces: np.ndarray) -> np.ndarray:
    return faces[np.abs(faces - np.median(faces, axis=0)).sum(axis=(1, 2)).argmin()]


def _resting(faces: list[np.ndarray], seconds: float, threshold: float) -> np.ndarray:
    """The most typical of the faces that are not smiling."""
    sample = np.array(faces)[np.unique(np.linspace(0, len(faces) - 1, CANDIDATES).round().astype(int))]
    typical = _most_typical(sample)
    readings = np.array([_compare(typical, face)[:3] for face in sample])
    if np.isnan(readings).all():
        return typical
    readings -= np.nanmedian(readings, axis=0)
    # The usual face is itself a smile if enough others lie a smile away from it. Pursed lips do not count:
    # their corners move in much more than down. A short clip may be nearly all smile; a conversation is not.
    short_of = np.nan_to_num(smile_strength(-readings) * (readings[:, 1] < readings[:, 0] / 2))
    gap = np.quantile(short_of, 1 - np.clip(seconds / 200, 0.05, 0.25))
    if gap >= threshold:
        return _most_typical(sample[short_of >= 0.8 * gap])
    strength = smile_strength(readings)
    return _most_typical(sample[strength <= max(threshold / 3, np.nanmin(strength))])


def against_rest(faces: Iterable[np.ndarray | None], rate: float, threshold: float) -> Iterator[np.ndarray]:
    """Yield `_compare` for thumbnails that come `rate` a second, holding only three stretches of them."""
    # Dividing by the local brightness takes out the exposure and the side that the light comes from.
    evened = (None if face is None else face / (blur(face, 8.0) + np.float32(1)) for face in faces)
    stretches = iter(lambda: list(islice(evened, int(STRETCH_SECONDS * rate) + 1)), [])
    before: list[np.ndarray | None] = []
    current = next(stretches)
    for after in chain(stretches, [[]]):
        if around := [face for face in before + current + after if face is not None]:
            rest = _resting(around, len(around) / rate, threshold)
        yield from (np.full(5, np.nan) if face is None else _compare(rest, face) for face in current)
        before, current = current, after
