import csv
import datetime
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smileid as si
from smileid.capture import spreadsheets

CLEAN = """person,session,video,start,end,apex_frame
007,1,clips/a.mp4,1.5,4.25,70
NA,01,clips/b.mp4,12.345,1240.5,
José Müller,2,clips/é.mp4,,3,1200
"""
SEMICOLONS = CLEAN.replace(",", ";").replace(".5", ",5").replace(".25", ",25").replace(".345", ",345")
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def study(tmp_path):
    touch(tmp_path, "clips/a.mp4", "clips/b.mp4", "clips/é.mp4")
    return tmp_path


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def read(folder, text, encoding="utf-8"):
    (folder / "study.csv").write_bytes(text.encode(encoding))
    return si.read_manifest(folder / "study.csv")


def assert_is_the_study(table, folder):
    assert list(table) == HEADER.split(",")
    assert table.person.tolist() == ["007", "NA", "José Müller"]
    assert table.session.tolist() == ["1", "01", "2"]
    assert table.video.tolist() == [str(folder / "clips" / name) for name in ("a.mp4", "b.mp4", "é.mp4")]
    np.testing.assert_array_equal(table[["start", "end"]], [[1.5, 4.25], [12.345, 1240.5], [np.nan, 3]])
    assert table.apex_frame.tolist() == [70, pd.NA, 1200]


SAVED_AS = {
    "clean": CLEAN,
    "a byte-order mark": "\ufeff" + CLEAN.replace("person", '"person"'),
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "thousands points": SEMICOLONS.replace("1240,5", "1.240,5"),
    "thousands commas": CLEAN.replace("1240.5", '"1,240.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "a separator line": "sep=;\n" + SEMICOLONS,
    "a title": "Smiles, by person and video;;;\n;;;\n" + SEMICOLONS,
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",,\n,,,,,,,\n"),
    "headings in words": " Person ID,SESSION,Video file,Start (s),End time,Apex Frame\n" + BODY,
    "a repeated header": CLEAN.replace("NA,", HEADER + "\nNA,"),
    "spaces": CLEAN.replace(",", " , "),
    "pasted text": CLEAN.replace("é M", "é\xa0M").replace("007", "007\u200b"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "backslashes": CLEAN.replace("clips/", ".\\clips\\"),
    "paths in another case": CLEAN.replace("clips/", "Clips\\").replace("mp4", "MP4"),
    "paths on a drive": CLEAN.replace("clips/", "C:\\Users\\me\\Study\\clips\\"),
    "paths on a share": CLEAN.replace("clips/", "\\\\lab\\data\\clips\\"),
    "whole numbers with a point": CLEAN.replace(",70", ",70.0").replace(",,3", ",n/a,3.0"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_table(study, form):
    assert_is_the_study(read(study, SAVED_AS[form]), study)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_tells_the_encoding(study, encoding):
    assert_is_the_study(read(study, "\ufeff" + SEMICOLONS.lstrip("\ufeff"), encoding), study)


def test_another_encoding_is_named_and_never_guessed(study):
    with pytest.raises(ValueError, match='"CSV UTF-8".*"cp1252"'):
        read(study, SEMICOLONS, "cp1252")
    assert_is_the_study(si.read_manifest(study / "study.csv", encoding="cp1252"), study)


LABELS = st.text(st.characters(categories=["Lu", "Ll", "Lo", "Nd", "P", "Sm"]), min_size=1, max_size=8)


@given(st.lists(LABELS.filter(lambda label: unicodedata.is_normalized("NFC", label)), min_size=1, max_size=4))
def test_any_label_stays_as_typed(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["person", "video"], *([label, "a.mp4"] for label in labels)])
    assert si.read_manifest(path).person.tolist() == labels


def test_two_files_on_a_drive_never_become_one(study):
    table = read(study, "person,video\n1,C:\\s\\one\\clips\\a.mp4\n2,C:\\s\\two\\clips\\a.mp4")
    assert table.video.nunique() == 2


def test_a_missing_file_and_a_users_own_column_are_kept(study):
    table = read(study, "person,neutral,apex,Age group\n1,gone.jpg,,020")
    assert (table.neutral[0], table["Age group"][0], pd.isna(table.apex[0])) == (
        str(study / "gone.jpg"),
        "020",
        True,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "header"),
        (HEADER, "needs episodes"),
        (CLEAN.replace("person", "name"), "`person`"),
        (CLEAN.replace("NA,", ","), "row 3 names no person"),
        (CLEAN + "Total,,,,,", "row 5 names no file"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has more cells"),
        (CLEAN.replace("1.5", "1:05"), "row 2 has '1:05' as start"),
        (CLEAN.replace("1.5", "-1"), "row 2 has '-1' as start"),
        (CLEAN.replace(",70", ",70.5"), "whole number"),
        (CLEAN.replace("1240.5", '"1,240"'), "'1,240' as end in row 3 is ambiguous"),
        (SEMICOLONS.replace("1240,5", "1.240"), "'1.240' as end in row 3 is ambiguous"),
        (SEMICOLONS.replace("1200", "1.000"), "'1.000' as apex_frame in row 4 is ambiguous"),
        (CLEAN.replace("session", "sesion"), "'sesion' means 'session'"),
        (CLEAN.replace("start", "start (ms)"), "means 'start'"),
        (CLEAN.replace("session", "Person"), "two columns mean 'person'"),
        (CLEAN.replace("NA,", '"NA,'), "unexpected end"),
    ],
)
def test_what_is_unclear_is_refused_with_its_place(study, text, cause):
    with pytest.raises(ValueError, match=f"study.csv.*{cause}"):
        read(study, text)


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_reads_as_its_author_sees_it(study):
    book = workbook(
        [
            ["A title"],
            [],
            [None, *HEADER.upper().split(",")],
            [None, 7, 1, "clips\\a.mp4", 1.5, "4,25", 70],
            [None, "NA", "01", "clips/b.mp4", 12.345, 1240.5],
            [None, "José Müller", 2.0, "clips/é.mp4", None, 3, 1200.0],
        ]
    )
    book.worksheets[1]["B4"].number_format = "000"
    book.save(study / "study.XLSX")
    assert_is_the_study(si.read_manifest(study / "study.XLSX"), study)


def test_merged_cells_and_dates_label_each_of_their_rows(study):
    book = workbook(
        [["person", "session", "video"], ["a", datetime.date(2026, 3, 1), "a.mp4"], ["b", None, "b.mp4"]]
    )
    book.worksheets[1].merge_cells("B2:B3")
    book.save(study / "study.xlsx")
    assert si.read_manifest(study / "study.xlsx").session.tolist() == ["2026-03-01", "2026-03-01"]


def test_workbooks_that_are_ambiguous_damaged_or_too_large(study, monkeypatch):
    path, rows = study / "study.xlsx", [["person", "video"], ["a", "a.mp4"]]
    workbook(rows, rows).save(path)
    with pytest.raises(ValueError, match="each hold"):
        si.read_manifest(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(ValueError, match="Save it as xlsx"):
        si.read_manifest(path)
    book = workbook(rows)
    book.worksheets[1]["XFD100000"] = "far away"
    book.save(path)
    with pytest.raises(ValueError, match="cells are past the limit"):
        si.read_manifest(path)
    monkeypatch.setattr(spreadsheets, "MAX_BYTES", path.stat().st_size)  # which only the unpacked parts pass
    with pytest.raises(ValueError, match="bytes are past the limit"):
        si.read_manifest(path)


def test_a_folder_tree(tmp_path):
    touch(
        tmp_path,
        "007/a.MOV",
        "007/._a.MOV",
        "007/cover.jpg",
        "007/notes.txt",
        "results/0a1b.nc",
        "read me.txt",
    )
    touch(tmp_path, "007/take/1.png", "007/take/2.png", "NA/may/b.mp4", "NA/june/take/1.jpg", "NA/Thumbs.db")
    touch(
        tmp_path,
        "p3/1 Neutral.HEIC",
        "p3/1 smile.jpg",
        "p3/2 neutral.jpg",
        "p4/smile_1.png",
        "p4/smile_2.png",
    )
    rows = si.read_manifest(tmp_path)[["person", "session", "video", "neutral", "apex"]].fillna("").values
    assert [[cell.removeprefix(f"{tmp_path}/") for cell in row] for row in rows] == [
        ["007", "", "007/a.MOV", "", ""],
        ["007", "", "007/take", "", ""],
        ["NA", "june", "NA/june/take", "", ""],
        ["NA", "may", "NA/may/b.mp4", "", ""],
        ["p3", "", "", "p3/1 Neutral.HEIC", "p3/1 smile.jpg"],
        ["p3", "", "", "p3/2 neutral.jpg", ""],
        ["p4", "", "p4", "", ""],
    ]


def test_a_folder_without_people_or_a_missing_path(study):
    with pytest.raises(ValueError, match="folders by person"):
        si.read_manifest(study / "clips")
    with pytest.raises(FileNotFoundError, match="gone.csv"):
        si.read_manifest(study / "gone.csv")
