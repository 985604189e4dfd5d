"""`optical_flow` beside scikit-image's TV-L1 and OpenCV's DeepFlow and DIS, each with its defaults.

One thread each, warm, through the public call; the shortest of several runs. The pictures are layered scenes
with known flow, from a seed that played no part in choosing the settings. Errors are endpoint errors.
"""

import time
from functools import partial

import cv2
import numpy as np
from skimage.registration import optical_flow_tvl1

import smileid as si

from . import harness
from .scenes import endpoint_error, layered_scene

SIZES = {(165, 120): 15, (480, 640): 2, (1080, 1920): 1}  # and the number of runs


def _opencv(create, reference, moving):
    pair = [np.rint(255 * np.clip(picture, 0, 1)).astype(np.uint8) for picture in (reference, moving)]
    cv2.setNumThreads(1)
    return create().calc(*pair, None).transpose(2, 0, 1)


def _dis():
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    return solver


METHODS = {
    "fast": partial(si.optical_flow, preset="fast"),
    "accurate": partial(si.optical_flow, preset="accurate"),
    "scikit-image TV-L1": lambda reference, moving: optical_flow_tvl1(reference, moving)[::-1],
    "OpenCV DeepFlow": partial(_opencv, cv2.optflow.createOptFlow_DeepFlow),
    "OpenCV DIS, full size": partial(_opencv, _dis),
}


def main() -> None:
    rows = []
    for (height, width), runs in SIZES.items():
        reference, moving, truth = layered_scene("objects", 100, height, width)
        errors, times = {}, {}
        for name, method in METHODS.items():
            start = time.perf_counter()
            flow = method(reference, moving)
            first = time.perf_counter() - start
            errors[name] = endpoint_error(flow, truth)
            again = partial(method, reference, moving)
            times[name] = harness.seconds(again, runs, warm_up=False) if runs > 1 else first
        rows += [
            {
                "size": f"{height}×{width}",
                "method": name,
                "ms": round(1000 * times[name], 1),
                "speed ÷ TV-L1's": round(times["scikit-image TV-L1"] / times[name], 1),
                "speed ÷ DeepFlow's": round(times["OpenCV DeepFlow"] / times[name], 1),
                "error (px)": round(errors[name], 2),
            }
            for name in METHODS
        ]
    harness.report("flow_speed", rows)


if __name__ == "__main__":
    main()
