import gsw
import numpy as np
import pytest
import xarray as xr

import subsurf_audit


def test_the_atlas_study_gives_the_agreed_values(atlas, audit):
    done = audit("run", atlas.study)
    assert done.code == 0
    assert "J14 14,433 1.1657 1.3564" in done.text
    labels, contrast = atlas.results["labels"], atlas.results["contrasts"]["annual"]
    assert (labels["floats"], labels["profiles"], labels["rows"]) == (86, 1278, 17396)
    assert [labels["rows_by_depth"][key] for key in ("0", "5", "100", "1000")] == [51, 1241, 1268, 943]
    assert contrast["rows"] == 14433
    for side, expected in {"candidate": (1.1657, 2.1377, 0.7829), "comparator": (1.3564, 2.2941, 0.3277)}.items():
        scores = contrast[side]
        assert (scores["j14"], scores["rmse"]["100"], scores["rmse"]["700"]) == pytest.approx(expected, abs=5e-5)
    assert contrast["wins"] == ["5", "10", "20", "30", "125", "200", "300", "j14"]
    assert contrast["lower_bound"]["j14"] == pytest.approx(0.085, abs=0.01)


def test_the_basic_bound_supports_fewer_wins(atlas):
    contrast = subsurf_audit.run(atlas.set({"statistics.bound": "basic"})).contrasts["annual"]
    assert contrast.lower_bound["j14"] == pytest.approx(-0.04, abs=0.01)
    assert contrast.wins == ["5", "10", "20", "30"]


@pytest.mark.parametrize(("kind", "convert"), [("potential", gsw.pt0_from_t), ("conservative", gsw.CT_from_t)])
def test_an_atlas_of_another_kind_scores_as_the_original(atlas, kind, convert):
    original = subsurf_audit.run(atlas.study).contrasts["annual"].comparator
    field = atlas.load("grids/basin/levitus_annual_TS_1deg.nc")
    depth, lat, lon = (each.values for each in xr.broadcast(field.ZAXLEVITR, field.YAXLEVITR, field.XAXLEVITR))
    pressure = gsw.p_from_z(-depth, lat)
    field.TEMP.values = convert(gsw.SA_from_SP(field.SALT.values, pressure, lon, lat), field.TEMP.values, pressure)
    field.drop_encoding().to_netcdf(atlas / "converted.nc")

    undeclared = subsurf_audit.run(atlas.set({"products.annual.path": "converted.nc"})).contrasts["annual"].comparator
    results = subsurf_audit.run(atlas.set({"products.annual": {"temperature": kind, "salinity": {"variable": "SALT"}}}))
    converted = results.contrasts["annual"].comparator
    assert converted.rows == original.rows
    assert converted.rmse == pytest.approx(original.rmse, abs=5e-4)  # between levels, the two orders differ a little
    assert abs(undeclared.bias["1000"] - original.bias["1000"]) > 0.05
    assert 0 < results.products["annual"].salinity_sensitivity < 0.03


def test_the_preset_s_coverage_refuses_the_coarse_atlas(atlas, audit):
    assert audit("run", atlas.set({"require": None})).code == 1
    assert list(atlas.failed()) == ["support.coverage[annual]"]


def test_the_atlas_s_win_does_not_survive_removing_the_comparator_s_bias(atlas):
    results = subsurf_audit.run(atlas.study)
    protocols = results.robustness["annual"].protocols
    assert "j14" in protocols["nearest_cell"].wins
    assert protocols["nearest_cell"].rows == 14433
    assert "j14" not in protocols["bias_removed"].wins
    assert np.isclose(results.displacement["monthly"]["100"], 21, atol=1)


@pytest.mark.parametrize("land", [-1, 20])
def test_land_written_as_a_possible_temperature_is_named_and_can_be_declared(atlas, audit, land):
    atlas.load("grids/basin/ocean_atlas_monthly_T_2deg.nc").fillna(land).drop_encoding().to_netcdf(atlas / "filled.nc")
    assert audit("run", atlas.set({"products.monthly.path": "filled.nc"})).code == 1
    assert f"unmasked value {land}," in atlas.failed()["physics.possible_values[monthly]"]
    results = subsurf_audit.run(atlas.set({"products.monthly.fill_values": [land]}))
    assert results.contrasts["annual"].candidate.j14 == pytest.approx(1.1657, abs=1e-3)
