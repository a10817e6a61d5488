import gsw
import netCDF4
import numpy as np
import pytest
from support.argo import labels_in

from subsurf_contracts.errors import InputError

EVERYWHERE = {
    "region": {"south": -90, "north": 90, "west": -180, "east": 180},
    "windows": {"test": ["1990-01-01", "2030-01-01"]},
    "known": (-90.0, 90.0),
}
KEY = ["wmo", "cycle", "direction"]


@pytest.fixture
def read(real, tmp_path):
    return lambda pattern, modes="D": labels_in(
        tmp_path, str(real / "argo" / pattern), truth={"modes": list(modes)}, **EVERYWHERE
    )


def plain_labels(path, depths):
    """The rules again, one profile and one depth at a time, through the netCDF library."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        data = {name.upper(): variable[...] for name, variable in file.variables.items()}
    good = [b"1", b"2"]
    for row, lat in enumerate(data["LATITUDE"]):
        if data["DATA_MODE"][row] != b"D" or not {data["JULD_QC"][row], data["POSITION_QC"][row]} <= {*good}:
            continue
        pressure, temperature, error = (
            data[name][row] for name in ("PRES_ADJUSTED", "TEMP_ADJUSTED", "PRES_ADJUSTED_ERROR")
        )
        valid = np.isin(data["PRES_ADJUSTED_QC"][row], good) & np.isin(data["TEMP_ADJUSTED_QC"][row], good)
        valid &= (pressure < 99999) & (temperature < 99999) & ~((error >= 20) & (error < 99999))
        distinct = np.unique(pressure[valid])
        means = [temperature[valid & (pressure == each)].astype(float).mean() for each in distinct]
        metres = -gsw.z_from_p(distinct.astype(float), lat)
        wmo = data["PLATFORM_NUMBER"][row].tobytes().decode().strip(" \0")
        for depth in depths:
            span = min(metres[metres >= depth], default=np.inf) - max(metres[metres <= depth], default=-np.inf)
            if span < (50 if depth <= 100 else 100):
                key = (wmo, data["CYCLE_NUMBER"][row], data["DIRECTION"][row].decode(), depth)
                yield key, np.interp(depth, metres, means)


@pytest.mark.parametrize(
    "name",
    [
        *(f"whole_days/{day}_prof.nc" for day in (20230320, 20230615, 20241017)),
        "floats/gdac_prof/1902673_prof.nc",
        "floats/nodc_single/nodc_D2901857_233.nc",
        "odd/6900388_prof.nc",
        "odd/D2901623_000D.nc",
        "tables/coriolis_dataselection/argo-profiles-2902975.nc",
    ],
)
def test_labels_agree_with_a_plain_loop(real, read, name):
    labels = read(name)
    expected = dict(plain_labels(real / "argo" / name, labels.depths))
    assert expected
    assert labels.rows().set_index([*KEY, "depth"])["label"].to_dict() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("daily", "floats/gdac_prof", 45),
        ("daily/2023", "tables/argopy_csv/argopy_bob_2023-12.csv", 19),
        ("odd/SD3902131_001D.nc", "odd/D3902131_001D.nc", 1),
        ("odd/SR6903247_372.nc", "odd/R6903247_372.nc", 1),
    ],
)
def test_two_forms_of_one_profile_give_identical_labels(read, first, second, shared):
    one, other = read(first, "DAR"), read(second, "DAR")
    pairs = one.profiles.reset_index().merge(other.profiles.reset_index(), on=[*KEY, "mode"])
    assert len(pairs) == shared
    np.testing.assert_array_equal(one.values[pairs["index_x"]], other.values[pairs["index_y"]])


def test_a_float_in_r_d_and_whole_files_counts_once(read):
    labels = read("floats/**/*2902269*.nc", "DAR")
    assert labels.profiles["file"].str.contains("/D2902269_").tolist() == [True] * 57
    assert labels.dropped_profiles["reason"].tolist() == ["duplicate"] * 114


def test_a_folder_of_odd_files_is_read_whole(read):
    labels = read("odd")
    assert labels.passed_over == {"B": 2, "meta": 1}
    reasons = labels.dropped_profiles.groupby("wmo")["reason"].agg(set)
    assert reasons[["1901046", "4902252", "13857"]].tolist() == [
        {"no_valid_levels"},
        {"no_position"},
        {"mode", "duplicate"},
    ]
    assert labels.profiles.query("wmo == '3902131' and cycle == 1")["file"].str.contains("/D39").tolist() == [True] * 2


@pytest.mark.parametrize(
    ("name", "modes", "profiles"),
    [
        ("argopy_csv/argopy_atlantic_2025-09.csv", "AR", 45),
        ("copernicus_insitu_nc/GL_PR_PF_1902271.nc", "A", 112),
        ("copernicus_insitu_nc/GL_PR_PF_5906438.nc", "R", 33),
        ("erddap_nc/erddap_1901393.nc", "D", 367),
        ("erddap_nc/erddap_box_2004-01.nc", "D", 3),
        ("homemade_csv/xarray_to_dataframe_13857.csv", "R", 1),
    ],
)
def test_exports_give_labels_in_their_own_mode(read, name, modes, profiles):
    assert len(read(f"tables/{name}", modes).profiles) == profiles


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("argovis_json/argovis_1901393.json", "Argovis JSON lacks"),
        ("argovis_json/argovis_empty.json", "no file holds temperature profiles"),
        ("coriolis_dataselection/argo-profiles-2902975.csv", "lacks the data mode"),
        ("erddap_nc/erddap_no_match_error_body.nc", "not a NetCDF file.*no matching results"),
        ("parquet/lake_2023-12.parquet", "lacks flags"),
        ("parquet/no_id_no_qc_2022.parquet", "lacks the float id"),
        ("transcribed_excerpts/euroargo_dataselection.csv", "lacks the data mode"),
        ("transcribed_excerpts/ifremer_erddap.csv", "PRES_ADJUSTED, PRES_ADJUSTED_QC"),
        ("transcribed_excerpts/incois_erddap.csv", "lacks the data mode"),
    ],
)
def test_exports_that_cannot_serve_as_truth_say_why(read, name, cause):
    with pytest.raises(InputError, match=cause):
        read(f"tables/{name}")
