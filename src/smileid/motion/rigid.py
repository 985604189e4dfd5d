"""Rigid head motion. The chapter "Faces, alignment and episodes" explains it.

A shift, a turn and a change of scale are fixed by two points, so a head's pose is given as its two pupils.
"""

import numpy as np
import xarray as xr

from ..fields import IMAGE_DIMS, Array
from ..frames import Frame
from ..sampling import kernel, warp_into
from .pairs import as_pair, over_pairs
from .pyramid import blur

SURE_MATCH = 0.8
SEARCH_EYE_DISTANCE = 8
REFINING_EYE_DISTANCES = (12, 24, 48)
SEARCH_POSES = np.array([size * np.exp(1j * turn) for size in (1, 0.85, 1.18) for turn in (0, -0.25, 0.25)])


@kernel
def _read_along(image: np.ndarray, step: complex, origin: complex, out: np.ndarray) -> None:
    """Set out[y, x] to the image at origin + step·(x + jy)."""
    u, v = np.empty_like(out), np.empty_like(out)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            place = origin + step * complex(x, y)
            u[y, x], v[y, x] = place.real - x, place.imag - y
    warp_into(image, u, v, out)


def _placement(eyes: np.ndarray, frame: Frame) -> tuple[complex, complex]:
    """The step and origin that carry the frame's pixels to a picture in which the pupils lie at `eyes`."""
    left, right = complex(*eyes[0]), complex(*eyes[1])
    step = (right - left) / frame.eye_distance
    return step, left - step * complex(*frame.eyes[0])


def resample(image: np.ndarray, eyes: np.ndarray, frame: Frame) -> np.ndarray:
    """Cut `frame` out of one picture whose pupils lie at `eyes`, smoothing first where it shrinks."""
    step, origin = _placement(eyes, frame)
    if abs(step) > 1.25:
        # Only the face is smoothed, and by whole blocks first, so a 48-megapixel photo costs little.
        block = min(max(int(abs(step) / 2), 1), *image.shape)
        corners = origin + step * np.add.outer([-2, frame.width + 2], [-2j, (frame.height + 2) * 1j])
        (left, right), (top, bottom) = (
            (int(np.clip(along.min(), 0, size - block)), int(np.clip(along.max(), block, size)))
            for along, size in ((corners.real, image.shape[1]), (corners.imag, image.shape[0]))
        )
        rows, columns = max((bottom - top) // block, 1), max((right - left) // block, 1)
        part = image[top : top + rows * block, left : left + columns * block]
        part = part.reshape(rows, block, -1).sum(axis=1, dtype=np.float32).reshape(rows, columns, block)
        part = part @ np.full(block, block**-2, np.float32) if block > 1 else part[..., 0]
        step, origin = step / block, (origin - complex(left, top) - (block - 1) / 2 * (1 + 1j)) / block
        image = blur(part, 0.4 * np.sqrt(abs(step) ** 2 - 1))
    out = np.empty(frame.shape, np.float32)
    _read_along(np.require(image, np.float32, ["C", "W"]), step, origin, out)
    return out


@kernel
def _best_shift(template: np.ndarray, area: np.ndarray) -> tuple[float, complex]:
    """The highest correlation of `template` with a window of `area`, and that window's corner."""
    height, width = template.shape
    pattern = template - template.mean()
    energy, best, corner = (pattern * pattern).sum(), -1.0, 0j
    for top in range(area.shape[0] - height + 1):
        sums = np.zeros((3, area.shape[1] - width + 1), np.float32)
        for y in range(height):
            for x in range(width):
                values = area[top + y, x:]
                for left in range(sums.shape[1]):
                    sums[0, left] += values[left] * pattern[y, x]
                    sums[1, left] += values[left]
                    sums[2, left] += values[left] * values[left]
        for left in range(sums.shape[1]):
            spread = max(sums[2, left] - sums[1, left] ** 2 / template.size, 1e-5)
            correlation = sums[0, left] / np.sqrt(spread * energy + 1e-12)
            if correlation > best:
                best, corner = correlation, complex(left, top)
    return best, corner


@kernel
def _refine(
    template: np.ndarray, stable: np.ndarray, image: np.ndarray, step: complex, origin: complex
) -> tuple[complex, complex, float]:
    """Improve a pose by robust Gauss–Newton steps; also return the correlation that it reaches.

    Each step regresses the image on the template's four rigid derivatives and on four lighting terms.
    """
    height, width = template.shape
    middle = complex(width / 2, height / 2)
    terms, count = np.empty((8, template.size), np.float32), 0
    places = np.empty(template.size, np.int64)
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if stable[y, x]:
                slope = (
                    complex(template[y, x + 1] - template[y, x - 1], template[y + 1, x] - template[y - 1, x])
                    / 2
                )
                lever = (complex(x, y) - middle) / width
                turn = slope * lever.conjugate()
                row = (
                    slope.real,
                    slope.imag,
                    turn.real,
                    turn.imag,
                    lever.real,
                    lever.imag,
                    1.0,
                    template[y, x] - 0.5,
                )
                for term in range(8):
                    terms[term, count] = row[term]
                places[count], count = y * width + x, count + 1
    seen, values, weights = np.empty_like(template), np.empty(count, np.float32), np.ones(count, np.float32)
    normal = np.empty((8, 9))
    for _ in range(20):
        _read_along(image, step, origin, seen)
        for at in range(count):
            values[at] = seen.flat[places[at]]
        for i in range(8):
            for j in range(i, 9):
                first, second, total = terms[i], values if j == 8 else terms[j], np.float32(0)
                for at in range(count):
                    total += weights[at] * first[at] * second[at]
                normal[i, j] = total + (1e-7 if i == j else 0)
                if j < 8:
                    normal[j, i] = normal[i, j]
        for i in range(8):  # Gauss–Jordan; the matrix is positive definite, so no pivoting
            for j in range(8):
                if j != i:
                    factor = normal[j, i] / normal[i, i]
                    for k in range(9):
                        normal[j, k] -= factor * normal[i, k]
        fit, misfit = np.empty(8, np.float32), values.copy()
        for i in range(8):
            fit[i] = normal[i, 8] / normal[i, i]
            for at in range(count):
                misfit[at] -= fit[i] * terms[i, at]
        if not fit[7] > 1e-3:
            return step, origin, 0.0
        # Lids move during a smile, so pixels that fit badly lose their say.
        scale = np.float32(1.5 * np.abs(misfit).mean() + 1e-6)
        for at in range(count):
            weights[at] = np.float32(1) / (np.float32(1) + (misfit[at] / scale) ** 2)
        shift, stretch = complex(fit[0], fit[1]) / fit[7], complex(fit[2], fit[3]) / fit[7] / width
        change = abs(shift) + abs(stretch) * width / 2
        shift, stretch = (
            shift / max(change, 1.0),
            stretch / max(change, 1.0),
        )  # the derivatives hold for a pixel
        step, origin = step * (1 - stretch), origin - step * (shift - stretch * middle)
        if change < 0.02:
            break
    a, b = terms[7, :count] - terms[7, :count].mean(), values - values.mean()
    return step, origin, (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e-12)


def _window(eye_distance: int, half_width: float, above: float, below: float) -> Frame:
    """A frame that reaches so many eye distances from the point between the pupils."""
    height, width = round((above + below) * eye_distance), round(2 * half_width * eye_distance)
    return Frame(height, width, eye_distance, above * eye_distance)


def _detail(image: np.ndarray, eyes: np.ndarray, frame: Frame) -> np.ndarray:
    """The frame's picture with even local contrast, so that hair and backdrop do not outvote the eyes."""
    picture, reach = resample(image, eyes, frame), max(frame.eye_distance / 8, 1.5)
    detail = picture - blur(picture, reach)
    power = blur(detail * detail, reach)
    return detail / np.sqrt(power + 0.1 * power.mean() + 1e-12)


class UpperFace:
    """The part of one face that a smile leaves still: a band across the eyes."""

    def __init__(self, image: np.ndarray, eyes: np.ndarray, finest: int = 48) -> None:
        self.eyes = np.asarray(eyes, float)
        self.whole = _detail(image, self.eyes, _window(SEARCH_EYE_DISTANCE, 0.75, 0.375, 1.375))
        self.levels = []
        for eye_distance in (size for size in REFINING_EYE_DISTANCES if size <= finest):
            frame = _window(eye_distance, 5 / 6, 0.5, 0.67)
            x, y = frame.face_coordinates()
            step, origin = _placement(self.eyes, frame)
            places = origin + step * np.add.outer(1j * np.arange(frame.height), np.arange(frame.width))
            shown = (places.real >= 0) & (places.real <= image.shape[1] - 1)
            shown &= (places.imag >= 0) & (places.imag <= image.shape[0] - 1)
            # Brows and nose help to find the face, but they move, the nose with every nod, so the finer
            # levels leave them out.
            coarse = eye_distance == REFINING_EYE_DISTANCES[0]
            rough = (y > -0.4) & (y < 0.7) & ((y < 0.2) | (abs(x) < 0.25))
            stable = shown & (rough if coarse else (y > -0.25) & (y < 0.2))
            self.levels.append((frame, _detail(image, self.eyes, frame), stable))

    def _candidates(self, image: np.ndarray, guess: np.ndarray, reach: float) -> list[np.ndarray]:
        """The best place for the pupils at each trial size and turn, likeliest first."""
        frame = _window(SEARCH_EYE_DISTANCE, 0.75, 0.375, 1.375)
        roomy = _window(SEARCH_EYE_DISTANCE, 0.75 + reach, 0.375 + reach, 1.375 + reach)
        around, turned = _detail(image, guess, roomy), np.empty(roomy.shape, np.float32)
        pivot, found = complex(roomy.width / 2, roomy.height / 2), []
        for pose in SEARCH_POSES:
            _read_along(around, pose, pivot * (1 - pose), turned)
            correlation, corner = _best_shift(self.whole, turned)
            found.append((correlation, pose, pivot * (1 - pose) + pose * corner))
        found.sort(key=lambda match: -match[0])
        return [
            _carry(_carry(frame.eyes, step, origin), *_placement(guess, roomy)) for _, step, origin in found
        ]

    def search(self, image: np.ndarray, guess: np.ndarray, reach: float = 1.0) -> np.ndarray:
        """Roughly where the pupils are in `image`, up to `reach` eye distances from `guess`."""
        return self._candidates(image, guess, reach)[0]

    def find(self, image: np.ndarray, guesses: list[np.ndarray], reach: float) -> tuple[np.ndarray, float]:
        """Search and then follow, trying further candidates and guesses while the match is in doubt."""
        tried = []
        for guess in guesses:
            likeliest, *others = self._candidates(image, guess, reach)
            for start in (likeliest, guess, *others):
                tried.append(self.follow(image, start))
                if tried[-1][1] > SURE_MATCH:
                    return tried[-1]
        return max(tried, key=lambda found: found[1])

    def follow(self, image: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, float]:
        """Exactly where the pupils are in `image`, from a close guess, and how well the faces match."""
        matches = []
        for frame, template, stable in self.levels:
            margin = frame.eye_distance / 4
            roomy = _window(int(frame.eye_distance), 13 / 12, 0.75, 0.92)
            start = margin * (1 + 1j)
            step, origin, match = _refine(template, stable, _detail(image, guess, roomy), 1 + 0j, start)
            guess = _carry(_carry(frame.eyes, step, origin), *_placement(guess, roomy))
            matches.append(match)
        # The band across the eyes alone is too easily matched, so the coarse level has its say.
        return guess, (matches[0] + matches[-1]) / 2


def _carry(points: np.ndarray, step: complex, origin: complex) -> np.ndarray:
    moved = origin + step * (points[:, 0] + 1j * points[:, 1])
    return np.stack([moved.real, moved.imag], axis=1)


def remove_head_motion(reference: Array, moving: Array, *, workers: int | None = None) -> xr.DataArray:
    """Shift, turn and scale the aligned face `moving` so that its upper face lies on that of `reference`.

    What then differs between the two is the expression. Leading dimensions broadcast. The chapter "Faces,
    alignment and episodes" shows why this matters.

    Examples
    --------
    >>> cohort = si.datasets.simulate_smiles(n_people=2, n_episodes=4)
    >>> si.remove_head_motion(cohort.neutral, cohort.apex).shape
    (4, 128, 128)
    """
    reference, moving = as_pair(reference, moving)
    frame = Frame.of(reference)

    def steady(still: np.ndarray, moved: np.ndarray) -> np.ndarray:
        eyes, _ = UpperFace(still, frame.eyes).find(moved, [frame.eyes], reach=0.5)
        return resample(moved, eyes, frame)

    return over_pairs(steady, reference, moving, workers, IMAGE_DIMS)
