"""What PCA, LDA and ICA share: each is principal component analysis followed by a small linear map."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import linalg

from ..fields import Array, require_finite, to_complex
from .samples import as_features, as_rows, as_samples

# A direction with less of the largest variance than this holds only rounding error.
NEGLIGIBLE = 1e-13


def gram_matrix(rows: np.ndarray) -> np.ndarray:
    """X Xᴴ of the centred rows, in double precision but without a double-precision copy of them."""
    dtype = np.result_type(rows, float)
    update = linalg.get_blas_funcs("herk" if dtype.kind == "c" else "syrk", dtype=dtype)
    upper = np.zeros((len(rows), len(rows)), dtype, order="F")
    for start in range(0, rows.shape[1], 1024):
        block = rows[:, start : start + 1024].astype(dtype, order="F")
        upper = update(1.0, block - block.mean(axis=0), beta=1.0, c=upper, overwrite_c=True)
    return upper + np.triu(upper, 1).conj().T


def largest_eigenpairs(matrix: np.ndarray, most: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of a Gram or scatter matrix, and their eigenvectors, less the null space."""
    size = len(matrix)
    if most is not None and most < size / 4:
        values, vectors = linalg.eigh(matrix, subset_by_index=(size - most, size - 1), check_finite=False)
    else:
        values, vectors = linalg.eigh(matrix, driver="evd", check_finite=False)
    kept = np.flatnonzero(values > max(NEGLIGIBLE * values[-1], 1e-24))[::-1][:most]
    if not len(kept):
        raise ValueError(
            "The samples are all the same, so they span no subspace. Pass at least two that differ."
        )
    return values[kept], vectors[:, kept]


class Subspace(ABC):
    """A linear map from samples to a few numbers each: codes = conj(components) · (x − mean).

    Attributes
    ----------
    mean : (y, x)
        The training mean.
    components : (mode, y, x)
        The basis. A complex one is fixed only up to a phase, so each is turned until its largest entry is
        real and positive.
    """

    mean: xr.DataArray
    components: xr.DataArray

    def __init__(self, n_components: int | None = None) -> None:
        if n_components is not None and not (isinstance(n_components, int | np.integer) and n_components > 0):
            raise ValueError(f"`n_components` must be a whole number from 1, or None; got {n_components!r}.")
        self.n_components = n_components

    def __repr__(self) -> str:
        settings = {name: value for name, value in vars(self).items() if not isinstance(value, xr.DataArray)}
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in settings.items())})"

    def _labels(self, samples: xr.DataArray, person: ArrayLike | None) -> np.ndarray | None:
        """The classes that the method learns from, if any."""
        return None

    def _principal_count(self, labels: np.ndarray | None) -> int | None:
        """How many principal components the method starts from; None for all."""
        return self.n_components

    @abstractmethod
    def _mix(
        self, scatter: np.ndarray, scores: np.ndarray, labels: np.ndarray | None, axes: np.ndarray | None
    ) -> np.ndarray:
        """The matrix that turns principal `scores` into codes; a vector stands for a diagonal matrix."""

    def _require_modes(self, available: int) -> None:
        if self.n_components is not None and self.n_components > available:
            raise ValueError(
                f"These samples give only {available} modes. Lower `n_components` from {self.n_components}."
            )

    def fit(self, data: Array, person: ArrayLike | None = None) -> Self:
        """Learn the subspace from fields, images or rows of features. `person` labels bare ones for LDA."""
        samples = as_samples(data)
        rows, labels = as_rows(samples), self._labels(samples, person)
        mean = rows.mean(axis=0, dtype=np.result_type(rows, float))
        centred, count = rows - mean, self._principal_count(labels)
        if len(rows) <= rows.shape[1]:
            scatter, vectors = largest_eigenpairs(gram_matrix(rows), count)
            scores = vectors * np.sqrt(scatter)
            axes = ((scores / scatter).conj().T @ centred).conj().T
        else:
            scatter, axes = largest_eigenpairs(centred.conj().T @ centred, count)
            scores = centred @ axes
        mix = self._mix(scatter, scores, labels, axes)
        components = np.ascontiguousarray((axes * mix if mix.ndim == 1 else axes @ mix).conj().T)
        peaks = components[np.arange(len(components)), abs(components).argmax(axis=1)]
        components *= (abs(peaks) / peaks)[:, None]
        one = samples.isel(sample=0, drop=True)
        self.mean = one.copy(data=mean.reshape(one.shape))
        self.components = xr.DataArray(
            components.reshape(-1, *one.shape), one.coords, ("mode", *one.dims), attrs=one.attrs
        ).assign_coords(mode=np.arange(len(components)))
        return self

    def codes_from_gram(self, gram: np.ndarray, training: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Every sample's codes, up to each mode's phase, under a fit to the `training` rows alone.

        Inner products are all that PCA and LDA need, so one Gram matrix serves any number of fits.
        """
        against = gram[:, training]
        against -= against[training].mean(axis=0)
        against -= against.mean(axis=1, keepdims=True)
        scatter, vectors = largest_eigenpairs(against[training], self._principal_count(labels))
        scores = vectors * np.sqrt(scatter)
        mix = self._mix(scatter, scores, labels, None)
        return against @ (scores * (mix / scatter) if mix.ndim == 1 else (scores / scatter) @ mix)

    def _projection(self) -> np.ndarray:
        if not hasattr(self, "components"):
            raise ValueError(f"This {type(self).__name__} has not been fitted. Call `fit` first.")
        return self.components.values.reshape(self.components.sizes["mode"], -1).conj().T

    def transform(self, data: Array) -> xr.DataArray:
        """The codes `(..., mode)` of one sample or of many, with their labels."""
        projection, shape, dims = self._projection(), self.mean.shape, self.mean.dims
        if not isinstance(data, xr.DataArray):
            data = np.asarray(data)
            if np.iscomplexobj(projection) and np.isrealobj(data) and data.shape[-3:] == (2, *shape):
                data = to_complex(data)
            elif data.ndim - len(dims) in (0, 1):
                data = xr.DataArray(data, dims=("sample", *dims)[-data.ndim :])
        given = as_features(data) if isinstance(data, xr.DataArray) else xr.DataArray(data)
        if tuple(given.sizes.get(dim) for dim in dims) != shape or np.iscomplexobj(given) != np.iscomplexobj(
            projection
        ):
            kind = "fields or complex samples" if np.iscomplexobj(projection) else "real samples"
            raise ValueError(
                f"The model was fitted on {kind} of shape {shape}, and the shape {data.shape} does not fit."
            )

        def project(values: np.ndarray) -> np.ndarray:
            require_finite(values, "data")
            return (values - self.mean.values).reshape(
                *values.shape[: -len(dims)], len(projection)
            ) @ projection

        codes = xr.apply_ufunc(
            project, given.compute(), input_core_dims=[dims], output_core_dims=[["mode"]], keep_attrs=True
        )
        return codes.assign_coords(mode=self.components["mode"])

    def inverse_transform(self, codes: Array) -> xr.DataArray:
        """The sample nearest the mean that has these codes; fields come back in complex form.

        Fewer codes than modes are taken as those of the first modes.
        """
        if not isinstance(codes, xr.DataArray):
            codes = xr.DataArray(np.asarray(codes), dims=("sample", "mode")[-np.ndim(codes) :])
        modes = codes["mode"].values
        patterns = np.linalg.pinv(self._projection()[:, modes]).reshape(-1, *self.mean.shape)
        basis = xr.DataArray(patterns, dims=self.components.dims)
        return (xr.dot(codes, basis, dim="mode", optimize=True) + self.mean).assign_attrs(self.mean.attrs)
