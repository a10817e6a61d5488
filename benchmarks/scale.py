"""``audit run`` on ever more profiles: copies of 5,000 simulated ones under new float ids."""

import shutil
from dataclasses import replace
from datetime import date

import netCDF4
import numpy as np
import tomlkit

from benchmarks.measuring import AUDIT, process, row
from subsurf_audit.simulate import Ocean, Size, launch, write_argo, write_audit_study
from subsurf_contracts.base import Days

DAYS = Days(date(2023, 1, 1), date(2024, 12, 30))
FLOATS = 78


def main(scratch):
    two, five, template = write(scratch)
    for copies in (1, 10, 176):
        profiles = copy_floats(template, scratch / "argo", copies)
        work = f"`audit run`, {profiles:,} profiles of {copies * FLOATS:,} floats"
        row(f"{work}, two daily products", process(AUDIT, "run", two, repeats=1), target="25 s a million")
    row(f"{work}, five products", process(AUDIT, "run", five, repeats=1), target="under 2 GB")


def write(folder):
    """Studies of two and of five products with no floats yet, and the file of floats to copy."""
    two, five = write_audit_study(folder, size=Size(DAYS, floats=1, resolution=0.5)), folder / "five.toml"
    study = tomlkit.loads(two.read_text())
    two.write_text(two.read_text().partition("[products.climatology]")[0])
    write_audit_study(folder / "other", seed=1, size=Size(DAYS, floats=1))
    for name in ("model", "climatology"):
        other = {"role": "comparator", "path": f"other/products/{name}.nc"}
        study["products"][f"other_{name}"] = study["products"][name].unwrap() | other
    five.write_text(tomlkit.dumps(study))
    shutil.rmtree(folder / "argo")
    (folder / "argo").mkdir()
    fleet = launch(Ocean(0), DAYS, FLOATS)
    (template,) = write_argo(folder, replace(fleet, profiles=fleet.profiles.assign(wmo="9000000")))
    return two, five, (template, fleet.profiles["wmo"].factorize()[0])


def copy_floats(template, folder, copies):
    """Fill ``folder`` up to so many copies, and return how many profiles it then has."""
    file, floats = template
    for copy in range(len(list(folder.iterdir())), copies):
        with netCDF4.Dataset(shutil.copy(file, folder / f"{copy}_prof.nc"), "r+") as dataset:
            ids = np.strings.ljust((9_000_000 + copy * FLOATS + floats).astype("S7"), 8)
            dataset["PLATFORM_NUMBER"][:] = ids[:, None].view("S1")
    return copies * len(floats)
