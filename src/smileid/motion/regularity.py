"""What keeps a lattice smooth and unfolded: bending energy, a barrier, and a final guarantee."""

import numpy as np

from ..sampling import kernel
from .bsplines import ZERO, Grid, interpolate, project

SQUEEZED = 0.25  # the share of its area below which a corner of a lattice cell pushes back
LEAST_AREA = 0.02  # the share that every pixel keeps: far enough from zero that rounding cannot fold it
LOCAL_REPAIRS = 100


@kernel
def bending_energy(lattice: np.ndarray, weight: float, slope: np.ndarray) -> float:
    """Sum the lattice's squared second differences, and add half their gradient to `slope`."""
    columns, length = len(lattice), 2 * lattice.shape[1]
    p, out, total, two = lattice.reshape(columns, -1), slope.reshape(columns, -1), ZERO, np.float32(2)
    # Zeros surround each kind of difference, so that one stencil gathers them at the borders too.
    differences = np.zeros((3, columns + 2, length + 4), np.float32)
    xx, yy, xy = differences[0], differences[1], differences[2]
    for i in range(columns):
        for j in range(length - 4):
            yy[i, j + 4] = p[i, j] - two * p[i, j + 2] + p[i, j + 4]
        for j in range(length - 2 if i > 0 else 0):
            xy[i, j + 2] = p[i, j + 2] - p[i, j] - p[i - 1, j + 2] + p[i - 1, j]
        for j in range(length if i > 1 else 0):
            xx[i, j] = p[i, j] - two * p[i - 1, j] + p[i - 2, j]
    for i in range(columns):
        for j in range(length):
            pull = xx[i, j] + xx[i + 2, j] + yy[i, j] + yy[i, j + 4] - two * (xx[i + 1, j] + yy[i, j + 2])
            twist = xy[i, j] - xy[i, j + 2] - xy[i + 1, j] + xy[i + 1, j + 2]
            out[i, j] += np.float32(weight) * (pull + two * twist)
            total += xx[i, j] * xx[i, j] + yy[i, j + 4] * yy[i, j + 4] + two * xy[i, j + 2] * xy[i, j + 2]
    return weight * float(total)


@kernel
def _area(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@kernel
def fold_barrier(lattice: np.ndarray, spacing: float, weight: float, slope: np.ndarray) -> float:
    """Sum the squared shortfall in area of the cells' corners, and add half its gradient to `slope`."""
    p, out, total = lattice.view(np.complex64), slope.view(np.complex64), 0.0
    right, below, least = np.complex64(spacing), np.complex64(1j * spacing), np.float32(SQUEEZED * spacing**2)
    for i in range(len(p) - 1):
        for j in range(p.shape[1] - 1):
            for m, n in ((i, j), (i + 1, j), (i, j + 1), (i + 1, j + 1)):
                across, down = right + p[i + 1, n, 0] - p[i, n, 0], below + p[m, j + 1, 0] - p[m, j, 0]
                lack = least - _area(across, down)
                if lack > 0:
                    total += weight * float(lack * lack)
                    out[i + 1, n, 0] += 1j * weight * lack * down
                    out[i, n, 0] -= 1j * weight * lack * down
                    out[m, j + 1, 0] -= 1j * weight * lack * across
                    out[m, j, 0] += 1j * weight * lack * across
    return total


@kernel
def _crushed(field: np.ndarray, eye_distance: float) -> tuple[np.ndarray, int]:
    """Mark and count the squares of four pixels in which some corner keeps less than `LEAST_AREA`.

    The corners are the four one-sided Jacobians, and a central one is the mean of four corners.
    """
    height, _, width = field.shape
    marks, count, pixel = np.zeros((height, 1, width), np.float32), 0, np.float32(1 / eye_distance)
    for y in range(height - 1):
        u, v, next_u, next_v = field[y, 0], field[y, 1], field[y + 1, 0], field[y + 1, 1]
        for x in range(width - 1):
            top = complex(pixel + u[x + 1] - u[x], v[x + 1] - v[x])
            bottom = complex(pixel + next_u[x + 1] - next_u[x], next_v[x + 1] - next_v[x])
            left = complex(next_u[x] - u[x], pixel + next_v[x] - v[x])
            right = complex(next_u[x + 1] - u[x + 1], pixel + next_v[x + 1] - v[x + 1])
            area = min(_area(top, left), _area(top, right), _area(bottom, left), _area(bottom, right))
            marks[y, 0, x] = crushed = area < np.float32(LEAST_AREA) * pixel * pixel
            count += int(crushed)
    return marks, count


@kernel
def unfold(lattice: np.ndarray, grid: Grid, eye_distance: float) -> np.ndarray:
    """Change a finite `lattice` in place until its field folds at no pixel, and return that field.

    Control points near a fold move toward their neighbours' mean, in a patch that slowly widens. Should that
    not be enough, the whole lattice shrinks toward zero, which has no fold, so the loop always ends.
    """
    (columns, rows, _), repairs = lattice.shape, 0
    loose = np.zeros((columns, rows), np.float32)
    while True:
        field = interpolate(lattice, grid)
        marks, count = _crushed(field, eye_distance)
        if count == 0:
            return field
        blame, p, repairs = project(marks, grid, lattice), lattice, repairs + 1
        for i, j in np.ndindex(columns, rows):
            left, right, up, down = (
                max(i - 1, 0),
                min(i + 1, columns - 1),
                max(j - 1, 0),
                min(j + 1, rows - 1),
            )
            spreading = (loose[left, j] + loose[right, j] + loose[i, up] + loose[i, down]) / 4
            share = loose[i, j] = min(max(loose[i, j], spreading) + 0.1 * (blame[i, j, 0] > 0), 1.0)
            for k in range(2):
                mean = (p[left, j, k] + p[right, j, k] + p[i, up, k] + p[i, down, k]) / 4
                p[i, j, k] = (p[i, j, k] + share * (mean - p[i, j, k])) * (
                    1.0 if repairs <= LOCAL_REPAIRS else 0.9
                )
