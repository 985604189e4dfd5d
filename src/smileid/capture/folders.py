"""Finding a study's recordings on disk: in a folder tree, or by paths typed on another system."""

import ntpath
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from .video import PICTURE_SUFFIX

VIDEO_SUFFIX = re.compile(r"\.(3gp|asf|avi|dv|flv|m2?ts|m4v|mkv|mov|mp4|mpe?g|mxf|ogv|ts|webm|wmv)", re.I)


def visible(folder: Path) -> list[Path]:
    """What a folder holds, in order, without what operating systems leave in it."""
    return sorted(
        entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX", "@eaDir"))
    )


def recordings_in(folder: Path, inside: tuple[str, ...] = ()) -> Iterator[dict[str, str]]:
    """A row for each of a person's videos, photo pairs and frame folders; a folder of those is a session."""
    entries = visible(folder)
    videos = [entry for entry in entries if VIDEO_SUFFIX.fullmatch(entry.suffix)]
    pictures = [entry for entry in entries if entry.suffix and PICTURE_SUFFIX.fullmatch(entry.suffix)]
    pairs: dict[str, dict[str, str]] = {}
    for picture in pictures:
        stem = picture.stem.casefold()
        if word := re.search("neutral", stem) or re.search("apex|smiling|smile", stem):
            role = "neutral" if word[0] == "neutral" else "apex"
            pairs.setdefault(stem.replace(word[0], "*", 1), {})[role] = str(picture)
    rows = [{"video": str(video)} for video in videos]
    if any("neutral" in pair for pair in pairs.values()):
        rows += pairs.values()
    folders = [entry for entry in entries if entry.is_dir() and len(inside) < 2]
    deeper = [row for entry in folders for row in recordings_in(entry, (*inside, entry.name))]
    if pictures and not rows and not deeper:
        rows, inside = [{"video": str(folder)}], inside[:-1]
    yield from ({"session": inside[0], **row} if inside else row for row in rows)
    yield from deeper


def locate_all(typed: set[str], folder: Path) -> dict[str, str]:
    """Where each path leads from `folder`, if need be as on Windows. One that leads nowhere is kept."""

    @cache
    def listing(place: Path) -> dict[str, Path]:
        entries = visible(place) if os.access(place, os.R_OK) and place.is_dir() else []
        return {_folded(entry.name): entry for entry in entries}

    def follow(steps: tuple[str, ...]) -> Path:
        place = folder
        for step in steps:
            exact = place / step
            place = exact if os.access(exact, os.F_OK) else listing(place).get(_folded(step), exact)
        return place

    steps = {text: Path(text.strip('"').replace("\\", "/")).parts for text in typed}
    drives = {
        text: list(map(_folded, steps[text][:-1])) for text in typed if ntpath.splitdrive(text.strip('"'))[0]
    }
    # Of paths on a Windows drive only the start that all share may go, or two files could become one.
    shared = sum(
        1 for _ in takewhile(lambda names: len(set(names)) == 1, zip(*drives.values(), strict=False))
    )
    found = {}
    for text, parts in steps.items():
        parts = Path.home().parts + parts[1:] if parts[:1] == ("~",) else parts
        places = [follow(parts[cut:]) for cut in range(shared + 1 if text in drives else 1)]
        found[text] = str(next((place for place in places if os.access(place, os.F_OK)), places[0]))
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
