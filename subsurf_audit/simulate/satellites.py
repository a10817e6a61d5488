"""Simulated observations of the surface, each in its usual provider's layout, with errors and gaps.

Every source has holes on one day a month, and two lack four whole days a year. No gap lasts two days.
"""

import numpy as np
import xarray as xr

from subsurf_audit.common.arrays import IntArray, TimeArray
from subsurf_audit.simulate.layout import axes, horizontal, marks, packed, stamps, variable, vertical
from subsurf_audit.simulate.ocean import Ocean
from subsurf_audit.simulate.places import Field, Places, noons
from subsurf_audit.simulate.products import seabed_on
from subsurf_contracts.base import Days

_NOON = np.timedelta64(12, "h")


def sst(ocean: Ocean, days: Days, resolution: float = 1) -> xr.Dataset:
    """``analysed_sst`` in kelvin, packed, on cells of half ``resolution``, laid out as OSTIA's."""
    time, grid = noons(days), axes(resolution / 2, centres=True, margin=2)
    places = Places.grid(time, *grid)
    kelvin = _observed(ocean, "sst", places, time, ocean.temperature(places, 0, hidden=False) + 273.15, 0.15)
    kelvin = np.where(seabed_on(resolution / 2, centres=True, margin=2) > 0, kelvin[:, 0], np.nan)
    encoding = packed(0.01, 273.15, fill=-32768)
    field = variable(("time", "lat", "lon"), kelvin, "sea_surface_foundation_temperature", "kelvin", **encoding)
    coords = {"time": stamps(time, "seconds since 1981-01-01 00:00:00"), **horizontal(grid)}
    return xr.Dataset({"analysed_sst": field}, coords, marks("sea surface temperature analysis", ocean.seed))


def sss(ocean: Ocean, days: Days, resolution: float = 1) -> xr.Dataset:
    """``sos`` with a depth axis of one level, laid out as the Copernicus multi-observation product's."""
    time, grid = _delivered(days), axes(resolution, centres=True, margin=1)
    places = Places.grid(time, *grid)
    salinity = _observed(ocean, "sss", places, time, ocean.salinity(places, 0, hidden=False), 0.15)
    salinity = np.where(seabed_on(resolution, centres=True, margin=1) > 0, salinity, np.nan)
    dims = ("time", "depth", "lat", "lon")
    field = variable(dims, salinity, "sea_surface_salinity", ".001", _FillValue=np.float32("nan"))
    coords = {"time": stamps(time - _NOON, "hours since 1950-01-01"), "depth": vertical([0]), **horizontal(grid)}
    return xr.Dataset({"sos": field}, coords, marks("sea surface salinity analysis", ocean.seed))


def sea_level(ocean: Ocean, days: Days, resolution: float = 1) -> xr.Dataset:
    """``sla`` in metres, packed, on cells of half ``resolution``, laid out as DUACS's."""
    time, grid = noons(days), axes(resolution / 2, centres=True, margin=2)
    places, dims = Places.grid(time, *grid), ("time", "latitude", "longitude")
    metres = _observed(ocean, "sea level", places, time, ocean.sea_level(places), 0.012)
    metres = np.where(seabed_on(resolution / 2, centres=True, margin=2) > 0, metres[:, 0], np.nan)
    encoding = packed(1e-4, dtype="int32", fill=-2147483647)
    field = variable(dims, metres, "sea_surface_height_above_sea_level", "m", **encoding)
    coords = {"time": stamps(time - _NOON, "days since 1950-01-01 00:00:00"), **horizontal(grid, *dims[1:])}
    return xr.Dataset({"sla": field}, coords, marks("sea level anomaly maps", ocean.seed))


def currents(ocean: Ocean, days: Days, resolution: float = 1) -> xr.Dataset:
    """``u`` and ``v`` laid out as OSCAR's: longitude first, coordinates that are not indexes, a Julian calendar."""
    time, grid = _delivered(days), axes(resolution, margin=1)
    places, water = Places.grid(time, *grid), seabed_on(resolution, margin=1) > 0
    fields = {}
    for name, direction, true in zip("uv", ("eastward", "northward"), ocean.current(places), strict=True):
        speed = np.where(water, _observed(ocean, f"current {name}", places, time, true, 0.05)[:, 0], np.nan)
        encoding = {"_FillValue": np.float32(-999), "coordinates": "lon lat"}
        dims, standard_name = ("time", "longitude", "latitude"), f"{direction}_sea_water_velocity"
        fields[name] = variable(dims, speed.swapaxes(1, 2), standard_name, "m s-1", **encoding)
    named = horizontal(grid, "latitude", "longitude")
    coords = {"lat": named["latitude"], "lon": named["longitude"]}
    coords["time"] = stamps(time - _NOON, "days since 1990-1-1", "julian")
    return xr.Dataset(fields, coords, marks("ocean surface currents", ocean.seed))


def winds(ocean: Ocean, days: Days, resolution: float = 1) -> xr.Dataset:
    """Six-hourly ``uwnd`` and ``vwnd``, over land too, laid out as CCMP's with its misspelt ``_Fillvalue``."""
    time = (noons(days)[:, None] + np.arange(-12, 12, 6).astype("timedelta64[h]")).ravel()
    grid = axes(resolution, centres=True, margin=1)
    places, dims = Places.grid(time, *grid), ("time", "latitude", "longitude")
    fields = {}
    for name, direction, true in zip(("uwnd", "vwnd"), ("eastward", "northward"), ocean.wind(places), strict=True):
        speed = _observed(ocean, f"wind {name}", places, time, true, 0.7)[:, 0]
        fields[name] = variable(dims, speed, f"{direction}_wind", "m s-1", _Fillvalue=np.float32(-9999))
    coords = {"time": stamps(time, "hours since 1987-01-01 00:00:00", "standard"), **horizontal(grid, *dims[1:])}
    return xr.Dataset(fields, coords, marks("ocean surface winds", ocean.seed))


SATELLITES = {make.__name__: make for make in (sst, sss, sea_level, currents, winds)}


def _observed(ocean: Ocean, name: str, places: Places, time: TimeArray, true: Field, error: float) -> Field:
    """``true`` with an analysis error that is smooth over a few cells and days, and on some days with holes."""
    seen = true + error * ocean.noise(f"{name} error", places, km=(80, 1000), days=(1, 20))
    if (rows := np.flatnonzero(_day_of_month(time) == 7)).size:
        # The two components of a vector share their first word, and so their holes.
        holes = ocean.noise(f"{name.split()[0]} holes", places.take(rows), km=(600, 2500), days=(5, 50)) > 1.5
        seen[rows] = np.where(holes, np.nan, seen[rows])
    return seen


def _delivered(days: Days) -> TimeArray:
    """Noon on each day but the 19th of every third month."""
    time = noons(days)
    return np.asarray(time[(_day_of_month(time) != 19) | (time.astype("datetime64[M]").astype(int) % 3 != 1)])


def _day_of_month(time: TimeArray) -> IntArray:
    return np.asarray((time - time.astype("datetime64[M]")) // np.timedelta64(1, "D") + 1)
