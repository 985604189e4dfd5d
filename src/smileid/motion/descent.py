"""Damped Gauss–Newton descent on one level of a free-form deformation. Lengths are in eye distances."""

from typing import NamedTuple

import numpy as np

from ..sampling import kernel
from .bsplines import ZERO, Grid, interpolate, project
from .mismatch import mismatch
from .regularity import bending_energy, fold_barrier

ITERATIONS = 6  # of conjugate gradients in a step
DAMPING, RELATIVE_DAMPING = 0.2, 0.005  # the second makes up for the curvature that pooling loses
LEAST_GAIN = 0.003  # a level ends when a step takes less than this share off the cost


class Level(NamedTuple):
    """One level's problem. The first five are the arguments of `mismatch`."""

    reference: np.ndarray
    padded: np.ndarray
    seen: np.ndarray
    scale: tuple[float, float]
    pool: int
    pixels: Grid
    pools: Grid
    spacing: float
    bending: float
    barrier: float


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    first, second, total = a.ravel(), b.ravel(), ZERO
    for i in range(first.size):
        total += first[i] * second[i]
    return float(total)


@kernel
def _mix(p: float, a: np.ndarray, q: float, b: np.ndarray) -> np.ndarray:
    out = np.empty(a.shape, np.float32)
    first, second, flat = a.ravel(), b.ravel(), out.ravel()
    for i in range(flat.size):
        flat[i] = np.float32(p) * first[i] + np.float32(q) * second[i]
    return out


@kernel
def _times(tensors: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Multiply vectors `(..., 2, n)` by the symmetric matrices whose xx, xy and yy are `(..., 3, n)`."""
    out = np.empty(vectors.shape, np.float32)
    for i in range(len(out)):
        for j in range(out.shape[2]):
            u, v, xy = vectors[i, 0, j], vectors[i, 1, j], tensors[i, 1, j]
            out[i, 0, j], out[i, 1, j] = tensors[i, 0, j] * u + xy * v, xy * u + tensors[i, 2, j] * v
    return out


@kernel
def _penalty(lattice: np.ndarray, level: Level, slope: np.ndarray) -> float:
    area = level.spacing**2
    total = bending_energy(lattice, level.bending / area, slope)
    return total + fold_barrier(lattice, level.spacing, level.barrier / area, slope)


@kernel
def cost(lattice: np.ndarray, level: Level) -> tuple[float, np.ndarray, np.ndarray]:
    """The whole cost; then, of its squared difference alone, half the gradient and the pooled Hessian."""
    field = interpolate(lattice, level.pixels)
    total, tensors = mismatch(field, level.reference, level.padded, level.seen, level.scale, level.pool)
    return total + _penalty(lattice, level, lattice.copy()), project(field, level.pixels, lattice), tensors


@kernel
def _newton_step(lattice: np.ndarray, slope: np.ndarray, tensors: np.ndarray, level: Level) -> np.ndarray:
    """Minimise the penalties plus a quadratic model of the squared difference, by conjugate gradients.

    The model lives on the pools, so an iteration reads no pixel and is far cheaper than `cost`.
    """
    # The preconditioner inverts each control point's own 2×2 block of the Hessian, roughly estimated.
    blocks = project(tensors, level.pools, lattice).reshape(-1, 3)
    damping, inverse = np.empty(len(blocks), np.float32), np.empty((len(blocks), 3), np.float32)
    for i in range(len(blocks)):
        damping[i] = DAMPING * level.spacing**2 + RELATIVE_DAMPING * (blocks[i, 0] + blocks[i, 2])
        own = damping[i] + 10 * level.bending / level.spacing**2
        xx, xy, yy = blocks[i, 0] / 4 + own, blocks[i, 1] / 4, blocks[i, 2] / 4 + own
        determinant = xx * yy - xy * xy
        inverse[i, 0], inverse[i, 1], inverse[i, 2] = yy / determinant, -xy / determinant, xx / determinant
    step = direction = np.zeros(lattice.shape, np.float32)
    uphill, previous, length = slope.copy(), 1.0, 0.4
    _penalty(lattice, level, uphill)
    for _ in range(ITERATIONS):
        scaled = np.empty(lattice.shape, np.float32)
        force, out = uphill.ravel(), scaled.ravel()
        for i in range(len(blocks)):
            u, v = force[2 * i], force[2 * i + 1]
            out[2 * i], out[2 * i + 1] = (
                inverse[i, 0] * u + inverse[i, 1] * v,
                inverse[i, 1] * u + inverse[i, 2] * v,
            )
        size = _dot(uphill, scaled)
        direction, previous = _mix(size / previous, direction, -1.0, scaled), size
        fall = -_dot(direction, uphill)
        if fall < 1e-10:
            break
        trial = _mix(1.0, step, length, direction)
        there = _mix(
            1.0, slope, 1.0, project(_times(tensors, interpolate(trial, level.pools)), level.pools, lattice)
        )
        force, out = trial.ravel(), there.ravel()
        for i in range(len(blocks)):
            out[2 * i] += damping[i] * force[2 * i]
            out[2 * i + 1] += damping[i] * force[2 * i + 1]
        _penalty(_mix(1.0, lattice, 1.0, trial), level, there)
        # The secant is exact but for the barrier, so it may not reach far past where the barrier was tried.
        part = fall / max(fall + _dot(direction, there), fall / 2)
        step, uphill = _mix(1.0, step, part * length, direction), _mix(1 - part, uphill, part, there)
        length *= max(1.3 * part, 0.5)
    return step


@kernel
def descend(lattice: np.ndarray, level: Level, trials: int) -> tuple[np.ndarray, list[float]]:
    """The best lattice that `trials` steps find, and the cost at the start and after each good step."""
    value, slope, tensors = cost(lattice, level)
    history, length, step = [value], 1.0, slope
    for _ in range(trials):
        if length == 1:
            step = _newton_step(lattice, slope, tensors, level)
        trial = _mix(1.0, lattice, length, step)
        value, slope, tensors = cost(trial, level)
        if value < history[-1]:
            history.append(value)
            lattice, length = trial, 1.0
            if value > (1 - LEAST_GAIN) * history[-2]:
                break
        else:
            length *= 0.4
    return lattice, history
