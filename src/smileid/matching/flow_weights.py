"""The weighting paper's distances. The chapter "Flow weights and weighted subspaces" explains them."""

from collections.abc import Collection, Sequence

import numpy as np
import xarray as xr

from ..motion.flow import PRESETS, flow_between
from ..parallel import thread_map
from ..sampling import kernel, warp_into
from ..subspaces.base import Subspace


def flow_lengths(gallery: np.ndarray, probe: np.ndarray, preset: str = "fast") -> np.ndarray:
    """The paper's Eq. 2: how far each pixel of each gallery face moves to meet the probe."""
    lengths = np.empty_like(gallery)
    for face, length in zip(gallery, lengths, strict=True):
        flow = flow_between(face, probe, PRESETS[preset])
        flow *= flow
        np.sqrt(flow[0] + flow[1], out=length)
    return lengths


@kernel
def pixel_weights(length: np.ndarray) -> np.ndarray:
    """Our weights for one pair, with mean 1. They halve where the flow has its mean length.

    Those of the paper's Eq. 3 hang on the single longest flow, so one outlier makes them nearly even.
    """
    lengths, weights = length.ravel(), np.empty(length.size, np.float32)
    total = np.float32(0)
    for at in range(length.size):
        total += lengths[at]
    knee, total = np.float32((total / length.size) ** 2 + 1e-12), np.float32(0)
    for at in range(length.size):
        weights[at] = knee / (lengths[at] * lengths[at] + knee)
        total += weights[at]
    for at in range(length.size):
        weights[at] *= np.float32(length.size) / total
    return weights.reshape(length.shape)


def neutral_template(gallery: xr.DataArray) -> np.ndarray:
    """The mean of the gallery's neutral faces, or of all its faces where none is labelled "neutral"."""
    neutral = np.broadcast_to(gallery.coords.get("expression", "") == "neutral", len(gallery))
    return (gallery.values[neutral] if neutral.any() else gallery.values).mean(axis=0)


def morph(face: np.ndarray, template: np.ndarray, preset: str = "fast") -> np.ndarray:
    """Warp a face onto the template. All faces share one template, so no identity is needed."""
    u, v = flow_between(template, face, PRESETS[preset])
    morphed = np.empty_like(face)
    warp_into(face, u, v, morphed)
    return morphed


class SubspaceMatcher:
    """A gallery made ready for several subspaces at once. Unfitted models are fitted in place."""

    def __init__(self, gallery: xr.DataArray, models: Sequence[Subspace], workers: int | None) -> None:
        def basis_of(model: Subspace) -> np.ndarray:
            components = (model if hasattr(model, "components") else model.fit(gallery)).components.values
            if components.shape[1:] != gallery.shape[1:] or np.iscomplexobj(components):
                raise ValueError(
                    f"The model was fitted on {components.dtype} samples of shape {components.shape[1:]}, "
                    f"not on images of shape {gallery.shape[1:]}. Pass it unfitted to fit it on the gallery."
                )
            return components.reshape(len(components), -1)

        bases = list(thread_map(basis_of, models, workers))
        self.gallery, self.starts = gallery.values, np.cumsum([0, *map(len, bases[:-1])])
        basis, self.mix = np.concatenate(bases, dtype=float), None
        if len(bases) > 1:
            # Subspaces of one gallery overlap, so project once on their joint span and mix the few results.
            gram = basis @ basis.T
            scale = np.sqrt(gram.diagonal())
            values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
            vectors = vectors[:, values > 1e-11 * values[-1]]
            basis, self.mix = (vectors.T / scale) @ basis, vectors.T * scale
        # Single precision halves the cost of each pair; double keeps the distance to an exact copy at zero.
        self.basis, self.single = basis.T, basis.T.astype(np.float32, order="C")
        self.ones = self._project(np.ones(len(self.basis)), self.basis)
        self.codes = self._project(self.gallery, self.basis)

    def _project(self, images: np.ndarray, basis: np.ndarray) -> np.ndarray:
        codes = images.reshape(-1, len(basis)) @ basis
        return codes if self.mix is None else codes @ self.mix

    def __call__(self, probe: np.ndarray, weightings: Collection[str], preset: str) -> dict[str, np.ndarray]:
        """Distances `(model, gallery)` under "none" and the flow weightings, from one flow a pair."""
        gaps = {"none": self.codes - self._project(probe, self.basis)}
        if "published" in weightings or "pixel" in weightings:
            lengths = flow_lengths(self.gallery, probe, preset)
        if "published" in weightings:
            # Eq. 3 and 4 in one, Φ(max − lengths); the maximum is over all pixels and gallery faces.
            gaps["published"] = (lengths.max() * self.ones - self._project(lengths, self.single)) * gaps[
                "none"
            ]
        if "pixel" in weightings:
            for face, length in zip(self.gallery, lengths, strict=True):
                np.multiply(pixel_weights(length), face - probe, out=length)  # reusing the memory
            gaps["pixel"] = self._project(lengths, self.single)
        return {name: np.sqrt(np.add.reduceat(gap**2, self.starts, axis=1)).T for name, gap in gaps.items()}
