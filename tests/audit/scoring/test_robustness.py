"""Each variant is worked out again in pandas from the stored rows."""

import netCDF4
import numpy as np
import pytest

import subsurf_audit


def scored(small):
    results = subsurf_audit.run(small.study)
    rows = subsurf_audit.query(small / "run", "FROM rows WHERE depth > 0").to_pandas()
    wide = rows.pivot(index=["profile", "wmo", "time", "lon", "depth"], columns="product", values="error")
    return results, wide.reset_index()


def j14(rows, product):
    return np.sqrt((rows[product] ** 2).groupby(rows.depth).mean()).mean()


def margin(rows):
    return j14(rows, "reanalysis") - j14(rows, "model")


def test_variants_equal_a_plain_computation_on_the_rows(small):
    small.edit("leave_out_the_east")
    small.set({"require.min_coverage": 0.5})
    results, wide = scored(small)
    robustness, rows = results.robustness["reanalysis"], wide.dropna(subset=["model", "reanalysis"])

    by_float = (rows[["model", "reanalysis"]] ** 2).groupby([rows.wmo, rows.depth]).mean() ** 0.5
    assert robustness.protocols["equal_weight"].difference == pytest.approx(margin(by_float.reset_index()))

    without = {wmo: margin(rows[rows.wmo != wmo]) for wmo in rows.wmo.unique()}
    assert robustness.leave_one_float_out.least == pytest.approx(min(without.values()))
    assert robustness.leave_one_float_out.greatest_without == max(without, key=without.get)

    filled = wide.assign(model=wide.model.fillna(wide.climatology)).dropna(subset=["model", "reanalysis"])
    assert len(filled) > len(rows)
    assert robustness.protocols["filled"].difference == pytest.approx(margin(filled))

    others = {wmo: rows[rows.wmo != wmo].groupby("depth").reanalysis.mean() for wmo in without}
    bias = [others[wmo][depth] for wmo, depth in zip(rows.wmo, rows.depth, strict=True)]
    debiased = rows.assign(reanalysis=rows.reanalysis - bias)
    assert robustness.protocols["bias_removed"].difference == pytest.approx(margin(debiased))

    assert robustness.subregions["Arabian Sea"].difference == pytest.approx(margin(rows[rows.lon <= 78]))
    assert robustness.seasons["December to February"].difference == pytest.approx(margin(rows))
    assert robustness.seasons["June to August"].difference is None
    ladder = sorted((j14(wide.dropna(), name), name) for name in results.products)
    assert [(pytest.approx(each.j14), name) for name, each in results.ladder.items()] == ladder


def test_flag_1_only_is_the_study_that_admits_no_other_flag(small):
    for file in sorted((small / "argo").iterdir())[::2]:
        with netCDF4.Dataset(file, "r+") as dataset:
            dataset["TEMP_ADJUSTED_QC"][0, 3:30] = b"2"
            dataset["POSITION_QC"][1] = b"2"
    results = subsurf_audit.run(small.study)
    variant = results.robustness["climatology"].protocols["flag_1_only"]
    strict = subsurf_audit.run(small.set({"truth.flags": [1]})).contrasts["climatology"]
    assert variant.rows == strict.rows < results.contrasts["climatology"].rows
    assert variant.difference == pytest.approx(strict.difference["j14"])


def test_the_nearest_cell_changes_the_values_and_not_the_rows(small):
    results = subsurf_audit.run(small.study)
    nearest, headline = results.robustness["reanalysis"].protocols["nearest_cell"], results.contrasts["reanalysis"]
    assert nearest.rows == headline.rows
    assert 0.001 < abs(nearest.comparator - headline.comparator.j14) < 0.2


def test_a_product_that_lies_20_m_too_deep_shows_it_in_the_hazards(small):
    sunk = small.load("products/model.nc").drop_encoding()
    sunk["depth"] = sunk.depth.copy(data=np.where(sunk.depth > 0, sunk.depth + 20, 0))
    sunk.to_netcdf(small / "sunk.nc")
    table = {"role": "comparator", "path": "sunk.nc", "temperature": "in_situ", "time": "daily"}
    results = subsurf_audit.run(small.set({"products.sunk": table}))
    d20 = results.hazards["d20"].contrasts["sunk"]
    assert d20.comparator.bias - d20.candidate.bias == pytest.approx(20, abs=2)
    assert d20.verdict == "win"
    assert (
        results.hazards["heat_potential"].products["sunk"].bias
        > results.hazards["heat_potential"].products["model"].bias
    )
    assert results.displacement["sunk"]["125"] == pytest.approx(22, abs=5)
    assert subsurf_audit.run(small.set({"hazards.score": []})).hazards is None


@pytest.mark.parametrize("keys", [{"statistics.family": [100]}, {"statistics.min_floats": 500}])
def test_a_margin_that_was_never_tested_is_not_said_to_have_lost(small, audit, keys):
    done = audit("run", small.set(keys))
    assert "J14 gets no verdict" in done.text
    assert "none of them gives a win" not in done.text
