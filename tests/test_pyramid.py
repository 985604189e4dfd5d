import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import transform

from smileid.motion.pyramid import blur, gradient, median_into, resize, shrink
from smileid.sampling import warp_into

sides = st.integers(1, 40)
images = st.builds(lambda *shape: np.random.default_rng(shape).random(shape, np.float32), sides, sides)


@given(images, st.floats(0.2, 6))
def test_blur_is_scipys(image, sigma):
    expected = ndimage.gaussian_filter(image, sigma, mode="nearest", truncate=3)
    np.testing.assert_allclose(blur(image, sigma), expected, atol=1e-5)


@given(images)
def test_gradient_is_the_five_point_rule(image):
    for found, axis in zip(gradient(image), (1, 0), strict=True):
        expected = ndimage.correlate1d(image, np.array([1, -8, 0, 8, -1]) / 12, axis, mode="nearest")
        np.testing.assert_allclose(found, expected, atol=1e-6)


@given(images, sides, sides)
def test_resize_is_scikit_images(image, height, width):
    expected = transform.resize(image, (height, width), order=1, mode="edge", anti_aliasing=False)
    np.testing.assert_allclose(resize(image, height, width), expected, atol=1e-5)


@given(images)
def test_median_is_taken_down_then_across(image):
    found = np.empty_like(image)
    median_into(np.pad(image, (0, 3), constant_values=9), found)
    down = ndimage.median_filter(image, (5, 1), mode="nearest")
    np.testing.assert_array_equal(found, ndimage.median_filter(down, (1, 5), mode="nearest"))


def test_shrinking_removes_stripes_too_fine_to_keep():
    stripes = np.tile(np.cos(2 * np.pi * np.arange(90) / 3), (30, 1)).astype(np.float32)
    assert abs(shrink(stripes, 15, 45)[:, 3:-3]).max() < 0.05 < 0.4 < abs(resize(stripes, 15, 45)).max()


@given(images, sides, sides)
def test_warp_is_scipys_also_far_outside_and_at_another_size(image, height, width):
    u, v = np.random.default_rng(0).normal(0, 10, (2, height, width)).astype(np.float32)
    found = np.empty_like(u)
    warp_into(image, u, v, found)
    expected = ndimage.map_coordinates(image, np.indices(u.shape) + [v, u], order=1, mode="nearest")
    np.testing.assert_allclose(found, expected, atol=2e-5)
