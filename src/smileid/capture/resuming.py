"""A results folder, in which each finished piece of work waits for the next run."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import xarray as xr

from ..storage import load_dataset, save_dataset

KIND = "episodes"


def remembered(folder: Path, name: object, inputs: object, compute: Callable[[], xr.Dataset]) -> xr.Dataset:
    """The result stored under `name` if the same code made it from the same inputs; or else a new one."""
    path, fingerprint = folder / f"{_digest(name)[:32]}.nc", _digest([inputs, _code()])
    with suppress(FileNotFoundError, ValueError):  # a damaged file is made again
        stored = load_dataset(path, KIND)
        if stored.attrs.get("fingerprint") == fingerprint:
            return stored
    result = compute()
    save_dataset(result.assign_attrs(fingerprint=fingerprint), path, KIND)
    return result


def content_of(path: Path) -> list[tuple[str, str]]:
    """The checksum of a file, or of each file in a folder. Sizes and dates alone can stay the same."""
    files = [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
    return [
        (file.name, _checksum(file, (at := file.stat()).st_size, at.st_mtime_ns, at.st_ctime_ns))
        for file in files
    ]


@lru_cache(maxsize=64)
def _checksum(path: Path, *status: int) -> str:
    """With its status as an argument, a long video is read once for all its rows, and again if changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _code() -> str:
    """Defaults are settings too, and readers of this book edit them."""
    package = Path(__file__).parents[1]
    sources = [path for part in (".", "motion", "capture") for path in sorted((package / part).glob("*.py"))]
    return _digest([path.read_bytes() for path in sources])


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
