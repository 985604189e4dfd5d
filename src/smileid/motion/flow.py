"""Black–Anandan optical flow, found coarse to fine. The chapter "Robust optical flow" explains it."""

import math
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from ..fields import Array
from ..sampling import kernel, warp_into
from .flow_energy import HALF, add_constancy, start_system, tie_neighbours
from .pairs import as_pair, field_between
from .pyramid import blur, median_into, resize, shrink
from .relaxation import U, V, empty_system, relax

FIRST_BLUR = 0.6
COARSEST_SIDE = 12
OVERSHOOT = 1.9
CONVEX_UP_TO = 8 / 9  # the largest share of the Lorentzian at which its blend with the quadratic is convex
QUADRATIC_SMOOTHNESS = 4.0  # the quadratic penalty's own best α, so that comparing the two is fair


class FlowSettings(NamedTuple):
    """What `flow_between` needs to know."""

    ratio: float  # of the sides of one pyramid level to those of the next finer
    warps: int  # at each coarse level
    last_warps: int  # at full size
    sweeps: int  # of over-relaxation, for each warp
    smoothness: float  # α
    flow_scale: float  # σ of the difference between neighbours' flows, in pixels
    robustness: float = 1.0  # 1 for the Lorentzian, 0 for the quadratic


PRESETS = {
    "fast": FlowSettings(ratio=0.5, warps=4, last_warps=2, sweeps=7, smoothness=4.0, flow_scale=0.15),
    "accurate": FlowSettings(ratio=0.8, warps=3, last_warps=3, sweeps=14, smoothness=16.0, flow_scale=0.07),
}


@kernel
def _rescale(image: np.ndarray, origin: float, gain: float) -> np.ndarray:
    pixels = image.ravel()
    for i in range(pixels.size):
        pixels[i] = (pixels[i] - origin) * gain
    return image


@kernel
def _standardise(image: np.ndarray) -> np.ndarray:
    """Give an image mean 0 and mean deviation 0.75 in place, not counting how far its outliers lie out."""
    pixels, centre, spread = image.ravel(), 0.0, 1e300
    least = 1e-300
    for step in range(4):
        low, high, total, deviation = centre - 2 * spread, centre + 2 * spread, 0.0, 0.0
        for i in range(pixels.size):
            total += min(max(pixels[i], low), high)
        centre = total / pixels.size
        for i in range(pixels.size):
            deviation += abs(min(max(pixels[i], low), high) - centre)
        spread = max(deviation / pixels.size, least)
        if (
            step == 0
        ):  # On a plain ground everything else lies out, and the spread must not shrink to nothing.
            least = spread / 3
    return _rescale(image, centre, 0.75 / spread)


@kernel
def _refine(
    reference: np.ndarray,
    moving: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    size: float,
    settings: FlowSettings,
) -> None:
    """Improve the flow in place, at the level whose sides are `size` times the full ones."""
    # Graduated non-convexity: the penalty starts nearly convex, and has its true shape at full size.
    robustness = np.float32(settings.robustness * (CONVEX_UP_TO + (1 - CONVEX_UP_TO) * size))
    smoothness = np.float32(settings.smoothness / math.sqrt(size))
    height, width = reference.shape
    system = empty_system(height, width)
    mean, change = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for _ in range(settings.warps if size < 1 else settings.last_warps):
        warp_into(moving, u, v, change)
        for y in range(height):
            for x in range(width):
                mean[y, x] = HALF * (change[y, x] + reference[y, x])
                change[y, x] -= reference[y, x]
        start_system(system, u, v)
        tie_neighbours(system, reference, smoothness, np.float32(settings.flow_scale), robustness)
        add_constancy(system, mean, change, robustness)
        relax(system, settings.sweeps, OVERSHOOT)
        median_into(system[U, 2:], u)
        median_into(system[V, 2:], v)


@kernel
def flow_between(reference: np.ndarray, moving: np.ndarray, settings: FlowSettings) -> np.ndarray:
    """The flow `(2, y, x)` between two finite, contiguous float32 images of one size. It checks nothing."""
    height, width = reference.shape
    levels = [(1.0, _standardise(blur(reference, FIRST_BLUR)), _standardise(blur(moving, FIRST_BLUR)))]
    while min(height, width) * levels[-1][0] * settings.ratio >= COARSEST_SIDE:
        size, first, second = levels[-1]
        size *= settings.ratio
        rows, columns = int(height * size + 0.5), int(width * size + 0.5)
        levels.append((size, shrink(first, rows, columns), shrink(second, rows, columns)))
    u, v = np.zeros((1, 1), np.float32), np.zeros((1, 1), np.float32)
    while levels:
        size, first, second = levels.pop()
        rows, columns = first.shape
        u = _rescale(resize(u, rows, columns), 0.0, columns / u.shape[1])
        v = _rescale(resize(v, rows, columns), 0.0, rows / v.shape[0])
        _refine(first, second, u, v, size, settings)
    flow = np.empty((2, height, width), np.float32)
    for y in range(height):
        for x in range(width):
            flow[0, y, x], flow[1, y, x] = u[y, x], v[y, x]
    return flow


def _flow(settings: FlowSettings, reference: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """dask sends this by name. A lambda would carry the kernel along, and each worker would compile it."""
    return flow_between(reference, moving, settings)


def optical_flow(
    reference: Array,
    moving: Array,
    preset: Literal["fast", "accurate"] = "fast",
    *,
    penalty: Literal["lorentzian", "quadratic"] = "lorentzian",
    smoothness: float = 1.0,
    workers: int | None = None,
) -> xr.DataArray:
    """Find a displacement for every pixel, such that reference(x, y) ≈ moving(x + u, y + v).

    This is Black and Anandan's robust flow, which may tear where neighbouring parts move apart. Neither
    image's brightness or contrast affects it. The chapter "Robust optical flow" explains it.

    Parameters
    ----------
    reference, moving
        Images `(..., y, x)` of one size. Leading dimensions broadcast, and chunked arrays stay lazy.
    preset
        "accurate" takes more levels and steps than "fast", and keeps motion boundaries sharper.
    penalty
        "quadratic" lets no term give way, as in Horn and Schunck's flow. It is here for comparison.
    smoothness
        A factor on the smoothness weight α, from 0.001 to 1000. More gives a stiffer flow.
    workers
        Threads that share a batch; by default one for each core. The result does not depend on it.

    Returns
    -------
    DataArray
        The field `(..., component, y, x)` in pixels. Identical images give exactly zero.

    Examples
    --------
    >>> y, x = np.indices((48, 64))
    >>> flow = si.optical_flow(np.sin(x / 4) * np.cos(y / 5), np.sin((x - 2) / 4) * np.cos((y + 1) / 5))
    >>> flow.median(["y", "x"]).values.round(1)
    array([ 2., -1.], dtype=float32)
    """
    if preset not in PRESETS:
        raise ValueError(f"`preset` must be 'fast' or 'accurate', not {preset!r}.")
    if penalty not in ("lorentzian", "quadratic"):
        raise ValueError(f"`penalty` must be 'lorentzian' or 'quadratic', not {penalty!r}.")
    if not 1e-3 <= smoothness <= 1e3:
        raise ValueError(f"`smoothness` must lie between 0.001 and 1000, not {smoothness}.")
    settings = PRESETS[preset]
    if penalty == "quadratic":
        settings = settings._replace(smoothness=QUADRATIC_SMOOTHNESS, robustness=0.0)
    settings = settings._replace(smoothness=settings.smoothness * float(smoothness))
    flow = field_between(partial(_flow, settings), *as_pair(reference, moving), workers)
    return flow.assign_attrs(method="optical_flow", preset=preset, penalty=penalty, smoothness=smoothness)
