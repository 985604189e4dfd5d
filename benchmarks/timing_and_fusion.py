"""What timing and appearance add to the apex field, on simulated clips that played no part in any choice.

Forty people smile ten times each over four sessions (seed 100, usual variation), filmed at 8 frames a second
and 64×64 pixels. Head motion is removed, `track_smile` measures each clip, and every kind of evidence goes
through the same protocol, with folds by session and impostors in eight groups. `fuse_scores` joins them.
Two parts of the time-normalised track are controls: its mean over the apex holds no dynamics, and its last
step holds almost no smile, only the drift that the look of a face causes. Appearance is also matched at 8×8
pixels, where it makes errors.

Changes are paired, with 95% intervals over people. The simulator gives each person a pace of their own, so
the table shows whether the methods find what was put there, and nothing about real people.
"""

import numpy as np
import pandas as pd

import smileid as si
from smileid.motion.tracking import fit_phases

from . import harness

PROTOCOL = {"folds": "session", "impostor_groups": 8}
# Each line-up, and the one that it is compared with.
LINE_UPS = {
    "apex field": None,
    "timing": "apex field",
    "track": "apex field",
    "track at the apex": "track",
    "track after the smile": "apex field",
    "appearance": "apex field",
    "8×8 appearance": "apex field",
    "apex field + timing": "apex field",
    "apex field + track": "apex field",
    "apex field + appearance": "appearance",
    "apex field + 8×8 appearance": "8×8 appearance",
    "apex field + timing + appearance": "apex field + appearance",
}


def main() -> None:
    clips = si.datasets.simulate_clips(40, 400, frame=si.Frame(64, 64, 24, 18), frame_rate=8, seed=100)
    tracks = si.track_smile(si.remove_head_motion(clips.frames.isel(time=0), clips.frames))
    true = np.array([np.diff(fit_phases(clips.time.values, course)[0]) for course in clips.strength.values])
    errors = abs(tracks.timing.values[:, :3] - true)
    phases = {
        "phase (simulated)": ["onset", "apex", "offset"],
        "median length (s)": np.median(true, axis=0).round(2),
        "median error (s)": np.nanmedian(errors.astype(float), axis=0).round(3),
        "95th percentile error (s)": np.nanpercentile(errors.astype(float), 95, axis=0).round(3),
        "clips timed": f"{np.isfinite(errors[:, 0]).sum()} of {len(errors)}",
    }
    harness.report("timing_accuracy", pd.DataFrame(phases))

    tracks = tracks.dropna("sample")
    thumbnails = tracks[["neutral", "apex"]].coarsen(y=8, x=8).mean()
    claims = {
        "apex field": si.verification_scores(tracks.field, **PROTOCOL),
        "timing": si.verification_scores(np.log(tracks.timing), **PROTOCOL),
        "track": si.verification_scores(tracks.track, **PROTOCOL),
        "track at the apex": si.verification_scores(
            tracks.track.sel(step=slice(1, 2)).mean("step"), **PROTOCOL
        ),
        "track after the smile": si.verification_scores(tracks.track.sel(step=3), **PROTOCOL),
    }
    for name, faces in {"appearance": tracks, "8×8 appearance": thumbnails}.items():
        similarity = -si.expression_distances(faces.neutral, faces.apex)
        claims[name] = si.claims_from_similarity(similarity, tracks.apex, **PROTOCOL)
    rows = []
    for name, rival in LINE_UPS.items():
        if name not in claims:
            claims[name] = si.fuse_scores(**{part: claims[part] for part in name.split(" + ")})
        rates = si.error_rates(claims[name])
        row = {
            "evidence (simulated)": name,
            "EER (%)": "{:.1f} ({:.1f} to {:.1f})".format(*100 * np.array([rates.eer, *rates.eer_interval])),
            "false accepts": f"{rates.false_accepts} of {rates.impostor_claims}",
            "false rejects": f"{rates.false_rejects} of {rates.genuine_claims}",
            "against": rival or "",
            "change (points)": "",
        }
        if rival:
            change = si.compare_claims(claims[name], claims[rival])
            points = 100 * np.array([change.difference, *change.interval])
            row["change (points)"] = "{:+.1f} ({:+.1f} to {:+.1f})".format(*points)
        rows.append(row)
    harness.report("timing_and_fusion", rows)


if __name__ == "__main__":
    main()
