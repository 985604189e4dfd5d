"""Reading an image between its pixels: the one interpolation that warps, FFD and flow share."""

import numpy as np
from numba import njit

# Cached so that a new process starts at once; without the GIL so that threads can share a batch.
kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@kernel
def warp_into(image: np.ndarray, u: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """Set out[y, x] to the bilinear value of image at (x + u, y + v), repeating the border."""
    height, width = image.shape
    last_x, last_y, zero = np.float32(width - 1), np.float32(height - 1), np.float32(0)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            x = min(max(np.float32(column) + u[row, column], zero), last_x)
            y = min(max(np.float32(row) + v[row, column], zero), last_y)
            left, top = int(x), int(y)
            right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
            a, b = x - np.float32(left), y - np.float32(top)
            upper = image[top, left] + a * (image[top, right] - image[top, left])
            lower = image[bottom, left] + a * (image[bottom, right] - image[bottom, left])
            out[row, column] = upper + b * (lower - upper)
