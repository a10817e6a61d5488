"""Turns cells into numbers, under the one decimal mark that a table's cells show."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.formats.tables.cells import tidy
from subsurf_audit.formats.tables.header import Header, HeaderColumn
from subsurf_contracts.errors import InputError

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"


class NumberReader:
    """Parses a table's numeric columns block by block, and remembers the decimal mark."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._mark: str | None = None

    def parse(self, block: dict[HeaderColumn, Any]) -> dict[HeaderColumn, FloatArray]:
        """Each column of Arrow cells as float64, NaN where a cell is missing."""
        if self._mark != ",":
            try:
                return {column: _floats(cells) for column, cells in block.items()}
            except pa.ArrowInvalid:
                pass  # some cell is not a bare number
        text = {column: _without_spacing(tidy(cells)) for column, cells in block.items()}
        self._mark = self._mark or self._decimal_mark(text)
        return {column: self._spelt(column, cells) for column, cells in text.items()}

    def _decimal_mark(self, text: dict[HeaderColumn, Any]) -> str | None:
        for mark in ".,":
            shows = (pc.and_not(pc.match_substring(cells, mark), _grouped(cells, mark)) for cells in text.values())
            if any(pc.any(each).as_py() for each in shows):
                return mark
        for column, cells in text.items():
            if len(unclear := cells.filter(pc.match_substring(cells, ","))):
                # A table that is not separated by commas and has three decimals throughout is read as it looks.
                if self._header.separator != "," and len(unclear) == len(cells.drop_null()):
                    return ","
                raise self._error(column, unclear, "whose comma may mark decimals or thousands")
        return None

    def _spelt(self, column: HeaderColumn, cells: Any) -> FloatArray:
        thousands = "." if self._mark == "," else ","
        bare = pc.if_else(_grouped(cells, thousands), pc.replace_substring(cells, thousands, ""), cells)
        if self._mark == ",":
            bare = pc.replace_substring(bare, ",", ".")
        if len(wrong := cells.filter(pc.invert(pc.match_substring_regex(bare, _NUMBER)))):
            raise self._error(column, wrong, "which is not a number")
        return _floats(bare)

    def _error(self, column: HeaderColumn, cells: Any, problem: str) -> InputError:
        return InputError(
            f"{self._header.path}: the column {column.title!r} holds {cells[0].as_py()[:60]!r}, {problem}. "
            "Write numbers as 1234.5, and leave missing ones empty."
        )


def _floats(cells: Any) -> FloatArray:
    return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def _without_spacing(cells: Any) -> Any:
    joined = pc.replace_substring_regex(cells, "(\\d)[ '’](\\d{3})", r"\1\2")
    return pc.replace_substring(joined, "−", "-")


def _grouped(cells: Any, mark: str) -> Any:
    """Where ``mark`` could be separating thousands."""
    other = "," if mark == "." else "."
    return pc.match_substring_regex(cells, rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{other}]\d*)?$")
