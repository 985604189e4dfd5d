"""The Face Research Lab London Set (DeBruine & Jones 2017, CC BY 4.0): 102 people, neutral and smiling."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ..capture.alignment import align_pair
from ..capture.images import read_image
from ..frames import STANDARD_FRAME, Frame
from ..parallel import thread_map
from ..storage import FilePath
from .location import locate


def read_landmarks(path: Path) -> np.ndarray:
    """The (x, y) points of a `.tem` file. The first two are the pupils, picture-left first."""
    count, *lines = path.read_text().splitlines()
    return np.loadtxt(lines[: int(count)])


def load_london(folder: FilePath | None = None, frame: Frame = STANDARD_FRAME) -> xr.Dataset:
    """Load the London pairs as aligned `neutral` and `apex` faces, with `person` and `ethnicity`.

    The neutral photo is aligned by the set's own pupils and the smiling one by registering the upper face, so
    dlib is not needed. A pair that cannot be read is left out with a warning. See "102 real smiles".
    """
    root = locate(
        "london", folder, "Run `make data` or `si.datasets.download_london()` to get the London set."
    )
    ethnicity = pd.read_csv(root / "london_info.csv", dtype=str).set_index("face_id")["face_eth"]

    def load(person: str) -> tuple[xr.DataArray, xr.DataArray] | Exception:
        neutral = root / "neutral_front" / f"{person}_03.jpg"
        try:
            apex = read_image(root / "smiling_front" / f"{person}_08.jpg")
            return align_pair(
                read_image(neutral), apex, read_landmarks(neutral.with_suffix(".tem"))[:2], frame
            )
        except (OSError, ValueError) as error:
            return error

    pairs = {}
    for person, pair in zip(ethnicity.index, thread_map(load, ethnicity.index), strict=True):
        if isinstance(pair, Exception):
            warnings.warn(f"London person {person} is left out: {pair}", stacklevel=2)
        else:
            pairs[person] = pair
    if not pairs:
        raise FileNotFoundError(f"{root} holds no readable London pair. Run `make data` to fetch them.")
    attrs = {"source": "London set", **frame.attrs}
    return xr.Dataset(
        {
            name: (("sample", "y", "x"), np.stack([pair[at].values for pair in pairs.values()]), attrs)
            for at, name in enumerate(["neutral", "apex"])
        },
        {"person": ("sample", list(pairs)), "ethnicity": ("sample", ethnicity[list(pairs)].tolist())},
    )
