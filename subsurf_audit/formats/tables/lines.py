"""What a line of a text table is, judged from its text: data or prose, whole or cut, its quotes closed or open."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

SEPARATORS = ",;\t| "

_VALUE = re.compile(r"[-+−]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?")
_FEWEST_VALUES = 3
"""A row that can be used has at least an id, a cycle or date, and a temperature."""
_RARE = 0.05
_FEWEST_TO_COMPARE = 3


class Quoted(NamedTuple):
    """A quoted cell that runs past the end of its line."""

    start: int
    text: str
    closed: bool


def split(line: bytes | str, separator: str) -> list[str]:
    """The trimmed cells of one line, without the ``#`` with which ``numpy.savetxt`` starts a header."""
    text = line if isinstance(line, str) else line.decode(errors="replace")
    text = text.removeprefix("\ufeff").removeprefix("# ")
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])]


def count_values(cells: Sequence[str]) -> int:
    """How many of ``cells`` are a number or a date and nothing else."""
    return sum(bool(_VALUE.fullmatch(cell.strip(" \"'#"))) for cell in cells)


def holds_data(text: str, *, separators: str = SEPARATORS, fewest_cells: int = 0) -> bool:
    """Whether one of ``separators`` splits ``text`` into enough numbers and dates for a row of a table."""
    for separator in separators:
        cells = re.split(f"[{separator}\r\n]", text)
        if separator == " ":  # a sentence has spaces too, and more words than numbers
            cells = list(filter(None, cells))
        needed = max(_FEWEST_VALUES, len(cells) / 2 if separator == " " else 0)
        if len(cells) >= fewest_cells and count_values(cells) >= needed:
            return True
    return False


def quoted_across_lines(rows: bytes, separator: str) -> Iterator[Quoted]:
    """Each cell of ``rows`` whose quote is not closed on the line that opens it. Only a cell's first byte opens one."""
    ends = f"{separator}\r\n"
    bare = f'[^"{ends}][^{ends}]*'
    cell = f'(?:"(?:[^"\r\n]|"")*")?(?:{bare})?'
    # Arrow's matcher clears a file that quotes every cell many times faster than a loop over its cells would.
    if b'"' not in rows or pc.match_substring_regex(pa.scalar(rows), rf"\A(?:{cell}[{ends}])*{cell}\z").as_py():
        return
    for match in re.finditer(f'"(?<![^{ends}]")((?:[^"]++|"")*+)("?)'.encode(), rows):
        if not match[2] or b"\n" in match[1] or b"\r" in match[1]:
            yield Quoted(match.start(), match[1].decode(errors="replace"), bool(match[2]))


def starts_like(text: str, cells: Sequence[str]) -> bool:
    """Whether ``text`` could be one of ``cells``, or the start of one, with other digits."""
    return any(_form(cell).startswith(_form(text)) for cell in cells)


def looks_cut(last: str, above: Sequence[str]) -> bool:
    """Whether a file's ``last`` cell, which no line break follows, is only the start of a cell like those ``above``.

    A file that was typed by hand ends without a line break too, so only the cell's form can tell: ``28.4`` is cut below
    ``28.4137`` and ``9.0215``, and whole in a column where at least one cell in twenty stops as early.
    """
    form, *forms = map(_form, (last, *above))
    longer = [len(each) - len(form) for each in forms if each.startswith(form) and each != form]
    alike = forms.count(form)
    if not alike and len(longer) >= _FEWEST_TO_COMPARE and (min(longer) > 1 or not form[-1:].isalnum()):
        return True
    return alike + 1 < _RARE * (alike + len(longer) + 1)


def _form(cell: str) -> str:
    return re.sub(r"\d", "9", cell.strip(" \t\0"))
