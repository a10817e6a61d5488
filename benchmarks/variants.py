"""The loops of model development, as Python calls: one more variant in a notebook, and many products in one run."""

import shutil
from itertools import count

import numpy as np

import subsurf_audit as audit
from benchmarks.measuring import call, real_data, row
from subsurf_audit.simulate import write_audit_study

AS_A_CANDIDATE = {
    "role": "candidate",
    "units": "degC",
    "temperature": "in_situ",
    "fitted_on": ["2000-01-01", "2007-12-31"],
}


def main(scratch):
    if real := real_data("one more variant"):
        row(
            "one more variant as a DataFrame, real atlas study",
            call(variant(scratch / "real", real), 9),
            target="0.3 s",
        )
    study = audit.load_study(write_audit_study(scratch))
    for products in (8, 80):
        work = f"`audit.run` on {products} products, demo"
        row(work, call(many(study, products), 3), target="linear, and under 6 s")


def variant(folder, real):
    """A call that scores a table that no earlier call has seen, beside the study's two atlases."""
    folder.mkdir()
    for name in ("argo", "grids"):
        (folder / name).symlink_to(real / name)
    study = audit.load_study(shutil.copy(real / "atlas.toml", folder))
    atlas = "SELECT wmo, cycle, direction, depth, value FROM rows WHERE product = 'monthly'"
    audit.run(study)
    table, seeds = audit.query(folder / "run", atlas).to_pandas(), count()

    def score():
        noise = np.random.default_rng(next(seeds)).normal(0, 0.1, len(table))
        data = {"data": table.assign(value=table["value"] + noise), "variable": "value"}
        return audit.run(study, products={"variant": AS_A_CANDIDATE | data})

    return score


def many(study, products):
    """A call that scores the study with its climatology under more names."""
    again = study.products["climatology"].model_dump(exclude_defaults=True)
    more = {f"again_{number}": again for number in range(products - len(study.products))}
    return lambda: audit.run(study, products=more)
