import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from support.grids import field, opened, profiles, reference, sampled, stored

from subsurf_audit.grids import determine_window, grid_from_array, sample
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region

NONE = np.nan


def numbered(time, name="time", **attrs):
    """Each field holds its own index."""
    coords = {name: (name, time, attrs), "lat": [0, 10], "lon": [0, 10]}
    return xr.DataArray(np.arange(len(time))[:, None, None] * np.ones((2, 2)), coords=coords, name="n")


def dated(*stamps):
    return numbered(np.array(stamps, dtype="datetime64[s]"))


def serving(grid, *moments):
    return sample(grid, lat=[5] * len(moments), lon=[5] * len(moments), time=moments).values


def test_a_day_is_the_utc_day_whatever_the_hour_of_the_stamp():
    grid = grid_from_array(dated("2023-01-01T23", "2023-01-02T00", "2023-01-04T09"), time="daily")
    found = serving(grid, "2023-01-01T00", "2023-01-02T23:59:59", "2023-01-03T23", "2023-01-04", "2023-01-05")
    assert_array_equal(found, [0, 1, NONE, 2, NONE])


def test_a_month_is_that_month_of_that_year():
    grid = grid_from_array(dated("2023-01-31", "2023-02-01"), time="monthly")
    assert_array_equal(serving(grid, "2023-01-01", "2023-02-28T23", "2024-01-15"), [0, 1, NONE])


def test_a_monthly_mean_stamped_at_its_end_is_placed_by_its_bounds(tmp_path):
    dataset = numbered([31, 59], units="days since 2023-01-01", bounds="time_bnds").to_dataset()
    file = stored(dataset.assign(time_bnds=(("time", "nv"), [[0, 31], [31, 59]])), tmp_path / "f.nc")
    assert_array_equal(serving(opened(file, time="monthly"), "2023-01-20", "2023-02-20"), [0, 1])
    with pytest.raises(InputError, match="bounds span a month"):
        opened(file)


@pytest.mark.parametrize(
    "array",
    [
        numbered(366 + 730.485 * np.arange(12), units="hour since 0000-01-01 00:00:00"),
        numbered(np.float32(372.5 + np.arange(12)), units="months since 1955-01-01 00:00:00"),
        numbered(np.arange(12), units="months since 1960-01-31", calendar="360"),
        numbered(15 + 30 * np.arange(12), units="days since 0001-1-1", calendar="360_day"),
        numbered(np.arange(1, 13), "month"),
        numbered(np.arange(12), "month"),
        numbered(np.arange(12), "month").drop_vars("month"),
    ],
)
def test_a_climatology_serves_its_calendar_month_in_any_year(array):
    months = np.arange("2023-01", "2025-01", dtype="datetime64[M]")
    grid = grid_from_array(array, time="monthly_climatology")
    assert_array_equal(serving(grid, *months), np.arange(24) % 12)


@pytest.mark.parametrize(
    ("values", "units", "calendar", "expected"),
    [
        ([58, 59, 60], "days since 2024-01-01", "noleap", [0, NONE, 1]),
        ([57, 58, 59, 60], "days since 2024-01-01", "360_day", [0, 1, 3]),
        ([12476, 12477], "days since 1990-1-1", "julian", [0, 1, NONE]),
        ([738945, 738946], "days since 1-1-1 00:00:0.0", "standard", [0, 1, NONE]),
        ([738943, 738944], "days since 0001-01-01", "proleptic_gregorian", [0, 1, NONE]),
        ([0, 24], "hours since 2024-02-28 03:00:00 +05:30", "", [0, 1, NONE]),
        ([0, 86_400], "Seconds since 2024-02-28T12:00:00Z", "Gregorian", [0, 1, NONE]),
    ],
)
def test_every_calendar_keeps_its_dates(values, units, calendar, expected):
    grid = grid_from_array(numbered(values, units=units, calendar=calendar), time="daily")
    assert_array_equal(serving(grid, "2024-02-28", "2024-02-29", "2024-03-01"), expected)


@pytest.mark.parametrize(
    ("array", "kind", "cause"),
    [
        (dated("2023-01-01", "2023-01-02"), "monthly", "fall in one month"),
        (dated("2023-01-01", "2023-01-02"), "constant", "2 fields in time"),
        (dated("2023-01-15", "2024-01-15"), "monthly_climatology", "one calendar month"),
        (dated("2023-01-15", "2023-02-15", "2023-03-15"), "daily", "one stamp a month"),
        (dated("2023-01-01T00", "2023-01-01T06"), "analysis", "one day"),
        (numbered([366, 1096], units="hours since 0000-01-01"), "monthly", "climatology"),
        (dated("2023-01-01").isel(time=0, drop=True), "daily", "no time coordinate"),
    ],
)
def test_a_kind_that_the_file_contradicts_is_refused(array, kind, cause):
    with pytest.raises(InputError, match=f'"{kind}".*{cause}'):
        grid_from_array(array, time=kind)


def test_several_stamps_in_a_day_can_be_read_but_not_sampled(tmp_path):
    array = dated("2023-01-01T00", "2023-01-01T06", "2023-01-01T12")
    apart = [stored(array[step], tmp_path / f"{step}.nc") for step in range(3)]
    for grid in (grid_from_array(array, time="daily"), opened(*apart)):
        assert grid.read(None, Region(south=0, north=10, west=0, east=10))[:, 0, 0].values.tolist() == [0, 1, 2]
        with pytest.raises(InputError, match="several stamps in a day"):
            serving(grid, "2023-01-01")


@pytest.mark.parametrize("name", ["{:%d}.nc", "pred_{:%Y%m%d}.nc", "v2_{:%Y-%m-%d}.nc"])
def test_a_file_a_day_is_dated_by_its_stamp_or_else_its_name(tmp_path, name):
    array, drop = field(), "%Y" in name
    days = enumerate(array.indexes["time"])
    files = [stored(array.isel(time=step, drop=drop), tmp_path / name.format(day)) for step, day in days]
    assert_allclose(sampled(*sorted(files), at=profiles(array)), reference(array, **profiles(array)))


def test_an_analysis_serves_its_window_with_the_start_in_and_the_end_out():
    grid = grid_from_array(dated("2023-01-10T12", "2023-01-20", "2023-01-31"), time="analysis")
    days = [f"2023-01-{day:02}T23" for day in (1, 2, 11, 12, 21, 22, 23)]
    assert_array_equal(serving(grid.with_window((-8, 2)), *days), [NONE, 0, 0, 1, 1, NONE, 2])
    assert_array_equal(serving(grid.with_window((-10, 11)), "2023-01-14", "2023-01-16"), [0, 1])
    with pytest.raises(InputError, match="needs its window"):
        serving(grid, *days)


def fitted(offset, *, signal, seed=0):
    """A simulated analysis, and noisy profiles of the field whose window starts ``offset`` days from its stamp."""
    rng = np.random.default_rng(seed)
    array = 20 + signal * (field(40, step=10, seed=seed) - 17.5)
    at = profiles(array, 900, seed)
    labels = sample(grid_from_array(array, time="analysis", window=(0, 1)), **at).values + rng.normal(size=(900, 5))
    labels[rng.random(labels.shape) < 0.2] = np.nan
    at["time"] = at["time"] + (offset + rng.integers(10, size=900)).astype("timedelta64[D]")
    floats = rng.integers(60, size=900).astype(str)
    return determine_window(grid_from_array(array, time="analysis"), **at, floats=floats, labels=labels)


@pytest.mark.parametrize("offset", [-8, -5, 0])
def test_a_planted_window_is_recovered_with_both_controls(offset):
    fit = fitted(offset, signal=0.2)
    assert (fit.offset, fit.window, fit.resolved) == (offset, (offset, offset + 10), True)
    assert fit.p_value == 0.005
    assert fit.standard_errors > 5
    assert list(fit.curve) == list(range(-12, 3))
    assert fit.shift == fit.curve[-5] - fit.curve[offset] <= fit.spread


def test_a_flat_curve_is_unresolved():
    fit = fitted(-8, signal=0)
    assert (fit.resolved, fit.p_value, fit.spread) == (False, 1, 0)


def test_fields_that_owe_nothing_to_the_profiles_are_unresolved():
    for seed in range(10):
        rng, array = np.random.default_rng(seed), field(40, step=10, seed=seed)
        at = profiles(array, 600, seed)
        at["time"] = at["time"] + rng.integers(10, size=600).astype("timedelta64[D]")
        floats, labels = rng.integers(60, size=600), rng.normal(17, 1, (600, 5))
        assert not determine_window(
            grid_from_array(array, time="analysis"), **at, floats=floats, labels=labels
        ).resolved


def test_a_window_cannot_be_determined_without_floats_that_meet_it():
    at = profiles(field(3, step=10))
    grid = grid_from_array(field(3, first="2020-01-01", step=10), time="analysis")
    with pytest.raises(InputError, match="cannot be determined"):
        determine_window(grid, **at, floats=np.arange(60), labels=np.ones((60, 5)))
