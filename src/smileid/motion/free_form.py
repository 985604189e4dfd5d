"""Free-form deformation, coarse to fine. The chapter "B-splines and free-form deformation" explains it."""

import math
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from ..fields import COMPONENTS, FIELD_DIMS, Array
from ..frames import Frame
from ..sampling import kernel, warp_into
from .bsplines import Span, Taps, interpolate, spline_taps, subdivide
from .descent import descend
from .folds import unfold
from .free_form_cost import Level, bilinear_cells
from .pairs import as_pair, field_between, measurable
from .pyramid import blur, shrink

POINTS = (35, 117, 425, 1617)
# bending, barrier, squeeze, c1, c2, tol, evals x4, px x4, blur, match, mask, bendmult x4
T = np.array([3e-4, 1.0, 0.25, 10, 0.01, 1e-4, 10, 15, 20, 20, 8, 8, 6, 1e9, 0, 1, 1, 1, 1, 1, 1.0])


class Plan(NamedTuple):
    """What `_solve` needs to know besides the images."""

    eye_distance: float
    eye_row: float
    levels: int
    bending: float
    published: bool


@kernel
def _spans(height: int, width: int, plan: Plan, depth: int) -> tuple[Span, Span]:
    """The columns and rows of control points that reach a pixel, within the 5×7 lattice grown to the picture."""
    per_eye = 2**depth
    side, top = width / 2 / plan.eye_distance, (plan.eye_row + 0.5) / plan.eye_distance
    half, above, below = [
        min(math.ceil(reach * per_eye) + 1, max(least, math.ceil(reach + 0.5)) * per_eye)
        for reach, least in ((side, 2), (top, 2), (height / plan.eye_distance - top, 4))
    ]
    return (-half, half), (-above, below)


@kernel
def _taps(shape: Span, sampled: Span, plan: Plan, depth: int) -> tuple[Taps, Taps]:
    """Taps across and down, for a picture of `shape` that is resampled to the shape `sampled`."""
    columns, rows = _spans(shape[0], shape[1], plan, depth)
    spacing, tall, wide = plan.eye_distance / 2**depth, shape[0] / sampled[0], shape[1] / sampled[1]
    no = np.bool_(False)
    return (
        spline_taps((wide - shape[1]) / 2 / spacing, wide / spacing, sampled[1], columns, no),
        spline_taps(((tall - 1) / 2 - plan.eye_row) / spacing, tall / spacing, sampled[0], rows, no),
    )


@kernel
def _in_pixels(dense: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
    height, _, width = dense.shape
    field = np.empty((2, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            field[0, y, x] = dense[y, 0, x] * np.float32(scale[0])
            field[1, y, x] = dense[y, 1, x] * np.float32(scale[1])
    return field


@kernel
def _standardised(image: np.ndarray, like: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Apply to `image` the gain and offset that give the `seen` pixels of `like` mean 0 and variance 1."""
    values, counts, pixels, out = like.ravel(), seen.ravel(), image.ravel(), np.empty(image.size, np.float32)
    count, total, squares = 1e-30, 0.0, 0.0
    for i in range(values.size):
        count, total = count + counts[i], total + counts[i] * values[i]
    for i in range(values.size):
        squares += counts[i] * (values[i] - total / count) ** 2
    gain = math.sqrt(count / squares) if squares > 0 else 0.0
    for i in range(pixels.size):
        out[i] = min(max((pixels[i] - total / count) * gain, -1e4), 1e4)
    return out.reshape(image.shape)


@kernel
def _level(reference: np.ndarray, moving: np.ndarray, lattice: np.ndarray, shape: Span, plan: Plan, depth: int, T: np.ndarray) -> Level:
    """Set one level's problem, judging from the motion so far what stays in view and how the light changed."""
    height, width = reference.shape
    across, down = _taps(shape, (height, width), plan, depth)
    scale = plan.eye_distance * width / shape[1], plan.eye_distance * height / shape[0]
    seen, warped = np.ones((height, width), np.float32), reference
    if not plan.published:
        field, warped = _in_pixels(interpolate(lattice, across, down), scale), np.empty_like(moving)
        warp_into(moving, field[0], field[1], warped)
        for y in range(height if T[16] else 0):
            for x in range(width):
                inside_x = abs(x + field[0, y, x] - (width - 1) / 2) < width / 2
                seen[y, x] = inside_x & (abs(y + field[1, y, x] - (height - 1) / 2) < height / 2)
    if not T[15]:
        warped = reference
    cells = bilinear_cells(_standardised(moving, warped, seen))
    bending, barrier = (0.0, 0.0) if plan.published else (T[0] * plan.bending * T[17 + depth], T[1])
    reference = _standardised(reference, reference, seen)
    return Level(reference, cells, seen, across, down, scale, 0.5**depth, bending, barrier, T[2])


@kernel
def _solve(reference: np.ndarray, moving: np.ndarray, plan: Plan, T: np.ndarray) -> tuple[np.ndarray, list[np.ndarray], list[list[float]]]:
    """The field `(2, y, x)`, and each level's lattice and cost history."""
    shape = height, width = reference.shape
    pyramid = [(reference, moving)]
    for depth in range(plan.levels - 1, -1, -1):
        size, (first, second) = T[10 + depth] * 2**depth / plan.eye_distance, pyramid[-1]
        rows, columns = max(round(height * size), 8), max(round(width * size), 8)
        if size < 1 and depth < plan.levels - 1:
            first, second = shrink(first, rows, columns), shrink(second, rows, columns)
        elif T[14]:
            first, second = blur(first, T[14]), blur(second, T[14])
        pyramid.append((first, second))
    spans = _spans(height, width, plan, np.int64(0))
    lattice = np.zeros((spans[0][1] - spans[0][0] + 1, spans[1][1] - spans[1][0] + 1, 2), np.float32)
    lattices, histories = [], []
    for depth in range(plan.levels):
        if depth:
            coarser, spans = spans, _spans(height, width, plan, depth)
            lattice = subdivide(lattice, coarser, spans)
        first, second = pyramid.pop()
        lattice, history = descend(lattice, _level(first, second, lattice, shape, plan, depth, T), int(T[6 + depth]), T[3], T[4], T[5])
        lattices.append(lattice)
        histories.append(history)
    across, down = _taps(shape, shape, plan, plan.levels - 1)
    dense = interpolate(lattice, across, down) if plan.published else unfold(lattice, across, down, plan.eye_distance)
    return _in_pixels(dense, (plan.eye_distance, plan.eye_distance)), lattices, histories


def _plan(reference: xr.DataArray, points: int, cost: str, bending: float) -> Plan:
    if points not in POINTS:
        raise ValueError(f"`points` must be one of {POINTS}, not {points!r}.")
    if cost not in ("guarded", "published"):
        raise ValueError(f"`cost` must be 'guarded' or 'published', not {cost!r}.")
    if not 0 <= bending <= 1e4:
        raise ValueError(f"`bending` must lie between 0 and 10,000, not {bending}.")
    frame = Frame.of(reference)
    # Control points closer than a pixel would add work and nothing else.
    eye_distance = max(frame.eye_distance, 8.0)
    return Plan(eye_distance, frame.eye_row, POINTS.index(points) + 1, float(bending), cost == "published")


def ffd(
    reference: Array,
    moving: Array,
    *,
    points: int = 1617,
    cost: Literal["guarded", "published"] = "guarded",
    bending: float = 1.0,
    workers: int | None = None,
) -> xr.DataArray:
    """Find a smooth field such that reference(x, y) ≈ moving(x + u, y + v)."""
    reference, moving = as_pair(reference, moving)
    plan = _plan(reference, points, cost, bending)
    field = field_between(lambda a, b: _solve(a, b, plan, T)[0], reference, moving, workers)
    return field.assign_attrs(method="ffd", points=points, cost=cost, bending=bending)
