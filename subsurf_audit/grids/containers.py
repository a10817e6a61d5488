"""One view of every kind of grid file: named variables of raw values."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from subsurf_audit.common.arrays import IntArray

Box = tuple[slice, ...]


class Unusable(Exception):
    """Why a file cannot serve as a grid. Opening it adds which file it is."""


@dataclass
class Variable:
    """Values as stored: nothing is masked, scaled or read until it is asked for."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    data: Any
    get_attrs: Callable[[], Mapping[str, Any]]
    chunks: tuple[int, ...] | None = None
    """The smallest box that can be read without waste. ``None`` when any box can."""
    thread_safe: bool = False
    """Whether other threads may read it while this one has its file open."""
    in_hdf5: Literal["plain", "deflated"] | None = None
    """How it is stored, if it is a NetCDF-4 variable that can be read directly, and in chunks that are not tiny."""
    is_unfilled: bool = False
    """Whether it is a NetCDF-4 variable with filling off, so that whatever was never written reads as any number."""
    reads_points: bool = False
    """Whether :meth:`read_in_one_chunk` can spare it the reading of a box around a few points."""

    @cached_property
    def attrs(self) -> dict[str, Any]:
        """Attributes under lower-case names, since providers misspell even ``_FillValue``."""
        return {name.lower(): value for name, value in self.get_attrs().items()}

    def text(self, name: str) -> str:
        """An attribute as text, empty when absent."""
        return str(self.attrs.get(name, "")).strip()

    def read(self, box: Box = ()) -> NDArray[Any]:
        """The raw values in ``box``; by default, all."""
        with _unless_damaged():
            return np.asarray(self.data[box or ...])

    def read_in_one_chunk(self, indices: Sequence[IntArray | int]) -> NDArray[Any]:
        """The raw values at ``indices``, one for each dimension, if it ``reads_points``."""
        with _unless_damaged():
            return np.asarray(self.data.in_one_chunk(indices))


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except (Unusable, MemoryError):
        raise
    except Exception as error:  # each codec has its own exception for damaged bytes
        if "undefined filter" in str(error):
            raise Unusable("the netCDF library here lacks its compressor. Save it again, with zlib") from error
        raise Unusable(f"its values cannot be read ({error}). It is damaged: get or write it again") from error


@dataclass(frozen=True)
class Container:
    """An open file."""

    variables: dict[str, Variable]
    get_attrs: Callable[[], Mapping[str, Any]] = dict
    is_netcdf: bool = False
    groups: tuple[str, ...] = ()
    """The paths of the groups below it."""
