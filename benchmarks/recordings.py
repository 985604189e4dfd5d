"""From files to eyes and fields.

Eyes: `find_eyes` on all 204 London photos. Its error is the distance of each pupil in the neutral photos from
the set's own landmark, in eye distances. The offset from eye corners to pupils was chosen on the first 51
people.

Speed: one London photo, resized, beside dlib's detector and landmarks called on the whole picture. Then
`smile_fields` on London pairs as they are stored (1350 × 1350 JPEG), with nothing marked.
"""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from PIL import Image

import smileid as si
from smileid.capture.face_models import LANDMARKS, dlib_model
from smileid.datasets.location import data_folder
from smileid.datasets.london import read_landmarks
from smileid.parallel import thread_map

from .harness import report, seconds


def accuracy(pairs: pd.DataFrame) -> pd.DataFrame:
    def eyes_in(path):
        try:
            return si.find_eyes(path).values
        except ValueError:
            return np.full((2, 2), np.nan)

    found = np.array([list(thread_map(eyes_in, pairs[role])) for role in ("neutral", "apex")])
    truth = np.array([read_landmarks(path.with_suffix(".tem"))[:2] for path in pairs.neutral])
    errors = np.linalg.norm(found[0] - truth, axis=-1) / np.linalg.norm(np.diff(truth, axis=1), axis=-1)
    return pd.DataFrame(
        {
            "people": name,
            "faces found": f"{np.isfinite(found[:, half, 0, 0]).sum()} of {found[:, half, 0, 0].size}",
            "pupils within 0.04": f"{(errors[half] <= 0.04).sum()} of {errors[half].size}",
            "median error": round(np.median(errors[half]), 3),
            "largest error": round(errors[half].max(), 3),
        }
        for name, half in {"first 51 (chose the offset)": slice(51), "other 51": slice(51, None)}.items()
    )


def plain_dlib(image: np.ndarray) -> None:
    photo = np.uint8(255 * image)
    with dlib_model(None) as detector:
        boxes = detector(photo, int(len(photo) < 400))
    with dlib_model(LANDMARKS) as predictor:
        predictor(photo, boxes[0])


def eye_speed(path) -> list[dict[str, object]]:
    photo, rows = Image.fromarray(si.read_image(path).values), []
    truth = read_landmarks(path.with_suffix(".tem"))[:2]
    for side in (160, 1350, 6930):
        image = np.asarray(photo.resize((side, side), Image.Resampling.BILINEAR))
        ours, peer = seconds(partial(si.find_eyes, image)), seconds(partial(plain_dlib, image), 1, False)
        error = np.linalg.norm((si.find_eyes(image).values + 0.5) * 1350 / side - 0.5 - truth, axis=1).max()
        rows.append(
            {
                "megapixels": round(side**2 / 1e6, 2),
                "find_eyes (ms)": round(1000 * ours),
                "plain dlib (ms)": round(1000 * peer),
                "times as fast": round(peer / ours, 1),
                "error (eye distances)": round(error / np.linalg.norm(truth[1] - truth[0]), 3),
            }
        )
    return rows


def study_speed(pairs: pd.DataFrame) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as results:
        runs = {"one thread": {"workers": 1}, "all cores": {}, "resumed": {"results": results}}
        first, rows = si.smile_fields(pairs, results, progress=False), []
        for name, options in runs.items():
            made = []
            time = seconds(lambda: made.append(si.smile_fields(pairs, progress=False, **options)), 2, False)  # noqa: B023
            rows.append(
                {
                    "run": name,
                    "ms a pair": round(1000 * time / len(pairs)),
                    "identical": made[0].equals(first),
                }
            )
    return rows


def main() -> None:
    london = data_folder() / "london"
    photos = {"neutral": "neutral_front/*.jpg", "apex": "smiling_front/*.jpg"}
    pairs = pd.DataFrame({role: sorted(london.glob(pattern)) for role, pattern in photos.items()})
    if pairs.empty:
        raise FileNotFoundError("This benchmark needs the London set. Run `make data`.")
    report("eyes_accuracy", accuracy(pairs))
    report("eyes_speed", eye_speed(pairs.neutral[60]))
    report("study_speed", study_speed(pairs[51:71]))


if __name__ == "__main__":
    main()
