"""Distances between faces whose expressions differ."""

import copy
from collections.abc import Sequence

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from ..fields import IMAGE_DIMS, Array, as_image, require_same_size
from ..motion.flow import PRESETS
from ..motion.pairs import as_pair, measurable
from ..parallel import thread_map
from ..subspaces.base import Subspace
from ..subspaces.pca import PCA
from .flow_weights import SubspaceMatcher, morph, neutral_template
from .local import LocalMatcher

WEIGHTINGS = ("none", "published", "pixel", "morphing", "local")


def as_faces(images: Array, name: str) -> xr.DataArray:
    """Return one face or a collection as `(sample, y, x)`."""
    faces = as_image(images, name)
    if faces.ndim > 3 or faces.size == 0:
        raise ValueError(
            f"`{name}` needs the shape (sample, y, x) and at least one face, but has {faces.shape}."
        )
    as_pair(faces, faces)
    return faces.expand_dims("sample") if faces.ndim == 2 else faces.rename({faces.dims[0]: "sample"})


class Matcher:
    """A gallery made ready for every model under every weighting, which share what work they can."""

    def __init__(
        self,
        gallery: xr.DataArray,
        models: Sequence[Subspace],
        weightings: Sequence[str],
        preset: str,
        workers: int | None,
    ) -> None:
        for name, given, known in (
            ("weighting", weightings, WEIGHTINGS),
            ("preset", [preset], tuple(PRESETS)),
        ):
            if not given or not set(given) <= set(known):
                raise ValueError(f"Choose the {name} from {known}, not {', '.join(map(repr, given))}.")
        if not all(isinstance(model, Subspace) for model in models):
            raise TypeError(f"A model is a subspace such as si.PCA(), with its brackets; got {list(models)}.")
        gallery = gallery.copy(data=np.stack([measurable(face, "gallery") for face in gallery.values]))
        self.weightings, self.preset = weightings, preset

        def prepare(faces: xr.DataArray) -> SubspaceMatcher:
            return SubspaceMatcher(faces, [copy.copy(model) for model in models], workers)

        self.plain = prepare(gallery) if set(weightings) - {"morphing", "local"} else None
        if "morphing" in weightings:
            self.template = neutral_template(gallery)
            morphed = thread_map(lambda face: morph(face, self.template, preset), gallery.values, workers)
            self.morphed = prepare(gallery.copy(data=np.stack(list(morphed))))
        if "local" in weightings:
            self.local = LocalMatcher(gallery.values)

    def __call__(self, probe: np.ndarray) -> np.ndarray:
        """Distances `(method, gallery)`: each weighting has a row for each model, but one for "local"."""
        probe = measurable(probe, "probes")
        found = self.plain(probe, self.weightings, self.preset) if self.plain else {}
        if "morphing" in self.weightings:
            found["morphing"] = self.morphed(morph(probe, self.template, self.preset), (), self.preset)[
                "none"
            ]
        if "local" in self.weightings:
            found["local"] = self.local(probe)[None]
        return np.concatenate([found[weighting] for weighting in self.weightings], dtype=float)


def _labels(faces: xr.DataArray, role: str) -> dict[str, tuple[str, np.ndarray]]:
    return {
        role if name == "sample" else f"{role}_{name}": (
            role,
            np.broadcast_to(label.values, len(faces)).copy(),
        )
        for name, label in faces.coords.items()
        if set(label.dims) <= {"sample"}
    }


def expression_distances(
    gallery: Array,
    probes: Array,
    model: Subspace | None = None,
    weighting: str | None = None,
    *,
    preset: str = "fast",
    workers: int | None = None,
) -> xr.DataArray:
    """How far each probe T is from each gallery face I, in a way that forgives a change of expression.

    The chapter "Flow weights and weighted subspaces" explains the weightings, and "Leave one expression out"
    explains local matching. Distances depend on the whole gallery, so compare them only within one gallery.

    Parameters
    ----------
    gallery, probes : (sample, y, x)
        Roughly aligned faces of one size. Chunked probes give a lazy result.
    model : PCA, LDA or ICA, optional
        The subspace Φ. A fitted model is used as it is; of an unfitted one, a copy is fitted on the gallery.
    weighting : str, optional
        By default "local" without a model and "pixel" with one. The first four use `PCA()` if given no model.

        - "none": ‖Φ(I − T)‖.
        - "published": ‖(ΦW) ⊙ Φ(I − T)‖, where W = max ‖F‖ − ‖F‖ at each pixel of the flow F from I to T,
          and the maximum runs over all pixels and gallery faces.
        - "pixel": ‖Φ(W ⊙ (I − T))‖, where W ∝ 1 / (‖F‖² + (mean ‖F‖)²) has mean 1 for each pair.
        - "morphing": "none", after warping every face onto the gallery's mean neutral face.
        - "local": our best method, which matches patches of gradient orientations. It runs from 0 to 1.
    preset : "fast" or "accurate"
        As for `optical_flow`.
    workers : int, optional
        How many threads to use; by default one for each core. The result does not depend on it.

    Returns
    -------
    (probe, gallery)
        With each side's labels, as `probe_person`, `gallery_person` and so on.

    Examples
    --------
    >>> faces = si.datasets.simulate_expressions(n_people=3).image
    >>> gallery, probes = faces[faces.expression == "neutral"], faces[faces.expression == "scream"]
    >>> distances = si.expression_distances(gallery, probes)
    >>> nearest = distances.gallery_person[distances.argmin("gallery")]
    >>> bool((nearest == distances.probe_person).all())
    True
    """
    gallery, probes = as_faces(gallery, "gallery"), as_faces(probes, "probes")
    require_same_size(gallery=gallery, probes=probes)
    weighting = weighting or ("local" if model is None else "pixel")
    if weighting == "local" and model is not None:
        raise ValueError("Local matching uses no subspace. Leave out the model, or choose another weighting.")
    count, threads = len(gallery), workers
    if probes.chunks:
        probes, threads = probes.chunk(y=-1, x=-1), 1  # dask shares out the chunks

    def match(faces: np.ndarray) -> np.ndarray:
        return np.concatenate([np.empty((0, count)), *thread_map(matcher, faces, threads)])

    # Threads share out the probes, so BLAS threads would only compete with them and change the rounding.
    with threadpool_limits(1, "blas"):
        matcher = Matcher(gallery, [PCA() if model is None else model], [weighting], preset, workers)
        distances = xr.apply_ufunc(
            match,
            xr.DataArray(probes.data, dims=("probe", *IMAGE_DIMS)),
            input_core_dims=[IMAGE_DIMS],
            output_core_dims=[["gallery"]],
            dask="parallelized",
            dask_gufunc_kwargs={"output_sizes": {"gallery": count}},
            output_dtypes=[float],
        )
    source = {"source": probes.attrs["source"]} if "source" in probes.attrs else {}
    labels = _labels(probes, "probe") | _labels(gallery, "gallery")
    return distances.rename("distance").assign_coords(labels).assign_attrs(source, weighting=weighting)
