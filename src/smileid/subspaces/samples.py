"""Collections as the subspaces see them: one row a sample, with its person."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..fields import Array, as_image, require_finite, to_complex


def as_samples(data: Array, name: str = "data") -> xr.DataArray:
    """Label fields, images or rows of features as `(sample, ...)`; fields take their complex form."""
    if not isinstance(data, xr.DataArray):
        data = np.asarray(data)
        layouts = {2: ("feature",), 3: ("y", "x"), 4: ("component", "y", "x")}
        if data.ndim not in layouts:
            raise ValueError(
                f"`{name}` needs the shape (sample, feature), (sample, y, x) or (sample, 2, y, x), "
                f"not {data.shape}."
            )
        data = xr.DataArray(data, dims=("sample", *layouts[data.ndim]))
    data = as_features(data)
    if "sample" not in data.dims:
        if data.ndim < 2 or data.dims[0] in ("y", "x"):
            raise ValueError(f"`{name}` is a single sample. Pass a collection with a `sample` dimension.")
        data = data.rename({data.dims[0]: "sample"})
    if not data.sizes["sample"]:
        raise ValueError(f"`{name}` holds no samples.")
    data = data.transpose("sample", ...).compute()
    require_finite(data.values, name)
    return data


def as_features(data: xr.DataArray) -> xr.DataArray:
    """Take fields in their complex form and 8- or 16-bit images on the scale 0–1."""
    if "component" in data.dims:
        return to_complex(data)
    return as_image(data) if data.dtype.kind == "u" and "y" in data.dims else data


def as_rows(samples: xr.DataArray) -> np.ndarray:
    """The matrix with one flattened sample in each row."""
    return samples.values.reshape(samples.sizes["sample"], -1)


def labels_of(samples: xr.DataArray, name: str, given: ArrayLike | None = None) -> np.ndarray:
    """One label for each sample: those given, or else the coordinate called `name`."""
    if given is None and name not in samples.coords:
        raise ValueError(
            f"The samples do not say which {name} each belongs to. "
            f'Label them with `data.assign_coords({name}=("sample", labels))`.'
        )
    labels, count = np.asarray(samples[name] if given is None else given), samples.sizes["sample"]
    if labels.shape not in ((), (count,)):
        raise ValueError(f"There are {count} samples, but {labels.size} `{name}` labels. Give one for each.")
    if xr.DataArray(labels).isnull().any() or (labels.astype(str) == "").any():
        raise ValueError(f"Some samples have no `{name}`. Fill in the labels, or leave those samples out.")
    return np.broadcast_to(labels.astype(str) if labels.dtype == object else labels, count)
