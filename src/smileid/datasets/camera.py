"""Photographing a simulated face: its skin is moved, its head posed and the result lit."""

import numpy as np

from ..frames import Frame
from ..sampling import kernel
from .muscles import ACTIONS, Motion, bell
from .portraits import BOTTOM, LEFT, RIGHT, TOP, Portrait

GREY = np.array([0.299, 0.587, 0.114], np.float32)
PUPILS = np.array([-0.5, 0.5])


def seated(x: np.ndarray, y: np.ndarray, posture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns and rows of the face that a neutral picture shows at `x` and `y`.

    `posture (..., 5)` is what alignment leaves: a shift across and down, a scale, a turn and a nod.
    """
    right, down, scale, turn, nod = np.moveaxis(posture, -1, 0)[..., None]
    across = turn * (bell(x, 0.6) - bell(PUPILS[1], 0.6))
    return (1 + scale) * x + right + across, (1 + scale) * y + down + nod * (1 - bell(y, 0.6))


def posed(x: np.ndarray, y: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Points as x + jy after the head moves by `pose`: across, down, log scale, roll, yaw and pitch."""
    right, down, scale, roll, yaw, pitch = pose.tolist()
    depth = 0.9 * bell(x, 0.8) * bell(y - 0.4, 1.3) + 0.25 * bell(x, 0.16) * bell(y - 0.5, 0.25) - 0.5
    turned = x * (1 - yaw**2 / 2) + yaw * depth + 1j * (y + pitch * depth - 0.7)
    return turned * complex(np.exp(scale + 1j * roll)) + (right + 1j * (down + 0.7))


@kernel
def _straighten(mesh: np.ndarray, count: int) -> np.ndarray:
    """Resample each column where the first channel is 0, 1, 2…, drop that channel, and transpose.

    Done twice, this turns where each point of the skin goes into where each pixel comes from.
    """
    rows, columns, channels = mesh.shape
    out = np.empty((columns, count, channels - 1), np.float32)
    for column in range(columns):
        row = 0
        for target in range(count):
            while row < rows - 2 and mesh[row + 1, column, 0] < target:
                row += 1
            start, end = mesh[row, column, 0], mesh[row + 1, column, 0]
            share = min(max((target - start) / max(end - start, 1e-6), 0.0), 1.0)
            for channel in range(1, channels):
                value = mesh[row, column, channel]
                out[column, target, channel - 1] = value + share * (mesh[row + 1, column, channel] - value)
    return out


@kernel
def _read(layer: np.ndarray, density: float, x: float, y: float, out: np.ndarray) -> None:
    """All channels of a portrait's layer at one point."""
    x = min(max((x - LEFT) * density, 0.0), layer.shape[1] - 1.001)
    y = min(max((y - TOP) * density, 0.0), layer.shape[0] - 1.001)
    left, top = int(x), int(y)
    a, b = np.float32(x - left), np.float32(y - top)
    for at in range(layer.shape[2]):
        upper = layer[top, left, at] + a * (layer[top, left + 1, at] - layer[top, left, at])
        lower = layer[top + 1, left, at] + a * (layer[top + 1, left + 1, at] - layer[top + 1, left, at])
        out[at] = upper + b * (lower - upper)


@kernel
def _shade(portrait: Portrait, places: np.ndarray, state: tuple, light: np.ndarray) -> np.ndarray:
    """Colour each pixel from its place on the skin, the gap between the lips, and its place on the skull."""
    mouth, mouth_width, smile, frown, jaw, blink, pixel = state
    skin, skull, density = portrait
    out = np.empty((*places.shape[:2], 3), np.float32)
    top, under = np.empty(skin.shape[2], np.float32), np.zeros(4, np.float32)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            place = places[row, column]
            x, y, gap, skull_x, skull_y = place[0], place[1], place[2], place[3], place[4]
            below = y - mouth
            _read(skin, density, x, y - min(max(below, 0.0), gap), top)
            across = top[6] + smile * top[9] + frown * top[12]
            down = top[7] + smile * top[10] + frown * top[13]
            scale = 1 / np.sqrt(1 + across**2 + down**2)
            facing = max((0.9 - across * light[0] - down * light[1]) * scale, 0.0)
            lit = (0.42 + 0.6 * facing) * max(1 - top[8] - smile * top[11] - frown * top[14], 0.1)
            mirrored = (1 - 0.5 * (across * light[0] + down * light[1])) * scale
            shine = 0.09 * top[3] * (mirrored**2 / (1 + 0.25 * (light[0] ** 2 + light[1] ** 2))) ** 16
            seen, dim = 0.0, 1.0
            if top[4] > 0:
                _read(skull, density, skull_x, skull_y, under)
                seen = top[4] * min(max((top[5] - 1.1 * blink) * 6 + 1 - blink, 0.0), 1.0)
                dim = min(0.5 + 0.9 * max(top[5] - blink, 0.0), 1.0)
                lit *= 1 - 0.7 * blink * top[4] * max(1 - 4 * abs(top[5] - 0.85 * blink), 0.0)
            elif gap > 0 and -pixel < below < gap + pixel:
                seen = max(min(below + pixel / 2, gap) - max(below - pixel / 2, 0.0), 0.0) / pixel
                _read(skull, density, skull_x, skull_y, under)
                teeth = under[3]
                dim = min(0.6 + 9 * below, 1.0) * max(1 - 0.85 * abs(x / mouth_width) ** 2.5, 0.1)
                if teeth < 1:
                    # The lower teeth are a narrower, dimmer mirror image of the upper ones, behind a tongue.
                    upper = (under[0], under[1], under[2])
                    _read(skull, density, 1.3 * skull_x, 2 * mouth + 0.1 + jaw - skull_y - skull_x**2, under)
                    tongue = 0.2 + 0.8 * min(max(below / gap - 0.3, 0.0) * 2, 1.0) * min(4 * jaw, 1.0)
                    for at, flesh in enumerate((0.55, 0.24, 0.25)):
                        lower = under[3] * 0.7 * under[at] + (1 - under[3]) * tongue * flesh
                        under[at] = teeth * upper[at] + (1 - teeth) * lower
            gain = light[2] * (1 + light[3] * skull_x + light[4] * (skull_y - 0.6))
            for at in range(3):
                # Light that scatters under the skin keeps shadows warm.
                colour = top[at] * (lit + (0.14 - 0.07 * at) * min(top[3], 1.0) * (1 - lit)) + shine
                out[row, column, at] = gain * (colour + seen * (dim * under[at] - colour))
    return out


def photograph(
    portrait: Portrait,
    motion: Motion,
    frame: Frame,
    posture: np.ndarray,
    pose: np.ndarray,
    light: np.ndarray,
    blink: float = 0.0,
) -> np.ndarray:
    """A colour picture `(y, x, 3)` of a batch of one expression.

    `light` is the lamp's direction across and down, its brightness, and its fall across and down the face.
    """
    mouth, step = motion.shape.mouth, max(1.5 / frame.eye_distance, 0.012)
    x, y = np.arange(LEFT, RIGHT, step), np.arange(TOP, BOTTOM, step)
    # Two rows of the mesh meet between the lips, so that the mouth opens along a clean edge.
    lip_row = np.interp(mouth, seated(x, y, posture)[1], y)
    y = np.concatenate([y[y < lip_row - step / 2], [lip_row], [lip_row], y[y > lip_row + step / 2]])
    skin_x, skin_y = seated(x, y, posture)
    lip = int(np.searchsorted(y, lip_row))
    skin_y[lip : lip + 2] = mouth - 1e-5, mouth + 1e-5
    u, v = motion.field(skin_x, skin_y)[0]
    gap = np.maximum(v[lip + 1] - v[lip], 0)
    x, y, skin_x, skin_y = (axis.astype(np.float32) for axis in (x, y[:, None], skin_x, skin_y[:, None]))
    places = posed(x + u, y + v, pose) * frame.eye_distance + complex(*frame.eyes.mean(axis=0))
    channels = places.imag, places.real, skin_x, skin_y + gap * (skin_y > mouth), gap, skin_x + u, skin_y + v
    mesh = np.stack(np.broadcast_arrays(*channels), axis=-1, dtype=np.float32)
    pixels = _straighten(_straighten(mesh, frame.height), frame.width)
    level = dict(zip(ACTIONS, motion.levels[0].tolist(), strict=True))
    creases = min(level["zygomatic"] + 0.3 * level["levator"], 1.6), level["frown"]
    state = (
        mouth,
        motion.shape.mouth_width,
        *creases,
        0.33 * level["jaw"],
        float(blink),
        1 / frame.eye_distance,
    )
    return _shade(portrait, pixels, state, light)
