from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import subsurf_audit
from subsurf_audit.physics import teos
from subsurf_audit.scoring.contrasts import Matched

nan = np.nan


def test_the_three_summaries_are_different_statistics():
    labels = np.array([[0, 1, 2, 4], [0, 2, 3, nan], [0, 4, nan, nan]], dtype=float)
    errors = np.array([[9, 1, 2, 3], [9, -1, 2, 0], [9, 1, 0, 0]])
    depths = np.array([0.0, 10, 20, 100])
    scores = Matched(depths, depths > 0, np.arange(3), labels, {"a": labels + errors}).scores("a")
    assert (scores.rows, scores.rmse) == (6, {"0": 9, "10": 1, "20": 2, "100": 3})
    assert scores.j14 == 2
    assert scores.pooled_rmse == pytest.approx(np.sqrt((3 * 1 + 2 * 4 + 1 * 9) / 6))
    assert scores.thickness_weighted_rmse == pytest.approx(np.sqrt((10 * 1 + 45 * 4 + 40 * 9) / 95))
    assert scores.bias["10"] == pytest.approx(1 / 3)
    assert scores.correlation == pytest.approx({"10": np.corrcoef([2, 1, 5], [1, 2, 4])[0, 1], "20": 1})


def test_conversions_give_the_standard_s_check_values():
    check = np.load(files("gsw") / "tests/gsw_cv_v3_0.npz")
    depth, lat = -check["z_from_p"], check["lat_chck_cast"]
    where = {"salinity": check["SP_chck_cast"], "depth": depth, "lat": lat, "lon": check["long_chck_cast"]}
    np.testing.assert_allclose(teos.depth_from_pressure(check["p_chck_cast"], lat), depth, atol=1e-8)
    for kind, name in {"potential": "pt0_from_t", "conservative": "CT_from_t"}.items():
        np.testing.assert_allclose(teos.to_in_situ(check[name], kind, **where), check["t_chck_cast"], atol=1e-8)


@given(st.floats(-1, 35), st.sampled_from(["potential", "conservative"]), st.floats(25, 41), st.floats(0, 2000))
def test_a_conversion_round_trips(celsius, kind, salinity, depth):
    where = {"salinity": salinity, "depth": depth, "lat": 15.0, "lon": 88.0}
    assert teos.to_in_situ(teos.from_in_situ(celsius, kind, **where), kind, **where) == pytest.approx(celsius, abs=1e-8)


def test_a_product_in_kelvin_scores_as_it_does_in_celsius(small):
    before = subsurf_audit.run(small.study).scores["model"]
    field = small.load("products/model.nc").drop_encoding()
    field["temperature"] = (field.temperature.astype(float) + 273.15).assign_attrs(units="degrees K")
    field.to_netcdf(small / "products/model.nc")
    assert subsurf_audit.run(small.study).scores["model"].rmse == pytest.approx(before.rmse, abs=1e-6)


def test_without_a_comparator_the_candidate_is_scored_alone(small, audit):
    done = audit("run", small.set({"products.reanalysis": None, "products.climatology": None}))
    assert small.results["contrasts"] == {}
    assert f"{small.results['scores']['model']['j14']:.4f}" in done.text


def test_a_narrower_family_bounds_only_its_members_and_more_tightly(small):
    everything = subsurf_audit.run(small.study).contrasts["climatology"]
    contrasts = subsurf_audit.run(small.set({"statistics.family": {"climatology": ["J14"]}})).contrasts
    assert list(contrasts["climatology"].lower_bound) == ["j14"]
    assert contrasts["climatology"].lower_bound["j14"] > everything.lower_bound["j14"]
    assert set(contrasts["reanalysis"].no_verdict.values()) == {"not in the family"}


def test_a_comparator_s_analysis_window_is_determined_and_a_declared_one_is_kept(small, audit):
    small.load("products/reanalysis.nc").isel(time=slice(None, None, 7)).to_netcdf(small / "weekly.nc")
    table = {"role": "comparator", "path": "weekly.nc", "variable": "thetao", "temperature": "potential"}
    study = small.set({"products.weekly": table | {"time": "analysis", "salinity": {"variable": "so"}}})
    assert "The window of weekly is days" in audit("run", study).text
    determined = small.results
    audit("run", small.set({"products.weekly.window": determined["analysis_windows"]["weekly"]["window"]}))
    assert small.results["analysis_windows"] == {}
    assert small.results["scores"]["weekly"] == determined["scores"]["weekly"]
