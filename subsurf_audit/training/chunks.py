"""A Zarr array that is cut along time alone, read and written a chunk at a time.

Zarr describes the array. Its chunks go straight through Blosc, since each call through Zarr's event loop takes longer
than a chunk of a basin's fields does to compress.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numcodecs import Blosc
from numpy.typing import NDArray
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from subsurf_audit.common.links import require_no_link
from subsurf_contracts.errors import InputError

CHUNK_STEPS = 32
_BLOSC = Blosc("lz4", shuffle=Blosc.SHUFFLE)


class BadChunk(InputError):
    """A chunk's file cannot be decoded."""


@dataclass(frozen=True)
class ChunkedArray:
    """A chunk that has no file holds ``fill`` throughout."""

    folder: Path
    sizes: Mapping[str, int]
    """Of each dimension, time first."""
    dtype: str
    fill: float

    @property
    def chunk_shape(self) -> tuple[int, ...]:
        """That of every chunk, the last included."""
        return CHUNK_STEPS, *tuple(self.sizes.values())[1:]

    def description(self, **attrs: str) -> dict[str, bytes]:
        """Its metadata, by path within its group."""
        described = _description(tuple(self.sizes.items()), self.chunk_shape, self.dtype, self.fill, **attrs)
        return {f"{self.folder.name}/zarr.json": described}

    def files(self, steps: slice) -> list[Path]:
        """The files of the chunks that hold ``steps``, whether or not they exist."""
        return [file for file, *_ in self._pieces(steps)]

    def read(self, steps: slice) -> NDArray[Any]:
        """Raises :class:`BadChunk`."""
        values = np.empty((steps.stop - steps.start, *self.chunk_shape[1:]), self.dtype)
        for file, in_chunk, in_values in self._pieces(steps):
            values[in_values] = self._chunk(file)[in_chunk]
        return values

    def write(self, steps: slice, values: NDArray[Any]) -> None:
        """The other steps of their chunks keep their values."""
        for file, in_chunk, in_values in self._pieces(steps):
            chunk = self._chunk(file)
            chunk[in_chunk] = values[in_values]
            if (np.isnan(chunk) if math.isnan(self.fill) else chunk == self.fill).all():
                file.unlink(missing_ok=True)
            else:
                _replace(file, _BLOSC.encode(chunk))

    def _pieces(self, steps: slice) -> Iterator[tuple[Path, slice, slice]]:
        for start in range(steps.start - steps.start % CHUNK_STEPS, steps.stop, CHUNK_STEPS):
            first, end = max(start, steps.start), min(start + CHUNK_STEPS, steps.stop)
            file = self.folder / f"c/{start // CHUNK_STEPS}{'/0' * (len(self.sizes) - 1)}"
            yield file, slice(first - start, end - start), slice(first - steps.start, end - steps.start)

    def _chunk(self, file: Path) -> NDArray[Any]:
        if not file.exists():
            return np.full(self.chunk_shape, self.fill, self.dtype)
        chunk = np.empty(self.chunk_shape, self.dtype)
        try:
            stored = file.read_bytes()
            # Blosc believes the lengths in a chunk's header, and would read past the end of one that is cut.
            if struct.unpack_from("<4xI4xI", stored) != (chunk.nbytes, len(stored)):
                raise ValueError("it has the wrong length")
            _BLOSC.decode(stored, out=chunk)
        except (OSError, RuntimeError, ValueError, struct.error) as error:
            raise BadChunk(f"{file} is damaged ({error}). Run the command again, and it is made anew.") from error
        return chunk


@lru_cache(maxsize=256)
def _description(
    sizes: tuple[tuple[str, int], ...], chunks: tuple[int, ...], dtype: str, fill: float, **attrs: Any
) -> bytes:
    files: dict[str, Any] = {}
    zarr.create_array(
        MemoryStore(files),
        shape=[size for _, size in sizes],
        chunks=chunks,
        dtype=dtype,
        fill_value=fill,
        compressors=BloscCodec(cname="lz4", shuffle="shuffle"),
        dimension_names=[name for name, _ in sizes],
        attributes=attrs,
    )
    return bytes(files["zarr.json"].to_bytes())


def axis_files(name: str, nodes: NDArray[Any], units: str) -> dict[str, bytes]:
    """The files of a coordinate, by path within its group."""
    return _axis_files(name, nodes.tobytes(), nodes.dtype.str, units)


@lru_cache(maxsize=256)
def _axis_files(name: str, nodes: bytes, dtype: str, units: str) -> dict[str, bytes]:
    files: dict[str, Any] = {}
    values = np.frombuffer(nodes, dtype)
    zarr.create_array(MemoryStore(files), data=values, dimension_names=[name], attributes={"units": units})
    return {f"{name}/{path}": file.to_bytes() for path, file in files.items()}


def restore_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Make ``folder`` hold these files. Any other file in it is left as it is."""
    for name, content in files.items():
        if not (file := folder / name).is_file() or file.read_bytes() != content:
            _replace(require_no_link(file, below=folder.parent), content)


def _replace(file: Path, content: bytes) -> None:
    """It does not wait for the disk, as ``replacing`` does: what a power cut spoils here is found and made again."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.partial")
    partial.unlink(missing_ok=True)
    partial.write_bytes(content)
    partial.replace(file)
