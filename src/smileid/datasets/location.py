"""Where real data sets are kept."""

import os
from pathlib import Path

from ..storage import FilePath


def data_folder() -> Path:
    """The folder that `SMILEID_DATA` names, or else `data` in the current folder."""
    return Path(os.environ.get("SMILEID_DATA") or "data").expanduser()


def locate(name: str, folder: FilePath | None, how_to_get_it: str) -> Path:
    """The folder of one data set: the one given, or else `name` inside the data folder."""
    path = data_folder() / name if folder is None else Path(folder).expanduser()
    if not path.is_dir():
        raise FileNotFoundError(
            f"There is no folder {path}. {how_to_get_it} If you have the data already, pass its folder, or "
            f"set SMILEID_DATA to the folder that holds {name!r}."
        )
    return path
