"""dlib and its public-domain model files: finding, fetching and loading them."""

import bz2
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import pooch

from ..storage import FilePath

LANDMARKS = "shape_predictor_5_face_landmarks.dat"
EMBEDDING = "dlib_face_recognition_resnet_model_v1.dat"
CHECKSUMS = {  # of the unpacked files
    LANDMARKS: "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    EMBEDDING: "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
}
REPOSITORY = "https://raw.githubusercontent.com/davisking/dlib-models/master"
_IN_USE = threading.Lock()


def download_face_models(folder: FilePath | None = None, *, repository: str = REPOSITORY) -> Path:
    """Download dlib's two model files, check their SHA-256 sums, and return their folder.

    The folder defaults to the one that `SMILEID_MODELS` names, or else to the user's cache; `find_eyes` looks
    in both. The conda environment has the files already. See the page "Data and file formats".
    """

    def fetch_and_unpack(url: str, draft: str, _: object) -> None:
        pooch.HTTPDownloader()(url, draft, None)
        Path(draft).write_bytes(bz2.decompress(Path(draft).read_bytes()))

    folder = _folders()[0] if folder is None else Path(folder).expanduser()
    for name, checksum in CHECKSUMS.items():
        pooch.retrieve(f"{repository}/{name}.bz2", checksum, name, folder, downloader=fetch_and_unpack)
    return folder


def import_dlib() -> ModuleType:
    """Import dlib, or say how to install it."""
    try:
        import dlib
    except ImportError as error:
        raise ImportError(
            "Finding or embedding faces needs dlib; given eye coordinates do not. Run `conda install -c "
            "conda-forge dlib face_recognition_models`, or `pip install dlib`, which compiles for minutes."
        ) from error
    return dlib


@contextmanager
def dlib_model(name: str | None) -> Iterator[Any]:
    """Lend a loaded model, or for None the face detector, to one thread at a time: each keeps state."""
    dlib = import_dlib()
    with _IN_USE:
        yield _load(dlib, None if name is None else _locate(name))


def _folders() -> list[Path]:
    if chosen := os.environ.get("SMILEID_MODELS"):
        return [Path(chosen).expanduser()]
    return [pooch.os_cache("smileid"), *_packaged()]


@cache
def _packaged() -> list[Path]:
    package = find_spec("face_recognition_models")  # importing it would need the retired pkg_resources
    return [Path(place, "models") for place in (package and package.submodule_search_locations) or []]


def _locate(name: str) -> Path:
    for folder in _folders():
        if (folder / name).is_file():
            return folder / name
    raise ImportError(
        f"dlib's model {name} is not in {_folders()[0]}. Call `si.download_face_models()`, install "
        "face_recognition_models from conda-forge, or set SMILEID_MODELS to a folder that holds the file."
    )


@cache
def _load(dlib: ModuleType, path: Path | None) -> Any:
    if path is None:
        return dlib.get_frontal_face_detector()
    return (dlib.shape_predictor if path.name == LANDMARKS else dlib.face_recognition_model_v1)(str(path))
