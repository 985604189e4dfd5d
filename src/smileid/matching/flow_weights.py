"""The weighting paper's distances. The chapter "Flow weights and weighted subspaces" explains them."""

from collections.abc import Collection, Sequence

import numpy as np
import xarray as xr

from ..motion.flow import PRESETS, flow_between
from ..parallel import thread_map
from ..sampling import warp_into
from ..subspaces.base import Subspace


def flow_weights(gallery: np.ndarray, probe: np.ndarray, preset: str = "fast") -> np.ndarray:
    """Eq. 2 and 3, `(gallery, y, x)`: at each pixel, the longest flow from any gallery face less this face's."""
    lengths = np.empty_like(gallery)
    for face, length in zip(gallery, lengths, strict=True):
        flow = flow_between(face, probe, PRESETS[preset])
        np.sqrt(np.einsum("cyx,cyx->yx", flow, flow), out=length)
    return np.subtract(lengths.max(axis=0), lengths, out=lengths)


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
    """A gallery made ready for several subspaces at once. Models that are not yet fitted are fitted in place."""

    def __init__(self, gallery: xr.DataArray, models: Sequence[Subspace], workers: int | None) -> None:
        def basis_of(model: Subspace) -> np.ndarray:
            components = (model if hasattr(model, "components") else model.fit(gallery)).components.values
            if components.shape[1:] != gallery.shape[1:] or np.iscomplexobj(components):
                raise ValueError(
                    f"The model was fitted on {components.dtype} samples of shape {components.shape[1:]}, not on "
                    f"images of shape {gallery.shape[1:]}. Pass it unfitted, and it is fitted on the gallery."
                )
            return components.reshape(len(components), -1)

        bases = list(thread_map(basis_of, models, workers))
        self.gallery, self.starts = gallery.values, np.cumsum([0, *map(len, bases[:-1])])
        self.basis, self.mix = np.concatenate(bases, dtype=float), None
        if len(bases) > 1:
            # Subspaces of one gallery overlap, so project once on their joint span and mix the few results.
            gram = self.basis @ self.basis.T
            scale = np.sqrt(gram.diagonal())
            values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
            vectors = vectors[:, values > 1e-11 * values[-1]]
            self.basis, self.mix = (vectors.T / scale) @ self.basis, vectors.T * scale
        self.single = self.basis.astype(np.float32)
        self.codes = self._project(self.gallery, self.basis)

    def _project(self, images: np.ndarray, basis: np.ndarray) -> np.ndarray:
        codes = images.reshape(-1, basis.shape[1]) @ basis.T
        return codes if self.mix is None else codes @ self.mix

    def __call__(self, probe: np.ndarray, weightings: Collection[str], preset: str) -> dict[str, np.ndarray]:
        """Distances `(model, gallery)` under "none" and any flow weighting asked for, from one flow a pair."""
        gaps = {"none": self.codes - self._project(probe, self.basis)}
        if "published" in weightings or "pixel" in weightings:
            weights = flow_weights(self.gallery, probe, preset)
        if "published" in weightings:
            gaps["published"] = self._project(weights, self.single) * gaps["none"]
        if "pixel" in weightings:
            for face, weight in zip(self.gallery, weights, strict=True):
                # A face that moved most everywhere, such as a gallery's only one, has no pixel to prefer.
                mean = weight.mean()
                weight[:] = (face - probe) * (weight / mean if mean > 0 else 1)
            gaps["pixel"] = self._project(weights, self.single)
        return {name: np.sqrt(np.add.reduceat(gap**2, self.starts, axis=1)).T for name, gap in gaps.items()}
