"""Vertical derivatives on unequally spaced levels, on xarray objects. Results run from the top down, in metres."""

from collections.abc import Hashable

import gsw
import numpy as np
import xarray as xr

from subsurf_audit.common.arrays import FloatArray
from subsurf_audit.physics import teos
from subsurf_audit.physics.labelled import (
    celsius,
    coordinate,
    described,
    dimension,
    metres_down,
    on_one_grid,
    standard,
)
from subsurf_contracts.errors import InputError
from subsurf_contracts.sources import TemperatureKind


def vertical_gradient(temperature: xr.DataArray) -> xr.DataArray:
    """g_k = (T_k+1 − T_k) / Δd_k in °C/m, at the midpoints between levels. Negative where water cools downward."""
    slopes = _slopes(*_top_down(celsius(temperature)))
    return described(slopes, "vertical_gradient", "temperature gradient with depth", "K m-1")


def vertical_curvature(temperature: xr.DataArray) -> xr.DataArray:
    """2 (g_k − g_k−1) / (Δd_k + Δd_k−1) in °C/m², at the interior levels."""
    column, dim = _top_down(celsius(temperature))
    curvature = _slopes(_slopes(column, dim), dim).assign_coords({dim: column[dim][1:-1]})
    return described(curvature, "vertical_curvature", "temperature curvature with depth", "K m-2")


def implied_displacement(
    temperature: xr.DataArray, background: xr.DataArray, *, min_gradient: float = 0.01
) -> xr.DataArray:
    """ξ = −(T − B) / (∂B/∂d): the metres by which the profile B would have to sink to give T, to first order.

    It is missing where B changes by less than ``min_gradient`` °C/m, since no small shift explains an error there.
    """
    (column, _), (reference, dim) = (_top_down(celsius(field)) for field in (temperature, background))
    column, reference = on_one_grid(column, reference)
    slope = (reference.chunk({dim: -1}) if reference.chunks else reference).differentiate(dim)
    shift = -(column - reference) / slope.where((abs(slope) >= min_gradient) & (slope != 0))
    return described(shift, "implied_displacement", "implied downward displacement", "m")


def buoyancy_frequency_squared(
    temperature: xr.DataArray, salinity: xr.DataArray, *, kind: TemperatureKind
) -> xr.DataArray:
    """TEOS-10's N² in 1/s², at the midpoints between levels, from a temperature of ``kind`` and practical salinity.

    It is missing wherever either level lacks salinity: surface salinity cannot certify a density profile.
    """
    if kind not in ("in_situ", "potential", "conservative"):
        raise InputError(f"{kind!r} is not a kind of temperature. Choose from: in_situ, potential, conservative.")
    (column, dim), (salt, _) = _top_down(celsius(temperature)), _top_down(standard(salinity, "salinity"))
    squared: xr.DataArray = xr.apply_ufunc(
        _n_squared,
        *(field.chunk({dim: -1}) if field.chunks else field for field in on_one_grid(column, salt)),
        coordinate(column, "lat"),
        coordinate(column, "lon"),
        kwargs={"depth": column[dim].values, "kind": kind},
        input_core_dims=[[dim], [dim], [], []],
        output_core_dims=[[dim]],
        exclude_dims={dim},
        dask="parallelized",
        output_dtypes=[float],
        dask_gufunc_kwargs={"output_sizes": {dim: column.sizes[dim] - 1}},
    )
    squared = squared.assign_coords({dim: _midpoints(column[dim])}).transpose(*column.dims, ...)
    return described(squared, "n_squared", "squared buoyancy frequency", "s-2")


def _n_squared(
    t: FloatArray, salinity: FloatArray, lat: FloatArray, lon: FloatArray, *, depth: FloatArray, kind: TemperatureKind
) -> FloatArray:
    lat, lon = np.asarray(lat)[..., None], np.asarray(lon)[..., None]
    pressure = teos.pressure_from_depth(depth, lat)
    in_situ = teos.to_in_situ(t, kind, salinity=salinity, depth=depth, lat=lat, lon=lon)
    absolute = gsw.SA_from_SP(salinity, pressure, lon, lat)
    return np.asarray(gsw.Nsquared(absolute, gsw.CT_from_t(absolute, in_situ, pressure), pressure, lat, axis=-1)[0])


def _top_down(field: xr.DataArray) -> tuple[xr.DataArray, Hashable]:
    dim, depth = dimension(field, "depth"), metres_down(field).values
    if len(depth) < 2 or not (np.diff(np.sort(depth)) > 0).all():
        raise InputError(f"A vertical derivative needs two or more levels, all distinct, and the depths are {depth}.")
    field = field.drop_vars([coordinate(field, "depth").name])
    field = field.assign_coords({dim: (dim, depth, {"units": "m", "positive": "down"})})
    return (field if (np.diff(depth) > 0).all() else field.sortby(dim)), dim


def _midpoints(depth: xr.DataArray) -> xr.Variable:
    return xr.Variable(depth.dims, (depth.values[1:] + depth.values[:-1]) / 2, depth.attrs)


def _slopes(column: xr.DataArray, dim: Hashable) -> xr.DataArray:
    return (column.diff(dim) / column[dim].diff(dim)).assign_coords({dim: _midpoints(column[dim])})
