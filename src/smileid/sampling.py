"""Reading an image between its pixels: the one interpolation that warps, FFD and flow share."""

import numpy as np
from numba import njit

# Cached so that a new process starts at once; without the GIL so that threads can share a batch.
# Inlined, or a caller would run whichever compiled copy of a kernel was loaded first, and round differently.
kernel = njit(cache=True, nogil=True, fastmath=True, forceinline=True, error_model="numpy")


@kernel
def warp_into(image: np.ndarray, u: np.ndarray, v: np.ndarray, out: np.ndarray) -> None:
    """Set out[y, x] to the bilinear value of image at (x + u, y + v), repeating the border."""
    height, width = image.shape
    last_x, last_y, zero = np.float32(width - 1), np.float32(height - 1), np.float32(0)
    pixels, columns = image.ravel(), out.shape[1]
    places, parts = np.empty((3, columns), np.uint32), np.empty((2, columns), np.float32)
    for row in range(out.shape[0]):
        # Scattered reads stop a loop from compiling to SIMD, so the arithmetic of where to read stands apart.
        for column in range(columns):
            x = min(max(np.float32(column) + u[row, column], zero), last_x)
            y = min(max(np.float32(row) + v[row, column], zero), last_y)
            left, top = np.int32(x), np.int32(y)
            places[0, column] = top * width + left
            places[1, column], places[2, column] = x < last_x, width * (y < last_y)
            parts[0, column], parts[1, column] = x - np.float32(left), y - np.float32(top)
        for column in range(columns):
            at, right, down, a = places[0, column], places[1, column], places[2, column], parts[0, column]
            upper = pixels[at] + a * (pixels[at + right] - pixels[at])
            lower = pixels[at + down] + a * (pixels[at + down + right] - pixels[at + down])
            out[row, column] = upper + parts[1, column] * (lower - upper)
