"""Error rates from tables of scores. The chapter "The verification protocol" explains them.

A higher score is more alike, and a score equal to the threshold is accepted.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..matching.folds import RESAMPLES, resample_people
from ..storage import FilePath


def interval(resampled: np.ndarray, trials: int | None = None) -> tuple[float, float]:
    """The middle 95% of resampled values.

    Resampling cannot invent an outcome that never occurred, so for a rate over `trials` an interval stuck at
    0 or 1 is widened to the exact binomial bound.
    """
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    if trials is not None:
        certain = 0.025 ** (1 / trials)
        low, high = min(low, certain), max(high, 1 - certain)
    return float(low), float(high)


def rate_interval(outcomes: ArrayLike, person: ArrayLike, seed: int = 0) -> tuple[float, float]:
    """A 95% interval over people for the mean of `outcomes`: booleans, or paired differences."""
    outcomes, (names, who) = np.asarray(outcomes), np.unique(person, return_inverse=True)
    draws = resample_people(len(names), seed)
    means = (draws @ np.bincount(who, outcomes)) / (draws @ np.bincount(who))
    return interval(means, len(outcomes) if outcomes.dtype == bool else None)


class _Sweep:
    """Two sets of scores, placed once among the thresholds so that any weighting is quick to count."""

    def __init__(self, genuine: ArrayLike, impostor: ArrayLike) -> None:
        sets = {"genuine": np.ravel(genuine).astype(float), "impostor": np.ravel(impostor).astype(float)}
        for name, scores in sets.items():
            if not len(scores) or np.isnan(scores).any():
                raise ValueError(
                    f"The {name} scores are empty or hold NaN. Pass at least one, and only numbers."
                )
        distinct, places = np.unique(np.concatenate(list(sets.values())), return_inverse=True)
        self.thresholds = np.append(distinct, np.inf)
        self.genuine, self.impostor = np.split(places, [len(sets["genuine"])])

    def errors(
        self, genuine: np.ndarray | None = None, impostor: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """False accepts and false rejects at each threshold, with each claim counted by its weight."""
        size = len(self.thresholds)
        false_accepts = np.bincount(self.impostor, impostor, size)[::-1].cumsum()[::-1]
        return false_accepts, np.bincount(self.genuine + 1, genuine, size).cumsum()


def _crossing(false_accepts: np.ndarray, false_rejects: np.ndarray) -> tuple[float, int]:
    """The equal error rate and the index of its threshold."""
    far, frr = false_accepts / false_accepts[0], false_rejects / false_rejects[-1]
    at = int(np.argmax(far <= frr))
    if far[at] != frr[at] and far[at - 1] + frr[at - 1] <= far[at] + frr[at]:
        at -= 1
    return float(far[at] + frr[at]) / 2, at


def equal_error_rate(*, genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The rate, from 0 to 1, at which false accepts and false rejects are equally frequent.

    Where no threshold makes them equal, it is their mean at whichever of the two thresholds around the
    crossing has the smaller sum: the rule of FVC2000 and pyeer.

    Examples
    --------
    >>> si.equal_error_rate(genuine=[0.9, 0.8, 0.7, 0.3], impostor=[0.1, 0.2, 0.25, 0.6])
    0.25
    """
    return _crossing(*_Sweep(genuine, impostor).errors())[0]


def _split(claims: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    genuine = claims["genuine"].to_numpy(bool)
    return claims[genuine], claims[~genuine]


def error_curve(claims: pd.DataFrame, by: str = "score") -> pd.DataFrame:
    """FAR and FRR with their counts at every threshold: the points of the ROC and DET curves.

    `by="quantile"` sweeps the paper's person-specific thresholds in place of one global threshold.

    Examples
    --------
    >>> si.error_curve(pd.DataFrame({"genuine": [True, False], "score": [0.9, 0.4]}))
       threshold  far  frr  false_accepts  false_rejects
    0        0.4  1.0  0.0              1              0
    1        0.9  0.0  0.0              0              0
    2        inf  0.0  1.0              0              1
    """
    genuine, impostor = _split(claims)
    sweep = _Sweep(genuine[by], impostor[by])
    accepts, rejects = sweep.errors()
    rates = {"far": accepts / len(impostor), "frr": rejects / len(genuine)}
    return pd.DataFrame(
        {"threshold": sweep.thresholds, **rates, "false_accepts": accepts, "false_rejects": rejects}
    )


def _resampled_rates(claims: pd.DataFrame, by: str, threshold: float, seed: int) -> np.ndarray:
    """EER, and FAR and FRR at `threshold`, in each resample of the people.

    An impostor's claim involves two people, and counts as often as that pair is drawn.
    """
    everyone, names = pd.factorize(pd.concat([claims["person"], claims["claimed"]]), sort=True)
    (person, claimed), genuine = np.split(everyone, 2), claims["genuine"].to_numpy(bool)
    scores = claims[by].to_numpy(float)
    # Two thousand thresholds resolve an interval, however many claims there are.
    edges = np.unique(
        np.append(np.quantile(scores[genuine], np.linspace(0, 1, 2000), method="lower"), threshold)
    )
    steps = np.searchsorted(edges, scores, side="right")
    sweep = _Sweep(steps[genuine], steps[~genuine])
    at = np.searchsorted(sweep.thresholds, np.searchsorted(edges, threshold, side="right"))
    owner, attacker, victim = person[genuine], person[~genuine], claimed[~genuine]
    rates = np.full((RESAMPLES, 3), np.nan)
    for row, drawn in zip(rates, resample_people(len(names), seed).astype(float), strict=True):
        accepts, rejects = sweep.errors(drawn[owner], drawn[attacker] * drawn[victim])
        if accepts[0] and rejects[-1]:
            row[:] = _crossing(accepts, rejects)[0], accepts[at] / accepts[0], rejects[at] / rejects[-1]
    return rates


def _percent(rate: float, ends: tuple[float, float]) -> str:
    return f"{rate:.1%} ({ends[0]:.1%} to {ends[1]:.1%})"


@dataclass(frozen=True, repr=False)
class ErrorRates:
    """Rates from 0 to 1, with 95% intervals over people and the counts behind them.

    The protocol repeats each episode's genuine claim for every impostor, so `episodes` is the number of
    independent trials, not `genuine_claims`.
    """

    eer: float
    eer_interval: tuple[float, float]
    threshold: float
    far: float
    far_interval: tuple[float, float]
    false_accepts: int
    impostor_claims: int
    frr: float
    frr_interval: tuple[float, float]
    false_rejects: int
    genuine_claims: int
    episodes: int
    people: int
    failures_to_acquire: int

    @property
    def frr_with_failures(self) -> float:
        """The false-reject rate when each recording that could not be measured counts as a rejection."""
        return (self.frr * self.episodes + self.failures_to_acquire) / (
            self.episodes + self.failures_to_acquire
        )

    def __repr__(self) -> str:
        eer, far, frr = map(
            _percent,
            (self.eer, self.far, self.frr),
            (self.eer_interval, self.far_interval, self.frr_interval),
        )
        lines = [
            f"EER {eer}, from {self.episodes:,} episodes of {self.people:,} people",
            f"FAR {far}: {self.false_accepts:,} of {self.impostor_claims:,} claims",
            f"FRR {frr}: {self.false_rejects:,} of {self.genuine_claims:,} claims",
        ]
        if failed := self.failures_to_acquire:
            lines.append(
                f"Failures to acquire: {failed:,} of {self.episodes + failed:,} recordings; "
                f"counting them as rejections, FRR {self.frr_with_failures:.1%}"
            )
        return "\n".join(lines)


def error_rates(
    claims: pd.DataFrame, by: str = "score", *, threshold: float | None = None, seed: int = 0
) -> ErrorRates:
    """The EER of a table of claims, and FAR and FRR at `threshold`, which by default is that of the EER.

    `by="quantile"` uses the paper's person-specific thresholds in place of one global threshold.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=4, n_episodes=40, images=False).field
    >>> rates = si.error_rates(si.verification_scores(fields, si.PCA(5)))
    >>> rates.episodes, rates.eer_interval[0] <= rates.eer <= rates.eer_interval[1]
    (40, True)
    """
    genuine, impostor = _split(claims)
    sweep = _Sweep(genuine[by], impostor[by])
    accepts, rejects = sweep.errors()
    eer, at = _crossing(accepts, rejects)
    if threshold is None:
        threshold = float(sweep.thresholds[at])
    at = int(np.searchsorted(sweep.thresholds, threshold))
    episodes = genuine["sample"].nunique() if "sample" in claims else len(genuine)
    eers, fars, frrs = _resampled_rates(claims, by, threshold, seed).T
    return ErrorRates(
        eer=eer,
        eer_interval=interval(eers, episodes),
        threshold=threshold,
        far=float(accepts[at] / len(impostor)),
        far_interval=interval(fars, episodes),
        false_accepts=int(accepts[at]),
        impostor_claims=len(impostor),
        frr=float(rejects[at] / len(genuine)),
        frr_interval=interval(frrs, episodes),
        false_rejects=int(rejects[at]),
        genuine_claims=len(genuine),
        episodes=episodes,
        people=claims["person"].nunique(),
        failures_to_acquire=claims.attrs.get("failures_to_acquire", 0),
    )


@dataclass(frozen=True, repr=False)
class Comparison:
    """Two EERs, and a 95% interval over people for the first less the second."""

    first: float
    second: float
    difference: float
    interval: tuple[float, float]

    def __repr__(self) -> str:
        low, high = (100 * end for end in self.interval)
        change = f"{100 * self.difference:+.1f} points ({low:+.1f} to {high:+.1f})"
        return f"EER {self.first:.1%} against {self.second:.1%}: {change}"


def compare_claims(first: pd.DataFrame, second: pd.DataFrame, *, seed: int = 0) -> Comparison:
    """Compare two methods on the same people, drawing the same resamples for both.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=4, n_episodes=40, images=False).field
    >>> claims = si.verification_scores(fields, si.PCA(5))
    >>> si.compare_claims(claims, claims).interval
    (0.0, 0.0)
    """
    if {*first["person"].unique(), *first["claimed"].unique()} != {
        *second["person"].unique(),
        *second["claimed"].unique(),
    }:
        raise ValueError("A paired comparison needs the same people in both tables.")
    a, b = (
        equal_error_rate(genuine=g["score"], impostor=i["score"]) for g, i in map(_split, (first, second))
    )
    resampled_a, resampled_b = (
        _resampled_rates(claims, "score", 0.0, seed)[:, 0] for claims in (first, second)
    )
    return Comparison(a, b, a - b, interval(resampled_a - resampled_b))


def export_scores(claims: pd.DataFrame, folder: FilePath) -> tuple[Path, Path]:
    """Write `genuine.csv` and `impostor.csv`, one score a line and no header, as pyeer reads them.

    Examples
    --------
    >>> claims = pd.DataFrame({"genuine": [True, False], "score": [0.9, 0.4]})
    >>> [path.read_text() for path in si.export_scores(claims, folder)]
    ['0.9\\n', '0.4\\n']
    """
    folder = Path(folder).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    paths = folder / "genuine.csv", folder / "impostor.csv"
    for part, path in zip(_split(claims), paths, strict=True):
        part["score"].to_csv(path, index=False, header=False)
    return paths
