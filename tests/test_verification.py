import numpy as np
import pandas as pd
import pytest
import xarray as xr

import smileid as si
from smileid.evaluation.verification import claims_from_similarity

MODELS = [si.PCA(6), si.LDA(), si.LDA(shrinkage=0), None]


def cohort(people=5, each=10, signal=0.4, seed=0, size=8):
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), each)
    values = signal * random.normal(size=(people, 2, size, size))[who] + random.normal(
        size=(len(who), 2, size, size)
    )
    labels = {"person": ("sample", [f"p{n}" for n in who]), "session": ("sample", np.arange(len(who)) % 2)}
    return xr.DataArray(values, labels, ("sample", "component", "y", "x"))


def eer(claims):
    return si.equal_error_rate(genuine=claims.score[claims.genuine], impostor=claims.score[~claims.genuine])


def test_scores_and_thresholds_equal_the_protocol_written_out():
    fields = cohort()
    claims = si.verification_scores(fields, si.PCA(6))
    rows, person = si.to_complex(fields).values.reshape(50, -1).astype(complex), fields.person.values
    fold = claims.groupby("sample").fold.first().to_numpy()
    assert (pd.crosstab(person, fold) == 2).all(axis=None)
    assert len(claims) == 2 * 50 * 4
    for (held_out, _), turn in claims.groupby(["fold", "rotation"]):
        (impostor,) = set(turn.person[~turn.genuine])
        training = (fold != held_out) & (person != impostor)
        centred = rows - rows[training].mean(0)
        codes = centred @ np.linalg.svd(centred[training].T, full_matrices=False)[0][:, :6].conj()
        codes /= np.linalg.norm(codes, axis=1, keepdims=True)
        for claim in turn.itertuples():
            against = (codes.conj() @ codes[training & (person == claim.claimed)].T).real.max(axis=1)
            assert claim.score == pytest.approx(against[claim.sample])
            ordered = np.sort(against[training & (person != claim.claimed)])
            accepted_up_to = sum(claim.score >= threshold for threshold in ordered)
            assert claim.quantile == accepted_up_to / len(ordered)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_noise_and_shuffled_labels_give_chance_and_real_structure_does_not(model):
    clear = cohort(8, 15, signal=1.0)
    shuffled = clear.assign_coords(
        person=("sample", np.random.default_rng(0).permutation(clear.person.values))
    )
    assert eer(si.verification_scores(clear, model)) < 0.2
    assert eer(si.verification_scores(shuffled, model)) == pytest.approx(0.5, abs=0.08)
    assert eer(si.verification_scores(cohort(8, 15, signal=0), model)) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("model", [*MODELS, si.ICA(3)], ids=repr)
def test_neither_the_impostor_nor_other_probes_reach_training(model):
    fields = cohort(4, 5)
    before = si.verification_scores(fields, model)
    turn = (before.fold == 0) & (before.rotation == 0)
    probe = before["sample"][turn & before.genuine].iloc[0]
    unseen = (fields.person.values == "p0") | np.isin(np.arange(20), before["sample"][turn])
    unseen[probe] = False
    fields[unseen] *= -7
    after = si.verification_scores(fields, model)
    kept = turn & (before["sample"] == probe)
    np.testing.assert_allclose(after.score[kept], before.score[kept], atol=1e-6)


def test_folds_by_session_expose_a_signature_that_lasts_one_day():
    days = cohort(12, 10, signal=1.0)
    fields = days.assign_coords(person=("sample", np.repeat(np.arange(6), 20)), session=days.person)
    claims = si.verification_scores(fields, si.LDA(), folds="session")
    assert (claims.groupby(fields.session.values[claims["sample"]]).fold.nunique() == 1).all()
    assert eer(si.verification_scores(fields, si.LDA())) < 0.1 < 0.3 < eer(claims)


def test_a_copy_is_never_tested_against_its_original():
    claims = si.verification_scores(xr.concat([cohort()] * 2, "sample"), si.PCA())
    assert claims.score.max() < 0.9


def test_impostors_in_groups_are_never_clients_of_their_fit():
    claims = si.verification_scores(cohort(9, 5), si.LDA(), impostor_groups=3)
    assert claims.groupby(["fold", "rotation"]).ngroups == 15
    for _, turn in claims.groupby(["fold", "rotation"]):
        assert turn.person[~turn.genuine].nunique() == 3
        assert set(turn.person[~turn.genuine]).isdisjoint(turn.claimed)


@pytest.mark.parametrize("model", [si.LDA(), None], ids=repr)
def test_any_number_of_threads_gives_the_same_table(model):
    one, three = (si.verification_scores(cohort(), model, workers=workers) for workers in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_a_similarity_matrix_gives_the_same_claims():
    fields = cohort()
    same_person = fields.person.values[:, None] == fields.person.values
    claims = claims_from_similarity(same_person.astype(float), fields)
    assert (claims.score == claims.genuine).all()
    assert claims[["sample", "claimed"]].equals(
        si.verification_scores(fields, si.PCA(2))[["sample", "claimed"]]
    )


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        (cohort(1), {}, "at least three people"),
        (cohort(each=1), {}, "at least two different samples"),
        (cohort(each=3), {}, "pass folds=3"),
        (cohort().drop_vars("person"), {}, "which person"),
        (cohort().drop_vars("session"), {"folds": "session"}, "which session"),
        (cohort().assign_coords(session="1"), {"folds": "session"}, "two or more sessions"),
        (cohort() * np.nan, {}, "NaN"),
        (cohort(), {"impostor_groups": 1}, "between 2"),
    ],
)
def test_bad_input_says_what_to_change(fields, options, message):
    with pytest.raises(ValueError, match=message):
        si.verification_scores(fields, **options)
