"""``prepare`` against xarray's own coarsen, interp and groupby; on a Dask cluster; and its memory on a fine source."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import xarray as xr
from distributed import LocalCluster

from benchmarks.measuring import AUDIT, call, process, row
from subsurf_audit.simulate import bathymetry, write_grid
from subsurf_audit.training import Nodes, open_data, prepare
from subsurf_contracts.loading import load_study

DAYS = pd.date_range("2023-01-01", periods=96)
SOURCES = {  # degrees between cells, stamps a day, units, and the scale and offset of the packing
    "sst": (0.05, 1, "kelvin", 0.01, 300),
    "sea_level": (0.125, 1, "m", 1e-4, 0),
    "wind_u": (0.25, 4, "m s-1", 0.02, 0),
}
_MANY_DAYS = pd.date_range("2023-01-01", periods=512)
_COMPRESSED = {"zlib": True, "complevel": 4, "shuffle": True}


def main(scratch):
    _against_xarray(scratch / "plain", "daily files", {})
    _against_xarray(scratch / "compressed", "compressed daily files", _COMPRESSED)
    _on_a_cluster(scratch / "long")
    for step in (0.01, 0.005):
        _memory(scratch / f"{step}", step)


def _write_study(folder, inputs, days):
    write_grid(folder / "bathymetry.nc", bathymetry())
    (folder / "study.toml").write_text(
        f"""protocol = "north-indian-ocean"
        windows.test = [{days[25].date()}, {days[-1].date()}]
        truth = {{ argo = "argo", bathymetry.path = "bathymetry.nc" }}
        """
        + "".join(f'inputs.{name} = {{ path = "{name}/*.nc", time = "daily" }}\n' for name in inputs)
    )
    return load_study(folder / "study.toml")


def _write_sources(folder, compression, days=DAYS):
    """One packed file a day for each source, as providers deliver them, with land in the north."""
    random = np.random.default_rng(0)
    for name, (step, stamps, units, scale, offset) in SOURCES.items():
        lat, lon = np.arange(4 + step / 2, 31, step), np.arange(44 + step / 2, 106, step)
        land = np.where(lat[:, None] > 20 + 6 * np.sin(lon / 5), np.nan, 0)
        (folder / name).mkdir(parents=True)
        for day in days:
            time = day + pd.to_timedelta(np.arange(stamps) * 24 / stamps, "h")
            smooth = np.sin(lat[:, None] + random.normal(size=(stamps, 1, 1))) * np.cos(lon + random.normal())
            field = xr.DataArray(
                offset + 200 * scale * smooth + land, {"time": time, "lat": lat, "lon": lon}, name=name
            )
            packing = {"dtype": "int16", "scale_factor": scale, "add_offset": offset, "_FillValue": -32768}
            field.assign_attrs(units=units).to_netcdf(
                folder / name / f"{day.date()}.nc", encoding={name: packing | compression}
            )
    return _write_study(folder, SOURCES, days)


def _with_xarray(folder, nodes):
    """It checks nothing, fills no gap and cannot resume."""
    for name, (step, stamps, *_) in SOURCES.items():
        with xr.open_mfdataset(f"{folder}/{name}/*.nc") as dataset:
            field = (
                dataset[name].groupby(dataset["time"].dt.floor("D").rename("day")).mean()
                if stamps > 1
                else dataset[name]
            )
            if (factor := round(nodes.step / step)) > 1:
                field = field.coarsen(lat=factor, lon=factor, boundary="trim").mean()
            field = field.interp(lat=nodes.lat, lon=nodes.lon).astype("float32")
            field.chunk({field.dims[0]: 32}).to_zarr(folder / f"{name}.zarr", mode="w", consolidated=False)


def _anew(study, **options):
    shutil.rmtree(study.file.parent / "training", ignore_errors=True)
    prepare(study, **options)


def _against_xarray(folder, files, compression):
    study = _write_sources(folder, compression)
    work = f"`prepare`: {len(DAYS)} {files} each of 0.05° SST, 0.125° sea level and six-hourly wind"
    theirs = call(lambda: _with_xarray(folder, Nodes.of(study)), 3)
    row(work, call(lambda: _anew(study), 3), "xarray's `coarsen`, `interp` and `groupby`, on Dask", theirs, "5×")
    row("… again, with nothing new", call(lambda: prepare(study), 3))
    fields = open_data(study).on(date(2023, 2, 1)).surface()
    with xr.open_zarr(folder / "sst.zarr", consolidated=False) as other:
        assert abs(other["sst"].sel(time="2023-02-01").load() - 273.15 - fields["sst"][0]).median() < 0.02


def _on_a_cluster(folder):
    """The time leaves out starting the processes, and the memory is the client's alone."""
    study = _write_sources(folder, {}, _MANY_DAYS)
    row(f"`prepare`: {len(_MANY_DAYS)} daily files of each, on threads", threads := call(lambda: _anew(study), 1))
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            timing = call(lambda: _anew(study, scheduler=cluster.scheduler_address), 1)
        row(f"… on a Dask cluster of {workers} process{'es' if workers > 1 else ''}", timing, "threads", threads)


def _memory(folder, step):
    """Every day is a link to one file, dated by its name. They span two stored chunks, so that two threads work."""
    lat, lon, days = np.arange(4, 31, step), np.arange(44, 106, step), pd.date_range("2023-01-01", periods=36)
    (folder / "sst").mkdir(parents=True)
    packed = ("lat", "lon"), np.full((len(lat), len(lon)), 2800, "i2"), {"units": "degC", "scale_factor": 0.01}
    xr.Dataset({"sst": packed}, {"lat": lat, "lon": lon}).to_netcdf(folder / "one.nc")
    for day in days[28:]:
        (folder / f"sst/sst_{day:%Y%m%d}.nc").hardlink_to(folder / "one.nc")
    study = _write_study(folder, ["sst"], days)
    work = f"`audit prepare`: {len(days[28:])} days of {step}° SST"
    row(work, process(AUDIT, "prepare", study.file, repeats=1), target="under 1 GB")
