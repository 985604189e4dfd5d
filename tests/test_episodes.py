import tracemalloc

import av
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

import smileid as si
from smileid.capture import head, resting_face
from smileid.capture.manifests import EYES
from smileid.capture.video import Video

RATE = 10
CAMERA = si.Frame(128, 128, 36, 48)
SCRIPT = [
    ("blink", 0.2, 0.5),
    ("speech", 0.6, 2.4),
    ("purse", 2.6, 3.8),
    ("turn", 4, 5.6),
    ("smile", 6, 8.4),
    ("smile", 9.2, 11.6),
    ("speech", 9.8, 11),
]


@pytest.fixture(scope="module")
def clip():
    clips = si.datasets.simulate_clips(
        1, 1, frame=CAMERA, seed=14, duration=12, frame_rate=RATE, script=SCRIPT
    )
    return clips.isel(sample=0)


@pytest.fixture
def film(tmp_path):
    def write(frames, rate=RATE):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.mp4"
        with av.open(path, "w") as container:
            stream = container.add_stream("libx264", rate=rate, options={"preset": "ultrafast", "crf": "18"})
            stream.codec_context.height, stream.codec_context.width = frames[0].shape
            for frame in np.uint8(255 * np.asarray(frames)):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
            container.mux(stream.encode())
        return path

    return write


def assert_right_frames(episodes, strength, count):
    assert len(episodes) == count
    assert (np.asarray(strength)[episodes.neutral_frame] < 0.1).all()
    assert (np.asarray(strength)[episodes.apex_frame] > 0.85).all()
    for column in ("neutral_frame", "apex_frame"):
        assert (episodes[column] / RATE).between(episodes.start - 1e-6, episodes.end + 1e-6).all()
    assert (episodes.start.values[1:] >= episodes.end.values[:-1]).all()


def test_smiles_are_told_from_blinks_speech_pursed_lips_and_turns(clip, film, monkeypatch):
    monkeypatch.delattr(head, "find_faces")  # given eyes need no dlib
    episodes = si.find_episodes(film(clip.frames.values), eyes=clip.eyes[0])
    assert_right_frames(episodes, clip.strength, 2)
    np.testing.assert_allclose(episodes[["start", "end"]], [[6, 8.4], [9.2, 11.6]], atol=0.5)
    truth = clip.eyes.values[episodes.neutral_frame].reshape(-1, 4)
    np.testing.assert_allclose(episodes[EYES], truth, atol=1)


@pytest.mark.parametrize("part", [np.s_[:60], np.s_[:1], np.s_[5:25], np.s_[20:45], np.s_[39:58]])
def test_no_smile_gives_an_empty_table_of_the_same_form(clip, film, part):
    episodes = si.find_episodes(film(clip.frames.values[part]), eyes=clip.eyes[part][0])
    assert episodes.empty
    assert list(episodes)[:5] == ["video", "start", "end", "neutral_frame", "apex_frame"]
    assert episodes.apex_frame.dtype == int


@pytest.mark.parametrize("order", [1, -1])
def test_a_clip_may_open_or_close_mid_smile_and_be_mostly_smile(clip, film, order):
    part = clip.isel(time=([72] * 30 + list(range(72, 88)))[::order])
    assert_right_frames(si.find_episodes(film(part.frames.values), eyes=part.eyes[0]), part.strength, 1)


def test_a_moving_head_in_changing_light_is_followed(clip, film):
    time = np.arange(clip.sizes["time"]) / RATE
    shifts = np.stack([20 * np.sin(2 * time), 45 * np.sin(1.5 * time)], axis=1)
    frames = [
        ndimage.shift(np.pad(frame, 48, "edge"), shift, order=1, mode="nearest") * (1 - at / 200)
        for at, (frame, shift) in enumerate(zip(clip.frames.values, shifts, strict=True))
    ]
    assert_right_frames(si.find_episodes(film(frames), eyes=clip.eyes[0] + 48), clip.strength, 2)


@pytest.mark.parametrize("shade", [0.8, 1.2])
def test_a_hand_at_the_mouth_is_no_smile(clip, film, shade):
    frames, (x, y) = np.array(clip.frames.values[[0] * 60]), CAMERA.face_coordinates()
    fingers = (
        shade * frames[0][(abs(x) < 0.5) & (abs(y - 0.5) < 0.2)].mean() * (1 + 0.3 * np.sin(14 * (y + x**2)))
    )
    frames[20:35] = np.where(np.hypot(x / 0.8, (y - 1.3) / 0.6) < 1, fingers.clip(0, 1), frames[0])
    path = film(frames)
    assert si.smile_curve(path, eyes=clip.eyes[0])[20:35].isnull().all()
    assert si.find_episodes(path, eyes=clip.eyes[0]).empty


@pytest.fixture
def episodes_of(monkeypatch):
    """Episodes of a drawn curve: a smile from 2 s to 8 s, whose readings change in the fifth second."""

    def find(**in_fifth_second):
        time = np.arange(100) / RATE
        level = np.interp(time, [2, 2.5, 7.5, 8], [0, 1, 1, 0])
        usual = dict.fromkeys(["smile", "corners_out", "cheeks_out", "mouth_change"], 0.08 * level)
        table = pd.DataFrame(usual | dict.fromkeys(["eye_change", *EYES], 0.03), pd.Index(time, name="time"))
        table.loc[4:4.95, list(in_fifth_second)] = list(in_fifth_second.values())
        curve = table.assign(frame=range(100)).to_xarray().set_coords([*table.columns[1:], "frame"]).smile
        monkeypatch.setattr("smileid.capture.episodes.smile_curve", lambda *_, **__: curve)
        return si.find_episodes("drawn")

    return find


def test_a_laugh_ends_where_the_mouth_narrows_and_not_where_its_lift_is_hidden(episodes_of):
    assert len(episodes_of(smile=0.0)) == 1
    assert len(episodes_of(smile=0.0, corners_out=0.0, cheeks_out=0.0)) == 2


def test_the_apex_is_not_where_a_nod_inflates_the_smile(episodes_of):
    assert 40 <= episodes_of(smile=0.16, mouth_change=0.16).apex_frame.item() < 50
    nodding = episodes_of(smile=0.16, mouth_change=0.16, eye_change=0.1)
    assert nodding.apex_frame.item() in [*range(25, 40), *range(50, 76)]


def test_a_clip_may_end_as_the_smile_reaches_its_apex(clip, film):
    part = clip.isel(time=np.s_[56:69])
    assert_right_frames(si.find_episodes(film(part.frames.values), eyes=part.eyes[0]), part.strength, 1)


def test_a_lost_face_is_found_again_elsewhere(clip, film):
    here, there = (
        np.pad(clip.frames.values, [(0, 0), (0, 0), side], "edge") for side in ((0, 128), (128, 0))
    )
    path = film([*here[:88], *np.full_like(here[:30], 0.5), *there[:20], *there[88:]])
    strength = np.concatenate([clip.strength[:88], np.zeros(50), clip.strength[88:]])
    assert_right_frames(si.find_episodes(path, eyes=clip.eyes[0]), strength, 2)
    assert si.smile_curve(path, eyes=clip.eyes[0]).sel(time=slice(8.85, 11.75)).isnull().all()


def test_a_span_gives_one_row_with_both_frames_inside(clip, film):
    path = film(clip.frames.values)
    for where in ({"eyes": clip.eyes[59]}, {"eyes": clip.eyes[0], "eyes_frame": 0}):
        episodes = si.find_episodes(path, 5.9, 8.6, **where)
        assert_right_frames(episodes, clip.strength, 1)
        assert (episodes.start[0], episodes.end[0]) == (5.9, 8.6)
    assert len(si.find_episodes(path, 0, 2, eyes=clip.eyes[0])) == 1


def test_within_given_times_a_flat_or_faint_smile_is_not_taken_for_the_resting_face(film):
    camera = si.Frame(176, 160, 48, 64)
    clips = si.datasets.simulate_clips(60, 60, frame=camera, duration=2, frame_rate=6, seed=1)
    for at in (27, 29, 38, 39):  # their mouths widen, and the corners do not rise
        clip = clips.isel(sample=at)
        episode = si.find_episodes(film(clip.frames.values, 6), start=0, eyes=clip.eyes[0]).iloc[0]
        assert clip.strength[episode.neutral_frame] < 0.25 < 0.75 < clip.strength[episode.apex_frame]


def test_many_smiles_are_found_in_memory_that_does_not_grow(clip, film, monkeypatch):
    monkeypatch.setattr(resting_face, "STRETCH_SECONDS", 5)
    peaks = []
    for laps in (2, 8):
        path = film(np.tile(clip.frames.values, (laps, 1, 1)))
        tracemalloc.start()
        episodes = si.find_episodes(path, eyes=clip.eyes[0])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert_right_frames(episodes, np.tile(clip.strength, laps), 2 * laps)
    assert (peaks[1] - peaks[0]) / (
        6 * clip.sizes["time"]
    ) < 1000  # bytes a frame; one thumbnail takes 10,000


def test_bad_input_says_what_to_change(clip, film):
    path, eyes = film(clip.frames.values[:5]), clip.eyes[0]
    with pytest.raises(ValueError, match="outside the picture"):
        si.find_episodes(path, eyes=eyes + 500)
    with pytest.raises(ValueError, match="threshold must be positive"):
        si.find_episodes(path, eyes=eyes, threshold=0)
    with pytest.raises(ValueError, match="start before the end"):
        si.find_episodes(path, 3, 4, eyes=eyes)
    with pytest.raises(ValueError, match=r"No face was found in .*\d.mp4"):
        si.find_episodes(film(np.full((3, 128, 128), 0.5)), eyes=eyes)


def test_dlib_finds_no_face_in_a_blank_video(dlib, film):
    with pytest.raises(ValueError, match=r"No face was found in .*\d.mp4"):
        si.find_episodes(film(np.full((3, 128, 128), 0.5)))


def test_a_real_smile(real_data, dlib):
    (episode,) = si.find_episodes(real_data("clips") / "single_face.mp4").itertuples()
    assert 0 <= episode.neutral_frame <= 12
    assert 38 <= episode.apex_frame <= 64


def test_real_pupils_stay_where_a_fresh_search_finds_them(real_data, dlib):
    path = real_data("crema_d") / "1001_DFA_ANG_XX.flv"
    curve = si.smile_curve(path)[::8]
    for picture, tracked in zip(
        Video(path).read(curve.frame.values), curve.to_dataframe()[EYES].values, strict=True
    ):
        found = si.find_eyes(picture).values
        assert abs(tracked - found.ravel()).max() < 0.03 * np.linalg.norm(found[1] - found[0])


def test_a_real_face_that_arrives_late_and_mid_smile(real_data, dlib, film):
    video = Video(real_data("clips") / "single_face.mp4")
    backwards = [frame[:, 150:450] / 255 for frame in video.stream(range(60))][::-1]
    (episode,) = si.find_episodes(film([0 * backwards[0]] * 10 + backwards, 30)).itertuples()
    assert 10 <= episode.apex_frame <= 45
    assert episode.neutral_frame >= 54


def test_two_real_faces_are_refused(real_data, dlib, film):
    (frame,) = Video(real_data("clips") / "single_face.mp4").read([0])
    with pytest.raises(ValueError, match="2 faces of like size"):
        si.find_episodes(film([np.tile(frame.values[:, 150:450], 2)]))


def test_a_real_smile_that_is_spoken_through(real_data, dlib):
    (episode,) = si.find_episodes(real_data("crema_d") / "1001_DFA_HAP_XX.flv").itertuples()
    assert episode.neutral_frame < 30 < episode.apex_frame


@pytest.mark.parametrize("mood", ["NEU", "SAD", "ANG", "FEA", "DIS"])
def test_real_speech_is_no_smile(real_data, dlib, mood):
    assert si.find_episodes(real_data("crema_d") / f"1001_DFA_{mood}_XX.flv").empty
