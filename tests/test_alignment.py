import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import transform

import smileid as si
from smileid.capture.video import Video
from smileid.datasets.london import read_landmarks


def texture(size, seed=0, grain=3):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(size, size)), grain)
    return (0.5 + 0.1 * noise / noise.std()).astype(np.float32)


@given(st.floats(20, 330), st.floats(-0.7, 0.7), st.sampled_from([si.Frame(), si.Frame(165, 120, 60, 50)]))
def test_every_pixel_comes_from_where_a_similarity_transform_says(distance, angle, frame):
    # A ramp survives any symmetric smoothing, so its values are the coordinates that were read.
    y, x = np.indices((1700, 1700), dtype=np.float32)
    eyes = 850 + np.outer([-0.5, 0.5], [np.cos(angle), np.sin(angle)]) * distance
    expected = transform.SimilarityTransform.from_estimate(frame.eyes, eyes)(np.array([[10, 20], [100, 90]]))
    found = np.stack([si.align(ramp, eyes, frame).values[[20, 90], [10, 100]] for ramp in (x, y)], axis=1)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.arange(1500) % 3 == 0, (1500, 1)).astype(np.float32)
    assert si.align(stripes, [[600, 500], [870, 500]]).std() < stripes.std() / 20


def test_a_batch_keeps_its_labels_and_records_its_frame():
    frame = si.Frame(40, 30, 12, 10)
    images = xr.DataArray(
        [texture(64), texture(64, 1)], {"person": ("sample", ["007", "NA"])}, ("sample", "y", "x")
    )
    faces = si.align(images, [[20, 20], [44, 20]], frame)
    assert faces.person.values.tolist() == ["007", "NA"]
    assert si.Frame.of(faces) == frame


@pytest.mark.parametrize(
    ("eyes", "message"),
    [
        ([[44, 20], [20, 20]], "swap"),
        ([[20, 20], [440, 20]], "outside"),
        ([[0.3, 0.4], [0.6, 0.4]], "in pixels"),
        ([[20, np.nan], [44, 20]], "NaN"),
        ([20, 20, 44, 20], "left_x"),
    ],
)
def test_impossible_eyes_are_refused(eyes, message):
    with pytest.raises(ValueError, match=message):
        si.align(texture(64), eyes)


@given(st.floats(-12, 12), st.floats(-12, 12), st.floats(-0.2, 0.2), st.floats(0.9, 1.1))
def test_known_head_motion_is_removed_despite_a_moving_mouth_and_new_light(right, down, angle, size):
    scene = texture(256)
    changed = scene.copy()
    changed[140:] = np.roll(scene[140:], 6, axis=1)
    centre = transform.SimilarityTransform(translation=(-128, -110))
    motion = centre + transform.SimilarityTransform(
        scale=size, rotation=angle, translation=(128 + right, 110 + down)
    )
    moved = transform.warp(changed, motion, order=3)
    steadied = si.remove_head_motion(scene[64:192, 64:192], 0.6 * moved[64:192, 64:192] + 0.1)
    error = ((steadied.values - 0.1) / 0.6 - scene[64:192, 64:192])[30:60, 35:93]
    assert error.std() < 0.004  # a shift of a fifth of a pixel gives 0.005


def test_a_second_picture_without_the_face_is_refused():
    with pytest.raises(ValueError, match="not found"):
        si.align_pair(texture(300), texture(300, seed=1, grain=1), [[110, 120], [190, 120]])


def test_london_smiles_land_where_an_eye_detector_puts_them(real_data, dlib):
    root = real_data("london")
    for person in ("001", "043", "143"):  # a moved head, one that drew back, and a fringe brushed aside
        path = root / "neutral_front" / f"{person}_03.jpg"
        pair = si.read_image(path), si.read_image(root / "smiling_front" / f"{person}_08.jpg")
        faces = si.align_pair(
            *pair, read_landmarks(path.with_suffix(".tem"))[:2], si.Frame(400, 400, 96, 160)
        )
        assert abs(si.find_eyes(faces[0]) - si.find_eyes(faces[1])).max() < 0.06 * 96


@pytest.mark.parametrize("zoom", [0.5, 0.65, 1.9])
@pytest.mark.parametrize("same_size", [True, False])
def test_an_apex_that_was_resized_or_taken_from_elsewhere_gives_the_same_face(zoom, same_size):
    camera = si.Frame(360, 360, 72, 160)
    pair = si.datasets.simulate_smiles(1, 1, frame=camera, seed=5).isel(sample=0)
    side = 360 if same_size else round(360 * zoom)
    other = si.align(pair.apex, camera.eyes, si.Frame(side, side, 72 * zoom, side / 2 - 20 * zoom))
    usual, found = (si.align_pair(pair.neutral, apex, camera.eyes)[1] for apex in (pair.apex, other))
    assert si.magnitude(si.ffd(usual, found, points=35))[20:110, 30:98].mean() < 0.5


def test_the_london_loader_gives_every_pair(real_data):
    london = si.datasets.load_london(real_data("london"))
    assert london.apex.shape == (102, 128, 128)
    assert london.person.values[[0, -1]].tolist() == ["001", "173"]


def test_missing_london_data_says_how_to_get_it(tmp_path):
    with pytest.raises(FileNotFoundError, match="make data"):
        si.datasets.load_london(tmp_path / "london")


def test_a_wide_search_is_not_lured_away_from_a_face_that_barely_moved(real_data, dlib):
    neutral, *smiling = Video(real_data("clips") / "single_face.mp4").read([0, 57, 60])
    eyes = si.find_eyes(neutral)
    for apex in smiling:
        face, steadied = si.align_pair(neutral, apex, eyes)
        assert np.corrcoef(face[:50].values.ravel(), steadied[:50].values.ravel())[0, 1] > 0.8
