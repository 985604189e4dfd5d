"""Pictures of deformations, for "B-splines and free-form deformation" and the chapters around it."""

import numpy as np
import xarray as xr

from ..fields import Array, as_field, as_image, to_complex, warp
from .pictures import Picture, picture
from .theme import SKY


def _with_mesh(panel: Picture, places: np.ndarray, step: int) -> Picture:
    """Join every `step`-th row and column of an array of complex places."""
    points = np.stack([places.real, places.imag], axis=-1)
    return panel.lines([*points[::step], *points.swapaxes(0, 1)[::step]], width=0.7)


def moved(image: Array, field: Array) -> xr.DataArray:
    """Carry an image forward along a field that does not fold, which is the opposite of `warp`.

    See "Vector fields and their complex form".

    Examples
    --------
    >>> si.plots.moved(np.array([[0.0, 1.0, 0.0]]), np.full((1, 3), 1 + 0j)).values.round(2)
    array([[0., 0., 1.]], dtype=float32)
    """
    forward = xr.DataArray(as_field(field).values, dims=("part", "y", "x"))
    back = -forward.values
    for _ in range(8):  # Half steps, because whole ones overshoot wherever the skin is stretched.
        back = (back - warp(forward, back).values) / 2
    return warp(image, back)


def mesh(image: Array, field: Array, title: str = "", *, step: int = 8) -> Picture:
    """A square grid, `step` pixels apart, carried along a field and drawn on an image.

    See "Vector fields and their complex form".

    Examples
    --------
    >>> si.plots.mesh(np.eye(64), np.ones((2, 64, 64)), "Shifted")
    Picture('Shifted')
    """
    vectors = to_complex(field).values
    y, x = np.indices(vectors.shape)
    return _with_mesh(picture(image, title), (x + 1j * y + vectors)[::2, ::2], step // 2)


def control_lattice(image: Array, level: xr.Dataset, title: str = "") -> Picture:
    """The displaced control points of one of `ffd_levels`, on a canvas that holds both them and the image.

    See "B-splines and free-form deformation".

    Examples
    --------
    >>> si.plots.control_lattice(np.eye(64), si.ffd_levels(np.eye(64), np.eye(64))[0], "5×7")
    Picture('5×7')
    """
    face, x, y = as_image(image).values, level.point_x.values, level.point_y.values
    before, after = 8 - np.array([y[0], x[0]], int), 8 + np.array([y[-1], x[-1]], int) - face.shape
    canvas = np.pad(face, np.stack([before, after], axis=1), constant_values=0.15)
    places = x + before[1] + 1j * (y + before[0])[:, None] + to_complex(level.lattice.values).values
    panel = _with_mesh(picture(canvas, title, size=180), places, 1)
    return (
        panel.points(np.stack([places.real, places.imag], axis=-1), SKY, 30 / len(x))
        if len(x) < 20
        else panel
    )
