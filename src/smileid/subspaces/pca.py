"""Principal component analysis."""

import numpy as np
import xarray as xr

from .base import Subspace


class PCA(Subspace):
    """The orthonormal basis B that minimises ‖X − B Bᴴ X‖², for real or complex samples.

    With fewer samples than pixels it comes from the small Gram matrix. The chapter "Complex PCA" explains it.

    Parameters
    ----------
    n_components : int, optional
        How many modes to keep; all by default. More modes reconstruct better and admit more noise.

    Attributes
    ----------
    variance : (mode,)
        The variance of the training codes.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=4, n_episodes=40, images=False).field
    >>> model = si.PCA(n_components=5).fit(fields)
    >>> model.components.shape, model.transform(fields).shape
    ((5, 128, 128), (40, 5))
    """

    variance: xr.DataArray

    def _mix(
        self, scatter: np.ndarray, scores: np.ndarray, labels: np.ndarray | None, axes: np.ndarray | None
    ) -> np.ndarray:
        self._require_modes(len(scatter))
        self.variance = xr.DataArray(scatter / (len(scores) - 1), dims="mode")
        return np.ones(len(scatter))
