"""Real faces under known smooth motion, and the registration programs that `ffd` is compared with.

No motion is drawn from a B-spline lattice. The reference is the face read through the motion by SciPy, with a
cubic spline or bilinearly, since each way suits a solver that reads pictures the same way.
"""

import tempfile
from typing import Any

import itk
import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from .scenes import Pair

MOTIONS = ("smile", "bumps", "waves", "random", "turn")


def _motion(kind: str, rng: np.random.Generator, side: int) -> np.ndarray:
    """A complex field of arbitrary size; places are given in pixels of the standard frame."""
    y, x = np.indices((side, side)) * 128 / side
    place = x + 1j * y

    def bump(centre: complex, radius: float) -> np.ndarray:
        return np.exp(-0.5 * (abs(place - centre) / radius) ** 2)

    def heading() -> complex:
        return np.exp(2j * np.pi * rng.random())

    if kind == "smile":
        corners = (-1 - 0.8j) * bump(44 + 88j + 3 * heading(), 13) + (1 - 0.8j) * bump(
            84 + 88j + 3 * heading(), 13
        )
        return corners + 0.5j * bump(64 + 108j, 14)
    if kind == "bumps":
        return sum(heading() * bump(complex(*rng.uniform(30, 105, 2)), rng.uniform(11, 22)) for _ in range(6))
    if kind == "waves":
        return sum(
            heading() * np.sin((place * heading()).real / rng.uniform(9, 20) + 7 * rng.random())
            for _ in range(3)
        )
    if kind == "random":
        u, v = ndimage.gaussian_filter(rng.normal(size=(2, side, side)), (0, side / 10, side / 10))
        return u + 1j * v
    return heading() * (place - 64 - 64j) / 64 + 0.5 * heading()


def moved_face(
    face: np.ndarray, kind: str, largest: float, seed: int, noise: float = 0.0, order: int = 3
) -> Pair:
    """A reference, a moving picture and the true field, whose longest displacement is `largest` pixels."""
    rng = np.random.default_rng([seed, MOTIONS.index(kind)])
    motion = _motion(kind, rng, len(face))
    field = np.stack([motion.real, motion.imag]) * largest / abs(motion).max()
    reference = ndimage.map_coordinates(
        face, np.indices(face.shape) + field[::-1], order=order, mode="nearest"
    )
    pictures = np.stack([reference, face]) + rng.normal(0, noise, field.shape)
    return *pictures.astype(np.float32), field.astype(np.float32)


def run_elastix(reference: np.ndarray, moving: np.ndarray, white: float = 1.0) -> Any:
    """The default B-spline map with 3 levels, a 10 px final grid, mean squares and 0.05 of bending energy.

    The weight of the bending energy depends on the grey level of `white`, so the benchmarks try 1 and 255.
    """
    itk.MultiThreaderBase.SetGlobalDefaultNumberOfThreads(1)
    settings = itk.ParameterObject.New()
    options = settings.GetDefaultParameterMap("bspline", 3, 10.0)
    options["Metric"] = ["AdvancedMeanSquares", "TransformBendingEnergyPenalty"]
    options["Metric0Weight"], options["Metric1Weight"] = ["1"], ["0.05"]
    options["WriteResultImage"] = ["false"]
    settings.AddParameterMap(options)
    images = [itk.image_from_array(picture * np.float32(white)) for picture in (reference, moving)]
    return itk.elastix_registration_method(
        *images, parameter_object=settings, log_to_console=False, number_of_threads=1
    )[1]


def elastix_field(transform: Any, shape: tuple[int, ...]) -> np.ndarray:
    """The field of what `run_elastix` found. It is apart so that writing it out is not timed."""
    with tempfile.TemporaryDirectory() as folder:
        blank = itk.image_from_array(np.zeros(shape, np.float32))
        field = itk.transformix_deformation_field(blank, transform, output_directory=folder)
    return itk.array_from_image(field).transpose(2, 0, 1)


def simple_itk(reference: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """B-splines under mean squares, by L-BFGS, on 3 levels that end at 12×12 cells."""
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    fixed, floating = (sitk.GetImageFromArray(255 * picture) for picture in (reference, moving))
    method, transform = sitk.ImageRegistrationMethod(), sitk.BSplineTransformInitializer(fixed, [3, 3])
    method.SetMetricAsMeanSquares()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsLBFGS2(numberOfIterations=20)
    method.SetInitialTransformAsBSpline(transform, inPlace=True, scaleFactors=[1, 2, 4])
    method.SetShrinkFactorsPerLevel([4, 2, 1])
    method.SetSmoothingSigmasPerLevel([2, 1, 0])
    method.Execute(fixed, floating)
    field = sitk.TransformToDisplacementField(transform, size=fixed.GetSize())
    return sitk.GetArrayFromImage(field).transpose(2, 0, 1)
