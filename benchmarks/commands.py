"""Each everyday command as a process and as a Python call, on the simulated demo and with ten times its floats."""

import numpy as np
import tomlkit
import xarray as xr

import subsurf_audit as audit
from benchmarks.measuring import AUDIT, call, process, row
from subsurf_audit.simulate import SIZES, write_audit_study
from subsurf_contracts.base import with_keys


def main(scratch):
    row("`audit --help`", process(AUDIT, "--help", repeats=7), target="under 0.3 s")
    row("`audit demo`", process(AUDIT, "demo", scratch / "demo"))
    for size, floats in (("demo", 80), ("ten times", 800)):
        study = write_audit_study(scratch / str(floats), seed=7, size=SIZES["demo"]._replace(floats=floats))
        audit.run(study)
        for name, (words, work) in _commands(study).items():
            row(f"`audit {name}`, {size}", process(AUDIT, *words))
            row("… as a Python call", call(work, 3))
        drafted = ["init", *_files(study), "--no-input", "--out", study.with_name("drafted.toml")]
        row(f"`audit init`, {size}", process(AUDIT, *drafted, repeats=1))
        for name, keys in _designs(study):
            other = study.with_name("other.toml")
            other.write_text(tomlkit.dumps(with_keys(tomlkit.loads(study.read_text()).unwrap(), keys)))
            other.with_suffix(".lock").unlink(missing_ok=True)
            row(f"`audit run` on {name}, {size}", process(AUDIT, "run", other, repeats=1))
    row("`audit drill`", process(AUDIT, "drill", repeats=1))


def _files(study):
    return [study.with_name(name) for name in ("argo", "products", "bathymetry.nc")]


def _commands(study):
    """By name, a command's words and the same job as a call. A second ``run`` or ``check`` reuses the first's reads."""
    run, paper, labels = (study.with_name(name) for name in ("run", "paper.md", "labels.parquet"))
    sql = "SELECT depth, avg(error) FROM rows GROUP BY depth"
    paper.write_text(f"{audit.read_results(run).labels.floats} floats<!-- audit: floats -->")
    return {
        "check": (["check", study], lambda: audit.check(study)),
        "run": (["run", study], lambda: audit.run(study)),
        "labels": (["labels", study, "--out", labels], lambda: audit.write_labels(study, labels)),
        "query": (["query", run, sql], lambda: audit.query(run, sql)),
        "stats": (["stats", run, "--by", "month"], lambda: audit.read_results(run).statistics("month")),
        "claims": (["claims", run, paper], lambda: audit.check_claims(run, [paper])),
        **{
            f"report --to {name}": (["report", run, "--to", file], lambda file=file: audit.report(run, file))
            for name in ("junit.xml", "report.html", "profiles.pdf", "scatter.png", "error_map.png")
            for file in [study.with_name(name)]
        },
    }


def _designs(study):
    """The name of each other kind of study, and the keys that make it, with its files written."""
    folder = study.parent
    yield "held-out floats", {"split": {"by": "floats", "test": 0.7}, "products.model.fitted_floats": "fit"}

    salinity = {"role": "comparator", "path": "products/reanalysis.nc", "variable": "so", "time": "daily"}
    yield "salinity", {"quantity": "salinity", "products": None} | {"products.reanalysis": salinity}

    matchups = "SELECT wmo, cycle, direction, depth, value FROM rows WHERE product = 'model'"
    audit.run(study)
    audit.query(folder / "run", matchups).to_pandas().to_csv(folder / "model.csv", index=False)
    table = {"path": "model.csv", "variable": "value", "units": "degC", "time": None}
    yield "a match-up table in CSV", {f"products.model.{key}": value for key, value in table.items()}

    casts = audit.read_labels(study, "test").rename(columns={"wmo": "cruise", "label": "temperature"})
    casts[["cruise", "time", "lat", "lon", "depth", "temperature"]].to_csv(folder / "casts.csv", index=False)
    profiles = {"path": "casts.csv", "resample_by": "cruise", "flags": "none", "units": "degC"}
    yield "other profiles in CSV", {"truth.argo": None, "truth.profiles": profiles}

    model = xr.load_dataset(folder / "products/model.nc")["temperature"].drop_encoding()
    noise = xr.DataArray(np.linspace(-0.5, 0.5, 10, dtype="f4"), coords={"member": np.arange(10)})
    (model + noise).assign_attrs(model.attrs).to_netcdf(folder / "ensemble.nc")
    yield "an ensemble of ten", {"products.model.path": "ensemble.nc", "products.model.variable": None}

    starts = model.rename(time="forecast_reference_time").drop_attrs(deep=False)
    leads = xr.concat([starts.shift(forecast_reference_time=-lead) for lead in range(1, 6)], "lead")
    leads["forecast_reference_time"].attrs = {"standard_name": "forecast_reference_time"}
    leads = leads.assign_coords(lead=("lead", np.arange(1, 6), {"units": "days"})).assign_attrs(model.attrs)
    leads.to_netcdf(folder / "forecast.nc")
    yield "a forecast of five leads", {"products.model.path": "forecast.nc", "products.model.variable": None}
