import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyeer import eer_stats
from scipy import stats
from sklearn import metrics

import smileid as si
from smileid.evaluation.metrics import rate_interval

scores = st.lists(st.integers(0, 12), min_size=1, max_size=30)


def table(seed, people=12, each=20, gap=2.0, spread=0.0):
    """Normal scores whose genuine mean differs from person to person by `spread`."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), 2 * each)
    genuine = np.arange(len(person)) % 2 == 0
    claimed = np.where(genuine, person, (person + random.integers(1, people, len(person))) % people)
    score = random.normal(size=len(person)) + genuine * random.normal(gap, spread, people)[person]
    return pd.DataFrame({"person": person, "claimed": claimed, "genuine": genuine, "score": score})


@given(scores, scores)
def test_the_eer_agrees_with_pyeer_ties_included(genuine, impostor):
    genuine = [*genuine, 13]  # pyeer lacks the threshold above every score, so make it needless
    _, far, frr = eer_stats.calculate_roc(np.array(genuine, float), np.array(impostor, float))
    assert si.equal_error_rate(genuine=genuine, impostor=impostor) == pytest.approx(
        eer_stats.get_eer_values(far, frr)[-1]
    )


@pytest.mark.parametrize(
    ("genuine", "impostor", "rate"), [([2, 3], [0, 1], 0), ([0, 1], [2, 3], 1), ([1, 1], [1, 1, 1], 0.5)]
)
def test_known_eers(genuine, impostor, rate):
    assert si.equal_error_rate(genuine=genuine, impostor=impostor) == rate


@pytest.mark.parametrize("genuine", [[], [np.nan, 1]])
def test_scores_that_cannot_be_counted_are_refused(genuine):
    with pytest.raises(ValueError, match="genuine scores"):
        si.equal_error_rate(genuine=genuine, impostor=[0])


def test_the_curve_agrees_with_scikit_learn():
    claims = table(0).round(1)
    far, hits, thresholds = metrics.roc_curve(claims.genuine, claims.score, drop_intermediate=False)
    np.testing.assert_allclose(
        si.error_curve(claims)[["threshold", "far", "frr"]][::-1].T, [thresholds, far, 1 - hits], atol=1e-12
    )


def test_a_score_equal_to_the_threshold_is_accepted():
    claims = table(0).round(0)
    rates = si.error_rates(claims, threshold=1.0)
    assert rates.false_accepts == (~claims.genuine & (claims.score >= 1)).sum()
    assert rates.false_rejects == (claims.genuine & (claims.score < 1)).sum()
    assert rates.far_interval[0] < rates.far < rates.far_interval[1]
    assert rates.frr_interval[0] < rates.frr < rates.frr_interval[1]


def test_intervals_cover_the_true_rate_when_people_differ():
    truth = stats.norm.cdf(-2 / (1 + np.sqrt(2)))
    ends = np.array([si.error_rates(table(seed, 25, 8, spread=1.0)).eer_interval for seed in range(40)])
    assert ((ends[:, 0] <= truth) & (truth <= ends[:, 1])).mean() >= 0.85
    assert np.diff(ends).mean() < 0.25


def test_repeating_claims_does_not_narrow_the_interval():
    claims = table(1)
    once, often = si.error_rates(claims), si.error_rates(pd.concat([claims] * 10))
    assert often.eer_interval == pytest.approx(once.eer_interval, abs=0.002)


def test_no_errors_is_not_reported_as_certainty():
    assert si.error_rates(table(0, gap=50)).eer_interval == pytest.approx((0, stats.beta.ppf(0.975, 1, 240)))
    assert rate_interval([True] * 20, range(20)) == pytest.approx((stats.beta.ppf(0.025, 20, 1), 1))


def test_a_paired_comparison_sees_a_gain_that_separate_intervals_hide():
    worse, better = table(0, 20, 60, 2.0, 1.0), table(0, 20, 60, 2.3, 1.0)
    assert si.error_rates(better).eer_interval[1] > si.error_rates(worse).eer
    assert si.compare_claims(worse, better).interval[0] > 0
    with pytest.raises(ValueError, match="same people"):
        si.compare_claims(worse, table(0, 5))


def test_failures_to_acquire_are_counted():
    claims = table(0, gap=50)
    claims.attrs["failures_to_acquire"] = 60
    rates = si.error_rates(claims)
    assert rates.frr_with_failures == pytest.approx(60 / 300)
    assert "60 of 300" in repr(rates)


def test_pyeer_reads_the_exported_scores(tmp_path):
    claims = table(0)
    genuine, impostor = (
        [float(line) for line in path.read_text().splitlines()] for path in si.export_scores(claims, tmp_path)
    )
    _, far, frr = eer_stats.calculate_roc(genuine, impostor)
    assert eer_stats.get_eer_values(far, frr)[-1] == pytest.approx(si.error_rates(claims).eer)
