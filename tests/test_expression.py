import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import smileid as si
from smileid.matching import flow_weights
from smileid.matching.expression import WEIGHTINGS, Matcher

FRAME = si.Frame(56, 44, 22, 14)
TIGHT = si.Frame(104, 84, 48, 18)


@pytest.fixture(scope="module")
def faces():
    return si.datasets.simulate_expressions(5, frame=FRAME, seed=100).image


@pytest.fixture(scope="module")
def gallery(faces):
    return faces[(faces.session == "s1") & (faces.expression != "scream")]


@pytest.fixture(scope="module")
def probes(faces):
    return faces[(faces.session == "s2") & (faces.expression == "scream")]


def errors(distances):
    return int((distances.gallery_person[distances.argmin("gallery")] != distances.probe_person).sum())


def test_the_published_equations_on_numbers_worked_by_hand(monkeypatch):
    """Only three pixels take part: Φ's rows are (1, 1, 0) and (0, 1, −2)."""

    def picture(*values):
        return np.pad(np.float32([values]), [(0, 7), (0, 5)])

    model = si.PCA()
    model.components = xr.DataArray([picture(1, 1, 0), picture(0, 1, -2)], dims=("mode", "y", "x"))
    gallery, probe = np.stack([picture(0.5, 0.25, 0), picture(1, 0.5, 0.5)]), picture(0.25, 0.5, 0.25)
    flows = {0.5: [picture(3, 0, 0), picture(4, 1, 0)], 1.0: [picture(0, -2, 0), picture(0, 0, 1)]}
    monkeypatch.setattr(flow_weights, "flow_between", lambda face, *_: np.stack(flows[face[0, 0]]))
    # Lengths (5, 1, 0) and (0, 2, 1), so W = (0, 4, 5) and (5, 3, 4), and ΦW = (4, −6) and (8, −5).
    # Φ(I − T) = (0, 0.25) and (0.75, −0.5).
    np.testing.assert_allclose(si.expression_distances(gallery, probe, model, "published"), [[1.5, 6.5]])
    np.testing.assert_allclose(si.expression_distances(gallery, probe, model, "none"), [[0.25, 0.8125**0.5]])


@pytest.mark.parametrize("model", [si.PCA(6), si.LDA(), si.ICA(4, architecture=2)], ids=repr)
def test_each_weighting_equals_a_direct_calculation(gallery, probes, model):
    basis = model.fit(gallery).components.values.reshape(-1, probes[0].size)
    lengths = si.magnitude(si.optical_flow(gallery.values, probes.values[0])).values.reshape(len(gallery), -1)
    expected = {"none": [], "published": [], "pixel": []}
    for face, length in zip(gallery.values, lengths.astype(float), strict=True):
        gap, weight = (face - probes.values[0]).ravel(), 1 / (1 + (length / length.mean()) ** 2)
        expected["none"].append(basis @ gap)
        expected["published"].append(np.diag(basis @ (lengths.max() - length)) @ basis @ gap)
        expected["pixel"].append(basis @ (weight / weight.mean() * gap))
    for weighting, gaps in expected.items():
        found = si.expression_distances(gallery, probes, model, weighting)[0]
        np.testing.assert_allclose(found, np.linalg.norm(gaps, axis=1), rtol=2e-4)


def test_morphing_warps_everyone_to_the_mean_neutral_face(gallery, probes):
    template = gallery[gallery.expression == "neutral"].mean("sample")
    morphed = [si.warp(faces, si.optical_flow(template, faces)) for faces in (gallery, probes)]
    nameless = probes.values
    np.testing.assert_allclose(
        si.expression_distances(gallery, nameless, si.LDA(), "morphing"),
        si.expression_distances(*morphed, si.LDA(), "none"),
        rtol=1e-3,
    )


def test_methods_run_together_give_what_they_give_alone(gallery, probes):
    models = [si.PCA(5), si.LDA(), si.ICA(4)]
    together = Matcher(gallery, models, WEIGHTINGS, "fast", 1)(probes.values[0])
    methods = [(model, how) for how in WEIGHTINGS[:-1] for model in models] + [(None, "local")]
    alone = [si.expression_distances(gallery, probes[0], *method)[0] for method in methods]
    np.testing.assert_allclose(together, alone, rtol=1e-3)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_a_face_is_at_distance_zero_from_itself_alone(gallery, weighting):
    distances = si.expression_distances(gallery[:4], gallery[:4], weighting=weighting).values
    np.testing.assert_allclose(distances.diagonal(), 0, atol=1e-5)
    assert distances[~np.eye(4, dtype=bool)].min() > 0.01


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_a_gallery_of_one_face_gives_defined_distances(gallery, weighting):
    model = None if weighting == "local" else si.PCA().fit(gallery)
    same, other = si.expression_distances(gallery[0], gallery[[0, 5]], model, weighting).values.ravel()
    assert abs(same) < 1e-5 < other < np.inf


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_threads_chunks_and_bare_arrays_give_the_same_distances(gallery, probes, weighting):
    plain = si.expression_distances(gallery, probes, weighting=weighting, workers=1)
    xr.testing.assert_identical(
        plain, si.expression_distances(gallery, probes, weighting=weighting, workers=3)
    )
    lazy = si.expression_distances(gallery, probes.chunk(sample=2, y=30), weighting=weighting)
    assert lazy.chunks == ((2, 2, 1), (15,))
    xr.testing.assert_allclose(lazy.compute(), plain, rtol=1e-5)
    if weighting != "morphing":  # which reads the gallery's expressions
        bare = si.expression_distances(gallery.values, probes.values, weighting=weighting)
        np.testing.assert_array_equal(bare, plain)


def test_labels_survive_and_the_callers_model_is_untouched(gallery, probes):
    model = si.LDA()
    distances = si.expression_distances(gallery, probes.transpose("x", "sample", "y"), model)
    assert not hasattr(model, "components")
    assert distances.dims == ("probe", "gallery")
    assert distances.attrs == {"source": "simulated", "weighting": "pixel"}
    assert distances.gallery_expression.values.tolist() == gallery.expression.values.tolist()
    assert distances.probe_person.values.tolist() == probes.person.values.tolist()


@settings(max_examples=5)
@given(st.floats(0.05, 255), st.floats(-1, 1))
def test_local_matching_ignores_gain_and_offset(gallery, probes, gain, offset):
    np.testing.assert_allclose(
        si.expression_distances(gallery[:2], probes[0] * gain + offset),
        si.expression_distances(gallery[:2], probes[0]),
        atol=1e-3,
    )


@pytest.mark.parametrize("shape", [(8, 8), (9, 200), (243, 320)])
def test_local_matching_takes_any_picture_size(shape):
    pictures = np.random.default_rng(0).random((3, *shape))
    assert si.expression_distances(pictures, pictures[::-1]).argmin("gallery").values.tolist() == [2, 1, 0]


def test_local_matching_sees_past_a_scream_a_shadow_and_misplaced_eyes(gallery, probes):
    hard = si.align(probes, FRAME.eyes + [[2, -1], [3, 2]], FRAME) * np.linspace(0.3, 1, FRAME.width)
    assert errors(si.expression_distances(gallery, hard)) == 0
    assert errors(si.expression_distances(gallery, hard, si.PCA(), "none")) > 0


def test_bad_input_says_what_to_change(gallery, probes):
    for arguments, message in [
        ((gallery, probes[:, 1:]), "shapes differ"),
        ((gallery, probes * np.nan), "`probes` holds NaN"),
        ((gallery * 0, probes), "`gallery` is a blank"),
        ((gallery[:0], probes), "at least one face"),
        ((gallery.values[None], probes), r"\(sample, y, x\)"),
        ((gallery, probes, si.PCA(), "pixels"), "Choose the weighting"),
        ((gallery, probes, si.PCA(), "local"), "Leave out the model"),
        ((gallery, probes, si.PCA().fit(gallery[:, 1:])), "Pass it unfitted"),
        ((gallery.values, probes, si.LDA()), "which person"),
    ]:
        with pytest.raises(ValueError, match=message):
            si.expression_distances(*arguments)
    with pytest.raises(TypeError, match="brackets"):
        si.expression_distances(gallery, probes, si.PCA)


def test_pixel_weights_and_local_matching_beat_unweighted_pca_on_london(real_data):
    london = si.datasets.load_london(real_data("london"), TIGHT)
    tight = london.neutral, london.apex
    none, pixel, local = (
        errors(si.expression_distances(*tight, weighting=how)) for how in ("none", "pixel", "local")
    )
    assert pixel <= 0.8 * none
    assert local <= 0.5 * pixel
