"""The table in a CSV or xlsx file, as text, wherever its header stands."""

import codecs
import csv
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
import webencodings

MAX_BYTES = 100_000_000
MAX_CELLS = 5_000_000
# Pasted text brings these along, and two labels that look the same must be the same.
UNSEEN = str.maketrans("\xa0\u202f", "  ", "\0\u200b\u200e\u200f\u202a\u202c\ufeff")

Rows = list[list[str]]
HeaderTest = Callable[[list[str]], bool]


def read_table(path: Path, is_header: HeaderTest, encoding: str) -> pd.DataFrame | None:
    """The filled rows under the header, indexed by their row number, or None if no row is a header.

    `attrs["decimal"]` is the decimal mark that goes with the file's delimiter.
    """
    _require_small(path.stat().st_size, MAX_BYTES, "bytes")
    rows, decimal = (
        _from_workbook(path, is_header) if zipfile.is_zipfile(path) else _from_text(path, is_header, encoding)
    )
    rows = [[unicodedata.normalize("NFC", cell).translate(UNSEEN).strip() for cell in row] for row in rows]
    at = next((at for at, row in enumerate(rows) if is_header(row)), None)
    if at is None:
        return None
    header = rows[at]
    body = {number: row for number, row in enumerate(rows[at:], at + 1) if any(row) and row != header}
    for number, row in body.items():
        if any(row[len(header) :]):
            raise ValueError(
                f"row {number} has more cells than the header. Quote any cell that holds a comma."
            )
    cells = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    table = pd.DataFrame(cells, list(body), header, str).drop(columns="", errors="ignore")
    table.attrs["decimal"] = decimal
    return table


def _require_small(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise ValueError(f"its {amount:,} {unit} are past the limit of {limit:,}. Split or trim it.")


def _from_text(path: Path, is_header: HeaderTest, encoding: str) -> tuple[Rows, str]:
    try:
        unmarked = webencodings.Encoding(encoding, codecs.lookup(encoding))
        text, _ = webencodings.decode(path.read_bytes(), unmarked, "strict")
    except UnicodeError as error:
        raise ValueError(
            'it is neither xlsx nor text in the expected encoding. Save it as xlsx or "CSV UTF-8", or pass '
            'encoding="cp1252" for Excel\'s plain Western CSV.'
        ) from error
    lines = list(io.StringIO(text, newline=""))
    for delimiter in ",;\t|":
        if any(map(is_header, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))):
            # Strict, or a quote left open would swallow the rows after it.
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
            return list(reader), "," if delimiter == ";" else "."
    return [], "."


def _from_workbook(path: Path, is_header: HeaderTest) -> tuple[Rows, str]:
    try:
        with path.open("rb") as file:
            _require_small(sum(part.file_size for part in zipfile.ZipFile(file).filelist), MAX_BYTES, "bytes")
            sheets = openpyxl.load_workbook(file, data_only=True).worksheets
    except (KeyError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError("it is damaged, or not an xlsx workbook. Save it as xlsx or CSV.") from error
    tables = {}
    for sheet in (sheet for sheet in sheets if sheet.sheet_state == "visible"):
        _require_small(sheet.max_row * sheet.max_column, MAX_CELLS, "cells")
        rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
        for merged in sheet.merged_cells.ranges:
            for row, column in merged.left:
                rows[row - 1][column - 1] = rows[merged.min_row - 1][column - 1]
        if any(map(is_header, rows)):
            tables[sheet.title] = rows
    if len(tables) > 1:
        raise ValueError(f"the sheets {list(tables)} each hold such a table. Join them, or hide all but one.")
    return next(iter(tables.values()), []), "."


def _shown(cell: Any) -> str:
    """A cell as its author sees it: 7 in the format 000 is the label 007."""
    if isinstance(cell.value, datetime):
        return str(cell.value).removesuffix(" 00:00:00")
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)
