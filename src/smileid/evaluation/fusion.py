"""Joining several kinds of evidence about the same claims. The chapter "Timing and fusion" explains it."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit

CLAIM = ["fold", "rotation", "sample", "person", "claimed"]
MOST_GROUPS = 8
# Keeps the weights finite when some score makes no error on the calibrating claims.
RIDGE = 1e-3


def _calibrate(scores: np.ndarray, genuine: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights of 0 or more and an offset that make `scores` a log-likelihood ratio: logistic regression."""
    if genuine.all() or not genuine.any():
        raise ValueError(
            "Fusion calibrates each claim on the genuine and impostor claims of other people, and there "
            "are too few. Record at least four people, or use more impostor groups."
        )
    mean, spread = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-12)
    terms = (
        np.column_stack([(scores - mean) / spread, np.ones(len(scores))]) * np.where(genuine, 1, -1)[:, None]
    )
    share = np.where(genuine, 0.5 / genuine.sum(), 0.5 / (~genuine).sum())
    ridge = np.append(np.full(len(mean), RIDGE), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = terms @ weights
        value = share @ np.logaddexp(0, -margins) + ridge @ weights**2 / 2
        return value, ridge * weights - (share * expit(-margins)) @ terms

    bounds = [(0, None)] * len(mean) + [(None, None)]
    fitted = minimize(loss, np.zeros(len(ridge)), jac=True, bounds=bounds, tol=1e-12).x
    weights = fitted[:-1] / spread
    return weights, fitted[-1] - weights @ mean


def fuse_scores(*, seed: int = 0, **tables: pd.DataFrame) -> pd.DataFrame:
    """Join tables of the same claims into one, by a weighted sum that is calibrated on other people.

    People are dealt into groups. A claim's weights are learned from claims in which nobody from its two
    people's groups takes part, on either side. See the chapter "Timing and fusion".

    Parameters
    ----------
    **tables
        Claims under any names, from `verification_scores` or `claims_from_similarity` on the same samples
        with the same folds and seed. A single table is simply calibrated.

    Returns
    -------
    DataFrame
        The claims, with `score` as a log-likelihood ratio: above 0, the evidence favours the claim.
        `attrs["weights"]` holds each table's mean weight, for one standard deviation of its scores.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=5, n_episodes=50, images=False).field
    >>> upper, lower = (si.verification_scores(fields[..., rows, :]) for rows in (slice(64), slice(64, None)))
    >>> list(si.fuse_scores(upper=upper, lower=lower).attrs["weights"])
    ['upper', 'lower']
    """
    if not tables:
        raise ValueError("Pass the tables by name, as in `fuse_scores(motion=claims, timing=other_claims)`.")
    first = next(iter(tables.values()))
    keys = [key for key in CLAIM if key in first]
    for name, table in tables.items():
        if missing := {*keys, "sample", "person", "claimed", "genuine", "score"} - set(table):
            raise ValueError(f"`{name}` is not a table of claims: it lacks the columns {sorted(missing)}.")
        if not np.isfinite(table["score"]).all():
            raise ValueError(
                f"`{name}` holds NaN or infinite scores. Leave those samples out of every table."
            )
    ordered = [table.reset_index(drop=True).sort_values(keys) for table in tables.values()]
    for name, table in zip(tables, ordered, strict=True):
        if not np.array_equal(table[keys], ordered[0][keys]):
            raise ValueError(
                f"`{name}` holds other claims than the first table. Score the same samples, in the same "
                "order, with the same `folds`, `impostor_groups` and `seed`."
            )
    scores = np.column_stack([table["score"] for table in ordered])[np.argsort(ordered[0].index)].astype(
        float
    )
    people, names = pd.factorize(pd.concat([first["person"], first["claimed"]]), sort=True)
    count, genuine = min(len(names), MOST_GROUPS), first["genuine"].to_numpy(bool)
    groups = (np.random.default_rng(seed).permutation(len(names)) % count)[people].reshape(2, -1)
    # A claim within one group leaves out the next too, so that genuine claims get no more calibration data.
    absent = np.sort([groups[0], (groups[1] + (groups[0] == groups[1])) % count], axis=0)
    fused, all_weights = np.empty(len(first)), []
    for pair, claims in first.groupby(list(absent)).indices.items():
        others = ~np.isin(groups, pair).any(axis=0)
        weights, offset = _calibrate(scores[others], genuine[others])
        fused[claims] = scores[claims] @ weights + offset
        all_weights.append(weights * scores.std(axis=0))
    result = first[[column for column in first if column in (*CLAIM, "genuine")]].assign(score=fused)
    result.attrs = {
        "failures_to_acquire": max(table.attrs.get("failures_to_acquire", 0) for table in tables.values()),
        "weights": dict(zip(tables, np.mean(all_weights, axis=0).tolist(), strict=True)),
    }
    return result
