"""``audit run`` with a simulated comparator that is stored as GLORYS12 is: a compressed file a day, at 1/12°."""

import shutil
import sys
from datetime import date

import netCDF4
import numpy as np
import tomlkit
import xarray as xr

from benchmarks.measuring import AUDIT, process, row
from subsurf_audit.simulate import Size, write_audit_study
from subsurf_contracts.base import Days

DAYS = Days(date(2024, 1, 1), date(2024, 4, 29))
AXES = {
    "depth": 0.5 + 1100 * np.linspace(0, 1, 36) ** 3,
    "latitude": np.linspace(5, 30, 301),
    "longitude": np.linspace(45, 105, 721),
}
NOISE = 80
"""Steps of the packed integers. It stands for the small scales, without which the files would compress too well."""
HELD_FOR = 10
"""Days. Compressing is slow, so each field is copied under this many dates. A reader gains nothing by that."""
READ_ONLY = """
import glob, netCDF4
for path in sorted(glob.glob("fine/*.nc")):
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        file["thetao"][:], file["so"][:]
"""


def main(scratch):
    study = write(scratch)
    size = sum(file.stat().st_size for file in scratch.glob("fine/*.nc")) / 1e9
    work = f"`audit run`, 120 compressed daily files of 36 × 301 × 721 ({size:.1f} GB)"
    reading = process(sys.executable, "-c", READ_ONLY, cwd=scratch)
    row(work, process(AUDIT, "run", study), "netCDF4, only reading `thetao` and `so`", reading, "1.67×")


def write(folder):
    file = write_audit_study(folder, size=Size(DAYS, floats=96))
    (folder / "fine").mkdir()
    with xr.open_dataset(folder / "products/reanalysis.nc", decode_times=False) as coarse:
        for day, stamp in enumerate(coarse["time"].values):
            path = folder / f"fine/{day:03}.nc"
            if day % HELD_FOR:
                shutil.copy(folder / f"fine/{day - 1:03}.nc", path)
                with netCDF4.Dataset(path, "r+") as copy:
                    copy["time"][0] = stamp
            else:
                _write_fine(coarse.isel(time=[day]).load(), path, np.random.default_rng(day))
    study = tomlkit.loads(file.read_text())
    study["products"]["reanalysis"]["path"] = study["products"]["reanalysis"]["salinity"]["path"] = "fine/*.nc"
    file.write_text(tomlkit.dumps(study))
    return file


def _write_fine(coarse, path, random):
    without_land = coarse.fillna(coarse.mean(["latitude", "longitude"]))  # which would halve the files
    fine, encoding = without_land.sel(AXES, method="nearest").assign_coords(AXES).drop_encoding(), {}
    for name, field in coarse.data_vars.items():
        packing = {key: field.encoding[key] for key in ("dtype", "scale_factor", "add_offset", "_FillValue")}
        fine[name] += random.normal(0, NOISE * packing["scale_factor"], fine[name].shape)
        encoding[name] = packing | {"zlib": True, "complevel": 1, "shuffle": True}
    for name in AXES:
        fine[name].attrs = coarse[name].attrs
    fine.to_netcdf(path, encoding=encoding)
