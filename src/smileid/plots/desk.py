"""Bringing recordings into JupyterLab and correcting them. The chapter "Your own recordings" uses it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ipywidgets
import numpy as np
import pandas as pd
import xarray as xr

from ..capture.acquisition import episodes_in, measure, open_video
from ..capture.episodes import THRESHOLD
from ..capture.manifests import EYES, FILES, FRAMES, NUMBERS, Episodes, Row, as_manifest, filled_cells
from ..frames import STANDARD_FRAME
from .live import LivePanels
from .panels import Panel, arrange
from .pictures import picture
from .recordings import episode_panels

NOTHING_YET = "Upload or name some recordings first."


class RecordingDesk(ipywidgets.VBox):
    """Upload two photos or a clip, or name a folder or manifest; then correct the eyes and frames.

    Uploads go to a private temporary folder on the machine that runs the notebook, which is deleted with the
    desk. See "Your own recordings".

    Attributes
    ----------
    episodes : DataFrame
        The table with your corrections, for `smile_fields`.
    measured : Dataset or None
        The `neutral` and `apex` faces and the `field` of the episode on show.

    Examples
    --------
    >>> si.plots.RecordingDesk().episodes.empty
    True
    """

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.measured: xr.Dataset | None = None
        self._panels: list[Panel | list[Panel]] = []
        self._pair: list[xr.DataArray] = []
        self._uploads, self._busy = tempfile.TemporaryDirectory(), False
        wide = {"style": {"description_width": "110px"}, "layout": {"width": "min(100%, 400px)"}}
        self.upload = ipywidgets.FileUpload(description="Upload", multiple=True)
        self.path = ipywidgets.Text(placeholder="or a folder, manifest or clip", continuous_update=False)
        self.swap = ipywidgets.Button(description="Swap neutral and apex", layout={"width": "180px"})
        self.choice = ipywidgets.Dropdown(description="Episode", **wide)
        self.sliders = {
            name: ipywidgets.FloatSlider(
                description=name.replace("_", " ").capitalize(),
                step=1 if name in FRAMES else 0.1,
                readout_format=".0f" if name in FRAMES else ".1f",
                continuous_update=False,
                disabled=True,
                **wide,
            )
            for name in [*EYES, *FRAMES]
        }
        self.view = LivePanels(alt="Your two pictures, the aligned faces, their field and its residual.")
        self.upload.observe(partial(self._act, self._receive), "value")
        self.path.observe(partial(self._act, self._open), "value")
        self.choice.observe(partial(self._act, self._read), "index")
        self.swap.on_click(partial(self._act, self._swap))
        for name, control in self.sliders.items():
            control.observe(partial(self._act, partial(self._correct, name)), "value")
        rows = [self.upload, self.path, self.swap], [self.choice], list(self.sliders.values())
        boxes = [ipywidgets.Box(row, layout={"flex_flow": "row wrap"}) for row in rows]
        super().__init__([*boxes, self.view], layout={"max_width": "820px"})
        self.add_class("smileid-desk")

    @property
    def episodes(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows)

    def _act(self, action: Callable[[], None], _event: object) -> None:
        """Run a user's action, but not the echoes of the controls that it sets."""
        if self._busy:
            return
        self._busy, self.measured, self._panels = True, None, []
        try:
            action()
        except (ImportError, OSError, ValueError) as error:
            usable = any(not control.disabled for control in self.sliders.values())
            self._panels.append(
                f"{error}\nYou can set frames and eyes with the sliders." if usable else str(error)
            )
        finally:
            self._busy = False
        self.view.show(arrange(self._panels, None))

    def _receive(self) -> None:
        uploads, self.upload.value = self.upload.value, ()  # so that the same file can be sent again
        folder = Path(tempfile.mkdtemp(dir=self._uploads.name))
        files = [folder / Path(upload["name"]).name for upload in uploads]
        if len(files) not in (1, 2) or len(set(files)) < len(files):
            raise ValueError("Choose one clip, or two photos with different names together.")
        for file, upload in zip(files, uploads, strict=True):
            file.write_bytes(upload["content"])
        files.sort(key=lambda file: ("neutral" not in file.name.lower(), file.name))
        self._load(pd.DataFrame([files], columns=["video"] if len(files) == 1 else ["neutral", "apex"]))

    def _open(self) -> None:
        if typed := self.path.value.strip().strip('"'):
            self._load(typed)

    def _load(self, episodes: Episodes) -> None:
        table = as_manifest(episodes)
        labels = table.drop(columns=FILES + NUMBERS, errors="ignore").to_dict("records")
        self.rows = [label | row for label, row in zip(labels, filled_cells(table), strict=True)]
        self._list(0)
        self._read()

    def _list(self, at: int) -> None:
        names = (
            f"{row.get('person', '')} {Path(row.get('video') or row.get('neutral') or '').name}"
            for row in self.rows
        )
        self.choice.options = [f"{number}: {name.strip()}" for number, name in enumerate(names)]
        self.choice.index = at

    def _read(self) -> None:
        """Read the chosen episode's two pictures, after finding the smiles if it is a whole video."""
        at = self.choice.index
        row, self._pair = self.rows[at], []
        for name, control in self.sliders.items():
            control.disabled = name in EYES or "video" not in row
        if "video" in row:
            last = len(open_video(row)) - 1
            for name, start in zip(FRAMES, [0, last], strict=True):
                self.sliders[name].max, self.sliders[name].value = last, row.get(name, start)
        found = episodes_in(row, THRESHOLD)
        first, *self._pair = next(found)
        self.rows[at : at + 1] = [first, *(episode for episode, *_ in found)]
        self._list(at)
        self._measure()

    def _measure(self) -> None:
        at, (neutral, apex) = self.choice.index, self._pair
        height, width = neutral.shape
        try:
            self.rows[at], self.measured = measure(self.rows[at], neutral, apex, STANDARD_FRAME, {}, False)
        finally:  # where no face is found, the pictures are needed all the more
            guess = dict(zip(EYES, [0.42 * width, 0.45 * height, 0.58 * width, 0.45 * height], strict=True))
            for name, value in (guess | self.rows[at]).items():
                if control := self.sliders.get(name):
                    control.max = control.max if name in FRAMES else width if name.endswith("x") else height
                    control.value, control.disabled = value, False
            skip = 1 + max(height, width) // 640
            eyes = np.reshape([self.sliders[name].value for name in EYES], (2, 2)) / skip
            neutral, apex = (image[::skip, ::skip] for image in self._pair)
            self._panels.append(
                [
                    picture(neutral, "Neutral, with its pupils", size=320).points(eyes),
                    picture(apex, "Apex", size=320),
                ]
            )
        self._panels.append(episode_panels(self.measured))

    def _correct(self, name: str) -> None:
        if self.sliders[name].disabled:
            raise ValueError(NOTHING_YET)
        row = self.rows[self.choice.index]
        row.update({key: self.sliders[key].value for key in (EYES if name in EYES else FRAMES)})
        if name == "neutral_frame":
            self._forget_eyes(row)
        (self._measure if name in EYES else self._read)()

    def _swap(self) -> None:
        if not self.rows:
            raise ValueError(NOTHING_YET)
        row = self.rows[self.choice.index]
        first, second = FRAMES if "video" in row else ("neutral", "apex")
        if first in row and second in row:
            row[first], row[second] = row[second], row[first]
            self._forget_eyes(row)
        self._read()

    @staticmethod
    def _forget_eyes(row: Row) -> None:
        for name in EYES:
            row.pop(name, None)
