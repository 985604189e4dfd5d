"""Public video sets as tables of episodes. The page "Data and file formats" gives their layouts."""

import re

import pandas as pd

from ..capture.folders import VIDEO_SUFFIX
from ..storage import FilePath
from .location import locate

CREMA_D = {"ANG": "angry", "DIS": "disgust", "FEA": "fearful", "HAP": "happy", "NEU": "neutral", "SAD": "sad"}
RAVDESS = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised"]


def read_uva_nemo(folder: FilePath | None = None) -> pd.DataFrame:
    """List the UvA-NEMO clips for `smile_fields`; `kind` is "spontaneous" or "deliberate".

    Each clip is one smile, so each row starts at 0 s and gives one episode. See "Data and file formats".

    Examples
    --------
    >>> (folder / "007_deliberate_smile_2.mp4").touch()
    >>> si.datasets.read_uva_nemo(folder)[["person", "kind"]].values.tolist()
    [['007', 'deliberate']]
    """
    pattern = r"(?P<person>\d+)_(?P<kind>spontaneous|deliberate)_smile_(?P<take>\d+)"
    clips = _clips("uva_nemo", folder, pattern, "001_deliberate_smile_1.mp4")
    return clips.assign(kind=clips["kind"].str.lower(), start=0.0)


def read_crema_d(folder: FilePath | None = None, emotion: str | None = "happy") -> pd.DataFrame:
    """List the CREMA-D clips of one acted emotion, or with None of all. See "Data and file formats".

    Examples
    --------
    >>> (folder / "1001_DFA_HAP_XX.flv").touch()
    >>> si.datasets.read_crema_d(folder)[["person", "emotion"]].values.tolist()
    [['1001', 'happy']]
    """
    pattern = rf"(?P<person>\d+)_(?P<sentence>[a-z]{{3}})_(?P<emotion>{'|'.join(CREMA_D)})_(?P<level>[a-z]+)"
    clips = _clips("crema_d", folder, pattern, "1001_DFA_HAP_XX.flv")
    return _showing(emotion, clips.assign(emotion=clips["emotion"].str.upper().map(CREMA_D)))


def read_ravdess(folder: FilePath | None = None, emotion: str | None = "happy") -> pd.DataFrame:
    """List the RAVDESS clips of one acted emotion, or with None of all. See "Data and file formats".

    The set has each take with and without sound; only one of the two is listed.

    Examples
    --------
    >>> (folder / "01-01-03-02-01-01-12.mp4").touch()
    >>> si.datasets.read_ravdess(folder)[["person", "emotion"]].values.tolist()
    [['12', 'happy']]
    """
    pattern = (
        r"0[12]-(?P<channel>\d\d)-(?P<emotion>0[1-8])-(?P<intensity>\d\d)-(?P<statement>\d\d)-"
        r"(?P<repetition>\d\d)-(?P<person>\d\d)"
    )
    clips = _clips("ravdess", folder, pattern, "01-01-03-01-01-01-01.mp4")
    return _showing(emotion, clips.assign(emotion=[RAVDESS[int(code) - 1] for code in clips["emotion"]]))


def _clips(name: str, folder: FilePath | None, pattern: str, example: str) -> pd.DataFrame:
    """A row for each take whose name fits. A second copy is dropped: it would cross a split."""
    root = locate(name, folder, "The set's owners hand it out under their own terms.").absolute()
    videos = (path for path in sorted(root.rglob("*")) if VIDEO_SUFFIX.fullmatch(path.suffix))
    named: dict[tuple[str, ...], dict[str, str]] = {}
    for path in videos:
        if match := re.fullmatch(pattern, path.stem, re.IGNORECASE):
            row = {"person": match["person"], "video": str(path), **match.groupdict()}
            named.setdefault(tuple(map(str.lower, match.groups())), row)
    if not named:
        raise FileNotFoundError(f"{root} holds no video named like {example}. Name the set's own folder.")
    return pd.DataFrame(named.values())


def _showing(emotion: str | None, clips: pd.DataFrame) -> pd.DataFrame:
    present = sorted(set(clips["emotion"]))
    if emotion not in (None, *present):
        raise ValueError(f"No clip has the emotion {emotion!r}. Choose from {present}, or None for all.")
    return clips if emotion is None else clips[clips["emotion"] == emotion].reset_index(drop=True)
