"""Reads a NetCDF-4 variable without the netCDF library, which is slow to open a file and inflates on one thread.

HDF5 only hands over a compressed chunk's stored bytes. libdeflate inflates them outside the lock, and checks them
against their checksum.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import deflate
import h5py
import numpy as np
from numpy.typing import NDArray

from subsurf_audit.formats.netcdf import NETCDF_LOCK

_SHUFFLE, _DEFLATE = h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE


@dataclass(frozen=True)
class DeflatedValues:
    """An open variable, whose raw values are read by a slice or a position for each dimension."""

    dataset: Any
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    dtype: np.dtype[Any]
    is_shuffled: bool

    def __getitem__(self, box: tuple[slice | int, ...]) -> NDArray[Any]:
        chosen = [range(size)[cut] for size, cut in zip(self.shape, box, strict=True)]
        spans = [each if isinstance(each, range) else range(each, each + 1) for each in chosen]
        values = np.empty([len(span) for span in spans], self.dtype)
        for pieces in itertools.product(*map(_pieces, spans, self.chunks)):
            corner, in_chunk, in_box = zip(*pieces, strict=True)
            self._copy(corner, in_chunk, values[in_box])
        return values.reshape([len(each) for each in chosen if isinstance(each, range)])

    def in_one_chunk(self, indices: Sequence[NDArray[np.int64] | int]) -> NDArray[Any]:
        """The values at ``indices``, which are broadcast and all lie in the same chunk."""
        corner = tuple(int(np.min(at)) // chunk * chunk for at, chunk in zip(indices, self.chunks, strict=True))
        within = tuple(at - start for at, start in zip(indices, corner, strict=True))
        values = np.empty(np.broadcast_shapes(*map(np.shape, indices)), self.dtype)
        self._copy(corner, within, values)
        return values

    def _copy(self, corner: tuple[int, ...], within: tuple[Any, ...], into: NDArray[Any]) -> None:
        with NETCDF_LOCK:
            try:
                skipped_filters, stored = self.dataset.id.read_direct_chunk(corner)
            except (OSError, RuntimeError):  # as for a chunk that was never written
                stored = None
            if stored is None or skipped_filters:
                whole = (slice(start, start + chunk) for start, chunk in zip(corner, self.chunks, strict=True))
                into[...] = self.dataset[tuple(whole)][within]
                return
        width = self.dtype.itemsize
        inflated = deflate.zlib_decompress(stored, math.prod(self.chunks) * width)
        if not self.is_shuffled:
            into[...] = np.frombuffer(inflated, self.dtype).reshape(self.chunks)[within]
            return
        # Shuffling stores the first byte of every value, then the second, and so on. Only those asked for are joined.
        first_to_last = np.frombuffer(inflated, np.uint8).reshape(width, *self.chunks)
        joined = into.view(f"<u{width}")
        joined[...] = first_to_last[-1][within]
        for byte in first_to_last[-2::-1]:
            joined <<= 8
            joined |= byte[within]


@dataclass(frozen=True)
class PlainValues:
    """An open variable that is not compressed."""

    dataset: Any
    chunks: tuple[int, ...] | None
    dtype: np.dtype[Any]

    def __getitem__(self, box: tuple[slice | int, ...]) -> Any:
        with NETCDF_LOCK:
            return self.dataset[box]


@contextmanager
def open_directly(path: Path, name: str, shape: tuple[int, ...]) -> Iterator[DeflatedValues | PlainValues | None]:
    """The variable at ``name``, which the netCDF library gives ``shape``. It is ``None`` where only that can read it.

    That is so with any filter but shuffle and deflate, and where the library pads a variable to an unlimited dimension.
    """
    with _found(path, name) as dataset:
        with NETCDF_LOCK:
            values = _values(dataset, shape)
        yield values


def unwritten_share(path: Path, name: str) -> float:
    """How much of the variable at ``name`` has no place in the file, since it was never written."""
    with _found(path, name) as dataset, NETCDF_LOCK:
        if dataset is None or not dataset.size:
            return 0
        if not dataset.chunks:
            return float(not dataset.id.get_storage_size())
        whole = math.prod(-(-size // chunk) for size, chunk in zip(dataset.shape, dataset.chunks, strict=True))
        return float(1 - dataset.id.get_num_chunks() / whole)


@contextmanager
def _found(path: Path, name: str) -> Iterator[Any]:
    """The HDF5 dataset at ``name``, or ``None``."""
    with ExitStack() as closing:
        with NETCDF_LOCK:  # h5py and netCDF4 may share one copy of HDF5
            try:
                # Under the usual driver HDF5 would share any handle that the user has open, and its stale cache.
                file = h5py.File(path, "r", driver="stdio", rdcc_nbytes=0)
            except OSError:
                dataset = None
            else:
                closing.callback(_close, file)
                dataset = file.get(name)
        yield dataset if isinstance(dataset, h5py.Dataset) else None


def _close(file: Any) -> None:
    with NETCDF_LOCK:
        file.close()


def _values(dataset: Any, shape: tuple[int, ...]) -> DeflatedValues | PlainValues | None:
    if dataset is None or dataset.shape != shape:
        return None
    layout = dataset.id.get_create_plist()
    filters = [layout.get_filter(number)[0] for number in range(layout.get_nfilters())]
    layout.close()
    if not filters:
        return PlainValues(dataset, dataset.chunks, dataset.dtype)
    if filters not in ([_DEFLATE], [_SHUFFLE, _DEFLATE]):
        return None
    return DeflatedValues(dataset, shape, dataset.chunks, dataset.dtype, _SHUFFLE in filters)


def _pieces(span: range, chunk: int) -> Iterator[tuple[int, slice, slice]]:
    """For each chunk that ``span`` meets: where it starts, and what the two share, as a slice of each."""
    for corner in range(span.start - span.start % chunk, span.stop, chunk):
        start, stop = max(span.start, corner), min(span.stop, corner + chunk)
        yield corner, slice(start - corner, stop - corner), slice(start - span.start, stop - span.start)
