"""``audit run`` with a simulated comparator that is stored as GLORYS12 is: a compressed file a day, at 1/12°."""

import sys
from datetime import date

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
    coarse = xr.load_dataset(folder / "products/reanalysis.nc", decode_cf=False).drop_encoding()
    noise = np.random.default_rng(0).normal(0, NOISE, [len(nodes) for nodes in AXES.values()]).astype("i2")
    for day in range(coarse.sizes["time"]):
        _write_fine(coarse.isel(time=[day]), folder / f"fine/{day:03}.nc", noise)
    study = tomlkit.loads(file.read_text())
    study["products"]["reanalysis"]["path"] = study["products"]["reanalysis"]["salinity"]["path"] = "fine/*.nc"
    file.write_text(tomlkit.dumps(study))
    return file


def _write_fine(coarse, path, noise):
    for name, field in coarse.data_vars.items():  # land would halve the files
        water = field.where(field != field.attrs["_FillValue"])
        coarse[name] = field.copy(data=water.fillna(water.mean(["latitude", "longitude"])).astype("i2"))
    fine = coarse.sel(AXES, method="nearest")
    fine = fine.assign_coords({name: (name, nodes, coarse[name].attrs) for name, nodes in AXES.items()})
    for field in fine.data_vars.values():
        field.values += noise
    fine.to_netcdf(path, encoding={name: {"zlib": True, "complevel": 1, "shuffle": True} for name in fine.data_vars})
