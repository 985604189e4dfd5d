"""Time and memory of `find_episodes` from a minute to an hour of video.

The six staged seconds of `episodes_speed` are repeated at 144×160 and 25 fps. Each length runs in a new
process, after a first call that loads the code; memory is how far the process's peak then rises.
"""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import smileid as si
from smileid.capture.video import Video

from .episodes_speed import SCRIPT, SITTER
from .harness import report
from .staged_video import STAGE, repeat_video, stage, write_video


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(clip: Path, minutes: int) -> dict[str, object]:
    path = repeat_video(clip, clip.with_stem(f"{minutes}"), 10 * minutes)
    si.find_episodes(clip)
    before, start = peak_megabytes(), time.perf_counter()
    episodes = si.find_episodes(path)
    elapsed, start = time.perf_counter() - start, time.perf_counter()
    list(Video(path).read(episodes.iloc[-1][["neutral_frame", "apex_frame"]]))
    return {
        "Minutes": minutes,
        "Time (s)": round(elapsed, 1),
        "Time a minute (s)": round(elapsed / minutes, 2),
        "Peak memory (MB)": round(peak_megabytes()),
        "Of which added (MB)": round(peak_megabytes() - before),
        "Fetching the last pair (ms)": round(1000 * (time.perf_counter() - start)),
        "Smiles": 10 * minutes,
        "Found": len(episodes),
    }


def write_clip(path: Path) -> Path:
    pair = si.datasets.load_london(frame=STAGE).isel(sample=SITTER)
    return write_video(path, stage(pair.neutral.values, pair.apex.values, SCRIPT, 25, seed=100))


def main() -> None:
    # A process inherits its parent's peak, so the photos are loaded in a child too.
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        clip = pool.submit(write_clip, Path(folder, "clip.mp4")).result()
        report("episodes_growth", [pool.submit(measure, clip, minutes).result() for minutes in (1, 6, 60)])


if __name__ == "__main__":
    main()
