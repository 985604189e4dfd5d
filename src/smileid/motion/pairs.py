"""Running a solver for one pair of images over any labelled batch of pairs."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from ..fields import COMPONENTS, FIELD_DIMS, IMAGE_DIMS, Array, as_image, require_finite, require_same_size
from ..parallel import thread_map

Solver = Callable[[np.ndarray, np.ndarray], np.ndarray]
SMALLEST_SIDE = 8
MOST_PIXELS = 4096 * 4096


def as_pair(reference: Array, moving: Array) -> tuple[xr.DataArray, xr.DataArray]:
    """Label two images or batches, and check that their shapes allow a field between them."""
    reference, moving = as_image(reference, "reference"), as_image(moving, "moving")
    require_same_size(reference=reference, moving=moving)
    height, width = reference.shape[-2:]
    if min(height, width) < SMALLEST_SIDE or height * width > MOST_PIXELS:
        raise ValueError(
            f"Motion is measured on images of at least {SMALLEST_SIDE} pixels a side and at most "
            f"{MOST_PIXELS:,} in all, not {height}×{width}. Align the faces first."
        )
    for dim in set(reference.dims) & set(moving.dims):
        if reference.sizes[dim] != moving.sizes[dim]:
            raise ValueError(
                f"The shapes differ: along {dim!r}, `reference` has {reference.sizes[dim]} images and "
                f"`moving` has {moving.sizes[dim]}. Pass as many of each, or rename one dimension to get "
                "every pairing."
            )
    return reference, moving


def measurable(image: np.ndarray, name: str) -> np.ndarray:
    """Return a contiguous copy of one image, refusing one in which no motion can be seen."""
    require_finite(image, name)
    if image.min() == image.max():
        raise ValueError(f"`{name}` is a blank image, so it shows no motion. Check the picture and its crop.")
    return np.array(image, order="C")


def over_pairs(
    solve: Solver, reference: xr.DataArray, moving: xr.DataArray, workers: int | None, dims: tuple[str, ...]
) -> xr.DataArray:
    """Apply `solve`, which maps two `(y, x)` arrays to one with the dimensions `dims`, to every pair.

    Plain batches are shared among threads. Chunked ones stay lazy, and dask shares out the chunks.
    """
    lazy = reference.chunks is not None or moving.chunks is not None
    sizes = {"component": 2, **reference.sizes}
    shape = [sizes[dim] for dim in dims]

    def solve_batch(references: np.ndarray, movings: np.ndarray) -> np.ndarray:
        references, movings = np.broadcast_arrays(references, movings)
        batch = references.shape[:-2]
        results = np.empty((*batch, *shape), np.float32)

        def solve_one(at: tuple[int, ...]) -> None:
            results[at] = solve(measurable(references[at], "reference"), measurable(movings[at], "moving"))

        for _ in thread_map(solve_one, np.ndindex(batch), 1 if lazy or not batch else workers):
            pass
        return results

    return xr.apply_ufunc(
        solve_batch,
        reference,
        moving,
        input_core_dims=[IMAGE_DIMS, IMAGE_DIMS],
        output_core_dims=[dims],
        dask="parallelized",
        dask_gufunc_kwargs={"output_sizes": {"component": 2}, "allow_rechunk": True},
        output_dtypes=[np.float32],
        keep_attrs=True,
    ).rename(None)


def field_between(
    solve: Solver, reference: xr.DataArray, moving: xr.DataArray, workers: int | None
) -> xr.DataArray:
    """The labelled fields that `solve` finds between every pair of images."""
    return over_pairs(solve, reference, moving, workers, FIELD_DIMS).assign_coords(component=COMPONENTS)
