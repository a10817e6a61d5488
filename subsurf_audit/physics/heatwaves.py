"""Marine heatwaves (Hobday et al. 2016) and their categories, against a baseline from the fit window alone."""

from datetime import date

import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from subsurf_audit.common.arrays import BoolArray, FloatArray, IntArray
from subsurf_audit.physics.labelled import celsius, coordinate, described, dimension, on_one_grid
from subsurf_contracts.errors import InputError

PERCENTILE = 90
POOL_DAYS = 11
SMOOTHING_DAYS = 31
MIN_DAYS = 5
MAX_BREAK_DAYS = 2

_YEAR = 366
_LEAP_DAY = 59
_FLAGS = {"flag_values": np.arange(5, dtype="f4"), "flag_meanings": "none moderate strong severe extreme"}


def heatwave_baseline(temperature: xr.DataArray, *, fit: tuple[date | str, date | str]) -> xr.Dataset:
    """The mean (``climatology``) and 90th percentile (``threshold``) of daily temperature, by day of a leap year.

    Each pools the 11 days around that day in every year from the first to the last day of ``fit``, and is then smoothed
    over 31 days. No other day is read.
    """
    dim, days = dimension(temperature, "time"), _days(temperature)
    first, last = pd.Period(str(fit[0])).start_time, pd.Period(str(fit[1])).end_time  # "2010" is the whole year
    inside = np.flatnonzero((days >= first) & (days <= last))
    pools = _pools(days[inside])
    if empty := sum(len(pool) == 0 for pool in pools):
        raise InputError(
            f"The fit window, {first.date()} to {last.date()}, has {len(inside)} days of temperature, which leave "
            f"{empty} days of the year without a heatwave threshold. It needs a year or more of daily values."
        )
    fitted = celsius(temperature.isel({dim: inside}))
    climatology, threshold = xr.apply_ufunc(
        _fit,
        fitted.chunk(dict.fromkeys(fitted.dims, "auto") | {dim: -1}) if fitted.chunks else fitted,
        kwargs={"pools": pools},
        input_core_dims=[[dim]],
        output_core_dims=[["dayofyear"]] * 2,
        dask="parallelized",
        output_dtypes=[float] * 2,
        dask_gufunc_kwargs={"output_sizes": {"dayofyear": _YEAR}},
    )
    fields = [
        described(climatology, "climatology", "mean temperature", "degC"),
        described(threshold, "threshold", "marine heatwave threshold", "degC"),
    ]
    baseline = xr.Dataset({field.name: field for field in fields}, coords={"dayofyear": np.arange(1, _YEAR + 1)})
    return baseline.transpose("dayofyear", ...).assign_attrs(fit=f"{first.date()} to {last.date()}")


def marine_heatwaves(temperature: xr.DataArray, baseline: xr.Dataset) -> xr.Dataset:
    """Each day's ``category``, the ``peak_category`` of its event, and its ``anomaly`` from the climatology.

    An event is five or more days in a row above the threshold; events two days apart or less are then joined. The
    category is 0 outside events. Inside, it is the anomaly in whole multiples of threshold − climatology, from 1 to 4.
    A day that is absent or missing ends a run, and has no category.
    """
    dim, days = dimension(temperature, "time"), _days(temperature)
    fields = on_one_grid(celsius(temperature), baseline["climatology"], baseline["threshold"])
    cores = [dim, "dayofyear", "dayofyear"]
    category, peak, anomaly = xr.apply_ufunc(
        _detect,
        *(field.chunk({core: -1}) if field.chunks else field for field, core in zip(fields, cores, strict=True)),
        kwargs={"elapsed": (days - days.min()).days.to_numpy(), "day_of_year": _day_of_year(days)},
        input_core_dims=[[core] for core in cores],
        output_core_dims=[[dim]] * 3,
        dask="parallelized",
        output_dtypes=[np.float32] * 3,
    )
    results = [
        described(category, "category", "marine heatwave category", "1").assign_attrs(_FLAGS),
        described(peak, "peak_category", "highest category of the marine heatwave", "1").assign_attrs(_FLAGS),
        described(anomaly, "anomaly", "temperature above the climatology", "K"),
    ]
    return xr.Dataset({field.name: field for field in results}, attrs=baseline.attrs).transpose(*temperature.dims, ...)


def _days(temperature: xr.DataArray) -> pd.DatetimeIndex:
    time = coordinate(temperature, "time")
    if time.dtype.kind != "M" or time.size == 0 or time.isnull().any():
        raise InputError("Heatwaves need dates of the standard calendar on the time axis; see convert_calendar.")
    days = pd.DatetimeIndex(time.values).normalize()
    if days.has_duplicates:
        repeated = days[days.duplicated()][0].date()
        raise InputError(f"Heatwaves need one value a day, and {repeated} has several. Take daily means first.")
    return days


def _day_of_year(days: pd.DatetimeIndex) -> IntArray:
    """From 0, counted as in a leap year, so that a date has the same number in every year."""
    return np.asarray(days.day_of_year - 1 + (~days.is_leap_year & (days.month > 2)), dtype=np.int64)


def _pools(days: pd.DatetimeIndex) -> list[IntArray]:
    """For each day of the year, the positions of the ``days`` that lie within five days of it."""
    half = POOL_DAYS // 2
    near = np.stack([_day_of_year(days + pd.Timedelta(days=offset)) for offset in range(-half, half + 1)])
    pools = [np.flatnonzero((near == day).any(axis=0)) for day in range(_YEAR)]
    pools[_LEAP_DAY] = np.union1d(pools[_LEAP_DAY - 1], pools[_LEAP_DAY + 1])  # or leap years alone would set it
    return pools


def _fit(values: FloatArray, *, pools: list[IntArray]) -> tuple[FloatArray, FloatArray]:
    by_day = np.moveaxis(values, -1, 0)
    mean, high = np.empty((2, *values.shape[:-1], _YEAR))
    for day, pool in enumerate(pools):
        # One sort, with NaN last, serves every cell. np.nanpercentile would loop over them in Python.
        ordered = np.ascontiguousarray(np.moveaxis(by_day[pool], 0, -1))
        ordered.sort()
        known = ~np.isnan(ordered)
        count = known.sum(axis=-1, keepdims=True)
        rank = np.maximum(count - 1, 0) * PERCENTILE / 100
        below, above = (np.take_along_axis(ordered, end(rank).astype(int), axis=-1) for end in (np.floor, np.ceil))
        high[..., [day]] = below + (above - below) * (rank % 1)
        mean[..., [day]] = ordered.sum(axis=-1, keepdims=True, where=known, dtype=float) / np.where(
            count, count, np.nan
        )
    return _smoothed(mean), _smoothed(high)


def _smoothed(year: FloatArray) -> FloatArray:
    half = SMOOTHING_DAYS // 2
    wrapped = np.concatenate([year[..., -half:], year, year[..., :half]], axis=-1)
    return np.asarray(sliding_window_view(wrapped, SMOOTHING_DAYS, axis=-1).mean(axis=-1))


def _detect(
    values: FloatArray, climatology: FloatArray, threshold: FloatArray, *, elapsed: IntArray, day_of_year: IntArray
) -> tuple[np.ndarray, ...]:
    anomaly, step = values - climatology[..., day_of_year], (threshold - climatology)[..., day_of_year]
    position = elapsed + MAX_BREAK_DAYS  # a margin, so that the ends of the record are like any quiet days
    above = np.zeros((*anomaly.shape[:-1], position.max() + 1 + MAX_BREAK_DAYS), dtype=bool)
    above[..., position] = values > threshold[..., day_of_year]
    event = _numbered_events(above)[..., position]
    multiple = np.divide(anomaly, step, out=np.ones_like(anomaly), where=step > 0)
    category = np.where(event > 0, np.clip(np.floor(multiple), 1, 4), 0)
    missing = np.isnan(anomaly + step)
    peaks = np.zeros(event.max(initial=0) + 1)
    counted = (event > 0) & ~missing
    np.maximum.at(peaks, event[counted], category[counted])
    return tuple(np.where(missing, np.nan, field).astype(np.float32) for field in (category, peaks[event], anomaly))


def _numbered_events(above: BoolArray) -> IntArray:
    """A number of its own for each event along the last axis, and 0 between them."""
    long_enough = ndimage.maximum_filter1d(ndimage.minimum_filter1d(above, MIN_DAYS), MIN_DAYS)
    joined = ndimage.minimum_filter1d(ndimage.maximum_filter1d(long_enough, MAX_BREAK_DAYS + 1), MAX_BREAK_DAYS + 1)
    return np.asarray(ndimage.label(joined.ravel())[0]).reshape(above.shape)
