"""Tables of episodes, from a spreadsheet or a folder tree. See "Data and file formats"."""

import csv
import difflib
import re
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..storage import FilePath
from .folders import VIDEO_SUFFIX, locate_all, recordings_in, visible
from .spreadsheets import read_table

FILES = ["neutral", "apex", "video"]
FRAMES = ["neutral_frame", "apex_frame"]
EYES = ["left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"]
NUMBERS = ["start", "end", "frame_rate", *FRAMES, *EYES]
COLUMNS = {name.replace("_", ""): name for name in ["person", "session", *FILES, *NUMBERS]}
GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is either a decimal or over a thousand

Episodes: TypeAlias = pd.DataFrame | FilePath
Row = dict[str, Any]


def read_manifest(path: FilePath, *, encoding: str = "utf-8") -> pd.DataFrame:
    """Read a CSV or xlsx manifest, or a `person/clip` folder tree, as a table with a row an episode.

    A manifest has the column `person`, and either `neutral` and `apex` (two photos) or `video`. It may add
    `session`, `start` and `end` in seconds, `neutral_frame`, `apex_frame`, `frame_rate`, the neutral
    picture's `left_eye_x`, `left_eye_y`, `right_eye_x` and `right_eye_y`, and columns of your own. Labels
    stay as typed, and paths are relative to the manifest. `encoding` is that of a CSV file without a
    byte-order mark. See the chapter "Your own recordings".

    Examples
    --------
    >>> _ = (folder / "study.csv").write_text("Person;Video;Start\\n007;a.mp4;1,5")
    >>> si.read_manifest(folder / "study.csv")[["person", "start"]]
      person  start
    0    007    1.5
    """
    path = Path(path).expanduser().absolute()
    if path.is_dir():
        people = (folder for folder in visible(path) if folder.is_dir())
        rows = [{"person": folder.name, **row} for folder in people for row in recordings_in(folder)]
        if not rows:
            raise ValueError(f"{path} has no recordings in folders by person, such as p01/first.mp4.")
        return pd.DataFrame(rows)
    if not path.is_file():
        raise FileNotFoundError(f"There is no manifest or folder at {path}.")
    try:
        table = read_table(path, _is_header, encoding)
        if table is None or table.empty:
            raise ValueError(
                "it needs episodes under a header with `person`, and `video` or `neutral` and `apex`."
            )
        return _interpret(table, table.attrs.pop("decimal"), path.parent)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"The manifest {path} cannot be read: {error}") from error


def as_manifest(episodes: Episodes) -> pd.DataFrame:
    """A table, manifest, tree or video with text for labels, floats for numbers, and absolute paths."""
    if not isinstance(episodes, pd.DataFrame):
        is_video = VIDEO_SUFFIX.fullmatch(Path(episodes).suffix)
        episodes = pd.DataFrame({"video": [episodes]}) if is_video else read_manifest(episodes)
    table = episodes.rename(columns=_column_name).reset_index(drop=True).replace("", None)
    if table.empty:
        raise ValueError("The table has no episodes. If it came from find_episodes, no smile was found.")
    if "video" not in table and not {"neutral", "apex"} <= set(table):
        raise ValueError(f"The table needs a column `video`, or `neutral` and `apex`, but has {list(table)}.")
    if "person" in table and (blank := table["person"].isna()).any():
        raise ValueError(f"Row {blank.idxmax()} has no person. read_manifest keeps labels such as NA.")
    for name in table.columns.intersection(list(COLUMNS.values())):
        if name in FILES:
            table[name] = table[name].map(lambda path: str(Path(path).expanduser().absolute()), "ignore")
        else:
            table[name] = (
                pd.to_numeric(table[name]).astype(float) if name in NUMBERS else table[name].astype("string")
            )
    return table


def filled_cells(table: pd.DataFrame) -> list[Row]:
    """What each row says about where its episode is, leaving out its labels and empty cells."""
    rows = table[table.columns.intersection(FILES + NUMBERS)].to_dict("records")
    return [{str(name): value for name, value in row.items() if pd.notna(value)} for row in rows]


def _column_name(heading: object) -> str:
    """The manifest column that a heading such as "Left eye X (px)" means, or else the heading itself."""
    words = re.sub(r"[\W_]+", " ", str(heading).casefold()).strip()
    words = re.sub(r"( ?(time|id|path|file))?( (s|secs?|seconds|px))?$", "", words, count=1)
    return COLUMNS.get(words.replace(" ", ""), str(heading))


def _is_header(row: list[str]) -> bool:
    names = set(map(_column_name, row))
    return "person" in names and ("video" in names or {"neutral", "apex"} <= names)


def _interpret(table: pd.DataFrame, decimal: str, folder: Path) -> pd.DataFrame:
    table = table.rename(columns=_column_name)
    if table.columns.has_duplicates:
        raise ValueError(f"two columns mean {table.columns[table.columns.duplicated()][0]!r}. Rename one.")
    absent = [name for name in COLUMNS.values() if name not in table]
    for name in table.columns.difference(list(COLUMNS.values())):
        if meant := difflib.get_close_matches(name.casefold().split("(")[0].strip(), absent, 1, 0.88):
            raise ValueError(f"if the column {name!r} means {meant[0]!r}, call it so (times in seconds).")
    files, numbers = table.columns.intersection(FILES), table.columns.intersection(NUMBERS)
    for what, columns in [("person", ["person"]), ("file", files)]:
        if (blank := (table[columns] == "").all(axis=1)).any():
            raise ValueError(f"row {blank.idxmax()} names no {what}. Fill it in, or delete the row.")
    clear = (text for text in table[numbers].to_numpy().flat if not GROUPED.fullmatch(text))
    decimals = {mark for text in clear for mark in re.findall(r"([.,])\d+$", text)} or {decimal}
    for name in numbers:
        table[name] = [_number(text, name, row, decimals) for row, text in table[name].items()]
    places = locate_all(set(table[files].to_numpy().flat) - {""}, folder)
    for name in files:
        table[name] = table[name].map(places)
    return table.astype({name: "Int64" for name in FRAMES if name in table}).reset_index(drop=True)


def _number(text: str, name: str, row: object, decimals: set[str]) -> float:
    if text.casefold() in ("", "na", "n/a", "#n/a", "nan", "null", "none", "-"):
        return np.nan
    if GROUPED.fullmatch(text) and (name in FRAMES or text[-4] not in decimals):
        raise ValueError(f"{text!r} as {name} in row {row} is ambiguous. Leave out thousands separators.")
    plain = re.sub(r"(?<=\d)[\s'’](?=\d{3})|,(?=\d{3}\.)|\.(?=\d{3},)", "", text).replace(",", ".")
    if not re.fullmatch(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", plain) or (
        name in FRAMES and float(plain) % 1
    ):
        kind = "a whole number" if name in FRAMES else "a plain number"
        raise ValueError(f"row {row} has {text!r} as {name}. Give {kind} from 0 up; times are in seconds.")
    return float(plain)
