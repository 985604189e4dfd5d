"""The sparse linear system inside each step of the optical flow, solved by red-black over-relaxation.

Rows are padded to an odd length, so the red squares of the chequerboard are the even places of the flattened
picture and the black ones the odd places. With the colours stored apart, half a sweep is one SIMD loop.
"""

import numpy as np

from ..sampling import kernel

# A system's planes. With w = (U, V), it minimises Σ wᵀAw − 2bᵀw + EAST‖w − w_east‖² + SOUTH‖w − w_south‖².
U, V, A_UU, A_UV, A_VV, B_U, B_V, EAST, SOUTH = range(9)
PLANES = 9


@kernel
def empty_system(height: int, width: int) -> np.ndarray:
    """Zeroed planes in which pixel (y, x) lies at [y + 2, x]. The padding is tied to no pixel."""
    return np.zeros((PLANES, (height + 5) // 2 * 2, width | 1), np.float32)


@kernel
def _sides(plane: np.ndarray, colour: int, stride: int) -> tuple[np.ndarray, ...]:
    """From a plane of the other colour: the neighbours west, east, north and south of this colour."""
    west, half = stride + colour - 1, stride // 2
    return plane[west:], plane[west + 1 :], plane[west - half :], plane[west + 1 + half :]


@kernel
def _invert(own: np.ndarray, other: np.ndarray, colour: int, stride: int) -> None:
    """Replace each pixel's A by the inverse of A + (the sum of its four ties) × identity."""
    uu, uv, vv = own[A_UU, stride:], own[A_UV, stride:], own[A_VV, stride:]
    east, south = own[EAST, stride:], own[SOUTH, stride:]
    west, north = _sides(other[EAST], colour, stride)[0], _sides(other[SOUTH], colour, stride)[2]
    for i in range(own.shape[1] - 2 * stride):
        ties = west[i] + east[i] + north[i] + south[i] + np.float32(1e-9)
        # Rounding can take det A below zero where the picture has a single orientation.
        determinant = max(uu[i] * vv[i] - uv[i] * uv[i], np.float32(0)) + ties * (uu[i] + vv[i] + ties)
        scale = np.float32(1) / determinant
        uu[i], uv[i], vv[i] = scale * (vv[i] + ties), -scale * uv[i], scale * (uu[i] + ties)


@kernel
def _sweep(own: np.ndarray, other: np.ndarray, colour: int, stride: int, overshoot: np.float32) -> None:
    """Move every pixel of one colour past the flow that is best while its neighbours stand still."""
    u, v, b_u, b_v = own[U, stride:], own[V, stride:], own[B_U, stride:], own[B_V, stride:]
    uu, uv, vv = own[A_UU, stride:], own[A_UV, stride:], own[A_VV, stride:]
    east, south = own[EAST, stride:], own[SOUTH, stride:]
    west, north = _sides(other[EAST], colour, stride)[0], _sides(other[SOUTH], colour, stride)[2]
    u_west, u_east, u_north, u_south = _sides(other[U], colour, stride)
    v_west, v_east, v_north, v_south = _sides(other[V], colour, stride)
    for i in range(own.shape[1] - 2 * stride):
        w, e, n, s = west[i], east[i], north[i], south[i]
        pull_u = b_u[i] + w * u_west[i] + e * u_east[i] + n * u_north[i] + s * u_south[i]
        pull_v = b_v[i] + w * v_west[i] + e * v_east[i] + n * v_north[i] + s * v_south[i]
        step_u, step_v = uu[i] * pull_u + uv[i] * pull_v - u[i], uv[i] * pull_u + vv[i] * pull_v - v[i]
        u[i] += overshoot * step_u
        v[i] += overshoot * step_v


@kernel
def relax(system: np.ndarray, sweeps: int, overshoot: float) -> None:
    """Bring the planes U and V nearer to the system's solution, in place."""
    stride, size = system.shape[2], system[0].size // 2
    flat = system.reshape((PLANES, 2 * size))
    colours = np.empty((2, PLANES, size), np.float32)
    for plane in range(PLANES):
        mixed, red, black = flat[plane], colours[0, plane], colours[1, plane]
        for i in range(size):
            red[i], black[i] = mixed[2 * i], mixed[2 * i + 1]
    for colour in range(2):
        _invert(colours[colour], colours[1 - colour], colour, stride)
    for half_sweep in range(2 * sweeps):
        colour = half_sweep % 2
        _sweep(colours[colour], colours[1 - colour], colour, stride, np.float32(overshoot))
    for plane in range(V + 1):
        mixed, red, black = flat[plane], colours[0, plane], colours[1, plane]
        for i in range(size):
            mixed[2 * i], mixed[2 * i + 1] = red[i], black[i]
