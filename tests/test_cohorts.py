import numba
import numpy as np
import pytest
import xarray as xr
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter

import smileid as si
from smileid.datasets import Variation, simulate_clips, simulate_expressions, simulate_smiles
from smileid.datasets.london import read_landmarks
from smileid.datasets.muscles import Shape

SMALL = si.Frame(64, 64, 24, 18)
STILL = Variation(head_motion=0, noise=0)
NONE = dict.fromkeys(vars(STILL), 0)
amounts = st.floats(0, 5)
frames = st.builds(
    si.Frame, st.integers(16, 200), st.integers(16, 200), st.floats(10, 100), st.floats(-20, 80)
)


def test_default_cohort_has_the_smile_papers_size():
    cohort = simulate_smiles(images=False, frame=SMALL)
    counts = cohort.person.to_series().value_counts()
    assert (len(counts), counts.sum()) == (22, 563)
    assert 10 <= counts.min() < counts.max() / 2
    assert (cohort.session.to_series().groupby(cohort.person.values).nunique() == 4).all()
    assert list(cohort) == ["field"]


def test_expression_cohort_has_the_weighting_papers_design():
    cohort = simulate_expressions(3)
    assert cohort.image.shape == (24, 165, 120)
    assert (
        len({*zip(cohort.person.values, cohort.session.values, cohort.expression.values, strict=True)}) == 24
    )
    moved = si.magnitude(cohort.field).max(["y", "x"]).groupby("expression").mean().to_series()
    assert 0 == moved["neutral"] < moved["anger"] < moved["smile"] < moved["scream"]
    assert all(cohort[name].attrs["source"] == "simulated" for name in cohort)
    assert si.Frame.of(cohort.image) == si.Frame.of(cohort.field) == si.Frame(165, 120, 52, 54)


@pytest.mark.parametrize("frame", [si.Frame(), si.Frame(190, 140, 60, 50)])
def test_true_field_brings_the_apex_back_better_than_any_nearby_field(frame):
    cohort = simulate_smiles(4, 4, variation=STILL, frame=frame)

    # Eyeballs and teeth do not move with the skin, and creases change its shade, so compare detail elsewhere.
    x, y = frame.face_coordinates()
    skin = (abs(y) > 0.2) & ((abs(y - 1.1) > 0.2) | (abs(x) > 0.5))

    def residual(field):
        error = (si.warp(cohort.apex, field) - cohort.neutral).values
        return abs(error - uniform_filter(error, (1, 5, 5)))[:, skin].mean()

    best = residual(cohort.field)
    assert best < 0.6 * residual(0 * cohort.field)
    for change in np.vstack([np.eye(2), -np.eye(2)]):
        change = xr.DataArray(change, dims="component")
        assert best < residual(cohort.field + 0.15 * change)
        assert best < residual(cohort.field * (1 + 0.1 * change))


def test_a_smile_pulls_the_corners_outward_and_up():
    u, v = simulate_smiles(10, 20, images=False).field.mean("sample").values
    assert u[88, 44] < -2 and u[88, 83] > 2 and max(v[86, 44], v[86, 83]) < -2


@given(frames, st.builds(Variation, amounts, amounts, amounts, amounts, amounts, amounts), st.integers(0, 99))
@example(si.Frame(25, 16, 10.0, 0.0), Variation(1, 3.5, 0, 0, 0, 0), 83)
@example(si.Frame(36, 30, 33.0, 0.0), Variation(4, 3, 1, 0, 0, 0), 8)
def test_fields_never_fold(frame, variation, seed):
    options = {"variation": variation, "frame": frame, "seed": seed, "images": False}
    assert si.jacobian(simulate_smiles(2, 8, intensity=1 + seed % 3, **options).field).min() > 0
    assert si.jacobian(simulate_expressions(2, **options).field).min() > 0


def test_pictures_stay_pictures_at_the_most_variation():
    images = simulate_expressions(3, variation=Variation(5, 5, 5, 5, 5, 5), frame=SMALL).image
    assert images.dtype == np.float32
    assert ((images >= 0) & (images <= 1)).all() and (images.std(["y", "x"]) > 0.03).all()


@pytest.mark.parametrize("simulate", [simulate_smiles, simulate_expressions, simulate_clips])
def test_only_the_seed_matters(simulate, monkeypatch):
    def run(threads, **options):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return simulate(3, 3, frame=si.Frame(32, 32, 12, 9), **options)

    first = run(1)
    xr.testing.assert_identical(first, run(3))
    xr.testing.assert_identical(first.field, run(2, images=False).field)
    assert not np.allclose(first.field, run(1, seed=1).field)


@pytest.mark.parametrize(
    ("amount", "changed"),
    [
        (None, set()),
        ("style", set()),
        ("episode", {"field", "apex"}),
        ("session", {"field", "apex"}),
        ("head_motion", {"field", "apex", "neutral"}),
        ("lighting", {"apex", "neutral"}),
        ("noise", {"apex", "neutral"}),
    ],
)
def test_each_amount_changes_only_what_it_names(amount, changed):
    cohort = simulate_smiles(1, 2, 2, Variation(**NONE | ({amount: 1} if amount else {})), SMALL)
    assert {name for name in cohort if not np.allclose(*cohort[name].values, atol=1e-5)} == changed


def test_without_style_people_differ_only_by_their_face(monkeypatch):
    monkeypatch.setattr(Shape, "draw", lambda rng: Shape(-0.3, 0.7, 1.1, 1.8, 0.3, 0.4, 1.1))
    for style in (0, 1):
        clips = simulate_clips(2, 2, 1, Variation(**NONE | {"style": style}), SMALL, images=False)
        assert np.allclose(*clips.track.values) == (style == 0)


def test_no_intensity_is_no_smile():
    cohort = simulate_smiles(2, 4, variation=STILL, frame=SMALL, intensity=0)
    assert not cohort.field.any()
    np.testing.assert_array_equal(cohort.neutral, cohort.apex)


def test_a_person_is_the_same_at_any_size_and_in_colour():
    small = simulate_smiles(2, 2, variation=STILL)
    large = simulate_smiles(2, 2, variation=STILL, frame=si.Frame(256, 256, 96, 72.5), colour=True)
    halved = large.coarsen(y=2, x=2).mean()
    assert abs(halved.apex.values @ [0.299, 0.587, 0.114] - small.apex).mean() < 0.01
    assert abs(halved.field / 2 - small.field).mean() < 0.01


def test_script_plays_at_its_times():
    script = [("blink", 0.2, 0.6), ("purse", 1, 2), ("speech", 2, 3), ("smile", 3, 4.5), ("smile", 5, 6)]
    options = {"variation": STILL, "duration": 6.5, "frame_rate": 10, "script": script}
    frames = simulate_clips(1, 1, **options).frames[0]
    clip = simulate_clips(1, 1, images=False, **options).isel(sample=0)
    np.testing.assert_allclose(clip.moments.sel(moment=["start", "end"]), [[3, 4.5], [5, 6]])
    assert not clip.strength.sel(time=slice(0, 3)).any()
    xr.testing.assert_allclose(clip.track.isel(time=clip.strength.values.argmax(), drop=True), clip.field)
    assert clip.track.sel(time=1.5, component="u")[88, 83] < -2
    assert clip.track.sel(time=slice(2, 3), component="v")[:, 100, 64].std() > 0.5
    blink = abs(frames.sel(time=0.4) - frames[0])
    assert blink[32:42].max() > 0.15 and blink[46:].max() == 0


def test_dlib_finds_the_true_eyes_through_a_turn_and_a_smile(dlib):
    script, frame = [("turn", 0.1, 1.9), ("smile", 2, 4)], si.Frame(200, 200, 48, 90)
    clips = simulate_clips(4, 4, frame=frame, frame_rate=1, script=script)
    found = [[si.find_eyes(picture) for picture in clip] for clip in clips.frames]
    assert abs(clips.eyes[:, 1] - clips.eyes[:, 0]).max() > 10
    assert np.linalg.norm(found - clips.eyes.values, axis=-1).mean() < 0.05 * frame.eye_distance


def test_shapes_and_smiles_are_the_size_of_londons(real_data):
    marks = np.stack([read_landmarks(path) for path in real_data("london").glob("neutral_front/*.tem")]) @ [
        1,
        1j,
    ]
    marks = (marks - marks[:, :2].mean(axis=1, keepdims=True)) / (marks[:, 1:2] - marks[:, :1])
    real = np.column_stack([marks[:, [55, 96, 129]].imag, (marks[:, 93] - marks[:, 87]).real / 2])
    rng = np.random.default_rng(0)
    drawn = np.array([Shape.draw(rng) for _ in range(1000)])[:, [1, 2, 3, 5]]
    np.testing.assert_allclose(drawn.mean(axis=0), real.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(drawn.std(axis=0), real.std(axis=0), rtol=0.2)
    sizes = si.magnitude(simulate_smiles(60, 60, images=False).field)[:, 24:116, 24:104].quantile(
        0.95, ["y", "x"]
    )
    assert 5 < sizes.median() < 7


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Variation(noise=-1), "noise"),
        (lambda: Variation(episode=np.nan), "episode"),
        (lambda: simulate_smiles(5, 4), "an episode for each person"),
        (lambda: simulate_smiles(intensity=-1), "intensity"),
        (lambda: simulate_expressions(0), "needs a person"),
        (lambda: simulate_clips(duration=0), "two frames"),
        (lambda: simulate_clips(script=[("wink", 0, 1)]), "blink"),
        (lambda: simulate_clips(script=[("smile", 2, 1)]), "later end"),
    ],
)
def test_bad_requests_say_what_to_change(call, message):
    with pytest.raises(ValueError, match=message):
        call()
