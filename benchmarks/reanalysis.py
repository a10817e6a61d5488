"""``audit run`` with a simulated comparator that is stored as GLORYS12 is: a compressed file a day, at 1/12°."""

import sys
from datetime import date

import numpy as np
import tomlkit
import xarray as xr

from benchmarks import cluster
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
    row(work, ours := process(AUDIT, "run", study), "netCDF4, only reading `thetao` and `so`", reading, "1.67×")
    cluster.measure(study, ours)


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
    fine = coarse.drop_dims(list(AXES)).assign_coords({name: (name, AXES[name], coarse[name].attrs) for name in AXES})
    down, north, east = (_linear_weights(coarse[name].values, nodes) for name, nodes in AXES.items())
    for name, field in coarse.data_vars.items():
        water = field.where(field != field.attrs["_FillValue"])
        values = water.fillna(water.mean(["latitude", "longitude"])).values[0]  # land would halve the files
        values = north @ np.tensordot(down, values, 1).astype("f4") @ east.T
        fine[name] = field.dims, (values.astype("i2") + noise)[None], field.attrs
    fine.to_netcdf(path, encoding={name: {"zlib": True, "complevel": 1, "shuffle": True} for name in fine.data_vars})


def _linear_weights(nodes, finer):
    return np.array([np.interp(finer, nodes, each) for each in np.eye(len(nodes))], dtype="f4").T
