"""Free-form deformation. The chapter "B-splines and free-form deformation" explains it."""

from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from ..fields import COMPONENTS, FIELD_DIMS, Array
from ..frames import Frame
from .lattices import Plan, draw, solve, spans
from .pairs import as_pair, field_between, measurable

POINTS = (35, 117, 425, 1617)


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


def _field(plan: Plan, reference: np.ndarray, moving: np.ndarray) -> np.ndarray:
    # A cluster gets this by name. A closure would carry the kernel by value, for each worker to recompile.
    return solve(reference, moving, plan)[0]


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
        A factor on the guarded cost's bending weight α. More gives a stiffer field.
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
    field = field_between(partial(_field, plan), reference, moving, workers)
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
        control points at `point_x`, `point_y`, zero where one reaches no pixel; and the `cost` at each
        `step`. Each level sees the pictures at its own size, so costs compare only within a level.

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
    levels = []
    for depth, (lattice, history) in enumerate(zip(*solve(*pair, plan)[1:], strict=True)):
        field, spacing = draw(lattice, (height, width), plan, depth), plan.eye_distance / 2**depth
        (used_columns, used_rows), (columns, rows) = (
            [np.arange(first, last + 1) for first, last in both]
            for both in spans((height, width), plan, depth)
        )
        solved = xr.DataArray(
            plan.eye_distance * lattice.T, {"component": COMPONENTS, "row": used_rows, "column": used_columns}
        )
        variables = {
            "field": (FIELD_DIMS, field, reference.attrs),
            "lattice": solved.reindex(row=rows, column=columns, fill_value=0),
            "cost": ("step", history),
        }
        places = {
            "point_x": ("column", (width - 1) / 2 + columns * spacing),
            "point_y": ("row", plan.eye_row + rows * spacing),
        }
        levels.append(xr.Dataset(variables, places))
    return levels
