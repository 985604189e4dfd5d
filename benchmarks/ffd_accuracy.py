"""The endpoint error of `ffd` beside elastix's, on London faces under five kinds of known motion.

The faces are from the half of the set that played no part in choosing the settings, another for each case.
Errors are means over the five kinds, in the whole picture and in rows 24–115, columns 24–103. elastix runs
on grey levels of 0–1 and of 0–255, and counts with whichever suits a row better.
"""

import numpy as np

import smileid as si

from . import harness
from .registration import MOTIONS, elastix_field, moved_face, run_elastix

# The longest displacement in pixels, the noise, and the order of the spline that makes the reference.
CASES = [(3, 0, 3), (6, 0, 3), (12, 0, 3), (6, 0, 1), (6, 0.005, 3), (6, 0.01, 3), (6, 0.02, 3)]


def main() -> None:
    faces = iter(si.datasets.load_london().neutral.values[51:])
    rows = []
    for seed, (largest, noise, order) in enumerate(CASES, 100):
        errors = []
        for kind in MOTIONS:
            *pair, truth = moved_face(next(faces), kind, largest, seed, noise, order)
            theirs = [elastix_field(run_elastix(*pair, white), truth.shape[1:]) for white in (1, 255)]
            errors.append([np.hypot(*(field - truth)) for field in (si.ffd(*pair).values, *theirs)])
        row = {
            "largest motion (px)": largest,
            "noise": noise,
            "made by": "cubic" if order == 3 else "bilinear",
        }
        for name, region in {"picture": np.s_[...], "face": np.s_[..., 24:116, 24:104]}.items():
            ours, *peers = np.array(errors)[region].mean(axis=(0, 2, 3), dtype=float)
            row |= {
                f"{name}: error (px)": round(ours, 3),
                f"{name}: ÷ elastix's": round(ours / min(peers), 2),
            }
        rows.append(row)
    harness.report("ffd_accuracy", rows)


if __name__ == "__main__":
    main()
