"""The energy that the optical flow minimises, as a weighted least-squares problem around the present flow.

Every term passes through the Lorentzian ρ(x) = 2σ² log(1 + x²/2σ²), whose weight ρ′(x)/2x is 1/(1 + x²/2σ²).
Grey levels are standardised, so the constants hold for any exposure.
"""

import numpy as np

from ..sampling import kernel
from .pyramid import gradient
from .relaxation import A_UU, A_UV, A_VV, B_U, B_V, EAST, SOUTH, U, V

ONE, HALF = np.float32(1), np.float32(0.5)
DATA_SCALE = np.float32(0.9)  # σ of a residual, which is divided by its slope and so measured in pixels
FAINTEST_SLOPE = np.float32(0.01)  # weaker slopes are mostly noise, and count for less
BRIGHTNESS = np.float32(0.15)  # beside 1 for each of the two gradients, which shading changes less
EDGE_SCALE = np.float32(0.25)  # σ of the step in grey level across which a tie between neighbours loosens
EDGE_ROBUSTNESS = np.float32(0.9)  # the strongest edge leaves a tenth of the tie
DAMPING = np.float32(0.005)  # holds a pixel in place when nothing else does


@kernel
def weight(squared: np.float32, scale: np.float32, robustness: np.float32) -> np.float32:
    """The weight of a residual under a blend of the quadratic (robustness 0) and the Lorentzian (1)."""
    return ONE - robustness + robustness / (ONE + HALF / (scale * scale) * squared)


@kernel
def start_system(system: np.ndarray, u: np.ndarray, v: np.ndarray) -> None:
    """Start from the present flow, with only the damping in each pixel's own term."""
    height, width = u.shape
    for y in range(height):
        row = y + 2
        for x in range(width):
            system[U, row, x], system[B_U, row, x] = u[y, x], DAMPING * u[y, x]
            system[V, row, x], system[B_V, row, x] = v[y, x], DAMPING * v[y, x]
        for x in range(width):
            system[A_UU, row, x], system[A_UV, row, x], system[A_VV, row, x] = DAMPING, 0, DAMPING


@kernel
def tie_neighbours(
    system: np.ndarray, image: np.ndarray, smoothness: np.float32, scale: np.float32, robustness: np.float32
) -> None:
    """Set the smoothness term: each pixel's ties loosen where the flow jumps or the image has an edge."""
    height, width = image.shape
    for plane, down, across in ((EAST, 0, 1), (SOUTH, 1, 0)):
        for y in range(height - down):
            ties, u, v = system[plane, y + 2], system[U, y + 2], system[V, y + 2]
            next_u, next_v = system[U, y + 2 + down, across:], system[V, y + 2 + down, across:]
            next_grey = image[y + down, across:]
            for x in range(width - across):
                du, dv, step = next_u[x] - u[x], next_v[x] - v[x], next_grey[x] - image[y, x]
                edge = weight(step * step, EDGE_SCALE, EDGE_ROBUSTNESS)
                ties[x] = smoothness * edge * weight(du * du + dv * dv, scale, robustness)


@kernel
def add_constancy(system: np.ndarray, mean: np.ndarray, change: np.ndarray, robustness: np.float32) -> None:
    """Add the data terms, from the mean and the difference of the warped image and the reference."""
    height, width = mean.shape
    right, bottom = np.float32(width - 0.5), np.float32(height - 0.5)
    slopes, slope_changes = gradient(mean), gradient(change)
    for (along_x, along_y), difference, strength in (
        (slopes, change, BRIGHTNESS),
        (gradient(slopes[0]), slope_changes[0], ONE),
        (gradient(slopes[1]), slope_changes[1], ONE),
    ):
        for y in range(height):
            u, v, b_u, b_v = system[U, y + 2], system[V, y + 2], system[B_U, y + 2], system[B_V, y + 2]
            uu, uv, vv = system[A_UU, y + 2], system[A_UV, y + 2], system[A_VV, y + 2]
            for x in range(width):
                dx, dy, dt = along_x[y, x], along_y[y, x], difference[y, x]
                to_x, to_y = np.float32(x) + u[x], np.float32(y) + v[x]
                in_view = np.float32((to_x > -HALF) & (to_x < right) & (to_y > -HALF) & (to_y < bottom))
                norm = ONE / (dx * dx + dy * dy + FAINTEST_SLOPE * FAINTEST_SLOPE)
                trust = in_view * strength * norm * weight(norm * dt * dt, DATA_SCALE, robustness)
                target = dx * u[x] + dy * v[x] - dt
                uu[x] += trust * dx * dx
                uv[x] += trust * dx * dy
                vv[x] += trust * dy * dy
                b_u[x] += trust * dx * target
                b_v[x] += trust * dy * target
