"""Finds a table's columns and their units, without reading its rows."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from subsurf_audit.tabular.cells import MISSING
from subsurf_contracts.errors import InputError
from subsurf_contracts.units import Dimension, identify

_PARQUET = (".parquet", ".pq", ".parq")
_SEPARATORS = ",;\t| "
_HEAD_BYTES = 1 << 18
_HEAD_LINES = 200
_QUANTITIES: tuple[Dimension, ...] = ("temperature", "length", "pressure", "angle")
_NUMERIC = re.compile(r"[-+−]?[.,]?\d")
_BRACKETED = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")


class Column(NamedTuple):
    """A column: ``Depth (m)`` has the name ``depth`` and the units ``m``."""

    position: int
    title: str
    name: str
    units: str | None


class Header(NamedTuple):
    """What a table holds. A text table also has a separator, and the byte at which its rows start."""

    path: Path
    columns: tuple[Column, ...]
    separator: str | None = None
    start: int = 0
    words: frozenset[int] = frozenset()
    """The positions of the columns that hold text and no numbers, as far as the first rows show."""


def plain(title: str) -> str:
    """``title`` in lower case, with one underscore between its words."""
    return "_".join(re.findall(r"[^\W_]+", title.lower()))


def read_header(path: Path, recognise: Callable[[Sequence[Column]], int]) -> Header:
    """The table's header. In text, it is the first line and separator that ``recognise`` scores highest."""
    with reading(path):
        if path.suffix.lower() in _PARQUET:
            import pyarrow.parquet as pq

            fields = pq.read_schema(path)
            units = [(field.metadata or {}).get(b"units", b"").decode() for field in fields]
            words = (at for at, kind in enumerate(fields.types) if not _is_numeric(kind))
            return Header(path, _columns(fields.names, units), words=frozenset(words))
        with pa.input_stream(path) as stream:
            lines = stream.read(_HEAD_BYTES).splitlines(keepends=True)[:_HEAD_LINES]
    if lines and (b"\0" in lines[0] or lines[0].startswith((b"\xff\xfe", b"\xfe\xff"))):
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8, or as Parquet.")
    if not any(line.strip() for line in lines):
        return Header(path, (), ",")

    def rank(choice: tuple[int, str]) -> tuple[int, bool, int]:
        row, separator = choice
        titles = _cells(lines[row], separator)
        # A title such as "Depth by float and cycle" is rich in known words, but no line of as many cells follows it.
        fits = row + 1 < len(lines) and len(_cells(lines[row + 1], separator)) == len(titles)
        return recognise(_columns(titles)) if separator != " " or fits else 0, fits, -row

    choices = [(row, mark) for row, line in enumerate(lines) for mark in _SEPARATORS if mark.encode() in line]
    row, separator = max(choices, key=rank, default=(0, ","))
    titles = _cells(lines[row], separator)
    below = [(at, cells) for at in range(row + 1, len(lines)) if any(cells := _cells(lines[at], separator))]
    units = []
    if below and _is_units_row(below[0][1]):
        row, units = below.pop(0)
    if below and not any(below[0][1][len(titles) :]) and not any(titles[len(below[0][1]) :]):
        titles = [*titles, *below[0][1][len(titles) :]][: len(below[0][1])]  # a separator ends one line or the other
    sample = zip(*(cells for _, cells in below if len(cells) == len(titles)), strict=True)
    words = (at for at, cells in enumerate(sample) if _holds_words(cells))
    return Header(path, _columns(titles, units), separator, sum(map(len, lines[: row + 1])), frozenset(words))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read ``path`` into a message."""
    try:
        yield
    except (OSError, pa.ArrowException, csv.Error) as error:
        remedy = "Save it again as Parquet, or as CSV in UTF-8 with the same cells on every row."
        raise InputError(f"Cannot read the table {path}: {str(error).rstrip('.')[:300]}. {remedy}") from error


def _cells(line: bytes, separator: str) -> list[str]:
    text = line.decode("utf-8-sig", errors="replace").removeprefix("# ")  # as numpy.savetxt starts a header
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]


def _columns(titles: Sequence[str], units: Sequence[str] = ()) -> tuple[Column, ...]:
    columns = []
    for position, title in enumerate(titles):
        name, bracketed = match.groups() if (match := _BRACKETED.fullmatch(title)) else (title, None)
        below = units[position].strip("()[]") if position < len(units) else None
        stated = next((each for each in (below, bracketed) if each and each.lower() not in MISSING), None)
        columns.append(Column(position, title, plain(name), stated))
    return tuple(columns)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def _holds_words(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(filled) and not any(map(_NUMERIC.match, filled))


def _is_units_row(cells: Sequence[str]) -> bool:
    numeric = any(_NUMERIC.match(cell) and not identify(cell, "salinity") for cell in cells)
    spellings = [cell.strip("()[]") for cell in cells]
    known = any(identify(spelling, quantity) for spelling in spellings for quantity in _QUANTITIES)
    return not numeric and (known or all(cell[0] in "([-" for cell in cells if cell))
