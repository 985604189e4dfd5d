"""Filtering and resizing float32 `(y, x)` arrays, for solvers that work coarse to fine.

Borders repeat. Inner loops run along slices from index zero, which is the form that compiles to SIMD.
"""

import math

import numpy as np

from ..sampling import kernel


@kernel
def _row(image: np.ndarray, y: int, height: int) -> np.ndarray:
    return image[min(max(y, 0), height - 1)]


@kernel
def _repeat_ends(line: np.ndarray, reach: int) -> None:
    for x in range(reach):
        line[x], line[line.size - 1 - x] = line[reach], line[line.size - 1 - reach]


@kernel
def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Smooth with a Gaussian of `sigma` > 0 pixels, cut off at three times that."""
    height, width = image.shape
    reach = int(3 * sigma + 0.5)
    taps, total = np.empty(2 * reach + 1, np.float32), np.float32(0)
    for tap in range(taps.size):
        taps[tap] = math.exp(-0.5 * ((tap - reach) / sigma) ** 2)
        total += taps[tap]
    out, line = np.empty((height, width), np.float32), np.empty(width + 2 * reach, np.float32)
    inside = line[reach:]
    for y in range(height):
        for x in range(width):
            inside[x] = out[y, x] = 0
        for tap in range(taps.size):
            weight, row = taps[tap] / total, _row(image, y + tap - reach, height)
            for x in range(width):
                inside[x] += weight * row[x]
        _repeat_ends(line, reach)
        for tap in range(taps.size):
            weight, row = taps[tap] / total, line[tap:]
            for x in range(width):
                out[y, x] += weight * row[x]
    return out


@kernel
def gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives along x and along y, by five-point differences."""
    height, width = image.shape
    along_x, along_y = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    line, near, far = np.empty(width + 4, np.float32), np.float32(8 / 12), np.float32(1 / 12)
    for y in range(height):
        a, b = _row(image, y - 2, height), _row(image, y - 1, height)
        d, e = _row(image, y + 1, height), _row(image, y + 2, height)
        for x in range(width):
            along_y[y, x], line[x + 2] = near * (d[x] - b[x]) - far * (e[x] - a[x]), image[y, x]
        _repeat_ends(line, 2)
        for x in range(width):
            along_x[y, x] = near * (line[x + 3] - line[x + 1]) - far * (line[x + 4] - line[x])
    return along_x, along_y


@kernel
def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resample bilinearly to `height` × `width`. The two pictures share their outer edges."""
    rows, columns = image.shape
    out, line = np.empty((height, width), np.float32), np.empty(columns + 1, np.float32)
    step = np.float32(columns / width)
    start = np.float32(0.5 * step - 0.5)
    for y in range(height):
        at = max((y + 0.5) * rows / height - 0.5, 0.0)
        upper, lower, part = image[int(at)], image[min(int(at) + 1, rows - 1)], np.float32(at - int(at))
        for x in range(columns):
            line[x] = upper[x] + part * (lower[x] - upper[x])
        line[columns] = line[columns - 1]
        for x in range(width):
            place = max(start + step * np.float32(x), np.float32(0))
            left = np.uint32(place)
            out[y, x] = line[left] + (place - np.float32(left)) * (line[left + np.uint32(1)] - line[left])
    return out


@kernel
def shrink(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize to fewer pixels, first blurring away the detail that they cannot hold."""
    ratio = max(image.shape[0] / height, image.shape[1] / width)
    return resize(blur(image, 0.7 * math.sqrt(max(ratio * ratio - 1, 1e-6))), height, width)


@kernel
def _middle(a: np.float32, b: np.float32, c: np.float32, d: np.float32, e: np.float32) -> np.float32:
    """The median of five, without branches: drop the extremes of four, then take the middle of three."""
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return max(min(low, high), min(max(low, high), e))


@kernel
def median_into(image: np.ndarray, out: np.ndarray) -> None:
    """Take medians of five down the columns, then along the rows. Only `out`'s extent of `image` is read."""
    height, width = out.shape
    line = np.empty(width + 4, np.float32)
    for y in range(height):
        a, b = _row(image, y - 2, height), _row(image, y - 1, height)
        d, e = _row(image, y + 1, height), _row(image, y + 2, height)
        for x in range(width):
            line[x + 2] = _middle(a[x], b[x], image[y, x], d[x], e[x])
        _repeat_ends(line, 2)
        for x in range(width):
            out[y, x] = _middle(line[x], line[x + 1], line[x + 2], line[x + 3], line[x + 4])
