"""Making a free-form deformation blind to contrast and exposure, and wary of noise."""

import math

import numpy as np

from ..sampling import kernel

SAME_EXPOSURE = 0.1  # the change in mean and spread, in spreads, that an expression can make by itself


@kernel
def moments(image: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The weighted mean and standard deviation."""
    values, counts = image.ravel(), weights.ravel()
    origin, count, total, squares = np.float64(values[values.size // 2]), 1e-30, 0.0, 0.0
    for i in range(values.size):
        value = values[i] - origin
        count, total, squares = (
            count + counts[i],
            total + counts[i] * value,
            squares + counts[i] * value * value,
        )
    return origin + total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0.0))


@kernel
def rescaled(image: np.ndarray, centre: float, spread: float) -> np.ndarray:
    """(image − centre) / spread, bounded so that no product of grey levels overflows."""
    out, gain = np.empty(image.shape, np.float32), 1 / max(spread, 1e-200)
    for y in range(len(image)):
        for x in range(image.shape[1]):
            out[y, x] = min(max((image[y, x] - centre) * gain, -1e6), 1e6)
    return out


@kernel
def exposure(reference: np.ndarray, warped: np.ndarray, seen: np.ndarray) -> tuple[float, float]:
    """The centre and spread by which to rescale the moving image so that it is lit like the reference.

    A small difference is left alone, since correcting one that motion made would add false motion.
    """
    (mean, spread), (other_mean, other_spread) = moments(reference, seen), moments(warped, seen)
    if min(spread, other_spread) == 0:
        return 0.0, 1.0
    gain = other_spread / spread
    trust = min(max(math.hypot(gain - 1, (other_mean - mean) / spread) / SAME_EXPOSURE - 1, 0.0), 1.0)
    return trust * (other_mean - gain * mean), 1 - trust + trust * gain


@kernel
def noise_level(image: np.ndarray) -> float:
    """The standard deviation of white noise, from the finest detail. Square roots discount edges."""
    (height, width), total, two = image.shape, 0.0, np.float32(2)
    for y in range(height - 2):
        a, b, c, roots = image[y], image[y + 1], image[y + 2], np.float32(0)
        for x in range(width - 2):
            sides = a[x] + a[x + 2] + c[x] + c[x + 2] - two * (b[x] + b[x + 2])
            roots += np.sqrt(abs(sides - two * (a[x + 1] + c[x + 1] - two * b[x + 1])))
        total += float(roots)
    return (
        total / ((height - 2) * (width - 2)) / 0.822
    ) ** 2 / 6  # the filter's gain is 6, and E√|z| = 0.822
