"""Smiles found, missed and imagined by `find_episodes` with its defaults.

London videos are staged from each person's two photos (see `staged_video`): a 20 s scene of three smiles
among speech, pursed lips, a turn and a hidden face, in shuffled order; a clip that opens mid-smile; and one
with no smile. Every posed smile counts, however faint. dlib finds the face. Settings were chosen on the first
51 people. Simulated clips come from seed 100 and are given the eyes. The real clips are too few for a rate,
were seen while choosing, and are model-labelled: the py-feat clip and CREMA-D's happy one hold a smile each.

A smile is found if an episode's apex frame lies in it; any other episode is false, as is a second one in the
same smile. Its frames are right if the neutral one has under a quarter of the smile and the apex over three
quarters. Intervals are 95%, over people.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import smileid as si
from smileid.capture.video import Video
from smileid.datasets.location import locate
from smileid.evaluation.metrics import rate_interval
from smileid.parallel import thread_map

from .harness import report
from .staged_video import STAGE, Script, smile_level, stage, write_video

RATE = 12
ADVICE = "Set SMILEID_DATA to a folder that holds it."


def scripts(seed: int) -> dict[str, Script]:
    acts = ["smile", "smile speech", "smile turn", "speech", "purse", "turn", ["cover", "leave"][seed % 2]]
    order = np.random.default_rng(seed).permutation(acts)
    scene = [
        (action, 0.4 + 2.8 * at, 2.8 * (at + 1)) for at, act in enumerate(order) for action in act.split()
    ]
    return {
        "scene": [*scene, ("rest", 19.6, 20)],
        "opens mid-smile": [("smile", -1, 2), ("rest", 2, 2.4)],
        "no smile": [("purse", 0.3, 1.8), ("speech", 1.8, 3.5)],
    }


def judge(episodes: pd.DataFrame, level: np.ndarray) -> dict[str, list[bool] | int]:
    """Compare episodes with the true level of the smile in each frame."""
    smile = np.cumsum(np.diff(level > 0, prepend=False) & (level > 0)) * (level > 0)
    hits = {smile[row.apex_frame]: row for row in episodes.itertuples() if smile[row.apex_frame]}
    return {
        "found": [number in hits for number in range(1, smile.max() + 1)],
        "right": sum(
            level[row.neutral_frame] < 0.25 and level[row.apex_frame] > 0.75 for row in hits.values()
        ),
        "false": len(episodes) - len(hits),
    }


def london(folder: Path) -> Iterator[dict]:
    faces = si.datasets.load_london(frame=STAGE)

    def person(at: int) -> list[dict]:
        rows = []
        for kind, script in scripts(at).items():
            frames = stage(faces.neutral.values[at], faces.apex.values[at], script, RATE, at)
            episodes = si.find_episodes(write_video(folder / f"{at} {kind}.mp4", frames, RATE))
            name = f"London, {'first' if at < 51 else 'other'} 51, staged: {kind}"
            covers = [span for action, *span in script if action == "cover"]
            covered = sum((episodes.apex_frame / RATE).between(*span).sum() for span in covers)
            outcome = judge(episodes, smile_level(script, RATE))
            rows.append({"videos": name, "person": at, "covered": covered, **outcome})
        return rows

    for rows in thread_map(person, range(faces.sizes["sample"])):
        yield from rows


def simulated(folder: Path, seed: int = 100) -> Iterator[dict]:
    script = [
        ("speech", 0.2, 2),
        ("smile", 2.2, 4.4),
        ("blink", 4.5, 4.8),
        ("purse", 5, 6.2),
        ("turn", 6.3, 8),
    ]
    script += [("smile", 8, 10.5), ("speech", 8.5, 10)]
    clips = si.datasets.simulate_clips(
        20, 20, frame=STAGE, seed=seed, duration=11, frame_rate=RATE, script=script
    )
    for at in range(clips.sizes["sample"]):
        clip = clips.isel(sample=at)
        path = write_video(folder / "simulated.mp4", clip.frames.values, RATE)
        episodes = si.find_episodes(path, eyes=clip.eyes.values[0])
        yield {"videos": "Simulated", "person": at, **judge(episodes, clip.strength.values)}


def real(folder: Path) -> Iterator[dict]:
    clips = [
        *locate("clips", None, ADVICE).glob("*.mp4"),
        *sorted(locate("crema_d", None, ADVICE).glob("*.flv")),
    ]
    for path in clips:
        count, smiles = len(si.find_episodes(path)), int(path.suffix == ".mp4" or "HAP" in path.name)
        yield {
            "videos": "Real clips",
            "person": 0,
            "found": [count > 0] * smiles,
            "false": max(count - smiles, 0),
        }
    random = np.random.default_rng(0)
    parts = [Video(clips[at]) for _ in range(5) for at in 1 + random.permutation(len(clips) - 1)]
    path = write_video(
        folder / "joined.mp4", (frame / 255 for part in parts for frame in part.stream(part.span())), 30
    )
    level = np.concatenate([[0.0] + ["HAP" in part.path.name] * (len(part) - 1) for part in parts])
    outcome = judge(si.find_episodes(path), level) | {"right": np.nan}
    yield {"videos": "Real CREMA-D clips, shuffled and joined five times over", "person": 0, **outcome}


def summary(name: str, videos: pd.DataFrame) -> dict[str, object]:
    def share(outcomes: pd.Series, people: pd.Series) -> str:
        if people.nunique() < 10:
            return "–"
        low, high = rate_interval(outcomes.astype(bool), people)
        return f"{100 * outcomes.mean():.0f} ({100 * low:.0f}–{100 * high:.0f})"

    smiles = videos.explode("found").dropna(subset="found")
    return {
        "Videos": name,
        "Count": len(videos),
        "Smiles": len(smiles),
        "Found": int(smiles.found.sum()),
        "Missed": int(len(smiles) - smiles.found.sum()),
        "Found (%)": share(smiles.found, smiles.person),
        "With the right frames": "–" if videos.right.isna().any() else int(videos.right.sum()),
        "False": videos.false.sum(),
        "Of which on a covered mouth": int(videos.covered.sum()),
        "Videos with a false one (%)": share(videos.false > 0, videos.person),
    }


def main() -> None:
    with TemporaryDirectory() as folder:
        videos = pd.DataFrame([*london(Path(folder)), *simulated(Path(folder)), *real(Path(folder))])
    report("episodes", [summary(name, group) for name, group in videos.groupby("videos", sort=False)])


if __name__ == "__main__":
    main()
