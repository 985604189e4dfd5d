"""Labelled images and vector fields. The chapter "Vector fields and their complex form" explains them."""

import numpy as np
import xarray as xr

from .sampling import warp_into

Array = xr.DataArray | np.ndarray
IMAGE_DIMS = ("y", "x")
FIELD_DIMS = ("component", "y", "x")
COMPONENTS = ["u", "v"]


def _labelled(values: Array, core: tuple[str, ...], name: str) -> xr.DataArray:
    """Name a bare array's dimensions, or put a labelled array's core dimensions last."""
    if isinstance(values, xr.DataArray):
        if not set(core) <= set(values.dims):
            raise ValueError(f"`{name}` needs the dimensions {core}, but has {values.dims}.")
        return values if values.dims[-len(core) :] == core else values.transpose(..., *core)
    array = values if hasattr(values, "ndim") else np.asarray(values)
    extra = array.ndim - len(core)
    if extra < 0:
        raise ValueError(f"`{name}` needs the shape (..., {', '.join(core)}), but has {array.shape}.")
    # Named from the right, so that bare arrays broadcast as they do in NumPy.
    leading = [*(f"axis_{axis}" for axis in range(extra - 1, 0, -1)), "sample"][:extra]
    return xr.DataArray(array, dims=(*leading, *core))


def require_finite(values: np.ndarray, name: str) -> None:
    """Refuse NaN and infinity, which would otherwise spread silently through every result."""
    if not np.isfinite(values).all():
        raise ValueError(f"`{name}` holds NaN or infinite values. Fill them in, or leave those samples out.")


def as_image(image: Array, name: str = "image") -> xr.DataArray:
    """Return a float32 image `(..., y, x)`. Unsigned 8- and 16-bit values are scaled to 0–1."""
    labelled = _labelled(image, IMAGE_DIMS, name)
    if labelled.dtype.kind not in "biuf":
        raise TypeError(f"`{name}` must hold grey levels, not {labelled.dtype}. Read files with read_image.")
    if labelled.ndim > 2 and labelled.shape[-1] in (3, 4) and not isinstance(image, xr.DataArray):
        raise ValueError(f"`{name}` has the shape {labelled.shape} of a colour picture. Make it grey first.")
    if labelled.dtype in (np.uint8, np.uint16):
        return labelled.copy(data=labelled.data / np.float32(np.iinfo(labelled.dtype).max))
    return labelled if labelled.dtype == np.float32 else labelled.astype(np.float32)


def as_field(field: Array, name: str = "field") -> xr.DataArray:
    """Return a float32 field `(..., component, y, x)` from either its real or its complex form."""
    if np.iscomplexobj(field):
        return from_complex(field)
    labelled = _labelled(field, FIELD_DIMS, name)
    if labelled.sizes["component"] != 2:
        raise ValueError(f"`{name}` needs the shape (..., 2, y, x), u then v, but has {labelled.shape}.")
    if "component" not in labelled.coords:
        labelled = labelled.assign_coords(component=COMPONENTS)
    elif labelled["component"].values.tolist() != COMPONENTS:
        labelled = labelled.sel(component=COMPONENTS)
    return labelled if labelled.dtype == np.float32 else labelled.astype(np.float32)


def require_same_size(**pictures: xr.DataArray) -> None:
    """Refuse images or fields that differ in rows or columns, naming each by its keyword."""
    if len({picture.shape[-2:] for picture in pictures.values()}) > 1:
        sizes = " and ".join(f"`{name}` is {p.shape[-2]}×{p.shape[-1]}" for name, p in pictures.items())
        raise ValueError(f"The shapes differ: {sizes}. Align them to the same frame.")


def to_complex(field: Array) -> xr.DataArray:
    """Write a field as u + jv, `(..., y, x)`.

    Examples
    --------
    >>> si.to_complex(np.array([[[3.0]], [[4.0]]])).item()
    (3+4j)
    """
    field = as_field(field)
    u = field.isel(component=0, drop=True)
    return u.copy(data=u.data + np.complex64(1j) * field.data[..., 1, :, :])


def from_complex(values: Array) -> xr.DataArray:
    """Turn u + jv back into a field `(..., component, y, x)`.

    Examples
    --------
    >>> si.from_complex(np.array([[3 + 4j]])).sel(component="v").item()
    4.0
    """
    values = _labelled(values, IMAGE_DIMS, "values")
    parts = np.stack([values.data.real, values.data.imag], axis=-3).astype(np.float32, copy=False)
    coords = {**values.coords, "component": COMPONENTS}
    return xr.DataArray(parts, coords, (*values.dims[:-2], *FIELD_DIMS), attrs=values.attrs)


def magnitude(field: Array) -> xr.DataArray:
    """The length of each displacement in pixels, `(..., y, x)`.

    Examples
    --------
    >>> si.magnitude(np.array([[3 + 4j]])).item()
    5.0
    """
    values = to_complex(field)
    return values.copy(data=abs(values.data))


def jacobian(field: Array) -> xr.DataArray:
    """The determinant (1 + ∂u/∂x)(1 + ∂v/∂y) − (∂u/∂y)(∂v/∂x), by central differences.

    It is the factor by which each patch of skin grows. At zero or below, the field folds.

    Examples
    --------
    >>> y, x = np.indices((4, 4))
    >>> float(si.jacobian(np.stack([x, y])).mean())  # twice as wide and twice as tall
    4.0
    """
    values = to_complex(field)
    down, across = np.gradient(values.data, axis=(-2, -1))
    return values.copy(data=(1 + across.real) * (1 + down.imag) - down.real * across.imag)


def warp(moving: Array, field: Array) -> xr.DataArray:
    """Read `moving` at (x + u, y + v), so that `warp(moving, ffd(reference, moving)) ≈ reference`.

    Interpolation is bilinear and the border repeats. Leading dimensions broadcast.

    Examples
    --------
    >>> si.warp(np.array([[0.0, 0.5, 1.0]]), np.full((1, 3), 1 + 0j)).values
    array([[0.5, 1. , 1. ]], dtype=float32)
    """
    moving, field = as_image(moving, "moving"), as_field(field)
    require_same_size(moving=moving, field=field)

    def warp_one(image: np.ndarray, displacement: np.ndarray) -> np.ndarray:
        require_finite(image, "moving")
        require_finite(displacement, "field")
        u, v = np.array(displacement, order="C")
        warped = np.empty(image.shape, np.float32)
        warp_into(np.array(image, order="C"), u, v, warped)
        return warped

    return xr.apply_ufunc(
        warp_one,
        moving,
        field,
        input_core_dims=[IMAGE_DIMS, FIELD_DIMS],
        output_core_dims=[IMAGE_DIMS],
        vectorize=True,
        dask="parallelized",
        dask_gufunc_kwargs={"allow_rechunk": True},
        output_dtypes=[np.float32],
        keep_attrs=True,
    )
