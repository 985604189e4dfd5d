import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.metrics import top_k_accuracy_score

import smileid as si
from smileid.matching import flow_weights


@pytest.fixture(scope="module")
def faces():
    return si.datasets.simulate_expressions(4, frame=si.Frame(40, 32, 16, 10), seed=100).image


def run(*arguments, **options):
    return si.leave_one_expression_out(*arguments, progress=False, **options)


def labelled(distances, probes, gallery):
    labels = {"probe_person": ("probe", list(probes)), "gallery_person": ("gallery", list(gallery))}
    return xr.DataArray(distances, labels, ("probe", "gallery"))


@pytest.mark.filterwarnings("error")
def test_the_protocol_equals_its_splits_made_by_hand(faces):
    # Wrong names make the ranks vary, so that agreement means something.
    faces = faces.assign_coords(person=("sample", (np.arange(32) + np.arange(32) // 4) % 4))
    ranks = run(faces, {"few": si.PCA(3), "many": si.PCA(6)}, ["none", "published"], gallery_session="s2")
    assert ranks["rank"].nunique() > 1
    for (design, method, expression), rows in ranks.groupby(["design", "method", "expression"]):
        name, weighting = method.split()
        session = {"within session": "s2", "across sessions": "s1"}[design]
        gallery = faces[(faces.session == "s2") & (faces.expression != expression)]
        probes = faces[(faces.session == session) & (faces.expression == expression)]
        distances = si.expression_distances(gallery, probes, si.PCA({"few": 3, "many": 6}[name]), weighting)
        assert rows["rank"].tolist() == si.probe_ranks(distances)["rank"].tolist()
        assert rows["person"].tolist() == probes.person.values.tolist()


def test_each_flow_is_computed_once_for_all_methods(faces, monkeypatch):
    calls, solve = [], flow_weights.flow_between
    monkeypatch.setattr(flow_weights, "flow_between", lambda *pair: calls.append(1) or solve(*pair))
    ranks = run(faces, [si.PCA(), si.LDA(), si.ICA(3)], expressions="smile")
    assert ranks["method"].nunique() == 13
    assert len(calls) == 8 * 12 + (8 + 12)  # every pair, and one morph a face


def test_threads_and_an_earlier_fit_change_nothing(faces):
    seen_everything = si.PCA(2).fit(faces)
    components = seen_everything.components
    pd.testing.assert_frame_equal(run(faces, si.PCA(2), workers=1), run(faces, seen_everything, workers=3))
    assert seen_everything.components is components


def test_a_copy_of_a_probe_never_enters_its_gallery(faces):
    noise = faces[faces.session == "s1"].copy(data=np.random.default_rng(0).random((16, 40, 32)))
    noise.values[1::4] = noise.values[::4]
    with pytest.warns(UserWarning, match="4 gallery faces are left out as exact copies"):
        ranks = run(noise, si.PCA(), "none", expressions="smile")
    assert (ranks["rank"] > 1).any()


def test_a_person_without_a_gallery_face_is_reported(faces):
    with pytest.warns(UserWarning, match="1 probes are left out"):
        ranks = run(faces[4:], expressions="smile")
    assert ranks["person"].nunique() == 3


def test_the_progress_bar_counts_probes(faces, capsys):
    si.leave_one_expression_out(faces, expressions="smile")
    assert "8/8" in capsys.readouterr().err


def test_bad_input_says_what_to_change(faces):
    for arguments, options, message in [
        ((faces.values,), {}, "which person"),
        ((faces[:8],), {}, "two people"),
        ((faces,), {"expressions": "joy"}, "The expressions are"),
        ((faces,), {"gallery_session": "s9"}, "Choose `gallery_session`"),
        ((faces, [si.PCA(2), si.PCA(3)]), {}, "dictionary"),
        ((faces, [], "pixel"), {}, "need a subspace"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(*arguments, **options)


def test_ranks_count_people_and_ties_count_against():
    distances = labelled([[3, 1, 2, 4], [5, 5, 5, 5], [2, 3, 4, 1]], "aac", "abbc")
    assert si.probe_ranks(distances)["rank"].tolist() == [2, 3, 1]
    with pytest.raises(ValueError, match="Person z has no face"):
        si.probe_ranks(labelled([[1, 2]], "z", "ab"))


def test_the_match_curve_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    distances, owners = rng.random((200, 8)), rng.integers(8, size=200)
    curve = si.cmc(si.probe_ranks(labelled(distances, owners, range(8))), 7)
    expected = [top_k_accuracy_score(owners, -distances, k=k) for k in range(1, 8)]
    np.testing.assert_allclose(curve["accuracy"], expected)


def test_accuracy_by_expression():
    expression = ["smile"] * 4 + ["scream"] * 2
    ranks = pd.DataFrame({"method": "m", "person": list("abcdab"), "expression": expression})
    row = si.accuracy(ranks.assign(rank=[1, 1, 1, 1, 1, 3])).iloc[0]
    assert row[["smile", "scream", "mean", "errors", "probes", "people"]].tolist() == [1, 0.5, 0.75, 1, 6, 4]
    assert row[["accuracy", "std"]].tolist() == pytest.approx([5 / 6, 0.125**0.5])


def test_intervals_resample_people_not_probes():
    once = pd.DataFrame({"method": "m", "person": range(20), "rank": [1, 1, 1, 2] * 5})
    repeated = si.accuracy(pd.concat([once] * 50))[["low", "high"]]
    pd.testing.assert_frame_equal(si.accuracy(once)[["low", "high"]], repeated)


def test_a_comparison_pairs_probes_in_any_order():
    first = pd.DataFrame({"method": "A", "probe": range(40), "person": range(40), "rank": [1, 2] * 20})
    second = first.assign(method="B", rank=[2, 2] * 8 + [1, 2] * 12)[::-1]
    row = si.compare_ranks(pd.concat([first, second]), "A", "B").iloc[0]
    assert row[["difference", "only_first", "only_second"]].tolist() == [0.2, 8, 0]
    assert 0 < row["low"] < 0.2 < row["high"]
    with pytest.raises(ValueError, match="same probes"):
        si.compare_ranks(pd.concat([first, second[1:]]), "A", "B")
    with pytest.raises(ValueError, match="Compare two of"):
        si.compare_ranks(first, "A", "B")
