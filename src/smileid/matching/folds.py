"""Dividing and resampling by person, for the protocols and for a verifier's calibration."""

import hashlib

import numpy as np
import pandas as pd

RESAMPLES = 1000


def resample_people(people: int, seed: int = 0) -> np.ndarray:
    """How often each person is drawn in each bootstrap resample, `(resample, person)`."""
    return np.random.default_rng(seed).multinomial(people, np.full(people, 1 / people), RESAMPLES)


def fingerprints(rows: np.ndarray) -> np.ndarray:
    """A number for each row, shared by exact copies, so that a copy is never tested against its original."""
    digests = [hashlib.sha1(np.ascontiguousarray(row), usedforsecurity=False).hexdigest() for row in rows]
    return pd.factorize(np.array(digests))[0]


def deal_folds(people: np.ndarray, units: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Deal each person's distinct `units`, such as sessions, around the folds in a random order."""
    random, fold, dealt = np.random.default_rng(seed), np.empty(len(people), int), 0
    for own in pd.Series(people).groupby(people).indices.values():
        distinct, unit = np.unique(units[own], return_inverse=True)
        fold[own] = (dealt + random.permutation(len(distinct))[unit]) % folds
        dealt += len(distinct)
    return fold


def distinct_per_person(people: np.ndarray, units: np.ndarray) -> pd.Series:
    """How many different `units` each person has."""
    return pd.Series(units).groupby(people).nunique()
