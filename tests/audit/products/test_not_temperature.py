"""What is not temperature is refused, and an honest product is not, however poor."""

import numpy as np
import pytest
import xarray as xr
from support.grids import stored

import subsurf_audit
from subsurf_contracts import units

MODEL = "products/model.nc"
PACKED = {"dtype": "i2", "scale_factor": 0.0007324, "add_offset": 21, "_FillValue": -32768}


def rewritten(small, change, file=MODEL, variable="temperature", encoding=None, **attrs):
    dataset = small.load(file).drop_encoding()
    old = dataset[variable]
    dataset[variable] = change(old).transpose(*old.dims).assign_attrs(old.attrs | attrs)
    stored(dataset, small / file, encoding={variable: encoding or {}})


def failed(small):
    with pytest.raises(subsurf_audit.Refused) as refusal:
        subsurf_audit.check(small.study)
    return {each.id: each.message for each in refusal.value.results.failures if each.status == "failed"}


@pytest.mark.parametrize(
    "change",
    [
        lambda t: (t - t.min()) / (t.max() - t.min()),
        lambda t: (t - t.mean()) / t.std(),
        lambda t: (t - t.mean("time")) / 3,
        lambda t: 0.1 + t / 50,
        lambda t: 33 + t / 10,
        lambda t: t.where(t.time > t.time[2], t / 30),
        lambda t: t.where(t.depth != 100, t / 30),
    ],
    ids=["min-max", "z-score", "anomaly", "error", "salinity", "three days", "one level"],
)
def test_values_unlike_the_labels_are_refused_whatever_they_are_called(small, change):
    rewritten(small, change)
    assert "nothing like the floats' temperature" in failed(small)["physics.resembles_labels[model]"]


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t + 4,
        lambda t: t - 4,
        lambda t: t + np.random.default_rng(0).normal(0, 2, t.shape),
        lambda t: t.mean(["time", "lat", "lon"]) + 0 * t,
        lambda t: t.round(),
    ],
    ids=["warm", "cold", "noisy", "one profile", "whole degrees"],
)
def test_a_poor_but_honest_product_passes(small, change):
    rewritten(small, change)
    assert subsurf_audit.check(small.study).passed


@pytest.mark.parametrize(
    ("attrs", "cause"),
    [
        ({"standard_name": "sea_water_temperature standard_error"}, "standard_error"),
        ({"cell_methods": "time: standard_deviation"}, "standard_deviation"),
        ({"standard_name": "sea_water_potential_temperature"}, "potential"),
        ({"long_name": "Potential Temperature"}, "potential"),
        ({"units": "psu"}, "psu"),
    ],
)
def test_what_a_later_file_says_counts_too(small, attrs, cause):
    whole = small.load(MODEL).drop_encoding()
    whole["temperature"].attrs = {"units": "degC"}
    stored(whole.isel(time=slice(10)), small / "a.nc")
    whole["temperature"].attrs |= attrs
    stored(whole.isel(time=slice(10, None)), small / "b.nc")
    small.set({"products.model.path": ["a.nc", "b.nc"], "products.model.units": "degC"})
    (message,) = failed(small).values()
    assert cause in message


@pytest.mark.parametrize("stated", ["psu", "1", "normalised", "kg m-3", "sigma"])
def test_a_study_cannot_overrule_units_that_it_does_not_know(stated):
    with pytest.raises(units.UnitError, match="not a unit of temperature"):
        units.resolve("temperature", stated=stated, declared="degC")


@pytest.mark.parametrize(
    ("fill", "offset", "options"),
    [(0, 273.15, {"units": "K"}), (0, 0, {"encoding": PACKED}), (-1, 0, {}), (0, 273, {"units": "K"}), (20, 0, {})],
)
def test_a_fill_below_the_seabed_is_found_after_conversion_and_packing(small, fill, offset, options):
    def change(t):
        return t.where((t.depth < 1000) | (np.arange(t.lon.size) % 9 > 0) * xr.ones_like(t.lon, bool), fill) + offset

    rewritten(small, change, **options)
    small.set({"products.model.units": None})
    assert "unmasked value" in failed(small)["physics.possible_values[model]"]


@pytest.mark.parametrize(("spelling", "factor"), [("g/kg", 35.16504 / 35), ("kg kg-1", 35.16504 / 35e3)])
def test_salinity_by_mass_converts_as_practical_salinity_does(small, spelling, factor):
    clean = subsurf_audit.run(small.study).scores["reanalysis"].bias["1000"]
    rewritten(small, lambda salt: salt * factor, "products/reanalysis.nc", "so", units=spelling)
    assert subsurf_audit.run(small.study).scores["reanalysis"].bias["1000"] == pytest.approx(clean, abs=2e-6)


def test_results_say_what_was_read(small, audit):
    assert "Read for model: the variable 'temperature' in degC (says the file)" in audit("run", small.study).text
    read = subsurf_audit.read_results(small / "run").products["climatology"].read
    assert (read.variable, read.axes["depth"], read.time.split(",")[0]) == ("t_an", "depth", "monthly climatology")
