"""Our best way to score a smile against a person."""

import numpy as np
import xarray as xr

from ..subspaces.lda import class_means, ledoit_wolf
from ..subspaces.samples import as_rows
from .correlation import correlation


class Signature:
    def features(self, samples: xr.DataArray) -> np.ndarray:
        rows = as_rows(
            samples.coarsen({d: max(samples.sizes[d] // 16, 1) for d in "yx"}, boundary="trim").mean()
            if "y" in samples.dims
            else samples
        )
        return (
            np.hstack([rows.real, rows.imag]).astype(float) if np.iscomplexobj(rows) else rows.astype(float)
        )

    def learn(self, features: np.ndarray, people: np.ndarray) -> "Templates":
        return Templates(features, people)


class Templates:
    def __init__(self, features: np.ndarray, people: np.ndarray) -> None:
        means, _, classes = class_means(features, people)
        residuals = features - means[classes]
        within = residuals.T @ residuals
        shrinkage = max(ledoit_wolf(residuals, np.linalg.norm(within) ** 2), 1e-3)
        within += np.eye(len(within)) * shrinkage * np.trace(within) / len(within)
        self.whitening, self.mean = np.linalg.inv(np.linalg.cholesky(within)).T, means.mean(axis=0)
        self.means = (means - self.mean) @ self.whitening

    def scores(self, features: np.ndarray) -> np.ndarray:
        return correlation((features - self.mean) @ self.whitening, self.means)
