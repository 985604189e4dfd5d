"""Which cells of a chapter need something that this machine lacks. The site and the tests both ask here."""

import os
import re
from pathlib import Path

from smileid.capture.face_models import LANDMARKS, dlib_model

ROOT = Path(__file__).parents[2]
FOLDERS = {"needs-london": "london", "needs-cmu": "cmu_faces", "needs-middlebury": "middlebury"}
ADVICE = {
    "needs-london": "the London photos. Run `make data`, or set `SMILEID_DATA` to the folder above `london`",
    "needs-cmu": "the CMU Face Images, which `make data` does not fetch. Get them from the UCI Machine "
    "Learning Repository, and put their `faces` folder in `cmu_faces` inside the data folder",
    "needs-middlebury": "the Middlebury flow pairs, which `make data` does not fetch. Get them from "
    "vision.middlebury.edu/flow, and put each pair's folder in `middlebury` inside the data folder",
    "needs-dlib": "dlib and its models. The conda environment has both; with pip, install the `faces` extra "
    "and call `si.download_face_models()`",
}


def share_data_folder():
    """Make `SMILEID_DATA` absolute, because a chapter's kernel starts in another folder."""
    folder = Path(os.environ.get("SMILEID_DATA") or ROOT / "data").expanduser().resolve()
    os.environ["SMILEID_DATA"] = str(folder)
    return folder


def is_met(need):
    if need == "needs-dlib":
        try:
            with dlib_model(LANDMARKS):
                return True
        except ImportError:
            return False
    return (share_data_folder() / FOLDERS[need]).is_dir()


def unmet_needs(cells):
    """Yield each cell with its unmet needs. A tag on a cell that opens with a heading covers that section."""
    sections = {}
    for cell in cells:
        needs = {tag for tag in cell.metadata.get("tags", []) if tag.startswith("needs-")}
        if cell.cell_type == "markdown":
            for heading in re.finditer(r"^#+(?= )", re.sub(r"(?s)```.*?```", "", cell.source), re.MULTILINE):
                depth = len(heading[0])
                sections = {above: tags for above, tags in sections.items() if above < depth}
                sections[depth] = needs if heading.start() == 0 else set()
        yield cell, sorted(need for need in needs.union(*sections.values()) if not is_met(need))
