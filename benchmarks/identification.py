"""Rank-1 errors of local matching and of pixel weights, beside the weighting paper's methods.

London: the gallery holds all 102 neutral faces and the probes smile. Settings were chosen on probes of the
first 51 people, so the last 51 are counted apart. Eye errors are Gaussian, drawn anew for each coordinate of
each picture. CMU and 60 simulated people (seed 100; settings saw only lower seeds) leave one expression out.
With sunglasses, CMU's gallery is the pictures without them. Ten of CMU's 20 people also served in choosing.

The rival is whichever of PCA, ICA and (where a person has several faces) LDA, unweighted, with published
weights or after morphing, makes the fewest errors in that row. The gain is in points of accuracy, paired,
with its 95% interval over people.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

import smileid as si
from smileid.datasets.cohorts import PORTRAIT_FRAME

from .harness import report

ROOMY, TIGHT, SMALL = si.Frame(200, 200, 64, 72), si.Frame(104, 84, 48, 18), si.Frame(35, 28, 16, 6)
HARD = {  # frame, eye error in pixels of the standard frame, and whether contrast changes
    "standard frame": (si.Frame(), 0, False),
    "tight crop": (TIGHT, 0, False),
    "tight, 35×28": (SMALL, 0, False),
    "tight, eyes off by 2 px": (TIGHT, 2, False),
    "tight, contrast changed": (TIGHT, 0, True),
    "35×28, eyes off, contrast": (SMALL, 2, True),
}


def london() -> Iterator[tuple[str, pd.DataFrame]]:
    pairs, rng = si.datasets.load_london(frame=ROOMY), np.random.default_rng(100)
    faces = xr.concat(
        [pairs.neutral.assign_coords(expression="neutral"), pairs.apex.assign_coords(expression="smile")],
        "sample",
        coords="different",
        compat="equals",
    )
    for name, (frame, error, contrast) in HARD.items():
        eyes = ROOMY.eyes + rng.normal(0, error * ROOMY.eye_distance / 48, (len(faces), 2, 2))
        hard = si.align(faces, eyes, frame)
        if contrast:
            hard = hard ** rng.uniform(0.7, 1.4, (len(faces), 1, 1)) * rng.uniform(0.6, 1, (len(faces), 1, 1))
        ranks = si.leave_one_expression_out(hard, [si.PCA(), si.ICA()], expressions="smile", progress=False)
        held_out = ranks["person"].isin(pairs.person.values[51:])
        yield f"London, first 51: {name}", ranks[~held_out]
        yield f"London, last 51: {name}", ranks[held_out]


def others() -> Iterator[tuple[str, pd.DataFrame]]:
    models = [si.PCA(), si.LDA(), si.ICA()]
    sets = [si.datasets.load_cmu(sunglasses=on).assign_coords(session=str(on)) for on in (False, True)]
    cmu = xr.concat(sets, "sample", coords="different", compat="equals")
    for session, ranks in si.leave_one_expression_out(cmu, models, progress=False).groupby("session"):
        yield {"False": "CMU", "True": "CMU, probes in sunglasses"}[session], ranks
    for name, frame in {"165×120": PORTRAIT_FRAME, "tight, 52×42": si.Frame(52, 42, 24, 9)}.items():
        faces = si.datasets.simulate_expressions(60, frame=frame, seed=100).image
        screams = si.leave_one_expression_out(faces, models, expressions="scream", progress=False)
        for design, ranks in screams.groupby("design", sort=False):
            yield f"Simulated screams, {name}, {design}", ranks


def main() -> None:
    rows = []
    for name, ranks in (*london(), *others()):
        errors = si.accuracy(ranks).set_index("method")["errors"]
        rival = errors.filter(regex="none|published|morphing").idxmin()
        gain = si.compare_ranks(ranks, "local", rival).iloc[0]
        rows.append(
            {
                "faces": name,
                "probes": gain["probes"],
                **errors[["PCA none", "PCA published", "PCA pixel"]],
                "rival": rival,
                "rival's errors": errors[rival],
                "local": errors["local"],
                "gain over rival": "{:.1f} ({:.1f} to {:.1f})".format(
                    *100 * gain[["difference", "low", "high"]]
                ),
            }
        )
    report("identification_errors", rows)


if __name__ == "__main__":
    main()
