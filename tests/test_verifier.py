import numpy as np
import pytest
import xarray as xr

import smileid as si
from smileid.matching.signature import _left_out_scores
from smileid.subspaces.lda import class_means

FRAME = si.Frame(32, 32, 12, 9)


def smiles(people, each, seed):
    return si.datasets.simulate_smiles(people, people * each, frame=FRAME, seed=seed, images=False).field


@pytest.fixture(scope="module")
def fields():
    return smiles(12, 10, seed=100)


@pytest.fixture
def verifier(fields):
    return si.Verifier(false_accept_rate=0.02).enrol(fields[np.arange(120) % 5 > 0])


def test_left_out_scores_equal_those_of_refitting_without_each_sample():
    rows, owner = np.random.default_rng(0).normal(size=(12, 20)), np.arange(12) % 3

    def whitened(kept):
        means, sizes, _ = class_means(rows[kept], owner[kept])
        residuals = rows[kept] - means[owner[kept]]
        whitening = np.linalg.inv(np.linalg.cholesky(residuals.T @ residuals + np.eye(20))).T
        return means @ whitening, residuals @ whitening, sizes, whitening

    for left_out, found in enumerate(_left_out_scores(*whitened(np.arange(12))[:3], owner)):
        means, _, _, whitening = whitened(np.arange(12) != left_out)
        probe = rows[left_out] @ whitening
        np.testing.assert_allclose(
            found, means @ probe / np.linalg.norm(means, axis=1) / np.linalg.norm(probe)
        )


def test_the_chosen_rate_holds_for_strangers_while_most_clients_get_in(verifier, fields):
    strangers = smiles(60, 1, seed=101)
    accepted = [verifier.verify(field, person).accepted for field in strangers for person in verifier.people]
    assert 0 < np.mean(accepted) <= 0.02
    assert np.mean([verifier.verify(field, field.person).accepted for field in fields[::5]]) > 0.6
    assert np.mean([verifier.identify(field).person is None for field in strangers]) >= 0.9
    named = [(verifier.identify(field).person, field.person.item()) for field in fields[::5]]
    assert all(found in (None, true) for found, true in named)
    assert np.mean([found == true for found, true in named]) > 0.4


def test_a_rejection_is_false_in_an_if(verifier, fields):
    assert verifier.verify(fields[1], "p01")
    assert not verifier.verify(fields[1], "p02")


def test_a_rate_that_the_data_cannot_support_is_refused(fields):
    with pytest.raises(ValueError, match="lowest is about 0.0076"):
        si.Verifier(false_accept_rate=0.001).enrol(fields)
    assert si.Verifier().enrol(fields).rate == 0.01
    assert si.Verifier().enrol(fields[:50]).rate == 1 / 20


def test_probes_without_a_smile_are_refused(verifier, fields):
    noise = np.random.default_rng(0).normal(size=(2, 32, 32))
    for probe in (0 * noise, 0.03 * noise, 0 * noise + 1, -fields[0]):
        with pytest.raises(si.NoSmileError):
            verifier.verify(probe, "p01")
    with pytest.raises(si.NoSmileError):
        verifier.enrol(np.zeros((3, 2, 32, 32)), person="still")


def test_a_removed_person_leaves_no_trace(fields, tmp_path):
    newcomer = smiles(1, 6, seed=102)
    si.Verifier().enrol(fields).save(tmp_path / "never.nc")
    verifier = si.Verifier().enrol(fields).enrol(newcomer, person="zz-newcomer")
    assert verifier.identify(newcomer[0]).person == "zz-newcomer"
    verifier.remove("zz-newcomer").save(tmp_path / "removed.nc")
    xr.testing.assert_identical(*(xr.load_dataset(tmp_path / name) for name in ("never.nc", "removed.nc")))
    assert b"newcomer" not in (tmp_path / "removed.nc").read_bytes()
    assert verifier.verify(fields[0], "p02") == si.Verifier().enrol(fields).verify(fields[0], "p02")


def test_everyone_can_be_removed(verifier, fields, tmp_path):
    for person in verifier.people[2:]:
        verifier.remove(person)
    with pytest.raises(ValueError, match="at least three people"):
        verifier.verify(fields[0], "p01")
    verifier.remove("p01").remove("p02").save(tmp_path / "empty.nc")
    assert si.Verifier.load(tmp_path / "empty.nc").people == []


@pytest.mark.parametrize("names", [np.arange(12), ["007", "NA", "Zoë", *"abcdefghi"]])
def test_a_saved_verifier_decides_alike(fields, names, tmp_path):
    verifier = si.Verifier(0.05).enrol(fields.assign_coords(person=("sample", np.repeat(names, 10))))
    verifier.save(tmp_path / "verifier.nc")
    opened = si.Verifier.load(tmp_path / "verifier.nc")
    assert (opened.people, opened.rate) == (sorted(names), 0.05)
    assert opened.verify(fields[0], names[1]) == pytest.approx(verifier.verify(fields[0], names[1]))
    assert opened.enrol(smiles(1, 3, seed=102), person=99).identify(fields[0]).person == names[0]


def test_enrolling_the_same_smiles_again_changes_nothing(fields):
    assert si.Verifier().enrol(fields).enrol(fields).threshold == si.Verifier().enrol(fields).threshold


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda v, f: v.enrol(f[0] * 1.1, person="new"), "two different samples"),
        (lambda v, f: v.enrol(f[1:4], person="new"), "same smile"),
        (lambda v, f: v.enrol(f.values), "which person"),
        (lambda v, f: v.enrol(f.isel(component=0)), "needs the dimensions"),
        (lambda v, f: v.verify(f[0], "nobody"), "Nobody called"),
        (lambda v, f: v.verify(f[:2], "p01"), "one field at a time"),
        (lambda v, f: v.verify(f[0, :, :20], "p01"), "shapes differ"),
        (lambda v, f: v.verify(f[0] * np.nan, "p01"), "NaN"),
        (lambda v, f: si.Verifier().verify(f[0], "p01"), "Nobody is enrolled"),
        (lambda v, f: si.Verifier().enrol(f[:10]), "at least three people"),
        (lambda v, f: si.Verifier(5), "between 0 and 1"),
    ],
)
def test_bad_input_says_what_to_change_and_changes_nothing(verifier, fields, call, message):
    before = verifier.people, verifier.threshold
    with pytest.raises(ValueError, match=message):
        call(verifier, fields)
    assert (verifier.people, verifier.threshold) == before
