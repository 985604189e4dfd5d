"""Identification rates from tables of ranks. The chapter "Leave one expression out" explains them.

A table has a row for each probe under each method. Its `rank` is the place of the probe's own person when the
gallery's people are sorted by their nearest face. A tie counts against the method.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .metrics import rate_interval


def rank_of_owner(distances: np.ndarray, people: np.ndarray, owner: object) -> np.ndarray:
    """The rank of one probe's `owner` in each row of `distances` to gallery faces of these `people`."""
    own = people == owner
    if not own.any():
        raise ValueError(f"Person {owner} has no face in the gallery. Add one, or leave their probes out.")
    if np.isnan(distances).any():
        raise ValueError("The distances hold NaN, so they cannot be ranked.")
    return np.array([len(np.unique(people[row <= row[own].min()])) for row in distances])


def probe_ranks(distances: xr.DataArray, method: str | None = None) -> pd.DataFrame:
    """Turn what `expression_distances` returns into a table of ranks, by default named after its weighting.

    Examples
    --------
    >>> labels = {"probe_person": ("probe", ["a", "b"]), "gallery_person": ("gallery", ["a", "b"])}
    >>> si.probe_ranks(xr.DataArray([[0.1, 0.5], [0.2, 0.3]], labels, ("probe", "gallery")), "mine")
      method  probe person  rank
    0   mine      0      a     1
    1   mine      1      b     2
    """
    if not {"probe_person", "gallery_person"} <= set(distances.coords):
        raise ValueError(
            "Ranks need to know who is who. Give the gallery and the probes a `person` coordinate."
        )
    people, rows = distances["gallery_person"].values, distances.transpose("probe", "gallery").values
    labels = {
        str(name)[6:]: label.values for name, label in distances.coords.items() if str(name)[:6] == "probe_"
    }
    ranks = [
        rank_of_owner(row[None], people, owner)[0] for row, owner in zip(rows, labels["person"], strict=True)
    ]
    method = method or distances.attrs.get("weighting", "distance")
    return pd.DataFrame({"method": method, "probe": distances["probe"].values, **labels, "rank": ranks})


def _methods(ranks: pd.DataFrame) -> Iterable[tuple[dict[str, Any], pd.DataFrame]]:
    """Each method's rows in each design, with the labels that they share."""
    keys = [key for key in ("source", "design", "method") if key in ranks]
    return ((dict(zip(keys, name, strict=True)), rows) for name, rows in ranks.groupby(keys, sort=False))


def _rate(hits: pd.Series, person: pd.Series, seed: int) -> dict[str, float]:
    low, high = rate_interval(hits, person, seed)
    return {
        "accuracy": hits.mean(),
        "low": low,
        "high": high,
        "errors": int((~hits).sum()),
        "probes": len(hits),
    }


def accuracy(ranks: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """The share of probes, from 0 to 1, whose own person comes first: a row for each method and design.

    Returns
    -------
    DataFrame
        `accuracy` over all probes with its 95% interval over people, `low` to `high`, and the counts
        `errors`, `probes` and `people`. Where expressions are known, a column for each follows, and then
        their `mean` and sample standard deviation `std`, which are the paper's bars and whiskers.

    Examples
    --------
    >>> ranks = pd.DataFrame({"method": "mine", "person": ["a", "a", "b", "b"], "rank": [1, 1, 1, 2]})
    >>> si.accuracy(ranks)[["accuracy", "errors", "probes"]]
       accuracy  errors  probes
    0      0.75       1       4
    """
    summaries = []
    for labels, rows in _methods(ranks):
        hits = rows["rank"] == 1
        summary = labels | _rate(hits, rows["person"], seed) | {"people": rows["person"].nunique()}
        if "expression" in rows:
            each = hits.groupby(rows["expression"].values, sort=False).mean()
            summary |= each.to_dict() | {"mean": each.mean(), "std": each.std()}
        summaries.append(summary)
    return pd.DataFrame(summaries)


def cmc(ranks: pd.DataFrame, last_rank: int = 10, *, seed: int = 0) -> pd.DataFrame:
    """The cumulative match curve: `accuracy` when a person among the first `rank` counts as found.

    Examples
    --------
    >>> ranks = pd.DataFrame({"method": "mine", "person": ["a", "a", "b", "b"], "rank": [1, 1, 2, 3]})
    >>> si.cmc(ranks, 3)["accuracy"].tolist()
    [0.5, 0.75, 1.0]
    """
    return pd.DataFrame(
        labels | {"rank": rank} | _rate(rows["rank"] <= rank, rows["person"], seed)
        for labels, rows in _methods(ranks)
        for rank in range(1, last_rank + 1)
    )


def compare_ranks(ranks: pd.DataFrame, first: str, second: str, *, seed: int = 0) -> pd.DataFrame:
    """Compare two methods probe by probe: a row for each design.

    Returns
    -------
    DataFrame
        The first's accuracy less the second's as `difference`, with its 95% interval over people, `low` to
        `high`, and how many of the `probes` `only_first` and `only_second` got right.

    Examples
    --------
    >>> ranks = pd.DataFrame({"method": list("AABB"), "probe": [0, 1, 0, 1], "person": list("abab")})
    >>> si.compare_ranks(ranks.assign(rank=[1, 1, 1, 2]), "A", "B")["difference"].item()
    0.5
    """
    if not {first, second} <= set(ranks["method"]):
        raise ValueError(f"Compare two of {ranks['method'].unique().tolist()}, not {first!r} and {second!r}.")
    comparisons = []
    for labels, rows in _methods(ranks.assign(name=ranks["method"], method=f"{first} − {second}")):
        a, b = (
            rows[rows["name"] == name].set_index(["person", "probe"])["rank"].sort_index()
            for name in (first, second)
        )
        if not a.index.equals(b.index) or a.index.has_duplicates:
            raise ValueError("A paired comparison needs the same probes under both methods, once each.")
        gain = (a == 1).to_numpy(float) - (b == 1).to_numpy(float)
        low, high = rate_interval(gain, a.index.get_level_values("person"), seed)
        counts = {"only_first": (gain > 0).sum(), "only_second": (gain < 0).sum(), "probes": len(gain)}
        comparisons.append(labels | {"difference": gain.mean(), "low": low, "high": high} | counts)
    return pd.DataFrame(comparisons)
