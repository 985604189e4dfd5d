import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.interpolate import BSpline
from skimage import data

import smileid as si
from smileid.motion import bsplines, descent, lattices, mismatch, photometry, regularity

SEEDS = st.integers(0, 2**32 - 1)
PLAN = lattices.Plan(48.0, 36.0, 4, 1.0, False)
FACE = np.s_[..., 24:116, 24:104]


def texture(height=128, width=128):
    portrait = data.astronaut()[50:210, 145:305].mean(axis=-1) / 255
    return ndimage.zoom(portrait, (height / 160, width / 160)).astype(np.float32)


def bent(image, size=4.0):
    """A reference for `image` and the true field, which no lattice made."""
    y, x = np.indices(image.shape) / np.reshape(image.shape, (2, 1, 1))
    hump = np.exp(-((x - 0.5) ** 2 + (y - 0.6) ** 2) / 0.08)
    field = size * hump * np.stack([np.sin(7 * (x - 0.5)), -np.cos(5 * (y - 0.6))])
    return ndimage.map_coordinates(image, np.indices(image.shape) + field[::-1], mode="nearest"), field


def error(field, truth):
    return np.hypot(*(np.asarray(field) - np.asarray(truth))).mean()


def least_area(field):
    """The least of all four one-sided Jacobians and the central one."""
    y, x = np.indices(field.shape[-2:])
    places = x + 1j * y + si.to_complex(field).values
    across, down = np.diff(places, axis=-1), np.diff(places, axis=-2)
    corners = [
        (a, d) for a in (across[..., 1:, :], across[..., :-1, :]) for d in (down[..., 1:], down[..., :-1])
    ]
    return min(si.jacobian(field).min(), *((a.conj() * d).imag.min() for a, d in corners))


def scipy_basis(places, points):
    """The matrix from even control points, of which the ends repeat outward, to a spline's values."""
    knots = points[0] + (points[1] - points[0]) * np.arange(-4, len(points) + 4)
    return BSpline(knots, np.pad(np.eye(len(points)), [(2, 2), (0, 0)], "edge"), 3)(places)


def random_lattice(rng, size, columns=7, rows=9):
    return rng.normal(0, size, (columns, rows, 2)).astype(np.float32)


@given(SEEDS)
def test_interpolation_agrees_with_scipy_and_projection_is_its_adjoint(seed):
    rng = np.random.default_rng(seed)
    lattice, dense = random_lattice(rng, 1), rng.normal(size=(30, 2, 25)).astype(np.float32)
    grid = bsplines.spline_taps(-2.9, 0.23, 25, (-3, 3)), bsplines.spline_taps(-1.5, 0.25, 30, (-2, 6))
    across = scipy_basis(-2.9 + 0.23 * np.arange(25), np.arange(-3, 4))
    down = scipy_basis(-1.5 + 0.25 * np.arange(30), np.arange(-2, 7))
    expected = np.einsum("xi,yj,ijc->ycx", across, down, lattice)
    np.testing.assert_allclose(bsplines.interpolate(lattice, grid), expected, atol=1e-5)
    expected = np.einsum("xi,yj,ycx->ijc", across, down, dense)
    np.testing.assert_allclose(bsplines.project(dense, grid, lattice), expected, atol=1e-4)


@pytest.mark.parametrize("span", [(-6, 6), (-5, 4)])
def test_halving_the_spacing_keeps_the_spline(span):
    coarse, places = np.random.default_rng(0).normal(size=7), np.linspace(-2, 1.5, 40)
    points, weights = bsplines.halving_taps((-3, 3), span)
    fine = scipy_basis(places, np.arange(span[0], span[1] + 1) / 2) @ (weights * coarse[points]).sum(axis=1)
    np.testing.assert_allclose(fine, scipy_basis(places, np.arange(-3, 4)) @ coarse, atol=1e-6)


def test_the_squared_difference_agrees_with_scipy():
    rng = np.random.default_rng(0)
    reference, moving = rng.random((2, 20, 31), np.float32)
    field = rng.normal(0, 0.3, (20, 2, 31)).astype(np.float32)
    places = np.indices((20, 31)) + np.stack([8 * field[:, 1], 5 * field[:, 0]])
    places = np.clip(places, 0, [[[20]], [[31]]])
    warped = ndimage.map_coordinates(np.pad(moving, 3, "edge"), places + 3, prefilter=False)
    total, _ = mismatch.mismatch(field, reference, mismatch.pad(moving), np.ones_like(moving), (5.0, 8.0), 3)
    assert total == pytest.approx(((warped - reference) ** 2).sum() / 40, rel=1e-4)


def test_bending_energy_sums_second_differences_and_spares_affine_motion():
    lattice = random_lattice(np.random.default_rng(0), 1)
    twist = np.diff(np.diff(lattice, axis=0), axis=1)
    expected = sum((np.diff(lattice, 2, axis) ** 2).sum() for axis in (0, 1)) + 2 * (twist**2).sum()
    affine = (np.indices((9, 7)).T @ [[1, 2], [-3, 0.5]] + 4).astype(np.float32, order="C")
    assert regularity.bending_energy(lattice + affine, 1.0, affine) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("term", ["mismatch", "bending", "barrier"])
def test_gradients_agree_with_finite_differences(term):
    rng = np.random.default_rng(1)
    lattice, direction = (
        random_lattice(rng, 0.03 if term == "mismatch" else 0.3, 9, 9),
        random_lattice(rng, 1, 9, 9),
    )
    moving = ndimage.gaussian_filter(texture(), 1)
    level = lattices.set_level(bent(moving)[0], moving, lattice, (128, 128), PLAN, 1, 0.0)._replace(
        barrier=0.0
    )

    def value_and_half_slope(at):
        slope = np.zeros_like(at)
        if term == "bending":
            return regularity.bending_energy(at, 2.0, slope), slope
        if term == "barrier":
            return regularity.fold_barrier(at, 0.5, 2.0, slope), slope
        return descent.cost(at, level)[:2]

    ahead, behind = (
        value_and_half_slope(lattice + np.float32(step) * direction)[0] for step in (1e-3, -1e-3)
    )
    predicted = 2 * (value_and_half_slope(lattice)[1] * direction).sum()
    assert predicted != 0
    assert (ahead - behind) / 2e-3 == pytest.approx(predicted, rel=0.01)


def test_the_noise_level_is_that_of_white_noise():
    noise = np.random.default_rng(0).normal(0, 0.03, (200, 200)) + np.linspace(0, 1, 200)
    assert photometry.noise_level(noise.astype(np.float32)) == pytest.approx(0.03, rel=0.03)


@pytest.mark.parametrize("shape", [(128, 128), (165, 120), (400, 400), (67, 93), (200, 60)])
@pytest.mark.parametrize("options", [{}, {"points": 425}, {"cost": "published"}])
def test_known_motion_is_recovered(shape, options):
    moving = texture(*shape)
    reference, truth = bent(moving, min(shape) / 25)
    assert error(si.ffd(reference, moving, **options), truth) < 0.1 * error(0 * truth, truth)


@pytest.mark.parametrize(
    "frame", [si.Frame(128, 128, 80, 20), si.Frame(128, 128, 20, 70), si.Frame(128, 128, 48, -9)]
)
def test_the_lattice_covers_tight_and_roomy_frames(frame):
    reference, truth = bent(texture())
    field = si.ffd(xr.DataArray(reference, dims=("y", "x"), attrs=frame.attrs), texture())
    assert error(field, truth) < 0.1
    assert si.Frame.of(field) == frame


@pytest.mark.parametrize("cost", ["guarded", "published"])
def test_identical_images_give_zero(cost):
    assert not si.ffd(texture(), texture(), cost=cost).any()


@pytest.mark.parametrize(("gain", "offset"), [(0.1, 0.02), (255, 0), (1e-20, 0), (1e30, 0)])
def test_contrast_makes_no_difference(gain, offset):
    reference, moving = bent(texture())[0], texture()
    assert error(si.ffd(gain * reference + offset, gain * moving + offset), si.ffd(reference, moving)) < 0.005


@pytest.mark.parametrize(("gain", "offset"), [(0.7, 0), (1, 0.1), (255, 0)])
def test_a_change_of_exposure_is_not_read_as_motion(gain, offset):
    reference, truth = bent(texture())
    assert error(si.ffd(reference, gain * texture() + offset), truth) < 0.15


@given(SEEDS, st.integers(8, 90), st.integers(8, 90), st.sampled_from([0, 1, 4]), st.sampled_from([0, 1]))
def test_even_unrelated_pictures_give_no_fold(seed, height, width, blur, bending):
    pair = ndimage.gaussian_filter(
        np.random.default_rng(seed).normal(size=(2, height, width)), (0, blur, blur)
    )
    for reference, moving in (pair, pair > np.median(pair, axis=(1, 2), keepdims=True), pair**15):
        field = si.ffd(reference, moving, bending=bending)
        assert np.isfinite(field).all()
        assert least_area(field) > 0


@pytest.mark.parametrize("cost", ["guarded", "published"])
def test_lone_dots_of_extreme_brightness_give_a_finite_field(cost):
    reference, moving = np.zeros((2, 64, 64), np.float32)
    reference[0, 0], moving[30, 33] = 1e-30, 3e38
    assert np.isfinite(si.ffd(reference, moving, cost=cost)).all()
    assert np.isfinite(si.ffd(moving, reference, cost=cost)).all()


@given(SEEDS, st.sampled_from([0.1, 1, 100]))
def test_any_lattice_is_unfolded(seed, size):
    lattice = random_lattice(np.random.default_rng(seed), size, 25, 26)
    assert least_area(lattices.draw(lattice, (128, 128), PLAN._replace(published=True), 3)) < 0
    assert least_area(lattices.draw(lattice, (128, 128), PLAN, 3)) > 0


def test_a_repair_stays_near_its_fold():
    lattice = random_lattice(np.random.default_rng(0), 0.01, 25, 26)
    lattice[5, 5] = 0.6
    folded = lattices.draw(lattice, (128, 128), PLAN._replace(published=True), 3)
    repaired = lattices.draw(lattice, (128, 128), PLAN, 3)
    assert least_area(folded) < 0 < least_area(repaired)
    np.testing.assert_allclose(repaired[:, 80:], folded[:, 80:], atol=0.01)


def test_levels_hold_the_papers_lattices_and_the_fields_that_they_draw():
    reference, truth = bent(texture())
    levels = si.ffd_levels(reference, texture())
    assert [level.lattice[0].size for level in levels] == [35, 117, 425, 1617]
    assert levels[0].point_x.values.tolist() == [-32.5, 15.5, 63.5, 111.5, 159.5]
    assert levels[0].point_y.values.tolist() == [-60, -12, 36, 84, 132, 180, 228]
    for level in levels:
        across, down = (scipy_basis(np.arange(128), level[name].values) for name in ("point_x", "point_y"))
        np.testing.assert_allclose(level.field, down @ level.lattice.values @ across.T, atol=1e-4)
        assert (np.diff(level.cost) < 0).all()
    assert error(levels[3].field, truth) < error(levels[0].field, truth) / 3
    np.testing.assert_array_equal(levels[-1].field, si.ffd(reference, texture()))


def test_more_bending_gives_a_stiffer_field_and_is_recorded():
    soft, stiff = (si.ffd(bent(texture())[0], texture(), bending=weight) for weight in (1, 1000))
    assert abs(stiff.diff("x", 2)).mean() < 0.7 * abs(soft.diff("x", 2)).mean()
    assert stiff.attrs == {"method": "ffd", "points": 1617, "cost": "guarded", "bending": 1000}


@pytest.mark.parametrize("wrong", [{"points": 400}, {"cost": "ssd"}, {"bending": -1}, {"bending": np.nan}])
def test_a_wrong_option_is_named(wrong):
    with pytest.raises(ValueError, match=f"`{next(iter(wrong))}` must"):
        si.ffd(texture(), texture(), **wrong)


def test_levels_refuse_a_batch():
    with pytest.raises(ValueError, match="one pair"):
        si.ffd_levels(texture()[None], texture())


def test_real_smiles_are_explained_without_a_fold(real_data):
    london = si.datasets.load_london(real_data("london"))
    fields = si.ffd(london.neutral, london.apex)
    after, before = (
        ((image - london.neutral).values[FACE] ** 2).sum(axis=(1, 2))
        for image in (si.warp(london.apex, fields), london.apex)
    )
    largest = np.argsort(np.percentile(si.magnitude(fields).values[FACE], 95, axis=(1, 2)))[-34:]
    assert len(fields) == 102
    assert max((after / before).mean(), (after / before)[largest].mean()) <= 0.22
    assert least_area(fields) > 0
    assert least_area(si.ffd(london.neutral[:5], london.apex[:5], cost="published")) < 0


def test_moving_a_picture_forward_undoes_a_warp():
    moving = ndimage.gaussian_filter(texture(), 2)
    reference, field = bent(moving, 8)
    assert abs(si.plots.moved(reference, field) - moving).mean() < abs(reference - moving).mean() / 20
