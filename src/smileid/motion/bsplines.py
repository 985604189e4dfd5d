"""Cubic B-spline lattices. The chapter "B-splines and free-form deformation" explains them.

A lattice is a float32 array `(column, row, channel)` and a dense picture is `(y, channel, x)`. In that order
both passes of a separable product add whole rows of memory, which compiles to SIMD.
"""

import math

import numpy as np

from ..sampling import kernel

# For each output, the four control points that it reads and their weights.
Taps = tuple[np.ndarray, np.ndarray]
# A lattice along one axis: the numbers of its first and last points, counted from the anchor.
Span = tuple[int, int]


@kernel
def basis(a: float) -> tuple[float, float, float, float]:
    """The weights of four neighbouring control points, a fraction `a` of the way from the second to the third."""
    b = 1 - a
    return b * b * b / 6, (3 * a * a * (a - 2) + 4) / 6, (3 * b * b * (b - 2) + 4) / 6, a * a * a / 6


@kernel
def spline_taps(start: float, step: float, count: int, span: Span, halving: bool) -> Taps:
    """Taps at `count` even places, measured in spacings from the anchor. The end points repeat outward.

    With `halving`, the places are those of a lattice twice as dense, which then draws the very same spline.
    """
    points, weights = np.empty((count, 4), np.int64), np.empty((count, 4), np.float32)
    for i in range(count):
        cell = math.floor(start + step * i)
        part = start + step * i - cell
        shares = basis(part)
        if halving:
            shares = (0.0, 0.5, 0.5, 0.0) if part else (0.125, 0.75, 0.125, 0.0)
        for k in range(4):
            points[i, k], weights[i, k] = min(max(cell + k - 1, span[0]), span[1]) - span[0], shares[k]
    return points, weights


@kernel
def _spread(values: np.ndarray, taps: Taps) -> np.ndarray:
    points, weights = taps
    out = np.empty((len(points), values.shape[1]), np.float32)
    for i in range(len(points)):
        p, q, r, s = points[i, 0], points[i, 1], points[i, 2], points[i, 3]
        a, b, c, d = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
        for x in range(values.shape[1]):
            out[i, x] = a * values[p, x] + b * values[q, x] + c * values[r, x] + d * values[s, x]
    return out


@kernel
def _collect(values: np.ndarray, taps: Taps, count: int) -> np.ndarray:
    points, weights = taps
    out = np.zeros((count, values.shape[1]), np.float32)
    for i in range(len(points)):
        for k in range(4):
            point, weight = points[i, k], weights[i, k]
            for x in range(values.shape[1]):
                out[point, x] += weight * values[i, x]
    return out


@kernel
def transposed(values: np.ndarray) -> np.ndarray:
    """A contiguous transpose."""
    out = np.empty((values.shape[1], values.shape[0]), np.float32)
    for i in range(values.shape[1]):
        for j in range(values.shape[0]):
            out[i, j] = values[j, i]
    return out


@kernel
def interpolate(lattice: np.ndarray, across: Taps, down: Taps) -> np.ndarray:
    """The dense picture By Φ Bxᵀ."""
    columns, rows, channels = lattice.shape
    lines = transposed(_spread(lattice.reshape(columns, -1), across))
    return _spread(lines.reshape(rows, -1), down).reshape(len(down[0]), channels, -1)


@kernel
def project(dense: np.ndarray, across: Taps, down: Taps, columns: int, rows: int) -> np.ndarray:
    """The lattice Byᵀ D Bx: the adjoint of `interpolate`, which carries a gradient back to the control points."""
    lines = _collect(dense.reshape(len(dense), -1), down, rows).reshape(-1, dense.shape[2])
    return _collect(transposed(lines), across, columns).reshape(columns, rows, -1)


@kernel
def subdivide(lattice: np.ndarray, old: tuple[Span, Span], new: tuple[Span, Span]) -> np.ndarray:
    """The lattice of half the spacing, over the spans `new`, that draws the same field."""
    across = spline_taps(new[0][0] / 2, 0.5, new[0][1] - new[0][0] + 1, old[0], np.bool_(True))
    down = spline_taps(new[1][0] / 2, 0.5, new[1][1] - new[1][0] + 1, old[1], np.bool_(True))
    dense = interpolate(lattice, across, down)
    return transposed(dense.reshape(-1, dense.shape[2])).reshape(dense.shape[2], len(dense), -1)
