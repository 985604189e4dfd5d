import os
import stat
import sys
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image, ImageOps
from scipy import ndimage

import smileid as si
from smileid import plots
from smileid.capture import jobs, resuming, video
from smileid.capture.manifests import EYES

ROOMY = si.Frame(200, 200, 48, 76)
STILL = si.datasets.Variation(head_motion=0)
pytestmark = pytest.mark.filterwarnings("ignore:.*could not be measured")


def save(image, path):
    Image.fromarray(np.rint(255 * np.asarray(image)).astype(np.uint8)).save(path)
    return str(path)


def write_video(frames, path):
    with av.open(path, "w") as file:
        stream = file.add_stream("ffv1", rate=10, width=200, height=200, pix_fmt="gray")
        for frame in np.rint(255 * np.asarray(frames)).astype(np.uint8):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        file.mux(stream.encode())
    return str(path)


@pytest.fixture(scope="module")
def cohort():
    return si.datasets.simulate_smiles(3, 15, variation=STILL, frame=ROOMY, seed=100)


@pytest.fixture
def study(cohort, tmp_path, monkeypatch):
    """Photo pairs with their eyes, on a machine without dlib. The head moves between the two photos."""
    monkeypatch.setitem(sys.modules, "dlib", None)
    rows = [
        {
            "person": cohort.person.values[at],
            "session": cohort.session.values[at],
            "neutral": save(cohort.neutral[at], tmp_path / f"{at}n.bmp"),
            "apex": save(
                ndimage.shift(cohort.apex[at].values, (7, -11), mode="nearest"), tmp_path / f"{at}a.bmp"
            ),
            **dict(zip(EYES, ROOMY.eyes.ravel(), strict=True)),
        }
        for at in range(15)
    ]
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A row for a video with two smiles, and the simulator's truth."""
    script = [("smile", 1, 3), ("smile", 5, 7)]
    truth = si.datasets.simulate_clips(1, 1, frame=ROOMY, duration=8, frame_rate=10, script=script, seed=106)
    truth = truth.isel(sample=0)
    path = write_video(truth.frames, tmp_path_factory.mktemp("clip") / "two.mkv")
    return {"video": path, **dict(zip(EYES, truth.eyes[0].values.ravel(), strict=True))}, truth


@pytest.fixture
def measured(monkeypatch):
    """The neutral photos that get measured from here on."""
    seen, measure = [], jobs.measure
    monkeypatch.setattr(
        jobs, "measure", lambda row, *rest: seen.append(row["neutral"]) or measure(row, *rest)
    )
    return seen


def test_fields_recover_the_true_smiles_and_keep_their_labels(study, cohort, tmp_path, capsys):
    study.assign(site="007").to_csv(tmp_path / "study.csv", index=False)
    fields = si.smile_fields(tmp_path / "study.csv")
    assert "15/15" in capsys.readouterr().err
    assert (fields.dims, fields.dtype, si.Frame.of(fields)) == (
        ("sample", "component", "y", "x"),
        "float32",
        si.Frame(),
    )
    for name in ("person", "session"):
        np.testing.assert_array_equal(fields[name], cohort[name])
    assert set(fields.site.values) == {"007"}
    truth = cohort.field.values[..., 40:168, 36:164]
    cheeks = np.s_[..., 50:100, 30:98]
    assert np.corrcoef(fields.values[cheeks].ravel(), truth[cheeks].ravel())[0, 1] > 0.75
    si.save_fields(fields, tmp_path / "fields.nc")
    xr.testing.assert_equal(si.load_fields(tmp_path / "fields.nc"), fields)


def test_any_number_of_threads_gives_the_same_faces_and_fields(study):
    faces = si.smile_faces(study[:6], workers=3)
    xr.testing.assert_identical(faces, si.smile_faces(study[:6], workers=1))
    xr.testing.assert_identical(faces.field, si.smile_fields(study[:6]))
    np.testing.assert_array_equal(faces.field, si.ffd(faces.neutral, faces.apex))


def test_a_table_made_by_hand(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = study[:2].assign(person=[7, 8], neutral=[tmp_path / "0n.bmp", "1n.bmp"], video="", start=None)
    fields = si.smile_fields(table.rename(columns=str.title).set_axis([5, 5]), frame=si.Frame(64, 64, 24, 18))
    assert (fields.person.values.tolist(), fields.shape) == (["7", "8"], (2, 2, 64, 64))


@pytest.mark.parametrize("results", [None, "results"])
def test_bad_rows_are_listed_and_counted_while_the_rest_goes_on(study, tmp_path, results):
    (tmp_path / "empty.jpg").touch()
    bad = study[:6].copy()
    bad["apex"] = [
        tmp_path / "empty.jpg",
        tmp_path / "gone.jpg",
        save(np.ones((200, 200)), tmp_path / "wall.png"),
        None,
        *bad.apex[4:],
    ]
    bad["left_eye_x"] = [*bad.left_eye_x[:4], None, 900]
    with pytest.warns(UserWarning, match="6 of 21 episodes"):
        fields = si.smile_fields(pd.concat([bad, study]), results and tmp_path / results)
    failed = si.failures(fields)
    assert (failed.row.tolist(), failed.person.tolist()) == (list(range(6)), bad.person.tolist())
    for cause, words in zip(
        failed.cause, ["empty", "gone.jpg", "not found", "both", "all four", "outside"], strict=True
    ):
        assert words in cause
    assert fields.row.values.tolist() == list(range(6, 21))
    assert si.error_rates(si.verification_scores(fields, si.PCA(3))).failures_to_acquire == 6


def test_what_is_no_fault_of_one_recording_ends_the_run(study):
    with pytest.raises(ImportError, match="pip install dlib"):
        si.smile_fields(study.drop(columns=EYES))
    with pytest.raises(TypeError, match="no_such_setting"):
        si.smile_fields(study, no_such_setting=1)
    with pytest.raises(ValueError, match=r"2 of 2 episodes(?s:.*)gone.jpg"):
        si.smile_fields(study[:2].assign(apex="gone.jpg"))
    for table, cause in [
        (study[:0], "no episodes"),
        (study[["person"]], "`video`"),
        (study.assign(person=None), "no person"),
    ]:
        with pytest.raises(ValueError, match=cause):
            si.smile_fields(table)


def test_an_interrupted_run_resumes_from_private_files(study, tmp_path, measured, monkeypatch):
    study, results, measure = study[:4], tmp_path / "results", jobs.measure

    def interrupt(*arguments):
        if len(measured) == 2:
            raise KeyboardInterrupt
        return measure(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jobs, "measure", interrupt)
        si.smile_fields(study, results, workers=1)
    resumed = si.smile_faces(study, results, workers=1)
    assert measured == study.neutral.tolist()
    xr.testing.assert_identical(resumed, si.smile_faces(study))
    assert [stat.S_IMODE(path.stat().st_mode) for path in (results, *results.iterdir())] == [0o700] + 4 * [
        0o600
    ]


def test_whatever_changed_is_recomputed_and_nothing_else(study, cohort, tmp_path, measured, monkeypatch):
    study, results = study[:2].copy(), tmp_path / "results"

    def recomputed(**options):
        measured.clear()
        fields, count = si.smile_fields(study, results, **options), len(measured)
        xr.testing.assert_identical(fields, si.smile_fields(study, **options))
        return count

    assert (recomputed(), recomputed()) == (2, 0)
    study["person"] = "renamed"
    assert recomputed() == 0
    before = Path(study.apex[0]).stat()
    save(cohort.apex[0], study.apex[0])  # with the same size and date
    os.utime(study.apex[0], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert recomputed() == 1
    next(results.iterdir()).write_bytes(b"damaged")
    assert recomputed() == 1
    study.loc[1, "left_eye_x"] += 0.5
    assert recomputed() == 1
    assert recomputed(frame=si.Frame(eye_row=40)) == 2
    assert (recomputed(), recomputed(points=425)) == (2, 2)
    monkeypatch.setattr(resuming, "_code", lambda: "edited")
    assert recomputed(points=425) == 2


def test_a_full_disk_is_not_a_failure_to_acquire(study, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("No space left")

    monkeypatch.setattr(resuming, "save_dataset", refuse)
    with pytest.raises(OSError, match="No space left"):
        si.smile_fields(study[:2], tmp_path / "results")


def test_a_video_gives_each_smile_and_one_without_is_a_failure(clip, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    row, truth = clip
    rows = [
        row | {"person": "a"},
        row | {"person": "b", "video": write_video(truth.frames[:9], tmp_path / "rest.mkv")},
    ]
    fields = si.smile_fields(pd.DataFrame(rows))
    assert fields.person.values.tolist() == ["a", "a"]
    assert (fields.apex_frame.values // 40).tolist() == [0, 1]
    assert truth.strength[fields.apex_frame.astype(int)].min() > 0.8 * truth.strength.max()
    assert truth.strength[fields.neutral_frame.astype(int)].max() < 0.1
    assert si.failures(fields).person.tolist() == ["b"]
    assert "No smile" in si.failures(fields).cause[0]

    found = si.find_episodes(row["video"], eyes=truth.eyes[0].values)
    decoded, decode = [], video._decode_from
    monkeypatch.setattr(
        video, "_decode_from", lambda *a: (decoded.append(pair[0]) or pair for pair in decode(*a))
    )
    np.testing.assert_array_equal(si.smile_fields(found), fields)
    assert decoded.count(0) <= 1


@pytest.mark.parametrize(
    "given",
    [{"neutral_frame": 3, "apex_frame": 14}, {"neutral_frame": 42}, {"apex_frame": 17}, {"start": 4.0}],
)
def test_what_a_video_row_gives_wins(clip, given, monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    row, truth = clip
    eyes = truth.eyes[given.get("neutral_frame", int(10 * given.get("start", 0)))].values.ravel()
    field = si.smile_fields(pd.DataFrame([row | given | dict(zip(EYES, eyes, strict=True))])).squeeze(
        "sample"
    )
    assert {name: field[name].item() for name in given} == given
    assert truth.strength[int(field.apex_frame)] > truth.strength[int(field.neutral_frame)]
    used = [field[name].item() for name in EYES]
    np.testing.assert_allclose(
        used, truth.eyes[int(field.neutral_frame)].values.ravel(), atol=0 if "neutral_frame" in given else 1
    )


def test_tracks_time_each_smile_and_resume(clip, study, tmp_path):
    row, truth = clip
    table = pd.concat([pd.DataFrame([row | {"person": "a"}]), study[:1]])
    tracks = si.smile_tracks(table, tmp_path / "results", steps=4)
    assert tracks.track.shape == (2, 4, 2, 128, 128)
    np.testing.assert_allclose(tracks.moments, truth.moments, atol=0.25)
    assert "no timing" in si.failures(tracks).cause[0]
    xr.testing.assert_identical(tracks, si.smile_tracks(table, tmp_path / "results", steps=4))


def test_real_recordings_need_nothing_marked(real_data, tmp_path, dlib):
    london = real_data("london")
    neutral, apex = london / "neutral_front/001_03.jpg", london / "smiling_front/001_08.jpg"
    Image.open(apex).resize((675, 675)).save(tmp_path / "smaller.bmp")
    table = pd.DataFrame({"neutral": neutral, "apex": [apex, tmp_path / "smaller.bmp"]})
    whole, smaller = si.smile_fields(table)
    assert si.magnitude(whole - smaller).mean() < 0.3 * si.magnitude(whole).mean()
    ImageOps.expand(Image.open(apex), (900, 0, 0, 0), "white").crop((0, 0, 1900, 1350)).save(
        tmp_path / "aside.bmp"
    )
    ImageOps.expand(Image.open(neutral), (0, 0, 550, 0), "white").save(tmp_path / "wide.bmp")
    row = {"neutral": tmp_path / "wide.bmp", "apex": tmp_path / "aside.bmp"}
    (aside,) = si.smile_fields(pd.DataFrame([row | {name: whole[name].item() for name in EYES}]))
    assert si.magnitude(whole - aside).mean() < 0.3 * si.magnitude(whole).mean()
    field = si.smile_fields(real_data("clips/single_face.mp4")).squeeze("sample")
    assert field.neutral_frame <= 12 and 38 <= field.apex_frame <= 64


def test_the_contact_sheet_pages_ranks_and_keeps_text_as_text(study):
    faces = si.smile_faces(study[:5].assign(person="<script>$x$"))
    faces["apex"][3] = faces["apex"][3, ::-1].values
    faces["field"][1] = 0
    sheet = plots.contact_sheet(faces, per_page=2)
    assert sheet.sliders["page"].names == ["1–2", "3–4", "5–5"]
    assert sheet.slots([2, 0])[0].text.startswith("row 4 · person <script>$x$")
    assert sheet.slots([0, 1])[0].text.startswith("row 3")
    assert sheet.slots([0, 2])[0].text.startswith("row 1")
    assert "&lt;script&gt;&#36;x" in sheet.slots([0, 0])[0].content


def upload(desk, *paths):
    sent = {"type": "", "size": 0, "last_modified": 0}
    files = [sent | {"name": Path(path).name, "content": Path(path).read_bytes()} for path in paths]
    desk.upload.set_state({"value": files})  # as the browser does


def shown(desk):
    return " ".join(slot.content for slot in desk.view.slots)


def test_the_desk_takes_photos_and_eyes_placed_by_hand(study):
    desk = plots.RecordingDesk()
    upload(desk, study.neutral[0], study.apex[0])  # "0a" sorts first, so the order is wrong
    assert desk.measured is None
    assert "needs dlib" in shown(desk) and "<image" in shown(desk)
    desk.swap.click()
    for name in EYES:
        desk.sliders[name].value = study[name][0]
    np.testing.assert_array_equal(desk.measured.field, si.smile_fields(study[:1])[0])
    np.testing.assert_array_equal(desk.measured.field, si.smile_fields(desk.episodes)[0])
    upload(desk, *study.neutral[:3])
    assert "one clip, or two photos" in shown(desk)


def test_the_desk_lists_a_videos_smiles_and_takes_other_frames(clip, tmp_path):
    pd.DataFrame([clip[0] | {"person": "007"}]).to_csv(tmp_path / "study.csv", index=False)
    desk = plots.RecordingDesk()
    desk.path.value = str(tmp_path / "study.csv")
    assert desk.choice.options == ("0: 007 two.mkv", "1: 007 two.mkv")
    desk.choice.index = 1
    desk.sliders["apex_frame"].value = 53
    assert desk.episodes.apex_frame[1] == 53
    np.testing.assert_array_equal(desk.measured.field, si.smile_fields(desk.episodes)[1])
    desk.path.value = str(tmp_path / "<b>gone")
    assert "&lt;b&gt;gone" in shown(desk)
