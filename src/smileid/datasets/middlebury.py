"""The Middlebury optical-flow pairs (Baker et al., 2011), whose true flow is known."""

from pathlib import Path

import numpy as np
import xarray as xr

from ..capture.images import read_image
from ..fields import as_field
from ..storage import FilePath
from .location import locate

HOW_TO_GET_IT = (
    "Download the training pairs and their true flow from vision.middlebury.edu/flow/data, and put each "
    "pair's frame10.png, frame11.png and flow10.flo in a folder of its own."
)
UNKNOWN = 1e9


def _read_flow(path: Path) -> xr.DataArray:
    """Read a .flo file: a tag, the width, the height, then u and v pixel by pixel."""
    content = path.read_bytes()
    width, height = (int.from_bytes(content[at : at + 4], "little") for at in (4, 8))
    if content[:4] != b"PIEH" or len(content) != 12 + 8 * width * height:
        raise ValueError(f"{path} is not a whole .flo file. Download it again.")
    flow = np.frombuffer(content, "<f4", offset=12).reshape(height, width, 2).transpose(2, 0, 1)
    return as_field(np.where((abs(flow) < UNKNOWN).all(axis=0), flow, np.nan))


def load_middlebury(folder: FilePath | None = None) -> dict[str, xr.Dataset]:
    """Load every Middlebury pair that has a true flow. The chapter "Robust optical flow" uses them.

    Parameters
    ----------
    folder
        Holds a folder for each pair. By default it is `middlebury` in the data folder.

    Returns
    -------
    dict
        From a pair's name to its `reference`, `moving` and true `field`, which is NaN where it is unknown.

    Examples
    --------
    >>> si.datasets.load_middlebury(folder)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    FileNotFoundError: ... holds no pair with a flow10.flo. Download ...
    """
    root = locate("middlebury", folder, HOW_TO_GET_IT)
    pairs = {
        path.parent.name: xr.Dataset(
            {
                "reference": read_image(path.with_name("frame10.png")),
                "moving": read_image(path.with_name("frame11.png")),
                "field": _read_flow(path),
            }
        )
        for path in sorted(root.glob("*/flow10.flo"))
    }
    if not pairs:
        raise FileNotFoundError(f"{root} holds no pair with a flow10.flo. {HOW_TO_GET_IT}")
    return pairs
