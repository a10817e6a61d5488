"""Writes simulated profiles as the Argo Global Data Assembly Centres' NetCDF files (format 3.1)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.io import netcdf_file

from subsurf_audit.common.arrays import FloatArray, IntArray
from subsurf_audit.common.progress import track
from subsurf_audit.simulate.floats import Fleet
from subsurf_audit.simulate.layout import marks
from subsurf_contracts.errors import InputError
from subsurf_manifests.atomic import replacing

ArgoFiles = Literal["float", "daily"]
_Variable = tuple[str, tuple[str, ...], NDArray[Any], dict[str, Any]]

_PARAMETERS = {
    "PRES": ("sea_water_pressure", "decibar", 0, 12000),
    "TEMP": ("sea_water_temperature", "degree_Celsius", -2.5, 40),
    "PSAL": ("sea_water_salinity", "psu", 2, 41),
}
_FILL = 99999
_PROFILE, _LEVELS = ("N_PROF",), ("N_PROF", "N_LEVELS")


def write_argo(folder: Path, fleet: Fleet, *, files: ArgoFiles = "float") -> list[Path]:
    """Write ``ID_prof.nc`` for each float, or ``YYYYMMDD_prof.nc`` for each day, replacing files of those names."""
    if files not in ("float", "daily"):
        raise InputError(f'Argo files are by "float" or "daily", not {files!r}.')
    profiles = fleet.profiles
    groups = profiles.groupby(profiles["wmo"] if files == "float" else profiles["time"].dt.strftime("%Y%m%d")).indices
    variables = list(_variables(fleet))
    paths = {folder / f"{name}_prof.nc": np.asarray(rows) for name, rows in groups.items()}
    for path, rows in track(paths.items(), "Writing simulated floats", total=len(paths)):
        _write(path, variables, rows, fleet.seed)
    return list(paths)


def _write(path: Path, variables: list[_Variable], rows: IntArray, seed: int) -> None:
    # scipy writes a classic file in one pass. The netCDF library rewrites the header for every variable it is given.
    with replacing(path) as partial, netcdf_file(partial, "w") as file:
        attrs = {"Conventions": "Argo-3.1 CF-1.6", "user_manual_version": "3.1", "featureType": "trajectoryProfile"}
        for key, value in (marks("Argo float vertical profile", seed) | attrs).items():
            setattr(file, key, value)
        for name, dims, whole, attributes in variables:
            values = whole[rows] if dims[0] == "N_PROF" else whole
            for dim, size in zip(dims, values.shape, strict=True):
                if dim not in file.dimensions:
                    file.createDimension(dim, size)
            created = file.createVariable(name, values.dtype, dims)
            created[:] = values
            for key, value in attributes.items():
                setattr(created, key, value)


def _text(name: str, dims: tuple[str, ...], words: Any, width: int = 0) -> _Variable:
    """Characters padded with blanks. Without a ``width``, each word is one character and has no dimension."""
    if not width:
        return name, dims, np.asarray(words, "S1"), {"_FillValue": " "}
    padded = np.strings.ljust(np.asarray(words, "S"), width)
    characters = np.asarray(padded, f"S{width}")[..., None].copy().view("S1")
    return name, (*dims, "DATE_TIME" if width == 14 else f"STRING{width}"), characters, {"_FillValue": " "}


def _numbers(name: str, dims: tuple[str, ...], values: Any, fill: Any, **attrs: Any) -> _Variable:
    return name, dims, np.where(np.isnan(values), fill, values).astype(fill.dtype), {"_FillValue": fill, **attrs}


def _variables(fleet: Fleet) -> Iterator[_Variable]:
    profiles, count = fleet.profiles, len(fleet.profiles)
    written = profiles["time"].max().strftime("%Y%m%d%H%M%S")
    yield _text("DATA_TYPE", (), "Argo profile", 16)
    yield _text("FORMAT_VERSION", (), "3.1", 4)
    yield _text("HANDBOOK_VERSION", (), "1.2", 4)
    yield _text("REFERENCE_DATE_TIME", (), "19500101000000", 14)
    yield _text("DATE_CREATION", (), written, 14)
    yield _text("DATE_UPDATE", (), written, 14)
    yield _text("PLATFORM_NUMBER", _PROFILE, profiles["wmo"].tolist(), 8)
    yield _text("PROJECT_NAME", _PROFILE, ["SIMULATED"] * count, 64)
    yield _text("STATION_PARAMETERS", (*_PROFILE, "N_PARAM"), [list(_PARAMETERS)] * count, 16)
    yield _numbers("CYCLE_NUMBER", _PROFILE, profiles["cycle"].to_numpy(), np.int32(_FILL))
    yield _text("DIRECTION", _PROFILE, profiles["direction"].tolist())
    yield _text("DATA_MODE", _PROFILE, profiles["mode"].tolist())
    days = (profiles["time"].to_numpy() - np.datetime64("1950-01-01")) / np.timedelta64(1, "D")
    for name in ("JULD", "JULD_LOCATION"):
        yield _numbers(name, _PROFILE, days, np.float64(999999), units="days since 1950-01-01 00:00:00 UTC")
    yield _text("JULD_QC", _PROFILE, ["1"] * count)
    yield _numbers("LATITUDE", _PROFILE, profiles["lat"].to_numpy(), np.float64(_FILL), units="degree_north")
    yield _numbers("LONGITUDE", _PROFILE, profiles["lon"].to_numpy(), np.float64(_FILL), units="degree_east")
    yield _text("POSITION_QC", _PROFILE, profiles["position_flag"].tolist())
    yield _text("VERTICAL_SAMPLING_SCHEME", _PROFILE, ["Primary sampling: discrete []"] * count, 256)
    yield from _level_variables(fleet)


def _level_variables(fleet: Fleet) -> Iterator[_Variable]:
    # Real files list a profile's levels without holes, and pad after the last.
    order = np.argsort(np.isnan(fleet.raw["PRES"]), axis=1, kind="stable")
    real_time, fill = (fleet.profiles["mode"] == "R").to_numpy()[:, None], np.float32(_FILL)
    errors: dict[str, FloatArray | float] = {"PRES": fleet.pressure_error, "TEMP": 0.002, "PSAL": 0.01}
    for name, (standard_name, units, least, most) in _PARAMETERS.items():
        error = np.where(np.isnan(fleet.adjusted[name]), np.nan, errors[name])
        raw, adjusted, flags, error = (
            np.take_along_axis(each, order, axis=1)
            for each in (fleet.raw[name], fleet.adjusted[name], fleet.flags[name], error)
        )
        attrs = {"standard_name": standard_name, "units": units}
        limits = {"valid_min": np.float32(least), "valid_max": np.float32(most)}
        yield _numbers(name, _LEVELS, raw, fill, **attrs, **limits)
        yield _text(f"{name}_QC", _LEVELS, flags)
        yield _numbers(f"{name}_ADJUSTED", _LEVELS, adjusted, fill, **attrs, **limits)
        yield _text(f"{name}_ADJUSTED_QC", _LEVELS, np.where(real_time, b" ", flags))
        yield _numbers(f"{name}_ADJUSTED_ERROR", _LEVELS, error, fill, units=units)
