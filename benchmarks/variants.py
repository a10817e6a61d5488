"""The loops of model development: one more variant in a notebook, and many products in one run."""

import shutil
from datetime import date
from itertools import count

import numpy as np
import tomlkit
import xarray as xr

import subsurf_audit as audit
from benchmarks.measuring import AUDIT, call, process, real_data, row
from subsurf_audit.simulate import write_audit_study

CANDIDATE = {"role": "candidate", "units": "degC", "temperature": "in_situ", "fitted_on": ["2000-01-01", "2007-12-31"]}


def main(scratch):
    if real := real_data("one more variant"):
        work = "`audit.run` on one more DataFrame, real atlas study"
        row(work, call(variant(scratch / "real", real), 9), target="0.3 s")
    for products, study in write_many(scratch / "many", (8, 80)).items():
        target = "linear, and under 6 s"
        row(f"`audit run` on {products} different products", process(AUDIT, "run", study), target=target)
        row("… again in the same Python process", call(lambda study=study: audit.run(study), 1))


def variant(folder, real):
    """A call that scores a table that no earlier call has seen, beside the study's two atlases."""
    folder.mkdir()
    for name in ("argo", "grids"):
        (folder / name).symlink_to(real / name)
    study = audit.load_study(shutil.copy(real / "atlas.toml", folder))
    audit.run(study)
    atlas = "SELECT wmo, cycle, direction, depth, value FROM rows WHERE product = 'monthly'"
    table, seeds = audit.query(folder / "run", atlas).to_pandas(), count()

    def score():
        noise = np.random.default_rng(next(seeds)).normal(0, 0.1, len(table))
        data = {"data": table.assign(value=table["value"] + noise), "variable": "value"}
        return audit.run(study, products={"variant": CANDIDATE | data})

    return score


def write_many(folder, sizes):
    """For each size, three months of the demo's study, with its climatology under ever larger biases as comparators."""
    study = tomlkit.loads(write_audit_study(folder).read_text())
    study["windows"]["test"] = [date(2024, 1, 1), date(2024, 3, 31)]
    products, files = study["products"], {size: folder / f"{size}.toml" for size in sizes}
    climatology = xr.load_dataset(folder / products["climatology"]["path"], decode_times=False)
    while len(products) < max(sizes):
        name = f"biased_{len(products)}"
        biased = climatology["t_an"].copy(data=climatology["t_an"].values + 0.002 * len(products))
        climatology.assign(t_an=biased).to_netcdf(folder / f"products/{name}.nc")
        products[name] = products["climatology"].unwrap() | {"path": f"products/{name}.nc"}
        if len(products) in files:
            files[len(products)].write_text(tomlkit.dumps(study))
    return files
