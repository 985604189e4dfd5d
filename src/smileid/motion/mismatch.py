"""The squared difference between a reference and a deformed image, with its analytic derivatives.

Grey levels are read as a cubic B-spline too. Bilinear reading blurs most midway between pixels, and a solver
mistakes that for motion.
"""

import numpy as np

from ..sampling import kernel
from .bsplines import HALF, ONE, ZERO


@kernel
def pad(image: np.ndarray) -> np.ndarray:
    """Repeat the border once before and twice after, so that every pixel has its 4×4 neighbours."""
    height, width = image.shape
    out = np.empty((height + 3, width + 3), np.float32)
    for y in range(height + 3):
        row = image[min(max(y - 1, 0), height - 1)]
        for x in range(width):
            out[y, x + 1] = row[x]
        out[y, 0], out[y, width + 1], out[y, width + 2] = row[0], row[width - 1], row[width - 1]
    return out


@kernel
def _value_and_slope(
    p: np.float32, q: np.float32, r: np.float32, s: np.float32, part: np.float32
) -> tuple[np.float32, np.float32]:
    """The cubic B-spline of four values and its derivative, a `part` of the way from `q` to `r`."""
    a = min(max(part, ZERO), ONE)
    square, cube = HALF * (p + r) - q, np.float32(1 / 6) * (s - p) + HALF * (q - r)
    inner = square + a * cube
    outer = HALF * (r - p) + a * inner
    slope = outer + a * (inner + a * cube)
    return q + np.float32(1 / 3) * square + a * outer, slope if a == part else ZERO


@kernel
def mismatch(
    field: np.ndarray,
    reference: np.ndarray,
    padded: np.ndarray,
    seen: np.ndarray,
    scale: tuple[float, float],
    pool: int,
) -> tuple[float, np.ndarray]:
    """Integrate the squared difference over the `seen` pixels, and overwrite `field` with half its gradient.

    `field` is in eye distances, which hold `scale` pixels along x and y. `padded` is `pad(moving)`. Also
    returns half the Gauss–Newton Hessian, as sums of xx, xy and yy over squares of `pool` pixels a side.
    """
    (height, width), pixels, total = reference.shape, padded.ravel(), 0.0
    scale_x, scale_y, side = (
        np.float32(scale[0]),
        np.float32(scale[1]),
        np.float32((scale[0] * scale[1]) ** -0.5),
    )
    last_x, last_y, stride = np.float32(width - 1), np.float32(height - 1), np.int32(width + 3)
    last = np.uint32((height - 1) * stride + width - 1)
    tensors = np.zeros((-(-height // pool), 3, -(-width // pool)), np.float32)
    places, near = np.empty(width, np.uint32), np.empty((16, width), np.float32)
    sums = np.zeros((3, width + pool), np.float32)
    # Many short loops, since one scattered read or too many arrays keep a whole loop from using SIMD.
    for row in range(height):
        u, v, squares = field[row, 0], field[row, 1], ZERO
        for i in range(width):
            x, y = np.float32(i) + scale_x * u[i], np.float32(row) + scale_y * v[i]
            left, top = np.int32(min(max(x, ZERO), last_x)), np.int32(min(max(y, ZERO), last_y))
            places[i] = min(np.uint32(top * stride + left), last)
            u[i], v[i] = x - np.float32(left), y - np.float32(top)
        for k in range(4):
            p, q, r, s, line = (
                near[4 * k],
                near[4 * k + 1],
                near[4 * k + 2],
                near[4 * k + 3],
                pixels[k * stride :],
            )
            for i in range(width):
                at = np.int64(places[i])
                p[i], q[i], r[i], s[i] = line[at], line[at + 1], line[at + 2], line[at + 3]
            for i in range(width):
                p[i], q[i] = _value_and_slope(p[i], q[i], r[i], s[i], u[i])
        error, along_x, along_y = near[2], near[3], near[6]
        for i in range(width):
            error[i], along_y[i] = _value_and_slope(near[0, i], near[4, i], near[8, i], near[12, i], v[i])
        for i in range(width):
            along_x[i] = _value_and_slope(near[1, i], near[5, i], near[9, i], near[13, i], v[i])[0]
        for i in range(width):
            weight = side * seen[row, i]
            error[i] = weight * (error[i] - reference[row, i])
            along_x[i], along_y[i] = weight * scale_x * along_x[i], weight * scale_y * along_y[i]
        for i in range(width):
            u[i], v[i], squares = error[i] * along_x[i], error[i] * along_y[i], squares + error[i] * error[i]
        total += float(squares)
        for k, (first, second) in enumerate(((along_x, along_x), (along_x, along_y), (along_y, along_y))):
            for i in range(width):
                sums[k, i] = first[i] * second[i] + (sums[k, i] if row % pool else ZERO)
            if (row + 1) % pool == 0 or row == height - 1:
                out = tensors[row // pool, k]
                for offset in range(pool):
                    for i in range(out.size):
                        out[i] += sums[k, np.uint32(i * pool + offset)]
    return total, tensors
