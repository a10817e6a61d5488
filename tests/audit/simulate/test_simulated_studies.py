from datetime import date

import netCDF4
import numpy as np
import pytest
import xarray as xr

from subsurf_audit import simulate
from subsurf_audit.grids import open_grid, sample
from subsurf_audit.labels import build_labels
from subsurf_audit.physics.teos import from_in_situ, to_in_situ
from subsurf_audit.simulate import Ocean, Places, Size, write_audit_study, write_floor, write_training_study
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.loading import load_study
from subsurf_contracts.paths import find
from subsurf_contracts.units import to_standard

MARCH = Days(date(2023, 3, 1), date(2023, 3, 12))
SPECK = Size(MARCH, floats=3, resolution=5)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return load_study(write_audit_study(tmp_path_factory.mktemp("small"), size="small"))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return load_study(write_training_study(tmp_path_factory.mktemp("tiny"), size="tiny", extra="[hazards]\n"))


def at(study, source, time, lat, lon, depths=None):
    grid = open_grid(source, find(study, source.path, key="source"), key="source")
    return sample(grid, lat=lat, lon=lon, time=time, depths=depths).values, grid.units


def where(labels):
    return [labels.profiles[name].to_numpy() for name in ("time", "lat", "lon")]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_file_says_that_it_is_simulated(small, tiny):
    for study in (small, tiny):
        assert study.simulated
        for path in study.file.parent.rglob("*.nc"):
            with netCDF4.Dataset(path) as file:
                assert (file.simulated, file.title.split()[0]) == ("true", "Simulated")


def test_labels_recover_the_ocean_through_every_defect(small):
    labels, ocean = build_labels(small, small.windows.test), Ocean()
    assert np.nanmax(np.abs(labels.values - ocean.temperature(Places.points(*where(labels)), labels.depths))) < 0.2
    assert set(labels.profiles["direction"]) == {"A", "D"}
    assert all(wmo.startswith("99") for wmo in labels.profiles["wmo"])
    fleet = simulate.launch(ocean, small.windows.test, 64).profiles
    fatal = fleet["defect"].isin(["real_time", "no_position", "pressure_error", "adjusted_fill"])
    assert fleet["defect"].nunique() == 11
    assert len(labels.profiles) == (~fatal & small.region.contains(fleet["lat"], fleet["lon"])).sum()


def test_daily_files_hold_the_same_profiles_as_float_files(tmp_path):
    studies = [
        write_audit_study(tmp_path / by, size=SPECK._replace(floats=30), argo_files=by) for by in ("float", "daily")
    ]
    by_float, by_day = (build_labels(load_study(study), MARCH) for study in studies)
    assert (len(by_float.files), len(by_day.files)) == (30, 12)
    np.testing.assert_array_equal(by_float.values, by_day.values)


def test_the_small_study_can_give_verdicts_and_they_are_mixed(small):
    labels = build_labels(small, small.windows.test)
    time, lat, lon = where(labels)
    depths, truth, errors = labels.depths[1:], labels.values[:, 1:], {}
    for name, product in small.products.items():
        celsius, _ = at(small, product, time, lat, lon, depths)
        salinity = at(small, product.salinity, time, lat, lon, depths)[0] if product.salinity else None
        place = {"depth": depths, "lat": lat[:, None], "lon": lon[:, None]}
        errors[name] = to_in_situ(celsius, product.temperature, salinity=salinity, **place) - truth
    margins = {}
    for name in small.comparators:
        rows = np.isfinite(errors[name])
        assert np.isfinite(errors["model"][rows]).all()
        assert min(labels.profiles["wmo"][each].nunique() for each in rows.T) >= 50
        theirs, ours = (np.sqrt(np.mean(errors[each] ** 2, axis=0, where=rows)) for each in (name, "model"))
        margins[name] = theirs - ours
    assert margins["climatology"].mean() > 0.1
    assert margins["reanalysis"][0] > 0 > margins["reanalysis"][-1]
    shared = np.isfinite(errors["reanalysis"][:, 6:8]).all(axis=1)
    model, reanalysis = errors["model"][shared], errors["reanalysis"][shared]
    assert np.corrcoef(model[:, 6], model[:, 7])[0, 1] > 0.8
    assert np.corrcoef(model[:, 6], reanalysis[:, 6])[0, 1] > 0.3


def test_the_reanalysis_holds_teos10_potential_temperature(monkeypatch):
    made = simulate.reanalysis(Ocean(), MARCH, 2.5)
    monkeypatch.setattr("subsurf_audit.simulate.products._potential", lambda in_situ: in_situ)
    in_situ = simulate.reanalysis(Ocean(), MARCH, 2.5)["thetao"].values
    place = {"depth": made["depth"].values[:, None, None], "lat": made["latitude"].values[:, None]}
    exact = from_in_situ(in_situ, "potential", salinity=made["so"].values, lon=made["longitude"].values, **place)
    assert np.nanmax(np.abs(made["thetao"].values - exact)) < 0.002 < 0.1 < np.nanmax(in_situ - exact)


def test_a_packed_file_holds_what_was_made_in_memory(small):
    made = simulate.reanalysis(Ocean(), small.windows.test)
    with xr.open_dataset(small.file.parent / "products/reanalysis.nc") as stored:
        assert stored["thetao"].encoding["dtype"] == np.int16
        xr.testing.assert_allclose(stored, made, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "quantity", "true", "error"),
    [
        ("sst", "temperature", lambda ocean, places: ocean.temperature(places, 0, hidden=False), 0.25),
        ("sss", "salinity", lambda ocean, places: ocean.salinity(places, 0, hidden=False), 0.25),
        ("sea_level", "length", lambda ocean, places: ocean.sea_level(places), 0.025),
        ("current_u", "speed", lambda ocean, places: ocean.current(places)[0], 0.15),
        ("current_v", "speed", lambda ocean, places: ocean.current(places)[1], 0.15),
        ("wind_u", "speed", lambda ocean, places: ocean.wind(places)[0], 1),
        ("wind_v", "speed", lambda ocean, places: ocean.wind(places)[1], 1),
    ],
)
def test_each_input_observes_the_ocean_with_errors_and_short_gaps(tiny, name, quantity, true, error):
    source = tiny.inputs[name]
    grid = open_grid(source, find(tiny, source.path, key=name), key=name)
    field = grid.read(Days(date(2021, 12, 7), date(2023, 3, 31)), tiny.region).sel(lat=slice(8, 18), lon=slice(60, 70))
    seen = to_standard(field.values, grid.units, quantity).reshape(len(field["time"]), -1)
    truth = true(Ocean(), Places.grid(field["time"], field["lat"], field["lon"])).reshape(seen.shape)
    assert error / 10 < np.sqrt(np.nanmean((seen - truth) ** 2)) < error
    gaps = np.unique(field["time"].values[np.isnan(seen).any(axis=1)].astype("datetime64[D]"))
    assert gaps.size > 1
    assert np.diff(gaps).min() > np.timedelta64(1, "D")


def test_the_training_study_has_its_extra_tables_and_data_in_every_window(tiny):
    assert tiny.hazards
    for days in tiny.windows.declared().values():
        labels = build_labels(tiny, days)
        assert labels.profiles["wmo"].nunique() >= 50
        assert np.isfinite(at(tiny, tiny.target, *where(labels), np.array([100.0]))[0]).mean() > 0.5


def test_the_floor_is_the_ocean_without_its_hidden_part(tmp_path):
    with xr.open_dataset(write_floor(tmp_path / "floor.nc", MARCH, seed=2, resolution=2.5)) as floor:
        column = floor["temperature"].sel(lat=15, lon=65)
        expected = Ocean(2).temperature(Places.points(column["time"], 15, 65), column["depth"], hidden=False)
        np.testing.assert_allclose(column, expected, atol=1e-3)


def test_writing_again_gives_the_same_bytes_and_leaves_nothing_stale(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_audit_study(tmp_path, size=SPECK)
    first = contents(tmp_path)
    write_audit_study(tmp_path, seed=1, size=SPECK._replace(floats=9))
    assert contents(tmp_path) != first
    write_audit_study(tmp_path, size=SPECK)
    assert contents(tmp_path) == first
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("written_before", [False, True])
@pytest.mark.parametrize("name", ["study.toml", "argo/2902269_prof.nc", "products/model.nc", ".simulated"])
def test_a_users_file_or_edit_is_never_replaced(tmp_path, name, written_before):
    if written_before:
        write_audit_study(tmp_path, size=SPECK)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=name):
        write_audit_study(tmp_path, size=SPECK)
    assert contents(tmp_path) == before


def test_a_write_that_is_interrupted_can_be_repeated(tmp_path, monkeypatch):
    write_audit_study(tmp_path, size=SPECK)
    move = type(tmp_path).replace

    def interrupted(path, target):
        if target == tmp_path / "products/model.nc":
            raise KeyboardInterrupt
        return move(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            write_audit_study(tmp_path, seed=1, size=SPECK)
    assert not (tmp_path / "study.toml").exists()
    assert load_study(write_audit_study(tmp_path, seed=1, size=SPECK)).simulated


@pytest.mark.parametrize(
    ("write", "size", "cause"),
    [
        (write_audit_study, "huge", "small, demo, full"),
        (write_audit_study, SPECK._replace(floats=0), "0 floats"),
        (write_audit_study, SPECK._replace(resolution=0), "step of 0"),
        (write_audit_study, SPECK._replace(test=Days(MARCH.last, MARCH.first)), "after the last"),
        (write_training_study, "huge", "tiny, demo"),
        (write_training_study, simulate.TRAINING_SIZES["tiny"]._replace(stop=MARCH), "disjoint"),
    ],
)
def test_an_impossible_size_is_named_and_nothing_is_written(tmp_path, write, size, cause):
    with pytest.raises(InputError, match=cause):
        write(tmp_path, size=size)
    assert not contents(tmp_path)


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="taken"):
        write_audit_study(tmp_path / "taken", size=SPECK)
