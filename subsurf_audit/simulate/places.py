"""Where and when the simulated ocean is evaluated: scattered points, or every node of a grid on some days."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from subsurf_audit.common.arrays import FloatArray, TimeArray
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError

Field = NDArray[np.floating[Any]]

KM_NORTH = 111.2
"""Kilometres in a degree of latitude."""
KM_EAST = 107.4
"""Kilometres in a degree of longitude at 15°N. The dynamics treat the basin as a plane."""
_EPOCH = np.datetime64("2000-01-01", "s")


def in_order(days: Days) -> Days:
    """``days``, unless they run backwards."""
    if days.first > days.last:
        raise InputError(f"Cannot simulate {days}: the first day is after the last.")
    return days


def noons(days: Days) -> TimeArray:
    """12:00 UTC on each of ``days``."""
    return np.arange(np.datetime64(in_order(days).first), np.datetime64(days.end)) + np.timedelta64(12 * 3600, "s")


def _day_number(time: ArrayLike) -> FloatArray:
    return np.asarray((np.asarray(time, dtype="datetime64[s]") - _EPOCH) / np.timedelta64(1, "D"), dtype=float)


@dataclass(frozen=True)
class Places:
    """Days since 2000 and degrees, shaped to broadcast. Axis 1 has length one, and is where depth goes."""

    day: FloatArray
    lat: Field
    lon: Field

    @classmethod
    def points(cls, time: ArrayLike, lat: ArrayLike, lon: ArrayLike) -> Self:
        """Scattered points: fields come out as (point, depth)."""
        day, lat, lon = (each.reshape(-1, 1) for each in np.broadcast_arrays(_day_number(time), lat, lon))
        return cls(day, lat.astype(np.float32), lon.astype(np.float32))

    @classmethod
    def grid(cls, time: ArrayLike, lat: ArrayLike, lon: ArrayLike) -> Self:
        """Every combination of three axes: fields come out as (time, depth, lat, lon)."""
        north, east = np.asarray(lat, np.float32), np.asarray(lon, np.float32)
        return cls(_day_number(time).reshape(-1, 1, 1, 1), north.reshape(1, 1, -1, 1), east.reshape(1, 1, 1, -1))

    @property
    def is_grid(self) -> bool:
        return self.day.ndim == 4

    @property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(self.day.shape, self.lat.shape, self.lon.shape)

    def levels(self, depth: ArrayLike) -> Field:
        """Metres, shaped to broadcast: one list of depths, or for points one list each."""
        metres = np.atleast_1d(np.asarray(depth, np.float32))
        return metres.reshape(-1, 1, 1) if self.is_grid else metres

    def take(self, rows: NDArray[Any]) -> Self:
        """Some of the points, or some of a grid's days."""
        if self.is_grid:
            return replace(self, day=self.day[rows])
        return replace(self, day=self.day[rows], lat=self.lat[rows], lon=self.lon[rows])

    def moved(self, *, north: float = 0, east: float = 0) -> Self:
        """The same places, some kilometres away."""
        return replace(self, lat=self.lat + north / KM_NORTH, lon=self.lon + east / KM_EAST)

    def sum_of_products(self, by_lat: Field, by_lon: Field) -> Field:
        """Σ over the last axis of a factor that ignores longitude times one that ignores latitude.

        Waves and Gaussian eddies both split this way, which makes a whole map one matrix product.
        """
        if self.is_grid:
            return by_lat[..., 0, :] @ by_lon[..., 0, :, :].swapaxes(-1, -2)
        return np.asarray(np.vecdot(by_lat, by_lon))
