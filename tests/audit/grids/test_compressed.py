"""Compressed NetCDF-4 files are inflated outside the netCDF library, and must give exactly what it would."""

from contextlib import contextmanager

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.grids import field, opened, profiles, reference, sampled, stored

from subsurf_audit.formats.netcdf.direct import DeflatedValues
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region

FIELD = field()
AT = profiles(FIELD)
EXPECTED = reference(FIELD, **AT)
EVERYWHERE = Region(south=0, north=20, west=-10, east=10)


@pytest.fixture(autouse=True, scope="module")
def small_chunks_count():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("subsurf_audit.grids.opening._SMALLEST_DIRECT_CHUNK", 1)
        yield


@pytest.fixture
def inflated(monkeypatch):
    """The boxes that were read without the netCDF library."""
    boxes, read = [], DeflatedValues.__getitem__
    monkeypatch.setattr(DeflatedValues, "__getitem__", lambda self, box: boxes.append(box) or read(self, box))
    return boxes


@contextmanager
def point_by_point():
    """As for a few profiles in large chunks, for which no box is put together."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("subsurf_audit.grids.blocks._BLOCK_VALUES", 1)
        patch.setattr("subsurf_audit.grids.blocks._FEW_POINTS", 1e-9)
        patch.setattr(DeflatedValues, "__getitem__", None)
        yield


def with_axes(path, **options):
    """A file with the axes of FIELD, and a variable ``temp`` that has no values yet."""
    stored(FIELD.to_dataset().drop_vars("temp"), path, unlimited_dims=["time"])
    file = netCDF4.Dataset(path, "a")
    file.createVariable("temp", options.pop("dtype", "f4"), FIELD.dims, **{"zlib": True} | options).units = "degC"
    return file


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    dtype=st.sampled_from(["i1", "u2", "i2", "i4", "f4", "f8"]),
    is_big_endian=st.booleans(),
    shuffle=st.booleans(),
    chunks=st.tuples(*(st.integers(1, size) for size in FIELD.shape)),
)
def test_every_type_and_chunking_reads_as_the_library_reads_it(tmp_path_factory, dtype, is_big_endian, shuffle, chunks):
    path, order = tmp_path_factory.mktemp("deflated") / "f.nc", {"endian": "big" if is_big_endian else "little"}
    dtype = np.dtype(dtype).newbyteorder(">" if is_big_endian else "<")
    with with_axes(path, dtype=dtype, shuffle=shuffle, chunksizes=chunks, **order) as file:
        file["temp"].scale_factor = 0.25 if dtype.itemsize == 1 else 0.001
        file["temp"][:] = FIELD.values
    by_library, grid = xr.load_dataarray(path), opened(path)
    assert grid.parts[0].stored.direct
    assert_allclose(grid.read(None, EVERYWHERE), by_library, rtol=1e-6)
    assert_allclose(sampled(path, at=AT), reference(by_library, **AT), rtol=1e-6)
    with point_by_point():
        assert_allclose(sampled(path, at=AT), reference(by_library, **AT), rtol=1e-6)


def test_a_file_a_day_and_one_member_are_inflated_here(tmp_path, inflated):
    members = xr.concat([FIELD + 9, FIELD], xr.DataArray([1, 2], dims="member")).transpose("time", "member", ...)
    packed = {"encoding": {"temp": {"zlib": True}}}
    files = [stored(members.isel(time=[day]), tmp_path / f"{day}.nc", **packed) for day in range(6)]
    assert_allclose(sampled(*files, at=AT, select={"member": 2}), EXPECTED)
    assert len(inflated) == 6
    with point_by_point():
        assert_allclose(sampled(*files, at=AT, select={"member": 2}), EXPECTED)


@pytest.mark.parametrize(
    "encoding", [{}, {"chunksizes": (1, 2, 3, 4)}, {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -1}]
)
def test_many_files_that_are_not_compressed_are_read_directly_too(tmp_path, encoding):
    array = field(32)
    files = [stored(array[[day]], tmp_path / f"{day}.nc", encoding={"temp": encoding}) for day in range(32)]
    grid, at = opened(*files), profiles(array)
    assert all(part.stored.direct for part in grid.parts)
    assert_allclose(sampled(*files, at=at), reference(array, **at))
    assert_allclose(grid.read(None, EVERYWHERE), array, rtol=1e-6)


@pytest.mark.parametrize("written", [[0, 1, 2], [0, 1, 5]])
def test_days_that_were_never_written_are_missing(tmp_path, written):
    with with_axes(tmp_path / "f.nc", chunksizes=(1, 5, 4, 4)) as file:
        for day in written:
            file["temp"][day] = FIELD.values[day]
    is_written = np.isin(AT["time"].astype("M8[D]"), FIELD.time.values[written].astype("M8[D]"))
    assert_allclose(sampled(tmp_path / "f.nc", at=AT), np.where(is_written[:, None], EXPECTED, np.nan), rtol=1e-6)


def test_another_filter_is_left_to_the_library(tmp_path, inflated):
    with with_axes(tmp_path / "f.nc", fletcher32=True) as file:
        file["temp"][:] = FIELD.values
    assert_allclose(sampled(tmp_path / "f.nc", at=AT), EXPECTED, rtol=1e-6)
    assert not inflated


def test_a_chunk_that_was_stored_without_its_filters_is_read_as_it_is(tmp_path):
    with with_axes(tmp_path / "f.nc", chunksizes=(1, 5, 7, 9)) as file:
        file["temp"][:] = FIELD.values
    with h5py.File(tmp_path / "f.nc", "a") as file:
        file["temp"].id.write_direct_chunk((2, 0, 0, 0), FIELD.values[2].astype("f4").tobytes(), filter_mask=0b11)
    assert_array_equal(opened(tmp_path / "f.nc").read(None, EVERYWHERE), FIELD.astype("f4"))
    with point_by_point():
        assert_allclose(sampled(tmp_path / "f.nc", at=AT), EXPECTED, rtol=1e-6)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.999])
def test_a_changed_byte_in_a_chunk_is_an_error_that_names_the_file(tmp_path, share):
    with with_axes(path := tmp_path / "f.nc", chunksizes=(1, 5, 7, 9)) as file:
        file["temp"][:] = FIELD.values
    with h5py.File(path) as file:
        chunk = file["temp"].id.get_chunk_info(3)
    content = bytearray(path.read_bytes())
    content[chunk.byte_offset + int(share * chunk.size)] ^= 0x10
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"f\.nc: its values cannot be read .* It is damaged"):
        sampled(path, at=AT)


@pytest.mark.parametrize("storage", [{"chunksizes": (1, 5, 7, 9)}, {"chunksizes": (1, 5, 7, 9), "zlib": False}])
def test_unwritten_days_are_refused_where_filling_is_off(tmp_path, storage):
    with with_axes(tmp_path / "f.nc", fill_value=False, **storage) as file:
        file["temp"][:4], file["temp"][5] = FIELD.values[:4], FIELD.values[5]
    with pytest.raises(InputError, match=r"16\.7% of 'temp' was never written"):
        opened(tmp_path / "f.nc")
    with netCDF4.Dataset(tmp_path / "f.nc", "a") as file:
        file["temp"][4] = FIELD.values[4]
    assert_allclose(sampled(tmp_path / "f.nc", at=AT), EXPECTED, rtol=1e-6)


@pytest.mark.parametrize("hold_open", [netCDF4.Dataset, h5py.File])
@pytest.mark.parametrize("smallest_direct_chunk", [1, 1 << 30])
def test_a_file_that_is_written_over_while_a_notebook_has_it_open_is_read_as_it_is_now(
    tmp_path, monkeypatch, hold_open, smallest_direct_chunk
):
    monkeypatch.setattr("subsurf_audit.grids.opening._SMALLEST_DIRECT_CHUNK", smallest_direct_chunk)
    later = field(seed=1).assign_coords(lon=FIELD.lon + 0.25)
    packed = {"encoding": {"temp": {"zlib": True}}}
    path, other = stored(FIELD, tmp_path / "f.nc", **packed), stored(later, tmp_path / "later.nc", **packed)
    with hold_open(path) as old:
        assert_allclose(old["temp"][:], FIELD)
        path.write_bytes(other.read_bytes())
        at = profiles(later)
        assert_allclose(sampled(path, at=at), reference(later, **at))


def test_an_unknown_compressor_and_a_link_to_another_file_are_named(tmp_path):
    stored(FIELD, tmp_path / "lzf.nc")
    with h5py.File(tmp_path / "lzf.nc", "a") as file:
        squeezed = file.create_dataset("squeezed", data=FIELD.values * 0 + 20, compression="lzf")
        for axis, dim in zip(squeezed.dims, FIELD.dims, strict=True):
            axis.attach_scale(file[dim])
    with pytest.raises(InputError, match="lacks its compressor"):
        sampled(tmp_path / "lzf.nc", at=AT, variable="squeezed")
    with h5py.File(tmp_path / "link.nc", "w") as file:
        file["elsewhere"] = h5py.ExternalLink("lzf.nc", "temp")
    with pytest.raises(InputError, match="such as a link"):
        opened(tmp_path / "link.nc")
