"""Black–Anandan optical flow. The chapter "Robust optical flow" explains it."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr

from ..fields import Array
from ..sampling import kernel, warp_into
from .pairs import as_pair, field_between
from .pyramid import blur, gradient, median_into, resize, shrink
from .relaxation import A_UU, A_UV, A_VV, B_U, B_V, EAST, SOUTH, U, V, empty_system, relax

ONE = np.float32(1)


class FlowSettings(NamedTuple):
    ratio: float = 0.5
    warps: int = 3
    last_warps: int = 2
    sweeps: int = 6
    stages: int = 1
    smoothness: float = 1.0
    data_scale: float = 0.3
    flow_scale: float = 0.1
    brightness: float = 0.3
    floor: float = 0.03
    presmooth: float = 0.5
    edges: float = 0.1
    damping: float = 0.01
    overshoot: float = 1.7
    first: float = 0.7
    last: float = 0.98
    coarsest: float = 8.0
    growth: float = 0.0


PRESETS = {"fast": FlowSettings(), "accurate": FlowSettings(ratio=0.8, warps=5, last_warps=5, sweeps=15, stages=2)}


@kernel
def _weight(squared, robustness):
    return ONE - robustness + robustness / (ONE + squared)


@kernel
def _add_constraint(system, along_x, along_y, change, strength, robustness, settings):
    height, width = change.shape
    floor, sharpness = np.float32(settings.floor**2), np.float32(0.5 / settings.data_scale**2)
    strength = np.float32(strength)
    last_x, last_y, half = np.float32(width - 0.5), np.float32(height - 0.5), np.float32(-0.5)
    for y in range(height):
        u, v, b_u, b_v = system[U, y + 2], system[V, y + 2], system[B_U, y + 2], system[B_V, y + 2]
        uu, uv, vv = system[A_UU, y + 2], system[A_UV, y + 2], system[A_VV, y + 2]
        for x in range(width):
            dx, dy, dt = along_x[y, x], along_y[y, x], change[y, x]
            to_x, to_y = np.float32(x) + u[x], np.float32(y) + v[x]
            inside = (to_x > half) & (to_x < last_x) & (to_y > half) & (to_y < last_y)
            norm = ONE / (dx * dx + dy * dy + floor)
            weight = np.float32(inside) * strength * norm * _weight(sharpness * norm * dt * dt, robustness)
            target = dx * u[x] + dy * v[x] - dt
            uu[x] += weight * dx * dx
            uv[x] += weight * dx * dy
            vv[x] += weight * dy * dy
            b_u[x] += weight * dx * target
            b_v[x] += weight * dy * target


@kernel
def _start_system(system, image, u, v, robustness, settings, smoothness):
    height, width = u.shape
    smoothness, sharpness = np.float32(smoothness), np.float32(0.5 / settings.flow_scale**2)
    damping, edges = np.float32(settings.damping), np.float32(settings.edges**2)
    for y in range(height):
        for x in range(width):
            system[U, y + 2, x], system[V, y + 2, x] = u[y, x], v[y, x]
        for x in range(width):
            system[B_U, y + 2, x], system[B_V, y + 2, x] = damping * u[y, x], damping * v[y, x]
        for x in range(width):
            system[A_UU, y + 2, x], system[A_UV, y + 2, x], system[A_VV, y + 2, x] = damping, 0, damping
    for down in range(2):
        for y in range(height - down):
            ties, across = system[EAST + down, y + 2], 1 - down
            next_u, next_v, next_grey = u[y + down, across:], v[y + down, across:], image[y + down, across:]
            for x in range(width - across):
                du, dv, step = next_u[x] - u[y, x], next_v[x] - v[y, x], next_grey[x] - image[y, x]
                ties[x] = smoothness * _weight(sharpness * (du * du + dv * dv), robustness) * _weight(edges * step * step, np.float32(0.9))


@kernel
def _refine(reference, moving, u, v, warps, robustness, settings, smoothness):
    height, width = reference.shape
    system = empty_system(height, width)
    mean, change = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for _ in range(warps):
        warp_into(moving, u, v, mean)
        for y in range(height):
            for x in range(width):
                change[y, x] = mean[y, x] - reference[y, x]
                mean[y, x] = np.float32(0.5) * (mean[y, x] + reference[y, x])
        _start_system(system, reference, u, v, robustness, settings, smoothness)
        (dx, dy), (dxt, dyt) = gradient(mean), gradient(change)
        (dxx, dxy), (dyx, dyy) = gradient(dx), gradient(dy)
        _add_constraint(system, dx, dy, change, settings.brightness, robustness, settings)
        _add_constraint(system, dxx, dxy, dxt, 1.0, robustness, settings)
        _add_constraint(system, dyx, dyy, dyt, 1.0, robustness, settings)
        relax(system, settings.sweeps, settings.overshoot)
        median_into(system[U, 2:], u)
        median_into(system[V, 2:], v)


@kernel
def _scaled(image, factor):
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            image[y, x] *= np.float32(factor)
    return image


@kernel
def flow_between(reference: np.ndarray, moving: np.ndarray, settings: FlowSettings) -> np.ndarray:
    """The flow `(2, y, x)` between two contiguous float32 images of one size. It checks nothing."""
    height, width = reference.shape
    gain = 2 / (reference.std() + moving.std() + 1e-12)
    references = [_scaled(blur(reference, settings.presmooth), gain)]
    movings = [_scaled(blur(moving, settings.presmooth), gain)]
    scale = settings.ratio
    while min(height, width) * scale >= settings.coarsest:
        rows, columns = int(height * scale + 0.5), int(width * scale + 0.5)
        references.append(shrink(references[-1], rows, columns))
        movings.append(shrink(movings[-1], rows, columns))
        scale *= settings.ratio
    u, v = np.zeros(references[-1].shape, np.float32), np.zeros(references[-1].shape, np.float32)
    for stage in range(settings.stages):
        top = len(references) - 1 if stage == 0 else min(2, len(references) - 1)
        for level in range(top, -1, -1):
            rows, columns = references[level].shape
            u = _scaled(resize(u, rows, columns), columns / u.shape[1])
            v = _scaled(resize(v, rows, columns), rows / v.shape[0])
            robustness = settings.last + (settings.first - settings.last) * (1 - columns / width)
            warps = settings.warps if level else settings.last_warps
            _refine(references[level], movings[level], u, v, warps, np.float32(robustness), settings, settings.smoothness * (columns / width) ** settings.growth)
    flow = np.empty((2, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            flow[0, y, x], flow[1, y, x] = u[y, x], v[y, x]
    return flow


def optical_flow(reference: Array, moving: Array, preset: str = "fast", *, workers: int | None = None) -> xr.DataArray:
    """Robust dense flow, such that reference(x, y) ≈ moving(x + u, y + v)."""
    settings = PRESETS[preset]
    flow = field_between(lambda a, b: flow_between(a, b, settings), *as_pair(reference, moving), workers)
    return flow.assign_attrs(method="optical_flow", preset=preset)
