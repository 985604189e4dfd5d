"""Faces, fields and maps. They are SVG, so they keep square pixels at any width and redraw at once."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor

from ..fields import Array, as_image, to_complex
from .theme import DIVERGING, SEQUENTIAL, WHEEL, YELLOW, plain

LONGEST_SIDE = 640  # pixels sent to the browser; marks keep the picture's own coordinates


@dataclass(frozen=True)
class Picture:
    """A panel that shows an image. Each method returns a copy with marks added, at pixel (x, y).

    Examples
    --------
    >>> si.plots.picture(np.eye(128), "Eyes").points(si.Frame().eyes)
    Picture('Eyes')
    """

    shape: tuple[int, ...]
    drawing: str
    title: str = ""
    key: str = ""
    size: int = 250  # the greatest width on the page, in CSS pixels
    stops: str = ""  # see `draggable`

    def _stroke(self, path: str, colour: str, width: float) -> Picture:
        style = f'stroke="{html.escape(colour)}" stroke-width="{width:g}" vector-effect="non-scaling-stroke"'
        return replace(self, drawing=f'{self.drawing}<path d="{path}" {style}/>')

    def lines(self, lines: Iterable[ArrayLike], colour: str = YELLOW, width: float = 1) -> Picture:
        """Add polylines, each an array `(point, 2)`."""
        paths = (" ".join(f"{x:.1f} {y:.1f}" for x, y in np.asarray(line).tolist()) for line in lines)
        return self._stroke("".join(f"M{path}" for path in paths), colour, width)

    def points(self, points: ArrayLike, colour: str = YELLOW, size: float = 6) -> Picture:
        """Add dots at an array `(..., 2)`."""
        return self.lines(np.reshape(points, (-1, 1, 2)).repeat(2, axis=1), colour, size)

    def arrows(self, field: Array, step: int = 8, scale: float = 1, colour: str = YELLOW) -> Picture:
        """Add a field's arrow at every `step`-th pixel, `scale` times its true length."""
        grid = np.s_[step // 2 :: step, step // 2 :: step]
        y, x = np.indices(self.shape)
        tail, shaft = (x + 1j * y)[grid].ravel(), scale * to_complex(field).values[grid].ravel()
        tail, shaft = tail[abs(shaft) > step / 16], shaft[abs(shaft) > step / 16]
        tip, barb = tail + shaft, shaft * np.minimum(0.4, step / 3 / abs(shaft))
        corners = np.stack([tail, tip, tip - barb * (1 + 0.5j), tip, tip - barb * (1 - 0.5j)], axis=1)
        return self.lines(np.stack([corners.real, corners.imag], axis=-1), colour, 1.2)

    def outline(self, colour: str) -> Picture:
        """Add a border, to single the picture out."""
        bottom, right = self.shape
        return self._stroke(f"M-.5 -.5h{right}v{bottom}h-{right}z", colour, 8)

    def draggable(self, x: ArrayLike, y: ArrayLike) -> Picture:
        """Let a drag on the picture move the figure's first two sliders, whose values lie at `x` and `y`."""
        return replace(self, stops=str([np.asarray(x).tolist(), np.asarray(y).tolist()]))

    def _repr_html_(self) -> str:
        height, width = self.shape
        drag = self.stops and f';cursor:grab;touch-action:none" data-stops="{html.escape(self.stops)}'
        return (
            f'<div class="mathjax_ignore" style="max-width:{self.size}px;margin:auto;text-align:center;'
            f'font-size:13px;line-height:1.3;overflow-wrap:anywhere"><svg viewBox="-.5 -.5 {width} {height}" '
            'fill="none" stroke-linecap="round" stroke-linejoin="round" style="display:block;width:100%;'
            f'border-radius:6px;margin-bottom:4px{drag}">{self.drawing}</svg>{plain(self.title)}{self.key}</div>'
        )

    def __repr__(self) -> str:
        return f"Picture({self.title!r})"


def _address(levels: np.ndarray) -> str:
    """Grey or RGB levels from 0 to 1 as a data URL."""
    image = Image.fromarray(np.rint(255 * np.nan_to_num(levels).clip(0, 1)).astype(np.uint8))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.save(file := io.BytesIO(), "webp", quality=88, method=2, lossless=max(image.size) < 64)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"


def _draw(levels: np.ndarray, title: str, size: int, key: str = "", over: Array | None = None) -> Picture:
    if over is not None:
        face = as_image(over).values[..., None]  # scaled, so that colours show equally on every skin tone
        levels = levels * (0.3 + 0.7 * np.minimum(face / (np.percentile(face, 85) or 1), 1))
    height, width = levels.shape[:2]
    blocks = ' style="image-rendering:pixelated"' if max(height, width) < 64 else ""
    image = f'<image x="-.5" y="-.5" width="{width}" height="{height}"{blocks} href="{_address(levels)}"/>'
    return Picture((height, width), image, str(title), key, size)


def _single(values: Array) -> np.ndarray:
    if np.ndim(values) != 2:
        raise ValueError(
            f"A panel shows one picture, but got the shape {np.shape(values)}. Select one sample."
        )
    return np.asarray(values)


def _blend(colours: list[str], position: np.ndarray) -> np.ndarray:
    """The RGB at positions from 0 to 1 along evenly spaced colours."""
    channels = np.array([ImageColor.getrgb(colour) for colour in colours]).T / 255
    return np.stack([np.interp(position, np.linspace(0, 1, len(colours)), c) for c in channels], axis=-1)


def _direction_colours(vectors: np.ndarray) -> np.ndarray:
    hue = _blend([*WHEEL, WHEEL[0]], np.angle(vectors) / (2 * np.pi) % 1)
    return 1 - np.minimum(abs(vectors), 1)[..., None] * (1 - hue)


@cache
def _wheel() -> str:
    across = np.linspace(-1, 1, 64)
    address = _address(_direction_colours(across + 1j * across[:, None]))
    return f'<img alt="colour wheel" src="{address}" style="width:30px;height:30px;border-radius:50%">'


def _key(content: str) -> str:
    style = "display:flex;gap:5px;align-items:center;justify-content:center;font-size:11px;margin-top:3px"
    return f'<div style="{style}">{content}</div>'


def picture(image: Array, title: str = "", *, size: int = 250) -> Picture:
    """An image `(y, x)` or `(y, x, rgb)` from 0 to 1, at most `size` CSS pixels wide.

    See "A smile in five minutes".

    Examples
    --------
    >>> si.plots.picture(np.eye(128), "Neutral").arrows(np.ones((2, 128, 128)))
    Picture('Neutral')
    """
    if np.shape(image)[2:] == (3,):
        return _draw(as_image(np.asarray(image).transpose(2, 0, 1)).values.transpose(1, 2, 0), title, size)
    return _draw(_single(as_image(image)), title, size)


def colour_field(
    field: Array,
    title: str = "",
    *,
    limit: float | None = None,
    unit: str = "px",
    over: Array | None = None,
    wheel: bool = True,
    size: int = 250,
) -> Picture:
    """A field, real or complex, with hue for direction and full colour at the length `limit`.

    `over` is a face to show through it. Fix `limit` wherever fields are compared or a control moves. See
    "Vector fields and their complex form".

    Examples
    --------
    >>> si.plots.colour_field(np.ones((2, 128, 128)), "Down and to the right", limit=2)
    Picture('Down and to the right')
    """
    vectors = _single(to_complex(field))
    limit = float(limit or np.nanpercentile(abs(vectors), 99) or 1)
    key = _key(f"{_wheel()}<span>rim: {limit:.3g} {plain(unit)}</span>") if wheel else ""
    return _draw(_direction_colours(vectors / limit), title, size, key, over)


def scalar_map(
    values: Array,
    title: str = "",
    *,
    limits: tuple[float, float] | None = None,
    diverging: bool = False,
    unit: str = "",
    over: Array | None = None,
    bar: bool = True,
    size: int = 250,
) -> Picture:
    """A number at each pixel, with its colour bar. A `diverging` map is white midway between its `limits`.

    Examples
    --------
    >>> si.plots.scalar_map(np.eye(8), "Area change", limits=(0, 2), diverging=True)
    Picture('Area change')
    """
    values = _single(values).astype(float)
    reach = np.nanmax(abs(values))
    low, high = limits or ((-reach, reach) if diverging else (np.nanmin(values), np.nanmax(values)))
    colours = DIVERGING if diverging else SEQUENTIAL
    ramp = f"flex:0 1 90px;height:8px;border-radius:4px;background:linear-gradient(90deg,{','.join(colours)})"
    key = _key(f'{low:.3g}<span style="{ramp}"></span>{high:.3g}&nbsp;{plain(unit)}') if bar else ""
    return _draw(_blend(colours, (values - low) / (high - low or 1)), title, size, key, over)
