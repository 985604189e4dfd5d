"""Versioned netCDF files, written whole or not at all, and readable only by their owner."""

import io
import os
import tempfile
from pathlib import Path

import xarray as xr

from .fields import Array, as_field

FORMAT_VERSION = 1
FilePath = str | os.PathLike[str]


def save_dataset(dataset: xr.Dataset, path: FilePath, kind: str) -> None:
    """Write `dataset` as a smileid file of this kind, replacing `path` only once it is complete."""
    path = Path(path).expanduser().resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"The folder {path.parent} does not exist. Create it first.")
    marked = dataset.drop_encoding().assign_attrs(format=f"smileid {kind}", format_version=FORMAT_VERSION)
    # Beside a dask client, `to_netcdf` takes a cluster-wide lock that a killed worker would never release.
    with xr.backends.H5NetCDFStore.open(content := io.BytesIO(), mode="w", lock=False) as store:
        marked.compute().dump_to_store(store)
    handle, draft = tempfile.mkstemp(dir=path.parent, suffix=".part")  # created for the owner alone
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def load_dataset(path: FilePath, kind: str) -> xr.Dataset:
    """Read a file that `save_dataset` wrote for this kind."""
    with Path(path).expanduser().open("rb") as file:
        try:
            dataset = xr.load_dataset(file, engine="h5netcdf")
        except (OSError, ValueError) as error:
            raise ValueError(f"{path} is not a smileid {kind} file, or it is damaged: {error}") from error
    found, version = dataset.attrs.pop("format", "other data"), dataset.attrs.pop("format_version", 0)
    if found != f"smileid {kind}":
        raise ValueError(f"{path} is not a smileid {kind} file: it holds {found}.")
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}. Upgrade smileid to open it.")
    return dataset.drop_encoding()


def save_fields(fields: Array, path: FilePath) -> None:
    """Save fields with their labels and settings.

    Examples
    --------
    >>> si.save_fields(np.zeros((3, 2, 8, 8)), folder / "fields.nc")
    >>> si.load_fields(folder / "fields.nc").shape
    (3, 2, 8, 8)
    """
    fields = as_field(fields, "fields")
    # netCDF attributes have no booleans and no None.
    attrs = {k: int(v) if isinstance(v, bool) else v for k, v in fields.attrs.items() if v is not None}
    save_dataset(fields.drop_attrs(deep=False).assign_attrs(attrs).to_dataset(name="field"), path, "fields")


def load_fields(path: FilePath) -> xr.DataArray:
    """Open a file that `save_fields` wrote; see there for an example."""
    return load_dataset(path, "fields")["field"]
