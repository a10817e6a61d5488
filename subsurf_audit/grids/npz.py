"""NumPy archives, whose arrays have no dimension names and must be matched with their coordinates by length."""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from subsurf_audit.grids.containers import Container, Unusable, Variable
from subsurf_audit.grids.roles import role_of_name

MAX_BYTES = 4 << 30
"""An archive is read whole, so this is the most that it may hold."""


def read_npz(path: Path) -> Container:
    """The arrays of an archive. Those named ``units`` and ``dims`` describe its fields."""
    status = path.stat()
    return _read(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=1)  # a product is opened many times in a row
def _read(path: Path, _state: tuple[int, int, int]) -> Container:
    try:
        with path.open("rb") as file, ZipFile(file) as index, NpzFile(file) as archive:
            if sum(member.file_size for member in index.infolist()) > MAX_BYTES:
                raise Unusable(f"it holds over {MAX_BYTES >> 30} GiB. Split it in time, or save it as NetCDF or Zarr")
            arrays = {name: _array(archive, name) for name in archive}
    except (BadZipFile, OSError, ValueError, EOFError, zlib.error) as error:
        raise Unusable(f"it is not a whole .npz archive ({error}). Write it again with numpy.savez") from error
    words = {name: np.ravel(arrays.pop(name, ())).astype(str).tolist() for name in ("units", "dims")}
    axes = {name: len(each) for name, each in arrays.items() if each.ndim == 1 and role_of_name(name)}
    attrs = {"units": words["units"][0]} if len(words["units"]) == 1 else {}
    variables = {
        name: Variable(
            _dims(name, each.shape, axes, words["dims"]),
            each.shape,
            each.dtype,
            each,
            attrs.copy if each.ndim > 1 else dict,
            thread_safe=True,
        )
        for name, each in arrays.items()
    }
    return Container(variables)


def _array(archive: NpzFile, name: str) -> NDArray[Any]:
    """Pickled objects are never loaded. They matter only if they are an axis, and are otherwise passed over."""
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        if role_of_name(name) or name in ("units", "dims"):
            raise Unusable(
                f"{name!r} holds pickled objects, which are never loaded. "
                "Save it as numbers, text or datetime64, for instance with astype('datetime64[s]')"
            ) from None
        return np.array("")


def _dims(name: str, shape: tuple[int, ...], axes: dict[str, int], declared: list[str]) -> tuple[str, ...]:
    if len(shape) < 2:
        return (name,) * len(shape)
    if tuple(map(axes.get, declared)) == shape:
        return tuple(declared)
    dims: list[str] = []
    for position, length in enumerate(shape):
        names = [axis for axis, size in axes.items() if size == length and axis not in dims]
        if length > 1 and len(set(map(role_of_name, names))) > 1:
            raise Unusable(
                f"{' and '.join(names)} have the same length, {length}, so the order of the axes of {name!r} is "
                "unknown. Save their names beside it, as in dims=['time', 'depth', 'lat', 'lon']"
            )
        dims.append(names[0] if names else f"axis {position}")
    return tuple(dims)
