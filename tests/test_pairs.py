import dask
import numpy as np
import pytest
import xarray as xr

import smileid as si
from smileid.motion.pairs import as_pair, field_between

IMAGES = np.random.default_rng(0).random((5, 16, 20), np.float32)
FACES = xr.DataArray(
    IMAGES, {"person": ("sample", list("abcde"))}, ("sample", "y", "x"), attrs=si.Frame(16, 20, 9, 5).attrs
)


def stacked(reference, moving, workers=None):
    """A "field" that shows which two images met."""
    return field_between(lambda a, b: np.stack([a, b]), *as_pair(reference, moving), workers)


@pytest.mark.parametrize("workers", [1, 3])
def test_each_pair_keeps_its_place_and_labels(workers):
    fields = stacked(FACES, IMAGES[::-1], workers)
    np.testing.assert_array_equal(fields, np.stack([IMAGES, IMAGES[::-1]], axis=1))
    assert fields.dims == ("sample", "component", "y", "x")
    assert fields.component.values.tolist() == ["u", "v"]
    assert fields.person.values.tolist() == list("abcde")
    assert si.Frame.of(fields) == si.Frame.of(FACES)


def test_one_image_meets_a_batch_and_two_dimensions_give_every_pairing():
    np.testing.assert_array_equal(stacked(IMAGES[0], FACES)[3], IMAGES[[0, 3]])
    table = stacked(FACES, FACES[:2].drop_vars("person").rename(sample="probe"))
    np.testing.assert_array_equal(table.isel(sample=4, probe=1), IMAGES[[4, 1]])


def test_an_empty_batch_gives_no_fields():
    assert stacked(FACES[:0], FACES[:0]).shape == (0, 2, 16, 20)


def test_chunked_batches_are_not_computed_until_asked():
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed early")):
        lazy = si.ffd(FACES.chunk(sample=2, y=8), IMAGES[::-1])
    assert len(lazy.chunks[0]) > 1
    xr.testing.assert_identical(lazy.compute(), si.ffd(FACES, IMAGES[::-1], workers=2))


@pytest.mark.parametrize(
    ("moving", "message"),
    [
        (IMAGES[..., :-1], "16×20.*16×19"),
        (IMAGES[:4], "has 5 images and `moving` has 4"),
        (np.where(IMAGES > 0.999, np.nan, IMAGES), "`moving` holds NaN"),
        (np.where(IMAGES > 0.999, np.inf, IMAGES), "`moving` holds NaN or infinite"),
        (np.full((16, 20), 0.5), "`moving` is a blank image"),
    ],
)
def test_bad_pairs_say_what_to_change(moving, message):
    with pytest.raises(ValueError, match=message):
        si.ffd(FACES, moving)


@pytest.mark.parametrize("shape", [(7, 100), (4097, 4096)])
def test_sizes_past_the_limits_are_refused(shape):
    image = np.broadcast_to(np.float32(0), shape)
    with pytest.raises(ValueError, match="Align the faces"):
        si.ffd(image, image)
