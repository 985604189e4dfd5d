"""Finding pupils with dlib. The chapter "Faces, alignment and episodes" explains it."""

import os

import numpy as np
import xarray as xr
from PIL import Image

from ..fields import IMAGE_DIMS, Array, as_image, require_finite
from ..frames import Frame
from ..motion.rigid import resample
from ..storage import FilePath
from .face_models import EMBEDDING, LANDMARKS, dlib_model, import_dlib
from .images import read_image

WINDOW = 80  # the narrowest face that dlib's detector sees, in pixels
LIKE_SIZE = 0.6  # a face this wide, next to the widest, may as well be the one meant
MOST_SEARCHED_PIXELS = 13_000_000
CLOSE_UP = Frame(176, 176, 64.0, 60.0)
# From the middle of the left eye's corners, in eye distances: the mean over the first 51 London sitters.
PUPIL_OFFSET = -0.006 - 0.050j
EMBEDDED = Frame(150, 150, 52.5, 44.5)  # the crop on which dlib's network was trained


def find_eyes(image: Array | FilePath) -> xr.DataArray:
    """Find the pupils of the one face in a picture or picture file. This needs dlib.

    Much smaller faces in the background are ignored. No face, or several of like size, is a `ValueError`.
    See the chapter "Faces, alignment and episodes".

    Returns
    -------
    (eye, component)
        The x and y of the pupil on the left of the picture, then of the one on the right.

    Examples
    --------
    >>> si.find_eyes(np.zeros((64, 64)))
    Traceback (most recent call last):
    ValueError: No face was found in the picture. Use an upright frontal view, or give the eye coordinates.
    """
    image = read_image(image) if isinstance(image, str | os.PathLike) else as_image(image)
    if image.ndim != 2:
        raise ValueError(f"Give one picture (y, x) at a time, not the shape {image.shape}.")
    faces, name = find_faces(image.values), image.encoding.get("source", "the picture")
    if len(faces) == 0:
        raise ValueError(
            f"No face was found in {name}. Use an upright frontal view, or give the eye coordinates."
        )
    if len(faces) > 1:
        raise ValueError(
            f"There are {len(faces)} faces of like size in {name}. Crop it, or give the eye coordinates."
        )
    return xr.DataArray(pupils(faces[0]), {"eye": ["left", "right"], "component": ["x", "y"]})


def find_faces(image: np.ndarray, smallest: float = 0.0) -> np.ndarray:
    """The five points `(face, point, xy)` of the widest face and of any of like size, if any.

    The points are the outer and inner corner of the picture-right eye, those of the other eye, and the
    base of the nose. The search stops at faces whose width is `smallest` times the picture's longer side.
    """
    if min(image.shape) < WINDOW / 4:
        return np.empty((0, 5, 2))
    # A step is picture pixels to one searched pixel. Only small pictures are enlarged.
    longer, area = max(image.shape), image.size
    finest = max(
        np.clip(longer / 1280, 0.25, 1), np.sqrt(area / MOST_SEARCHED_PIXELS), smallest * longer / WINDOW
    )
    step = max(np.sqrt(area) / 240, finest)
    while not (boxes := _detect(image, step)) and step > finest:  # so a portrait costs only a coarse look
        step = step / 2 if step > 2.4 * finest else finest
    if (
        boxes and (closer := max(LIKE_SIZE * boxes[0][0] / WINDOW, finest)) < step
    ):  # a rival may have been too small
        boxes = _detect(image, closer) or boxes
    found = [_five_points(image, *box) for box in boxes if box[0] >= LIKE_SIZE * boxes[0][0]]
    return np.reshape(found, (-1, 5, 2))


def pupils(points: np.ndarray) -> np.ndarray:
    """The picture-left and picture-right pupil `(eye, xy)` of a face with these five points."""
    corners = points[:4] @ [1, 1j]
    left, right = corners[2:].mean(), corners[:2].mean()
    offset = np.array([PUPIL_OFFSET, -PUPIL_OFFSET.conjugate()])
    return _xy([left, right] + (right - left) * offset)


def embed_faces(faces: Array) -> xr.DataArray:
    """Describe aligned faces by dlib's ResNet, `(sample, feature)`.

    One person's faces lie close in Euclidean distance. This is the appearance baseline of the chapter "Is it
    really motion?", and needs dlib.
    """
    faces = as_image(faces, "faces")
    eyes = Frame.of(faces).eyes

    def embed(face: np.ndarray) -> np.ndarray:
        chip = np.dstack(3 * [_bytes(resample(face, eyes, EMBEDDED))])
        with dlib_model(EMBEDDING) as network:
            return np.array(network.compute_face_descriptor(chip), np.float32)

    return xr.apply_ufunc(
        embed,
        faces,
        input_core_dims=[IMAGE_DIMS],
        output_core_dims=[["feature"]],
        vectorize=True,
        keep_attrs=True,
    )


def _detect(image: np.ndarray, step: float) -> list[tuple[float, complex]]:
    """The width and centre of each face that shows at this step, widest first."""
    skip = int(np.clip(step / 3, 1, min(image.shape)))  # three samples a pixel are plenty
    size = [max(int(side / step), 1) for side in image.shape[::-1]]
    sparse = Image.fromarray(image[skip // 2 :: skip, skip // 2 :: skip].astype(np.float32))
    margin = 16  # the detector misses a face that touches the edge
    view = np.pad(_bytes(np.asarray(sparse.resize(size, Image.Resampling.BILINEAR))), margin, "edge")
    with dlib_model(None) as detector:
        boxes, scores, _ = detector.run(view)
    found = [
        (step * box.width(), step * complex(box.dcenter().x - margin, box.dcenter().y - margin))
        for box, score in zip(boxes, scores, strict=True)
        if score >= max(scores) / 4  # next to a clear face, a faint one is a fold of cloth
    ]
    return sorted(found, key=lambda box: -box[0])


def _five_points(image: np.ndarray, width: float, centre: complex) -> np.ndarray:
    """Place the points in a level close-up, and again in the better close-up that they give."""
    rough = points_near(image, _xy(centre + width * np.array([-0.21 - 0.2j, 0.21 - 0.2j])))
    return points_near(image, pupils(rough), (0, 4, -4, 4j, -4j))  # several boxes are steadier than any one


def points_near(image: np.ndarray, eyes: np.ndarray, shifts: tuple[complex, ...] = (0,)) -> np.ndarray:
    """The five points of a face whose pupils lie near `eyes`: the mean over boxes at these `shifts`."""
    view = _bytes(resample(image, eyes, CLOSE_UP))
    corners = [(int(12 + shift.real), int(15 + shift.imag)) for shift in shifts]
    with dlib_model(LANDMARKS) as predictor:
        shapes = [predictor(view, import_dlib().rectangle(x, y, x + 152, y + 152)) for x, y in corners]
    seen = np.mean([[complex(point.x, point.y) for point in shape.parts()] for shape in shapes], axis=0)
    left, right = eyes @ [1, 1j]
    return _xy(left + (seen - complex(*CLOSE_UP.eyes[0])) * (right - left) / CLOSE_UP.eye_distance)


def _xy(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], axis=-1)


def _bytes(view: np.ndarray) -> np.ndarray:
    """Stretch to the full 8 bits, so that a dim picture is read as well as a bright one."""
    require_finite(view, "image")
    return np.rint((view - view.min()) * (255 / max(np.ptp(view), 1e-9))).astype(np.uint8)
