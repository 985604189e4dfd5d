"""Pairs of pictures with known flow, made by moving layers of scikit-image's sample photographs.

Each layer has its own affine motion and hides those behind it. Scenes are drawn at twice the size and
averaged down, so that no solver's own interpolation made them, then given noise and rounded to 8 bits.
"""

import numpy as np
from scipy import ndimage
from skimage import color, data, transform

Pair = tuple[np.ndarray, np.ndarray, np.ndarray]
PHOTOGRAPHS = ("astronaut", "brick", "camera", "chelsea", "coffee", "grass", "gravel", "rocket")
KINDS = ("objects", "twigs", "buildings")


def _photograph(rng, x, y):
    photo = getattr(data, rng.choice(PHOTOGRAPHS))()
    photo = color.rgb2gray(photo) if photo.ndim == 3 else photo / 255
    at = np.stack([y, x]) * rng.uniform(0.7, 1.3) + rng.uniform(0, 400, (2, 1, 1))
    return rng.uniform(0.05, 0.3) + rng.uniform(0.3, 0.7) * ndimage.map_coordinates(
        photo, at, order=1, mode="mirror"
    )


def _facade(rng, x, y):
    """A dim wall, nearly blank or with a regular grid of windows."""
    across, down = rng.uniform(7, 24, 2)
    windows = (x % across < 0.6 * across) & (y % down < rng.choice([0.5, 1.0]) * down)
    return rng.uniform(0.05, 0.4) + rng.choice([0.01, 0.05, 0.15]) * windows + 0.08 * _photograph(rng, x, y)


def _outline(kind, rng, x, y, height, width):
    x, y = x - rng.uniform(0, width), y - rng.uniform(0, height)
    if kind == "buildings":
        return (abs(x + 0.05 * y) < rng.uniform(0.06, 0.2) * width) & (y > 0)
    turn = rng.uniform(0, np.pi)
    x, y = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    if kind == "twigs":
        return (abs(y + 8 * np.sin(x / 25)) < rng.uniform(1.5, 10)) & (abs(x) < 0.4 * width)
    return np.hypot(x / rng.uniform(0.1, 0.3) / width, y / rng.uniform(0.1, 0.3) / height) < 1


def layered_scene(kind: str, seed: int, height: int = 240, width: int = 320) -> Pair:
    """A reference, a moving picture and the true flow. Nearer layers move farther, by up to about 16 px."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    y, x = np.indices((2 * height, 2 * width)) / 2 - 0.25
    centred = np.stack([x - width / 2, y - height / 2])
    pictures, flow = np.zeros((2, *x.shape)), np.zeros((2, *x.shape))
    heading = rng.uniform(0, 2 * np.pi)
    travel = (16 if kind == "buildings" else 9) * np.array([np.cos(heading), np.sin(heading)])
    for layer, nearness in enumerate(np.linspace(0.2, 1, 9 if kind == "twigs" else 6)):
        linear = rng.normal(0, 0.008, (2, 2))
        shift = (nearness * travel + rng.normal(0, 2 if kind == "objects" else 0.5, 2))[:, None, None]
        source = np.tensordot(np.linalg.inv(np.eye(2) + linear), centred - shift, 1)
        layer_seed = rng.integers(2**32)
        for time, (across, down) in enumerate([centred, source]):
            same, at = np.random.default_rng(layer_seed), (across + width / 2, down + height / 2)
            covered = _outline(kind, same, *at, height, width) | (layer == 0)
            pictures[time, covered] = (_facade if kind == "buildings" else _photograph)(same, *at)[covered]
            if time == 0:
                flow[:, covered] = (np.tensordot(linear, centred, 1) + shift)[:, covered]
    pictures = transform.downscale_local_mean(ndimage.gaussian_filter(pictures, (0, 0.7, 0.7)), (1, 2, 2))
    pictures = np.round(255 * pictures + rng.normal(0, rng.uniform(0, 1.2), pictures.shape)) / 255
    return *pictures.astype(np.float32), transform.downscale_local_mean(flow, (1, 2, 2)).astype(np.float32)


def stereo_scene(reduction: int) -> Pair:
    """The real motorcycle stereo pair (Scharstein et al., 2014) that scikit-image ships, made smaller."""
    left, right, disparity = data.stereo_motorcycle()
    planes = np.stack([color.rgb2gray(left), color.rgb2gray(right), -disparity / reduction])[:, :492, :732]
    reference, moving, u = transform.downscale_local_mean(planes, (1, reduction, reduction)).astype(
        np.float32
    )
    u[~np.isfinite(u)] = np.nan
    return reference, moving, np.stack([u, 0 * u])


def bent_face(face: np.ndarray, seed: int) -> Pair:
    """A face under a smooth random motion of 3 px root mean square, with noise and a change of light."""
    rng = np.random.default_rng(seed)
    waves = ndimage.gaussian_filter(rng.normal(size=(3, *face.shape)), (0, 12, 12))
    waves /= np.sqrt((waves**2).mean())
    flow, light = waves[:2] * 3 / np.sqrt(2), 1 + 0.03 * waves[2]
    reference = light * ndimage.map_coordinates(face, np.indices(face.shape) + flow[::-1], mode="nearest")
    pictures = np.stack([reference, face]) + rng.normal(0, 1 / 255, flow.shape)
    return *pictures.astype(np.float32), flow.astype(np.float32)


def endpoint_error(flow: np.ndarray, truth: np.ndarray) -> float:
    """The mean distance between two flows, over the pixels at which the truth is known."""
    return float(np.hypot(*(np.asarray(flow) - truth))[np.isfinite(truth).all(axis=0)].mean())
