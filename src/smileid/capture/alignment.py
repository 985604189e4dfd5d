"""Putting faces into a common frame. The chapter "Faces, alignment and episodes" explains it."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..fields import IMAGE_DIMS, Array, as_image, require_finite
from ..frames import STANDARD_FRAME, Frame
from ..motion.pairs import measurable
from ..motion.rigid import UpperFace, resample

EYE_DIMS = ("eye", "component")
LEAST_MATCH = 0.55
ZOOMS = (1, 0.7, 1.45, 0.5, 2)


def as_eyes(eyes: ArrayLike) -> xr.DataArray:
    """Label `[[left_x, left_y], [right_x, right_y]]`, or a batch of those."""
    if isinstance(eyes, xr.DataArray) and set(EYE_DIMS) <= set(eyes.dims):
        ordered = eyes.sel(eye=["left", "right"]) if "eye" in eyes.coords else eyes
        return ordered.transpose(..., *EYE_DIMS).astype(float)
    values = np.asarray(eyes, float)
    if values.shape[-2:] != (2, 2) or values.ndim > 3:
        raise ValueError(
            f"Give the eyes as [[left_x, left_y], [right_x, right_y]], not in the shape {values.shape}."
        )
    return xr.DataArray(values, dims=("sample", *EYE_DIMS)[-values.ndim :])


def check_eyes(eyes: np.ndarray, image: np.ndarray) -> None:
    """Refuse pupils that cannot be those of a face in this picture."""
    require_finite(eyes, "eyes")
    height, width = image.shape
    if (eyes < -0.5).any() or (eyes > [width, height]).any():
        raise ValueError(
            f"The eyes {eyes.tolist()} lie outside the picture, which is {width} wide and {height} high."
        )
    across, down = eyes[1] - eyes[0]
    if np.hypot(across, down) < 4:
        raise ValueError(
            f"The eyes {eyes.tolist()} are less than 4 pixels apart. Give them as (x, y) in pixels."
        )
    if -across > abs(down):
        raise ValueError(
            f"The eyes {eyes.tolist()} would turn the face upside down. The left eye is the one on the "
            "left of the picture: swap them, or turn the picture upright."
        )


def align(image: Array, eyes: ArrayLike, frame: Frame = STANDARD_FRAME) -> xr.DataArray:
    """Shift, turn and scale a picture so that its pupils land where `frame` has them.

    Parameters
    ----------
    image : (..., y, x)
    eyes : (..., eye, component)
        The (x, y) of the picture-left pupil, then of the picture-right one, as `find_eyes` returns them.
    frame : Frame
        The size of the result and the place of its pupils. Past the picture's edge, the edge repeats.

    Examples
    --------
    >>> si.align(np.random.default_rng(0).random((480, 640)), [[270, 200], [370, 210]]).shape
    (128, 128)
    """

    def align_one(picture: np.ndarray, pupils: np.ndarray) -> np.ndarray:
        check_eyes(pupils, picture)
        face = resample(picture, pupils, frame)
        require_finite(face, "image")
        return face

    faces = xr.apply_ufunc(
        align_one,
        as_image(image),
        as_eyes(eyes),
        input_core_dims=[IMAGE_DIMS, EYE_DIMS],
        output_core_dims=[IMAGE_DIMS],
        exclude_dims=set(IMAGE_DIMS),
        vectorize=True,
        keep_attrs=True,
    )
    return faces.assign_attrs(frame.attrs)


def align_pair(
    neutral: Array,
    apex: Array,
    eyes: ArrayLike,
    frame: Frame = STANDARD_FRAME,
    apex_eyes: ArrayLike | None = None,
) -> tuple[xr.DataArray, xr.DataArray]:
    """Align a neutral picture by its eyes, and a smiling one by registering its upper face to the first.

    A second eye detection would not do, since its error is as large as a small smile. `apex_eyes` only
    says where to start looking; without it, the head may have moved by up to two eye distances, and be half
    or twice as large.

    Examples
    --------
    >>> pair = si.datasets.simulate_smiles(n_people=2, n_episodes=4).isel(sample=0)
    >>> neutral, apex = si.align_pair(pair.neutral, pair.apex, si.Frame().eyes)
    >>> apex.shape
    (128, 128)
    """
    face = align(neutral, eyes, frame)
    measurable(face.values, "neutral")
    upper, smiling = UpperFace(as_image(neutral).values, as_eyes(eyes).values), as_image(apex).values
    if apex_eyes is None:
        # The apex may have been cropped, resized, or taken from nearer or farther away.
        size, other = np.array(np.shape(neutral)[::-1]), np.array(smiling.shape[::-1])
        offset = (upper.eyes - size / 2) * np.sqrt(other.prod() / size.prod())
        zoomed = (other / 2 + zoom * offset for zoom in ZOOMS)
        elsewhere = [guess for guess in zoomed if not np.allclose(guess, upper.eyes)]
        moved, match = upper.find(smiling, [upper.eyes, *elsewhere], reach=2.0)
    else:
        moved, match = upper.find(smiling, [as_eyes(apex_eyes).values], reach=0.5)
    if not match >= LEAST_MATCH:
        raise ValueError(
            "The neutral picture's upper face was not found in the smiling one. Check the eyes, and that "
            "both pictures show the same person from the same side, at about the same place and size."
        )
    return face, align(apex, moved, frame)
