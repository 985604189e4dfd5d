"""`ffd` beside elastix, SimpleITK and OpenCV's DIS; on two cores; and in a new process.

One thread each, warm, through the public call; the least processor time of several runs. The pair is a
London face that played no part in choosing the settings, under a known smile-like motion. Errors are endpoint
errors. The figures for two cores and for a new process are wall times, and need an idle machine.
"""

import subprocess
import sys
from functools import partial
from time import process_time

import numpy as np

import smileid as si
from smileid.datasets.location import locate
from smileid.datasets.london import read_landmarks

from . import harness
from .flow_speed import METHODS
from .registration import elastix_field, moved_face, run_elastix, simple_itk
from .scenes import endpoint_error

FIRST_CALL = "import numpy as np, smileid as si; a = np.random.rand(128, 128); si.ffd(a, np.roll(a, 1))"


def _pair(side):
    photos = sorted((locate("london", None, "Run `make data`.") / "neutral_front").glob("*.jpg"))
    eyes = read_landmarks(photos[-1].with_suffix(".tem"))[:2]
    face = si.align(si.read_image(photos[-1]), eyes, si.Frame.of(np.empty((side, side))))
    return moved_face(face.values, "smile", 6 * side / 128, 100, noise=0.002)


def _beside_peers(side):
    *pair, truth = _pair(side)
    runs = {"ffd": (si.ffd, 40), "OpenCV DIS, full size": (METHODS["OpenCV DIS, full size"], 10)}
    runs["elastix"] = partial(run_elastix, white=255), 3
    if side == 128:  # It reads every pixel at every step, and is too slow at the larger size.
        runs["SimpleITK"] = simple_itk, 1
    results, times = {}, {}
    for name, (method, repeats) in runs.items():
        for _ in range(repeats):
            start = process_time()
            results[name] = method(*pair)
            times[name] = min(process_time() - start, times.get(name, np.inf))
    results["elastix"] = elastix_field(results["elastix"], truth.shape[1:])
    return [
        {
            "size": f"{side}×{side}",
            "method": name,
            "ms": round(1000 * time, 1),
            "speed ÷ elastix's": round(times["elastix"] / time, 1),
            "error (px)": round(endpoint_error(results[name], truth), 3),
        }
        for name, time in times.items()
    ]


def _in_use():
    batch = [np.repeat(picture[None], 200, axis=0) for picture in _pair(128)[:2]]
    one, two = (partial(si.ffd, *batch, workers=workers) for workers in (1, 2))
    np.testing.assert_array_equal(one(), two())
    alone, shared = harness.seconds(one, 4, warm_up=False), harness.seconds(two, 4, warm_up=False)
    bare, first = (
        harness.seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True), 3)
        for code in ("import xarray, numba", FIRST_CALL)
    )
    figures = {
        "A pair in a batch of 200, one core (ms)": 1000 * alone / 200,
        "Speed on two cores ÷ one, with identical results": alone / shared,
        "A new process that imports xarray and numba (s)": bare,
        "What importing smileid and a first ffd add to that (s)": first - bare,
    }
    return [{"measure": name, "value": round(value, 2)} for name, value in figures.items()]


def main() -> None:
    harness.report("ffd_speed", _beside_peers(128) + _beside_peers(400))
    harness.report("ffd_batches", _in_use())


if __name__ == "__main__":
    main()
