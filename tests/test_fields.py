import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import smileid as si
from smileid.fields import as_field, as_image

SEEDS, SIDES = st.integers(0, 2**32 - 1), st.integers(1, 40)


def labelled_fields():
    values = np.random.default_rng(0).normal(size=(3, 2, 9, 12)).astype(np.float32)
    coords = {"component": ["u", "v"], "person": ("sample", ["a", "b", "a"])}
    return xr.DataArray(values, coords, ("sample", "component", "y", "x"), attrs={"source": "simulated"})


@given(SEEDS, SIDES, SIDES, st.sampled_from([0.5, 5, 1e6]))
def test_warp_agrees_with_scipy(seed, height, width, reach):
    rng = np.random.default_rng(seed)
    image, field = rng.random((height, width)), rng.normal(0, reach, (2, height, width))
    expected = ndimage.map_coordinates(image, np.indices(image.shape) + field[::-1], order=1, mode="nearest")
    np.testing.assert_allclose(si.warp(image, field), expected, atol=1e-4)


def test_warp_broadcasts_one_image_over_labelled_fields_also_lazily():
    image, fields = np.random.default_rng(1).random((9, 12)), labelled_fields()
    warped = si.warp(image, fields)
    assert warped.dims == ("sample", "y", "x")
    assert warped.person.values.tolist() == ["a", "b", "a"]
    np.testing.assert_array_equal(warped[1], si.warp(image, fields[1]))
    lazy = si.warp(image, fields.chunk(sample=1))
    assert lazy.chunks is not None
    xr.testing.assert_equal(lazy.compute(), warped)


def test_the_complex_form_goes_there_and_back_with_its_labels():
    fields = labelled_fields()
    values = si.to_complex(fields)
    assert values.dtype == np.complex64
    np.testing.assert_array_equal(values, fields.values[:, 0] + 1j * fields.values[:, 1])
    xr.testing.assert_identical(si.from_complex(values), fields)
    np.testing.assert_allclose(si.magnitude(fields), np.linalg.norm(fields, axis=1), rtol=1e-6)


@pytest.mark.parametrize("measure", [si.to_complex, si.magnitude, si.jacobian])
def test_labels_and_not_positions_say_which_axis_is_which(measure):
    fields = labelled_fields()
    shuffled = fields.transpose("x", "component", "sample", "y").isel(component=[1, 0])
    xr.testing.assert_identical(measure(shuffled), measure(fields))
    assert measure(fields).person.values.tolist() == ["a", "b", "a"]
    assert measure(fields).attrs["source"] == "simulated"


@given(SEEDS)
def test_the_jacobian_of_a_linear_map_is_its_determinant(seed):
    matrix = np.random.default_rng(seed).normal(size=(2, 2))
    field = np.tensordot(matrix - np.eye(2), np.indices((6, 9))[::-1], 1)
    np.testing.assert_allclose(si.jacobian(field), np.linalg.det(matrix), atol=1e-4)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_whole_grey_levels_are_scaled_to_one(kind):
    image = as_image(np.array([[0, np.iinfo(kind).max]], kind))
    assert image.dtype == np.float32
    assert image.values.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: as_image(np.zeros(5)), ValueError, "needs the shape"),
        (lambda: as_image(np.zeros((20, 20, 3))), ValueError, "grey first"),
        (lambda: as_image(np.array([["face.jpg"]])), TypeError, "read_image"),
        (lambda: as_image(xr.DataArray(np.zeros((4, 4)))), ValueError, "needs the dimensions"),
        (lambda: as_field(np.zeros((8, 8, 2))), ValueError, "u then v"),
        (lambda: si.warp(np.zeros((8, 8)), np.zeros((2, 8, 9))), ValueError, "8×8.*8×9"),
        (lambda: si.warp(np.zeros((8, 8)), np.full((2, 8, 8), np.nan)), ValueError, "`field` holds NaN"),
    ],
)
def test_bad_input_says_what_to_change(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_face_coordinates_put_the_pupils_half_a_unit_either_side():
    frame = si.Frame(60, 41, 20, 15)
    assert frame.eyes.tolist() == [[10, 15], [30, 15]]
    across, down = frame.face_coordinates()
    assert (across[15, [10, 30]].tolist(), down[[15, 35], 0].tolist()) == ([-0.5, 0.5], [0, 1])


def test_a_frame_is_read_back_only_while_the_size_matches():
    frame = si.Frame(60, 64, 20, 15)
    image = xr.DataArray(np.zeros(frame.shape), dims=("y", "x"), attrs=frame.attrs)
    assert si.Frame.of(image) == frame
    assert si.Frame.of(image[:32]) == si.Frame(32, 64, 24, 9)
    assert si.Frame.of(np.zeros((5, 2, 128, 128))) == si.Frame()


@pytest.mark.parametrize("wrong", [{"height": 0}, {"eye_distance": -1}, {"eye_distance": np.nan}])
def test_an_impossible_frame_is_refused(wrong):
    with pytest.raises(ValueError, match="positive"):
        si.Frame(**wrong)
