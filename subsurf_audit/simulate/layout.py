"""Gridded fields as providers lay them out: axes, datasets marked as simulated, and their NetCDF files."""

from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import cftime
import netCDF4
import numpy as np
import xarray as xr

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.simulate.places import in_order
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_manifests.atomic import replacing

SOUTH, NORTH, WEST, EAST = 5, 30, 45, 105
_CELL_DAYS_PER_BLOCK = 30_000
"""Days are made in blocks of about this many columns, which stay in the processor's cache."""


class Axes(NamedTuple):
    """Latitudes and longitudes in degrees."""

    lat: FloatArray
    lon: FloatArray


def axes(step: float, *, centres: bool = False, margin: int = 0) -> Axes:
    """Nodes from the basin's south-west corner that cover it, or the centres of the cells around them."""
    if not 0.05 <= step <= 5:
        raise InputError(f"A grid step of {step} degrees is outside what can be simulated. Give 0.05 to 5.")

    def axis(first: float, last: float) -> FloatArray:
        count = int(np.ceil((last - first) / step - 1e-9)) + 1 + centres
        return np.asarray(first + step * (np.arange(-margin, count + margin) - centres / 2), dtype=float)

    return Axes(axis(SOUTH, NORTH), axis(WEST, EAST))


def marks(title: str, seed: int | None) -> dict[str, str]:
    """The global attributes by which every file says that it is simulated."""
    source = "subsurf-audit simulated ocean" + ("" if seed is None else f", seed {seed}")
    return {"title": f"Simulated {title}", "simulated": "true", "source": source}


def variable(dims: tuple[str, ...], values: Any, name: str, units: str, **encoding: Any) -> xr.Variable:
    """A variable with its CF standard ``name``. ``encoding`` says how it is stored."""
    return xr.Variable(dims, values, {"standard_name": name, "units": units}, encoding)


def packed(scale: float, offset: float = 0, *, dtype: str = "int16", fill: int = -32767) -> dict[str, Any]:
    """The encoding of a variable that is stored as integers."""
    return {"dtype": dtype, "scale_factor": scale, "add_offset": float(offset), "_FillValue": fill}


def horizontal(grid: Axes, lat: str = "lat", lon: str = "lon") -> dict[str, xr.Variable]:
    """The two horizontal coordinates, under a provider's names."""
    return {
        lat: variable((lat,), grid.lat, "latitude", "degrees_north", dtype="float32"),
        lon: variable((lon,), grid.lon, "longitude", "degrees_east", dtype="float32"),
    }


def vertical(depths: Any) -> xr.Variable:
    """The depth coordinate."""
    attrs = {"standard_name": "depth", "units": "m", "positive": "down", "axis": "Z"}
    return xr.Variable("depth", np.asarray(depths, np.float32), attrs)


def stamps(time: Any, units: str, calendar: str = "gregorian") -> xr.Variable:
    """The time coordinate, and how it is counted in the file."""
    encoding = {"units": units, "calendar": calendar, "dtype": "float64"}
    return xr.Variable("time", time, {"standard_name": "time", "axis": "T"}, encoding)


def blocks(days: Days, grid: Axes) -> Iterator[Days]:
    """``days`` in pieces that are quick to make on ``grid``."""
    length = timedelta(max(4, _CELL_DAYS_PER_BLOCK // (grid.lat.size * grid.lon.size)))
    first = in_order(days).first
    while first <= days.last:
        yield Days(first, min(first + length - timedelta(1), days.last))
        first += length


def write_daily(path: Path, make: Callable[[Days], xr.Dataset], days: Days, grid: Axes) -> None:
    """Write ``make(days)`` as one NetCDF file, holding only a few days in memory."""
    write_grid(path, map(make, blocks(days, grid)))


def write_grid(path: Path, parts: xr.Dataset | Iterator[xr.Dataset]) -> None:
    """Write a dataset, or consecutive spans of time of one, as a NetCDF file."""
    with replacing(path) as partial, netCDF4.Dataset(partial, "w", format="NETCDF4_CLASSIC") as file:
        start = 0
        for number, part in enumerate([parts] if isinstance(parts, xr.Dataset) else parts):
            if not number:
                _define(file, part)
            stop = start + part.sizes.get("time", 1)
            for name, field in part.variables.items():
                if "time" in field.dims:
                    file[str(name)][start:stop] = _stored(field)
                elif not number:
                    file[str(name)][:] = _stored(field)
            start = stop


def _define(file: netCDF4.Dataset, dataset: xr.Dataset) -> None:
    file.setncatts({"Conventions": "CF-1.8", **dataset.attrs})
    for dim, size in dataset.sizes.items():
        file.createDimension(str(dim), None if dim == "time" else size)
    for name, field in dataset.variables.items():
        encoding: dict[str, Any] = dict(field.encoding)
        dtype, fill = encoding.pop("dtype", field.dtype), encoding.pop("_FillValue", None)
        if _in_months(encoding):
            del encoding["calendar"]  # the atlas states none, though only a 360-day one makes sense of months
        chunks = (1, *field.shape[1:]) if field.ndim > 1 and field.dims[0] == "time" else None
        dims = tuple(map(str, field.dims))
        created = file.createVariable(str(name), dtype, dims, fill_value=fill, chunksizes=chunks)
        created.setncatts({**field.attrs, **encoding})
        created.set_auto_maskandscale(False)


def _in_months(encoding: Mapping[str, Any]) -> bool:
    return str(encoding.get("units")).startswith("months")


def _stored(field: xr.Variable) -> Any:
    values, encoding = field.values, field.encoding
    if values.dtype.kind == "M":
        return cftime.date2num(values.astype("datetime64[s]").tolist(), encoding["units"], encoding["calendar"])
    if "scale_factor" in encoding:
        values = np.rint((values - encoding["add_offset"]) / encoding["scale_factor"])
    missing = np.isnan(values)
    stored = np.where(missing, 0, values).astype(encoding.get("dtype", values.dtype), copy=False)
    # The fill goes in after the cast, since single precision cannot hold a 32-bit integer's.
    if missing.any():
        stored[missing] = encoding.get("_FillValue", encoding.get("_Fillvalue", np.nan))
    return stored
