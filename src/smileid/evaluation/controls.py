"""Experiments that show what an error rate rests on. The chapter "Is it really motion?" explains them."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.distance import cdist

from ..capture.eyes import embed_faces
from ..fields import as_image, magnitude, warp
from ..frames import Frame
from ..matching.folds import fingerprints
from ..matching.signature import Signature
from ..motion.free_form import ffd
from ..motion.pyramid import blur
from ..motion.rigid import remove_head_motion, resample
from ..subspaces.base import Subspace
from ..subspaces.samples import as_rows, labels_of
from .metrics import compare_claims, error_rates
from .verification import claims_from_similarity, verification_scores

Measure = Callable[[xr.DataArray, xr.DataArray], xr.DataArray]
Pair = tuple[xr.DataArray, xr.DataArray]
FOLDS = 5
PUPIL_WANDER = 0.03  # in eye distances: the spread of each pupil's move under a made-up head motion
LEAST_MOTION = 0.15  # in pixels
CONTROLS = (
    "smiles",
    "shuffled labels",
    "across sessions",
    "no smile",
    "own head motion",
    "random head motion",
    "same smile",
    "borrowed smiles",
    "common shape",
    "appearance",
)


def face_shapes(faces: xr.DataArray) -> xr.DataArray:
    """The fields from the mean face to each face. Each is found on its own, so that no label enters it."""
    frame = Frame.of(faces)
    x, y = frame.face_coordinates()
    # Different people match only in brows, eyes, nose and mouth. Hair and shading would lead the fit astray.
    inner = 1 / (1 + ((x / 0.8) ** 2 + ((y - 0.5) / 1.05) ** 2) ** 6)
    fine, coarse = frame.eye_distance / 48, frame.eye_distance / 10
    detail = np.array([inner * (blur(face, fine) - blur(face, coarse)) for face in faces.values.copy()])
    features = faces.copy(data=detail / detail.std(axis=(1, 2), keepdims=True))
    return ffd(features.mean("sample", keep_attrs=True), features, points=425, bending=200)


class ControlledStudy:
    """A study's faces, and the pictures and fields that each control makes of them."""

    def __init__(self, faces: xr.Dataset, measure: Measure = ffd, seed: int = 0) -> None:
        if not isinstance(faces, xr.Dataset) or not {"neutral", "apex"} <= set(faces):
            raise ValueError("The controls need the `neutral` and `apex` pictures, as `smile_faces` returns.")
        self.neutral, self.apex = (as_image(faces[name], name).compute() for name in ("neutral", "apex"))
        if self.neutral.dims != ("sample", "y", "x"):
            raise ValueError(f"The faces need the dimensions (sample, y, x), not {self.neutral.dims}.")
        self.people, self.measure, self.seed = labels_of(self.neutral, "person"), measure, seed
        self._shuffle = np.random.default_rng(seed).permutation(len(self.people))
        self.steady = remove_head_motion(self.neutral, self.apex)
        self.smiles = measure(self.neutral, self.steady)

    def pair(self, control: str) -> Pair:
        """The reference and moving pictures between which a control measures motion."""
        match control:
            case "no smile":
                return self._two_neutrals()
            case "own head motion":
                return self.steady, self.apex
            case "random head motion":
                frame = Frame.of(self.neutral)
                moves = np.random.default_rng(self.seed).normal(size=(len(self.people), 2, 2))
                poses = zip(
                    self.neutral.values, frame.eyes + PUPIL_WANDER * frame.eye_distance * moves, strict=True
                )
                return self.neutral, self.neutral.copy(data=[resample(*pose, frame) for pose in poses])
            case "same smile":
                return self.neutral, warp(self.neutral, -self.smiles.mean("sample"))
            case "borrowed smiles":
                return self.neutral, warp(self.neutral, -self.smiles.values[self._shuffle])
            case "common shape":
                shapes = face_shapes(self.neutral)
                return warp(self.neutral, shapes), warp(self.steady, shapes)
        return self.neutral, self.steady

    def _two_neutrals(self) -> Pair:
        """Pair each person's distinct neutral pictures within sessions, using none twice."""
        sessions = np.asarray(self.neutral.coords.get("session", "")).astype(str)
        table = pd.DataFrame(
            {"person": self.people, "session": sessions, "picture": fingerprints(as_rows(self.neutral))}
        )
        groups = table.drop_duplicates("picture").groupby(["person", "session"]).groups.values()
        pairs = np.concatenate([np.reshape(own.to_numpy()[: len(own) // 2 * 2], (-1, 2)) for own in groups])
        owners = pd.Series(self.people[pairs[:, 0]])
        pairs = pairs[owners.duplicated(keep=False)]
        if not len(pairs):
            raise ValueError("Nobody has two pairs of different neutral pictures, each from one session.")
        first, second = (self.neutral.isel(sample=at) for at in pairs.T)
        return first, remove_head_motion(first, first.copy(data=second.values))

    def fields(self, control: str) -> xr.DataArray:
        """What a control hands to the verification protocol."""
        if control == "shuffled labels":
            return self.smiles.assign_coords(person=("sample", self.people[self._shuffle]))
        if control in ("smiles", "across sessions", "appearance"):
            return self.smiles
        return self.measure(*self.pair(control))


def motion_controls(
    faces: xr.Dataset,
    model: Subspace | Signature | None = None,
    *,
    controls: Iterable[str] = CONTROLS,
    measure: Measure = ffd,
    impostor_groups: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Repeat a verification study with one thing at a time taken away. See "Is it really motion?".

    Parameters
    ----------
    faces
        Aligned `neutral` and `apex` pictures labelled by `person` and `session`, as from `smile_faces`.
    model, impostor_groups
        As in `verification_scores`.
    controls
        Which to run beside "smiles", the study itself. By default all of them:

        - "shuffled labels": the same fields under random names.
        - "across sessions": no claim meets a smile of its own session.
        - "no smile": the field between two neutral pictures of one session, so half as many samples.
        - "own head motion": the rigid motion that was taken out. `smile_faces` leaves only a remnant of it.
        - "random head motion": each neutral picture against a shifted, turned and scaled copy.
        - "same smile": each neutral picture against itself bent by the study's mean smile.
        - "borrowed smiles": the same, bent by the smile of a random episode. Bending adds no teeth or
          creases, so this shows only the least that the face contributes.
        - "common shape": the real pairs, warped to the shape of the mean face.
        - "appearance": dlib's ResNet on the neutral pictures, in place of motion.
    measure
        From two batches of pictures to their fields.

    Returns
    -------
    DataFrame
        A row a control: the `eer` from 0 to 1 and its interval over people (`low`, `high`); its `change`
        from "smiles" with a paired interval, where the people are the same; the counts; and the median
        length of the `motion` in pixels. A control that the study cannot support has no rate, and a `note`
        that says why.

    Examples
    --------
    >>> faces = si.datasets.simulate_smiles(n_people=4, n_episodes=24)
    >>> si.motion_controls(faces, controls=["shuffled labels"]).episodes.to_dict()
    {'smiles': 24, 'shuffled labels': 24}
    """
    names = list(dict.fromkeys(["smiles", *([controls] if isinstance(controls, str) else controls)]))
    if unknown := [name for name in names if name not in CONTROLS]:
        raise ValueError(f"There are no controls called {unknown}. Choose from {CONTROLS}.")
    study = ControlledStudy(faces, measure, seed)

    def run(name: str) -> tuple[pd.DataFrame, float]:
        fields = study.fields(name)
        most = int(np.unique(fields["person"], return_counts=True)[1].max())
        protocol: dict[str, Any] = {
            "folds": "session" if name == "across sessions" else min(max(most, 2), FOLDS),
            "impostor_groups": impostor_groups,
            "seed": seed,
        }
        if name == "appearance":
            embedded = embed_faces(study.neutral)
            return claims_from_similarity(-cdist(embedded, embedded), embedded, **protocol), np.nan
        return verification_scores(fields, model, **protocol), float(magnitude(fields).median())

    rows: dict[str, dict[str, object]] = {}
    smiles = run("smiles")
    for name in names:
        try:
            claims, motion = smiles if name == "smiles" else run(name)
        except (ValueError, ImportError, RuntimeError) as obstacle:
            rows[name] = {"episodes": 0, "people": 0, "note": f"Not run: {obstacle}"}
            continue
        rates = error_rates(claims, seed=seed)
        row = dict.fromkeys(["change", "change_low", "change_high"], np.nan)
        if name != "smiles" and set(claims["person"]) == set(smiles[0]["person"]):
            paired = compare_claims(claims, smiles[0], seed=seed)
            row = dict(zip(row, (paired.difference, *paired.interval), strict=True))
        low, high = rates.eer_interval
        counts = {"episodes": rates.episodes, "people": rates.people}
        rows[name] = {
            "eer": rates.eer,
            "low": low,
            "high": high,
            **row,
            **counts,
            "motion": motion,
            "note": "The fields are nearly empty, so this says little." if motion < LEAST_MOTION else "",
        }
    return pd.DataFrame(rows.values(), pd.Index(names, name="control"))
