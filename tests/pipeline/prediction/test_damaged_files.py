from datetime import date, timedelta

import numpy as np
import pytest
import xarray as xr

LAST = date(2023, 3, 31)
OPENS = LAST - timedelta(25)


def _write(field, file):
    field.drop_encoding().to_netcdf(file, encoding={field.name: {"fletcher32": True, "dtype": "float32"}})


def _corrupt_chunk(field, file):
    _write(field, file)
    content, values = file.read_bytes(), field.to_numpy().astype("float32").tobytes()
    assert values in content
    file.write_bytes(content.replace(values, values[::-1]))


FAULTS = {
    "a corrupt chunk": _corrupt_chunk,
    "another unit": lambda field, file: _write(field.assign_attrs(units="degF"), file),
    "another grid": lambda field, file: _write(field[:, ::2, ::2], file),
    "another quantity": lambda field, file: _write(field.assign_attrs(standard_name="air_temperature"), file),
    "a fill value": lambda field, file: _write(field.fillna(-999), file),
    "a copy that differs": lambda field, file: (_write(field, file), _write(field + 1, file.with_suffix(".2.nc"))),
}


@pytest.fixture
def daily(own):
    """The study with its last SST in a file a day, and a function that spoils the file of one day."""
    (sst,) = xr.load_dataset(own / "inputs/sst/2023.nc").data_vars.values()
    sst = sst.sel(time=slice("2023-02-26", None)).assign_attrs(standard_name="sea_surface_temperature")
    (own / "inputs/sst/2023.nc").unlink()
    for day in sst["time"].dt.date.values:
        _write(sst.sel(time=[np.datetime64(day)], method="bfill"), own / f"inputs/sst/{day}.nc")

    def spoil(fault, day):
        FAULTS[fault](xr.load_dataarray(file := own / f"inputs/sst/{day}.nc"), file)

    return own, spoil


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_file_stops_only_the_days_whose_history_holds_it(daily, audit, fault):
    own, spoil = daily
    for earlier in (1, 3, 4, 8):  # within reach of gap filling and of the experiments, and beyond it
        spoil(fault, OPENS - timedelta(earlier))
    done = audit("predict", own.study, "--days", LAST, "--out", own / "a.nc")
    assert done.code == 0, done.text
    made, usual = (xr.load_dataset(own / name)["temperature"][-1] for name in ("a.nc", "predictions/model.nc"))
    xr.testing.assert_allclose(made, usual, atol=1e-4)
    assert "of its files could not be read, and counted as missing" in own.load("a.nc").attrs["inputs_comment"]
    done = audit("predict", own.study, "--days", LAST - timedelta(1), "--out", own / "b.nc")
    assert done.code in (1, 2)
    assert f"{OPENS - timedelta(1)}." in done.text
    assert not (own / "b.nc").exists()


def test_later_files_and_an_old_one_of_several_fields_a_day_stop_nothing(daily, audit):
    own, spoil = daily
    spoil("a corrupt chunk", LAST)
    old = xr.load_dataarray(own / f"inputs/sst/{LAST - timedelta(1)}.nc")[[0] * 4]
    _write(old.assign_coords(time=xr.date_range("2010-01-01", periods=4, freq="6h")), own / "inputs/sst/2010.nc")
    for file in (own / "training/prepared").glob(".sst*"):
        file.unlink()
    done = audit("predict", own.study, "--days", LAST - timedelta(1), "--out", own / "a.nc")
    assert done.code == 0, done.text
