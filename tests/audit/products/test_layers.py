"""The mixed layer and the barrier layer, of single columns and in a run on simulated data."""

from functools import partial

import gsw
import numpy as np
import pytest
from numpy.testing import assert_allclose

import subsurf_audit
from subsurf_audit.labels import build_labels
from subsurf_audit.physics.layers import column_layers
from subsurf_audit.scoring import observed_hazards

FOUR = ["d26", "d20", "heat_potential", "isothermal_layer"]


def test_layers_agree_with_a_search_metre_by_metre():
    random, depth = np.random.default_rng(0), np.arange(2.0, 200)
    thermocline, halocline, fresh = random.uniform([20, 12, 0], [90, 90, 2], (40, 3)).T[..., None]
    celsius = 29 - 0.1 * (depth - thermocline).clip(min=0)
    salinity = 35 - fresh * np.exp(-(depth - halocline).clip(min=0) / 20)
    found = column_layers(celsius, salinity, depth, lat=np.full(40, 15), lon=np.full(40, 88))

    pressure = gsw.p_from_z(-depth, 15)
    absolute = gsw.SA_from_SP(salinity, pressure, 88, 15)
    theta = gsw.pt0_from_t(absolute, celsius, pressure)
    sigma = gsw.sigma0(absolute, gsw.CT_from_pt(absolute, theta))
    limit = gsw.sigma0(absolute[:, 8], gsw.CT_from_pt(absolute[:, 8], theta[:, 8] - 0.2))
    mixed = depth[(sigma > limit[:, None]).argmax(axis=1)] - 0.5
    assert_allclose(found["mixed_layer"], mixed, atol=0.52)
    assert_allclose(found["barrier_layer"], thermocline[:, 0] + 2 - mixed, atol=0.52)
    assert found["barrier_layer"].max() > 40


def test_a_column_that_does_not_show_a_layer_has_none():
    depth, cooling, salt = [5, 10, 20, 90, 100], [29, 29, 29, 29, 20], [35] * 5
    celsius = [cooling, [29] * 5, cooling, [np.nan, np.nan, 29, 25, 20], [1, 1, 1, 0.5, 0.2]]
    salinity = [salt, salt, [np.nan] * 5, salt, [6] * 5]
    place = {"lat": [15] * 5, "lon": [65] * 5}
    assert np.isfinite(column_layers(celsius, salinity, depth, **place)["mixed_layer"]).tolist() == [True] + [False] * 4
    assert np.isnan(column_layers(celsius, salinity, depth, **place, max_gap=50)["mixed_layer"]).all()


def test_a_product_with_its_own_salinity_gets_layers_and_no_other_score_moves(small):
    study = subsurf_audit.load_study(small.study)
    with_layers = subsurf_audit.run(study)
    assert list(with_layers.hazards) == [*FOUR, "mixed_layer", "barrier_layer"]
    layer = with_layers.hazards["mixed_layer"]
    assert list(layer.products) == ["reanalysis"]
    assert layer.products["reanalysis"].profiles > 0.8 * with_layers.labels.profiles
    assert 0 < layer.products["reanalysis"].rmse < 20
    assert "hazards" not in (small / "study.lock").read_text().partition('"protocol": {')[0]

    without = subsurf_audit.run(study.replace({"hazards.score": FOUR[::-1]}))
    assert sorted(without.hazards) == sorted(FOUR)
    for name in FOUR:
        for other, contrast in without.hazards[name].contrasts.items():
            assert contrast.lower_bound == pytest.approx(with_layers.hazards[name].contrasts[other].lower_bound)


def test_named_layers_compare_two_products_and_leave_out_a_float_with_impossible_salinity(small):
    salinity = {"path": "products/reanalysis.nc", "variable": "so", "time": "daily"}
    keys = {"hazards.score": ["mixed_layer"], "products.model.salinity": salinity}
    small.set(keys | {"products.reanalysis.ingests_truth": False})
    clean = subsurf_audit.run(small.study)
    assert list(clean.hazards) == ["mixed_layer"]
    assert list(clean.hazards["mixed_layer"].contrasts) == ["reanalysis"]

    fouled = subsurf_audit.run(small.edit("fouled_salinity"))
    assert 0 < clean.hazards["mixed_layer"].profiles - fouled.hazards["mixed_layer"].profiles <= 4
    assert fouled.scores == clean.scores


def test_a_named_layer_needs_a_product_with_its_own_salinity(small):
    with pytest.raises(subsurf_audit.InputError, match="needs a product with its own salinity"):
        subsurf_audit.load_study(small.set({"hazards.score": ["barrier_layer"], "products.reanalysis": None}))


def test_observed_layers_do_not_depend_on_how_many_levels_are_tried_first(small, monkeypatch):
    study = subsurf_audit.load_study(small.study)
    extras, found = {"": partial(observed_hazards.observed_hazards, study)}, []
    for depth in (20, 11_000):
        monkeypatch.setattr(observed_hazards, "_USUAL_LAYERS", depth)
        found.append(build_labels(study, "test", extras=extras).extras[""][:, -2:])
    assert (found[1][:, 0] > 30).sum() > 20
    assert_allclose(*found)


@pytest.mark.parametrize(
    "truth",
    [
        {"argo": "argo/odd/*Sprof.nc"},
        {"argo": "argo/tables/argopy_csv/argopy_region.csv"},
        {"argo": "argo/floats"},
        {"profiles": {"path": "insitu/ind199105_ctd.nc", "resample_by": "WOD_cruise_identifier", "flags": 0}},
    ],
)
def test_real_files_give_layers_and_the_same_temperature_labels(real, truth):
    declared = {"region": {"south": -90, "north": 90, "west": -180, "east": 180}, "depths": [10, 100], "truth": truth}
    plain = subsurf_audit.load_study(declared | {"windows.test": ["1990-01-01", "2030-12-31"]}, folder=real)
    study = plain.with_products({"own": {"role": "comparator", "product": "glorys12", "path": "unread.nc"}})
    labels = build_labels(study, "test", extras={"": partial(observed_hazards.observed_hazards, study)}, raw=False)
    assert_allclose(labels.values, build_labels(plain, "test").values, rtol=0)
    mixed = labels.extras[""][:, -2]
    assert np.isfinite(mixed).mean() > 0.25
    assert 10 < np.nanmedian(mixed) < 120
