"""Painting one simulated person at rest, as layers that can then be moved and lit."""

from typing import NamedTuple

import numpy as np

from .muscles import Shape, bell

LEFT, RIGHT, TOP, BOTTOM = -1.8, 1.8, -1.95, 2.75
SKIN_TONES = np.array([[0.88, 0.73, 0.65], [0.83, 0.65, 0.53], [0.68, 0.49, 0.37], [0.42, 0.29, 0.23]])
HAIR_TONES = np.array([[0.62, 0.51, 0.37], [0.38, 0.28, 0.20], [0.22, 0.16, 0.13], [0.13, 0.11, 0.11]])
IRIS_TONES = np.array([[0.36, 0.48, 0.56], [0.38, 0.38, 0.24], [0.34, 0.22, 0.13], [0.22, 0.14, 0.1]])
BACKDROP = np.array([0.80, 0.82, 0.83])


class Portrait(NamedTuple):
    """Layers `(y, x, channel)` from LEFT and TOP, at `density` points to the eye distance.

    `skin` holds colour (3), gloss, the eye openings, how far down them a point is, and then slope across,
    slope down and shadow three times: at rest, added by a smile and added by a frown. `skull` holds what
    muscles do not move: the colour of the eyeballs and upper teeth, and where the teeth end.
    """

    skin: np.ndarray
    skull: np.ndarray
    density: float


def _tone(tones: np.ndarray, darkness: float) -> np.ndarray:
    return np.array([np.interp(darkness, np.linspace(0, 1, len(tones)), channel) for channel in tones.T])


class _Painter:
    """One person's layers, painted feature by feature. Both sides are painted at once, through `side`."""

    def __init__(self, shape: Shape, rng: np.random.Generator, density: float) -> None:
        self.shape, self.rng, self.pixel = shape, rng, 1.5 / density
        self.x = np.arange(LEFT, RIGHT, 1 / density, dtype=np.float32)[None]
        self.y = np.arange(TOP, BOTTOM, 1 / density, dtype=np.float32)[:, None]
        self.side = np.abs(self.x)
        self.darkness, self.age = rng.random(), rng.random()
        self.tone = _tone(SKIN_TONES, self.darkness**1.8) * (1 + 0.008 * rng.normal(size=3))
        self.hair = _tone(HAIR_TONES, self.darkness + rng.uniform(0, 0.7))
        blank = np.zeros((self.y.size, self.x.size), np.float32)
        self.colour, self.skull = np.stack([blank] * 3), np.stack([blank] * 4)
        self.height, self.shadow = np.stack([blank] * 3), np.stack([blank] * 3)
        self.grain, self.mottle = self.noise(0.009, 0.009), self.noise(0.09, 0.09)

    def noise(self, across: float, down: float) -> np.ndarray:
        """Smooth noise of unit spread, which is the same pattern at any density."""
        bases = [
            bell(
                axis.reshape(-1, 1) - np.arange(start, end, 1.5 * size, dtype=np.float32),
                max(size, self.pixel / 2),
            )
            for axis, start, end, size in [(self.y, TOP, BOTTOM, down), (self.x, LEFT, RIGHT, across)]
        ]
        noise = (
            bases[0] @ self.rng.standard_normal([basis.shape[1] for basis in bases], np.float32) @ bases[1].T
        )
        return noise / noise.std()

    def blob(self, x: float, y: float, across: float, down: float) -> np.ndarray:
        return (bell(self.x - x, across) + (x != 0) * bell(self.x + x, across)) * bell(self.y - y, down)

    def inside(self, depth: np.ndarray, blur: float = 0.0) -> np.ndarray:
        ramp = np.clip(0.5 + depth / (1.4 * self.pixel + blur), 0, 1)
        return ramp * ramp * (3 - 2 * ramp)

    def line(self, offset: np.ndarray, width: float) -> np.ndarray:
        """A stroke that fades, and does not flicker, when it is thinner than a pixel."""
        blurred = (width**2 + (0.35 * self.pixel) ** 2) ** 0.5
        return bell(offset, blurred) * (width / blurred)

    def oval(self, half_width: float, top: float, bottom: float, power: float = 2.3) -> np.ndarray:
        """0 between the eyes and 1 on an outline."""
        down = np.maximum((self.y - 0.1) / (bottom - 0.1), (0.1 - self.y) / (0.1 - top))
        return ((self.side / half_width) ** power + down**power) ** (1 / power)

    def coat(self, cover: np.ndarray, colour: np.ndarray, layer: np.ndarray | None = None) -> None:
        layer = self.colour if layer is None else layer
        rows = np.flatnonzero(cover.max(axis=1) > 0.002)
        band = slice(rows[0], rows[-1] + 1) if len(rows) else slice(0)
        layer[:3, band] += cover[band] * (colour.astype(np.float32)[:, None, None] - layer[:3, band])

    def head(self) -> None:
        rng, y, side, blob = self.rng, self.y, self.side, self.blob
        width, chin = self.shape.face_width, self.shape.chin
        outline = self.oval(width, -1.5, chin, rng.uniform(2.05, 2.5))
        self.face = self.inside(1 - outline)
        self.strands = self.noise(0.008, float(rng.choice([0.025, 0.07, 0.2])))
        length, volume = rng.choice([0.1, 0.1, 1.3, 2.3]), rng.uniform(0.06, 0.25)
        self.bearded = length < 1 and rng.random() < 0.45
        crown = 1 - self.oval(width + volume + 0.06 * length, -1.55 - volume, 0.3 + 1.5 * length)
        mane = self.inside(crown + 0.008 * self.strands, 0.03) * self.inside(
            length - y + 0.05 * self.strands, 0.2
        )
        neck = self.inside(0.7 * width + 0.8 * np.maximum(y - chin - 0.15, 0) ** 2 - side) * (y > 0.5)
        shirt = self.inside(y - chin - 0.3 - 0.25 * side) * self.inside(y - chin - 0.85 + 0.8 * side**2)
        ear = np.hypot((side - width - 0.04 + 0.14 * (y - 0.35)) / 0.17, (y - 0.35) / 0.4)
        ears = self.inside(0.17 * (1 - ear)) * (1 - mane * (length > 1))
        self.coat(np.ones_like(outline), BACKDROP)
        for cover, colour in [
            (mane, self.hair),
            (neck, self.tone),
            (shirt, rng.uniform(0.15, 0.7, 3) / 2 + 0.1),
        ]:
            self.coat(cover, colour)
        self.coat(ears, self.tone * [0.97, 0.88, 0.88])
        self.coat(self.inside(1 - outline + 0.04 * np.clip(y, -1, 0)), self.tone)
        self.coat(
            0.3 * blob(0.62, 0.55, 0.2, 0.2) + 0.3 * blob(0, 0.55, 0.14, 0.14), self.tone * [1, 0.82, 0.84]
        )
        hairline = (
            self.oval(width - 0.04, rng.uniform(-1.3, -1.0), 9.0, 2.8) - 1 + 0.04 * self.x * rng.normal()
        )
        scalp = (
            self.inside(hairline + 0.012 * self.strands, 0.09)
            * self.inside(0.15 - y, 0.4)
            * self.inside(1.01 - outline)
        )
        self.coat(np.minimum(scalp * 1.1, 1), self.hair)
        self.bare = np.maximum(self.face - scalp, neck * (1 - shirt) * (1 - self.face))
        self.locks = np.maximum(scalp, mane * (1 - np.maximum(self.face, np.maximum(neck, ears))))
        dome = np.where(y < 0, outline / np.interp(y, [-0.9, 0], [1.12, 1]), outline)
        self.height[0] = 0.8 * np.sqrt(np.logaddexp(0, 14 * (1 - dome**2.4)) / 14 + 0.02)
        self.height[0] += rng.uniform(0.04, 0.08) * blob(0.62, 0.45, 0.24, 0.2) + 0.08 * blob(
            0, chin - 0.28, 0.24, 0.15
        )
        behind = neck * (0.35 * bell(outline - 1, 0.13) + 0.25 * side**2 * (1 - shirt))
        self.shadow[0] = (1 - self.face**1.5) * (behind + ears * (0.1 + 0.3 * bell(ear - 0.45, 0.2)))
        self.shadow[0] += self.bare * (0.1 * blob(0.85, 0.95, 0.16, 0.3) + 0.1 * blob(1.0, -0.2, 0.12, 0.3))

    def nose(self) -> None:
        y, blob, base, width = self.y, self.blob, self.shape.nose, self.shape.nose_width
        size = self.rng.uniform(0.85, 1.2)
        rise = np.minimum(np.logaddexp(0, 15 * (y + 0.15)) / (15 * base), 1) * bell(
            np.maximum(y - base + 0.17, 0), 0.11
        )
        self.height[0] += size * 0.16 * rise * bell(self.x, 0.095 + 0.25 * width * np.clip(y, 0, 1))
        self.height[0] += size * 0.03 * blob(0, base - 0.13, 0.075, 0.065)
        wing = np.hypot((self.side - width + 0.1) / 0.1, (y - base + 0.11) / 0.105)
        self.height[0] += 0.03 * bell(wing**2, 0.7)
        self.shadow[0] += (
            0.24
            * self.line(0.1 * (wing - 1), 0.018)
            * self.inside(self.side - width + 0.1 + 0.5 * (y - base + 0.11), 0.14)
        )
        self.shadow[0] += 0.13 * blob(0, base + 0.015, 0.1, 0.03)
        nostril = np.hypot(
            (self.side - 0.5 * width) / 0.052, (y - base + 0.05 + 0.2 * (self.side - 0.13)) / 0.022
        )
        self.coat(0.85 * bell(nostril**2, 0.9), self.tone * [0.25, 0.16, 0.15])

    def eyes(self) -> None:
        rng, y, blob = self.rng, self.y, self.blob
        out = self.side - 0.5
        along = (out + 0.01) / rng.uniform(0.2, 0.23)
        arch, level = np.maximum(1 - along**2, 0), 0.042 - rng.uniform(0.0, 0.03) * along
        upper = level - rng.uniform(0.09, 0.125) * arch**0.8 * (1 - 0.12 * along)
        lower = level + rng.uniform(0.042, 0.062) * arch * (1 + 0.25 * along)
        span = self.inside(1.08 - np.abs(along), 0.25)
        self.openings = self.inside(np.minimum(y - upper, lower - y)) * np.minimum(8 * arch, 1)
        self.lid = np.clip((y - upper) / (lower - upper + 0.01), -1, 2)
        self.height[0] += 0.03 * blob(0.5, 0, 0.15, 0.09) - rng.uniform(0.05, 0.09) * blob(
            0.42, 0, 0.22, 0.15
        )
        self.height[0] += 0.025 * blob(0.45, self.shape.brow, 0.3, 0.1)
        self.coat(
            rng.uniform(0.5, 0.9) * (0.8 * blob(0.55, -0.01, 0.2, 0.12) + 0.6 * blob(0.25, 0.02, 0.08, 0.13)),
            self.tone * [0.7, 0.63, 0.64],
        )
        fold = self.line(y - upper + rng.uniform(0.035, 0.065), 0.011) * self.inside(
            1.15 - np.abs(along), 0.5
        )
        bag = self.line(y - 0.17 + 1.3 * out**2, 0.018) * bell(out, 0.15)
        self.shadow[0] += (
            0.3 * fold + 0.1 * self.age * bag + 0.25 * span * self.line(y - lower - 0.012, 0.011)
        )
        lashes = (
            self.line(y - upper + 0.004, rng.uniform(0.011, 0.018)) * span * np.clip(0.9 + 0.3 * along, 0, 1)
        )
        self.coat(lashes, np.array([0.06, 0.04, 0.04]))
        fan = np.sin(15 * (y - 0.02) / (np.abs(out) + 0.05) + 0.6 * self.mottle) * blob(
            0.85, 0.04, 0.07, 0.09
        )
        self.shadow[1] += 0.16 * bag + (0.04 + 0.1 * self.age) * fan
        self.height[2] -= 0.016 * blob(0.075, self.shape.brow + 0.03, 0.022, 0.11)
        self.shadow[2] += 0.16 * blob(0.075, self.shape.brow + 0.03, 0.018, 0.1) + 0.12 * blob(
            0.3, -0.1, 0.15, 0.07
        )

        radius, iris = np.hypot(out, y), _tone(IRIS_TONES, 1.3 * self.darkness + rng.uniform(-0.1, 0.6))
        self.coat(
            self.inside(0.4 - np.abs(y)) + 0 * out,
            np.array([0.6, 0.42, 0.38]) * (1 - 0.3 * self.darkness),
            self.skull,
        )
        self.coat(
            bell(out**2, 0.028) * (np.abs(y) < 0.4),
            np.array([0.84, 0.8, 0.77]) - 0.12 * self.darkness,
            self.skull,
        )
        for size, colour in [(0.097, 0.55 * iris), (0.082, iris), (0.036, np.full(3, 0.03))]:
            self.coat(self.inside(size - radius), colour, self.skull)
        glint = self.line(np.abs(self.x + 0.02) - 0.5, 0.012) * self.line(y + 0.018, 0.012)
        self.coat(np.minimum(1.3 * glint, 1), np.ones(3), self.skull)

        run = (self.side - rng.uniform(0.18, 0.26)) / 0.72
        middle = (
            self.shape.brow + 0.05 - rng.uniform(0.03, 0.08) * np.sin(np.pi * np.clip(run, 0, 1.2) ** 1.3)
        )
        thickness = rng.uniform(0.04, 0.07) * np.clip(1.25 - run**2, 0, 1)
        brow = self.inside(thickness - np.abs(y - middle - 0.04 * run**3) + 0.004 * self.grain, 0.06)
        ends = self.inside(run, 0.25) * self.inside(1 - run, 0.3)
        self.coat(brow * ends * np.clip(rng.uniform(0.6, 0.88) + 0.06 * self.grain, 0, 1), 0.7 * self.hair)

    def mouth(self) -> None:
        rng, side, blob, shape = self.rng, self.side, self.blob, self.shape
        below, row, width = self.y - shape.mouth, shape.mouth, shape.mouth_width
        along, fullness = side / width, rng.uniform(0.75, 1.25) + 0.25 * self.darkness
        arch = np.maximum(1 - along**2, 0)
        upper = 0.115 * fullness * (arch**1.1 - 0.2 * bell(side, 0.045)) + 1e-4
        lower = 0.155 * fullness * arch**0.8 + 1e-4
        lips = self.inside(np.minimum(below + upper, lower - below), 0.015) * np.minimum(6 * arch, 1)
        if self.bearded:
            jawline = self.inside(self.y - shape.nose - 0.42 + 0.55 * side**2, 0.35) * (
                1 - blob(0, row + 0.15, 0.3, 0.13)
            )
            beard = np.maximum(jawline, blob(0, row - 0.19, 0.27, 0.07)) * self.face
            self.coat(beard * np.clip(rng.uniform(0.15, 0.45) * (1 + 0.25 * self.grain), 0, 1), self.hair)
        self.coat(lips, self.tone * [0.86, 0.665, 0.76] * rng.uniform(0.92, 1.08) + [0.03, 0.02, 0.02])
        self.gloss = self.bare * (1 + 0.15 * self.grain) + lips
        self.height[0] += 0.05 * blob(0, row, 0.33, 0.22) - 0.008 * blob(0, row - 0.2, 0.035, 0.08)
        self.height[0] += (
            0.028 * arch * (bell(below - 0.5 * lower, 0.055) + 0.7 * bell(below + 0.8 * upper, 0.05))
        )
        self.shadow[0] += 0.55 * self.line(below, 0.009) * self.inside(1.04 - along, 0.1)
        self.shadow[0] += (
            0.22 * blob(width, row + rng.normal(0, 0.012), 0.035, 0.03) + 0.03 * lips * self.strands
        )
        self.shadow[0] += 0.16 * blob(0, row + 0.155 * fullness + 0.06, 0.17, 0.04)

        # The fold from the nose round the corner of the mouth, and the cheek that bunches above it.
        down = (self.y - shape.nose + 0.16) / (row - shape.nose + 0.16)
        reach = width - shape.nose_width + rng.uniform(0.08, 0.14)
        outside = side - shape.nose_width - reach * np.sin(1.45 * np.clip(down, -0.5, 2))
        extent = bell((down - 0.6) ** 2, 0.3)
        cheek = self.inside(outside - 0.04, 0.13) * bell(outside, 0.25) * extent
        fold, depth = self.line(outside, 0.02) * extent, rng.uniform(0.7, 1.2)
        self.height[0] += 0.012 * self.age * cheek
        self.height[1] += 0.028 * depth * cheek + 0.045 * blob(0.62, 0.55, 0.2, 0.18)
        self.shadow[1] += depth * (0.08 * fold + 0.08 * bell(outside, 0.06) * extent) + 0.2 * blob(
            width + 0.01, row, 0.04, 0.05
        )
        self.shadow[1] += 0.14 * (rng.random() < 0.25) * blob(width + 0.25, row, 0.025, 0.08)

        tooth = (side / rng.uniform(0.115, 0.135)) ** 1.2
        seam = np.abs(tooth - np.round(tooth))
        edge = rng.uniform(0.03, 0.055) - 0.5 * side**2 - 0.012 * bell(seam, 0.1)
        self.skull[3] = self.inside(edge - below)
        self.coat(
            (np.abs(below) < 0.45) + 0 * side, np.array([0.92, 0.88, 0.8]) * rng.uniform(0.9, 1), self.skull
        )
        self.coat(
            0.5 * self.line(0.1 * seam, 0.005) * (np.abs(below) < 0.45),
            np.array([0.4, 0.3, 0.25]),
            self.skull,
        )
        gum = self.inside(edge - 0.17 + 0.03 * bell(seam, 0.2) - below) * (below > -0.45)
        self.coat(gum, np.array([0.72, 0.4, 0.4]), self.skull)

    def layers(self) -> np.ndarray:
        lumps, blotches = self.noise(0.14, 0.14), self.noise(0.18, 0.14)
        freckles = np.maximum(self.noise(0.016, 0.016) - self.rng.uniform(2.0, 3.2), 0)
        texture = (
            0.013 * self.grain + 0.012 * self.mottle + 0.009 * self.noise(0.035, 0.035) - 0.14 * freckles
        )
        texture += 0.02 * (blotches + blotches[:, ::-1])
        self.colour *= 1 + self.bare * texture + self.locks * (0.14 * self.strands + 0.1 * self.mottle)
        self.height[0] += 0.005 * self.face * (lumps + lumps[:, ::-1])
        down, across = np.gradient(self.height, self.pixel / 1.5, axis=(1, 2))
        down, across = (slope * np.maximum(self.face**0.7, self.locks) for slope in (down, across))
        relief = np.stack([across, down, self.shadow], axis=1).reshape(9, *self.face.shape)
        return np.stack(
            [*self.colour, self.gloss, self.openings, self.lid, *relief], axis=-1, dtype=np.float32
        )


def paint(shape: Shape, rng: np.random.Generator, eye_distance: float) -> Portrait:
    """A random person of the given shape, in enough detail for pupils `eye_distance` pixels apart."""
    density = min(1.5 * float(eye_distance), 240.0)
    painter = _Painter(shape, rng, density)
    for feature in (painter.head, painter.nose, painter.eyes, painter.mouth):
        feature()
    return Portrait(painter.layers(), np.stack(list(painter.skull), axis=-1), density)
