"""The guarantee that a free-form deformation does not fold."""

import numpy as np

from ..sampling import kernel
from .bsplines import Taps, interpolate, project

LEAST_AREA = np.float32(0.02)
LOCAL_REPAIRS = 30


@kernel
def _crushed(field: np.ndarray, eye_distance: float) -> tuple[np.ndarray, int]:
    """Mark and count the squares of four pixels in which some corner keeps less than `LEAST_AREA`.

    The corners are the four one-sided Jacobians, and the central one is a mean of such corners.
    """
    height, _, width = field.shape
    marks, count, pixel = np.zeros((height, 1, width), np.float32), 0, np.float32(1 / eye_distance)
    for y in range(height - 1):
        u, v, u_below, v_below = field[y, 0], field[y, 1], field[y + 1, 0], field[y + 1, 1]
        for x in range(width - 1):
            top = pixel + u[x + 1] - u[x], v[x + 1] - v[x]
            bottom = pixel + u_below[x + 1] - u_below[x], v_below[x + 1] - v_below[x]
            left = u_below[x] - u[x], pixel + v_below[x] - v[x]
            right = u_below[x + 1] - u[x + 1], pixel + v_below[x + 1] - v[x + 1]
            area = min(
                min(top[0] * left[1] - top[1] * left[0], top[0] * right[1] - top[1] * right[0]),
                min(bottom[0] * left[1] - bottom[1] * left[0], bottom[0] * right[1] - bottom[1] * right[0]),
            )
            marks[y, 0, x] = area < LEAST_AREA * pixel * pixel
            count += area < LEAST_AREA * pixel * pixel
    return marks, count


@kernel
def unfold(lattice: np.ndarray, across: Taps, down: Taps, eye_distance: float) -> np.ndarray:
    """Change `lattice` in place until its field folds at no pixel, and return that field.

    Control points near a fold move toward their neighbours' mean. Should that not be enough, the whole
    lattice shrinks toward zero, which has no fold, so the loop always ends.
    """
    columns, rows, _ = lattice.shape
    repairs = 0
    while True:
        field = interpolate(lattice, across, down)
        marks, count = _crushed(field, eye_distance)
        if count == 0:
            return field
        blame, p = project(marks, across, down, columns, rows), lattice.copy()
        repairs += 1
        for i in range(columns):
            for j in range(rows):
                for k in range(2):
                    around = p[max(i - 1, 0), j, k] + p[min(i + 1, columns - 1), j, k]
                    around += p[i, max(j - 1, 0), k] + p[i, min(j + 1, rows - 1), k]
                    lattice[i, j, k] += min(0.1 * repairs, 0.5) * (blame[i, j, 0] > 0) * (around / 4 - p[i, j, k])
                    lattice[i, j, k] *= 1.0 if repairs <= LOCAL_REPAIRS else 0.9
