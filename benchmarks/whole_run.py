"""``audit run`` as a whole process, on real floats and two simulated daily products of the full size."""

import sys
from pathlib import Path

import tomlkit
import xarray as xr

from benchmarks.measuring import AUDIT, process, real_data, row
from subsurf_audit.simulate import write_audit_study

NAMES = ("model", "reanalysis")
LAYOUTS = {"a file each": "products/{}.nc", "a compressed file a day": "{}/*.nc"}


def main(scratch):
    if not (real := real_data("`audit run` on real floats")):
        return
    script = Path(__file__).with_name("plain_script.py")
    for layout, study in write(scratch, real).items():
        paths = [LAYOUTS[layout].format(name) for name in NAMES]
        plain = process(
            sys.executable, script, real / "argo/daily", *paths, cwd=scratch, repeats=1 if "*" in paths[0] else 3
        )
        size = sum(each.stat().st_size for path in paths for each in scratch.glob(path)) / 1e9
        work = f"`audit run`, real floats and two daily products, {layout} ({size:.1f} GB)"
        row(work, process(AUDIT, "run", study, repeats=5), "a plain xarray, gsw and scipy script", plain, "5×")


def write(folder, real):
    """A study for each layout."""
    study = tomlkit.loads(write_audit_study(folder, size="full").read_text())
    study["truth"] = {
        "argo": str(real / "argo/daily"),
        "bathymetry": {"path": str(real / "grids/basin/etopo5.nc"), "variable": "ROSE"},
    }
    study["require"] = {"min_coverage": 0.8}  # the simulated coast is not the real one
    del study["products"]["climatology"]
    for name in NAMES:
        (folder / name).mkdir()
        with xr.open_dataset(folder / f"products/{name}.nc", decode_cf=False) as whole:
            compressed = {field: {"zlib": True, "complevel": 1} for field in whole.data_vars}
            for day in range(whole.sizes["time"]):
                whole.isel(time=[day]).to_netcdf(folder / f"{name}/{day:03}.nc", encoding=compressed)
    files = {layout: folder / f"layout-{number}.toml" for number, layout in enumerate(LAYOUTS)}
    for layout, pattern in LAYOUTS.items():
        model, reanalysis = (study["products"][name] for name in NAMES)
        model["path"] = pattern.format("model")
        reanalysis["path"] = reanalysis["salinity"]["path"] = pattern.format("reanalysis")
        files[layout].write_text(tomlkit.dumps(study))
    return files
