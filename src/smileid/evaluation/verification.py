"""The smile paper's verification protocol. The chapter "The verification protocol" explains it."""

import copy
import json
from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from ..fields import Array
from ..matching.correlation import best_match, correlation
from ..matching.folds import deal_folds, distinct_per_person, fingerprints
from ..matching.signature import Signature
from ..parallel import thread_map
from ..subspaces.base import Subspace, gram_matrix
from ..subspaces.lda import LDA
from ..subspaces.pca import PCA
from ..subspaces.samples import as_rows, as_samples, labels_of

Folds = int | Literal["session"]
# From the training rows and their people to every sample's score against each client, in sorted order.
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]
MOST_SESSION_FOLDS = 5


def _assign_folds(samples: xr.DataArray, people: np.ndarray, folds: Folds, seed: int) -> np.ndarray:
    if folds == "session":
        sessions = labels_of(samples, "session")
        most = distinct_per_person(people, sessions).max()
        if most < 2:
            raise ValueError(
                "Folds by session need people who were recorded in two or more sessions. Use folds=5."
            )
        return deal_folds(people, sessions, min(most, MOST_SESSION_FOLDS), seed)
    if isinstance(folds, str) or folds < 2:
        raise ValueError(f'`folds` must be 2 or more, or "session"; got {folds!r}.')
    copies = fingerprints(as_rows(samples))
    counts = distinct_per_person(people, copies)
    if counts.min() < 2:
        raise ValueError(
            "Each person needs at least two different samples, one to enrol and one to test, but there is "
            f"only one for {counts.index[counts < 2].tolist()[:10]}. Add samples, or leave those people out."
        )
    if counts.max() < folds:
        raise ValueError(
            f"There are too few samples per person for {folds} folds: nobody has more than {counts.max()}. "
            f"Add samples, or pass folds={counts.max()}."
        )
    return deal_folds(people, copies, folds, seed)


def _run_protocol(
    samples: xr.DataArray,
    make_scorer: Callable[[], Scorer],
    folds: Folds,
    impostor_groups: int | None,
    seed: int,
    workers: int | None,
) -> pd.DataFrame:
    labels = labels_of(samples, "person")
    names, people = np.unique(labels, return_inverse=True)
    if len(names) < 3:
        raise ValueError(
            f"The protocol needs at least three people, an impostor and two clients, but got {len(names)}. "
            "Add samples of another person."
        )
    if impostor_groups is not None and not 2 <= impostor_groups <= len(names):
        raise ValueError(
            f"`impostor_groups` must lie between 2 and the {len(names)} people; got {impostor_groups}."
        )
    fold = _assign_folds(samples, labels, folds, seed)
    group = (
        people
        if impostor_groups is None
        else np.random.default_rng(seed).permutation(len(names))[people] % impostor_groups
    )
    score = make_scorer()

    def one_fit(turn: tuple[int, int]) -> dict[str, np.ndarray]:
        held_out, absent = fold == turn[0], group == turn[1]
        training = np.flatnonzero(~held_out & ~absent)
        clients = np.unique(people[training])
        scores = score(training, people[training])
        sample, client = np.nonzero(held_out[:, None] & (absent[:, None] | (people[:, None] == clients)))
        claimed_scores, quantile = scores[sample, client], np.empty(len(sample))
        for at, claims in pd.Series(client).groupby(client).indices.items():
            others = np.sort(scores[training[people[training] != clients[at]], at])
            quantile[claims] = np.searchsorted(others, claimed_scores[claims], side="right") / max(
                len(others), 1
            )
        turns = {"fold": np.full(len(sample), turn[0]), "rotation": np.full(len(sample), turn[1])}
        return {
            **turns,
            "sample": sample,
            "claimed": clients[client],
            "score": claimed_scores,
            "quantile": quantile,
        }

    turns = [(held_out, absent) for held_out in np.unique(fold) for absent in np.unique(group)]
    with threadpool_limits(1, "blas"):  # the fits share out the cores, and rounding stays the same
        fits = list(tqdm(thread_map(one_fit, turns, workers), "Fits", len(turns), leave=False, delay=20))
    claims = pd.DataFrame({column: np.concatenate([fit[column] for fit in fits]) for column in fits[0]})
    person, claimed = people[claims["sample"]], claims["claimed"].to_numpy()
    claims = claims.assign(
        person=pd.Index(names)[person], claimed=pd.Index(names)[claimed], genuine=person == claimed
    )
    claims = claims[["fold", "person", "claimed", "genuine", "score", "quantile", "sample", "rotation"]]
    claims.attrs["failures_to_acquire"] = len(json.loads(samples.attrs.get("failures", "[]")))
    return claims


def _scorer(samples: xr.DataArray, model: Subspace | Signature) -> Scorer:
    """Do once whatever involves no training, and return the rest of the method."""
    if isinstance(model, Signature):
        features = model.features(samples)
        return lambda training, people: model.learn(features[training], people).scores(features)
    rows = as_rows(samples)
    gram = gram_matrix(rows) if type(model) in (PCA, LDA) and len(rows) <= rows.shape[1] else None

    def score(training: np.ndarray, people: np.ndarray) -> np.ndarray:
        own = copy.copy(model)
        if gram is None:
            chosen = samples.isel(sample=training).assign_coords(person=("sample", people))
            codes = np.asarray(own.fit(chosen).transform(samples))
        else:
            codes = own.codes_from_gram(gram, training, people)
        return best_match(correlation(codes, codes[training]), people)

    return score


def verification_scores(
    fields: Array,
    model: Subspace | Signature | None = None,
    *,
    folds: Folds = 5,
    impostor_groups: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> pd.DataFrame:
    """Score every claim of the published protocol.

    For each fold, each person in turn is the impostor and is absent from training. The impostor's samples in
    the fold claim to be each client, and the clients' samples in it claim to be themselves.

    Parameters
    ----------
    fields : (sample, component, y, x)
        With a `person` coordinate. Images and `(sample, feature)` tables are taken too.
    model : PCA, LDA, ICA or Signature
        Fitted afresh for every turn. A subspace scores a claim by its best correlation with the client's
        training samples. The default is `Signature()`, our best method.
    folds : int or "session"
        "session" keeps each session whole, in up to five folds, so no claim meets a smile of its own day.
    impostor_groups : int, optional
        Leave people out in this many groups, not one by one. That needs far fewer fits when there are many
        people, but each fit has fewer clients to learn from, and a group's members never claim each other.

    Returns
    -------
    DataFrame
        A row a claim: `fold`, `person`, `claimed`, `genuine`, `score`, the `sample`'s position, and the
        `rotation` that tells a fold's fits apart. `quantile` is the share of the other clients' training
        samples that score no higher against the claimed client; a threshold on it is the paper's
        person-specific order statistic.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=4, n_episodes=40, images=False).field
    >>> claims = si.verification_scores(fields, si.LDA())
    >>> len(claims), int(claims.genuine.sum())
    (240, 120)
    """
    samples, chosen = as_samples(fields, "fields"), Signature() if model is None else model
    return _run_protocol(samples, lambda: _scorer(samples, chosen), folds, impostor_groups, seed, workers)


def claims_from_similarity(
    similarity: Array,
    samples: xr.DataArray,
    *,
    folds: Folds = 5,
    impostor_groups: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The claims of `verification_scores(samples)`, scored by a `(probe, reference)` matrix of your own.

    A claim's score is its best match among the client's training samples. See "Timing and fusion".

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=3, n_episodes=15, images=False).field
    >>> sizes = si.magnitude(fields).mean(["y", "x"]).values
    >>> len(si.claims_from_similarity(-abs(sizes[:, None] - sizes), fields))
    60
    """
    samples, matrix = as_samples(samples, "samples"), np.asarray(similarity)
    if matrix.shape != (samples.sizes["sample"],) * 2:
        raise ValueError(
            f"`similarity` needs a row and a column for each sample, but has the shape {matrix.shape}."
        )

    def score(training: np.ndarray, people: np.ndarray) -> np.ndarray:
        return best_match(matrix[:, training], people)

    return _run_protocol(samples, lambda: score, folds, impostor_groups, seed, 1)
