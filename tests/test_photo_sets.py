import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest
from PIL import Image

import smileid as si
from smileid.datasets import downloads, photo_sets


def write(path, level, kind=None, shape=(12, 10)):
    """A picture that its first pixel identifies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.full(shape, level, np.uint8)).save(path, kind)


def contents(images, *labels):
    keys = zip(*(images[label].values.tolist() for label in labels), strict=True)
    return dict(zip(keys, np.rint(255 * images.values[:, 0, 0]).tolist(), strict=True))


def test_ar_takes_eight_shots_under_either_spelling(tmp_path):
    for shot in range(1, 27):
        write(tmp_path / f"M-001-{shot:02}.bmp", shot)
        write(tmp_path / "women" / f"w-001-{shot}.BMP", 100 + shot)
    found = contents(si.datasets.load_ar(tmp_path), "person", "session", "expression")
    assert list(found.values()) == [base + shot for base in (0, 100) for shot in (1, 2, 3, 4, 14, 15, 16, 17)]
    assert (found["M-001", "1", "smile"], found["W-001", "2", "scream"]) == (2, 117)


def test_yale_keeps_the_neutral_one_of_two_copies(tmp_path):
    for level, condition in enumerate(photo_sets.YALE_CONDITIONS.split()):
        write(tmp_path / f"subject01.{condition}", level, "GIF")
    shutil.copy(tmp_path / "subject01.noglasses", tmp_path / "subject01.normal")
    with pytest.warns(UserWarning, match="subject01.noglasses: an exact copy of subject01.normal"):
        yale = si.datasets.load_yale(tmp_path)
    assert len(np.unique(yale, axis=0)) == len(yale) == 10
    assert yale.expression[0] == "neutral"


def test_missing_broken_and_odd_pictures_are_listed_and_the_rest_load(tmp_path):
    for level, name in enumerate(["1a", "1b", "2a", "3a", "10a"]):
        write(tmp_path / f"{name}.jpg", 10 * level)
    (tmp_path / "3b.jpg").write_bytes(b"")
    (tmp_path / "._1a.jpg").write_bytes(b"")
    write(tmp_path / "10b.jpg", 99, shape=(9, 9))
    with pytest.warns(UserWarning, match="3 pictures of the FEI set are left out"):
        fei = si.datasets.load_fei(tmp_path)
    assert fei.person.values.tolist() == ["001", "001", "002", "003", "010"]
    assert si.failures(fei)["source"].tolist() == ["smile", "3b.jpg", "10b.jpg"]


def test_a_wrong_or_ambiguous_folder_is_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="no readable picture"):
        si.datasets.load_fei(tmp_path)
    write(tmp_path / "cropped" / "1a.jpg", 10)
    write(tmp_path / "whole" / "1a.jpg", 20)
    with pytest.raises(ValueError, match="two versions"):
        si.datasets.load_fei(tmp_path)


def test_cmu_skips_other_poses_sizes_and_bad_files(tmp_path):
    for level, name in enumerate(["neutral", "happy", "sad", "angry"]):
        write(tmp_path / f"an2i_straight_{name}_open.pgm", level)
    for other in ["left_sad_open.pgm", "straight_sad_open_2.pgm", "straight_sad_open.bad"]:
        write(tmp_path / f"an2i_{other}", 50, "PPM")
    assert list(contents(si.datasets.load_cmu(tmp_path), "expression").values()) == [0, 1, 2, 3]


@pytest.mark.parametrize("sunglasses", [False, True])
def test_the_real_cmu_set(real_data, sunglasses):
    with pytest.warns(UserWarning, match="2 pictures.*missing"):
        cmu = si.datasets.load_cmu(real_data("cmu_faces"), sunglasses=sunglasses)
    assert cmu.shape == (78, 120, 128)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A loopback server laid out as the owner's repository, its folder, and the paths asked of it."""
    served, asked, sums = tmp_path / "served", [], []
    for name in [
        "data-raw/london_info.csv",
        "inst/neutral_front/001_03.tem",
        "inst/smiling_front/001_08.jpg",
    ]:
        (served / name).parent.mkdir(parents=True)
        (served / name).write_text(name)
        sums.append(f"{name.split('/', 1)[1]} {hashlib.sha256(name.encode()).hexdigest()}\n")
    (tmp_path / "sums.txt").write_text("".join(sums))
    monkeypatch.setattr(downloads, "CHECKSUMS", tmp_path / "sums.txt")
    monkeypatch.setenv("SMILEID_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", served, asked
        server.shutdown()


def test_a_download_lands_where_the_loader_looks_and_is_not_repeated(repository, tmp_path):
    address, _, asked = repository
    for _ in range(2):
        assert si.datasets.download_london(repository=address) == tmp_path / "data" / "london"
    assert len(asked) == 3
    assert (tmp_path / "data/london/london_info.csv").read_text() == "data-raw/london_info.csv"


@pytest.mark.parametrize("spoil", [lambda path: path.write_text("changed"), lambda path: path.unlink()])
def test_a_changed_or_missing_file_is_not_kept_and_the_download_resumes(repository, tmp_path, spoil):
    address, served, asked = repository
    name = "inst/smiling_front/001_08.jpg"
    spoil(served / name)
    with pytest.raises(OSError, match="001_08.jpg.*call again"):
        si.datasets.download_london(tmp_path / "mine", repository=address)
    assert not list((tmp_path / "mine").glob("smiling_front/*"))
    (served / name).write_text(name)
    si.datasets.download_london(tmp_path / "mine", repository=address)
    assert asked[3:] == [f"/{name}"]


def test_the_committed_checksums_are_those_of_the_real_set(real_data):
    sums = dict(line.split() for line in downloads.CHECKSUMS.read_text().splitlines())
    assert len(sums) == 1 + 3 * 102
    assert {name: pooch.file_hash(real_data("london") / name) for name in sums} == sums
