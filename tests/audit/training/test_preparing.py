import json
import shutil
import threading
from datetime import date

import gsw
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from support.training import LAT, LON, days, grid, write_study

from subsurf_audit import ContractError, InputError
from subsurf_audit.training import Nodes, harmonising, open_data, prepare, raw, tasks
from subsurf_audit.training.harmonising import fill_gaps
from subsurf_audit.training.regridding import regrid
from subsurf_audit.training.year_stores import YearStore

TIME = days("2020-01-01", "2020-02-10")
RAMP = 10 + np.arange(len(TIME))[:, None, None] / 4


def surface(study, name="sst"):
    return open_data(study)["test"].surface(history=25)[name]


def test_a_coarser_grid_gets_area_averages(tmp_path):
    fine = grid(np.random.default_rng(0).uniform(20, 30, (len(TIME), len(LAT), len(LON))), TIME)
    cell = fine.sel(time="2020-02-03", lat=slice(11.5, 12.5), lon=slice(61.5, 62.5))
    found = surface(write_study(tmp_path, sst=fine)).sel(time="2020-02-03", lat=12, lon=62)
    assert_allclose(found, cell.weighted(np.cos(np.radians(cell.lat))).mean(), atol=1e-5)


def test_a_fine_source_is_read_a_few_days_at_a_time_and_gives_the_same_fields(tmp_path, monkeypatch):
    fine = grid(np.random.default_rng(0).uniform(20, 30, (len(TIME), len(LAT), len(LON))), TIME)
    fine[10:12] = np.nan
    for name in ("whole", "parts"):
        (tmp_path / name).mkdir()
    whole, lengths, read_raw = surface(write_study(tmp_path / "whole", sst=fine)), [], tasks.read_raw
    monkeypatch.setattr(harmonising, "VALUES_AT_ONCE", 2 * fine[0].size)
    monkeypatch.setattr(tasks, "read_raw", lambda *given: (got := read_raw(*given), lengths.append(len(got.values)))[0])
    assert_array_equal(surface(write_study(tmp_path / "parts", sst=fine)), whole)
    assert 0 < max(lengths) < 8


@pytest.mark.parametrize("rows", [slice(None), slice(0, len(LAT) // 2)])
def test_a_day_too_large_for_memory_is_read_in_bands_and_gives_the_same_fields(tmp_path, monkeypatch, rows):
    random = np.random.default_rng(0)
    fine = grid(random.uniform(20, 30, (len(TIME), len(LAT), len(LON))), TIME)[:, rows]
    fields = {
        "sst": fine.where(fine < 28),
        "bathymetry": grid(random.uniform(-900, 90, (len(LAT), len(LON))), units="m"),
    }
    whole, parts = (open_data(write_study(tmp_path / name, **fields)) for name in ("whole", "parts"))
    expected, sizes, read_raw = [whole["test"].surface(), whole.bathymetry()], [], tasks.read_raw
    monkeypatch.setattr(raw, "VALUES_AT_ONCE", 1)
    monkeypatch.setattr(tasks, "read_raw", lambda *given: (sizes.append(len(given[-1].lat)), read_raw(*given))[1])
    xr.testing.assert_identical(parts["test"].surface(), expected[0])
    xr.testing.assert_identical(parts.bathymetry(), expected[1])
    assert min(sizes) == 1


def test_a_file_that_lacks_the_selected_value_serves_no_day(tmp_path):
    sst = grid(RAMP, TIME).assign_attrs(units="degC")
    study = write_study(tmp_path, {"inputs.sst.select": {"member": 0}}, sst=sst.expand_dims(member=[0]))
    (sst + 1).assign_attrs(units="degC").expand_dims(member=[1]).to_netcdf(tmp_path / "sst/0.nc")
    assert_allclose(surface(study)[:, 0, 0], RAMP[6:, 0, 0], rtol=1e-6)


@given(step=st.sampled_from([0.1, 0.25, 0.5, 1, 2.5]), offset=st.floats(0, 1), coast=st.floats(59, 66))
def test_land_never_bleeds_into_the_sea(step, offset, coast):
    nodes = Nodes(np.arange(10.0, 15), np.arange(60.0, 66), np.zeros(1), 1)
    lat, lon = np.arange(5 + offset, 20, step), np.arange(55 + offset, 70, step)
    found = regrid(grid(np.where(lon < coast, 28, np.nan), lat=lat, lon=lon).values, lat, lon, nodes)
    assert_allclose(found[np.isfinite(found)], 28, rtol=1e-6)
    assert np.isfinite(found[:, nodes.lon < coast - step]).all()
    assert np.isnan(found[:, nodes.lon > coast + step]).all()


def test_a_coarse_source_across_the_date_line_is_interpolated(tmp_path):
    lat, lon = np.arange(20.0, 0, -4), np.arange(-178.0, 180, 4)
    fields = {"sst": grid(lat[:, None] + lon % 360 / 20, TIME, lat=lat, lon=lon)}
    fields["bathymetry"] = grid(-4000, lat=lat, lon=lon, units="m")
    found = surface(write_study(tmp_path, {"region.west": 177, "region.east": -177}, **fields))[-1]
    assert_array_equal(found.lon, np.arange(177, 184))
    assert_allclose(found, found.lat + found.lon / 20, rtol=1e-6)


def test_sub_daily_winds_become_daily_means_in_standard_units(tmp_path):
    time = pd.date_range("2020-01-01", "2020-02-10T06", freq="6h")
    wind = grid((100.0 * time.hour.to_numpy() / 6 - 50)[:, None, None], time, units="cm/s")
    found = surface(write_study(tmp_path, {"inputs.wind_u.max_gap_days": 0}, wind_u=wind), "wind_u")
    assert_allclose(found[:-1], 1.0, rtol=1e-6)
    assert found[-1].isnull().all(), "half a day is no daily mean"


def test_gaps_are_filled_from_the_past_up_to_the_limit(tmp_path):
    sst = grid(RAMP, TIME).drop_sel(time=days("2020-01-30", "2020-02-02"))  # across the end of a stored chunk
    study = write_study(tmp_path, {"inputs.sst.max_gap_days": 2}, sst=sst)
    found = surface(study).sel(time=slice("2020-01-29", "2020-02-03"))[:, 0, 0]
    assert_allclose(found, [17, 17, 17, np.nan, np.nan, 18.25], rtol=1e-6)
    assert prepare(study).empty_days == {"sst": 2}


@given(arrays(np.float32, (12, 3), elements=st.sampled_from([np.nan, 1, 2, 3])), st.integers(1, 4))
def test_filling_gaps_is_a_forward_fill(values, limit):
    filled, age = fill_gaps(values.copy(), limit)
    assert_array_equal(filled, pd.DataFrame(values).ffill(limit=limit))
    assert_array_equal(age > 0, np.isnan(values) & ~np.isnan(filled))


def test_the_target_is_converted_to_in_situ_at_the_study_s_depths(tmp_path):
    depth = np.array([0.5, 40, 60, 120])
    keys = {"target.temperature": "potential", "target.salinity": {"path": "salinity", "time": "constant"}}
    fields = {"target": grid((28 - depth / 10)[:, None, None], TIME, depth=depth)}
    fields["salinity"] = grid(35, depth=depth, units="psu")
    study = write_study(tmp_path, keys | {"windows.fit": ["2020-01-01", "2020-01-03"]}, **fields)
    pressure = gsw.p_from_z(-np.array([0, 50, 100]), 10)
    absolute = gsw.SA_from_SP(35, pressure, 60, 10)
    expected = gsw.t_from_CT(absolute, gsw.CT_from_pt(absolute, [27.95, 23, 18]), pressure)
    assert_allclose(open_data(study)["fit"].target()[0, :, 0, 0], expected, atol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_bathymetry_is_the_mean_depth_of_the_water_whichever_way_it_points(tmp_path, sign):
    coast = grid(sign * np.where(LON < 61.25, -3000, 900), units="m")
    sst = grid(np.where(LON < 61.25, 28, np.nan), TIME)
    study = write_study(tmp_path, {"truth.bathymetry.positive": None}, sst=sst, bathymetry=coast)
    assert_allclose(open_data(study).bathymetry()[0], [3000, 3000, 0, 0, 0, 0], rtol=1e-6)


def test_new_and_changed_days_are_added_without_redoing_the_rest(tmp_path):
    sst = grid(RAMP, TIME)
    study = write_study(tmp_path, sst=sst[:-3])
    assert [prepare(study).new_days["sst"] for _ in range(2)] == [32, 0]
    for offset in (0, 1):
        (sst[-3:] + offset).assign_attrs(units="degC").to_netcdf(tmp_path / "sst/b.nc")
        assert prepare(study).new_days == {"sst": 3}
        with xr.open_zarr(tmp_path / "training/prepared/sst/2020.zarr", consolidated=False) as stored:
            assert_allclose(stored["sst"].sel(time="2020-02-10"), 20 + offset, rtol=1e-6)


@pytest.mark.parametrize("keys", [{"inputs.sst.fill_values": [20]}, {"resolution": 0.5}, {"region.north": 13}])
def test_a_changed_declaration_is_never_served_from_the_old_store(tmp_path, keys):
    prepare(write_study(tmp_path / "used", sst=grid(RAMP, TIME)))
    fresh = write_study(tmp_path / "fresh", keys, sst=grid(RAMP, TIME))
    (tmp_path / "used/study.toml").write_text(fresh.read_text())
    xr.testing.assert_equal(surface(tmp_path / "used/study.toml"), surface(fresh))


def test_a_killed_run_resumes(tmp_path, monkeypatch):
    study, write = write_study(tmp_path, sst=grid(RAMP, TIME)), YearStore.write

    def dying(year_store, span, *rest):
        if span.last == date(2020, 2, 10):
            raise KeyboardInterrupt
        write(year_store, span, *rest)

    with monkeypatch.context() as patch:
        open_data(study).on(date(2020, 2, 1)).surface(history=25)
        patch.setattr(YearStore, "write", dying)
        with pytest.raises(KeyboardInterrupt):
            prepare(study)
    assert prepare(study).new_days == {"sst": 9}
    assert_allclose(surface(study)[:, 0, 0], RAMP[6:, 0, 0], rtol=1e-6)


def test_a_cluster_does_the_work_and_gives_the_same_fields(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    sst = grid(RAMP, TIME).assign_attrs(units="degC")
    study = write_study(tmp_path, sst=sst[:20])
    for day in range(20, len(TIME), 7):
        sst[day : day + 7].to_netcdf(tmp_path / f"sst/b{day}.nc")
    monkeypatch.setattr("subsurf_audit.training.file_index._FEWEST_IN_A_BATCH", 2)
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        monkeypatch.setattr("subsurf_audit.training.tasks.harmonise", None)  # only the workers can harmonise now
        assert prepare(study, scheduler=cluster.scheduler_address).new_days == {"sst": 35}
    monkeypatch.undo()
    assert_allclose(surface(study)[:, 0, 0], RAMP[6:, 0, 0], rtol=1e-6)


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        ({"sst": grid(300, TIME)}, ContractError, "holds 300, which is no sea's value in degC"),
        ({"sst": grid(np.where(LON > 64, -999, 28), TIME)}, ContractError, "holds -999.*inputs.sst.fill_values"),
        ({"sst": grid(np.where(LON > 64, 0, 28), TIME)}, ContractError, "holds 0"),
        ({"sst": grid(28, TIME, units=None)}, ContractError, "no units"),
        ({"sst": grid(28, TIME, depth=[0.0, 10.0])}, InputError, "2 levels"),
        ({"ssh": grid(0, TIME)}, InputError, "not one of the usual inputs .*Give inputs.ssh.units"),
        ({"sst": grid(28, days("2019-01-01", "2019-01-09"))}, InputError, "ends on 2019-01-09"),
        ({"sst": grid(28, TIME), "bathymetry": grid(-9, lon=LON[:9], units="m")}, InputError, "pass for land"),
        ({}, InputError, "nothing to prepare"),
    ],
)
def test_an_unusable_source_is_refused_with_its_cause(tmp_path, fields, error, words):
    with pytest.raises(error, match=words):
        prepare(write_study(tmp_path, **fields))


def test_a_training_folder_of_the_user_s_own_is_left_alone(tmp_path):
    (tmp_path / "training").mkdir()
    (tmp_path / "training/curves.png").touch()
    with pytest.raises(InputError, match=r"did not write\. Set training\.folder"):
        prepare(write_study(tmp_path, sst=grid(28, TIME)))
    assert [file.name for file in (tmp_path / "training").iterdir()] == ["curves.png"]


def test_real_sst_keeps_the_cold_wake_and_real_winds_the_monsoon_jet(tmp_path, real):
    basin = real / "grids/basin"
    keys = {
        "region": {"south": 5, "north": 30, "west": 45, "east": 105},
        "resolution": 0.25,
        "windows.test": ["2018-05-15", "2018-07-15"],
        "truth.bathymetry": {"path": str(basin / "etopo5.nc"), "variable": "ROSE", "positive": None},
        "inputs.sst": {"product": "oisst", "path": str(basin / "oisst_v2_2018")},
        "inputs.wind_u": {"path": str(basin / "coads*.nc"), "variable": "UWND", "time": "monthly_climatology"},
    }
    data = open_data(write_study(tmp_path, keys))
    fields = data["test"].surface()
    wake = fields["sst"].sel(lat=slice(8, 17), lon=slice(53, 59))
    assert (wake.sel(time="2018-05-15") - wake.sel(time="2018-05-27")).max() > 2
    assert fields["wind_u"].sel(time="2018-07-15", lat=13, lon=57) > 7
    assert (data.bathymetry() > 0).sum() == pytest.approx(11_736, rel=0.05)


def test_no_task_is_still_at_work_once_an_error_has_been_raised(tmp_path, monkeypatch):
    started, ended, second = [], [], threading.Event()

    def write(_, span, *rest):
        started.append(span)
        if span is started[0]:
            second.wait(1)
            raise ContractError("refused")
        second.set()
        threading.Event().wait(0.3)
        ended.append(span)

    monkeypatch.setattr(YearStore, "write", write)
    with pytest.raises(ContractError):
        prepare(write_study(tmp_path, sst=grid(RAMP, TIME)))
    assert len(ended) == len(started) - 1


def test_days_half_rewritten_by_a_killed_run_are_not_served_once_the_change_is_undone(tmp_path, monkeypatch):
    study = write_study(tmp_path, sst=grid(RAMP, TIME))
    usual, text = surface(study), study.read_text()
    study.write_text(text.replace('time = "daily"', 'time = "daily"\nfill_values = [20]'))
    with monkeypatch.context() as patch:
        patch.setattr("subsurf_audit.training.year_stores.as_mark", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            open_data(study).on("2020-02-10").surface()
    study.write_text(text)
    xr.testing.assert_equal(surface(study), usual)


def test_days_may_be_given_as_people_hold_them_and_others_are_refused(tmp_path):
    data = open_data(write_study(tmp_path, sst=grid(RAMP, TIME)))
    for day in ("2020-02-01", pd.Timestamp("2020-02-01"), np.datetime64("2020-02-01", "ns")):
        assert data.on(day).days == (date(2020, 2, 1),) * 2
    for span, words in {
        ("1/2/2020",): "is not a day",
        ("2020-02-02", "2020-02-01"): "after",
        (date.min,): "year",
    }.items():
        with pytest.raises(InputError, match=words):
            data.on(*span)


def _in_json(old, new):
    return lambda file: file.write_text(file.read_text().replace(old, new))


def _flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    file.write_bytes(content)


DAMAGE = {
    "lost": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "cut": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "flipped": _flip,
}
METADATA_EDITS = [
    ("sst/2020.zarr/sst/zarr.json", _in_json('"degC"', '"K"')),
    ("sst/2020.zarr/sst/zarr.json", _in_json('"little"', '"big"')),
    ("sst/2020.zarr/sst_age/zarr.json", _in_json('"fill_value": 0', '"fill_value": 3')),
    ("sst/2020.zarr/time/zarr.json", _in_json("2020-01-01", "2020-01-02")),
    ("sst/2020.zarr/zarr.json", lambda file: file.write_text("{}")),
    ("sst/2020.zarr/zarr.json", lambda file: file.write_text("[]")),
    ("sst/2020.zarr/sst/c/0/0/0", lambda file: shutil.copy(file.parents[2] / "1/0/0", file)),
    ("sst/2020.zarr/sst_age", shutil.rmtree),
    ("sst/2020.zarr/sst_marks", shutil.rmtree),
    (".sst.json", _in_json(str(date(2020, 2, 10).toordinal()), str(date(2020, 2, 3).toordinal()))),
]


@pytest.fixture
def prepared(tmp_path):
    """A prepared study whose test window opens on a filled gap, so that its ages matter too."""
    noise = np.random.default_rng(0).uniform(20, 30, (len(TIME), len(LAT), len(LON)))
    study = write_study(tmp_path, sst=grid(noise, TIME).drop_sel(time=days("2020-02-01", "2020-02-02")))
    prepare(study)
    return study


def served(data):
    return xr.concat([data["test"].surface(history=history)["sst"] for history in (25, 0)], "time")


def as_xarray_sees_it(study):
    stores = sorted((study.parent / "training/prepared").rglob("*.zarr"))
    return [xr.load_dataset(store, engine="zarr", consolidated=False) for store in stores]


@pytest.mark.parametrize("damage", DAMAGE)
def test_prepare_repairs_damage_to_any_file_of_the_store(prepared, damage):
    folder, usual = prepared.parent / "training/prepared", as_xarray_sees_it(prepared)
    chunks = [f"sst/*/{array}/c/**/0" for array in ("sst", "sst_age", "sst_marks", "sst_age_marks", "lat")]
    for pattern in (*chunks, "sst/*/*/zarr.json", "sst/*/zarr.json", ".sst.json", "bathymetry.zarr/**/*"):
        files = [file for file in folder.glob(pattern) if file.is_file()]
        assert files, pattern
        for file in files:
            DAMAGE[damage](file)
        assert prepare(prepared).empty_days == {"sst": 0}, pattern
        for found, expected in zip(as_xarray_sees_it(prepared), usual, strict=True):
            xr.testing.assert_identical(found, expected)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_read_repairs_damage_even_after_the_days_were_checked(prepared, damage):
    data = open_data(prepared)
    usual = served(data)
    assert usual[-10:-8].isnull().all()
    for name in ("sst/c/1/0/0", "sst_age/c/0/0/0", "sst_age/c/1/0/0", "sst_marks/c/1/0", "sst/zarr.json"):
        DAMAGE[damage](prepared.parent / "training/prepared/sst/2020.zarr" / name)
        xr.testing.assert_identical(served(data), usual)


def test_edits_that_still_decode_never_give_a_wrong_value(prepared):
    usual, seen = served(open_data(prepared)), as_xarray_sees_it(prepared)[-1]
    for name, edit in METADATA_EDITS:
        edit(prepared.parent / "training/prepared" / name)
        xr.testing.assert_identical(served(open_data(prepared)), usual)
        xr.testing.assert_identical(as_xarray_sees_it(prepared)[-1], seen)


def test_only_the_damaged_chunk_is_harmonised_again(prepared):
    (prepared.parent / "training/prepared/sst/2020.zarr/sst/c/1/0/0").unlink()
    assert [prepare(prepared).new_days["sst"] for _ in range(2)] == [9, 0]


def test_days_are_harmonised_again_once_the_code_makes_something_else_of_them(prepared, monkeypatch):
    usual = surface(prepared)
    monkeypatch.setattr(harmonising, "regrid", lambda *arguments: regrid(*arguments) + 0.5)
    assert [prepare(prepared).new_days["sst"] for _ in range(2)] == [35, 0]
    assert_allclose(surface(prepared), usual + 0.5, rtol=1e-6)


def test_files_that_a_user_put_among_the_prepared_ones_survive(prepared):
    notes = [prepared.parent / f"training/prepared/{store}.zarr/notes.txt" for store in ("sst/2020", "bathymetry")]
    for note in notes:
        note.write_text("mine")
    prepared.write_text(prepared.read_text().replace("resolution = 1", "resolution = 0.5"))
    assert prepare(prepared).new_days == {"sst": 35}
    assert [note.read_text() for note in notes] == ["mine"] * 2


def test_a_store_of_the_user_s_own_is_left_alone(prepared):
    store = prepared.parent / "training/prepared/sst/2020.zarr"
    xr.Dataset({"sst": ("x", [1.0])}).to_zarr(store, mode="w", consolidated=False)
    with pytest.raises(InputError, match="was not written by `audit prepare`"):
        prepare(prepared)
    assert json.loads((store / "sst/zarr.json").read_text())["shape"] == [1]


@pytest.mark.parametrize(
    "name",
    ["", *(f"prepared/{name}" for name in ("", "sst", "sst/2020.zarr", "sst/2020.zarr/sst/c", "bathymetry.zarr"))],
)
def test_nothing_is_prepared_through_a_link(prepared, name):
    link, elsewhere = prepared.parent / "training" / name, prepared.parent / "elsewhere"
    link.rename(elsewhere)
    link.symlink_to(elsewhere)
    before = {file: file.read_bytes() for file in elsewhere.rglob("*") if file.is_file()}
    prepared.write_text(prepared.read_text().replace("resolution = 1", "resolution = 0.5"))
    with pytest.raises(InputError, match=f"{link.name} is a link to"):
        prepare(prepared)
    assert {file: file.read_bytes() for file in elsewhere.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("path", ["sst", "sst/*"])
def test_the_notes_that_the_podaac_client_leaves_are_no_data(tmp_path, path):
    study = write_study(tmp_path, {"inputs.sst.path": path}, sst=grid(RAMP, TIME))
    for name in ("OSCAR_L4_OC_FINAL_V2.0.citation.txt", ".update__OSCAR_L4_OC_FINAL_V2.0", ".harmony"):
        (tmp_path / "sst" / name).write_text("A note.")
    assert prepare(study).new_days == {"sst": 35}
    (tmp_path / "sst/a.nc").unlink()
    with pytest.raises(InputError, match="matches no file of data"):
        prepare(study)
