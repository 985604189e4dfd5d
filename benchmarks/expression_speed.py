"""What both of the weighting paper's experiments cost beyond their flows, and how the cost grows.

Simulated people (seed 100) make four expressions in two sessions at 165×120. One call to
`leave_one_expression_out` runs PCA, LDA and ICA with their defaults under all four of the paper's weightings,
on every core, fits included. The cost of the flows alone is that of `optical_flow` on every core, timed on
one probe in twenty against its whole gallery, half before and half after. Memory is the peak of the whole
process. Growth is timed on galleries of one face a person, with 20 probes.

The paper's 100 people take a few minutes; `python -m benchmarks.expression_speed 20` runs fewer.
"""

import resource
import sys
import time

import pandas as pd
import xarray as xr

import smileid as si

from .harness import report, seconds

WEIGHTINGS = ["none", "published", "pixel", "morphing"]


def seconds_per_flow(faces: xr.DataArray, start: int) -> float:
    took = flows = 0.0
    for at in range(start, len(faces), 41):  # 41 and 4 share no factor, so every expression has its turn
        gallery = faces[(faces.session == faces.session[0]) & (faces.expression != faces.expression[at])]
        took += seconds(lambda: si.optical_flow(gallery, faces.values[at]), 1, warm_up=False)  # noqa: B023
        flows += len(gallery)
    return took / flows


def experiments(people: int) -> None:
    faces = si.datasets.simulate_expressions(people, seed=100).image
    si.leave_one_expression_out(faces[:16], si.ICA(2), expressions="smile", progress=False)  # compiles
    before, start = seconds_per_flow(faces, 0), time.perf_counter()
    ranks = si.leave_one_expression_out(faces, [si.PCA(), si.LDA(), si.ICA()], WEIGHTINGS)
    paper, start = time.perf_counter() - start, time.perf_counter()
    ranks = pd.concat([ranks, si.leave_one_expression_out(faces)])
    local = time.perf_counter() - start
    flows = len(faces) * 3 * people
    alone = flows * (before + seconds_per_flow(faces, 20 % len(faces))) / 2
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    costs = {f"{flows:,} flows alone": alone, "3 subspaces × 4 weightings": paper, "local matching": local}
    rows = [
        {
            "work": work,
            "seconds": round(took, 1),
            "× flows": round(took / alone, 2),
            "peak GB": round(peak, 2),
        }
        for work, took in costs.items()
    ]
    report("expression_speed", rows)
    table = si.accuracy(ranks).drop(columns=["people", "mean"])
    rates = table.select_dtypes("float")
    table[rates.columns] = (100 * rates).round(1)
    report("expression_accuracy", table.rename(columns={name: f"{name} %" for name in rates}))


def growth(people: int) -> None:
    cohort = si.datasets.simulate_smiles(people, people, n_sessions=1, seed=100)
    rows = []
    modes = people // 10 - 1
    for method, model in {"local": None, f"PCA({modes}) pixel": si.PCA(modes)}.items():
        for size in (people // 10, people):
            start = time.perf_counter()
            distances = si.expression_distances(cohort.neutral[:size], cohort.apex[:20], model)
            took = time.perf_counter() - start
            errors = (si.probe_ranks(distances)["rank"] > 1).sum()
            rows.append({"method": method, "people": size, "seconds": round(took, 2), "errors of 20": errors})
    report("expression_growth", rows)


def main(people: int = 100) -> None:
    experiments(people)
    growth(10 * max(people, 20))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
