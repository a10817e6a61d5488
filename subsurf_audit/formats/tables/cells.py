"""Small operations on the columns of a table."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from subsurf_audit.common.arrays import IntArray
from subsurf_audit.formats.tables.frames import TableOrigin
from subsurf_contracts.errors import InputError
from subsurf_contracts.split import float_id, is_rounded_id

Cells = Any
"""A column: a numpy array, or a pandas categorical of text."""

_PADDING = re.compile(r"^0+(?=[1-9]\d{4,}$)")
MISSING = ["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null", "missing"]


def tidy(cells: Any) -> Any:
    """Arrow cells as trimmed text with plain spaces, null where they spell "missing". ``b'D'`` becomes ``D``."""
    text = pc.replace_substring_regex(cells.cast(pa.string()), r"^\s*b'(.*)'\s*$", r"\1")
    text = pc.utf8_trim(pc.replace_substring_regex(text, "[\u00a0\u202f]", " "), " \t\0\"'")
    return pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)


def texts(cells: Cells) -> NDArray[np.str_]:
    """Text as a numpy array."""
    return np.asarray(cells, dtype=str)


def float_ids(cells: Cells, table: TableOrigin | None = None) -> NDArray[np.str_]:
    """Float ids as the labels spell them. ``table`` is where they were read as text, which can lose digits."""
    codes, distinct = pd.factorize(texts(cells).ravel())
    if rounded := list(filter(is_rounded_id, distinct.tolist())):
        if table is not None:
            raise InputError(
                f"{table}: the float id {rounded[0]!r} has lost its last digits, so floats cannot be told apart. "
                "Write the ids in full, as 2902203."
            )
        distinct = texts([float(each) if each in rounded else each for each in distinct.tolist()])
    ids = texts([_PADDING.sub("", float_id(each)) for each in distinct.tolist()])
    return ids[codes].reshape(np.shape(cells))


def distinct_rows(columns: Sequence[Cells]) -> tuple[IntArray, IntArray]:
    """A number for each row, shared by equal rows and in order of appearance; and each number's first row."""
    keys = [column.codes if isinstance(column, pd.Categorical) else column for column in columns]
    keys = [key.view(f"i{key.itemsize}") if key.dtype.kind in "fM" else key for key in keys]  # NaN equals NaN
    # Equal rows mostly follow one another, so only the first of each run is hashed.
    starts_run = np.zeros(len(keys[0]), dtype=bool)
    starts_run[:1] = True
    for key in keys:
        starts_run[1:] |= key[1:] != key[:-1]
    starts = np.flatnonzero(starts_run)
    number = np.zeros(len(starts), dtype=np.int64)
    for key in keys:
        codes, distinct = pd.factorize(key[starts])
        number = pd.factorize(number * len(distinct) + codes)[0]
    is_new = np.diff(np.maximum.accumulate(number), prepend=-1) > 0
    return np.repeat(number, np.diff(starts, append=len(starts_run))), starts[is_new]
