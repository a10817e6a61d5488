"""Finds a table's columns and their units, without reading its rows."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, get_args

import pyarrow as pa

from subsurf_audit.formats.tables.aligned import Unpad, as_written, unpadding
from subsurf_audit.formats.tables.cells import MISSING
from subsurf_audit.formats.tables.frames import FrameTable, TableOrigin
from subsurf_audit.formats.tables.lines import SEPARATORS, count_values, holds_data, split
from subsurf_audit.formats.tables.workbooks import Sheet
from subsurf_contracts.errors import InputError
from subsurf_contracts.sources import WORKBOOK_SUFFIXES
from subsurf_contracts.units import Dimension, identify

_PARQUET = (".parquet", ".pq", ".parq")
_HEAD_BYTES = 1 << 18
_HEAD_LINES = 200
_QUANTITIES: tuple[Dimension, ...] = ("temperature", "length", "pressure", "angle")
_NUMERIC = re.compile(r"[-+−]?[.,]?\d")
_MEANT_AS_NUMBER = re.compile(
    r"""[\w.]*[(\[{]+['" ]*[-+]?(\.?\d|nan).*  # tensor(26.6), [26.6]
    |(b?['"])?[<>~=+−-]*\ ?[.,]?\d[\d.,]*(e[-+]?\d+)?([^\d_:/.,-].*)?  # 26.6, 26.6 °C, but no date or id
    |[-+]?inf|masked|\#.*[!?]  # what numpy and spreadsheets write in a number's place
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_BRACKETED = re.compile(r"(.+?)\s*[(\[\uff08](.*)[)\]\uff09]")  # Chinese and Japanese keyboards give wide brackets


class HeaderColumn(NamedTuple):
    """A column: ``Depth (m)`` has the name ``depth`` and the units ``m``."""

    position: int
    title: str
    name: str
    units: str | None


Recognise = Callable[[Sequence[HeaderColumn]], int]
"""Counts the columns that a reader knows by name."""


class Header(NamedTuple):
    """What a table holds."""

    path: TableOrigin
    columns: tuple[HeaderColumn, ...]
    recognise: Recognise
    separator: str | None = None
    """None for Parquet, and for a table in memory."""
    lines: tuple[bytes, ...] = ()
    """The lines above the rows of a text table: any titles, the header and any row of units."""
    words: frozenset[int] = frozenset()
    """The positions of the columns that hold no numbers, bare or wrapped, as far as the first rows show."""
    heads_data: bool = True
    """Whether rows with a cell for each column, and with numbers or dates, follow it."""
    is_alone: bool = False
    """Whether no line at all follows it."""
    row_above: int | None = None
    """The number of a line of data that lies above the header."""
    unpad: Unpad = as_written

    @property
    def file(self) -> Path:
        """Its ``path``, for a reader that takes only files."""
        file = self.path if isinstance(self.path, Path) else self.path.file
        assert file is not None
        return file


def plain(title: str) -> str:
    """``title`` in lower case, with one underscore between its words."""
    return "_".join(re.findall(r"[^\W_]+", title.lower()))


def read_header(path: TableOrigin, recognise: Recognise) -> Header:
    """The table's header. In text, it is the first line and separator that ``recognise`` scores highest."""
    if isinstance(path, FrameTable):
        header = _typed_header(path, path.columns.schema, path.columns.slice(0, _HEAD_LINES), recognise)
        titles = path.columns.column_names
        stated = [str(path.described.get(title, {}).get("units", "")) for title in titles]
        return header._replace(columns=as_columns(titles, stated))
    if isinstance(path, Path) and path.suffix.lower() in WORKBOOK_SUFFIXES:
        path = Sheet(path)
    with reading(path):
        if isinstance(path, Path) and path.suffix.lower() in _PARQUET:
            return _parquet_header(path, recognise)
        with open_text(path) as stream:
            lines = stream.read(_HEAD_BYTES).splitlines(keepends=True)[:_HEAD_LINES]
    if lines and (b"\0" in lines[0] or lines[0].startswith((b"\xff\xfe", b"\xfe\xff"))):
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8, or as Parquet.")
    if not any(line.strip() for line in lines):
        return Header(path, (), recognise, ",")

    def rank(choice: tuple[int, str]) -> tuple[int, bool, int]:
        row, separator = choice
        titles = split(lines[row], separator)
        # A title such as "Depth by float and cycle" is rich in known words, but no line of as many cells follows it.
        following = lines[row + 1 : row + 2]
        unpad = unpadding(following, separator, len(titles))
        fits = any(len(split(unpad(line), separator)) == len(titles) for line in following)
        return recognise(as_columns(titles)) if separator != " " or fits else 0, fits, -row

    choices = [(row, mark) for row, line in enumerate(lines) for mark in SEPARATORS if mark.encode() in line]
    row, separator = max(choices, key=rank, default=(0, ","))
    titles = split(lines[row], separator)
    row = next(at for at, line in enumerate(lines) if split(line, separator) == titles)  # it may be a repeat
    unpad = unpadding(lines[row + 1 :], separator, len(titles))
    below = [(at, cells) for at in range(row + 1, len(lines)) if any(cells := split(unpad(lines[at]), separator))]
    row_above = _row_above(lines[:row], separator, len(titles), recognise)
    units: list[str] = []
    if below and _is_units_row(below[0][1]):
        row, units = below.pop(0)
        _require_one_unit(path, titles, units)
    if below and not any(below[0][1][len(titles) :]) and not any(titles[len(below[0][1]) :]):
        titles = [*titles, *below[0][1][len(titles) :]][: len(below[0][1])]  # a separator ends one line or the other
    sample = [cells for _, cells in below if len(cells) == len(titles)]
    return Header(
        path,
        as_columns(titles, units),
        recognise,
        separator,
        lines=tuple(lines[: row + 1]),
        words=frozenset(at for at, cells in enumerate(zip(*sample, strict=True)) if _holds_words(cells)),
        heads_data=any(map(count_values, sample)),
        is_alone=not below,
        row_above=row_above,
        unpad=unpad,
    )


def open_text(path: TableOrigin) -> pa.NativeFile:
    """The bytes of a text table, unpacked if it is compressed or a sheet of a workbook."""
    return pa.BufferReader(path.text) if isinstance(path, Sheet) else pa.input_stream(path)


@contextmanager
def reading(path: TableOrigin) -> Iterator[None]:
    """Turn a failure to read ``path`` into a message."""
    try:
        yield
    except (OSError, pa.ArrowException, csv.Error) as error:
        remedy = "Save it again as Parquet, or as CSV in UTF-8 with the same cells on every row."
        raise InputError(f"Cannot read the table {path}: {str(error).rstrip('.')[:300]}. {remedy}") from error


def _parquet_header(path: Path, recognise: Recognise) -> Header:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, pre_buffer=False) as file:
        fields = file.schema_arrow
        others = [field.name for field in fields if not _is_numeric(field.type)]
        first = next(file.iter_batches(_HEAD_LINES, columns=others), None) if others else None
    return _typed_header(path, fields, first, recognise)


def _typed_header(path: TableOrigin, fields: pa.Schema, first_rows: pa.Table | None, recognise: Recognise) -> Header:
    others = [field.name for field in fields if not _is_numeric(field.type)]
    # Numbers may be stored as text, or each in a list of its own.
    sample = zip(first_rows.column_names, first_rows.columns, strict=True) if first_rows else ()
    numeric = {
        name
        for name, cells in sample
        if name in others and any(_MEANT_AS_NUMBER.fullmatch(str(each)) for each in cells.to_pylist())
    }
    words = (at for at, name in enumerate(fields.names) if name in others and name not in numeric)
    units = [(field.metadata or {}).get(b"units", b"").decode() for field in fields]
    return Header(path, as_columns(fields.names, units), recognise, words=frozenset(words))


def _row_above(lines: Sequence[bytes], separator: str, width: int, recognise: Recognise) -> int | None:
    """The first of ``lines`` that is as wide as the table and holds data, or that does so below a header of its own."""
    for at, line in enumerate(lines):
        if line.startswith(b"#"):
            continue
        for mark in SEPARATORS:
            cells = split(line, mark)
            if holds_data(line.decode(errors="replace").rstrip("\r\n"), separators=mark):
                headers = (split(each, mark) for each in lines[max(at - 2, 0) : at])  # a row of units may lie between
                if (mark == separator and len(cells) == width and count_values(cells) > cells.count("")) or any(
                    len(titles) == len(cells) and recognise(as_columns(titles)) >= 2 for titles in headers
                ):
                    return at + 1
    return None


def _require_one_unit(path: TableOrigin, titles: Sequence[str], units: Sequence[str]) -> None:
    """A title's brackets and the row of units may both state a column's unit."""
    for titled, below in zip(as_columns(titles), as_columns(titles, units), strict=True):
        first, second = ({identify(each.units, of) for of in get_args(Dimension)} - {None} for each in (titled, below))
        if first and second and first != second and not _NUMERIC.match(titled.units or ""):
            raise InputError(f"{path}: the column {titled.title!r} has the unit {below.units!r} below it. Keep one.")


def as_columns(titles: Sequence[str], units: Sequence[str] = ()) -> tuple[HeaderColumn, ...]:
    """The columns that a line of ``titles`` names, with their ``units`` from the line below or from brackets."""
    columns = []
    for position, title in enumerate(titles):
        name, bracketed = match.groups() if (match := _BRACKETED.fullmatch(title)) else (title, None)
        below = units[position].strip("()[]") if position < len(units) else None
        stated = next((each for each in (below, bracketed) if each and each.lower() not in MISSING), None)
        columns.append(HeaderColumn(position, title, plain(name), stated))
    return tuple(columns)


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def _holds_words(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return bool(filled) and not any(map(_MEANT_AS_NUMBER.fullmatch, filled))


def _is_units_row(cells: Sequence[str]) -> bool:
    numeric = any(_NUMERIC.match(cell) and not identify(cell, "salinity") for cell in cells)
    spellings = [cell.strip("()[]") for cell in cells]
    known = any(identify(spelling, quantity) for spelling in spellings for quantity in _QUANTITIES)
    known |= any(identify(spelling, "salinity") for spelling in spellings if not _NUMERIC.match(spelling))
    return not numeric and (known or all(cell[0] in "([-" for cell in cells if cell))
