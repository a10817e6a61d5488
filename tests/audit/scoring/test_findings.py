"""Faults are planted in files, as they would come, and the findings are read from a whole run."""

import shutil
import tomllib

import netCDF4
import numpy as np
import pandas as pd
import pytest
import tomlkit
import xarray as xr
from support.studies import Folder

from subsurf_audit import load_study, run
from subsurf_audit.grids import open_grid, sample
from subsurf_audit.labels import build_labels, valid_levels
from subsurf_audit.physics.teos import from_in_situ
from subsurf_audit.simulate import Size, write_audit_study
from subsurf_contracts.base import Days
from subsurf_contracts.protocol import Gap

MODEL = "products/model.nc"
NATIVE = {100: 92.3, 125: 130.7, 150: 155.9, 200: 186.1, 300: 318.1, 500: 541.1, 700: 643.6, 1000: 902.3}
QUICK = {"statistics.resamples": 200, "hazards.score": [], "require.min_coverage": 0.0}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    days = Days(*pd.to_datetime(["2024-01-01", "2024-04-30"]).date)
    return write_audit_study(tmp_path_factory.mktemp("findings"), seed=3, size=Size(days, floats=64))


@pytest.fixture
def folder(original, tmp_path):
    shutil.copytree(original.parent, tmp_path / "study")
    copy = Folder(tmp_path / "study/study.toml")
    copy.set(QUICK | {"products.climatology": None})
    return copy


def found(folder, product="model"):
    findings = run(folder.study).findings
    return {finding.kind: finding for finding in findings if finding.product == product}


def change(file, variable, how):
    with netCDF4.Dataset(file, "r+") as dataset:
        dataset[variable][:] = how(dataset[variable][:])


def rows_of(folder, name="model", *, north=0, days=0, depths=None, truth=None):
    """A long table of a grid at the labels, with the labels as ``observed``."""
    study = load_study(folder.study)
    relaxed = study.model_copy(update={"truth": study.truth.model_copy(update=truth or {})})
    labels, product = build_labels(relaxed, study.windows.test), study.products[name]
    rows, at = labels.rows(), labels.profiles
    grid = open_grid(product, [folder / product.path[0]], key=name)
    time = at["time"] + pd.Timedelta(days=days)
    read = [(depths or {}).get(depth, depth) for depth in labels.depths]
    values = sample(grid, lat=at["lat"] + north, lon=at["lon"], time=time, depths=read).values
    rows["estimate"] = values[rows["profile"], np.searchsorted(labels.depths, rows["depth"])]
    return rows.rename(columns={"label": "observed"})


def as_table(folder, rows, name="model", **keys):
    rows[["wmo", "cycle", "direction", "depth", "estimate", "observed"]].to_csv(folder / "table.csv", index=False)
    own = {"path": "table.csv", "variable": "estimate", "units": "degC"} | keys
    folder.set({f"products.{name}.{key}": value for key, value in own.items()})
    return folder


def test_honest_products_get_no_finding(original, tmp_path):
    assert run(original, tmp_path).findings == []


def test_an_honest_table_with_a_rounded_truth_in_kelvin_gets_no_finding(folder):
    rows = rows_of(folder)
    rows[["estimate", "observed"]] = (rows[["estimate", "observed"]] + 273.15).round(1)
    assert found(as_table(folder, rows, truth_column="observed", units="K")) == {}


def test_a_plain_bias_is_no_offset(folder):
    change(folder / MODEL, "temperature", lambda field: field + 0.8)
    assert found(folder) == {}


@pytest.mark.parametrize(("depth", "colder"), [(700, 4), (100, 8)])
def test_a_local_defect_is_placed(folder, depth, colder):
    rows = rows_of(folder)
    floats = rows["wmo"].unique()[:3]
    rows.loc[rows["wmo"].isin(floats) & (rows["depth"] == depth) & (rows["time"] < "2024-02-20"), "estimate"] -= colder
    findings = found(as_table(folder, rows))
    assert list(findings) == ["concentrated_error"]
    assert findings["concentrated_error"].depths == [str(depth)]
    assert "too cold" in findings["concentrated_error"].message
    assert findings["concentrated_error"].size < -colder + 1


def test_one_bad_float_is_named(folder):
    rows = rows_of(folder)
    wmo = rows["wmo"].iloc[0]
    rows.loc[rows["wmo"] == wmo, "estimate"] += 3
    assert f"float {wmo}" in found(as_table(folder, rows))["concentrated_error"].message


def test_native_levels_under_standard_names_are_measured_in_metres(folder):
    finding = found(as_table(folder, rows_of(folder, depths=NATIVE)))["depth_offset"]
    assert {"500", "700", "1000"} <= set(finding.depths) <= set(map(str, NATIVE))
    assert (finding.size, finding.unit) == (pytest.approx(-98, abs=20), "m")


def test_a_shifted_grid_gets_its_shift_and_no_other_blame(folder):
    change(folder / MODEL, "lon", lambda lon: lon + 1.5)
    findings = found(folder)
    assert set(findings) - {"selective_coverage"} == {"position_offset"}
    assert findings["position_offset"].size == pytest.approx(1.5, abs=0.2)
    assert "° east of" in findings["position_offset"].message


def test_a_flipped_grid_is_named_as_flipped(folder):
    change(folder / MODEL, "temperature", lambda field: field[:, :, ::-1])
    assert "latitude reversed" in found(folder)["position_offset"].message


def test_shifts_in_place_and_time_are_told_apart(folder):
    change(folder / MODEL, "time", lambda days: days + 6)
    findings = found(folder)
    assert "position_offset" not in findings
    assert (findings["time_offset"].size, findings["time_offset"].unit) == (pytest.approx(6, abs=1), "days")
    change(folder / MODEL, "lat", lambda lat: lat - 1)
    assert {"position_offset", "time_offset"} <= set(found(folder))


def test_a_table_sampled_in_the_wrong_place_is_found_against_a_grid(folder):
    finding = found(as_table(folder, rows_of(folder, north=2)))["position_offset"]
    assert finding.size == pytest.approx(2, abs=0.5)
    assert "north" in finding.message


def test_a_table_a_month_off_is_found_with_no_grid_at_all(folder):
    as_table(folder, rows_of(folder, days=30)).set({"products.reanalysis": None})
    assert found(folder)["time_offset"].size == pytest.approx(-30, abs=10)


@pytest.mark.parametrize("noise", [0, 0.1, 2])
def test_labels_plus_noise_are_implausible(folder, noise):
    rows = rows_of(folder)
    rows["estimate"] = rows["observed"] + np.random.default_rng(0).uniform(-noise, noise, len(rows))
    findings = found(as_table(folder, rows))
    assert list(findings) == ["implausible_residuals"]
    assert findings["implausible_residuals"].size == pytest.approx(noise / 3**0.5, rel=0.1)


def test_a_grid_nudged_to_the_floats_is_implausible_unless_it_says_so(folder):
    rows = rows_of(folder).dropna(subset="estimate")
    model = xr.load_dataset(folder / MODEL)
    at = {name: xr.DataArray(rows[name]) for name in ("depth", "lat", "lon")}
    at["time"] = xr.DataArray(rows["time"].dt.floor("D") + pd.Timedelta(hours=12))
    index = tuple(model.indexes[dim].get_indexer(at[dim], method="nearest") for dim in model["temperature"].dims)
    model["temperature"].values[index] += 0.5 * (rows["observed"] - rows["estimate"]).to_numpy()
    model.to_netcdf(folder / MODEL)
    assert "bumps" in found(folder)["implausible_residuals"].message
    roles = {"products.model.role": "comparator", "products.reanalysis.role": "candidate"}
    folder.set(roles | {"products.model.ingests_truth": True, "products.reanalysis.ingests_truth": False})
    folder.set({"products.reanalysis.fitted_on": ["2000-01-01", "2020-01-01"]})
    assert "implausible_residuals" not in found(folder)


@pytest.mark.parametrize(
    ("truth", "words"),
    [
        ({"flags": (1, 2, 3, 4)}, "levels with bad flags kept"),
        ({"gaps": (Gap(under=5000),)}, "interpolation across a gap"),
    ],
)
def test_a_careless_truth_column_is_reproduced_and_its_score_is_traced(folder, truth, words):
    rows = rows_of(folder, truth=truth)
    results = run(as_table(folder, rows, truth_column="observed").study)
    (finding,) = results.findings
    squares = ((rows["estimate"] - rows["observed"]) ** 2)[rows["depth"] > 0]
    claimed, audited = np.sqrt(squares.groupby(rows["depth"]).mean()).mean(), results.scores["model"].j14
    assert finding.kind == "label_mismatch"
    assert f"100% of the rows traced are reproduced by {words}." in finding.message
    assert f"{claimed:.4f} as claimed" in finding.message
    assert f"{audited:.4f} against the labels" in finding.message
    assert finding.size == pytest.approx(audited - claimed, abs=1e-4)


@pytest.mark.parametrize(
    ("suffix", "named", "not_named"), [("_ADJUSTED", ["dbar", "extrapolation"], "raw"), ("", ["dbar", "raw"], "flags")]
)
def test_a_script_that_interpolates_on_pressure_is_recognised(folder, suffix, named, not_named):
    rows = rows_of(folder).set_index(["wmo", "cycle", "direction"])
    depths, made = np.unique(rows["depth"]), []
    for file in (folder / "argo").glob("*.nc"):
        with netCDF4.Dataset(file) as argo:
            argo.set_auto_mask(False)
            pressure, celsius, flag = (argo[name][:] for name in (f"PRES{suffix}", f"TEMP{suffix}", f"TEMP{suffix}_QC"))
            for at, good in enumerate(np.isin(flag, (b"1", b"2")) & (pressure < 9999)):
                key = {"wmo": file.name[:7], "cycle": argo["CYCLE_NUMBER"][at], "depth": depths}
                if good.any():
                    observed = np.interp(depths, pressure[at, good], celsius[at, good])
                    made.append(pd.DataFrame(key | {"direction": argo["DIRECTION"][at].decode(), "observed": observed}))
    table = pd.concat(made).merge(rows[["depth", "estimate"]].reset_index(), how="left").astype({"cycle": int})
    message = found(as_table(folder, table, truth_column="observed"))["label_mismatch"].message
    assert all(word in message for word in named)
    assert not_named not in message


def test_a_truth_column_of_potential_temperature_is_recognised(folder):
    rows = rows_of(folder)
    where = {name: rows[name].to_numpy() for name in ("depth", "lat", "lon")}
    rows["observed"] = from_in_situ(rows["observed"].to_numpy(), "potential", salinity=35.4, **where)
    message = found(as_table(folder, rows, truth_column="observed"))["label_mismatch"].message
    assert "reproduced by potential temperature in place of in-situ." in message


def test_a_truth_column_of_nearest_levels_is_recognised(folder):
    rows, study = rows_of(folder), load_study(folder.study)

    def nearest(levels):
        casts = valid_levels(levels, study.truth)
        values = np.full((casts.profiles, len(study.depths)), np.nan)
        for profile in np.unique(casts.profile):
            own = casts.profile == profile
            values[profile] = casts.value[own][np.abs(casts.depth[own][:, None] - study.depths).argmin(axis=0)]
        return values

    made = build_labels(study, study.windows.test, extras={"nearest": nearest}).extras["nearest"]
    rows["observed"] = made[rows["profile"], np.searchsorted(study.depths, rows["depth"])]
    message = found(as_table(folder, rows, truth_column="observed"))["label_mismatch"].message
    assert "100% of the rows traced are reproduced by the nearest level taken without interpolation." in message


def test_a_truth_column_from_elsewhere_is_not_given_a_cause(folder):
    rows = rows_of(folder)
    rows["observed"] += np.random.default_rng(0).normal(0, 0.3, len(rows))
    assert "None of the usual" in found(as_table(folder, rows, truth_column="observed"))["label_mismatch"].message


@pytest.mark.parametrize("alone", [False, True])
def test_dropping_the_worst_rows_is_selective_and_dropping_at_random_is_not(folder, alone):
    rows = rows_of(folder)
    error = (rows["estimate"] - rows["observed"]).abs().groupby(rows["depth"]).rank(pct=True)
    as_table(folder, rows[error < 0.96]).set({"products.reanalysis": None} if alone else {})
    assert found(folder)["selective_coverage"].size > 0
    assert found(as_table(folder, rows.sample(frac=0.96, random_state=0))) == {}


def test_unmasked_land_away_from_the_floats_misleads_nothing(folder):
    def fill(field):
        field[..., -3:, :] = 1e32
        return field

    change(folder / MODEL, "temperature", fill)
    assert found(folder) == {}


def test_one_float_at_one_depth_is_diagnosed_as_far_as_it_can_be(folder):
    folder.set({"truth.argo": "argo/9900001_prof.nc", "depths": [100], "require.min_rows": 1})
    rows = rows_of(folder).assign(observed=lambda rows: rows["observed"] + 1)
    assert list(found(as_table(folder, rows, truth_column="observed"))) == ["label_mismatch"]


@pytest.fixture
def atlas(real, tmp_path):
    study = tomllib.loads((real / "atlas.toml").read_text())
    shutil.copytree(real / "grids/basin", tmp_path / "grids/basin", ignore=shutil.ignore_patterns("oisst*", "HYCOM*"))
    study["truth"]["argo"] = str(real / study["truth"]["argo"])
    (tmp_path / "atlas.toml").write_text(tomlkit.dumps(study))
    copy = Folder(tmp_path / "atlas.toml")
    copy.set(QUICK)
    return copy


def test_the_real_atlas_has_its_two_faults_and_no_other(atlas):
    patch, coverage = run(atlas.study).findings
    assert (patch.kind, patch.product, patch.depths) == ("concentrated_error", "monthly", ["700"])
    assert "30 of 998 rows carry 71%" in patch.message
    assert "January" in patch.message
    assert (coverage.kind, coverage.product) == ("selective_coverage", "monthly")
    assert "J14 of 1.83" in coverage.message
    assert "1.36 on the rest" in coverage.message


@pytest.mark.parametrize("east", [105, 78], ids=["the basin", "the Arabian Sea"])
def test_honest_ridges_at_real_floats_get_no_finding(atlas, real, east):
    ridge = {"role": "comparator", "path": str(real / "skill/honest_ridge_seeds.parquet"), "units": "degC"}
    ridge |= {"temperature": "in_situ", "fitted_on": ["2023-01-01", "2023-12-31"]}
    atlas.set({f"products.s{seed}": ridge | {"variable": f"s{seed}"} for seed in range(20)})
    region = {"south": 5, "north": 30, "west": 45, "east": east}
    atlas.set({"windows.test": ["2024-01-01", "2025-12-31"], "region": region, "subregions": {}})
    assert {finding.product for finding in run(atlas.study).findings} <= {"monthly"}


def test_the_global_atlas_has_a_local_defect_at_700_m_that_is_not_a_wrong_depth(atlas, real):
    atlas.set(
        {
            "region": {"south": -50, "north": 30, "west": 30, "east": 130},
            "windows.test": ["2013-10-01", "2013-10-31"],
            "truth.argo": str(real / "skill/indian/argo"),
            "truth.bathymetry.path": str(real / "skill/etopo20.nc"),
            "products.monthly.path": str(real / "skill/atlas_monthly_T_2deg.nc"),
            "products.annual": None,
        }
    )
    assert set(found(atlas, "monthly")) <= {"concentrated_error"}


def test_the_real_atlas_on_native_levels_gets_a_finding(atlas):
    findings = found(as_table(atlas, rows_of(atlas, "monthly", depths=NATIVE), "monthly"), "monthly")
    assert {"100", "200", "500", "700", "1000"} <= set(findings["depth_offset"].depths) <= set(map(str, NATIVE))


@pytest.mark.parametrize(
    ("how", "kind", "words"),
    [
        (lambda field: np.roll(field, 2, axis=0), "time_offset", "2 months after"),
        (lambda field: np.roll(field, 2, axis=-1), "position_offset", "east"),
        (lambda field: field[:, :, ::-1], "position_offset", "latitude reversed"),
    ],
)
def test_the_real_atlas_moved_gets_a_finding(atlas, how, kind, words):
    change(atlas / "grids/basin/ocean_atlas_monthly_T_2deg.nc", "TEMP", how)
    findings = found(atlas, "monthly")
    assert words in findings[kind].message
    assert set(findings) <= {kind, "concentrated_error", "selective_coverage"}
