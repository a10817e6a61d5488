import netCDF4
import numpy as np
import pytest

from subsurf_audit.formats.netcdf import open_netcdf, read_netcdf
from subsurf_contracts.errors import InputError

CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


def write(path, form, record_variables):
    with netCDF4.Dataset(path, "w", format=form) as file:
        file.title = "odd"
        file.createDimension("time", None)
        file.createDimension("x", 3)
        packed = file.createVariable("packed", "i4", ("x",), fill_value=-1)
        packed[:] = [1, -1, 3]
        packed.scale_factor = 0.5
        for index in range(record_variables):
            file.createVariable(f"record{index}", "i2", ("time", "x"))[:] = np.full((4, 3), 257)
    return path


@pytest.mark.parametrize("form", CLASSIC)
@pytest.mark.parametrize("record_variables", [0, 1, 2])
def test_a_classic_file_that_lacks_any_byte_of_its_values_is_refused(tmp_path, form, record_variables):
    path = write(tmp_path / "field.nc", form, record_variables)
    open_netcdf(path).close()
    content = path.read_bytes()
    last_value_ends = content.rindex(b"\x01\x01" if record_variables else b"\x00\x03") + 2
    for length in range(1, last_value_ends):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=r"field\.nc is truncated"):
            open_netcdf(path)


def test_a_truncated_netcdf4_file_is_refused(tmp_path):
    path = write(tmp_path / "field.nc", "NETCDF4", 1)
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="truncated"):
        open_netcdf(path)


@pytest.mark.parametrize("form", [*CLASSIC, "NETCDF4"])
def test_values_come_as_stored(tmp_path, form):
    with open_netcdf(write(tmp_path / "field.nc", form, 1)) as file:
        assert file["packed"][:].tolist() == [1, -1, 3]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"Error { code=404; }", "not a NetCDF.*404"), (None, "Cannot read")]
)
def test_what_is_not_netcdf_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "page.nc").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_netcdf(tmp_path / "page.nc")


def test_no_whole_real_file_is_taken_for_truncated(real):
    files = [path for path in real.rglob("*.nc") if "error_body" not in path.name]
    assert len(files) > 400
    for path in files:
        open_netcdf(path).close()


def assert_read_as_the_library_reads(path):
    with open_netcdf(path) as expected, read_netcdf(path) as contents:
        np.testing.assert_equal(contents.attributes(), expected.__dict__)
        assert [variable.name for variable in contents.variables] == list(expected.variables)
        for name, dimensions, data, attributes in contents.variables:
            assert dimensions == expected[name].dimensions
            np.testing.assert_array_equal(data[...], expected[name][...])
            if data.dtype != "S1":  # the library gives the fill of characters as bytes
                np.testing.assert_equal(attributes(), expected[name].__dict__)


@pytest.mark.parametrize("form", [*CLASSIC, "NETCDF4"])
@pytest.mark.parametrize("record_variables", [0, 1, 2])
def test_mapped_variables_are_those_that_the_library_reads(tmp_path, form, record_variables):
    assert_read_as_the_library_reads(write(tmp_path / "field.nc", form, record_variables))


def test_mapped_real_files_are_those_that_the_library_reads(real):
    for path in [*(real / "argo/odd").iterdir(), *(real / "argo/whole_days").iterdir()]:
        assert_read_as_the_library_reads(path)
