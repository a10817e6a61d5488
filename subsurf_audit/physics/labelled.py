"""Where xarray objects meet the array cores: axis names, units and the attributes of results."""

from collections.abc import Hashable
from typing import Literal

import numpy as np
import xarray as xr

from subsurf_contracts import units
from subsurf_contracts.errors import ContractError, InputError

Axis = Literal["lat", "lon", "depth", "time"]

_SPELLINGS = {"lat": ("lat", "latitude"), "lon": ("lon", "longitude"), "depth": ("depth",), "time": ("time",)}
_POSSIBLE_CELSIUS = (-10, 60)


def coordinate(field: xr.DataArray, axis: Axis) -> xr.DataArray:
    """The coordinate of ``field`` that is named for ``axis``, in any letter case."""
    for name in field.coords:
        if str(name).lower() in _SPELLINGS[axis]:
            return field[name]
    raise InputError(
        f"{_name(field)} has no {axis} coordinate. It has: {', '.join(map(str, field.coords)) or 'none'}. "
        f"Rename the right one, as in .rename(NAME={axis!r})."
    )


def dimension(field: xr.DataArray, axis: Axis) -> Hashable:
    """The dimension along which ``axis`` runs."""
    dims = coordinate(field, axis).dims
    if len(dims) != 1:
        raise InputError(f"The {axis} coordinate of {_name(field)} must have one dimension, and it has {len(dims)}.")
    return dims[0]


def standard(field: xr.DataArray, measure: units.Dimension) -> xr.DataArray:
    """``field`` in °C, m or m/s, converted from its ``units`` attribute, or taken as it is when it has none."""
    if not (stated := field.attrs.get("units")):
        return field
    try:
        units.resolve(measure, stated=stated)
    except units.UnitError as error:
        remedy = "Correct its units attribute."
        raise units.UnitError(f"{_name(field)} has the units {stated!r}, not a unit of {measure}. {remedy}") from error
    converted: xr.DataArray = xr.apply_ufunc(
        units.to_standard, field, kwargs={"spelling": stated, "dimension": measure}, dask="parallelized"
    )
    return converted.drop_attrs(deep=False)


def celsius(temperature: xr.DataArray) -> xr.DataArray:
    """A sea temperature in °C. Values that no sea has are refused, when they are computed."""
    checked: xr.DataArray = xr.apply_ufunc(
        _possible,
        converted := standard(temperature, "temperature"),
        kwargs={"name": _name(temperature)},
        dask="parallelized",
        output_dtypes=[converted.dtype],
    )
    return checked


def metres_down(field: xr.DataArray) -> xr.DataArray:
    """The depth coordinate in metres, positive down, whether it is stored as depth or as height."""
    depth = standard(coordinate(field, "depth").compute(), "length").astype(float)
    return -depth if depth.max() <= 0 else depth


def on_one_grid(*fields: xr.DataArray) -> tuple[xr.DataArray, ...]:
    """``fields`` as they are. xarray alone would join differing grids on the few points that they share."""
    try:
        return xr.align(*fields, join="exact", copy=False)
    except ValueError as error:
        raise InputError(f"{' and '.join(map(_name, fields))} are not on one grid. Regrid one of them.") from error


def described(field: xr.DataArray, name: str, long_name: str, unit: str) -> xr.DataArray:
    """``field`` under its own name and attributes, with none left over from the inputs."""
    return field.drop_attrs(deep=False).rename(name).assign_attrs(long_name=long_name, units=unit)


def _possible(values: np.ndarray, name: str) -> np.ndarray:
    low, high = _POSSIBLE_CELSIUS
    if (impossible := values[(values < low) | (values > high)]).size:
        raise ContractError(
            f"{name} has {impossible.size:,} values that no sea has, such as {impossible[0]:g} °C. "
            "Set its units attribute if it is in kelvin, and mask its fill values."
        )
    return values


def _name(field: xr.DataArray) -> str:
    return repr(field.name) if field.name else "the field"
