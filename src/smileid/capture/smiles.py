"""A whole study, from recordings to fields. The chapter "Your own recordings" explains it."""

import inspect
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from tqdm.auto import tqdm

from ..fields import IMAGE_DIMS
from ..frames import STANDARD_FRAME, Frame
from ..motion.tracking import track_smile
from ..parallel import thread_map
from ..storage import FilePath
from .acquisition import measure
from .episodes import THRESHOLD
from .jobs import Job, stacked
from .manifests import EYES, FILES, NUMBERS, Episodes, as_manifest, filled_cells

FAILURE_COLUMNS = ["row", "person", "source", "start", "cause"]


def smile_fields(episodes: Episodes, results: FilePath | None = None, **options: Any) -> xr.DataArray:
    """Measure the smile of every episode, `(sample, component, y, x)`. See "Your own recordings".

    Eyes and frames that a row gives are used, and the others are found, which needs dlib unless the eyes are
    given. A video with no times gives a sample for each smile in it. A recording that cannot be measured does
    not end the run: `failures` lists it, and error rates count it as a failure to acquire.

    Parameters
    ----------
    episodes
        A table like that of `read_manifest` or `find_episodes`, or the path of a manifest, tree or video.
    results
        A folder that keeps each row's aligned faces and field, for their owner only, so that the next run
        computes only what is new or has changed.
    frame : Frame
        The aligned face.
    threshold : float
        That of `find_episodes`.
    workers : int
        Threads; by default one for each core. The result is the same for any number.
    client : distributed.Client
        A dask cluster to use in their place. Its workers must see the same files at the same paths.
    progress : bool
        Whether to show a progress bar.
    **options
        The rest go to `ffd`.

    Returns
    -------
    DataArray
        Its coordinates are the table's columns, `row`, the `source` file, and the eyes and frames used.

    Examples
    --------
    >>> from PIL import Image
    >>> pair = si.datasets.simulate_smiles(n_people=2, n_episodes=4).isel(sample=0)
    >>> for name in ("neutral", "apex"):
    ...     Image.fromarray(pair[name].values).save(folder / f"{name}.tif")
    >>> _ = (folder / "study.csv").write_text(
    ...     "person,neutral,apex,left_eye_x,left_eye_y,right_eye_x,right_eye_y\\n"
    ...     "p01,neutral.tif,apex.tif,39.5,36,87.5,36"
    ... )
    >>> fields = si.smile_fields(folder / "study.csv")
    >>> fields.shape, len(si.failures(fields))
    ((1, 2, 128, 128), 0)
    """
    return _run(episodes, results, faces=False, track=False, **options)["field"]


def smile_faces(episodes: Episodes, results: FilePath | None = None, **options: Any) -> xr.Dataset:
    """Like `smile_fields`, but return the aligned `neutral` and `apex` faces beside each `field`.

    The two share a results folder. `plots.contact_sheet` shows the result; see "Your own recordings".
    """
    return _run(episodes, results, faces=True, track=False, **options)


def smile_tracks(episodes: Episodes, results: FilePath | None = None, **options: Any) -> xr.Dataset:
    """Like `smile_faces`, but follow the field through each video episode with `track_smile`.

    A smile must begin and end within its episode. See "Timing and fusion".
    """
    return _run(episodes, results, faces=True, track=True, **options)


def failures(fields: xr.DataArray | xr.Dataset) -> pd.DataFrame:
    """What `smile_fields` could not measure: the table's `row`, `person`, `source`, `start` and `cause`.

    See `smile_fields` for an example.
    """
    return pd.DataFrame(json.loads(fields.attrs.get("failures", "[]")), columns=FAILURE_COLUMNS)


def _run(
    episodes: Episodes,
    results: FilePath | None,
    faces: bool,
    track: bool,
    *,
    frame: Frame = STANDARD_FRAME,
    threshold: float = THRESHOLD,
    workers: int | None = None,
    client: Any = None,
    progress: bool = True,
    **options: Any,
) -> xr.Dataset:
    table = as_manifest(episodes)
    # A trial row shows a wrong setting, which must not be blamed on every recording.
    trial = xr.DataArray(np.random.default_rng(0).random(STANDARD_FRAME.shape), dims=IMAGE_DIMS)
    eyes = dict(zip(EYES, STANDARD_FRAME.eyes.ravel(), strict=True))
    settings = {} if track else measure(eyes, trial, trial, frame, options, False)[1]["field"].attrs
    if track:
        inspect.signature(track_smile).bind_partial(**options)
    folder = None if results is None else Path(results).expanduser().absolute()
    if folder:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    job, rows = Job(frame, threshold, options, track, folder, faces), filled_cells(table)
    outcomes = thread_map(job, rows, workers) if client is None else job.on_cluster(rows, client)
    parts = list(tqdm(outcomes, "Recordings", len(rows), disable=not progress))

    labels = table.drop(columns=FILES + NUMBERS, errors="ignore").to_dict("records")
    done = pd.DataFrame(
        labels[at]
        | row
        | {"row": at, "source": row.get("video", row.get("neutral", "")), "cause": row.get("cause")}
        for at, part in enumerate(parts)
        for row in json.loads(part.attrs["rows"])
    )
    attrs = {"source": "recordings", **frame.attrs, "failures": _report_failures(done)}
    dataset = stacked([part for part in parts if part.data_vars])
    for name, variable in dataset.data_vars.items():
        variable.attrs = (settings if name == "field" else {}) | attrs
    taken = {*FILES, *dataset.variables, *dataset.dims}
    for name, column in done[done["cause"].isna()].dropna(axis=1, how="all").items():
        if str(name).isidentifier() and name not in taken:
            values = column if column.dtype.kind in "iuf" else column.astype("string").fillna("")
            dataset.coords[name] = "sample", values.tolist()
    return dataset.assign_attrs(attrs)


def _report_failures(done: pd.DataFrame) -> str:
    """The failures as JSON, after a warning if there are some, or an error if there is nothing else."""
    failed = done[done["cause"].notna()].reindex(columns=FAILURE_COLUMNS)
    causes = [f"Row {row.row}, {row.source}: {row.cause}" for row in failed[:5].itertuples()]
    summary = f"{len(failed)} of {len(done)} episodes could not be measured"
    if len(failed) == len(done):
        raise ValueError("\n".join([f"{summary}.", *causes]))
    if causes:
        warnings.warn("\n".join([f"{summary}; `si.failures` lists them.", *causes]), stacklevel=4)
    return failed.to_json(orient="records")
