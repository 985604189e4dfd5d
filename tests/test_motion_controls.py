import numpy as np
import pytest
import xarray as xr

import smileid as si
from smileid.evaluation.controls import CONTROLS, ControlledStudy, face_shapes
from smileid.evaluation.halves import cheek_and_mouth, half_smile_claims, half_smiles

FACE = {"y": slice(24, 116), "x": slice(24, 104)}


@pytest.fixture(scope="module")
def faces():
    return si.datasets.simulate_smiles(n_people=6, n_episodes=48, n_sessions=2, seed=100)


@pytest.fixture(scope="module")
def study(faces):
    return ControlledStudy(faces)


def length(field):
    return float(si.magnitude(field)[FACE].mean())


def test_every_control_runs_and_none_is_empty(faces):
    names = [name for name in CONTROLS if name != "appearance"]
    table = si.motion_controls(faces, si.LDA(), controls=names, impostor_groups=2)
    assert table.index.tolist() == names
    assert (table.note == "").all()
    assert (table.motion > 0.1).all()
    assert table.episodes.to_dict() == {**dict.fromkeys(names, 48), "no smile": 24}
    np.testing.assert_allclose(table.change[1:], table.eer[1:] - table.eer["smiles"])
    assert table.low["shuffled labels"] <= 0.5 <= table.high["shuffled labels"]
    assert table.change_low["shuffled labels"] > 0


def test_appearance_tells_faces_apart_with_no_help_from_motion(faces, dlib):
    anyones = np.random.default_rng(0).normal(size=(24, 2, 128, 128))
    table = si.motion_controls(
        faces.isel(sample=slice(24)),
        si.PCA(5),
        controls=["appearance"],
        measure=lambda *_: faces.field[:24].copy(data=anyones),
    )
    assert table.eer["appearance"] < 0.2 < table.eer["smiles"]


def test_the_study_and_its_session_folds_are_the_plain_protocol(faces, study):
    table = si.motion_controls(faces, si.PCA(5), controls="across sessions")
    for name, folds in {"smiles": 5, "across sessions": "session"}.items():
        assert (
            table.eer[name]
            == si.error_rates(si.verification_scores(study.smiles, si.PCA(5), folds=folds)).eer
        )


def test_no_smile_pairs_use_no_picture_twice_even_if_the_study_does(faces):
    repeated = faces.assign(neutral=faces.neutral.copy(data=faces.neutral.values[np.arange(48) // 2 * 2]))
    first, second = ControlledStudy(repeated).pair("no smile")
    assert first.sizes["sample"] == 12
    assert float(abs(first - second)[FACE].mean(["y", "x"]).min()) > 0.003
    distances = abs(second.values[:, None] - faces.neutral.values)[..., 24:116, 24:104].mean(axis=(2, 3))
    np.testing.assert_array_equal(faces.person[distances.argmin(axis=1)], first.person)


def test_controls_that_a_study_cannot_support_say_why(faces):
    one_neutral = faces.neutral.copy(data=faces.neutral.values[np.arange(48) // 8 * 8])
    poor = faces.assign(neutral=one_neutral).drop_vars("session")
    table = si.motion_controls(poor, si.PCA(5), controls=["no smile", "across sessions"])
    assert table.eer.notna().tolist() == [True, False, False]
    assert "different neutral pictures" in table.note["no smile"]
    assert "session" in table.note["across sessions"]


def test_head_motion_that_was_already_removed_is_noted(faces, study):
    steady = faces.assign(apex=study.steady).isel(sample=slice(24))
    table = si.motion_controls(steady, si.PCA(5), controls=["own head motion"])
    assert table.note.str.contains("nearly empty").tolist() == [False, True]


def test_head_motion_controls_hold_rigid_motion_and_nothing_else(study):
    x, y = si.Frame().face_coordinates()
    design = np.vander((x + 1j * y)[24:116, 24:104].ravel(), 2)
    for control, rigid in {"own head motion": True, "random head motion": True, "smiles": False}.items():
        fields = si.to_complex(study.fields(control))[FACE].values.reshape(48, -1).T
        unexplained = np.linalg.lstsq(design, fields)[1].sum() / (abs(fields) ** 2).sum()
        assert (unexplained < 0.05) == rigid


def test_the_same_smile_is_the_mean_one_and_borrowed_ones_are_not_ones_own(study):
    same, borrowed, mean = (
        study.fields("same smile"),
        study.fields("borrowed smiles"),
        study.smiles.mean("sample"),
    )
    assert length(same - mean) < 0.25 * length(mean)
    assert length(borrowed - mean) == pytest.approx(length(study.smiles - mean), rel=0.25)
    assert length(borrowed - study.smiles) > length(study.smiles - mean)


def test_a_known_difference_of_shape_is_taken_out(faces):
    x, y = si.Frame().face_coordinates()
    stretched = si.warp(faces.neutral.values[10], np.multiply.outer([-3, -1, 1, 3], 0.5 * x + 1j * y.clip(0)))
    before, after = (
        float(pictures[:, 30:105, 36:92].std("sample").mean())
        for pictures in (stretched, si.warp(stretched, face_shapes(stretched)))
    )
    assert after < 0.4 * before


def test_a_common_shape_distorts_no_face_and_keeps_the_smile(study):
    assert si.jacobian(face_shapes(study.neutral)).min() > 0.5
    before, after = (fields.mean("sample") for fields in (study.smiles, study.fields("common shape")))
    assert length(after - before) < 0.3 * length(before)


def test_bad_input_is_named(faces):
    with pytest.raises(ValueError, match="`neutral` and `apex`"):
        si.motion_controls(faces.field)
    with pytest.raises(ValueError, match="no controls called"):
        si.motion_controls(faces, controls=["frown"])
    with pytest.raises(ValueError, match="which person"):
        si.motion_controls(faces.drop_vars("person"))
    with pytest.raises(ValueError, match="one smile each"):
        half_smile_claims(*[si.to_complex(faces.field)] * 2)


def test_a_half_registered_apart_sees_nothing_of_the_other(faces):
    pair = faces.isel(sample=[0, 10])
    spoiled = pair.assign(apex=pair.apex.where(pair.x < 64, pair.neutral))
    (left, right), (same_left, still_right) = half_smiles(pair), half_smiles(spoiled)
    np.testing.assert_array_equal(left, same_left)
    assert abs(still_right).max() < 0.05 < 1 < abs(right).max()


@pytest.mark.parametrize("apart", [True, False])
def test_the_halves_of_a_symmetric_smile_agree(faces, apart):
    columns = np.minimum(np.arange(128), np.arange(128)[::-1])
    left, right = half_smiles(faces.isel(sample=[0, 10], x=columns), apart=apart)
    compared = cheek_and_mouth(si.Frame())
    assert abs(left - right).values[:, compared].mean() < 0.1 * abs(left).values[:, compared].mean()


def test_shared_rigid_motion_fakes_a_match_unless_it_is_removed():
    rng, (x, y) = np.random.default_rng(0), si.Frame().face_coordinates()
    shift, turn = rng.normal(size=(2, 60, 1, 1)) + 1j * rng.normal(size=(2, 60, 1, 1))
    left, right = (
        xr.DataArray(
            shift + turn * (x + 1j * y) + 0.1 * rng.normal(size=(60, 128, 128)),
            {"person": ("sample", np.arange(60))},
            ("sample", "y", "x"),
        )
        for _ in range(2)
    )
    assert si.error_rates(half_smile_claims(left, right, remove_rigid=False)).eer < 0.02
    assert 0.4 < si.error_rates(half_smile_claims(left, right)).eer < 0.6
