"""Free-form deformation, coarse to fine. The chapter "B-splines and free-form deformation" explains it."""

import math
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from ..fields import COMPONENTS, FIELD_DIMS, Array
from ..frames import Frame
from ..sampling import kernel, warp_into
from .bsplines import Grid, Span, halving_taps, interpolate, spline_taps, transposed
from .descent import Level, descend
from .pairs import as_pair, field_between, measurable
from .photometry import exposure, moments, noise_level, rescaled
from .pyramid import shrink
from .regularity import unfold

POINTS = (35, 117, 425, 1617)
PIXELS_PER_SPACING = (10, 9, 6)  # at which the coarse levels see the pictures; the last sees every pixel
TRIALS, PUBLISHED_TRIALS = 4, 12  # steps tried at a level; the cost with no penalties settles more slowly
BARRIER = 0.5
# The bending weight grows from the least to the most with the square of noise over contrast.
LEAST_BENDING, BENDING_PER_NOISE, MOST_BENDING = 7e-5, 0.08, 1.5e-3


class Plan(NamedTuple):
    """What `_solve` needs to know besides the images."""

    eye_distance: float
    eye_row: float
    levels: int
    bending: float
    published: bool


@kernel
def _spans(shape: Span, plan: Plan, depth: int, whole: bool) -> tuple[Span, Span]:
    """The columns and rows of the `whole` lattice, 5×7 or grown to the picture, or of those that reach a pixel."""

    def count(pixels: float, least: int) -> int:
        reach = pixels / plan.eye_distance
        every = max(least, math.ceil(reach + 0.5)) * 2**depth
        return every if whole else min(math.ceil(reach * 2**depth) + 1, every)

    half = count(shape[1] / 2, 2)
    return (-half, half), (-count(plan.eye_row + 0.5, 2), count(shape[0] - plan.eye_row - 0.5, 4))


@kernel
def _grid(shape: Span, sampled: Span, pool: int, plan: Plan, depth: int) -> Grid:
    """Taps at the middles of squares `pool` pixels wide, in a picture of `shape` resized to `sampled`."""
    (columns, rows), spacing = _spans(shape, plan, depth, np.bool_(False)), plan.eye_distance / 2**depth
    tall, wide = pool * shape[0] / sampled[0], pool * shape[1] / sampled[1]
    return (
        spline_taps((wide - shape[1]) / 2 / spacing, wide / spacing, -(-sampled[1] // pool), columns),
        spline_taps(((tall - 1) / 2 - plan.eye_row) / spacing, tall / spacing, -(-sampled[0] // pool), rows),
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
def _level(
    reference: np.ndarray,
    moving: np.ndarray,
    lattice: np.ndarray,
    shape: Span,
    plan: Plan,
    depth: int,
    bending: float,
) -> Level:
    """Set one level's problem, judging from the motion so far what stays in view and how the light changed."""
    (height, width), one = reference.shape, np.int64(1)
    scale = plan.eye_distance * width / shape[1], plan.eye_distance * height / shape[0]
    pool = max(round(scale[0] / 2**depth / (2 if depth == 3 else 3)), 1)
    pixels, pools = (
        _grid(shape, (height, width), one, plan, depth),
        _grid(shape, (height, width), pool, plan, depth),
    )
    field, warped = _in_pixels(interpolate(lattice, pixels), scale), np.empty((height, width), np.float32)
    warp_into(moving, field[0], field[1], warped)
    seen, middle_x, middle_y = np.empty((height, width), np.float32), (width - 1) / 2, (height - 1) / 2
    for y in range(height):
        for x in range(width):
            inside = (abs(x + field[0, y, x] - middle_x) <= middle_x) & (
                abs(y + field[1, y, x] - middle_y) <= middle_y
            )
            seen[y, x] = inside | plan.published
    centre, spread = (0.0, 1.0) if plan.published else exposure(reference, warped, seen)
    # The reference passes through the same spline as the moving image, so that equal images match exactly.
    same = spline_taps(0.0, 1.0, width, (0, width - 1)), spline_taps(0.0, 1.0, height, (0, height - 1))
    reference = interpolate(transposed(reference).reshape(width, height, 1), same).reshape(height, width)
    padded, barrier = rescaled(moving, centre, spread, one), 0.0 if plan.published else BARRIER
    return Level(reference, padded, seen, scale, pool, pixels, pools, 0.5**depth, bending, barrier)


@kernel
def _normalise(reference: np.ndarray, moving: np.ndarray, plan: Plan) -> tuple[np.ndarray, np.ndarray, float]:
    """Both images in units of the face's own contrast, in which the backdrop hardly counts; and the bending weight."""
    (height, width), zero = reference.shape, np.int64(0)
    face = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            across, down = (x - (width - 1) / 2) / plan.eye_distance, (y - plan.eye_row) / plan.eye_distance
            face[y, x] = 1.0 if (abs(across) < 0.75) & (abs(down - 0.6) < 0.9) else 0.02
    centre, spread = moments(reference, face)
    reference, moving = rescaled(reference, centre, spread, zero), rescaled(moving, centre, spread, zero)
    noise = noise_level(reference) * min(48 / plan.eye_distance, 1.0)  # more pixels average noise away
    bending = plan.bending * min(LEAST_BENDING + BENDING_PER_NOISE * noise**2, MOST_BENDING)
    return reference, moving, 0.0 if plan.published else bending


@kernel
def _draw(lattice: np.ndarray, shape: Span, plan: Plan, depth: int) -> np.ndarray:
    grid = _grid(shape, shape, np.int64(1), plan, depth)
    dense = interpolate(lattice, grid) if plan.published else unfold(lattice, grid, plan.eye_distance)
    return _in_pixels(dense, (plan.eye_distance, plan.eye_distance))


@kernel
def _solve(
    reference: np.ndarray, moving: np.ndarray, plan: Plan
) -> tuple[np.ndarray, list[np.ndarray], list[list[float]]]:
    """The field `(2, y, x)`, and each level's lattice and cost history."""
    shape = reference.shape
    reference, moving, bending = _normalise(reference, moving, plan)
    pyramid = [(reference, moving)]
    for depth in range(plan.levels - 2, -1, -1):
        size = PIXELS_PER_SPACING[depth] * 2**depth / plan.eye_distance
        if size < 1:
            rows, columns = max(round(shape[0] * size), 8), max(round(shape[1] * size), 8)
            reference, moving = shrink(reference, rows, columns), shrink(moving, rows, columns)
        pyramid.append((reference, moving))
    lattice, old = np.zeros((1, 1, 2), np.float32), ((0, 0), (0, 0))
    lattices = []
    histories = []
    for depth in range(plan.levels):
        new, (reference, moving) = _spans(shape, plan, depth, np.bool_(False)), pyramid.pop()
        dense, old = interpolate(lattice, (halving_taps(old[0], new[0]), halving_taps(old[1], new[1]))), new
        lattice = transposed(dense.reshape(-1, dense.shape[2])).reshape(-1, len(dense), 2)
        # Coarse levels are stiffer, so that they find the broad motion and do not chase creases.
        level = _level(
            reference, moving, lattice, shape, plan, depth, bending * 3 ** (plan.levels - 1 - depth)
        )
        lattice, history = descend(lattice, level, PUBLISHED_TRIALS if plan.published else TRIALS)
        lattices.append(lattice)
        histories.append(history)
    return _draw(lattice, shape, plan, plan.levels - 1), lattices, histories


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
    """Find a smooth field that never folds, such that reference(x, y) ≈ moving(x + u, y + v).

    The field is a cubic B-spline on a lattice that is anchored between the eyes, starts at 5×7 points one eye
    distance apart, and doubles level by level. The chapter "B-splines and free-form deformation" explains it.

    Parameters
    ----------
    reference, moving
        Images `(..., y, x)` of one size. Leading dimensions broadcast, and chunked arrays stay lazy. The eyes
        are where `Frame.of(reference)` puts them; the lattice grows if the picture reaches beyond it.
    points
        The last lattice: 35, 117, 425 or 1617 points, which lie 1, 1/2, 1/4 or 1/8 of an eye distance apart.
    cost
        "guarded" adds bending energy and a barrier against folds to the squared difference, allows for
        contrast, noise and a change of exposure, and repairs any fold that is left. "published" is the
        squared difference alone, whose fields fold on most real smiles.
    bending
        A factor on the guarded cost's bending weight λ. More gives a stiffer field.
    workers
        Threads that share a batch; by default one for each core. The result does not depend on it.

    Returns
    -------
    DataArray
        The field `(..., component, y, x)` in pixels. Identical images give exactly zero.

    Examples
    --------
    >>> y, x = np.indices((64, 64))
    >>> field = si.ffd(np.sin(x / 4) * np.cos(y / 5), np.sin((x - 2) / 4) * np.cos((y + 1) / 5))
    >>> field.median(["y", "x"]).values.round(1)
    array([ 2., -1.], dtype=float32)
    """
    reference, moving = as_pair(reference, moving)
    plan = _plan(reference, points, cost, bending)
    field = field_between(lambda a, b: _solve(a, b, plan)[0], reference, moving, workers)
    return field.assign_attrs(method="ffd", points=points, cost=cost, bending=bending)


def ffd_levels(
    reference: Array,
    moving: Array,
    *,
    points: int = 1617,
    cost: Literal["guarded", "published"] = "guarded",
    bending: float = 1.0,
) -> list[xr.Dataset]:
    """Run `ffd` on one pair and keep every level, as in "B-splines and free-form deformation".

    Returns
    -------
    list of Dataset
        From coarse to fine: the `field`; the displacements `lattice` `(component, row, column)` of the
        control points at `point_x`, `point_y`, zero where one reaches no pixel; and the `cost` at each `step`.
        Each level sees the pictures at its own size, so costs compare only within a level.

    Examples
    --------
    >>> smile = si.datasets.simulate_smiles(n_people=1, n_episodes=1).isel(sample=0)
    >>> [level.lattice.shape[1:] for level in si.ffd_levels(smile.neutral, smile.apex)]
    [(7, 5), (13, 9), (25, 17), (49, 33)]
    """
    reference, moving = as_pair(reference, moving)
    if reference.ndim > 2 or moving.ndim > 2:
        raise ValueError("`ffd_levels` follows one pair of images. Select one sample, or use `ffd`.")
    plan, (height, width) = _plan(reference, points, cost, bending), reference.shape
    pair = measurable(reference.values, "reference"), measurable(moving.values, "moving")
    (_, half), (above, below) = _spans((height, width), plan, 0, whole=True)
    levels = []
    for depth, (lattice, history) in enumerate(zip(*_solve(*pair, plan)[1:], strict=True)):
        field, per_eye = _draw(lattice, (height, width), plan, depth), 2**depth
        (left, right), (top, bottom) = _spans((height, width), plan, depth, whole=False)
        solved = xr.DataArray(
            plan.eye_distance * lattice.T,
            {"component": COMPONENTS, "row": range(top, bottom + 1), "column": range(left, right + 1)},
        )
        rows, columns = (
            np.arange(above * per_eye, below * per_eye + 1),
            np.arange(-half * per_eye, half * per_eye + 1),
        )
        variables = {
            "field": (FIELD_DIMS, field, reference.attrs),
            "lattice": solved.reindex(row=rows, column=columns, fill_value=0),
            "cost": ("step", history),
        }
        places = {
            "point_x": ("column", (width - 1) / 2 + columns * plan.eye_distance / per_eye),
            "point_y": ("row", plan.eye_row + rows * plan.eye_distance / per_eye),
        }
        levels.append(xr.Dataset(variables, places))
    return levels
