"""Linear discriminant analysis."""

from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from .base import NEGLIGIBLE, Subspace
from .samples import labels_of


def class_means(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each class's mean row and size, in the order of the sorted labels, and each row's class."""
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    sums = np.add.reduceat(rows[np.argsort(classes, kind="stable")], np.cumsum(sizes) - sizes)
    return sums / sizes[:, None], sizes, classes


def ledoit_wolf(residuals: np.ndarray, squared_norm: float) -> float:
    """How far to shrink the scatter of `residuals`, of the given squared Frobenius norm, toward a sphere."""
    lengths = (abs(residuals) ** 2).sum(axis=1)
    sampling_error = (lengths**2).sum() - squared_norm / len(residuals)
    distance_to_sphere = squared_norm - lengths.sum() ** 2 / residuals.shape[1]
    return float(np.clip(sampling_error / distance_to_sphere, 0, 1)) if distance_to_sphere > 0 else 0.0


class LDA(Subspace):
    """The basis U that maximises tr(Uᴴ S_b U) subject to Uᴴ S_w U = I, for real or complex samples.

    S_b is the scatter between people and S_w that within them. The chapter "Complex LDA" explains it.

    Parameters
    ----------
    n_components : int, optional
        How many modes to keep; by default one fewer than there are people.
    shrinkage : "auto" or float from 0 to 1
        How far S_w moves toward a sphere of the same trace. "auto" takes Ledoit and Wolf's estimate from the
        training data. 0 is the papers' LDA, which instead makes S_w invertible by keeping only n − C
        principal components of n samples from C people.

    Attributes
    ----------
    separation : (mode,)
        Scatter between people over that within them, along each mode.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=4, n_episodes=40, images=False).field
    >>> si.LDA().fit(fields).transform(fields).shape
    (40, 3)
    """

    separation: xr.DataArray

    def __init__(
        self, n_components: int | None = None, *, shrinkage: float | Literal["auto"] = "auto"
    ) -> None:
        super().__init__(n_components)
        if shrinkage != "auto" and (isinstance(shrinkage, str) or not 0 <= shrinkage <= 1):
            raise ValueError(f'`shrinkage` must be "auto" or lie between 0 and 1; got {shrinkage!r}.')
        self.shrinkage = shrinkage

    def _labels(self, samples: xr.DataArray, person: ArrayLike | None) -> np.ndarray:
        return labels_of(samples, "person", person)

    def _principal_count(self, labels: np.ndarray | None) -> int | None:
        assert labels is not None
        people = len(np.unique(labels))
        if people < 2:
            raise ValueError(
                "LDA tells people apart, but was given one person. Add samples of at least one more."
            )
        if people == len(labels):
            raise ValueError(
                "LDA needs two or more samples per person, but each has one. Add more, or use PCA."
            )
        return len(labels) - people if self.shrinkage == 0 else None

    def _mix(
        self, scatter: np.ndarray, scores: np.ndarray, labels: np.ndarray | None, axes: np.ndarray | None
    ) -> np.ndarray:
        assert labels is not None
        means, sizes, classes = class_means(scores, labels)
        between = means * np.sqrt(sizes)[:, None]
        residuals = scores - means[classes]
        shrinkage = self.shrinkage
        if shrinkage == "auto":
            within = np.diag(scatter) - between.conj().T @ between
            # With two samples a person the estimate can be zero although S_w is singular, hence the floor.
            shrinkage = max(ledoit_wolf(residuals, np.linalg.norm(within) ** 2), 1e-3)
        # S_w + S_b is diagonal in these coordinates, so only a people × modes problem is left.
        total = (1 - shrinkage) * scatter + shrinkage * np.linalg.norm(residuals) ** 2 / len(scatter)
        whitening = 1 / np.sqrt(np.maximum(total, NEGLIGIBLE * scatter[0]))
        _, spread, directions = np.linalg.svd(between * whitening, full_matrices=False)
        available = min(len(sizes) - 1, len(scatter))
        self._require_modes(available)
        kept = slice(self.n_components or available)
        unexplained = np.maximum(1 - (1 - shrinkage) * spread[kept] ** 2, 1e-12)
        self.separation = xr.DataArray(spread[kept] ** 2 / unexplained, dims="mode")
        return whitening[:, None] * directions[kept].conj().T / np.sqrt(unexplained)
