"""Cubic B-spline lattices. The chapter "B-splines and free-form deformation" explains them.

A lattice is a float32 array `(column, row, channel)` and a dense picture is `(y, channel, x)`. In that order
both passes of a separable product add whole rows of memory, which compiles to SIMD.
"""

import math

import numpy as np

from ..sampling import kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
Taps = tuple[np.ndarray, np.ndarray]  # for each place on one axis, four control points and their weights
Grid = tuple[Taps, Taps]  # across and down
Span = tuple[int, int]  # the first and last control point on one axis, counted from the anchor


@kernel
def basis(a: float) -> tuple[float, float, float, float]:
    """The weights of four control points in a row, a fraction `a` of the way from the second to the third."""
    b = 1 - a
    return b * b * b / 6, (3 * a * a * (a - 2) + 4) / 6, (3 * b * b * (b - 2) + 4) / 6, a * a * a / 6


@kernel
def spline_taps(start: float, step: float, count: int, span: Span) -> Taps:
    """Taps at `count` even places, measured in spacings from the anchor. The end points repeat outward."""
    points, weights = np.empty((count, 4), np.int64), np.empty((count, 4), np.float32)
    for i in range(count):
        cell = math.floor(start + step * i)
        for k, weight in enumerate(basis(start + step * i - cell)):
            points[i, k], weights[i, k] = min(max(cell + k - 1, span[0]), span[1]) - span[0], weight
    return points, weights


@kernel
def halving_taps(old: Span, new: Span) -> Taps:
    """Taps that give the control points `new`, at half the spacing, of the very same spline."""
    points, weights = spline_taps(new[0] / 2, 0.5, new[1] - new[0] + 1, old)
    for i in range(len(points)):
        for k, eighths in enumerate((0, 4, 4, 0) if (new[0] + i) % 2 else (1, 6, 1, 0)):
            weights[i, k] = eighths / 8
    return points, weights


@kernel
def transposed(values: np.ndarray) -> np.ndarray:
    """A contiguous transpose."""
    out = np.empty((values.shape[1], values.shape[0]), np.float32)
    for i in range(values.shape[1]):
        for j in range(values.shape[0]):
            out[i, j] = values[j, i]
    return out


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
def interpolate(lattice: np.ndarray, grid: Grid) -> np.ndarray:
    """The dense picture By Φ Bxᵀ."""
    columns, rows, channels = lattice.shape
    lines = transposed(_spread(lattice.reshape(columns, -1), grid[0]))
    return _spread(lines.reshape(rows, -1), grid[1]).reshape(-1, channels, lines.shape[1])


@kernel
def project(dense: np.ndarray, grid: Grid, lattice: np.ndarray) -> np.ndarray:
    """Byᵀ D Bx, the adjoint of `interpolate`: it carries a gradient back to the points of `lattice`."""
    columns, rows, _ = lattice.shape
    lines = _collect(dense.reshape(len(dense), -1), grid[1], rows).reshape(-1, dense.shape[2])
    return _collect(transposed(lines), grid[0], columns).reshape(columns, rows, -1)
