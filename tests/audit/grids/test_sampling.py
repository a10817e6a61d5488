from datetime import date

import gsw
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.grids import DEPTHS, field, opened, profiles, reference, sampled, stored

from subsurf_audit.grids import containers, grid_from_array, sample, sampling, stencil
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region

FIELD = field()
AT = profiles(FIELD)
EXPECTED = reference(FIELD, **AT)


def at_point(array, lat, lon, depth, **options):
    grid = grid_from_array(array, time="daily")
    return sample(grid, lat=[lat], lon=[lon], time=array.time.values[:1], depths=[depth], **options)


@given(st.lists(st.integers(-500, 500), min_size=1, max_size=9, unique=True), st.lists(st.floats(-600, 600)))
def test_a_stencil_rebuilds_each_point_inside_its_axis_and_no_other(nodes, points):
    axis, points = np.sort(nodes), np.array([*np.round(points, 3), *nodes])
    lower, upper, weight, inside = stencil(axis, points)
    assert_array_equal(inside, (points >= axis[0]) & (points <= axis[-1]))
    assert_allclose(((1 - weight) * axis[lower] + weight * axis[upper])[inside], points[inside], atol=1e-9)
    assert_array_equal(lower == upper, weight == 0)


@given(
    order=st.permutations(FIELD.dims),
    flipped=st.sets(st.sampled_from(FIELD.dims)),
    west=st.sampled_from([-4.0, 176.0, 60.0, 356.0, -70.0]),
    seam=st.sampled_from([0, -180]),
    sort=st.booleans(),
    dtype=st.sampled_from(["f4", "f8"]),
    height=st.booleans(),
    hour=st.integers(0, 23),
    turn=st.sampled_from([-360, 0, 360]),
)
def test_layout_never_changes_a_value(order, flipped, west, seam, sort, dtype, height, hour, turn):
    array = field(west=west).transpose(*order).isel(dict.fromkeys(flipped, slice(None, None, -1)))
    array = array.assign_coords(
        lon=((array.lon - seam) % 360 + seam).astype(dtype),
        lat=array.lat.astype(dtype),
        depth=-array.depth if height else array.depth,
        time=array.time + np.timedelta64(hour, "h"),
    )
    grid = grid_from_array(array.sortby("lon") if sort else array, time="daily")
    assert_allclose(sample(grid, **AT | {"lon": AT["lon"] + west + 4 + turn}).values, EXPECTED, rtol=1e-9)


@pytest.mark.parametrize("point", [(5.0999, 0, 9), (9.3001, 0, 9), (6, 4.0001, 9), (6, -4.0001, 9), (6, 0, 1000.001)])
def test_nothing_is_extrapolated(point):
    assert np.isnan(at_point(FIELD, *point).values).all()
    assert np.isnan(at_point(FIELD, *point).nearest).all()


def test_a_profile_without_a_position_or_a_time_is_missing():
    time = np.array(["2023-02-26", "2023-02-26", "NaT", "2020-01-01"], dtype="datetime64[s]")
    grid = grid_from_array(FIELD, time="daily")
    assert np.isnan(sample(grid, lat=[np.nan, 6, 6, 6], lon=[0, np.inf, 0, 0], time=time, depths=[5]).values).all()
    assert sample(grid, lat=[], lon=[], time=time[:0], depths=DEPTHS).values.shape == (0, 5)


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_gap_spreads_only_through_non_zero_weights(gap):
    array = FIELD.copy()
    array[0, 2, 1, 5] = gap
    assert np.isnan([at_point(array, *point).values for point in [(5.2, 0.1, 11), (6.4, 1.9, 199)]]).all()
    assert np.isfinite([at_point(array, *point).values for point in [(5.1, 0.1, 11), (5.2, 0, 11), (6, 1, 10)]]).all()


def test_the_neighbours_show_a_fill_value_that_interpolation_dilutes():
    array = FIELD.copy()
    array[0, 1, 1, 5] = -999
    found = at_point(array, 5.11, 0.01, 1)
    assert found.values > 0
    assert (found.low.item(), found.high.item()) == (-999, np.float32(array[0, :2, :2, 4:6].max()))


def test_a_top_level_stands_for_the_surface_only_when_declared_and_within_five_metres():
    shallow = FIELD.assign_coords(depth=np.float32([0.494, 10, 50, 200, 1000]))
    assert np.isnan(at_point(shallow, 5.1, 0, 0).values)
    assert at_point(shallow, 5.1, 0, 0, surface=True).values == FIELD.values[0, 0, 0, 4]
    assert at_point(shallow, 5.1, 0, 0.494).values == FIELD.values[0, 0, 0, 4]
    assert np.isnan(at_point(FIELD.assign_coords(depth=[5.5, 10, 50, 200, 1000]), 6, 0, 0, surface=True).values)


def test_a_float32_position_on_the_edge_is_inside():
    assert at_point(FIELD, np.float32(5.1), 0, 0).values == FIELD.values[0, 0, 0, 4]


def test_nearest_takes_one_column():
    assert at_point(FIELD, 5.7, 0.4, 10).nearest == np.float32(FIELD.values[0, 1, 1, 4])


@pytest.mark.parametrize("lon", [np.arange(5, 360, 10), np.arange(-175, 180, 10), np.arange(5, 366, 10)])
def test_a_global_grid_wraps(lon):
    grid = grid_from_array(xr.DataArray([lon % 360] * 2, coords={"lat": [0, 10], "lon": lon}), time="constant")
    assert_allclose(sample(grid, lat=[5] * 3, lon=[0, 180, -1]).values, [180, 180, 215])
    cut = grid.read(None, Region(south=0, north=10, west=-10, east=10))
    assert cut.lon.values.tolist() == [-15, -5, 5, 15]
    assert cut.values[0].tolist() == [345, 355, 5, 15]


def test_pressure_levels_are_placed_at_each_profiles_latitude():
    dbar, lat = np.array([0.0, 400, 1100]), np.array([0.0, 60])
    depth = -gsw.z_from_p(dbar[:, None, None], lat[:, None]) * np.ones(2)
    array = xr.DataArray(depth, coords={"pres": ("pres", dbar, {"units": "dbar"}), "lat": lat, "lon": [0, 10]})
    found = sample(grid_from_array(array, time="constant"), lat=lat, lon=[5, 5], depths=[0, 100, 1000, 1095])
    assert_allclose(found.values, [[0, 100, 1000, np.nan]] * 2, atol=1e-6)


def test_depths_must_suit_the_field():
    with pytest.raises(InputError, match="no axis of depth"):
        sample(grid_from_array(FIELD.isel(depth=0, drop=True), time="daily"), **AT)
    with pytest.raises(InputError, match="5 levels"):
        sample(grid_from_array(FIELD, time="daily"), **AT | {"depths": None})
    single = sample(grid_from_array(FIELD.isel(depth=[0]), time="daily"), **AT | {"depths": None})
    assert_allclose(single.values, EXPECTED[:, 0])


@pytest.mark.parametrize("chunks", [(1, 5, 7, 9), (6, 1, 2, 2), (4, 2, 3, 4)])
def test_no_chunk_is_read_twice_however_often_profiles_repeat(tmp_path, monkeypatch, chunks):
    grid = opened(stored(FIELD, tmp_path / "f.nc", encoding={"temp": {"zlib": True, "chunksizes": chunks}}))
    touched, read = [], containers.Variable.read

    def spy(variable, box=()):
        spans = [range(cut.start // size, (cut.stop - 1) // size + 1) for cut, size in zip(box, chunks, strict=True)]
        touched.extend(np.stack(np.meshgrid(*spans), axis=-1).reshape(-1, 4).tolist())
        return read(variable, box)

    monkeypatch.setattr(containers.Variable, "read", spy)
    monkeypatch.setattr("subsurf_audit.grids.blocks._BLOCK_VALUES", 1)
    repeated = {name: np.tile(AT[name], 30) for name in ("lat", "lon", "time")}
    assert_allclose(sample(grid, **repeated, depths=DEPTHS).values, np.tile(EXPECTED, (30, 1)))
    assert len(touched) == len(np.unique(touched, axis=0))


@pytest.mark.parametrize("days_per_chunk", [1, 4, 6])
def test_cutting_the_work_into_batches_changes_nothing(tmp_path, monkeypatch, days_per_chunk):
    monkeypatch.setattr(sampling, "_TASK_VALUES", 700)
    monkeypatch.setattr(sampling, "_CACHED_VALUES", 50)
    file = stored(FIELD, tmp_path / "f.nc", encoding={"temp": {"chunksizes": (days_per_chunk, 5, 7, 9)}})
    assert_allclose(sampled(file, at=AT), EXPECTED)


def test_only_the_days_that_are_needed_are_read(tmp_path):
    store = stored(FIELD, tmp_path / "f.zarr", encoding={"temp": {"chunks": (1, 5, 7, 9)}})
    (store / "temp/c/2/0/0/0").write_bytes(b"damaged")
    others = AT["time"].astype("datetime64[D]") != FIELD.time.values[2]
    spared = {name: AT[name][others] for name in ("lat", "lon", "time")}
    assert_allclose(sampled(store, at=AT | spared), EXPECTED[others])
    with pytest.raises(InputError, match=r"f\.zarr.*damaged"):
        sampled(store, at=AT)


def test_read_gives_the_days_and_the_region_in_order_with_a_margin(tmp_path):
    odd = FIELD.assign_coords(lon=FIELD.lon % 360).sortby("lon").sortby("lat", ascending=False).T
    grid = opened(*(stored(odd.isel(time=[day, day + 3]), tmp_path / f"{day}.nc") for day in range(3)))
    days, region = Days(date(2023, 2, 27), date(2023, 3, 2)), Region(south=5.8, north=7, west=-1, east=1.5)
    cut = grid.read(days, region)
    xr.testing.assert_allclose(cut, FIELD.isel(time=slice(1, 5), lat=slice(4), lon=slice(2, 7)), atol=1e-5)
    assert grid.read(days, region, depths=[0, 20]).depth.values.tolist() == [0, 10, 50]
    assert grid.read(Days(date(2020, 1, 1), date(2020, 1, 2)), region).sizes["time"] == 0
    with pytest.raises(InputError, match="outside the study's region"):
        grid.read(days, Region(south=5, north=9, west=50, east=60))
