"""What a free-form deformation minimises, with its analytic gradient. Lengths are in eye distances."""

from typing import NamedTuple

import numpy as np

from ..sampling import kernel
from .bsplines import Taps, interpolate, project
from .pyramid import gradient

ZERO, ONE = np.float32(0), np.float32(1)


class Level(NamedTuple):
    """One level's problem."""

    reference: np.ndarray
    cells: np.ndarray  # of the moving image, from `bilinear_cells`
    seen: np.ndarray  # 1 at the pixels that count, else 0
    across: Taps
    down: Taps
    scale: tuple[float, float]  # this level's pixels in an eye distance, along x and y
    spacing: float
    bending: float
    barrier: float
    squeeze: float


@kernel
def bilinear_cells(image: np.ndarray) -> np.ndarray:
    """Each pixel's value, two slopes and twist, packed in 16 bytes so that one read fetches all four."""
    height, width = image.shape
    cells = np.zeros((height, 4 * width), np.float32)
    for y in range(height):
        upper, lower, row = image[y], image[min(y + 1, height - 1)], cells[y]
        for x in range(width - 1):
            slope = upper[x + 1] - upper[x]
            row[4 * x], row[4 * x + 1] = upper[x], slope
            row[4 * x + 2], row[4 * x + 3] = lower[x] - upper[x], lower[x + 1] - lower[x] - slope
        row[-4], row[-2] = upper[-1], lower[-1] - upper[-1]
    return cells.ravel().view(np.complex128)


@kernel
def _mismatch(field: np.ndarray, level: Level) -> float:
    """Integrate the squared difference after warping, and overwrite `field` with the derivative by it."""
    reference, cells, seen = level.reference, level.cells, level.seen
    height, width = reference.shape
    scale_x, scale_y = np.float32(level.scale[0]), np.float32(level.scale[1])
    last_x, last_y, total = np.float32(width - 1), np.float32(height - 1), 0.0
    gain_x, gain_y = np.float32(2) / scale_y, np.float32(2) / scale_x
    places, fetched = np.empty(width, np.uint32), np.empty(width, np.complex128)
    cell = fetched.view(np.float32)
    for row in range(height):
        u, v, target, counts, squares = field[row, 0], field[row, 1], reference[row], seen[row], ZERO
        # Three loops, because the scattered reads of the second would keep the others from using SIMD.
        for i in range(width):
            x, y = min(np.float32(i) + scale_x * u[i], last_x), min(np.float32(row) + scale_y * v[i], last_y)
            left, top = np.int32(max(x, ZERO)), np.int32(max(y, ZERO))
            places[i], u[i], v[i] = top * width + left, x - np.float32(left), y - np.float32(top)
        for i in range(width):
            fetched[i] = cells[places[i]]
        for i in range(width):
            a, b = max(u[i], ZERO), max(v[i], ZERO)
            slope_x, slope_y = cell[4 * i + 1] + b * cell[4 * i + 3], cell[4 * i + 2] + a * cell[4 * i + 3]
            error = counts[i] * (cell[4 * i] + a * cell[4 * i + 1] + b * slope_y - target[i])
            squares += error * error
            u[i] = gain_x * error * slope_x * np.float32(u[i] >= ZERO)
            v[i] = gain_y * error * slope_y * np.float32(v[i] >= ZERO)
        total += squares
    return total / (scale_x * scale_y)


@kernel
def _bending(lattice: np.ndarray, weight: float, slope: np.ndarray) -> float:
    """Sum the lattice's squared second differences, and add their derivative to `slope`."""
    columns, length = len(lattice), 2 * lattice.shape[1]
    p, out, total = lattice.reshape(columns, length), slope.reshape(columns, length), ZERO
    # Zeros surround each kind of difference, so that one stencil gathers them at the borders too.
    xx, yy, xy = np.zeros((3, columns + 2, length + 4), np.float32)
    for i in range(columns):
        for j in range(length - 4):
            yy[i, j + 4] = p[i, j] - p[i, j + 2] - p[i, j + 2] + p[i, j + 4]
        for j in range(length - 2 if i > 0 else 0):
            xy[i, j + 2] = p[i, j + 2] - p[i, j] - p[i - 1, j + 2] + p[i - 1, j]
        for j in range(length if i > 1 else 0):
            xx[i, j] = p[i, j] - p[i - 1, j] - p[i - 1, j] + p[i - 2, j]
    two, gain = np.float32(2), np.float32(2 * weight)
    for i in range(columns):
        for j in range(length):
            pull = xx[i, j] + xx[i + 2, j] + yy[i, j] + yy[i, j + 4] - two * (xx[i + 1, j] + yy[i, j + 2])
            out[i, j] += gain * (pull + two * (xy[i, j] - xy[i, j + 2] - xy[i + 1, j] + xy[i + 1, j + 2]))
            total += xx[i, j] * xx[i, j] + yy[i, j + 4] * yy[i, j + 4] + two * xy[i, j + 2] * xy[i, j + 2]
    return weight * total


@kernel
def _crushing(lattice: np.ndarray, spacing: float, weight: float, slope: np.ndarray, SQUEEZE: float) -> float:
    """Penalise each corner of a lattice cell that keeps less than `SQUEEZE` of its area; add to `slope`."""
    p, d, total = lattice, np.float32(spacing), 0.0
    least = np.float32(SQUEEZE) * d * d
    for i in range(len(p) - 1):
        for j in range(p.shape[1] - 1):
            for corner in range(4):
                m, n = i + corner // 2, j + corner % 2
                ax, ay = d + p[i + 1, n, 0] - p[i, n, 0], p[i + 1, n, 1] - p[i, n, 1]
                bx, by = p[m, j + 1, 0] - p[m, j, 0], d + p[m, j + 1, 1] - p[m, j, 1]
                lack = least - (ax * by - ay * bx)
                if lack > 0:
                    total += weight * lack * lack
                    push = 2 * weight * lack
                    for k, (along, down) in enumerate(((by, -ay), (-bx, ax))):
                        slope[i, n, k] += push * along
                        slope[i + 1, n, k] -= push * along
                        slope[m, j, k] += push * down
                        slope[m, j + 1, k] -= push * down
    return total


@kernel
def cost(lattice: np.ndarray, level: Level) -> tuple[float, np.ndarray]:
    """Squared difference plus bending energy plus the barrier against folds, and the gradient of that sum."""
    field = interpolate(lattice, level.across, level.down)
    total = _mismatch(field, level)
    slope = project(field, level.across, level.down, len(lattice), lattice.shape[1])
    total += _bending(lattice, level.bending / level.spacing**2, slope)
    return total + _crushing(lattice, level.spacing, level.barrier / level.spacing**2, slope, level.squeeze), slope


@kernel
def compliance(level: Level, columns: int, rows: int, c1: float, c2: float) -> np.ndarray:
    """Roughly how far a unit force moves each control point: the xx, xy and yy of an inverse 2×2 Hessian."""
    along_x, along_y = gradient(level.reference)
    height, width = along_x.shape
    products = np.empty((height, 3, width), np.float32)
    for y in range(height):
        for x in range(width):
            a, b = along_x[y, x], along_y[y, x]
            products[y, 0, x], products[y, 1, x], products[y, 2, x] = a * a, a * b, b * b
    blocks = project(products, level.across, level.down, columns, rows).reshape(-1, 3)
    floor = c1 * level.bending / level.spacing**2 + c2
    for i in range(len(blocks)):
        xx, xy, yy = blocks[i, 0] + floor, blocks[i, 1], blocks[i, 2] + floor
        determinant = xx * yy - xy * xy
        blocks[i, 0], blocks[i, 1], blocks[i, 2] = yy / determinant, -xy / determinant, xx / determinant
    return blocks
