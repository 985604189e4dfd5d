"""Videos staged from a neutral and a smiling photo, in which the time of every smile is known.

The smile is a morph between the two photos. Speech, pursed lips, blinks and head turns are drawn by warping,
the turns over a rough relief of a face. So the skin and the smile are real, and all else is simulated.
"""

from collections.abc import Iterable, Iterator
from math import cos
from pathlib import Path

import av
import numpy as np

import smileid as si
from smileid.sampling import warp_into

STAGE = si.Frame(160, 144, 40.0, 60.0)
Script = list[tuple[str, float, float]]  # an action with its start and end in seconds


def write_video(path: Path, frames: Iterable[np.ndarray], rate: int = 25, preset: str = "ultrafast") -> Path:
    """Encode grey frames from 0 to 1 as H.264."""
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=rate, options={"preset": preset, "crf": "21"})
        for frame in frames:
            if not stream.codec_context.is_open:
                stream.codec_context.height, stream.codec_context.width = frame.shape
            grey = (255 * np.clip(frame, 0, 1)).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(grey, "gray")))
        container.mux(stream.encode())
    return path


def _warped(image: np.ndarray, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    out = np.empty_like(image)
    warp_into(image, u.astype(np.float32), v.astype(np.float32), out)
    return out


def _times(script: Script, rate: int) -> list[float]:
    return np.arange(0, max(end for *_, end in script), 1 / rate).tolist()


def _ramp(time: float, start: float, end: float) -> float:
    part = min(max(min(time - start, end - time) / 0.5, 0.0), 1.0)
    return part * part * (3 - 2 * part)


def smile_level(script: Script, rate: int) -> np.ndarray:
    """How much of the smiling photo each frame holds."""
    smiles = [span for action, *span in script if action == "smile"]
    return np.array([sum(_ramp(time, *span) for span in smiles) for time in _times(script, rate)])


def stage(
    neutral: np.ndarray, apex: np.ndarray, script: Script, rate: int, seed: int
) -> Iterator[np.ndarray]:
    """Act out a script of "smile", "speech", "purse", "turn", "cover" and "leave" on two faces in `STAGE`.

    Throughout, the head sways, the eyes blink and the light changes in strength and side.
    """
    random, scale = np.random.default_rng(seed), STAGE.eye_distance
    x, y = STAGE.face_coordinates()

    def spot(across: float, down: float, wide: float, high: float) -> np.ndarray:
        return np.exp(-(((abs(x) - across) / wide) ** 2) - ((y - down) / high) ** 2)

    forth, back = si.optical_flow(neutral, apex).values, si.optical_flow(apex, neutral).values
    lip_line = float(
        y[np.where((abs(y - 1.12) < 0.2)[:, 0], (neutral * (abs(x) < 0.3)).sum(1), np.inf).argmin(), 0]
    )
    lips, lids, hand = spot(0, lip_line, 0.75, 0.42), spot(0.5, 0, 0.22, 0.09), spot(0, 1.2, 0.8, 0.55) > 0.4
    jaw = spot(0, lip_line + 0.3, 0.7, 0.7) * (1 + np.tanh((y - lip_line) / (0.02 + x**2))) / 2
    relief = (
        1.2 * (spot(0, 0.5, 1.5, 3) - 0.87) + 0.35 * spot(0, 0.6, 0.2, 0.3) + 0.1 * spot(0, 1.1, 0.4, 0.4)
    )
    pace, phase = random.uniform(0.3, 1.5, 8), random.uniform(0, 7, 8)
    syllables, turns = random.uniform(-1, 1, (2, 64)), random.uniform(0, 7, len(script))
    for time in _times(script, rate):
        level, aim = dict.fromkeys(["smile", "speech", "purse", "turn", "cover", "leave", "rest"], 0.0), 0j
        for (action, start, end), direction in zip(script, turns, strict=True):
            ramp = _ramp(time, start, end)
            level[action] += ramp
            aim = complex(np.exp(1j * direction)) if action == "turn" and ramp else aim
        smile, sway = level["smile"], np.sin(pace * time + phase).tolist()
        face = _warped(neutral, *-smile * forth) * (1 - smile) + _warped(apex, *(smile - 1) * back) * smile

        opening, spread = (
            level["speech"] * float(np.interp(6 * time, range(64), s, period=64)) for s in syllables
        )
        drop = 0.25 * max(opening + 0.4 * level["speech"], 0) / 1.4
        narrowing = 0.4 * level["purse"] - (0.12 if spread > 0 else 0.3) * spread
        blink = max(0, 1 - abs((time + phase[0]) % 3.1 - 0.15) / 0.15)
        lowered = drop * jaw - 0.4 * narrowing * lips * (y - lip_line) + 0.12 * blink * lids
        face = _warped(face, scale * narrowing * lips * x, -scale * lowered)
        face *= 1 - 0.75 * np.exp(
            -(((x / 0.3) ** 2 + ((y - lip_line - drop / 3) / (drop / 3 + 1e-3)) ** 2) ** 2)
        ) * (drop > 0.02)
        face = np.where(hand & (level["cover"] > 0.2), np.roll(neutral, -40, axis=0), face)

        # A turn reaches 25 degrees to the side or 12 up or down, on top of the sway.
        yaw, pitch = (
            0.44 * level["turn"] * aim.real + 0.08 * sway[0],
            0.21 * level["turn"] * aim.imag + 0.05 * sway[1],
        )
        place = (x + 1j * y - complex(0.3 * sway[2] + 5 * level["leave"], 0.15 * sway[3])) * complex(
            1 + 0.08 * sway[4], 0.1 * sway[5]
        )
        u, v = place.real - x, place.imag - y
        for _ in range(3):  # the depth is that of the place where a pixel comes from
            depth = _warped(relief, scale * u, scale * v)
            u, v = (place.real - yaw * depth) / cos(yaw) - x, (place.imag - pitch * depth) / cos(pitch) - y
        light = (0.8 + 0.2 * np.sin(0.4 * time + phase[6])) * (
            1 + 0.2 * np.sin(0.3 * time + phase[7]) * np.tanh(x)
        )
        yield _warped(face, scale * u, scale * v) * light + 0.01 * random.standard_normal(x.shape, np.float32)


def repeat_video(source: Path, path: Path, times: int) -> Path:
    """Play a video several times over, copying its packets without encoding them again."""
    with av.open(path, "w") as output:
        for lap in range(times):
            with av.open(source) as clip:
                if lap == 0:
                    stream = output.add_stream_from_template(clip.streams.video[0])
                length = clip.streams.video[0].duration
                for packet in clip.demux(video=0):
                    if packet.size:
                        packet.pts, packet.dts = packet.pts + lap * length, packet.dts + lap * length
                        packet.stream = stream
                        output.mux(packet)
    return path
