import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage.registration import optical_flow_tvl1

import smileid as si
from smileid.motion import relaxation
from smileid.motion.flow import CONVEX_UP_TO
from smileid.motion.flow_energy import weight

presets = pytest.mark.parametrize("preset", ["fast", "accurate"])


def texture(height=72, width=96, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(height, width)), 1.5)
    return (0.5 + 0.1 * noise / noise.std()).astype(np.float32)


def shifted(image, u, v):
    return ndimage.shift(image, (v, u), mode="nearest")


def error(flow, u, v):
    return np.hypot(flow.values[0] - u, flow.values[1] - v)


@presets
@given(height=st.integers(8, 50), width=st.integers(8, 50))
def test_identical_images_give_exactly_zero(preset, height, width):
    image = texture(height, width)
    for penalty in ("lorentzian", "quadratic"):
        assert not si.optical_flow(image, image, preset, penalty=penalty).any()


@presets
@given(u=st.floats(-6, 6), v=st.floats(-6, 6), tall=st.booleans())
def test_a_shift_is_recovered_with_its_axes_and_sign(preset, u, v, tall):
    image = texture(95, 72) if tall else texture(72, 95)
    assert error(si.optical_flow(image, shifted(image, u, v), preset), u, v)[8:-8, 8:-8].mean() < 0.06


@presets
def test_a_smooth_deformation_is_recovered_and_warps_back(preset):
    moving, (y, x) = texture(), np.indices((72, 96))
    u, v = 3 * np.sin(y / 20), 2 * np.cos(x / 25)
    reference = ndimage.map_coordinates(moving, [y + v, x + u], mode="nearest")
    flow = si.optical_flow(reference, moving, preset)
    assert error(flow, u, v)[6:-6, 6:-6].mean() < 0.12
    assert abs(si.warp(moving, flow) - reference).mean() < 0.1 * abs(moving - reference).mean()


@presets
def test_the_lorentzian_keeps_a_tear_that_the_quadratic_smears(preset):
    moving, u = texture(), np.where(np.arange(72) < 36, 2, -2)[:, None]
    reference = np.where(u > 0, shifted(moving, -2, 0), shifted(moving, 2, 0))
    robust, plain = (
        si.optical_flow(reference, moving, preset, penalty=p) for p in ("lorentzian", "quadratic")
    )
    assert error(robust, u, 0).mean() < 0.6 * error(plain, u, 0).mean()


@presets
def test_the_lorentzian_resists_a_patch_that_appears(preset):
    reference = texture()
    moving = shifted(reference, 2, -1)
    moving[30:44, 40:60] = 1
    robust, plain = (
        si.optical_flow(reference, moving, preset, penalty=p) for p in ("lorentzian", "quadratic")
    )
    assert error(robust, 2, -1).mean() < 0.7 * error(plain, 2, -1).mean()
    assert np.median(error(robust, 2, -1)) < 0.06


@pytest.mark.parametrize(("gain", "offset"), [(0.1, 0), (0.6, 0.3), (255, 0), (1e30, 0), (1e-25, 0)])
def test_exposure_does_not_matter(gain, offset):
    reference, moving = texture(), shifted(texture(), 1.5, 1)
    found = si.optical_flow(reference, gain * moving + offset)
    np.testing.assert_allclose(found, si.optical_flow(reference, moving), atol=0.01)


@presets
def test_a_small_blob_on_a_plain_ground_is_followed(preset):
    y, x = np.indices((80, 100))
    reference, moving = (np.exp(-((x - at) ** 2 + (y - 40) ** 2) / 18) for at in (50, 53))
    assert error(si.optical_flow(reference, moving, preset), 3, 0)[36:45, 46:55].max() < 0.2


@presets
@pytest.mark.parametrize("smoothness", [1e-3, 1, 1e3])
def test_pictures_with_nothing_in_common_give_a_finite_flow(preset, smoothness):
    y, x = np.indices((40, 50))
    pictures = np.array([x % 2, y > 20, (x == 9) & (y == 9), x + y, texture(40, 50)], np.float32)
    flows = si.optical_flow(
        xr.DataArray(pictures, dims=("probe", "y", "x")), pictures, preset, smoothness=smoothness
    )
    assert flows.shape == (5, 5, 2, 40, 50)
    assert np.isfinite(flows).all()


def test_more_smoothness_gives_a_stiffer_flow():
    flows = [si.optical_flow(texture(), texture(seed=1), smoothness=factor) for factor in (0.2, 1, 5)]
    loose, usual, stiff = (float(abs(flow.diff("x")).mean()) for flow in flows)
    assert loose > usual > stiff


def test_batches_keep_their_labels_and_values_on_any_number_of_threads_and_lazily():
    movings = [shifted(texture(), u, 0) for u in (1, 2, 3)]
    batch = xr.DataArray(movings, {"person": ("sample", list("abc"))}, ("sample", "y", "x"))
    flows = si.optical_flow(texture(), batch, workers=2)
    assert flows.dims == ("sample", "component", "y", "x")
    assert (flows.person.values.tolist(), flows.attrs["preset"], flows.dtype) == (
        list("abc"),
        "fast",
        np.float32,
    )
    np.testing.assert_array_equal(flows, [si.optical_flow(texture(), moving) for moving in movings])
    lazy = si.optical_flow(texture(), batch.chunk(sample=1))
    assert lazy.chunks is not None
    xr.testing.assert_identical(lazy.compute(), flows)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"preset": "best"}, "'fast' or 'accurate'"),
        ({"penalty": "huber"}, "'lorentzian' or 'quadratic'"),
        ({"smoothness": 0}, "between"),
        ({"smoothness": np.nan}, "between"),
        ({"moving": texture(72, 90)}, "shapes differ"),
        ({"moving": np.ones((72, 96))}, "blank"),
        ({"moving": np.nan * texture()}, "NaN"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        si.optical_flow(**{"reference": texture(), "moving": texture(), **change})


def test_weights_are_the_lorentzians_and_the_first_blend_is_just_convex():
    x, sigma = np.linspace(0.01, 4, 400), 0.5

    def influence(robustness):
        return x * [weight(*np.float32([value**2, sigma, robustness])) for value in x]

    rho = 2 * sigma**2 * np.log(1 + x**2 / (2 * sigma**2))
    np.testing.assert_allclose(influence(1)[1:-1], np.gradient(rho, x)[1:-1] / 2, atol=1e-3)
    assert np.diff(influence(CONVEX_UP_TO - 0.005)).min() > 0 > np.diff(influence(CONVEX_UP_TO + 0.005)).min()


@given(st.integers(2, 9), st.integers(2, 9))
def test_relaxation_reaches_the_direct_solution(height, width):
    rng, count = np.random.default_rng(0), height * width
    slopes, b = rng.normal(size=(2, count, 3)), rng.normal(size=(2, count))
    own = np.einsum("ink,jnk->ijn", slopes, slopes)
    east, south = rng.random((2, height, width))
    east[:, -1] = south[-1] = 0
    ties = np.diag(east.ravel()[:-1], 1) + np.diag(south.ravel()[:-width], width)
    laplacian = np.diag((ties + ties.T).sum(axis=1)) - ties - ties.T
    matrix = np.block([[np.diag(block) for block in row] for row in own]) + np.kron(np.eye(2), laplacian)

    system = relaxation.empty_system(height, width)
    inside = system[:, 2 : 2 + height, :width]
    planes = [own[0, 0], own[0, 1], own[1, 1], *b, east.ravel(), south.ravel()]
    inside[relaxation.A_UU :] = np.reshape(planes, (7, height, width))
    relaxation.relax(system, 100, 1.5)
    np.testing.assert_allclose(inside[:2].ravel(), np.linalg.solve(matrix, b.ravel()), atol=1e-4)


def test_middlebury_errors(real_data):
    pairs = si.datasets.load_middlebury(real_data("middlebury"))
    # DeepFlow's and TV-L1's mean errors on these pairs come from benchmarks/flow_accuracy.py.
    pairs = [pairs[name] for name in ("Dimetrodon", "Grove2", "RubberWhale", "Urban2")]
    for preset, bound in (("accurate", 0.187), ("fast", 0.6 * 0.352)):
        errors = [
            si.magnitude(si.optical_flow(p.reference, p.moving, preset) - p.field).mean() for p in pairs
        ]
        assert np.mean(errors) < bound


def test_fast_beats_tv_l1_on_smiling_faces():
    cohort = si.datasets.simulate_smiles(4, 4, variation=si.datasets.Variation(head_motion=0), seed=100)
    peer = [
        optical_flow_tvl1(*pair)[::-1] for pair in zip(cohort.neutral.values, cohort.apex.values, strict=True)
    ]
    ours, theirs = (
        si.magnitude(cohort.field - flow)[:, 24:116, 24:104].mean()
        for flow in (si.optical_flow(cohort.neutral, cohort.apex), np.array(peer))
    )
    assert ours < 0.85 * theirs


def test_middlebury_files_are_read_and_a_cut_one_is_named(tmp_path):
    (folder := tmp_path / "Pair").mkdir()
    for name, level in (("frame10.png", 0), ("frame11.png", 255)):
        Image.new("L", (3, 2), level).save(folder / name)
    values = np.array([*range(10), 1e10, 0], "<f4")
    content = b"PIEH" + np.array([3, 2], "<i4").tobytes() + values.tobytes()
    (folder / "flow10.flo").write_bytes(content)
    pair = si.datasets.load_middlebury(tmp_path)["Pair"]
    np.testing.assert_array_equal(pair.field, [[[0, 2, 4], [6, 8, np.nan]], [[1, 3, 5], [7, 9, np.nan]]])
    assert (pair.reference.max(), pair.moving.min()) == (0, 1)
    (folder / "flow10.flo").write_bytes(content[:-4])
    with pytest.raises(ValueError, match="flow10.flo is not a whole"):
        si.datasets.load_middlebury(tmp_path)
