"""The study's grid, and spans of days on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from subsurf_audit.common.arrays import FloatArray, TimeArray
from subsurf_contracts.base import Days
from subsurf_contracts.errors import InputError
from subsurf_contracts.protocol import Region
from subsurf_contracts.study import Study

MAX_NODES = 20_000_000
_CALENDAR = Days(date(1700, 1, 1), date(2200, 12, 31))
_DAY = TypeAdapter(date)


@dataclass(frozen=True, eq=False)
class Nodes:
    """Degrees north and east, ascending and ``step`` apart, and metres down."""

    lat: FloatArray
    lon: FloatArray
    depths: FloatArray
    step: float

    @classmethod
    def of(cls, study: Study) -> "Nodes":
        """The nodes from the region's south-west corner that cover it."""
        region, step = study.region, study.resolution
        rows, columns = (int(np.ceil(span / step - 1e-9)) + 1 for span in (region.north - region.south, region.width))
        if rows * columns > MAX_NODES:
            raise InputError(
                f"A resolution of {step:g}° gives {rows * columns:,} nodes, and the limit is {MAX_NODES:,}. "
                "Give a coarser resolution or a smaller region."
            )
        lat, lon = (
            np.round(first + step * np.arange(count), 9).astype(float)
            for first, count in ((region.south, rows), (region.west, columns))
        )
        return cls(lat[lat <= 90], lon, np.array(study.depths, dtype=float), step)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.lat), len(self.lon)

    @property
    def region(self) -> Region:
        """The box that the nodes span."""
        east = min(self.lon[-1], self.lon[0] + 360)
        return Region.model_construct(south=self.lat[0], north=self.lat[-1], west=self.lon[0], east=east)

    def coords(self, days: Days | None = None, *, deep: bool = False) -> dict[str, Any]:
        """The coordinates of a field (time?, depth?, lat, lon), for xarray."""
        time = {"time": each_day(days).astype("datetime64[s]")} if days else {}
        return time | ({"depth": self.depths} if deep else {}) | {"lat": self.lat, "lon": self.lon}


def checked_days(first: date | str, last: date | str) -> Days:
    """The span that a caller asks for."""
    try:
        days = Days(*(_DAY.validate_python(str(day)) for day in (first, last)))
    except ValidationError as error:
        raise InputError(
            f"{error.errors()[0]['input']} is not a day. Give a date, or text such as 2023-05-01."
        ) from None
    if days.first > days.last:
        raise InputError(f"The first day, {days.first}, is after the last, {days.last}.")
    if days.first < _CALENDAR.first or days.last > _CALENDAR.last:
        raise InputError(f"{days} is not within {_CALENDAR}. Check the year.")
    return days


def each_day(days: Days) -> TimeArray:
    """The days of a span."""
    return np.arange(np.datetime64(days.first), np.datetime64(days.end))


def length(days: Days) -> int:
    """How many days a span has."""
    return (days.end - days.first).days


def with_lead(days: Days, lead: int) -> Days:
    """The span with ``lead`` more days before it."""
    return Days(days.first - timedelta(lead), days.last)


def pieces(days: Days, most: int) -> Iterator[Days]:
    """The span cut into runs of at most ``most`` days."""
    for start in range(0, length(days), most):
        first = days.first + timedelta(start)
        yield Days(first, min(first + timedelta(most - 1), days.last))


def within(inner: Days, outer: Days) -> slice:
    """The positions of ``inner`` among the days of ``outer``."""
    return slice((inner.first - outer.first).days, (inner.end - outer.first).days)
