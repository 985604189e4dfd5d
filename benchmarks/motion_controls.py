"""Every control of `motion_controls` on a simulated cohort of 22 people and 563 episodes.

The fields come from `ffd` and the scores from `Signature`, with the impostors in four groups. The last rows
repeat the study across sessions on the true fields, and on the same people without any personal style.
Intervals are 95% over people; a change is paired with the first row, or with "across sessions" in the last.
"""

import pandas as pd

import smileid as si

from . import harness

SEED, GROUPS = 101, 4


def _percent(value: float, low: float, high: float, sign: str = "") -> str:
    return (
        "" if pd.isna(value) else f"{100 * value:{sign}.1f} ({100 * low:{sign}.1f} to {100 * high:{sign}.1f})"
    )


def main() -> None:
    faces = si.datasets.simulate_smiles(seed=SEED)
    rows = [
        (
            name,
            row.episodes,
            _percent(row.eer, row.low, row.high),
            _percent(row.change, row.change_low, row.change_high, "+"),
        )
        for name, row in si.motion_controls(faces, impostor_groups=GROUPS).iterrows()
    ]
    alike = si.datasets.simulate_smiles(variation=si.datasets.Variation(style=0), seed=SEED)
    usual, plain = (si.ffd(c.neutral, si.remove_head_motion(c.neutral, c.apex)) for c in (faces, alike))
    baseline = si.verification_scores(usual, folds="session", impostor_groups=GROUPS)
    for name, fields in {
        "no style": plain,
        "true fields": faces.field,
        "true fields, no style": alike.field,
    }.items():
        claims = si.verification_scores(fields, folds="session", impostor_groups=GROUPS)
        rates, paired = si.error_rates(claims), si.compare_claims(claims, baseline)
        eer, change = (
            _percent(rates.eer, *rates.eer_interval),
            _percent(paired.difference, *paired.interval, "+"),
        )
        rows.append((f"across sessions, {name}", rates.episodes, eer, change))
    columns = ["control (simulated)", "episodes", "EER (%)", "change (points)"]
    harness.report("motion_controls", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    main()
