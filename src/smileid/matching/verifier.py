"""Enrolling people and deciding on new smiles. The chapter "Your own recordings" shows it at work."""

from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from ..fields import Array, as_field
from ..frames import Frame
from ..storage import FilePath, load_dataset, save_dataset
from ..subspaces.samples import as_samples, labels_of
from .calibration import Calibration, calibrate
from .folds import fingerprints
from .signature import Signature, shape_part


class NoSmileError(ValueError):
    """A field shows no smile, so any score for it would be noise."""


class Decision(NamedTuple):
    """The answer to a claim. It is true in an `if` only when the claim is accepted."""

    accepted: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.accepted


class Identification(NamedTuple):
    """The best-scoring person, or None when nobody known scores high enough."""

    person: str | None
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.person is not None


class Verifier:
    """Holds people's smiles and accepts or rejects new ones, at a false-accept rate that you choose.

    Its threshold comes from scores of enrolled people who were held out of the fit, so it needs at least
    three people. It keeps a few hundred numbers about each field and no photo. See "Your own recordings".

    Parameters
    ----------
    false_accept_rate : float, optional
        The share of strangers' claims that may be accepted. A rate that the enrolled data cannot support is
        refused. By default it is 1%, or with fewer than 11 people the lowest that they support; `rate` tells
        which.

    Examples
    --------
    >>> fields = si.datasets.simulate_smiles(n_people=6, n_episodes=60, images=False).field
    >>> verifier = si.Verifier(false_accept_rate=0.05).enrol(fields)
    >>> verifier.verify(fields[0], person="p01").accepted
    True
    >>> verifier.remove("p06").save(folder / "verifier.nc")
    >>> si.Verifier.load(folder / "verifier.nc").people
    ['p01', 'p02', 'p03', 'p04', 'p05']
    """

    def __init__(self, false_accept_rate: float | None = None) -> None:
        if false_accept_rate is not None and not 0 < false_accept_rate < 1:
            raise ValueError(
                f"`false_accept_rate` is a share between 0 and 1, such as 0.01; got {false_accept_rate}."
            )
        self._asked_rate = false_accept_rate
        self._smiles: xr.DataArray | None = None
        self._calibration: Calibration | None = None

    def __repr__(self) -> str:
        return f"<Verifier of {len(self.people)} people>"

    @property
    def people(self) -> list[str]:
        """Who is enrolled."""
        return [] if self._smiles is None else np.unique(self._smiles["person"]).tolist()

    @property
    def rate(self) -> float:
        """The false-accept rate that the threshold is set for."""
        return self._calibrated().rate

    @property
    def threshold(self) -> float:
        """The lowest score that `verify` accepts."""
        return self._calibrated().threshold

    def _enrolled(self) -> xr.DataArray:
        if self._smiles is None:
            raise ValueError("Nobody is enrolled. Call `enrol` first.")
        return self._smiles

    def _calibrated(self) -> Calibration:
        if self._calibration is None:
            self._calibration = calibrate(self._enrolled(), self._asked_rate)
        return self._calibration

    def _describe(self, fields: xr.DataArray) -> xr.DataArray:
        samples = as_samples(fields if fields.ndim > 3 else fields.expand_dims("sample"), "fields")
        if samples.ndim != 3:
            raise ValueError(f"A verifier takes fields (sample, component, y, x), not {fields.dims}.")
        frame = Frame.of(samples)
        if self._smiles is not None and list(self._smiles.attrs["frame"]) != frame.attrs["frame"]:
            enrolled = ", ".join(f"{length:g}" for length in self._smiles.attrs["frame"])
            raise ValueError(
                f"The shapes differ: people were enrolled in Frame({enrolled}), not {frame}. Use the same."
            )
        return Signature().features(samples).assign_attrs(frame.attrs)

    def enrol(self, fields: Array, person: str | None = None) -> Self:
        """Add smiles, of new people or of known ones. `person` names them all, in place of their labels.

        If they are refused, the verifier stays as it was.
        """
        fields = as_field(fields, "fields")
        smiles = self._describe(fields)
        names = labels_of(smiles, "person", fields.coords.get("person") if person is None else person)
        smiles = smiles.assign_coords(person=("sample", names))
        known = [] if self._smiles is None else [self._smiles]
        everyone = xr.concat([*known, smiles], "sample")
        everyone = everyone.assign_coords(person=("sample", labels_of(everyone, "person")))
        sizes = np.linalg.norm(shape_part(everyone), axis=1)
        if len(still := np.flatnonzero(sizes[-len(smiles) :] <= 0.05 * np.median(sizes))):
            raise NoSmileError(f"The fields at {still.tolist()[:10]} show no smile. Leave them out.")
        _, first, copy_of = np.unique(fingerprints(everyone.values), return_index=True, return_inverse=True)
        owners = everyone["person"].values
        if len(shared := np.flatnonzero(owners != owners[first][copy_of])):
            pair = owners[[first[copy_of[shared[0]]], shared[0]]].tolist()
            raise ValueError(f"The same smile is given for both of {pair}. Correct the labels.")
        everyone = everyone[first]
        self._calibration, self._smiles = calibrate(everyone, self._asked_rate), everyone
        return self

    def _position(self, person: str) -> int:
        names = [str(name) for name in self.people]
        if (name := str(np.asarray(person))) not in names:
            raise ValueError(f"Nobody called {name!r} is enrolled. See `people`, or call `enrol`.")
        return names.index(name)

    def remove(self, person: str) -> Self:
        """Forget a person and all that was learned from them. Save again to remove them from a file too.

        This never fails for want of data; if too few people remain, the next decision says so.
        """
        name, smiles = self.people[self._position(person)], self._enrolled()
        others = smiles["person"].values != name
        self._smiles, self._calibration = smiles[others] if others.any() else None, None
        return self

    def _scores(self, field: Array) -> np.ndarray:
        enrolled, probe = shape_part(self._enrolled()), self._describe(as_field(field))
        if len(probe) != 1:
            raise ValueError(f"Pass one field at a time, such as `fields[0]`, not {len(probe)}.")
        # A smile is both large enough and, where the enrolled ones share a direction, in that direction.
        everyone = np.vstack([enrolled, shape_part(probe)])
        for measure, least in (
            (np.linalg.norm(everyone, axis=1), 0.4),
            (everyone @ enrolled.mean(axis=0), 0.25),
        ):
            faint = np.percentile(measure[:-1], 5)
            if faint > 0 and measure[-1] < least * faint:
                raise NoSmileError(
                    "This field shows no smile, so it was not scored. Check its neutral and apex frames."
                )
        return self._calibrated().templates.scores(probe)[0]

    def verify(self, field: Array, person: str) -> Decision:
        """Decide whether a smile is `person`'s. One with no smile in it raises `NoSmileError`."""
        score = float(self._scores(field)[self._position(person)])
        return Decision(score >= self.threshold, score, self.threshold)

    def identify(self, field: Array) -> Identification:
        """Name the person whose smile this is, or nobody.

        A stranger gets one try at every enrolled person, so this threshold is higher than that of `verify`.
        """
        scores, threshold = self._scores(field), self._calibrated().identifying_threshold
        best = int(scores.argmax())
        return Identification(
            self.people[best] if scores[best] >= threshold else None, float(scores[best]), threshold
        )

    def save(self, path: FilePath) -> None:
        """Write the enrolled smiles to a netCDF file that only its owner can read."""
        attrs = {} if self._asked_rate is None else {"false_accept_rate": self._asked_rate}
        save_dataset(
            xr.Dataset({} if self._smiles is None else {"smiles": self._smiles}, attrs=attrs),
            path,
            "verifier",
        )

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """Open a file that `save` wrote."""
        stored = load_dataset(path, "verifier")
        verifier = cls(stored.attrs.get("false_accept_rate"))
        verifier._smiles = stored.get("smiles")
        return verifier
