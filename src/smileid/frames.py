"""The geometry of an aligned face."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import xarray as xr


@dataclass(frozen=True)
class Frame:
    """The size of an aligned picture and the place of the pupils in it, in pixels.

    The pupils are level and centred. Pixel centres lie on whole numbers.

    Examples
    --------
    >>> si.Frame().eyes.tolist()
    [[39.5, 36.0], [87.5, 36.0]]
    """

    height: int = 128
    width: int = 128
    eye_distance: float = 48.0
    eye_row: float = 36.0

    def __post_init__(self) -> None:
        if not (self.height > 0 and self.width > 0 and self.eye_distance > 0):
            raise ValueError(f"A frame's height, width and eye distance must be positive; got {self}.")

    @classmethod
    def of(cls, picture: xr.DataArray | np.ndarray) -> Frame:
        """The frame that an image or field records, or else the standard proportions at its size."""
        height, width = picture.shape[-2:]
        attrs = getattr(picture, "attrs", {})
        # Slicing and resampling keep attrs, so the record counts only while the size still matches.
        if tuple(attrs.get("frame", ())[:2]) == (height, width):
            return cls(height, width, *map(float, attrs["frame"][2:]))
        return cls(height, width, cls.eye_distance * width / cls.width, cls.eye_row * height / cls.height)

    @property
    def attrs(self) -> dict[str, list[float]]:
        """What an image or field holds in `attrs` so that `Frame.of` finds this frame."""
        return {"frame": [float(self.height), float(self.width), self.eye_distance, self.eye_row]}

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.height, self.width

    @property
    def eyes(self) -> np.ndarray:
        """The (x, y) of the picture-left and the picture-right pupil."""
        middle, half = (self.width - 1) / 2, self.eye_distance / 2
        return np.array([[middle - half, self.eye_row], [middle + half, self.eye_row]])

    def face_coordinates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's x and y in eye distances from the point between the pupils."""
        rows, columns = np.indices(self.shape, dtype=np.float32)
        return (columns - (self.width - 1) / 2) / self.eye_distance, (rows - self.eye_row) / self.eye_distance


STANDARD_FRAME = Frame()
