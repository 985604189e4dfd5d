"""Our best way to score a smile against a person. The chapter "The verification protocol" explains it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import xarray as xr
from scipy import fft, linalg

from ..frames import STANDARD_FRAME, Frame
from ..subspaces.lda import class_means
from .correlation import best_match, correlation

COEFFICIENTS = 500
MOST_FEATURES = 4000
# The settings among which each fit chooses: the ridge, how it grows with spatial frequency, and whether a
# smile's size is divided out.
RIDGES = (0.0003, 0.0015, 0.007, 0.03, 0.15, 0.8, 4.0)
TILTS = (-1, 0, 1)
Setting = tuple[int, int, int]
FIRST_SETTING = (3, 1, 1)
# A reference is mostly its person's mean, and a little itself, since smiles of one day resemble each other.
OWN_SHARE = 0.1


def shape_part(features: xr.DataArray) -> np.ndarray:
    """The coefficients less the slowest waves, which are where leftover head motion lies."""
    return features.values * (features["frequency"].values > 1.5)


def _rows(features: xr.DataArray, by_size: int) -> np.ndarray:
    if not by_size:
        return features.values
    size = np.linalg.norm(shape_part(features), axis=1, keepdims=True) + 1e-9
    return np.hstack([features.values / size, np.log(size)])


def _left_out_scores(
    means: np.ndarray, residuals: np.ndarray, sizes: np.ndarray, owner: np.ndarray
) -> np.ndarray:
    """Each whitened sample's correlation with every mean, as if the fit had not seen that sample.

    Leaving a sample out changes the within-person scatter by one outer product, so the Sherman–Morrison
    formula gives all these scores without another fit.
    """
    own = np.arange(len(owner)), owner
    pull = 1 / np.maximum(sizes - 1, 1)[owner]  # how far the person's mean recoils from the sample
    leverage, along, products = (residuals**2).sum(axis=1), residuals @ means.T, means @ means.T
    sample_along, sample_length = along[own] + leverage, np.diag(products)[owner] + 2 * along[own] + leverage
    inner, mean_length = products[owner] + along, np.tile(np.diag(products), (len(owner), 1))
    inner[own] -= pull * sample_along
    mean_length[own] += pull * (pull * leverage - 2 * along[own])
    along[own] -= pull * leverage
    gain = ((1 + pull) / np.maximum(1 - (1 + pull) * leverage, 1e-9))[:, None]
    lengths = (sample_length[:, None] + gain * sample_along[:, None] ** 2) * (mean_length + gain * along**2)
    return (inner + gain * sample_along[:, None] * along) / np.sqrt(np.maximum(lengths, 1e-30))


@dataclass(frozen=True)
class Templates:
    """What `Signature` has learned about a set of people."""

    setting: Setting
    separation: float
    centre: np.ndarray
    cholesky: np.ndarray
    references: np.ndarray
    owner: np.ndarray
    usual_score: np.ndarray

    def scores(self, features: xr.DataArray) -> np.ndarray:
        """(probe, person) scores, in the order of the sorted names."""
        rows = _rows(features, self.setting[2]) - self.centre
        whitened = linalg.solve_triangular(self.cholesky, rows.T, lower=True, check_finite=False).T
        scores = best_match(correlation(whitened, self.references), self.owner) / self.usual_score
        # A probe that scores strongly against many people says less about each.
        return scores / ((scores**2).mean(axis=1, keepdims=True) + 1e-12) ** 0.25


def _climb(fit: Callable[[Setting], Templates], setting: Setting, choices: Setting) -> Templates:
    """Change one setting at a time, for as long as that separates the left-out scores further."""
    best = fit(setting)
    for step in np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)]):
        ridge, tilt, by_size = near = setting + step
        if (
            (near >= 0).all()
            and (near < choices).all()
            and fit((ridge, tilt, by_size)).separation > best.separation
        ):
            return _climb(fit, (ridge, tilt, by_size), choices)
    return best


class Signature:
    """Correlate a smile with each person's mean smile, after whitening by how each person varies.

    It differs from the paper's LDA in four ways. It treats u and v as separate real features, in a few
    hundred cosine waves over the face. It keeps every direction, not only those between the enrolled people,
    because a stranger differs in the others too. It chooses its regularisation by leaving out each training
    sample. And it divides a score by what that person's own smiles usually reach, and by how strongly the
    probe scores against everyone. Pass it to `verification_scores`, where it is the default; `Verifier` uses
    it too. See "The verification protocol".

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=4, n_episodes=40, images=False).field
    >>> claims = si.verification_scores(fields, si.Signature())
    >>> bool(claims.score[claims.genuine].mean() > claims.score[~claims.genuine].mean())
    True
    """

    def __repr__(self) -> str:
        return "Signature()"

    def features(self, samples: xr.DataArray) -> xr.DataArray:
        """Describe each sample, without reference to any other, as `(sample, feature)`."""
        values = samples.values
        if samples.dims[-2:] != ("y", "x"):
            rows = values.reshape(len(values), -1)
            if rows.shape[1] > MOST_FEATURES:
                raise ValueError(
                    f"Signature takes up to {MOST_FEATURES} features, not {rows.shape[1]}. Use LDA."
                )
            rows = np.hstack([rows.real, rows.imag]) if np.iscomplexobj(rows) else rows
            return xr.DataArray(rows.astype(float), dims=("sample", "feature"))
        frame = Frame.of(samples)
        x, y = frame.face_coordinates()
        face = 0.3 + 0.7 / (1 + ((x / 1.1) ** 2 + ((y - 0.65) / 1.3) ** 2) ** 4)
        down, across = (fft.dct(np.eye(size), axis=0, norm="ortho")[:32] for size in frame.shape)
        # Frequencies count half-waves across a standard frame, so that they mean the same in any other.
        unit = frame.eye_distance * STANDARD_FRAME.width / STANDARD_FRAME.eye_distance
        frequency = unit * np.hypot(
            *np.ix_(np.arange(len(down)) / frame.height, np.arange(len(across)) / frame.width)
        )
        parts = (np.real, np.imag) if np.iscomplexobj(values) else (np.real,)
        planes = len(parts) * int(np.prod(values.shape[1:-2]))
        kept = np.argsort(frequency.round(6), axis=None, kind="stable")[: max(COEFFICIENTS // planes, 16)]
        waves = np.array([[down @ (part(sample) * face) @ across.T for part in parts] for sample in values])
        rows = waves.reshape(len(values), planes, -1)[..., kept].reshape(len(values), -1)
        return xr.DataArray(
            rows, {"frequency": ("feature", np.tile(frequency.flat[kept], planes))}, ("sample", "feature")
        )

    def learn(self, features: xr.DataArray, people: np.ndarray, setting: Setting | None = None) -> Templates:
        """Make each person's template. `setting` repeats an earlier fit's choice."""
        if len(set(people)) == len(people):
            raise ValueError(
                "Training needs two or more samples per person, but each has one. Add more, or use PCA."
            )
        spatial = "frequency" in features.coords

        @cache
        def scatter(by_size: int) -> tuple[np.ndarray, ...]:
            rows = _rows(features, by_size)
            means, sizes, owner = class_means(rows, people)
            centre, residuals = means.mean(axis=0), rows - means[owner]
            return centre, np.vstack([means - centre, residuals]), residuals.T @ residuals, sizes, owner

        @cache
        def fit(setting: Setting) -> Templates:
            centre, rows, within, sizes, owner = scatter(setting[2])
            spread = np.diag(within) + 1e-9 * np.trace(within) / len(within) + 1e-30
            if spatial:
                frequency = np.append(features["frequency"].values, np.zeros(setting[2]))
                ridge = (1 + (frequency / 4) ** 2) ** TILTS[setting[1]]
            else:
                ridge = spread  # a table's columns each have their own unit
            ridge = RIDGES[setting[0]] * ridge * (spread / ridge).sum() / len(owner)
            cholesky = np.linalg.cholesky(within + np.diag(ridge))
            whitened = linalg.solve_triangular(cholesky, rows.T, lower=True, check_finite=False).T
            means, residuals = np.split(whitened, [len(sizes)])
            scores = _left_out_scores(means, residuals, sizes, owner)
            is_own, testable = owner[:, None] == np.arange(len(sizes)), sizes[owner] > 1
            genuine, impostor = scores[is_own][testable], scores[~is_own]
            separation = (genuine.mean() - impostor.mean()) / (genuine.std() + impostor.std() + 1e-12)
            # Five average smiles join each person's own, so that a few lucky ones do not set the scale.
            usual = (np.bincount(owner[testable], genuine, len(sizes)) + 5 * genuine.mean()) / (
                sizes * (sizes > 1) + 5
            )
            references = means[owner] + OWN_SHARE * residuals
            return Templates(setting, separation, centre, cholesky, references, owner, np.maximum(usual, 0.1))

        if setting is not None:
            return fit(setting)
        if spatial:
            return _climb(fit, FIRST_SETTING, (len(RIDGES), len(TILTS), 2))
        return _climb(fit, (FIRST_SETTING[0], 0, 0), (len(RIDGES), 1, 1))
