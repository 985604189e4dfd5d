import bz2
import functools
import hashlib
import http.server
import sys
import threading

import numpy as np
import pytest
from PIL import Image

import smileid as si
from smileid.capture import face_models
from smileid.capture.eyes import find_faces
from smileid.datasets.london import read_landmarks
from smileid.parallel import thread_map


@pytest.fixture(scope="module")
def sitters(real_data, dlib):
    """Photos and the set's own pupils, of people who had no part in choosing the offset."""
    paths = sorted(real_data("london").glob("neutral_front/*.jpg"))[51::5]
    return [(si.read_image(path).values, read_landmarks(path.with_suffix(".tem"))[:2]) for path in paths]


def error(found, truth):
    return np.linalg.norm(np.asarray(found) - truth, axis=-1).max() / np.linalg.norm(truth[1] - truth[0])


def resized(image, side):
    return np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BILINEAR))


def test_pupils_match_the_landmarks_on_any_number_of_threads(sitters):
    found = [si.find_eyes(image) for image, _ in sitters]
    assert found[0].dims == ("eye", "component")
    assert found[0].eye.values.tolist() == ["left", "right"]
    assert np.median([error(eyes, truth) for eyes, (_, truth) in zip(found, sitters, strict=True)]) < 0.025
    np.testing.assert_array_equal(list(thread_map(si.find_eyes, [image for image, _ in sitters], 4)), found)


@pytest.mark.parametrize("side", [96, 300, 4050])
def test_tiny_and_large_pictures(sitters, side):
    image, truth = sitters[0]
    assert error(si.find_eyes(resized(image, side)), (truth + 0.5) * side / 1350 - 0.5) < 0.05


def test_a_dim_tilted_or_tightly_cropped_face(sitters):
    image, truth = sitters[1]
    assert error(si.find_eyes(0.05 * image), truth) < 0.05
    assert error(si.find_eyes(image[450:1050, 430:930]), truth - [430, 450]) < 0.05
    turned = ((truth - 674.5) @ [1, 1j]) * np.exp(-1j * np.radians(20)) + 674.5 * (1 + 1j)
    found = si.find_eyes(np.asarray(Image.fromarray(image).rotate(20)))
    assert error(found, np.c_[turned.real, turned.imag]) < 0.05


def test_a_small_face_is_found_alone_but_ignored_behind_a_large_one(sitters):
    (near, near_eyes), (far, far_eyes) = sitters[:2]
    scene = np.full((1350, 2000), 0.8, np.float32)
    scene[100:550, 1500:1950] = resized(far, 450)
    assert error(si.find_eyes(scene), (far_eyes + 0.5) / 3 + [1499.5, 99.5]) < 0.05
    assert len(find_faces(scene, smallest=0.25)) == 0
    scene[:, :1350] = near
    assert error(si.find_eyes(scene), near_eyes) < 0.05


def test_no_face_or_a_rival_is_an_error_that_names_the_file(sitters, tmp_path):
    pair = np.hstack([resized(sitters[0][0], 400), np.pad(resized(sitters[1][0], 320), 40, "edge")])
    Image.fromarray(pair).save(tmp_path / "pair.tif")
    with pytest.raises(ValueError, match="2 faces of like size in .*pair.tif"):
        si.find_eyes(si.read_image(tmp_path / "pair.tif"))
    for size in (1, 1), (3000, 20), (100, 80):
        Image.new("L", size).save(tmp_path / "wall.png")
        with pytest.raises(ValueError, match="No face was found in .*wall.png"):
            si.find_eyes(tmp_path / "wall.png")


def test_embeddings_agree_with_dlibs_own_pipeline(sitters, dlib):
    faces = np.stack([si.align(image, eyes) for image, eyes in sitters[:3]])
    ours, theirs = si.embed_faces(faces), []
    assert (ours.dims, ours.shape) == (("sample", "feature"), (3, 128))
    for image, _ in sitters[:3]:
        photo = np.dstack(3 * [np.uint8(255 * resized(image, 450))])
        with face_models.dlib_model(None) as detector:
            (box,) = detector(photo)
        with face_models.dlib_model(face_models.LANDMARKS) as predictor:
            shape = predictor(photo, box)
        with face_models.dlib_model(face_models.EMBEDDING) as network:
            theirs.append(np.array(network.compute_face_descriptor(photo, shape)))
    distances = np.linalg.norm(ours.values[:, None] - theirs, axis=-1)
    assert distances.diagonal().max() < 0.2
    assert distances[~np.eye(3, dtype=bool)].min() > 0.5


def test_without_dlib_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "dlib", None)
    with pytest.raises(ImportError, match="pip install dlib"):
        si.find_eyes(np.eye(100))


def test_the_chosen_model_folder_is_the_only_one_searched(dlib, monkeypatch, tmp_path):
    monkeypatch.setenv("SMILEID_MODELS", str(tmp_path))
    with pytest.raises(ImportError, match="download_face_models"):
        si.embed_faces(np.eye(128))
    assert not list(tmp_path.iterdir())


def test_the_checksums_are_those_of_the_installed_models(dlib):
    for name, checksum in face_models.CHECKSUMS.items():
        assert hashlib.sha256(face_models._locate(name).read_bytes()).hexdigest() == checksum


def test_a_download_is_unpacked_and_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(face_models, "CHECKSUMS", {"model.dat": hashlib.sha256(b"weights").hexdigest()})
    monkeypatch.setenv("SMILEID_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            (tmp_path / "model.dat.bz2").write_bytes(bz2.compress(b"other weights"))
            with pytest.raises(ValueError, match="does not match"):
                si.download_face_models(repository=address)
            assert not list((tmp_path / "models").iterdir())
            (tmp_path / "model.dat.bz2").write_bytes(bz2.compress(b"weights"))
            assert (si.download_face_models(repository=address) / "model.dat").read_bytes() == b"weights"
        finally:
            server.shutdown()
