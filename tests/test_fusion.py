import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.utils import compute_sample_weight

import smileid as si
from smileid.evaluation.fusion import RIDGE, _calibrate


def gaussian_claims(separation, seed, people=16, episodes=100):
    """Unit Gaussian scores about 0 and `separation`, whose best rule and error rate are known."""
    sample, claimed = np.divmod(np.arange(people * episodes * people), people)
    genuine = sample // episodes == claimed
    score = np.random.default_rng(seed).normal(size=len(sample)) + separation * genuine
    columns = {"person": sample // episodes, "claimed": claimed, "genuine": genuine, "score": score}
    return pd.DataFrame({"fold": sample % 5, "sample": sample, **columns})


def eer(claims):
    return si.equal_error_rate(genuine=claims.score[claims.genuine], impostor=claims.score[~claims.genuine])


def test_fused_score_is_the_known_log_likelihood_ratio():
    strong, weak, useless = (gaussian_claims(separation, seed) for seed, separation in enumerate([2, 1.5, 0]))
    fused = si.fuse_scores(strong=strong, weak=weak.assign(score=1000 * weak.score + 7), useless=useless)
    truth = 2 * strong.score + 1.5 * weak.score - (2**2 + 1.5**2) / 2
    assert np.sqrt(((fused.score - truth) ** 2).mean()) < 0.25
    assert eer(fused) == pytest.approx(norm.cdf(-2.5 / 2), abs=0.012)
    assert fused.attrs["weights"]["useless"] < 0.1 < fused.attrs["weights"]["weak"]


def test_calibration_agrees_with_scikit_learn():
    claims = gaussian_claims(2, 0, episodes=10)
    scores = np.column_stack([claims.score, gaussian_claims(1, 1, episodes=10).score])
    scores = (scores - scores.mean(axis=0)) / scores.std(axis=0)
    oracle = LogisticRegression(tol=1e-10)
    oracle.fit(
        scores, claims.genuine, compute_sample_weight("balanced", claims.genuine) / (RIDGE * len(scores))
    )
    weights, offset = _calibrate(scores, claims.genuine.to_numpy())
    np.testing.assert_allclose([*weights, offset], [*oracle.coef_[0], *oracle.intercept_], atol=1e-4)


@pytest.mark.parametrize("claimed", [0, 3])
def test_a_claim_learns_nothing_from_its_own_people(claimed):
    first, second = gaussian_claims(2, 0, 6, 10), gaussian_claims(1, 1, 6, 10)
    watched = (first["sample"] == 0) & (first.claimed == claimed)
    theirs = first.person.isin([0, claimed]) | first.claimed.isin([0, claimed])

    def fused(spoiled):
        return (
            si.fuse_scores(a=first.assign(score=first.score.mask(spoiled, 9.0)), b=second)
            .score[watched]
            .item()
        )

    assert fused(theirs & ~watched) == fused(watched & False) != fused(~theirs)


def test_noise_stays_at_chance_and_perfect_scores_stay_finite():
    noise = {f"noise{seed}": gaussian_claims(0, seed, episodes=30) for seed in range(4)}
    assert eer(si.fuse_scores(**noise)) == pytest.approx(0.5, abs=0.05)
    fused = si.fuse_scores(perfect=gaussian_claims(100, 9, episodes=30), **noise)
    assert eer(fused) == 0 and abs(fused.score).max() < 50


def test_tables_are_joined_by_claim_and_not_by_row():
    first, second = gaussian_claims(2, 0, 5, 5).sample(frac=1, random_state=0), gaussian_claims(1, 1, 5, 5)
    shuffled = si.fuse_scores(a=first, b=second.sample(frac=1, random_state=1, ignore_index=True))
    assert shuffled.index.equals(first.index)
    pd.testing.assert_frame_equal(
        shuffled.sort_index(), si.fuse_scores(a=first.sort_index(), b=second), atol=1e-5
    )


def test_protocol_tables_fuse_and_keep_their_failures():
    rng, person = np.random.default_rng(0), np.repeat(np.arange(8), 10)
    tables = {}
    for name in "ab":
        values = rng.normal(size=(8, 6))[person] + rng.normal(size=(80, 6))
        features = xr.DataArray(values, {"person": ("sample", person)}, ("sample", "feature"))
        tables[name] = si.verification_scores(features.assign_attrs(failures='[{"person": "1"}]'), si.LDA())
    rates = si.error_rates(si.fuse_scores(**tables))
    assert rates.eer < min(map(eer, tables.values()))
    assert (rates.episodes, rates.failures_to_acquire) == (80, 1)


def test_recordings_on_disk_go_through_timing_and_fusion(tmp_path):
    clips = si.datasets.simulate_clips(4, 12, 3, frame=si.Frame(112, 96, 32, 44), frame_rate=6, seed=101)
    for at, clip in enumerate(clips.frames.values):
        (tmp_path / str(at)).mkdir()
        for number, picture in enumerate(clip):
            Image.fromarray((255 * picture).astype(np.uint8)).save(tmp_path / f"{at}/{number}.bmp")
    eyes = [f"{eye}_eye_{axis}" for eye in ("left", "right") for axis in "xy"]
    manifest = pd.DataFrame(clips.eyes.values[:, 0].reshape(-1, 4), columns=eyes)
    manifest = manifest.assign(person=clips.person, session=clips.session, video=range(12), frame_rate=6)
    manifest.assign(start=0, end=4).to_csv(tmp_path / "study.csv", index=False)

    tracks = si.smile_tracks(si.read_manifest(tmp_path / "study.csv"), frame=si.Frame(64, 64, 24, 18))
    similarity = -si.expression_distances(tracks.neutral, tracks.apex)
    fused = si.fuse_scores(
        motion=si.verification_scores(tracks.field, folds="session"),
        timing=si.verification_scores(np.log(tracks.timing), folds="session"),
        appearance=si.claims_from_similarity(similarity, tracks.apex, folds="session"),
    )
    lengths = clips.moments[:, 0, 3] - clips.moments[:, 0, 0]
    np.testing.assert_allclose(tracks.timing[:, :3].sum("feature"), lengths, rtol=0.2)
    assert fused["sample"].nunique() == 12 and eer(fused) < 0.25


def test_bad_tables_say_what_to_change():
    claims = gaussian_claims(2, 0, 4, 5)
    for tables, message in [
        ({}, "by name"),
        ({"a": claims, "b": claims[1:]}, "`b` holds other claims"),
        ({"a": claims, "b": claims.assign(fold=0)}, "same `folds`"),
        ({"a": claims.assign(score=np.nan)}, "NaN"),
        ({"a": claims.drop(columns="claimed")}, "claimed"),
        ({"a": gaussian_claims(2, 0, 3, 5)}, "at least four"),
    ]:
        with pytest.raises(ValueError, match=message):
            si.fuse_scores(**tables)
