"""Figures for matching across expressions."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import xarray as xr

from ..fields import magnitude
from ..matching.expression import expression_distances
from ..matching.flow_weights import pixel_weights
from ..matching.local import LocalMatcher, pose_distances
from ..motion.flow import optical_flow
from ..subspaces.base import Subspace
from .charts import bars, curves
from .panels import Panels
from .pictures import Picture, colour_field, picture, scalar_map
from .theme import GREEN


def ranking(distances: xr.DataArray, gallery: xr.DataArray, count: int = 6) -> list[Picture]:
    """The gallery faces nearest one probe, from its row of `expression_distances`.

    Its own person is outlined. See "Flow weights and weighted subspaces".

    Examples
    --------
    >>> faces = si.datasets.simulate_expressions(n_people=2).image
    >>> si.plots.ranking(si.expression_distances(faces[::8], faces[1])[0], faces[::8])
    [Picture('1. p01 ✓'), Picture('2. p02')]
    """
    panels = []
    for place, at in enumerate(np.argsort(distances.values)[:count], 1):
        person = distances["gallery_person"].values[at]
        own = person == distances["probe_person"].item()
        panel = picture(gallery[at], f"{place}. {person}{' ✓' if own else ''}", size=90)
        panels.append(panel.outline(GREEN) if own else panel)
    return panels


def _pair(face: xr.DataArray, probe: xr.DataArray) -> list[Picture]:
    roles = {"Gallery": face, "Probe": probe}
    return [picture(image, f"{role}: {image['person'].item()}", size=150) for role, image in roles.items()]


class WeightingSteps:
    """Every step from a pair of faces to a ranking, measured ahead for `explore`. `model` must be fitted.

    See "Flow weights and weighted subspaces".

    Examples
    --------
    >>> faces = si.datasets.simulate_expressions(n_people=3).image
    >>> steps = si.plots.WeightingSteps(faces[::8], faces[1:2], si.PCA().fit(faces[::8]))
    >>> steps(probe=0, face=1, weighting="pixel")[0]
    [Picture('Gallery: p02'), Picture('Probe: p01'), Picture('Flow'), Picture('Weight of each pixel')]
    """

    def __init__(self, gallery: xr.DataArray, probes: xr.DataArray, model: Subspace) -> None:
        self.gallery, self.probes, self.basis = gallery, probes, model.components.values
        self.flows = [optical_flow(gallery, probe) for probe in probes.values]
        self.distances = {
            how: expression_distances(gallery, probes, model, how) for how in ("none", "published", "pixel")
        }

    def __call__(self, probe: int, face: int, weighting: str) -> Panels:
        lengths = magnitude(self.flows[probe]).values
        if weighting == "published":
            weights = lengths.max() - lengths[face]
            on_modes = abs(np.tensordot(self.basis, weights))
        else:
            weights = pixel_weights(lengths[face]) if weighting == "pixel" else np.ones_like(lengths[face])
            on_modes = np.tensordot(self.basis**2, weights) / (self.basis**2).sum(axis=(1, 2))
        shares = {"weight": (np.arange(len(on_modes)) + 1, (on_modes / on_modes.mean()).round(3))}
        axes: dict[str, Any] = {
            "title": "Weight of each mode",
            "y_range": (0.01, 50),
            "log_y": True,
            "height": 200,
        }
        modes = curves(shares, "Mode", "Weight ÷ mean", mode="lines+markers", **axes).update_yaxes(dtick=1)
        pair = [
            *_pair(self.gallery[face], self.probes[probe]),
            colour_field(self.flows[probe][face], "Flow", limit=10, size=150),
            scalar_map(weights / weights.mean(), "Weight of each pixel", limits=(0, 1.8), size=150),
        ]
        return [
            pair,
            [modes],
            ["The nearest gallery faces"],
            ranking(self.distances[weighting][probe], self.gallery),
        ]


class PatchMatches:
    """How well each patch of a gallery face matches a probe, for `explore`. See "Leave one expression out".

    Examples
    --------
    >>> faces = si.datasets.simulate_expressions(n_people=2).image
    >>> si.plots.PatchMatches(faces[::8], faces[1:2])(probe=0, face=1)[:3]
    [Picture('Gallery: p02'), Picture('Probe: p01'), Picture('Best correlation')]
    """

    def __init__(self, gallery: xr.DataArray, probes: xr.DataArray) -> None:
        self.gallery, self.probes, matcher = gallery, probes, LocalMatcher(gallery.values)
        self.found = [matcher.correlations(probe) for probe in probes.values]

    def __call__(self, probe: int, face: int) -> Panels:
        distances = pose_distances(self.found[probe])[:, face]
        patches = self.found[probe][distances.argmin(), ..., face]
        return [
            *_pair(self.gallery[face], self.probes[probe]),
            scalar_map(patches, "Best correlation", limits=(0.3, 1), size=150),
            f"Distance: {distances.min():.2f}",
        ]


def accuracy_bars(table: pd.DataFrame, title: str = "", *, spread: bool = False) -> go.Figure:
    """One design's rows of `accuracy`, grouped by subspace. See "Leave one expression out".

    Whiskers are intervals over people or, with `spread`, the paper's standard deviation over expressions.

    Examples
    --------
    >>> ranks = pd.DataFrame({"method": ["PCA none", "PCA pixel"], "person": "a", "rank": [2, 1]})
    >>> [trace.name for trace in si.plots.accuracy_bars(si.accuracy(ranks)).data]
    ['none', 'pixel']
    """
    if spread:
        table = table.assign(
            accuracy=table["mean"], low=table["mean"] - table["std"], high=table["mean"] + table["std"]
        )
    words = table["method"].str.split()
    rows = (
        (100 * table[["accuracy", "low", "high"]])
        .round(1)
        .assign(subspace=words.str[0], weighting=words.str[-1])
    )
    axes: dict[str, Any] = {"x_title": "Identified (%)", "x_range": (0, 105), "title": title, "height": 380}
    figure = bars(rows, "subspace", "accuracy", interval=("low", "high"), group="weighting", **axes)
    return figure.update_traces(offset=-0.1, width=0.2, selector={"name": "local"})  # beside its label
