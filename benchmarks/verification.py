"""How well each method verifies, on simulated cohorts that played no part in choosing any of them.

Each row pools two cohorts of 22 people and 563 episodes, with four impostor groups. Fields are measured from
the pictures unless the row says otherwise. The paper's figure is the best of its PCA (all modes) and its LDA,
under a global or a person-specific threshold. Intervals are 95%, over people.
"""

from functools import cache

import numpy as np
import pandas as pd
import xarray as xr

import smileid as si
from smileid.evaluation.metrics import rate_interval
from smileid.matching.verifier import Decision

from .harness import report

SEEDS = (101, 102)


@cache
def cohort(seed, episode=1.0, measured=True, people=22, episodes=563):
    variation = si.datasets.Variation(episode=episode)
    smiles = si.datasets.simulate_smiles(people, episodes, variation=variation, seed=seed, images=measured)
    fields = (
        si.ffd(smiles.neutral, si.remove_head_motion(smiles.neutral, smiles.apex))
        if measured
        else smiles.field
    )
    return fields.assign_coords(person=("sample", [f"{seed}{name}" for name in fields.person.values]))


def pooled(cohorts, model, folds=5):
    tables = [si.verification_scores(fields, model, folds=folds, impostor_groups=4) for fields in cohorts]
    return pd.concat(table.assign(sample=table["sample"] + 1000 * at) for at, table in enumerate(tables))


def eer(claims):
    return si.equal_error_rate(genuine=claims.score[claims.genuine], impostor=claims.score[~claims.genuine])


def with_interval(rate, ends, sign=""):
    return "{1:{0}.1f} ({2:{0}.1f} to {3:{0}.1f})".format(sign, *(100 * np.array([rate, *ends])))


def described(claims):
    rates = si.error_rates(claims)
    return f"{with_interval(rates.eer, rates.eer_interval)}; {round(rates.eer * rates.episodes)} smiles"


def gap(first, second):
    comparison = si.compare_claims(first, second)
    return with_interval(comparison.difference, comparison.interval, "+")


def methods():
    for name, options, folds in [
        ("Variation 0.5", {"episode": 0.5}, 5),
        ("Variation 1", {}, 5),
        ("Variation 2", {"episode": 2.0}, 5),
        ("Variation 1, days apart", {}, "session"),
        ("Variation 2, days apart", {"episode": 2.0}, "session"),
        ("Variation 1, true fields", {"measured": False}, 5),
    ]:
        cohorts = [cohort(seed, **options) for seed in SEEDS]
        tables = [pooled(cohorts, model, folds) for model in (si.PCA(), si.LDA(shrinkage=0))]
        paper = min([*tables, *(table.assign(score=table["quantile"]) for table in tables)], key=eer)
        shrunk, ours = pooled(cohorts, si.LDA(), folds), pooled(cohorts, si.Signature(), folds)
        yield {
            "simulated cohort": name,
            "paper's best": described(paper),
            "shrinkage LDA": described(shrunk),
            "Signature": described(ours),
            "less the paper's": gap(ours, paper),
            "less shrinkage LDA": gap(ours, shrunk),
        }


def candidates():
    x, y = si.Frame().face_coordinates()
    face = (x / 1.1) ** 2 + ((y - 0.65) / 1.3) ** 2 < 1
    changes = {
        "None": lambda z: z,
        "u and v as real features": lambda z: si.from_complex(z).rename(component="part"),
        "Each smile scaled to one size": lambda z: z / np.sqrt((abs(z) ** 2).mean(["y", "x"])),
        "A face mask": lambda z: z * face,
        "Strain in place of displacement": lambda z: xr.concat(
            [z.diff("x")[:, 1:], z.diff("y")[..., 1:]], "part"
        ),
    }
    tables = {}
    for name, change in changes.items():
        tables[name] = pooled([change(si.to_complex(cohort(seed))) for seed in SEEDS], si.LDA(), "session")
        yield {
            "change to shrinkage LDA": name,
            "EER (%)": described(tables[name]),
            "less no change": gap(tables[name], tables["None"]),
        }


def answer(decide, *arguments):
    """A verifier's answer; a probe that it refuses to score counts as turned away."""
    try:
        return decide(*arguments)
    except si.NoSmileError:
        return Decision(False, -np.inf, 0)


def verifier_rates():
    """Three verifiers for each rate, each attacked once by each of 100 strangers in every client's name."""
    strangers, rates = cohort(110, people=100, episodes=100), (0.05, 0.01, 0.003)
    counts = {rate: [] for rate in rates}
    for seed in (*SEEDS, 103):
        fields = cohort(seed)
        enrolled, later = fields[fields.session != "s4"], fields[fields.session == "s4"]
        verifiers = [si.Verifier(rate).enrol(enrolled) for rate in rates]
        scores = np.array(
            [
                [answer(verifiers[0].verify, field, name).score for name in verifiers[0].people]
                for field in strangers
            ]
        )
        own = np.array([answer(verifiers[0].verify, field, field.person).score for field in later])
        for rate, verifier in zip(rates, verifiers, strict=True):
            named = [bool(answer(verifier.identify, field)) for field in strangers]
            counts[rate].append(
                (scores >= verifier.threshold, own < verifier.threshold, named, later.person.values)
            )
    for rate, results in counts.items():
        accepted, rejected, named, person = map(np.concatenate, zip(*results, strict=True))
        stranger = np.tile(np.arange(100), 3)
        outcomes = {
            "strangers' claims accepted (%)": (accepted.ravel(), stranger.repeat(22)),
            "strangers identified as someone (%)": (named, stranger),
            "clients rejected on a new day (%)": (rejected, person),
        }
        yield {"rate asked (%)": f"{100 * rate:g}"} | {
            name: f"{with_interval(hits.mean(), rate_interval(hits, who))}; {hits.sum()} of {len(hits)}"
            for name, (hits, who) in outcomes.items()
        }


def main():
    report("verification", list(methods()))
    report("verification_candidates", list(candidates()))
    report("verifier", list(verifier_rates()))


if __name__ == "__main__":
    main()
