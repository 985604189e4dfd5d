"""Thresholds for a chosen false-accept rate, from people whom the fit has not seen."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from .folds import resample_people
from .signature import Signature, Templates

USUAL_RATE = 0.01
MOST_HELD_OUT_GROUPS = 12
CONFIDENCE = 0.9


class Calibration(NamedTuple):
    """A fit to everyone, and its thresholds."""

    templates: Templates
    rate: float
    threshold: float
    identifying_threshold: float


def _threshold(scores: np.ndarray, rate: float, attacker: np.ndarray, victim: np.ndarray) -> float:
    """The lowest threshold that keeps to `rate` in nine of ten resamples of the people."""
    people = attacker.max() + 1
    draws = resample_people(people)[:200].astype(float)
    pairs = np.bincount(attacker * people + victim, minlength=people**2).reshape(people, people)
    allowed = rate * ((draws @ pairs) * draws).sum(axis=1)
    top = np.argsort(-scores)[: int(5 * rate * len(scores)) + 10]
    passed = [
        np.searchsorted((drawn[attacker[top]] * drawn[victim[top]]).cumsum(), most, side="right")
        for drawn, most in zip(draws, allowed, strict=True)
    ]
    first_refused = min(int(np.quantile(passed, 1 - CONFIDENCE)), len(top) - 1)
    return float(np.nextafter(scores[top[first_refused]], np.inf))


def calibrate(smiles: xr.DataArray, rate: float | None) -> Calibration:
    """Learn everyone's templates, and set thresholds from each person's claims on a fit without them."""
    names, person, counts = np.unique(smiles["person"], return_inverse=True, return_counts=True)
    if len(names) < 3:
        raise ValueError(
            f"A verifier needs at least three people to set its threshold, not {len(names)}. Enrol more."
        )
    if counts.min() < 2:
        raise ValueError(
            f"Each person needs at least two different samples, but {names[counts < 2].tolist()[:10]} have "
            "one. Add smiles, or leave those people out."
        )
    templates = Signature().learn(smiles, person)
    claims, best = [], np.empty(len(person))
    for group in range(min(len(names), MOST_HELD_OUT_GROUPS)):
        absent = person % MOST_HELD_OUT_GROUPS == group
        scores = Signature().learn(smiles[~absent], person[~absent], templates.setting).scores(smiles[absent])
        attacker, victim = np.meshgrid(person[absent], np.unique(person[~absent]), indexing="ij")
        claims.append((scores.ravel(), attacker.ravel(), victim.ravel()))
        best[absent] = scores.max(axis=1)
    scores, attacker, victim = map(np.concatenate, zip(*claims, strict=True))
    # False accepts cluster in pairs of people who smile alike, so pairs limit the rate as claims do.
    lowest = max(3 / len(scores), 1 / (len(names) * (len(names) - 1)))
    if rate is not None and rate < lowest:
        raise ValueError(
            f"{len(person)} smiles of {len(names)} people cannot support a false-accept rate of {rate:g}; "
            f"the lowest is about {lowest:.2g}. Choose a higher rate, or enrol more people."
        )
    rate = max(USUAL_RATE, lowest) if rate is None else rate
    threshold = _threshold(scores, rate, attacker, victim)
    return Calibration(templates, rate, threshold, max(threshold, float(np.quantile(best, 1 - rate))))
