"""Profiles other than Argo's give the same labels in every form. All data is made up, except where ``real`` is used."""

import gsw
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import subsurf_audit
from subsurf_audit import InputError, Refused
from subsurf_audit.labels import build_labels
from subsurf_audit.results.wording import product_label
from subsurf_contracts.errors import ContractError

GLOBE = {"south": -90, "north": 90, "west": -180, "east": 180}
DEPTH = np.array([5.0, 20, 40, 60, 100])
TIMES = pd.to_datetime(["2023-03-01 00:00", "2023-03-01 00:10"] * 2).to_numpy()
CRUISE, LAT, LON = np.array(["=A 1", "=A 1", "B", "B"]), np.array([10.0, 10, 12, 12]), np.array([60.0, 60, 65, 65])
CELSIUS = 28 - 0.1 * DEPTH + np.arange(4)[:, None]
FLAGS = np.where((np.arange(4)[:, None] == 3) & (DEPTH == 100), 4, 2).astype("i1")
EXPECTED = 28 - 0.1 * np.array([5, 50, 100]) + np.arange(4)[:, None]
EXPECTED[3, 2] = np.nan
TEMPERATURE = {"standard_name": "sea_water_temperature", "units": "K", "ancillary_variables": "quality"}
QUALITY = {"flag_values": np.arange(5, dtype="i1")}


def study_of(folder, path, *, keys=(), **declared):
    tables = {"region": GLOBE, "depths": [5, 50, 100], "windows.test": ["2023-01-01", "2023-12-31"]}
    tables["truth.profiles"] = {"path": path, "resample_by": "cruise", "flags": [2]} | declared
    return subsurf_audit.load_study(tables | dict(keys), folder=folder)


def table():
    each = {"Cruise": CRUISE, "Time": TIMES, "Latitude": LAT, "Longitude": LON}
    levels = {"Depth (m)": np.tile(DEPTH, 4), "Temp (degC)": CELSIUS.ravel(), "Temp_QC": FLAGS.ravel()}
    return pd.DataFrame({name: np.repeat(values, 5) for name, values in each.items()} | levels)


def casts(axes=("cast", "z")):
    each = {"cruise": CRUISE, "time": TIMES, "lat": LAT, "lon": LON}
    shape = (4, 5) if len(axes) == 2 else (20,)
    levels = {
        "T": (axes, CELSIUS.reshape(shape) + 273.15, TEMPERATURE),
        "quality": (axes, FLAGS.reshape(shape), QUALITY),
        "z": (axes[-1], -np.resize(DEPTH, shape[-1]), {"units": "m", "positive": "up"}),
    }
    return xr.Dataset({name: ("cast", values) for name, values in each.items()} | levels)


def contiguous():
    return casts(("obs",)).assign(size=("cast", [5] * 4, {"sample_dimension": "obs"}))


def indexed():
    shuffled = np.random.default_rng(0).permutation(20)
    return casts(("obs",)).assign(of=("obs", np.repeat(range(4), 5), {"instance_dimension": "cast"})).isel(obs=shuffled)


def by_station(dataset):
    return dataset.assign(
        {name: ("station", each[::2]) for name, each in {"cruise": CRUISE, "lat": LAT, "lon": LON}.items()}
    )


def ragged_time_series():
    return by_station(contiguous()).assign(of=("cast", [0, 0, 1, 1], {"instance_dimension": "station"}))


def orthogonal_time_series():
    axes = ("time", "z", "station")
    levels = {"T": (CELSIUS + 273.15, TEMPERATURE), "quality": (FLAGS, QUALITY)}
    fields = {name: (axes, each.reshape(2, 2, 5).transpose(1, 2, 0), more) for name, (each, more) in levels.items()}
    return by_station(xr.Dataset(fields, {"time": TIMES[:2], "z": ("z", DEPTH, {"units": "m"})}))


def in_pressure():
    rows = table()
    return rows.assign(pres=gsw.p_from_z(-rows.pop("Depth (m)"), rows["Latitude"]))


def glider():
    rows, drift = table().assign(profile_id=np.repeat(range(4), 5)), np.tile([-2, -1, 0, 1, 2], 4)
    return rows.assign(Time=rows["Time"] + pd.to_timedelta(drift, "min"), Latitude=rows["Latitude"] + drift / 1000)


def date_and(**columns):
    rows = table()
    time = rows.pop("Time").dt
    return rows.assign(**{title: time.strftime(form) for title, form in columns.items()})


def write(folder, data):
    if isinstance(data, pd.DataFrame):
        data.to_csv(folder / "casts.csv", index=False)
        return "casts.csv"
    data.to_netcdf(folder / "casts.nc")
    return "casts.nc"


@pytest.mark.parametrize(
    "form", [table, in_pressure, glider, casts, contiguous, indexed, ragged_time_series, orthogonal_time_series]
)
def test_every_form_gives_the_same_labels(tmp_path, form):
    labels = build_labels(study_of(tmp_path, write(tmp_path, form())), "test")
    assert_allclose(labels.values, EXPECTED, atol=1e-6)
    assert np.isnan(labels.values).sum() == 1
    assert labels.profiles["wmo"].tolist() == CRUISE.tolist()
    assert labels.profiles["cycle"].tolist() == [1, 2, 1, 2]
    assert (labels.profiles["time"] == TIMES).all()
    assert_allclose(labels.profiles[["lat", "lon"]].T, [LAT, LON])


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"Date": "%F", "Time (UTC)": "%H:%M"}, {}),
        ({"Date": "%F", "Time": "%I:%M:%S %p"}, {"time": "Date"}),
        ({"Date": "%Y%m%d", "Time": "%H%M"}, {"time": "Time"}),
        ({"date": "%F", "hour": "%H", "minute": "%M"}, {}),
        ({"date": "%F", "hour": "%H:%M"}, {}),
        ({"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "min": "%M"}, {}),
        ({"jahr": "%Y", "month": "%m", "day": "%d", "time": "%T"}, {"year": "jahr", "time": "time"}),
        ({"time": "%F %T", "year": "%Y", "month": "%b", "day": "%d", "hour": "%H", "minute": "%M"}, {}),
        ({"date": "%F", "time": "%F %T"}, {"time": "time"}),
    ],
)
def test_a_time_may_be_spread_over_columns(tmp_path, columns, named):
    labels = build_labels(study_of(tmp_path, write(tmp_path, date_and(**columns)), columns=named), "test")
    assert (labels.profiles["time"] == TIMES).all()
    assert_allclose(labels.values, EXPECTED)


def test_repeated_depths_under_one_id_are_averaged_with_a_notice(tmp_path):
    down = table().assign(profile_id=np.repeat(range(4), 5))
    rows = pd.concat([down, down.assign(**{"Temp (degC)": CELSIUS.ravel() + 1})])
    labels = build_labels(study_of(tmp_path, write(tmp_path, rows)), "test")
    assert_allclose(labels.values, EXPECTED + 0.5)
    assert "In 4 profiles (casts.csv), different values at one depth were averaged" in labels.notices[-1]


def test_flags_of_other_things_do_not_count_against_none(tmp_path):
    rows = table().drop(columns="Temp_QC").assign(psal_qc=4, S_flag=4, oxygen=200, oxygen_flag=4, equal=4)
    assert len(build_labels(study_of(tmp_path, write(tmp_path, rows), flags="none"), "test").profiles) == 4


@pytest.mark.parametrize(
    ("above", "under", "below"),
    [("", ",,,,,,\n", ""), ("A title,,,,,,\n,,,,,,\n", "", ""), ("", ",,-,-,-,-,-\n", ""), ("", "", ",,,,,,\n" * 3)],
)
def test_rows_of_empty_cells_are_not_taken_for_the_header(tmp_path, above, under, below):
    header, rows = table().to_csv(index=False).split("\n", 1)
    (tmp_path / "casts.csv").write_text(f"{above}{header}\n{under}{rows}{below}")
    assert_allclose(build_labels(study_of(tmp_path, "casts.csv"), "test").values, EXPECTED)


def test_a_file_that_gives_no_labels_is_named(tmp_path):
    write(tmp_path, table())
    table().drop(columns="Temp (degC)").to_csv(tmp_path / "oxygen.csv", index=False)
    assert build_labels(study_of(tmp_path, "*.csv"), "test").notices[-1].endswith("(no temperature): oxygen.csv.")
    table().to_csv(tmp_path / "rest.csv", index=False, header=False)
    with pytest.raises(InputError, match=r"rest.csv has rows of data, but no header"):
        build_labels(study_of(tmp_path, "*.csv"), "test")


def test_a_sheet_of_a_workbook_can_be_chosen(tmp_path):
    with pd.ExcelWriter(tmp_path / "casts.xlsx") as book:
        table()[:5].to_excel(book, sheet_name="draft", index=False)
        table().to_excel(book, sheet_name="final", index=False)
    with pytest.raises(InputError, match="Set sheet to one of: draft, final"):
        build_labels(study_of(tmp_path, "casts.xlsx"), "test")
    assert_allclose(build_labels(study_of(tmp_path, "casts.xlsx", sheet="final"), "test").values, EXPECTED)


@pytest.mark.parametrize("unit", ["degC", "K"])
@pytest.mark.parametrize("fill", [-999, -99, -9.99, 99.99])
@pytest.mark.parametrize("depths", [(40, 50.1, 60), (50, 49, 51), (50, 50, 60)], ids=["beside", "at", "averaged"])
def test_a_fill_value_never_becomes_part_of_a_label(tmp_path, depths, fill, unit):
    rows = table()[:3].drop(columns="Temp (degC)").assign(profile_id=1, **{"Depth (m)": depths})
    rows[f"Temp ({unit})"] = [fill, *[24 + 273.15 * (unit == "K")] * 2]
    path = write(tmp_path, pd.concat([rows, rows[-1:].assign(**{"Depth (m)": 35})]))
    with pytest.raises(ContractError, match=rf"truth.profiles.fill_values = \[{fill}\]") as refusal:
        subsurf_audit.read_labels(study_of(tmp_path, path), "test")
    assert "truth.exclude" not in str(refusal.value)
    labels = subsurf_audit.read_labels(study_of(tmp_path, path, fill_values=[fill]), "test")
    assert_allclose(labels["label"], [24])


def test_an_impossible_level_that_no_label_is_made_from_refuses_nothing(tmp_path):
    rows = table()
    rows.loc[1, "Temp (degC)"] = 61.0
    assert len(subsurf_audit.read_labels(study_of(tmp_path, write(tmp_path, rows)), "test")) == 11


def test_a_copy_counts_once_and_pieces_are_refused(tmp_path):
    table().to_csv(tmp_path / "a.csv", index=False)
    table().to_parquet(tmp_path / "b.parquet")
    study = study_of(tmp_path, ["a.csv", "b.parquet"])
    labels = build_labels(study, "test")
    assert (len(labels.profiles), labels.dropped_profiles["reason"].tolist()) == (4, ["duplicate"] * 4)

    table()[:3].to_csv(tmp_path / "a.csv", index=False)
    table()[3:].to_parquet(tmp_path / "b.parquet")
    with pytest.raises(InputError, match="of cruise =A 1 is in pieces"):
        build_labels(study, "test")


def test_unusual_names_and_fills_are_declared(tmp_path):
    rows = table().set_axis(["leg", "when", "y", "x", "m", "degrees", "ok"], axis=1)
    rows.loc[19, ["degrees", "ok"]] = -99.9, 2
    columns = {"time": "when", "lat": "y", "lon": "x", "depth": "m", "flag": "ok"}
    declared = {"resample_by": "leg", "variable": "degrees", "units": "degC", "fill_values": [-99.9]}
    labels = build_labels(study_of(tmp_path, write(tmp_path, rows), columns=columns, **declared), "test")
    assert_allclose(labels.values, EXPECTED)
    assert labels.noun == "group"


@pytest.mark.parametrize(
    ("data", "declared", "words"),
    [
        (table().drop(columns="Temp_QC"), {}, "no recognised flag for Temp"),
        (table(), {"flags": "none"}, "List the flags that count"),
        (table(), {"resample_by": "ship"}, "no column, variable or attribute 'ship'"),
        (table().drop(columns="Latitude"), {}, "no lat that is recognised"),
        (table().rename(columns={"Temp (degC)": "Temp"}), {}, "has no units"),
        (table(), {"units": "kelvin"}, "in conflict"),
        (table().assign(temperature=1.0), {}, "more than one temperature"),
        (table().assign(**{"Depth (m)": -np.tile(DEPTH, 4)}), {}, "above the surface"),
        (glider().drop(columns="profile_id").assign(Longitude=np.arange(20)), {}, "Name the id of each profile"),
        (table().assign(profile_id=1, Cruise="A"), {}, "no two profiles share"),
        (casts().assign(T=casts()["T"].assign_attrs(long_name="potential temperature")), {}, "is potential temp"),
        (casts(("obs",)), {}, "nothing ties"),
        (table().rename(columns=lambda title: title.replace("Temp", "theta")), {"variable": "theta"}, "is potential"),
        (table().rename(columns={"Depth (m)": "Depth (ft)"}), {}, "Convert it to m in the file"),
        (table().rename(columns={"Depth (m)": "z_ft"}), {"columns": {"depth": "z_ft"}}, "Convert it to m in the file"),
        (date_and(Date="%F"), {}, "may be separate casts"),
        (date_and(Date="%F", **{"Time (IST)": "%H:%M"}), {}, "may be local time"),
        (date_and(Date="%F", Time="25:%M"), {}, "not a time of day"),
        (date_and(Date="%F", hour="1%H%M"), {}, "not those of a day"),
        (date_and(Time="%H:%M"), {}, "no column of dates"),
        (date_and(Date="%F", Time="%F %T"), {}, "more than one time"),
        (table().assign(Cruise=table()["Cruise"].where(np.arange(20) % 5 == 0)), {}, "Cruise on the first row"),
        (table().assign(Time=table()["Time"].where(np.arange(20) % 5 == 0)), {}, "Time on the first row"),
        *(
            (table().rename(columns={"Temp_QC": title}), {"flags": "none"}, f'columns.flag = "{title}"')
            for title in ("QC", "flag", "QF", "quality", "qc_flag", "T_flag", "temp_quality", "TEMPQC", "Data flag")
        ),
        (contiguous().assign(size=("cast", [4] * 4, {"sample_dimension": "obs"})), {}, "do not add up"),
        (casts().isel(cast=0, drop=False).drop_vars(["lat", "lon"]).expand_dims(lat=[1, 2], lon=[3, 4]), {}, "a grid"),
    ],
)
def test_what_cannot_be_read_without_a_guess_is_refused(tmp_path, data, declared, words):
    with pytest.raises(InputError, match=words):
        build_labels(study_of(tmp_path, write(tmp_path, data), **declared), "test")


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"truth.argo": "argo"}, "make a study for each"), ({"truth.flags": [1]}, "flags applies only to argo")],
)
def test_a_study_has_one_truth(tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        study_of(tmp_path, "casts.csv", keys=keys)


def test_whole_cruises_are_held_out_by_name(tmp_path):
    (tmp_path / "held.txt").write_text("=A 1\n")
    study = study_of(tmp_path, write(tmp_path, table()), keys={"split": {"by": "floats", "test": "held.txt"}})
    assert [set(subsurf_audit.read_labels(study, each)["wmo"]) for each in ("test", "fit")] == [{"=A 1"}, {"B"}]


def test_a_run_resamples_cruises_and_says_who_has_seen_what(small):
    rows = subsurf_audit.read_labels(small.study, "test")
    rows = rows.assign(cruise="leg " + rows["wmo"].str[-1])[["cruise", "time", "lat", "lon", "depth", "label"]]
    rows.to_parquet(small / "casts.parquet")
    profiles = {"path": "casts.parquet", "resample_by": "cruise", "flags": "none", "variable": "label", "units": "degC"}
    argo = subsurf_audit.load_study(small.study)
    study = argo.replace({"truth.argo": None, "truth.profiles": profiles, "products.model.ingests_truth": True})
    with pytest.raises(Refused, match="set ingests_profiles = false"):
        subsurf_audit.run(study)

    results = subsurf_audit.run(study.replace({"products.model.ingests_profiles": False}))
    notices = " ".join(results.notices)
    assert results.labels.floats == 10
    assert "not from Argo" in notices
    assert "model has seen Argo, but not these profiles" in notices
    assert "reanalysis has seen Argo and these profiles" in notices
    assert "climatology has seen neither" in notices
    assert product_label(results, "reanalysis") == "reanalysis (ingests the profiles)"
    titles = [each.title for each in results.robustness["reanalysis"].protocols.values()]
    assert "Equal weight per cruise" in titles
    assert not any("Flag" in title or "float" in title for title in titles)
    assert results.scores["model"].rmse == pytest.approx(subsurf_audit.run(argo).scores["model"].rmse)


@pytest.mark.parametrize("name", ["wod_017320368O.nc", "ind199105_ctd.nc", "*_0000?_ctd.nc"])
def test_real_casts_under_truth_argo_are_pointed_to_truth_profiles(real, name):
    declared = {"region": GLOBE, "depths": [10], "windows.test": ["1991-01-01", "2018-12-31"]}
    with pytest.raises(InputError, match=r"as truth\.profiles"):
        build_labels(subsurf_audit.load_study(declared | {"truth.argo": f"insitu/{name}"}, folder=real), "test")


REAL = [
    {"path": ["insitu/ind199105_ctd.nc", "insitu/wod_*.nc"], "resample_by": "WOD_cruise_identifier", "flags": [0]},
    {"path": "insitu/*_0000?_ctd.nc", "resample_by": "EXPOCODE", "flags": [2, 6]},
    {"path": "insitu/GL_PR_*.nc", "resample_by": "platform_code", "flags": [1, 2]},
]


@pytest.mark.parametrize(("quantity", "variable"), [("temperature", "Temperature"), ("salinity", "Salinity")])
def test_every_real_file_is_read_and_the_ragged_one_agrees_with_a_plain_loop(real, tmp_path, quantity, variable):
    (tmp_path / "insitu").symlink_to(real / "insitu")
    declared = {"quantity": quantity, "region": GLOBE, "depths": [10, 500], "truth.profiles": REAL}
    study = subsurf_audit.load_study(declared | {"windows.test": ["1991-01-01", "2018-12-31"]}, folder=tmp_path)
    labels, rows = build_labels(study, "test"), subsurf_audit.read_labels(study, "test")
    assert len(labels.profiles) + len(labels.dropped_profiles) == 133 + 4 + 4 + 63
    flagged_bad = {"wod_017320368O.nc"} if quantity == "salinity" else set()
    assert {file.name for file in (real / "insitu").iterdir()} - set(rows["file"].str[7:]) == flagged_bad
    assert "came from profiling floats" in labels.notices[-1]

    expected = []
    with netCDF4.Dataset(real / "insitu/ind199105_ctd.nc") as file:
        ends = file["z_row_size"][:].cumsum()[:-1]
        each = (np.split(file[name][:], ends) for name in ("z", variable, "z_WODflag", f"{variable}_WODflag"))
        for z, values, z_flag, flag, whole in zip(*each, file[f"{variable}_WODprofileflag"][:], strict=True):
            good = np.ma.filled((z_flag == 0) & (flag == 0) & (whole == 0) & np.isfinite(values), False)
            above, below = z[good & (z <= 500)], z[good & (z >= 500)]
            if len(above) and len(below) and below[0] - above[-1] < 100:
                expected.append(np.interp(500, z[good], values[good]))
    found = rows.query("depth == 500 and file == 'insitu/ind199105_ctd.nc'")["label"]
    assert len(expected) > 30
    assert_allclose(np.sort(found), np.sort(expected), atol=1e-4)


def test_a_pasted_space_splits_no_cast_and_wide_brackets_hold_a_unit(tmp_path):
    rows = table().rename(columns={"Temp (degC)": "Temp\uff08℃\uff09"})
    rows.loc[0, "Cruise"] = "=A\u00a01"
    rows.to_csv(tmp_path / "casts.csv", index=False)
    study = study_of(tmp_path, "casts.csv")
    assert_allclose(build_labels(study, study.windows.test).values, EXPECTED, atol=1e-3)


def test_a_cruise_that_was_saved_as_a_number_can_be_excluded(tmp_path):
    table().assign(Cruise=np.repeat([301.0, 302.0], 10)).to_csv(tmp_path / "casts.csv", index=False)
    study = study_of(tmp_path, "casts.csv", keys={"truth.exclude": {"301": "a bad sensor"}})
    assert set(build_labels(study, study.windows.test).rows()["wmo"]) == {"302"}
