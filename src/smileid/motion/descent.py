"""Preconditioned L-BFGS for one level of a free-form deformation. SciPy's would hold the GIL between steps."""

import numpy as np

from ..sampling import kernel
from .free_form_cost import Level, compliance, cost

MEMORY = 8


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(a.size):
        total += a[i] * b[i]
    return float(total)


@kernel
def _add(a: np.ndarray, factor: float, b: np.ndarray, out: np.ndarray) -> np.ndarray:
    for i in range(a.size):
        out[i] = a[i] + np.float32(factor) * b[i]
    return out


@kernel
def _precondition(blocks: np.ndarray, force: np.ndarray, gain: float) -> np.ndarray:
    out = np.empty_like(force)
    for i in range(len(blocks)):
        x, y = np.float32(gain) * force[2 * i], np.float32(gain) * force[2 * i + 1]
        out[2 * i], out[2 * i + 1] = blocks[i, 0] * x + blocks[i, 1] * y, blocks[i, 1] * x + blocks[i, 2] * y
    return out


@kernel
def descend(lattice: np.ndarray, level: Level, evaluations: int, c1: float, c2: float, tol: float) -> tuple[np.ndarray, list[float]]:
    """Lower the cost from `lattice`. Returns the best lattice, and the cost at the start and after each step."""
    blocks = compliance(level, len(lattice), lattice.shape[1], c1, c2)
    moves, changes = np.empty((2, MEMORY, lattice.size), np.float32)
    curvatures, shares = np.empty(MEMORY), np.empty(MEMORY)
    value, slope = cost(lattice, level)
    history, stored, gain, length, uphill = [value], 0, 0.5, 1.0, slope.ravel()
    for _ in range(evaluations):
        if length == 1:
            uphill, oldest = slope.ravel().copy(), max(stored - MEMORY, 0)
            for age in range(stored - 1, oldest - 1, -1):
                k = age % MEMORY
                shares[k] = _dot(moves[k], uphill) / curvatures[k]
                _add(uphill, -shares[k], changes[k], uphill)
            uphill = _precondition(blocks, uphill, gain)
            for age in range(oldest, stored):
                k = age % MEMORY
                _add(uphill, shares[k] - _dot(changes[k], uphill) / curvatures[k], moves[k], uphill)
        promised = length * _dot(uphill, slope.ravel())
        if promised <= tol * value + 1e-12:
            break
        trial = np.empty_like(lattice)
        _add(lattice.ravel(), -length, uphill, trial.ravel())
        trial_value, trial_slope = cost(trial, level)
        if trial_value >= value:
            length *= max(0.1, 0.5 * promised / (trial_value - value + promised))  # a parabola's lowest point
            continue
        change = _add(trial_slope.ravel(), -1.0, slope.ravel(), np.empty_like(uphill))
        curvature, k = -length * _dot(uphill, change), stored % MEMORY
        if curvature > 1e-3 * promised:
            _add(trial.ravel(), -1.0, lattice.ravel(), moves[k])
            _add(change, 0.0, change, changes[k])
            curvatures[k], stored = curvature, stored + 1
            gain = curvature / _dot(change, _precondition(blocks, change, 1.0))
        lattice, value, slope, length = trial, trial_value, trial_slope, 1.0
        history.append(value)
    return lattice, history
