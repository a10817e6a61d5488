import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.argo import (
    Profile,
    argopy_table,
    erddap_table,
    labels_in,
    lapse,
    write_copernicus,
    write_gdac,
    write_points,
)

from subsurf_contracts.errors import InputError
from subsurf_contracts.units import UnitError

EVERY_MODE = {"modes": ["D", "A", "R"]}
PROFILES = [
    Profile(cycle=1, direction="D", time="2023-03-14T01:00:00", warmer_by=0.5),
    Profile(cycle=1, time="2023-03-17T06:07:08", temperature_flags="1141", error=[2.4] * 50 + [20] * 4),
    Profile(cycle=2, time="2023-03-27T06:07:08", mode="A", pressure=[3, 7.7, 12.1, 300]),
    Profile(cycle=3, time="2023-04-06T06:07:08", mode="R", lat=13.5),
    Profile(cycle=4, time="2023-04-16T06:07:08", position_flag="4"),
]
UNITS = {"time": "UTC", "latitude": "degrees_north", "pres_adjusted": "decibar", "temp_adjusted": "degree_Celsius"}


def erddap_csv(path):
    table = erddap_table(PROFILES).assign(time=lambda rows: rows["time"].dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
    header, rows = table.to_csv(index=False, na_rep="NaN").split("\n", 1)
    path.write_text("\n".join([header, ",".join(UNITS.get(name, "") for name in table), rows]))


def erddap_ragged(path):
    heads = pd.DataFrame([profile.header() for profile in PROFILES]).rename(columns=str.lower)
    levels = erddap_table(PROFILES).drop(columns=heads.columns)
    variables = {name: ("obs", np.array(levels[name].tolist())) for name in levels}
    variables |= {name: ("profile", heads[name].tolist()) for name in heads}
    variables["platform_number"] = ("trajectory", ["2900001"])
    variables["rowSize"] = ("profile", [len(each.pressure) for each in PROFILES], {"sample_dimension": "obs"})
    variables["trajectoryIndex"] = ("profile", [0] * len(PROFILES), {"instance_dimension": "trajectory"})
    xr.Dataset(variables).to_netcdf(path, format="NETCDF3_CLASSIC")


def xarray_dump(path):
    with xr.open_dataset(write_gdac(path.with_name("source.nc"), PROFILES)) as dataset:
        dataset.to_dataframe().to_csv(path)


def xarray_copy(path):
    with xr.open_dataset(write_gdac(path.with_name("source.nc"), PROFILES)) as dataset:
        dataset.to_netcdf(path)


FORMS = {
    "ncei.nc": lambda path: write_gdac(path, PROFILES, case=str.lower),
    "hdf.nc": lambda path: write_gdac(path, PROFILES, form="NETCDF4"),
    "synthetic.nc": lambda path: write_gdac(path, PROFILES, kind="Argo synthetic"),
    "format_2_2.nc": lambda path: write_gdac(path, PROFILES, without=["VERTICAL_SAMPLING_SCHEME"]),
    "argopy.csv": lambda path: argopy_table(PROFILES).to_csv(path),
    "argopy.csv.gz": lambda path: argopy_table(PROFILES).to_csv(path),
    "argopy.parquet": lambda path: argopy_table(PROFILES).to_parquet(path),
    "argopy.nc": lambda path: write_points(path, argopy_table(PROFILES)),
    "shuffled.csv": lambda path: argopy_table(PROFILES).sample(frac=1, random_state=0).to_csv(path),
    "spreadsheet.csv": lambda path: argopy_table(PROFILES).to_csv(
        path, sep=";", decimal=",", date_format="%d/%m/%Y %T"
    ),
    "erddap.csv": erddap_csv,
    "erddap.csvp": lambda path: (
        erddap_table(PROFILES).rename(columns={a: f"{a} ({b})" for a, b in UNITS.items()}).to_csv(path)
    ),
    "erddap.nc": lambda path: write_points(path, erddap_table(PROFILES)),
    "erddap_ragged.nc": erddap_ragged,
    "no_direction.csv": lambda path: erddap_table(PROFILES).drop(columns="direction").to_csv(path),
    "xarray.csv": xarray_dump,
    "xarray.nc": xarray_copy,
}


@pytest.mark.parametrize("name", FORMS)
def test_the_same_profiles_give_the_same_labels_in_any_form(tmp_path, name):
    write_gdac(tmp_path / "gdac.nc", PROFILES)
    FORMS[name](tmp_path / name)
    expected, labels, both = (
        labels_in(tmp_path, argo, truth=EVERY_MODE) for argo in ("gdac.nc", name, ["gdac.nc", name])
    )
    assert len(expected.profiles) == 4
    assert bool(labels.notices) == name.startswith(("argopy", "shuffled", "spreadsheet"))
    assert not both.notices  # the GDAC file has every profile
    for each in (labels, both):
        pd.testing.assert_frame_equal(each.rows().drop(columns="file"), expected.rows().drop(columns="file"), rtol=0)


def test_a_copernicus_file_has_no_cycles_and_is_matched_to_its_copies_by_time(tmp_path):
    write_gdac(tmp_path / "gdac.nc", PROFILES[:2])
    write_copernicus(tmp_path / "GL_PR_PF.nc", PROFILES)
    expected, alone = labels_in(tmp_path, "gdac.nc"), labels_in(tmp_path, "GL_PR_PF.nc")
    assert (alone.profiles["cycle"] < 0).all()
    np.testing.assert_allclose(*(each.values[each.profiles["time"].argsort()] for each in (alone, expected)), atol=1e-3)
    both = labels_in(tmp_path, ["gdac.nc", "GL_PR_PF.nc"], truth={"modes": ["D", "A"]})
    assert both.profiles[["mode", "cycle"]].to_numpy().tolist()[1:] == [["D", 1], ["D", 1]]
    assert both.profiles["mode"].tolist() == ["A", "D", "D"]


@pytest.mark.parametrize("names", [("a.nc", "b.nc"), ("b.nc", "a.nc")])
@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        (("D", "2023", "Argo"), ("R", "2025", "Argo")),
        (("D", "2023", "Argo"), ("A", "2025", "Argo")),
        (("D", "2025", "Argo"), ("D", "2024", "Argo")),
        (("A", "2024", "Argo"), ("R", "2024", "Argo")),
        (("D", "2023", "Argo"), ("D", "2025", "Argo synthetic")),
    ],
)
def test_the_best_copy_counts_whatever_the_order_of_files(tmp_path, names, winner, loser):
    for name, (mode, year, kind), warmer_by in zip(names, (winner, loser), (0, 3), strict=True):
        write_gdac(tmp_path / name, [Profile(mode=mode, warmer_by=warmer_by)], updated=f"{year}0601000000", kind=kind)
    labels = labels_in(tmp_path, "?.nc", truth=EVERY_MODE)
    assert labels.values[:, 7] == pytest.approx([lapse(100)])
    assert labels.dropped_profiles[["file", "reason"]].to_numpy().tolist() == [[names[1], "duplicate"]]


@pytest.mark.parametrize("lacking", [["direction"], ["direction", "cycle_number"]])
def test_a_lone_descent_counts_once_though_one_copy_gives_no_direction(tmp_path, lacking):
    write_gdac(tmp_path / "a.nc", PROFILES[:1])
    erddap_table([PROFILES[0], Profile(wmo="2900002")]).drop(columns=lacking).to_csv(tmp_path / "b.csv")
    labels = labels_in(tmp_path, ["a.nc", "b.csv"])
    assert labels.profiles["direction"].tolist() == ["D", "A"]
    assert labels.dropped_profiles["reason"].tolist() == ["duplicate"]


def test_an_older_copy_does_not_revive_a_profile_that_was_flagged_since(tmp_path):
    write_gdac(tmp_path / "a.nc", [Profile()], updated="20230601000000")
    write_gdac(tmp_path / "b.nc", [Profile(position_flag="4")], updated="20250601000000")
    assert labels_in(tmp_path, "?.nc").dropped_profiles["reason"].tolist() == ["duplicate", "position_flag"]


def test_with_no_scheme_the_first_profile_of_a_single_cycle_is_primary(tmp_path):
    write_gdac(tmp_path / "a.nc", [Profile(scheme="", mode="A"), Profile(scheme="", warmer_by=3)])
    assert labels_in(tmp_path, "a.nc").dropped_profiles["reason"].tolist() == ["mode", "not_primary"]


def test_files_without_core_profiles_are_passed_over_and_counted(tmp_path):
    folder = tmp_path / "argo"
    folder.mkdir()
    for kind in ("Argo meta-data", "B-Argo", "Argo trajectory", "Argo technical"):
        write_gdac(folder / f"{kind}.nc", [Profile(cycle=9)], kind=kind)
    (folder / "README.txt").write_text("Variables: time, latitude, pressure, temperature, and more\n")
    (folder / "notes.csv").write_text("file,size\na.nc,3\n")
    (folder / "map.png").write_bytes(b"\x89PNG")
    (folder / "more.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"no file holds temperature profiles.*1 meta.*Unpack"):
        labels_in(tmp_path, "argo")
    write_gdac(folder / "core.nc", [Profile()])
    labels = labels_in(tmp_path, "argo")
    assert labels.passed_over == {"B": 1, "archive": 1, "meta": 1, "other": 3, "technical": 1, "trajectory": 1}
    assert (labels.profiles["cycle"].tolist(), len(labels.files)) == ([1], 7)


@pytest.mark.parametrize(
    ("name", "lack"),
    [
        ("PLATFORM_NUMBER", "float id"),
        ("DATA_MODE", "data mode"),
        ("POSITION_QC", "flags for position"),
        ("TEMP_ADJUSTED", "adjusted values"),
        ("PRES_ADJUSTED_QC", "adjusted values with their flags"),
    ],
)
def test_a_file_that_cannot_serve_as_truth_is_told_what_it_lacks(tmp_path, name, lack):
    write_gdac(tmp_path / "a.nc", PROFILES, without=[name])
    erddap_table(PROFILES).drop(columns=name.lower()).to_csv(tmp_path / "a.csv")
    write_points(tmp_path / "points.nc", erddap_table(PROFILES).drop(columns=name.lower()))
    for file in ("a.nc", "a.csv", "points.nc"):
        with pytest.raises(InputError, match=rf"{file} cannot serve as truth.*{lack}.*{name}.*audit fetch"):
            labels_in(tmp_path, file)


@pytest.mark.parametrize("modes", [["D"], ["D", "R"]])
def test_plain_names_in_an_erddap_table_never_stand_in_for_adjusted_values(tmp_path, modes):
    table = erddap_table(PROFILES)
    table[[name for name in table if "adjusted" not in name]].to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match="lacks adjusted values"):
        labels_in(tmp_path, "a.csv", truth={"modes": modes})


def test_stated_units_are_converted_or_refused(tmp_path):
    table = erddap_table([Profile()])
    table["temp_adjusted (K)"] = table.pop("temp_adjusted").astype(float) + 273.15
    table.to_csv(tmp_path / "a.csv")
    assert labels_in(tmp_path, "a.csv").values[0, 7] == pytest.approx(lapse(100))
    table.rename(columns={"pres_adjusted": "pres_adjusted (m)"}).to_csv(tmp_path / "a.csv")
    with pytest.raises(UnitError, match=r"a\.csv: PRES_ADJUSTED is in 'm'"):
        labels_in(tmp_path, "a.csv")


def test_a_table_without_rows_gives_no_labels(tmp_path):
    argopy_table(PROFILES)[:0].to_csv(tmp_path / "a.csv")
    assert labels_in(tmp_path, "a.csv").profiles.empty


def test_a_truncated_file_is_an_error_even_outside_the_window(tmp_path):
    path = write_gdac(tmp_path / "a.nc", [Profile(time="2001-01-01")])
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"a\.nc is truncated"):
        labels_in(tmp_path, "a.nc")


@pytest.mark.parametrize("kind", ["Argo", "Argo synthetic"])
def test_a_file_with_its_dimensions_swapped_is_refused(tmp_path, kind):
    with xr.open_dataset(write_gdac(tmp_path / "source.nc", PROFILES, kind=kind)) as dataset:
        dataset.transpose("N_LEVELS", ...).to_netcdf(tmp_path / "swapped.nc")
    with pytest.raises(InputError, match=r"swapped\.nc: \w+ does not fit"):
        labels_in(tmp_path, "swapped.nc")


def test_argopy_s_standard_mode_is_noticed_and_never_recommended(tmp_path):
    argopy_table(PROFILES).to_csv(tmp_path / "a.csv")
    (notice,) = labels_in(tmp_path, "a.csv").notices
    assert notice.startswith("2 of the profiles come from argopy's standard mode (a.csv)")
    argopy_table(PROFILES).drop(columns="DATA_MODE").to_csv(tmp_path / "a.csv")
    with pytest.raises(InputError, match="argopy in its expert mode"):
        labels_in(tmp_path, "a.csv")


@pytest.mark.parametrize("lacking", [[], ["direction"]])
def test_a_later_bounce_neither_counts_nor_makes_the_primary_profile_a_descent(tmp_path, lacking):
    bounce = Profile(scheme="Bounce sampling: averaged", time="2023-03-06T00:00:00", warmer_by=3)
    erddap_table([bounce, Profile()]).drop(columns=lacking).to_csv(tmp_path / "a.csv")
    labels = labels_in(tmp_path, "a.csv")
    assert (labels.profiles["direction"].tolist(), labels.dropped_profiles["reason"].tolist()) == (
        ["A"],
        ["not_primary"],
    )
    assert labels.values[0, 7] == pytest.approx(lapse(100))


def test_a_second_header_or_a_cut_time_stops_an_argo_table(tmp_path):
    table = argopy_table([Profile()]).assign(PSAL=35.0)
    table["TIME"] = table.pop("TIME")
    swapped = table[[{"PSAL": "TEMP", "TEMP": "PSAL"}.get(name, name) for name in table]]
    for text, cause in [
        (table[:20].to_csv() + swapped[20:].to_csv(), "line 22 .*differ from the header"),
        (table.to_csv()[:-4], "line 55 .*'2023-03-05 06:07', looks cut short"),
    ]:
        (tmp_path / "a.csv").write_text(text)
        with pytest.raises(InputError, match=cause):
            labels_in(tmp_path, "a.csv")
