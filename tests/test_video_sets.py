from pathlib import Path

import pytest

import smileid as si


def tree(root, *names):
    for name in names:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).touch()
    return root


def test_uva_nemo(tmp_path):
    names = "001_deliberate_smile_1.mp4", "001_spontaneous_smile_1.MP4", "._001_deliberate_smile_2.mp4"
    table = si.datasets.read_uva_nemo(tree(tmp_path, "details.txt", *(f"videos/{name}" for name in names)))
    assert table[["person", "kind", "start"]].values.tolist() == [
        ["001", "deliberate", 0],
        ["001", "spontaneous", 0],
    ]
    assert table.video[0] == str(tmp_path / "videos" / names[0])


def test_crema_d_lists_each_take_once(tmp_path):
    tree(
        tmp_path,
        "a/1001_IEO_HAP_HI.flv",
        "b/1001_IEO_HAP_HI.mp4",
        "a/1002_DFA_SAD_XX.flv",
        "c/1003_IEO_HAP_LO.wav",
    )
    assert si.datasets.read_crema_d(tmp_path)[["person", "level"]].values.tolist() == [["1001", "HI"]]
    assert si.datasets.read_crema_d(tmp_path, None).emotion.tolist() == ["happy", "sad"]
    with pytest.raises(ValueError, match="Choose from"):
        si.datasets.read_crema_d(tmp_path, "HAP")


def test_the_real_crema_d_clips(real_data):
    table = si.datasets.read_crema_d(real_data("crema_d"), None)
    assert (set(table.person), table.emotion.nunique()) == ({"1001"}, 6)


def test_ravdess_takes_one_modality(tmp_path):
    takes = "01-01-03-01-01-01-07", "02-01-03-01-01-01-07", "02-01-03-01-01-02-07", "01-01-04-01-01-01-07"
    table = si.datasets.read_ravdess(tree(tmp_path, *(f"Actor_07/{take}.mp4" for take in takes)))
    assert [Path(path).stem for path in table.video] == [takes[0], takes[2]]
    assert set(table.person) == {"07"}


@pytest.mark.parametrize("name", ["read_uva_nemo", "read_crema_d", "read_ravdess"])
def test_the_wrong_folder_is_refused(tmp_path, name):
    with pytest.raises(FileNotFoundError, match="no video named like"):
        getattr(si.datasets, name)(tree(tmp_path, "holiday.mp4"))
