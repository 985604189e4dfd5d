"""The verification protocol's speed, beside refitting from pixels in NumPy for each of its 110 fits.

The input is the 563 true fields of a simulated cohort. The peer finds the same subspace by the Gram trick in
double precision, on the same training rows. Both sides have one thread. Growth uses five impostor groups.
"""

import tracemalloc

import numpy as np
from scipy import linalg
from threadpoolctl import threadpool_limits

import smileid as si

from .harness import report, seconds

PEER_FITS = 11  # every tenth fit; they are all alike, so the peer's time is scaled up from these


def refit(rows, people, training, probes, discriminant):
    """Unit codes of the probes and of the training rows, from PCA or from the papers' LDA."""
    mean, names = rows[training].mean(axis=0), np.unique(people[training])
    centred = rows[training] - mean
    values, vectors = np.linalg.eigh(centred @ centred.conj().T)
    kept = training.sum() - len(names) if discriminant else 40
    basis = centred.conj().T @ (vectors[:, -kept:] / np.sqrt(values[-kept:]))
    known, codes = vectors[:, -kept:] * np.sqrt(values[-kept:]), (rows[probes] - mean) @ basis
    if discriminant:
        means = np.array([known[people[training] == name].mean(axis=0) for name in names])
        between = means[np.searchsorted(names, people[training])]
        within = known - between
        axes = linalg.eigh(between.conj().T @ between, within.conj().T @ within)[1][:, 1 - len(names) :]
        known, codes = known @ axes, codes @ axes
    return (side / np.linalg.norm(side, axis=1, keepdims=True) for side in (codes, known))


def against_numpy(fields, name, model):
    claims = si.verification_scores(fields, model, workers=1)
    rows, people = si.to_complex(fields).values.reshape(len(fields), -1).astype(complex), fields.person.values
    fold, gaps = claims.groupby("sample").fold.first().to_numpy(), []
    turns = list(claims.groupby(["fold", "rotation"]))

    def peer():
        for (held_out, _), turn in turns[:: len(turns) // PEER_FITS]:
            training = (fold != held_out) & (people != turn.person[~turn.genuine].iloc[0])
            probes, probe = np.unique(turn["sample"], return_inverse=True)
            codes, known = refit(rows, people, training, probes, isinstance(model, si.LDA))
            matches = (codes.conj() @ known.T).real[probe]
            best = np.where(people[training] == turn.claimed.to_numpy()[:, None], matches, -1).max(axis=1)
            gaps.append(abs(best - turn.score).max())

    theirs = seconds(peer, 1, warm_up=False) * len(turns) / PEER_FITS
    ours = seconds(lambda: si.verification_scores(fields, model, workers=1), 1, warm_up=False)
    times = {
        "smileid (s)": round(ours, 1),
        "NumPy (s)": round(theirs),
        "times as fast": round(theirs / ours, 1),
    }
    return {"method": name, **times, "largest score difference": f"{max(gaps):.0e}"}


def growth(people, episodes):
    fields = si.datasets.simulate_smiles(people, episodes, seed=100, images=False).field
    tables = []
    tracemalloc.start()
    taken = seconds(
        lambda: tables.append(si.verification_scores(fields, impostor_groups=5)), 1, warm_up=False
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = {
        "people": people,
        "episodes": episodes,
        "claims": len(tables[0]),
        "fields (MB)": round(fields.nbytes / 1e6),
    }
    return {**size, "time (s)": round(taken, 1), "extra memory (MB)": round(peak / 1e6)}


def main():
    fields = si.datasets.simulate_smiles(seed=100, images=False).field
    with threadpool_limits(1):
        models = {"PCA, 40 modes": si.PCA(40), "The papers' LDA": si.LDA(shrinkage=0)}
        report("verification_speed", [against_numpy(fields, *named) for named in models.items()])
    report("verification_growth", [growth(*size) for size in [(22, 563), (22, 5630), (1000, 5630)]])


if __name__ == "__main__":
    main()
