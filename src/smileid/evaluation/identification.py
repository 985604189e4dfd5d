"""The weighting paper's protocol. The chapter "Leave one expression out" explains it."""

import copy
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from ..matching.expression import WEIGHTINGS, Matcher, as_faces
from ..matching.folds import fingerprints
from ..parallel import thread_map
from ..subspaces.base import Subspace
from ..subspaces.samples import labels_of
from .ranks import rank_of_owner


def _splits(
    faces: xr.DataArray, labels: pd.DataFrame, enrolled: np.ndarray, expressions: Sequence[str]
) -> list[tuple[pd.Index, pd.Index]]:
    """The gallery and the probes for each expression that is left out."""
    content = pd.Series(fingerprints(faces.values))
    splits, copies, strangers = [], 0, 0
    for expression in expressions:
        probes = labels["expression"] == expression
        copied = enrolled & ~probes & content.isin(content[probes])
        gallery = enrolled & ~probes & ~copied
        known = probes & labels["person"].isin(labels["person"][gallery])
        if not known.any() or labels["person"][gallery].nunique() < 2:
            raise ValueError(
                f"Leaving out {expression!r} needs probes with that expression, and a gallery of at least "
                f"two people with another. The expressions are {labels['expression'].unique().tolist()}."
            )
        splits.append((labels.index[gallery], labels.index[known]))
        copies, strangers = copies + copied.sum(), strangers + (probes & ~known).sum()
    if copies:
        warnings.warn(f"{copies} gallery faces are left out as exact copies of a probe.", stacklevel=3)
    if strangers:
        warnings.warn(f"{strangers} probes are left out, as their person has no gallery face.", stacklevel=3)
    return splits


def _unfitted(model: Subspace) -> Subspace:
    """A copy with the same settings and nothing learnt, since an earlier fit may have seen the probes."""
    fresh = copy.copy(model)
    if hasattr(fresh, "components"):
        del fresh.components
    return fresh


def leave_one_expression_out(
    images: xr.DataArray,
    models: Subspace | Sequence[Subspace] | Mapping[str, Subspace] = (),
    weightings: str | Sequence[str] | None = None,
    *,
    expressions: str | Sequence[str] | None = None,
    gallery_session: str | None = None,
    preset: str = "fast",
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Identify the faces of each expression in turn, from a gallery of the other expressions.

    The gallery comes from one session and the probes from all, so one call runs both of the paper's
    experiments. Each flow is computed once for all methods, and a thread holds only one probe's flows. An
    exact copy of a probe never enters its gallery.

    Parameters
    ----------
    images : (sample, y, x)
        With the coordinates `person`, `expression` and, if there are several, `session`.
    models
        Subspaces, each fitted afresh on every gallery. A dictionary gives them names of your own.
    weightings
        As for `expression_distances`. By default all five, or only "local" if there are no models.
    expressions
        The expressions to leave out; by default each one.
    gallery_session
        By default the first in sorted order.
    preset, workers
        As for `expression_distances`.

    Returns
    -------
    DataFrame
        For `accuracy`, `cmc` and `compare_ranks`: `design` ("within session" or "across sessions"),
        `method` (such as "LDA pixel"), `probe` (its place in `images`), its labels, and `rank`.

    Examples
    --------
    >>> faces = si.datasets.simulate_expressions(n_people=3).image
    >>> ranks = si.leave_one_expression_out(faces, si.PCA(), ["none", "pixel"], expressions="scream")
    >>> si.accuracy(ranks)[["design", "method", "probes"]]
                design     method  probes
    0   within session   PCA none       3
    1   within session  PCA pixel       3
    2  across sessions   PCA none       3
    3  across sessions  PCA pixel       3
    """
    faces = as_faces(images, "images").compute()
    labels = pd.DataFrame({name: labels_of(faces, name) for name in ("person", "expression")})
    labels["session"] = labels_of(faces, "session") if "session" in faces.coords else "1"
    gallery_session = labels["session"].min() if gallery_session is None else gallery_session
    enrolled = (labels["session"] == gallery_session).to_numpy()
    if not enrolled.any():
        raise ValueError(
            f"Choose `gallery_session` from {labels['session'].unique().tolist()}, not {gallery_session!r}."
        )
    if not isinstance(models, Mapping):
        listed = list(models) if isinstance(models, Sequence) else [models]
        if len(models := {type(model).__name__: model for model in listed}) < len(listed):
            raise ValueError(
                "Two models are of the same kind. Pass them as a dictionary from names to models."
            )
    if weightings is None:
        weightings = WEIGHTINGS if models else "local"
    weightings = list(dict.fromkeys(np.atleast_1d(weightings).tolist()))
    if not models and weightings != ["local"]:
        raise ValueError(
            f"The weightings {weightings} need a subspace. Pass models such as [si.PCA(), si.LDA()]."
        )
    methods = [f"{name} {how}".strip() for how in weightings for name in ([""] if how == "local" else models)]
    left_out = np.atleast_1d(labels["expression"].unique() if expressions is None else expressions).tolist()
    splits = _splits(faces, labels, enrolled, list(dict.fromkeys(left_out)))

    def prepare(gallery: pd.Index) -> Matcher:
        unfitted = [_unfitted(model) for model in models.values()]
        return Matcher(faces[gallery], unfitted, weightings, preset, workers)

    def identify(gallery: pd.Index, probes: pd.Index, matcher: Matcher) -> np.ndarray:
        people, ranks = labels["person"].to_numpy(), []
        for probe, distances in zip(probes, thread_map(matcher, faces.values[probes], workers), strict=True):
            ranks.append(rank_of_owner(distances, people[gallery], people[probe]))
            bar.update()
        return np.array(ranks)

    tested = np.concatenate([probes for _, probes in splits])
    with threadpool_limits(1, "blas"), tqdm(total=len(tested), unit="probe", disable=not progress) as bar:
        # ICA keeps only one core busy, so the next gallery is fitted while this one's probes are matched.
        matchers = thread_map(prepare, [gallery for gallery, _ in splits], workers, ahead=1)
        ranks = np.concatenate(
            [identify(*split, matcher) for split, matcher in zip(splits, matchers, strict=True)]
        )
    labels.insert(0, "probe", labels.index)
    labels.insert(0, "design", np.where(enrolled, "within session", "across sessions"))
    if "source" in faces.attrs:
        labels.insert(0, "source", faces.attrs["source"])
    table = pd.concat(
        labels.loc[tested].assign(method=method, rank=ranks[:, at]) for at, method in enumerate(methods)
    )
    return table.sort_values("design", ascending=False, kind="stable", ignore_index=True)
