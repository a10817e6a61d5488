"""``audit init`` asks once about the variants of a model, and drafts every form that a run reads."""

import tomllib

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from support.grids import field, profiles, reference, stored

from subsurf_audit.drafting import draft_study
from subsurf_audit.grids import open_grid, sample
from subsurf_contracts.loading import load_study
from subsurf_contracts.paths import find
from subsurf_contracts.study import Study

FIELD = field(west=60)
TABLE = pd.DataFrame({"wmo": 2900001, "cycle": [1, 2], "depth": 5, "pred": 28.0})
ANSWERS = {"test": "2023-01-01 2023-12-31", "units": "degC", "temperature": "in_situ", "ingests_truth": "no"}


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def drafted(asked=None, **answers):
    """The study of the folder. An answer is looked up by its whole key, with underscores for dots, or by its end."""

    def ask(question):
        (asked if asked is not None else []).append(question.key)
        given = ANSWERS | {"role": "candidate", "fitted_on": "Unknown"} | answers
        return given.get(question.key.replace(".", "_"), given.get(question.key.rpartition(".")[2], ""))

    draft = draft_study(["."], ask=ask)
    declared = tomllib.loads(draft.path.read_text(encoding="utf-8"))
    return declared, Study.parse(declared | {"truth": {"argo": "argo"}}, draft.path)


def test_variants_are_asked_about_once_and_another_product_inherits_nothing(tmp_path):
    for name in ("ridge_seed0", "ridge_seed1", "unet_s2024", "unet_s2025", "forest"):
        TABLE.assign(obs=27.0).to_csv(f"{name}.csv")
    TABLE.to_csv("glorys.csv")
    stored(FIELD.assign_attrs(units="kelvin"), tmp_path / "rival.nc")
    declared, study = drafted(
        asked := [],
        defaults_fitted_on="2000-01-01 2009-12-31",
        products_glorys_ingests_truth="yes",
        products_glorys_role="comparator",
        products_rival_role="comparator",
    )
    assert {key.rpartition(".")[0] for key in asked} == {"windows", "defaults", "products.glorys", "products.rival"}
    assert len(asked) == len(set(asked)) == 13
    assert {name: each.group for name, each in study.products.items() if each.role == "candidate"} == {
        "forest": None,
        **dict.fromkeys(("ridge_seed0", "ridge_seed1"), "ridge"),
        **dict.fromkeys(("unet_s2024", "unet_s2025"), "unet"),
    }
    assert study.products["forest"].fitted_spans[0].last.year == 2009
    rival, glorys = study.products["rival"], study.products["glorys"]
    assert (rival.units, rival.fitted_spans, glorys.truth_column, glorys.ingests_truth) == ("kelvin", (), None, True)
    assert set(declared["products"]["forest"]) == {"path", "truth_column"}


def test_a_study_without_a_seabed_or_known_dates_loads(tmp_path):
    stored(FIELD, tmp_path / "model.nc")
    draft = draft_study(["."], ask=lambda question: ANSWERS.get(question.key.rpartition(".")[2], "unknown"))
    assert draft.unanswered == ("truth.argo",)
    draft.path.write_text(draft.path.read_text(encoding="utf-8").replace("{ TODO = true }", '"argo"'), encoding="utf-8")
    study = load_study(draft.path)
    assert (study.truth.bathymetry, study.products["model"].fitted_on) == (None, "unknown")


def sampled_as_drafted(study, **changes):
    (product,) = study.products.values()
    grid = open_grid(product.model_copy(update=changes), find(study, product.path, key="p"), key="p")
    return sample(grid, **profiles(FIELD)).values


def test_an_ensemble_forecast_is_a_product_and_not_a_bad_argo_file(tmp_path):
    forecast = FIELD.rename("TEMP").expand_dims(member=[1, 2], lead=np.array([0, 1], "timedelta64[D]"))
    stored(forecast, tmp_path / "ensemble.nc")
    study = drafted(forecast_time="start")[1]
    assert 'select = { lead = "0 days" }' in (tmp_path / "study.toml").read_text(encoding="utf-8")
    assert_allclose(sampled_as_drafted(study, select={"lead": 0, "member": 2}), reference(FIELD, **profiles(FIELD)))


def test_a_grid_that_cannot_be_used_is_explained_as_a_grid(tmp_path):
    stored(FIELD, tmp_path / "good.nc")
    stored(FIELD.rename("TEMP").assign_coords(depth=np.arange(5)), tmp_path / "bad.nc")
    assert "level indices" in draft_study(["."]).unused[tmp_path / "bad.nc"]


@pytest.mark.parametrize("form", ["files", "variables"])
def test_single_depths_become_one_product(tmp_path, form):
    layers = {f"T_{z:g}m": FIELD.sel(depth=z).assign_attrs(standard_name="sea_water_temperature") for z in FIELD.depth}
    if form == "files":
        for name, layer in layers.items():
            stored(layer, tmp_path / f"{name}.nc")
    else:
        stored(xr.Dataset({name: layer.drop_vars("depth") for name, layer in layers.items()}), tmp_path / "t.nc")
    assert_allclose(sampled_as_drafted(drafted()[1]), reference(FIELD, **profiles(FIELD)))


def test_workbooks_and_arrays_are_drafted_as_tables(tmp_path):
    TABLE.to_excel("book.xlsx")
    arrays = xr.Dataset(
        {"mine": (("profile", "depth"), np.ones((2, 2)), {"units": "K"})},
        {"wmo": ("profile", [2900001] * 2), "cycle": ("profile", [1, 2]), "depth": [5, 10]},
    )
    stored(arrays, tmp_path / "arrays.nc")
    products = drafted(asked := [])[1].products
    assert {name: each.variable for name, each in products.items()} == {"arrays": "mine", "book": "pred"}
    assert [key for key in asked if key.endswith("units")] == ["products.book.units"]


def test_every_real_file_of_profiles_is_argo_or_is_explained_and_none_is_a_product(real):
    draft = draft_study([real / "argo/odd", real / "argo/tables/erddap_nc", real / "insitu"])
    assert "products" not in tomllib.loads(draft.path.read_text(encoding="utf-8"))
    assert all(path.name in reason for path, reason in draft.unused.items())
    assert any(path.is_relative_to(real / "insitu") for path in draft.unused)


@pytest.mark.parametrize("along", ["init_time", "member", "lead"])
def test_a_file_for_each_start_lead_or_member_is_one_product(tmp_path, along):
    forecast = FIELD.rename(time="init_time").expand_dims(member=[1, 2], lead=np.array([0, 1], "timedelta64[D]"))
    for at in range(forecast.sizes[along]):
        stored(forecast.isel({along: at}), tmp_path / f"fc_{at}.nc")
    _, study = drafted()
    assert list(study.products) == ["fc"]
    assert_allclose(sampled_as_drafted(study, select={"lead": 0, "member": 2}), reference(FIELD, **profiles(FIELD)))


def test_the_unit_of_a_bare_lead_is_asked_for(tmp_path):
    stored(FIELD.rename(time="init_time").expand_dims(lead_index=[0, 1]), tmp_path / "fc.nc")
    _, study = drafted(lead_units="days")
    assert_allclose(sampled_as_drafted(study, select={"lead_index": 0}), reference(FIELD, **profiles(FIELD)))


@pytest.mark.parametrize(
    ("columns", "spreads"),
    [({"sd": 0.5, "lead": 1}, {"pred": "sd"}), ({"unet": 27.0, "unet_std": 0.5}, {"pred": None, "unet": "unet_std"})],
)
def test_a_standard_deviation_is_offered_as_a_spread(columns, spreads):
    TABLE.assign(**columns).to_csv("rows.csv")
    assert {each.variable: each.spread for each in drafted()[1].products.values()} == spreads


def test_measured_profiles_are_drafted_as_truth_and_not_as_products(tmp_path):
    levels = {"temperature": ("depth", [28.0, 27.0]), "temperature_QC": ("depth", [2, 2])}
    place = {"depth": [5, 10], "time": np.datetime64("2023-03-01", "s"), "lat": 10, "lon": 65}
    xr.Dataset(levels, place, {"featureType": "profile", "EXPOCODE": "simulated"}).to_netcdf("cast.nc")
    stored(FIELD, tmp_path / "mine.nc")
    draft = draft_study(["."], ask=lambda question: "expocode" if question.key.endswith("resample_by") else "")
    declared = tomllib.loads(draft.path.read_text(encoding="utf-8"))
    assert declared["truth"] == {"profiles": [{"path": "cast.nc", "resample_by": "EXPOCODE", "flags": "TODO"}]}
    assert list(declared["products"]) == ["mine"]


def test_a_table_of_flagged_casts_is_truth_unless_it_also_holds_an_estimate():
    casts = {"Cruise": "SK 301", "date": "2023-03-01", "lat": 12.0, "lon": 65.0, "depth": [5, 10]}
    casts = pd.DataFrame(casts | {"Temp (degC)": [28.1, 27.9], "Temp_QC": 2})
    casts.to_csv("casts.csv", index=False)
    casts.assign(pred=28.0).to_csv("matched.csv", index=False)
    study = tomllib.loads(draft_study(["."]).path.read_text(encoding="utf-8"))
    assert [each["path"] for each in study["truth"]["profiles"]] == ["casts.csv"]
    assert {each["path"] for each in study["products"].values()} == {"matched.csv"}
