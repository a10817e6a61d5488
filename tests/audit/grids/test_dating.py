"""Bounds, leads and zones place a field in time, and what stays ambiguous is refused."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.grids import opened, stored

from subsurf_audit.formats.cf_time import decode_times
from subsurf_audit.grids import grid_from_array, sample
from subsurf_contracts.errors import InputError

NONE = np.nan
DAYS = pd.date_range("2023-01-01", periods=3)
MONTHS = pd.date_range("2023-01-01", periods=3, freq="MS")
DAY, MONTH = pd.Timedelta(days=1), pd.offsets.MonthBegin()


def numbered(time, **attrs):
    """Each field holds its own index."""
    coords = {"time": ("time", time, attrs), "lat": [0, 10], "lon": [0, 10]}
    return xr.DataArray(np.arange(len(time))[:, None, None] * np.ones((2, 2)), coords=coords, name="n").to_dataset()


def bounded(stamps, start, end, name="time_bnds", attribute="bounds"):
    return numbered(stamps, **{attribute: name}).assign({name: (("time", "nv"), np.c_[start, end])})


def serving(grid, *moments):
    return sample(grid, lat=[5] * len(moments), lon=[5] * len(moments), time=moments).values


@pytest.mark.parametrize("suffix", [".nc", ".zarr"])
@pytest.mark.parametrize("where", [0, 0.5, 1])
@pytest.mark.parametrize(("kind", "start", "step"), [("daily", DAYS, DAY), ("monthly", MONTHS, MONTH)])
def test_a_mean_serves_the_period_of_its_bounds_in_whatever_units_they_were_saved(
    tmp_path, kind, start, step, where, suffix
):
    whole = bounded(start + ((start + step) - start) * where, start, start + step)
    files = [stored(whole.isel(time=[n]), tmp_path / f"{n}{suffix}") for n in range(3)]
    assert_array_equal(serving(opened(*files, time=kind), *start, start[-1] + step), [0, 1, 2, NONE])


@pytest.mark.parametrize("attribute", ["climatology", "bounds"])
def test_a_climatology_stamped_at_its_end_serves_the_month_of_its_bounds(tmp_path, attribute):
    start, end = (pd.date_range(first, periods=12, freq="MS") for first in ("1991-01", "2020-02"))
    file = stored(bounded(end, start, end, "climatology_bounds", attribute), tmp_path / "f.nc")
    assert_array_equal(serving(opened(file, time="monthly_climatology"), "2023-01-05", "2024-12-31"), [0, 11])
    with pytest.raises(InputError, match="that of a climatology"):
        opened(file, time="monthly")


def test_bounds_under_a_usual_name_count_without_their_attribute(tmp_path):
    dataset = bounded(MONTHS + MONTH, MONTHS, MONTHS + MONTH, "time_bound")
    for attrs in ({}, {"bounds": "time_bnds"}):
        dataset["time"].attrs = attrs
        assert_array_equal(serving(opened(stored(dataset, tmp_path / "f.nc"), time="monthly"), *MONTHS), [0, 1, 2])


@pytest.mark.parametrize(("kind", "stamps"), [("daily", DAYS), ("monthly", MONTHS)])
def test_lost_bounds_matter_only_where_a_stamp_could_end_a_period(tmp_path, kind, stamps):
    with pytest.raises(InputError, match="'time_bnds', which are absent"):
        opened(stored(numbered(stamps, bounds="time_bnds"), tmp_path / "edge.nc"), time=kind)
    noon = stored(numbered(stamps + DAY / 2, bounds="time_bnds"), tmp_path / "noon.nc")
    assert_array_equal(serving(opened(noon, time=kind), *stamps), [0, 1, 2])


@pytest.mark.parametrize(
    ("dataset", "kind", "cause"),
    [
        (bounded(DAYS + 5 * DAY, DAYS, DAYS + DAY), "daily", "disagree"),
        (bounded(MONTHS + 14 * DAY, MONTHS + 14 * DAY, MONTHS + 44 * DAY), "monthly", "not one month"),
        (bounded(MONTHS, MONTHS, MONTHS + 5 * DAY), "daily", "span 5 days|one stamp a month"),
        (bounded(DAYS[:1], DAYS[:1], pd.to_datetime(["2030-04-01"])), "monthly_climatology", "not one calendar month"),
    ],
)
def test_bounds_that_contradict_the_stamps_or_the_kind_are_refused(tmp_path, dataset, kind, cause):
    with pytest.raises(InputError, match=cause):
        opened(stored(dataset, tmp_path / "f.nc"), time=kind)


def test_a_day_from_noon_to_noon_and_a_running_mean_keep_their_centres(tmp_path):
    for reach in (DAY / 2, 4 * DAY):
        file = stored(bounded(DAYS, DAYS - reach, DAYS + reach), tmp_path / "f.nc")
        assert_array_equal(serving(opened(file), *DAYS), [0, 1, 2])


def test_an_analysis_takes_its_windows_from_its_bounds(tmp_path):
    start, end = pd.to_datetime(["2023-01-11", "2023-01-21"]), pd.to_datetime(["2023-01-21", "2023-02-01"])
    file = stored(bounded(end, start, end), tmp_path / "f.nc")
    days = "2023-01-10", "2023-01-11", "2023-01-20", "2023-01-21", "2023-01-31", "2023-02-01"
    assert_array_equal(serving(opened(file, time="analysis"), *days), [NONE, 0, 0, 1, 1, NONE])
    with pytest.raises(InputError, match=r"window is \[-5, 5\], but the time bounds"):
        opened(file, time="analysis", window=(-5, 5))


def test_hourly_means_stamped_at_their_ends_belong_to_the_day_that_they_lie_in(tmp_path):
    start = pd.date_range("2023-01-01", periods=8, freq="6h")
    grid = opened(stored(bounded(start + DAY / 4, start, start + DAY / 4), tmp_path / "f.nc"))
    assert grid.stamps.astype("datetime64[D]").astype(str).tolist() == ["2023-01-01"] * 4 + ["2023-01-02"] * 4


def forecast(form):
    lead = np.timedelta64(2, "D")
    start = numbered(DAYS - lead)
    return {
        "valid_time": lambda: start.expand_dims(step=[lead]).pipe(
            lambda x: x.assign_coords(valid_time=x.time + x.step)
        ),
        "reference": lambda: numbered(DAYS - lead, standard_name="forecast_reference_time").assign_coords(step=lead),
        "init_time": lambda: start.rename(time="init_time").assign_coords(lead_hours=48),
        "cf": lambda: numbered(DAYS, standard_name="time").assign_coords(
            forecast_period=((), 48, {"units": "hours", "standard_name": "forecast_period"})
        ),
        "one start": lambda: (
            numbered(lead + np.arange(3).astype("timedelta64[D]"))
            .rename(time="step")
            .assign_coords(reference_time=DAYS[0] - lead)
        ),
        "no lead": lambda: numbered(DAYS).assign_coords(step=0 * lead),
        "bare": lambda: start.assign_coords(step=lead),
        "months": lambda: start.expand_dims(forecastMonth=[2]),
        "tau": lambda: start.assign_coords(tau=lead),
        "start alone": lambda: start.rename(time="init_time"),
        "several": lambda: start.rename(time="init_time").expand_dims(step=[lead, 2 * lead]),
    }[form]()


@pytest.mark.parametrize("form", ["valid_time", "reference", "init_time", "cf", "one start", "no lead"])
def test_a_forecast_serves_the_day_that_it_is_for(tmp_path, form):
    in_memory, saved = grid_from_array(forecast(form)["n"], time="daily"), stored(forecast(form), tmp_path / "f.nc")
    for grid in (in_memory, opened(saved)):
        assert_array_equal(serving(grid, *DAYS), [0, 1, 2])


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("bare", "does not say whether"),
        ("tau", "does not say whether"),
        ("months", "valid_time"),
        ("start alone", "neither its lead"),
        ("several", "several leads"),
    ],
)
def test_a_forecast_whose_day_is_unclear_is_refused(tmp_path, form, cause):
    with pytest.raises(InputError, match=cause):
        opened(stored(forecast(form), tmp_path / "f.nc"))


@pytest.mark.parametrize(
    "dataset",
    [
        numbered(np.arange(3), units="days since 2023-01-01 00:00:00 +05:30"),
        numbered(np.arange(3), units="days since 2023-01-01 20:00 -8"),
        numbered([f"2023-01-0{day}T00:00:00+05:30" for day in (1, 2, 3)]),
        numbered(DAYS.tz_localize("Asia/Kolkata")),
        numbered(np.float32(DAYS.as_unit("s").asi8 + 86_400 * 0), units="seconds since 1970-01-01"),
    ],
)
def test_a_daily_field_serves_its_date_as_written(dataset):
    assert_array_equal(serving(grid_from_array(dataset["n"], time="daily"), *DAYS), [0, 1, 2])


def test_several_stamps_a_day_are_moments_in_utc():
    grid = grid_from_array(numbered([0, 6], units="hours since 2023-01-01 00:00 +05:30")["n"], time="daily")
    assert grid.stamps.astype(str).tolist() == ["2022-12-31T18:30:00", "2023-01-01T00:30:00"]


@given(
    st.sampled_from(["seconds", "minutes", "hours", "days"]),
    st.datetimes(pd.Timestamp("1600-01-01"), pd.Timestamp("2100-01-01")),
    st.integers(0, 100_000),
)
def test_the_decoder_agrees_with_cftime(step, origin, count):
    import cftime

    units = f"{step} since {origin:%Y-%m-%d %H:%M:%S}"
    assert str(decode_times(np.array([count]), units).utc[0]) == cftime.num2date(count, units).isoformat()
