"""The speed of `find_episodes` on all cores, beside merely decoding the same file on all cores.

A London sitter of the second half is staged (see `staged_video`) to talk, smile once and turn, six seconds
that are enlarged, given sensor noise, encoded as H.264 and repeated. dlib finds the face. The empty room is
the worst case, since dlib has to keep looking.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

import smileid as si
from smileid.motion.pyramid import resize

from .harness import report, seconds
from .staged_video import STAGE, repeat_video, stage, write_video

SCRIPT = [("speech", 0.2, 1.8), ("smile", 2, 4), ("turn", 4.2, 5.8), ("rest", 5.8, 6)]
SITTER = 60


def recording(path: Path, faces: list[np.ndarray], height: int, rate: int) -> Path:
    width, random = height * 16 // 9, np.random.default_rng(0)
    noise = 0.006 * random.standard_normal((7, height, width), np.float32)
    margin = [(0, 0), (70, 70)]
    frames = (
        resize(np.pad(face, margin, "edge"), height, width) + noise[at % 7] for at, face in enumerate(faces)
    )
    return write_video(path, frames, rate, "veryfast")


def decode(path: Path) -> None:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def main() -> None:
    pair = si.datasets.load_london(frame=STAGE).isel(sample=SITTER)
    faces = list(stage(pair.neutral.values, pair.apex.values, SCRIPT, 25, seed=100))
    away = faces[:100] + [faces[0][::-1, :30].repeat(5, axis=1)[:, : STAGE.width]] * 300
    cases = [
        ("720p, 25 fps", faces, 720, 25, 1),
        ("720p, 25 fps", faces, 720, 25, 10),
        ("720p, 25 fps, room empty after 4 s", away, 720, 25, 1),
        ("1080p, 50 fps", faces, 1080, 50, 2),
    ]
    rows = []
    with TemporaryDirectory() as folder:
        for name, frames, height, rate, laps in cases:
            clip = recording(Path(folder, "clip.mp4"), frames, height, rate)
            path, length = repeat_video(clip, Path(folder, "whole.mp4"), laps), laps * len(frames) / rate
            found = len(si.find_episodes(path))
            ours = seconds(lambda path=path: si.find_episodes(path), 1, warm_up=False)
            decoding = seconds(lambda path=path: decode(path), 1, warm_up=False)
            rows.append(
                {
                    "Video": name,
                    "Length (s)": round(length),
                    "Time (s)": round(ours, 2),
                    "× real time": round(length / ours, 1),
                    "Time over decoding alone": round(ours / decoding, 1),
                    "Smiles": laps,
                    "Found": found,
                }
            )
    report("episodes_speed", rows)


if __name__ == "__main__":
    main()
