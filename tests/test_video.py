from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from smileid.capture import video as video_module
from smileid.capture.video import Video


def numbered(count, shape=(48, 64)):
    """Frames that spell their own number in eight black or white bars."""
    for number in range(count):
        bits = (number >> np.arange(8)) & 1
        yield np.tile(np.repeat(255 * bits, shape[1] // 8), (shape[0], 1)).astype(np.uint8)


def spelled(frame):
    bars = np.asarray(frame, float).reshape(len(frame), 8, -1).mean(axis=(0, 2))
    return int((bars > (127 if frame.dtype == np.uint8 else 0.5)) @ (1 << np.arange(8)))


def write(path, frames, codec="libx264", pixels="yuv420p", stamps=None, prepare=None, muxer=None, **options):
    frames = list(frames)
    with av.open(f"file:{path}", "w", options=muxer) as container:
        stream = container.add_stream(codec, rate=25, options={"g": "12", **options})
        context = stream.codec_context
        context.height, context.width = frames[0].shape
        context.pix_fmt = pixels
        if stamps is not None:
            context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, grey in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(grey, "gray" if grey.dtype == np.uint8 else "gray16le")
            full = context.color_range == 2 or pixels.startswith("yuvj")
            frame = frame.reformat(format=pixels, src_color_range=2, dst_color_range=2 if full else 1)
            frame.pts = number if stamps is None else stamps[number]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


REORDERED = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.mp4", REORDERED),
        ("open_groups.mp4", {"x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1"}),
        ("a.mkv", REORDERED),
        ("a.ts", REORDERED),
        ("a.flv", REORDERED),
        ("a.avi", REORDERED),
        ("a.h264", REORDERED),
        ("b.avi", {"codec": "mpeg4", "bf": "2"}),
        ("c.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("a.mpg", {"codec": "mpeg2video", "bf": "2"}),
        ("a.webm", {"codec": "libvpx-vp9", "deadline": "realtime"}),
        ("a.wmv", {"codec": "wmv2"}),
        ("a.mov", {"codec": "libx265", "x265-params": "log-level=none:keyint=12"}),
    ],
)
def test_seeking_and_streaming_agree_on_frame_numbers(tmp_path, name, settings):
    video = Video(write(tmp_path / name, numbered(70), **settings))
    assert [spelled(frame) for frame in video.stream(video.span())] == list(range(70))
    wanted = [69, 0, 35, 35, 36, 11, 12, 13, 60, 47, 24, 23]
    assert [spelled(frame) for frame in video.read(wanted)] == wanted
    np.testing.assert_allclose(video.times, np.arange(70) / 25, atol=1e-6)


def test_a_late_frame_is_fetched_without_decoding_the_start(tmp_path, monkeypatch):
    video, decoded = Video(write(tmp_path / "a.mp4", numbered(250), **REORDERED)), []
    decode_from = video_module._decode_from
    monkeypatch.setattr(
        video_module, "_decode_from", lambda *a: (decoded.append(pair[0]) or pair for pair in decode_from(*a))
    )
    assert [spelled(frame) for frame in video.read([100, 245])] == [100, 245]
    assert decoded == [*range(96, 101), *range(240, 246)]


def test_frames_that_an_edit_list_hides_are_not_counted(tmp_path):
    path = write(tmp_path / "trimmed.mp4", numbered(40), stamps=range(-200, 1400, 40), **REORDERED)
    video = Video(path)
    assert [spelled(frame) for frame in video.stream(video.span())] == list(range(5, 40))
    assert spelled(next(video.read([25]))) == 30


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_variable_frame_rate(tmp_path, name):
    stamps = np.cumsum([0, *np.random.default_rng(0).integers(10, 200, 39)])
    video = Video(write(tmp_path / name, numbered(40), stamps=stamps.tolist()))
    np.testing.assert_allclose(video.times, stamps / 1000, atol=1e-6)
    assert video.span(stamps[7] / 1000, stamps[30] / 1000) == range(7, 31)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_frames_are_turned_and_mirrored_as_a_player_shows_them(tmp_path, quarters, mirrored):
    stored = np.zeros((48, 64), np.uint8)
    stored[:16, :32] = 255
    path = write(
        tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(90 * quarters, hflip=mirrored)
    )
    shown = np.rot90(stored, quarters)[:, :: -1 if mirrored else 1]
    np.testing.assert_allclose(next(Video(path).read([0])), shown / 255, atol=0.05)


def test_pixels_are_made_square_before_turning(tmp_path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)
        stream.set_display_rotation(90)

    assert next(Video(write(tmp_path / "a.mp4", numbered(2), prepare=prepare)).read([0])).shape == (96, 48)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("pixels", "error"), [("yuv420p", 2 / 219), ("yuv420p10le", 2 / 876)])
def test_grey_levels_survive_range_and_depth(tmp_path, pixels, error, full_range):
    ramp = np.tile(np.linspace(0, 1, 1024), (16, 1))

    def prepare(stream):
        stream.codec_context.color_range = 2 if full_range else 1

    frames = [np.rint(65535 * ramp).astype(np.uint16)]
    video = Video(write(tmp_path / "a.mp4", frames, pixels=pixels, prepare=prepare, qp="0"))
    image = next(video.read([0]))
    assert (image.dims, image.dtype) == (("y", "x"), np.float32)
    np.testing.assert_allclose(image.mean("y"), ramp[0], atol=error)
    np.testing.assert_allclose(next(video.stream([0])).mean(axis=0), 255 * ramp[0], atol=2)


def test_a_folder_is_read_in_natural_order(tmp_path):
    for number, frame in enumerate(numbered(12)):
        Image.fromarray(frame).save(tmp_path / (f"Shot{number}.PNG" if number % 2 else f"shot{number}.png"))
    for litter in ("Thumbs.db", "._shot1.png", "notes.txt"):
        (tmp_path / litter).write_text("not a picture")
    video = Video(tmp_path, frame_rate=10)
    assert [spelled(frame) for frame in video.stream(video.span())] == list(range(12))
    assert video.span(0.2, 0.5) == range(2, 6)


@pytest.mark.parametrize(
    ("name", "muxer"),
    [
        ("a.mp4", None),
        ("b.mp4", {"movflags": "faststart"}),
        ("a.mkv", None),
        ("a.avi", None),
        ("a.flv", None),
    ],
)
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.8])
def test_a_truncated_file_is_refused(tmp_path, name, muxer, kept):
    noise = np.random.default_rng(0).integers(0, 256, (50, 48, 64), np.uint8)
    path = write(tmp_path / name, noise, muxer=muxer, preset="ultrafast")
    assert len(Video(path)) == 50
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"{name}.*Copy it again"):
        Video(path)


def test_files_that_are_not_videos_are_named_for_what_they_are(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("person,video\n" * 100)
    (tmp_path / "folder").mkdir()
    Image.new("L", (64, 64)).save(tmp_path / "photo.jpg")
    with av.open(tmp_path / "sound.m4a", "w") as container:
        stream = container.add_stream("aac", rate=8000, layout="mono")
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        container.mux(stream.encode(sound) + stream.encode())
    causes = {
        "empty.mp4": "is empty",
        "text.mp4": "another kind of file",
        "photo.jpg": "another kind of file",
        "sound.m4a": "holds no video",
        "folder": "holds no pictures",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=f"{name}.*{cause}"):
            Video(tmp_path / name)


def test_only_the_named_local_file_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "real.ts", numbered(5))
    playlists = {
        "list.mp4": "ffconcat version 1.0\nfile real.ts\n",
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
    }
    for name, text in playlists.items():
        (tmp_path / name).write_text(text)
        with av.open(name) as unguarded:
            assert len(list(unguarded.decode(video=0))) == 5
        with pytest.raises(ValueError, match="another kind of file"):
            Video(name)
    for address in ("concat:real.ts", f"file://{tmp_path}/real.ts"):
        with pytest.raises(FileNotFoundError, match="local file"):
            Video(address)
    assert len(Video(write("take 12:30 %d é.mp4", numbered(3)))) == 3


def test_frames_past_the_limit_are_refused(tmp_path):
    path = tmp_path / "huge.y4m"
    path.write_bytes(b"YUV4MPEG2 W16000 H12000 F25:1 Cmono\nFRAME\n" + bytes(1000))
    with pytest.raises(ValueError, match="150,000,000 pixels"):
        Video(path)


def test_frames_and_spans_outside_the_video_are_refused(tmp_path):
    video = Video(write(tmp_path / "a.mp4", numbered(10)))
    for number in (-1, 10, 2.5, np.nan):
        with pytest.raises(ValueError, match="from 0 to 9"):
            next(video.read([number]))
    for start, end in ((0.3, 0.1), (5, 6), (np.nan, 1)):
        with pytest.raises(ValueError, match="within 0 to 0.36 s"):
            video.span(start, end)
