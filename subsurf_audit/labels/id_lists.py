"""Reads the ids of floats from a study's list, or from a file as people save one."""

import csv
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from subsurf_audit.common.wording import listed
from subsurf_contracts.errors import InputError
from subsurf_contracts.paths import find
from subsurf_contracts.protocol import Truth
from subsurf_contracts.split import float_id
from subsurf_contracts.study import Study

MAX_LIST_BYTES = 1 << 22

_COMMENT = re.compile(r"#(?!N/A\b|[A-Z/0]+[!?])")
"""A spreadsheet's ``#N/A`` or ``#REF!`` is a lost id, and no comment."""
_ID_HEADER = re.compile(r"(wmo|float|platform)[ _]?(float)?[ _]?(ids?|numbers?|code|s)?|ids?", re.IGNORECASE)
_SPLIT_HEADER = re.compile(r"(^|[ _])(split|(sub)?set|fold|window|partition|test|train|held.?out)", re.IGNORECASE)
_WINDOWS = {
    "fit": "fit",
    "train": "fit",
    "training": "fit",
    "stop": "stop",
    "val": "stop",
    "valid": "stop",
    "validation": "stop",
    "blend": "blend",
    "test": "test",
    "testing": "test",
}


def read_ids(study: Study, declared: str | Iterable[str], *, key: str, windows: Collection[str]) -> frozenset[str]:
    """The ids that the study's ``key`` gives. Of a file that assigns each to a window, those of ``windows``."""
    if not isinstance(declared, str):
        return frozenset(_checked(declared, key, study.truth))
    files = find(study, [declared], key=key)
    return frozenset(wmo for file in files for wmo in _ids_in(file, f"{key}: {file}", study.truth, windows))


def _ids_in(file: Path, where: str, truth: Truth, windows: Collection[str]) -> list[str]:
    """Ids between any separators or, under a header such as ``wmo``, in that column. ``#`` starts a comment."""
    if file.stat().st_size > MAX_LIST_BYTES:
        raise InputError(f"{where} is too large for a list of ids: the limit is {MAX_LIST_BYTES:,} bytes.")
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{where} is not UTF-8 text. Save the ids as plain text or CSV, in UTF-8.") from error
    lines = [re.sub(r"[;\t]", ",", line) for line in text.splitlines() if not _COMMENT.match(line.lstrip())]
    # In a table a comment ends with its cell, so that a title such as "WMO #" hides none of the columns after it.
    rows = [[_without_comment(cell) for cell in row] for row in _rows(lines)]
    for number, row in enumerate(rows):
        if (column := _id_column(row, truth)) is not None:
            body = [each + [""] * len(row) for each in rows[number + 1 :]]
            cells = [each[column] for each in _of_windows(row, body, windows, where)]
            break
    else:
        rows = _rows(map(_without_comment, lines))
        rows = rows[1:] if rows[:1] == [["0"]] else rows  # the header that pandas gives a Series without a name
        # The name of a cruise may hold a space, and that of a float cannot.
        words = (word for row in rows for cell in row for word in ([cell] if truth.profiles else cell.split()))
        cells = [word.strip("[]'\"") for word in words]
    if not (ids := [float_id(cell) for cell in cells if cell]):
        raise InputError(f"{where} lists no {truth.noun} for {' or '.join(windows)}.")
    return _checked(ids, where, truth)


def _without_comment(text: str) -> str:
    return _COMMENT.split(text)[0].strip()


def _rows(lines: Iterable[str]) -> list[list[str]]:
    """The cells of each line that has any. Lines are parsed apart, so a stray quote hides none."""
    rows = ([cell.strip() for cell in next(csv.reader([line], skipinitialspace=True), [])] for line in lines)
    return [row for row in rows if any(row)]


def _id_column(row: list[str], truth: Truth) -> int | None:
    """Where the ids are, if ``row`` is a header. A bare ``id`` may number the rows, so it comes last."""
    if not truth.profiles and any(truth.can_be_id(float_id(word)) for word in row[0].split()):
        return None  # a float's own line, whose comment may say anything
    own = {truth.noun, *(table.resample_by.lower() for table in truth.profiles)}
    columns = [index for index, cell in enumerate(row) if _ID_HEADER.fullmatch(cell) or cell.lower() in own]
    return min(columns, key=lambda index: row[index].lower().startswith("id"), default=None)


def _of_windows(header: list[str], rows: list[list[str]], windows: Collection[str], where: str) -> list[list[str]]:
    """A column that says which side each float is on is believed. To pass it over would put all on one side."""
    for index, title in enumerate(header):
        words = {row[index].lower() for row in rows}
        if words and words <= _WINDOWS.keys():
            return [row for row in rows if _WINDOWS[row[index].lower()] in windows]
        if words == {""} and _SPLIT_HEADER.search(title):
            raise InputError(
                f"{where} has an empty column {title!r}. Write fit, stop, blend or test in it, or remove it."
            )
        if len(words) > 1 and (_SPLIT_HEADER.search(title) or words & _WINDOWS.keys()):
            raise InputError(
                f"{where} has a column {title!r} that seems to divide the floats, as {listed(sorted(words), most=5)}. "
                "Write fit, stop, blend or test in it, or keep only the floats that are meant."
            )
    return rows


def _checked(ids: Iterable[str], where: str, truth: Truth) -> list[str]:
    """An id that is mistyped would match no float, and so leave a held-out float in the fit."""
    if wrong := [wmo for wmo in ids if not truth.can_be_id(wmo)]:
        raise InputError(
            f"{where} has {listed(map(repr, wrong), most=3)} where a float's WMO id belongs, such as 2902203. Give the "
            "ids alone, or in a column headed wmo."
        )
    return list(ids)
