"""Opens NetCDF files, and refuses those that are cut short."""

import mmap
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import netCDF4

from subsurf_audit.formats.netcdf.classic import MAGIC, ClassicVariable, Contents, TruncatedError, map_classic
from subsurf_contracts.errors import InputError

__all__ = ["NETCDF_LOCK", "ClassicVariable", "Contents", "open_netcdf", "read_netcdf"]

NETCDF_LOCK = threading.RLock()
"""Held around every use of the netCDF library that may meet another thread, since it is not thread-safe."""

_ERROR_PAGES = (b"<!doctype html", b"<html", b"error {")
_DESCRIPTORS = Path("/dev/fd")
_REMEDY = "Download or write it again."


def open_netcdf(path: Path) -> netCDF4.Dataset:
    """Open ``path`` for reading raw values: nothing is masked, scaled or joined into strings."""
    return _dataset(path, _inspect(path)[0])


@contextmanager
def read_netcdf(path: Path) -> Iterator[Contents]:
    """The raw variables of ``path``. For small classic files it takes a fraction of the time of a ``Dataset``."""
    start, contents = _inspect(path)
    if contents is not None:
        yield contents
        return
    with _dataset(path, start) as dataset:
        variables = [
            ClassicVariable(name, each.dimensions, each, partial(getattr, each, "__dict__"))
            for name, each in dataset.variables.items()
        ]
        try:
            yield Contents(variables, partial(getattr, dataset, "__dict__"))
        except RuntimeError as error:
            if not str(error).startswith("NetCDF:"):
                raise
            raise InputError(f"{path} is damaged ({error}). {_REMEDY}") from error


def _inspect(path: Path) -> tuple[bytes, Contents | None]:
    """The file's first bytes and, if it is classic, its contents."""
    try:
        with path.open("rb") as file:
            start = file.read(120)
            if not start.startswith(MAGIC):
                return start, None
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return start, map_classic(content)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except TruncatedError as cut:
        raise InputError(f"{path} is truncated: it has {len(content):,} of {cut.args[0]:,} bytes. {_REMEDY}") from None
    except (struct.error, LookupError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{path} is truncated or damaged within its header. {_REMEDY}") from error


def _is_open_in_a_library(path: Path) -> bool:
    """Whether C code in this process has the file open, as it does for a notebook's dataset.

    HDF5 shares such a handle with whoever opens the file next, along with all that it has cached, even if the file has
    been written over since. Python's own descriptors, such as those of the digests, are never inheritable.
    """
    status = path.stat()
    for descriptor in map(int, os.listdir(_DESCRIPTORS) if _DESCRIPTORS.is_dir() else ()):  # noqa: PTH208
        with suppress(OSError):  # it has just been closed
            if os.get_inheritable(descriptor) and os.path.samestat(os.fstat(descriptor), status):
                return True
    return False


def _dataset(path: Path, start: bytes) -> netCDF4.Dataset:
    try:
        # By name, the library would read each backslash as a slash, and answer from the cache of a handle that is open.
        if "\\" in path.as_posix() or (not start.startswith(MAGIC) and _is_open_in_a_library(path)):
            with path.open("rb") as file:
                dataset = netCDF4.Dataset("mapped", memory=mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        else:
            dataset = netCDF4.Dataset(path)
    except AttributeError as error:
        raise InputError(f"{path} is HDF5 with a part that NetCDF lacks, such as a link. Save it as NetCDF.") from error
    except (OSError, RuntimeError, ValueError) as error:
        if not start:
            raise InputError(f"{path} is empty. {_REMEDY}") from error
        if start.startswith((b"CDF"[: len(start)], b"\x89HDF"[: len(start)])):
            raise InputError(
                f"{path} is truncated or damaged, unless a program is still writing it. {_REMEDY}"
            ) from error
        if start.lstrip().lower().startswith(_ERROR_PAGES):  # what any other file starts with may be private
            raise InputError(f"{path} is not a NetCDF file but an error page: {repr(start)[1:]}. {_REMEDY}") from error
        raise InputError(
            f"{path} is not a NetCDF file. Unpack it if it is an archive; or save a grid with its coordinates as "
            "NetCDF, Zarr or .npz, and a table as CSV or Parquet."
        ) from error
    dataset.set_auto_maskandscale(False)
    dataset.set_auto_chartostring(False)
    return dataset
