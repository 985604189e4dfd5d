"""The face-anchored lattices of a free-form deformation, solved from the coarsest to the finest."""

import math
from typing import NamedTuple

import numpy as np

from ..sampling import kernel, warp_into
from .bsplines import Grid, Span, halving_taps, interpolate, spline_taps, transposed
from .descent import Level, descend
from .mismatch import pad
from .photometry import exposure, moments, noise_level, rescaled
from .pyramid import shrink
from .regularity import unfold

PIXELS_PER_SPACING = (10, 9, 6)  # at which the coarse levels see the pictures; the last sees every pixel
TRIALS, PUBLISHED_TRIALS = 4, 12  # steps tried at a level; the cost with no penalties settles more slowly
BARRIER = 0.5
# The bending weight grows from the least to the most with the square of noise over contrast.
LEAST_BENDING, BENDING_PER_NOISE, MOST_BENDING = 7e-5, 0.08, 1.5e-3
Shape = tuple[int, int]


class Plan(NamedTuple):
    """What `solve` needs to know besides the images."""

    eye_distance: float
    eye_row: float
    levels: int
    bending: float
    published: bool


@kernel
def spans(shape: Shape, plan: Plan, depth: int) -> tuple[tuple[Span, Span], tuple[Span, Span]]:
    """The columns and rows of control points that reach a pixel, then those of the whole lattice.

    That reaches two eye distances aside and above the eyes and four below, or more if the picture does.
    """

    def count(pixels: float, least: int) -> tuple[int, int]:
        reach = pixels / plan.eye_distance
        whole = max(least, math.ceil(reach + 0.5)) << depth
        return min(math.ceil(reach * (1 << depth)) + 1, whole), whole

    side, above, below = (
        count(shape[1] / 2, 2),
        count(plan.eye_row + 0.5, 2),
        count(shape[0] - plan.eye_row - 0.5, 4),
    )
    return ((-side[0], side[0]), (-above[0], below[0])), ((-side[1], side[1]), (-above[1], below[1]))


@kernel
def _grid(shape: Shape, sampled: Shape, pool: float, plan: Plan, depth: int) -> Grid:
    """Taps at the middles of squares `pool` pixels wide, in a picture of `shape` resized to `sampled`."""
    (columns, rows), spacing = spans(shape, plan, depth)[0], plan.eye_distance / (1 << depth)
    tall, wide = pool * shape[0] / sampled[0], pool * shape[1] / sampled[1]
    across, down = int((sampled[1] - 0.5) / pool) + 1, int((sampled[0] - 0.5) / pool) + 1
    return (
        spline_taps((wide - shape[1]) / 2 / spacing, wide / spacing, across, columns),
        spline_taps(((tall - 1) / 2 - plan.eye_row) / spacing, tall / spacing, down, rows),
    )


@kernel
def _in_pixels(dense: np.ndarray, scale: tuple[float, float]) -> np.ndarray:
    field = np.empty((2, len(dense), dense.shape[2]), np.float32)
    for k in range(2):
        for y in range(len(dense)):
            for x in range(dense.shape[2]):
                field[k, y, x] = dense[y, k, x] * np.float32(scale[k])
    return field


@kernel
def normalise(reference: np.ndarray, moving: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray, float]:
    """Both images in units of the face's own contrast, not the backdrop's; and the bending weight."""
    height, width = reference.shape
    face = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            across, down = (x - (width - 1) / 2) / plan.eye_distance, (y - plan.eye_row) / plan.eye_distance
            face[y, x] = 1.0 if (abs(across) < 0.75) & (abs(down - 0.6) < 0.9) else 0.02
    centre, spread = moments(reference, face)
    reference, moving = rescaled(reference, centre, spread), rescaled(moving, centre, spread)
    noise = noise_level(reference) * min(48 / plan.eye_distance, 1.0)  # more pixels average noise away
    bending = plan.bending * min(LEAST_BENDING + BENDING_PER_NOISE * noise * noise, MOST_BENDING)
    return reference, moving, 0.0 if plan.published else bending


@kernel
def set_level(
    reference: np.ndarray,
    moving: np.ndarray,
    lattice: np.ndarray,
    shape: Shape,
    plan: Plan,
    depth: int,
    bending: float,
) -> Level:
    """One level's problem. The motion so far tells what stays in view and how the light changed."""
    (height, width), spacing = reference.shape, 1 / (1 << depth)
    scale = plan.eye_distance * width / shape[1], plan.eye_distance * height / shape[0]
    pool = max(round(scale[0] * spacing / (2 if depth == 3 else 3)), 1)
    pixels = _grid(shape, (height, width), 1.0, plan, depth)
    pools = _grid(shape, (height, width), float(pool), plan, depth)
    field, warped = _in_pixels(interpolate(lattice, pixels), scale), np.empty((height, width), np.float32)
    warp_into(moving, field[0], field[1], warped)
    seen, middle_x, middle_y = np.empty((height, width), np.float32), (width - 1) / 2, (height - 1) / 2
    for y in range(height):
        for x in range(width):
            across, down = x + field[0, y, x] - middle_x, y + field[1, y, x] - middle_y
            seen[y, x] = (abs(across) <= middle_x) & (abs(down) <= middle_y) | plan.published
    centre, spread = (0.0, 1.0) if plan.published else exposure(reference, warped, seen)
    # The reference passes through the same spline as the moving image, so that equal images match exactly.
    same = spline_taps(0.0, 1.0, width, (0, width - 1)), spline_taps(0.0, 1.0, height, (0, height - 1))
    reference = interpolate(transposed(reference).reshape(width, height, 1), same).reshape(height, width)
    padded, barrier = pad(rescaled(moving, centre, spread)), 0.0 if plan.published else BARRIER
    return Level(reference, padded, seen, scale, pool, pixels, pools, spacing, bending, barrier)


@kernel
def draw(lattice: np.ndarray, shape: Shape, plan: Plan, depth: int) -> np.ndarray:
    """A lattice's field `(2, y, x)` in pixels. The guarded cost first repairs any fold, in place."""
    grid = _grid(shape, shape, 1.0, plan, depth)
    dense = interpolate(lattice, grid) if plan.published else unfold(lattice, grid, plan.eye_distance)
    return _in_pixels(dense, (plan.eye_distance, plan.eye_distance))


@kernel
def solve(
    reference: np.ndarray, moving: np.ndarray, plan: Plan
) -> tuple[np.ndarray, list[np.ndarray], list[list[float]]]:
    """The field between two finite, contiguous float32 images, and each level's lattice and cost history."""
    shape = reference.shape[0], reference.shape[1]
    reference, moving, bending = normalise(reference, moving, plan)
    pyramid = [(reference, moving, bending)]
    for depth in range(plan.levels - 2, -1, -1):
        size = PIXELS_PER_SPACING[depth] * (1 << depth) / plan.eye_distance
        if size < 1:
            rows, columns = max(round(shape[0] * size), 8), max(round(shape[1] * size), 8)
            reference, moving = shrink(reference, rows, columns), shrink(moving, rows, columns)
        bending *= 3  # so that coarse levels find the broad motion and do not chase creases
        pyramid.append((reference, moving, bending))
    lattice, old = np.zeros((1, 1, 2), np.float32), ((0, 0), (0, 0))
    lattices = []
    histories = []
    for depth in range(plan.levels):
        new, (reference, moving, bending) = spans(shape, plan, depth)[0], pyramid.pop()
        dense, old = interpolate(lattice, (halving_taps(old[0], new[0]), halving_taps(old[1], new[1]))), new
        lattice = transposed(dense.reshape(-1, dense.shape[2])).reshape(-1, len(dense), 2)
        level = set_level(reference, moving, lattice, shape, plan, depth, bending)
        lattice, history = descend(lattice, level, PUBLISHED_TRIALS if plan.published else TRIALS)
        lattices.append(lattice)
        histories.append(history)
    return draw(lattice, shape, plan, plan.levels - 1), lattices, histories
