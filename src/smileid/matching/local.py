"""Local matching, our best way past an expression. The chapter "Leave one expression out" explains it.

Each patch of a gallery face looks for its best match near the same place in the probe. That absorbs the
motion which the paper's weights only discount, and it needs matrix products instead of a flow for each pair.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..motion.pyramid import shrink
from ..sampling import warp_into

CELLS = 32  # a picture of any size becomes about 32 × 32 cells
PATCH, STRIDE, REACH = 6, 3, 4  # in cells: a patch's side, the step between patches, and how far one may move
DIRECTIONS = np.exp(2j * np.pi * np.arange(8) / 8).astype(np.complex64)
MODES = 96
POSES = np.exp([0, 0.12, -0.12, 0.12j, -0.12j])  # as it is, 12% smaller or larger, turned 7° either way
POWER = 4  # so that a few patches that match well outweigh many that an open mouth or a shadow spoils


@cache
def _smoothing(size: int, new_size: int, sigma: float) -> np.ndarray:
    """The matrix that resamples an axis through a Gaussian of `sigma` new pixels."""
    distances = (np.arange(size) + 0.5) * new_size / size - (np.arange(new_size)[:, None] + 0.5)
    weights = np.exp(-0.5 * (distances / sigma) ** 2) * (abs(distances) < 4 * sigma)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _smooth(values: np.ndarray, sigma: float, factor: int = 1) -> np.ndarray:
    height, width = values.shape[-2:]
    return _smoothing(height, height // factor, sigma) @ values @ _smoothing(width, width // factor, sigma).T


def orientation_cells(image: np.ndarray, poses: np.ndarray = POSES[:1]) -> np.ndarray:
    """How strongly the grey level rises in each of eight directions, `(pose, row, column, direction)`.

    Gradients are divided by their local mean size, which takes out contrast and most of the lighting.
    """
    height, width = (4 * max(round(side * CELLS / np.sqrt(image.size)), PATCH) for side in image.shape)
    image, posed = shrink(image, height, width), np.empty((len(poses), height, width), np.float32)
    places = np.add.outer(1j * (np.arange(height) - (height - 1) / 2), np.arange(width) - (width - 1) / 2)
    for pose, out in zip(poses, posed, strict=True):
        motion = (pose - 1) * places
        warp_into(image, motion.real.astype(np.float32), motion.imag.astype(np.float32), out)
    down, across = np.gradient(_smooth(posed, 0.6, 2)[:, None], axis=(2, 3))
    size = np.sqrt(down**2 + across**2)
    contrast = _smooth(size, 2.0) + 0.2 * size.mean(axis=(2, 3), keepdims=True) + 1e-20
    rises = (
        across / contrast * DIRECTIONS.real[:, None, None] + down / contrast * DIRECTIONS.imag[:, None, None]
    )
    return np.ascontiguousarray(np.moveaxis(_smooth(np.maximum(rises, 0), 0.65, 2), 1, -1))


def _patches(cells: np.ndarray) -> np.ndarray:
    """A view of every patch, `(..., top, left, row, column, direction)`."""
    return np.moveaxis(sliding_window_view(cells, (PATCH, PATCH), axis=(-3, -2)), -3, -1)


def pose_distances(correlations: np.ndarray) -> np.ndarray:
    """1 minus the power mean of the patches' correlations, `(pose, gallery)`."""
    return 1 - (correlations**POWER).mean(axis=(1, 2)) ** (1 / POWER)


class LocalMatcher:
    """A gallery `(sample, y, x)` made ready for local matching.

    Patches are whitened over the gallery, so that the plain edges which all faces share count for little.
    """

    def __init__(self, gallery: np.ndarray) -> None:
        patches = [_patches(orientation_cells(image)[0]) for image in gallery]
        self.tops, self.lefts = (
            np.linspace(0, count - 1, round((count - 1) / STRIDE) + 1).round().astype(int)
            for count in patches[0].shape[:2]
        )
        grid, length = np.ix_(self.tops, self.lefts), PATCH * PATCH * len(DIRECTIONS)
        mean, moments = np.zeros(length), np.zeros((length, length))
        for face in patches:
            rows = face[grid].reshape(-1, length)
            mean += rows.mean(axis=0) / len(gallery)
            moments += rows.T @ rows / np.float32(len(rows) * len(gallery))
        variances, axes = np.linalg.eigh(moments - np.outer(mean, mean))
        # A tiny gallery leaves some modes without variance; they are dropped, since they point anywhere.
        kept = np.flatnonzero(variances > 1e-5 * variances[-1])[-MODES:]
        self.whitening = (axes[:, kept] / np.sqrt(variances[kept] + 0.2 * variances.mean())).astype(
            np.float32
        )
        self.centre = mean.astype(np.float32) @ self.whitening
        self.codes = np.stack([self._encode(face[grid]) for face in patches], axis=-1)

    def _encode(self, patches: np.ndarray) -> np.ndarray:
        codes = patches.reshape(-1, len(self.whitening)) @ self.whitening - self.centre
        codes /= np.sqrt(np.einsum("ij,ij->i", codes, codes))[:, None] + 1e-12
        return codes.reshape(*patches.shape[:-3], -1)

    def correlations(self, probe: np.ndarray) -> np.ndarray:
        """The best correlation, or zero, that each gallery patch finds: `(pose, row, column, gallery)`."""
        cells = np.pad(
            orientation_cells(probe, POSES), [(0, 0), (REACH, REACH), (REACH, REACH), (0, 0)], "edge"
        )
        codes, span = self._encode(_patches(cells)), 2 * REACH + 1
        best = np.empty((len(POSES), len(self.tops), len(self.lefts), self.codes.shape[-1]), np.float32)
        for row, top in enumerate(self.tops):
            for column, left in enumerate(self.lefts):
                near = np.moveaxis(codes[:, top : top + span, left : left + span], 0, 2)
                found = near.reshape(-1, codes.shape[-1]) @ self.codes[row, column]
                best[:, row, column] = found.reshape(span * span, len(POSES), -1).max(axis=0)
        return best.clip(0, 1)

    def __call__(self, probe: np.ndarray) -> np.ndarray:
        """The distance to each gallery face, in the pose that suits that face best."""
        return pose_distances(self.correlations(probe)).min(axis=0)
