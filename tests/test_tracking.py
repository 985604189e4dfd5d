import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import smileid as si
from smileid.datasets import Variation, simulate_clips
from smileid.motion.tracking import fit_phases, follow

FRAME = si.Frame(72, 60, 24, 18)
MOMENTS = [0.3, 0.9, 2.0, 2.8]


def lifted_texture(times, course):
    """A texture whose halves slide outward and upward by 2·course pixels each way, about a still middle."""
    texture = ndimage.gaussian_filter(np.random.default_rng(0).random(FRAME.shape), 1.5)
    rows, columns = np.indices(FRAME.shape)
    outward = np.interp(columns - 29.5, [-9, -5, 5, 9], [-1, 0, 0, 1])
    frames = [
        ndimage.map_coordinates(
            texture, [rows + 2 * s * abs(outward), columns - 2 * s * outward], mode="reflect"
        )
        for s in course
    ]
    return xr.DataArray(np.stack(frames), {"time": times}, ("time", "y", "x"), attrs=FRAME.attrs)


@pytest.fixture(scope="module")
def clip():
    times = np.arange(34) / 10 + np.random.default_rng(1).uniform(-0.03, 0.03, 34)
    return lifted_texture(times, np.interp(times, MOMENTS, [0, 1, 1, 0]))


def test_known_timing_is_recovered_from_uneven_frames(clip):
    tracked = si.track_smile(clip, steps=7)
    np.testing.assert_allclose(tracked.moments, MOMENTS, atol=0.05)
    speeds = 2 * np.sqrt(2) / FRAME.eye_distance / np.array([0.6, 0.8])
    np.testing.assert_allclose(tracked.timing[:3], [0.6, 1.1, 0.8], rtol=0.1)
    # A quarter of the patch around each mouth corner lies on the still middle.
    np.testing.assert_allclose(tracked.timing[3:], 0.75 * speeds, rtol=0.15)
    rise = tracked.track.sel(component="v")[:, 42, 46]
    np.testing.assert_allclose(rise, [0, -1, -2, -2, -2, -1, 0], atol=0.35)
    np.testing.assert_allclose(tracked.field[:, 42, 46], [2, -2], atol=0.3)


def test_slow_motion_changes_the_timing_and_not_the_track(clip):
    usual, slow = si.track_smile(clip), si.track_smile(clip.assign_coords(time=2 * clip.time + 60))
    np.testing.assert_allclose(slow.timing / usual.timing, [2, 2, 2, 0.5, 0.5], rtol=0.01)
    np.testing.assert_allclose(slow.track, usual.track, atol=0.02)


def test_following_composes_motion_at_the_moved_place():
    texture = ndimage.gaussian_filter(np.random.default_rng(0).random((64, 80)), 1.5)
    place = np.indices(texture.shape) - np.array([32, 40])[:, None, None]
    frames = [ndimage.map_coordinates(texture, place / 1.03**n + [[[32]], [[40]]]) for n in range(15)]
    middle = np.s_[:, 22:42, 28:52]
    growth = np.polyfit(place[::-1][middle].ravel(), follow(np.stack(frames))[-1][middle].ravel(), 1)[0]
    assert growth == pytest.approx(1.03**14 - 1, abs=0.04)  # 0.51, where steps added in place give 0.42


@given(st.lists(st.floats(0.3, 1.5), min_size=4, max_size=4), st.floats(0, 0.35))
def test_fit_finds_a_trapezoid_despite_a_bad_frame_and_a_lingering_end(spans, left):
    moments, times = np.cumsum(spans), np.arange(0, sum(spans) + 0.5, 0.04)
    strength = np.interp(times, moments, [0, 1, 1, 0])
    strength[times > moments[2]] = strength[times > moments[2]].clip(left)
    strength[np.searchsorted(times, moments[1:3].mean())] = 0.8
    np.testing.assert_allclose(fit_phases(times, strength)[0], moments, atol=0.06)


def test_simulated_smiles_keep_their_labels_and_their_timing():
    clips = simulate_clips(3, 12, frame=si.Frame(64, 64, 24, 18), frame_rate=8, seed=101)
    tracked = si.track_smile(si.remove_head_motion(clips.frames.isel(time=0), clips.frames))
    assert tracked.timing.person.equals(clips.person) and tracked.track.attrs["source"] == "simulated"
    halfway = np.array([[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]]).T
    assert abs(tracked.moments.values @ halfway - clips.moments.values[:, 0] @ halfway).mean() < 0.05
    assert len(si.verification_scores(np.log(tracked.timing), folds=4)) == 48


@pytest.mark.parametrize("script", [[], [("blink", 0.5, 0.9), ("purse", 1, 2)]])
def test_a_clip_without_a_smile_is_refused(script):
    still = Variation(head_motion=0)
    clips = simulate_clips(1, 1, variation=still, frame=FRAME, duration=2.5, frame_rate=10, script=script)
    with pytest.raises(ValueError, match="no smile"):
        si.track_smile(clips.frames[0])


def test_a_failed_clip_does_not_end_a_batch_or_vanish(clip):
    held = clip.copy(data=clip.values[np.minimum(range(34), 15)])
    with pytest.warns(UserWarning, match="clip 1"):
        tracked = si.track_smile(
            xr.concat([clip, held], "sample").assign_coords(person=("sample", ["a", "b"]))
        )
    kept = tracked.dropna("sample").timing
    assert kept.person.values.tolist() == ["a"]
    assert si.failures(np.log(kept)).person.tolist() == ["b"]


def test_a_real_smile_is_held_where_it_is_seen_to_be(real_data, dlib):
    episode = {"person": ["a"], "video": [real_data("clips/single_face.mp4")], "start": [0], "end": [2.4]}
    start, peak, fade, _ = 30 * si.smile_tracks(pd.DataFrame(episode)).moments.values[0]
    assert 12 <= start < peak < 38 and fade > 64  # model-labelled: neutral to frame 12, apex over 38–64


def test_bare_frames_take_a_frame_rate(clip):
    labelled = si.track_smile(clip.assign_coords(time=np.arange(34) / 10))
    np.testing.assert_allclose(
        si.track_smile(clip.values, frame_rate=10).moments, labelled.moments, atol=0.02
    )


def test_bad_clips_say_what_to_change(clip):
    for frames, options, message in [
        (clip[:18], {}, "later end"),
        (clip[:2], {}, "3 or more frames"),
        (clip[0], {}, "3 or more frames"),
        (clip[::-1], {}, "rise from each frame"),
        (clip.values, {}, "frame_rate"),
        (clip, {"frame_rate": 10}, "either"),
        (clip.where(clip.time < 3), {}, "NaN"),
        (0 * clip, {}, "blank"),
    ]:
        with pytest.raises(ValueError, match=message):
            si.track_smile(frames, **options)
