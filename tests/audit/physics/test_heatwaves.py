import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from subsurf_audit.physics.heatwaves import heatwave_baseline, marine_heatwaves
from subsurf_contracts.errors import InputError

FIT = ("2001-01-01", "2010-12-31")
FLAT = xr.Dataset({"climatology": ("dayofyear", np.full(366, 28.0)), "threshold": ("dayofyear", np.full(366, 29.0))})


def series(values, start="2020-12-25"):
    return xr.DataArray(np.asarray(values, dtype=float), {"time": pd.date_range(start, periods=len(values))})


def categories(text, name="category"):
    """Each digit is a day, that many degrees and a half above the climatology; ``?`` is missing."""
    found = marine_heatwaves(series([np.nan if day == "?" else 28.5 + int(day) for day in text]), FLAT)[name]
    return "".join("?" if np.isnan(day) else str(int(day)) for day in found.values)


@pytest.fixture(scope="module")
def sst():
    time = pd.date_range("2000-01-01 12:00", "2012-12-31 12:00")
    noise = np.random.default_rng(0).normal(0, 0.5, (len(time), 3))
    noise[:, 2] = np.nan
    noise[::7, 1] = np.nan
    season = 28 + 2 * np.sin(2 * np.pi * time.day_of_year.to_numpy() / 365.25)
    return xr.DataArray(season[:, None] + noise, {"time": time, "lon": [60, 61, 62]})


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("0111100", "0000000"),
        ("1234711", "1234411"),
        ("111110011111", "111111111111"),
        ("1111100011111", "1111100011111"),
        ("1111101111", "1111100000"),
        ("11101110", "00000000"),
        ("111?111", "000?000"),
    ],
)
def test_events_last_five_days_and_are_joined_only_afterwards(days, expected):
    assert categories(days) == expected


@given(st.lists(st.sampled_from(["0", "00", "1", "111", "11111"]), min_size=1, max_size=15).map("".join))
def test_events_agree_with_the_definition_read_as_text(days):
    lasting = re.sub("1+", lambda run: run[0] if len(run[0]) >= 5 else "0" * len(run[0]), days)
    assert categories(days) == re.sub("(?<=1)00?(?=1)", lambda gap: "1" * len(gap[0]), lasting)


def test_an_event_takes_the_category_of_its_peak():
    assert categories("11311?1111100012111", "peak_category") == "33333?3333300022222"


def test_days_absent_from_the_axis_end_a_run_and_cells_do_not_share_events():
    hot = series([30] * 7).isel(time=[0, 1, 2, 4, 5, 6])
    assert marine_heatwaves(hot, FLAT)["category"].max() == 0
    cells = xr.concat([series([29.5] * 5), series([33] * 5)], "lon")
    assert marine_heatwaves(cells, FLAT)["peak_category"].max("time").values.tolist() == [1, 4]


def test_the_baseline_is_the_pooled_and_smoothed_percentile(sst):
    fitted = sst.sel(time=slice(*FIT), lon=61).to_series()
    pools = [
        pd.concat(fitted[f"{day - pd.Timedelta(days=5):{year}-%m-%d}" :][:11] for year in range(2001, 2011))
        for day in pd.date_range("2004-06-30", periods=31)
    ]
    july_15 = heatwave_baseline(sst, fit=FIT).sel(lon=61, dayofyear=197)
    assert float(july_15["threshold"]) == pytest.approx(np.mean([pool.quantile(0.9) for pool in pools]))
    assert float(july_15["climatology"]) == pytest.approx(np.mean([pool.mean() for pool in pools]))


def test_the_baseline_sees_the_fit_window_alone(sst):
    inside = (sst.time.dt.year >= 2001) & (sst.time.dt.year <= 2010)
    baseline = heatwave_baseline(sst, fit=FIT)
    xr.testing.assert_identical(heatwave_baseline(sst.where(inside, 45), fit=FIT), baseline)
    xr.testing.assert_identical(heatwave_baseline(sst, fit=("2001", "2010")), baseline)
    last_day_warmer = sst.where(sst.time != np.datetime64("2010-12-31T12"), 45)
    assert not heatwave_baseline(last_day_warmer, fit=FIT).equals(baseline)


def test_a_planted_heatwave_is_found_in_kelvin_and_land_stays_missing(sst):
    planted = (sst.time >= np.datetime64("2012-02-25")) & (sst.time < np.datetime64("2012-03-05"))
    kelvin = (sst + 273.15 + 5 * planted).assign_attrs(units="K")
    found = marine_heatwaves(kelvin, heatwave_baseline(sst, fit=FIT))["category"]
    assert (found.sel(lon=60)[planted] == 4).all()
    assert (found.sel(lon=60)[~planted] > 0).mean() < 0.005
    assert found.sel(lon=62).isnull().all()


def test_chunks_change_nothing(sst):
    pytest.importorskip("dask")
    lazy = sst.chunk(time=1000, lon=2)
    found = marine_heatwaves(lazy, heatwave_baseline(lazy, fit=FIT))
    xr.testing.assert_allclose(found, marine_heatwaves(sst, heatwave_baseline(sst, fit=FIT)))


def test_a_record_that_cannot_give_a_threshold_is_refused(sst):
    for record, fit in [(sst, ("2001-01-01", "2001-06-30")), (sst, ("1990-01-01", "1991-01-01")), (sst[:400:30], FIT)]:
        with pytest.raises(InputError, match="a year or more of daily"):
            heatwave_baseline(record, fit=fit)
    with pytest.raises(InputError, match="daily means"):
        heatwave_baseline(sst.isel(time=[0, 0, 1]), fit=FIT)
