import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from sklearn import covariance, decomposition, discriminant_analysis

import smileid as si
from smileid.subspaces.base import gram_matrix
from smileid.subspaces.lda import ledoit_wolf


def classes(seed, people, each, features, complex_valued):
    random = np.random.default_rng(seed)

    def draw(rows):
        values = random.normal(size=(rows, features)) + 1j * random.normal(size=(rows, features))
        return (values if complex_valued else values.real) * np.linspace(1, 3, features)

    person = random.permutation(np.repeat(np.arange(people), each))
    return draw(people)[person] + draw(len(person)) + 5, person


def scatters(rows, person):
    """Eq. 10 and 12, one outer product at a time."""
    within = between = 0
    for name in np.unique(person):
        own = rows[person == name]
        gap = own.mean(0) - rows.mean(0)
        within = within + sum(np.outer(x, x.conj()) for x in own - own.mean(0))
        between = between + len(own) * np.outer(gap, gap.conj())
    return within, between


def assert_same_lines(found, expected):
    cosines = (
        abs((found.conj() * expected).sum(1))
        / np.linalg.norm(found, axis=1)
        / np.linalg.norm(expected, axis=1)
    )
    np.testing.assert_allclose(cosines, 1, atol=1e-7)


@pytest.mark.parametrize("features", [6, 90])
def test_pca_agrees_with_scikit_learn(features):
    rows, _ = classes(0, 5, 6, features, False)
    ours, theirs = si.PCA(4).fit(rows), decomposition.PCA(4, svd_solver="full").fit(rows)
    np.testing.assert_allclose(ours.components, theirs.components_, atol=1e-9)
    np.testing.assert_allclose(ours.transform(rows[:3] + 1), theirs.transform(rows[:3] + 1), atol=1e-9)
    np.testing.assert_allclose(ours.variance, theirs.explained_variance_)


@given(st.integers(0, 999), st.sampled_from([5, 40]))
def test_complex_pca_finds_the_eigenvectors_of_the_covariance(seed, features):
    rows, _ = classes(seed, 3, 5, features, True)
    centred = (rows - rows.mean(0)).T
    vectors = np.linalg.eigh(centred @ centred.conj().T)[1][:, ::-1]
    model = si.PCA(4).fit(rows)
    basis = model.components.values
    assert_same_lines(basis, vectors[:, :4].T)
    np.testing.assert_allclose(basis.conj() @ basis.T, np.eye(4), atol=1e-9)
    np.testing.assert_allclose(model.transform(rows), (basis.conj() @ centred).T, atol=1e-9)


@given(st.integers(0, 999), st.floats(0, 6))
def test_the_phase_rule_does_not_depend_on_order_or_on_a_common_turn(seed, angle):
    rows, _ = classes(seed, 3, 4, 20, True)
    basis = si.PCA(3).fit(rows).components.values
    np.testing.assert_allclose(si.PCA(3).fit(rows[::-1] * np.exp(1j * angle)).components, basis, atol=1e-7)
    np.testing.assert_allclose(np.angle(basis[range(3), abs(basis).argmax(1)]), 0, atol=1e-12)


@pytest.mark.parametrize("model", [si.PCA(), si.ICA(), si.ICA(architecture=2)], ids=repr)
def test_all_modes_reconstruct_the_training_set(model):
    rows, _ = classes(1, 3, 3, 30, True)
    np.testing.assert_allclose(model.fit(rows).inverse_transform(model.transform(rows)), rows, atol=1e-7)


def test_lda_agrees_with_scikit_learn():
    rows, person = classes(2, 4, 30, 7, False)
    theirs = discriminant_analysis.LinearDiscriminantAnalysis(solver="eigen").fit(rows, person)
    assert_same_lines(si.LDA(shrinkage=0).fit(rows, person).components.values, theirs.scalings_[:, :3].T)


@given(st.integers(0, 999), st.booleans())
def test_published_lda_solves_eq_15_after_pca_to_n_minus_c(seed, complex_valued):
    rows, person = classes(seed, 4, 5, 50, complex_valued)
    basis = np.linalg.svd((rows - rows.mean(0)).T)[0][:, : 20 - 4]
    within, between = scatters(rows @ basis.conj(), person)
    ratios, vectors = linalg.eigh(between, within)
    model = si.LDA(shrinkage=0).fit(rows, person)
    assert_same_lines(model.components.values, (basis @ vectors[:, :-4:-1]).T)
    np.testing.assert_allclose(model.separation, ratios[:-4:-1], rtol=1e-5)
    np.testing.assert_allclose(scatters(model.transform(rows).values, person)[0], np.eye(3), atol=1e-5)


def test_shrinkage_moves_the_within_scatter_toward_a_sphere():
    rows, person = classes(3, 4, 6, 9, True)
    within, between = scatters(rows, person)
    vectors = linalg.eigh(between, 0.7 * within + 0.3 * np.trace(within) / 9 * np.eye(9))[1]
    assert_same_lines(si.LDA(shrinkage=0.3).fit(rows, person).components.values, vectors[:, :-4:-1].T)


def test_the_shrinkage_estimate_agrees_with_scikit_learn():
    residuals = np.random.default_rng(0).normal(size=(25, 12)) * np.arange(1, 13)
    expected = covariance.ledoit_wolf_shrinkage(residuals, assume_centered=True)
    assert ledoit_wolf(residuals, np.linalg.norm(residuals.T @ residuals) ** 2) == pytest.approx(expected)


@pytest.mark.parametrize("architecture", [1, 2])
def test_ica_unmixes_known_sources(architecture):
    random = np.random.default_rng(0)
    sources = random.laplace(size=(3, 2000))
    mixtures = random.normal(size=(8, 3)) @ sources
    rows = mixtures if architecture == 1 else mixtures.T
    model = si.ICA(3, architecture=architecture).fit(rows)
    found = model.components if architecture == 1 else model.transform(rows).T
    assert (abs(np.corrcoef(sources, found)[:3, 3:]).max(axis=1) > 0.99).all()


@pytest.mark.parametrize("model", [si.PCA(3), si.PCA(), si.LDA(), si.LDA(shrinkage=0)], ids=repr)
def test_one_gram_matrix_gives_the_codes_of_a_fresh_fit(model):
    rows, person = classes(4, 4, 6, 60, True)
    training = np.arange(5, 24)
    direct = model.fit(rows[training], person[training]).transform(rows).values
    shared = model.codes_from_gram(gram_matrix(rows), training, person[training])
    np.testing.assert_allclose(shared @ shared.conj().T, direct @ direct.conj().T, rtol=1e-6, atol=1e-6)


def test_fields_are_taken_in_complex_form_and_keep_their_labels():
    values = np.random.default_rng(0).normal(size=(6, 2, 5, 7))
    labels = {"person": ("sample", list("aabbcc")), "session": ("sample", list("121212"))}
    fields = xr.DataArray(values, labels, ("sample", "component", "y", "x"))
    model = si.LDA().fit(fields)
    codes = model.transform(fields)
    assert (model.components.dims, model.components.shape) == (("mode", "y", "x"), (2, 5, 7))
    assert codes.dims == ("sample", "mode")
    assert codes.session.values.tolist() == list("121212")
    for same in (values[1], fields[1], si.to_complex(fields[1]), fields[1].transpose("x", "y", "component")):
        np.testing.assert_allclose(model.transform(same), codes[1])


ROWS, PERSON = classes(0, 3, 3, 12, False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: si.PCA().fit(ROWS * np.nan), "NaN"),
        (lambda: si.PCA().fit(ROWS).transform(ROWS * np.nan), "NaN"),
        (lambda: si.PCA().fit(ROWS).transform(ROWS[:, 1:]), "shape"),
        (lambda: si.PCA().fit(ROWS).transform(ROWS * 1j), "real samples"),
        (lambda: si.PCA().fit(np.ones((4, 9))), "all the same"),
        (lambda: si.PCA(9).fit(ROWS), "only 8 modes"),
        (lambda: si.PCA().transform(ROWS), "`fit` first"),
        (lambda: si.PCA(0), "whole number"),
        (lambda: si.LDA().fit(ROWS), "which person"),
        (lambda: si.LDA().fit(ROWS, PERSON[1:]), "one for each"),
        (lambda: si.LDA().fit(ROWS, PERSON * 0), "one person"),
        (lambda: si.LDA().fit(ROWS, range(9)), "samples per person"),
        (lambda: si.LDA(shrinkage=2), "between 0 and 1"),
        (lambda: si.ICA(architecture=3), "1 or 2"),
    ],
)
def test_bad_input_says_what_to_change(call, message):
    with pytest.raises(ValueError, match=message):
        call()
