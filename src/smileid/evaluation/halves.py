"""Matching one half of a smile to the other: a test that needs only one smile from each person."""

import numpy as np
import pandas as pd
import xarray as xr

from ..fields import to_complex
from ..frames import Frame
from ..matching.correlation import correlation
from ..motion.free_form import ffd
from ..subspaces.samples import labels_of


def doubled_half(image: xr.DataArray) -> xr.DataArray:
    """A face made of the picture-left half and its mirror image."""
    width = image.sizes["x"]
    return image.isel(x=np.minimum(np.arange(width), np.arange(width)[::-1]))


def half_smiles(faces: xr.Dataset, *, apart: bool = True) -> tuple[xr.DataArray, xr.DataArray]:
    """The complex fields of the left and the mirrored right halves, each in the left half of its frame.

    With `apart`, a half is registered against its own mirror image and sees no pixel of the other half.
    """
    mirror = {"x": slice(None, None, -1)}
    if not apart:
        whole = to_complex(ffd(faces["neutral"], faces["apex"]))
        return whole, -whole[mirror].conj()
    left, right = (
        to_complex(ffd(doubled_half(side["neutral"]), doubled_half(side["apex"])))
        for side in (faces, faces[mirror])
    )
    return left, right


def cheek_and_mouth(frame: Frame) -> np.ndarray:
    """The pixels of a left half that are compared. They keep clear of the midline, where the halves meet."""
    x, y = frame.face_coordinates()
    return (x > -0.8) & (x < -0.1) & (y > 0) & (y < 1.6)


def half_smile_claims(left: xr.DataArray, right: xr.DataArray, *, remove_rigid: bool = True) -> pd.DataFrame:
    """Let every left half claim every person's right half, by their correlation once the mean half is gone.

    `remove_rigid` first takes the best-fitting shift, turn and change of scale out of each half, since any
    head motion that is left would be common to both. The chapter "Is it really motion?" explains the test.
    """
    people, frame = labels_of(left, "person"), Frame.of(left)
    if len(set(people)) < max(len(people), 3):
        raise ValueError("The half-smile test needs one smile each from three or more people.")
    (x, y), compared = frame.face_coordinates(), cheek_and_mouth(frame)
    rigid = np.linalg.qr(np.vander((x + 1j * y)[compared], 2))[0]
    halves = [half.values[:, compared] - half.values[:, compared].mean(axis=0) for half in (left, right)]
    if remove_rigid:
        halves = [half - (half @ rigid.conj()) @ rigid.T for half in halves]
    person, claimed = np.repeat(people, len(people)), np.tile(people, len(people))
    scores = correlation(*halves).ravel()
    return pd.DataFrame({"person": person, "claimed": claimed, "genuine": person == claimed, "score": scores})
