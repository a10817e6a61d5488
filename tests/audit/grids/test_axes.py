"""Holes, indices and terrain-following levels, and cells that were never written."""

import shutil

import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.grids import field, opened, profiles, reference, sampled, stored

from subsurf_audit.grids import grid_from_array, sample
from subsurf_audit.training.nodes import Nodes
from subsurf_audit.training.regridding import regrid
from subsurf_contracts.errors import InputError


def flat(lat=(0.0, 10), lon=(0.0, 10), depth=(0.0, 10)):
    coords = {"depth": ("depth", np.array(depth), {"units": "m"}), "lat": np.array(lat), "lon": np.array(lon)}
    ones = np.ones((len(depth), len(lat), len(lon)))
    return grid_from_array(xr.DataArray(ones, coords, tuple(coords)), time="constant")


@given(st.integers(2, 15), st.integers(1, 10), st.sampled_from(["lat", "lon"]))
def test_nothing_is_interpolated_across_missing_nodes(first, count, axis):
    nodes, points = np.delete(np.arange(30.0), range(first, first + count)), np.arange(0, 29.1, 0.5)
    at = {"lat": np.full(len(points), 5), "lon": np.full(len(points), 5), axis: points}
    found = sample(flat(**{axis: nodes}), **at, depths=[5]).values[:, 0]
    assert_array_equal(np.isnan(found), (points > first - 1) & (points < first + count))


def test_a_stretched_or_nested_axis_has_no_hole():
    assert not flat(lat=np.cumsum(1.3 ** np.arange(10)), lon=np.r_[0:5:0.25, 5:12.0]).holes


def test_missing_levels_are_a_hole_and_doubling_ones_are_not():
    assert flat(depth=[0, 10, 20, 50, 100, 900, 1000]).holes == ["100 to 900 m"]
    assert flat(depth=[0, 50, 75, 100, 400, 600, 800]).holes == ["100 to 400 m"]
    assert not flat(depth=[0, 10, 50, 200, 1000]).holes


@pytest.mark.parametrize("spacing", [0.25, 2])
def test_an_input_is_not_regridded_across_a_hole(spacing):
    lat, lon = np.arange(0, 10.1, spacing), np.r_[0:10.1:spacing, 20:30.1:spacing]
    nodes = Nodes(np.array([5.0]), np.arange(1.0, 30), np.zeros(1), 1.0)
    found = regrid(np.ones((len(lat), len(lon)), np.float32), lat, lon, nodes)[0]
    assert_array_equal(np.isnan(found), (nodes.lon > 10) & (nodes.lon < 20))


def with_axis(old, new, values, **attrs):
    return field().rename({old: new}).assign_coords({new: (new, values, attrs)})


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (with_axis("lon", "xi_rho", np.arange(9.0), axis="X"), "'xi_rho' has no units and seems to hold indices"),
        (with_axis("lon", "i", np.arange(60, 69), axis="X"), "indices"),
        (with_axis("lon", "x", np.arange(9) + 0.5), "indices"),
        (with_axis("lat", "j", np.arange(7.0), axis="Y", units="1"), "not degrees"),
        (with_axis("lat", "lat", np.arange(7.0), units="degrees_south"), "not degrees"),
        (with_axis("lat", "rlat", np.arange(7.0), axis="Y", units="degrees"), "rotated"),
        (with_axis("lat", "lat", np.arange(7)).assign_coords(lon=np.arange(9)), "both count from 0"),
        (with_axis("depth", "k", np.arange(11, 16), axis="Z"), "level indices"),
        (with_axis("depth", "lev", np.arange(5), units="m", standard_name="model_level_number"), "indices"),
        (with_axis("depth", "s_rho", np.linspace(-1, 0, 5), positive="up"), "terrain-following"),
        (with_axis("depth", "z", np.linspace(0, 900, 5), units="m", formula_terms="a: b"), "terrain-following"),
        (with_axis("depth", "z", np.linspace(0.1, 0.9, 5)), "terrain-following"),
    ],
)
def test_indices_and_terrain_following_levels_are_not_degrees_and_metres(array, cause):
    with pytest.raises(InputError, match=cause):
        grid_from_array(array, time="daily")


@pytest.mark.parametrize("over_land", [np.nan, 0, -1, 1e20])
def test_a_mesh_with_no_coordinates_over_land_is_still_a_mesh(tmp_path, over_land):
    array = field()
    lon, lat = np.meshgrid(array.lon, array.lat)
    lon[2:4, 6:], lat[2:4, 6:] = over_land, over_land
    meshed = array.rename(lat="y", lon="x").drop_vars(["y", "x"])
    meshed = meshed.assign_coords(nav_lat=(("y", "x"), lat), nav_lon=(("y", "x"), lon))
    file = stored(meshed, tmp_path / "f.nc", encoding={name: {"_FillValue": 1e20} for name in ("nav_lat", "nav_lon")})
    assert_allclose(sampled(file, at=profiles(array)), reference(array, **profiles(array)))


@pytest.mark.parametrize(
    "encoding",
    [
        {"dtype": "i2", "scale_factor": 0.01, "add_offset": 20, "_FillValue": -32768},
        {"dtype": "u2", "scale_factor": 0.01},
        {"dtype": "f4", "fill_value": 0},
    ],
)
def test_a_chunk_that_was_never_written_is_missing(tmp_path, encoding):
    array, at = field(), profiles(field())
    store = stored(array, tmp_path / "f.zarr", zarr_format=3, encoding={"temp": encoding | {"chunks": (1, 5, 7, 9)}})
    shutil.rmtree(store / "temp/c/2")
    expected = reference(array, **at)
    expected[at["time"].astype("datetime64[D]") == array.time.values[2]] = np.nan
    assert_allclose(sampled(store, at=at), expected, atol=0.006)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_netcdf_cells_that_were_never_written_are_missing_in_every_type(tmp_path, dtype):
    file = stored(xr.Dataset(coords={"lat": [0, 10], "lon": [0, 10]}), tmp_path / "f.nc")
    with netCDF4.Dataset(file, "a") as dataset:
        dataset.createVariable("t", dtype, ("lat", "lon"))[0] = 20
    assert_array_equal(sample(opened(file, time="constant"), lat=[0, 10], lon=[5, 5]).values, [20, np.nan])


def test_a_backslash_in_a_name_is_only_a_character(tmp_path):
    array = field()
    file = stored(array, tmp_path / "f.nc").rename(tmp_path / "a\\b.nc")
    assert_allclose(sampled(file, at=profiles(array)), reference(array, **profiles(array)))
