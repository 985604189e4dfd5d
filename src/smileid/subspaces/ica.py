"""Independent component analysis."""

import threading
import warnings

import numpy as np
from picard import picard
from threadpoolctl import threadpool_limits

from .base import Subspace

USUAL_MODES = 50
_PROCESS_SETTINGS = threading.Lock()  # thread limits and warning filters belong to the whole process


class ICA(Subspace):
    """Infomax on whitened principal components, in either of Bartlett's architectures.

    Infomax is defined for real numbers, so on complex data it learns one real unmixing matrix from the real
    and imaginary parts together. The chapter "Flow weights and weighted subspaces" explains it.

    Parameters
    ----------
    n_components : int, optional
        How many modes to keep; by default all, up to 50.
    architecture : 1 or 2
        1 makes the basis images independent, which makes them local. 2 makes the codes independent.
    seed : int
        Chooses where the search starts.

    Examples
    --------
    >>> faces = si.datasets.simulate_expressions(n_people=3).image
    >>> si.ICA(n_components=4).fit(faces).components.shape
    (4, 165, 120)
    """

    def __init__(self, n_components: int | None = None, *, architecture: int = 1, seed: int = 0) -> None:
        super().__init__(n_components)
        if architecture not in (1, 2):
            raise ValueError(f"`architecture` must be 1 or 2; got {architecture!r}.")
        self.architecture, self.seed = architecture, seed

    def _principal_count(self, labels: np.ndarray | None) -> int:
        return self.n_components or USUAL_MODES

    def _mix(
        self, scatter: np.ndarray, scores: np.ndarray, labels: np.ndarray | None, axes: np.ndarray | None
    ) -> np.ndarray:
        assert axes is not None
        self._require_modes(len(scatter))
        signals = axes if self.architecture == 1 else scores
        scale = 1 / np.sqrt((abs(signals) ** 2).mean(axis=0))
        observations = np.concatenate([signals.real, signals.imag]) if np.iscomplexobj(signals) else signals
        # One BLAS thread, since the search would magnify the rounding that the number of threads changes.
        with _PROCESS_SETTINGS, threadpool_limits(1, "blas"), warnings.catch_warnings():
            # Faces have many nearly Gaussian directions, among which the search drifts without gain.
            warnings.filterwarnings("ignore", "Picard did not converge")
            _, unmixing, _ = picard(
                (observations * scale).T,
                ortho=False,
                extended=False,
                whiten=False,
                max_iter=100,
                tol=1e-4,
                random_state=self.seed,
            )
        mix = scale[:, None] * unmixing.T
        return mix / np.sqrt(
            (abs(signals @ mix) ** 2).sum(axis=0) / (1 if self.architecture == 1 else len(scores))
        )
