"""What `ffd` leaves unexplained on the 102 real London smiles, and how many of its fields fold.

The residual is the squared difference of raw grey levels after warping over that before, in rows 24–115 and
columns 24–103, averaged over pairs. A field folds if any one-sided Jacobian is zero or less; a central one is
a mean of those. A smile's size is the 95th percentile of displacement in the same region.
"""

import numpy as np

import smileid as si

from . import harness

FACE = np.s_[..., 24:116, 24:104]


def _folds(fields):
    y, x = np.indices(fields.shape[-2:])
    places = x + 1j * y + si.to_complex(fields).values
    across, down = np.diff(places, axis=2), np.diff(places, axis=1)
    areas = [
        (a.conj() * d).imag for a in (across[:, 1:], across[:, :-1]) for d in (down[..., 1:], down[..., :-1])
    ]
    return np.min(areas, axis=(0, 2, 3)) <= 0


def main() -> None:
    london = si.datasets.load_london()
    neutral, apex = london.neutral, london.apex
    fields = {
        "ffd": si.ffd(neutral, apex),
        "ffd, 425 points": si.ffd(neutral, apex, points=425),
        "ffd, published cost": si.ffd(neutral, apex, cost="published"),
    }
    size = np.percentile(si.magnitude(fields["ffd"]).values[FACE], 95, axis=(1, 2))
    brightness = neutral.values[:, 50:100, 44:84].mean(axis=(1, 2))
    groups = {
        "all": np.arange(len(size)),
        "first half, used to choose settings": np.arange(51),
        "second half": np.arange(51, len(size)),
        "the third with the largest smiles": np.argsort(size)[-len(size) // 3 :],
        "the ten darkest faces": np.argsort(brightness)[:10],
    }
    rows = []
    for method, field in fields.items():
        after, before = (
            ((image - neutral).values[FACE] ** 2).sum(axis=(1, 2)) for image in (si.warp(apex, field), apex)
        )
        rows += [
            {
                "method": method,
                "pairs": name,
                "count": len(chosen),
                "residual": round(float((after / before)[chosen].mean()), 3),
                "fields that fold": int(_folds(field[chosen]).sum()),
            }
            for name, chosen in groups.items()
            if method == "ffd" or name == "all"
        ]
    harness.report("ffd_london", rows)


if __name__ == "__main__":
    main()
