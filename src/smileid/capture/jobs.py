"""Measuring one row so that it can fail alone, be resumed, and run in any thread or process."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from ..frames import Frame
from .acquisition import episodes_in, measure
from .manifests import FILES, Row
from .resuming import content_of, remembered


@dataclass(frozen=True)
class Job:
    """Turns a row into a Dataset of its measured episodes. `attrs["rows"]` lists those and the failed."""

    frame: Frame
    threshold: float
    options: Row
    track: bool
    results: Path | None
    faces: bool

    def __call__(self, row: Row) -> xr.Dataset:
        try:
            found = self._measure(row) if self.results is None else self._resume(row, self.results)
        except _Unreadable as error:
            return _failed(row, str(error))
        return found if self.faces else found.drop_vars(["neutral", "apex"], errors="ignore")

    def on_cluster(self, rows: list[Row], client: Any) -> Iterator[xr.Dataset]:
        """Yield each row's result in order. dask itself repeats the work of a worker that dies."""
        from distributed import KilledWorker

        futures = client.map(self, rows, pure=False)
        try:
            for row, future in zip(rows, futures, strict=True):
                try:
                    yield future.result()
                except KilledWorker:
                    yield _failed(row, "Every worker that read this recording died. Check the file.")
                future.release()
        finally:
            client.cancel(futures)

    def _resume(self, row: Row, results: Path) -> xr.Dataset:
        with _blaming_the_recording():
            content = [content_of(Path(row[name])) for name in FILES if name in row]
        inputs = content, self.frame, self.threshold, sorted(self.options.items())
        return remembered(results, (sorted(row.items()), self.track), inputs, lambda: self._measure(row))

    def _measure(self, row: Row) -> xr.Dataset:
        rows, measured = [], []
        with _blaming_the_recording():
            for episode, neutral, apex in episodes_in(row, self.threshold):
                try:
                    episode, found = measure(episode, neutral, apex, self.frame, self.options, self.track)
                    measured.append(found)
                except ValueError as error:
                    episode = episode | {"cause": str(error)}
                rows.append(episode)
        return stacked(measured).assign_attrs(rows=json.dumps(rows))


def stacked(parts: list[xr.Dataset]) -> xr.Dataset:
    """Join along `sample`, without the comparisons that make `xr.concat` slow for thousands."""
    if not parts:
        return xr.Dataset()
    columns = {name: [part.variables[name] for part in parts] for name in parts[0].data_vars}
    joined = {
        name: xr.Variable.concat(column, "sample", combine_attrs="drop") for name, column in columns.items()
    }
    return xr.Dataset(joined, parts[0].coords)


class _Unreadable(Exception):
    """A whole row failed. That is never stored, since the next attempt may succeed."""


@contextmanager
def _blaming_the_recording() -> Iterator[None]:
    try:
        yield
    except ImportError:  # dlib or its model is missing, which is no fault of this recording
        raise
    except Exception as error:  # decoders meet damage in many ways
        raise _Unreadable(str(error) or type(error).__name__) from error


def _failed(row: Row, cause: str) -> xr.Dataset:
    return xr.Dataset(attrs={"rows": json.dumps([row | {"cause": cause}])})
