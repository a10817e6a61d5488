"""Keeps large arrays that are seldom read on disk, where the system can drop them from memory at any time."""

import mmap
from tempfile import TemporaryFile
from typing import Any, TypeVar, cast
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

Array = TypeVar("Array", bound=NDArray[Any])

_LARGE_BYTES = 1 << 25
_mapped: WeakSet[mmap.mmap] = WeakSet()


def spilled(array: Array) -> Array:
    """A small ``array`` itself, and a large one as a read-only copy in a nameless temporary file."""
    if array.nbytes < _LARGE_BYTES:
        return array
    with TemporaryFile() as file:
        file.write(np.ascontiguousarray(array).data)
        file.flush()
        _mapped.add(content := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return cast(Array, np.frombuffer(content, array.dtype).reshape(array.shape))


def release_spilled() -> None:
    """Give back the memory that reading any of them has taken. They are read from disk again when next needed."""
    for content in list(_mapped) if hasattr(mmap, "MADV_DONTNEED") else ():
        content.madvise(mmap.MADV_DONTNEED)
