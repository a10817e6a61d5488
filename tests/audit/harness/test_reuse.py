"""Files are read once in a process, and again after any change that could shape them. The data is simulated."""

import os
import shutil

import netCDF4
import pytest
import xarray as xr

from subsurf_audit import load_study, run
from subsurf_audit.harness import audit as gathering

QUICK = {"statistics.resamples": 200, "products.reanalysis": None}


@pytest.fixture
def reads(monkeypatch):
    windows, build = [], gathering.build_labels
    monkeypatch.setattr(gathering, "build_labels", lambda *given, **keys: windows.append(1) or build(*given, **keys))
    return windows


def test_other_products_reuse_the_labels_and_get_the_same_scores(small, reads):
    study = load_study(small.set(QUICK))
    first = run(study)
    again = run(study.replace({"products.model.group": "mine", "statistics.seed": 1}))
    assert (len(reads), again.scores["model"].rmse, again.hazards["d20"].products) == (
        1,
        first.scores["model"].rmse,
        first.hazards["d20"].products,
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"truth.flags": [1]},
        {"windows.test": ["2024-01-02", "2024-01-30"]},
        {"truth.exclude": {"9900001": "a test"}},
        {"hazards.isothermal_rule": "incois"},
        {"split": {"by": "floats", "test": 0.5}},
    ],
)
def test_a_changed_rule_reads_the_floats_again(small, reads, keys):
    study = load_study(small.set(QUICK))
    run(study), run(study.replace(keys))
    assert len(reads) == 2


def test_a_float_that_is_edited_under_its_old_date_is_read_again(small):
    study = load_study(small.set(QUICK))
    before, file = run(study), min((small / "argo").iterdir())
    stamps = file.stat()
    with netCDF4.Dataset(file, "r+") as dataset:
        dataset["TEMP_ADJUSTED"][:] += 0.5
    os.utime(file, ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    assert run(study).scores["model"].bias["100"] < before.scores["model"].bias["100"]


@pytest.fixture
def products_read(monkeypatch):
    names, read = [], gathering.read_product
    monkeypatch.setattr(gathering, "read_product", lambda *given: names.append(given[1]) or read(*given))
    return names


def scores_of(results):
    return results.model_dump(exclude={"created", "history", "provenance"})


@pytest.mark.parametrize(
    ("keys", "read_again"),
    [
        (
            {
                "products.twin": {
                    "role": "comparator",
                    "path": "products/model.nc",
                    "temperature": "in_situ",
                    "time": "daily",
                }
            },
            ["twin"],
        ),
        ({"products.reanalysis.temperature": "conservative", "products.reanalysis.variable": "thetao"}, ["reanalysis"]),
        ({"products.climatology.fill_values": [-999]}, ["climatology"]),
        ({"statistics.confidence": 0.9}, []),
        ({"statistics.seed": 3}, ["model", "reanalysis", "climatology"]),
    ],
)
def test_a_second_run_reads_what_changed_and_equals_a_first_one(small, tmp_path, products_read, keys, read_again):
    with netCDF4.Dataset(small / "products/reanalysis.nc", "r+") as dataset:
        dataset["thetao"].delncattr("standard_name")
    small.set({"statistics.resamples": 200})
    elsewhere = shutil.copytree(small.study.parent, tmp_path / "elsewhere")
    run(small.study)
    products_read.clear()
    second = run(load_study(small.study).replace(keys))
    assert products_read == read_again
    assert scores_of(second) == scores_of(run(load_study(elsewhere / "study.toml").replace(keys)))


@pytest.mark.parametrize(("file", "variable"), [("model", "temperature"), ("reanalysis", "so")])
def test_a_product_that_is_edited_under_its_old_date_is_read_again(small, file, variable):
    before, path = run(small.set({"statistics.resamples": 200})), small / f"products/{file}.nc"
    stamps = path.stat()
    with netCDF4.Dataset(path, "r+") as dataset:
        dataset[variable][:] += 0.5
    os.utime(path, ns=(stamps.st_atime_ns, stamps.st_mtime_ns))
    assert run(small.study).scores[file].bias["1000"] > before.scores[file].bias["1000"]


def test_an_array_that_is_changed_in_place_gets_its_own_scores_and_findings(small):
    study, array = load_study(small.set(QUICK)), xr.load_dataset(small / "products/model.nc")["temperature"]
    study = study.replace({"require.min_coverage": 0})
    before = run(study, products={"model": array})
    array.values[:] = array.values[:, :, ::-1].copy()
    after = run(study, products={"model": array})
    assert after.scores["model"].j14 > before.scores["model"].j14
    assert [[each.kind for each in results.findings].count("position_offset") for results in (before, after)] == [0, 1]
