"""How far each face of a recording has moved from its resting face, and how much of that is a smile."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import pdist, squareform

from ..frames import Frame
from ..motion.flow import FlowSettings, flow_between
from ..motion.pyramid import blur
from ..sampling import warp_into

THUMBNAIL = Frame(52, 48, 24.0, 9.0)
# Less smooth than the presets, which lose a broad smile on so small a face.
FLOW = FlowSettings(ratio=0.5, warps=4, last_warps=2, sweeps=7, smoothness=2.0, flow_scale=0.12)
SYLLABLE_SECONDS = 0.4
STRETCH_SECONDS = 20  # a stretch is measured against a resting face from itself and its two neighbours
CANDIDATES = 48
# Correlations with the resting mouth after warping, below which it is hidden, or the flow may be astray.
LEAST_FIT, GOOD_FIT = 0.5, 0.9

X, Y = THUMBNAIL.face_coordinates()
LOWER_FACE, EYE_BAND = (Y > 0.4) & (Y < 1.5) & (abs(X) < 0.7), (abs(Y) < 0.15) & (abs(X) < 0.75)
MOUTH = np.exp(-(((X / 0.6) ** 2 + ((Y - 1.1) / 0.3) ** 2) ** 2))
UPPER_FACE = (Y < 0.45) & (abs(X) < 0.8)
AROUND_MOUTH = (Y > 0.4) & (abs(X) < 0.75) & (MOUTH < 0.3)
PULL = 0.13 * THUMBNAIL.eye_distance * np.exp(-(((abs(X) - 0.45) / 0.4) ** 2) - ((Y - 1) / 0.4) ** 2)
BROAD_SMILE = PULL * np.array([np.tanh(X / 0.3), -np.tanh(abs(X) / 0.3 + 0.3)])


def _spots(x: float, y: float, spread_x: float, spread_y: float) -> np.ndarray:
    """Weights that average over a spot and its mirror image, placed in eye distances."""
    weights = np.exp(-0.5 * ((abs(X) - x) / spread_x) ** 2 - 0.5 * ((Y - y) / spread_y) ** 2)
    return weights / weights.sum() / THUMBNAIL.eye_distance


# Each reading is a difference, so that what remains of a head's shift, tilt or turn cancels.
EYES, NOSE = _spots(0.5, 0.03, 0.15, 0.06), _spots(0, 0.7, 0.1, 0.1)
CORNERS, CHEEKS = _spots(0.42, 1.02, 0.1, 0.12), _spots(0.45, 0.65, 0.1, 0.12)
READINGS = {
    "corners_out": [np.sign(X) * (CORNERS - 0.42 / 0.5 * EYES), 0 * X],
    "cheeks_out": [np.sign(X) * (CHEEKS - 0.45 / 0.5 * EYES), 0 * X],
    "corners_up": [0 * X, NOSE - CORNERS],
    "jaw_up": [0 * X, NOSE - _spots(0, 1.5, 0.2, 0.1)],
}
WEIGHTS = np.reshape(list(READINGS.values()), (len(READINGS), -1)).astype(np.float32)
MEASURES = [*READINGS, "mouth_change", "eye_change"]
UNSEEN = np.full(len(MEASURES), np.nan)


def smile_strength(readings: np.ndarray, smiles: bool = False) -> np.ndarray:
    """The harmonic mean of a smile's three motions, which is small unless all of them are there.

    Where a smile is known to be (`smiles`), a flat one counts too, which widens the face and lifts nothing.
    """
    corners_out, cheeks_out, corners_up, jaw_up = readings.T[:4]
    # The corners follow a quarter of the jaw's motion. Opening it may excuse them, but not make a smile.
    lift = corners_up + np.minimum(-jaw_up / 4, corners_out / 3)
    unpursing = cheeks_out + lift < 0.7 * corners_out  # lips that relax from a purse move little else
    if smiles:
        lift = np.maximum(lift, (cheeks_out - corners_out / 2) / 3)
    return ~unpursing / np.mean(1 / np.maximum([corners_out, cheeks_out, lift], 1e-9), axis=0)


def sustained(series: np.ndarray, rate: float) -> np.ndarray:
    """What lasts longer than a syllable: a running median along the first axis."""
    return ndimage.median_filter(series, 2 * int(SYLLABLE_SECONDS * rate / 2) + 1, mode="mirror", axes=0)


def chatter(readings: np.ndarray, held: np.ndarray) -> np.ndarray:
    """How much of a smile speech could fake, judged by the quick changes in the width of the mouth."""
    return 2 * np.abs(readings - held)[:, 0].clip(max=0.02)  # a greater jump is a slip of the flow


def _evened(face: np.ndarray) -> np.ndarray:
    """Take out the exposure and the side that the light comes from, and dim the teeth, which mislead flow."""
    face = face - MOUTH * np.maximum(face - 1.05 * face[LOWER_FACE].mean(), 0)
    return face / (blur(face, 8.0) + np.float32(1))


def _warped(face: np.ndarray, flow: np.ndarray) -> np.ndarray:
    warp_into(face, flow[0], flow[1], out := np.empty_like(face))
    return out


def _fit(rest: np.ndarray, face: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """How well the lower faces correlate after warping, the flow, and the difference that it leaves."""
    flow = flow_between(rest, face, FLOW)
    warped = _warped(face, flow)
    a, b = (part - part.mean() for part in (rest[LOWER_FACE], warped[LOWER_FACE]))
    return a @ b / np.sqrt((a @ a) * (b @ b) + 1e-12), flow, np.abs(warped - rest)


def _measure(rest: np.ndarray, face: np.ndarray) -> np.ndarray:
    fit, flow, misfit = _fit(rest, face)
    if fit < GOOD_FIT:  # a broad smile can lie beyond the flow's reach, so set out from one too
        other_fit, remainder, other_misfit = _fit(rest, _warped(face, BROAD_SMILE))
        if other_fit > fit - 0.05:  # a tie goes to the smile, which a neutral face would fit far worse
            fit, flow, misfit = other_fit, BROAD_SMILE + remainder, other_misfit
    # Teeth spoil the fit of the mouth alone. A hand spoils that of the skin around it too.
    covered = fit < GOOD_FIT and misfit[AROUND_MOUTH].mean() > 2.5 * misfit[UPPER_FACE].mean()
    if covered or fit < LEAST_FIT:
        return UNSEEN
    change = np.abs(face - rest)
    return np.array([*WEIGHTS @ flow.ravel(), change[LOWER_FACE].mean(), change[EYE_BAND].mean()])


def _most_typical(faces: np.ndarray) -> np.ndarray:
    """The face with the closest third of the others around it: that of the look which is held longest."""
    apart = np.sort(squareform(pdist(faces[:, ::2, ::2].reshape(len(faces), -1), "cityblock")))
    return faces[apart[:, : len(faces) // 3 + 2].sum(axis=1).argmin()]


def _resting(faces: list[np.ndarray], seconds: float, threshold: float, smiles: bool) -> np.ndarray:
    """The most typical of the faces that are not smiling. `smiles` says that some are, however faintly."""
    threshold /= 3 if smiles else 1
    sample = np.array([faces[at] for at in np.unique(np.linspace(0, len(faces) - 1, CANDIDATES, dtype=int))])
    typical = _most_typical(sample)
    toward = np.array([_measure(face, typical)[:4] for face in sample])
    clear = ~np.isnan(toward[:, 0])
    if not clear.any():
        return typical
    sample, toward = sample[clear], toward[clear]
    # The typical face is itself a smile if enough others must smile to reach it, and clearly lift their
    # corners to do so. A short clip may be nearly all smile; a conversation is not.
    held = sustained(toward, len(sample) / seconds)
    short_of = smile_strength(held) * (held[:, 2] > np.minimum(2 / 3 * held[:, 0], 2 * threshold))
    gap = np.quantile(short_of, 1 - np.clip(seconds / 200, 0.05, 0.25))
    clearly = gap >= threshold + chatter(toward, held).mean()
    if smiles and not clearly:
        # Some face smiles. If none does so more than the typical one, it is that one.
        short_of = smile_strength(held, smiles)
        gap = np.quantile(short_of, 0.95)
        clearly = gap > 3 * smile_strength(-held, smiles).max()
    if clearly:
        return _most_typical(sample[short_of >= 0.8 * gap])
    from_median = np.median(toward, axis=0) - toward
    unrest = np.maximum(smile_strength(from_median, smiles), -from_median[:, 0] / 2)  # smiling or pursed
    return _most_typical(sample[unrest <= unrest.min() + threshold / 3])


def against_rest(
    faces: Iterable[np.ndarray | None], rate: float, threshold: float, smiles: bool
) -> Iterator[np.ndarray]:
    """Yield the `MEASURES` of thumbnails that come `rate` a second, holding only three stretches of them."""
    evened = (None if face is None else _evened(face) for face in faces)
    stretches = iter(lambda: list(islice(evened, int(STRETCH_SECONDS * rate) + 1)), [])
    before: list[np.ndarray | None] = []
    current = next(stretches)
    for after in chain(stretches, [[]]):
        if around := [face for face in before + current + after if face is not None]:
            rest = _resting(around, len(around) / rate, threshold, smiles)
        yield from (UNSEEN if face is None else _measure(rest, face) for face in current)
        before, current = current, after
