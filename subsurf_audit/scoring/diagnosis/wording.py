"""Depths, places and dates as a finding words them."""

from collections.abc import Iterable

import numpy as np

from subsurf_audit.common.arrays import FloatArray, TimeArray
from subsurf_contracts.protocol import depth_key


def series(items: Iterable[str]) -> str:
    """``a, b and c``."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def at_depths(depths: FloatArray) -> str:
    """``500 and 700 m``, or a count and a range for many."""
    keys = [depth_key(depth) for depth in depths]
    return f"{series(keys)} m" if len(keys) <= 5 else f"{len(keys)} depths from {keys[0]} to {keys[-1]} m"


def place(lat: FloatArray, lon: FloatArray) -> str:
    """The least box around the positions, which may cross the date line."""
    around = np.sort(lon % 360)
    widest_gap = int(np.diff(around, append=around[0] + 360).argmax())
    west, east = (np.roll(around, -widest_gap - 1)[[0, -1]] + 180) % 360 - 180
    return f"{_span(_degrees(lat.min(), 'NS'), _degrees(lat.max(), 'NS'))}, " + _span(
        _degrees(west, "EW"), _degrees(east, "EW")
    )


def period(time: TimeArray) -> str:
    """The calendar month that holds nearly all the times, if one does, or else their range."""
    span = _span(*(str(day.astype("datetime64[D]")) for day in (time.min(), time.max())))
    months = time.astype("datetime64[M]")
    calendar = months.astype(int) % 12
    usual = months[calendar == np.bincount(calendar).argmax()]
    if len(usual) < 0.8 * len(time) or len(np.unique(usual)) == 1:
        return span
    return f"{'' if len(usual) == len(time) else 'mostly '}in {usual[0].item():%B}, {span}"


def _degrees(value: float, letters: str) -> str:
    return f"{abs(value):.1f}°{letters[int(value < 0)]}"


def _span(first: str, last: str) -> str:
    return first if first == last else f"{first} to {last}"
