"""Work spread over a local multi-process dask cluster equals the plain result."""

import os
import signal
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client
from PIL import Image

import smileid as si
from smileid.capture.manifests import EYES

pytestmark = pytest.mark.filterwarnings("ignore:1 of 6 episodes")


@pytest.fixture(scope="module")
def cohort():
    return si.datasets.simulate_smiles(n_people=3, n_episodes=6, seed=100)


@pytest.fixture(scope="module")
def study(cohort, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    table = pd.DataFrame({"person": cohort.person} | dict(zip(EYES, si.Frame().eyes.ravel(), strict=True)))
    for name in ("neutral", "apex"):
        table[name] = [folder / f"{name}{at}.tif" for at in table.index]
        for image, path in zip(cohort[name].values, table[name], strict=True):
            Image.fromarray(image).save(path)
    table.apex[4].write_bytes(b"")
    return table


def measure(neutral, apex):
    return [
        si.ffd(neutral, apex),
        si.optical_flow(neutral, apex),
        si.expression_distances(neutral, apex),
        si.expression_distances(neutral[:3], apex, si.PCA(2), weighting="pixel"),
    ]


@pytest.fixture(scope="module")
def here(cohort, study):
    """The plain results in this process. They also leave every kernel compiled for the workers."""
    return [si.smile_faces(study), *measure(cohort.neutral, cohort.apex)]


@pytest.fixture(scope="module")
def client(here):
    local = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, **local) as client:
        yield client


def assert_same(spread, plain):
    """The last bits of a compiled kernel depend on the order in which its process loaded the others."""
    xr.testing.assert_allclose(spread, plain, rtol=0, atol=0.01)
    assert spread.attrs == plain.attrs


class KillsItsWorkerOnce:
    """Wraps a piece of work, and ends the first worker process that takes it up."""

    def __init__(self, marker, work):
        self.marker, self.work = marker, work

    def __call__(self, *arguments):
        with suppress(FileExistsError):
            self.marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return self.work(*arguments)


def test_a_manifest_on_a_cluster_that_loses_a_worker(client, study, here, tmp_path, monkeypatch):
    plain = here[0]
    assert len(si.failures(plain)) == 1
    assert_same(si.smile_faces(study, client=client), plain)
    spread, before = client.map, set(client.run(os.getpid).values())

    def killer(job, rows, **options):
        return spread(KillsItsWorkerOnce(tmp_path / "killed", job), rows, **options)

    monkeypatch.setattr(client, "map", killer)
    survived = si.smile_faces(study, tmp_path / "results", client=client)
    assert_same(survived, plain)
    assert len(before & set(client.run(os.getpid).values())) == 1
    assert len(list((tmp_path / "results").glob("*.nc"))) == 5
    xr.testing.assert_identical(si.smile_faces(study, tmp_path / "results"), survived)


def test_chunked_arrays_stay_lazy_and_survive_a_killed_worker(client, cohort, here, tmp_path):
    apex = cohort.apex.chunk(sample=2)
    killer = KillsItsWorkerOnce(tmp_path / "killed", np.copy)
    lazy = measure(cohort.neutral, apex.copy(data=apex.data.map_blocks(killer, meta=apex.data._meta)))
    assert all(result.chunks for result in lazy)
    assert not (tmp_path / "killed").exists()
    spread = [result.compute(scheduler=client) for result in lazy]
    assert (tmp_path / "killed").exists()
    for result, plain in zip(spread, here[1:], strict=True):
        assert_same(result, plain)
