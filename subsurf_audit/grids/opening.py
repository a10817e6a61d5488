"""Opens NetCDF files, Zarr stores, .npz archives and arrays in memory as containers of raw values."""

import base64
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from subsurf_audit.formats.netcdf import NETCDF_LOCK, open_netcdf
from subsurf_audit.grids.containers import Container, Unusable, Variable
from subsurf_audit.grids.npz import read_npz
from subsurf_contracts.errors import InputError
from subsurf_contracts.paths import is_zarr

if TYPE_CHECKING:
    import xarray as xr


_LARGE_VALUES = 1 << 24
_SMALLEST_DIRECT_CHUNK = 1 << 14
"""Bytes. On smaller chunks Python's own time outweighs the faster inflating."""


@contextmanager
def explained(name: object, key: str) -> Iterator[None]:
    """Turn :class:`Unusable` into an error that names the study's key and the file."""
    try:
        yield
    except Unusable as error:
        raise InputError(f"{key}: {name}: {error}.") from error


@contextmanager
def opened(origin: "Path | xr.Dataset", key: str, group: str = "") -> Iterator[Container]:
    """The variables of a file or of one of its NetCDF groups, or those of a dataset in memory."""
    with explained(origin if isinstance(origin, Path) else "in memory", key):
        if not isinstance(origin, Path):
            yield _from_xarray(origin)
        elif group and (origin.suffix.lower() == ".npz" or origin.is_dir()):
            raise Unusable(f"variable names the group {group!r}, as only NetCDF can. Put a Zarr group in the path")
        elif origin.suffix.lower() == ".npz":
            yield read_npz(origin)
        elif origin.is_dir() and is_zarr(origin):
            yield _from_zarr(origin)
        else:
            with NETCDF_LOCK, open_netcdf(origin) as dataset:
                yield _from_group(dataset, group)


def _from_group(root: Any, path: str) -> Container:
    """As CF has it, a group also sees what the groups above it hold, unless it redefines their names or dimensions."""
    line = [root]
    for name in filter(None, path.split("/")):
        if name not in line[-1].groups:
            raise Unusable(f"it has no group {path!r}. Its groups are: {', '.join(_groups_below(root)) or 'none'}")
        line.append(line[-1].groups[name])
    variables: dict[str, Variable] = {}
    for group in line:
        variables = {name: each for name, each in variables.items() if group.dimensions.keys().isdisjoint(each.dims)}
        variables |= {name: _from_netcdf(variable) for name, variable in group.variables.items()}
    return Container(
        variables,
        lambda: {name: value for group in line for name, value in group.__dict__.items()},
        is_netcdf=True,
        groups=tuple(_groups_below(line[-1])),
    )


def _groups_below(parent: Any) -> Iterator[str]:
    for group in parent.groups.values():
        yield group.path.lstrip("/")
        yield from _groups_below(group)


def _from_netcdf(variable: Any) -> Variable:
    chunking, shape = variable.chunking(), variable.shape
    dtype = variable.dtype if isinstance(variable.dtype, np.dtype) else np.dtype(object)
    chunks = tuple(chunking) if isinstance(chunking, list) else None
    found = Variable(variable.dimensions, shape, dtype, variable, lambda: variable.__dict__, chunks)
    if chunking is None or len(shape) < 2 or dtype.kind not in "fiu":  # a classic file has no chunking at all
        return found
    filters, found.is_unfilled = variable.filters(), variable.get_fill_value() is None
    is_plain = not any(filters.values())
    if chunks and is_plain and math.prod(shape) > _LARGE_VALUES:
        variable.set_var_chunk_cache(size=0)  # the library then reads only the box asked for, not whole chunks
    if math.prod(chunks or shape) * dtype.itemsize >= _SMALLEST_DIRECT_CHUNK:
        found.in_hdf5 = "plain" if is_plain else "deflated" if filters["zlib"] else None
    return found


def _from_zarr(path: Path) -> Container:
    import xarray as xr

    try:
        # Consolidated metadata can be stale, and a local store is as quick without it.
        dataset = xr.backends.ZarrBackendEntrypoint().open_dataset(
            path, mask_and_scale=False, decode_times=False, decode_timedelta=False, consolidated=False
        )
    except Exception as error:
        raise Unusable(f"it is not a Zarr group with named dimensions, as xarray writes ({error})") from error
    container = _from_xarray(dataset)
    for name, variable in container.variables.items():
        # Zarr also leaves out a chunk that equals its fill value throughout, as one row of a coordinate may.
        is_field = len(variable.dims) > 2 or (len(variable.dims) == 2 and min(variable.chunks or (2,)) > 1)
        if is_field and variable.dtype.kind in "fiu":
            container.variables[name] = _with_unwritten_missing(variable, path / name)
    return container


def _with_unwritten_missing(variable: Variable, path: Path) -> Variable:
    """Zarr reads an absent chunk as the array's fill value, often 0, which is not the ``_FillValue`` that masks."""
    import zarr

    attrs, fill = dict(variable.get_attrs()), np.nan
    if variable.dtype.kind != "f":
        limits = np.iinfo(variable.dtype)
        fill = attrs.setdefault("_FillValue", limits.min or limits.max)
    array = zarr.open_array(path, mode="r")
    metadata: Any = replace(array.metadata, fill_value=variable.dtype.type(fill))
    return replace(variable, data=zarr.Array(zarr.AsyncArray(metadata, array.store_path)), get_attrs=lambda: attrs)


def _from_xarray(dataset: "xr.Dataset") -> Container:
    variables = {str(name): _xarray_variable(variable) for name, variable in dataset.variables.items()}
    return Container(variables, lambda: dataset.attrs)


def _xarray_variable(variable: "xr.Variable") -> Variable:
    # With decode_coords="all", xarray moves the name of a coordinate's bounds out of its attributes.
    attrs = {name: variable.encoding[name] for name in ("bounds", "climatology") if name in variable.encoding}
    attrs |= variable.attrs
    if isinstance(fill := attrs.get("_FillValue"), str) and variable.dtype.kind == "f" and fill.endswith("="):
        attrs["_FillValue"] = np.frombuffer(base64.b64decode(fill), "<f8")[0]  # how xarray stores it in Zarr 3
    data: Any = variable
    if getattr(variable.dtype, "tz", None):  # as text, which keeps the zone
        data, chunks = np.array([str(moment) for moment in variable.data], dtype=object), variable.shape
    elif variable._in_memory:
        data, chunks = variable.values, variable.shape
    elif variable.chunks:
        chunks = tuple(max(sizes) for sizes in variable.chunks)
    else:
        chunks = tuple(variable.encoding.get("chunks") or variable.encoding.get("chunksizes") or ())
    dtype = variable.dtype if isinstance(variable.dtype, np.dtype) else np.dtype(object)
    dims = tuple(map(str, variable.dims))
    known = chunks if len(chunks) == len(dims) else None
    return Variable(dims, variable.shape, dtype, data, lambda: attrs, known, thread_safe=True)
